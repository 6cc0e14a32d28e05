//! The changes are made directly, with no sandbox, and judged by the real catalogues.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use interlock_checkpoint::{Extent, Selection, Touch, Tracer};
use interlock_types::Workspace;

use super::watch::recover;
use super::*;

const START: &str = "git init -q; printf 'node_modules\ntarget\ndist\ndata\n__pycache__\n.venv\n.env\n' >.gitignore
    mkdir -p src/secrets notes sub .github/workflows node_modules/.bin node_modules/a .venv/bin .venv/lib/python3.12/site-packages
    echo '{}' | tee package.json sub/package.json >node_modules/a/package.json; echo A=1 >.env; echo work >notes/plan
    touch Cargo.toml src/main.js src/secrets/a.py .venv/pyvenv.cfg; echo on | tee .github/workflows/ci.yml >.venv/bin/pytest
    ln -s ../a/cli.js node_modules/.bin/a; git add .";
const TAG: &str = "tag() { mkdir -p $1; echo 'Signature: 8a477f597d28d172789f06886806bc55' >$1/CACHEDIR.TAG; echo '*' >$1/.gitignore; }";

struct Project {
    home: tempfile::TempDir,
    root: PathBuf,
    context: Arc<Context>,
}

fn context_in(cwd: &Path, home: &Path) -> Arc<Context> {
    Context::for_test(Workspace::new(cwd.to_str().unwrap(), home.to_str().unwrap()), Default::default())
}

fn sh(root: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", &format!("{TAG}\n{script}")]).current_dir(root).env_clear();
    let output =
        command.env("PATH", std::env::var("PATH").unwrap()).env("HOME", root.parent().unwrap()).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

impl Project {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("project");
        fs::create_dir(&root).unwrap();
        sh(&root, START);
        Self { context: context_in(&root, home.path()), home, root }
    }

    fn record(&self) -> Record {
        self.context.store.record(&self.root, &Extent::Whole).unwrap()
    }

    fn run(&self, script: &str) -> Watch {
        let watch = Watch::begin(&self.context, vec![self.record()], vec![script.to_owned()]).unwrap();
        let mut tracer = Tracer::new(&watch.traces()).unwrap();
        tracer.note(Touch::Unknown);
        sh(&self.root, script);
        tracer.beat();
        watch
    }

    fn guarded(&self, watch: &Watch) -> Vec<Guarded> {
        watch.effects().unwrap().guarded
    }

    /// Refuses all that is guarded, and gives those paths.
    fn refuse(&self, script: &str) -> (String, Option<interlock_checkpoint::Id>, Vec<(PathBuf, String)>) {
        let watch = self.run(script);
        let paths: Vec<_> = self.guarded(&watch).into_iter().map(|it| it.path).collect();
        let done = watch.close(&paths, &|_| false).unwrap();
        let names: Vec<_> = paths.iter().map(|path| path.strip_prefix(&self.root).unwrap().to_str().unwrap()).collect();
        (names.join(" "), done.batch, [done.failed, done.set_aside].concat())
    }

    fn state(&self) -> String {
        sh(&self.root, "find . -path ./.git -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort")
    }
}

/// Root reads everything, unless this thread gives that up.
fn as_ordinary_user() {
    let mut rights = rustix::thread::capabilities(None).unwrap();
    rights.effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, rights).unwrap();
}

#[test]
fn ordinary_work_guards_nothing_and_leaves_no_trace() {
    let project = Project::new();
    for script in [
        "echo x >src/main.js; rm notes/plan; echo '{\"port\": 1}' >config.json; touch package.json",
        "tag target; mkdir -p target/package/a; touch target/package/a/Cargo.toml",
        "mkdir -p node_modules/.vite/deps node_modules/k8s dist; touch node_modules/.vite/deps/package.json node_modules/a/AGENTS.md dist/package.json",
        "tag .pytest_cache; for d in src src/secrets .venv/lib/python3.12/site-packages; do mkdir $d/__pycache__; touch $d/__pycache__/a.pyc; done",
        "touch target/package/a/Cargo.lock src/secrets/__pycache__/b.pyc",
    ] {
        assert_eq!(project.refuse(script), (String::new(), None, Vec::new()), "{script}");
    }
    let record = project.record();
    let left_out: Vec<_> = record.left_out().iter().map(|it| it.path.to_str().unwrap()).collect();
    assert_eq!(
        left_out.join(" "),
        ".pytest_cache .venv/bin .venv/lib node_modules src/__pycache__ src/secrets/__pycache__ target"
    );
    assert_eq!(project.refuse("rm -r node_modules .venv target").0, "");
    assert!(project.context.store.history(project.context.project().unwrap()).batches(9).unwrap().is_empty());
    assert!(recover(&project.context).unwrap().iter().all(|it| it.paths.is_empty()));
}

#[test]
fn each_guarded_change_is_put_back_and_an_undo_brings_it_again() {
    as_ordinary_user();
    for (script, expected) in [
        ("echo x >package.json; chmod +x Cargo.toml; rm .env", ".env Cargo.toml package.json"),
        ("rm package.json; mkdir package.json; touch package.json/a", "package.json"),
        ("rm -r .github; ln -s notes .github", ".github .github/workflows .github/workflows/ci.yml"),
        ("ln -s notes .pi; ln -s notes .cargo; ln -s notes sub/node_modules", ".cargo .pi sub/node_modules"),
        ("rm -r sub; ln -s notes sub", "sub/package.json"),
        ("mkdir -p .vscode; touch .vscode/other", ".vscode"),
        ("git init -q sub; echo 'gitdir: ../x' >notes/.git", "notes/.git sub/.git"),
        ("git init -q --bare notes/b", "notes/b"),
        ("mkdir objects refs; echo 'ref: refs/heads/a' >HEAD; echo '[core]' >config", "HEAD config objects refs"),
        ("echo '{\"password\": \"k8Zq2LmX9vTr4Wb7\"}' >config.json", "config.json"),
        ("ln -sf ../b node_modules/.bin/a; echo x >.venv/bin/pytest", ".venv/bin/pytest node_modules/.bin/a"),
        ("touch .venv/lib/python3.12/site-packages/a.pth", ".venv/lib/python3.12/site-packages/a.pth"),
        (
            "cd node_modules; git init -q; mkdir .pi; touch .envrc AGENTS.md",
            "node_modules/.envrc node_modules/.git node_modules/.pi node_modules/AGENTS.md",
        ),
    ] {
        let project = Project::new();
        let (before, history) = (project.state(), project.context.store.history(project.context.project().unwrap()));
        let outer = history.begin(&Default::default(), vec![project.record()]).unwrap();
        let (guarded, id, notes) = project.refuse(script);
        history.finish(outer, &Default::default()).unwrap();
        assert_eq!((&*guarded, notes), (expected, Vec::new()), "{script}");
        assert_eq!(project.state(), before, "{script}");
        assert_eq!(history.batches(9).unwrap().iter().map(|it| it.id).collect::<Vec<_>>(), [id.unwrap()], "{script}");
        assert_eq!(history.undo(Selection::One(id.unwrap()), false).unwrap().skipped, [], "{script}");
        let twin = Project::new();
        sh(&twin.root, script);
        assert_eq!(project.state(), twin.state(), "{script}");
    }
}

#[test]
fn only_what_is_refused_goes_and_a_diff_shows_all_but_private_content() {
    let project = Project::new();
    let watch = project.run(
        "echo x >package.json; chmod 755 package.json; echo B=2 >.env; ln -s /x AGENTS.md; echo y >src/main.js
        git init -q sub; git -C sub config core.fsmonitor planted",
    );
    assert!(watch.effects().unwrap().changed.contains(&project.root.join("src/main.js")));
    let diffs: Vec<_> = project.guarded(&watch).into_iter().map(|it| it.diff).collect();
    assert_eq!(diffs[..2], [None, Some("AGENTS.md: none -> link to /x\n".to_owned())]);
    assert!(
        diffs[2]
            .as_ref()
            .unwrap()
            .ends_with("-> file 755\n--- a/package.json\n+++ b/package.json\n@@ -1 +1 @@\n-{}\n+x\n")
    );
    assert!(diffs[3].as_ref().unwrap().contains("fsmonitor = planted"));
    watch.close(&[project.root.join(".env")], &|_| false).unwrap();
    assert_eq!(sh(&project.root, "cat .env package.json src/main.js"), "A=1\nx\ny\n");
}

#[test]
fn a_write_through_a_link_counts_under_the_links_name() {
    let project = Project::new();
    sh(
        &project.root,
        "mkdir -p .git/hooks .claude/skills kit/pi kit/skill kit/env; touch notes/hook; ln -s ../../notes/hook .git/hooks/pre-push
        ln -s notes/plan AGENTS.md; ln -s notes/missing CLAUDE.md; ln -s kit/pi .pi; ln -s ../../kit/skill .claude/skills/a
        ln -s src code; ln -s kit/env venv",
    );
    let before = project.state();
    let script = "echo x | tee AGENTS.md CLAUDE.md .git/hooks/pre-push .pi/a.ts .claude/skills/a/SKILL.md";
    assert_eq!(project.refuse(script).0, "kit/pi/a.ts kit/skill/SKILL.md notes/hook notes/missing notes/plan");
    assert_eq!(project.state(), before);
    assert_eq!(project.refuse("touch code/new.js notes/new venv/new").0, "");

    let watch = project.run("echo x >AGENTS.md");
    assert!(project.guarded(&watch)[0].diff.as_ref().unwrap().starts_with("through a link, this is also AGENTS.md\n"));
}

#[test]
fn what_cannot_be_shown_can_be_put_back_for_root_and_for_a_user() {
    for is_root in [true, false] {
        if !is_root {
            as_ordinary_user();
        }
        for (script, is_set_aside) in [
            ("truncate -s 33M package.json", false),
            ("truncate -s 3G package.json", true),
            ("rm package.json; mkfifo package.json .envrc", true),
            ("chmod 0 sub", false),
            ("chmod 111 node_modules", false),
            ("mkdir -p new/a; touch new/a/AGENTS.md; chmod 0 new/a new", false),
        ] {
            let project = Project::new();
            let before = project.state();
            let watch = project.run(script);
            let guarded = project.guarded(&watch);
            assert!(guarded.iter().any(|it| it.is_unjudgeable), "{script}");
            let notes =
                watch.close(&guarded.into_iter().map(|it| it.path).collect::<Vec<_>>(), &|_| false).unwrap().set_aside;
            assert_eq!(project.state(), before, "{script}");
            assert_eq!(notes.iter().any(|(_, note)| note.contains("moved to")), is_set_aside, "{script}: {notes:?}");
        }
    }
}

#[test]
fn nothing_that_a_command_writes_hides_a_change_at_once_or_later() {
    as_ordinary_user();
    let plant = "mkdir -p $d/in; touch $d/in/AGENTS.md";
    for (folder, disguise) in [
        ("notes", "git rm -qr --cached notes; tag notes"),
        ("new", "tag new"),
        ("new/target", "tag new/target"),
        ("env", "mkdir env; touch env/pyvenv.cfg; echo env >>.gitignore"),
        ("notes/build", "mkdir notes/build; touch notes/package.json; echo build >>.gitignore"),
        ("build", "mkdir build; echo build >>.gitignore"),
        (".github", "git rm -qr --cached .github; tag .github"),
    ] {
        for steps in [
            vec![format!("{disguise}; d={folder}; {plant}")],
            vec![disguise.to_owned(), format!("d={folder}; {plant}")],
        ] {
            let project = Project::new();
            let planted = project.root.join(folder).join("in/AGENTS.md");
            for step in &steps {
                let watch = project.run(step);
                project.guarded(&watch);
                watch.close(std::slice::from_ref(&planted), &|_| false).unwrap();
            }
            assert!(planted.parent().unwrap().exists() && !planted.exists(), "{steps:?}");
            assert!(!project.record().left_out().iter().any(|it| it.path == Path::new(folder)), "{steps:?}");
        }
    }
    for script in [
        "mkdir -p data/a; for n in 1 2 3 4 5; do truncate -s 32M data/$n; done; touch data/a/AGENTS.md",
        "for n in $(seq 66); do truncate -s 32M $n; done; touch AGENTS.md",
        "d=$(seq -s/ 130); mkdir -p $d; touch $d/AGENTS.md",
        "touch sub/AGENTS.md; chmod 0 sub/AGENTS.md; chmod 555 sub",
        "touch AGENTS.md; chmod 0 .",
        "echo x >package.json; mkdir -p .interlock-undo-draft/a",
    ] {
        let project = Project::new();
        project.refuse(script);
        assert_eq!(sh(&project.root, "chmod u+w sub; find . -name AGENTS.md; cat package.json"), "{}\n", "{script}");
    }
}

#[test]
fn a_change_that_nobody_judged_does_not_stay() {
    let project = Project::new();
    let before = project.state();
    project.run("echo x >package.json").close(&[], &|_| false).unwrap();
    assert_eq!(project.state(), before);

    let watch = project.run("git init -q sub");
    assert!(recover(&project.context).unwrap().iter().all(|it| it.paths.is_empty()), "its owner is alive");
    drop(watch);
    // A process that another test is starting holds the lock for a moment.
    let inside = context_in(&project.root.join("sub"), project.home.path());
    let PutBack { paths, batch: id, .. } = (0..100_000).find_map(|_| recover(&inside).unwrap().pop()).unwrap();
    assert_eq!((paths, id.is_some()), (vec![project.root.join("sub/.git")], true));
    assert_eq!(project.state(), before);
    assert!(recover(&project.context).unwrap().iter().all(|it| it.paths.is_empty()));
}
