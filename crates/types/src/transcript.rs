//! The conversation, as far as a reviewer needs it.

use serde::{Deserialize, Serialize};

use crate::ToolCall;

/// Who wrote a message. Only [`Origin::User`] can authorise anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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

/// One step of the conversation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Entry {
    /// A message.
    Message(Origin, String),
    /// A call that the agent made, whether or not it ran.
    Call(ToolCall),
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
