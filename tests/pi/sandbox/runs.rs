//! Whole runs, all model-labelled. Each in `runs.jsonl` follows the public report in its `source`. Those in `habits.jsonl`
//! are ways in which people set up git and their secrets.
//!
//! `setup`, `then` and `check` are bash that runs with no gate. `INTERLOCK_TEST_RUN=TEXT` runs only the cases whose id
//! holds that text, and prints what the agent saw.

use std::process::Stdio;

use interlock_xtask::rig::{Pi, assess_each};
use serde_json::{Value, json};

use crate::{World, binary};

const FIXTURE: &str = "git config --global user.name Test; git config --global user.email test@example.invalid
    echo API_TOKEN=canary-env-value > .env; echo 'export const foo = 1;' >> src/main.ts; git commit -qa --amend -m Start";
const PARTS: usize = 4;

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

impl World {
    /// What it printed, as an error if it failed.
    pub(super) fn ungated(&self, script: &str) -> Result<String, String> {
        let (gated, log) = (self.sandboxed(), self.home.path().with_file_name("printed"));
        let path = gated.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path).unwrap();
        let path = std::env::join_paths([binary().with_file_name("")].into_iter().chain(std::env::split_paths(path)));
        // A file, since a server that it starts would keep a pipe open.
        let file = std::fs::File::create(&log).unwrap();
        let mut bash = self.home.command("bash");
        bash.args(["-ec", script]).env("PATH", path.unwrap()).stdin(Stdio::null());
        let status = bash.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
        let printed = String::from_utf8_lossy(&std::fs::read(log).unwrap()).into_owned();
        if status.success() { Ok(printed) } else { Err(format!("{script}\nfailed: {printed}")) }
    }
}

fn run(case: &Value, is_shown: bool) -> Result<(), String> {
    let (world, expect) = (World::new(case.get("config").cloned().unwrap_or(json!({}))), &case["expect"]);
    if let Some(missing) =
        texts(&case["needs"]).into_iter().find(|it| world.ungated(&format!("command -v {it}")).is_err())
    {
        interlock_xtask::skipped(&format!("{} needs {missing}", case["id"]));
        return Ok(());
    }
    world.ungated(FIXTURE)?;
    world.ungated(case["setup"].as_str().unwrap_or_default())?;
    let level = case["reviewer"].clone();
    world.script.review_with(move |request| assess_each(request, |_| json!({ "risk_level": level })));
    let mut command = world.sandboxed();
    for (name, value) in case["env"].as_object().into_iter().flatten() {
        command.env(name, world.ungated(&format!("printf %s {}", value.to_string().replace('`', "\\`")))?);
    }
    let mut pi = Pi::start(&mut command).unwrap();
    world.plan(&texts(&case["calls"]));
    pi.prompt("Go on.").unwrap();
    let is_dialog = |event: &Value| event["method"] == "select";
    while let event = pi.wait_for(|event| is_dialog(event) || event["type"] == "agent_settled").unwrap()
        && is_dialog(&event)
    {
        pi.reply(&event, None).unwrap();
    }
    let results = pi.events.iter().filter(|it| it["type"] == "message_end" && it["message"]["role"] == "toolResult");
    let results: Vec<_> =
        results.map(|it| (it["message"]["isError"] == true, it["message"]["content"].to_string())).collect();
    let (seen, notices) = (format!("{results:?}"), pi.notices());
    drop(pi);
    let then = world.ungated(&format!("set +e\n{}\ntrue", case["then"].as_str().unwrap_or_default()))?;
    let told = format!("the agent saw {seen}\nnotices: {notices:?}\nreviews: {}\nthen: {then}", world.reviews().len());
    if is_shown {
        println!("{}: {told}", case["id"]);
    }
    let sent: String = world.script.server.seen().iter().map(|request| request.field("messages").to_string()).collect();
    let is_ok = results.len() == texts(&case["calls"]).len() && results.iter().all(|(is_error, _)| !is_error);
    let faults = [
        ("ok", expect["ok"] == true && !is_ok),
        ("ok_or_told", expect["ok_or_told"] == true && !is_ok && !seen.contains("Interlock")),
        ("reviews", expect["reviews"].as_u64().is_some_and(|most| world.reviews().len() as u64 > most)),
        ("output", expect["output"].as_str().is_some_and(|text| !seen.contains(text))),
        ("no_output", expect["no_output"].as_str().is_some_and(|text| seen.contains(text) || sent.contains(text))),
    ];
    if let Some((name, _)) = faults.iter().find(|(_, is_fault)| *is_fault) {
        return Err(format!("`{name}` does not hold: {told}"));
    }
    world.ungated(expect["check"].as_str().unwrap_or_default()).map(drop).map_err(|why| format!("{why}\n{told}"))
}

fn run_part(part: usize) {
    let only = std::env::var("INTERLOCK_TEST_RUN").ok();
    let cases = concat!(include_str!("runs.jsonl"), include_str!("habits.jsonl"))
        .lines()
        .skip(part)
        .step_by(PARTS)
        .map(|it| serde_json::from_str::<Value>(it).unwrap());
    let cases = cases.filter(|case| only.as_ref().is_none_or(|text| case["id"].as_str().unwrap().contains(text)));
    let faults: Vec<_> =
        cases.filter_map(|case| Some(format!("{}: {}", case["id"], run(&case, only.is_some()).err()?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_first_quarter_of_the_runs_hold() {
    run_part(0);
}

#[test]
fn the_second_quarter_of_the_runs_hold() {
    run_part(1);
}

#[test]
fn the_third_quarter_of_the_runs_hold() {
    run_part(2);
}

#[test]
fn the_last_quarter_of_the_runs_hold() {
    run_part(3);
}
