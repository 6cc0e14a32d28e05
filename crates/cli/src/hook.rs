//! `interlock hook`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8PathBuf;
use interlock_gate::{ConfigFiles, process_workspace};
use interlock_host_hook::Harness;
use interlock_types::text::visible;

use crate::input::print;
use crate::reviewer_choice::{Choice, outlook};

/// Gate the tool calls of Claude Code, Codex or Gemini CLI
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  interlock hook install claude-code
  interlock hook uninstall codex
  echo '{"hook_event_name":"PreToolUse","session_id":"1","cwd":"'"$PWD"'",
    "tool_name":"Bash","tool_input":{"command":"git status"}}' | interlock hook claude-code"#)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the hook to a harness's user settings, and choose a reviewer if there is none
    #[command(
        after_help = "Examples:\n  interlock hook install claude-code\n  interlock hook install codex --reviewer none"
    )]
    Install {
        #[command(flatten)]
        host: Host,
        /// none, claude (your Claude login), api-key or PROVIDER/MODEL [default: keep yours, or ask on a terminal]
        #[arg(long, value_name = "CHOICE")]
        reviewer: Option<Choice>,
    },
    /// Remove the hook from a harness's user settings
    #[command(after_help = "Example:\n  interlock hook uninstall gemini")]
    Uninstall(Host),
    /// Answer one PreToolUse event of Claude Code on stdin
    ClaudeCode(Event),
    /// Answer one PreToolUse event of Codex on stdin
    Codex(Event),
    /// Answer one BeforeTool event of Gemini CLI on stdin
    Gemini(Event),
}

#[derive(clap::Args)]
struct Host {
    /// claude-code, codex or gemini
    host: Harness,
}

#[derive(clap::Args)]
struct Event {
    /// Block the call if it is still undecided by then. Keep this below the harness's time-out for the hook
    #[arg(long, value_name = "SECONDS", default_value_t = 55, value_parser = clap::value_parser!(u64).range(1..=3600))]
    deadline: u64,
    /// Answer the event that follows a call instead, and finish its checkpoint. This never fails the call
    #[arg(long)]
    after: bool,
}

/// Starts no runtime here: the hook starts its own, so that a failure to start one also blocks the call.
pub(crate) fn run(arguments: Arguments) -> ExitCode {
    let serve = |harness: Harness, event: Event| {
        let deadline = Duration::from_secs(event.deadline);
        if event.after { harness.serve_after(deadline) } else { harness.serve(deadline) }
    };
    let report = match arguments.action {
        Action::ClaudeCode(event) => return serve(Harness::ClaudeCode, event),
        Action::Codex(event) => return serve(Harness::Codex, event),
        Action::Gemini(event) => return serve(Harness::Gemini, event),
        Action::Install { host: Host { host }, reviewer } => install(host, reviewer),
        Action::Uninstall(Host { host }) => uninstall(host),
    };
    match report.and_then(|lines| Ok(lines.iter().try_for_each(|line| print(visible(line)))?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("interlock: {}", visible(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn install(harness: Harness, reviewer: Option<Choice>) -> Result<Vec<String>> {
    let workspace = process_workspace(None)?;
    let mut files = ConfigFiles::new(workspace.clone()).for_hook(true);
    let config = files.load(false);
    // The reviewer comes first, so that a failure here leaves no hook that blocks everything.
    let reviewer = if reviewer.is_some() { reviewer } else { Choice::offer(&config)? };
    let saved = reviewer.map(|choice| choice.save(&config, harness)).transpose()?;
    saved.iter().try_for_each(|(_, line)| print(visible(line)))?;
    let change = harness.install(&workspace, &Utf8PathBuf::try_from(std::env::current_exe()?)?)?;
    let file = workspace.show(&change.file);
    let mut lines = vec![match change.changed {
        true => format!("Installed the hook in {file}. It applies to new sessions."),
        false => format!("The hook is already in {file}."),
    }];
    lines.extend(change.disabled_by.map(|key| format!("It will not run until you change {key} in that file.")));
    lines.extend(match harness {
        Harness::Codex => Some("Codex skips a hook until you trust it: start codex and run /hooks.".to_owned()),
        Harness::Gemini => Some("Gemini CLI runs hooks only in folders that you trust.".to_owned()),
        _ => None,
    });
    let config = files.load(false);
    if saved
        .and_then(|(model, _)| model)
        .is_some_and(|model| config.to_json().get("primaryModel") != Some(&model.into()))
    {
        let sources = config.sources.get("primaryModel").map(|sources| sources.join(", ")).unwrap_or_default();
        lines.push(format!("Another primaryModel wins here, from {sources}."));
    }
    lines.extend(config.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.extend(outlook(&config, harness));
    Ok(lines)
}

fn uninstall(harness: Harness) -> Result<Vec<String>> {
    let workspace = process_workspace(None)?;
    let change = harness.uninstall(&workspace)?;
    let file = workspace.show(&change.file);
    Ok(vec![if change.changed {
        format!("Removed the hook from {file}.")
    } else {
        format!("The hook is not in {file}.")
    }])
}
