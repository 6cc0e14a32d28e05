//! Drives the real Pi through its RPC mode.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Home;
use crate::toolchain::Toolchain;

/// Long enough for a loaded machine. Only a hang ever waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// What the agent was told about one call.
#[derive(Debug, Clone)]
pub struct ToolResult {
    /// Whether the call was blocked or failed.
    pub is_error: bool,
    /// Its output, or the reason.
    pub text: String,
}

/// A running Pi. It is killed when this is dropped.
pub struct Pi {
    /// Its process.
    pub process: Child,
    /// Every event read so far.
    pub events: Vec<Value>,
    /// How long it may be silent.
    pub patience: Duration,
    incoming: Receiver<Value>,
}

fn text<'a>(event: &'a Value, pointer: &str) -> &'a str {
    event.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

impl Pi {
    /// The pinned Pi, offline in `home` on the scripted model, with no extension.
    pub fn bare_command(home: &Home) -> Result<Command> {
        Self::bare_command_of(&Toolchain::get()?.pi(), home)
    }

    fn bare_command_of(pi: &Path, home: &Home) -> Result<Command> {
        let toolchain = Toolchain::get()?;
        let mut command = home.command(&toolchain.node);
        command.arg(pi).env("PATH", toolchain.path()?).env("PI_OFFLINE", "1");
        // Most tests are about review, which the sandbox would spare their harmless commands.
        command.env("INTERLOCK_SANDBOX", "off");
        Ok(command)
    }

    /// The pinned Pi, with this checkout's extension running `binary`.
    pub fn command(home: &Home, binary: &Path) -> Result<Command> {
        Self::command_of(&Toolchain::get()?.pi(), home, binary)
    }

    /// The same for the Pi whose entry point is `pi`.
    pub fn command_of(pi: &Path, home: &Home, binary: &Path) -> Result<Command> {
        let mut command = Self::bare_command_of(pi, home)?;
        command.args(["--model", "scripted/scripted-model", "-e"]).arg(crate::root()).env("INTERLOCK_BIN", binary);
        Ok(command)
    }

    /// Lets `command`, which is Pi or the binary, use the sandbox, with bubblewrap on its `PATH`.
    pub fn with_sandbox(command: &mut Command) -> Result<&mut Command> {
        let bubblewrap = crate::toolchain::program("bwrap", "bubblewrap")?;
        let path = Toolchain::get()?.path()?;
        let folders = std::env::split_paths(&path).chain(bubblewrap.parent().map(Path::to_owned));
        Ok(command.env("PATH", std::env::join_paths(folders)?).env_remove("INTERLOCK_SANDBOX"))
    }

    /// Starts `command` in RPC mode.
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.args(["--mode", "rpc"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(process.stdout.take().context("no stdout")?).lines();
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            let mut events =
                lines.map_while(Result::ok).map(|line| serde_json::from_str(&line).unwrap_or(json!({ "stray": line })));
            events.try_for_each(|event| sender.send(event))
        });
        Ok(Self { process, events: Vec::new(), patience: PATIENCE, incoming })
    }

    /// Sends one RPC command.
    pub fn send(&mut self, command: &Value) -> Result<()> {
        Ok(self.process.stdin.as_mut().context("no stdin")?.write_all(format!("{command}\n").as_bytes())?)
    }

    /// Reads events up to the next one that is `wanted`.
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let event = self.incoming.recv_timeout(self.patience).with_context(|| {
                let last: Vec<_> = self.events.iter().rev().take(6).map(Value::to_string).collect();
                format!("Pi went quiet. Its last events, newest first:\n{}", last.join("\n"))
            })?;
            self.events.push(event.clone());
            if wanted(&event) {
                return Ok(event);
            }
        }
    }

    /// Sends one RPC command, and returns its response.
    pub fn request(&mut self, command: &Value) -> Result<Value> {
        self.send(command)?;
        self.wait_for(|event| text(event, "/type") == "response" && text(event, "/command") == text(command, "/type"))
    }

    /// Types a message or a slash command, without waiting.
    pub fn prompt(&mut self, message: &str) -> Result<()> {
        self.send(&json!({ "type": "prompt", "message": message }))
    }

    /// Runs a slash command that opens no dialog, and returns its notices.
    pub fn slash(&mut self, command: &str) -> Result<String> {
        self.request(&json!({ "type": "get_state" }))?;
        let before = self.notices().len();
        self.request(&json!({ "type": "prompt", "message": command }))?;
        Ok(self.notices().split_off(before).join("\n"))
    }

    /// Waits for the next dialog.
    pub fn dialog(&mut self) -> Result<Value> {
        self.wait_for(|event| ["select", "input", "confirm", "editor"].contains(&text(event, "/method")))
    }

    /// Answers a dialog, or dismisses it with `None`.
    pub fn reply(&mut self, dialog: &Value, value: Option<&str>) -> Result<()> {
        let id = dialog.get("id");
        self.send(&match value {
            Some(value) => json!({ "type": "extension_ui_response", "id": id, "value": value }),
            None => json!({ "type": "extension_ui_response", "id": id, "cancelled": true }),
        })
    }

    /// Waits for the next dialog, answers it, and returns its title.
    pub fn answer(&mut self, value: Option<&str>) -> Result<String> {
        let dialog = self.dialog()?;
        self.reply(&dialog, value)?;
        Ok(text(&dialog, "/title").to_owned())
    }

    /// Waits for the run to settle, and returns the results of its calls in order.
    pub fn settle(&mut self) -> Result<Vec<ToolResult>> {
        let is_settled = |event: &Value| text(event, "/type") == "agent_settled";
        self.wait_for(is_settled)?;
        let run = self.events.rsplit(is_settled).nth(1).unwrap_or_default();
        let results = run
            .iter()
            .filter(|event| text(event, "/type") == "message_end" && text(event, "/message/role") == "toolResult");
        let result = |event: &Value| ToolResult {
            is_error: event.pointer("/message/isError") == Some(&json!(true)),
            text: text(event, "/message/content/0/text").to_owned(),
        };
        Ok(results.map(result).collect())
    }

    /// Types a message, and waits for its run to settle.
    pub fn run(&mut self, message: &str) -> Result<Vec<ToolResult>> {
        self.prompt(message)?;
        self.settle()
    }

    /// The notices shown so far.
    pub fn notices(&self) -> Vec<String> {
        let notices = self.events.iter().filter(|event| text(event, "/method") == "notify");
        notices.map(|event| text(event, "/message").to_owned()).collect()
    }
}

impl Drop for Pi {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
