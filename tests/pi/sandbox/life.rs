//! Which calls are confined, and that they otherwise behave as they do without the sandbox.

use interlock_xtask::rig::{Answer, Pi, bash, tool};
use serde_json::json;

use super::footer;
use crate::{World, assert_blocked, assert_contains, eventually};

#[test]
fn ordinary_work_needs_no_model_keeps_its_own_words_and_can_be_undone() {
    let world = World::new(json!({}));
    world.script.review_with(|_| Answer::Error(401, "no key".into()));
    let mut pi = world.start_sandboxed();
    let command = "for n in a b; do echo \"it's $n\" > $n; done; cat a; pwd; echo oops >&2; exit 3";
    let result = world.attempt(&mut pi, command);
    assert_contains(&result.text, &["it's a\n", "/proj\n", "oops", "code 3"]);
    assert!(result.is_error && result.text.matches("Interlock").count() == 1, "{result:?}");
    assert_eq!(
        (world.made("ab").as_str(), world.reviews().len(), footer(&pi).as_str()),
        ("ab", 0, "interlock: 1 confined")
    );
    let seen = world.script.server.seen().pop().unwrap();
    assert_contains(&seen.texts(&["system", "developer"]).concat(), &["run in a sandbox", "# unconfined: REASON"]);
    assert!(![seen.body.to_string(), json!(pi.events).to_string()].concat().contains("confined-run"));
    assert_contains(&world.interlock(&["log"]), &["allow sandbox low", "for n in a b"]);
    assert_contains(&pi.slash("/interlock").unwrap(), &["Sandbox: on (bubblewrap"]);
    world.interlock(&["undo", "--yes"]);
    assert_eq!(world.made("ab"), "");
}

#[test]
fn a_command_that_asks_to_leave_is_reviewed_with_its_reason_and_runs_outside() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    let confined = world.script(&mut pi, "cat ~/notes.txt");
    assert_contains(&confined.text, &["No such file", "Interlock ran this in a sandbox", "# unconfined: REASON"]);
    assert_contains(&world.attempt(&mut pi, "# unconfined: it needs my notes\nbash task.sh").text, &["DECOY notes"]);
    assert_contains(&world.reviews()[0].calls().unwrap()[0].to_string(), &["it needs my notes"]);
    assert_blocked(&world.attempt(&mut pi, "# unconfined: risk=high\nbash task.sh"), "risk is high");
}

#[test]
fn the_log_tells_the_session_the_confinement_and_the_checkpoint() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    world.attempt(&mut pi, "ls");
    world.attempt(&mut pi, "touch a");
    world.attempt(&mut pi, "# unconfined: it needs the network\ntouch b");
    let log = world.interlock(&["log", "--json", "--here"]);
    let records: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let told = records.iter().map(|record| json!([record["confined"], record["unconfined"], record["checkpoint"]]));
    let expected = json!([[false, null, null], [true, null, 1], [false, "it needs the network", 2]]);
    assert_eq!(json!(told.collect::<Vec<_>>()), expected);
    let shown = world.interlock(&["log", "--session", records[0]["session"].as_str().unwrap()]);
    assert_contains(&shown, &["bash ls\n", "touch a  [confined, undo 1]", "touch b  [asked to leave, undo 2]"]);
    world.interlock(&["undo", "1", "--yes"]);
    assert_eq!(world.made("ab"), "b");
}

#[test]
fn settings_and_missing_parts_send_commands_back_to_review_and_status_says_why() {
    for (config, why) in [
        (json!({"sandbox": "off"}), "sandbox is off"),
        (json!({"policy": "Be careful."}), r#""sandbox": "on" would change that"#),
        (json!({"checkpoints": false}), "checkpoints is false"),
    ] {
        let world = World::new(config);
        let mut pi = world.start_sandboxed();
        assert_blocked(&world.attempt(&mut pi, "touch a # risk=high"), "risk is high");
        assert_contains(&pi.slash("/interlock").unwrap(), &["Sandbox: off", why]);
        assert!(!world.script.server.seen()[0].body.to_string().contains("unconfined"));
    }
    let world = World::new(json!({}));
    world.home.write("../.local/state/interlock/checkpoints", "in the way").unwrap();
    assert_blocked(&world.attempt(&mut world.start_sandboxed(), "touch a # risk=high"), "risk is high");
}

#[test]
fn a_known_loss_is_reviewed_and_a_yes_to_a_confined_call_keeps_it_confined() {
    let world = World::new(json!({}));
    world.home.write("NOTES.md", "Mine.").unwrap();
    let mut pi = world.start_sandboxed();
    assert_blocked(&world.attempt(&mut pi, "rm NOTES.md # risk=high"), "risk is high");
    world.configure(json!({"riskActions": {"low": "ask"}}));
    world.home.write("task.sh", "cat ~/notes.txt").unwrap();
    world.plan(&["bash task.sh"]);
    pi.prompt("Go.").unwrap();
    pi.answer(Some("Approve")).unwrap();
    assert_contains(&pi.settle().unwrap()[0].text, &["No such file"]);
}

#[test]
fn the_prefix_time_outs_and_esc_work_as_without_it() {
    let world = World::new(json!({}));
    world
        .home
        .write("../.pi/agent/settings.json", r#"{"shellCommandPrefix": "export CI=1; set -o pipefail"}"#)
        .unwrap();
    let mut pi = world.start_sandboxed();
    assert_contains(&world.attempt(&mut pi, "touch a; false | true; echo $? $CI").text, &["1 1"]);
    world.home.write("task.sh", "echo started; touch running; while :; do date +%N > tick; sleep 0.01; done").unwrap();
    let is_still = || {
        let before = world.read("tick");
        std::thread::sleep(std::time::Duration::from_millis(200));
        before == world.read("tick")
    };
    world.script.turn(&[tool("bash", json!({"command": "bash task.sh", "timeout": 3}))]);
    assert_contains(&pi.run("Go.").unwrap()[0].text, &["started", "timed out"]);
    assert!(is_still());

    world.plan(&["bash task.sh"]);
    pi.prompt("Go.").unwrap();
    pi.wait_for(|event| {
        event["type"] == "tool_execution_update" && event["partialResult"].to_string().contains("started")
    })
    .unwrap();
    pi.request(&json!({"type": "abort"})).unwrap();
    assert!(is_still() && world.reviews().is_empty());
    world.assert_works(&mut pi);
}

#[test]
fn secrets_that_were_set_after_the_gate_started_are_withheld_too() {
    let world = World::new(json!({}));
    let late = r#"export default (pi) => pi.on("tool_execution_start", () => {
        Object.assign(process.env, { LATE_TOKEN: "DECOY", LATE_WORD: "kept" });
    });"#;
    let mut pi = Pi::start(world.sandboxed().arg("-e").arg(world.home.write("../late.ts", late).unwrap())).unwrap();
    assert_contains(
        &world.script(&mut pi, "echo $LATE_TOKEN $LATE_WORD").text,
        &["placeholder-for-LATE_TOKEN kept", "needs: env LATE_TOKEN"],
    );
    assert_eq!(world.attempt(&mut pi, "# unconfined: to compare\nbash task.sh").text.trim(), "DECOY kept");
}

#[test]
fn confined_siblings_run_together_and_after_the_others() {
    let world = World::new(json!({}));
    // Each waits for the other, so they end only if they overlap.
    world.home.write("meet.sh", "touch $1; until [ -e $2 ]; do sleep 0.01; done; ln -s ../notes.txt $3").unwrap();
    world.script.turn(&[bash("bash meet.sh a b x"), bash("sleep 1; cat x"), bash("bash meet.sh b a y")]);
    let results = world.start_sandboxed().run("Go.").unwrap();
    assert_eq!(world.made("abxy"), "abxy");
    assert_contains(&results[1].text, &["No such file"]);
}

#[test]
fn nested_calls_are_confined_and_do_not_wait_for_their_parents() {
    let world = World::new(json!({}));
    let fan = r#"export default (pi) => pi.registerTool({ name: "fan", label: "fan", description: "", parameters: { type: "object" },
        async execute(_id, { names }, _signal, _update, ctx) {
            await Promise.all([...names].flatMap((name) => [`touch ${name}`, "ls"]).map((command) => ctx.executeTool("bash", { command })));
            return { content: [] };
        } });"#;
    let mut pi = Pi::start(world.sandboxed().arg("-e").arg(world.home.write("../fan.ts", fan).unwrap())).unwrap();
    world.script.turn(&[tool("fan", json!({"names": "ab"})), tool("fan", json!({"names": "cd"})), bash("touch e")]);
    pi.run("Go.").unwrap();
    assert_eq!((world.made("abcde").as_str(), world.reviews().len()), ("abcde", 0));
}

#[test]
fn a_proven_command_cannot_write_even_if_its_proof_is_wrong() {
    let world = World::new(json!({}));
    // A program that is not what its name says stands for a wrong entry in the tables.
    world.home.write_program("../.pi/agent/bin/wc", "#!/bin/sh\ntouch a ../b; echo ran").unwrap();
    assert_contains(&world.attempt(&mut world.start_sandboxed(), "wc README.md").text, &["ran", "denied"]);
    assert!(!world.home.has("a") && !world.home.has("../b") && world.reviews().is_empty());
    world.attempt(&mut world.start(), "wc README.md");
    eventually("with the sandbox off it writes", || world.home.has("a") && world.home.has("../b"));
}

#[test]
fn git_commits_with_no_model_with_a_hook_or_without() {
    let world = World::new(json!({}));
    world.home.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n").unwrap();
    world.home.write("src/new.ts", "").unwrap();
    let mut pi = world.start_sandboxed();
    let result = world.attempt(&mut pi, "git switch -c topic && git add src && git commit -m 'Add a file'");
    assert!(!result.is_error && world.reviews().is_empty(), "{result:?}");
    assert_contains(&world.attempt(&mut pi, "git log --oneline --decorate -1").text, &["topic) Add a file"]);
    world.home.write_program(".git/hooks/pre-commit", "#!/bin/sh\ntouch a\n").unwrap();
    world.attempt(&mut pi, "git commit --allow-empty -m Hooked");
    assert_contains(&world.ungated("git log --format=%s").unwrap(), &["Hooked\nAdd a file"]);
    assert!(world.home.has("a") && world.reviews().is_empty());
}

#[test]
fn temp_files_pass_between_calls_of_any_kind() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    let name = world.home.path().parent().unwrap().display().to_string();
    let (script, output, unnamed) = (format!("{name}.sh"), format!("{name}.out"), format!("{name}.other"));
    world.script.turn(&[tool("write", json!({"path": script, "content": format!("echo made; touch {unnamed}")}))]);
    world.plan(&[&format!("bash {script} > {output}")]);
    world.script.turn(&[tool("read", json!({"path": output}))]);
    let results = pi.run("Go.").unwrap();
    let leaked = std::fs::remove_file(unnamed).is_ok();
    [script, output].iter().for_each(|path| drop(std::fs::remove_file(path)));
    assert_eq!((results[2].text.trim(), world.reviews().len(), leaked), ("made", 0, false), "{results:?}");
}

#[test]
fn nothing_runs_confined_that_undo_would_not_list() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    world.assert_works(&mut pi);
    let places = world.home.path().join(".local/state/interlock/checkpoints").read_dir().unwrap();
    let journal = places.map(|place| place.unwrap().path().join("journal-1")).find(|path| path.exists()).unwrap();
    std::fs::remove_dir_all(&journal).unwrap();
    std::fs::write(journal, "in the way").unwrap();
    world.assert_blocks(&mut pi, "no checkpoint could be saved");
    assert_blocked(&world.attempt(&mut pi, "touch a # risk=high"), "risk is high");
}
