//! Finds the review scope that applies to a tool's parameter.

use std::collections::BTreeMap;

use globset::{Glob, GlobMatcher};
use interlock_types::{ReviewScopes, Scope};

pub(crate) struct Scopes {
    defaults: BTreeMap<String, Scope>,
    chosen: Table,
    project: Table,
}

struct Table(Vec<(String, Option<GlobMatcher>, Scope)>);

impl Table {
    fn new(scopes: &BTreeMap<String, Scope>) -> Self {
        let glob =
            |key: &str| Some(key).filter(|key| key.contains(['*', '?', '[', '{'])).and_then(|key| Glob::new(key).ok());
        Self(
            scopes
                .iter()
                .map(|(key, scope)| (key.clone(), glob(key).map(|glob| glob.compile_matcher()), *scope))
                .collect(),
        )
    }

    /// The strictest scope among the keys that name `tool` or `key`.
    fn get(&self, tool: &str, key: Option<&str>) -> Option<Scope> {
        let names = [Some(tool), key, key.and_then(|key| Some(key.rsplit_once('.')?.0))];
        let applies = |written: &str, glob: &Option<GlobMatcher>| {
            names.iter().flatten().any(|name| written == *name || glob.as_ref().is_some_and(|glob| glob.is_match(name)))
        };
        self.0.iter().filter(|(written, glob, _)| applies(written, glob)).map(|(.., scope)| *scope).max()
    }
}

impl Scopes {
    pub(crate) fn new(scopes: &ReviewScopes) -> Self {
        Self {
            defaults: scopes.defaults.clone(),
            chosen: Table::new(&scopes.chosen),
            project: Table::new(&scopes.project),
        }
    }

    /// The scope of `key`, a `TOOL.PARAMETER`, or of the tool as a whole.
    pub(crate) fn get(&self, tool: &str, key: Option<&str>, fallback: Scope) -> Scope {
        let own = self.chosen.get(tool, key).or_else(|| self.defaults.get(key?).copied()).unwrap_or(fallback);
        own.max(self.project.get(tool, key).unwrap_or(Scope::Off))
    }

    /// The parameters of `tool` that a key names.
    pub(crate) fn named_parameters<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a str> {
        let keys = self.chosen.0.iter().chain(&self.project.0).map(|(key, ..)| key);
        let own = keys.filter(|key| !self.defaults.contains_key(*key));
        own.filter_map(move |key| key.strip_prefix(tool)?.strip_prefix('.'))
    }
}
