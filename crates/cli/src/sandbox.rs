//! `interlock sandbox`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use interlock_gate::{Gate, Situation};
use interlock_types::ToolCall;

use crate::input::Place;

/// Run one command in the sandbox, under the terms that an agent's gets. `interlock undo` can take it back
#[derive(clap::Args)]
#[command(after_help = "It exits as the command does, or with 125 if the command could not be confined.
Sensitive files that it changes are reviewed, and put back unless allowed.

Examples:
  interlock sandbox -- npm test
  interlock sandbox -- 'ls ~; env'     a single word with spaces in it is given to bash")]
pub(crate) struct Arguments {
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    place: Place,
}

pub(crate) async fn run(arguments: Arguments) -> Result<ExitCode> {
    confine(arguments).await.or_else(|error| {
        eprintln!("interlock: nothing ran: {}", interlock_types::text::visible(&format!("{error:#}")));
        Ok(125.into())
    })
}

async fn confine(Arguments { mut command, place }: Arguments) -> Result<ExitCode> {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let text = match words.as_slice() {
        [line] if line.contains(char::is_whitespace) && !std::path::Path::new(line).exists() => {
            command.splice(0..0, ["bash".into(), "-c".into()]);
            line.clone()
        }
        _ => shlex::try_join(words.iter().map(String::as_str))?,
    };
    let workspace = place.workspace()?;
    let (cwd, mut options) = (workspace.cwd.clone(), crate::start::options(workspace, Some("sandbox"), None));
    (options.checkpoints, options.sandbox_program) = (true, Some(std::env::current_exe()?));
    let (gate, situation) = (Gate::start(options).await?, Situation::default());
    gate.put_back_unjudged(&situation).await;

    let batch = gate.open(Vec::new(), situation);
    let allowed = batch.confine_for_person(ToolCall::bash("1", &text)).await?;
    let wrapped = async { allowed.start().await?.wrap().await };
    let (running, wrapper) = wrapped.await.map_err(|denial| anyhow!(denial.why))?;
    let (program, words) = wrapper.as_ref().and_then(|it| it.words.split_first()).context("it has no wrapper")?;
    let mut child = tokio::process::Command::new(program).args(words).args(command).current_dir(cwd).spawn()?;
    let finished = async {
        let status = child.wait().await;
        if let (_, Some(note)) = running.conclude(Default::default(), None).await {
            eprintln!("{note}");
        }
        status
    };
    // An interrupt ends the command, and what it did to sensitive files is still put back.
    let interrupted = async {
        interrupt().await;
        batch.cancel();
        std::future::pending().await
    };
    let status = tokio::select! {
        finished = finished => finished,
        never = interrupted => never,
    };
    gate.checkpoints_saved().await;
    Ok(status?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(130).into())
}

/// Waits for a signal that would end this process, such as that of a closed terminal.
async fn interrupt() {
    #[cfg(unix)]
    use tokio::signal::unix::{SignalKind, signal};
    #[cfg(unix)]
    if let [Ok(mut terminate), Ok(mut hang_up), Ok(mut quit)] =
        [SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()].map(signal)
    {
        return tokio::select! {
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
            _ = quit.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        };
    }
    drop(tokio::signal::ctrl_c().await);
}
