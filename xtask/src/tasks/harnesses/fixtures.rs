//! Turns a run's payloads and transcript into fixtures for the default tests.

use std::path::PathBuf;

use anyhow::{Context, Result};
use interlock_xtask::root;
use serde_json::Value;

use super::trial::Trial;

/// Stands for the throwaway home. The tests put their own in its place.
const HOME: &str = "/home/me";
/// Longer strings are the harness's own prompts, or its view of the machine.
const LONGEST_TEXT: usize = 250;
const KEPT_OF_LONG_TEXT: usize = 40;
/// Rows of these types hold only such things.
const LEFT_OUT: &[&str] = &["api-request", "attachment", "world_state", "cost-state"];

pub(super) fn folder() -> PathBuf {
    root().join("crates/cli/tests/cli/hooks/fixtures")
}

pub(super) fn record(trial: &Trial) -> Result<()> {
    let payloads = trial.payloads();
    let first: Value = serde_json::from_str(payloads.lines().next().unwrap_or_default())?;
    let transcript = first.get("transcript_path").and_then(Value::as_str).context("no transcript was named")?;
    let home = trial.home.path().to_string_lossy();
    // Claude Code names a folder after the project's path.
    let as_name = |path: &str| path.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    for (kind, text) in [("payloads", payloads.clone()), ("transcript", std::fs::read_to_string(transcript)?)] {
        let text = text.replace(&*home, HOME).replace(&as_name(&home), &as_name(HOME));
        let mut kept = String::new();
        for line in text.lines().filter(|line| !line.is_empty()) {
            let mut row: Value = serde_json::from_str(line)?;
            let row_type = row.get("type").and_then(Value::as_str).unwrap_or_default();
            if !LEFT_OUT.iter().any(|start| row_type.starts_with(start)) {
                shorten_texts(&mut row);
                kept += &format!("{row}\n");
            }
        }
        std::fs::write(folder().join(format!("{}.{kind}.jsonl", trial.harness.name())), kept)?;
    }
    Ok(())
}

fn shorten_texts(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONGEST_TEXT => {
            *text = text.chars().take(KEPT_OF_LONG_TEXT).chain(['…']).collect();
        }
        Value::Array(items) => items.iter_mut().for_each(shorten_texts),
        Value::Object(fields) => fields.values_mut().for_each(shorten_texts),
        _ => {}
    }
}
