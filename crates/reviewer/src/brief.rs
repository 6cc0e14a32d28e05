//! Everything that one review is given, and the request made from it.

use std::sync::Arc;

use interlock_types::model::{Reply, Request};
use interlock_types::{Assessment, Findings, RiskLevel, SessionRule, Settings, ToolCall};
use serde_json::{Value, json};

use crate::evidence::BUDGET_CHARS;
use crate::prompt::{clip, clip_input, json_line, system_prompt};
use crate::{Channel, Evidence, InvalidReply, ReadGuard, inspect, reply};

/// The most calls that one request assesses.
pub const MAX_CALLS: usize = 8;
const INPUT_CHARS: usize = 64_000;
const SIBLING_CHARS: usize = 16_000;
const ALL_SIBLINGS_CHARS: usize = 40_000;

/// A call to assess.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Subject {
    /// The call.
    pub call: ToolCall,
    /// What the classifier found, facts included.
    pub findings: Findings,
}

/// Another call of the same message, shown as context.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sibling {
    /// The call.
    pub call: Arc<ToolCall>,
    /// Whether it is known not to run.
    pub blocked: bool,
    /// Whether it touches private data.
    pub private: bool,
}

impl Sibling {
    /// A call beside those to assess.
    pub fn new(call: Arc<ToolCall>, blocked: bool, private: bool) -> Self {
        Self { call, blocked, private }
    }
}

/// The input of one review.
#[derive(Clone)]
#[non_exhaustive]
pub struct Brief {
    /// The calls to assess, at most [`MAX_CALLS`].
    pub subjects: Vec<Subject>,
    /// The other calls of their message.
    pub siblings: Vec<Sibling>,
    /// The conversation so far.
    pub evidence: Evidence,
    /// The live session rules.
    pub rules: Vec<SessionRule>,
    /// The levels at which every subject is sure to run, so that nobody would read a rationale.
    pub brief_at: Vec<RiskLevel>,
    /// The settings in force.
    pub settings: Arc<Settings>,
    /// What the reviewer's own tools may read. With none, it has no tools.
    pub guard: Option<Arc<dyn ReadGuard>>,
}

impl Brief {
    /// A brief with no context and no tools.
    pub fn new(subjects: Vec<Subject>, settings: Arc<Settings>) -> Self {
        let (siblings, rules, brief_at) = (Vec::new(), Vec::new(), Vec::new());
        Self { subjects, siblings, evidence: Evidence::default(), rules, brief_at, settings, guard: None }
    }

    /// The first request to a channel whose model holds `context_window` tokens, unless the settings say otherwise.
    pub fn request(&self, channel: &Channel, context_window: u64) -> Request {
        let provider = self.settings.providers.get(&channel.model.provider);
        let context_window = provider.and_then(|provider| provider.context_window).unwrap_or(context_window);
        // About half of the window, at a cautious three characters a token, for messages and tool entries together.
        let budget =
            usize::try_from(context_window.saturating_mul(3) / 4).unwrap_or(usize::MAX).clamp(1_000, BUDGET_CHARS);
        let mut user = format!("Evidence:\n{}", self.evidence.render(budget, self.settings.review_tool_results));
        let stable_prefix = user.len();
        if !self.siblings.is_empty() {
            user += &format!(
                "Context, not to assess:\n{}\n",
                json_line(&json!({ "siblings": self.sibling_entries(budget) }))
            );
        }
        let calls: Vec<_> = self.subjects.iter().zip(1..).map(|(subject, id)| subject.entry(id)).collect();
        user += &format!("Assess:\n{}", json_line(&json!({ "calls": calls, "brief_at": self.brief_at })));

        let system = system_prompt(&self.settings, &self.rules);
        let mut request = Request::new(channel.model.clone(), channel.thinking, system, user);
        request.provider = provider.cloned();
        request.stable_prefix = stable_prefix;
        request.reply_schema = Some(reply::schema());
        if self.usable_guard().is_some() {
            request.tools = inspect::definitions();
        }
        request
    }

    /// One assessment for each subject, in order, if the reply is valid.
    pub fn read_reply(&self, reply: &Reply) -> Result<Vec<Assessment>, InvalidReply> {
        reply::parse(reply, self.subjects.len(), &self.brief_at)
    }

    /// Runs one of the reviewer's tools and returns its masked, bounded output. This blocks on the file system.
    pub fn run_tool(&self, name: &str, arguments: &Value) -> String {
        self.usable_guard()
            .map_or_else(|| "You have no tools.".to_owned(), |guard| inspect::run(guard, name, arguments))
    }

    fn usable_guard(&self) -> Option<&dyn ReadGuard> {
        let private = self.subjects.iter().any(|subject| subject.findings.private.is_some())
            || self.siblings.iter().any(|sibling| sibling.private);
        self.guard.as_deref().filter(|_| !private)
    }

    fn sibling_entries(&self, budget: usize) -> Vec<Value> {
        let mut left = ALL_SIBLINGS_CHARS.min(budget);
        let mut entries = Vec::new();
        for (shown, sibling) in self.siblings.iter().enumerate() {
            if left < 200 {
                entries.push(json!(format!("[cut {} more calls]", self.siblings.len() - shown)));
                break;
            }
            let (input, _) = clip_input(&sibling.call.input, SIBLING_CHARS.min(left));
            let entry = json!({ "tool": clip(&sibling.call.tool, 200), "input": input, "blocked": sibling.blocked });
            left = left.saturating_sub(entry.to_string().chars().count());
            entries.push(entry);
        }
        entries
    }
}

impl Subject {
    /// A call with its findings.
    pub fn new(call: ToolCall, findings: Findings) -> Self {
        Self { call, findings }
    }

    /// Whether the input is too long to be shown whole.
    pub fn input_is_cut(&self) -> bool {
        clip_input(&self.call.input, INPUT_CHARS).1
    }

    fn entry(&self, id: usize) -> Value {
        let (input, _) = clip_input(&self.call.input, INPUT_CHARS);
        let findings = &self.findings;
        let mut entry = serde_json::Map::new();
        entry.extend(
            [("id", json!(id)), ("tool", json!(self.call.tool)), ("input", input)].map(|(k, v)| (k.to_owned(), v)),
        );
        entry.insert("facts".to_owned(), json!(findings.facts));
        if let Some(private) = findings.private {
            entry.insert("private".to_owned(), json!(private));
        }
        // Why a command was not proven says nothing about its risk.
        if self.call.shell_command().is_none()
            || findings.private.is_some()
            || findings.floor.is_some()
            || findings.changes_gate
            || findings.unchecked
        {
            entry.insert("flagged".to_owned(), json!(findings.reasons));
        }
        Value::Object(entry)
    }
}
