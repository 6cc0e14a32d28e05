//! The `interlock` binary: arguments and printing.

mod explain;
mod hook;
mod input;
mod trace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// A fail-closed approval gate for coding agents.
#[derive(Parser)]
#[command(name = "interlock", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Explain(explain::Arguments),
    Hook(hook::Arguments),
    /// Print the JSON Schema of interlock.json
    Schema,
    /// Serve the Pi extension on stdin and stdout
    #[command(hide = true)]
    HostPi {
        protocol: u32,
    },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    trace::start();
    match run(arguments.command) {
        Ok(code) => code,
        // The reader has what it wanted, as with `| head`.
        Err(error)
            if error.downcast_ref().is_some_and(|io: &std::io::Error| io.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("interlock: {}", interlock_types::text::visible(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> Result<ExitCode> {
    if let Command::Hook(arguments) = command {
        return Ok(hook::run(arguments));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Explain(arguments) => explain::run(arguments).await?,
            Command::Hook(_) => return Ok(ExitCode::from(2)),
            Command::Schema => input::print(format_args!("{:#}", interlock_gate::config_schema()))?,
            Command::HostPi { protocol } => {
                interlock_host_pi::serve(protocol, input::stdin(), tokio::io::stdout()).await?
            }
        }
        Ok(ExitCode::SUCCESS)
    });
    // A thread may be blocked on stdin or on a slow disk.
    runtime.shutdown_background();
    result
}
