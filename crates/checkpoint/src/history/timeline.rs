//! Works out what an entry changed, and where one that was never finished ended.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use super::Id;
use super::edits::{Edits, Period};
use super::entry::{End, Entry, Span};
use super::journal::Journal;
use super::observed::Observed;
use crate::record::Node;
use crate::{Extent, Record, Store};

/// Calls that a harness starts together begin within this time of each other.
const SIBLINGS_WITHIN: Duration = Duration::from_secs(5);
/// How many later batches a background command is followed past.
const BACKGROUND_BATCHES: usize = 50;

/// Reads a journal's entries as they are needed, and the present state once.
pub(crate) struct Timeline<'a> {
    store: &'a Store,
    journal: &'a Journal,
    entries: RefCell<HashMap<Id, Option<Rc<Entry>>>>,
    present: Vec<Record>,
    measured: BTreeSet<PathBuf>,
}

impl<'a> Timeline<'a> {
    pub(crate) fn new(store: &'a Store, journal: &'a Journal) -> Self {
        Self { store, journal, entries: RefCell::default(), present: Vec::new(), measured: BTreeSet::new() }
    }

    /// `None` if it is gone or damaged.
    pub(crate) fn entry(&self, id: Id) -> Option<Rc<Entry>> {
        self.entries.borrow_mut().entry(id).or_insert_with(|| self.journal.read(id).ok().map(Rc::new)).clone()
    }

    /// Oldest first.
    pub(crate) fn later(&self, id: Id) -> impl Iterator<Item = (Id, Rc<Entry>)> {
        self.journal.ids_after(id).filter_map(|id| Some((id, self.entry(id)?)))
    }

    pub(crate) fn present(&mut self, root: &Path, extent: &Extent) -> io::Result<Record> {
        if let Some(record) = self.present.iter().find(|record| record.root() == root && record.extent() == extent) {
            return Ok(record.clone());
        }
        let record = self.store.record_in_any_room(root, extent)?;
        self.present.push(record.clone());
        Ok(record)
    }

    /// `None` if the root is past the limit, or the disk can't take it. It is measured afresh, since the person may
    /// just have made room.
    pub(crate) fn present_whole(&mut self, root: &Path) -> io::Result<Option<Record>> {
        if self.measured.insert(root.to_owned()) {
            self.store.forget_refusal(root);
        }
        match self.present(root, &Extent::Whole) {
            Err(error) if matches!(error.kind(), io::ErrorKind::FileTooLarge | io::ErrorKind::StorageFull) => Ok(None),
            record => record.map(Some),
        }
    }

    /// The edits of each span and root, not yet composed. `together` holds the batches that are undone with this one.
    pub(crate) fn pieces_of(&mut self, id: Id, entry: &Entry, together: &[Id]) -> io::Result<Vec<Edits>> {
        let mut pieces = Vec::new();
        for span in &entry.spans {
            let mut own = self.finished_pieces(entry, span)?;
            self.settle_with_others((id, entry, span), &mut own, together)?;
            pieces.extend(own);
        }
        let Some(last) = entry.spans.last() else { return Ok(pieces) };
        let mut unsure = Vec::new();
        match &last.end {
            Some(end) if entry.has_background => unsure.extend(self.between_later_batches(id, end)?),
            Some(_) => {}
            None => {
                for before in &last.before {
                    match before.extent() {
                        Extent::Whole => unsure.extend(self.assume_for_tree(id, last, before)?),
                        Extent::Paths(_) => unsure.push(self.assume_for_paths(id, last, before)?),
                    }
                }
            }
        }
        match entry.undo {
            Some(_) => pieces.extend(unsure.into_iter().map(|piece| own_doing(entry, piece))),
            None => pieces.extend(unsure.into_iter().map(Edits::unattributed)),
        }
        Ok(pieces)
    }

    /// None if the span is open.
    pub(super) fn finished_pieces(&self, entry: &Entry, span: &Span) -> io::Result<Vec<Edits>> {
        let Some(end) = &span.end else { return Ok(Vec::new()) };
        let period = Period { start: span.start, end: end.time };
        let mut pieces = vec![Edits::of_moves(&end.observed.moves, period)];
        for (before, after) in span.before.iter().zip(&end.after) {
            pieces.push(own_doing(entry, Edits::between(self.store, [before, after], period, &end.observed)?));
        }
        Ok(pieces)
    }

    fn between(&self, records: [&Record; 2], period: Period) -> io::Result<Edits> {
        Edits::between(self.store, records, period, &Observed::default())
    }

    /// What changed while no call ran. A command in the background may have done it.
    fn between_later_batches(&mut self, id: Id, end: &End) -> io::Result<Vec<Edits>> {
        let mut pieces = Vec::new();
        let later: Vec<_> =
            self.later(id).filter(|(_, entry)| entry.has_changes).take(BACKGROUND_BATCHES + 1).collect();
        for first in end.after.iter().filter(|record| *record.extent() == Extent::Whole) {
            let until = match later.get(BACKGROUND_BATCHES) {
                Some(_) => later
                    .iter()
                    .flat_map(|(_, it)| it.records())
                    .filter(|it| is_whole(it, first.root()))
                    .last()
                    .cloned(),
                None => self.present_whole(first.root())?,
            };
            let Some(until) = until else { continue };
            let mut edits = self.between([first, &until], Period { start: end.time, end: SystemTime::now() })?;
            // Of a path that a later batch changed, only what happened before that batch counts.
            for (_, entry) in later.iter().rev() {
                for span in entry.spans.iter().rev() {
                    let period = Period { start: end.time, end: span.start };
                    for piece in self.finished_pieces(entry, span)? {
                        for (place, edit) in piece.paths.iter().filter(|(place, _)| place.root == first.root()) {
                            if edits.paths.contains_key(place) {
                                edits.set_path(
                                    &place.root,
                                    &place.path,
                                    [self.store.node(first, &place.path)?, edit.before],
                                    period,
                                );
                            }
                        }
                        edits.git.retain(|key, _| !piece.git.contains_key(key));
                        edits.unsaved.retain(|place, _| !piece.unsaved.contains_key(place));
                    }
                }
            }
            pieces.push(edits);
        }
        Ok(pieces)
    }

    fn assume_for_paths(&mut self, id: Id, span: &Span, before: &Record) -> io::Result<Edits> {
        let (mut edits, root) = (Edits::default(), before.root());
        for path in named_paths(before).into_iter().filter(|path| before.covers(path)) {
            let next = self.later(id).find_map(|(_, entry)| {
                let mut records = starting_records(&entry, root);
                records.find(|(_, record)| record.covers(path)).map(|(next, record)| (next.start, record.clone()))
            });
            let (end, after) = match next {
                Some(next) => next,
                None => (SystemTime::now(), self.present(root, before.extent())?),
            };
            if after.covers(path) {
                let nodes = [self.store.node(before, path)?, self.store.node(&after, path)?];
                edits.set_path(root, path, nodes, Period { start: span.start, end });
            }
        }
        Ok(edits)
    }

    /// The next record of the whole tree stands for the end, but for paths that a batch before it took over.
    fn assume_for_tree(&mut self, id: Id, span: &Span, before: &Record) -> io::Result<[Edits; 2]> {
        let (store, root) = (self.store, before.root());
        let until = |end| Period { start: span.start, end };
        let mut taken_over: BTreeMap<PathBuf, (Option<Node>, SystemTime)> = BTreeMap::new();
        let (mut siblings, mut found, mut moves) = (Vec::new(), None, Edits::default());
        'later: for (_, entry) in self.later(id) {
            for (next, record) in starting_records(&entry, root) {
                if *record.extent() != Extent::Whole {
                    for path in
                        named_paths(record).into_iter().filter(|path| record.covers(path) && before.covers(path))
                    {
                        taken_over.entry(path.to_owned()).or_insert((store.node(record, path)?, next.start));
                    }
                    continue;
                }
                let so_far = self.between([before, record], until(next.start))?;
                // A sibling's record was taken before this batch had done anything, so it says nothing about the end.
                let is_sibling = entry.undo.is_none()
                    && so_far.changes().is_empty()
                    && next.start.duration_since(span.start).unwrap_or_default() < SIBLINGS_WITHIN;
                let Some(after) =
                    next.end.iter().flat_map(|end| &end.after).find(|it| is_sibling && is_whole(it, root))
                else {
                    found = Some((so_far, Some(record.clone())));
                    break 'later;
                };
                let sibling = self.between([record, after], until(next.start))?;
                for (place, edit) in sibling.paths {
                    taken_over.entry(place.path).or_insert((edit.before, next.start));
                }
                siblings.extend(sibling.git.into_keys());
            }
        }
        let period = until(SystemTime::now());
        let (mut edits, after) = match found {
            Some(found) => found,
            None => match self.present_whole(root)? {
                Some(now) => {
                    let observed = Observed::of(store, span, [(before, &now)].into_iter(), None)?;
                    moves = Edits::of_moves(&observed.moves, period);
                    (Edits::between(store, [before, &now], period, &observed)?, Some(now))
                }
                None => (Edits::default(), None),
            },
        };
        if let Some([was, is]) = store.record_unseen(before, after.as_ref())? {
            edits.paths.extend(self.between([&was, &is], period)?.paths);
        }
        for (path, (after, end)) in taken_over {
            edits.set_path(root, &path, [store.node(before, &path)?, after], until(end));
        }
        edits.git.retain(|key, _| !siblings.contains(key));
        Ok([edits, moves])
    }
}

/// An undo knows what it touched, so what else changed meanwhile is not its doing.
fn own_doing(entry: &Entry, mut piece: Edits) -> Edits {
    if let Some(intent) = &entry.undo {
        let touched: BTreeSet<&Path> = intent.paths.iter().map(Path::new).collect();
        piece.paths.retain(|place, _| touched.contains(place.absolute().as_path()));
        piece.paths.values_mut().for_each(|edit| edit.doubt = None);
        piece.unsaved.clear();
    }
    piece
}

fn is_whole(record: &Record, root: &Path) -> bool {
    record.root() == root && *record.extent() == Extent::Whole
}

/// The records of a root that an entry's spans began with.
fn starting_records<'a>(entry: &'a Entry, root: &'a Path) -> impl Iterator<Item = (&'a Span, &'a Record)> {
    let records = entry.spans.iter().flat_map(|span| span.before.iter().map(move |record| (span, record)));
    records.filter(move |(_, record)| record.root() == root)
}

/// The paths that a narrow record names, and their parent folders.
fn named_paths(record: &Record) -> BTreeSet<&Path> {
    match record.extent() {
        Extent::Whole => BTreeSet::new(),
        Extent::Paths(paths) => paths
            .iter()
            .flat_map(|path| path.strip_prefix(".").unwrap_or(path).ancestors())
            .filter(|path| !path.as_os_str().is_empty())
            .collect(),
    }
}
