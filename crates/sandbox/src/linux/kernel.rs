//! The system calls that no library wraps for us. All of the project's unsafe code is here.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use libc::{seccomp_notif, seccomp_notif_resp};
use seccompiler::sock_filter;

const SECCOMP_IOCTL_NOTIF_SET_FLAGS: libc::Ioctl = libc::_IOW::<u64>(b'!' as u32, 4);
const SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP: libc::c_ulong = 1;
const NS_GET_USERNS: libc::Ioctl = libc::_IO(0xb7, 1);
const SIOCUNIXFILE: libc::Ioctl = 0x89e0;

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// For what a call has just returned, if it makes a descriptor.
fn owned(result: libc::c_long) -> io::Result<OwnedFd> {
    // SAFETY: the descriptor is new, so nothing else owns it.
    checked(result).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })
}

/// Where a filter's notifications arrive.
pub(super) struct Listener(pub(super) OwnedFd);

impl Listener {
    /// Puts this thread, and all that it starts, under the filter.
    pub(super) fn install(filter: &[sock_filter]) -> io::Result<Self> {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
        let install = |flags: libc::c_ulong| {
            let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            // SAFETY: `program` describes `filter`, whose items have the kernel's layout. The kernel only reads both.
            owned(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) })
        };
        // From Linux 5.19, a signal can't interrupt a call that is being looked at.
        install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0)).map(Self)
    }

    /// From Linux 6.6, both sides then take turns on one processor, which halves the cost of a notification.
    pub(super) fn wake_in_turn(&self) {
        // SAFETY: this request takes its flags by value.
        unsafe { libc::ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP) };
    }

    pub(super) fn receive(&self) -> io::Result<seccomp_notif> {
        // SAFETY: it holds only integers, and the kernel wants it zeroed.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request's number encodes the size of this type.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) }.into())?;
        Ok(call)
    }

    /// Whether the call still waits, so that what was read of its thread was read of the right one.
    pub(super) fn is_waiting(&self, id: u64) -> bool {
        // SAFETY: the kernel reads one `u64`.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const id) == 0 }
    }

    /// `None` lets the call go on. Otherwise it returns 0, or fails with this error number. A dead thread needs neither.
    pub(super) fn answer(&self, id: u64, error: Option<i32>) {
        let flags = if error.is_none() { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let mut answer = seccomp_notif_resp { id, val: 0, error: -error.unwrap_or(0), flags };
        // SAFETY: the request's number encodes the size of this type.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut answer) };
    }
}

/// The user namespace that owns another namespace.
pub(super) fn owner_of(namespace: BorrowedFd) -> io::Result<OwnedFd> {
    // SAFETY: this request takes no argument.
    owned(unsafe { libc::ioctl(namespace.as_raw_fd(), NS_GET_USERNS) }.into())
}

/// The file that a unix socket is bound to.
pub(super) fn file_of(unix_socket: BorrowedFd) -> io::Result<OwnedFd> {
    // SAFETY: this request takes no argument. The caller has checked the family, since others give it another meaning.
    owned(unsafe { libc::ioctl(unix_socket.as_raw_fd(), SIOCUNIXFILE, 0) }.into())
}

/// Connects to an address of any family, as the bytes of a `sockaddr`.
pub(super) fn connect(socket: BorrowedFd, address: &[u8]) -> io::Result<()> {
    // SAFETY: the kernel copies exactly these bytes, and checks them.
    checked(unsafe { libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as u32) }.into())
        .map(drop)
}
