//! One command's run, seen from outside.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Child;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::bubblewrap::Setup;
use super::channel::{Channel, Control, Report};
use super::joiner::Task;
use super::kernel::Listener;
use super::leftovers::Scratch;
use super::observe::view::View;
use super::observe::{Inside, Network, Observer};
use super::plan::Plan;
use super::stand_ins::StandIns;
use super::{Mounter, Running, Sandbox};
use crate::{Ended, Stopped, Supervisor, Terms};

const KILLED: u8 = 128 + 9;
/// As `timeout` exits.
const TIMED_OUT: u8 = 124;

/// A sandbox that waits for the word to start. It goes when this is dropped.
struct Started {
    bubblewrap: Child,
    channel: Channel,
}

impl Sandbox {
    pub(crate) fn run(
        &self,
        terms: &Terms,
        command: &[OsString],
        supervisor: &mut dyn Supervisor,
    ) -> io::Result<Ended> {
        let is_kept = |name: &OsString| !terms.unset.iter().any(|unset| name == unset.as_str());
        let environment = std::env::vars_os().filter(|(name, _)| is_kept(name));
        let environment = environment.chain(terms.set.iter().map(|(name, value)| (name.into(), value.into())));
        self.run_in(&std::env::current_dir()?, environment.collect(), terms, command, supervisor)
    }

    /// Blocks throughout, since the parent-death signal follows the thread that started bubblewrap.
    pub(super) fn run_in(
        &self,
        folder: &Path,
        environment: Vec<(OsString, OsString)>,
        terms: &Terms,
        command: &[OsString],
        supervisor: &mut dyn Supervisor,
    ) -> io::Result<Ended> {
        let plan = Plan::new(terms, self.landlock_abi)?;
        let mut stand_ins = StandIns::new(&terms.own_folder, terms.skips_withheld)?;
        let mut start = |sandbox: &Self| {
            let mut setup = Setup::new(sandbox, &plan, &mut stand_ins)?;
            setup.orders.command = command.to_vec();
            setup.orders.environment = environment.clone();
            setup.orders.folder = folder.into();
            sandbox.start(setup)
        };
        let (mut started, mut inside) = match start(self) {
            // Some file systems can't be part of an overlay, and only trying tells.
            Err(_) if self.bubblewrap_overlays && !terms.caches.is_empty() => {
                start(&Self { bubblewrap_overlays: false, ..self.clone() })?
            }
            started => started?,
        };
        // Each connection that is carried takes two. The command keeps the limit that it was started with.
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        let scratch = Scratch::hold(&plan, &inside.view);
        supervisor.started(crate::Running(inside.running.clone()));
        let listener = started.release()?;

        let parts = (&mut stand_ins, &mut inside);
        let mut observer = Observer::new((self, terms, &plan), parts, (&started.channel, listener), supervisor);
        let followed = observer.follow();
        let mut ended = Ended { code: KILLED, ..Ended::default() };
        ended.obstacles.extend(std::mem::take(&mut observer.obstacles));
        // Until the command is gone, since its calls fail once nobody listens for them.
        let _listener = observer.into_listener();
        match followed {
            Ok(None) => match started.channel.receive() {
                Ok(Report::Ended { code, left_running }) => (ended.code, ended.left_running) = (code, left_running),
                Ok(Report::Failed(why)) => return Err(io::Error::other(why)),
                _ => {}
            },
            Ok(Some(Stopped::TimedOut)) => (ended.code, ended.stopped) = (TIMED_OUT, Some(Stopped::TimedOut)),
            Ok(stopped) => ended.stopped = stopped,
            Err(_) => {}
        }
        // The command may have run, so this is no error. A process that is slow to die is already doomed.
        if inside.running.end().is_ok() {
            ended.leftovers = scratch.collect(&plan, terms);
        }
        supervisor.tick();
        Ok(ended)
    }

    fn start(&self, mut setup: Setup) -> io::Result<(Started, Inside)> {
        let (ours, theirs) = UnixStream::pair()?;
        rustix::net::sockopt::set_socket_passcred(&ours, true)?;
        let mut started = Started { bubblewrap: setup.spawn(self, theirs)?, channel: Channel::new(ours) };
        let left_to_joiner = setup.orders.steps.take_if(|_| self.mounter == Mounter::Joiner);
        match started.channel.send(&setup.orders, &[]).and_then(|()| started.channel.receive()) {
            Ok(Report::Ready) => {}
            Ok(Report::Failed(why)) => return Err(io::Error::other(why)),
            _ => return Err(io::Error::other(started.complaint())),
        }
        let running = Running::of(started.channel.sender.ok_or(io::ErrorKind::UnexpectedEof)?)?;
        let [root, mounts, network, relay, stub] = started.channel.descriptors()?;
        if let Some(steps) = left_to_joiner {
            self.join(mounts.as_fd(), &Task::Finish(steps))?;
        }
        Ok((started, Inside { running, view: View(root), mounts, network: Network::new(network, relay, stub)? }))
    }
}

impl Started {
    /// Hands over this process's standard streams, which is also the word to start.
    fn release(&mut self) -> io::Result<Listener> {
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        self.channel.send(&Control::Start, &[input.as_fd(), output.as_fd(), errors.as_fd()])?;
        match self.channel.receive()? {
            Report::Observed => self.channel.descriptors().map(|[listener]| Listener(listener)),
            Report::Failed(why) => Err(io::Error::other(why)),
            _ => Err(io::Error::other(self.complaint())),
        }
    }

    fn complaint(&mut self) -> String {
        let _ = self.channel.socket().shutdown(std::net::Shutdown::Both);
        let said = self.bubblewrap.stderr.take().and_then(|errors| io::read_to_string(errors).ok());
        let said = said.unwrap_or_default().trim().to_owned();
        if said.is_empty() { "the sandbox's helper did not answer".to_owned() } else { said }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // The helper leaves when the channel closes, and bubblewrap after everything inside.
        let _ = self.channel.socket().shutdown(std::net::Shutdown::Both);
        let _ = self.bubblewrap.wait();
    }
}
