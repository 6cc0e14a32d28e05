//! Everything that one review is given, and the request made from it.

use std::sync::Arc;

use interlock_types::model::{Reply, Request};
use interlock_types::{Assessment, Findings, RiskLevel, SessionRule, Settings, ToolCall};
use serde_json::Value;

use crate::part::{INPUT_CHARS, Part, Shown};
use crate::prompt::Input;
use crate::window::Window;
use crate::{Channel, Evidence, InvalidReply, ReadGuard, inspect, reply};

/// The most calls that one request assesses.
pub const MAX_CALLS: usize = 8;

/// A call to assess.
#[derive(Debug, Clone)]
pub struct Subject {
    /// The call.
    pub call: ToolCall,
    /// What the classifier found, facts included.
    pub findings: Findings,
}

/// Another call of the same message, shown as context.
#[derive(Debug, Clone)]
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
    ///
    /// The context is cut to fit. The calls are not, so they may overflow a small window: the actor splits them first.
    pub fn request(&self, channel: &Channel, context_window: u64) -> Request {
        let shown = self.subjects.iter().enumerate().map(|(index, subject)| Shown::new(index, subject));
        Part(shown.collect()).request(self, channel, self.window(channel, context_window))
    }

    pub(crate) fn window(&self, channel: &Channel, reported: u64) -> Window {
        let provider = self.settings.providers.get(&channel.model.provider);
        Window(provider.and_then(|provider| provider.context_window).unwrap_or(reported))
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

    pub(crate) fn usable_guard(&self) -> Option<&dyn ReadGuard> {
        let private = self.subjects.iter().any(|subject| subject.findings.private.is_some())
            || self.siblings.iter().any(|sibling| sibling.private);
        self.guard.as_deref().filter(|_| !private)
    }
}

impl Subject {
    /// A call with its findings.
    pub fn new(call: ToolCall, findings: Findings) -> Self {
        Self { call, findings }
    }

    /// Whether the input is too long to be shown whole to any model. A small context window may cut a shorter one.
    pub fn input_is_cut(&self) -> bool {
        Input::new(&self.call.input).cut(INPUT_CHARS).is_some()
    }
}
