//! Picks the guarded paths from all that changed in a root.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::diff::{self, Unshown};
use super::{Concern, Footprint, Guarded, Rules};
use crate::record::{Altered, Baseline, Look, Node, Now};
use crate::{Kind, Store};

pub(super) struct Seen {
    pub(super) root: PathBuf,
    /// Only of what the commands may have changed.
    pub(super) look: Look,
    pub(super) guarded: Vec<Guarded>,
    pub(super) foreign: Vec<PathBuf>,
}

impl Seen {
    pub(super) fn new(
        store: &Store,
        baseline: &Baseline,
        rules: &dyn Rules,
        footprint: &Footprint,
    ) -> io::Result<Self> {
        let (root, mut look) = (baseline.whole.root(), baseline.look(store, rules)?);
        let others: Vec<_> = look.altered.extract_if(.., |it| !footprint.holds(&root.join(&it.path))).collect();
        // A new folder that someone else has put something in is theirs too, and must not go.
        let in_use: HashSet<_> = others.iter().flat_map(|it| it.path.ancestors()).collect();
        look.altered.retain(|it| {
            let is_plain_folder = matches!(it.now, Now::Folder { .. }) && !it.is_git && !it.hides;
            !(it.before.is_none() && is_plain_folder && in_use.contains(&*it.path))
        });
        let is_guarded = |it: &&Altered| it.is_watched || concern_of(store, root, it, rules).is_some();
        let mut foreign: Vec<_> = others.iter().filter(is_guarded).map(|it| root.join(&it.path)).collect();
        foreign.dedup_by(|inner, outer| inner.starts_with(outer));
        let mut guarded = Vec::new();
        let mut rest = look.altered.as_slice();
        while let Some((first, later)) = rest.split_first() {
            let is_new_repository = first.is_git && !matches!(first.before, Some(Node::Folder { .. }));
            let count = later.iter().take_while(|it| is_new_repository && it.path.starts_with(&first.path)).count();
            let (inside, after) = later.split_at(count);
            let judged = judge(store, root, first, inside, rules);
            guarded.extend(judged.map(|it| Guarded { is_contested: footprint.is_contested(&it.path), ..it }));
            rest = after;
        }
        Ok(Self { root: root.to_owned(), look, guarded, foreign })
    }

    pub(super) fn contents(&self, store: &Store, path: &Path) -> Option<[Option<Vec<u8>>; 2]> {
        let path = path.strip_prefix(&self.root).ok()?;
        let at = self.look.altered.binary_search_by(|it| it.path.as_path().cmp(path)).ok()?;
        Some(contents(store, &self.root, self.look.altered.get(at)?))
    }
}

fn contents(store: &Store, root: &Path, altered: &Altered) -> [Option<Vec<u8>>; 2] {
    let was =
        if let Some(Node::File { blob, .. }) = altered.before { store.blob(root, blob).ok() } else { Some(Vec::new()) };
    let is = if let Now::File { .. } | Now::Unrecorded(_) = altered.now {
        altered.read(root).ok()
    } else {
        Some(Vec::new())
    };
    [was, is]
}

fn concern_of(store: &Store, root: &Path, altered: &Altered, rules: &dyn Rules) -> Option<Concern> {
    let is_folder = matches!(altered.before, None | Some(Node::Folder { .. }))
        && matches!(altered.now, Now::Absent | Now::Folder { .. });
    rules.concern(root, &altered.path, is_folder, &|| contents(store, root, altered))
}

fn judge(store: &Store, root: &Path, altered: &Altered, inside: &[Altered], rules: &dyn Rules) -> Option<Guarded> {
    let concern_of = |it: &Altered| concern_of(store, root, it, rules);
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
        is_contested: false,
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
