//! The conversation, as far as a reviewer needs it.

use serde::{Deserialize, Serialize};

use crate::{DenyCause, ToolCall};

/// Who wrote a message. Only [`Origin::User`] can authorise anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The person typed it.
    User,
    /// The agent said it.
    Assistant,
    /// A model's summary of earlier turns.
    Summary,
    /// A skill or prompt template was expanded into it.
    Skill,
    /// An extension or hook sent it.
    Extension,
    /// The agent that started this one sent it.
    ParentAgent,
    /// It has the user's role, but nothing shows who wrote it.
    Unverified,
}

/// What became of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// The gate let it run, and was not told whether it did.
    Allowed,
    /// It ran, with or without success.
    Ran,
    /// It did not run, for some cause other than those below.
    NotRun,
    /// The gate refused it.
    Blocked,
    /// The person refused it.
    Declined,
}

impl From<DenyCause> for Fate {
    fn from(cause: DenyCause) -> Self {
        match cause {
            DenyCause::Declined => Self::Declined,
            DenyCause::Cancelled => Self::NotRun,
            _ => Self::Blocked,
        }
    }
}

/// One step of the conversation.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    /// A message.
    Message(Origin, String),
    /// A call that the agent made, whether or not it ran.
    Call(ToolCall),
    /// What became of the latest call with this id.
    Outcome {
        /// The call's id.
        call_id: String,
        /// It replaces an earlier one, unless that was a refusal.
        fate: Fate,
    },
    /// The output of the call with this id.
    Result {
        /// The call's id.
        call_id: String,
        /// Its output.
        text: String,
        /// The calls that it made in turn, whose output may be part of its own.
        nested: Vec<ToolCall>,
    },
}
