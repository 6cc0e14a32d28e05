//! Each way to install, outside the checkout. Those that build a release take minutes, and so are ignored:
//! `cargo test --workspace install -- --ignored --test-threads 1`

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use interlock_xtask::rig::Pi;
use interlock_xtask::toolchain::{Toolchain, on_path};
use interlock_xtask::{cargo, copy_tree, printed, root, run};
use serde_json::json;

use crate::{World, assert_blocked, assert_contains, eventually};

const SOURCES: &str =
    "Cargo.toml Cargo.lock README.md package.json crates examples fuzz/Cargo.toml fuzz/src fuzz/targets tests xtask";

/// The working tree as a repository, served on loopback.
struct Remote {
    daemon: Child,
    url: String,
}

impl Remote {
    fn serve(world: &World) -> Self {
        let folder = world.home.path().join("served/owner/interlock");
        SOURCES.split(' ').for_each(|name| copy_tree(&root().join(name), &folder.join(name)).unwrap());
        for arguments in [&["init", "-q", "-b", "main"][..], &["add", "."], &["commit", "-q", "-m", "Release"]] {
            world.home.git(&[&["-C", folder.to_str().unwrap()], arguments].concat()).unwrap();
        }
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        // Started without the `git` wrapper, which would outlive its own kill.
        let programs = printed(Command::new("git").arg("--exec-path")).unwrap();
        let mut daemon = world.home.command(Path::new(programs.trim()).join("git-daemon"));
        daemon.args([
            "--listen=127.0.0.1",
            &format!("--port={}", address.port()),
            "--export-all",
            "--log-destination=none",
        ]);
        let daemon = daemon.arg(format!("--base-path={}/served", world.home.path().display())).spawn().unwrap();
        eventually("git listens", || std::net::TcpStream::connect(address).is_ok());
        Self { daemon, url: format!("git://{address}/owner/interlock") }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let _ = (self.daemon.kill(), self.daemon.wait());
    }
}

/// Pi on a machine that has Node and a few everyday programs, and no Rust.
fn pi_without_rust(world: &World) -> Command {
    let (folder, toolchain) = (world.home.path().join("programs"), Toolchain::get().unwrap());
    if std::fs::create_dir(&folder).is_ok() {
        let npm = Some(toolchain.node.with_file_name("npm")).filter(|npm| npm.exists()).or_else(|| on_path("npm"));
        let programs = ["git", "sh", "bash", "touch"].map(on_path).into_iter().chain([Some(toolchain.node), npm]);
        programs
            .flatten()
            .for_each(|path| std::os::unix::fs::symlink(&path, folder.join(path.file_name().unwrap())).unwrap());
    }
    let mut command = Pi::bare_command(&world.home).unwrap();
    command.env("PATH", folder).env("npm_config_update_notifier", "false");
    command
}

fn start(world: &World) -> Pi {
    Pi::start(pi_without_rust(world).args(["--model", "scripted/scripted-model"])).unwrap()
}

fn assert_gates(world: &World, pi: &mut Pi) {
    world.assert_works(pi);
    assert_blocked(&world.attempt(pi, "touch blocked # risk=high"), "high");
    assert!(!world.home.has("blocked"));
}

/// What cargo needs of the person's real home, which the throwaway one lacks.
fn lend_rust(command: &mut Command) -> &mut Command {
    let is_for_rust =
        |name: &str| ["CARGO_HOME", "RUSTUP_", "SSL_", "CARGO_HTTP_"].iter().any(|start| name.starts_with(start));
    command.envs(std::env::vars().filter(|(name, _)| is_for_rust(name) || name.to_lowercase().ends_with("_proxy")))
}

fn installed_copy(world: &World) -> PathBuf {
    let host =
        world.home.path().join(".pi/agent/git").read_dir().unwrap().flatten().find(|entry| entry.path().is_dir());
    host.unwrap().path().join("owner/interlock")
}

#[test]
fn from_git_without_rust_it_installs_blocks_and_says_what_is_missing() {
    let world = World::new(json!({}));
    let remote = Remote::serve(&world);
    run(pi_without_rust(&world).args(["install", &format!("git:{}", remote.url)]).stdout(Stdio::null())).unwrap();
    let mut pi = start(&world);
    world.assert_blocks(&mut pi, "Install Rust");
    assert_contains(&pi.notices().join("\n"), &["blocks every tool call", "cargo build --release"]);

    // As that build would.
    copy_tree(&crate::binary(), &installed_copy(&world).join("target/release/interlock")).unwrap();
    assert_gates(&world, &mut pi);
}

#[test]
#[ignore = "builds a release"]
fn from_git_with_rust_it_builds_the_binary() {
    let world = World::new(json!({}));
    let remote = Remote::serve(&world);
    run(lend_rust(&mut Pi::bare_command(&world.home).unwrap()).args(["install", &format!("git:{}", remote.url)]))
        .unwrap();
    assert_gates(&world, &mut start(&world));
}

#[test]
#[ignore = "builds a release"]
fn the_tarball_needs_no_rust_and_no_install_script() {
    let world = World::new(json!({}));
    let tarball = printed(cargo("xtask dist").stderr(Stdio::inherit())).unwrap();
    let copy = world.home.write("../pi-interlock.tgz", std::fs::read(tarball.trim()).unwrap()).unwrap();
    let mut install = pi_without_rust(&world);
    run(install
        .env("npm_config_ignore_scripts", "true")
        .args(["install", &format!("npm:pi-interlock@file:{}", copy.display())]))
    .unwrap();
    assert_gates(&world, &mut start(&world));
}

#[test]
#[ignore = "builds a release"]
fn cargo_install_gives_the_command_line_and_the_hooks() {
    let world = World::new(json!({}));
    let (remote, folder) = (Remote::serve(&world), world.home.path().join("installed"));
    let mut install = world.home.command("cargo");
    run(lend_rust(&mut install)
        .args(["install", "--locked", "--git", &remote.url, "interlock-cli", "--root"])
        .arg(&folder))
    .unwrap();
    let interlock = || world.home.command(folder.join("bin/interlock"));
    for (command, code, word) in [("git status", 0, "\"allow\""), ("mkfs.ext4 /dev/sda1", 1, "\"deny\"")] {
        assert_eq!(interlock().args(["check", command]).status().unwrap().code(), Some(code));
        let payload = json!({
            "session_id": "s", "cwd": world.home.project(), "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": { "command": command },
        });
        let payload = std::fs::File::open(world.home.write("../payload", payload.to_string()).unwrap()).unwrap();
        let reply = interlock().args(["hook", "claude-code"]).stdin(payload).output().unwrap().stdout;
        assert_contains(&String::from_utf8(reply).unwrap(), &[word]);
    }
}
