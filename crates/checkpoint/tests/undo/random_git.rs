//! Random real git and file commands, with the person's own edits between them.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

/// `X` and `Y` are files, `B` and `C` branches, `D` and `E` folders, and `N` is new each time. Many of them fail.
const CALLS: &[&str] = &[
    "echo N > X",
    "echo N >> X; git add X",
    "echo N > X; git add -A; git commit -qm N",
    "echo N > X; git commit -qa --amend -m N",
    "rm -rf X",
    "rm -rf D",
    "mv X Y",
    "git mv D E",
    "mv D E",
    "mkdir -p D/node_modules; echo N > D/node_modules/x; echo N > D/f",
    "chmod +x X",
    "ln -sf X Y",
    "git switch -q B",
    "git switch -qc B",
    "git checkout -q --detach",
    "git branch -D B",
    "git branch -m B C",
    "git branch -u C B",
    "git tag -f tB",
    "git merge B",
    "git rebase B",
    "git cherry-pick B",
    "git revert --no-edit HEAD",
    "git add -A; git rebase --continue || git commit -q --no-edit",
    "git rebase --abort || git merge --abort || git cherry-pick --abort",
    "git reset -q --hard B",
    "git reset -q HEAD~",
    "git stash -u",
    "git stash pop",
    "git stash drop",
    "git clean -fdq",
    "git gc -q --prune=now",
    "git worktree add -q trees/B B",
    "git worktree remove -f trees/B",
    "git init -q D/inner; cd D/inner; git commit -qm N --allow-empty",
];
const SETUP: &str =
    "git init -qb main; printf 'node_modules\\ntrees\\ninner\\n' > .gitignore; mkdir d1; echo 1 | tee f1 f2 d1/f
    git add .; git commit -qm one; git switch -qc b1; echo b1 > f1; git commit -qam b1; git switch -q main
    echo main > f1; git commit -qam main; echo mine >> .git/info/exclude";

fn spell(form: &str, rng: &mut Rng) -> String {
    let mut text = form.replace("HEAD", "@").replace("-D", "-d -f").replace("-A", "--all");
    for (letter, choices) in [("XY", ["f1", "f2", "f3"]), ("BC", ["main", "b1", "b2"]), ("DE", ["d1", "d2", "d3"])] {
        letter.chars().for_each(|letter| text = text.replace(letter, rng.choice(choices).unwrap()));
    }
    format!("({}) >/dev/null 2>&1 || true", text.replace('N', &rng.u64(..).to_string()))
}

impl Project {
    fn git_state(&self) -> String {
        let look = repository::LOOK.replace("git fsck --no-dangling", "git fsck --no-dangling --no-reflogs");
        let state = self
            .sh(&format!("set +e; exec 2>&1; {look}; for git in */inner/.git; do git --git-dir=$git log; done; true"));
        // That line comes from the reflog, which an undo adds to.
        state.lines().filter(|line| !line.starts_with("HEAD detached")).collect::<Vec<_>>().join("\n")
    }

    /// Without what a tool owns, which undo never puts back.
    fn covered(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        self.state().into_iter().filter(|(path, _)| !path.iter().any(|name| name == "node_modules")).collect()
    }

    fn contents(&self) -> BTreeSet<Vec<u8>> {
        self.state().into_values().map(|(_, content)| content).collect()
    }
}

#[test]
fn an_undo_gives_back_every_byte_and_gits_state_or_names_the_difference() {
    let seeds = std::env::var("INTERLOCK_TEST_SEEDS").map_or(24, |count| count.parse().unwrap());
    let mut whole = 0;
    for seed in 0..seeds {
        let (project, mut rng) = (Project::new(SETUP), Rng::with_seed(seed));
        let mut script =
            |count| (0..count).map(|_| spell(rng.choice(CALLS).unwrap(), &mut rng)).collect::<Vec<_>>().join("\n");
        project.sh(&script(6));
        tick();
        let (mut files, git) = (project.covered(), project.git_state());
        let (mut first, mut told) = (None, String::new());
        for round in 0..3 {
            let calls = script(2);
            first = first.or(Some(project.batch(&calls).id));
            told += &format!("{calls}\n-\n");
            // In every third project, the person edits a file that the calls may touch too.
            let edited = project.root.join(if seed % 3 == 0 && round == 1 { "f2" } else { "mine" });
            if !edited.is_symlink() && !edited.is_dir() {
                fs::write(&edited, format!("mine {round}")).unwrap();
                if edited.ends_with("mine") {
                    files.insert(edited.clone(), project.state()[&edited].clone());
                }
            }
        }
        let (contents, after) = (project.contents(), (project.covered(), project.git_state()));
        let plan = project.history.undo(Selection::BackTo(first.unwrap()), false).unwrap();
        let told = format!("seed {seed}\n{told}{plan:?}");

        let now = project.covered();
        let is_named = |path: &Path| {
            plan.skipped
                .iter()
                .any(|(it, _)| matches!(it, Subject::Path(named) if path.starts_with(named) || named.starts_with(path)))
        };
        for path in files.keys().chain(now.keys()).filter(|path| files.get(*path) != now.get(*path)) {
            let is_persons = now.get(path).is_some_and(|(_, content)| content.starts_with(b"mine"));
            assert!(
                is_named(path) || is_persons || !plan.skipped.is_empty() && path.ends_with("f2"),
                "{} differs\n{told}",
                path.display()
            );
        }
        let is_persons = |content: &&Vec<u8>| content.starts_with(b"mine");
        assert!(contents.iter().rfind(is_persons).is_none_or(|it| project.contents().contains(it)), "{told}");
        if plan.skipped.is_empty() && seed % 3 != 0 {
            assert_eq!(project.git_state(), git, "{told}");
            whole += 1;
        }
        // Nothing is gone: undoing the undo brings back all that was there.
        if let Some(id) = plan.undo_id {
            assert_eq!(project.undo(id).skipped, [], "{told}");
            assert_eq!((project.covered(), project.git_state()), after, "{told}");
        }
        assert!(contents.is_subset(&project.contents()), "{told}");
    }
    assert!(whole * 2 > seeds, "only {whole} of {seeds} were undone in full");
}
