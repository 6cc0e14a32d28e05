//! Picks the guarded paths from all that changed in a root.

use std::io;
use std::path::{Path, PathBuf};

use super::diff::{self, Unshown};
use super::{Concern, Guarded, Rules};
use crate::record::{Altered, Baseline, Look, Node, Now};
use crate::{Kind, Store};

pub(super) struct Seen {
    pub(super) root: PathBuf,
    pub(super) look: Look,
    pub(super) guarded: Vec<Guarded>,
}

impl Seen {
    pub(super) fn new(store: &Store, baseline: &Baseline, rules: &dyn Rules) -> io::Result<Self> {
        let (root, look) = (baseline.whole.root(), baseline.look(store, rules)?);
        let mut guarded = Vec::new();
        let mut rest = look.altered.as_slice();
        while let Some((first, later)) = rest.split_first() {
            let is_new_repository = first.is_git && !matches!(first.before, Some(Node::Folder { .. }));
            let count = later.iter().take_while(|it| is_new_repository && it.path.starts_with(&first.path)).count();
            let (inside, after) = later.split_at(count);
            guarded.extend(judge(store, root, first, inside, rules));
            rest = after;
        }
        Ok(Self { root: root.to_owned(), look, guarded })
    }
}

fn judge(store: &Store, root: &Path, altered: &Altered, inside: &[Altered], rules: &dyn Rules) -> Option<Guarded> {
    let concern_of = |it: &Altered| {
        let is_folder =
            matches!(it.before, None | Some(Node::Folder { .. })) && matches!(it.now, Now::Absent | Now::Folder { .. });
        let contents = || {
            let was = if let Some(Node::File { blob, .. }) = it.before {
                store.blob(root, blob).ok()
            } else {
                Some(Vec::new())
            };
            let is =
                if let Now::File { .. } | Now::Unrecorded(_) = it.now { it.read(root).ok() } else { Some(Vec::new()) };
            [was, is]
        };
        rules.concern(root, &it.path, is_folder, &contents)
    };
    let concern = concern_of(altered).or((altered.is_watched || altered.hides).then_some(Concern::Sensitive))?;
    let mut text = String::new();
    if altered.is_git {
        text.push_str("git takes this for a repository or part of one, and obeys the config and hooks there\n");
    }
    let is_private = concern == Concern::Private;
    let shown = diff::append(&mut text, store, root, altered, is_private).and_then(|()| {
        let mut telling = inside.iter().filter(|it| tells(it, &altered.path));
        telling.try_for_each(|it| diff::append(&mut text, store, root, it, concern_of(it) == Some(Concern::Private)))
    });
    if let Err(Unshown(why)) = &shown {
        text = format!("it can't be judged: {why}\n");
    }
    let kind = match altered.now {
        Now::Absent => Kind::Removed,
        _ if altered.before.is_none() && !altered.was_unrecorded => Kind::Added,
        _ => Kind::Changed,
    };
    Some(Guarded {
        path: root.join(&altered.path),
        kind,
        diff: (!is_private).then_some(text),
        is_unjudgeable: shown.is_err(),
    })
}

/// Whether a path in a new repository is worth showing. Objects and sample hooks steer nothing.
fn tells(altered: &Altered, repository: &Path) -> bool {
    let inner = altered.path.strip_prefix(repository).unwrap_or(&altered.path);
    let is_inert = inner.starts_with("objects") && !inner.starts_with("objects/info")
        || inner.extension().is_some_and(|it| it == "sample");
    match altered.now {
        Now::Folder { .. } => altered.hides,
        Now::File { .. } => !is_inert,
        _ => true,
    }
}
