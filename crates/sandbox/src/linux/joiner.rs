//! A short-lived process that enters a sandbox's namespaces from outside, where their owner has every capability.
//!
//! It mounts where the helper may not or no longer can, and binds the one low port that is needed inside.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use nix::sched::{CloneFlags, setns};
use serde::{Deserialize, Serialize};

use super::channel::{Channel, Steps};
use super::{Mounter, Sandbox, kernel, mounts};

pub(super) const ARGUMENT: &str = "join";
pub(super) const DNS_PORT: u16 = 53;

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// All the mounts that bubblewrap left.
    Finish(Steps),
    /// More masks, for a command that is running.
    Mask(Steps),
    BindDns,
}

impl Sandbox {
    /// Gives the channel, which holds any descriptor that the task made.
    pub(super) fn join(&self, namespace: BorrowedFd, task: &Task) -> io::Result<Channel> {
        if self.mounter == Mounter::Bubblewrap {
            return Err(io::Error::other("this machine lets nothing enter a sandbox"));
        }
        let (ours, theirs) = UnixStream::pair()?;
        let mut joiner = Command::new(&self.helper)
            .args(&self.helper_arguments)
            .arg(ARGUMENT)
            .env_clear()
            .current_dir("/")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut channel = Channel::new(ours);
        let done = channel.send(task, &[namespace]).and_then(|()| channel.receive::<Result<(), String>>());
        joiner.wait()?;
        done?.map_err(io::Error::other).map(|()| channel)
    }
}

/// The joiner's side.
pub(super) fn serve() -> io::Result<()> {
    let mut channel = Channel::new(io::stdin().as_fd().try_clone_to_owned()?.into());
    let (task, [namespace]) = (channel.receive()?, channel.descriptors()?);
    match perform(&task, &namespace) {
        Ok(made) => channel.send(&Ok::<_, String>(()), &Vec::from_iter(made.as_ref().map(AsFd::as_fd))),
        Err(error) => channel.send(&Err::<(), _>(error.to_string()), &[]),
    }
}

fn perform(task: &Task, namespace: &OwnedFd) -> io::Result<Option<UdpSocket>> {
    // The sandbox's own `/proc` has no entry for this process.
    let descriptors = File::open(mounts::DESCRIPTORS)?;
    setns(kernel::owner_of(namespace.as_fd())?, CloneFlags::CLONE_NEWUSER)?;
    setns(namespace, CloneFlags::empty())?;
    rustix::process::fchdir(descriptors)?;
    match task {
        Task::Finish(steps) => mounts::finish(steps).map(|()| None),
        Task::Mask(steps) => mounts::take(steps).map(|()| None),
        Task::BindDns => UdpSocket::bind((Ipv4Addr::LOCALHOST, DNS_PORT)).map(Some),
    }
}
