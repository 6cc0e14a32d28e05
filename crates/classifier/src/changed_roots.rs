//! Where in the project a call can change files, so that a checkpoint holds enough and no more.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use interlock_files::follow_from;
use interlock_types::{Effect, Route, ToolCall};
use serde_json::Value;

use crate::place::Place;
use crate::roots::is_narrow;
use crate::search::Budget;
use crate::{Classifier, Course, shell};

/// A call with more words than this is taken to name every root.
const MAX_WORDS: usize = 2_000;
const MAX_PATH_BYTES: usize = 4_096;

impl Classifier {
    /// Each root that a call can change, whatever its review scope: anywhere in it, or only at these relative paths.
    /// A root comes twice if both hold.
    pub fn may_change(&self, call: &ToolCall) -> Vec<(PathBuf, Option<Vec<PathBuf>>)> {
        if call.changes_nothing {
            return Vec::new();
        }
        let mut roots: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
        for file in call.effects.iter().filter_map(|effect| self.written_file(effect)) {
            let Some(root) = self.place.roots.holder_of(&file) else { continue };
            roots.entry(root.to_owned()).or_default().extend(file.strip_prefix(root).map(Path::to_owned));
        }
        let mut reach: Vec<_> = roots.into_iter().map(|(root, paths)| (root, Some(Vec::from_iter(paths)))).collect();
        if call.effects.is_empty() || call.effects.iter().any(|effect| self.is_unbounded(effect)) {
            let whole = self.place.project.clone().into_iter().chain(self.named_roots(call));
            reach.extend(whole.map(|root| (root, None)));
        }
        reach.sort();
        reach.dedup();
        reach
    }

    /// What a call moves, and whether it leaves something running.
    pub fn course(&self, call: &ToolCall) -> Course {
        call.shell_command().map(|command| shell::course::of(&self.place, command)).unwrap_or_default()
    }

    pub(crate) fn written_file(&self, effect: &Effect) -> Option<PathBuf> {
        let (Effect::Write(path) | Effect::Edit(path)) = effect else { return None };
        Some(self.place.typed_target(path).real)
    }

    fn is_unbounded(&self, effect: &Effect) -> bool {
        match effect {
            Effect::Run(command) => {
                self.shell.read(&self.place, command, Budget::new(&|| false)).route() != Route::Proven
            }
            Effect::Use { read_only, .. } => !read_only,
            Effect::Read(_) | Effect::Search(_) | Effect::Find(_) | Effect::List(_) => false,
            Effect::Write(_) | Effect::Edit(_) => false,
            _ => true,
        }
    }

    fn named_roots(&self, call: &ToolCall) -> Vec<PathBuf> {
        let place = &self.place;
        let mut named = Named { place, unnamed: place.roots.others(), roots: Vec::new(), seen: HashSet::new() };
        if named.unnamed.is_empty() {
            return Vec::new();
        }
        for effect in &call.effects {
            match effect {
                Effect::Run(command) => shell::named::add(place, command, &mut named),
                Effect::Use { path, .. } => named.add_text(path, &place.cwd),
                _ => {}
            }
        }
        if call.shell_command().is_none() {
            named.add_input(&call.input);
        }
        named.roots
    }
}

/// Collects the roots, other than the project's own, that a call names.
pub(crate) struct Named<'a> {
    place: &'a Place,
    unnamed: Vec<PathBuf>,
    roots: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Named<'_> {
    fn take(&mut self, is_named: impl Fn(&Path) -> bool) {
        self.roots.extend(self.unnamed.extract_if(.., |root| is_named(root)));
    }

    /// A real folder that the call works in.
    pub(crate) fn add_folder(&mut self, real: &Path) {
        let holder = self.place.roots.holder_of(real);
        self.take(|root| Some(root) == holder);
    }

    /// Git knows a work tree by the end of its path.
    pub(crate) fn add_ending(&mut self, name: &str) {
        self.take(|root| root.ends_with(name));
    }

    /// A text that is a path from `folder`, or holds some, as an option or a piece of code does.
    pub(crate) fn add_text(&mut self, text: &str, folder: &Path) {
        let quoted = text.split(['\'', '"', '`']);
        let bare = text.split(|c: char| c.is_whitespace() || "'\"`=:,;()<>@".contains(c));
        let attached = text.strip_prefix('-').and_then(|rest| rest.get(1..));
        for word in [text].into_iter().chain(attached).chain(quoted).chain(bare) {
            if self.unnamed.is_empty() {
                return;
            }
            if !word.is_empty() && word.len() <= MAX_PATH_BYTES {
                self.add_word(word, folder);
            }
        }
    }

    fn add_word(&mut self, word: &str, folder: &Path) {
        let place = self.place;
        let (folder, word) = word.strip_prefix("~/").map_or((folder, word), |rest| (&place.home, rest));
        if !self.seen.insert(folder.join(word)) {
            return;
        }
        if self.seen.len() > MAX_WORDS {
            return self.take(|_| true);
        }
        let real = follow_from(folder, Path::new(word)).real;
        self.add_folder(&real);
        // Removing a folder removes the roots in it, but `.` and `~` are given to all sorts of commands.
        if is_narrow(&real, &place.home) && place.project.as_ref() != Some(&real) {
            self.take(|root| root.starts_with(&real));
        }
    }

    fn add_input(&mut self, input: &Value) {
        let place = self.place;
        match input {
            Value::String(text) => self.add_text(text, &place.cwd),
            Value::Array(items) => items.iter().for_each(|item| self.add_input(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_input(field)),
            _ => {}
        }
    }
}
