//! Carries a confined command's connections to the hosts that its caller allows.
//!
//! The command's DNS queries get made-up addresses, so that no query leaves the machine, and each connection tells
//! which name it is for. Only an allowed name is resolved, and only the addresses that were checked are dialled.

mod dial;
mod greeting;
mod listeners;
mod names;
mod proxy;
mod relay;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use interlock_types::{Endpoint, Host};

use self::dial::Way;
pub use self::greeting::{Protocol, check_greeting};
pub use self::listeners::{Listener, listener};
use self::names::Names;
use self::proxy::Proxies;
use self::relay::{Connection, Shared};

/// Past this many different ones, a command is scanning, and each would cost a review.
pub const MAX_TARGETS: usize = 64;

/// A target that the command wants to reach.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    /// It always has a port.
    pub target: Endpoint,
    /// The allowed name that led to it, if it is an address of this machine or of a private network.
    pub reached_by: Option<String>,
}

/// What came of a command's connections.
#[derive(Debug, Default)]
pub struct Traffic {
    /// The targets that it was connected to.
    pub reached: BTreeSet<Endpoint>,
    /// Those to which it sent something.
    pub spoken_to: BTreeSet<Endpoint>,
    /// Why the broker itself cut or could not make a connection that was allowed.
    pub faults: BTreeMap<Endpoint, String>,
}

/// One command's way out.
pub struct Broker {
    names: Names,
    proxies: Arc<Proxies>,
    /// `None` for a target that was refused.
    ways: HashMap<Endpoint, Option<Way>>,
    shared: Arc<Shared>,
}

impl Broker {
    /// `variable` gives the person's own environment, for their proxy. `own_name` is this machine's.
    pub fn new(variable: &dyn Fn(&str) -> Option<String>, own_name: &str) -> Self {
        let (names, proxies) = (Names::new(own_name), Arc::new(Proxies::new(variable)));
        Self { names, proxies, ways: HashMap::new(), shared: Arc::default() }
    }

    /// The answer to a DNS query. It asks nobody.
    pub fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        self.names.answer(query)
    }

    /// Gets ready to carry a connection to `address`. `ask` is called once for each new target.
    ///
    /// An error is what the command's own call should fail with. Nothing is sent to a target that was refused.
    pub fn open(
        &mut self,
        address: SocketAddr,
        ask: &mut dyn FnMut(&Question) -> bool,
    ) -> io::Result<impl FnOnce(TcpStream) + use<>> {
        let host = self.names.host_at(address.ip()).ok_or(ErrorKind::HostUnreachable)?;
        let target = Endpoint { host, port: Some(address.port()) };
        let is_new = !self.ways.contains_key(&target);
        if is_new {
            let way = self.decide(&target, ask)?;
            self.ways.insert(target.clone(), way);
        }
        let mut way = self.ways.get(&target).cloned().flatten().ok_or(ErrorKind::ConnectionRefused)?;
        if target.host == Host::Local {
            // A server may listen on only one of the loopback addresses.
            way = Way::Direct(vec![address]);
        }
        let slot = self.shared.slot(&target)?;
        // A failure is then the command's to see. Later ones are dialled aside, so that they hold up nothing.
        let is_unproven = || target.host == Host::Local || !self.shared.traffic.lock().reached.contains(&target);
        let server = match &way {
            Way::Direct(addresses) if is_unproven() => Some(dial::direct(addresses)?),
            _ => None,
        };
        let connection = Connection { target, way, server, proxies: self.proxies.clone(), slot };
        Ok(move |client| connection.carry(client))
    }

    fn decide(&self, target: &Endpoint, ask: &mut dyn FnMut(&Question) -> bool) -> io::Result<Option<Way>> {
        let port = target.port.unwrap_or_default();
        if target.host == Host::Local && listeners::socket_at(port).is_none() {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        if self.ways.len() >= MAX_TARGETS {
            self.shared.fault(target, format!("one command may reach at most {MAX_TARGETS} hosts and ports"));
            return Err(ErrorKind::ConnectionRefused.into());
        }
        if !ask(&Question { target: target.clone(), reached_by: None }) {
            return Ok(None);
        }
        let name = match &target.host {
            Host::Local => return Ok(Some(Way::Direct(Vec::new()))),
            _ if self.proxies.serves(target) => return Ok(Some(Way::Proxy)),
            Host::Address(address) => return Ok(Some(Way::Direct(vec![SocketAddr::new(*address, port)]))),
            Host::Name(name) | Host::Below(name) => name,
        };
        let addresses = dial::resolve(name, port).inspect_err(|_| self.shared.fault(target, "no such host".into()))?;
        let (private, public): (Vec<_>, Vec<_>) = addresses.into_iter().partition(|it| is_private(it.ip()));
        let Some(first) = private.first().filter(|_| public.is_empty()) else { return Ok(Some(Way::Direct(public))) };
        let host = Host::from(first.ip());
        let same = private.iter().copied().filter(|it| Host::from(it.ip()) == host).collect();
        let question = Question { target: Endpoint { host, port: Some(port) }, reached_by: Some(name.clone()) };
        Ok(ask(&question).then_some(Way::Direct(same)))
    }

    /// For when the command has ended. What it sent last gets a moment to leave.
    pub fn finish(self) -> Traffic {
        self.shared.wait_until_sent(Duration::from_secs(2));
        std::mem::take(&mut self.shared.traffic.lock())
    }
}

/// Whether an address is this machine's, a private network's, or otherwise not one of the internet's.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let [first, second, third, _] = address.octets();
            // "This network", carriers' and overlay networks, protocol assignments, multicast and reserved.
            address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || matches!((first, second, third), (0 | 224.., ..) | (100, 64..128, _) | (192, 0, 0))
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 hold an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_private(std::net::Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => first & 0xe000 != 0x2000,
        },
    }
}

#[test]
fn addresses_that_are_not_the_internets_are_private() {
    for address in ["127.0.0.2", "10.1.2.3", "169.254.0.1", "100.100.1.1", "0.0.0.0", "::1", "fd00::1", "fe80::1"] {
        assert!(is_private(address.parse().unwrap()), "{address}");
    }
    for (address, expected) in
        [("::ffff:192.168.0.1", true), ("64:ff9b::a00:1", true), ("192.0.2.1", false), ("2001:db8::1", false)]
    {
        assert_eq!(is_private(address.parse().unwrap()), expected, "{address}");
    }
}
