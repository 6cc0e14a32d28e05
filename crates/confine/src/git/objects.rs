//! Takes a stand-in's objects into the repository. Each gets its name from its content, whatever it was called.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use gix_hash::Kind;
use gix_object::Write;
use gix_odb::loose::Store;
use interlock_files::{read_bytes, walk};

use super::Repository;

const MAX_BYTES: usize = 2 << 30;

pub(super) fn blob_id(content: &[u8]) -> Option<String> {
    Some(gix_object::compute_hash(Kind::Sha1, gix_object::Kind::Blob, content).ok()?.to_string())
}

/// Gives the ids of the loose ones. One that is damaged is passed over, and whatever needs it is then refused.
pub(super) fn import(repository: &Repository, stand_in: &Path) -> io::Result<HashSet<String>> {
    let (folder, mut new) = (stand_in.join("objects"), HashSet::new());
    if folder.is_symlink() {
        return Ok(new);
    }
    let [source, target] =
        [folder.clone(), repository.common.join("objects")].map(|it| Store::at(it, Kind::Sha1, Some(MAX_BYTES)));
    let mut buffer = Vec::new();
    for entry in walk(&folder).min_depth(2).max_depth(2).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let name = entry.path().strip_prefix(&folder).unwrap_or(entry.path()).to_string_lossy().replace('/', "");
        if name.starts_with("pack") && name.ends_with(".pack") {
            let pack = read_bytes(entry.path(), MAX_BYTES as u64).map_err(io::Error::other)?;
            repository.git(&["index-pack", "--stdin"], &pack)?;
        } else if let Ok(id) = name.parse::<gix_hash::ObjectId>()
            && id.kind() == Kind::Sha1
            && let Ok(Some(object)) = source.try_find(&id, &mut buffer)
        {
            new.insert(target.write_buf(object.kind, object.data).map_err(io::Error::other)?.to_string());
        }
    }
    Ok(new)
}
