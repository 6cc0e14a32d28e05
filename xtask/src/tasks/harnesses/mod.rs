//! Tries the hook in the real harnesses, with a scripted model and no network but loopback.

mod agent;
mod checks;
mod fixtures;
mod harness;
mod quirks;
mod trial;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use interlock_xtask::toolchain::{Toolchain, program};
use interlock_xtask::{cargo, root};

use self::harness::Harness;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The harnesses to try [default: all]
    only: Vec<Harness>,
    /// Rewrite the tests' fixtures from what the harnesses send
    #[arg(long)]
    record: bool,
    /// Set for the copy of this task that runs inside the sandbox
    #[arg(long, hide = true)]
    sandboxed_node: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this task needs Linux, to cut the harnesses off from the network");
    let Some(node) = &arguments.sandboxed_node else { return start_sandbox(arguments.record) };
    let interfaces = std::fs::read_to_string("/proc/net/route")?;
    ensure!(interfaces.lines().count() <= 1, "the sandbox has a route to a network");
    let chosen = if arguments.only.is_empty() { Harness::value_variants() } else { &arguments.only };
    let mut failures = 0;
    for harness in chosen {
        println!("{} {}", harness.name(), harness.version()?);
        for (claim, check) in checks::ALL.into_iter().chain(quirks::checks(*harness)) {
            let trial = trial::Trial::new(*harness, node, arguments.record)?;
            match check(&trial) {
                Ok(()) => println!("  ok      {claim}"),
                Err(error) => {
                    println!("  FAILED  {claim}: {error:#}\n{}", trial.output());
                    failures += 1;
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} checks failed");
    Ok(())
}

fn packages() -> PathBuf {
    root().join("target/harnesses")
}

/// Installs and builds, then runs this task again where only `/tmp` can be written and only loopback reached.
fn start_sandbox(record: bool) -> Result<()> {
    let toolchain = Toolchain::get()?;
    toolchain.install(&root().join("xtask/harnesses"), &packages(), &["--ignore-scripts"])?;
    interlock_xtask::run(&mut cargo("build --locked --package interlock-cli"))?;

    let mut sandbox = Command::new(program("bwrap", "bubblewrap")?);
    sandbox.env_clear().env("PATH", toolchain.path()?);
    sandbox.args("--unshare-net --unshare-pid --unshare-ipc --die-with-parent --new-session".split(' '));
    sandbox.args("--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --tmpfs /run".split(' '));
    sandbox.arg("--ro-bind").args([root(), root()]);
    if record {
        std::fs::create_dir_all(fixtures::folder())?;
        sandbox.arg("--bind").args([fixtures::folder(), fixtures::folder()]);
    }
    sandbox.arg(std::env::current_exe()?).args(std::env::args_os().skip(1));
    interlock_xtask::run(sandbox.arg("--sandboxed-node").arg(toolchain.node))
}
