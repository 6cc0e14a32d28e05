//! Opens the paths that a command was granted, and those that standing rules grant to every command.

use std::path::{Path, PathBuf};

use interlock_types::Right;

use super::draft::Draft;
use super::project::{hide, spelled_out};

/// Each path with whether it may be written.
fn granted(draft: &Draft) -> Vec<(PathBuf, bool)> {
    let (classifier, mut paths) = (draft.classifier, Vec::new());
    for right in classifier.standing_rights() {
        let (Right::Read(pattern) | Right::Write(pattern)) = &right else { continue };
        let (path, is_written) =
            (classifier.locate_right(pattern.trim_end_matches("/**")), matches!(right, Right::Write(_)));
        let found =
            if pattern.trim_end_matches("/**").contains(['*', '?', '{']) { spelled_out(&path) } else { vec![path] };
        let as_right = |path: &Path| if is_written { Right::Write } else { Right::Read }(classifier.spell(path));
        paths.extend(
            found.into_iter().filter(|path| !classifier.is_stopped(&as_right(path))).map(|path| (path, is_written)),
        );
    }
    for right in draft.site.rights {
        if let Right::Read(path) | Right::Write(path) = right {
            paths.push((classifier.locate_right(path), matches!(right, Right::Write(_))));
        }
    }
    paths
}

/// Gives each `.git` in the folders that it shows.
pub(super) fn show_folders(draft: &mut Draft) -> Result<Vec<PathBuf>, String> {
    let mut repositories = Vec::new();
    for (path, is_written) in granted(draft) {
        let Some(resolved) = draft.follow_trusted(&path) else {
            if is_written && path.symlink_metadata().is_err() {
                expect(draft, interlock_files::resolve(&path));
            }
            continue;
        };
        draft.keep_links(&resolved);
        let real = resolved.real;
        if draft.is_recorded(&real) {
            continue;
        }
        if real.is_dir() && !draft.is_writable(&real) && !draft.classifier.is_private(&real) {
            let inventory = draft.classifier.inventory(&real, None)?;
            repositories.extend(hide(draft, inventory));
        }
        let terms = &mut draft.terms;
        terms.scratch.retain(|path| !path.starts_with(&real));
        terms.stand_ins.retain(|stand_in| stand_in.path != real || !is_written);
        if is_written { &mut terms.writable } else { &mut terms.readable }.push(real);
    }
    Ok(repositories)
}

/// Nothing can be mounted where nothing is, so the command makes it in a scratch folder, from which it is delivered.
fn expect(draft: &mut Draft, real: PathBuf) {
    if let Some(folder) =
        real.ancestors().find(|above| above.is_dir()).filter(|it| it.parent().is_some() && !draft.shows(it))
    {
        if !folder.starts_with(super::TEMP) {
            draft.make_room(folder);
        }
        draft.terms.kept.push(real);
    }
}

/// Whoever names a private file means that file. This comes last, since any other step may have hidden it.
pub(super) fn uncover_files(draft: &mut Draft) {
    let (classifier, granted) = (draft.classifier, granted(draft));
    let real = |(path, is_written): (PathBuf, bool)| Some((draft.follow_trusted(&path)?.real, is_written));
    let mut named: Vec<_> = granted.into_iter().filter_map(real).collect();
    // Only a walk could follow a rule's `**`.
    let ruled = draft.terms.withheld.iter().filter(|path| classifier.is_ruled(&Right::Read(classifier.spell(path))));
    named.extend(ruled.map(|path| (path.clone(), classifier.is_ruled(&Right::Write(classifier.spell(path))))));
    for (real, _) in &named {
        let (is_folder, terms) = (real.is_dir(), &mut draft.terms);
        let is_meant =
            |path: &Path| path == real || (is_folder && path.starts_with(real) && classifier.is_private(real));
        let may_be_written = named.iter().any(|(path, is_written)| path == real && *is_written);
        let was_hidden = terms.withheld.iter().chain(&terms.closed).any(|path| is_meant(path));
        terms.withheld.retain(|path| !is_meant(path));
        terms.closed.retain(|path| !is_meant(path));
        terms.stand_ins.retain(|stand_in| stand_in.path != *real || stand_in.is_writable);
        draft.without_logins.retain(|path| path != real);
        if may_be_written {
            terms.protected.retain(|path| path != real || path.ends_with(".git"));
        } else if was_hidden {
            terms.protected.push(real.clone());
        }
    }
}
