//! Minds the places in the sandbox's own folders that other things are mounted on, such as a project under `/tmp`.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;

use interlock_sandbox::Terms;
use parking_lot::Mutex;

use super::draft::listed;

/// How many running commands need each place. Removing one would take their mounts away.
static IN_USE: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

/// Removes the empty placeholders when it is dropped, so that nobody takes them for a command's files.
pub(super) struct MountPoints(Vec<PathBuf>);

impl MountPoints {
    pub(super) fn hold(terms: &Terms) -> io::Result<Self> {
        let mut places = Vec::new();
        for own in terms.stand_ins.iter().filter(|stand_in| stand_in.is_writable) {
            let source = own.source.canonicalize()?;
            let inner: Vec<_> =
                listed(terms).filter(|path| path.starts_with(&own.path) && **path != own.path).collect();
            let outermost = inner.iter().filter(|path| !inner.iter().any(|it| it != *path && path.starts_with(it)));
            for rest in outermost.filter_map(|path| path.strip_prefix(&own.path).ok()) {
                places.extend(rest.ancestors().filter(|it| it.parent().is_some()).map(|it| source.join(it)));
            }
        }
        places.sort();
        places.dedup();
        let mut in_use = IN_USE.lock();
        // An earlier command may have left a link there, to have the mount made elsewhere.
        for place in places.iter().filter(|place| !in_use.contains_key(*place) && place.is_symlink()) {
            fs::remove_file(place)?;
        }
        places.iter().for_each(|place| *in_use.entry(place.clone()).or_default() += 1);
        Ok(Self(places))
    }
}

impl Drop for MountPoints {
    fn drop(&mut self) {
        let mut in_use = IN_USE.lock();
        for place in self.0.iter().rev() {
            let count = in_use.remove(place).unwrap_or(1) - 1;
            if count > 0 {
                in_use.insert(place.clone(), count);
            } else if place.parent().is_some_and(|above| above.canonicalize().is_ok_and(|real| real == above)) {
                match place.symlink_metadata() {
                    Ok(status) if status.is_dir() => drop(fs::remove_dir(place)),
                    Ok(status) if status.is_symlink() || status.len() == 0 => drop(fs::remove_file(place)),
                    _ => {}
                }
            }
        }
    }
}
