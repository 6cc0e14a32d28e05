//! Everything that CI checks.

use std::process::Command;

use anyhow::{Result, ensure};
use interlock_xtask::toolchain::Toolchain;
use interlock_xtask::{cargo, printed, root};

/// These must build without tokio.
const PLAIN_CORES: &str =
    "-p interlock-classifier -p interlock-reviewer -p interlock-policy -p interlock-circuit -p interlock-rules";

fn node_tool(toolchain: &Toolchain, script: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(&toolchain.node);
    command.current_dir(root()).arg(toolchain.script(script)).args(arguments);
    command
}

pub(crate) fn run() -> Result<()> {
    let toolchain = Toolchain::get()?;
    let mut docs = cargo("doc --locked --workspace --no-deps --lib");
    docs.env("RUSTDOCFLAGS", "-D warnings");
    let steps = [
        ("rustfmt", cargo("fmt --all --check")),
        ("biome", node_tool(&toolchain, "@biomejs/biome/bin/biome", &["ci", "--error-on-warnings"])),
        ("tsc", node_tool(&toolchain, "typescript/bin/tsc", &["--project", "."])),
        ("clippy", cargo("clippy --locked --workspace --all-targets --features interlock-fuzz/targets -- -D warnings")),
        ("clippy, as released", cargo("clippy --locked -p interlock-cli -- -D warnings")),
        (
            "clippy, without actors",
            cargo(&format!("clippy --locked --no-default-features {PLAIN_CORES} -- -D warnings")),
        ),
        ("rustdoc", docs),
        ("tests", cargo("test --locked --workspace --no-fail-fast")),
    ];
    for (name, mut step) in steps {
        eprintln!("==> {name}");
        interlock_xtask::run(&mut step)?;
    }
    eprintln!("==> the example without tokio");
    let tree = printed(&mut cargo("tree --locked --package interlock-without-tokio"))?;
    ensure!(!tree.contains("tokio v1"), "it depends on tokio");
    Ok(())
}

pub(crate) fn generate() -> Result<()> {
    interlock_xtask::run(cargo("test --workspace --quiet generated").env("INTERLOCK_GENERATE", "1"))?;
    interlock_xtask::run(&mut cargo("fmt --all"))?;
    interlock_xtask::run(&mut node_tool(&Toolchain::get()?, "@biomejs/biome/bin/biome", &["check", "--write"]))
}
