//! Checkpoints around a hook's calls. The test makes each change itself.

use serde_json::json;

use super::{CLAUDE, GEMINI, HOSTS, Session};
use crate::{assert_contains, feed, run};

impl Session {
    /// What the hook prints after a shell command.
    fn after(&self, command: &str) -> String {
        let mut payload = self.shell_payload(command);
        payload["hook_event_name"] = json!(if self.host == GEMINI { "AfterTool" } else { "PostToolUse" });
        feed(self.command().arg("--after"), payload.to_string()).stdout
    }

    fn lose_notes(&self) {
        self.home.write("NOTES.md", "My notes.\n").unwrap();
        assert_eq!(self.shell("rm NOTES.md").verdict, self.allowed());
        std::fs::remove_file(self.home.project().join("NOTES.md")).unwrap();
    }
}

#[test]
fn a_loss_is_announced_and_only_the_calls_changes_are_undone() {
    for session in HOSTS.map(Session::new) {
        session.lose_notes();
        assert_contains(&session.after("rm NOTES.md"), &["systemMessage", "NOTES.md", "interlock undo"]);
        session.home.write("mine", "").unwrap();
        let undone = run(&session.home, &["undo", "--yes"]);
        assert!(undone.code == 0 && !undone.stdout.contains("Warning"), "{undone:?}");
        assert!(session.home.has("NOTES.md") && session.home.has("mine"));
    }
}

#[test]
fn the_loss_of_what_no_checkpoint_holds_is_announced_and_no_earlier_batch_is_undone_for_it() {
    let session = Session::new(CLAUDE);
    session.lose_notes();
    session.after("rm NOTES.md");
    let big = session.home.project().join("big\x1b[2J");
    std::fs::File::create(&big).unwrap().set_len(3 << 30).unwrap();
    session.shell("rm big*");
    std::fs::remove_file(big).unwrap();
    assert_contains(&session.after("rm big*"), &[r"no checkpoint holds what was removed or overwritten: big\\x1b[2J"]);
    assert_eq!((run(&session.home, &["undo", "--yes"]).code, session.home.has("NOTES.md")), (1, false));
    let undone = run(&session.home, &["undo", "1", "--and-later", "--yes"]).stdout;
    assert_contains(&undone, &["Partly undid", "restored NOTES.md", "it was in no checkpoint"]);
}

#[test]
fn a_diff_masks_a_key_that_came_from_outside_the_project() {
    let session = Session::new(CLAUDE);
    let key =
        |body: &str| format!("# deploy\n-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\n");
    session.home.write("notes.txt", key("DECOYoldDECOYold+x/9")).unwrap();
    session.shell("touch notes.txt");
    session.home.write("notes.txt", key("DECOYnewDECOYnew+x/9")).unwrap();
    session.after("touch notes.txt");
    let diff = run(&session.home, &["undo", "--diff"]).stdout;
    assert!(!diff.contains("DECOY") && diff.contains("\n-[masked]\n+[masked]\n"), "{diff}");
}

#[test]
fn the_log_gives_each_call_its_session_its_facts_and_the_number_that_undoes_it() {
    for session in HOSTS.map(Session::new) {
        // The same command twice, of which only the second changes anything.
        session.shell("rm NOTES.md");
        session.after("rm NOTES.md");
        session.lose_notes();
        session.after("rm NOTES.md");
        session.shell("touch a # risk=high");
        let log = run(&session.home, &["log", "--json", "--session", "one"]).lines();
        let numbers: Vec<_> = log.iter().map(|record| record["checkpoint"].as_u64()).collect();
        assert_eq!(numbers, [None, Some(2), None]);
        assert_contains(&log[1]["facts"].to_string(), &["deletes"]);
        assert_contains(&run(&session.home, &["log"]).stdout, &["rm NOTES.md  [undo 2]"]);
        assert_eq!(run(&session.home, &["undo", "2", "--yes"]).code, 0);
        assert!(session.home.has("NOTES.md"));
    }
}

#[test]
fn with_no_after_event_nothing_is_taken_back_unasked() {
    let session = Session::new(CLAUDE);
    session.lose_notes();
    let refused = run(&session.home, &["undo", "--yes"]);
    assert_contains(&refused.stdout, &["may be yours: NOTES.md", "interlock undo 1 --force"]);
    assert_eq!((refused.code, session.home.has("NOTES.md")), (1, false));
    assert_contains(&run(&session.home, &["undo", "1", "--force", "--yes"]).stdout, &["restored NOTES.md"]);
}

#[test]
fn what_a_call_made_of_a_file_that_it_removed_outside_is_kept() {
    for command in ["cp ~/notes.txt a && rm ~/notes.txt", "mv ~/notes.txt b && mv b c && cat c > a && rm c"] {
        let session = Session::new(CLAUDE);
        session.shell(command);
        assert!(session.home.command("sh").args(["-c", command]).status().unwrap().success());
        session.after(command);
        let undone = run(&session.home, &["undo", "--yes"]);
        assert!(undone.code == 1 && undone.stdout.contains("all that is left") && session.home.has("a"), "{undone:?}");
    }
}

#[test]
fn a_file_that_a_command_names_in_a_folder_that_is_left_out_comes_back() {
    let (session, command) = (Session::new(CLAUDE), "echo new > node_modules/a/index.js");
    let file = session.home.write("node_modules/a/index.js", "patched").unwrap();
    session.shell(command);
    std::fs::write(&file, "new").unwrap();
    session.after(command);
    assert_eq!(run(&session.home, &["undo", "--yes"]).code, 0);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "patched");
}

#[test]
fn some_paths_are_undone_and_a_purge_ends_the_history() {
    let session = Session::new(CLAUDE);
    session.shell("rm README.md docs/guide.md");
    ["README.md", "docs/guide.md"]
        .iter()
        .for_each(|name| std::fs::remove_file(session.home.project().join(name)).unwrap());
    session.after("rm README.md docs/guide.md");
    assert_contains(&run(&session.home, &["undo", "1", "--yes", "--", "src"]).stderr, &["changed nothing at"]);
    assert_eq!(run(&session.home, &["undo", "1", "--yes", "--", "docs/../docs/"]).code, 0);
    assert_eq!(["README.md", "docs/guide.md"].map(|name| session.home.has(name)), [false, true]);
    assert_eq!(run(&session.home, &["undo", "--purge", "--yes"]).code, 0);
    assert_contains(&run(&session.home, &["undo", "--yes"]).stdout, &["No recorded batch"]);
}

#[test]
fn history_and_saved_rules_follow_a_renamed_project() {
    let session = Session::new(CLAUDE);
    session.lose_notes();
    session.after("rm NOTES.md");
    assert_eq!(run(&session.home, &["permissions", "add", "deny", "bash(npm publish *)"]).code, 0);
    let renamed = session.home.path().join("renamed");
    std::fs::rename(session.home.project(), &renamed).unwrap();
    std::fs::create_dir(session.home.project()).unwrap();
    assert_contains(&run(&session.home, &["undo", "--yes"]).stdout, &["No recorded batch"]);
    let there = |words: &[&str]| run(&session.home, &[words, &["--cwd", renamed.to_str().unwrap()]].concat()).stdout;
    assert_contains(&there(&["undo", "--yes"]), &["restored NOTES.md"]);
    assert_contains(&there(&["permissions"]), &["npm publish"]);
    assert!(renamed.join("NOTES.md").exists() && !run(&session.home, &["permissions"]).stdout.contains("npm publish"));
}

#[test]
fn thirty_hooks_share_the_store() {
    let session = Session::new(CLAUDE);
    std::thread::scope(|scope| {
        for number in 0..30 {
            let session = &session;
            scope.spawn(move || {
                let name = format!("docs/{number}.md");
                let mut payload =
                    session.payload("Write", json!({"file_path": session.home.project().join(&name), "content": ""}));
                payload["tool_use_id"] = json!(name);
                assert_eq!(feed(&mut session.command(), payload.to_string()).stdout, "");
                session.home.write(&name, "new").unwrap();
                payload["hook_event_name"] = json!("PostToolUse");
                assert_eq!(feed(session.command().arg("--after"), payload.to_string()).stdout, "");
            });
        }
    });
    let listed = run(&session.home, &["undo", "--list", "50"]).stdout;
    assert_eq!(listed.matches("+docs/").count(), 30, "{listed}");
    let first = listed.split(' ').next().unwrap();
    assert_eq!(run(&session.home, &["undo", first, "--and-later", "--yes"]).code, 0);
    assert_eq!(session.home.project().join("docs").read_dir().unwrap().count(), 1);
}

#[test]
fn a_store_that_cannot_be_written_warns_once_across_processes() {
    let session = Session::new(CLAUDE);
    session.home.write("../.local/state/interlock/checkpoints", "in the way").unwrap();
    let said = |_| feed(&mut session.command(), session.shell_payload("touch a").to_string()).stdout;
    let replies = [1, 2].map(said);
    assert!(replies.iter().all(|reply| reply.contains("\"allow\"")), "{replies:?}");
    assert_eq!(replies.map(|reply| reply.contains("can't be undone")), [true, false]);
}
