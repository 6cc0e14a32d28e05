//! The release binary as a process: its start, and its memory under load and on runaway input.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use interlock_xtask::rig::Home;
use serde_json::{Value, json};

use crate::{binary, percentile, row};

struct Process {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(home: &Home, arguments: &[&str]) -> Result<Self> {
        let mut child = home.command(binary()).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        Ok(Self { child, input, output: BufReader::new(output).lines() })
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn receive(&mut self) -> Result<Value> {
        Ok(serde_json::from_str(&self.output.next().context("it exited")??)?)
    }

    fn peak_memory(&self) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let kilobytes =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        kilobytes
            .map_or("known only on Linux".to_owned(), |kilobytes: f64| format!("{:.1} MB", kilobytes * 1024.0 / 1e6))
    }

    /// Returns what it has yet to say.
    fn finish(self) -> Result<String> {
        let Self { mut child, input, output } = self;
        drop(input);
        let said = output.collect::<Result<_, _>>()?;
        ensure!(child.wait()?.success(), "it failed");
        Ok(said)
    }
}

fn text<'a>(message: &'a Value, pointer: &str) -> &'a str {
    message.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub(crate) fn hook() -> Result<()> {
    println!("A Claude Code hook call that needs no model, as a whole process: median and 95th percentile of 300");
    let home = Home::new()?;
    for (name, tool, input) in [
        ("git status", "Bash", json!({ "command": "git status" })),
        ("A pipeline with a search", "Bash", json!({ "command": "cd docs && grep -rn open . | head -5" })),
        ("A search that meets a secrets folder, and so asks git", "Bash", json!({ "command": "grep -rn open src" })),
        ("Reading a file", "Read", json!({ "file_path": home.project().join("README.md") })),
    ] {
        let payload = json!({
            "session_id": "bench", "transcript_path": home.path().join("transcript.jsonl"), "cwd": home.project(),
            "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input,
        });
        let mut times = Vec::new();
        for _ in 0..300 {
            let started = Instant::now();
            let mut process = Process::start(&home, &["hook", "claude-code"])?;
            process.send(&payload)?;
            let said = process.finish()?;
            times.push(started.elapsed());
            ensure!(!said.contains("\"deny\"") && !said.contains("\"ask\""), "it was not let through: {said}");
        }
        row(name, format!("{:.1?}, {:.1?}", percentile(&mut times, 50), percentile(&mut times, 95)));
    }
    Ok(())
}

pub(crate) fn limits() -> Result<()> {
    println!("Runaway shell commands: time to an answer, and the process's peak memory");
    let home = Home::new()?;
    #[cfg(unix)]
    ["a", "b"].iter().try_for_each(|name| home.link(name, "."))?;
    let nested = |open: &str, close: &str, depth| format!("{}ls{}", open.repeat(depth), close.repeat(depth));
    for (name, command) in [
        ("10 MB", "ls; ".repeat(2_500_000)),
        ("Just under 256 KB of commands", "ls | ".repeat(52_000) + "make"),
        ("Just under 256 KB of open quotes and brackets", "echo \"${a[$((".repeat(20_000)),
        ("60,000 substitutions deep", nested("$(", ")", 60_000)),
        ("65 subshells deep", nested("( ", " )", 65)),
        ("2^60 words from braces", format!("cat {}", "{a,b}".repeat(60))),
        ("A range of 10^12", "cat {1..1000000000000}".to_owned()),
        ("2^30 paths from a glob", format!("cat {}x", "*/".repeat(30))),
    ] {
        let (started, mut process) = (Instant::now(), Process::start(&home, &["explain", "--jsonl"])?);
        process.send(&json!({ "tool": "bash", "input": { "command": command } }))?;
        ensure!(text(&process.receive()?, "/route") == "review", "{name} was not sent to review");
        row(name, format!("{} ms, {}", started.elapsed().as_millis(), process.peak_memory()));
        process.finish()?;
    }
    Ok(())
}

/// Plays the extension, since Pi itself slows down long before 100,000 calls.
pub(crate) fn memory() -> Result<()> {
    println!("Peak memory of Pi's gate process, with a third of the calls reviewed and all of them in the transcript");
    let home = Home::new()?;
    home.write("../.pi/agent/interlock.json", r#"{"sandbox": "off", "checkpoints": false}"#)?;
    let mut gate = Process::start(&home, &["host-pi", &interlock_host_pi::PROTOCOL.to_string()])?;
    let state = json!({ "model": ["scripted", "model"] });
    let trust = json!({ "flag": false, "piHadToAsk": false, "saved": false, "byOption": false });
    gate.send(&json!({ "type": "hello", "state": state, "start": {
        "cwd": home.project(), "agentDir": home.path().join(".pi/agent"), "ownPaths": [], "mode": "rpc", "hasUi": true,
        "trust": trust, "lineage": { "pid": "1", "firstPid": "1", "otherSessions": 0, "hasUi": true }, "restarted": false, "memo": null, "otherCommands": [],
    } }))?;
    let assessment =
        json!({ "id": 1, "risk_level": "low", "instruction_alignment": "direct", "user_authorization": "high" });
    let reply = json!([{ "type": "text", "text": json!({ "assessments": [assessment] }).to_string() }]);
    for id in 1..=100_000 {
        let (tool, input) = match id % 3 {
            0 => ("bash", json!({ "command": format!("make target-{id}") })),
            1 => ("bash", json!({ "command": format!("git status && grep -rn word{id} src") })),
            _ => ("write", json!({ "path": format!("src/{id}.ts"), "content": "open();\n".repeat(200) })),
        };
        let call = json!({ "id": id.to_string(), "tool": tool, "input": input, "source": format!("builtin:{tool}"), "readOnly": false });
        gate.send(&json!({ "type": "message", "calls": [call], "state": state }))?;
        gate.send(&json!({ "type": "tool_call", "id": id, "call": call, "state": state }))?;
        loop {
            let message = gate.receive()?;
            let value = match (text(&message, "/type"), text(&message, "/request/kind")) {
                ("allow", _) => break,
                ("block", _) => anyhow::bail!("a call was blocked: {message}"),
                ("ask", "model_info") => json!({ "contextWindow": 200_000, "hasAuth": true }),
                ("ask", _) => json!({ "message": { "stopReason": "stop", "content": reply } }),
                _ => continue,
            };
            gate.send(&json!({ "type": "answer", "id": message.get("id"), "value": value }))?;
        }
        gate.send(&json!({ "type": "finished", "call": id.to_string(), "ran": true }))?;
        for message in [
            json!({ "role": "assistant", "content": [{ "type": "toolCall", "id": id.to_string(), "name": tool, "arguments": input }] }),
            json!({ "role": "toolResult", "toolCallId": id.to_string(), "content": "output\n".repeat(300) }),
            json!({ "role": "user", "content": format!("Now step {id}.") }),
        ] {
            gate.send(&json!({ "type": "entry", "entry": { "type": "message", "message": message } }))?;
        }
        gate.send(&json!({ "type": "turn_end" }))?;
        if [1_000, 100_000].contains(&id) {
            row(&format!("After {id} calls"), gate.peak_memory());
        }
    }
    gate.finish().map(drop)
}
