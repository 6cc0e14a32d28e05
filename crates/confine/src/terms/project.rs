//! The project, the folders beside it, and the paths that the person added.

use std::io;
use std::path::{Path, PathBuf};

use globset::Glob;
use interlock_checkpoint::{Record, Why};
use interlock_classifier::Inventory;
use interlock_files::{entries, owner_only};

use super::draft::{Draft, steps_to};

/// Gives the work trees that are shown, those nested in others too.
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
    let settings = &draft.site.context.settings;
    let mut named = Vec::new();
    for (entries, is_written) in [(&settings.sandbox_write, true), (&settings.sandbox_read, false)] {
        for entry in entries {
            let Some(resolved) = draft.follow_trusted(&locate(draft, entry)) else { continue };
            draft.keep_links(&resolved);
            if resolved.real.is_dir() && !draft.is_writable(&resolved.real) {
                let inventory = classifier.inventory(&resolved.real, None)?;
                repositories.extend(hide(draft, inventory));
            }
            open(draft, &resolved.real, is_written);
            named.push(resolved.real);
        }
    }
    // Whoever names one file means that file.
    draft.terms.emptied.retain(|path| !named.contains(path) || path.is_dir());
    Ok(repositories.iter().filter_map(|dot_git| Some(dot_git.parent()?.to_owned())).collect())
}

fn add_written(draft: &mut Draft, record: &Record) -> Result<Vec<PathBuf>, String> {
    let (root, mut repositories) = (record.root(), Vec::new());
    let mut regenerable: Vec<_> = record.tool_folders().iter().map(|folder| root.join(folder)).collect();
    for left_out in record.left_out() {
        let path = root.join(&left_out.path);
        match left_out.why {
            Why::Regenerable | Why::BuildOutput if regenerable.iter().any(|folder| path.starts_with(folder)) => {}
            Why::Regenerable | Why::BuildOutput => regenerable.push(path),
            Why::Repository => repositories.push(path),
            _ => draft.terms.protected.push(path),
        }
    }
    let mut inventory = draft.classifier.inventory(root, Some(&regenerable))?;
    if draft.site.writes_git {
        // Git would stage an emptied file as empty. Nothing but git and proven commands runs, so none is needed.
        inventory.private.clear();
        inventory.special.clear();
    }
    draft.terms.protected.append(&mut inventory.linked);
    repositories.extend(hide(draft, inventory));
    Ok(repositories)
}

/// Gives each `.git`.
fn hide(draft: &mut Draft, inventory: Inventory) -> Vec<PathBuf> {
    draft.terms.emptied.extend(inventory.private.into_iter().chain(inventory.special));
    inventory.repositories
}

fn locate(draft: &Draft, entry: &str) -> PathBuf {
    let entry = Path::new(entry.trim());
    match ["~", "$HOME", "${HOME}"].iter().find_map(|start| entry.strip_prefix(start).ok()) {
        Some(rest) => draft.home.join(rest),
        None => draft.classifier.project().unwrap_or(&draft.home).join(entry),
    }
}

fn open(draft: &mut Draft, real: &Path, is_written: bool) {
    let terms = &mut draft.terms;
    terms.scratch.retain(|path| !path.starts_with(real));
    terms.stand_ins.retain(|stand_in| stand_in.path != real || !is_written);
    if is_written {
        terms.protected.retain(|path| path != real);
        terms.writable.push(real.to_owned());
    } else {
        terms.readable.push(real.to_owned());
    }
}

/// The paths that a pattern spells out, level by level. Only a walk could follow `**`.
fn spelled_out(pattern: &Path) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::new()];
    for part in pattern {
        let text = part.to_string_lossy();
        let is_glob = text.contains(['*', '?', '[', '{']) && text != "**" && !paths.is_empty();
        let glob = is_glob.then(|| Glob::new(&text).ok()).flatten().map(|glob| glob.compile_matcher());
        let matches = |folder: &PathBuf| {
            let found = glob.iter().flat_map(|glob| entries(folder).filter(|entry| glob.is_match(entry.file_name())));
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
    let listed: Vec<_> = listed.flat_map(|entry| spelled_out(&locate(draft, entry.trim_end_matches("/**")))).collect();
    for path in listed.into_iter().chain(draft.classifier.hidden_paths()) {
        let Ok(real) = path.canonicalize() else { continue };
        // Where a walk has been, it has kept to `publicPaths` and to the files that the settings open by name.
        let is_settled = draft.is_writable(&real)
            && (draft.site.writes_git
                || draft.terms.emptied.iter().any(|hidden| hidden.starts_with(&real))
                || draft.terms.readable.contains(&real)
                || draft.terms.writable.contains(&real));
        if !is_settled && draft.classifier.is_private(&real) && !draft.home.starts_with(&real) {
            let is_outside = |path: &Path| !path.starts_with(&real);
            let terms = &mut draft.terms;
            terms.stand_ins.retain(|stand_in| stand_in.is_writable || is_outside(&stand_in.path));
            terms.readable.retain(|path| is_outside(path));
            terms.caches.retain(|cache| is_outside(&cache.path));
            terms.emptied.push(real);
        }
    }
}

/// The state folder holds copies of private files, so it is emptied. The gate's other files can be read.
pub(super) fn guard_gate(draft: &mut Draft) -> io::Result<()> {
    draft.terms.emptied.extend(draft.site.context.state_folder.canonicalize());
    let is_recorded = |path: &Path| draft.site.records.iter().any(|record| path.starts_with(record.root()));
    for mut path in draft.workspace.gate_paths.iter().map(|path| path.as_std_path()) {
        // A new file is judged in a recorded root. In `sandboxWrite`, only a read-only folder keeps it from being made.
        let nearest = || path.ancestors().find_map(|above| above.canonicalize().ok());
        let has_more = !draft.site.context.settings.sandbox_write.is_empty();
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
