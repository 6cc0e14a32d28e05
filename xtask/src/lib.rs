//! The rig that development tasks and tests share: a pinned Pi, a throwaway home and a scripted model.

pub mod rig;
pub mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The root of the checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("").components().collect()
}

/// Runs a command with our own standard streams, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("could not start {program}"))?;
    ensure!(status.success(), "{program} {:?} ended with {status}", command.get_args().collect::<Vec<_>>());
    Ok(())
}

/// Runs a command and returns its output, and fails if it does.
pub fn printed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// A cargo command in the checkout. The extension looks for the binary under `target/`, so builds go there.
pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).env("CARGO_TARGET_DIR", root().join("target")).args(arguments.split(' '));
    // `cargo run` sets these for us, and build scripts that watch them would run again.
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

/// Builds the release binary, and returns its path.
pub fn build_release() -> Result<PathBuf> {
    run(&mut cargo("build --release --locked --package interlock-cli"))?;
    Ok(root().join("target/release/interlock").with_extension(std::env::consts::EXE_EXTENSION))
}

/// Copies a file or a whole folder, and makes the folders above it.
pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))
        });
    }
    to.parent().map(std::fs::create_dir_all).transpose()?;
    std::fs::copy(from, to).map(drop).with_context(|| format!("could not copy {}", from.display()))
}

/// Fails unless the checked-in file at `path` holds `content`. Under `cargo xtask generate`, writes it instead.
pub fn check_generated(path: &str, content: &str) -> Result<()> {
    if std::env::var_os("INTERLOCK_GENERATE").is_some() {
        return Ok(std::fs::write(root().join(path), content)?);
    }
    let current = std::fs::read_to_string(root().join(path)).unwrap_or_default().replace("\r\n", "\n");
    ensure!(current == content, "{path} is out of date; run cargo xtask generate");
    Ok(())
}

/// Says that part of a test can't run on this machine. It goes round the test harness, which hides a passing test's output.
pub fn skipped(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    drop(std::io::Write::write_all(&mut std::io::stderr(), format!("SKIPPED in {test}: {why}\n").as_bytes()));
}
