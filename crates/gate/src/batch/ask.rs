//! Puts policy's questions to the person, and their answers back to policy.

use std::sync::Arc;
use std::time::Duration;

use interlock_policy::{Case, Consent};
use interlock_types::{Action, Decision};
use tokio::time::Instant;

use super::Inner;
use super::decide::FRESH_REVIEWS;
use super::slots::{Slot, State};
use crate::{Answer, Approver, Asking, Config, Fault, Outcome};

/// Lets one prompt be open at a time, across batches.
#[derive(Default)]
pub(crate) struct Prompts(tokio::sync::Mutex<()>);

impl Prompts {
    async fn ask(&self, approver: &dyn Approver, pending: &Outcome) -> Answer {
        let _only_prompt = self.0.lock().await;
        approver.ask(pending).await
    }
}

/// Adds its lifetime to a total, even if the prompt is cancelled.
struct Stopwatch<'a>(Instant, &'a mut Duration);

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        *self.1 += self.0.elapsed();
    }
}

/// A forecast, from what is known of the calls that have yet to be presented.
fn prompts_to_come(state: &State, like: &Case, config: &Config) -> usize {
    let will_ask = |slot: &&Slot| {
        let Some(findings) = slot.findings.clone().filter(|_| !slot.presented && !slot.blocked) else { return false };
        let mut case = Case::new(findings);
        (case.review, case.rules) = (slot.pending.as_ref().and_then(|pending| pending.peek()), like.rules.clone());
        case.can_ask = true;
        interlock_policy::decide(&case, &config.settings).action() == Action::Ask
    };
    state.slots.iter().filter(will_ask).count()
}

impl Inner {
    /// The final decision. A yes counts only if the call, looked at again, is still what the person was shown.
    pub(super) async fn settle(
        self: &Arc<Self>,
        state: &mut State,
        index: usize,
        outcome: &mut Outcome,
        asking_time: &mut Duration,
    ) -> Result<Decision, Fault> {
        let (actors, mut consent) = (&self.gate.0.actors, None);
        for round in 0..=FRESH_REVIEWS {
            let (mut decision, mut case) = self.judge(state, index, outcome, consent.as_ref()).await?;
            // The command starts without those, and asks when it needs one.
            if decision.action() != Action::Allow && self.forget_earlier_rights(&outcome.call) {
                (decision, case) = self.judge(state, index, outcome, consent.as_ref()).await?;
            }
            let (Decision::Ask(question), Asking::Person(approver), Some(mut case)) =
                (&decision, &self.situation.asking, case)
            else {
                return Ok(decision);
            };
            self.life.lock().note_wait();
            state.asked += usize::from(round == 0);
            let prompt = Some((state.asked, state.asked + prompts_to_come(state, &case, &*self.config().await?)));
            let answer = {
                let _asking = Stopwatch(Instant::now(), asking_time);
                self.gate
                    .0
                    .prompts
                    .ask(approver.as_ref(), &Outcome { decision: decision.clone(), prompt, ..outcome.clone() })
                    .await
            };
            self.life.lock().note_answer();
            let yes = match answer {
                Answer::Approve => Consent::Answer(case.findings.clone()),
                Answer::Decline(note) => {
                    return Ok(interlock_policy::declined(question.rating.clone(), note.as_deref()));
                }
                Answer::Unavailable(why) => return Err(Fault(format!("the approval prompt is unavailable: {why}"))),
            };
            let config = self.config().await?;
            let holds = yes.holds_for(&self.investigate(&config, &outcome.call, state.calls()).await?);
            consent = Some(yes);
            if holds {
                case.consent = consent;
                return actors.decide(case, &config).await;
            }
        }
        Err(Fault("the call's files kept changing while the user was asked".to_owned()))
    }
}
