//! Type-checks the systems that can't be run here.

use std::process::Command;

use anyhow::{Context, Result};
use interlock_xtask::root;
use interlock_xtask::toolchain::from_conda;

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/// Stands in for the C compiler and the archiver, since nothing is linked: it makes each file that it is asked for.
const EMPTY_OUTPUT: &str = r#"#!/bin/sh
for word; do
  case "$before" in -o) : > "$word" ;; esac
  case "$word" in -Fo*) : > "${word#-Fo}" ;; -out:*) : > "${word#-out:}" ;; *.a) : > "$word" ;; esac
  before=$word
done
"#;

pub(crate) fn run() -> Result<()> {
    let libraries = TARGETS.map(|target| format!("rust-std-{target}=1.96.0")).join(" ");
    let cargo = from_conda("cargo", &format!("rust=1.96.0 {libraries}"), "Rust with both targets")?;
    let (programs, folder) = (cargo.parent().context("cargo has no folder")?, root().join("target/platforms"));
    let stand_in = folder.join("empty-output");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(&stand_in, EMPTY_OUTPUT)?;
    interlock_xtask::run(Command::new("chmod").arg("+x").arg(&stand_in))?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([programs.to_owned()].into_iter().chain(std::env::split_paths(&inherited)))?;
    for target in TARGETS {
        eprintln!("==> {target}");
        let mut check = Command::new(&cargo);
        check.current_dir(root()).env("PATH", &path).env("CARGO_TARGET_DIR", &folder).env("RUSTFLAGS", "-D warnings");
        check.env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc").env_remove("RUSTC");
        for tool in ["CC", "AR"] {
            check.env(format!("{tool}_{target}"), &stand_in);
        }
        interlock_xtask::run(check.args([
            "check",
            "--locked",
            "--workspace",
            "--all-targets",
            "--keep-going",
            "--target",
            target,
        ]))?;
    }
    Ok(())
}
