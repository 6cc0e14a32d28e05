//! What the chosen batches changed, and how things stand now.

use std::collections::{BTreeMap, BTreeSet, btree_map};
use std::io;
use std::path::{Path, PathBuf};

use super::databases;
use crate::history::edits::{Edits, Place};
use crate::history::entry::{Intent, Span};
use crate::history::journal::Journal;
use crate::history::timeline::Timeline;
use crate::record::Node;
use crate::{Extent, LeftOut, Record, Store};

pub(super) struct Survey {
    pub(super) edits: Edits,
    /// The records that the batches began with, oldest first.
    pub(super) earliest: Vec<Record>,
    pub(super) present: Vec<Record>,
}

impl Survey {
    pub(super) fn new(store: &Store, journal: &Journal, intent: &Intent) -> io::Result<Self> {
        let mut timeline = Timeline::new(store, journal);
        let (mut pieces, mut earliest) = (Vec::new(), Vec::new());
        // A whole record leaves out regenerable folders, so a file that a call named there needs its own.
        let mut whole = BTreeSet::new();
        let mut named: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
        for id in intent.batches.iter().rev() {
            let Some(entry) = timeline.entry(*id).filter(|entry| entry.may_have_changes()) else { continue };
            if let Some(root) = entry.spans.iter().find_map(Span::diverted_root) {
                let root = root.display();
                return Err(io::Error::other(format!("{root} now leads somewhere else: remove that link first")));
            }
            pieces.extend(timeline.pieces_of(*id, &entry, &intent.batches)?);
            for record in entry.spans.iter().flat_map(|span| &span.before) {
                match record.extent() {
                    Extent::Whole => drop(whole.insert(record.root().to_owned())),
                    Extent::Paths(paths) => named.entry(record.root().into()).or_default().extend(paths.clone()),
                }
                earliest.push(record.clone());
            }
        }
        let mut edits = Edits::compose(pieces);
        if let Some(only) = &intent.only {
            let only: Vec<PathBuf> = only.iter().map(Into::into).collect();
            let is_changed = |path: &&PathBuf| {
                let mut part = edits.clone();
                part.narrow(std::slice::from_ref(path));
                !part.changes().is_empty()
            };
            if let Some(path) = only.iter().find(|path| !is_changed(path)) {
                return Err(io::Error::new(
                    io::ErrorKind::NotFound,
                    format!("it changed nothing at {}", path.display()),
                ));
            }
            edits.narrow(&only);
        }
        let mut present = Vec::new();
        for root in whole {
            present.extend(timeline.present_whole(&root)?);
        }
        // A folder may have come to be left out since, or the whole root may have grown past the limit.
        for (Place { root, path }, edit) in &edits.paths {
            let is_seen = |record: &Record| {
                let is_left_out = edit.is_after_left_out && record.left_out_at(path).is_some();
                record.root() == root && (record.covers(path) || is_left_out)
            };
            if !present.iter().any(is_seen) {
                let sides = databases::side_files(databases::main_file(path));
                let sides = sides.into_iter().filter(|side| root.join(side).exists());
                named.entry(root.clone()).or_default().extend(sides.chain([path.clone()]));
            }
        }
        for (root, paths) in named {
            present.push(timeline.present(&root, &Extent::of(paths))?);
        }
        Ok(Self { edits, earliest, present })
    }

    pub(super) fn roots(&self) -> Vec<&Path> {
        self.present.iter().map(Record::root).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// Reads a root's paths from the first of some records that covers each. A folder is read from the store once.
pub(super) struct Lookup<'a> {
    store: &'a Store,
    records: Vec<&'a Record>,
    listings: BTreeMap<(usize, PathBuf), BTreeMap<PathBuf, Node>>,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(store: &'a Store, root: &Path, records: &'a [Record]) -> Self {
        Self { store, records: records.iter().filter(|it| it.root() == root).collect(), listings: BTreeMap::new() }
    }

    /// The outer `None` if no record covers it.
    pub(super) fn node(&mut self, path: &Path) -> io::Result<Option<Option<Node>>> {
        let Some((index, record)) = self.records.iter().enumerate().find(|(_, it)| it.covers(path)) else {
            return Ok(None);
        };
        let folder = path.parent().unwrap_or(path);
        let listing = match self.listings.entry((index, folder.to_owned())) {
            btree_map::Entry::Occupied(known) => known.into_mut(),
            btree_map::Entry::Vacant(new) => new.insert(self.store.children(record, folder)?),
        };
        Ok(Some(listing.get(path).copied()))
    }

    /// What is left out at or above a path.
    pub(super) fn left_out(&self, path: &Path) -> Option<&'a LeftOut> {
        self.records
            .iter()
            .flat_map(|record| record.left_out())
            .filter(|it| path.starts_with(&it.path))
            .max_by_key(|it| &it.path)
    }
}
