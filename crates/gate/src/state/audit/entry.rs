//! One line of the log.

use interlock_secrets::mask_value;
use interlock_types::model::Usage;
use interlock_types::text::{shorten, visible};
use interlock_types::{Basis, Confinement, Decision, DenyCause, Effect, PartCause, Route, ToolCall, Workspace};
use serde::{Deserialize, Serialize};

use super::redact::{clean, without_written_text};
use crate::Outcome;

const VERSION: u32 = 1;
const SUBJECT_CHARS: usize = 2_000;
const FACTS: usize = 8;
const FACT_CHARS: usize = 300;
const BYPASS: &str = "bypass";

/// One decision, or a switch of bypass. Its words are plain strings, so that a line from any release can be read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    /// The format's version.
    pub v: u32,
    /// When, in RFC 3339.
    pub time: String,
    /// `pi`, `claude-code`, `check` and so on.
    pub host: String,
    /// Where the agent worked.
    pub cwd: String,
    /// The tool's name.
    pub tool: String,
    /// The command, the path or else the input, masked and shortened. Never a file's content.
    pub subject: String,
    /// `allow`, `ask` or `deny`. It is `bypass` where the subject says that bypass went `on` or `off`.
    pub decision: String,
    /// `scope`, `proof`, `trust`, `sandbox`, `permission`, `floor`, `model`, `rule`, `person`, `breaker`, `failure` or `cancel`.
    pub by: String,
    /// The kind of cause for a denial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The level that policy acted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk: Option<String>,
    /// The id of the session rule that lowered it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The standing rule that allowed it, denied it or had it asked about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission: Option<String>,
    /// `named` or `in_reach`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private: Option<String>,
    /// The model that assessed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The model's rationale, the failure, or what the classifier found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The commands in it that are not known to be read-only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproven: Vec<String>,
    /// How long it waited for the gate, without the time that the person took.
    #[serde(default)]
    pub waited_ms: f64,
    /// Its share of its review's tokens and cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The host's id for the session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The root of the project that `cwd` is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What it would do to the machine as it stood, masked and shortened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
    /// Whether it was let run in the sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confined: Option<bool>,
    /// The rights with which it did, or that it asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rights: Vec<String>,
    /// Why it was let run with all of the person's rights, although there was a sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub all_rights: Option<String>,
    /// The agent's reason, if it asked to run outside the sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfined: Option<String>,
    /// A mark shared by the calls of one batch that can change the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<String>,
    /// The number that `interlock undo` takes. It is not stored, but looked up by `batch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<u64>,
}

/// A reviewer is shown how a script begins, but the log outlives the file and keeps none of it.
fn clean_fact(fact: &str) -> String {
    let quote = [" holds: ", " begins: "].into_iter().filter_map(|opening| fact.find(opening)).min();
    match quote.and_then(|at| fact.get(..at)) {
        Some(script) => format!("runs the script {}", clean(script, FACT_CHARS)),
        None => clean(fact, FACT_CHARS),
    }
}

fn whole_subject(call: &ToolCall) -> String {
    if let Some(request) = call.request() {
        return format!("{}, for {}", request.right, request.command.text);
    }
    let path = call.input.get("path").and_then(serde_json::Value::as_str);
    let files = call.effects.iter().filter_map(|effect| match effect {
        Effect::Read(path) | Effect::Write(path) | Effect::Edit(path) => Some(path.as_str()),
        _ => None,
    });
    match (call.shell_command(), path, files.collect::<Vec<_>>()) {
        (Some(command), ..) => command.text.clone(),
        (None, Some(path), _) => path.to_owned(),
        (None, None, files) if !files.is_empty() => files.join(" "),
        _ => mask_value(&call.input).to_string(),
    }
}

fn why_all_rights(outcome: &Outcome) -> Option<String> {
    let (Decision::Allow(grant), Some(findings)) = (&outcome.decision, &outcome.findings) else { return None };
    let is_outside =
        matches!(grant.confinement, None | Some(Confinement::Hooks)) && outcome.call.shell_command().is_some();
    (is_outside && findings.has_sandbox)
        .then(|| findings.exit.map_or("it could not be read", |exit| exit.as_str()).to_owned())
}

fn decided_by(outcome: &Outcome) -> &'static str {
    let findings = outcome.findings.as_ref();
    match &outcome.decision {
        Decision::Allow(grant) if grant.basis == Basis::Person => return "person",
        Decision::Allow(grant) if grant.basis == Basis::Scope => return "scope",
        Decision::Allow(grant) if grant.basis == Basis::Sandbox => return "sandbox",
        Decision::Allow(grant) if grant.basis == Basis::Harness => return "harness",
        Decision::Deny(denial) => match denial.cause {
            DenyCause::Declined => return "person",
            DenyCause::Breaker => return "breaker",
            DenyCause::Cancelled => return "cancel",
            DenyCause::Fault => return "failure",
            _ => {}
        },
        _ => {}
    }
    match findings.map(|findings| findings.route) {
        _ if outcome.permission().is_some() => "permission",
        _ if findings.is_some_and(|findings| findings.floor.is_some()) => "floor",
        Some(Route::Proven) => "proof",
        Some(Route::Trusted) => "trust",
        _ if outcome.decision.rating().is_some_and(|rating| rating.lowered.is_some()) => "rule",
        _ if outcome.assessed().is_some() => "model",
        // Only a call that would run confined is rated with no review.
        _ if outcome.review.is_none() && outcome.decision.rating().is_some() => "sandbox",
        Some(_) if outcome.review.is_none() => "no_model",
        _ => "failure",
    }
}

impl AuditEntry {
    /// The record of an outcome, as of now.
    pub fn new(outcome: &Outcome, host: &str, workspace: &Workspace) -> Self {
        let (findings, rating, assessed) = (outcome.findings.as_ref(), outcome.decision.rating(), outcome.assessed());
        let denial = if let Decision::Deny(denial) = &outcome.decision { Some(denial) } else { None };
        let reason = match &outcome.review {
            _ if denial.is_some_and(|denial| denial.cause == DenyCause::Fault) => {
                denial.map(|denial| denial.message.clone())
            }
            Some(Ok(assessed)) => assessed.assessment.rationale.clone(),
            Some(Err(failure)) => Some(failure.cause.clone()),
            None if outcome.permission().is_some() => {
                outcome.permission().map(|rule| format!("the standing rule {} says {}", rule.text, rule.action))
            }
            None => {
                findings.filter(|findings| findings.route == Route::Review).map(|findings| findings.reasons.join("; "))
            }
        };
        let parts = findings.into_iter().flat_map(|findings| &findings.parts);
        let unproven = parts.filter(|part| part.cause == Some(PartCause::UnknownProgram));
        let rights = findings
            .and_then(|it| it.confined_with())
            .into_iter()
            .flatten()
            .chain(outcome.call.request().map(|it| &it.right));
        Self {
            tool: clean(&outcome.call.tool, 200),
            subject: Self::subject_of(&outcome.call),
            decision: outcome.decision.action().to_string(),
            by: decided_by(outcome).to_owned(),
            cause: denial.and_then(|denial| Some(serde_json::json!(denial.cause).as_str()?.to_owned())),
            risk: rating.map(|rating| rating.level.to_string()),
            rule: rating.and_then(|rating| Some(rating.lowered.as_ref()?.0.id.clone())),
            permission: outcome.permission().map(|rule| clean(&rule.text, 500)),
            private: findings.and_then(|findings| findings.private).map(|privacy| privacy.to_string()),
            model: assessed.map(|assessed| assessed.model.to_string()),
            reason: reason.map(|reason| clean(&reason, 500)),
            // A part is already shortened, which may have left half of a credential that the mask would miss.
            unproven: unproven.take(8).map(|part| clean(&part.text, 60)).collect(),
            waited_ms: outcome.waited.as_micros() as f64 / 1000.0,
            usage: assessed.map(|assessed| assessed.usage),
            facts: findings
                .iter()
                .flat_map(|findings| &findings.facts)
                .take(FACTS)
                .map(|fact| clean_fact(fact))
                .collect(),
            confined: Some(matches!(&outcome.decision, Decision::Allow(grant) if grant.rights().is_some())),
            rights: rights.map(|right| clean(&right.to_string(), FACT_CHARS)).collect(),
            all_rights: why_all_rights(outcome),
            unconfined: findings.and_then(|findings| findings.asks_to_leave.as_ref()).map(|why| clean(why, 200)),
            ..Self::now(host, workspace)
        }
    }

    fn now(host: &str, workspace: &Workspace) -> Self {
        let time = format!("{:.3}", jiff::Timestamp::now());
        Self { v: VERSION, time, host: host.to_owned(), cwd: workspace.cwd.to_string(), ..Self::default() }
    }

    /// It has every field that format 1 requires, so that any release can read it.
    pub(super) fn of_bypass(state: &str, by: &str, host: &str, workspace: &Workspace) -> Self {
        let [tool, subject, decision, by] = [BYPASS, state, BYPASS, by].map(str::to_owned);
        Self { tool, subject, decision, by, ..Self::now(host, workspace) }
    }

    /// Whether it is about a call, and not about bypass.
    pub fn is_decision(&self) -> bool {
        self.decision != BYPASS
    }

    /// Its project, or else its folder.
    pub fn place(&self) -> &str {
        self.project.as_deref().unwrap_or(&self.cwd)
    }

    /// A call's subject as it may be stored or shown.
    pub fn subject_of(call: &ToolCall) -> String {
        clean(&without_written_text(&whole_subject(call)), SUBJECT_CHARS)
    }

    /// How long ago it was, if its time can be read.
    pub fn age(&self) -> Option<std::time::Duration> {
        Some(jiff::Timestamp::now().duration_since(self.time.parse().ok()?).try_into().unwrap_or_default())
    }

    /// One safe line for a person, in local time, with about `width` characters of the subject.
    pub fn line(&self, width: usize) -> String {
        let local =
            |time: jiff::Timestamp| time.to_zoned(jiff::tz::TimeZone::system()).strftime("%m-%d %H:%M:%S").to_string();
        let time = self.time.parse().map_or_else(|_| self.time.clone(), local);
        if !self.is_decision() {
            let meaning = match (self.subject.as_str(), self.by.as_str()) {
                ("on", _) => ": calls run unchecked, and are not logged",
                (_, "session") => ": the session ended",
                _ => "",
            };
            return visible(&format!("{time} {BYPASS} {}{meaning}", self.subject)).into_owned();
        }
        let risk = self.risk.as_deref().unwrap_or("-");
        let subject = shorten(&self.subject, width);
        let notes = [
            self.permission.as_ref().map(|rule| shorten(rule, 40).into_owned()),
            (self.confined == Some(true))
                .then(|| ["confined".to_owned()].iter().chain(&self.rights).cloned().collect::<Vec<_>>().join(" + ")),
            self.all_rights.as_ref().filter(|_| self.unconfined.is_none()).map(|_| "all rights".to_owned()),
            self.unconfined.as_ref().map(|_| "asked to leave".to_owned()),
            self.checkpoint.map(|number| format!("undo {number}")),
        ];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        let notes = if notes.is_empty() { String::new() } else { format!("  [{}]", notes.join(", ")) };
        visible(&format!("{time} {:5} {:7} {risk:9} {} {subject}{notes}", self.decision, self.by, self.tool))
            .into_owned()
    }
}
