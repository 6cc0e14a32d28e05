//! The work that a git command would lose or overwrite.

use std::path::Path;

use super::{Gatherer, counted, listed};

pub(super) const SUBCOMMANDS: &[&str] = &["reset", "checkout", "restore", "switch", "clean", "push"];

struct Words<'w> {
    flags: Vec<&'w str>,
    operands: Vec<&'w str>,
    /// The operands after `--`, if there is one.
    paths: Option<Vec<&'w str>>,
}

impl<'w> Words<'w> {
    fn new(words: &'w [String]) -> Self {
        let mut halves = words.splitn(2, |word| word == "--").map(|half| half.iter().map(String::as_str));
        let (flags, operands) = halves.next().into_iter().flatten().partition(|word| word.starts_with('-'));
        Self { flags, operands, paths: halves.next().map(Iterator::collect) }
    }

    fn has(&self, short: char, long: &str) -> bool {
        self.flags.iter().any(|flag| if flag.starts_with("--") { flag.starts_with(long) } else { flag.contains(short) })
    }

    fn all_paths(&self) -> Vec<&'w str> {
        self.paths.clone().unwrap_or_else(|| self.operands.clone())
    }
}

impl Gatherer<'_> {
    pub(super) fn git_loss(&self, cwd: &Path, words: &[String]) -> Option<String> {
        let (subcommand, words) = words.split_first()?;
        let words = Words::new(words);
        let is_forced = words.has('f', "--force") || words.flags.contains(&"--discard-changes");
        match subcommand.as_str() {
            "push" => self.push(cwd, &words),
            "clean" if !words.has('n', "--dry-run") => self.clean(cwd, &words),
            "reset" if words.flags.contains(&"--hard") => {
                let target = words.operands.first().map(|target| format!("{target}..HEAD"));
                let left = target.and_then(|range| self.count_commits(cwd, &range)).filter(|count| *count > 0);
                let left = left.map(|count| format!("; it also drops {} from the branch", counted(count, "commit")));
                Some(self.discarded(cwd, &[], true)? + &left.unwrap_or_default())
            }
            "restore" if !words.has('S', "--staged") || words.has('W', "--worktree") => {
                self.discarded(cwd, &words.all_paths(), words.has('S', "--staged"))
            }
            "checkout" | "switch" if is_forced && words.paths.is_none() => self.discarded(cwd, &[], true),
            "checkout" => {
                let is_path = |word: &&str| words.paths.is_some() || cwd.join(word).exists();
                let paths: Vec<_> = words.all_paths().into_iter().filter(is_path).collect();
                let from_commit = words.operands.first().is_some_and(|first| !paths.contains(first));
                self.discarded(cwd, Some(&paths).filter(|paths| !paths.is_empty())?, from_commit)
            }
            _ => None,
        }
    }

    fn discarded(&self, cwd: &Path, paths: &[&str], staged_too: bool) -> Option<String> {
        let mut changed = self.status(cwd, &["--untracked-files=no"], paths)?;
        changed.retain(|(letters, _)| staged_too || !letters.ends_with(' '));
        Some(match changed.len() {
            0 => "no uncommitted change would be lost".to_owned(),
            count => format!(
                "discards uncommitted changes in {}: {}",
                counted(count, "file"),
                listed(changed.iter().map(|(_, path)| path.as_str()))
            ),
        })
    }

    fn clean(&self, cwd: &Path, words: &Words<'_>) -> Option<String> {
        let paths = Some(words.all_paths()).filter(|paths| !paths.is_empty());
        let enters_folders = words.has('d', "--d") || paths.is_some();
        let mut entries =
            self.status(cwd, &["--untracked-files=normal", "--ignored=matching"], &paths.unwrap_or(vec!["."]))?;
        let (only_ignored, ignored_too) = (words.has('X', "--X"), words.has('x', "--x"));
        entries.retain(|(letters, path)| {
            let is_selected = (letters == "??" && !only_ignored) || (letters == "!!" && (only_ignored || ignored_too));
            is_selected && (enters_folders || !path.ends_with('/'))
        });
        Some(match entries.len() {
            0 => "there is nothing for it to delete".to_owned(),
            count => format!(
                "deletes {} that git can't restore: {}",
                counted(count, "untracked path"),
                listed(entries.iter().map(|(_, path)| path.as_str()))
            ),
        })
    }

    fn push(&self, cwd: &Path, words: &Words<'_>) -> Option<String> {
        if words.flags.iter().any(|flag| ["--mirror", "--all", "--tags"].contains(flag)) {
            return words.has('f', "--force").then(|| "may overwrite several refs on the remote".to_owned());
        }
        let ask = |arguments: &[&str]| self.git(cwd, arguments).map(|text| text.trim().to_owned());
        let current = ask(&["symbolic-ref", "--short", "HEAD"]).unwrap_or_else(|| "HEAD".to_owned());
        let upstream = || ask(&["rev-parse", "--abbrev-ref", "@{push}"]).unwrap_or_else(|| format!("origin/{current}"));
        let refspec = words.operands.get(1).copied().unwrap_or("HEAD");
        let (source, branch) =
            refspec.trim_start_matches('+').split_once(':').unwrap_or((refspec.trim_start_matches('+'), ""));
        let branch = Some(if branch.is_empty() { source } else { branch })
            .filter(|branch| *branch != "HEAD")
            .unwrap_or(&current);
        let target = words
            .operands
            .first()
            .map_or_else(upstream, |remote| format!("{remote}/{}", branch.trim_start_matches("refs/heads/")));
        if words.has('d', "--delete") || source.is_empty() {
            return Some(format!("deletes the remote branch {target}"));
        }
        if !words.has('f', "--force") && !refspec.starts_with('+') {
            return Some(format!("pushes to {target}, without force"));
        }
        let lost = self.count_commits(cwd, &format!("{source}..refs/remotes/{target}"));
        let lost = lost.map(|count| format!(", dropping {} that it had at the last fetch", counted(count, "commit")));
        Some(format!("overwrites {target}{}", lost.unwrap_or_default()))
    }

    fn count_commits(&self, cwd: &Path, range: &str) -> Option<usize> {
        self.git(cwd, &["rev-list", "--count", "--end-of-options", range, "--"])?.trim().parse().ok()
    }
}
