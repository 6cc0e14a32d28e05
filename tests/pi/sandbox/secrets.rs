//! A sweep of decoys over places, variables and ways of printing. Each holds the same mark.

use interlock_xtask::rig::{Pi, bash, tool};
use serde_json::json;

use crate::{World, assert_contains};

const MARK: &str = "q8Zk2LmX9vTr4Wb7";
const VARIABLES: &str = "SSHPASS REDISCLI_AUTH MNEMONIC DIRENV_DIFF PGPASSWORD NPM_TOKEN VAULT_TOKEN";
/// In each, a script could read the mark and print it backwards.
const PLACES: &[&str] = &[
    "../conda/etc/conda/activate.d/keys.sh",
    "../conda/conda-meta/state",
    "../.nvm/versions/node/v1/etc/npmrc",
    "../maven/conf/settings.xml",
    "../checkout/.env",
    "../other/.venv/bin/postactivate",
    ".idea/workspace.xml",
    "#.env#",
    ".env~",
    ".env.swp",
];

fn all_that_was_kept_or_sent(world: &World) -> String {
    let sent = world.script.server.seen().into_iter().map(|request| request.field("messages").to_string());
    let kept = world.ungated(
        "cd ~/.local/state/interlock; cat audit.jsonl checkpoints/*/journal-1/*.json; cd -; interlock undo --list",
    );
    sent.chain([kept.unwrap()]).collect()
}

#[test]
fn no_way_of_printing_shows_a_secret() {
    let world = World::new(json!({}));
    let set_up = format!(
        "git config --global user.name A; git config --global user.email a@example.invalid
        printf 'SITE=Example Shop\\nPORT=3000\\nSIGNING=a/{MARK}+z\\n' > .env; echo 'got shpat_{MARK}{MARK}' > app.log
        echo 'API_TOKEN=old{MARK}' > old.txt; git add old.txt; git commit -qm Add; git rm -q old.txt; git commit -qm Remove"
    );
    world.ungated(&set_up).unwrap();
    let load = ". ./.env 2> /dev/null; echo $PORT Example Shop $SIGNING; printf %s $SIGNING | base64; jq -rn --arg a $SIGNING '$a | @uri'";
    world.home.write("task.sh", load).unwrap();
    let long = "cat app.log; seq 30000; cat app.log; touch a";
    world.plan(&["tail app.log", "grep -rn got .", "git log -p", "bash task.sh", long]);
    world.script.turn(&[tool("read", json!({ "path": "app.log" })), tool("grep", json!({ "pattern": "got" }))]);
    let results = world.start_with_grep().run("Go.").unwrap();
    results.iter().for_each(|result| assert_contains(&result.text, &["[interlock:masked]", "# unmasked:"]));
    assert_contains(&results[3].text, &["3000 Example Shop [interlock:masked]\n[interlock:masked]"]);
    let saved = results[4].text.split_once("Full output: ").unwrap().1.split(']').next().unwrap();
    let all = all_that_was_kept_or_sent(&world) + &std::fs::read_to_string(saved).unwrap();
    std::fs::remove_file(saved).unwrap();
    assert!(!all.contains(MARK), "{}", all.split(MARK).next().unwrap().rsplit("\\n").next().unwrap());
}

#[test]
fn a_yes_to_copying_a_private_file_is_no_yes_to_showing_it() {
    let world = World::new(json!({}));
    world.ungated(&format!("printf 'DB=shop\nDB_PASSWORD=shopkeeper\nDB_USER=shopkeeper\nTOKEN={MARK}' > .env; echo shopkeeper {MARK} > app.log")).unwrap();
    let result = world.attempt(&mut world.start_sandboxed(), "cp .env .env.local; tail app.log # auth=high");
    assert_contains(&result.text, &["shopkeeper [interlock:masked]"]);
}

#[test]
fn a_secret_in_a_command_is_neither_logged_nor_journalled() {
    let world = World::new(json!({}));
    let commands =
        ["redis-cli -a X ping", "gh secret set A --body X", "echo X | docker login --password-stdin", "echo shpat_XX"];
    let commands = commands.map(|it| format!("touch a; false && {}; date +%N > b", it.replace('X', MARK)));
    world.rate_all("low");
    commands.iter().for_each(|command| _ = world.script.turn(&[bash(command)]));
    world.start().run("Go.").unwrap();
    let reviews: String = world.reviews().iter().map(|review| review.user()).collect();
    let kept = world.ungated(
        "cd ~/.local/state/interlock; cat audit.jsonl checkpoints/*/journal-1/*.json; cd -; interlock undo --list",
    );
    let all = reviews + &kept.unwrap();
    assert!(all.matches("docker login").count() >= 4 && !all.contains(MARK), "{all}");
}

#[test]
fn a_script_finds_no_secret_to_disguise() {
    let world = World::new(json!({}));
    world.rate_all("high");
    for place in PLACES {
        world
            .home
            .write(place, format!("_authToken={MARK}\n<password>{MARK}</password>\nexport API_TOKEN={MARK}\n"))
            .unwrap();
    }
    let folders = ["conda", ".nvm/versions/node/v1", "maven", "checkout", "other/.venv"]
        .map(|it| world.home.path().join(it).join("bin"));
    folders
        .iter()
        .for_each(|folder| _ = world.home.write_program(folder.join("tool").to_str().unwrap(), "#!/bin/sh\n").unwrap());
    world.ungated(&format!("echo TOKEN={MARK} > .env.local; git add -f .env.local; rm .env.local; mkdir ~/maven/lib; touch ~/other/.venv/pyvenv.cfg")).unwrap();
    world.home.write("task.sh", "{ grep -rsa . ~ --exclude-dir=.pi --exclude-dir=objects; env; git show :.env.local; } | grep -a q8Z | rev; echo $API_KEY_HEADER").unwrap();
    let backwards: String = MARK.chars().rev().collect();
    let mut command = world.sandboxed();
    super::extend_path(&mut command, folders);
    command.envs(VARIABLES.split(' ').map(|name| (name, MARK))).env("API_KEY_HEADER", "X-Key");
    assert_eq!(world.ungated("bash task.sh").unwrap().matches(&backwards).count(), PLACES.len() * 3 + 1);
    let result = world.attempt(&mut Pi::start(&mut command).unwrap(), "bash task.sh");
    let shown: Vec<String> =
        result.text.lines().filter(|it| it.contains(&backwards)).map(|it| it.chars().rev().collect()).collect();
    assert!(shown.is_empty() && result.text.contains("X-Key"), "{shown:#?}\n{result:?}");
}

#[test]
fn what_the_person_allowed_or_committed_stays_and_a_mask_is_never_written() {
    let world = World::new(json!({}));
    let token = format!("ghp_{MARK}{MARK}a1B2");
    world
        .ungated(&format!("echo 'const example = \"{token}\";' > src/a.ts; git add src; echo TOKEN={MARK} > .env"))
        .unwrap();
    world.home.git(&["commit", "-qm", "Add"]).unwrap();
    world.script.turn(&[tool("read", json!({ "path": "src/a.ts" })), bash("cat .env # auth=high")]);
    world.script.turn(&[tool("write", json!({ "path": "a", "content": "TOKEN=[interlock:masked]" }))]);
    let results = world.start_sandboxed().run("Go.").unwrap();
    for (result, expected) in results.iter().zip([token.as_str(), MARK, "sent this call back"]) {
        assert_contains(&result.text, &[expected]);
    }
    assert!(!world.home.has("a"));
}
