//! Works out what a tool call touches, with no model and without running it.
//!
//! ```
//! use interlock_classifier::Classifier;
//! use interlock_types::{Effect, Privacy, Route, Settings, ToolCall, Workspace};
//!
//! let classifier = Classifier::new(Workspace::new("/home/me/app", "/home/me"), &Settings::default());
//! let call = ToolCall::new("1", "read", serde_json::json!({}), vec![Effect::Read("~/.ssh/config".into())]);
//! let findings = classifier.classify(&call);
//! assert_eq!((findings.route, findings.private), (Route::Review, Some(Privacy::Named)));
//! ```

#[cfg(feature = "actor")]
pub mod actor;
mod catalogue;
mod changed_roots;
mod effects;
mod git;
mod installed;
mod permissions;
mod place;
mod privacy;
mod roots;
mod scope;
mod search;
mod search_paths;
mod shell;
mod stamp;
mod temp;
mod touch;
mod wildcard;

use std::borrow::Borrow;
use std::path::Path;

use interlock_types::{Findings, Settings, ToolCall, Workspace};

pub use crate::permissions::Narrowing;
use crate::place::Place;
pub use crate::privacy::Inventory;

/// The folder that all work trees of the repository at `root` are known by. `root` has its links resolved.
pub fn main_work_tree(root: &Path) -> Option<std::path::PathBuf> {
    let shared = git::shared_folder(root)?;
    if shared.ends_with(".git") { shared.parent().map(Path::to_owned) } else { Some(shared) }
}
use crate::scope::Scopes;
use crate::shell::ShellRules;
pub use crate::shell::course::Course;
pub use crate::shell::trust_overreach;

/// Classifies the calls of one workspace under one set of settings.
pub struct Classifier {
    place: Place,
    scopes: Scopes,
    shell: ShellRules,
}

impl Classifier {
    /// Finds the project that holds the workspace's cwd, and prepares the settings' globs.
    pub fn new(workspace: Workspace, settings: &Settings) -> Self {
        let place = Place::new(workspace, settings);
        Self { scopes: Scopes::new(&settings.review), shell: ShellRules::new(&place, settings), place }
    }

    /// Classifies a call that runs alone.
    pub fn classify(&self, call: &ToolCall) -> Findings {
        self.classify_among::<ToolCall>(call, &[])
    }

    /// Classifies a call that may run at the same moment as its `siblings`. It may be one of them.
    pub fn classify_among<C: Borrow<ToolCall>>(&self, call: &ToolCall, siblings: &[C]) -> Findings {
        self.judge(call, siblings).0
    }

    /// The same, with facts if the call needs review. Gathering them may start git, and takes up to 200 ms.
    pub fn investigate<C: Borrow<ToolCall>>(&self, call: &ToolCall, siblings: &[C]) -> Findings {
        let (mut findings, leads) = self.judge(call, siblings);
        if findings.route == interlock_types::Route::Review {
            let written = call.effects.iter().filter_map(|effect| self.written_file(effect));
            shell::facts::gather(&self.place, &leads, written, &mut findings);
            findings.facts.extend(git::take_trouble());
            if let Some(request) = call.request() {
                // What the command would lose was decided before it started.
                (findings.loses_work, findings.targets) = (false, Vec::new());
                findings.facts.splice(..0, request.facts.iter().cloned());
            }
        }
        findings
    }

    /// Whether a call touches private data, whatever its review scope.
    pub fn touches_private_data(&self, call: &ToolCall) -> bool {
        call.effects.iter().any(|effect| self.touch(effect, &|| false).may_be_private())
    }

    /// Whether a path, or what it links to, is private, or is kept from being read by a standing rule.
    pub fn is_private(&self, path: &Path) -> bool {
        let target = self.place.target(path);
        self.place.private(&target).is_some() || target.names().any(|name| self.place.is_hidden(name))
    }

    /// Whether the person's own settings or rules make a path private.
    pub fn is_listed_private(&self, path: &Path) -> bool {
        self.place.own_globs.private.is_match(path) || self.place.is_hidden(path)
    }

    /// Whether a real path is in the project, in another of its work trees, or in one of `projectFolders`.
    pub fn is_in_project(&self, real: &Path) -> bool {
        self.place.contains(real)
    }

    /// Whether a path is private, or has a name under which what it once held may have been.
    pub fn may_have_been_private(&self, path: &Path) -> bool {
        self.place.looks_private(path) || self.is_private(path)
    }

    /// The project's root, with links resolved. There is none in home or above it.
    pub fn project(&self) -> Option<&Path> {
        self.place.project.as_deref()
    }

    /// The workspace that this classifier was made for.
    pub fn workspace(&self) -> &Workspace {
        &self.place.workspace
    }
}
