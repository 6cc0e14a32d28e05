//! Works out which files a recursive search would really open.

mod walk;

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use interlock_types::Privacy;

pub(crate) use self::walk::Filter;
use self::walk::{ODD_IGNORE_FILE, is_folder, looping_link, walker};
use crate::catalogue::PRIVATE;
use crate::place::{Place, Target};
use crate::touch::Touch;

const MAX_ENTRIES: usize = 200_000;
const MAX_TIME: Duration = Duration::from_secs(1);

/// The time and entries that all the searches of one call may use.
pub(crate) struct Budget<'a> {
    deadline: Instant,
    entries: usize,
    ignore_files_may_change: &'a dyn Fn() -> bool,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(ignore_files_may_change: &'a dyn Fn() -> bool) -> Self {
        Self { deadline: Instant::now() + MAX_TIME, entries: MAX_ENTRIES, ignore_files_may_change }
    }

    /// Counts one entry, and tells whether there was room for it.
    pub(crate) fn spend(&mut self) -> bool {
        if self.entries.is_multiple_of(64) && Instant::now() > self.deadline {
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
        let (walk, met_odd_ignore_file) = match walker(&root.real, filter) {
            Ok(started) => started,
            Err(why) => return touch.unsettle(why.to_owned()),
        };
        let looks_at_all = filter.follows_links || self.may_hold_private(&root.real);
        // The depth of the outermost entry on the current branch whose name could start a private path.
        let mut suspect_depth = None;
        for entry in walk {
            if !budget.spend() {
                return touch.unsettle(format!("the search of {} is too large to check", self.show(&root.real)));
            }
            let entry = match entry {
                Ok(entry) => entry,
                // Any other entry that we can't read, the search can't read either.
                Err(error) => {
                    self.search_above(&error, root, filter, budget, touch);
                    continue;
                }
            };
            if filter.follows_links && entry.path_is_symlink() {
                self.note_if_outside(&self.target(entry.path()), touch);
            }
            suspect_depth = suspect_depth.filter(|depth| *depth < entry.depth());
            suspect_depth = suspect_depth.or_else(|| PRIVATE.may_start_at(entry.file_name()).then_some(entry.depth()));
            if is_folder(&entry) || !(looks_at_all || suspect_depth.is_some()) || !filter.opens(&entry) {
                continue;
            }
            if let Some(why) = self.private_in_reach(entry.path(), root, filter) {
                return touch.expose(Privacy::InReach, format!("the search reaches {why}"));
            }
        }
        if met_odd_ignore_file.load(Ordering::Relaxed) {
            touch.unsettle(ODD_IGNORE_FILE.to_owned());
        }
    }

    /// Our walker takes a link to a folder above the root for a loop. Searching programs go into it.
    fn search_above(
        &self,
        error: &ignore::Error,
        root: &Target,
        filter: &Filter,
        budget: &mut Budget<'_>,
        touch: &mut Touch,
    ) {
        let Some(above) = looping_link(error).map(|link| self.target(link)) else { return };
        if above.real != root.real && root.real.starts_with(&above.real) {
            touch.unsettle(format!("the search follows a link up to {}", self.show(&above.real)));
            self.search(&above, filter, budget, touch);
        }
    }

    fn private_in_reach(&self, file: &Path, root: &Target, filter: &Filter) -> Option<String> {
        let exposed = |name: &Path, in_project| {
            let what = self.private_name(name, in_project).filter(|_| !(in_project && self.is_tracked(name)))?;
            Some(format!("{}, which is {what}", self.show(name)))
        };
        if !filter.follows_links {
            return exposed(file, root.in_project);
        }
        let target = self.target(file);
        target.names().find_map(|name| exposed(name, target.in_project))
    }
}
