//! What changed between two records, and how the changes of several spans add up.

use std::collections::{BTreeMap, BTreeSet, HashMap, btree_map};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::observed::{Move, Observed};
use super::repositories::Repository;
use super::{Change, Id, Kind, Subject};
use crate::record::{Node, Part, Value};
use crate::{LeftOut, Record, Store, Why};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    pub(crate) start: SystemTime,
    pub(crate) end: SystemTime,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) root: PathBuf,
    pub(crate) path: PathBuf,
}

impl Place {
    pub(crate) fn new(root: &Path, path: &Path) -> Self {
        Self { root: root.to_owned(), path: path.to_owned() }
    }

    pub(crate) fn absolute(&self) -> PathBuf {
        self.root.join(&self.path)
    }
}

/// Why a change is taken back only by force, even if nothing has touched it since.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    /// No call was known to be running when it was made.
    Unattributed,
    /// This batch ran at the same time, and holds it too.
    Shared(Id),
    /// It came while something went that no record holds, so it may be an archive of that.
    MayBeLastCopy,
    MovedIn,
    Contested,
    ChangedBetween,
}

impl Doubt {
    pub(crate) fn reason(self) -> String {
        match self {
            Self::Unattributed => "it is not known to be the call's change, and may be yours".into(),
            Self::Shared(id) => format!("batch {id} ran at the same time, and may have made this change"),
            Self::MayBeLastCopy => "it may be all that is left of something that was in no checkpoint".into(),
            Self::MovedIn => "it was moved here from outside the project, and may be the only copy".into(),
            Self::Contested => "you saved it too, while the call ran".into(),
            Self::ChangedBetween => "something else changed it between the calls".into(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Edit<T> {
    pub(crate) before: Option<T>,
    pub(crate) after: Option<T>,
    /// `after` is none only because a record can't hold what came.
    pub(crate) is_after_left_out: bool,
    pub(crate) period: Period,
    pub(crate) doubt: Option<Doubt>,
}

impl<T: PartialEq> Edit<T> {
    pub(crate) fn new(before: Option<T>, after: Option<T>, period: Period) -> Self {
        Self { before, after, is_after_left_out: false, period, doubt: None }
    }

    /// `None` if it ended as it began.
    pub(crate) fn kind(&self) -> Option<Kind> {
        match (&self.before, &self.after) {
            (None, _) if self.is_after_left_out => Some(Kind::Added),
            _ if self.is_after_left_out => Some(Kind::Changed),
            (before, after) if before == after => None,
            (None, _) => Some(Kind::Added),
            (_, None) => Some(Kind::Removed),
            _ => Some(Kind::Changed),
        }
    }

    /// Why putting it back would take away more than the batch's own change.
    pub(crate) fn conflict(&self, present: &Option<T>) -> Option<String> {
        if *present != self.after {
            return Some("it has changed again since".into());
        }
        self.doubt.map(Doubt::reason)
    }

    fn follow_with(&mut self, next: Self) {
        // Batches that ran side by side each saw the other's changes.
        let overlaps = next.period.start < self.period.end;
        let is_broken = !overlaps && self.after != next.before;
        self.doubt = self.doubt.or(next.doubt).or(is_broken.then_some(Doubt::ChangedBetween));
        if !overlaps || next.period.end >= self.period.end {
            (self.after, self.is_after_left_out) = (next.after, next.is_after_left_out);
            self.period.end = next.period.end;
        }
    }
}

/// A change to something that no record held.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unsaved {
    pub(crate) why: Why,
    pub(crate) kind: Kind,
    /// Content went that no tool makes again.
    pub(crate) is_loss: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edits {
    pub(crate) paths: BTreeMap<Place, Edit<Node>>,
    /// Where each thing was that no record holds and that moved, by its identity.
    pub(crate) moves: BTreeMap<String, Edit<PathBuf>>,
    /// By git folder.
    pub(crate) git: BTreeMap<(PathBuf, Part), Edit<Value>>,
    pub(crate) repositories: BTreeMap<PathBuf, Repository>,
    pub(crate) unsaved: BTreeMap<Place, Unsaved>,
}

impl Edits {
    /// The moves themselves are not among them, since they may cross roots.
    pub(crate) fn between(
        store: &Store,
        [before, after]: [&Record; 2],
        period: Period,
        observed: &Observed,
    ) -> io::Result<Self> {
        let (mut edits, root) = (Self::default(), before.root());
        if before == after {
            return Ok(edits);
        }
        for difference in store.compare(before, after)? {
            let path = root.join(&difference.path);
            let was = difference.before.filter(|_| !observed.was_moved_away(&path));
            let is = difference.after.filter(|_| !observed.was_moved_here(&path));
            if was != is {
                let doubt = observed.has_arrived(&path).then_some(Doubt::MovedIn);
                edits.paths.insert(Place::new(root, &difference.path), Edit { doubt, ..Edit::new(was, is, period) });
            }
        }
        // What a move replaced has gone, even where its like came in its place.
        for path in observed.moves.iter().filter_map(|it| it.to.strip_prefix(root).ok()) {
            for (path, node) in store.subtree(before, path)? {
                if !observed.was_moved_away(&root.join(&path)) {
                    edits.set_path(root, &path, [Some(node), None], period);
                }
            }
        }
        for path in observed.moves.iter().filter_map(|it| it.from.strip_prefix(root).ok()) {
            for (path, node) in store.subtree(after, path)? {
                if !observed.was_moved_here(&root.join(&path)) {
                    edits.set_path(root, &path, [None, Some(node)], period);
                }
            }
        }
        for came in after.left_out().iter().filter(|it| before.covers(&it.path)) {
            let (was, path) = (store.node(before, &came.path)?, root.join(&came.path));
            let is_edit = match was {
                _ if observed.was_moved_away(&path) || observed.was_moved_here(&path) => false,
                None => came.why == Why::TooLarge,
                // What a folder held before it came to be left out is followed by name.
                Some(Node::Folder { .. }) => came.why == Why::Special || came.why == Why::Unreadable,
                Some(node) => !came.is_file_of(node),
            };
            if is_edit {
                let edit = Edit { is_after_left_out: true, ..Edit::new(was, None, period) };
                edits.paths.insert(Place::new(root, &came.path), edit);
            }
        }
        for was in before.left_out().iter().filter(|it| !observed.was_moved_away(&root.join(&it.path))) {
            if let Some(unsaved) = fate_of(store, was, [before, after])? {
                edits.unsaved.insert(Place::new(root, &was.path), unsaved);
            }
        }
        edits.add_git(store, [before, after], period, observed)?;
        edits.paths.retain(|place, _| !observed.is_foreign(&place.absolute()));
        edits.unsaved.retain(|place, _| !observed.is_foreign(&place.absolute()));
        for (_, edit) in edits.paths.iter_mut().filter(|(place, _)| observed.contested.contains(&place.absolute())) {
            edit.doubt = Some(Doubt::Contested);
        }
        if observed.has_lost_source || edits.unsaved.values().any(|it| it.is_loss) {
            for edit in edits.paths.values_mut().filter(|edit| edit.before.is_none()) {
                edit.doubt = Some(Doubt::MayBeLastCopy);
            }
        }
        Ok(edits)
    }

    pub(crate) fn of_moves(moves: &[Move], period: Period) -> Self {
        let edit = |it: &Move| (it.identity.clone(), Edit::new(Some(it.from.clone()), Some(it.to.clone()), period));
        Self { moves: moves.iter().map(edit).collect(), ..Self::default() }
    }

    pub(crate) fn set_path(&mut self, root: &Path, path: &Path, [was, is]: [Option<Node>; 2], period: Period) {
        if was == is {
            self.paths.remove(&Place::new(root, path));
        } else {
            self.paths.insert(Place::new(root, path), Edit::new(was, is, period));
        }
    }

    pub(crate) fn unattributed(mut self) -> Self {
        let paths = self.paths.values_mut().map(|edit| &mut edit.doubt);
        let moves = self.moves.values_mut().map(|edit| &mut edit.doubt);
        for doubt in paths.chain(moves).chain(self.git.values_mut().map(|edit| &mut edit.doubt)) {
            *doubt = Some(Doubt::Unattributed);
        }
        self
    }

    /// Adds up pieces, path by path and part by part, in the order in which they began.
    pub(crate) fn compose(pieces: Vec<Self>) -> Self {
        let (mut all, mut paths, mut moves, mut git) = (Self::default(), Vec::new(), Vec::new(), Vec::new());
        for piece in pieces {
            all.unsaved.extend(piece.unsaved);
            for (folder, repository) in piece.repositories {
                all.repositories.entry(folder).or_default().merge(repository);
            }
            paths.extend(piece.paths);
            moves.extend(piece.moves);
            git.extend(piece.git);
        }
        // Where one root lies in another, a file belongs to the one that holds its earliest state.
        let mut owners = HashMap::new();
        let paths =
            in_order(paths).map(|(place, edit)| (owners.entry(place.absolute()).or_insert(place).clone(), edit));
        Self { paths: chain(paths), moves: chain(in_order(moves)), git: chain(in_order(git)), ..all }
    }

    /// Keeps what is at or under these absolute paths, with a database's side files.
    pub(crate) fn narrow(&mut self, only: &[PathBuf]) {
        use crate::undo::databases::main_file;
        let is_in = |path: &Path| only.iter().any(|it| path.starts_with(it) || main_file(path) == main_file(it));
        self.paths.retain(|place, _| is_in(&place.absolute()));
        self.unsaved.retain(|place, _| is_in(&place.absolute()));
        self.moves.retain(|_, edit| edit.before.iter().chain(&edit.after).any(|path| is_in(path)));
        self.git.retain(|(folder, part), _| is_in(&folder.join(part.file())));
    }

    /// Each change, with whether it is known to have been made by a call.
    fn attributed_changes(&self) -> Vec<(Change, bool)> {
        fn of<T: PartialEq>(subject: Subject, edit: &Edit<T>) -> Option<(Change, bool)> {
            Some((Change { subject, kind: edit.kind()? }, edit.doubt != Some(Doubt::Unattributed)))
        }
        let mut all: Vec<_> =
            self.paths.iter().filter_map(|(it, edit)| of(Subject::Path(it.absolute()), edit)).collect();
        all.extend(self.moves.values().filter_map(|edit| of(Subject::of_move(edit)?, edit)));
        for (place, unsaved) in self.unsaved.iter().filter(|(place, _)| !self.paths.contains_key(place)) {
            all.push((Change { subject: Subject::Path(place.absolute()), kind: unsaved.kind }, true));
        }
        let mut labels = BTreeSet::new();
        for ((folder, part), edit) in
            self.git.iter().filter(|((_, part), edit)| !part.is_incidental() && edit.kind().is_some())
        {
            let label = self.label(folder, part, edit);
            if labels.insert(label.clone()) {
                all.extend(of(Subject::Ref(label), edit));
            }
        }
        all
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        self.attributed_changes().into_iter().map(|(change, _)| change).collect()
    }

    /// How many of the changes are not known to be a call's.
    pub(crate) fn count_unattributed(&self) -> usize {
        self.attributed_changes().iter().filter(|(_, is_attributed)| !is_attributed).count()
    }
}

impl Subject {
    pub(crate) fn of_move(edit: &Edit<PathBuf>) -> Option<Self> {
        Some(Self::Move { from: edit.before.clone()?, to: edit.after.clone()? })
    }
}

/// What became of something that the earlier record left out, if it changed.
fn fate_of(store: &Store, was: &LeftOut, [before, after]: [&Record; 2]) -> io::Result<Option<Unsaved>> {
    let is_recorded_apart = was.path == Path::new(".git") || before.git.iter().any(|folder| folder.path == was.path);
    if matches!(was.why, Why::Special | Why::Store) || is_recorded_apart || was.is_cache() {
        return Ok(None);
    }
    let is_tools = matches!(was.why, Why::Regenerable | Why::BuildOutput);
    let unsaved = |kind, is_loss| Some(Unsaved { why: was.why, kind, is_loss });
    if !after.covers(&was.path) {
        let is = after.left_out_at(&was.path).filter(|_| was.why == Why::TooLarge);
        // A folder's time also changes when something is added to it.
        let is_changed = is.is_some_and(|is| was.stamp.is_some() && is.stamp != was.stamp);
        return Ok(unsaved(Kind::Changed, was.is_file()).filter(|_| is_changed));
    }
    Ok(match store.node(after, &was.path)? {
        None => unsaved(Kind::Removed, !is_tools),
        Some(node) if was.why == Why::TooLarge && !was.is_file_of(node) => unsaved(Kind::Changed, true),
        Some(_) => None,
    })
}

fn in_order<K, T>(mut all: Vec<(K, Edit<T>)>) -> impl Iterator<Item = (K, Edit<T>)> {
    all.sort_by_key(|(_, edit)| edit.period.start);
    all.into_iter()
}

fn chain<K: Ord, T: PartialEq>(all: impl Iterator<Item = (K, Edit<T>)>) -> BTreeMap<K, Edit<T>> {
    let mut chained = BTreeMap::new();
    for (key, edit) in all {
        match chained.entry(key) {
            btree_map::Entry::Vacant(first) => drop(first.insert(edit)),
            btree_map::Entry::Occupied(so_far) => so_far.into_mut().follow_with(edit),
        }
    }
    chained
}
