//! Checks bubblewrap's mounts, and adds the masks. Nothing here follows a link or creates a path on the host.

use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, StatVfsMountFlags, fstatvfs, openat2};
use rustix::mount::{self, MountFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags};

use super::channel::Step;
use super::{STAGE, STAND_INS, about};

/// Must be the working folder of whoever mounts, since that is how a descriptor is named to the kernel.
pub(super) const DESCRIPTORS: &str = "/proc/self/fd";

/// Bubblewrap goes by names, so a path that was swapped since the plan would show something else.
pub(super) fn check(expected: &[(OsString, Option<(u64, u64)>)]) -> io::Result<()> {
    for (path, id) in expected {
        let path = Path::new(path);
        let found = open(path).and_then(|place| place.metadata()).map_err(|error| about(path, error))?;
        if found.is_symlink() || id.is_some_and(|id| id != (found.dev(), found.ino())) {
            return Err(about(path, io::Error::other("it was replaced while the sandbox was starting")));
        }
    }
    Ok(())
}

pub(super) fn finish(steps: &[(OsString, Step)]) -> io::Result<()> {
    let (file, folder) = (Path::new(STAGE).join("file"), Path::new(STAGE).join("folder"));
    File::options().write(true).create_new(true).mode(0o000).open(&file)?;
    fs::DirBuilder::new().mode(0o000).create(&folder)?;
    // A copy of a read-only mount is read-only too, which saves each mask a step.
    for blank in [open(&file)?, open(&folder)?] {
        protect(&blank, &blank)?;
    }
    take(steps)?;
    if rustix::process::geteuid().is_root() {
        // These are the host's own, and root could change their modes. They can still be written.
        for device in ["null", "zero", "full", "random", "urandom", "tty"] {
            let flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID;
            let device = Path::new("/dev").join(device);
            mount::mount_remount(&device, flags | kept_flags(&open(&device)?)?, "")?;
        }
    }
    Ok(())
}

pub(super) fn take(steps: &[(OsString, Step)]) -> io::Result<()> {
    let (file, folder) = (open(&Path::new(STAGE).join("file"))?, open(&Path::new(STAGE).join("folder"))?);
    for (path, step) in steps {
        let path = Path::new(path);
        let done = open(path).and_then(|place| match step {
            Step::Pin(folders) => pin(&place, folders),
            Step::Protect => protect(&place, &place).map(drop),
            Step::Close => attach(&copy(if place.metadata()?.is_dir() { &folder } else { &file })?, &place),
            Step::Withhold(name) => attach(&copy(&open(&Path::new(STAND_INS).join(name))?)?, &place),
            Step::Overlay { own, must_be_writable } => overlay(&place, Path::new(own), *must_be_writable),
        });
        match done {
            // What has gone since the plan needs no mask.
            Err(error)
                if error.kind() == io::ErrorKind::NotFound && matches!(step, Step::Close | Step::Withhold(_)) => {}
            done => done.map_err(|error| about(path, error))?,
        }
    }
    Ok(())
}

/// A folder with a mount on it can't be renamed, even when that mount is buried. Burying it under a copy of the root
/// lets files still be moved in and out of the folder.
fn pin(root: &File, folders: &[OsString]) -> io::Result<()> {
    let unpinned = copy(root)?;
    let blank = open(&Path::new(STAGE).join("folder"))?;
    for folder in folders.iter().rev() {
        attach(&copy(&blank)?, &open(Path::new(folder))?)?;
    }
    attach(&unpinned, root)
}

fn protect(source: &File, place: &File) -> io::Result<OwnedFd> {
    let tree = copy(source)?;
    attach(&tree, place)?;
    let flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV;
    mount::mount_remount(name(&tree), flags | kept_flags(source)?, "")?;
    Ok(tree)
}

/// Where the file systems allow no overlay, the real cache stays in view read-only, or gives way to the command's own.
fn overlay(place: &File, own: &Path, must_be_writable: bool) -> io::Result<()> {
    let options = format!("lowerdir={},upperdir={1}/upper,workdir={1}/work,userxattr", name(place), own.display());
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    let mounted = mount::mount("overlay", name(place), "overlay", flags, CString::new(options)?.as_c_str());
    if mounted.is_err() && must_be_writable {
        attach(&copy(&open(&own.join("alone"))?)?, place)?;
    }
    if mount::unmount(own, UnmountFlags::DETACH).is_err() {
        attach(&copy(&open(&Path::new(STAGE).join("folder"))?)?, &open(own)?)?;
    }
    Ok(())
}

/// The kernel refuses a remount that would lift a restriction.
fn kept_flags(place: &File) -> io::Result<MountFlags> {
    let is_noexec = fstatvfs(place)?.f_flag.contains(StatVfsMountFlags::NOEXEC);
    Ok(if is_noexec { MountFlags::NOEXEC } else { MountFlags::empty() })
}

/// A link at the end is opened itself, and one on the way is an error.
fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?.into())
}

fn copy(source: &File) -> io::Result<OwnedFd> {
    let whole = OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE;
    Ok(mount::open_tree(source, "", whole | OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC)?)
}

fn attach(tree: &OwnedFd, place: &File) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(tree, "", place, "", flags)?)
}

fn name(descriptor: &impl AsRawFd) -> String {
    descriptor.as_raw_fd().to_string()
}
