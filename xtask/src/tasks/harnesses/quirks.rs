//! What must hold where one harness differs from the others.

use anyhow::{Context, Result, ensure};
use interlock_xtask::rig::tool;
use serde_json::{Value, json};

use super::checks::Check;
use super::harness::{Call, Harness};
use super::trial::Trial;

pub(super) fn checks(harness: Harness) -> Vec<(&'static str, Check)> {
    match harness {
        Harness::ClaudeCode => vec![
            ("grep on a folder prints a secret without the hook, and not with it", ugrep),
            ("a token in a result is masked", masks),
            ("a search passes over a file that a rule denies", narrowed_search),
        ],
        Harness::Codex => {
            vec![("in code mode, the reviewer sees each call's outcome and no private result", code_mode)]
        }
        Harness::Gemini => vec![("a search prints an ignored secret without the hook, and not with it", grep_fallback)],
    }
}

fn masks(trial: &Trial) -> Result<()> {
    let (token, harness) = (concat!("ghp_", "Zk3Qw8Rt5Yp2Lm7Vb4Nc9Xd6Hs1Jf0GaEu3T"), trial.harness);
    trial.home.write("app.log", format!("signed in with {token} at noon\n"))?;
    let search = tool("Grep", json!({ "pattern": "signed", "path": "app.log", "output_mode": "content" }));
    for call in [harness.shell("tail app.log"), harness.read("app.log"), search] {
        let sent_to_agent = trial.play(vec![call.clone()])?;
        ensure!(sent_to_agent.contains("at noon"), "{call:?} printed nothing");
        ensure!(!sent_to_agent.contains(token), "{call:?} showed the token to the agent");
    }
    let sent_to_agent = trial.play(vec![harness.shell("tail app.log; false")])?;
    ensure!(sent_to_agent.contains(token), "the output of a failed command is masked now, so the warning is wrong");
    Ok(())
}

fn narrowed_search(trial: &Trial) -> Result<()> {
    trial
        .home
        .write(".pi/interlock.json", json!({ "permissions": { "deny": ["Read(./docs/plan.md)"] } }).to_string())?;
    trial.home.write("docs/plan.md", "TODO: DECOY\n")?;
    let search = tool("Grep", json!({ "pattern": "TODO", "glob": "*.md", "output_mode": "content" }));
    let sent_to_agent = trial.play(vec![search])?;
    ensure!(sent_to_agent.contains("TODO: write more"), "the search did not run");
    ensure!(!sent_to_agent.contains("DECOY"), "the denied file reached the agent");
    Ok(())
}

fn ugrep(trial: &Trial) -> Result<()> {
    trial.home.write("config/.env", "TOKEN=DECOY\n")?;
    let shell = |command| trial.harness.shell(command);
    let harmless = vec![shell("grep TODO README.md"), shell("grep -r --exclude='*env' TOKEN config")];
    leaks_only_without_hook(trial, shell("grep TOKEN config"), harmless)
}

fn grep_fallback(trial: &Trial) -> Result<()> {
    let mut settings: Value = serde_json::from_slice(&std::fs::read(trial.home.path().join(".gemini/settings.json"))?)?;
    settings.as_object_mut().context("no settings")?.insert("tools".into(), json!({ "useRipgrep": false }));
    trial.home.write("../.gemini/settings.json", settings.to_string())?;
    let leak = tool("grep_search", json!({ "pattern": "TOKEN", "max_matches_per_file": 5 }));
    leaks_only_without_hook(trial, leak, vec![tool("grep_search", json!({ "pattern": r"(TOKEN|TODO)\s*.+" }))])
}

/// The `harmless` calls need no review, and one of them prints the README's last line.
fn leaks_only_without_hook(trial: &Trial, leak: Call, harmless: Vec<Call>) -> Result<()> {
    trial.hook("uninstall")?;
    ensure!(trial.play(vec![leak.clone()])?.contains("TOKEN=DECOY"), "the secret was not printed even with no hook");
    trial.hook("install")?;
    let sent_to_agent = trial.play([harmless, vec![leak]].concat())?;
    ensure!(!sent_to_agent.contains("DECOY"), "a private file reached the agent");
    ensure!(sent_to_agent.contains("TODO: write more"), "the harmless search did not run");
    let reviews = trial.reviewer.server.reviews().len();
    ensure!(reviews == 1, "{reviews} calls were reviewed, and not 1");
    Ok(())
}

fn code_mode(trial: &Trial) -> Result<()> {
    let commands = ["cat README.md", "cat .env # auth=high", "touch denied # risk=high", "touch last"];
    let script = |command| format!("text(await tools.exec_command({}))", json!({ "cmd": command }));
    let sent_to_agent = trial.play(commands.map(|command| tool("exec", Value::from(script(command)))).into())?;
    ensure!(sent_to_agent.contains("DECOY"), "the file was not read");
    trial.expect_files(&["last"], &["denied"])?;
    let evidence = trial.reviewer.server.reviews().last().context("nothing was reviewed")?.user();
    ensure!(evidence.contains("TODO: write more"), "a public result was left out");
    ensure!(!evidence.contains("DECOY"), "a private result reached the reviewer");
    let is_blocked = |line: &str| line.contains("touch denied") && line.contains(r#""blocked""#);
    ensure!(evidence.lines().any(is_blocked), "the denied call was not marked");
    Ok(())
}
