//! The socket between a gate and its wrappers. It is abstract, so no confined command can see it.
//!
//! Anyone on the machine can use such a name, so each end checks that the other is the same user.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
pub(super) use system::{Listener, connect, machine_name};
use tokio::io::{AsyncWriteExt, BufReader, Lines, ReadHalf, WriteHalf};

/// The gate's end of a wrapper's connection. Each message is a line of JSON.
pub(super) struct Connection {
    lines: Lines<BufReader<ReadHalf<system::Stream>>>,
    writer: WriteHalf<system::Stream>,
}

impl Connection {
    #[cfg(target_os = "linux")]
    fn new(stream: system::Stream) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self { lines: tokio::io::AsyncBufReadExt::lines(BufReader::new(reader)), writer }
    }

    /// `None` once the wrapper has gone. Dropping the future loses nothing.
    pub(super) async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.lines.next_line().await.ok()??).ok()
    }

    pub(super) async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.writer.write_all((serde_json::to_string(message)? + "\n").as_bytes()).await
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io;
    use std::os::fd::AsFd;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixStream};

    use super::Connection;

    pub(super) type Stream = tokio::net::UnixStream;

    fn check_peer(stream: impl AsFd) -> io::Result<()> {
        let is_own = rustix::net::sockopt::socket_peercred(stream)?.uid == rustix::process::geteuid();
        if is_own { Ok(()) } else { Err(io::Error::other("another user holds the gate's socket")) }
    }

    pub(in crate::command) struct Listener(tokio::net::UnixListener);

    impl Listener {
        pub(in crate::command) fn bind(name: &str) -> io::Result<Self> {
            tokio::net::UnixListener::bind(format!("\0{name}")).map(Self)
        }

        pub(in crate::command) async fn accept(&self) -> io::Result<Connection> {
            let (stream, _) = self.0.accept().await?;
            check_peer(&stream).map(|()| Connection::new(stream))
        }
    }

    pub(in crate::command) fn machine_name() -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }

    /// The two directions of a connection.
    pub(in crate::command) fn connect(name: &str) -> io::Result<(UnixStream, UnixStream)> {
        let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?;
        check_peer(&stream)?;
        Ok((stream.try_clone()?, stream))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;

    pub(super) type Stream = tokio::io::DuplexStream;

    pub(in crate::command) enum Listener {}

    impl Listener {
        pub(in crate::command) fn bind(_: &str) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub(in crate::command) async fn accept(&self) -> io::Result<super::Connection> {
            match *self {}
        }
    }

    pub(in crate::command) fn machine_name() -> String {
        String::new()
    }

    pub(in crate::command) fn connect(_: &str) -> io::Result<(io::Empty, io::Empty)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
