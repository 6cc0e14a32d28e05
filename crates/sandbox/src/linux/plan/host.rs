//! The host's mounts and unix sockets, as the kernel lists them.

use std::cell::LazyCell;
use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use interlock_files::entries;
use std::{fs, io};

/// A machine that always has a stray socket pays for the search with every command.
const MOST_ENTRIES: usize = 5_000;

pub(super) fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mounts")?;
    let unescape = |field: &[u8]| {
        let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\043", "#"), ("\\134", "\\")];
        escapes.iter().fold(String::from_utf8_lossy(field).into_owned(), |text, (from, to)| text.replace(from, to))
    };
    Ok(lines(&table).filter_map(|line| line.split(|byte| *byte == b' ').nth(1)).map(|at| unescape(at).into()).collect())
}

/// Where the sockets that are bound now can be found. Nothing is searched for in folders that are not shown.
pub(super) fn sockets(roots: &[PathBuf], is_shown: impl Fn(&Path) -> bool) -> io::Result<BTreeSet<PathBuf>> {
    let table = fs::read("/proc/net/unix")?;
    let names: BTreeSet<_> = lines(&table).skip(1).filter_map(bound_name).collect();
    // The kernel keeps a name as it was given, so a relative one is tried from the folder of every process.
    let folders = LazyCell::new(|| {
        let processes = entries(Path::new("/proc"));
        processes.filter_map(|process| fs::read_link(process.path().join("cwd")).ok()).collect::<BTreeSet<_>>()
    });
    let mut sockets = BTreeSet::new();
    let mut search = Search::new(roots);
    for name in names {
        let places =
            if name.is_absolute() { vec![name.into()] } else { folders.iter().map(|at| at.join(name)).collect() };
        let mut is_located = false;
        for place in places {
            match fs::metadata(&place) {
                Ok(found) if found.file_type().is_socket() => {
                    sockets.insert(place);
                    is_located = true;
                    search.goes_deep |= found.nlink() > 1;
                }
                // Servers such as ssh bind under a passing name, and then rename the socket.
                _ if name.is_absolute() => search.add(place.parent().filter(|folder| is_shown(folder))),
                _ => {}
            }
        }
        search.goes_deep |= !is_located && name.is_relative();
    }
    sockets.extend(search.run());
    Ok(sockets)
}

/// A look for sockets that are not where the kernel says. It always covers the top of each root.
struct Search {
    folders: VecDeque<PathBuf>,
    goes_deep: bool,
}

impl Search {
    fn new(roots: &[PathBuf]) -> Self {
        Self { folders: roots.iter().cloned().collect(), goes_deep: false }
    }

    fn add(&mut self, folder: Option<&Path>) {
        self.folders.extend(folder.map(Path::to_owned).filter(|folder| !self.folders.contains(folder)));
    }

    fn run(mut self) -> Vec<PathBuf> {
        let mut sockets = Vec::new();
        let mut seen = 0;
        let mut needed = self.folders.len();
        while let Some(folder) = self.folders.pop_front().filter(|_| needed > 0 || seen < MOST_ENTRIES) {
            needed = needed.saturating_sub(1);
            for entry in entries(&folder) {
                seen += 1;
                match entry.file_type() {
                    Ok(kind) if kind.is_socket() => sockets.push(entry.path()),
                    Ok(kind) if kind.is_dir() && self.goes_deep => {
                        self.folders.push_back(entry.path());
                    }
                    _ => {}
                }
            }
        }
        sockets
    }
}

fn lines(table: &[u8]) -> impl Iterator<Item = &[u8]> {
    table.split(|byte| *byte == b'\n')
}

/// What follows a line's seven padded fields. Abstract names start with `@`, and the network namespace hides those.
fn bound_name(line: &[u8]) -> Option<&Path> {
    let name = (0..7).try_fold(line, |rest, _| rest.trim_ascii_start().splitn(2, |byte| *byte == b' ').nth(1))?;
    (!name.starts_with(b"@")).then(|| Path::new(OsStr::from_bytes(name)))
}
