//! Runs the pinned Pi in the person's own home.

use std::process::Command;

use anyhow::Result;
use interlock_xtask::toolchain::Toolchain;
use interlock_xtask::{build_release, root, run};

fn pi() -> Result<Command> {
    build_release()?;
    let toolchain = Toolchain::get()?;
    let mut command = Command::new(&toolchain.node);
    command.arg(toolchain.pi());
    Ok(command)
}

pub(crate) fn start(arguments: &[String]) -> Result<()> {
    run(pi()?.arg("-e").arg(root()).args(arguments))
}

pub(crate) fn install() -> Result<()> {
    run(pi()?.arg("install").arg(root()))?;
    println!("Pi now loads Interlock from this checkout. Start Pi, or type /reload, and then /interlock.");
    println!("To undo this: pi remove {}", root().display());
    Ok(())
}
