//! Which calls run in the sandbox, and which of those need no model.

use interlock_types::{Action, Authorization, Confinement, Findings, Needs, RiskLevel, Route, SandboxMode, Settings};

use crate::{Case, permission};

/// Why the settings keep every command out of the sandbox, if they do.
pub fn sandbox_ruled_out(settings: &Settings) -> Option<&'static str> {
    let wants_authorization = settings.min_authorization.get(&RiskLevel::Low) > Some(&Authorization::Unknown);
    Some(match settings.sandbox {
        SandboxMode::Off => "sandbox is off",
        _ if !settings.prove_shell_commands => "proveShellCommands is false, so every command goes to the reviewer",
        _ if !settings.checkpoints => "checkpoints is false, and nothing runs confined that can't be undone",
        SandboxMode::On => return None,
        _ if !settings.policy.is_empty() => {
            r#"your policy needs the reviewer to see each command; "sandbox": "on" would change that"#
        }
        _ if wants_authorization => {
            r#"minAuthorization.low needs the reviewer to see each command; "sandbox": "on" would change that"#
        }
        _ => return None,
    })
}

/// Whether a call that would be reviewed needs no model, because of the sandbox.
pub fn is_confined(findings: &Findings, settings: &Settings) -> bool {
    has_sandbox(findings, settings) && fits(findings) && permission::matching(findings, Action::Deny).is_none()
}

pub(crate) fn has_sandbox(findings: &Findings, settings: &Settings) -> bool {
    findings.has_sandbox && findings.route == Route::Review && sandbox_ruled_out(settings).is_none()
}

/// Whether the sandbox would take this call with no model, if there were one.
pub(crate) fn fits(findings: &Findings) -> bool {
    let is_alarming = findings.private.is_some() || findings.floor.is_some() || findings.changes_gate;
    let may_lose_work = findings.loses_work || findings.facts_incomplete;
    let fits = match findings.needs {
        Needs::Sandbox => !may_lose_work,
        Needs::TempFiles => true,
        _ => false,
    };
    findings.route == Route::Review && fits && !(is_alarming || findings.unchecked || findings.must_ask.is_some())
}

/// The terms of any grant for this case, whatever it rests on: a yes to a confined call is no yes to more.
pub(crate) fn terms(case: &Case, settings: &Settings) -> Option<Confinement> {
    let findings = &case.findings;
    match findings.needs {
        Needs::Sandbox | Needs::Rights if has_sandbox(findings, settings) => {
            Some(Confinement::Sandbox(findings.rights.clone()))
        }
        Needs::Credentials if has_sandbox(findings, settings) => Some(Confinement::Hooks),
        _ if case.can_refuse_writes && findings.route == Route::Proven && settings.sandbox != SandboxMode::Off => {
            Some(Confinement::NoWrites)
        }
        _ => None,
    }
}
