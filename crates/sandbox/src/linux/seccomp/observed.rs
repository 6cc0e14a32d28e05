//! Has the calls that open, change or connect to something wait for a look from outside.

use std::io;

use libc::{BPF_JEQ, BPF_JSET};

use super::{FIRST_ARGUMENT, SECOND_ARGUMENT, allow, answer, look_at, native_only, when};
use crate::linux::kernel::Listener;
use crate::linux::observe::calls::{Call, OBSERVED};

/// The other filter ends a process of another architecture.
pub(in crate::linux) fn install() -> io::Result<Listener> {
    let (mut filter, notify) = (native_only(allow())?, || answer(libc::SECCOMP_RET_USER_NOTIF));
    for (number, call) in OBSERVED {
        let body = match call {
            // Such a descriptor can neither read nor write.
            Call::Open { flags, .. } => look_at(
                FIRST_ARGUMENT + 8 * *flags as u32,
                when(BPF_JSET, libc::O_PATH as u32, vec![allow()]),
                notify(),
            ),
            // Of the types in use, only a datagram socket has this bit.
            Call::Socket => look_at(SECOND_ARGUMENT, when(BPF_JSET, libc::SOCK_DGRAM as u32, vec![notify()]), allow()),
            _ => vec![notify()],
        };
        filter.extend(when(BPF_JEQ, *number as u32, body));
    }
    filter.push(allow());
    Listener::install(&filter).map_err(|error| match error.raw_os_error() {
        Some(libc::EBUSY) => io::Error::other("another program already observes this session's system calls"),
        _ => error,
    })
}
