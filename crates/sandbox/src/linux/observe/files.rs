//! What a command's calls on files come to: a request, a change, or an obstacle.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use interlock_files::{normalise, resolve};
use rustix::fs::{Mode, mkdirat};

use super::calls::{Call, Name};
use super::sockets::Address;
use super::thread::Thread;
use super::view::Found;
use super::{Answer, Observer};
use crate::linux::plan::Mount;
use crate::{Barrier, Change, Pause, Stopped};

/// The sandbox has its own, and nothing in them is anyone's work.
const KERNELS: [&str; 3] = ["/proc", "/dev", "/sys"];

fn is_kernels(path: &Path) -> bool {
    KERNELS.iter().any(|folder| path.starts_with(folder))
}

impl Observer<'_> {
    /// An error means that the call could not be read, and may change something.
    pub(super) fn file_call(&mut self, thread: &Thread, call: Call) -> io::Result<Answer> {
        let find = |name: Name, follows| self.inside.view.find(Some(thread), &thread.path(name)?, follows);
        let is_there = |found: &Found| found.status.is_some();
        let changed = match call {
            Call::Open { name, flags } => return self.open(thread, name, thread.argument(flags) as i32),
            Call::OpenHow => {
                let how = thread.read(thread.argument(2), 24)?;
                let field =
                    |at: usize| how.get(at..at + 8).and_then(|it| it.try_into().ok()).map_or(0, u64::from_ne_bytes);
                // Its path then starts elsewhere than it seems to.
                if field(16) & libc::RESOLVE_IN_ROOT != 0 && writes(field(0) as i32) {
                    return Err(io::ErrorKind::Unsupported.into());
                }
                return self.open(thread, Name(Some(0), 1), field(0) as i32);
            }
            Call::Probe(name) => {
                thread.path(name).iter().for_each(|path| self.probe(path));
                None
            }
            Call::Change(name) => find(name, true)?,
            Call::ChangeOpen => {
                let path = thread.located(thread.argument(0) as i32, PathBuf::new())?;
                self.inside.view.find(Some(thread), &path, false)?
            }
            Call::Make(name) => match find(name, false)? {
                Some(found) if is_there(&found) => {
                    self.probe(&found.real);
                    None
                }
                found => found,
            },
            Call::Remove(name) => {
                let found = find(name, false)?.filter(is_there);
                // Tools clear a link's or a folder's place before they make it.
                let is_file = |path: &&PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_file());
                if found.is_none() {
                    thread.path(name).iter().filter(is_file).for_each(|path| self.probe(path));
                }
                return Ok(found.map_or(Answer::GoOn, |found| self.change(&found, false, false)));
            }
            Call::Rename(from, to) | Call::Link(from, to) => {
                let is_link = matches!(call, Call::Link(..));
                let follows = matches!(call, Call::Link(Name(Some(_), _), _))
                    && thread.argument(4) as i32 & libc::AT_SYMLINK_FOLLOW != 0;
                let (from, to) = (find(from, follows)?, find(to, false)?);
                return Ok(self.rename(from, to, is_link));
            }
            Call::Bind => match Address::read(thread).map(|bytes| Address::parse(&bytes)) {
                Ok(Address::Path(path)) => {
                    self.inside.view.find(Some(thread), &thread.located(libc::AT_FDCWD, path)?, false)?
                }
                _ => None,
            },
            Call::Listen | Call::Connect | Call::Socket => None,
        };
        Ok(changed.map_or(Answer::GoOn, |found| self.change(&found, false, true)))
    }

    fn open(&mut self, thread: &Thread, name: Name, flags: i32) -> io::Result<Answer> {
        if !writes(flags) {
            return Ok(thread.path(name).map_or(Answer::GoOn, |path| self.read(thread, &path, flags)));
        }
        let is_new = flags & libc::O_CREAT != 0 && flags & libc::O_EXCL != 0;
        let follows = flags & libc::O_NOFOLLOW == 0 && !is_new;
        let Some(found) = self.inside.view.find(Some(thread), &thread.path(name)?, follows)? else {
            return Ok(Answer::GoOn);
        };
        Ok(match &found.status {
            Some(_) if is_new => Answer::GoOn,
            None if flags & libc::O_CREAT == 0 => self.miss(&found.real),
            _ => self.change(&found, false, true),
        })
    }

    fn read(&mut self, thread: &Thread, path: &Path, flags: i32) -> Answer {
        // Nearly every call ends here.
        match self.inside.view.status(path) {
            Ok(status) if !self.is_of_interest(path, &status) => return Answer::GoOn,
            Err(error) if error.kind() == io::ErrorKind::NotFound && !is_kernels(path) => return self.miss(path),
            _ => {}
        }
        let follows = flags & libc::O_NOFOLLOW == 0;
        let Ok(Some(mut found)) = self.inside.view.find(Some(thread), path, follows) else { return Answer::GoOn };
        match self.withhold_if_new(&found) {
            Ok(true) => found.status = self.inside.view.status(&found.real).ok(),
            Ok(false) => {}
            Err(why) => return Answer::Stop(why),
        }
        if let Some((closed, Mount::Closed { .. })) = self.plan.over(&found.real) {
            self.note(Barrier::Withheld, closed);
        }
        let Some(status) = found.status.filter(|status| self.stand_ins.is_blank(status)) else { return Answer::GoOn };
        if flags & libc::O_DIRECTORY != 0 {
            return Answer::GoOn;
        }
        // Programs that go through many files open them so, and report each one that fails.
        if self.stand_ins.are_empty || flags & libc::O_NONBLOCK != 0 || is_kernels(&found.real) {
            self.note(Barrier::Withheld, &found.real);
            return if self.stand_ins.are_empty { Answer::GoOn } else { Answer::Return(libc::EACCES) };
        }
        let (supervisor, stand_ins) = (&mut *self.supervisor, &mut *self.stand_ins);
        let (mut filled, running) = (Ok(()), &self.inside.running);
        let is_granted = self.freezer.during(&mut || {
            let is_granted = supervisor.may_read(&found.real);
            if is_granted {
                filled = stand_ins.fill(&status, &found.real);
            } else {
                // While it is still frozen, so that no other part of it goes on without the file.
                let _ = running.end();
            }
            is_granted
        });
        match filled {
            _ if !is_granted => Answer::Stop(Stopped::Refused(found.real)),
            Ok(()) => Answer::GoOn,
            Err(error) => Answer::Return(error.raw_os_error().unwrap_or(libc::EIO)),
        }
    }

    fn is_of_interest(&self, path: &Path, status: &Metadata) -> bool {
        let may_have_arrived = || self.is_new(status) && !is_kernels(path) && !self.is_own(&normalise(path));
        status.mode() & 0o777 == 0 || self.stand_ins.is_blank(status) || may_have_arrived()
    }

    fn miss(&mut self, path: &Path) -> Answer {
        if self.arrivals.watches(path) && self.inside.view.open(path).is_err() {
            // Otherwise the call could find a private file that was saved since this look.
            return Answer::Return(libc::ENOENT);
        }
        self.note_if_hidden(path);
        Answer::GoOn
    }

    fn probe(&mut self, path: &Path) {
        if self.inside.view.status(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            self.note_if_hidden(path);
        }
    }

    /// For a path that the command does not find. Behind a link that it can change, it is named as it was asked for.
    fn note_if_hidden(&mut self, path: &Path) {
        if is_kernels(path) || !path.exists() {
            return;
        }
        let (asked, real) = (normalise(path), resolve(path));
        match self.plan.over(&real) {
            Some((closed, Mount::Closed { .. })) => self.note(Barrier::Withheld, closed),
            // It is there, but not by way of this link.
            _ if self.plan.showing(&real).is_some_and(Mount::is_writable) && asked != real => {
                self.note(Barrier::Hidden, &asked)
            }
            _ if self.plan.showing(&real).is_some() => {}
            _ if self.plan.showing(&asked).is_some_and(Mount::is_writable) => self.note(Barrier::Hidden, &asked),
            _ => self.note(Barrier::Hidden, &real),
        }
    }

    fn rename(&mut self, from: Option<Found>, to: Option<Found>, is_link: bool) -> Answer {
        let is_folder = |found: &Found| found.status.as_ref().is_some_and(Metadata::is_dir);
        let is_tree = from.iter().chain(&to).any(is_folder);
        if let Some(from) = from.filter(|from| from.status.is_some()) {
            // A link to a file that it can only read fails, and programs then copy the file.
            let is_idle = is_link && !self.plan.over(&from.real).is_some_and(|(_, mount)| mount.is_writable());
            if let Some(stop @ Answer::Stop(_)) = (!is_idle).then(|| self.change(&from, is_tree, false)) {
                return stop;
            }
        }
        to.map_or(Answer::GoOn, |to| self.change(&to, is_tree, false))
    }

    /// `changes_content` is false where only the name is affected.
    fn change(&mut self, found: &Found, is_tree: bool, changes_content: bool) -> Answer {
        let real = &found.real;
        // Such a call would let it read the file, or make the file seem its own.
        let is_withheld = match self.withhold_if_new(found) {
            Ok(is_new) => is_new || found.status.as_ref().is_some_and(|status| self.stand_ins.holds(status)),
            Err(why) => return Answer::Stop(why),
        };
        match self.plan.over(real) {
            _ if is_kernels(real) => return Answer::GoOn,
            Some((at, mount)) if mount.is_writable() && !is_withheld => {
                if matches!(mount, Mount::Scratch) {
                    self.make_parents(at, real);
                } else if is_tree && self.plan.pins.get(at).is_some_and(|pinned| pinned.contains(real)) {
                    self.note(Barrier::ReadOnly, real);
                } else if matches!(mount, Mount::Shown { source, .. } if source == at) {
                    self.supervisor.changes(if is_tree { Change::Tree(real) } else { Change::Path(real) });
                    if let Some(status) =
                        found.status.as_ref().filter(|it| changes_content && it.is_file() && it.nlink() > 1)
                    {
                        self.supervisor.changes(Change::Inode(status.ino()));
                    }
                }
                let [paths, trees] = &mut self.own;
                if is_tree { trees } else { paths }.insert(real.clone());
            }
            _ => self.note(Barrier::ReadOnly, real),
        }
        Answer::GoOn
    }

    /// Outside, `~/Downloads/a.csv` could be written, so it can be here.
    fn make_parents(&self, scratch: &Path, real: &Path) {
        let Some(way) = real.parent().and_then(|parent| parent.strip_prefix(scratch).ok()) else { return };
        if self.inside.view.open(&scratch.join(way)).is_ok() || !scratch.join(way).is_dir() {
            return;
        }
        let mut folder = scratch.to_owned();
        for name in way {
            if let Ok(parent) = self.inside.view.open(&folder) {
                let _ = mkdirat(parent, name, Mode::from_raw_mode(0o755));
            }
            folder.push(name);
        }
    }
}

fn writes(flags: i32) -> bool {
    // A temporary file has no name until it is linked.
    flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0
        && flags & libc::O_PATH == 0
        && flags & libc::O_TMPFILE != libc::O_TMPFILE
}
