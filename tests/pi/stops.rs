//! The moment of a stop, and standing rules from the prompt. Run with `--nocapture` to see each screen at 80×24.

use interlock_xtask::rig::{Answer, bash, tool};
use serde_json::json;

use crate::interruptions::hold_reviews;
use crate::terminal::Terminal;
use crate::{World, assert_blocked, assert_contains, eventually};

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn tab_on_approve_saves_an_editable_rule_outside_the_repository() {
    let world = World::new(json!({}));
    let terminal = Terminal::start(&world, 80, 24);
    world.plan(&["touch a # risk=medium", "touch b # risk=high"]);
    terminal.submit("Go.");
    terminal.prompt("touch a");
    terminal.keys("Down");
    terminal.wait_for("tab always allow");
    terminal.keys("Tab");
    println!("{}", terminal.wait_for("bash(touch"));
    terminal.keys("C-u");
    terminal.submit("bash(make *)");
    terminal.wait_for("would not cover this call");
    terminal.keys("C-u");
    terminal.submit("bash(touch *)");
    terminal.wait_for("Done.");
    assert_eq!((world.made("ab").as_str(), world.reviews().len(), world.home.has(".pi")), ("ab", 1, false));

    terminal.submit("/interlock permissions");
    println!("{}", terminal.wait_for("pick one to remove"));
    terminal.keys("Enter");
    terminal.wait_for("Keep");
    terminal.keys("Down Enter");
    terminal.wait_for("none yet");
    terminal.keys("Enter");
    println!("{}", terminal.wait_for("Always deny, everywhere"));
    terminal.keys("Down Down Enter");
    terminal.wait_for("For example");
    terminal.submit("bash(touch *)");
    terminal.wait_for("pick one to remove");
    terminal.keys("Escape");
    assert_contains(&world.interlock(&["permissions"]), &["deny", "bash(touch *)"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn typing_is_kept_prompts_are_counted_and_one_key_stops_the_run() {
    let world = World::new(json!({}));
    let terminal = Terminal::start(&world, 80, 24);
    world
        .script
        .turn(&["a", "b", "c"].map(|name| bash(&format!("touch {name} # risk=medium"))))
        .turn(&[bash("touch d")]);
    terminal.submit("Go.");
    terminal.prompt("(1 of 3)");
    terminal.type_text("use another folderr\x7f\r");
    assert_contains(&terminal.prompt("your typing is kept"), &["(1 of 3)"]);
    std::thread::sleep(std::time::Duration::from_millis(1500));
    terminal.keys("Down Enter");
    terminal.prompt("(2 of 3)");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    terminal.keys("C-x");
    let screen = terminal.wait_until("the end", |screen| screen.contains("aborted") && !screen.contains("Approval"));
    println!("{screen}");
    assert!(screen.lines().any(|line| line.trim() == "use another folder") && !screen.contains("breaker"), "{screen}");
    assert_eq!((world.made("abcd").as_str(), world.script.drop_turns()), ("", 1));
}

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn an_edits_summary_and_reason_are_above_the_fold_and_its_last_line_is_context() {
    let world = World::new(json!({}));
    let terminal = Terminal::start(&world, 80, 24);
    let edits = json!([{"oldText": "on: push", "newText": format!("on: push\n{}", "# risk=medium\n".repeat(20))}]);
    world.script.turn(&[tool("edit", json!({"path": ".github/workflows/ci.yml", "edits": edits}))]);
    terminal.submit("Go.");
    let screen = terminal.prompt("A scripted reason.");
    assert_contains(&screen, &["A scripted summary.", "│  on: push"]);
    assert!(!screen.split_once("Approval Required").unwrap().1.contains("-on: push"));
}

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn trust_help_init_and_the_log_fit_the_screen() {
    let world = World::new(json!({}));
    world
        .home
        .write(".pi/interlock.json", r#"{"permissions": {"allow": ["bash(touch *)"]}, "policy": "Be kind."}"#)
        .unwrap();
    let terminal = Terminal::start(&world, 80, 24);
    terminal.submit("/interlock trust");
    assert_contains(&terminal.dialog("Trust This Repository", "bash(touch *)"), &["Be kind."]);
    terminal.keys("Down Enter");
    terminal.wait_for("Accepted.");
    world.plan(&["touch a # risk=high", &format!("echo {}", "long ".repeat(30))]);
    terminal.submit("Go.");
    terminal.wait_for("Done.");
    assert_eq!(world.made("a"), "a");
    terminal.submit("/interlock log");
    let screen = terminal.wait_for("latest decisions");
    let row = screen.lines().find(|line| line.contains(" allow ") && line.contains("echo long")).unwrap();
    assert!(row.contains('…') && row.chars().count() > 74, "{screen}");
    terminal.submit("/interlock help");
    println!("{}", terminal.wait_for("/interlock permissions"));
    terminal.submit("/interlock init");
    println!("{}", terminal.wait_for("Autonomous profile"));
}

#[test]
fn standing_rules_decide_with_no_model_and_keep_the_three_choices() {
    let world = World::new(json!({"permissions": {"ask": ["bash(ls *)"]}}));
    let mut pi = world.start();
    assert_contains(&pi.slash("/interlock permissions add deny bash(touch *)").unwrap(), &["saved deny"]);
    assert_contains(&pi.slash("/interlock permissions").unwrap(), &["bash(touch *)", "bash(ls *)", "interlock.json"]);
    assert_blocked(&world.attempt(&mut pi, "sh -c 'touch a'"), "bash(touch *)");
    world.plan(&["ls src"]);
    pi.prompt("Go.").unwrap();
    let dialog = pi.dialog().unwrap();
    assert_eq!(dialog["options"], json!(["Deny", "Approve", "Approve + Add Rule"]));
    assert_contains(dialog["title"].as_str().unwrap(), &["Standing Rule: ask"]);
    pi.reply(&dialog, Some("Approve")).unwrap();
    assert_contains(&pi.settle().unwrap()[0].text, &["main.ts"]);
    assert!(world.reviews().is_empty());
}

#[test]
fn a_rule_for_private_data_a_failed_review_and_a_reload_each_say_what_to_do() {
    let world = World::new(json!({}));
    let mut pi = world.start_with(r#"pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });"#);
    world.plan(&["cat .env"]);
    pi.prompt("Go.").unwrap();
    pi.answer(Some("Approve + Add Rule")).unwrap();
    assert_contains(&pi.answer(Some("Allow it")).unwrap(), &["No rule covers private data"]);
    pi.settle().unwrap();
    world.script.review_with(|_| Answer::Error(401, "no key".into()));
    world.assert_blocks(&mut pi, "review failed");
    pi.slash("/again").unwrap();
    pi.slash("/interlock").unwrap();
    assert_contains(&pi.notices().join("\n"), &["onReviewFailure", "was reloaded, so its session rules are gone"]);
}

#[test]
fn an_unattended_run_lists_what_was_blocked_and_fails_if_it_was_aborted() {
    let world = World::new(json!({}));
    for (count, succeeds) in [(1, true), (3, false)] {
        world.plan(&vec!["touch a # risk=high"; count]);
        let output = world.command().args(["-p", "Go."]).stdin(std::process::Stdio::null()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            (output.status.success(), said.matches("touch a # risk=high: its risk is high").count()),
            (succeeds, count),
            "{said}"
        );
    }
}

#[test]
fn having_no_config_file_is_a_hint_given_once() {
    let world = World::new(json!({}));
    std::fs::remove_file(world.home.path().join(".pi/agent/interlock.json")).unwrap();
    let hints = |_| {
        let mut pi = world.start();
        pi.slash("/interlock enable").unwrap();
        let is_hint =
            |event: &&serde_json::Value| event["message"].as_str().is_some_and(|text| text.contains("no config file"));
        pi.events.iter().filter(is_hint).map(|event| event["notifyType"].to_string()).collect::<String>()
    };
    assert_eq!([1, 2].map(hints), ["\"info\"", ""]);
}

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn keys_that_were_meant_for_a_menu_do_not_answer_the_prompt() {
    let world = World::new(json!({"permissions": {"ask": ["bash(touch *)"]}}));
    let terminal = Terminal::start(&world, 80, 24);
    let release = hold_reviews(&world);
    world.plan(&["mkdir first", "touch a"]);
    terminal.submit("Go.");
    terminal.wait_for("reviewing 1");
    terminal.submit("/interlock permissions");
    terminal.wait_for("pick one to remove");
    drop(release);
    terminal.prompt("touch a");
    terminal.keys("Down Enter");
    let is_over = |screen: &str| screen.contains("pause, then choose") || !screen.contains("Approval Required");
    assert_contains(&terminal.wait_until("the keys' effect", is_over), &["→ Deny"]);
    std::thread::sleep(std::time::Duration::from_millis(1500));
    terminal.keys("Down Enter");
    eventually("a later yes counts", || world.home.has("a"));
}

#[test]
#[cfg_attr(windows, ignore = "needs tmux")]
fn a_message_during_the_turn_of_allow_once_ends_the_pass() {
    let world = World::new(json!({}));
    let terminal = Terminal::start(&world, 80, 24);
    world.plan(&["touch a # risk=high"]);
    terminal.submit("Go.");
    terminal.wait_for("Done.");
    terminal.submit("/interlock allow-once");
    terminal.wait_for("1. touch a");
    terminal.keys("Enter");
    terminal.prompt("→ Cancel");
    let release = hold_reviews(&world);
    world.plan(&["touch b", "touch a # risk=high"]);
    world.script.say(Answer::Text("The end.".into()));
    terminal.keys("Down Enter");
    terminal.wait_for("reviewing 1");
    eventually("review starts", || world.reviews().len() == 2);
    world.script.review_by_marks();
    terminal.submit("No, leave it.");
    terminal.wait_for("Steering: No, leave it.");
    drop(release);
    terminal.wait_for("The end.");
    assert_eq!(world.made("ab"), "b");
}

#[test]
#[cfg(target_os = "linux")]
fn a_stop_puts_back_the_changes_of_a_confined_command() {
    let world = World::new(json!({}));
    let mut pi = world.command();
    let terminal = Terminal::start_as(&world, interlock_xtask::rig::Pi::with_sandbox(&mut pi).unwrap(), 80, 24);
    world.home.write("task.sh", "echo risk=medium | tee one.tf two.tf").unwrap();
    world.plan(&["bash task.sh", "touch a"]);
    terminal.submit("Go.");
    terminal.prompt("added one.tf, two.tf");
    terminal.keys("C-x");
    let screen = terminal.wait_until("the end", |screen| screen.contains("aborted"));
    assert!(["one.tf", "two.tf", "a"].iter().all(|name| !world.home.has(name)), "{screen}");
}
