//! Withholds a private file that someone else saves while the command runs. Saving by a rename takes its mask away.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use interlock_files::changed_at;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use super::view::Found;
use super::{Answer, Observer};
use crate::linux::channel::Step;
use crate::linux::joiner::Task;
use crate::linux::plan::{Mount, Plan};
use crate::{Pause, Stopped, Terms};

/// A file's times may lag the clock by one tick of the kernel.
const LAG: Duration = Duration::from_millis(12);
const MOST_WATCHED: usize = 256;

/// Watches the folders where private files are likeliest. Elsewhere, one is noticed when it is opened.
pub(super) struct Arrivals {
    events: Option<OwnedFd>,
    folders: HashMap<i32, PathBuf>,
    /// The new files that are not private, each by its path and its time of change.
    cleared: HashSet<(PathBuf, i64, i64)>,
}

impl Arrivals {
    pub(super) fn new(terms: &Terms, plan: &Plan) -> Self {
        let events = terms.checked_at.and_then(|_| inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok());
        let likely = plan.mounts.iter().filter_map(|(path, mount)| match mount {
            Mount::Withheld => path.parent(),
            Mount::Shown { source, is_writable: true, .. } if source == path => Some(path.as_path()),
            _ => None,
        });
        let watch = |folder: &Path| {
            let kinds = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::ONLYDIR;
            Some((inotify::add_watch(events.as_ref()?, folder, kinds).ok()?, folder.to_owned()))
        };
        let folders = likely.take(MOST_WATCHED).filter_map(watch).collect();
        Self { events, folders, cleared: HashSet::new() }
    }

    pub(super) fn events(&self) -> Option<BorrowedFd<'_>> {
        self.events.as_ref().map(AsFd::as_fd)
    }

    /// Whether it lies directly in a watched folder.
    pub(super) fn watches(&self, path: &Path) -> bool {
        self.folders.values().any(|folder| path.parent() == Some(folder))
    }

    fn take(&self) -> Vec<PathBuf> {
        let (mut space, mut paths) = ([MaybeUninit::uninit(); 4096], Vec::new());
        let mut reader = self.events.as_ref().map(|events| inotify::Reader::new(events, &mut space));
        while let Some(Ok(event)) = reader.as_mut().map(inotify::Reader::next) {
            if let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) {
                paths.push(folder.join(OsStr::from_bytes(name.to_bytes())));
            }
        }
        paths
    }
}

impl Observer<'_> {
    pub(super) fn look_at_arrivals(&mut self) -> Answer {
        for path in self.arrivals.take() {
            if !self.is_own(&path)
                && let Ok(Some(found)) = self.inside.view.find(None, &path, false)
                && let Err(why) = self.withhold_if_new(&found)
            {
                return Answer::Stop(why);
            }
        }
        Answer::GoOn
    }

    /// Whether a file has changed since the terms were made.
    pub(super) fn is_new(&self, status: &Metadata) -> bool {
        let times = self.terms.checked_at.zip(changed_at(status));
        status.is_file() && times.is_some_and(|(checked, changed)| changed + LAG >= checked)
    }

    /// Tells whether it has put a stand-in there.
    pub(super) fn withhold_if_new(&mut self, Found { real, status }: &Found) -> Result<bool, Stopped> {
        let Some(status) = status.as_ref().filter(|it| self.is_new(it) && !self.stand_ins.holds(it)) else {
            return Ok(false);
        };
        let is_hosts = || real.symlink_metadata().is_ok_and(|it| (it.dev(), it.ino()) == (status.dev(), status.ino()));
        let key = || (real.clone(), status.ctime(), status.ctime_nsec());
        if self.is_own(real) || self.arrivals.cleared.contains(&key()) || !is_hosts() {
            return Ok(false);
        }
        let was_withheld = matches!(self.plan.mounts.get(real), Some(Mount::Withheld));
        if !was_withheld && !self.supervisor.is_private(real) {
            self.arrivals.cleared.insert(key());
            return Ok(false);
        }
        let (sandbox, mounts, stand_ins) = (self.sandbox, self.inside.mounts.as_fd(), &mut *self.stand_ins);
        let running = &self.inside.running;
        let is_masked = self.freezer.during(&mut || {
            let task = stand_ins.add(real).map(|name| Task::Mask(vec![(real.into(), Step::Withhold(name))]));
            // An editor's temporary file is gone by now.
            let is_masked = task.and_then(|task| sandbox.join(mounts, &task)).is_ok() || !real.exists();
            if !is_masked {
                let _ = running.end();
            }
            is_masked
        });
        if is_masked { Ok(true) } else { Err(Stopped::Exposed(real.clone())) }
    }
}
