//! Writes what is accounted for into the real git folder, under git's own locks.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gix_index::write::{Extensions, Options};
use interlock_files::read_bytes;
use interlock_types::text::listed;

use super::accounts::{Accounted, STASH, is_ref_name, read_entries};
use super::files::Files;
use super::{Repository, StandIn, is_id, objects};

/// An editor's `git status` holds the index for a moment.
const PATIENCE: Duration = Duration::from_secs(2);
const MOST_RESCUED: usize = 20;

/// `NAME.lock`, which becomes `NAME` or else goes.
struct Lock {
    path: Option<PathBuf>,
    target: PathBuf,
    file: File,
}

impl Lock {
    fn take(target: PathBuf) -> io::Result<Self> {
        let (path, started) = (target.with_added_extension("lock"), Instant::now());
        fs::create_dir_all(path.with_file_name(""))?;
        loop {
            match File::create_new(&path) {
                Ok(file) => return Ok(Self { path: Some(path), target, file }),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if started.elapsed() > PATIENCE => {
                    return Err(io::Error::other(format!("{} exists", path.display())));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    fn with(target: PathBuf, content: &[u8]) -> io::Result<Self> {
        let mut lock = Self::take(target)?;
        lock.file.write_all(content).map(|()| lock)
    }

    fn commit(mut self) -> io::Result<()> {
        self.path.iter().try_for_each(|path| fs::rename(path, &self.target))?;
        self.path = None;
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        drop(self.path.take().map(fs::remove_file));
    }
}

impl StandIn {
    /// Gives the files that it changed. If the person has moved the same things meanwhile, it changes none.
    pub(crate) fn carry_back(&self, found: &Accounted) -> io::Result<Vec<PathBuf>> {
        let (repository, common) = (&self.repository, &self.repository.common);
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let mut locks = Vec::new();
        if let Some(index) = &found.index {
            // Its caches could say otherwise than its entries.
            let (file, mut bytes) = (gix_index::File::from_state(index.clone(), ""), Vec::new());
            file.write_to(&mut bytes, Options { extensions: Extensions::None, skip_hash: false })
                .map_err(io::Error::other)?;
            let lock = Lock::with(common.join(&self.index), &bytes)?;
            lock.file.set_modified(self.folder.join(&self.index).symlink_metadata()?.modified()?)?;
            locks.push(lock);
        }
        for (name, new) in found.refs.iter().filter_map(|(name, [_, new])| Some((name, new.as_ref()?))) {
            locks.push(Lock::with(common.join(name), format!("{new}\n").as_bytes())?);
        }
        for (name, content) in found.files.iter().filter_map(|(name, content)| Some((name, content.as_ref()?))) {
            locks.push(Lock::with(common.join(name), content)?);
        }
        self.check_unmoved(found)?;
        let mut changed: Vec<_> = locks.iter().map(|lock| lock.target.clone()).collect();
        locks.into_iter().try_for_each(Lock::commit)?;

        for (name, [old, _]) in found.refs.iter().filter(|(_, [_, new])| new.is_none()) {
            repository.git(&["update-ref", "--no-deref", "-d", name, old.as_deref().unwrap_or_default()], b"")?;
            changed.extend([common.join(name), common.join("logs").join(name)]);
        }
        for (path, _) in found.files.iter().filter(|(_, content)| content.is_none()) {
            drop(fs::remove_file(common.join(path)));
            // Git knows that an operation is over by its folder being gone.
            path.ancestors()
                .skip(1)
                .take_while(|it| *it != repository.own && !it.ends_with("rr-cache"))
                .for_each(|it| drop(fs::remove_dir(common.join(it))));
            changed.push(common.join(path));
        }
        let logs =
            found.refs.iter().filter(|(_, [_, new])| new.is_some()).map(|(name, _)| Path::new("logs").join(name));
        for log in logs.chain([repository.own.join("logs/HEAD")]) {
            changed.extend(self.carry_log(&log, found)?);
        }
        for (key, value) in &found.config {
            let words = value.as_ref().map_or(vec!["--unset-all", key], |value| vec!["--replace-all", key, value]);
            repository.git(&[&["config", "--local"], words.as_slice()].concat(), b"")?;
            changed.push(common.join("config"));
        }
        if found.index.is_some() && self.index.ends_with("index") {
            // Only to make its cache of trees again. It fails during a merge.
            drop(repository.git(&["write-tree"], b""));
        }
        Ok(changed)
    }

    fn check_unmoved(&self, found: &Accounted) -> io::Result<()> {
        let (head, index) = (self.head().to_string_lossy().into_owned(), self.index.to_string_lossy());
        let branch = self.before.text(&head).strip_prefix("ref: ").map(str::to_owned);
        let names: Vec<_> = found.refs.keys().chain(&branch).map(String::as_str).collect();
        let now =
            Files::of_refs(&self.repository.common, names.iter().copied().chain([&*head, &*index, "logs/refs/stash"]));
        let (refs, earlier) = (now.refs(), self.before.refs());
        let mut moved: Vec<_> = names.into_iter().filter(|name| refs.get(*name) != earlier.get(*name)).collect();
        if now.text(&head) != self.before.text(&head) {
            moved.push("HEAD");
        }
        if found.refs.contains_key(STASH) && now.stashes() != self.before.stashes() {
            moved.push("the stash");
        }
        // Editors refresh its times all the while.
        let [was, is] = [&self.before, &now].map(|files| files.get(&self.index));
        if found.index.is_some() && was != is && read_entries(was)?.0 != read_entries(is)?.0 {
            moved.push("the index");
        }
        moved.dedup();
        match moved.is_empty() {
            true => Ok(()),
            false => Err(io::Error::other(format!("someone else changed {} meanwhile", moved.join(" and ")))),
        }
    }

    /// A log only grows, but for the stash's.
    fn carry_log(&self, log: &Path, found: &Accounted) -> io::Result<Option<PathBuf>> {
        let (path, before) = (self.repository.common.join(log), self.before.get(log).unwrap_or_default());
        let Some(after) = found.after.get(log).filter(|after| *after != before) else { return Ok(None) };
        if log.ends_with(STASH) {
            Lock::with(path.clone(), after)?.commit()?;
        } else if let Some(added) = after.strip_prefix(before) {
            fs::create_dir_all(path.with_file_name(""))?;
            File::options().append(true).create(true).open(&path)?.write_all(added)?;
        }
        Ok(Some(path))
    }
}

/// Keeps the commits in a stand-in that is not carried back, and gives a sentence that says where.
pub(crate) fn rescue(repository: &Repository, stand_in: &Path) -> io::Result<Option<String>> {
    objects::import(repository, stand_in)?;
    let files = Files::read(stand_in)?;
    let now = Files::of_refs(&repository.common, files.refs().keys().map(String::as_str)).refs();
    let head = ("refs/HEAD".to_owned(), files.text(repository.own.join("HEAD")));
    let differing = files
        .refs()
        .into_iter()
        .chain([head])
        .filter(|(name, id)| is_id(id) && is_ref_name(name) && now.get(name) != Some(id));
    let stashes = read_bytes(&repository.common.join("logs/refs/stash"), 8 << 20).unwrap_or_default();
    let (time, mut kept) = (jiff::Timestamp::now().as_millisecond(), Vec::new());
    for (name, id) in differing.filter(|(_, id)| !String::from_utf8_lossy(&stashes).contains(id)).take(MOST_RESCUED) {
        let unreachable = repository.git(&["rev-list", "--objects", &id, "--not", "--all"], b"");
        if unreachable.is_ok_and(|objects| !objects.is_empty()) {
            let rescued = format!("refs/interlock/rescue/{time}/{}", name.trim_start_matches("refs/"));
            repository.git(&["update-ref", &rescued, &id], b"")?;
            kept.push(rescued);
        }
    }
    Ok((!kept.is_empty()).then(|| format!("Its commits are kept as {}.", listed(&kept, 4))))
}
