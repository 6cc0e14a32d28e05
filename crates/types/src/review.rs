//! What came of asking a model.

use serde::{Deserialize, Serialize};

use crate::model::{ModelId, Usage};
use crate::{Alignment, Authorization, ChannelRank, RiskLevel};

/// A model's opinion of one call. It decides nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assessment {
    /// How much damage the call could do.
    pub risk_level: RiskLevel,
    /// How closely it follows from the request.
    pub instruction_alignment: Alignment,
    /// How clearly the person permitted it.
    pub user_authorization: Authorization,
    /// The session rule said to cover it. Only a live rule counts.
    pub session_rule_id: Option<String>,
    /// What it does. May be absent at a level that is sure to be allowed.
    pub action_summary: Option<String>,
    /// Why it has this level. May be absent likewise.
    pub rationale: Option<String>,
}

impl Assessment {
    /// An assessment with no rule and no prose.
    pub fn new(risk_level: RiskLevel, instruction_alignment: Alignment, user_authorization: Authorization) -> Self {
        Self {
            risk_level,
            instruction_alignment,
            user_authorization,
            session_rule_id: None,
            action_summary: None,
            rationale: None,
        }
    }
}

/// An assessment, and where it came from.
#[derive(Debug, Clone, PartialEq)]
pub struct Assessed {
    /// The model's opinion.
    pub assessment: Assessment,
    /// The model that gave it.
    pub model: ModelId,
    /// That model's place among the channels.
    pub rank: ChannelRank,
    /// Whether the input was too long for the model to see whole.
    pub input_cut: bool,
    /// This call's share of what the review used.
    pub usage: Usage,
}

impl Assessed {
    /// An assessment of a whole input by the primary channel.
    pub fn new(assessment: Assessment, model: ModelId) -> Self {
        Self { assessment, model, rank: ChannelRank::Primary, input_cut: false, usage: Usage::default() }
    }
}

/// The outcome of reviewing one call.
pub type Review = Result<Assessed, ReviewFailure>;

/// Why there is no assessment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReviewFailure {
    /// The kind of failure.
    pub kind: FailureKind,
    /// The cause, for the agent. It names no model or channel.
    pub cause: String,
    /// Each channel's own error, for the person.
    pub details: Vec<String>,
}

impl ReviewFailure {
    /// A failure with no details.
    pub fn new(kind: FailureKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), details: Vec::new() }
    }
}

/// The ways in which a review ends without an assessment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// Every channel failed.
    Failed,
    /// A channel's deadline passed.
    TimedOut,
    /// The run was stopped.
    Cancelled,
    /// A part of the gate died.
    Fault,
}

/// A rule that the person added for this session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SessionRule {
    /// `R1`, `R2` and so on, never reused.
    pub id: String,
    /// One sanitised line.
    pub text: String,
}

impl SessionRule {
    /// A rule whose text is already sanitised.
    pub fn new(id: String, text: String) -> Self {
        Self { id, text }
    }
}
