//! What a batch knows of each of its calls while it decides them.

use std::sync::Arc;

use interlock_types::{Effect, Findings, Route, ToolCall};

use super::review::PendingReview;
use crate::Fault;

#[derive(Default)]
pub(super) struct State {
    pub(super) slots: Vec<Slot>,
    pub(super) needed_review: bool,
    pub(super) counted: bool,
    /// How many calls the person has been asked about.
    pub(super) asked: usize,
}

/// The calls that will not run as the batch was opened, each with whether it is blocked.
pub(super) type Departures = Vec<(Arc<ToolCall>, bool)>;

pub(super) struct Slot {
    pub(super) call: Arc<ToolCall>,
    pub(super) presented: bool,
    /// Known not to run.
    pub(super) blocked: bool,
    /// Presented with other input than the batch was opened with.
    pub(super) rewritten: bool,
    /// The latest findings, with facts.
    pub(super) findings: Option<Findings>,
    pub(super) pending: Option<PendingReview>,
}

impl Slot {
    pub(super) fn new(call: Arc<ToolCall>) -> Self {
        Self { call, presented: false, blocked: false, rewritten: false, findings: None, pending: None }
    }
}

impl State {
    pub(super) fn calls(&self) -> Arc<[Arc<ToolCall>]> {
        self.slots.iter().map(|slot| slot.call.clone()).collect()
    }

    pub(super) fn departures(&self) -> Departures {
        let departed = self.slots.iter().filter(|slot| slot.blocked || slot.rewritten);
        departed.map(|slot| (slot.call.clone(), slot.blocked)).collect()
    }

    pub(super) fn only_reads(&self) -> bool {
        let reads = |slot: &Slot| slot.findings.as_ref().is_some_and(|findings| only_reads(&slot.call, findings));
        self.slots.iter().all(|slot| slot.blocked || reads(slot))
    }

    pub(super) fn slot(&mut self, index: usize) -> Result<&mut Slot, Fault> {
        self.slots.get_mut(index).ok_or_else(|| Fault("it lost track of the call".to_owned()))
    }
}

/// Whether a call is known to change nothing.
pub(super) fn only_reads(call: &ToolCall, findings: &Findings) -> bool {
    let reads = |effect: &Effect| match effect {
        Effect::Run(_) => findings.route == Route::Proven,
        Effect::Use { read_only, .. } => *read_only,
        _ => matches!(effect, Effect::Read(_) | Effect::Search(_) | Effect::Find(_) | Effect::List(_)),
    };
    call.changes_nothing || (!call.effects.is_empty() && call.effects.iter().all(reads))
}
