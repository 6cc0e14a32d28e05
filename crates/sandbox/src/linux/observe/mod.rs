//! Follows a running command through its system calls, and puts its requests to the [`Supervisor`].

mod arrivals;
pub(super) mod calls;
mod files;
mod sockets;
mod thread;
pub(super) mod view;

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use self::arrivals::Arrivals;
use self::calls::{Call, OBSERVED};
pub(super) use self::sockets::Network;
use self::thread::Thread;
use self::view::View;
use super::channel::{Channel, Control};
use super::kernel::Listener;
use super::plan::Plan;
use super::stand_ins::StandIns;
use super::{Running, Sandbox};
use crate::{Barrier, Change, Obstacle, Pause, Stopped, Supervisor, Terms};

const TICK: Duration = Duration::from_millis(25);
/// Of each kind.
const MOST_OBSTACLES: usize = 200;

/// What becomes of a system call.
enum Answer {
    GoOn,
    /// It returns 0, or fails with this error number.
    Return(i32),
    /// Another thread answers.
    Later,
    /// The command must end first.
    Stop(Stopped),
}

/// What the caller holds of a sandbox that has started.
pub(super) struct Inside {
    pub(super) running: Running,
    pub(super) view: View,
    pub(super) mounts: OwnedFd,
    pub(super) network: Network,
}

pub(super) struct Observer<'a> {
    sandbox: &'a Sandbox,
    terms: &'a Terms,
    plan: &'a Plan,
    stand_ins: &'a mut StandIns,
    inside: &'a mut Inside,
    supervisor: &'a mut dyn Supervisor,
    freezer: Freezer<'a>,
    listener: Arc<Listener>,
    arrivals: Arrivals,
    /// The paths that the command may have changed, and those with all that is under them.
    own: [HashSet<PathBuf>; 2],
    pub(super) obstacles: BTreeSet<Obstacle>,
    counts: [usize; 4],
}

struct Freezer<'a> {
    channel: &'a Channel,
    paused: Cell<Duration>,
}

impl Pause for Freezer<'_> {
    fn during(&self, decide: &mut dyn FnMut() -> bool) -> bool {
        // If the helper has gone, so has the command.
        let (started, _) = (Instant::now(), self.channel.send(&Control::Freeze, &[]));
        let answer = decide();
        let _ = self.channel.send(&Control::Thaw, &[]);
        self.paused.update(|paused| paused + started.elapsed());
        answer
    }
}

impl<'a> Observer<'a> {
    pub(super) fn new(
        (sandbox, terms, plan): (&'a Sandbox, &'a Terms, &'a Plan),
        (stand_ins, inside): (&'a mut StandIns, &'a mut Inside),
        (channel, listener): (&'a Channel, Listener),
        supervisor: &'a mut dyn Supervisor,
    ) -> Self {
        listener.wake_in_turn();
        let (own, obstacles, counts) = Default::default();
        let (freezer, listener) = (Freezer { channel, paused: Cell::default() }, Arc::new(listener));
        let arrivals = Arrivals::new(terms, plan);
        Self {
            sandbox,
            terms,
            plan,
            stand_ins,
            inside,
            supervisor,
            freezer,
            listener,
            arrivals,
            own,
            obstacles,
            counts,
        }
    }

    /// Returns when the helper has something to say, or when the command must be ended.
    pub(super) fn follow(&mut self) -> io::Result<Option<Stopped>> {
        let (started, mut ticked) = (Instant::now(), Instant::now());
        while !self.freezer.channel.has_unread() {
            let sources = [
                self.listener.0.as_fd(),
                self.freezer.channel.socket().as_fd(),
                self.inside.network.queries(),
                self.arrivals.events().unwrap_or(self.freezer.channel.socket().as_fd()),
            ];
            let mut sources = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
            match poll(&mut sources, Some(&Timespec::try_from(TICK).unwrap_or_default())) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [call, report, query, arrival] = sources.map(|source| source.revents());
            if !report.is_empty() {
                break;
            }
            if let Some(Answer::Stop(why)) = (!arrival.is_empty()).then(|| self.look_at_arrivals()) {
                return Ok(Some(why));
            }
            if !query.is_empty() {
                self.inside.network.answer_query(self.supervisor);
            }
            if let Some(why) = call.contains(PollFlags::IN).then(|| self.serve()).flatten() {
                return Ok(Some(why));
            }
            if ticked.elapsed() >= TICK {
                ticked = Instant::now();
                self.supervisor.tick();
                let ran_for = started.elapsed().saturating_sub(self.freezer.paused.get());
                if self.terms.time_limit.is_some_and(|limit| ran_for > limit) {
                    return Ok(Some(Stopped::TimedOut));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn into_listener(self) -> Arc<Listener> {
        self.listener
    }

    fn serve(&mut self) -> Option<Stopped> {
        // The thread may have been killed or interrupted since it called.
        let notice = self.listener.receive().ok()?;
        let thread = Thread { id: notice.pid as i32, arguments: notice.data.args };
        let call = OBSERVED.iter().find(|(number, _)| *number == libc::c_long::from(notice.data.nr));
        let answer = match call.map(|(_, call)| *call) {
            Some(Call::Connect) => self.connect(&thread, notice.id),
            Some(call @ (Call::Listen | Call::Socket)) => self.prepare(&thread, call),
            Some(call) => self.file_call(&thread, call).unwrap_or_else(|error| {
                // With a descriptor that is not open, the call fails too.
                if error.kind() != io::ErrorKind::NotFound && self.listener.is_waiting(notice.id) {
                    self.supervisor.changes(Change::Unknown);
                }
                Answer::GoOn
            }),
            None => Answer::GoOn,
        };
        match answer {
            Answer::GoOn => self.listener.answer(notice.id, None),
            Answer::Return(error) => self.listener.answer(notice.id, Some(error)),
            Answer::Later => {}
            Answer::Stop(why) => return Some(why),
        }
        None
    }

    fn note(&mut self, kind: Barrier, path: &Path) {
        if let Some(count) = self.counts.get_mut(kind as usize).filter(|count| **count < MOST_OBSTACLES) {
            *count += usize::from(self.obstacles.insert(Obstacle { kind, path: path.to_owned() }));
        }
    }

    fn is_own(&self, real: &Path) -> bool {
        let [paths, trees] = &self.own;
        paths.contains(real) || (!trees.is_empty() && real.ancestors().any(|above| trees.contains(above)))
    }
}
