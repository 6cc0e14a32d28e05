//! Recording a few named paths, without listing any folder.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use gix_hash::ObjectId;
use gix_object::tree::EntryKind;

use super::folder::{Folder, Type};
use super::limits::DEPTH;
use super::save::{Outcome, entry, store, why_not};
use crate::record::objects::Objects;
use crate::record::objects::cache::Cache;
use crate::record::objects::tree::{self, Entry};
use crate::record::{LeftOut, Why};
use interlock_files::names::bytes_of;

#[derive(Default)]
struct Wanted<'a>(BTreeMap<&'a OsStr, Wanted<'a>>);

pub(in crate::record) fn record(
    root: &Path,
    paths: &[PathBuf],
    objects: &Objects,
    cache: Option<&Cache>,
) -> io::Result<(ObjectId, Vec<LeftOut>)> {
    let mut wanted = Wanted::default();
    for path in paths {
        let mut level = &mut wanted;
        for (depth, part) in path.components().enumerate() {
            match part {
                Component::Normal(name) if depth < DEPTH => level = level.0.entry(name).or_default(),
                Component::CurDir => {}
                _ => return Err(io::Error::other(format!("{} is not a path within it", path.display()))),
            }
        }
    }
    let mut named = Named { objects, cache, started: SystemTime::now(), left_out: Vec::new() };
    let tree = match Folder::open(root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => tree::put(objects, None, Vec::new())?,
        folder => named.tree(&folder?, Path::new(""), &wanted)?,
    };
    Ok((tree, named.left_out))
}

struct Named<'a> {
    objects: &'a Objects,
    /// Its objects may have been collected since.
    cache: Option<&'a Cache>,
    started: SystemTime,
    left_out: Vec<LeftOut>,
}

impl Named<'_> {
    fn tree(&mut self, folder: &Folder, path: &Path, wanted: &Wanted<'_>) -> io::Result<ObjectId> {
        let mut entries = Vec::new();
        for (name, inner) in &wanted.0 {
            let (path, name) = (path.join(name), bytes_of(Path::new(name)));
            match self.entry(folder, &name, &path, inner)? {
                Ok(entry) => entries.push((name, entry)),
                Err(why) => self.left_out.extend(why.map(|why| LeftOut::new(path, why))),
            }
        }
        tree::put(self.objects, None, entries.iter().map(|(name, entry)| (&**name, *entry)).collect())
    }

    fn entry(&mut self, folder: &Folder, name: &[u8], path: &Path, wanted: &Wanted<'_>) -> io::Result<Outcome> {
        let status = match folder.status(name) {
            Ok(status) => status,
            Err(error) => return Ok(Err(why_not(&error))),
        };
        let known = self.cache.filter(|_| status.kind != Type::Folder).and_then(|cache| cache.get(status.key()));
        if let Some(id) = known.filter(|id| self.objects.has(*id)) {
            return Ok(Ok(entry(&status, id)));
        }
        if status.kind == Type::Link {
            // What was named lies beyond the link, which is not followed.
            self.left_out.extend(wanted.0.keys().map(|name| LeftOut::new(path.join(name), Why::Unreadable)));
        }
        Ok(match status.kind {
            Type::Special => Err(Some(Why::Special)),
            Type::Folder => match folder.enter(name) {
                Ok(inner) => Ok(Entry {
                    kind: EntryKind::Tree,
                    mode: status.mode,
                    modified: None,
                    id: self.tree(&inner, path, wanted)?,
                }),
                Err(error) => Err(why_not(&error)),
            },
            Type::File | Type::Link => match store(self.objects, folder, name, &status)? {
                Ok((status, id)) => {
                    if let Some(cache) = self.cache.filter(|_| status.is_settled(self.started)) {
                        cache.insert(status.key(), id);
                    }
                    Ok(entry(&status, id))
                }
                Err(error) => Err(why_not(&error)),
            },
        })
    }
}
