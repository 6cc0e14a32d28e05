//! A batch as it is stored.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::observed::{Move, Observed};
use super::{Ending, Id};
use crate::{Extent, Record, Store};

/// How the commands of a batch start that put back what a watch refused.
pub(crate) const PUT_BACK: &str = "put back after: ";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) time: SystemTime,
    pub(crate) commands: Vec<String>,
    pub(crate) key: Option<String>,
    /// What the audit log calls this batch.
    pub(crate) mark: Option<String>,
    pub(crate) session: Option<String>,
    /// One of its commands goes on after its call has returned.
    #[serde(default)]
    pub(crate) has_background: bool,
    pub(crate) spans: Vec<Span>,
    /// Whether a finished span changed something.
    pub(crate) has_changes: bool,
    pub(crate) undo: Option<Intent>,
}

/// A stretch of time in which calls ran.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Span {
    pub(crate) start: SystemTime,
    pub(crate) before: Vec<Record>,
    /// Where each root really was, with links resolved.
    pub(crate) real_roots: Vec<RealPath>,
    /// The moves that the calls are about to make, of what no record holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) expected: Vec<Move>,
    /// What lay outside, and the calls may remove once they have taken it in.
    #[serde(default, with = "interlock_files::names::paths", skip_serializing_if = "Vec::is_empty")]
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) end: Option<End>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct End {
    pub(crate) time: SystemTime,
    /// In the order of [`Span::before`].
    pub(crate) after: Vec<Record>,
    #[serde(default)]
    pub(crate) observed: Observed,
}

/// What an undo set out to do, so that another process can finish it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Intent {
    /// Newest first.
    pub(crate) batches: Vec<Id>,
    pub(crate) only: Option<Vec<OsString>>,
    pub(crate) roots: BTreeSet<OsString>,
    /// Every path that it may touch, absolute.
    pub(crate) paths: Vec<OsString>,
    /// Folders that it makes writable for a while: root, relative path, and the mode that they had.
    pub(crate) read_only: Vec<(OsString, OsString, u32)>,
}

impl Span {
    pub(crate) fn open(before: Vec<Record>) -> Self {
        let real_roots = before.iter().map(|record| RealPath::of(record.root())).collect();
        Self { start: SystemTime::now(), before, real_roots, expected: Vec::new(), sources: Vec::new(), end: None }
    }

    /// Notes those of the moves that cross a record's edge. The others show in the records.
    pub(super) fn expect(&mut self, moves: &[(PathBuf, PathBuf)]) {
        for (from, to) in moves {
            let is_held = |record: &Record| from.strip_prefix(record.root()).is_ok_and(|path| record.covers(path));
            let is_inside = |record: &Record| from.starts_with(record.root()) || to.starts_with(record.root());
            if self.before.iter().any(is_inside)
                && !self.before.iter().any(is_held)
                && self.expected.iter().all(|known| known.from != *from)
            {
                self.expected.extend(Move::of(from, to));
            }
        }
    }

    /// Records the same roots and extents again. A change in a folder that is now left out gets a pair of its own.
    pub(crate) fn close(&mut self, store: &Store, ending: &Ending) -> io::Result<()> {
        let ran_from = ending.ran_for.and_then(|time| SystemTime::now().checked_sub(time));
        let after = self.before.iter().map(|record| store.record_in_any_room(record.root(), record.extent()));
        let mut after = after.collect::<io::Result<Vec<_>>>()?;
        let whole = self.before.iter().zip(&after).filter(|(before, _)| *before.extent() == Extent::Whole);
        let unseen = whole.map(|(before, after)| store.record_unseen(before, Some(after)));
        for [was, is] in unseen.collect::<io::Result<Vec<_>>>()?.into_iter().flatten() {
            self.before.push(was);
            after.push(is);
        }
        let mut observed = Observed::of(store, self, self.before.iter().zip(&after), ran_from)?;
        if let Some(footprint) = &ending.footprint {
            for (before, after) in self.before.iter().zip(&after).filter(|(before, after)| before != after) {
                observed.keep_to(footprint, store, before, after)?;
            }
        }
        self.end = Some(End { after, observed, time: SystemTime::now() });
        Ok(())
    }

    /// A root that has become a link to somewhere else, or lies under one.
    pub(crate) fn diverted_root(&self) -> Option<&Path> {
        let mut roots = self.before.iter().map(Record::root).zip(&self.real_roots);
        roots.find(|(root, real)| RealPath::of(root) != **real).map(|(root, _)| root)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RealPath(#[serde(with = "interlock_files::names::path")] PathBuf);

impl RealPath {
    fn of(path: &Path) -> Self {
        Self(interlock_files::resolve(path))
    }
}

impl Entry {
    pub(crate) fn new(commands: Vec<String>, span: Span) -> Self {
        let (key, mark, session, undo) = Default::default();
        let (time, spans) = (span.start, vec![span]);
        Self { time, commands, key, mark, session, has_background: false, spans, has_changes: false, undo }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.spans.last().is_some_and(|span| span.end.is_none())
    }

    /// Whether it is worth working out what it changed.
    pub(crate) fn may_have_changes(&self) -> bool {
        self.has_changes || self.is_open() || self.has_background
    }

    pub(crate) fn is_put_back(&self) -> bool {
        self.commands.first().is_some_and(|command| command.starts_with(PUT_BACK))
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        self.spans.iter().flat_map(|span| span.before.iter().chain(span.end.iter().flat_map(|end| &end.after)))
    }

    /// For when a folder above its roots was renamed.
    pub(super) fn relocate(&mut self, renamed: &dyn Fn(&Path) -> PathBuf) {
        for span in &mut self.spans {
            span.before.iter_mut().for_each(|record| record.relocate(renamed));
            span.real_roots.iter_mut().for_each(|real| real.0 = renamed(&real.0));
            span.expected.iter_mut().for_each(|expected| expected.relocate(renamed));
            if let Some(end) = &mut span.end {
                end.after.iter_mut().for_each(|record| record.relocate(renamed));
                end.observed.relocate(renamed);
            }
        }
        if let Some(intent) = &mut self.undo {
            let roots = intent.read_only.iter_mut().map(|(root, ..)| root);
            for path in intent.paths.iter_mut().chain(intent.only.iter_mut().flatten()).chain(roots) {
                *path = renamed(path.as_ref()).into();
            }
            intent.roots = intent.roots.iter().map(|root| renamed(root.as_ref()).into()).collect();
        }
    }
}
