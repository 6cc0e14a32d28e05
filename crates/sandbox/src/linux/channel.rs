//! What the caller and its helpers tell each other, over a socket that the command never gets.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::io::retry_on_intr;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MOST_DESCRIPTORS: usize = 5;

/// Paths are `OsString`s here, since JSON refuses a `PathBuf` that is not UTF-8.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Orders {
    pub(super) command: Vec<OsString>,
    pub(super) environment: Vec<(OsString, OsString)>,
    pub(super) folder: OsString,
    pub(super) landlock_abi: i32,
    pub(super) writable: Vec<OsString>,
    /// What bubblewrap should have mounted, each with its device and inode where those are known.
    pub(super) expected: Vec<(OsString, Option<(u64, u64)>)>,
    /// The mounts left to the helper, if it may mount at all.
    pub(super) steps: Option<Steps>,
}

pub(super) type Steps = Vec<(OsString, Step)>;

#[derive(Serialize, Deserialize)]
pub(super) enum Step {
    /// Keeps these folders below a writable one from being renamed or removed.
    Pin(Vec<OsString>),
    Protect,
    Close,
    /// Shows the stand-in of this name.
    Withhold(String),
    /// Lays a cache's own folder, which is staged at this path, over the real one.
    Overlay {
        own: OsString,
        must_be_writable: bool,
    },
}

/// The caller's words to the helper, after its orders.
#[derive(Serialize, Deserialize)]
pub(super) enum Control {
    /// With the standard streams.
    Start,
    Freeze,
    Thaw,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    /// With its root, its mount and network namespaces, a TCP listener and a UDP socket.
    Ready,
    /// With the listener for the command's system calls.
    Observed,
    Failed(String),
    Ended {
        code: u8,
        left_running: Vec<String>,
    },
}

pub(super) struct Channel {
    socket: UnixStream,
    unread: Vec<u8>,
    descriptors: Vec<OwnedFd>,
    /// The process that last sent something, by its number outside the sandbox.
    pub(super) sender: Option<i32>,
}

impl Channel {
    pub(super) fn new(socket: UnixStream) -> Self {
        Self { socket, unread: Vec::new(), descriptors: Vec::new(), sender: None }
    }

    pub(super) fn socket(&self) -> &UnixStream {
        &self.socket
    }

    pub(super) fn send(&self, message: &impl Serialize, descriptors: &[BorrowedFd]) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut extras = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            extras.push(SendAncillaryMessage::ScmRights(descriptors));
        }
        let mut rest = line.as_slice();
        while !rest.is_empty() {
            let sent =
                retry_on_intr(|| net::sendmsg(&self.socket, &[IoSlice::new(rest)], &mut extras, SendFlags::NOSIGNAL))?;
            extras.clear();
            rest = rest.split_at(sent).1;
        }
        Ok(())
    }

    /// Whether part of a message has been read from the socket already.
    pub(super) fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    pub(super) fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                return Ok(serde_json::from_slice(self.unread.drain(..=end).as_slice())?);
            }
            self.read_more()?;
        }
    }

    /// Those that came with the last message.
    pub(super) fn descriptors<const N: usize>(&mut self) -> io::Result<[OwnedFd; N]> {
        std::mem::take(&mut self.descriptors).try_into().map_err(|_| io::Error::other("descriptors did not arrive"))
    }

    fn read_more(&mut self) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS), ScmCredentials(1))];
        let (mut extras, mut bytes) = (RecvAncillaryBuffer::new(&mut space), vec![0; 64 << 10]);
        let received = retry_on_intr(|| {
            net::recvmsg(&self.socket, &mut [IoSliceMut::new(&mut bytes)], &mut extras, RecvFlags::CMSG_CLOEXEC)
        })?;
        if received.bytes == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for extra in extras.drain() {
            match extra {
                RecvAncillaryMessage::ScmRights(descriptors) => self.descriptors.extend(descriptors),
                RecvAncillaryMessage::ScmCredentials(sender) => self.sender = Some(sender.pid.as_raw_nonzero().get()),
                _ => {}
            }
        }
        bytes.truncate(received.bytes);
        self.unread.append(&mut bytes);
        Ok(())
    }
}
