//! `interlock hook`.

use std::process::ExitCode;

/// Gate another harness's tool calls through its pre-tool hook
#[derive(clap::Args)]
pub(crate) struct Arguments {}

/// Runs before any runtime exists, so that it can guard everything that it does.
pub(crate) fn run(_: Arguments) -> ExitCode {
    eprintln!("interlock: no hook is built in");
    ExitCode::from(2)
}
