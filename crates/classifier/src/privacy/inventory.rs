//! Lists what a sandbox must hide or guard in a folder that it shows.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock_files::resolve;
use interlock_types::git_root;
use parking_lot::Mutex;

use super::hard_links;
use crate::Classifier;
use crate::place::Place;
use crate::search::{Budget, Listing};
use crate::stamp::Stamp;

const MAX_ENTRIES: usize = 1_000_000;
const MAX_TIME: Duration = Duration::from_secs(10);
/// Build output can be huge. Below this depth, only so many of its folders are looked at.
const OUTPUT_DEPTH: usize = 2;
const OUTPUT_FOLDERS: usize = 300;
/// So many files count as one more folder.
const FILES_PER_FOLDER: usize = 16;
/// A folder with more private files than this, and nothing else, is hidden whole.
const MAX_SINGLE_FILES: usize = 16;
pub(crate) const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", "site-packages", "dist-packages", ".pnpm-store"];
/// These hold dependencies only where a tool can make them again.
const FETCHED_FOLDERS: &[&str] = &["vendor", "deps", "Pods"];

/// What a folder holds that a confined command must not read, or must not write. All paths are real.
#[derive(Debug, Default)]
pub struct Inventory {
    /// Private files, what private links lead to, and folders that are all private or can't be listed.
    pub private: Vec<PathBuf>,
    /// Files with a hard link outside, or folders that hold such files.
    pub linked: Vec<PathBuf>,
    /// Each `.git`.
    pub repositories: Vec<PathBuf>,
    /// Sockets, FIFOs and devices.
    pub special: Vec<PathBuf>,
}

/// What earlier walks found, each for as long as its file or folder is unchanged.
#[derive(Default)]
pub(crate) struct Remembered {
    harmless: Mutex<HashMap<PathBuf, Stamp>>,
    linked_files: LinksByFolder<Arc<Listing>>,
    linked_packages: LinksByFolder<PackageStamps>,
}

/// The paths found in each folder, with what the folder was like then.
type LinksByFolder<Then> = Mutex<HashMap<PathBuf, (Then, Vec<PathBuf>)>>;
/// Of a folder of dependencies, and of pnpm's folder in it.
type PackageStamps = [Option<Stamp>; 2];

impl Classifier {
    /// Walks a real folder. `regenerable` is given if it may be written, and lists its build output and dependencies.
    ///
    /// Dependencies' own files are not private here, nor are unchanged tracked ones that no setting names.
    pub fn inventory(&self, root: &Path, regenerable: Option<&[PathBuf]>) -> Result<Inventory, String> {
        let mut walk = Walk::new(&self.place, root, regenerable);
        let started = Instant::now();
        while let Some(folder) = walk.pending.pop_front() {
            if walk.enter(&folder).is_none() || walk.entries > MAX_ENTRIES || started.elapsed() > MAX_TIME {
                return Err(format!("{} is too large to check for private files", self.place.show(root)));
            }
        }
        // The walk leaves out dependencies and deep build output.
        let spelled_out = self.hidden_paths().into_iter().filter(|path| path.starts_with(root) && path.exists());
        walk.found.private.extend(spelled_out.filter(|path| resolve(path) == *path));
        Ok(walk.finish(root))
    }

    /// The private paths in a real folder, as far as a look into so many folders shows. The nearest come first.
    pub fn private_entries(&self, folder: &Path, folders: usize) -> Vec<PathBuf> {
        let mut walk = Walk::new(&self.place, folder, None);
        for _ in 0..folders {
            let Some(next) = walk.pending.pop_front() else { break };
            if walk.enter(&next).is_none() {
                walk.found.private.push(next.path);
            }
        }
        let inner = std::mem::take(&mut walk.pending).into_iter().filter(|inner| inner.is_suspect);
        let private: Vec<_> = inner.map(|inner| inner.path).filter(|path| self.is_private(path)).collect();
        [walk.finish(folder).private, private].concat()
    }

    /// The repository's other work trees, and `projectFolders`.
    pub fn other_roots(&self) -> Vec<PathBuf> {
        self.place.roots.others()
    }
}

struct Folder {
    path: PathBuf,
    /// Whether a file in it could be private whatever its own name.
    is_suspect: bool,
    /// The folder of build output that it lies in, and how far below.
    output: Option<(Arc<Path>, usize)>,
}

struct Walk<'a> {
    place: &'a Place,
    regenerable: Option<HashSet<&'a PathBuf>>,
    pending: VecDeque<Folder>,
    entries: usize,
    /// How many folders were met in each folder of build output.
    output_folders: HashMap<Arc<Path>, usize>,
    /// Files that are private unless they turn out to be committed as they are.
    tracked: Vec<(PathBuf, Option<Stamp>)>,
    /// Private files in build output, which may be copies of harmless ones.
    built: Vec<PathBuf>,
    harmless: Vec<PathBuf>,
    with_other_names: Vec<PathBuf>,
    found: Inventory,
}

impl<'a> Walk<'a> {
    fn new(place: &'a Place, root: &Path, regenerable: Option<&'a [PathBuf]>) -> Self {
        let first = Folder { path: root.to_owned(), is_suspect: place.may_hold_private(root), output: None };
        let (entries, output_folders, tracked, built, harmless, with_other_names, found) = Default::default();
        let (pending, regenerable) = ([first].into(), regenerable.map(HashSet::from_iter));
        Self { place, regenerable, pending, entries, output_folders, tracked, built, harmless, with_other_names, found }
    }

    fn enter(&mut self, folder: &Folder) -> Option<()> {
        let listing = self.place.listings.get(&folder.path, &mut Budget::new(&|| false))?;
        self.entries += listing.entries.len();
        // A folder that can't be listed may still be entered.
        if listing.entries.is_empty() && folder.path.read_dir().is_err() && folder.path.is_dir() {
            self.found.private.push(folder.path.clone());
        }
        let (before, has_rules) = (self.found.private.len(), self.place.rules.hides_any());
        for entry in &listing.entries {
            let (path, is_suspect) = (|| folder.path.join(&entry.name), folder.is_suspect || entry.is_suspect);
            if entry.name == ".git" {
                self.found.repositories.extend(folder.output.is_none().then(path));
            } else if has_rules && self.place.is_hidden(&path()) {
                self.found
                    .private
                    .extend(Some(resolve(&path())).filter(|real| real.exists() && !folder.path.starts_with(real)));
            } else if entry.kind.is_dir() {
                self.descend(folder, path(), is_suspect);
            } else if entry.kind.is_symlink() {
                self.found.private.extend(is_suspect.then(|| self.behind_private_link(&path())).flatten());
            } else if !entry.kind.is_file() {
                self.found.special.push(path());
            } else if is_suspect {
                self.judge(path(), folder.output.is_some());
            }
        }
        let hidden = self.found.private.len() - before;
        if hidden > MAX_SINGLE_FILES && hidden == listing.entries.len() {
            self.found.private.push(folder.path.clone());
        }
        let count = folder.output.as_ref().and_then(|(top, _)| self.output_folders.get_mut(top));
        let is_cut_short = count.is_some_and(|count| {
            *count += listing.entries.len() / FILES_PER_FOLDER;
            *count > OUTPUT_FOLDERS
        });
        if self.regenerable.is_some() && !is_cut_short {
            self.note_links(&folder.path, listing);
        }
        Some(())
    }

    fn descend(&mut self, parent: &Folder, path: PathBuf, is_suspect: bool) {
        let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let is_output = parent.output.is_none()
            && match &self.regenerable {
                Some(folders) => folders.contains(&path),
                None => path.ends_with("target") && path.join("CACHEDIR.TAG").exists(),
            };
        if self.place.own_globs.private.is_match(&path) && self.place.own_globs.public.is_empty() {
            return self.found.private.push(path);
        }
        if is_named(DEPENDENCY_FOLDERS) || (is_output && is_named(FETCHED_FOLDERS)) {
            return self.note_linked_packages(&path);
        }
        let inherited = parent.output.as_ref().map(|(top, depth)| (top.clone(), depth + 1));
        let output = inherited.or_else(|| is_output.then(|| (path.as_path().into(), 0)));
        if let Some((top, depth)) = &output {
            let count = self.output_folders.entry(top.clone()).or_default();
            *count += 1;
            if *count > OUTPUT_FOLDERS && *depth > OUTPUT_DEPTH {
                return;
            }
        }
        self.pending.push_back(Folder { path, is_suspect, output });
    }

    fn behind_private_link(&self, link: &Path) -> Option<PathBuf> {
        let place = self.place;
        let real = place.looks_private(link).then(|| resolve(link)).filter(|real| real.is_file())?;
        // A file whose own name gives it away is judged where it lies.
        let is_judged = place.contains(&real) && (place.looks_private(&real) || is_template(&real));
        (!is_judged && place.private_name(link, place.contains(link)).is_some()).then_some(real)
    }

    fn judge(&mut self, file: PathBuf, is_built: bool) {
        let place = self.place;
        if !place.looks_private(&file) {
            return;
        }
        let stamp = Stamp::of(&file);
        if stamp.is_some() && place.remembered.harmless.lock().get(&file) == stamp.as_ref() {
            return self.harmless.push(file);
        }
        let is_empty = file.metadata().is_ok_and(|status| status.len() == 0);
        if is_empty || place.private_name(&file, place.contains(&file)).is_none() {
            self.clear(file, stamp);
        } else if place.own_globs.private.is_match(&file) {
            self.found.private.push(file);
        } else if is_built {
            self.built.push(file);
        } else if place.is_in_index(&file) {
            self.tracked.push((file, stamp));
        } else {
            self.found.private.push(file);
        }
    }

    fn clear(&mut self, file: PathBuf, stamp: Option<Stamp>) {
        self.place.remembered.harmless.lock().extend(stamp.map(|stamp| (file.clone(), stamp)));
        self.harmless.push(file);
    }

    fn note_links(&mut self, folder: &Path, listing: Arc<Listing>) {
        let mut known = self.place.remembered.linked_files.lock();
        if !known.get(folder).is_some_and(|(then, _)| Arc::ptr_eq(then, &listing)) {
            let files = listing.entries.iter().filter(|entry| entry.kind.is_file()).map(|file| folder.join(&file.name));
            let linked = files.filter(|file| hard_links::has_other_names(file)).collect();
            known.insert(folder.to_owned(), (listing, linked));
        }
        self.with_other_names.extend(known.get(folder).into_iter().flat_map(|(_, files)| files.iter().cloned()));
    }

    fn note_linked_packages(&mut self, folder: &Path) {
        if self.regenerable.is_none() {
            return;
        }
        let stamps = [Stamp::of(folder), Stamp::of(&folder.join(".pnpm"))];
        let mut known = self.place.remembered.linked_packages.lock();
        if !known.get(folder).is_some_and(|(then, _)| *then == stamps && matches!(stamps, [Some(_), _])) {
            known.insert(folder.to_owned(), (stamps, hard_links::in_dependencies(folder)));
        }
        self.found.linked.extend(known.get(folder).into_iter().flat_map(|(_, packages)| packages.iter().cloned()));
    }

    fn finish(mut self, root: &Path) -> Inventory {
        self.judge_tracked();
        for file in &self.built {
            let is_original = |other: &PathBuf| {
                other.file_name() == file.file_name()
                    && std::fs::read(other).is_ok_and(|bytes| std::fs::read(file).is_ok_and(|copy| copy == bytes))
            };
            self.found.private.extend((!self.harmless.iter().any(is_original)).then(|| file.clone()));
        }
        // Where the walk was cut short, a file's other names may lie in the part that it did not see.
        for (top, _) in self.output_folders.iter().filter(|(_, count)| **count > OUTPUT_FOLDERS) {
            self.with_other_names.retain(|file| !file.starts_with(top));
        }
        self.found.linked.extend(hard_links::few(hard_links::leading_out(self.with_other_names), root));
        self.found.private.sort();
        self.found.private.dedup_by(|inner, outer| inner.starts_with(outer));
        self.found
    }

    fn judge_tracked(&mut self) {
        let mut by_repository: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (file, stamp) in std::mem::take(&mut self.tracked) {
            let root = file.parent().and_then(git_root).map(Path::to_owned).unwrap_or_default();
            by_repository.entry(root).or_default().push((file, stamp));
        }
        for (root, files) in &by_repository {
            let name = |file: &'_ Path| Some(file.strip_prefix(root).ok()?.to_str()?.to_owned());
            let names: Vec<_> = files.iter().filter_map(|(file, _)| name(file)).collect();
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            let unchanged = self.place.git.committed_as_they_are(root, &names);
            for (file, stamp) in files {
                match name(file).is_some_and(|name| unchanged.contains(&name.as_str())) {
                    true => self.clear(file.clone(), *stamp),
                    false => self.found.private.push(file.clone()),
                }
            }
        }
    }
}

fn is_template(file: &Path) -> bool {
    crate::catalogue::is_template(crate::catalogue::last_part(&crate::catalogue::folded(file)))
}
