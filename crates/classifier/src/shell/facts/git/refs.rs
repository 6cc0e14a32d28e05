//! The git commands that delete or move a branch, a tag or a stash.

use crate::shell::facts::fact::{Copies, NO_ANSWER};
use crate::shell::facts::{Fact, Gatherer, counted, listed};
use crate::shell::programs::options::Options;

/// How many stashes have their files named.
const SHOWN_STASHES: usize = 3;

fn full_name(kind: &str, name: &str) -> String {
    let folder = match kind {
        "tag" => "tags",
        "branch" => "heads",
        "ref" => return name.to_owned(),
        _ => "remotes",
    };
    format!("refs/{folder}/{name}")
}

impl Gatherer<'_> {
    pub(super) fn branch(self, options: &Options<'_>) -> Vec<Fact> {
        let (names, is_forced) = (options.operands.as_slice(), options.has("force D M C"));
        let moved = match names {
            _ if options.has("d D") && options.has("remotes") => return self.removed("remote-tracking branch", names),
            _ if options.has("d D") && is_forced => return self.removed("branch", names),
            _ if options.has("d") => {
                return vec![
                    Fact::note(format!("deletes the branch {}, unless it is not merged", listed(names)))
                        .removing(Copies::Ref),
                ];
            }
            _ if !is_forced => None,
            [old, new] if options.has("m M c C") => self.moved("branch", new, old),
            [name] => self.moved("branch", name, "HEAD"),
            [name, start] => self.moved("branch", name, start),
            _ => None,
        };
        moved.into_iter().collect()
    }

    pub(super) fn tag(self, options: &Options<'_>) -> Vec<Fact> {
        match options.operands.as_slice() {
            names if options.has("delete") => self.removed("tag", names),
            [name, start @ ..] if options.has("force") => {
                self.moved("tag", name, start.first().unwrap_or(&"HEAD")).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn update_ref(self, options: &Options<'_>) -> Vec<Fact> {
        match options.operands.as_slice() {
            ["HEAD", target, ..] if !options.has("d") => self.rewound(target).into_iter().collect(),
            [name, ..] if options.has("d") && name.starts_with("refs/") => self.removed("ref", &[name]),
            [name, target, ..] if name.starts_with("refs/") => self.moved("ref", name, target).into_iter().collect(),
            _ => vec![Fact::unmeasured("deletes or moves refs".to_owned(), NO_ANSWER).removing(Copies::Ref)],
        }
    }

    /// A forced refspec moves a local branch to whatever the remote has.
    pub(super) fn fetch(self, options: &Options<'_>) -> Vec<Fact> {
        let forced = options.operands.iter().skip(1).filter(|refspec| options.has("force") || refspec.starts_with('+'));
        let names = forced.filter_map(|refspec| Some(refspec.split_once(':')?.1.trim_start_matches("refs/heads/")));
        let describe = |name: &str| {
            let action = format!("may overwrite the local branch {name}");
            Fact::unmeasured(action, "what the remote holds is not known here").removing(Copies::Ref)
        };
        let exists = |name: &&str| name.contains('*') || self.commit(&full_name("branch", name)).is_some();
        names.filter(|name| !name.starts_with("refs/")).filter(exists).map(describe).collect()
    }

    /// The commits that only a detached HEAD holds, and that a move to `target` leaves behind.
    pub(super) fn left_behind(self, target: &str) -> Option<Fact> {
        self.run_git(&["symbolic-ref", "-q", "HEAD"]).filter(|(code, _)| *code == 1)?;
        let count = self.held_only_by("HEAD", &[], Some(target)).filter(|count| *count > 0)?;
        Some(stranding("leaves a detached HEAD".to_owned(), Some(count)))
    }

    fn removed(self, kind: &str, names: &[&str]) -> Vec<Fact> {
        let refs: Vec<_> = names.iter().map(|name| self.ref_named(kind, name)).collect();
        let describe = |(name, full): (_, &String)| {
            stranding(format!("deletes the {kind} {name}"), self.held_only_by(full, &refs, None))
        };
        names.iter().zip(&refs).take_while(|_| !self.is_late()).map(describe).collect()
    }

    /// Also for a shorthand such as `@{-1}`.
    fn ref_named(self, kind: &str, name: &str) -> String {
        let spelled_out = || self.git_line(&["rev-parse", "--symbolic-full-name", name]);
        name.starts_with('@').then(spelled_out).flatten().unwrap_or_else(|| full_name(kind, name))
    }

    /// `None` if there is no such ref yet.
    pub(super) fn moved(self, kind: &str, name: &str, target: &str) -> Option<Fact> {
        let full = self.ref_named(kind, name);
        self.commit(&full)?;
        let count = self.held_only_by(&full, std::slice::from_ref(&full), Some(target));
        Some(stranding(format!("moves the {kind} {name} to {target}"), count))
    }

    /// The commits that moving HEAD to `target` takes off the branch.
    pub(super) fn rewound(self, target: &str) -> Option<Fact> {
        let dropped = self.commits_between(target, "HEAD").filter(|count| *count > 0)?;
        let branch = self.git_line(&["symbolic-ref", "-q", "HEAD"]);
        let count = self.held_only_by("HEAD", branch.as_slice(), Some(target));
        Some(stranding(format!("drops {} from the branch", counted(dropped, "commit")), count))
    }

    /// How many commits `tip` has that `base` lacks.
    pub(super) fn commits_between(self, base: &str, tip: &str) -> Option<usize> {
        let range = format!("{}..{}", self.commit(base)?, self.commit(tip)?);
        self.git_line(&["rev-list", "--count", &range, "--"])?.parse().ok()
    }

    /// How many commits of `tip` nothing holds once the refs in `gone` are gone, and one points at `kept`.
    pub(super) fn held_only_by(self, tip: &str, gone: &[String], kept: Option<&str>) -> Option<usize> {
        let mut arguments = vec!["rev-list".to_owned(), "--count".to_owned(), self.commit(tip)?, "--not".to_owned()];
        if let Some(kept) = kept {
            arguments.push(self.commit(kept)?);
        }
        // A remote's HEAD only points at one of its branches.
        let excluded = gone.iter().map(String::as_str).chain(["refs/remotes/*/HEAD"]);
        arguments.extend(excluded.map(|name| format!("--exclude={name}")));
        arguments.extend(["--glob=refs/*", "--"].map(str::to_owned));
        self.git_line(&arguments.iter().map(String::as_str).collect::<Vec<_>>())?.parse().ok()
    }

    pub(super) fn stash(self, options: &Options<'_>) -> Vec<Fact> {
        let entry = |number: usize| format!("stash@{{{number}}}");
        let (action, stashes) = match options.operands.as_slice() {
            ["drop", named @ ..] => {
                let name = named.first().map_or(entry(0), |name| name.parse().map_or((*name).to_owned(), entry));
                (format!("drops {name}"), vec![name])
            }
            ["clear"] => {
                let count = self.git_line(&["rev-list", "--walk-reflogs", "--count", "refs/stash", "--"]);
                let Some(count) = count.and_then(|count| count.parse::<usize>().ok()) else {
                    return vec![Fact::unmeasured("drops every stash".to_owned(), "git listed none")];
                };
                let action = format!("drops every stash ({count} now)");
                (action, (0..count.min(SHOWN_STASHES)).map(entry).collect())
            }
            _ => return Vec::new(),
        };
        let mut names: Vec<_> = stashes.iter().filter_map(|stash| self.stashed_files(stash)).flatten().collect();
        names.sort();
        names.dedup();
        vec![match names.is_empty() {
            true => Fact::unmeasured(action, "git did not list its files"),
            false => Fact::loss(format!("{action}, with uncommitted changes to {}", listed(names)), true),
        }]
    }

    /// A stash's parents are the commit that it was made on, the index, and perhaps the untracked files.
    fn stashed_files(self, stash: &str) -> Option<Vec<String>> {
        let id = self.commit(stash)?;
        let [base, index, untracked] = [1, 2, 3].map(|parent| format!("{id}^{parent}"));
        let changed = |side| self.git_names(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &base, side]);
        let new = self.git_names(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &untracked]);
        Some([changed(&id)?, changed(&index)?, new.unwrap_or_default()].concat())
    }
}

/// An action, with the number of commits that it leaves with no ref.
pub(super) fn stranding(action: String, count: Option<usize>) -> Fact {
    let fact = match count {
        None => Fact::unmeasured(action, NO_ANSWER),
        Some(0) => Fact::safe(action.clone(), format!("{action}; another ref holds every commit")),
        Some(count) => {
            Fact::loss(format!("{action}, losing {} that no other ref holds", counted(count, "commit")), true)
        }
    };
    fact.removing(Copies::Ref)
}
