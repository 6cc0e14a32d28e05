//! A command's connections. Its own go on untouched, and the others are the supervisor's to carry or to refuse.
//!
//! The command never gets a socket of the host's network. Its own is connected to a listener in its namespace.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketType, sockopt};

use super::calls::Call;
use super::thread::Thread;
use super::{Answer, Observer};
use crate::linux::joiner::{DNS_PORT, Task};
use crate::linux::kernel;
use crate::linux::landlock::GUARDS_SOCKETS;
use crate::{Barrier, Supervisor};

/// Each is held open, so that no other file gets its number.
const MOST_SOCKET_FILES: usize = 256;
/// For a connection on loopback to arrive.
const ARRIVAL: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

pub(in crate::linux) struct Network {
    namespace: OwnedFd,
    relay: TcpListener,
    stub: UdpSocket,
    has_tried_dns_port: bool,
    own_ports: HashSet<u16>,
    own_files: std::collections::VecDeque<File>,
}

pub(super) enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    Other,
}

impl Address {
    /// The second and third arguments of `bind` or `connect`.
    pub(super) fn read(thread: &Thread) -> io::Result<Vec<u8>> {
        thread.read(thread.argument(1), (thread.argument(2) as u32 as usize).min(size_of::<libc::sockaddr_storage>()))
    }

    pub(super) fn parse(bytes: &[u8]) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk() else { return Self::Other };
        let with_port = |ip: IpAddr| Some(SocketAddr::new(ip, u16::from_be_bytes(*rest.first_chunk()?)));
        let internet = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => rest.get(2..).and_then(<[u8]>::first_chunk::<4>).and_then(|ip| with_port((*ip).into())),
            libc::AF_INET6 => rest.get(6..).and_then(<[u8]>::first_chunk::<16>).and_then(|ip| with_port((*ip).into())),
            libc::AF_UNIX => {
                let path = rest.split(|byte| *byte == 0).next().filter(|path| !path.is_empty());
                return path.map_or(Self::Other, |path| Self::Path(OsStr::from_bytes(path).into()));
            }
            _ => None,
        };
        internet.map_or(Self::Other, Self::Internet)
    }
}

fn is_local(address: SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    ip.is_loopback() || ip.is_unspecified()
}

fn error_number(result: io::Result<()>) -> i32 {
    let Err(error) = result else { return 0 };
    error.raw_os_error().unwrap_or(match error.kind() {
        io::ErrorKind::TimedOut => libc::ETIMEDOUT,
        io::ErrorKind::HostUnreachable => libc::EHOSTUNREACH,
        _ => libc::ECONNREFUSED,
    })
}

fn port_of(socket: &OwnedFd) -> Option<u16> {
    Some(SocketAddr::try_from(net::getsockname(socket).ok()?).ok()?.port())
}

/// Connects to a port of the sandbox's loopback, in the way that the socket's family allows.
fn redirect(socket: &OwnedFd, asked: SocketAddr, port: u16) -> Result<(), Errno> {
    let ip: IpAddr = match asked {
        SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
        SocketAddr::V6(_) if sockopt::ipv6_v6only(socket)? => Ipv6Addr::LOCALHOST.into(),
        SocketAddr::V6(_) => Ipv4Addr::LOCALHOST.to_ipv6_mapped().into(),
    };
    net::connect(socket, &SocketAddr::new(ip, port))
}

impl Network {
    pub(in crate::linux) fn new(namespace: OwnedFd, relay: OwnedFd, stub: OwnedFd) -> io::Result<Self> {
        let (relay, stub) = (TcpListener::from(relay), UdpSocket::from(stub));
        relay.set_nonblocking(true)?;
        stub.set_nonblocking(true)?;
        let (own_ports, own_files) = Default::default();
        Ok(Self { namespace, relay, stub, has_tried_dns_port: false, own_ports, own_files })
    }

    pub(super) fn queries(&self) -> BorrowedFd<'_> {
        self.stub.as_fd()
    }

    pub(super) fn answer_query(&self, supervisor: &mut dyn Supervisor) {
        let mut query = [0; 1500];
        if let Ok((length, client)) = self.stub.recv_from(&mut query)
            && let Some(answer) = query.get(..length).and_then(|query| supervisor.resolves(query))
        {
            // The client asks again.
            let _ = self.stub.send_to(&answer, client);
        }
    }

    /// The far end of the connection from this port. Any other is of the command's own making, and is dropped.
    fn accept(&self, port: Option<u16>) -> io::Result<TcpStream> {
        while poll(&mut [PollFd::new(&self.relay, PollFlags::IN)], Some(&ARRIVAL))? > 0 {
            match self.relay.accept() {
                Ok((stream, peer)) if Some(peer.port()) == port => return Ok(stream),
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                _ => {}
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    fn owns(&self, file: &File) -> bool {
        let id = |file: &File| file.metadata().ok().map(|status| (status.dev(), status.ino()));
        self.own_files.iter().any(|own| id(own) == id(file))
    }
}

impl Observer<'_> {
    /// Notes a server of the command's own, or gets ready for its first DNS query.
    pub(super) fn prepare(&mut self, thread: &Thread, call: Call) -> Answer {
        let network = &mut self.inside.network;
        if matches!(call, Call::Socket) {
            let is_internet = [libc::AF_INET, libc::AF_INET6].contains(&(thread.argument(0) as i32));
            // Without that port, a resolver is served only if it connects its socket, as glibc's and Go's do.
            if is_internet
                && !std::mem::replace(&mut network.has_tried_dns_port, true)
                && let Ok([stub]) =
                    self.sandbox.join(network.namespace.as_fd(), &Task::BindDns).and_then(|mut it| it.descriptors())
                && rustix::io::ioctl_fionbio(&stub, true).is_ok()
            {
                network.stub = stub.into();
            }
        } else if let Ok(socket) = thread.socket() {
            if sockopt::socket_domain(&socket) == Ok(AddressFamily::UNIX) {
                network.own_files.extend(kernel::file_of(socket.as_fd()).map(File::from));
                if network.own_files.len() > MOST_SOCKET_FILES {
                    network.own_files.pop_front();
                }
            } else {
                // One that was never bound gets its port only by listening.
                if port_of(&socket) == Some(0) {
                    let _ = net::listen(&socket, thread.argument(1) as i32);
                }
                network.own_ports.extend(port_of(&socket));
            }
        }
        Answer::GoOn
    }

    pub(super) fn connect(&mut self, thread: &Thread, id: u64) -> Answer {
        self.try_to_connect(thread, id).unwrap_or_else(|error| Answer::Return(error_number(Err(error))))
    }

    fn try_to_connect(&mut self, thread: &Thread, id: u64) -> io::Result<Answer> {
        let (bytes, socket) = (Address::read(thread)?, thread.socket()?);
        let is_stream = sockopt::socket_type(&socket)? != SocketType::DGRAM;
        let network = &self.inside.network;
        let mut file = None;
        match Address::parse(&bytes) {
            Address::Internet(address) if !is_stream => {
                if is_local(address) && address.port() == DNS_PORT {
                    let redirected = redirect(&socket, address, network.stub.local_addr()?.port());
                    return Ok(Answer::Return(error_number(redirected.map_err(Into::into))));
                }
            }
            Address::Internet(address) => {
                let is_own = is_local(address) && network.own_ports.contains(&address.port());
                // Some programs call again to learn how the first call went.
                if !is_own && net::getpeername(&socket).is_err() {
                    return self.relay(&socket, address);
                }
            }
            Address::Path(path) => {
                let path = thread.located(libc::AT_FDCWD, path)?;
                let found = self.inside.view.find(Some(thread), &path, true)?.ok_or(Errno::NOENT)?;
                file = Some(self.socket_file(&found.real, is_stream)?);
            }
            Address::Other => {}
        }
        if self.sandbox.landlock_abi >= GUARDS_SOCKETS {
            return Ok(Answer::GoOn);
        }
        // Nothing else keeps it from the host's unix sockets, so the call must not read its arguments again.
        let listener = self.listener.clone();
        std::thread::Builder::new().spawn(move || {
            let connected = match file {
                Some(file) => SocketAddrUnix::new(format!("/proc/self/fd/{}", file.as_raw_fd()))
                    .and_then(|address| net::connect(&socket, &address))
                    .map_err(Into::into),
                None => kernel::connect(socket.as_fd(), &bytes),
            };
            listener.answer(id, Some(error_number(connected)));
        })?;
        Ok(Answer::Later)
    }

    /// Only one that the command listens on itself. A datagram socket does not listen, and needs no connection either.
    fn socket_file(&mut self, real: &Path, is_stream: bool) -> io::Result<File> {
        let file = self.inside.view.open(real);
        if !is_stream || file.as_ref().is_ok_and(|file| self.inside.network.owns(file)) {
            return file;
        }
        let is_socket = |status: std::fs::Metadata| std::os::unix::fs::FileTypeExt::is_socket(&status.file_type());
        if !self.is_own(real) && real.metadata().is_ok_and(is_socket) {
            self.note(Barrier::Socket, real);
        }
        file.and(Err(Errno::CONNREFUSED.into()))
    }

    fn relay(&mut self, socket: &OwnedFd, address: SocketAddr) -> io::Result<Answer> {
        let plain = SocketAddr::new(address.ip().to_canonical(), address.port());
        let carry = self.supervisor.connects(plain, &self.freezer)?;
        let network = &self.inside.network;
        let connected = redirect(socket, address, network.relay.local_addr()?.port());
        if let Ok(()) | Err(Errno::INPROGRESS) = connected {
            carry(network.accept(port_of(socket))?);
        }
        Ok(Answer::Return(error_number(connected.map_err(Into::into))))
    }
}
