//! `interlock hook`. No command in a payload is ever run.

mod breaker;
mod decisions;
mod evidence;
mod faults;
// Installing a hook needs a POSIX shell, and is refused on Windows.
#[cfg(unix)]
mod install;
mod masks;
mod no_model;
mod permissions;
mod recorded;
#[cfg(unix)]
mod set_up;
mod tools;
mod undo;

use std::path::PathBuf;
use std::process::Command;

use interlock_xtask::rig::{Home, Script};
use serde_json::{Value, json};

use crate::{Ran, feed, interlock};

const CLAUDE: &str = "claude-code";
const CODEX: &str = "codex";
const GEMINI: &str = "gemini";
const HOSTS: [&str; 3] = [CLAUDE, CODEX, GEMINI];

/// One session of a harness, with a reviewer that obeys marks such as `risk=high`.
struct Session {
    host: &'static str,
    home: Home,
    script: Script,
    variables: Vec<(&'static str, String)>,
}

impl Session {
    fn new(host: &'static str) -> Self {
        let home = Home::new().unwrap();
        let mut variables = vec![("SHELL", "/bin/bash".to_owned())];
        variables.extend((host == CLAUDE).then(|| ("CLAUDE_PROJECT_DIR", home.project().display().to_string())));
        let session = Self { host, script: Script::start(&home).unwrap(), home, variables };
        session.configure(json!({}));
        session
    }

    fn configure(&self, mut config: Value) {
        let url = format!("{}/v1", self.script.server.url);
        config["providers"] = json!({ "scripted": { "api": "openai-completions", "baseUrl": url } });
        config["primaryModel"] = json!("scripted/reviewer");
        self.home.write("../.config/interlock/interlock.json", config.to_string()).unwrap();
    }

    fn transcript(&self) -> PathBuf {
        self.home.path().join("session.jsonl")
    }

    fn append(&self, rows: &[Value]) {
        let mut text = std::fs::read_to_string(self.transcript()).unwrap_or_default();
        text.extend(rows.iter().map(|row| format!("{row}\n")));
        std::fs::write(self.transcript(), text).unwrap();
    }

    /// The row that the harness stores when the person types `text`.
    fn typed(&self, text: &str) -> Value {
        match self.host {
            CLAUDE => json!({ "type": "user", "message": { "content": text }, "promptSource": "typed" }),
            CODEX => {
                let item = json!({ "type": "UserMessage", "content": [{ "text": text }] });
                json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } })
            }
            _ => json!({ "type": "user", "id": text, "content": [{ "text": text }] }),
        }
    }

    fn payload(&self, tool: &str, input: Value) -> Value {
        json!({
            "hook_event_name": if self.host == GEMINI { "BeforeTool" } else { "PreToolUse" },
            "session_id": "one", "transcript_path": self.transcript(), "cwd": self.home.project(),
            "tool_name": tool, "tool_input": input,
        })
    }

    fn shell_payload(&self, command: &str) -> Value {
        self.payload(if self.host == GEMINI { "run_shell_command" } else { "Bash" }, json!({ "command": command }))
    }

    fn command(&self) -> Command {
        let mut command = interlock(&self.home, &["hook", self.host]);
        command.envs(self.variables.clone());
        command
    }

    fn send(&self, payload: &Value) -> Reply {
        Reply::of(self.host, &feed(&mut self.command(), payload.to_string()))
    }

    fn shell(&self, command: &str) -> Reply {
        self.send(&self.shell_payload(command))
    }

    fn reviews(&self) -> usize {
        self.script.server.reviews().len()
    }

    /// The last request to the reviewer.
    fn request(&self) -> String {
        self.script.server.reviews().last().unwrap().user()
    }

    /// The messages in that request that have this origin.
    fn said_by(&self, origin: &str) -> Vec<String> {
        let entries: Vec<Value> = self.request().lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let wanted = entries.iter().filter(|entry| entry["origin"] == origin);
        wanted.map(|entry| entry["text"].as_str().unwrap().to_owned()).collect()
    }

    /// What the hook answers for a call that the gate assessed and allows.
    fn allowed(&self) -> &'static str {
        if self.host == CLAUDE { "allow" } else { "silent" }
    }
}

#[derive(Debug)]
struct Reply {
    /// `allow`, `ask`, `deny` or `silent`.
    verdict: String,
    reason: String,
    json: Value,
}

impl Reply {
    #[track_caller]
    fn of(host: &str, ran: &Ran) -> Self {
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        assert!(ran.lines().len() <= 1, "{ran:?}");
        let json = ran.lines().pop().unwrap_or_default();
        let output = &json["hookSpecificOutput"];
        assert!(output.is_null() || (host != GEMINI && output["hookEventName"] == "PreToolUse"), "{ran:?}");
        let (verdict, reason) = match host {
            GEMINI => (&json["decision"], &json["reason"]),
            _ => (&output["permissionDecision"], &output["permissionDecisionReason"]),
        };
        let (verdict, reason) = (verdict.as_str().unwrap_or("silent"), reason.as_str().unwrap_or_default());
        assert_eq!(verdict == "silent", reason.is_empty(), "{ran:?}");
        Self { verdict: verdict.to_owned(), reason: reason.to_owned(), json: json.clone() }
    }
}
