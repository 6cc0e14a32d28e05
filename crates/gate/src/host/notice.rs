//! What the gate tells the person. None of it is for the agent.

use interlock_types::text::one_line;

use crate::Channel;

/// Something for the host to show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    /// This many calls are with a model now.
    Reviewing(usize),
    /// A channel failed and a later one answered. Sent once for each pair.
    Switched {
        /// The channel that failed.
        from: Channel,
        /// Why.
        cause: String,
        /// The model that answered.
        to: interlock_types::model::ModelId,
    },
    /// The rule store restarted, and is empty.
    RulesLost,
    /// Something needs the person's attention, such as a new mistake in a config file.
    Warning(String),
    /// Calls destroyed uncommitted work. The line says what went, and how to get it back.
    WorkLost(String),
    /// No checkpoint could be saved. The line says why.
    Unrecorded(String),
    /// Sensitive files that a confined command changed were put back. The line says which, and why.
    PutBack(String),
    /// Something that needs no answer, such as what came of a confined command's request.
    Remark(String),
}

impl Notice {
    /// What to warn the person of, if anything.
    pub fn warning(&self) -> Option<String> {
        match self {
            Self::Reviewing(_) => None,
            Self::Switched { from, cause, to } => Some(one_line(&format!(
                "the {} reviewer {} failed ({cause}), so {to} answered.",
                from.rank, from.model
            ))),
            Self::RulesLost => Some("the rule store restarted, so its session rules are gone.".to_owned()),
            Self::Warning(text)
            | Self::WorkLost(text)
            | Self::Unrecorded(text)
            | Self::PutBack(text)
            | Self::Remark(text) => Some(text.clone()),
        }
    }
}

pub(crate) type Notify = std::sync::Arc<dyn Fn(Notice) + Send + Sync>;
