//! Picks, from all that a command did to its stand-in, what its own git commands account for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use gix_index::State;
use interlock_files::git::{Setting, parse_config, parse_index};
use interlock_types::text::{one_line, shorten};

use super::files::Files;
use super::{StandIn, is_id, objects};

pub(super) const STASH: &str = "refs/stash";
/// The commands that may move `HEAD` or its branch.
const MOVE_HEAD: &str = "commit merge rebase cherry-pick revert am reset switch checkout bisect";
const NAME_REFS: &str = "branch switch checkout tag rebase stash";
/// What any of them may leave behind. None of it steers a later command.
const MESSAGES: &str = "COMMIT_EDITMSG TAG_EDITMSG MERGE_MSG SQUASH_MSG ORIG_HEAD AUTO_MERGE";
/// The state of an operation that is under way.
const OPERATIONS: &str = "MERGE_HEAD MERGE_MODE MERGE_AUTOSTASH CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD BISECT_* \
    rebase-merge rebase-apply sequencer refs/bisect refs/rewritten";
/// Not worth a word to the agent.
const NOISE: &str =
    "FETCH_HEAD packed-refs gc.* logs MERGE_RR rr-cache info/lefthook* info/refs lint-staged* sharedindex.* index.*";

/// A ref's old and new value.
pub(super) type Move = [Option<String>; 2];
/// An entry of the index, by its path and its stage: its mode and its id.
pub(super) type Entries = BTreeMap<(Vec<u8>, u32), (u32, String)>;

/// What is to be carried back.
#[derive(Default)]
pub(crate) struct Accounted {
    pub(super) after: Files,
    pub(super) new_objects: HashSet<String>,
    pub(super) refs: BTreeMap<String, Move>,
    /// Each with its content, or with none if it goes.
    pub(super) files: BTreeMap<PathBuf, Option<Vec<u8>>>,
    pub(super) index: Option<State>,
    /// Each key with its value, or with none if it goes.
    pub(super) config: Vec<(String, Option<String>)>,
    /// What is not carried back, in words.
    pub(crate) dropped: Vec<String>,
}

fn is_listed(list: &str, name: &Path) -> bool {
    list.split_whitespace().any(|entry| match entry.strip_suffix('*') {
        Some(start) => name.as_os_str().as_encoded_bytes().starts_with(start.as_bytes()),
        None => name.starts_with(entry),
    })
}

pub(super) fn is_ref_name(name: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.split('/').all(is_part)
        && !name.contains("..")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\\u{fffd}".contains(c))
}

pub(super) fn read_entries(bytes: Option<&[u8]>) -> io::Result<(Entries, Option<State>)> {
    let Some(index) = bytes.map(parse_index).transpose().map_err(io::Error::other)? else {
        return Ok(Default::default());
    };
    let entry =
        |it: &gix_index::Entry| ((it.path(&index).to_vec(), it.stage_raw()), (it.mode.bits(), it.id.to_string()));
    Ok((index.entries().iter().map(entry).collect(), Some(index)))
}

impl Accounted {
    /// The commits that it makes reachable.
    pub(super) fn tips(&self, stand_in: &StandIn) -> Vec<String> {
        let (head, known) = (self.after.text(stand_in.head()), stand_in.before.stashes());
        let head = Some(head).filter(|head| is_id(head) && self.files.contains_key(&stand_in.head()));
        let stashes =
            self.after.stashes().into_iter().filter(|id| self.refs.contains_key(STASH) && !known.contains(id));
        self.refs.values().filter_map(|[_, new]| new.clone()).chain(head).chain(stashes).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.refs.is_empty() && self.files.is_empty() && self.index.is_none() && self.config.is_empty()
    }

    fn drop(&mut self, what: &str) {
        self.dropped.push(shorten(&one_line(what), 100).into_owned());
    }
}

impl StandIn {
    pub(super) fn head(&self) -> PathBuf {
        self.repository.own.join("HEAD")
    }

    /// The words after each of these subcommands.
    pub(super) fn words_of<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a [String]> {
        let commands = self.work.commands.iter().filter_map(|words| words.split_first());
        commands.filter(|(name, _)| names.split(' ').any(|it| it == *name)).map(|(_, words)| words)
    }

    pub(super) fn runs(&self, names: &str) -> bool {
        self.words_of(names).next().is_some()
    }

    /// Git holds a lock for as long as a change is only half made.
    pub(crate) fn was_cut_off(&self, found: &Accounted) -> bool {
        found.after.0.keys().any(|name| name.extension().is_some_and(|it| it == "lock") && *name != self.index)
    }

    /// The command must be gone.
    pub(crate) fn account(&self) -> io::Result<Accounted> {
        let new_objects = objects::import(&self.repository, &self.folder)?;
        let mut found = Accounted { after: Files::read(&self.folder)?, new_objects, ..Accounted::default() };
        self.account_for_refs(&mut found);
        self.account_for_index(&mut found)?;
        self.account_for_config(&mut found);
        self.account_for_files(&mut found);
        let tips = found.tips(self).join("\n") + "\n";
        if !tips.trim().is_empty() {
            let checked = self
                .repository
                .git(&["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"], tips.as_bytes());
            checked.map_err(|error| io::Error::other(format!("its commits are not whole: {error}")))?;
        }
        Ok(found)
    }

    fn account_for_refs(&self, found: &mut Accounted) {
        let (before, after) = (self.before.refs(), found.after.refs());
        let heads = [&self.before, &found.after].map(|files| files.text(self.head()));
        let is_current = |name: &str| heads.iter().any(|head| head.strip_prefix("ref: ") == Some(name));
        let is_named = |short: &str| {
            let names = |word: &String| {
                word.strip_suffix(short)
                    .is_some_and(|it| it.is_empty() || it.ends_with(['/', '=']) || it.starts_with('-'))
            };
            self.words_of(NAME_REFS).flatten().any(names)
        };
        let only_adds = |[old, new]: &Move| match (old, new) {
            (Some(old), Some(new)) => self.repository.git(&["merge-base", "--is-ancestor", old, new], b"").is_ok(),
            (old, _) => old.is_none(),
        };
        let stashes = [&self.before, &found.after].map(Files::stashes);
        for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let change: Move = [&before, &after].map(|refs| refs.get(name).cloned());
            let has_changed = change[0] != change[1] || (name == STASH && stashes[0] != stashes[1]);
            if !has_changed || is_listed(OPERATIONS, Path::new(name)) {
                continue;
            }
            let is_accounted = match name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/tags/")) {
                _ if !is_ref_name(name) || !change.iter().flatten().all(|id| is_id(id)) => false,
                Some(_) if self.work.may_rewrite && self.runs(NAME_REFS) => true,
                Some(short) => {
                    (is_named(short) || (is_current(name) && self.runs(MOVE_HEAD)))
                        && (self.work.may_rewrite || only_adds(&change))
                }
                // A hook that fails may keep the person's unstaged work there.
                None if name == STASH => {
                    let lost = stashes[0].iter().filter(|id| !stashes[1].contains(id)).count();
                    let pops = self.words_of("stash").filter(|words| words.iter().any(|word| word == "pop")).count();
                    stashes[1].iter().all(|id| is_id(id))
                        && (lost <= pops || (self.work.may_rewrite && self.runs("stash")))
                }
                None => false,
            };
            if is_accounted {
                found.refs.insert(name.clone(), change);
            } else {
                found.drop(&format!(
                    "{name} ({})",
                    change[1].as_deref().map_or("removed", |id| id.get(..12).unwrap_or(id))
                ));
            }
        }
    }

    fn account_for_index(&self, found: &mut Accounted) -> io::Result<()> {
        if self.before.get(&self.index) == found.after.get(&self.index) {
            return Ok(());
        }
        let (before, (after, index)) =
            (read_entries(self.before.get(&self.index))?.0, read_entries(found.after.get(&self.index))?);
        let is_part = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.eq_ignore_ascii_case(b".git");
        let is_plain = |path: &[u8]| path.strip_suffix(b"/").unwrap_or(path).split(|byte| *byte == b'/').all(is_part);
        let new: Vec<_> = after.iter().filter(|(key, value)| before.get(*key) != Some(*value)).collect();
        // A submodule's commit lies elsewhere, and `git add -N` stores nothing.
        let is_stored = |(mode, id): &(u32, String)| *mode != 0o160000 && Some(id) != objects::blob_id(b"").as_ref();
        let older: Vec<_> = new
            .iter()
            .filter(|(_, it)| is_stored(it) && !found.new_objects.contains(&it.1))
            .map(|(_, it)| it.1.clone())
            .collect();
        if self.work.commands.is_empty() || index.is_none() {
            found.dropped.extend((before != after).then(|| "the index".to_owned()));
        } else if !new.iter().all(|((path, _), _)| is_plain(path)) || self.repository.look_up(&older)?.contains(&None) {
            return Err(io::Error::other("its index is not valid"));
        } else if before != after {
            found.index = index;
        }
        Ok(())
    }

    fn account_for_config(&self, found: &mut Accounted) {
        if self.before.get("config") == found.after.get("config") {
            return;
        }
        let [Ok(before), Ok(after)] =
            [&self.before, &found.after].map(|it| parse_config(it.get("config").unwrap_or_default()))
        else {
            return found.drop("config");
        };
        let is_gone =
            |branch: &str| found.refs.get(&format!("refs/heads/{branch}")).is_some_and(|[_, new]| new.is_none());
        let is_remote =
            |name: &str| name == "." || before.iter().any(|it| it.key == "remote.url" && it.subsection == name);
        let is_upstream = |it: &Setting| match it.key.as_str() {
            "branch.remote" => is_remote(&it.value),
            "branch.merge" => it.value.starts_with("refs/heads/") && is_ref_name(&it.value),
            "branch.rebase" => it.value == "true",
            _ => false,
        };
        let is_renamed = |it: &Setting| {
            before.iter().any(|old| (&old.key, &old.value) == (&it.key, &it.value) && is_gone(&old.subsection))
        };
        let removed = before
            .iter()
            .filter(|it| !after.iter().any(|new| (&new.key, &new.subsection) == (&it.key, &it.subsection)));
        let changes =
            removed.map(|it| (it, false)).chain(after.iter().filter(|it| !before.contains(it)).map(|it| (it, true)));
        let (mut carried, mut dropped) = (Vec::new(), Vec::new());
        for (setting, is_set) in changes {
            let (section, name) = setting.key.split_once('.').unwrap_or_default();
            let key = [section, &setting.subsection, name]
                .into_iter()
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>()
                .join(".");
            let is_of_branch =
                section == "branch" && setting.is_exact && is_ref_name(&setting.subsection) && self.runs(NAME_REFS);
            match is_of_branch
                && (is_upstream(setting) || is_gone(&setting.subsection) && !is_set || is_renamed(setting))
            {
                true => carried.push((key, is_set.then(|| setting.value.clone()))),
                false => dropped.push(format!("the setting {key}")),
            }
        }
        found.config = carried;
        for what in dropped {
            found.drop(&what);
        }
    }

    fn account_for_files(&self, found: &mut Accounted) {
        let names: BTreeSet<_> = self.before.0.keys().chain(found.after.0.keys()).cloned().collect();
        // Git crashes if its list of conflicts comes back without what `rerere` keeps of them.
        let conflicts = self.repository.own.join("MERGE_RR");
        let resolves = self.runs(MOVE_HEAD) && (self.work.may_rewrite || !self.before.text(&conflicts).is_empty());
        for name in names.iter().filter(|name| **name != self.index && *name != Path::new("config")) {
            let content = found.after.get(name).map(<[u8]>::to_vec);
            if self.before.get(name) == content.as_deref() || name.extension().is_some_and(|it| it == "lock") {
                continue;
            }
            let (own, text) = (name.strip_prefix(&self.repository.own).ok(), found.after.text(name));
            let is_own = |list| own.is_some_and(|own| is_listed(list, own));
            if *name == self.head() {
                let names_branch = text.strip_prefix("ref: refs/heads/").is_some_and(is_ref_name);
                match (names_branch || is_id(&text))
                    && (self.runs(MOVE_HEAD) || (self.work.may_rewrite && self.runs(NAME_REFS)))
                {
                    true => drop(found.files.insert(name.clone(), content)),
                    false => found.drop("HEAD"),
                }
            } else if !self.work.commands.is_empty() && (is_own(MESSAGES) || (is_own(OPERATIONS) && content.is_none()))
                || resolves && (*name == conflicts || is_resolution(name))
            {
                found.files.insert(name.clone(), content);
            } else if self.work.may_rewrite && is_own(OPERATIONS) {
                let harmless = without_programs(name, content.as_deref().unwrap_or_default());
                if Some(&harmless) != content.as_ref() {
                    found.drop(&format!("the programs that {} names", name.display()));
                }
                found.files.insert(name.clone(), Some(harmless));
            } else if !name.starts_with("refs") && !is_listed(NOISE, name) && !is_own(NOISE) {
                found.drop(&name.to_string_lossy());
            }
        }
    }
}

fn is_resolution(file: &Path) -> bool {
    let names: Vec<_> = file.iter().filter_map(|name| name.to_str()).collect();
    matches!(names.as_slice(), ["rr-cache", id, side] if is_id(id) && side.contains("image"))
}

/// An operation's state, without what would have the person's own `--continue` start a program or replace an object.
fn without_programs(name: &Path, content: &[u8]) -> Vec<u8> {
    let name = name.file_name().unwrap_or_default().to_string_lossy();
    let is_harmless = |line: &&[u8]| {
        let line = String::from_utf8_lossy(line);
        let first = line.split_whitespace().next().unwrap_or_default();
        let strategy = if name == "strategy" {
            Some(first)
        } else {
            line.split_once('=').filter(|_| name == "opts" && line.to_lowercase().contains("strategy")).map(|it| it.1)
        };
        let names_refs = name.contains("todo") || matches!(&*name, "update-refs" | "head-name");
        let runs_program = name.contains("todo") && matches!(first, "exec" | "x")
            || strategy.is_some_and(|it| it.contains(['/', '\\']));
        !(runs_program || names_refs && line.contains("refs/replace"))
    };
    content.split_inclusive(|byte| *byte == b'\n').filter(is_harmless).flatten().copied().collect()
}
