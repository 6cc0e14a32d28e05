//! Brings one side's changes to the other.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::folder::{Folder, MAX_DEPTH};
use super::ledger::{Ledger, Side, changed_at, is_this_users};
use super::names::{Name, Part};
use super::places::Places;

/// How much may be looked at, and copied, for one call.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) entries: usize,
    pub(super) bytes: u64,
}

impl Budget {
    pub(super) const NAMED: Self = Self { entries: 20_000, bytes: 256 << 20 };
    pub(super) const UNNAMED: Self = Self { entries: 1_000, bytes: 16 << 20 };

    pub(super) fn spend(&mut self, entries: usize, bytes: u64) -> bool {
        let Some((entries, bytes)) = self.entries.checked_sub(entries).zip(self.bytes.checked_sub(bytes)) else {
            return false;
        };
        *self = Self { entries, bytes };
        true
    }
}

pub(super) struct Carrier<'a> {
    pub(super) places: &'a Places<'a>,
    pub(super) ledger: &'a mut Ledger,
    pub(super) from: Side,
    pub(super) budget: Budget,
}

/// The same folder on both sides.
struct Pair<'a> {
    source: Folder,
    target: Folder,
    /// On the outside.
    path: &'a Path,
    /// Whether the outside one is the session's.
    is_own: bool,
    depth: usize,
}

impl Carrier<'_> {
    pub(super) fn carry(&mut self, files: &Path, name: &Name) -> io::Result<()> {
        let (source, target) = self.ordered(Folder::open(files)?, Folder::open(&name.root)?);
        self.carry_entries(&Pair { source, target, path: &name.root, is_own: false, depth: 0 }, &name.parts);
        Ok(())
    }

    /// Turns (inside, outside) into (source, target), and back.
    fn ordered<T>(&self, first: T, second: T) -> (T, T) {
        if self.from == Side::Inside { (first, second) } else { (second, first) }
    }

    fn to(&self) -> Side {
        self.ordered(Side::Inside, Side::Outside).1
    }

    fn carry_entries(&mut self, pair: &Pair, parts: &[Part]) {
        let (part, rest) = parts.split_first().map_or((None, parts), |(part, rest)| (Some(part), rest));
        let names: BTreeSet<_> = match part {
            Some(part) if !part.is_glob() => [part.text.clone()].into(),
            _ if pair.is_own => pair.source.names().chain(pair.target.names()).take(2 * self.budget.entries).collect(),
            _ => {
                let inside = self.ordered(&pair.source, &pair.target).0.names().take(self.budget.entries);
                let owned = self.ledger.owned();
                let owned = owned.iter().filter_map(|path| path.strip_prefix(pair.path).ok()?.iter().next()?.to_str());
                inside.chain(owned.map(str::to_owned)).collect()
            }
        };
        for name in names.iter().filter(|name| part.is_none_or(|part| part.matches(name))) {
            if pair.depth >= MAX_DEPTH || !self.budget.spend(1, 0) {
                return;
            }
            if let Err(error) = self.carry_entry(pair, name, rest) {
                tracing::debug!(%error, "a temp file was not carried over");
            }
        }
    }

    fn carry_entry(&mut self, pair: &Pair, name: &str, rest: &[Part]) -> io::Result<()> {
        let path = pair.path.join(name);
        let (source, target) = (pair.source.look(name), pair.target.look(name));
        let outside = self.ordered(&source, &target).1;
        if (!pair.is_own || outside.as_ref().is_some_and(Metadata::is_dir)) && !self.places.is_temp(&path) {
            return Ok(());
        }
        let may_change = match outside {
            Some(found) => (pair.is_own && is_this_users(found)) || self.ledger.made(&path, found),
            None if pair.is_own || self.from == Side::Outside => true,
            None => pair.depth == 0 && !self.places.is_reserved(&path),
        };
        if !may_change {
            return self.pass_through(pair, name, rest);
        }
        let is_agreed = |found: &Metadata| self.ledger.is_as_agreed(&path, self.from, found);
        let source = source.filter(|found| is_agreed(found) || self.can_copy(found));
        match (&source, &target) {
            (Some(source), Some(target)) if source.is_dir() && target.is_dir() => {}
            (Some(source), Some(target)) => {
                let is_later =
                    self.ledger.is_as_agreed(&path, self.to(), target) || changed_at(source) > changed_at(target);
                if !is_later || self.is_untouched(&pair.source, &path, self.from, pair.depth) {
                    return Ok(());
                }
                pair.target.remove(name)?;
                self.copy(pair, name, source)?;
            }
            // It was removed on the other side, which is the later change.
            (Some(_), None) if self.is_untouched(&pair.source, &path, self.from, pair.depth) => return Ok(()),
            (Some(source), None) => self.copy(pair, name, source)?,
            (None, _) => {
                if target.is_some() && self.is_untouched(&pair.target, &path, self.to(), pair.depth) {
                    pair.target.remove(name)?;
                }
                self.ledger.forget(&path);
                if self.ordered(&pair.source, &pair.target).1.look(name).is_none() {
                    self.ledger.disown(&path);
                }
            }
        }
        if let Some(folder) = source.filter(Metadata::is_dir) {
            let (source, target) = (pair.source.enter(name)?, pair.target.enter(name)?);
            self.ledger.agree(&path, &folder, &folder);
            self.carry_entries(&Pair { source, target, path: &path, is_own: true, depth: pair.depth + 1 }, rest);
        }
        Ok(())
    }

    /// Goes through someone else's folder, to what a reviewed call made in it.
    fn pass_through(&mut self, pair: &Pair, name: &str, rest: &[Part]) -> io::Result<()> {
        let path = pair.path.join(name);
        if !self.ledger.owned().iter().any(|owned| owned.starts_with(&path) && *owned != path) {
            return Ok(());
        }
        if self.from == Side::Outside && pair.target.look(name).is_none() {
            pair.target.create_folder(name, 0o700)?;
        }
        let (source, target) = (pair.source.enter(name)?, pair.target.enter(name)?);
        self.carry_entries(&Pair { source, target, path: &path, is_own: false, depth: pair.depth + 1 }, rest);
        Ok(())
    }

    /// A link may go in, where it leads only to what the sandbox shows. A hard link outside may be any file's other name.
    fn can_copy(&self, found: &Metadata) -> bool {
        match self.from {
            Side::Inside => found.is_dir() || found.is_file(),
            Side::Outside => found.is_dir() || found.is_symlink() || (found.is_file() && found.nlink() == 1),
        }
    }

    /// Whether an entry of `parent`, and all under it, is as it was when both sides last agreed.
    fn is_untouched(&self, parent: &Folder, path: &Path, side: Side, depth: usize) -> bool {
        let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
        let Some(found) = parent.look(name).filter(|found| self.ledger.is_as_agreed(path, side, found)) else {
            return false;
        };
        let all_below = |folder: Folder| {
            let never_leaves = |name: &str| folder.look(name).is_some_and(|found| !found.is_dir() && !found.is_file());
            folder.names().all(|name| {
                (side == Side::Inside && never_leaves(&name))
                    || self.is_untouched(&folder, &path.join(name), side, depth + 1)
            })
        };
        !found.is_dir() || (depth < MAX_DEPTH && parent.enter(name).is_ok_and(all_below))
    }

    /// Creates the missing target. A folder starts empty.
    fn copy(&mut self, pair: &Pair, name: &str, source: &Metadata) -> io::Result<()> {
        let path = pair.path.join(name);
        self.ledger.forget(&path);
        if self.from == Side::Outside && self.places.context.classifier.is_private(&path) {
            return Err(io::Error::other("it is private"));
        }
        if source.is_dir() {
            pair.target.create_folder(name, source.mode())?;
        } else if source.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(pair.source.entry(name))?, pair.target.entry(name))?;
        } else if self.budget.spend(0, source.len()) {
            let mut content = pair.source.read(name)?.take(source.len());
            let mut file = pair.target.create_file(name, source.mode())?;
            if let Err(error) = io::copy(&mut content, &mut file).and_then(|_| file.set_modified(source.modified()?)) {
                return pair.target.remove(name).and(Err(error));
            }
        } else {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let made = pair.target.look(name).ok_or(io::ErrorKind::NotFound)?;
        let (inside, outside) = self.ordered(source, &made);
        self.ledger.agree(&path, inside, outside);
        if self.from == Side::Inside && !pair.is_own {
            self.ledger.own(&path, outside);
        }
        Ok(())
    }
}
