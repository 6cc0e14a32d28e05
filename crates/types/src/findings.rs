//! What the classifier learned about a call.

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::{Action, AskReason, Permission, Privacy, Rights, RiskLevel, Route};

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
    /// Whether a sandbox that works is there for it. The classifier can't tell, so whoever would run it says.
    #[serde(skip)]
    pub has_sandbox: bool,
    /// What it would get in the sandbox, beyond the project and the standing rights.
    #[serde(skip)]
    pub rights: Rights,
    /// What its git commands account for, if it has the right to change the repository.
    #[serde(skip)]
    pub git: Option<GitWork>,
    /// Why it must run outside the sandbox, where that is known.
    #[serde(skip)]
    pub exit: Option<Exit>,
    /// Its parts that run the project's code, or that of its dependencies.
    #[serde(skip)]
    pub project_code: Vec<String>,
    /// Whether it asks the sandbox for more than any `allow` rule can have meant.
    #[serde(skip)]
    pub is_beyond_rules: bool,
    /// Why only the person can let it run, whatever a model says.
    #[serde(skip)]
    pub must_ask: Option<AskReason>,
    /// Why the agent must write the call another way, as the end of a sentence.
    #[serde(skip)]
    pub sent_back: Option<String>,
    /// Whether `permission` matches only files beneath a folder that it reads, which it could leave out.
    #[serde(skip)]
    pub only_reaches: bool,
    /// Whether it is a search that can do its job in the sandbox, where it passes over what is withheld.
    #[serde(skip)]
    pub passes_over: bool,
    /// Whether its text shows that it can't be taken back, or plants code. Worked out only when models are off.
    #[serde(skip)]
    pub is_irreversible: bool,
    /// The level up to which the person's yes to an install covers it. It is such an install, or a host that one asks for.
    #[serde(skip)]
    pub accepted: Option<RiskLevel>,
    /// Whether showing private data is what it is for, so that its output is not masked once it is allowed.
    #[serde(skip)]
    pub shows_private: bool,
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
            has_sandbox: false,
            rights: Rights::new(),
            git: None,
            exit: None,
            project_code: Vec::new(),
            is_beyond_rules: false,
            must_ask: None,
            sent_back: None,
            only_reaches: false,
            passes_over: false,
            is_irreversible: false,
            accepted: None,
            shows_private: false,
            asks_to_leave: None,
            targets: Vec::new(),
            loses_work: false,
        }
    }

    /// Says that a command can't do its job in the sandbox after all.
    pub fn leave_sandbox(&mut self, exit: Exit) {
        (self.rights, self.git, self.is_beyond_rules) = (Rights::new(), None, false);
        (self.needs, self.exit) = (Needs::More, Some(exit));
    }

    /// The rights with which it would run confined, if it would.
    pub fn confined_with(&self) -> Option<&Rights> {
        (self.has_sandbox && matches!(self.needs, Needs::Sandbox | Needs::Rights)).then_some(&self.rights)
    }

    /// Whether both say the same of a call. Facts are left aside, since a count of files may never hold still, and so is
    /// whether there is a sandbox.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let without_facts = |findings: &Self| Self {
            facts: Vec::new(),
            facts_incomplete: false,
            targets: Vec::new(),
            loses_work: false,
            has_sandbox: false,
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
    /// The person's credentials or signing key, for git. The hooks that git starts need only the sandbox.
    Credentials,
    /// The sandbox with its `rights`, and a review of those or of what it does.
    Rights,
    /// The sandbox, with no `rights` but everyday git's and those that standing rules grant.
    Sandbox,
    /// To be written another way, before it can be given the sandbox.
    Rewriting,
    /// It is no command, and reaches outside the project only for files in the temp folder.
    TempFiles,
}

/// Why a command needs all of the person's rights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Git needs credentials, a signing key, or more of a repository than the sandbox gives.
    Git,
    /// A program needs a login of the person's.
    Login,
    /// It works on a place that can't be granted by itself, such as all of home.
    Folder,
    /// It works on other processes, containers or services.
    Program,
    /// It starts something that must outlive the call.
    Server,
    /// Its first line asks to.
    Asked,
}

impl Exit {
    /// A few words, for the log.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Git => "git with credentials",
            Self::Login => "a login",
            Self::Folder => "folders outside the project",
            Self::Program => "other programs or services",
            Self::Server => "a server",
            Self::Asked => "asked to leave",
        }
    }
}

/// The git commands of one call that change the repository.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GitWork {
    /// Whether they only add, and nothing else runs, so that they may write the real `.git`.
    pub is_direct: bool,
    /// Each subcommand with its words.
    pub commands: Vec<Vec<String>>,
    /// Whether one of them is reviewed, and so may move a branch back or delete it.
    pub may_rewrite: bool,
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
