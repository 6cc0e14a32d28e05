//! What each batch of calls did to a project.

mod diff;
pub(crate) mod edits;
pub(crate) mod entry;
pub(crate) mod git;
pub(crate) mod journal;
mod listing;
mod losses;
pub(crate) mod observed;
mod parallel;
mod renamed;
mod repositories;
mod tidy;
pub(crate) mod timeline;

use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use interlock_types::text::shorten;
use serde::{Deserialize, Serialize};

use self::edits::Edits;
use self::entry::{Entry, Span};
use self::journal::Journal;
pub use self::listing::Latest;
use self::timeline::Timeline;
use crate::record::ObjectId;
use crate::{Extent, Footprint, Record, Store};

const MAX_COMMANDS: usize = 50;
const MAX_COMMAND_CHARS: usize = 500;

/// The batches of one project.
#[derive(Clone)]
pub struct History {
    pub(crate) store: Store,
    pub(crate) project: PathBuf,
}

/// A batch's number, unique in its project. A later batch has a higher one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(u64);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Id {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// Calls that ran together, and what they changed.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Its number.
    pub id: Id,
    /// When it began.
    pub time: SystemTime,
    /// Its calls, shortened.
    pub commands: Vec<String>,
    /// Paths first, then refs.
    pub changes: Vec<Change>,
    /// Whether it is itself an undo.
    pub is_undo: bool,
    /// How many of the changes were made when none of its calls was known to be running, and may be the person's own.
    pub unattributed: usize,
    pub(crate) edits: Edits,
    records: Vec<Record>,
}

/// One thing that a batch changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// What was changed.
    pub subject: Subject,
    /// What the batch did to it.
    pub kind: Kind,
}

/// What a batch did to a path or a ref.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It did not exist before.
    Added,
    /// Its content, mode, type or target is different.
    Changed,
    /// It no longer exists.
    Removed,
}

/// Something that a batch can change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A file, link or folder, by its absolute path.
    Path(PathBuf),
    /// Something that no record holds, and that was moved.
    Move {
        /// Where it was.
        from: PathBuf,
        /// Where the batch put it.
        to: PathBuf,
    },
    /// `branch main`, `tag v1`, `stash: MESSAGE`, `HEAD`, `staged changes` or `git repository`.
    Ref(String),
}

/// What is known of a batch's calls before they run.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// Lets another process find the batch.
    pub key: Option<String>,
    /// What the batch was called before it had a number.
    pub mark: Option<String>,
    /// The agent's session.
    pub session: Option<String>,
    /// Each call, as the history is to list it.
    pub commands: Vec<String>,
    /// What they say that they move, and where to. Paths are absolute.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// What they may take in from outside the project, and then remove there. Paths are absolute.
    pub sources: Vec<PathBuf>,
    /// One of them goes on after it has returned.
    pub has_background: bool,
}

/// What is known of a batch's calls after they ran. It tells their changes from the person's.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// How long they ran, if they may have waited long before that.
    pub ran_for: Option<Duration>,
    /// What they touched, if all of them were observed.
    pub footprint: Option<Footprint>,
}

impl Store {
    /// The batches of a project. This touches nothing.
    pub fn history(&self, project: &Path) -> History {
        History { store: self.clone(), project: project.to_owned() }
    }
}

impl History {
    pub(crate) fn journal(&self) -> io::Result<Journal> {
        Journal::create(&self.store.folder_of(&self.project)?)
    }

    fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.project).unwrap_or(path).display().to_string()
    }

    /// Where one root lies in another, a file's two states may be stored under different ones.
    fn content(&self, batch: &Batch, root: &Path, blob: ObjectId) -> io::Result<Vec<u8>> {
        let elsewhere = || batch.records.iter().find_map(|record| self.store.blob(record.root(), blob).ok());
        self.store.blob(root, blob).or_else(|error| elsewhere().ok_or(error))
    }

    fn length(&self, batch: &Batch, root: &Path, blob: ObjectId) -> u64 {
        let mut roots = [root].into_iter().chain(batch.records.iter().map(Record::root));
        roots.find_map(|root| self.store.blob_length(root, blob)).unwrap_or_default()
    }

    /// Stores an open batch. `before` has one record for each root.
    pub fn begin(&self, opening: &Opening, before: Vec<Record>) -> io::Result<Id> {
        let Opening { key, mark, session, .. } = opening.clone();
        let mut entry = Entry { key, mark, session, ..Entry::new(Vec::new(), Span::open(before)) };
        describe(&mut entry, opening);
        let id = self.journal()?.add(&entry)?;
        self.store.keep_reserve();
        Ok(id)
    }

    /// More calls of the same batch start, and `opening` describes them all. If the batch is open, `before` replaces
    /// its open records. If it was finished, it is opened again. Either way it is undone as a whole.
    pub fn resume(&self, id: Id, opening: &Opening, before: Vec<Record>) -> io::Result<()> {
        let journal = self.journal()?;
        let mut entry = journal.read(id)?;
        entry.spans.pop_if(|span| span.end.is_none());
        entry.spans.push(Span::open(before));
        describe(&mut entry, opening);
        journal.write(id, &entry)
    }

    /// More calls of an open batch start, and its records already hold what they can change.
    pub fn extend(&self, id: Id, opening: &Opening) -> io::Result<()> {
        let journal = self.journal()?;
        let mut entry = journal.read(id)?;
        describe(&mut entry, opening);
        journal.write(id, &entry)
    }

    /// The latest batch that was begun with this key, unless it is finished.
    pub fn find_open(&self, key: &str) -> io::Result<Option<Id>> {
        Ok(self.journal()?.find_open(key))
    }

    /// Records the same roots and extents again, and closes the batch.
    pub fn finish(&self, id: Id, ending: &Ending) -> io::Result<Batch> {
        self.store.release_reserve_if_full();
        let journal = self.journal()?;
        let mut entry = journal.read(id)?;
        let was_open = entry.is_open();
        if let Some(span) = entry.spans.last_mut().filter(|_| was_open) {
            span.close(&self.store, ending)?;
        }
        let (timeline, mut pieces) = (Timeline::new(&self.store, &journal), Vec::new());
        for span in &entry.spans {
            pieces.extend(timeline.finished_pieces(&entry, span)?);
        }
        let batch = Batch::new(id, &entry, Edits::compose(pieces));
        if was_open {
            entry.has_changes = !batch.changes.is_empty();
            journal.write(id, &entry)?;
            self.store.note_growth(id, &batch.edits);
        }
        Ok(batch)
    }

    /// Waits until the batches so far would survive a power cut.
    pub fn flush(&self) -> io::Result<()> {
        self.store.flush()
    }
}

impl Batch {
    /// The last whole record of each root.
    pub fn last_records(&self) -> Vec<Record> {
        let whole = self.records.iter().filter(|record| *record.extent() == Extent::Whole);
        whole.map(|record| (record.root(), record)).collect::<BTreeMap<_, _>>().into_values().cloned().collect()
    }

    fn new(id: Id, entry: &Entry, edits: Edits) -> Self {
        Self {
            id,
            time: entry.time,
            commands: entry.commands.clone(),
            changes: edits.changes(),
            is_undo: entry.undo.is_some(),
            unattributed: edits.count_unattributed(),
            edits,
            records: entry.records().cloned().collect(),
        }
    }
}

fn describe(entry: &mut Entry, opening: &Opening) {
    let more = opening.commands.len().saturating_sub(MAX_COMMANDS);
    let kept = opening.commands.iter().take(MAX_COMMANDS).map(|it| shorten(it, MAX_COMMAND_CHARS).into_owned());
    entry.commands = kept.chain((more > 0).then(|| format!("and {more} more"))).collect();
    entry.has_background = opening.has_background;
    if let Some(span) = entry.spans.last_mut() {
        span.expect(&opening.moves);
        span.sources = opening.sources.iter().filter(|path| path.symlink_metadata().is_ok()).cloned().collect();
    }
}
