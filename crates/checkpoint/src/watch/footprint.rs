//! What commands were seen to touch. It only excuses: a change outside it is someone else's.
//!
//! Each command's [`Tracer`] writes a file of its own before the call goes on, so that a crash loses nothing.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use interlock_files::names::{bytes_of, path_of};
use interlock_files::{changed_at, entries};

const TRACE: &str = "trace";
/// A touch is noted again after this long. A file that changed twice as long after its last was changed by another.
const REFRESH: Duration = Duration::from_millis(500);
/// A command outlives its last sign of life by less than this.
const DYING_TIME: Duration = Duration::from_millis(60);
const MAX_KEPT_BYTES: u64 = 16 << 20;
const MAX_KEPT_FILES: usize = 1_000;

/// What one call may change. Paths are absolute, and hold no links.
#[derive(Clone, Copy, Debug)]
pub enum Touch<'a> {
    /// This name, or the file that it has.
    Path(&'a Path),
    /// This name and all that is under it.
    Tree(&'a Path),
    /// A file under any of its names.
    Inode(u64),
    /// Anything.
    Unknown,
}

/// Notes one command's touches for a [`Watch`](crate::Watch). It may live in another process.
pub struct Tracer {
    file: File,
    path: PathBuf,
    started: SystemTime,
    noted: HashMap<Vec<u8>, SystemTime>,
    kept: usize,
}

impl Tracer {
    /// `folder` is what [`Watch::traces`](crate::Watch::traces) gives.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let (file, path) = tempfile::Builder::new().suffix(&format!(".{TRACE}")).tempfile_in(folder)?.keep()?;
        Ok(Self { file, path, started: SystemTime::now(), noted: HashMap::new(), kept: 0 })
    }

    /// For just before the change is made.
    pub fn note(&mut self, touch: Touch<'_>) {
        let (now, record) = (
            SystemTime::now(),
            match touch {
                Touch::Path(path) => [b"p", &*bytes_of(path)].concat(),
                Touch::Tree(path) => [b"t", &*bytes_of(path)].concat(),
                Touch::Inode(inode) => format!("i{inode}").into_bytes(),
                Touch::Unknown => b"?".to_vec(),
            },
        );
        match (self.noted.get(&record), touch) {
            (Some(then), _) if now < *then + REFRESH => return,
            (None, Touch::Path(path)) => self.keep_if_edited(path, now),
            _ => {}
        }
        self.write(now, &record);
        self.noted.insert(record, now);
    }

    /// Says that the command is still alive.
    pub fn beat(&self) {
        // A missed beat only leaves more alone after a crash.
        let _ = self.file.set_modified(SystemTime::now());
    }

    /// No record holds what someone else saved since the command started.
    fn keep_if_edited(&mut self, path: &Path, now: SystemTime) {
        let is_edited = |found: fs::Metadata| {
            let is_new = |time: Option<SystemTime>| time > Some(self.started);
            found.is_file()
                && found.len() <= MAX_KEPT_BYTES
                && is_new(found.modified().ok())
                && is_new(changed_at(&found))
        };
        let is_moved_here =
            || path.ancestors().any(|above| self.noted.contains_key(&[b"t", &*bytes_of(above)].concat()));
        if self.kept >= MAX_KEPT_FILES || !path.symlink_metadata().is_ok_and(is_edited) || is_moved_here() {
            return;
        }
        // Looked at again once it is open, since the command may have put a link there.
        let Some(mut file) = File::open(path).ok().filter(|file| file.metadata().is_ok_and(is_edited)) else { return };
        let copy = File::create(self.path.with_extension(self.kept.to_string())).and_then(|mut copy| {
            io::copy(&mut file, &mut copy)?;
            copy.set_permissions(file.metadata()?.permissions())
        });
        if copy.is_ok() {
            self.write(now, &[b"k", &*bytes_of(path)].concat());
            self.kept += 1;
        }
    }

    fn write(&mut self, time: SystemTime, record: &[u8]) {
        let time = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros().to_string();
        if self.file.write_all(&[time.as_bytes(), b" ", record, b"\0"].concat()).is_err() {
            // With no folder, every change counts as the commands'.
            let _ = fs::remove_dir_all(self.path.with_file_name(""));
        }
    }
}

/// What some commands may have changed. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// Each with its first and last touch.
    paths: HashMap<PathBuf, [SystemTime; 2]>,
    trees: HashMap<PathBuf, [SystemTime; 2]>,
    /// The folders above those.
    parents: HashSet<PathBuf>,
    inodes: HashSet<u64>,
    is_blind: bool,
    /// For a path that someone else saved before a command touched it, a copy of their version.
    pub(super) earlier: HashMap<PathBuf, PathBuf>,
    last_beat: Option<SystemTime>,
}

/// Some file systems ignore case.
fn key(path: &Path) -> PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}

impl Footprint {
    /// For commands that nobody observed.
    pub fn blind() -> Self {
        Self { is_blind: true, ..Self::default() }
    }

    pub(super) fn read(folder: &Path) -> Self {
        let (mut all, mut kept) = (Self { is_blind: !folder.is_dir(), ..Self::default() }, Vec::new());
        for file in entries(folder).map(|entry| entry.path()).filter(|it| it.extension().is_some_and(|it| it == TRACE))
        {
            all.last_beat = all.last_beat.max(file.metadata().and_then(|it| it.modified()).ok());
            let (bytes, mut copies) = (fs::read(&file), 0..);
            all.is_blind |= bytes.is_err();
            for record in bytes.unwrap_or_default().split(|byte| *byte == 0).filter(|it| !it.is_empty()) {
                match parse(record) {
                    Some((time, b'k', path)) => {
                        kept.push((path_of(path), time, file.with_extension(copies.next().unwrap_or(0).to_string())));
                    }
                    Some((time, kind @ (b'p' | b't'), path)) => all.add(&path_of(path), kind == b't', [time; 2]),
                    Some((_, b'i', inode)) => all.inodes.extend(String::from_utf8_lossy(inode).parse::<u64>()),
                    _ => all.is_blind = true,
                }
            }
        }
        // What a sibling wrote is not the person's.
        kept.retain(|(path, time, _)| all.times(path).is_none_or(|[first, _]| first >= *time));
        all.earlier = kept.into_iter().map(|(path, _, copy)| (path, copy)).collect();
        all
    }

    fn add(&mut self, path: &Path, is_tree: bool, [first, last]: [SystemTime; 2]) {
        let path = key(path);
        for above in path.ancestors().skip(1) {
            if self.parents.contains(above) {
                break;
            }
            self.parents.insert(above.to_owned());
        }
        let times = if is_tree { &mut self.trees } else { &mut self.paths }.entry(path).or_insert([first, last]);
        *times = [times[0].min(first), times[1].max(last)];
    }

    /// Takes in a path that was changed for the commands, and the folders that may have been made for it.
    pub fn include(&mut self, path: &Path) {
        for step in path.ancestors() {
            self.add(step, false, [SystemTime::now(); 2]);
        }
    }

    /// Takes in what other commands touched.
    pub fn merge(&mut self, other: &Self) {
        for (touches, is_tree) in [(&other.paths, false), (&other.trees, true)] {
            for (path, times) in touches {
                self.add(path, is_tree, *times);
            }
        }
        self.inodes.extend(&other.inodes);
        self.earlier.extend(other.earlier.clone());
        self.is_blind |= other.is_blind;
    }

    fn times(&self, path: &Path) -> Option<[SystemTime; 2]> {
        let path = key(path);
        let all = path.ancestors().filter_map(|above| self.trees.get(above)).chain(self.paths.get(&path));
        all.copied().reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
    }

    /// Whether the commands may have changed this very path.
    pub fn holds(&self, path: &Path) -> bool {
        #[cfg(unix)]
        let is_linked =
            || path.symlink_metadata().is_ok_and(|it| self.inodes.contains(&std::os::unix::fs::MetadataExt::ino(&it)));
        #[cfg(not(unix))]
        let is_linked = || true;
        // A file that they made later in a folder that they had moved would be a touch of its own.
        let is_touched =
            self.times(path).is_some() && (self.paths.contains_key(&key(path)) || !self.was_replaced(path));
        self.is_blind || is_touched || (!self.inodes.is_empty() && is_linked())
    }

    /// The same, or anything under it.
    pub fn reaches(&self, path: &Path) -> bool {
        self.parents.contains(&key(path)) || self.holds(path)
    }

    /// Whether someone else saved it before they touched it.
    pub(crate) fn was_edited_before(&self, path: &Path) -> bool {
        self.earlier.contains_key(path)
    }

    /// Whether someone else may have saved it too. So may a command that kept it open for long.
    pub(super) fn is_contested(&self, path: &Path) -> bool {
        let changed = path.symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|it| changed_at(&it));
        self.was_edited_before(path) || self.times(path).is_some_and(|[_, last]| changed > Some(last + 2 * REFRESH))
    }

    /// Whether what is there was made after their last touch, so that no descriptor of theirs leads to it.
    pub fn was_replaced(&self, path: &Path) -> bool {
        let born = || path.symlink_metadata().and_then(|it| it.created()).ok();
        !self.is_blind && self.times(path).is_some_and(|[_, last]| born() > Some(last + 2 * REFRESH))
    }

    /// Whether it changed when the commands were dead.
    pub(super) fn has_changed_since(&self, path: &Path) -> bool {
        let changed = path.symlink_metadata().ok().and_then(|it| changed_at(&it));
        self.last_beat.is_some_and(|beat| changed > Some(beat + DYING_TIME))
    }
}

fn parse(record: &[u8]) -> Option<(SystemTime, u8, &[u8])> {
    let (time, rest) = record.split_at_checked(record.iter().position(|byte| *byte == b' ')?)?;
    let [_, kind, subject @ ..] = rest else { return None };
    Some((UNIX_EPOCH + Duration::from_micros(str::from_utf8(time).ok()?.parse().ok()?), *kind, subject))
}
