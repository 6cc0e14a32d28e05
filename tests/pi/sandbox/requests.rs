//! A confined command that reaches for more waits while that is decided.

use std::io::Write;
use std::net::TcpListener;

use interlock_xtask::rig::{Pi, assess_each, tool};
use serde_json::json;

use crate::terminal::Terminal;
use crate::{World, assert_contains, eventually, gate_pid, signal};

/// Its text names no file and no port.
const LOADS_SETTINGS: &str = "name=.en; [ -s ${name}v ] && . ./${name}v; echo \"${TOKEN:-fallback}\" > used";

impl World {
    pub(super) fn rate_all(&self, level: &'static str) {
        self.script.review_with(move |request| assess_each(request, |_| json!({ "risk_level": level })));
    }
}

/// A server that greets each client, and a script that does without it if it must.
pub(super) fn greeter() -> (u16, String) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || server.incoming().for_each(|client| drop(writeln!(client.unwrap(), "greeted"))));
    (port, format!("for n in 1 2 3; do cat < /dev/tcp/127.0.0.1/$(({port})) || echo skipped; done 2> /dev/null"))
}

#[test]
fn a_private_file_is_given_whole_or_the_command_ends_there() {
    let world = World::new(json!({}));
    let mut pi = world.start_sandboxed();
    world.script(&mut pi, LOADS_SETTINGS);
    assert_eq!((world.read("used").as_str(), world.reviews().len()), ("DECOY\n", 1));
    assert_contains(&world.reviews()[0].user(), &["sandbox_request", "read .env", "bash task.sh"]);

    std::fs::remove_file(world.home.project().join("used")).unwrap();
    world.rate_all("high");
    let refused = world.script(&mut pi, LOADS_SETTINGS);
    assert!(refused.is_error && !world.home.has("used"), "{refused:?}");
    assert_contains(&refused.text, &["refused the right to read .env"]);
}

#[test]
fn a_port_costs_one_review_and_a_refusal_is_told_even_after_a_success() {
    let (world, (port, script)) = (World::new(json!({})), greeter());
    let mut pi = world.start_sandboxed();
    assert_eq!((world.script(&mut pi, &script).text.matches("greeted").count(), world.reviews().len()), (3, 1));
    assert_contains(&world.interlock(&["log"]), &[&format!("net localhost:{port}")]);
    world.rate_all("high");
    let refused = world.script(&mut pi, &script);
    assert!(!refused.is_error && !refused.text.contains("greeted"), "{refused:?}");
    assert_contains(&refused.text, &["skipped", &format!("refused the right to net localhost:{port}")]);
}

#[test]
fn standing_rules_need_no_model_and_excuse_nothing_that_the_text_names() {
    let (port, script) = greeter();
    let allow = ["read .env", &format!("net localhost:{port}"), "env SERVICE_TOKEN"].map(|it| format!("sandbox({it})"));
    let world = World::new(json!({ "permissions": { "allow": allow } }));
    world.rate_all("high");
    let mut pi = Pi::start(world.sandboxed().env("SERVICE_TOKEN", "decoy-value-4711")).unwrap();
    let result = world.script(&mut pi, &format!("{LOADS_SETTINGS}; {script}; echo $SERVICE_TOKEN | tee -a used"));
    assert_eq!((world.read("used").as_str(), world.reviews().len()), ("DECOY\ndecoy-value-4711\n", 0));
    assert!(result.text.contains("greeted") && !result.text.contains("4711"), "{result:?}");
    assert_contains(&world.attempt(&mut pi, "cat .env").text, &["risk is high"]);
}

#[test]
fn the_prompt_fits_a_small_screen_outlasts_the_time_out_and_saves_a_rule() {
    let world = World::new(json!({}));
    world.rate_all("medium");
    let terminal = Terminal::start_as(&world, Pi::with_sandbox(&mut world.command()).unwrap(), 80, 24);
    world.home.write("task.sh", LOADS_SETTINGS).unwrap();
    world.script.turn(&[tool("bash", json!({ "command": "bash task.sh", "timeout": 1 }))]);
    terminal.submit("Go.");
    assert_contains(&terminal.prompt("Always in this project"), &["bash task.sh", "read .env", "Risk: medium"]);
    std::thread::sleep(std::time::Duration::from_millis(1500));
    terminal.keys("Down Down Enter");
    terminal.wait_for("Done.");
    assert_eq!(world.read("used"), "DECOY\n");
    assert_contains(&world.interlock(&["permissions"]), &["allow sandbox(read .env)"]);
}

#[test]
fn esc_or_a_death_during_a_request_lets_nothing_through() {
    let endings: [fn(&mut Pi); 3] = [
        |pi| drop(pi.request(&json!({"type": "abort"})).unwrap()),
        |pi| signal("-KILL", &gate_pid(pi)),
        |pi| pi.process.kill().unwrap(),
    ];
    for end in endings {
        let world = World::new(json!({}));
        world.rate_all("medium");
        world.home.write("task.sh", format!("exec 9> lock; flock 9; {LOADS_SETTINGS}")).unwrap();
        world.plan(&["bash task.sh"]);
        let mut pi = world.start_sandboxed();
        pi.prompt("Go.").unwrap();
        pi.dialog().unwrap();
        end(&mut pi);
        eventually("the command is gone", || world.ungated("flock -n lock true").is_ok());
        assert!(!world.home.has("used"));
    }
}

#[test]
fn a_new_file_in_home_is_delivered_and_nothing_there_is_replaced() {
    let world = World::new(json!({}));
    let script = "cd; echo new | tee export.csv notes.txt .profile run.sh; chmod +x run.sh";
    let result = world.script(&mut world.start_sandboxed(), script);
    let found = ["export.csv", "notes.txt", ".profile", "run.sh"].map(|name| world.read(&format!("../{name}")));
    assert_eq!(found, ["new\n", "DECOY notes\n", "", ""], "{result:?}");
    assert_contains(&result.text, &["NOT saved", "~/notes.txt", "~/.profile", "~/run.sh"]);
}

#[test]
fn what_the_person_changes_meanwhile_is_theirs() {
    let world = World::new(json!({}));
    world.rate_all("high");
    let script = "touch a; until [ -e b ]; do sleep 0.01; done; grep -rh TOKEN= . > seen; touch c; sleep 60";
    world.home.write("task.sh", script).unwrap();
    world.plan(&["bash task.sh"]);
    let mut pi = world.start_sandboxed();
    pi.prompt("Go.").unwrap();
    eventually("it runs", || world.home.has("a"));
    world.ungated("echo {} > package.json; echo Mine > AGENTS.md; echo TOKEN=NEW > .new; mv .new .env; echo TOKEN=NEW > .env.local; touch b").unwrap();
    eventually("it has searched", || world.home.has("c"));
    pi.send(&json!({"type": "abort"})).unwrap();
    pi.settle().unwrap();
    assert!(!world.read("seen").contains("NEW"));
    eventually("it is undone", || world.ungated("interlock undo --yes").is_ok() && !world.home.has("a"));
    assert_eq!(["package.json", "AGENTS.md", ".env"].map(|name| world.read(name)), ["{}\n", "Mine\n", "TOKEN=NEW\n"]);
    assert!(world.home.has("b") && world.reviews().is_empty());
}

#[test]
fn what_the_person_saves_or_commits_after_the_command_wrote_it_stays() {
    let endings: [fn(&mut Pi); 2] =
        [|pi| drop(pi.request(&json!({"type": "abort"})).unwrap()), |pi| pi.process.kill().unwrap()];
    for end in endings {
        let world = World::new(json!({}));
        let script =
            "mkdir -p .github/workflows t; mv t pkg; echo x | tee package.json AGENTS.md .envrc; touch a; sleep 60";
        world.home.write("task.sh", script).unwrap();
        world.plan(&["bash task.sh"]);
        let mut pi = world.start_sandboxed();
        pi.prompt("Go.").unwrap();
        eventually("it runs", || world.home.has("a"));
        let edits = "echo mine > package.json; git add package.json; git -c user.name=T -c user.email=t@example.invalid commit -qm Mine
            sleep 1.2; echo mine | tee .new .github/workflows/mine.yml pkg/Cargo.toml; mv .new AGENTS.md";
        world.ungated(edits).unwrap();
        end(&mut pi);
        eventually("its own change is put back", || !world.home.has(".envrc"));
        let names = ["package.json", "AGENTS.md", ".github/workflows/mine.yml", "pkg/Cargo.toml"];
        assert_eq!(names.map(|name| world.read(name)), ["mine\n"; 4]);
        eventually("it is undone", || world.ungated("interlock undo --yes || true").is_ok() && !world.home.has("a"));
        assert_eq!(world.ungated("git log -1 --format=%s; cat pkg/Cargo.toml").unwrap(), "Mine\nmine\n");
    }
}

#[test]
fn a_search_passes_over_what_is_withheld_and_says_so() {
    let world = World::new(json!({ "permissions": { "deny": ["Read(./.env.*)"] } }));
    world.home.write("src/a.ts", "TOKEN").unwrap();
    let mut pi = world.start_with_grep();
    world.plan(&["grep -rn TOKEN .", "rg --hidden TOKEN"]);
    world.script.turn(&[tool("grep", json!({ "pattern": "TOKEN" }))]);
    for result in pi.run("Go.").unwrap() {
        assert!(!result.is_error && !result.text.contains("TOKEN="), "{result:?}");
        assert_contains(&result.text, &["src/a.ts", "Interlock", ".env.example"]);
    }
    assert!(world.reviews().is_empty());
}
