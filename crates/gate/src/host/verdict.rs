//! A decision as `check`, `serve` and `replay` print it. `docs/embedding.md` lists the fields.

use interlock_types::{Action, Assessment, Decision, Findings, RiskLevel, Workspace};
use serde::Serialize;

use crate::{AuditEntry, Outcome};

/// What a client is told about one call.
#[derive(Serialize)]
pub struct Verdict {
    /// Whether the call may run.
    pub decision: Action,
    /// Who decided, in the audit log's words.
    pub by: String,
    /// The level that policy acted on.
    pub risk: Option<RiskLevel>,
    cause: Option<String>,
    /// For a denial, what to tell the agent. For an ask, what to tell the person.
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission: Option<String>,
    model: Option<String>,
    assessment: Option<Assessment>,
    findings: Option<Findings>,
    abort_run: bool,
}

impl Verdict {
    /// The verdict for an outcome.
    pub fn new(outcome: &Outcome, workspace: &Workspace) -> Self {
        let record = AuditEntry::new(outcome, "", workspace);
        Self {
            decision: outcome.decision.action(),
            by: record.by,
            risk: outcome.decision.rating().map(|rating| rating.level),
            cause: record.cause,
            message: match &outcome.decision {
                Decision::Allow(_) => None,
                Decision::Ask(question) => Some(question.reason.explanation().to_owned()),
                Decision::Deny(denial) => Some(denial.message.clone()),
            },
            permission: record.permission,
            model: record.model,
            assessment: outcome.assessed().map(|assessed| assessed.assessment.clone()),
            findings: outcome.findings.clone(),
            abort_run: outcome.abort_run,
        }
    }

    /// The same for a person. The lines are not yet escaped for a screen.
    pub fn lines(&self) -> Vec<String> {
        let risk = self.risk.map(|risk| format!(", risk {risk}")).unwrap_or_default();
        let mut lines = vec![format!("{} (by {}{risk})", self.decision, self.by)];
        lines.extend(self.message.iter().filter_map(|message| message.lines().next()).map(str::to_owned));
        lines.extend(self.permission.iter().map(|rule| format!("Rule: {rule}")));
        if let Some(assessment) = self.assessment.as_ref().filter(|_| self.decision != Action::Deny) {
            lines.extend(assessment.action_summary.iter().chain(&assessment.rationale).cloned());
        }
        lines.extend(self.findings.iter().flat_map(|findings| &findings.facts).map(|fact| format!("Fact: {fact}")));
        lines
    }
}
