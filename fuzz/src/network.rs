//! What a confined command sends the broker: DNS queries, first messages and names. Nothing is dialled.

use interlock_broker::{Broker, Protocol, check_greeting};
use interlock_types::{Endpoint, Host, Right};

pub fn check(bytes: &[u8]) {
    if let Some(reply) = Broker::new(&|_| None, "own").answer(bytes) {
        assert_eq!(reply[..2], bytes[..2]);
        assert!(reply.len() <= 1_024);
    }
    let accepts = |name| {
        let target = Endpoint { host: Host::parse(name).unwrap(), port: Some(443) };
        check_greeting(bytes, &target).ok().flatten()
    };
    // One greeting is for one host, unless it is HTTP that names none.
    match (accepts("a.test"), accepts("b.test")) {
        (Some(Protocol::Http), Some(_)) => {
            let head = String::from_utf8_lossy(bytes).trim_start().replace('\r', "").to_lowercase();
            assert!(!head.split("\n\n").next().unwrap().contains("\nhost:"));
        }
        (one, other) => assert!(one.is_none() || other.is_none()),
    }
    let text = String::from_utf8_lossy(bytes);
    if let Some(Host::Name(name)) = Host::parse(&text) {
        assert!(name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-_".contains(&byte)));
        assert!(name.parse::<std::net::IpAddr>().is_err());
        assert_eq!(Host::parse(&name), Some(Host::Name(name)));
    }
    if let Ok(right @ Right::Net(_)) = Right::parse(&format!("net {text}")) {
        assert_eq!(Right::parse(&right.to_string()), Ok(right));
    }
}
