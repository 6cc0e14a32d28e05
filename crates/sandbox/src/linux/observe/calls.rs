//! The system calls that are observed, and which of their arguments hold what.

use libc::c_long;

/// The positions of a folder's descriptor, if the call has one, and of the path that starts there.
#[derive(Clone, Copy)]
pub(in crate::linux) struct Name(pub(super) Option<usize>, pub(super) usize);

#[derive(Clone, Copy)]
pub(in crate::linux) enum Call {
    Open {
        name: Name,
        flags: usize,
    },
    /// `openat2`, whose flags are behind its third argument.
    OpenHow,
    /// Asks whether a file may be used, or runs it.
    Probe(Name),
    /// Changes a file, through a link at the end too.
    Change(Name),
    /// The same for its first argument, a descriptor.
    ChangeOpen,
    /// Fails if something is there.
    Make(Name),
    Remove(Name),
    Rename(Name, Name),
    Link(Name, Name),
    Bind,
    Listen,
    Connect,
    Socket,
}

const fn at(folder: usize) -> Name {
    Name(Some(folder), folder + 1)
}

const fn plain(path: usize) -> Name {
    Name(None, path)
}

pub(in crate::linux) const OBSERVED: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open { name: at(0), flags: 2 }),
    (libc::SYS_openat2, Call::OpenHow),
    (libc::SYS_faccessat, Call::Probe(at(0))),
    (libc::SYS_faccessat2, Call::Probe(at(0))),
    (libc::SYS_execve, Call::Probe(plain(0))),
    (libc::SYS_truncate, Call::Change(plain(0))),
    (libc::SYS_fchmodat, Call::Change(at(0))),
    // An access list sets the mode too.
    (libc::SYS_setxattr, Call::Change(plain(0))),
    (libc::SYS_lsetxattr, Call::Change(plain(0))),
    // fchmodat2 and setxattrat, which have one number everywhere.
    (452, Call::Change(at(0))),
    (463, Call::Change(at(0))),
    (libc::SYS_fchmod, Call::ChangeOpen),
    (libc::SYS_fsetxattr, Call::ChangeOpen),
    (libc::SYS_mkdirat, Call::Make(at(0))),
    (libc::SYS_mknodat, Call::Make(at(0))),
    (libc::SYS_symlinkat, Call::Make(at(1))),
    (libc::SYS_unlinkat, Call::Remove(at(0))),
    (libc::SYS_renameat2, Call::Rename(at(0), at(2))),
    (libc::SYS_linkat, Call::Link(at(0), at(2))),
    (libc::SYS_bind, Call::Bind),
    (libc::SYS_listen, Call::Listen),
    (libc::SYS_connect, Call::Connect),
    (libc::SYS_socket, Call::Socket),
    #[cfg(target_arch = "aarch64")]
    (38, Call::Rename(at(0), at(2))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_renameat, Call::Rename(at(0), at(2))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Call::Open { name: plain(0), flags: 1 }),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_access, Call::Probe(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Call::Change(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Call::Change(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Call::Make(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Call::Make(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Call::Make(plain(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Call::Remove(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Call::Remove(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Call::Rename(plain(0), plain(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Call::Link(plain(0), plain(1))),
];
