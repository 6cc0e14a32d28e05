//! One state that the shell could be in.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::Data;
use crate::place::Place;

/// Past this many states, they are merged into one that knows less.
const MAX_WORLDS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub(in crate::shell) struct Folder {
    /// As `$PWD` spells it.
    pub(in crate::shell) logical: PathBuf,
    pub(in crate::shell) real: PathBuf,
}

#[derive(Debug, Clone)]
pub(in crate::shell) struct World {
    /// Absent when unknown.
    pub(in crate::shell) cwd: Option<Rc<Folder>>,
    /// Only those that the command itself set.
    pub(in crate::shell) variables: Rc<BTreeMap<String, Data>>,
    /// The last status, if it is known.
    pub(in crate::shell) succeeded: Option<bool>,
    /// Reached only if a `cd` fails that should work, or the reverse. It can spoil a proof, but raises no alarm.
    pub(in crate::shell) is_unlikely: bool,
}

impl World {
    pub(in crate::shell) fn new(place: &Place, runs_in_cwd: bool) -> Self {
        // Bash keeps an inherited spelling of its folder only if `PWD` has it.
        let inherited = place.workspace.variable("PWD").map(PathBuf::from);
        let logical = inherited
            .filter(|pwd| *pwd != place.cwd && pwd.is_absolute() && interlock_files::resolve(pwd) == place.cwd);
        let cwd = Folder { logical: logical.unwrap_or_else(|| place.cwd.clone()), real: place.cwd.clone() };
        Self { cwd: runs_in_cwd.then(|| Rc::new(cwd)), variables: Rc::default(), succeeded: None, is_unlikely: false }
    }

    pub(in crate::shell) fn set(&mut self, name: &str, value: Data) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), value);
    }

    pub(in crate::shell) fn with_status(mut self, succeeded: Option<bool>) -> Self {
        self.succeeded = succeeded;
        self
    }

    pub(in crate::shell) fn is_same_place(&self, other: &Self) -> bool {
        fn values(world: &World) -> impl Iterator<Item = impl PartialEq> {
            world.variables.iter().map(|(name, data)| (name, &data.value))
        }
        self.cwd == other.cwd && (Rc::ptr_eq(&self.variables, &other.variables) || values(self).eq(values(other)))
    }

    fn absorb(&mut self, other: &Self) {
        self.succeeded = self.succeeded.filter(|_| self.succeeded == other.succeeded);
        self.is_unlikely &= other.is_unlikely;
        self.cwd = self.cwd.take().filter(|cwd| Some(cwd) == other.cwd.as_ref());
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return;
        }
        let ours = Rc::make_mut(&mut self.variables);
        ours.iter_mut()
            .filter(|(name, _)| !other.variables.contains_key(*name))
            .for_each(|(_, data)| data.value = None);
        for (name, theirs) in other.variables.iter() {
            let data = ours.entry(name.clone()).or_default();
            data.value = data.value.take().filter(|value| Some(value) == theirs.value.as_ref());
            data.sources.add(&theirs.sources);
        }
    }
}

pub(in crate::shell) fn merged(worlds: Vec<World>) -> Vec<World> {
    let mut distinct: Vec<World> = Vec::with_capacity(2);
    for world in worlds {
        let is_full = distinct.len() == MAX_WORLDS;
        match distinct.iter().position(|known| known.is_same_place(&world)) {
            Some(same) => distinct.iter_mut().skip(same).take(1).for_each(|known| known.absorb(&world)),
            None if is_full => distinct.iter_mut().next_back().into_iter().for_each(|last| last.absorb(&world)),
            None => distinct.push(world),
        }
    }
    distinct
}
