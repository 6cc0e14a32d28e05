//! The classifier, on a real project in a throwaway home.
#![cfg(test)]

mod checkpoints;
mod contents;
mod facts;
mod floors;
mod hangs;
mod needs;
mod own_paths;
mod paths;
mod permissions;
mod places;
#[cfg(target_os = "linux")]
mod programs;
mod scopes;
#[cfg(unix)]
mod search_paths;
mod searches;
mod shell;
mod shell_git;
mod shell_limits;
mod shell_queries;
mod shell_settings;

use interlock_classifier::Classifier;
use interlock_types::{Effect, Findings, Settings, ToolCall, Workspace};
use interlock_xtask::rig::Home;

fn workspace(home: &Home) -> Workspace {
    let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
    let path = if cfg!(windows) { std::env::var("PATH").unwrap() } else { "/usr/local/bin:/usr/bin:/bin".into() };
    workspace.variables.insert("PATH".into(), path);
    workspace.variables.insert("HOME".into(), workspace.home.to_string());
    workspace.gate_paths = vec![workspace.home.join(".pi/agent/interlock.json"), workspace.home.join("gate/bin")];
    workspace
}

fn classifier(home: &Home) -> Classifier {
    Classifier::new(workspace(home), &Settings::default())
}

fn call(effect: Effect) -> ToolCall {
    ToolCall::new("call", "tool", serde_json::json!({}), vec![effect])
}

/// The findings in a few words, such as `review named gate`.
fn verdict(findings: &Findings) -> String {
    let extras = [
        findings.private.map(|p| p.as_str()),
        findings.floor.map(|_| "floor"),
        findings.changes_gate.then_some("gate"),
    ];
    [findings.route.as_str()].into_iter().chain(extras.into_iter().flatten()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(classifier: &Classifier, effect: fn(String) -> Effect, expected: &str, inputs: &[&str]) {
    let wrong: Vec<_> = inputs
        .iter()
        .map(|input| (input, classifier.classify(&call(effect((*input).to_owned())))))
        .filter(|(_, findings)| verdict(findings) != expected)
        .map(|(input, findings)| format!("{input:?} gave {}: {:?}", verdict(&findings), findings.reasons))
        .collect();
    assert!(wrong.is_empty(), "expected {expected}, but\n{}", wrong.join("\n"));
}

fn bash(command: String) -> Effect {
    Effect::Run(interlock_types::ShellCommand::new(interlock_types::Shell::Bash, command))
}
