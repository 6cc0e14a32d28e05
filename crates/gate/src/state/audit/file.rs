//! Writes and reads the log's files.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use camino::Utf8PathBuf;
use interlock_types::Workspace;
use interlock_types::text::json_line;

use super::AuditEntry;
use crate::state::rotating::RotatingFile;

/// The person's audit log.
#[derive(Debug, Clone)]
pub struct AuditLog {
    folder: Utf8PathBuf,
}

/// What a log holds.
#[derive(Debug, Clone, Default)]
pub struct Records {
    /// Oldest first.
    pub records: Vec<AuditEntry>,
    /// How many lines could not be read, as after a crash or a full disk.
    pub unreadable: usize,
}

impl Records {
    /// Fills in the checkpoint of each record whose batch is still kept, unless it is known to have changed nothing.
    pub fn find_checkpoints(&mut self, workspace: &Workspace) {
        let (store, mut marks) = (crate::undo::store(workspace), BTreeMap::new());
        for record in &mut self.records {
            if let (Some(project), Some(batch)) = (&record.project, &record.batch) {
                let marks = marks.entry(project.clone()).or_insert_with(|| store.history(Path::new(project)).marks());
                record.checkpoint = marks.get(batch).copied();
            }
        }
    }
}

impl AuditLog {
    /// The log in the workspace's state folder.
    pub fn new(workspace: &Workspace) -> Self {
        Self { folder: crate::state_folder(workspace) }
    }

    /// The current file.
    pub fn path(&self) -> Utf8PathBuf {
        self.folder.join("audit.jsonl")
    }

    fn file(&self) -> RotatingFile {
        RotatingFile::new(self.path())
    }

    /// Checks that the log can be written and that its disk has room. Creates it if need be, but adds no record.
    pub fn check(&self) -> io::Result<()> {
        self.file().check()
    }

    pub(crate) fn append(&self, record: &AuditEntry) -> io::Result<()> {
        // People read the file in a terminal too.
        let line = json_line(serde_json::to_string(record)?) + "\n";
        self.file().append(line.as_bytes())
    }

    /// Every record, of which there are at most 16 MB.
    pub fn read(&self) -> io::Result<Records> {
        self.read_last(usize::MAX, |_| true)
    }

    /// The last `count` records that are `wanted`, without holding the others in memory.
    pub fn read_last(&self, count: usize, wanted: impl Fn(&AuditEntry) -> bool) -> io::Result<Records> {
        let (mut last, mut unreadable) = (VecDeque::new(), 0);
        for path in self.file().oldest_first().into_iter().filter(|path| path.is_file()) {
            for line in BufReader::new(File::open(path)?).split(b'\n') {
                let line = line?;
                match serde_json::from_slice(&line) {
                    Ok(record) => last.extend(wanted(&record).then_some(record)),
                    Err(_) => unreadable += usize::from(!line.trim_ascii().is_empty()),
                }
                last.drain(..last.len().saturating_sub(count));
            }
        }
        Ok(Records { records: last.into(), unreadable })
    }
}
