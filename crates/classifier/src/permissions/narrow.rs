//! Narrows a search so that it passes over the files that `read` rules stop.

use interlock_types::text::listed;
use interlock_types::{Effect, ToolCall};

use crate::Classifier;
use crate::search::{Budget, Filter};

const MAX_FILES: usize = 200;

/// What a host adds to a search before the gate judges it.
pub struct Narrowing {
    /// One glob for ripgrep, with no space in it.
    pub glob: String,
    /// For the agent.
    pub note: String,
}

impl Classifier {
    /// `None` unless the call is a search that would reach such files, and a glob can name them.
    pub fn narrowing(&self, call: &ToolCall) -> Option<Narrowing> {
        let (place, [Effect::Search(search)]) = (&self.place, call.effects.as_slice()) else { return None };
        let root = Some(place).filter(|place| place.rules.hides_any())?.typed_target(&search.path).real;
        let may_hold = |folder: &_| place.rules.hiding().any(|paths| paths.may_lie_under(place, folder));
        let (filter, budget) = (Filter::of(search, &root), &mut Budget::new(&|| false));
        let files = place.reached(&root, &filter, budget, &may_hold, &|file| place.is_hidden(file), MAX_FILES)?;
        let names: Vec<_> = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
        let plain = |name: &String| {
            name.replace(|c: char| c.is_ascii() && !(c.is_ascii_alphanumeric() || "._-/".contains(c)), "?")
        };
        let glob = format!("!**/{{{}}}", names.iter().map(plain).collect::<Vec<_>>().join(","));
        let note = format!(
            "[Interlock left files out of this search, since a standing rule stops reads of them: {}.]",
            listed(&names, 4)
        );
        (place.contains(&root) && !place.is_hidden(&root) && (1..MAX_FILES).contains(&files.len()))
            .then_some(Narrowing { glob, note })
    }
}
