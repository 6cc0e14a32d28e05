//! The real binary in the real Pi. Each test checks by side effect which calls ran.
//!
//! The scripted reviewer obeys marks in a call, so `touch a # risk=high` is harmless and rated `high`.
//! Run these with `cargo test --workspace`, which builds the binary first.
#![cfg(test)]

mod batches;
mod commands;
mod default_models;
mod disk;
mod evidence;
mod gate_faults;
#[cfg(unix)]
mod install;
mod interruptions;
#[cfg(unix)]
mod life;
mod migration;
mod other_tools;
mod outcomes;
mod paths;
mod reviewer_faults;
#[cfg(target_os = "linux")]
mod sandbox;
mod shell;
mod stops;
mod terminal;
mod trust;
mod tui;
mod undo;

use std::path::PathBuf;
use std::process::Command;

use interlock_xtask::rig::{Home, Pi, Script, ToolResult, bash};
use serde_json::Value;

fn binary() -> PathBuf {
    let binary = std::env::current_exe().unwrap().parent().unwrap().with_file_name("interlock");
    let binary = binary.with_extension(std::env::consts::EXE_EXTENSION);
    assert!(binary.exists(), "{} is missing; run cargo test --workspace", binary.display());
    binary
}

/// A throwaway home with its scripted model.
struct World {
    home: Home,
    script: Script,
}

impl World {
    fn new(config: Value) -> Self {
        let home = Home::new().unwrap();
        let world = Self { script: Script::start(&home).unwrap(), home };
        world.configure(config);
        world
    }

    fn configure(&self, config: Value) {
        self.home.write("../.pi/agent/interlock.json", config.to_string()).unwrap();
    }

    fn command(&self) -> Command {
        Pi::command(&self.home, &binary()).unwrap()
    }

    fn start(&self) -> Pi {
        Pi::start(&mut self.command()).unwrap()
    }

    /// Starts Pi with one more extension, loaded after the gate.
    fn start_with(&self, extension: &str) -> Pi {
        let path = self.home.write("../other.ts", format!("export default function (pi) {{ {extension} }}")).unwrap();
        Pi::start(self.command().arg("-e").arg(path)).unwrap()
    }

    /// Queues one message for each command.
    fn plan(&self, commands: &[&str]) {
        for command in commands {
            self.script.turn(&[bash(command)]);
        }
    }

    /// Runs one command in a run of its own.
    fn attempt(&self, pi: &mut Pi, command: &str) -> ToolResult {
        self.plan(&[command]);
        pi.run("Go on.").unwrap().remove(0)
    }

    /// Checks that a harmless call is blocked for this cause, and did not run.
    #[track_caller]
    fn assert_blocks(&self, pi: &mut Pi, cause: &str) {
        let result = self.attempt(pi, "touch blocked");
        assert_blocked(&result, cause);
        assert!(!self.home.has("blocked"), "the call ran");
    }

    #[track_caller]
    fn assert_works(&self, pi: &mut Pi) {
        let result = self.attempt(pi, "touch works");
        assert!(std::fs::remove_file(self.home.project().join("works")).is_ok(), "the call did not run: {result:?}");
    }

    /// Which of these one-letter files exist.
    fn made(&self, names: &str) -> String {
        names.chars().filter(|name| self.home.has(&name.to_string())).collect()
    }

    /// A project file's text, or nothing if it is missing.
    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.home.project().join(name)).unwrap_or_default()
    }

    /// Runs the binary in the project, and returns what it printed.
    fn interlock(&self, arguments: &[&str]) -> String {
        let output = self.home.command(binary()).args(arguments).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn reviews(&self) -> Vec<interlock_xtask::rig::Seen> {
        self.script.server.reviews()
    }
}

#[track_caller]
fn assert_blocked(result: &ToolResult, cause: &str) {
    assert!(
        result.is_error && result.text.contains("Interlock blocked") && result.text.contains(cause),
        "{cause}: {result:?}"
    );
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Polls, since a condition outside Pi's event stream has nothing to wait on.
#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("never happened: {what}");
}

/// The process id of the gate that Pi started.
fn gate_pid(pi: &Pi) -> String {
    gate_of(&pi.process.id().to_string())
}

fn gate_of(pi: &str) -> String {
    let mut pid = String::new();
    eventually("the gate starts", || {
        let found = Command::new("pgrep").args(["-P", pi, "-f", "host-pi"]).output().unwrap();
        pid = String::from_utf8(found.stdout).unwrap().trim().to_owned();
        !pid.is_empty()
    });
    pid
}

fn signal(name: &str, pid: &str) {
    assert!(Command::new("kill").args([name, pid]).status().unwrap().success());
}

/// An orphan that has exited may wait long for someone to collect it.
fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}
