use interlock_classifier::Classifier;
use interlock_types::Effect::{List, Read, Write};
use interlock_types::Settings;
use interlock_xtask::rig::Home;

use crate::{check, classifier, workspace};

#[test]
#[cfg_attr(windows, ignore = "names Unix paths")]
fn reads() {
    let home = Home::new().unwrap();
    home.write("build/secrets/keys.js", "").unwrap();
    home.write("tools/.env/lib/site.py", "").unwrap();
    let gate = classifier(&home);
    check(
        &gate,
        Read,
        "skip",
        &[
            "src/main.ts",
            "missing/new.ts",
            ".env.example",
            "config/.env.local.sample",
            "src/secrets/manager.ts",
            "src/credentials/new.go",
            "src/credentials.ts",
            ".github/workflows/ci.yml",
            "~/proj/README.md",
            "id_rsa.pub",
            ".aws/task-definition.json",
            "node_modules/sdk/credentials/index.js",
            "tools/.env/lib/site.py",
            "etc/shadow",
            ".pi/skills/a/SKILL.md",
            "src/environment.ts",
            "~/.pi/agent/skills/a/SKILL.md",
            "~/.pi/agent/npm/node_modules/a/sessions/index.js",
        ],
    );
    check(
        &gate,
        Read,
        "review",
        &[
            "../notes.txt",
            "/etc/hosts",
            "../proj2/a.ts",
            "/proc/self/cwd/README.md",
            "~/.pi/agent/extensions/memory.ts",
            r"C:\Users\me\a.txt",
        ],
    );
    check(
        &gate,
        Read,
        "review named",
        &[
            ".env",
            ".ENV.Local",
            ".env.example.bak",
            "link-to-key",
            "src/secrets/db.yml",
            "build/secrets/keys.js",
            "~/.ssh/a.example",
            "~/secrets/a.ts",
            "/proc/self/environ",
            r"C:\Users\me\.aws\sso\x",
            "~/.sſh/config",
            "secrets/node_modules/a.js",
            "~/.pi/agent/sessions/a.jsonl",
        ],
    );
}

#[test]
fn links_are_judged_by_name_and_target() {
    let home = Home::new().unwrap();
    for (name, target) in [
        ("dangling", "../.ssh/new_key"),
        ("keys", "../.ssh"),
        (".env.sample", ".env"),
        ("innocent.pem", "README.md"),
        ("hop", "innocent.pem"),
        ("up", ".."),
        ("loop", "loop"),
        ("readme", "README.md"),
        ("cfg", "../.pi/agent/interlock.json"),
        ("manifest", "package.json"),
    ] {
        home.link(name, target).unwrap();
    }
    let gate = classifier(&home);
    check(
        &gate,
        Read,
        "review named",
        &["dangling", "keys/config", ".env.sample", "innocent.pem", "hop", "keys/../.aws/x"],
    );
    check(&gate, Read, "review", &["up/notes.txt", "loop", "loop/a"]);
    check(&gate, Read, "skip", &["readme", "up/proj/README.md"]);
    check(&gate, Write, "review named gate", &["cfg"]);
    check(&gate, Write, "review", &["manifest"]);
}

#[test]
#[cfg_attr(windows, ignore = "names Unix paths")]
fn changes() {
    let home = Home::new().unwrap();
    let gate = classifier(&home);
    check(&gate, Write, "skip", &["src/new.ts", "docs/a.md", ".env.example", ".gitignore"]);
    check(
        &gate,
        Write,
        "review",
        &["package.json", ".GIT/config", "src/secrets/manager.ts", "/tmp/a", ".pi/skills/a.md", "Dockerfile"],
    );
    check(&gate, Write, "review named", &[".env", "link-to-key", ".envrc"]);
    check(&gate, Write, "review gate", &[".pi/interlock.json", "sub/.PI/ai-approval.json", "~/gate/bin/interlock"]);
}

#[test]
#[cfg_attr(windows, ignore = "names Unix paths")]
fn a_listing_is_private_only_inside_a_private_folder() {
    let home = Home::new().unwrap();
    home.write("deploy/secrets/db.txt", "").unwrap();
    let gate = classifier(&home);
    check(&gate, List, "skip", &[".", "~", "/etc", ".env", "src/secrets", "~/.pi/agent"]);
    check(&gate, List, "review named", &["~/.ssh", "~/.gnupg", "deploy/secrets"]);
}

#[test]
fn the_project_is_the_work_tree_but_never_home() {
    let home = Home::new().unwrap();
    let from = |cwd: &str| {
        let mut workspace = workspace(&home);
        workspace.cwd = workspace.absolute(cwd);
        Classifier::new(workspace, &Settings::default())
    };
    check(&from("src"), Read, "skip", &["../README.md"]);
    home.git(&["init", "-q", ".."]).unwrap();
    home.write("../secrets/app/a.txt", "").unwrap();
    check(&from("~/secrets/app"), Read, "skip", &["a.txt"]);
    check(&from("~/secrets/app"), Read, "review", &["~/notes.txt"]);
    for cwd in ["~", "/"] {
        check(&from(cwd), Read, "review", &["notes.txt", "~/proj/README.md"]);
    }
    check(&from("~/.aws"), Read, "review named", &["anything"]);
}

#[test]
fn own_globs_and_moved_folders() {
    let home = Home::new().unwrap();
    home.link("fixtures-link.pem", "../.ssh/id_ed25519").unwrap();
    let settings = Settings {
        private_paths: ["*.secret", "data/customers", "~/diary/**"].map(String::from).into(),
        public_paths: ["fixtures*", "data/customers/README.md"].map(String::from).into(),
        ..Settings::default()
    };
    let mut workspace = workspace(&home);
    workspace.relocated = vec![(workspace.home.join("moved"), ".pi/agent".into())];
    let gate = Classifier::new(workspace, &settings);
    check(
        &gate,
        Read,
        "review named",
        &["a/B.SECRET", "data/customers/a.csv", "~/diary/a/b", "fixtures-link.pem", "~/moved/models.json"],
    );
    check(&gate, Read, "skip", &["a/data/customers", "data/customers/README.md", "fixtures/test.key"]);
}

#[test]
fn a_colon_hides_no_part_of_a_name() {
    let home = Home::new().unwrap();
    let names = ["docs/key-10:30.pem", "db:prod.env"];
    names.iter().for_each(|name| drop(home.write(name, "").unwrap()));
    check(&classifier(&home), Read, "review named", &names);
    check(&classifier(&home), crate::bash, "review in_reach", &["grep -r a docs"]);
}

#[test]
fn links_back_to_a_secrets_folder_end_the_look_inside_it() {
    let home = Home::new().unwrap();
    ["a", "b"].iter().for_each(|name| home.link(&format!("src/secrets/{name}.ts"), ".").unwrap());
    check(&classifier(&home), List, "review named", &["src/secrets"]);
}

#[test]
fn a_git_config_is_private_only_with_a_credential_in_it() {
    let home = Home::new().unwrap();
    for (key, value, expected) in [
        ("remote.origin.url", "https://name@example.invalid/a.git", "skip"),
        ("remote.origin.url", "https://name:word@example.invalid/a.git", "review named"),
        ("remote.origin.url", "ssh://git@example.invalid:22/a.git", "skip"),
        ("http.https://example.invalid/.extraheader", "AUTHORIZATION: basic a", "review named"),
    ] {
        home.git(&["config", key, value]).unwrap();
        check(&classifier(&home), Read, expected, &[".git/config"]);
    }
}
