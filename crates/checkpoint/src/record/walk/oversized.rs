//! What is still recorded of a folder that is too large, or that a tool owns: repositories, and what is small.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::folder::{Folder, Type};
use super::limits::{NESTED_REPOSITORY, PART_OF_OVERSIZED, PARTS_OF_OVERSIZED, Tally};
use super::scan::{Item, Listing, Scan, Spot};
use crate::record::Why;
use crate::record::objects::HASH;
use crate::record::objects::cache::{Key, key};
use interlock_files::names::path_of;

/// As in `vendor/example.com/owner/name`.
const SEARCH_DEPTH: usize = 3;
const SEARCHED_FOLDERS: usize = 5_000;
/// A folder with more names than this is left out whole, unless it leads to a repository.
const MOST_NAMES: usize = 200;
/// For so many seconds, a folder whose own time is unchanged is not measured or searched again.
const VERDICT_LASTS: u64 = 300;

/// What a scan remembers of a folder.
#[derive(Clone, Copy)]
pub(super) enum Verdict {
    TooLarge,
    HoldsNoRepository,
}

impl Scan<'_> {
    fn key(&self, folder: &Folder, verdict: Verdict) -> Option<Key> {
        let status = folder.status(b".").ok().filter(|status| status.is_settled(self.started))?;
        let period = self.started.duration_since(UNIX_EPOCH).ok()?.as_secs() / VERDICT_LASTS;
        Some(key(&[&status.key().to_le_bytes()[..], &period.to_le_bytes(), &[verdict as u8]].concat()))
    }

    pub(super) fn remembers(&self, folder: &Folder, verdict: Verdict) -> bool {
        self.cache.is_some_and(|cache| self.key(folder, verdict).and_then(|key| cache.get(key)).is_some())
    }

    pub(super) fn remember(&self, folder: &Folder, verdict: Verdict) {
        if let (Some(cache), Some(key)) = (self.cache, self.key(folder, verdict)) {
            cache.insert(key, HASH.null());
        }
    }

    /// `Err` if all of it is left out.
    pub(super) fn list_in_part(&self, folder: &Folder, spot: &Spot<'_>, why: Why) -> io::Result<Result<Listing, Why>> {
        let (mut repositories, mut room) = (BTreeSet::new(), SEARCHED_FOLDERS);
        if !self.remembers(folder, Verdict::HoldsNoRepository) {
            let depth = if why == Why::Regenerable { SEARCH_DEPTH - 1 } else { SEARCH_DEPTH };
            find_repositories(folder, &spot.path, depth, &mut room, &mut repositories);
            if repositories.is_empty() {
                self.remember(folder, Verdict::HoldsNoRepository);
            }
        }
        if why == Why::Regenerable && repositories.is_empty() {
            return Ok(Err(why));
        }
        self.list_parts(folder, spot, why, &repositories)
    }

    fn list_parts(
        &self,
        folder: &Folder,
        spot: &Spot<'_>,
        why: Why,
        repositories: &BTreeSet<PathBuf>,
    ) -> io::Result<Result<Listing, Why>> {
        let leads_to_repository = |path: &Path| repositories.iter().any(|repository| repository.starts_with(path));
        let most = if leads_to_repository(&spot.path) { usize::MAX } else { MOST_NAMES + 1 };
        let mut names = folder.names(most)?;
        if names.len() == most {
            return Ok(Err(why));
        }
        names.sort();
        let (all, mut listing) = (Tally::new(PARTS_OF_OVERSIZED), Listing::default());
        for name in &names {
            let path = spot.path.join(path_of(name));
            let Ok(status) = folder.status(name) else { continue };
            let is_repository = repositories.contains(&path);
            let tally = Tally::new(if is_repository { NESTED_REPOSITORY } else { PART_OF_OVERSIZED });
            let is_wanted = is_repository || name == b".git" || (why != Why::Regenerable && !all.is_over());
            let within = Spot { tally: Some(&tally), ..spot.clone() };
            let whole = is_wanted.then(|| self.item(folder, name, &names, &within).ok()).flatten();
            // A file counts as its folder's, and one may be larger than a whole small folder.
            tally.add_entry(whole.as_ref());
            let is_file = status.kind == Type::File && why != Why::BuildOutput;
            let item = match whole {
                Some(item) if is_file || !tally.is_over() => {
                    all.add(tally.total());
                    item
                }
                _ if status.kind == Type::Folder && leads_to_repository(&path) => {
                    let inner = Spot { path, depth: spot.depth + 1, ..spot.clone() };
                    let parts = self.list_parts(&folder.enter(name)?, &inner, why, repositories)?;
                    parts.map_or_else(Item::LeftOut, |listing| Item::Folder { mode: status.mode, listing })
                }
                _ => Item::LeftOut(why),
            };
            listing.0.push((name.clone(), item));
        }
        let holds_nothing = listing.0.iter().all(|(_, item)| matches!(item, Item::LeftOut(other) if *other == why));
        Ok(if holds_nothing { Err(why) } else { Ok(listing) })
    }
}

fn find_repositories(folder: &Folder, path: &Path, depth: usize, room: &mut usize, found: &mut BTreeSet<PathBuf>) {
    if folder.status(b".git").is_ok() {
        found.insert(path.to_owned());
    } else if depth > 0 {
        for name in folder.folder_names().unwrap_or_default() {
            let Some(inner) = (*room > 0).then(|| folder.enter(&name).ok()).flatten() else { continue };
            *room -= 1;
            find_repositories(&inner, &path.join(path_of(&name)), depth - 1, room, found);
        }
    }
}
