//! Keeps a repository's object files, which never change. Hard links to them cost nothing, and outlive it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gix_hash::ObjectId;
use gix_object::Kind;
use gix_object::tree::EntryKind;
use interlock_files::{entries, owner_only};

use crate::record::Why;
use crate::record::objects::Objects;
use crate::record::objects::cache::Cache;
use crate::record::objects::tree::{self, Entry};
use crate::record::walk::folder::{Folder, Type};
use crate::record::walk::limits::COPIED_HISTORY_BYTES;
use crate::store::TEMPORARY;

/// In the order in which they are linked: an index is what readers look for.
const PACK_PARTS: [&str; 5] = ["pack", "promisor", "keep", "mtimes", "idx"];

fn is_object_file(name: &str) -> bool {
    match name.rsplit_once('.') {
        Some((_, part)) => PACK_PARTS.contains(&part) && !name.starts_with(['.', 't']),
        None => matches!(name.len(), 38 | 62) && name.bytes().all(|byte| byte.is_ascii_hexdigit()),
    }
}

/// Where the store keeps an object file, such as `pack/pack-1.idx`. SHA-256 ones stand apart, since it reads the others.
fn kept_at(objects: &Objects, name: &Path) -> PathBuf {
    let is_sha256 = name.file_stem().is_some_and(|stem| stem.len() >= 62);
    objects.history.folder().join(if is_sha256 { "sha256" } else { "" }).join(name)
}

/// Stores a list of the files in each of the folders, by the folder's name. Says why, if some could not be kept.
pub(super) fn keep(source: &Path, objects: &Objects, cache: &Cache) -> io::Result<(ObjectId, Option<Why>)> {
    let (now, mut lists, mut to_copy, mut new) = (SystemTime::now(), Vec::new(), Vec::new(), Vec::new());
    let folder = Folder::open(source).ok();
    let mut parts = folder.as_ref().and_then(|folder| folder.names(1_000).ok()).unwrap_or_default();
    parts.retain(|name| name.len() == 2);
    // Packs go last: a `git gc` that is running makes its pack before it removes loose objects.
    parts.push(b"pack".to_vec());
    for part in &parts {
        let Some(status) = folder.as_ref().and_then(|it| it.status(part).ok()).filter(|it| it.kind == Type::Folder)
        else {
            continue;
        };
        let id = match cache.get(status.key()) {
            Some(id) => id,
            None => {
                let part = PathBuf::from(&*String::from_utf8_lossy(part));
                let names = link_all(source, &part, objects, &mut to_copy)?;
                let id = objects.put(Kind::Blob, names.join("\n").as_bytes())?;
                new.extend(status.is_settled(now).then_some((status.key(), id)));
                id
            }
        };
        lists.push((part.as_slice(), Entry { kind: EntryKind::Blob, mode: 0, modified: None, id }));
    }
    let gap = copy_all(&to_copy, objects)?;
    for (key, id) in new.into_iter().filter(|_| gap.is_none()) {
        cache.insert(key, id);
    }
    Ok((tree::put(objects, Some(cache), lists)?, gap))
}

fn link_all(source: &Path, part: &Path, objects: &Objects, to_copy: &mut Vec<[PathBuf; 2]>) -> io::Result<Vec<String>> {
    let files = entries(&source.join(part)).filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
    let mut names: Vec<_> = files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| is_object_file(name));
    names.sort_by_cached_key(|name| (PACK_PARTS.iter().position(|part| name.ends_with(part)), name.clone()));
    let mut made = HashSet::new();
    for name in &names {
        let (from, to) = (source.join(part).join(name), kept_at(objects, &part.join(name)));
        if made.insert(to.with_file_name("")) {
            owner_only::create_folder(to.with_file_name(""))?;
        }
        match fs::hard_link(&from, &to).map_err(|error| error.kind()) {
            Ok(()) | Err(io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound) => {}
            Err(_) => to_copy.push([from, to]),
        }
    }
    Ok(names)
}

fn copy_all(files: &[[PathBuf; 2]], objects: &Objects) -> io::Result<Option<Why>> {
    let bytes: u64 = files.iter().filter_map(|[from, _]| from.metadata().ok()).map(|it| it.len()).sum();
    if bytes > COPIED_HISTORY_BYTES || (bytes > 0 && !objects.has_room_for(bytes)) {
        return Ok(Some(Why::TooLarge));
    }
    let mut gap = None;
    for [from, to] in files {
        match File::open(from) {
            Ok(original) => copy(original, to)?,
            Err(_) => gap = Some(Why::Unreadable),
        }
    }
    Ok(gap)
}

fn copy(mut original: File, to: &Path) -> io::Result<()> {
    let mut copy = tempfile::NamedTempFile::with_prefix_in(TEMPORARY, to.with_file_name(""))?;
    io::copy(&mut original, copy.as_file_mut())?;
    copy.as_file().set_permissions(original.metadata()?.permissions())?;
    copy.persist(to)?;
    Ok(())
}

/// The files that [`keep`] listed: each by its name in an objects folder, and with its place in the store.
pub(in crate::record) fn listed(objects: &Objects, id: ObjectId) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut files = Vec::new();
    for (part, list) in tree::get(objects, Some(id))? {
        let part = PathBuf::from(&*String::from_utf8_lossy(&part));
        for name in String::from_utf8_lossy(&objects.get(list.id)?).lines().map(|name| part.join(name)) {
            let kept = kept_at(objects, &name);
            files.push((name, kept));
        }
    }
    Ok(files)
}

/// Gives a repository those of the listed files that it no longer has.
pub(super) fn bring_back(objects: &Objects, id: ObjectId, target: &Path) -> io::Result<()> {
    for (name, kept) in listed(objects, id)? {
        let to = target.join(name);
        if to.exists() || !kept.exists() {
            continue;
        }
        fs::create_dir_all(to.with_file_name(""))?;
        if fs::hard_link(&kept, &to).is_err() {
            copy(File::open(&kept)?, &to)?;
        }
    }
    Ok(())
}
