//! A confined thread that waits in a system call: its memory, its folders and its descriptors.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IoSliceMut};
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::calls::Name;

/// No read may cross into the next page, which may be unmapped. Most paths are far shorter than one.
const BLOCK: usize = 512;

pub(super) struct Thread {
    /// Its number outside the sandbox.
    pub(super) id: i32,
    pub(super) arguments: [u64; 6],
}

impl Thread {
    pub(super) fn argument(&self, position: usize) -> u64 {
        self.arguments.get(position).copied().unwrap_or_default()
    }

    pub(super) fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let (mut bytes, remote) = (vec![0; length], RemoteIoVec { base: address as usize, len: length });
        let read =
            process_vm_readv(nix::unistd::Pid::from_raw(self.id), &mut [IoSliceMut::new(&mut bytes)], &[remote])?;
        if read == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn text(&self, address: u64) -> io::Result<PathBuf> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let next = address.wrapping_add(text.len() as u64);
            let block = self.read(next, BLOCK - next as usize % BLOCK)?;
            let end = block.iter().position(|byte| *byte == 0);
            text.extend(block.iter().take(end.unwrap_or(BLOCK)));
            if end.is_some() {
                break;
            }
        }
        Ok(OsString::from_vec(text).into())
    }

    /// The path that an argument names, from the sandbox's root. No link in it has been followed.
    pub(super) fn path(&self, Name(folder, path): Name) -> io::Result<PathBuf> {
        let folder = folder.map_or(libc::AT_FDCWD, |position| self.argument(position) as RawFd);
        self.located(folder, self.text(self.argument(path))?)
    }

    pub(super) fn located(&self, folder: RawFd, path: PathBuf) -> io::Result<PathBuf> {
        if path.is_absolute() {
            return Ok(path);
        }
        let start = if folder == libc::AT_FDCWD { self.entry("cwd".as_ref()) } else { self.descriptor_entry(folder) };
        let start = fs::read_link(start)?;
        // A pipe or a socket.
        if start.is_relative() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(if path.as_os_str().is_empty() { start } else { start.join(path) })
    }

    /// One of its entries in the host's `/proc`.
    pub(super) fn entry(&self, name: &std::path::Path) -> PathBuf {
        PathBuf::from(format!("/proc/{}", self.id)).join(name)
    }

    fn descriptor_entry(&self, descriptor: RawFd) -> PathBuf {
        format!("/proc/{}/fd/{descriptor}", self.id).into()
    }

    /// A copy of the descriptor that is its first argument.
    pub(super) fn socket(&self) -> io::Result<OwnedFd> {
        let open = |id: i32| Ok(pidfd_open(Pid::from_raw(id).ok_or(io::ErrorKind::NotFound)?, PidfdFlags::empty())?);
        // Only a process's first thread can be opened.
        let process = open(self.id).or_else(|_: io::Error| {
            let status = fs::read(self.entry("status".as_ref()))?;
            let status = String::from_utf8_lossy(&status);
            let leader = status.lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
            open(leader.ok_or(io::ErrorKind::NotFound)?)
        })?;
        Ok(pidfd_getfd(process, self.argument(0) as RawFd, PidfdGetfdFlags::empty())?)
    }
}
