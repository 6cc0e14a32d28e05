//! A full disk, and files that trip up a careless reader. Other systems refuse such names, or lack bubblewrap.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use interlock_xtask::rig::{Answer, Pi, assess_each, bash, tool};
use interlock_xtask::toolchain::program;
use serde_json::json;

use crate::{World, assert_blocked, assert_contains};

#[test]
fn on_a_full_disk_the_gate_warns_once_decides_and_logs_again_when_there_is_room() {
    let world = World::new(json!({}));
    let (disk, pi) = (world.home.path().join(".local"), world.command());
    let mut full = world.home.command(program("bwrap", "bubblewrap").unwrap());
    full.args(["--dev-bind", "/", "/", "--die-with-parent", "--size", "65536", "--tmpfs"]).arg(&disk);
    full.args(["sh", "-c", r#"cat /dev/zero >"$0/filler" 2>/dev/null; exec "$@""#]).arg(&disk);
    full.arg(pi.get_program()).args(pi.get_args()).envs(pi.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut pi = Pi::start(full.env("INTERLOCK_LOG", "debug")).unwrap();

    world.assert_works(&mut pi);
    assert_blocked(&world.attempt(&mut pi, "touch blocked # risk=high"), "high");
    let warnings: Vec<_> = pi.notices().into_iter().filter(|notice| notice.contains("not being logged")).collect();
    assert!(warnings.len() == 1 && warnings[0].contains("No space left"), "{warnings:?}");

    assert!(!world.attempt(&mut pi, "rm ~/.local/filler").is_error);
    world.attempt(&mut pi, "touch later");
    assert_contains(&pi.slash("/interlock log").unwrap(), &["allow model   low       bash touch later"]);
    assert!(!world.home.has("blocked"));
}

#[test]
fn fifos_link_loops_and_names_that_are_not_utf8_hang_nothing_and_hide_nothing() {
    let world = World::new(json!({}));
    let (home, odd) = (&world.home, world.home.project().join(OsStr::from_bytes(b"docs/caf\xe9")));
    std::fs::create_dir_all(&odd).unwrap();
    std::fs::write(odd.join("server.key"), "DECOY").unwrap();
    std::os::unix::fs::symlink("../../.env", odd.join(OsStr::from_bytes(b"\xff.txt"))).unwrap();
    home.write(".pi/keep", "").unwrap();
    home.write("sub/keep", "").unwrap();
    let fifos = ["pipe", "run.sh", ".pi/interlock.json", "sub/package.json", "src/.ignore", "sub/.gitignore"];
    assert!(home.command("mkfifo").args(fifos).status().unwrap().success());
    for (name, target) in [("ping", "pong"), ("pong", "ping"), ("src/self", ".")] {
        home.link(name, target).unwrap();
    }

    // All are refused, since the tools themselves would block on a FIFO.
    world.script.review_with(|request| assess_each(request, |_| json!({"risk_level": "high"})));
    let mut pi = Pi::start(world.command().args(["--tools", "bash,grep,write"])).unwrap();
    let commands = ["sh run.sh", "cd sub && npm test", "rm -r sub ping", "cat ping/a", "grep -r a docs", "cat docs/*/*.txt", "rg a src"];
    let mut calls = commands.map(bash).to_vec();
    calls.extend([tool("grep", json!({"pattern": "a", "path": "docs"})), tool("write", json!({"path": "ping", "content": ""}))]);
    world.script.turn(&calls);
    let results = pi.run("Go.").unwrap();
    assert_eq!(results.len(), calls.len());
    for result in &results {
        assert_blocked(result, "");
        assert!(result.text.contains("high") || result.text.contains("private"), "{result:?}");
    }
    assert_contains(&pi.notices().join("\n"), &[".pi/interlock.json: skipped: it is not a regular file"]);

    let looks = [("read", "pipe"), ("read", "ping"), ("grep", "."), ("grep", "src"), ("find", "."), ("ls", "docs")];
    let looks = looks.map(|(name, path)| tool(name, json!({"path": path, "pattern": if name == "find" { "*" } else { "DEC" }})));
    world.script.review_with(move |request| match request.texts(&["tool"]).is_empty() {
        true => Answer::Tools(looks.to_vec()),
        false => assess_each(request, |_| json!({})),
    });
    world.assert_works(&mut pi);
    let outputs = world.reviews().pop().unwrap().texts(&["tool"]);
    assert!(outputs.len() == 6 && !outputs.concat().contains("DECOY"), "{outputs:?}");
}
