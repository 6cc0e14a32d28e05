//! Listing a tree with each entry's status, and settling what is left out. No content is saved here.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use super::folder::{Folder, Status, Type};
use super::limits::{
    DEPTH, FILE_BYTES, IGNORED_FOLDER, LARGE_BYTES, LARGE_FILES_BYTES, NESTED_REPOSITORY, Size, TREE, Tally,
};
use super::oversized::Verdict;
use super::{map, pinned, regenerable};
use crate::Store;
use crate::record::git::Repository;
use crate::record::git::ignores::Place;
use crate::record::objects::cache::Cache;
use crate::record::{LeftOut, Why};
use crate::undo::aside::SET_ASIDE_IN_PROJECT;
use interlock_files::names::{bytes_of, path_of};

#[derive(Default)]
pub(in crate::record) struct Listing(pub(in crate::record) Vec<(Vec<u8>, Item)>);

pub(in crate::record) enum Item {
    /// A file or a link.
    Leaf(Status),
    Folder {
        mode: u32,
        listing: Listing,
    },
    LeftOut(Why),
}

impl Listing {
    pub(in crate::record) fn left_out(&self, folder: &Path, found: &mut Vec<LeftOut>) {
        for (name, item) in &self.0 {
            match item {
                Item::Leaf(_) => {}
                Item::Folder { listing, .. } => listing.left_out(&folder.join(path_of(name)), found),
                Item::LeftOut(why) => found.push(LeftOut::new(folder.join(path_of(name)), *why)),
            }
        }
    }

    fn large_files(&mut self) -> Vec<(u64, &mut Item)> {
        let mut found = Vec::new();
        for (_, item) in &mut self.0 {
            match item {
                Item::Folder { listing, .. } => found.extend(listing.large_files()),
                Item::Leaf(Status { length, .. }) if *length > LARGE_BYTES => found.push((*length, item)),
                _ => {}
            }
        }
        found
    }

    /// Leaves out the largest files, until the rest fit.
    fn ration_large_files(&mut self) {
        let (mut files, mut total) = (self.large_files(), 0);
        files.sort_by_key(|(length, _)| *length);
        for (length, item) in files {
            total += length;
            if total > LARGE_FILES_BYTES {
                *item = Item::LeftOut(Why::TooLarge);
            }
        }
    }
}

pub(in crate::record) struct Scan<'a> {
    store: &'a Store,
    root: &'a Path,
    /// Where the store is, if it is under the root.
    store_path: Option<PathBuf>,
    /// For a quick look: the one path that matters, and when to stop.
    focus: Option<(&'a Path, Instant)>,
    tally: Tally,
    pinned: BTreeSet<PathBuf>,
    pub(super) cache: Option<&'a Cache>,
    pub(super) started: SystemTime,
    /// Each with whether more than its name says so.
    tool_folders: Mutex<Vec<(PathBuf, bool)>>,
}

/// Where in the tree a scan is.
#[derive(Clone, Default)]
pub(super) struct Spot<'a> {
    pub(super) path: PathBuf,
    pub(super) depth: usize,
    pub(super) place: Option<Place>,
    /// That of the ignored folder that this is in.
    pub(super) tally: Option<&'a Tally>,
    /// Whether it is in a folder that a tool makes.
    pub(super) is_output: bool,
    /// Whether it is the top of a virtual environment.
    pub(super) is_environment: bool,
}

impl<'a> Scan<'a> {
    pub(in crate::record) fn new(store: &'a Store, root: &'a Path, focus: Option<(&'a Path, Instant)>) -> Self {
        let inside =
            || Some(store.folder.canonicalize().ok()?.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned());
        Self {
            store,
            root,
            store_path: inside(),
            focus,
            tally: Tally::new(TREE),
            pinned: pinned::load(&store.place_of(root)),
            cache: None,
            started: SystemTime::now(),
            tool_folders: Mutex::default(),
        }
    }

    /// The same, remembering in `cache` what is slow to find out.
    pub(in crate::record) fn with_cache(self, cache: &'a Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// The outermost folders that tools make, recorded or not: those known to be, and those only named so.
    pub(in crate::record) fn tool_folders(&self) -> [Vec<PathBuf>; 2] {
        let all = self.tool_folders.lock().unwrap_or_else(PoisonError::into_inner);
        [true, false].map(|wanted| {
            let mut folders: Vec<_> =
                all.iter().filter(|(_, is_sure)| *is_sure == wanted).map(|it| it.0.clone()).collect();
            folders.sort();
            folders.dedup_by(|inner, outer| inner.starts_with(outer));
            folders
        })
    }

    /// `None` if the root does not exist.
    pub(in crate::record) fn whole(
        &self,
        repository: Option<Arc<Repository>>,
    ) -> io::Result<Option<(Folder, Listing)>> {
        let folder = match Folder::open(self.root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let mut spot = Spot { place: repository.map(Place::new), ..Spot::default() };
        let mut names = folder.names(self.tally.most_entries() + 2)?;
        names.retain(|name| name != b".git" || folder.status(name).is_ok_and(|status| status.kind == Type::File));
        if let (Some(place), Ok((_, rules))) = (&mut spot.place, folder.read(b".gitignore")) {
            place.add_rules(&rules);
        }
        let mut listing = self.list(&folder, names, &spot);
        listing.ration_large_files();
        Ok(Some((folder, listing)))
    }

    pub(in crate::record) fn entries(&self) -> usize {
        self.tally.total().entries as usize
    }

    /// Why the tree can't be recorded, if it is past the limit.
    pub(in crate::record) fn excess(&self) -> Option<String> {
        self.tally.is_over().then(|| {
            let (entries, gibibytes) = (TREE.entries, TREE.bytes >> 30);
            format!("it holds more than {entries} files or {gibibytes} GiB, apart from large folders that git ignores")
        })
    }

    fn list(&self, folder: &Folder, names: Vec<Vec<u8>>, spot: &Spot<'_>) -> Listing {
        let tally = spot.tally.unwrap_or(&self.tally);
        tally.add(Size { entries: names.len() as u64, bytes: 0 });
        // An ignored folder is measured whole, since that decides whether the target in it is covered.
        let way = self.focus.filter(|_| spot.tally.is_none());
        let next = way.and_then(|(target, _)| target.strip_prefix(&spot.path).ok()?.iter().next());
        let items = map(&names, |name| {
            let is_aside = next.is_some_and(|next| *bytes_of(Path::new(next)) != **name);
            let is_late = next.is_none() && self.focus.is_some_and(|(_, deadline)| Instant::now() > deadline);
            if is_aside || is_late || tally.is_over() {
                return None;
            }
            match self.item(folder, name, &names, spot) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                item => Some(item.unwrap_or(Item::LeftOut(Why::Unreadable))),
            }
        });
        let lengths = items.iter().map(|item| if let Some(Item::Leaf(status)) = item { status.length } else { 0 });
        let bytes = lengths.filter(|length| *length <= LARGE_BYTES || spot.is_output).sum();
        tally.add(Size { entries: 0, bytes });
        Listing(names.into_iter().zip(items).filter_map(|(name, item)| Some((name, item?))).collect())
    }

    pub(super) fn item(
        &self,
        folder: &Folder,
        name: &[u8],
        neighbours: &[Vec<u8>],
        spot: &Spot<'_>,
    ) -> io::Result<Item> {
        let status = folder.status(name)?;
        Ok(match status.kind {
            Type::Folder | Type::Link if name == b".git" => Item::LeftOut(Why::Repository),
            Type::Special => Item::LeftOut(Why::Special),
            Type::File if status.length > FILE_BYTES => {
                Item::LeftOut(if spot.is_output { Why::BuildOutput } else { Why::TooLarge })
            }
            Type::File if self.focus.is_some() && !folder.can_read(name) => Item::LeftOut(Why::Unreadable),
            Type::File | Type::Link => Item::Leaf(status),
            Type::Folder => match self.enter(&folder.enter(name)?, name, neighbours, spot)? {
                Ok(listing) => Item::Folder { mode: status.mode, listing },
                Err(why) => Item::LeftOut(why),
            },
        })
    }

    fn enter(
        &self,
        folder: &Folder,
        name: &[u8],
        neighbours: &[Vec<u8>],
        outer: &Spot<'_>,
    ) -> io::Result<Result<Listing, Why>> {
        let path = outer.path.join(path_of(name));
        if self.store_path.as_ref() == Some(&path) || name == SET_ASIDE_IN_PROJECT.as_bytes() {
            return Ok(Err(Why::Store));
        }
        if outer.depth >= DEPTH {
            return Ok(Err(Why::TooLarge));
        }
        let mut place = outer.place.as_ref().map(|place| place.enter(name));
        let rules = place.as_mut().and_then(|place| {
            let (_, rules) = folder.read(b".gitignore").ok()?;
            place.is_ignored |= Place::ignores_everything(&rules);
            place.add_rules(&rules);
            Some(rules)
        });
        // `None` where there is no git to ask.
        let is_scratch = place.as_ref().and_then(|it| Some(it.is_ignored && !it.holds_tracked()?));
        let is_ignored = place.as_ref().is_some_and(|it| it.is_ignored) && is_scratch != Some(false);
        // One with a repository of its own, such as a published site, may hold work.
        let may_be_tools = is_scratch != Some(false) && !self.pinned.contains(&path) && folder.status(b".git").is_err();
        let is_environment = may_be_tools && regenerable::is_environment(name, folder, is_scratch.is_some());
        let is_output = may_be_tools && is_scratch.is_some() && regenerable::is_build_output(name, folder, neighbours);
        let mut spot = Spot { path, depth: outer.depth + 1, place, is_environment, ..outer.clone() };
        let is_regenerable = may_be_tools
            && !is_environment
            && (regenerable::by_name_alone(name)
                || outer.is_environment && regenerable::is_of_environment(name)
                || regenerable::is_cache(name, folder, neighbours, is_scratch.is_some()));
        if is_regenerable && name == b"__pycache__" {
            return Ok(Err(Why::Regenerable));
        }
        let is_sure = is_regenerable || is_environment || is_output;
        if is_sure || may_be_tools && is_scratch.is_some() && regenerable::may_be_build_output(name) {
            self.tool_folders.lock().unwrap_or_else(PoisonError::into_inner).push((spot.path.clone(), is_sure));
            spot.is_output = true;
        }
        if is_regenerable {
            return self.list_in_part(folder, &spot, Why::Regenerable);
        }

        let own = (is_ignored && outer.tally.is_none()).then(|| Tally::new(IGNORED_FOLDER));
        let why = if spot.is_output { Why::BuildOutput } else { Why::TooLarge };
        if own.is_some() && self.remembers(folder, Verdict::TooLarge) {
            return self.list_in_part(folder, &spot, why);
        }
        let tally = own.as_ref().or(outer.tally);
        let names = folder.names(tally.unwrap_or(&self.tally).most_entries() + 1)?;
        if names.iter().any(|name| name == b".git")
            && let Some(nested) = Repository::at(self.store, &self.root.join(&spot.path))
        {
            let rules = rules.or_else(|| Some(folder.read(b".gitignore").ok()?.1));
            spot.place.insert(Place::new(Arc::new(nested))).add_rules(&rules.unwrap_or_default());
            if own.is_some() {
                let own = Tally::new(NESTED_REPOSITORY);
                let listing = self.list(
                    folder,
                    folder.names(own.most_entries() + 1)?,
                    &Spot { tally: Some(&own), ..spot.clone() },
                );
                return if own.is_over() { self.list_in_part(folder, &spot, why) } else { Ok(Ok(listing)) };
            }
        }
        let listing = self.list(folder, names, &Spot { tally, ..spot.clone() });
        match &own {
            Some(own) if own.is_over() => {
                self.remember(folder, Verdict::TooLarge);
                return self.list_in_part(folder, &spot, why);
            }
            Some(own) => self.tally.add(own.total()),
            None => {}
        }
        Ok(Ok(listing))
    }
}
