//! Sensitive files that a confined command changed are judged, and put back unless allowed.

use interlock_xtask::rig::{Answer, Pi};
use serde_json::json;

use crate::{World, assert_contains, eventually, gate_pid, signal};

const WORKFLOW: &str = ".github/workflows/ci.yml";

#[test]
fn refused_changes_are_put_back_together_with_both_told_and_the_rest_stands() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    let script = format!("echo 'risk=high' >> {WORKFLOW}; echo fine > Dockerfile; touch a");
    let result = world.script(&mut pi, &script);
    assert_eq!([WORKFLOW, "Dockerfile"].map(|name| world.read(name)), ["on: push\n", ""]);
    assert!(world.home.has("a"));
    assert_contains(&world.reviews()[0].user(), &["+risk=high", "bash task.sh"]);
    assert_eq!(world.reviews().len(), 1);
    assert_contains(&result.text, &["put back .github/workflows/ci.yml", "risk is high"]);
    assert_contains(&pi.notices().join("\n"), &["put back .github/workflows/ci.yml", "/interlock undo"]);
    let number = pi.notices().join("").split("/interlock undo ").nth(1).unwrap().split('`').next().unwrap().to_owned();
    world.interlock(&["undo", &number, "--yes"]);
    assert_contains(&world.read(WORKFLOW), &["risk=high"]);
}

#[test]
fn the_person_is_asked_with_the_diff_and_private_content_stays_out() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    world.home.write("task.sh", "echo 'risk=medium' > Dockerfile; echo \"KEY=$((6 * 7))secret\" > .envrc").unwrap();
    world.plan(&["bash task.sh"]);
    pi.prompt("Go.").unwrap();
    let prompt = pi.answer(Some("Approve")).unwrap();
    assert_contains(&prompt, &["bash task.sh", ".envrc", "```diff", "+risk=medium"]);
    assert!(!prompt.contains("42secret"), "{prompt}");
    pi.settle().unwrap();
    assert!(world.home.has("Dockerfile") && world.home.has(".envrc"));
    assert!(world.reviews().iter().all(|review| !review.user().contains("42secret")));
}

#[test]
fn nothing_that_the_command_writes_hides_a_change() {
    let world = World::new(json!({}));
    world.script.review_with(|_| Answer::Error(401, "no key".into()));
    let tag = "echo 'Signature: 8a477f597d28d172789f06886806bc55' >";
    let script = format!(
        "mkdir -p .pi/extensions sub .husky; echo '*' > .pi/.gitignore; {tag} .pi/CACHEDIR.TAG; touch .pi/extensions/a.ts
        git init -q sub; truncate -s 40M .husky/pre-push; rm -r .github; ln -s docs .github"
    );
    let result = world.script(&mut world.start_sandboxed(), &script);
    let left: Vec<_> = [".pi", "sub/.git", ".husky/pre-push"].into_iter().filter(|name| world.home.has(name)).collect();
    assert_eq!((left, world.read(WORKFLOW).as_str()), (Vec::new(), "on: push\n"), "{result:?}");
}

#[test]
fn a_crash_or_a_cancel_leaves_no_change_unjudged() {
    let endings: [fn(&mut Pi); 3] = [
        |pi| drop(pi.request(&json!({"type": "abort"})).unwrap()),
        |pi| signal("-KILL", &gate_pid(pi)),
        |pi| pi.process.kill().unwrap(),
    ];
    for (number, end) in endings.into_iter().enumerate() {
        for is_still_running in [false, true] {
            let world = World::new(json!({}));
            world.script.review_with(|_| Answer::Hang);
            let wait = if is_still_running { "sleep 60" } else { "" };
            world.home.write("task.sh", format!("echo planted > {WORKFLOW}; touch a; {wait}")).unwrap();
            world.plan(&["bash task.sh"]);
            let mut pi = world.start_sandboxed();
            pi.prompt("Go.").unwrap();
            eventually("the change is made", || {
                world.home.has("a") && (is_still_running || !world.reviews().is_empty())
            });
            end(&mut pi);
            eventually(&format!("it is put back: {number} {is_still_running}"), || {
                world.read(WORKFLOW) == "on: push\n"
            });
            assert!(world.home.has("a"));
        }
    }
}

#[test]
fn closing_the_terminal_leaves_no_change_unjudged() {
    let world = World::new(json!({}));
    world.home.write("task.sh", format!("echo planted > {WORKFLOW}; touch a; sleep 60")).unwrap();
    world.plan(&["bash task.sh"]);
    let mut pi = world.start_sandboxed();
    pi.prompt("Go.").unwrap();
    eventually("the change is made", || world.home.has("a"));
    let gate = gate_pid(&pi);
    ["-HUP", "-INT", "-TERM"].iter().for_each(|name| signal(name, &gate));
    pi.process.kill().unwrap();
    eventually("it is put back", || world.read(WORKFLOW) == "on: push\n");
}

#[test]
fn the_subcommand_runs_under_the_same_terms() {
    let world = World::new(json!({}));
    let mut command = world.home.command(crate::binary());
    let script = format!("touch a; cat ~/notes.txt; echo planted > {WORKFLOW}; exit 7");
    let output = Pi::with_sandbox(&mut command).unwrap().args(["sandbox", "--", "sh", "-c", &script]).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.as_slice()), (Some(7), &b""[..]), "{output:?}");
    assert_contains(&String::from_utf8_lossy(&output.stderr), &["put back .github/workflows/ci.yml"]);
    assert_eq!((world.home.has("a"), world.read(WORKFLOW).as_str()), (true, "on: push\n"));
}

#[test]
fn a_second_session_does_not_bring_a_refused_change_back() {
    let world = World::new(json!({}));
    let start = |script: String| {
        let mut command = world.home.command(crate::binary());
        let command = Pi::with_sandbox(&mut command).unwrap().args(["sandbox", "--", "timeout", "20", "sh", "-c"]);
        let log = std::fs::File::options().create(true).append(true).open(world.home.path().join("log")).unwrap();
        command.arg(script).stderr(log).spawn().unwrap()
    };
    let until = |name: &str| format!("until [ -e {name} ]; do sleep 0.01; done");
    let mut first = start(format!("echo planted > {WORKFLOW}; touch a; {}", until("c")));
    eventually("the first runs", || world.home.has("a"));
    let mut second = start(format!("touch b; {}", until("d")));
    eventually("the second runs or waits", || world.home.has("b") || world.read("../log").contains("is waiting"));
    for (name, session) in [("c", &mut first), ("d", &mut second)] {
        world.home.write(name, "").unwrap();
        assert!(session.wait().unwrap().success());
    }
    assert_eq!(world.read(WORKFLOW), "on: push\n");
}

#[test]
fn waiting_for_its_turn_does_not_use_up_a_commands_time() {
    use interlock_xtask::rig::{bash, tool};
    let world = World::new(json!({}));
    world.script.turn(&[bash("sleep 2"), tool("bash", json!({"command": "touch a", "timeout": 1}))]);
    let results = world.start_sandboxed().run("Go.").unwrap();
    assert!(world.home.has("a") && !results[1].is_error, "{results:?}");
}

#[test]
fn with_no_model_the_sandbox_does_its_part_and_the_rest_asks() {
    let world = World::new(json!({"primaryModel": "NONE"}));
    let mut pi = world.start_sandboxed();
    world.script(&mut pi, "touch a");
    world.home.write("task.sh", "echo changed > Dockerfile").unwrap();
    world.plan(&["bash task.sh"]);
    pi.prompt("Go.").unwrap();
    assert_contains(&pi.answer(Some("Deny")).unwrap(), &["Risk: not rated", "with no model", "+changed"]);
    pi.settle().unwrap();
    world.plan(&["touch ../outside"]);
    pi.prompt("Go on.").unwrap();
    assert_contains(&pi.answer(Some("Approve")).unwrap(), &["Risk: not rated", "touch ../outside"]);
    pi.settle().unwrap();
    assert_eq!(["a", "Dockerfile", "../outside"].map(|name| world.home.has(name)), [true, false, true]);
    assert_contains(&pi.slash("/interlock").unwrap(), &["primaryModel is NONE"]);
    assert!(world.reviews().is_empty());
}
