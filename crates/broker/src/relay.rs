//! Moves one connection's bytes, with a thread and a fixed buffer for each direction.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use interlock_types::{Endpoint, Host};
use parking_lot::{Condvar, Mutex};

use crate::Traffic;
use crate::dial::{self, Way};
use crate::greeting::{Protocol, check_greeting};
use crate::proxy::Proxies;

pub(crate) const MAX_CONNECTIONS: usize = 1_024;
const BUFFER_BYTES: usize = 64 << 10;
const STACK_BYTES: usize = 256 << 10;
/// A client that says nothing for so long waits for the server to speak first, as those of SMTP and MySQL do.
const SILENCE: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) traffic: Mutex<Traffic>,
    /// How many connections are open, and how many of those may still send.
    counts: Mutex<(usize, usize)>,
    has_sent: Condvar,
}

/// One connection's share of the limit.
pub(crate) struct Slot(Arc<Shared>);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.counts.lock().0 -= 1;
    }
}

impl Shared {
    pub(crate) fn slot(self: &Arc<Self>, target: &Endpoint) -> io::Result<Slot> {
        let (open, _) = &mut *self.counts.lock();
        if *open >= MAX_CONNECTIONS {
            self.fault(target, format!("one command may have at most {MAX_CONNECTIONS} connections open"));
            return Err(ErrorKind::ConnectionRefused.into());
        }
        *open += 1;
        Ok(Slot(self.clone()))
    }

    pub(crate) fn fault(&self, target: &Endpoint, why: String) {
        let faults = &mut self.traffic.lock().faults;
        if faults.len() <= crate::MAX_TARGETS {
            faults.entry(target.clone()).or_insert(why);
        }
    }

    pub(crate) fn wait_until_sent(&self, limit: Duration) {
        self.has_sent.wait_while_until(&mut self.counts.lock(), |(_, sending)| *sending > 0, Instant::now() + limit);
    }

    fn count_sender(&self, change: isize) {
        let (_, sending) = &mut *self.counts.lock();
        *sending = sending.saturating_add_signed(change);
        self.has_sent.notify_all();
    }
}

pub(crate) struct Connection {
    pub(crate) target: Endpoint,
    pub(crate) way: Way,
    /// If it has been dialled already.
    pub(crate) server: Option<TcpStream>,
    pub(crate) proxies: Arc<Proxies>,
    pub(crate) slot: Slot,
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<thread::JoinHandle<()>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work)
}

/// Passes on the end of the stream too. If either side fails, both are closed.
fn pump(mut from: &TcpStream, mut to: &TcpStream) {
    let mut buffered = io::BufReader::with_capacity(BUFFER_BYTES, &mut from);
    if io::copy(&mut buffered, &mut to).and_then(|_| to.shutdown(Shutdown::Write)).is_err() {
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    }
}

impl Connection {
    pub(crate) fn carry(mut self, client: TcpStream) {
        let shared = self.slot.0.clone();
        shared.count_sender(1);
        let spawned = spawn(move || {
            let mut downstream = None;
            if let Err(error) = self.send(&client, &mut downstream) {
                // The others are the client's or the server's own doing.
                if error.kind() == ErrorKind::Other {
                    self.slot.0.fault(&self.target, error.to_string());
                }
                let _ = (client.shutdown(Shutdown::Both), self.server.as_ref().map(|it| it.shutdown(Shutdown::Both)));
            }
            self.slot.0.count_sender(-1);
            downstream.map(thread::JoinHandle::join);
        });
        if spawned.is_err() {
            shared.count_sender(-1);
        }
    }

    /// Returns once the client has sent all that it will.
    fn send(&mut self, client: &TcpStream, downstream: &mut Option<thread::JoinHandle<()>>) -> io::Result<()> {
        client.set_nodelay(true)?;
        let (mut greeting, mut forwarder) = (Vec::new(), None);
        let server = match (self.server.take(), &self.way) {
            (Some(server), _) => server,
            (None, Way::Direct(addresses)) => dial::direct(addresses)?,
            (None, Way::Proxy) => {
                client.set_read_timeout(Some(SILENCE).filter(|_| !matches!(self.target.port, Some(80 | 443))))?;
                let protocol = match self.greet(client, &mut greeting) {
                    Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => None,
                    protocol => Some(protocol?),
                };
                client.set_read_timeout(None)?;
                match protocol {
                    Some(Protocol::Http) => {
                        forwarder.insert(self.proxies.connect("http", &self.target)?).stream.try_clone()?
                    }
                    _ => self.proxies.connect("https", &self.target)?.tunnel(&self.target)?,
                }
            }
        };
        self.slot.0.traffic.lock().reached.insert(self.target.clone());
        let (from, to) = (server.try_clone()?, client.try_clone()?);
        self.server = Some(server.try_clone()?);
        *downstream = Some(spawn(move || pump(&from, &to))?);

        self.greet(client, &mut greeting)?;
        self.slot.0.traffic.lock().spoken_to.insert(self.target.clone());
        if let Some(mut proxy) = forwarder {
            return proxy.forward(&self.target, &greeting, client);
        }
        (&server).write_all(&greeting)?;
        pump(client, &server);
        Ok(())
    }

    /// Reads on until the client's first message can be checked.
    fn greet(&self, mut client: &TcpStream, greeting: &mut Vec<u8>) -> io::Result<Protocol> {
        let is_checked = matches!(self.target.host, Host::Name(_)) || matches!(self.way, Way::Proxy);
        let mut block = vec![0; 4 << 10];
        loop {
            if !greeting.is_empty() {
                let checked =
                    if is_checked { check_greeting(greeting, &self.target) } else { Ok(Some(Protocol::Other)) };
                if let Some(protocol) = checked.map_err(io::Error::other)? {
                    return Ok(protocol);
                }
            }
            match client.read(&mut block)? {
                // It has closed its side, and may still be listening.
                0 if greeting.is_empty() && self.server.is_some() => return Ok(Protocol::Other),
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                length => greeting.extend(block.iter().take(length)),
            }
        }
    }
}
