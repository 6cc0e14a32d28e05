//! Connects to a target that was allowed.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

/// For all of a host's addresses together.
const PATIENCE: Duration = Duration::from_secs(20);
const MAX_ADDRESSES: usize = 4;

#[derive(Clone)]
pub(crate) enum Way {
    /// The addresses that were checked. The name is never resolved again.
    Direct(Vec<SocketAddr>),
    /// The person's proxy resolves the name.
    Proxy,
}

pub(crate) fn resolve(name: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    Ok((name, port).to_socket_addrs().map_err(|_| ErrorKind::HostUnreachable)?.collect())
}

pub(crate) fn direct(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    // The command was given an IPv4 address, and a broken IPv6 route only hangs.
    let mut addresses = addresses.to_vec();
    addresses.sort_by_key(SocketAddr::is_ipv6);
    addresses.truncate(MAX_ADDRESSES);
    let mut fault = ErrorKind::HostUnreachable.into();
    for address in &addresses {
        match TcpStream::connect_timeout(address, PATIENCE / addresses.len() as u32) {
            Ok(server) => return server.set_nodelay(true).map(|()| server),
            Err(error) => fault = error,
        }
    }
    Err(fault)
}
