//! Terms in the making, with the checks that every path passes on its way in.

use std::io;
use std::path::{Path, PathBuf};

use interlock_classifier::Classifier;
use interlock_files::{Resolved, follow, read_text};
use interlock_sandbox::{StandIn, Terms};
use interlock_types::{Right, Workspace};

use super::lease::Lease;
use super::logins::{CLEANED, Cleaned};
use super::{Site, TEMP};

const MAX_SETTINGS_BYTES: u64 = 1 << 20;
/// Folders of everything, which no variable or link brings in whole. A relative one is under home.
const TOO_WIDE: &str = ".local .local/share .local/state .config .cache Desktop Documents Downloads \
    /tmp /var /var/tmp /var/lib /run /srv /mnt /media /home /opt /root";

pub(super) struct Draft<'a> {
    pub(super) site: &'a Site<'a>,
    pub(super) classifier: &'a Classifier,
    pub(super) workspace: &'a Workspace,
    pub(super) lease: &'a Lease,
    /// With links resolved.
    pub(super) home: PathBuf,
    pub(super) terms: Terms,
    /// The folders of programs and libraries that are shown.
    pub(super) toolchains: Vec<PathBuf>,
    pub(super) without_logins: Vec<PathBuf>,
    /// Paths with links in them, each with where it leads. Those that lead to something shown are listed too.
    aliases: Vec<(PathBuf, PathBuf)>,
}

/// Where an absolute path leads, if something is there.
pub(super) fn existing(path: &Path) -> Option<Resolved> {
    (path.is_absolute() && path.exists()).then(|| follow(path))
}

/// Each link on the way to something that exists, and then its real path.
pub(super) fn steps_to(path: &Path) -> Vec<PathBuf> {
    existing(path).iter().flat_map(Resolved::steps).map(Path::to_owned).collect()
}

impl<'a> Draft<'a> {
    pub(super) fn new(site: &'a Site<'a>, lease: &'a Lease) -> Self {
        let workspace = site.context.workspace();
        let home = workspace.home.canonicalize().unwrap_or_else(|_| workspace.home.clone().into());
        let mut terms = Terms::default();
        terms.writable.extend(site.records.iter().map(|record| record.root().to_owned()));
        terms.scratch.extend(home.parent().map(|_| home.clone()));
        let (classifier, (toolchains, without_logins, aliases)) = (&site.context.classifier, Default::default());
        let mut draft = Self { site, classifier, workspace, lease, home, terms, toolchains, without_logins, aliases };
        draft.stand_in(TEMP.into(), site.temp.to_owned(), true);
        // The person's shell may have come by a link, and tools such as a virtual environment keep that spelling.
        let spelled = [site.variables.get("PWD").map(String::as_str), workspace.variable("PWD")];
        for path in [workspace.home.as_str(), workspace.cwd.as_str()].into_iter().chain(spelled.into_iter().flatten()) {
            if let Some(resolved) = existing(Path::new(path)) {
                draft.keep_links(&resolved);
            }
        }
        draft
    }

    /// The folder that a variable names, or else its usual place under home.
    pub(super) fn place(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        let named = self.workspace.variable(variable).and_then(|value| std::env::split_paths(value).next());
        let named = named.map(|path| path.strip_prefix("~").map_or(path.clone(), |rest| self.home.join(rest)));
        let usual = || {
            let moved =
                [(".cache", "XDG_CACHE_HOME"), (".config", "XDG_CONFIG_HOME"), (".local/share", "XDG_DATA_HOME")];
            let moved = moved.iter().find_map(|(start, variable)| {
                let rest = Path::new(usual).strip_prefix(start).ok()?;
                Some(Path::new(self.workspace.variable(variable)?).join(rest)).filter(|path| path.is_absolute())
            });
            (!usual.is_empty()).then(|| moved.unwrap_or_else(|| self.home.join(usual)))
        };
        Some(named.filter(|path| path.is_absolute()).or_else(usual)?.components().collect())
    }

    pub(super) fn is_writable(&self, real: &Path) -> bool {
        self.terms.writable.iter().any(|root| real.starts_with(root))
    }

    pub(super) fn is_recorded(&self, real: &Path) -> bool {
        self.site.records.iter().any(|record| real.starts_with(record.root()))
    }

    pub(super) fn set_unless_chosen(&mut self, name: &str, value: &str) {
        if !self.site.variables.keys().any(|chosen| chosen.eq_ignore_ascii_case(name)) {
            self.terms.set.insert(name.to_owned(), value.to_owned());
        }
    }

    pub(super) fn shows(&self, real: &Path) -> bool {
        shows(&self.terms, real)
    }

    pub(super) fn is_too_wide(&self, real: &Path) -> bool {
        let in_home = real.strip_prefix(&self.home).unwrap_or(real);
        // The host's own folder holds its logins too.
        let holds_gate = |path: &Path| path.starts_with(real) && !self.is_writable(path);
        self.home.starts_with(real)
            || self.workspace.gate_paths.iter().any(|path| holds_gate(path.as_std_path()))
            || TOO_WIDE.split_whitespace().any(|wide| in_home == Path::new(wide))
    }

    /// Where a path leads, unless a confined command could have made a link on the way.
    pub(super) fn follow_trusted(&self, path: &Path) -> Option<Resolved> {
        existing(path).filter(|resolved| !resolved.links.iter().any(|link| self.is_writable(&link.path)))
    }

    /// The real path of something that a tool needs, if it may be shown. The links on the way are.
    pub(super) fn admit(&mut self, path: &Path) -> Option<PathBuf> {
        let resolved = self.follow_trusted(path).filter(|resolved| !self.is_too_wide(&resolved.real))?;
        self.keep_links(&resolved);
        Some(resolved.real)
    }

    /// Shows something that a tool needs. Gives its real path, if it was not shown before.
    pub(super) fn show(&mut self, path: &Path) -> Option<PathBuf> {
        let real = self.admit(path).filter(|real| !self.shows(real) && !self.classifier.is_private(real))?;
        self.terms.scratch.retain(|path| *path != real);
        self.terms.readable.push(real.clone());
        Some(real)
    }

    /// Tools keep locks and notes in their own folder, beside the parts that are shown. Home has room for them already.
    pub(super) fn make_room(&mut self, real: &Path) {
        if !real.starts_with(&self.home) && !self.shows(real) && !self.terms.scratch.iter().any(|path| path == real) {
            self.terms.scratch.push(real.to_owned());
        }
    }

    pub(super) fn keep_links(&mut self, resolved: &Resolved) {
        let trusted = resolved.links.iter().rev().take_while(|link| !self.is_writable(&link.path));
        let first_missing = trusted.filter(|link| !self.shows(&link.path)).last();
        let alias = first_missing.map(|link| (link.whole_path.clone(), resolved.real.clone()));
        self.aliases.extend(alias.filter(|alias| !self.aliases.contains(alias)));
    }

    /// Shows a tool's settings, without the lines that hold secrets.
    pub(super) fn show_settings(&mut self, file: &Path) -> io::Result<()> {
        let Some(real) = self.admit(file).filter(|real| !self.is_writable(real)) else { return Ok(()) };
        self.show_without_secrets(real)
    }

    pub(super) fn show_without_secrets(&mut self, real: PathBuf) -> io::Result<()> {
        let Ok(text) = read_text(&real, MAX_SETTINGS_BYTES) else {
            self.terms.closed.extend(real.is_file().then_some(real));
            return Ok(());
        };
        let mut known = CLEANED.lock();
        let cleaned = known.remove(&real).filter(|it| it.text == text).unwrap_or_else(|| Cleaned::of(&real, text));
        self.without_logins.extend(cleaned.had_secret.then(|| real.clone()));
        let is_granted = |name: &str| {
            let right = Right::Env(name.to_owned());
            self.site.rights.contains(&right) || self.classifier.is_ruled(&right)
        };
        let shown = Some(cleaned.shown_with(&is_granted)).filter(|shown| *shown != cleaned.text);
        known.insert(real.clone(), cleaned);
        self.show_file(real, shown)
    }

    /// Shows a real file as it is, or with another text.
    pub(super) fn show_file(&mut self, real: PathBuf, text: Option<String>) -> io::Result<()> {
        match text {
            Some(text) => self.stand_in(real.clone(), self.lease.file(&real, &text)?, false),
            None if self.shows(&real) => {}
            None => self.terms.readable.push(real),
        }
        Ok(())
    }

    pub(super) fn stand_in(&mut self, path: PathBuf, source: PathBuf, is_writable: bool) {
        self.terms.stand_ins.retain(|other| other.path != path);
        self.terms.stand_ins.push(StandIn { path, source, is_writable });
    }

    /// Leaves one rule for each path, and none that changes nothing, since each costs a mount.
    pub(super) fn finish(self) -> Terms {
        let mut terms = self.terms;
        let is_in = |path: &Path, outer: &[PathBuf]| outer.iter().any(|outer| path.starts_with(outer));
        for paths in
            [&mut terms.readable, &mut terms.writable, &mut terms.protected, &mut terms.closed, &mut terms.withheld]
        {
            paths.sort();
            paths.dedup();
        }
        let all = terms.clone();
        for hidden in [&mut terms.closed, &mut terms.withheld] {
            hidden.retain(|path| shows(&all, path) && !all.stand_ins.iter().any(|other| other.path == *path));
            hidden.dedup_by(|inner, outer| inner.starts_with(outer));
        }
        terms.withheld.retain(|path| !is_in(path, &terms.closed));
        let hidden = [&terms.closed[..], &terms.withheld].concat();
        terms.stand_ins.retain(|stand_in| !is_in(&stand_in.path, &hidden));
        let is_replaced = |path: &Path| is_in(path, &hidden) || terms.stand_ins.iter().any(|other| other.path == path);
        let is_covered = |path: &Path| {
            all.writable.iter().any(|it| it == path)
                || path.parent().is_some_and(|above| shows(&all, above) && !all.scratch.iter().any(|it| it == path))
        };
        terms.readable.retain(|path| (!is_replaced(path) || terms.withheld.contains(path)) && !is_covered(path));
        terms.protected.retain(|path| !is_replaced(path) && is_in(path, &all.writable));
        terms.writable.retain(|path| !is_in(path, &hidden));
        for (alias, real) in self.aliases {
            let is_placed = all.stand_ins.iter().any(|stand_in| stand_in.path == real);
            if all.scratch.contains(&real) {
                terms.scratch.push(alias);
            } else if is_in(&real, &all.writable) {
                // The first makes the links on the way, and the second overrules it at their end.
                terms.readable.push(alias);
                terms.writable.push(real);
            } else if is_placed || shows(&all, &real) {
                terms.readable.push(alias);
            }
        }
        terms
    }
}

/// Whether the real file at a path is there inside. The deepest rule decides.
pub(super) fn shows(terms: &Terms, path: &Path) -> bool {
    let depth = |rule: &PathBuf| path.starts_with(rule).then(|| rule.as_os_str().len());
    let shown = terms.readable.iter().chain(&terms.writable).chain(terms.caches.iter().map(|cache| &cache.path));
    let own = terms.stand_ins.iter().filter(|stand_in| stand_in.is_writable).map(|stand_in| &stand_in.path);
    shown
        .filter_map(depth)
        .max()
        .is_some_and(|shown| Some(shown) >= terms.scratch.iter().chain(own).filter_map(depth).max())
}

/// Every path at which something is put.
pub(super) fn listed(terms: &Terms) -> impl Iterator<Item = &PathBuf> {
    let others = terms.caches.iter().map(|cache| &cache.path).chain(terms.stand_ins.iter().map(|it| &it.path));
    terms.readable.iter().chain(&terms.writable).chain(&terms.scratch).chain(others)
}
