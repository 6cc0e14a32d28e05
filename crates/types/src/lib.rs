//! The words that Interlock's crates share.
//!
//! A host describes a [`ToolCall`]. The classifier reports [`Findings`], a model may add an [`Assessment`], and
//! policy turns both into a [`Decision`] under the person's [`Settings`].

mod call;
mod decision;
pub mod default_models;
mod findings;
pub mod model;
mod permission;
mod review;
mod rights;
mod settings;
pub mod text;
mod transcript;
mod words;
mod workspace;

pub use call::{Effect, RightRequest, Search, Shell, ShellCommand, ToolCall};
pub use decision::{AskReason, Basis, Confinement, Decision, Denial, DenyCause, Grant, Question, Rating};
pub use findings::{CommandPart, Exit, Findings, GitWork, Needs, PartCause};
pub use permission::{Permission, Target};
pub use review::{Assessed, Assessment, FailureKind, Review, ReviewFailure, SessionRule};
pub use rights::{Endpoint, Host, Right, Rights, list_rights};
pub use settings::{ChannelSettings, ModelChoice, Provider, ReviewScopes, RiskActions, Settings, ThinkingChoice};
pub use transcript::{Entry, Fate, Origin};
pub use words::{
    Action, Alignment, Authorization, ChannelRank, Privacy, Profile, ProviderApi, RiskLevel, Route, SandboxMode, Scope,
    ThinkingLevel, UnknownWord,
};
pub use workspace::{Workspace, git_root, without_parents};
