//! The review scopes and risk actions in force.

use interlock_types::text::visible;
use interlock_types::{RiskLevel, Settings};

pub(super) fn matrix(settings: &Settings) -> String {
    let review = &settings.review;
    let mut scopes = review.defaults.clone();
    scopes.extend(review.chosen.clone());
    for (key, scope) in &review.project {
        let own = scopes.entry(key.clone()).or_insert(*scope);
        *own = (*own).max(*scope);
    }
    let mut lines = vec!["Review scopes".to_owned()];
    lines.extend(scopes.iter().map(|(key, scope)| format!("  {key:18} {scope}")));
    lines.extend(
        ["  other tools' path  private-only", "  MCP tools          unless read-only", "Risk actions"]
            .map(str::to_owned),
    );
    for level in RiskLevel::ALL {
        let least = settings.min_authorization.get(level).map(|least| format!(", with {least} authorisation"));
        lines.push(format!("  {level:10} {}{}", settings.risk_actions.get(*level), least.unwrap_or_default()));
    }
    lines.push(format!("Without enough authorisation: {}", settings.unauthorized_action));
    lines.push(format!("When review fails: {}", settings.on_review_failure));
    if !settings.trusted_commands.is_empty() {
        lines.push(format!("Trusted commands: {}", settings.trusted_commands.join(", ")));
    }
    lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n")
}
