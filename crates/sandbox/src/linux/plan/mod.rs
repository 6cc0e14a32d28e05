//! Works out, from the terms and the disk as it is now, what to mount where.

mod host;
mod stale;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::ops::Bound;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::about;
use super::landlock::GUARDS_SOCKETS;
use interlock_files::{Link, Resolved};

use crate::{Cache, Terms};

pub(super) enum Mount {
    Shown {
        source: PathBuf,
        is_writable: bool,
        id: (u64, u64),
    },
    Protected {
        id: (u64, u64),
    },
    ProtectedLink,
    /// A folder that leads on to another mount can still be entered.
    Closed {
        is_folder: bool,
        leads_on: bool,
    },
    Withheld,
    Overlay {
        own: PathBuf,
        must_be_writable: bool,
    },
    Link {
        target: PathBuf,
    },
    Scratch,
    Devices,
    Processes,
}

impl Mount {
    pub(super) fn is_writable(&self) -> bool {
        matches!(self, Self::Shown { is_writable: true, .. } | Self::Overlay { .. } | Self::Scratch)
    }

    /// The host's file or folder that this shows when mounted at `path`.
    pub(super) fn source<'a>(&'a self, path: &'a Path) -> Option<&'a Path> {
        match self {
            Self::Shown { source, .. } => Some(source),
            Self::Protected { .. } | Self::Overlay { .. } => Some(path),
            _ => None,
        }
    }

    fn shown(source: &Path, is_writable: bool) -> io::Result<Self> {
        let found = fs::symlink_metadata(source).map_err(|error| about(source, error))?;
        Ok(Self::Shown { source: source.into(), is_writable, id: id(&found) })
    }
}

/// The sole use of a cache's own folder.
struct Lease {
    _lock: File,
    work: PathBuf,
}

impl Drop for Lease {
    fn drop(&mut self) {
        // The kernel leaves a folder with mode 0 here, which would keep its owner from clearing the cache.
        let _ = fs::remove_dir(self.work.join("work"));
    }
}

#[derive(Default)]
pub(super) struct Plan {
    /// Parents come before what is in them. No path has a link in it.
    pub(super) mounts: BTreeMap<PathBuf, Mount>,
    /// For a writable mount, the folders in it that lead to other mounts.
    pub(super) pins: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// Where a confined command may have planted a link.
    tainted: Vec<PathBuf>,
    host_mounts: Vec<PathBuf>,
    leases: Vec<Lease>,
}

impl Plan {
    pub(super) fn new(terms: &Terms, landlock_abi: i32) -> io::Result<Self> {
        let mut plan = Self { host_mounts: host::mount_points()?, ..Self::default() };
        let stand_ins = terms.stand_ins.iter().filter(|stand_in| stand_in.is_writable);
        for root in terms.writable.iter().chain(stand_ins.map(|stand_in| &stand_in.source)) {
            plan.tainted.push(follow(root).map_err(|error| about(root, error))?.real);
        }
        plan.show(terms)?;
        plan.mounts.insert("/dev".into(), Mount::Devices);
        plan.mounts.insert("/proc".into(), Mount::Processes);
        plan.drop_needless(&terms.protected.iter().chain(&terms.closed).map(PathBuf::as_path).collect());
        for (paths, can_be_granted) in [(&terms.closed, false), (&terms.withheld, true)] {
            for path in paths.iter().collect::<BTreeSet<_>>() {
                plan.close(path, can_be_granted).map_err(|error| about(path, error))?;
            }
        }
        for path in terms.protected.iter().collect::<BTreeSet<_>>() {
            plan.protect(path).map_err(|error| about(path, error))?;
        }
        if landlock_abi < GUARDS_SOCKETS {
            plan.cover_sockets()?;
        }
        plan.pin()?;
        Ok(plan)
    }

    /// Whether nothing but masks lies below `path`, so that it can be mounted after everything else.
    pub(super) fn is_last_layer(&self, path: &Path) -> bool {
        let is_mask = |mount: &Mount| matches!(mount, Mount::Closed { .. } | Mount::Withheld | Mount::ProtectedLink);
        let after = self.mounts.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        !self.has_submounts(path) && after.take_while(|(at, _)| at.starts_with(path)).all(|(_, mount)| is_mask(mount))
    }

    /// Of two entries for one path, the later one here wins.
    fn show(&mut self, terms: &Terms) -> io::Result<()> {
        for (paths, is_writable) in [(&terms.readable, false), (&terms.writable, true)] {
            for path in paths {
                let Some(end) = self.reach(path)? else { continue };
                // The folder above may be another command's to write.
                if is_writable && path.is_symlink() {
                    return Err(about(path, io::Error::other("a writable path must not be a link")));
                }
                if let Ok(mount) = Mount::shown(&end, is_writable) {
                    self.mounts.insert(end, mount);
                }
            }
        }
        for path in &terms.scratch {
            // A project may be the whole of home.
            if let Some(end) = self.reach(path)?.filter(|end| !self.mounts.get(end).is_some_and(Mount::is_writable)) {
                self.mounts.insert(end, Mount::Scratch);
            }
        }
        for cache in &terms.caches {
            if let Some(end) = self.reach(&cache.path)? {
                let mount = self.cache(&end, cache).map_err(|error| about(&cache.own, error))?;
                self.mounts.insert(end, mount);
            }
        }
        for stand_in in &terms.stand_ins {
            let mount = Mount::shown(&self.source(&stand_in.source)?, stand_in.is_writable)?;
            if let Some(end) = self.reach(&stand_in.path)? {
                self.mounts.insert(end, mount);
            }
        }
        Ok(())
    }

    /// Where `path` leads, with the links on the way made part of the plan. Nothing if one of them may be planted.
    fn reach(&mut self, path: &Path) -> io::Result<Option<PathBuf>> {
        let resolved = match follow(path) {
            Err(error) if error.raw_os_error() == Some(libc::ELOOP) => return Ok(None),
            resolved => resolved.map_err(|error| about(path, error))?,
        };
        if resolved.links.iter().any(|link| self.is_tainted(&link.path)) || resolved.real.starts_with("/proc") {
            return Ok(None);
        }
        self.mounts.extend(resolved.links.into_iter().map(|link| (link.path, Mount::Link { target: link.target })));
        Ok(Some(resolved.real))
    }

    fn source(&self, path: &Path) -> io::Result<PathBuf> {
        let resolved = follow(path).map_err(|error| about(path, error))?;
        match resolved.links.iter().find(|link| self.is_tainted(&link.path)) {
            Some(Link { path: link, .. }) => {
                Err(about(link, io::Error::other("a confined command may have made this link")))
            }
            None => Ok(resolved.real),
        }
    }

    fn cache(&mut self, path: &Path, cache: &Cache) -> io::Result<Mount> {
        let own = self.source(&cache.own)?;
        let make = |name: &str| DirBuilder::new().recursive(true).mode(0o700).create(own.join(name));
        make("alone")?;
        if !path.exists() {
            return Mount::shown(&own.join("alone"), true);
        }
        make("upper")?;
        make("work")?;
        // The kernel lets two overlays share an upper folder, and then corrupts it.
        let lock = File::open(own.join("work"))?;
        if !path.is_dir() || self.has_submounts(path) || own.starts_with(path) || lock.try_lock().is_err() {
            let is_alone = cache.must_be_writable && path.is_dir();
            return if is_alone { Mount::shown(&own.join("alone"), true) } else { Mount::shown(path, false) };
        }
        if !cache.is_content_addressed {
            stale::sweep(&own.join("upper"), path);
        }
        self.leases.push(Lease { _lock: lock, work: own.join("work") });
        Ok(Mount::Overlay { own, must_be_writable: cache.must_be_writable })
    }

    /// Drops what a parent shows already, and what would need a placeholder on the host.
    fn drop_needless(&mut self, masked: &HashSet<&Path>) {
        for (path, mount) in std::mem::take(&mut self.mounts) {
            let is_needless = match (self.showing(&path), &mount) {
                (None, Mount::Link { .. }) => self.behind(&path).is_some_and(|real| real.is_symlink()),
                (None, _) => false,
                (Some(_), Mount::Link { .. }) => true,
                (Some(parent), Mount::Shown { source, is_writable, .. }) if *source == path => {
                    matches!(parent, Mount::Shown { .. })
                        && parent.is_writable() == *is_writable
                        && !path.ancestors().any(|above| masked.contains(above))
                }
                (Some(_), _) => !path.exists(),
            };
            if !is_needless {
                self.mounts.insert(path, mount);
            }
        }
    }

    fn protect(&mut self, path: &Path) -> io::Result<()> {
        let Some((end, found)) = self.hold(path)? else { return Ok(()) };
        if self.showing(&end).is_some_and(Mount::is_writable) {
            self.mounts.insert(end, Mount::Protected { id: id(&found) });
        }
        Ok(())
    }

    fn close(&mut self, path: &Path, can_be_granted: bool) -> io::Result<()> {
        let Some((end, found)) = self.hold(path)? else { return Ok(()) };
        if self.showing(&end).is_some() {
            let mount =
                if can_be_granted && found.is_file() { Mount::Withheld } else { self.closed(&end, found.is_dir()) };
            self.mounts.insert(end, mount);
        }
        Ok(())
    }

    fn closed(&self, path: &Path, is_folder: bool) -> Mount {
        let mut after = self.mounts.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        Mount::Closed { is_folder, leads_on: after.next().is_some_and(|(next, _)| next.starts_with(path)) }
    }

    /// What is at `path`, if anything. The links on the way are protected, so that it stays there.
    fn hold(&mut self, path: &Path) -> io::Result<Option<(PathBuf, Metadata)>> {
        let resolved = match follow(path) {
            Err(error) if error.raw_os_error() == Some(libc::ELOOP) => return Ok(None),
            resolved => resolved?,
        };
        for link in resolved.links.into_iter().map(|link| link.path) {
            if self.showing(&link).is_some_and(Mount::is_writable) {
                self.mounts.insert(link, Mount::ProtectedLink);
            }
        }
        match fs::symlink_metadata(&resolved.real) {
            Ok(found) => Ok(Some((resolved.real, found))),
            // A command could open up a closed folder of its own, and find the path unguarded.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                match resolved.real.ancestors().find(|folder| folder.exists()) {
                    Some(closed) if self.showing(closed).is_some_and(Mount::is_writable) => {
                        self.mounts.insert(closed.into(), self.closed(closed, true));
                    }
                    _ => {}
                }
                Ok(None)
            }
            Err(_) => Ok(None),
        }
    }

    /// A read-only mount does not stop a connection, but a file in the socket's place does.
    fn cover_sockets(&mut self) -> io::Result<()> {
        let is_shown = |folder: &Path| self.showing(folder).is_some() || self.is_tainted(folder);
        let sockets = host::sockets(&self.tainted, is_shown)?;
        for socket in sockets.iter().filter_map(|socket| fs::canonicalize(socket).ok()) {
            let places = self.mounts.iter().filter_map(|(at, mount)| {
                let inner = socket.strip_prefix(mount.source(at)?).ok()?;
                Some(at.components().chain(inner.components()).collect::<PathBuf>())
            });
            let places: Vec<_> = places.filter(|place| self.behind(place).as_ref() == Some(&socket)).collect();
            self.mounts
                .extend(places.into_iter().map(|place| (place, Mount::Closed { is_folder: false, leads_on: false })));
        }
        Ok(())
    }

    fn pin(&mut self) -> io::Result<()> {
        let mut pins = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, mount) in &self.mounts {
            let Some((root, Mount::Shown { source, is_writable: true, .. })) =
                path.parent().and_then(|up| self.over(up))
            else {
                continue;
            };
            let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| *folder != root).collect();
            if source != root {
                // Bubblewrap makes the way to a mount in a stand-in, and would follow a link that was left there.
                let real = source.join(path.strip_prefix(root).unwrap_or(path));
                let folder = self.source(real.parent().unwrap_or(&real))?;
                fs::create_dir_all(&folder).map_err(|error| about(&folder, error))?;
                if !matches!(mount, Mount::Link { .. }) {
                    self.source(&real)?;
                }
            }
            if !folders.is_empty() {
                pins.entry(root.to_owned()).or_default().extend(folders.into_iter().map(Path::to_owned));
            }
        }
        self.pins = pins;
        Ok(())
    }

    /// The deepest mount at or above `path`.
    pub(super) fn over(&self, path: &Path) -> Option<(&Path, &Mount)> {
        path.ancestors().find_map(|at| self.mounts.get_key_value(at)).map(|(at, mount)| (at.as_path(), mount))
    }

    /// The mount that shows the host's `path` in its own place.
    pub(super) fn showing(&self, path: &Path) -> Option<&Mount> {
        self.over(path).filter(|(at, mount)| mount.source(at) == Some(at)).map(|(_, mount)| mount)
    }

    /// The host's path for what the command finds at `path`.
    fn behind(&self, path: &Path) -> Option<PathBuf> {
        let (at, mount) = self.over(path)?;
        Some(mount.source(at)?.components().chain(path.strip_prefix(at).ok()?.components()).collect())
    }

    fn is_tainted(&self, link: &Path) -> bool {
        self.tainted.iter().any(|root| link.starts_with(root))
    }

    fn has_submounts(&self, path: &Path) -> bool {
        self.host_mounts.iter().any(|at| at != path && at.starts_with(path))
    }
}

fn id(found: &Metadata) -> (u64, u64) {
    (found.dev(), found.ino())
}

pub(super) fn follow(path: &Path) -> io::Result<Resolved> {
    if !path.is_absolute() || path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not an absolute path"));
    }
    let resolved = interlock_files::follow(path);
    if resolved.loops { Err(rustix::io::Errno::LOOP.into()) } else { Ok(resolved) }
}
