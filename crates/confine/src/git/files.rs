//! The small files of a git folder: all but its objects.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use interlock_files::{DirEntry, read_bytes, walk};

use super::{NOT_COPIED, REAL_OBJECTS, Repository};

const MAX_FILE_BYTES: u64 = 8 << 20;
/// For the index and the packed refs, and for all that is read back.
const MAX_BYTES: u64 = 512 << 20;
const MAX_FILES: usize = 200_000;

/// By their paths in the folder. A link holds its target after a zero byte, which no ref or state starts with.
#[derive(Default)]
pub(super) struct Files(pub(super) BTreeMap<PathBuf, Vec<u8>>);

fn small_entries(folder: &Path) -> impl Iterator<Item = io::Result<DirEntry>> {
    let is_large =
        |it: &DirEntry| it.depth() == 1 && NOT_COPIED.iter().chain(&["objects"]).any(|name| it.file_name() == *name);
    walk(folder).into_iter().filter_entry(move |entry| !is_large(entry)).map(|entry| Ok(entry?))
}

fn link_text(link: &Path) -> io::Result<Vec<u8>> {
    Ok([b"\0", link.read_link()?.as_os_str().as_encoded_bytes()].concat())
}

/// Fills `folder`, and gives what it holds.
pub(super) fn copy(repository: &Repository, index: &Path, folder: &Path) -> io::Result<Files> {
    let (common, classifier, mut files) = (&repository.common, &repository.context.classifier, Files::default());
    let settings = classifier.git_settings(std::slice::from_ref(&repository.root));
    let cleaned: BTreeMap<_, _> =
        settings.into_iter().filter_map(|(file, text)| Some((file.canonicalize().ok()?, text?))).collect();
    let private = classifier.private_entries(common, 1);
    fs::create_dir_all(folder.join("objects/info"))?;
    fs::create_dir_all(folder.join("objects/pack"))?;
    fs::write(folder.join("objects/info/alternates"), format!("{REAL_OBJECTS}\n"))?;
    // Another program's git may be adding and removing files meanwhile.
    for entry in small_entries(common).flatten().take(MAX_FILES) {
        let (path, Ok(status)) = (entry.path(), entry.metadata()) else { continue };
        let name = path.strip_prefix(common).unwrap_or(path);
        let is_needed = name == index || ["HEAD", "config", "packed-refs"].iter().any(|it| name == Path::new(it));
        let is_others = name.starts_with("worktrees")
            && (repository.own.as_os_str().is_empty() || !name.starts_with(&repository.own));
        let is_skipped = name.extension().is_some_and(|it| it == "lock")
            || status.len() > MAX_FILE_BYTES
            || (is_others && name.ends_with("index"))
            || private.iter().any(|it| it == path);
        let target = folder.join(name);
        if status.is_dir() {
            fs::create_dir_all(target)?;
        } else if status.is_symlink() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(path.read_link()?, target)?;
            files.0.insert(name.to_owned(), link_text(path)?);
        } else if is_needed || !is_skipped {
            let bytes =
                match cleaned.get(path).map_or_else(|| read_bytes(path, MAX_BYTES), |text| Ok(text.clone().into())) {
                    Ok(bytes) => bytes,
                    Err(error) if is_needed => return Err(io::Error::other(format!("{}: {error}", path.display()))),
                    Err(_) => continue,
                };
            let mut file = File::create(target)?;
            file.write_all(&bytes)?;
            // By the index's time, git knows which of its entries to doubt.
            file.set_modified(status.modified()?)?;
            file.set_permissions(status.permissions())?;
            files.0.insert(name.to_owned(), bytes);
        }
    }
    Ok(files)
}

impl Files {
    /// What a command left. It must be gone, so that nothing changes during the walk.
    pub(super) fn read(folder: &Path) -> io::Result<Self> {
        let (mut files, mut room) = (Self::default(), MAX_BYTES);
        for entry in small_entries(folder) {
            let (entry, too_much) = (entry?, || io::Error::other("it left too much in git's folder"));
            let bytes = match entry.file_type() {
                kind if kind.is_file() => read_bytes(entry.path(), room).map_err(io::Error::other)?,
                kind if kind.is_symlink() => link_text(entry.path())?,
                _ => continue,
            };
            room = room.checked_sub(bytes.len() as u64 + MAX_BYTES / MAX_FILES as u64 / 2).ok_or_else(too_much)?;
            files.0.insert(entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned(), bytes);
        }
        Ok(files)
    }

    /// Those of the real folder that hold these refs.
    pub(super) fn of_refs<'a>(common: &Path, names: impl IntoIterator<Item = &'a str>) -> Self {
        let read = |name: &str| Some((name.into(), read_bytes(&common.join(name), MAX_BYTES).ok()?));
        Self(names.into_iter().chain(["packed-refs"]).filter_map(read).collect())
    }

    pub(super) fn get(&self, name: impl AsRef<Path>) -> Option<&[u8]> {
        self.0.get(name.as_ref()).map(Vec::as_slice)
    }

    pub(super) fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(self.get(name).unwrap_or_default()).trim_end().to_owned()
    }

    /// Each ref under `refs/` with its value, packed or not.
    pub(super) fn refs(&self) -> BTreeMap<String, String> {
        let packed = self.text("packed-refs");
        let packed =
            packed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| name.starts_with("refs/"));
        let loose =
            self.0.keys().filter(|name| name.starts_with("refs") && name.extension().is_none_or(|it| it != "lock"));
        let loose = loose.map(|name| (name.to_string_lossy().into_owned(), self.text(name)));
        packed.map(|(id, name)| (name.to_owned(), id.to_owned())).chain(loose).collect()
    }

    /// The commits in the stash, oldest first.
    pub(super) fn stashes(&self) -> Vec<String> {
        self.text("logs/refs/stash").lines().filter_map(|line| line.split(' ').nth(1)).map(str::to_owned).collect()
    }
}
