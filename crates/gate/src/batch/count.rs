//! Counts a batch for the circuit breaker, once.

use interlock_circuit::Outcome as Count;
use interlock_circuit::actor::Message;
use interlock_types::{Decision, DenyCause};

use super::{Inner, State};
use crate::{Fault, Outcome};

impl Inner {
    pub(super) async fn breaker_is_open(&self) -> Result<bool, Fault> {
        Ok(self.gate.0.actors.call(Message::Get).await?.is_open())
    }

    /// Counts the batch at its first adverse call rather than at its end. Tells whether the run should be aborted.
    pub(super) async fn count_if_adverse(&self, state: &mut State, outcome: &Outcome) -> bool {
        state.needed_review |= outcome.count().is_some();
        match outcome.count() {
            Some(Count::Adverse) => self.count(state, Count::Adverse).await,
            _ => matches!(&outcome.decision, Decision::Deny(denial) if denial.cause == DenyCause::Breaker),
        }
    }

    pub(super) async fn count_if_clean(&self, state: &mut State) {
        if state.needed_review {
            self.count(state, Count::Clean).await;
        }
    }

    /// A breaker that dies before it counts comes back open, so nothing is lost.
    async fn count(&self, state: &mut State, count: Count) -> bool {
        if std::mem::replace(&mut state.counted, true) {
            return false;
        }
        self.gate.0.actors.call(|reply| Message::Record(count, reply)).await.is_ok_and(|breaker| breaker.is_open())
    }
}
