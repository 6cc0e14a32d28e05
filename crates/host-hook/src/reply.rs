//! The gate's decision, in a harness's words.

use interlock_gate::{Outcome, mask};
use interlock_types::text::{json_line, one_line, shorten};
use interlock_types::{Action, Basis, Decision, Grant, Question};
use serde_json::{Map, Value, json};

use crate::Harness;
use crate::payload::Payload;

const STOPPED: &str = "Interlock stopped this run after repeated blocked calls. Write again to go on.";
const MAX_SENTENCE_CHARS: usize = 500;

/// What the hook prints. With nothing in it, the harness goes on as if there were no hook.
pub(crate) struct Reply(Map<String, Value>);

impl Reply {
    pub(crate) fn new(harness: Harness, payload: &Payload, outcome: &Outcome, warnings: &[String]) -> Self {
        let verdict = match &outcome.decision {
            Decision::Allow(grant) => grounds_to_skip_prompt(harness, payload, grant).map(|why| (Action::Allow, why)),
            Decision::Ask(question) => Some((Action::Ask, describe(question, outcome))),
            Decision::Deny(denial) => Some((Action::Deny, mask(&denial.message).into_owned())),
        };
        let mut reply = Self(Map::new());
        match (harness, verdict) {
            (_, None) => {}
            (Harness::Gemini, Some((_, reason))) => {
                reply.set("decision", "deny");
                reply.set("reason", reason);
            }
            (_, Some((action, reason))) => reply.set(
                "hookSpecificOutput",
                json!({ "hookEventName": harness.event(), "permissionDecision": action, "permissionDecisionReason": reason }),
            ),
        }
        // Codex takes `continue` for a failure of the hook.
        if outcome.abort_run && harness != Harness::Codex {
            reply.set("continue", false);
            reply.set("stopReason", STOPPED);
        }
        reply.tell(warnings);
        reply
    }

    /// A reply that decides nothing, and only tells the person something.
    pub(crate) fn telling(messages: &[String]) -> Self {
        let mut reply = Self(Map::new());
        reply.tell(messages);
        reply
    }

    fn tell(&mut self, messages: &[String]) {
        if !messages.is_empty() {
            let lines = messages.iter().flat_map(|message| message.lines());
            self.set(
                "systemMessage",
                lines.map(|line| format!("Interlock: {}", plain(line))).collect::<Vec<_>>().join("\n"),
            );
        }
    }

    /// Leaves an allowed call to the harness's own rules. An ask or a deny stays.
    pub(crate) fn without_allow(mut self) -> Self {
        self.0.retain(|_, output| output.get("permissionDecision") != Some(&json!(Action::Allow)));
        self
    }

    /// Has the call run with another input.
    pub(crate) fn with_input(self, harness: Harness, input: Value, note: &str) -> Self {
        self.with_own(harness.event(), "updatedInput", input, note)
    }

    /// Has the agent read another result.
    pub(crate) fn with_output(self, output: Value, note: &str) -> Self {
        self.with_own("PostToolUse", "updatedToolOutput", output, note)
    }

    fn with_own(mut self, event: &str, key: &str, value: Value, note: &str) -> Self {
        let own = self.0.entry("hookSpecificOutput").or_insert_with(|| json!({ "hookEventName": event }));
        if let Some(own) = own.as_object_mut() {
            own.extend([(key.to_owned(), value), ("additionalContext".to_owned(), note.into())]);
        }
        self
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub(crate) fn into_text(self) -> String {
        if self.0.is_empty() { String::new() } else { format!("{}\n", json_line(Value::Object(self.0))) }
    }
}

/// Why the harness may skip its own prompt. Only Claude Code can, and it still asks about calls that are out of scope.
fn grounds_to_skip_prompt(harness: Harness, payload: &Payload, grant: &Grant) -> Option<String> {
    // Leaving the sandbox or plan mode is a question of its own, which the gate was not asked.
    let leaves_sandbox = payload.tool_input.get("dangerouslyDisableSandbox").is_some_and(|leaves| *leaves != false);
    if harness != Harness::ClaudeCode || leaves_sandbox || payload.permission_mode.as_deref() == Some("plan") {
        return None;
    }
    match grant.basis {
        Basis::Proof => Some("Interlock proved this harmless.".to_owned()),
        Basis::Trust => Some("Interlock found this in trustedCommands.".to_owned()),
        Basis::Permission => Some("A standing rule of Interlock allows this.".to_owned()),
        Basis::Model => Some(format!("Interlock's reviewer rated the risk {}.", grant.rating.as_ref()?.level)),
        _ => None,
    }
}

/// What the person reads in the harness's own prompt.
fn describe(question: &Question, outcome: &Outcome) -> String {
    let risk = question.rating.as_ref().map(|rating| format!(" The risk is {}.", rating.level)).unwrap_or_default();
    let prose = match &outcome.review {
        Some(Ok(assessed)) => vec![&assessed.assessment.action_summary, &assessed.assessment.rationale],
        _ => Vec::new(),
    };
    let failure = outcome.review.iter().filter_map(|review| review.as_ref().err()).map(|failure| &failure.cause);
    let facts = outcome.findings.iter().flat_map(|findings| &findings.facts);
    let rule = outcome.permission().map(|rule| format!("Rule: {}", rule.text));
    // With no reviewer's words and no rule, only these say what is at stake.
    let is_unexplained = outcome.review.is_none() && rule.is_none();
    let reasons = outcome.findings.iter().filter(|_| is_unexplained).flat_map(|findings| &findings.reasons);
    let words = rule.iter().chain(prose.into_iter().flatten()).chain(failure);
    let details = words.chain(facts).chain(reasons).map(|text| plain(text));
    [format!("Interlock: {}{risk}", question.reason.explanation())]
        .into_iter()
        .chain(details)
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn plain(text: &str) -> String {
    one_line(&shorten(&mask(text), MAX_SENTENCE_CHARS))
}
