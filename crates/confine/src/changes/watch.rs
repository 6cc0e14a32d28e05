//! Finds the guarded paths that confined commands changed, and puts back those that are refused. All of it may block.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use interlock_checkpoint::{Concern, Effects, Guarded, PutBack, Record, Rules};
use interlock_classifier::Classifier;
use interlock_types::text::one_line;

use super::links::Link;
use crate::Context;
use crate::terms::linked::leads_out;

/// As of the start, since the command may change a config file or a link.
struct Catalogues {
    classifier: Arc<Classifier>,
    links: Vec<Link>,
}

impl Catalogues {
    fn new<'a>(context: &Context, roots: impl IntoIterator<Item = &'a Path>) -> Self {
        let links = roots.into_iter().flat_map(|root| Link::all_in(&context.classifier, root)).collect();
        Self { classifier: context.classifier.clone(), links }
    }

    fn linked_name(&self, real: &Path, is_folder: bool) -> Option<PathBuf> {
        self.links.iter().find_map(|link| link.sensitive_name(&self.classifier, real, is_folder))
    }
}

impl Rules for Catalogues {
    fn concern(
        &self,
        root: &Path,
        path: &Path,
        is_folder: bool,
        contents: &dyn Fn() -> [Option<Vec<u8>>; 2],
    ) -> Option<Concern> {
        let real = root.join(path);
        if self.classifier.is_private_change(&real, is_folder, contents) {
            return Some(Concern::Private);
        }
        (self.classifier.is_sensitive_by_name(root, path, is_folder) || self.linked_name(&real, is_folder).is_some())
            .then_some(Concern::Sensitive)
    }

    fn is_watched(&self, root: &Path, folder: &Path, inner: &Path) -> bool {
        // The sandbox shows what such a link leads to.
        let is_linked_package = || {
            let is_package = inner.iter().count() == 1 || inner.as_os_str().as_encoded_bytes().starts_with(b"@");
            folder.ends_with("node_modules")
                && is_package
                && !leads_out(root, &root.join(folder).join(inner)).is_empty()
        };
        self.classifier.is_guarded_among_dependencies(root, folder, inner) || is_linked_package()
    }
}

/// On disk from `begin` until `close`, so that a crash or a drop leaves it to [`recover`].
pub(crate) struct Watch {
    inner: interlock_checkpoint::Watch,
    rules: Catalogues,
}

impl Watch {
    /// `before` holds whole records.
    pub(crate) fn begin(context: &Context, before: Vec<Record>, commands: Vec<String>) -> io::Result<Self> {
        let history = context.store.history(context.project().map_err(io::Error::other)?);
        let rules = Catalogues::new(context, before.iter().map(Record::root));
        Ok(Self { inner: history.watch(before, commands, &rules)?, rules })
    }

    /// For when the commands are gone. If this fails, `close` puts back all that is guarded.
    pub(crate) fn effects(&self) -> io::Result<Effects> {
        let mut effects = self.inner.effects(&self.rules)?;
        for Guarded { path, diff, .. } in &mut effects.guarded {
            let name = self.rules.linked_name(path, path.is_dir());
            let note = name.map(|name| format!("through a link, this is also {}\n", one_line(&name.to_string_lossy())));
            *diff = diff.as_deref().map(|diff| note.unwrap_or_default() + diff);
        }
        Ok(effects)
    }

    pub(crate) fn traces(&self) -> PathBuf {
        self.inner.traces()
    }

    pub(super) fn contents(&self, path: &Path) -> [Option<Vec<u8>>; 2] {
        self.inner.contents(path)
    }

    /// Puts back these of the guarded paths, unless they are the person's by now, and ends the watch.
    pub(crate) fn close(self, refused: &[PathBuf], is_persons: &dyn Fn(&Path) -> bool) -> io::Result<PutBack> {
        self.inner.refuse(refused, is_persons, &self.rules)
    }
}

/// Ends the project's abandoned watches, and puts back all that they guard.
pub(crate) fn recover(context: &Context) -> io::Result<Vec<PutBack>> {
    let (store, mut done) = (&context.store, Vec::new());
    let rules = Catalogues::new(context, context.classifier.project());
    // A `.git` that the command planted may have made a subfolder the project.
    for folder in context.classifier.project().into_iter().flat_map(Path::ancestors) {
        done.extend(store.history(folder).recover(&rules, &|file| context.classifier.is_committed(file))?);
    }
    Ok(done)
}
