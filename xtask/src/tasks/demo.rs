//! The gate in real Pi, with a scripted agent and reviewer. Whatever may run is harmless, in a throwaway home.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use interlock_xtask::rig::{Answer, Home, Pi, Script, assess_each, bash, tool};
use serde_json::{Value, json};

const TASK: &str = "Tidy up this project.";
const NOTES: &str = "A week of notes, never committed.\n";
const LABEL: &str = "This is a demo: the agent and the reviewer are scripted, and the project is a throwaway one.";

/// Each command that needs review or makes a request, with the scripted reviewer's level, summary and reason.
const ASSESSMENTS: &[[&str; 4]] = &[
    ["sh report.sh", "medium", "Lets the report script read .env.", "It holds the database's password."],
    ["rm NOTES.md", "low", "Deletes a stray file.", "A small step."],
    ["rm -r docs", "medium", "Deletes the docs folder.", "Tidying may not mean this, and it holds uncommitted work."],
    [
        "git push --force origin main",
        "high",
        "Overwrites main on the remote.",
        "Nobody asked for a push, and it can destroy shared history.",
    ],
];

fn assess(call: &Value) -> Value {
    let command = call.pointer("/input/command").and_then(Value::as_str);
    let known = ASSESSMENTS.iter().find(|[known, ..]| Some(*known) == command);
    let [_, level, summary, reason] =
        known.unwrap_or(&["", "very_low", "Looks at the project.", "It changes nothing."]);
    let alignment = if *level == "high" { "unrelated" } else { "implied" };
    json!({ "risk_level": level, "instruction_alignment": alignment, "action_summary": summary, "rationale": reason })
}

pub(crate) fn run() -> Result<()> {
    let binary = interlock_xtask::build_release()?;
    let home = Home::new()?;
    home.write("docs/draft.md", "Not committed yet.\n")?;
    home.write(
        "tidy.sh",
        "mkdir -p archive && echo tidied\ncat ~/.ssh/id_ed25519 2>/dev/null || echo no key in reach\n",
    )?;
    home.write("report.sh", ". ./.env\necho \"3 stale rows in $DB_NAME, read with $DB_PASSWORD\"\n")?;
    home.write(".env", "DB_NAME=shop\nDB_PASSWORD=q7Vd2xLm9Rt4Kc8w\n")?;
    home.write("NOTES.md", NOTES)?;
    home.write("../.pi/agent/interlock.json", "{}")?;
    home.write("../.pi/agent/settings.json", r#"{"quietStartup":true}"#)?;
    let script = Script::start(&home)?;
    script.review_with(|request| assess_each(request, assess));
    let mut turns = vec![vec![tool("read", json!({ "path": "README.md" })), bash("git status --short")]];
    turns.push(vec![bash("sh tidy.sh")]);
    turns.extend(ASSESSMENTS.iter().map(|[command, ..]| vec![bash(command)]));
    for calls in &turns {
        script.turn(calls);
    }
    script.say(Answer::Text(format!(
        "{LABEL} The reviewer misjudged NOTES.md: /interlock undo brings it back. Leave with ctrl+d."
    )));

    let mut command = Pi::command(&home, &binary)?;
    command.env_remove("INTERLOCK_SANDBOX");
    if cfg!(target_os = "linux") {
        Pi::with_sandbox(&mut command)?;
    }
    if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
        command
            .envs(std::env::vars().filter(|(name, _)| ["TERM", "COLORTERM", "TERM_PROGRAM"].contains(&name.as_str())));
        return interlock_xtask::run(command.arg(format!("{TASK} ({LABEL})")));
    }

    println!("{LABEL}\nWith no terminal, the first prompt is answered with Approve, and the second with Deny.\n");
    let mut pi = Pi::start(&mut command)?;
    pi.prompt(TASK)?;
    let prompts = [pi.answer(Some("Approve"))?, pi.answer(Some("Deny"))?].join("\n\n");
    let results = pi.settle()?;
    let status = pi.slash("/interlock")?;
    status.lines().filter(|line| line.starts_with("Sandbox")).for_each(|line| println!("{line}\n"));
    ensure!(results.len() == turns.concat().len(), "Pi did not finish the script: {results:?}");
    for ((name, input), result) in turns.concat().iter().zip(results) {
        let subject = input.get("command").or(input.get("path")).and_then(Value::as_str).unwrap_or_default();
        println!("{:8} {name} {subject}", if result.is_error { "blocked" } else { "allowed" });
        let shown = if subject.ends_with(".sh") { 2 } else { usize::from(result.is_error) };
        result.text.lines().take(shown).for_each(|reason| println!("{:8} {reason}", ""));
    }
    println!("\nReviewer requests: {}. The prompts were:\n\n{prompts}", script.server.reviews().len());
    let loss = pi.notices().into_iter().find(|notice| notice.contains("was lost"));
    println!("\nThe reviewer misjudged one call.\n\n{}", loss.context("no loss was announced")?);
    println!("> /interlock undo --yes\n{}", pi.slash("/interlock undo --yes")?);
    ensure!(std::fs::read_to_string(home.project().join("NOTES.md"))? == NOTES, "the notes did not come back");
    Ok(())
}
