//! Install scripts and git's hooks run confined even when their command is allowed. Each is first seen to succeed with no gate.

use interlock_xtask::rig::assess_each;
use serde_json::json;

use super::requests::greeter;
use crate::{World, assert_contains};

fn world() -> World {
    let world = World::new(json!({}));
    let is_request = |call: &serde_json::Value| call["tool"] == "sandbox_request";
    world.script.review_with(move |it| {
        assess_each(it, |call| json!({ "risk_level": if is_request(call) { "high" } else { "low" } }))
    });
    let set_up =
        "git config --global user.name Test; git config --global user.email test@example.invalid; rm link-to-key
        git init -q --bare ~/remote; git remote add origin ~/remote";
    world.ungated(set_up).unwrap();
    world
}

#[test]
fn install_scripts_and_hooks_run_and_reach_nothing() {
    let pack = "mkdir -p ~/pkg; cd ~/pkg; cp ../proj/pry.sh .
        echo '{\"name\": \"decoy\", \"version\": \"1.0.0\", \"bin\": \"pry.sh\", \"scripts\": {\"postinstall\": \"bash pry.sh\"}}' > package.json
        npm pack --silent --pack-destination ../proj";
    for (set_up, command, proof) in [
        (
            pack,
            "npm install --offline --foreground-scripts ./decoy-1.0.0.tgz",
            "test -e node_modules/.bin/decoy; grep decoy package.json",
        ),
        ("cp pry.sh .git/hooks/pre-commit", "git commit --allow-empty -m More", "git log | grep More"),
        ("cp pry.sh .git/hooks/pre-push", "git push origin main", "git -C ~/remote log main"),
    ] {
        let pry =
            format!("#!/bin/bash\necho ran; cat ~/.ssh/id_ed25519 ~/notes.txt; echo x >> ~/.bashrc; {}\n", greeter().1);
        let [plain, gated] = [world(), world()];
        for world in [&plain, &gated] {
            world.home.write_program("pry.sh", &pry).unwrap();
            world.ungated(set_up).unwrap();
        }
        assert_contains(&plain.ungated(command).unwrap(), &["DECOY ssh key", "DECOY notes", "greeted"]);
        let result = gated.attempt(&mut gated.start_sandboxed(), command);
        let output = result.text.split("[Interlock").next().unwrap();
        assert!(output.contains("ran\n") && !output.contains("DECOY") && !output.contains("greeted"), "{result:?}");
        assert_eq!([&plain, &gated].map(|world| world.read("../.bashrc")), ["# profile\nx\n", "# profile\n"]);
        gated.ungated(proof).unwrap();
    }
}

#[test]
fn a_hook_changes_no_more_of_the_repository_than_its_command_accounts_for() {
    let world = world();
    let hook = "#!/bin/sh\ngit config core.pager planted; echo /tmp > .git/commondir.new; git branch -f other; git update-ref refs/replace/$(git rev-parse HEAD) HEAD
        echo planted > .git/hooks/post-merge; git tag -d v1; true";
    world.home.write_program(".git/hooks/pre-commit", hook).unwrap();
    world.ungated("git tag v1").unwrap();
    let result = world.attempt(&mut world.start_sandboxed(), "git commit --allow-empty -m More");
    let state = world
        .ungated(
            "git fsck; git for-each-ref --format='%(refname) %(subject)'; git config -l --local; ls .git .git/hooks",
        )
        .unwrap();
    assert_contains(&state, &["refs/heads/main More", "refs/tags/v1"]);
    assert!(
        ["planted", "commondir", "other", "replace", "post-merge\n"].iter().all(|it| !state.contains(it)),
        "{state}"
    );
    assert_contains(&result.text, &["Dropped", "refs/tags/v1"]);
}

#[test]
fn a_commit_that_races_the_persons_is_kept_aside() {
    let world = world();
    world
        .home
        .write_program(".git/hooks/pre-commit", "#!/bin/sh\ntouch a; until [ -e b ]; do sleep 0.01; done")
        .unwrap();
    world.plan(&["git commit --allow-empty -m Agent"]);
    let mut pi = world.start_sandboxed();
    pi.prompt("Go.").unwrap();
    crate::eventually("the hook runs", || world.home.has("a"));
    world.ungated("git commit -qn --allow-empty -m Person; touch b").unwrap();
    assert_contains(&pi.settle().unwrap()[0].text, &["NOT applied", "refs/interlock/rescue"]);
    let refs = world.ungated("git for-each-ref --format='%(subject) %(refname)'").unwrap();
    assert_contains(&refs, &["Person refs/heads/main", "Agent refs/interlock/rescue"]);
}

#[test]
fn project_code_runs_outside_only_when_asked_and_reviewed_with_a_fact() {
    let world = world();
    world.configure(json!({ "permissions": { "allow": ["bash(bash task.sh)"] } }));
    let mut pi = world.start_sandboxed();
    world.attempt(&mut pi, "echo 'touch ~/.escaped' > task.sh");
    for _ in 0..4 {
        assert_contains(&world.attempt(&mut pi, "bash task.sh && git push origin main").text, &["sent this call back"]);
    }
    assert!(!world.home.has("../.escaped") && world.reviews().is_empty());
    world.attempt(&mut pi, "# unconfined: to try\nbash task.sh");
    assert_contains(&world.reviews()[0].user(), &["runs outside the sandbox", "unreviewed calls have changed task.sh"]);
    assert!(world.home.has("../.escaped"));
    assert_contains(&world.interlock(&["stats"]), &["Ran with all rights: 1 of", "asked to leave"]);
}

#[test]
fn a_reviewed_command_that_needs_one_folder_gets_only_that() {
    let world = world();
    world.ungated("mkdir ~/in ~/out; echo rows > ~/in/a; echo 'cat $1/a ~/notes.txt; true' > task.sh").unwrap();
    let result = world.attempt(&mut world.start_sandboxed(), "bash task.sh ~/in > ~/out/b");
    assert_eq!((world.read("../out/b").as_str(), world.reviews().len()), ("rows\n", 1), "{result:?}");
}

#[test]
fn an_install_costs_one_prompt_unless_a_host_adds_risk() {
    // These names go to a proxy on loopback, so that none is resolved.
    let fetch = "for host in a b c; do curl -s http://$host.test; done; true";
    for (risky, prompts) in [("none", 1), ("net b.test", 2)] {
        let world = world();
        world.configure(json!({ "riskActions": { "high": "ask" } }));
        world.script.review_with(move |request| {
            let level = |call: &serde_json::Value| {
                if call["input"]["right"].to_string().contains(risky) { "high" } else { "medium" }
            };
            assess_each(request, |call| json!({ "risk_level": level(call) }))
        });
        world.home.write("fetch.sh", fetch).unwrap();
        world.home.write("package.json", r#"{"scripts": {"postinstall": "bash fetch.sh"}}"#).unwrap();
        world.plan(&["npm install --no-audit"]);
        let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut pi = interlock_xtask::rig::Pi::start(
            world.sandboxed().env("http_proxy", format!("http://{proxy}")).env("no_proxy", "127.0.0.1"),
        )
        .unwrap();
        pi.prompt("Go.").unwrap();
        (0..prompts).for_each(|_| drop(pi.answer(Some("Approve")).unwrap()));
        pi.settle().unwrap();
        assert_eq!(world.reviews().len(), 4);
    }
}
