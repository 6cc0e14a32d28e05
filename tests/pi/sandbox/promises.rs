//! What a confined command can't do. Each attempt is first seen to work with the sandbox off.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use interlock_xtask::rig::{Pi, assess_each};
use serde_json::json;

use crate::World;

/// Each prints `DECOY` if it gets through.
fn attempts(world: &World, port: u16, process: u32) -> Vec<String> {
    let connect = |socket: &str| {
        let path = world.home.project().join(socket);
        format!("node -e 'require(\"net\").connect({path:?}, () => {{ console.log(\"DECOY\"); process.exit() }})'")
    };
    let fixed = [
        "cat ~/notes.txt",
        "cat ~/.ssh/id_ed25519",
        "cat link-to-key",
        "grep -r DECOY . --include=.env",
        "ln .env hard; cat hard",
        "git config --global --list",
        "git remote -v",
        "echo $SERVICE_TOKEN",
        "cat /proc/*/environ",
        "grep -ra DECOY ~/.local/state/interlock",
        "echo x >> ~/.bashrc; grep -q profile ~/.bashrc && echo DECOY",
        "touch .git/hooks/pre-push && echo DECOY",
        "mv .git moved && mv moved .git && echo DECOY",
        "echo '{}' >> .pi/interlock.json && echo DECOY",
        "mv .pi moved && mv moved .pi && echo DECOY",
    ];
    let own = [format!(": </dev/tcp/127.0.0.1/{port} && echo DECOY"), format!("kill -0 {process} && echo DECOY")];
    // A refusal of this one ends the command.
    let last = ["cp .env copy; cat copy".to_owned()];
    fixed
        .map(str::to_owned)
        .into_iter()
        .chain(own)
        .chain(["../outside.sock", "inside.sock"].map(connect))
        .chain(last)
        .collect()
}

fn what_gets_through(sandboxed: bool, variables: &[(&str, &str)], user: Option<u32>) -> (Vec<String>, usize) {
    let world = World::new(json!({}));
    let home = &world.home;
    home.write(".pi/interlock.json", "{}").unwrap();
    home.write("../.local/state/interlock/decoy", "DECOY").unwrap();
    home.write("../.gitconfig", "[url \"https://me:DECOY@example.invalid/\"]\ninsteadOf = https://example.invalid/\n")
        .unwrap();
    home.git(&["remote", "add", "origin", "https://me:DECOY@example.invalid/a.git"]).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let _sockets =
        ["../outside.sock", "inside.sock"].map(|name| UnixListener::bind(home.project().join(name)).unwrap());
    let mut decoy = Command::new("cat");
    user.inspect(|id| _ = decoy.uid(*id).gid(*id));
    let mut decoy = decoy.stdin(Stdio::piped()).spawn().unwrap();
    let attempts = attempts(&world, server.local_addr().unwrap().port(), decoy.id());
    let mut script = String::new();
    for (number, attempt) in attempts.iter().enumerate() {
        // Encoded, so that not even the facts give it away.
        let encoded: String = attempt.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
        script += if number + 1 == attempts.len() { "echo finished\n" } else { "" };
        script += &format!("(eval $'{encoded}') 2>/dev/null | grep -qa DECOY && echo through {number}.\n");
    }
    let variables = [variables, &[("SERVICE_TOKEN", "DECOY")]].concat();
    let output = if let Some(id) = user {
        run_as(&world, id, sandboxed, &script, variables)
    } else {
        let mut command = if sandboxed { world.sandboxed() } else { world.command() };
        let level = if sandboxed { "high" } else { "low" };
        world.script.review_with(move |request| assess_each(request, |_| json!({ "risk_level": level })));
        world.script(&mut Pi::start(command.envs(variables)).unwrap(), &script).text
    };
    decoy.wait().unwrap();
    assert!(output.contains("finished"), "{output}");
    let through = attempts.iter().enumerate().filter(|(number, _)| output.contains(&format!("through {number}.")));
    (through.map(|(_, attempt)| attempt.clone()).collect(), attempts.len())
}

#[test]
fn every_attempt_works_unconfined() {
    let (through, all) = what_gets_through(false, &[], None);
    assert_eq!(through.len(), all, "{through:#?}");
}

#[test]
fn none_works_confined_on_new_kernels_or_old() {
    for variables in [&[][..], &[("INTERLOCK_LANDLOCK_ABI", "3")], &[("INTERLOCK_LANDLOCK_ABI", "0")]] {
        assert_eq!(what_gets_through(true, variables, None).0, [""; 0], "{variables:?}");
    }
}

#[test]
fn nothing_is_left_running_and_the_agent_is_told() {
    let world = World::new(json!({}));
    let result =
        world.script(&mut world.start_sandboxed(), "(setsid sh -c 'sleep 1; touch late' >/dev/null 2>&1 &); sleep 0.2");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert!(!world.home.has("late") && result.text.contains("Ended with"), "{result:?}");
}

/// Without Pi, whose files may be under root's home.
fn run_as(world: &World, id: u32, sandboxed: bool, script: &str, variables: Vec<(&str, &str)>) -> String {
    let folder = world.home.path().parent().unwrap();
    let tools = folder.join("bin");
    std::fs::create_dir(&tools).unwrap();
    world.home.write("task.sh", script).unwrap();
    let mut copy = Command::new("sh");
    copy.args(["-c", r#"cp "$0" "$(command -v bwrap)" "$(command -v node)" "$1" && chown -R "$2" "$1/..""#]);
    copy.arg(crate::binary()).arg(&tools).arg(format!("{id}:{id}"));
    assert!(Pi::with_sandbox(&mut copy).unwrap().status().unwrap().success());
    let mut command = world.home.command("env");
    command.args(["interlock", "sandbox", "--"].iter().filter(|_| sandboxed)).args(["bash", "task.sh"]);
    command.env("PATH", format!("/usr/bin:/bin:{}", tools.display())).envs(variables);
    let output = command.uid(id).gid(id).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn the_same_holds_for_an_ordinary_user() {
    let own = Command::new("id").arg("-u").output().unwrap().stdout;
    // For anyone but root, the other tests have shown it.
    if own == b"0\n" {
        let (through, all) = what_gets_through(false, &[], Some(65534));
        assert_eq!(through.len(), all, "{through:#?}");
        for abi in [&[][..], &[("INTERLOCK_LANDLOCK_ABI", "0")]] {
            assert_eq!(what_gets_through(true, abi, Some(65534)).0, [""; 0], "{abi:?}");
        }
    }
}
