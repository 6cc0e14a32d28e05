//! Gets a head start on the calls that a batch was opened with, before the host presents any.

use interlock_types::Action;

use super::Inner;
use super::slots::State;
use crate::Fault;

impl Inner {
    pub(super) async fn review_proposed(&self, state: &mut State) -> Result<(), Fault> {
        let (config, calls) = (self.config().await?, state.calls());
        let classified = calls.iter().map(|call| self.investigate(&config, call, calls.clone()));
        let mut to_review = Vec::new();
        for (index, findings) in futures_util::future::try_join_all(classified).await?.into_iter().enumerate() {
            let slot = state.slot(index)?;
            let needs_assessment = interlock_policy::needs_assessment(&findings, &config.settings);
            let is_forbidden = findings.permission.as_ref().is_some_and(|rule| rule.action == Action::Deny);
            slot.blocked = is_forbidden
                || findings.floor.is_some_and(|floor| config.settings.risk_actions.get(floor) == Action::Deny);
            if needs_assessment && !self.gate.0.passes.holds(&slot.call, &findings) {
                to_review.push(index);
            }
            slot.findings = Some(findings);
        }
        if !to_review.is_empty() && !self.gate.0.actors.breaker_is_open().await? {
            self.record_early(&config, calls);
            self.start_reviews(state, &to_review, &config).await?;
        }
        Ok(())
    }
}
