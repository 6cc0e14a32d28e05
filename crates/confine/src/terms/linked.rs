//! Packages that the project's dependencies link to, as after `npm link` or `pip install -e`.
//!
//! Making such a link is a sensitive change, so one that is there was the person's doing or has been judged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use interlock_files::{entries, normalise, read_text};
use parking_lot::Mutex;

use super::draft::Draft;
use super::project::{hide, spelled_out};

/// A folder that changed more lately than this may change again without a new time.
const TICK: Duration = Duration::from_millis(50);
const MAX_POINTER_BYTES: u64 = 1 << 20;

/// For each folder of packages: its time, and the entries that may lead elsewhere.
static LISTED: Mutex<BTreeMap<PathBuf, (SystemTime, Vec<PathBuf>)>> = Mutex::new(BTreeMap::new());

/// Whether Python finds packages elsewhere through a file of this name.
fn is_pointer(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("__editable__") || name.ends_with(".pth") || name.ends_with(".egg-link")
}

/// The places outside `root` to which a link, or one of Python's pointers, leads at its first step.
pub(crate) fn leads_out(root: &Path, entry: &Path) -> Vec<PathBuf> {
    let mut targets: Vec<_> = entry.read_link().into_iter().collect();
    if targets.is_empty() && is_pointer(entry) {
        let text = read_text(entry, MAX_POINTER_BYTES).unwrap_or_default();
        targets.extend(
            text.split(['\n', '\r', '\'', '"'])
                .filter(|it| it.starts_with('/') || it.starts_with("../"))
                .map(PathBuf::from),
        );
    }
    let targets = targets.into_iter().map(|target| normalise(&entry.with_file_name("").join(target)));
    targets.filter(|target| !target.starts_with(root)).collect()
}

fn candidates(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let Ok(changed) = folder.metadata().and_then(|status| status.modified()) else { return Vec::new() };
    let mut known = LISTED.lock();
    if let Some((_, found)) = known.get(folder).filter(|(then, _)| *then == changed) {
        return found.clone();
    }
    let is_candidate = |entry: &std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_symlink() => !leads_out(root, &entry.path()).is_empty(),
        Ok(kind) if kind.is_dir() => entry.file_name().as_encoded_bytes().starts_with(b"@"),
        _ => is_pointer(&entry.path()),
    };
    let found: Vec<_> = entries(folder).filter(is_candidate).map(|entry| entry.path()).collect();
    if changed.elapsed().is_ok_and(|age| age > TICK) {
        known.insert(folder.to_owned(), (changed, found.clone()));
    }
    found
}

pub(super) fn add(draft: &mut Draft) {
    let Some(record) = draft.site.records.iter().find(|record| Some(record.root()) == draft.classifier.project())
    else {
        return;
    };
    let root = record.root();
    let folders = record
        .left_out()
        .iter()
        .map(|it| &it.path)
        .filter(|path| path.ends_with("node_modules"))
        .map(|it| root.join(it));
    let mut pending: Vec<_> = folders.collect();
    for environment in record.tool_folders().iter().map(|it| root.join(it)).filter(|it| it.join("pyvenv.cfg").exists())
    {
        pending.extend(spelled_out(&environment.join("lib/python*/site-packages")));
    }
    while let Some(folder) = pending.pop() {
        for entry in candidates(root, &folder) {
            if entry.is_dir() && !entry.is_symlink() {
                pending.extend(folder.ends_with("node_modules").then_some(entry));
            } else {
                // One that came with the repository is the author's word, and not the person's.
                let targets = leads_out(root, &entry);
                let is_own = targets.is_empty() || !draft.classifier.is_tracked(&entry);
                targets.iter().filter(|_| is_own).for_each(|target| show_package(draft, target));
            }
        }
    }
}

fn show_package(draft: &mut Draft, target: &Path) {
    let target = if target.exists() { target.to_owned() } else { target.with_extension("py") };
    let Some(real) = draft.admit(&target).filter(|real| !draft.shows(real) && !draft.classifier.is_private(real))
    else {
        return;
    };
    let is_dot = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    if real.strip_prefix(&draft.home).unwrap_or(&real).iter().any(is_dot) {
        return;
    }
    if !real.is_dir() {
        draft.terms.readable.push(real);
    } else if let Ok(inventory) = draft.classifier.inventory(&real, None) {
        draft.terms.readable.push(real);
        let repositories = hide(draft, inventory);
        draft.terms.closed.extend(repositories);
    }
}
