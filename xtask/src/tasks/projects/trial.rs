//! One project's steps in one Pi.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use interlock_xtask::rig::{Home, Pi, Script, bash};
use interlock_xtask::{printed, toolchain};
use serde_json::{Value, json};

use super::{Arguments, Project};

/// Where clients find their certificates, proxies, mirrors and toolchains.
const INHERITED: &[&str] = &["CERT", "CA_BUNDLE", "CAINFO", "PROXY", "INDEX", "REGISTRY", "RUSTUP_HOME", "JAVA_HOME"];
const WITHOUT_CAPABILITIES: &str = r#"#!/bin/bash
kept=(); while (($#)); do if [ "$1" = --cap-add ]; then shift; else kept+=("$1"); fi; shift; done
exec BWRAP "${kept[@]}"
"#;
/// Every name, with the content of what git does not ignore. Tools put times and random names in their caches.
const LIST_FILES: &str = r"find . \( -name .git -o -name .cache -o -name .tap -o -name incremental -o -name __pycache__ -o -name .ruff_cache \) \
    -prune -o -printf '%y %m %p\n'; git ls-files -coz --exclude-standard | xargs -0 cksum; git status --porcelain; git log -3 --format='%T %s'";
const COUNTED: &[&str] = &["pass", "fail", "skip", "pending", "ignored", "error"];

pub(super) struct Trial<'a> {
    pub(super) project: &'a Project,
    pub(super) arguments: &'a Arguments,
    /// With none, there is no gate.
    pub(super) binary: Option<&'a Path>,
}

pub(super) struct Outcome {
    pub(super) steps: Vec<Ran>,
    pub(super) files: BTreeSet<String>,
}

pub(super) struct Ran {
    pub(super) has_failed: bool,
    /// Such as `12 passed`.
    pub(super) counts: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) seconds: f64,
    pub(super) reviews: usize,
    pub(super) prompts: usize,
    pub(super) is_confined: bool,
}

impl Trial<'_> {
    pub(super) fn run(&self) -> Result<Outcome> {
        let (home, Project { name, repository, commit, before, after, allow, steps }) = (Home::new()?, self.project);
        let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let short_name = repository.rsplit('/').next().unwrap_or_default();
        let source = self.arguments.clones.as_ref().map(|folder| folder.join(short_name).display().to_string());
        let source = source.unwrap_or_else(|| format!("https://github.com/{repository}"));
        let by_hand = |script: &str| -> Result<String> {
            let mut shell = home.command("bash");
            shell
                .args(["-ec", script])
                .env("PATH", toolchain::Toolchain::get()?.path()?)
                .env("PORT", &port)
                .env("SOURCE", &source);
            printed(inherit(&mut shell).stdin(Stdio::null()))
        };
        by_hand(&format!(
            "git config --global user.name Test; git config --global user.email test@example.invalid; git config --global safe.directory '*'
            cd ~; rm -rf proj; git clone -q --no-hardlinks \"$SOURCE\" proj; cd proj; git checkout -qB work {commit}\n{before}"
        ))?;
        let allow: Vec<_> = allow.iter().map(|rule| rule.replace("$PORT", &port)).collect();
        home.write("../.pi/agent/interlock.json", json!({ "permissions": { "allow": allow } }).to_string())?;
        let script = Script::start(&home)?;
        let mut pi = Pi::start(&mut self.command(&home)?)?;
        pi.patience = Duration::from_secs(900);
        let ran: Result<Vec<_>> =
            steps.iter().enumerate().map(|(at, step)| self.step(&mut pi, &script, &step.run, at)).collect();
        drop(pi);
        let files = by_hand(LIST_FILES);
        by_hand(after).with_context(|| format!("{name} does not work in the person's own terminal"))?;
        // Go makes its cache read-only.
        by_hand("chmod -R u+w ~")?;
        Ok(Outcome { steps: ran?, files: files?.lines().map(str::to_owned).collect() })
    }

    fn command(&self, home: &Home) -> Result<Command> {
        let mut command = match self.binary {
            Some(binary) => Pi::command(home, binary)?,
            None => Pi::bare_command(home)?,
        };
        inherit(Pi::with_sandbox(&mut command)?).args(["--model", "scripted/scripted-model"]).env("NO_COLOR", "1");
        if self.arguments.restricted {
            let real = toolchain::program("bwrap", "bubblewrap")?.display().to_string();
            let stand_in = home.write_program("../restricted/bwrap", &WITHOUT_CAPABILITIES.replace("BWRAP", &real))?;
            let path = toolchain::Toolchain::get()?.path()?;
            let folders = [stand_in.with_file_name("")].into_iter().chain(std::env::split_paths(&path));
            command.env("PATH", std::env::join_paths(folders)?).env("INTERLOCK_LANDLOCK_ABI", "2");
        }
        Ok(command)
    }

    fn step(&self, pi: &mut Pi, script: &Script, command: &str, number: usize) -> Result<Ran> {
        pi.request(&json!({ "type": "get_state" }))?;
        let (started, reviews, seen, mut prompts) = (Instant::now(), script.server.reviews().len(), pi.events.len(), 0);
        script.turn(&[bash(command)]);
        pi.prompt("Go on.")?;
        let is = |event: &Value, key: &str, value: &str| event.get(key).is_some_and(|it| it == value);
        while let event = pi.wait_for(|event| is(event, "method", "select") || is(event, "type", "agent_settled"))?
            && is(&event, "method", "select")
        {
            prompts += 1;
            pi.reply(&event, Some("Approve"))?;
        }
        let seconds = started.elapsed().as_secs_f64();
        let events = pi.events.get(seen..).unwrap_or_default();
        let messages = events.iter().filter(|it| is(it, "type", "message_end")).filter_map(|it| it.get("message"));
        let result = messages.into_iter().find(|it| is(it, "role", "toolResult")).context("the call had no result")?;
        let text = result.pointer("/content/0/text").and_then(Value::as_str).unwrap_or_default();
        ensure!(!text.contains("Interlock blocked"), "{text}");
        let reviews = script.server.reviews().split_off(reviews);
        if let Some(folder) = &self.arguments.transcripts {
            let side = if self.binary.is_some() { "gated" } else { "plain" };
            let calls: Vec<_> = reviews.iter().filter_map(|review| Some(json!(review.calls()?).to_string())).collect();
            let name = format!("{}-{number}-{side}.txt", self.project.name);
            std::fs::write(folder.join(name), format!("{text}\n{}\n", calls.join("\n")))?;
        }
        let footer = events.iter().filter_map(|it| it.get("statusText")?.as_str());
        let is_confined = footer.into_iter().any(|text| text.contains(&format!("{} confined", number + 1)));
        Ok(Ran {
            has_failed: result.get("isError") == Some(&json!(true)),
            counts: counts(text),
            notes: text.lines().filter(|line| line.starts_with("[Interlock")).map(str::to_owned).collect(),
            seconds,
            reviews: reviews.len(),
            prompts,
            is_confined,
        })
    }
}

fn inherit(command: &mut Command) -> &mut Command {
    command.envs(std::env::vars().filter(|(name, _)| INHERITED.iter().any(|part| name.to_uppercase().contains(part))))
}

/// Each number beside a word of a test runner's summary, and Go's count of passed tests.
fn counts(output: &str) -> Vec<String> {
    let lines = output.lines().filter(|line| !line.starts_with("[Interlock")).map(|line| {
        line.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty()).collect::<Vec<_>>()
    });
    let is_count = |pair: &&[&str]| {
        let is_pair =
            |number: &str, word: &str| number.parse::<u32>().is_ok() && COUNTED.iter().any(|it| word.starts_with(it));
        matches!(pair, [one, other] if is_pair(one, other) || (is_pair(other, one) && COUNTED.contains(one)))
    };
    let found =
        lines.flat_map(|words| words.windows(2).filter(is_count).map(|pair| pair.join(" ")).collect::<Vec<_>>());
    found.filter(|count| !count.starts_with("0 ")).collect()
}
