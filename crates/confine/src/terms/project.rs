//! The project, and the folders beside it.

use std::io;
use std::path::{Path, PathBuf};

use globset::Glob;
use interlock_checkpoint::{Record, Why};
use interlock_classifier::Inventory;
use interlock_files::{entries, owner_only};
use interlock_types::Right;

use super::draft::{Draft, steps_to};

/// Gives each `.git` that is shown.
pub(super) fn add(draft: &mut Draft) -> Result<Vec<PathBuf>, String> {
    let (classifier, mut repositories) = (draft.classifier, Vec::new());
    for record in draft.site.records {
        repositories.extend(add_written(draft, record)?);
    }
    for root in classifier.project().map(Path::to_owned).into_iter().chain(classifier.other_roots()) {
        // One that lies in a recorded root was walked with it.
        if draft.is_writable(&root) || !root.is_dir() {
            continue;
        }
        // A neighbour that can't be checked is absent, so that work in the project goes on.
        if let Ok(inventory) = classifier.inventory(&root, None) {
            draft.terms.readable.push(root);
            repositories.extend(hide(draft, inventory));
        }
    }
    Ok(repositories)
}

fn add_written(draft: &mut Draft, record: &Record) -> Result<Vec<PathBuf>, String> {
    let (root, mut repositories) = (record.root(), Vec::new());
    let mut regenerable: Vec<_> = record.tool_folders().iter().map(|folder| root.join(folder)).collect();
    for left_out in record.left_out() {
        let path = root.join(&left_out.path);
        match left_out.why {
            Why::Regenerable | Why::BuildOutput if record.tool_folder_around(&left_out.path).is_some() => {}
            Why::Regenerable | Why::BuildOutput => regenerable.push(path),
            Why::Repository => repositories.push(path),
            _ => draft.terms.protected.push(path),
        }
    }
    let mut inventory = draft.classifier.inventory(root, Some(&regenerable))?;
    if draft.site.writes_git {
        // Nothing runs but git and proven commands, and neither takes in a private file.
        inventory.private.clear();
        inventory.special.clear();
    }
    if draft.site.rights.contains(&Right::Dependencies) {
        let is_dependency = |path: &Path| regenerable.iter().any(|folder| path.starts_with(folder));
        inventory.linked.retain(|path| !is_dependency(path) || super::installs::unshare(path).is_err());
    }
    draft.terms.protected.append(&mut inventory.linked);
    // What a link such as `.env` leads to must be there, to be asked for.
    let behind_links: Vec<_> =
        inventory.private.iter().filter(|file| !draft.shows(file) && file.is_file()).cloned().collect();
    draft.terms.readable.extend(behind_links);
    repositories.extend(hide(draft, inventory));
    Ok(repositories)
}

/// Gives each `.git`.
pub(super) fn hide(draft: &mut Draft, inventory: Inventory) -> Vec<PathBuf> {
    draft.terms.withheld.extend(inventory.private);
    draft.terms.closed.extend(inventory.special);
    inventory.repositories
}

/// The paths that a pattern spells out, level by level. Only a walk could follow `**`.
pub(super) fn spelled_out(pattern: &Path) -> Vec<PathBuf> {
    spelled_out_from(Path::new(""), pattern)
}

pub(super) fn spelled_out_from(folder: &Path, pattern: &Path) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    for part in pattern.iter().filter(|part| *part != ".") {
        let text = part.to_string_lossy();
        let is_glob = text.contains(['*', '?', '[', '{']) && text != "**" && !paths.is_empty();
        // Compiling is slow, and most patterns have just one star.
        let ends = text.split_once('*').filter(|_| text.matches(['*', '?', '[', '{']).count() == 1);
        let glob =
            (is_glob && ends.is_none()).then(|| Glob::new(&text).ok()).flatten().map(|glob| glob.compile_matcher());
        let is_match = |name: &str| match ends {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => glob.as_ref().is_some_and(|glob| glob.is_match(name)),
        };
        let matches = |folder: &PathBuf| {
            let found = is_glob
                .then(|| entries(folder))
                .into_iter()
                .flatten()
                .filter(|it| is_match(&it.file_name().to_string_lossy()));
            found.map(|entry| entry.path()).chain([folder.join(part)]).filter(|it| it.exists()).collect::<Vec<_>>()
        };
        paths = paths.iter().flat_map(matches).collect();
    }
    paths
}

/// No walk reaches into dependencies, or deep into build output, toolchains, caches or the system. So `privatePaths` and
/// `read` rules that are spelled out are applied there.
pub(super) fn hide_listed(draft: &mut Draft) {
    let listed = draft.site.context.settings.private_paths.iter().filter(|entry| entry.contains('/'));
    let listed: Vec<_> = listed
        .flat_map(|entry| spelled_out(&draft.classifier.locate_right(entry.trim().trim_end_matches("/**"))))
        .collect();
    for path in listed.into_iter().chain(draft.classifier.hidden_paths()) {
        let Ok(real) = path.canonicalize() else { continue };
        // Where a walk has been, it has kept to `publicPaths`.
        let is_settled = draft.is_writable(&real)
            && (draft.site.writes_git || draft.terms.withheld.iter().any(|hidden| hidden.starts_with(&real)));
        if !is_settled && draft.classifier.is_private(&real) && !draft.home.starts_with(&real) {
            let is_outside = |path: &Path| !path.starts_with(&real);
            let terms = &mut draft.terms;
            terms.stand_ins.retain(|stand_in| stand_in.is_writable || is_outside(&stand_in.path));
            terms.readable.retain(|path| is_outside(path));
            terms.caches.retain(|cache| is_outside(&cache.path));
            terms.withheld.push(real);
        }
    }
}

/// The state folder holds copies of private files, so it is closed. The gate's other files can be read.
pub(super) fn guard_gate(draft: &mut Draft) -> io::Result<()> {
    draft.terms.closed.extend(draft.site.context.state_folder.canonicalize());
    let records = draft.site.records;
    let is_recorded = |path: &Path| records.iter().any(|record| path.starts_with(record.root()));
    let has_more = !draft.terms.writable.iter().all(|path| is_recorded(path));
    for mut path in draft.workspace.gate_paths.iter().map(|path| path.as_std_path()) {
        // A new file is judged in a recorded root. Elsewhere, only a read-only folder keeps it from being made.
        let nearest = || path.ancestors().find_map(|above| above.canonicalize().ok());
        if has_more && !path.exists() && nearest().is_some_and(|real| draft.is_writable(&real) && !is_recorded(&real)) {
            path = path.parent().unwrap_or(path);
            owner_only::create_folder(path)?;
        }
        for step in steps_to(path) {
            draft.terms.writable.retain(|inner| !inner.starts_with(&step) || *inner == step || is_recorded(inner));
            draft.terms.protected.push(step);
        }
    }
    Ok(())
}
