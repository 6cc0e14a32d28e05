//! What an index stages, apart from the times and sizes that any `git status` rewrites.

use bstr::ByteSlice;
use gix_hash::ObjectId;
use gix_index::State;
use gix_index::entry::Flags;
use gix_object::Kind;
use gix_object::tree::{EntryKind, EntryRef};

use crate::record::objects::{id_of, tree};

/// What a tree can't say of an entry.
const BEYOND_TREES: Flags =
    Flags::STAGE_MASK.union(Flags::INTENT_TO_ADD).union(Flags::ASSUME_VALID).union(Flags::SKIP_WORKTREE);

pub(super) fn parse(bytes: &[u8], is_sha256: bool) -> Option<State> {
    let hash = if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
    let options =
        gix_index::decode::Options { thread_limit: Some(1), alloc_limit_bytes: Some(1 << 30), ..Default::default() };
    (bytes.len() >= 12 + hash.len_in_bytes()).then_some(())?;
    Some(State::from_bytes(bytes, std::time::UNIX_EPOCH.into(), hash, options).ok()?.0)
}

/// The same for two indexes that stage the same. Format 1 knew an index by its tree, so that is used where it says all.
pub(super) fn digest(index: &State) -> Option<ObjectId> {
    let is_plain = index.link().is_none() && index.entries().iter().all(|entry| !entry.flags.intersects(BEYOND_TREES));
    if is_plain {
        let file = |entry| -> Option<EntryRef<'_>> {
            let entry: &gix_index::Entry = entry;
            Some(EntryRef { mode: entry.mode.to_tree_entry_mode()?, filename: entry.path(index), oid: &entry.id })
        };
        return tree_of(&index.entries().iter().map(file).collect::<Option<Vec<_>>>()?, 0);
    }
    let mut lines = Vec::from_iter(index.link().iter().flat_map(|link| link.shared_index_checksum.as_bytes().to_vec()));
    for entry in index.entries() {
        lines.extend([entry.mode.bits(), (entry.flags & BEYOND_TREES).bits()].map(u32::to_be_bytes).as_flattened());
        lines.extend([entry.id.as_bytes(), entry.path(index), b"\0"].concat());
    }
    id_of(Kind::Blob, &lines).ok()
}

fn tree_of(mut files: &[EntryRef<'_>], start: usize) -> Option<ObjectId> {
    (start < 4096).then_some(())?;
    let mut found = Vec::new();
    while let Some(first) = files.first() {
        let rest = first.filename.get(start..)?;
        let mut count = 1;
        match rest.split_once_str("/") {
            None => found.push((first.mode, rest, first.oid.to_owned())),
            Some((name, _)) => {
                let folder = first.filename.get(..=start + name.len())?;
                count = files.iter().take_while(|file| file.filename.starts_with(folder)).count();
                found.push((EntryKind::Tree.into(), name, tree_of(files.get(..count)?, folder.len())?));
            }
        }
        files = files.get(count..)?;
    }
    let entries = found.iter().map(|(mode, name, oid)| EntryRef { mode: *mode, filename: name.as_bstr(), oid });
    id_of(Kind::Tree, &tree::encode(entries.collect()).ok()?).ok()
}
