//! Has every name that a command looks up go to the broker.

use std::io;
use std::net::IpAddr;
use std::path::Path;

use interlock_files::read_text;

use super::draft::Draft;

const MAX_HOSTS_BYTES: u64 = 16 << 20;

pub(super) fn add(draft: &mut Draft) -> io::Result<()> {
    let (resolver, hosts) = (Path::new("/etc/resolv.conf"), Path::new("/etc/hosts"));
    if resolver.exists() {
        draft.stand_in(resolver.into(), draft.lease.file(resolver, "nameserver 127.0.0.1\n")?, false);
    }
    // With another machine's address from here, a request would not name the host.
    let is_local = |line: &&str| {
        let address = line.split_whitespace().next().and_then(|word| word.parse::<IpAddr>().ok());
        address.is_none_or(|it| it.is_loopback() || it.is_unspecified() || it.is_multicast() || line.contains("ip6-"))
    };
    let text = read_text(hosts, MAX_HOSTS_BYTES).unwrap_or_default();
    let local: String = text.split_inclusive('\n').filter(is_local).collect();
    if local != text {
        draft.stand_in(hosts.into(), draft.lease.file(hosts, &local)?, false);
    }
    Ok(())
}
