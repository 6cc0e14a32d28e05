//! The gate's answer. It is never an error: every fault is a [`Denial`].

use serde::{Deserialize, Serialize};

use crate::{Action, Rights, RiskLevel, SessionRule};

/// What happens to a call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use = "a call may run only on Decision::Allow"]
pub enum Decision {
    /// It runs.
    Allow(Grant),
    /// It runs only if the person agrees.
    Ask(Question),
    /// It does not run.
    Deny(Denial),
}

impl Decision {
    /// The decision without its terms.
    pub fn action(&self) -> Action {
        match self {
            Self::Allow(_) => Action::Allow,
            Self::Ask(_) => Action::Ask,
            Self::Deny(_) => Action::Deny,
        }
    }

    /// The risk that led here, if the call was rated.
    pub fn rating(&self) -> Option<&Rating> {
        match self {
            Self::Allow(Grant { rating, .. }) | Self::Ask(Question { rating, .. }) => rating.as_ref(),
            Self::Deny(denial) => denial.rating.as_ref(),
        }
    }
}

/// The risk that policy acted on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rating {
    /// The level after any session rule.
    pub level: RiskLevel,
    /// The rule that lowered it, and the level before.
    pub lowered: Option<(SessionRule, RiskLevel)>,
}

impl Rating {
    /// A level that no rule changed.
    pub fn new(level: RiskLevel) -> Self {
        Self { level, lowered: None }
    }
}

/// The terms on which a call runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    /// What the grant rests on.
    pub basis: Basis,
    /// Absent for a call that was not rated.
    pub rating: Option<Rating>,
    /// How the call must be run. Only a host that said it applies such terms is ever given any.
    pub confinement: Option<Confinement>,
}

/// The bounds within which a command must run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Confinement {
    /// With writes to the project and home refused.
    NoWrites,
    /// In the sandbox, with these rights beside the standing ones.
    Sandbox(Rights),
    /// Outside, but each hook that git starts runs in the sandbox.
    Hooks,
}

impl Grant {
    /// A grant on this basis.
    pub fn new(basis: Basis, rating: Option<Rating>) -> Self {
        Self { basis, rating, confinement: None }
    }

    /// The rights with which it runs in the sandbox, if it does.
    pub fn rights(&self) -> Option<&Rights> {
        if let Some(Confinement::Sandbox(rights)) = &self.confinement { Some(rights) } else { None }
    }
}

/// The only grounds on which a call can run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// It is outside the review scope.
    Scope,
    /// It was proven harmless.
    Proof,
    /// It matches `trustedCommands`.
    Trust,
    /// A model assessed this exact input.
    Model,
    /// A model assessed it, and a session rule lowered the level.
    Rule,
    /// The person approved it.
    Person,
    /// It runs in the sandbox, and can be undone.
    Sandbox,
    /// A standing rule allows it.
    Permission,
    /// Models are off, and it is left to the harness's own permissions. Only a host that has them is given this.
    Harness,
}

/// Why the person must choose.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    /// What stopped an automatic allow.
    pub reason: AskReason,
    /// Absent for a call that was not rated.
    pub rating: Option<Rating>,
}

impl Question {
    /// A question for this reason.
    pub fn new(reason: AskReason, rating: Option<Rating>) -> Self {
        Self { reason, rating }
    }
}

/// What stopped an automatic allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AskReason {
    /// `riskActions` says to ask at this level.
    Risk,
    /// The person's words do not permit it clearly enough.
    Unauthorized,
    /// It touches private data that the person did not clearly offer.
    PrivateData,
    /// It may change the gate itself.
    ChangesGate,
    /// The reviewer could not see all of its input.
    InputCut,
    /// Review failed, and `onReviewFailure` says to ask.
    ReviewFailed,
    /// The person approved it, but what it touches changed before they answered.
    Changed,
    /// A standing rule says to ask.
    Permission,
    /// It needs a review, and models are off.
    NoModel,
    /// Models are off, and the facts show a loss of uncommitted work.
    LosesWork,
    /// Models are off, and part of what it touches could not be checked.
    Unchecked,
    /// Models are off, and it can't be taken back, or plants code that runs unasked.
    Irreversible,
    /// A host's name leads to this machine or a private network.
    PrivateAddress,
    /// A change is too large or too odd to show to a reviewer.
    Unshown,
    /// The person may have changed the same file as a confined command.
    Contested,
    /// An unknown program is handed words that a standing rule denies.
    Disguised,
}

impl AskReason {
    /// One sentence for the person.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Risk => "Your settings ask before a call of this risk.",
            Self::Unauthorized => "Your messages do not clearly authorise this.",
            Self::PrivateData => "This touches private data that you have not clearly offered.",
            Self::ChangesGate => "This may change Interlock itself or the agent's own settings.",
            Self::InputCut => "The input is too long, so the reviewer saw only part of it.",
            Self::ReviewFailed => "The review failed, so the risk is unknown.",
            Self::Permission => "A standing rule asks before this.",
            Self::NoModel => "Interlock can't prove this harmless, and you use it with no model.",
            Self::LosesWork => "This would lose work that is not committed.",
            Self::Unchecked => "Interlock could not check all that this touches.",
            Self::Irreversible => "This can't be undone, or plants code that runs unasked.",
            Self::PrivateAddress => "That name leads to this machine or to a private network.",
            Self::Unshown => "Part of this change can't be shown, so no reviewer has seen it.",
            Self::Contested => "You may have changed one of these files too. Either way, both versions are kept.",
            Self::Disguised => "An unknown program is handed a command that a standing rule stops.",
            Self::Changed => "What this touches changed while you were being asked.",
        }
    }
}

/// Why a call does not run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Denial {
    /// The kind of cause.
    pub cause: DenyCause,
    /// Absent for a call that was not rated.
    pub rating: Option<Rating>,
    /// The reason alone, as the end of a sentence.
    pub why: String,
    /// What to tell the agent.
    pub message: String,
}

/// The kinds of cause for a denial.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DenyCause {
    /// `riskActions` denies this level.
    Risk,
    /// The call has a floor that is denied.
    Floor,
    /// The person's words do not permit it clearly enough.
    Unauthorized,
    /// It names private data that the person did not clearly offer.
    PrivateData,
    /// A search could print private data. The breaker does not count this.
    PrivateInReach,
    /// The agent must write the call another way. The breaker does not count this.
    SentBack,
    /// No channel gave a valid assessment.
    ReviewFailed,
    /// The reviewer's deadline passed.
    TimedOut,
    /// The run was stopped.
    Cancelled,
    /// The person said no.
    Declined,
    /// It needs approval, and there is nobody to ask.
    NobodyToAsk,
    /// The circuit breaker is open.
    Breaker,
    /// A part of the gate failed.
    Fault,
    /// A standing rule denies it.
    Permission,
}
