//! Records that are passed from a call's decision to its start, and on to its sandbox.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use interlock_checkpoint::{Extent, Record, Store};

use crate::Scheduler;

/// After a longer wait, the person may have edited something.
const CURRENT_FOR: Duration = Duration::from_millis(100);

/// Records that still describe the disk, for as long as no call has ended and nothing was waited for.
#[derive(Clone)]
pub struct Snapshot {
    records: Vec<Record>,
    calls_ended: u64,
    made: Instant,
}

impl Snapshot {
    /// Goes on with `earlier` if it is still current, and otherwise starts empty.
    pub fn resume(earlier: Option<Self>, scheduler: &Scheduler) -> Self {
        let calls_ended = scheduler.calls_ended();
        let is_current = |earlier: &Self| earlier.calls_ended == calls_ended && earlier.made.elapsed() < CURRENT_FOR;
        earlier.filter(is_current).unwrap_or_else(|| Self { records: Vec::new(), calls_ended, made: Instant::now() })
    }

    /// The same, with records that were made since this began.
    pub fn with(self, records: Vec<Record>) -> Self {
        Self { records, made: Instant::now(), ..self }
    }

    /// The record that this holds, or else a new one, which it keeps. This blocks.
    pub fn record(&mut self, store: &Store, root: &Path, extent: &Extent) -> io::Result<Record> {
        if let Some(record) = self.records.iter().find(|record| record.root() == root && record.extent() == extent) {
            return Ok(record.clone());
        }
        let record = store.record(root, extent)?;
        self.records.push(record.clone());
        self.made = Instant::now();
        Ok(record)
    }
}
