//! Git's folders and settings.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use interlock_files::{entries, read_text, resolve};
use interlock_sandbox::Cache;

use super::draft::{Draft, steps_to};
use crate::git::{NOT_COPIED, REAL_OBJECTS, Repository, StandIn, private};

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_SUBMODULE_DEPTH: usize = 6;
/// What in a git folder names programs, or redirects git to where they are named.
const STEERING: &str = "config config.worktree hooks commondir gitdir info modules objects/info";
/// Git fails without these, even if `privatePaths` has such a name. A config's secrets are taken out by line.
const NEEDED: &str = "HEAD config config.worktree commondir gitdir index packed-refs shallow";

pub(super) fn add(draft: &mut Draft, work_trees: &[PathBuf]) -> io::Result<()> {
    let mut work_trees = work_trees.to_vec();
    work_trees.extend(draft.classifier.project().map(Path::to_owned));
    work_trees.sort();
    work_trees.dedup();
    let (others, mut opened, mut checked) = (draft.classifier.other_roots(), Vec::new(), BTreeSet::new());
    for root in &work_trees {
        draft.terms.protected.extend(steps_to(&root.join(".git")));
        let is_recorded = draft.site.records.iter().any(|record| record.root() == root);
        let is_own = is_recorded || draft.classifier.project() == Some(root) || others.contains(root);
        for folder in draft.classifier.git_folders(root).into_iter().flatten() {
            // Where a nested `.git` points is up to whoever made it.
            if is_own && !draft.is_too_wide(&folder) {
                show_with_alternates(draft, &folder);
                opened.extend((is_recorded && draft.site.writes_git).then(|| folder.clone()));
            }
            if draft.shows(&folder) && checked.insert(folder.clone()) {
                hide_logins(draft, &folder);
            }
            draft.terms.protected.push(folder);
        }
    }
    if let (Some(project), false) = (draft.classifier.project(), draft.site.writes_git) {
        let common = draft.classifier.git_folders(project).map(|[_, common]| common).filter(|it| draft.shows(it));
        for path in common.into_iter().flat_map(|common| large_file_stores(project, &common)) {
            draft.terms.caches.push(Cache {
                own: draft.lease.folder(&path)?,
                path,
                must_be_writable: true,
                is_content_addressed: true,
            });
        }
    }
    draft.terms.protected.retain(|path| !opened.contains(path));
    for folder in &opened {
        let linked = entries(&folder.join("worktrees")).map(|entry| entry.path());
        draft.terms.protected.extend(linked.filter(|other| !opened.contains(other)));
        draft.terms.protected.extend(STEERING.split_whitespace().flat_map(|name| steps_to(&folder.join(name))));
        draft.terms.writable.push(folder.clone());
    }
    let mut settings = Vec::new();
    if draft.site.writes_git || draft.site.stand_in.is_some() {
        // `git commit` may start maintenance in the background, which would be killed while it holds a lock.
        settings.extend(["'maintenance.auto=false'", "'gc.auto=0'"].map(str::to_owned));
    }
    // A commit in the project that must be signed runs outside, so these are those of tests' own repositories.
    settings.extend(draft.classifier.git_needs_outside().iter().map(|key| format!("'{key}=false'")));
    if !settings.is_empty() {
        let earlier = draft.site.variables.get("GIT_CONFIG_PARAMETERS").map_or("", String::as_str);
        let all = format!("{earlier} {}", settings.join(" "));
        draft.terms.set.insert("GIT_CONFIG_PARAMETERS".to_owned(), all.trim_start().to_owned());
    }
    for (file, text) in draft.classifier.git_settings(&work_trees) {
        let is_in_repository = file.iter().any(|name| name == ".git");
        if let Some(real) = draft.admit(&file).filter(|real| !is_in_repository || draft.shows(real)) {
            // A stand-in for a file of the work tree would be staged in its place.
            let is_staged = draft.site.writes_git && !is_in_repository && draft.is_writable(&real);
            draft.show_file(real, text.filter(|_| !is_staged))?;
        }
    }
    if draft.site.stand_in.is_some() {
        show_hooks(draft);
    }
    let Some(repository) = Repository::of(draft.site.context).filter(|_| !draft.site.writes_git) else { return Ok(()) };
    let private = private::objects(&repository, &draft.terms.withheld);
    match draft.site.stand_in {
        Some(stand_in) => replace_with(draft, stand_in, &private)?,
        None => draft.terms.closed.extend(private.iter().map(|object| repository.common.join("objects").join(object))),
    }
    Ok(())
}

/// Git skips a hook that it can't find, and says nothing.
fn show_hooks(draft: &mut Draft) {
    for folder in draft.classifier.git_hook_folders() {
        // A link among the work tree's files is its author's word, and not the person's.
        let is_in_git_folder = folder.iter().any(|name| name == ".git");
        if !folder.is_dir() || (draft.is_writable(&resolve(&folder)) && !is_in_git_folder) {
            continue;
        }
        for place in
            [folder.clone()].into_iter().chain(entries(&folder).map(|entry| entry.path()).filter(|it| it.is_symlink()))
        {
            let target = place.read_link().map_or(place.clone(), |target| place.with_file_name("").join(target));
            super::toolchains::show_checked(draft, &target);
        }
    }
}

fn replace_with(draft: &mut Draft, stand_in: &StandIn, private_objects: &[PathBuf]) -> io::Result<()> {
    let (common, terms) = (&stand_in.repository.common, &mut draft.terms);
    let kept = NOT_COPIED.map(|name| common.join(name));
    let stays = |path: &Path| !path.starts_with(common) || kept.iter().any(|folder| path.starts_with(folder));
    for paths in [&mut terms.readable, &mut terms.protected, &mut terms.closed] {
        paths.retain(|path| stays(path));
    }
    terms.stand_ins.retain(|other| stays(&other.path));
    terms.readable.extend(kept.iter().filter(|folder| folder.is_dir()).cloned());
    draft.stand_in(common.clone(), stand_in.folder.clone(), true);
    draft.stand_in(REAL_OBJECTS.into(), common.join("objects"), false);
    for path in private_objects.iter().map(|object| Path::new(REAL_OBJECTS).join(object)) {
        draft.stand_in(path, draft.lease.file(Path::new(REAL_OBJECTS), "")?, false);
    }
    Ok(())
}

fn show_with_alternates(draft: &mut Draft, folder: &Path) {
    if !draft.shows(folder) {
        draft.terms.readable.push(folder.to_owned());
    }
    for line in read_text(&folder.join("objects/info/alternates"), MAX_FILE_BYTES).unwrap_or_default().lines() {
        let objects = folder.join("objects").join(line);
        if objects.join("pack").is_dir() {
            draft.show(&objects);
        }
    }
}

/// No walk enters a git folder, yet `credential-store --file` is often pointed there, and a submodule that is not checked
/// out keeps its config there. That of one in use gets a stand-in instead.
fn hide_logins(draft: &mut Draft, folder: &Path) {
    let classifier = draft.classifier;
    let is_extra = |file: &PathBuf| file.is_file() && !NEEDED.split_whitespace().any(|name| file.ends_with(name));
    draft.terms.closed.extend(classifier.private_entries(folder, 1).into_iter().filter(is_extra));
    let configs = with_submodules(folder).into_iter().skip(1).map(|submodule| submodule.join("config"));
    let has_login =
        |file: &PathBuf| read_text(file, MAX_FILE_BYTES).is_ok_and(|it| interlock_secrets::holds_secret(&it));
    draft.terms.closed.extend(configs.filter(has_login));
}

/// The clean filter of git-lfs stores what it reads, even for `git status`.
pub(super) fn large_file_stores(root: &Path, common: &Path) -> Vec<PathBuf> {
    let uses_filter = || read_text(&root.join(".gitattributes"), MAX_FILE_BYTES).is_ok_and(|it| it.contains("=lfs"));
    if !common.join("lfs").exists() && uses_filter() {
        drop(std::fs::create_dir(common.join("lfs")));
    }
    let stores = with_submodules(common).into_iter().map(|folder| folder.join("lfs"));
    stores.filter(|store| store.is_dir() && !store.is_symlink()).collect()
}

/// A git folder, and then those of its submodules.
fn with_submodules(common: &Path) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![(common.to_owned(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        // A submodule's name may have slashes in it.
        let is_repository = folder.join("HEAD").exists();
        found.extend(is_repository.then(|| folder.clone()));
        let list = if is_repository { folder.join("modules") } else { folder };
        let inner = entries(&list).filter(|_| depth < MAX_SUBMODULE_DEPTH);
        pending.extend(inner.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| (it.path(), depth + 1)));
    }
    found
}
