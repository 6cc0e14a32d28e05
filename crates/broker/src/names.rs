//! Answers DNS queries with an address of our own for each name.

use std::net::{IpAddr, Ipv4Addr};

use interlock_types::Host;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

/// 198.18.0.0/15 is set aside for benchmarks, so no real host has such an address.
const FIRST: u32 = Ipv4Addr::new(198, 18, 0, 1).to_bits();
const MAX_NAMES: usize = 4_096;
const LIFETIME_SECONDS: u32 = 3_600;

pub(crate) struct Names {
    own: Option<Host>,
    /// Each has the address of its position.
    given: Vec<Host>,
}

impl Names {
    pub(crate) fn new(own_name: &str) -> Self {
        Self { own: Host::parse(own_name), given: Vec::new() }
    }

    /// `None` for an address of ours that was never given out.
    pub(crate) fn host_at(&self, address: IpAddr) -> Option<Host> {
        match address.to_canonical() {
            IpAddr::V4(address) if matches!(address.octets(), [198, 18 | 19, ..]) => {
                self.given.get(address.to_bits().checked_sub(FIRST)? as usize).cloned()
            }
            address => Some(address.into()),
        }
    }

    pub(crate) fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let query = Packet::parse(query).ok().filter(|query| !query.has_flags(PacketFlag::RESPONSE))?;
        let [question] = query.questions.as_slice() else { return None };
        let mut reply = Packet::new_reply(query.id());
        reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
        reply.questions.push(question.clone());
        // A dot inside a label would make two names of one.
        let labels = question.qname.as_bytes().map(|it| str::from_utf8(it).ok().filter(|label| !label.contains('.')));
        let host = labels.collect::<Option<Vec<_>>>().and_then(|labels| Host::parse(&labels.join(".")));
        match host.and_then(|host| self.address_of(host)) {
            None => *reply.rcode_mut() = RCODE::NameError,
            Some(address) if question.qtype == QTYPE::TYPE(TYPE::A) => {
                let data = RData::A(address.into());
                reply.answers.push(ResourceRecord::new(question.qname.clone(), CLASS::IN, LIFETIME_SECONDS, data));
            }
            Some(_) => {}
        }
        reply.build_bytes_vec().ok()
    }

    fn address_of(&mut self, host: Host) -> Option<Ipv4Addr> {
        match &host {
            _ if host == Host::Local || self.own.as_ref() == Some(&host) => return Some(Ipv4Addr::LOCALHOST),
            // Tests use the first for a name that is sure not to exist. The second asks for an address's name.
            Host::Name(name) if !matches!(name.rsplit('.').next(), Some("invalid" | "arpa")) => {}
            _ => return None,
        }
        let position = self.given.iter().position(|given| *given == host).or_else(|| {
            (self.given.len() < MAX_NAMES).then(|| {
                self.given.push(host);
                self.given.len() - 1
            })
        })?;
        Some(Ipv4Addr::from_bits(FIRST + position as u32))
    }
}
