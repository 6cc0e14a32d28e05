//! What the classifier learned about a call.

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::{Action, Permission, Privacy, RiskLevel, Route};

/// What a call touches, worked out with no model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Findings {
    /// Whether it needs an assessment.
    pub route: Route,
    /// How it touches private data, if at all.
    pub private: Option<Privacy>,
    /// The least risk that it has, whatever a model says.
    pub floor: Option<RiskLevel>,
    /// Why it takes this route.
    pub reasons: Vec<String>,
    /// Whether it may change the gate's own files.
    pub changes_gate: bool,
    /// Whether a limit kept part of what it touches from being checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// The verdict on each command in a shell call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<CommandPart>,
    /// What it would do to this machine as it stands. Gathered only on request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
    /// Whether time ran out before every fact was gathered.
    #[serde(skip)]
    pub facts_incomplete: bool,
    /// The strictest standing rule that matches it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission: Option<Permission>,
    /// What it needs to do its job. This is a hint: a wrong one makes the call fail in the sandbox, or wastes a review.
    #[serde(skip)]
    pub needs: Needs,
    /// The agent's reason, if the command's first line asks to run outside the sandbox.
    #[serde(skip)]
    pub asks_to_leave: Option<String>,
    /// Up to 1,000 absolute paths that it would delete or overwrite. Gathered with the facts.
    #[serde(skip)]
    pub targets: Vec<Utf8PathBuf>,
    /// Whether the facts show a loss of uncommitted work. `false` is no promise that there is none.
    #[serde(skip)]
    pub loses_work: bool,
}

impl Findings {
    /// Findings with nothing to report but the route.
    pub fn new(route: Route) -> Self {
        Self {
            route,
            private: None,
            floor: None,
            reasons: Vec::new(),
            changes_gate: false,
            unchecked: false,
            parts: Vec::new(),
            facts: Vec::new(),
            facts_incomplete: false,
            permission: None,
            needs: Needs::More,
            asks_to_leave: None,
            targets: Vec::new(),
            loses_work: false,
        }
    }

    /// Whether both say the same of a call. Facts are left aside, since a count of files may never hold still.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let without_facts = |findings: &Self| Self {
            facts: Vec::new(),
            facts_incomplete: false,
            targets: Vec::new(),
            loses_work: false,
            // The person may save a rule that allows the call while they answer for it.
            permission: findings.permission.clone().filter(|rule| rule.action != Action::Allow),
            ..findings.clone()
        };
        without_facts(self) == without_facts(other)
    }
}

/// What a call needs to do its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// More than the sandbox gives, or nothing says that it needs less.
    More,
    /// Only what the sandbox gives.
    Sandbox,
    /// The same with a writable `.git`, for git's additive forms beside commands that are proven.
    SandboxWithGit,
    /// It is no command, and reaches outside the project only for files in the temp folder.
    TempFiles,
}

/// One command inside a shell call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CommandPart {
    /// Its source text, shortened if long.
    pub text: String,
    /// `Proven`, `Trusted` or `Review`.
    pub route: Route,
    /// Why.
    pub reason: String,
    /// The kind of reason, where a program may want to act on it. It is not serialised.
    #[serde(skip)]
    pub cause: Option<PartCause>,
}

/// Why a [`CommandPart`] needs review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartCause {
    /// The program, or its subcommand, is not known to be read-only.
    UnknownProgram,
}

impl CommandPart {
    /// A part with its verdict.
    pub fn new(text: String, route: Route, reason: String) -> Self {
        Self { text, route, reason, cause: None }
    }
}
