//! Works out which files a recursive search would really open.

mod filter;
mod listings;
mod rule_paths;
mod walk;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub(crate) use self::filter::Filter;
pub(crate) use self::listings::{Listing, Listings};
use self::walk::Walk;
use crate::place::{Place, Target};
use crate::touch::Touch;

const MAX_ENTRIES: usize = 200_000;
const MAX_TIME: Duration = Duration::from_secs(1);

/// The time and entries that all the searches of one call may use.
pub(crate) struct Budget<'a> {
    started: Instant,
    entries: usize,
    paid_folders: HashSet<PathBuf>,
    /// What each search of this call found. Nothing runs while a call is judged.
    searched: Vec<(PathBuf, Filter, Touch)>,
    ignore_files_may_change: &'a dyn Fn() -> bool,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(ignore_files_may_change: &'a dyn Fn() -> bool) -> Self {
        let (paid_folders, searched) = Default::default();
        Self { started: Instant::now(), entries: MAX_ENTRIES, paid_folders, searched, ignore_files_may_change }
    }

    fn has_time(&self) -> bool {
        self.started.elapsed() <= MAX_TIME
    }

    /// Counts one entry, and tells whether there was room for it.
    pub(crate) fn spend(&mut self) -> bool {
        if self.entries.is_multiple_of(64) && !self.has_time() {
            self.entries = 0;
        }
        self.entries.checked_sub(1).map(|left| self.entries = left).is_some()
    }
}

impl Place {
    /// Notes in `touch` what a search of `root` reads.
    pub(crate) fn search(&self, root: &Target, filter: &Filter, budget: &mut Budget<'_>, touch: &mut Touch) {
        self.read(root, touch);
        if touch.private.is_some() || !root.real.is_dir() {
            return;
        }
        if filter.obeys_ignore_files && (budget.ignore_files_may_change)() {
            touch.unsettle("another call of this message may change an ignore file".to_owned());
        }
        if let Some((.., found)) = budget.searched.iter().find(|(real, used, _)| *real == root.real && used == filter) {
            return touch.absorb(found.clone());
        }
        let found = match Walk::new(self, root, filter) {
            Ok(walk) => walk.run(budget),
            Err(why) => Touch { unsettled: Some(why), ..Touch::default() },
        };
        budget.searched.push((root.real.clone(), filter.clone(), found.clone()));
        touch.absorb(found);
    }
}
