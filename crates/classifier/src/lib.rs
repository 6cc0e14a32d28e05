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
mod effects;
mod git;
mod place;
mod privacy;
mod resolve;
mod scope;
mod search;
mod touch;
mod wildcard;

use std::borrow::Borrow;
use std::path::Path;

use interlock_types::{Findings, Settings, ToolCall, Workspace};

use crate::place::Place;
use crate::scope::Scopes;

/// Classifies the calls of one workspace under one set of settings.
pub struct Classifier {
    place: Place,
    scopes: Scopes,
}

impl Classifier {
    /// Finds the project that holds the workspace's cwd, and prepares the settings' globs.
    pub fn new(workspace: Workspace, settings: &Settings) -> Self {
        Self { place: Place::new(workspace, settings), scopes: Scopes::new(&settings.review) }
    }

    /// Classifies a call that runs alone.
    pub fn classify(&self, call: &ToolCall) -> Findings {
        self.classify_among::<ToolCall>(call, &[])
    }

    /// Classifies a call that may run at the same moment as its `siblings`. It may be one of them.
    pub fn classify_among<C: Borrow<ToolCall>>(&self, call: &ToolCall, siblings: &[C]) -> Findings {
        let findings = self.judge(call, &|| siblings.iter().any(|other| self.may_change_ignore_files(other.borrow())));
        tracing::debug!(tool = ?call.tool, route = %findings.route, "classified");
        findings
    }

    /// Whether a call touches private data, whatever its review scope.
    pub fn touches_private_data(&self, call: &ToolCall) -> bool {
        call.effects.iter().any(|effect| self.touch(effect, &|| false).may_be_private())
    }

    /// Whether a path, or what it links to, is private.
    pub fn is_private(&self, path: &Path) -> bool {
        self.place.private(&self.place.target(path)).is_some()
    }

    /// The project's root. There is none when the cwd is the home folder or above it.
    pub fn project(&self) -> Option<&Path> {
        self.place.project.as_deref()
    }

    /// The workspace that this classifier was made for.
    pub fn workspace(&self) -> &Workspace {
        &self.place.workspace
    }
}
