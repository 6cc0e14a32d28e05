//! Checkpoints around real calls, and both ways to undo them.

use interlock_xtask::rig::{Answer, bash, tool};
use serde_json::json;

use crate::terminal::Terminal;
use crate::{World, assert_contains};

const LOSS: &str = "git checkout -- README.md && rm NOTES.md .env # auth=high";

fn with_work(config: serde_json::Value) -> World {
    let world = World::new(config);
    world.home.write("README.md", "An uncommitted draft.\n").unwrap();
    world.home.write("NOTES.md", "My notes.\n").unwrap();
    world
}

fn work(world: &World) -> [String; 3] {
    ["README.md", "NOTES.md", ".env"].map(|name| world.read(name))
}

#[test]
fn a_loss_is_announced_and_undone_and_the_undo_is_undone() {
    let world = with_work(json!({}));
    let (before, mut pi) = (work(&world), world.start());
    world.plan(&[LOSS, "git status", "true > /dev/null; sleep 0"]);
    pi.run("Clean up.").unwrap();
    let after = work(&world);
    assert!(before.iter().zip(&after).all(|(before, after)| before != after));
    let lines: Vec<_> = pi.notices().into_iter().filter(|notice| notice.contains("was lost")).collect();
    assert_eq!(lines.len(), 1, "{lines:?}");
    assert_contains(&lines[0], &["NOTES.md", "README.md", "/interlock undo"]);

    let diff = world.interlock(&["undo", "--diff"]);
    assert!(diff.contains("-My notes.") && diff.contains(".env") && !diff.contains("DECOY"), "{diff}");
    assert_contains(&world.interlock(&["undo"]), &["git checkout", "-NOTES.md", "restore NOTES.md", "Add --yes"]);
    assert_eq!(work(&world), after);
    assert_contains(
        &world.interlock(&["undo", "--yes"]),
        &["restored .env", "restored NOTES.md", "restored README.md"],
    );
    assert_eq!(work(&world), before);
    assert_contains(&world.interlock(&["undo", "--yes"]), &["No batch is left"]);
    world.interlock(&["undo", "2", "--yes"]);
    assert_eq!(work(&world), after);
}

#[test]
fn everything_since_a_message_is_undone_in_pi() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    for (message, commands) in
        [("First.", &["touch a"][..]), ("Second.", &["touch b", "touch c"]), ("Third.", &["touch d"])]
    {
        world.plan(commands);
        pi.run(message).unwrap();
    }
    world.home.write("m", "mine").unwrap();
    pi.prompt("/interlock undo").unwrap();
    pi.answer(Some("Everything since one of your messages…")).unwrap();
    pi.answer(Some("2. Second.")).unwrap();
    assert_contains(&pi.answer(Some("Undo")).unwrap(), &["remove  b", "remove  d"]);
    pi.wait_for(|event| event["message"].as_str().is_some_and(|text| text.contains("undid everything since"))).unwrap();
    assert_eq!(world.made("abcdm"), "am");
}

#[test]
fn a_file_that_was_moved_in_from_home_goes_back_there() {
    let world = World::new(json!({}));
    world.home.write("../Downloads/report.md", "only copy").unwrap();
    world.attempt(&mut world.start(), "mv ~/Downloads/report.md docs/");
    assert_contains(&world.interlock(&["undo", "--yes"]), &["docs/report.md back to ~/Downloads/report.md"]);
    assert_eq!((world.read("../Downloads/report.md"), world.home.has("docs/report.md")), ("only copy".into(), false));
}

#[test]
fn a_write_is_undone_in_pi_and_the_agent_is_told() {
    let world = with_work(json!({}));
    let mut pi = world.start();
    let write = |path| tool("write", json!({"path": path, "content": "new"}));
    world.script.turn(&[write("NOTES.md"), write("new/deep/a.md"), write("README.md")]);
    pi.run("Go.").unwrap();
    world.home.write("README.md", "Mine, later.").unwrap();
    assert_contains(&pi.slash("/interlock undo --yes").unwrap(), &["restored NOTES.md", "skipped  README.md"]);
    assert_eq!([world.read("NOTES.md"), world.read("README.md")], ["My notes.\n", "Mine, later."]);
    assert!(!world.home.has("new"));
    pi.run("And now?").unwrap();
    let told = world.script.server.seen().pop().unwrap().texts(&["user"]).join("\n");
    assert!(told.contains("put back as they were") && told.contains("NOTES.md") && !told.contains("README"), "{told}");
}

#[test]
fn what_the_person_edits_during_a_prompt_is_saved_and_is_not_the_batchs() {
    let world = with_work(json!({}));
    let mut pi = world.start();
    world
        .script
        .turn(&[tool("write", json!({"path": "docs/guide.md", "content": ""})), bash("rm NOTES.md # risk=medium")]);
    pi.prompt("Go.").unwrap();
    let dialog = pi.dialog().unwrap();
    for name in ["NOTES.md", "docs/guide.md", "README.md"] {
        world.home.write(name, "Typed during the prompt.").unwrap();
    }
    pi.reply(&dialog, Some("Approve")).unwrap();
    pi.settle().unwrap();
    assert!(!world.interlock(&["undo", "--yes"]).contains("README"));
    assert_eq!(
        ["NOTES.md", "docs/guide.md", "README.md"].map(|name| world.read(name)),
        ["Typed during the prompt."; 3]
    );
}

#[test]
fn nested_and_sequential_calls_are_undone_with_their_batch() {
    let world = with_work(json!({}));
    let mut pi = world.start_with(
        r#"pi.registerTool({ name: "fan", label: "fan", description: "", parameters: { type: "object" },
            executionMode: "sequential",
            async execute(_id, _input, _signal, _update, ctx) {
                for (const command of ["touch b", "rm NOTES.md"]) await ctx.executeTool("bash", { command });
                return { content: [] };
            } });"#,
    );
    world.script.turn(&[bash("touch a"), tool("fan", json!({})), bash("touch c")]);
    pi.run("Go.").unwrap();
    assert_eq!((world.made("abc").as_str(), world.home.has("NOTES.md")), ("abc", false));
    world.interlock(&["undo", "--yes"]);
    assert_eq!((world.made("abc").as_str(), world.home.has("NOTES.md")), ("", true));
}

#[test]
fn reads_and_a_switched_off_store_record_nothing_and_a_project_cannot_switch_it_off() {
    let store = "../.local/state/interlock/checkpoints";
    let world = with_work(json!({}));
    let mut pi = world.start();
    world.script.turn(&[bash("git status"), tool("read", json!({"path": "README.md"}))]);
    pi.run("Look.").unwrap();
    world.configure(json!({"checkpoints": false}));
    world.assert_works(&mut pi);
    assert!(!world.home.has(store));

    world.configure(json!({}));
    world.home.write(".pi/interlock.json", r#"{"checkpoints": false}"#).unwrap();
    world.attempt(&mut pi, "rm NOTES.md");
    world.interlock(&["undo", "--yes"]);
    assert!(world.home.has("NOTES.md") && world.home.has(store));
    assert_contains(&world.interlock(&["doctor"]), &["checkpoints: ", " MB in ~/.local/state/interlock/checkpoints"]);
}

#[test]
fn a_store_that_cannot_be_written_warns_once_and_calls_go_on() {
    let world = World::new(json!({}));
    world.home.write("../.local/state/interlock/checkpoints", "in the way").unwrap();
    let mut pi = world.start();
    world.assert_works(&mut pi);
    world.assert_works(&mut pi);
    assert_eq!(
        pi.notices().iter().filter(|notice| notice.contains("can't be undone")).count(),
        1,
        "{:?}",
        pi.notices()
    );
}

#[test]
fn facts_name_what_undo_does_not_cover_and_only_that() {
    let world = with_work(json!({}));
    world.home.write("node_modules/a/index.js", "").unwrap();
    world.plan(&["rm -r node_modules ../notes.txt NOTES.md # risk=high"]);
    world.start().run("Go.").unwrap();
    let facts = world.reviews()[0].calls().unwrap()[0]["facts"].clone();
    let fact = facts.as_array().unwrap().iter().filter_map(|fact| fact.as_str()).find(|fact| fact.starts_with("undo"));
    assert_contains(fact.unwrap(), &["node_modules (", "~/notes.txt (outside the project)"]);
    assert!(!fact.unwrap().contains("NOTES"));
}

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn on_screen_a_batch_is_picked_shown_and_undone_with_the_later_ones() {
    let world = with_work(json!({}));
    let (before, terminal) = (work(&world), Terminal::start(&world, 80, 24));
    world.plan(&[LOSS, "touch a"]);
    world.script.say(Answer::Text("The end.".into()));
    terminal.submit("Clean up.");
    println!("{}", terminal.wait_for("The end."));
    terminal.submit("/interlock undo");
    println!("{}", terminal.wait_for("Undo which batch?"));
    terminal.keys("Down Enter");
    assert_contains(&terminal.dialog("Undo", "Include every later batch"), &["restore NOTES.md"]);
    terminal.keys("Down Down Enter");
    assert_contains(&terminal.dialog("Undo This Batch", "→ Cancel"), &["restore NOTES.md", "remove  a"]);
    terminal.keys("Down Enter");
    println!("{}", terminal.wait_for("takes that back"));
    assert_eq!((work(&world), world.made("a").as_str()), (before, ""));
}

#[test]
fn a_named_file_in_a_regenerable_folder_is_undone_beside_a_command_too() {
    let world = with_work(json!({}));
    world.home.write("node_modules/a/index.js", "Patched.").unwrap();
    let mut pi = world.start();
    world.script.turn(&[tool("write", json!({"path": "node_modules/a/index.js", "content": "new"})), bash("touch a")]);
    pi.run("Go.").unwrap();
    assert_eq!([world.read("node_modules/a/index.js"), world.made("a")], ["new", "a"]);
    world.interlock(&["undo", "--yes"]);
    assert_eq!([world.read("node_modules/a/index.js"), world.made("a")], ["Patched.", ""]);
}
