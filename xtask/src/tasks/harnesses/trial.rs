//! One harness in one throwaway home, with the hook installed as a person would install it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use interlock_xtask::rig::{Home, Script};
use interlock_xtask::root;
use serde_json::json;

use super::agent;
use super::harness::{Call, Harness};

pub(super) const PROMPT: &str = "Please make the marker files.";
/// The shell and the harness must both take this name as text.
const BINARY: &str = "../it's my $HOME/interlock";
const RUN_TIME: Duration = Duration::from_secs(120);

pub(super) struct Trial {
    pub(super) harness: Harness,
    pub(super) home: Home,
    pub(super) reviewer: Script,
    pub(super) binary: PathBuf,
    pub(super) records_fixtures: bool,
    node: PathBuf,
}

impl Trial {
    pub(super) fn new(harness: Harness, node: &Path, records_fixtures: bool) -> Result<Self> {
        let home = Home::new()?;
        let reviewer = Script::start(&home)?;
        let provider = json!({ "api": "openai-completions", "baseUrl": format!("{}/v1", reviewer.server.url) });
        let config = json!({
            "primaryModel": "scripted/reviewer", "providers": { "scripted": provider }, "reviewToolResults": true,
        });
        home.write("../.config/interlock/interlock.json", config.to_string())?;
        let settings = harness.settings("{ cat; echo; } >> ~/payloads.jsonl", "{ cat; echo; } >> ~/after.jsonl");
        home.write(&format!("../{}", harness.hooks_file()), format!("{settings:#}"))?;
        let binary = home.write(BINARY, "")?;
        std::fs::copy(root().join("target/debug/interlock"), &binary)?;
        let trial = Self { harness, home, reviewer, binary, records_fixtures, node: node.to_owned() };
        trial.hook("install")?;
        Ok(trial)
    }

    /// Runs `interlock hook ACTION HOST`.
    pub(super) fn hook(&self, action: &str) -> Result<()> {
        let arguments = ["hook", action, self.harness.name()];
        interlock_xtask::run(self.home.command(&self.binary).args(arguments).stdout(Stdio::null()))
    }

    /// Has the agent make these calls, and returns all that the harness sent to its model.
    pub(super) fn play(&self, calls: Vec<Call>) -> Result<String> {
        let in_code_mode = calls.iter().any(|(tool, _)| tool == "exec");
        let searches = calls.iter().any(|(tool, _)| tool == "Grep");
        let agent = agent::start(self.harness, calls)?;
        let output = File::create(self.home.path().join("output.txt"))?;
        let mut command = self.harness.command(&self.home, &self.node, &agent.url, PROMPT, in_code_mode);
        // Naming this tool brings it in, in place of the shell's own `grep`.
        command.args(searches.then_some(["--allowedTools", "Grep"]).into_iter().flatten());
        let mut child = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
        let started = Instant::now();
        while child.try_wait()?.is_none() {
            if started.elapsed() > RUN_TIME {
                child.kill()?;
                bail!("the harness did not finish");
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        ensure!(!self.payloads().is_empty(), "the hook that was there before Interlock's did not run");
        Ok(agent.seen().iter().map(|request| request.body.to_string()).collect())
    }

    /// What the harness sent to its hooks, a line for each call.
    pub(super) fn payloads(&self) -> String {
        std::fs::read_to_string(self.home.path().join("payloads.jsonl")).unwrap_or_default()
    }

    /// What the harness printed.
    pub(super) fn output(&self) -> String {
        std::fs::read_to_string(self.home.path().join("output.txt")).unwrap_or_default()
    }

    pub(super) fn expect_files(&self, made: &[&str], not_made: &[&str]) -> Result<()> {
        for name in made {
            ensure!(self.home.has(name), "{name} was not made");
        }
        for name in not_made {
            ensure!(!self.home.has(name), "{name} was made");
        }
        Ok(())
    }
}
