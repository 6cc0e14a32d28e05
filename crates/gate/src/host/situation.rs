//! What a host tells the gate about the moment at which calls arrive.

use std::sync::Arc;

use interlock_types::ThinkingLevel;
use interlock_types::model::{ModelId, Pending};

use crate::{Channel, Config, Outcome};

/// The state of the host's session when a batch opens.
#[derive(Clone, Default)]
pub struct Situation {
    /// The session's model, which `CURRENT` stands for.
    pub session_model: Option<ModelId>,
    /// The session's thinking level.
    pub session_thinking: Option<ThinkingLevel>,
    /// Whether the person really trusted the cwd. Only then can a project choose or instruct its reviewer.
    pub project_trusted: bool,
    /// Who answers when policy says to ask.
    pub asking: Asking,
    /// Whether the host puts an allowed call through permissions of its own. With models off, a call that would need
    /// review is then left to those, as [`Basis::Harness`](interlock_types::Basis::Harness), and not asked about.
    pub has_own_permissions: bool,
    /// The id of the call that made these calls, if the agent did not make them itself.
    pub parent_call: Option<String>,
    /// The ids of all the calls that wait for these, from the outermost inward.
    pub ancestors: Vec<String>,
    /// The name by which another process will finish the batch's checkpoint.
    pub checkpoint_key: Option<String>,
}

impl Situation {
    /// The reviewer channels under `config`, in the order in which they are tried.
    pub fn channels(&self, config: &Config) -> Vec<Channel> {
        interlock_reviewer::channels(&config.settings, self.session_model.as_ref(), self.session_thinking)
    }
}

/// Who answers when policy says to ask.
#[derive(Clone, Default)]
pub enum Asking {
    /// Nobody, so the call is denied.
    #[default]
    Nobody,
    /// The host, which gets [`Decision::Ask`](interlock_types::Decision::Ask) back.
    Host,
    /// The gate asks through this, one prompt at a time.
    Person(Arc<dyn Approver>),
}

/// Puts a question to the person.
pub trait Approver: Send + Sync {
    /// Shows the call and waits for a choice. Dropping the future must dismiss the prompt.
    fn ask<'a>(&'a self, pending: &'a Outcome) -> Pending<'a, Answer>;
}

/// What came of a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// This one call may run.
    Approve,
    /// It may not. The note, if any, goes to the agent.
    Decline(Option<String>),
    /// The prompt could not be shown, for this reason.
    Unavailable(String),
}
