//! Words a narrow rule that would allow a call.

use std::path::{Path, PathBuf};

use interlock_types::{Action, Effect, Permission, ToolCall};

use super::tools;
use crate::Classifier;

impl Classifier {
    /// A narrow `allow` rule that would cover the call, if one can.
    pub fn suggest_permission(&self, call: &ToolCall) -> Option<String> {
        let candidates = match (call.shell_command(), call.request()) {
            (_, Some(request)) => vec![format!("sandbox({})", request.right)],
            (Some(command), _) => self.shell.suggestions(&self.place, command),
            _ => self
                .for_paths(call)
                .map(|rule| vec![rule])
                .unwrap_or_else(|| tools::suggestion(call).into_iter().collect()),
        };
        let works =
            |text: &String| Permission::parse(Action::Allow, text).is_ok_and(|rule| self.would_allow(call, &rule));
        candidates.into_iter().find(works)
    }

    /// `None` unless all that the call does is to read paths, or to change them.
    fn for_paths(&self, call: &ToolCall) -> Option<String> {
        let of_effect = |effect: &Effect| match effect {
            Effect::Read(path) | Effect::Find(path) | Effect::List(path) => Some(("read", path.clone())),
            Effect::Search(search) => Some(("read", search.path.clone())),
            Effect::Write(path) | Effect::Edit(path) => Some(("edit", path.clone())),
            _ => None,
        };
        let uses: Vec<_> = call.effects.iter().map(of_effect).collect::<Option<_>>()?;
        let paths: Vec<PathBuf> = uses.iter().map(|(_, path)| self.place.typed_target(path).real).collect();
        let shared = paths.first()?.ancestors().find(|above| paths.iter().all(|path| path.starts_with(above)))?;
        let ending = if shared.is_dir() { "/**" } else { "" };
        let place = &self.place;
        let starts = [(place.project.as_deref(), "./"), (Some(&place.home), "~/"), (Some(Path::new("/")), "//")];
        let (start, rest) =
            starts.into_iter().find_map(|(base, start)| Some((start, shared.strip_prefix(base?).ok()?)))?;
        // An empty rule is refused, which is right for all of home or for a name that would be read as a glob.
        let rest = rest.to_str().filter(|rest| !rest.is_empty() && !rest.contains(['*', '?', '{']));
        let verb = uses.first()?.0;
        Some(rest.map(|rest| format!("{verb}({start}{rest}{ending})")).unwrap_or_default())
    }
}
