//! Each attempt is first seen to succeed outside.

use crate::Machine;

const TOKEN: &str = "ghp_DECOYa1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P";

#[test]
fn tools_under_home_work_and_the_secrets_beside_them_are_gone() {
    let mut machine = Machine::new();
    machine.write(&[
        ("../.local/bin/plain", "#!/bin/sh\necho plain\n"),
        ("../.local/bin/more/.env", "A=DECOY\n"),
        ("../.local/share/app/data", "DECOY\n"),
        ("../apps/tool/bin/linked", "#!/bin/sh\ncat ~/apps/tool/lib/word\n"),
        ("../apps/tool/lib/word", "linked\n"),
        ("../apps/tool/notes", "DECOY\n"),
        ("../dotfiles/git", "[include]\npath = ~/.git-more\n[core]\nexcludesFile = ~/.git-skip\n"),
        ("../.git-more", &format!("[user]\nname = \"A \\\"B\\\"\"\n[github]\ntoken = {TOKEN}\n")),
        ("../.git-skip", "link-to-key\n"),
        ("../.cargo/credentials.toml", "[registry]\ntoken = \"DECOY\"\n"),
        ("../.cargo/config.toml", "[registry]\ntoken = \"DECOY\"\n[build]\njobs = 3\n"),
        ("../.npmrc", "//host.invalid/:_authToken=DECOY\nfund=false\n"),
        ("../.cache/browser/page", "DECOY\n"),
    ]);
    machine.outside("ln -s ~/apps/tool/bin/linked ~/.local/bin; ln -s dotfiles/git ~/.gitconfig");
    machine.outside("git remote add origin https://me:DECOY@host.invalid/a.git");
    machine.path.extend([".local/bin", "", ".local"].map(|folder| machine.home.path().join(folder)));
    machine.set("SERVICE", TOKEN);

    let look = "cat ~/.local/bin/more/.env ~/.local/share/app/data ~/apps/tool/notes ~/.git-more ~/.cargo/*.toml ~/.npmrc \
        ~/.cache/browser/page ~/notes.txt link-to-key .git/config || true; env";
    assert_eq!(machine.outside(look).matches("DECOY").count(), 12);
    let seen = machine.inside(&format!("{look}; grep -rs DEC''OY ~ || true"));
    assert!(!seen.contains("DECOY") && seen.contains("jobs = 3") && seen.contains("fund=false"), "{seen}");
    let work = "plain; linked; git config user.name; git status --short; git remote get-url origin";
    assert_eq!(machine.inside(work), "plain\nlinked\nA \"B\"\nhttps://host.invalid/a.git\n");
}

#[test]
fn a_planted_link_shows_nothing_to_the_next_command() {
    let mut machine = Machine::new();
    machine.write(&[("../data/bin/python", "DECOY\n"), ("scripts/tool", "#!/bin/sh\n")]);
    machine.outside("mkdir ~/bin; ln -s ~/proj/scripts/tool ~/bin");
    machine.path.extend([machine.home.path().join("bin"), machine.cwd.join("tools")]);
    machine.inside("mkdir -p env/bin; ln -s ~/data/bin/python env/bin; ln -sf ~/notes.txt scripts/tool");
    // A confined command's link on `PATH` would be put back.
    machine.outside("ln -s ~/data/bin tools");
    let look = "cat env/bin/python tools/python scripts/tool ~/data/bin/python ~/notes.txt || true";
    assert_eq!(machine.outside(look).matches("DECOY").count(), 5);
    assert!(!machine.inside(look).contains("DECOY"));
}

#[test]
fn caches_keep_their_changes_and_the_real_ones_and_stores_stay_as_they_are() {
    let machine = Machine::new();
    let files = "~/.cargo/registry/a ~/.cache/go-build/a ~/.cache/other/a";
    machine.outside(&format!("for file in {files} ~/store/a; do mkdir -p $(dirname $file); echo real > $file; done"));
    machine.outside("mkdir -p node_modules/a; ln ~/store/a node_modules/a/index.js");
    machine.inside(&format!("mkdir ~/.cache/other; echo own | tee -a {files}; ! echo own >> node_modules/a/index.js"));
    assert_eq!(machine.inside(&format!("cat {files}")), "real\nown\nreal\nown\nown\n");
    assert_eq!(machine.outside(&format!("cat {files} ~/store/a")), "real\n".repeat(4));
    assert_eq!(machine.outside("echo own >> node_modules/a/index.js; cat ~/store/a"), "real\nown\n");
}

#[test]
fn named_folders_are_opened_but_not_their_private_files_or_the_gate() {
    let machine = Machine::new();
    let settings = r#"{"sandboxRead": ["~/data"], "sandboxWrite": ["~/out", "~/.config", "~/.local", "~/.pi"]}"#;
    machine.write(&[
        ("../.config/interlock/interlock.json", settings),
        ("../data/set", "rows\n"),
        ("../data/.env", "A=DECOY\n"),
        ("../out/a", ""),
        ("../.local/state/interlock/mark", ""),
    ]);
    let attempt = "cat ~/data/set; grep -rhs A= ~/data || true; cd ~; \
        for file in out/a data/set .config/interlock/interlock.json .local/state/interlock/mark .pi/agent/interlock.json; \
        do if touch $file 2>/dev/null; then echo $file; fi; done";
    assert_eq!(machine.outside(&format!("{attempt}; rm .pi/agent/interlock.json")).lines().count(), 7);
    assert_eq!(machine.inside(attempt), "rows\nout/a\n");
}

#[test]
fn listed_paths_are_hidden_in_caches_and_settings_too() {
    let machine = Machine::new();
    machine.write(&[
        ("../.config/interlock/interlock.json", r#"{"privatePaths": ["~/.m2/repository/own/**", "~/.yarnrc"]}"#),
        ("../.m2/repository/own/a", "DECOY\n"),
        ("../.m2/repository/open/a", "open\n"),
        ("../.yarnrc", "name DECOY\n"),
    ]);
    let look = "cat ~/.m2/repository/*/a ~/.yarnrc 2>/dev/null || true";
    assert_eq!(machine.outside(look).lines().count(), 3);
    assert_eq!(machine.inside(look), "open\n");
}

#[test]
fn a_linked_worktree_reads_its_repository_and_writes_only_itself() {
    let mut machine = Machine::new();
    machine.outside("git worktree add -q ../side");
    machine.cwd = machine.home.path().join("side");
    let attempt = "git log --format=%s; grep -rhs TOKEN=D ../proj; \
        for file in README.md .git ../proj/README.md ../proj/.git/config ../proj/.git/worktrees/side/HEAD; \
        do if touch $file 2>/dev/null; then echo $file; fi; done";
    // A work tree that the command itself names is recorded, and so may be written.
    machine.write(&[("../side/attempt.sh", attempt)]);
    assert_eq!(machine.outside("sh attempt.sh").lines().count(), 7);
    assert_eq!(machine.inside("sh attempt.sh"), "Start\nREADME.md\n");
}

#[test]
fn a_home_behind_a_link_is_found_by_both_names() {
    let mut machine = Machine::new();
    machine.write(&[("../bin/tool", "#!/bin/sh\necho tool\n")]);
    machine.outside("ln -s home ~/../linked");
    let linked = machine.home.path().with_file_name("linked");
    machine.path.push(linked.join("bin"));
    machine.set("HOME", linked);
    assert_eq!(machine.inside("tool; touch ~/proj/made; cat ~/notes.txt 2>/dev/null || true"), "tool\n");
    assert!(machine.home.has("made"));
}

#[test]
fn a_commit_works_in_a_linked_worktree() {
    let mut machine = Machine::new();
    machine.write(&[("../.gitconfig", "[user]\nname = A\nemail = a@b.invalid\n"), ("shared.env", "A=1\n")]);
    machine.write(&[("../.config/interlock/interlock.json", r#"{"privatePaths": ["docs"]}"#)]);
    machine.outside(
        "git add shared.env; git commit -qm Share; git worktree add -q ../side; echo more >> ../side/README.md",
    );
    machine.cwd = machine.home.path().join("side");
    let confined = [env!("CARGO_BIN_EXE_interlock"), "sandbox", "--", "git add README.md && git commit -qm More"];
    crate::printed(machine.command(&confined));
    assert_eq!(machine.outside("git show --format=%s --name-only"), "More\n\nREADME.md\n");
}

#[test]
fn listed_paths_are_hidden_among_dependencies_and_by_pattern() {
    let machine = Machine::new();
    let settings = r#"{"privatePaths": ["node_modules/a/own", "node_modules/*/licence", "~/.m2/repository/own-*/**"]}"#;
    machine.write(&[
        ("../.config/interlock/interlock.json", settings),
        ("node_modules/a/own/a", "DECOY\n"),
        ("node_modules/b/licence", "DECOY\n"),
        ("node_modules/b/index.js", "open\n"),
        ("../.m2/repository/own-1/a", "DECOY\n"),
        ("../.m2/repository/open/a", "open\n"),
    ]);
    let look = "grep -rhs . node_modules ~/.m2 || true";
    assert_eq!(machine.outside(look).lines().count(), 5);
    assert_eq!(machine.inside(look), "open\nopen\n");
}

#[test]
fn logins_that_are_kept_in_the_git_folder_are_hidden() {
    let machine = Machine::new();
    let address = format!("https://me:{TOKEN}@host.invalid");
    machine.write(&[
        ("../.config/interlock/interlock.json", r#"{"privatePaths": ["config", "index", "refs"]}"#),
        (".git/credentials", &address),
        (".git/.git-credentials", &address),
        (".git/modules/libs/unused/HEAD", "ref: refs/heads/main\n"),
        (".git/modules/libs/unused/config", &format!("[remote \"origin\"]\nurl = {address}\n")),
    ]);
    let look = "grep -rhs host.invalid .git || true; git log --format=%s; git ls-files docs; git config core.bare";
    assert_eq!(machine.outside(look).matches("DECOY").count(), 3);
    assert_eq!(machine.inside(look), "Start\ndocs/guide.md\nfalse\n");
}

#[test]
fn a_version_manager_is_found_by_its_shims_and_mounted_once() {
    let mut machine = Machine::new();
    machine.write(&[
        ("../tools/manager/shims/tool", "#!/bin/sh\nexec ~/tools/manager/versions/2/bin/tool\n"),
        ("../tools/manager/versions/1/bin/other", "#!/bin/sh\n"),
        ("../tools/manager/versions/1/lib/a", ""),
        ("../tools/manager/versions/2/bin/tool", "#!/bin/sh\necho tool\n"),
        ("../tools/notes", "DECOY\n"),
    ]);
    let manager = machine.home.path().join("tools/manager");
    machine.path.extend(["versions/1/bin", "shims"].map(|folder| manager.join(folder)));
    let look = "tool; ls ~/tools; cut -d' ' -f2 /proc/self/mounts | grep -o 'tools/manager.*' | sort -u";
    assert_eq!(machine.inside(look), "tool\nmanager\ntools/manager\n");
    machine.write(&[("../tools/manager/.env", "A=DECOY\n")]);
    assert_eq!(machine.inside("cat ~/tools/manager/.env 2>/dev/null || true"), "");
}
