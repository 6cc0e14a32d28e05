//! `privatePaths` and `publicPaths`, as people type them.

use interlock_classifier::Classifier;
use interlock_types::Effect::Read;
use interlock_types::Settings;
use interlock_xtask::rig::Home;

use crate::{bash, check, workspace};

fn gate(home: &Home, private: &[&str], public: &[&str]) -> Classifier {
    let settings = Settings {
        private_paths: private.iter().map(|&entry| entry.to_owned()).collect(),
        public_paths: public.iter().map(|&entry| entry.to_owned()).collect(),
        ..Settings::default()
    };
    Classifier::new(workspace(home), &settings)
}

#[test]
fn each_spelling_protects_its_path_and_no_other() {
    let home = Home::new().unwrap();
    home.link("books", "../ledger").unwrap();
    for (entry, path) in [
        ("app/[id]/keys.ts", "app/[id]/keys.ts"),
        ("app/[post-id]/*.{ts,js}", "app/[post-id]/a.ts"),
        ("[[...slug]]", "app/[[...slug]]/a.ts"),
        (r"app/\[id\]/keys.ts", "app/[id]/keys.ts"),
        (r"app\[id]\keys.ts", "app/[id]/keys.ts"),
        ("{{name}}/a", "{{name}}/a"),
        ("dump[0-9].sql", "db/dump7.sql"),
        ("/data/customers", "data/customers/a.csv"),
        ("/data/customers/", "/data/customers/a.csv"),
        ("/*.csv", "a.csv"),
        ("./data//customers/**", "data/customers/a.csv"),
        ("**/hr/*.csv", "a/hr/b.csv"),
        ("Été", "docs/été/a.md"),
        ("docs/e\u{301}te\u{301}*", "docs/Été 2020/a.md"),
        ("été", "e\u{301}te\u{301}/a.md"),
        ("../shared", "~/shared/a"),
        ("$HOME/tax", "~/tax/a"),
        ("${HOME}/tax/*.pdf", "~/tax/a.pdf"),
        (r"%USERPROFILE%\tax", "~/tax/a"),
        (r"My\ Files", "My Files/a"),
        ("./books", "~/ledger/a"),
    ] {
        let gate = gate(&home, &[entry], &[]);
        check(&gate, Read, "review named", &[path]);
        check(&gate, Read, "skip", &["README.md", "app/page.ts", "docs/data/customers/a.csv"]);
    }
}

#[test]
fn thousands_of_entries_protect_only_themselves() {
    let entries: Vec<_> = (0..1_000).flat_map(|n| [format!("data/c{n}"), format!("**/x{n}-*/*.csv")]).collect();
    let home = Home::new().unwrap();
    let gate = gate(&home, &entries.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
    check(&gate, Read, "review named", &["data/c999/a", "a/x999-b/c.csv"]);
    check(&gate, Read, "skip", &["README.md", "data/c1000"]);
}

#[test]
fn an_exemption_goes_no_further_than_it_plainly_says() {
    let home = Home::new().unwrap();
    home.link("keys", "../.ssh").unwrap();
    for (entry, open, closed) in [
        ("*.pem", "tls/a.pem", "tls/a.key"),
        ("/fixtures", "fixtures/a.key", "src/fixtures/a.key"),
        ("fixtures/**", "src/fixtures/a.key", "src/a.key"),
        ("app/[id]/.env", "app/[id]/.env", "app/i/.env"),
        ("test[0-9].key", "test1.key", "testa.key"),
        (".env/", ".env/a.key", ".env"),
        ("./keys", "README.md", "keys/id_ed25519"),
    ] {
        let gate = gate(&home, &[], &[entry]);
        check(&gate, Read, "skip", &[open]);
        check(&gate, Read, "review named", &[closed]);
    }
    check(&gate(&home, &[], &["known_hosts"]), Read, "review", &["~/.ssh/known_hosts"]);
}

#[test]
fn an_entry_holds_in_every_work_tree() {
    let home = Home::new().unwrap();
    let gate = gate(&home, &["docs/guide.md", "/*.csv", "src/ma*"], &[]);
    home.git(&["worktree", "add", "-q", "../fix", "-b", "fix"]).unwrap();
    home.git(&["worktree", "add", "-q", ".claude/worktrees/a", "-b", "a"]).unwrap();
    check(&gate, Read, "review named", &["../fix/docs/guide.md", "../fix/a.csv", ".claude/worktrees/a/src/main.ts"]);
    check(
        &gate,
        Read,
        "skip",
        &["../fix/README.md", "../fix/src/a.csv", "../fix/src/docs/guide.md", "src/docs/guide.md"],
    );
    check(&gate, bash, "review in_reach", &["rg a ../fix"]);
}

#[test]
fn a_listed_file_is_in_reach_of_a_search_although_git_tracks_it() {
    let home = Home::new().unwrap();
    let gate = gate(&home, &["docs/guide.md"], &[]);
    check(&gate, bash, "review in_reach", &["rg a", "grep -r a docs", "git grep a", "cd docs && git grep a"]);
    check(&gate, bash, "proven", &["rg a src", "rg -g '!guide.md' a", "git grep a -- src", "cd src && git grep a ."]);
}
