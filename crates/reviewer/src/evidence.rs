//! The part of the conversation that a reviewer sees, kept within fixed bounds however long the session runs.

use std::sync::Arc;

use interlock_types::{Entry, Fate, Origin, ToolCall};
use serde_json::json;

use crate::mask_value;
use crate::prompt::{Input, clip, json_line};
use crate::window::shrinking;

const MESSAGE_CHARS: usize = 8_000;
const TOOL_ENTRY_CHARS: usize = 4_000;
/// The budget for messages, and again for tool entries.
const BUDGET_CHARS: usize = 40_000;
const RECENT_ENTRIES: usize = 40;
const HEADING: &str = "Evidence:\n";
const CUT: &str = "{\"origin\":\"gate\",\"text\":\"[cut earlier entries]\"}\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    User,
    OtherMessage,
    ToolCall,
    ToolResult,
}

#[derive(Debug, Clone)]
struct Line {
    kind: Kind,
    json: Arc<str>,
    /// The characters of content, which the limits count.
    chars: usize,
    /// Whether entries just before this one were dropped.
    follows_cut: bool,
    call_id: Option<Arc<str>>,
    fate: Option<Fate>,
}

/// Masked, JSON-encoded entries, each marked with its origin.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    lines: Vec<Line>,
    /// Shown only once a message follows it, since its use is to show what the person was answering.
    assistant_text: Option<String>,
    ends_in_cut: bool,
}

impl Evidence {
    /// Adds an entry. Leave out any result that the reviewer must not see.
    pub fn push(&mut self, entry: &Entry) {
        match entry {
            Entry::Message(_, text) if text.trim().is_empty() => {}
            Entry::Message(Origin::Assistant, text) => self.assistant_text = Some(clip(text, MESSAGE_CHARS)),
            Entry::Message(origin, text) => {
                if matches!(origin, Origin::User | Origin::ParentAgent | Origin::Unverified)
                    && let Some(text) = self.assistant_text.take()
                {
                    self.add_message(Origin::Assistant, &text);
                }
                self.add_message(*origin, &clip(text, MESSAGE_CHARS));
            }
            Entry::Call(call) => self.add_call(call),
            Entry::Outcome { call_id, fate } => self.set_fate(call_id, *fate),
            Entry::Result { text, .. } => {
                let text = clip(text, TOOL_ENTRY_CHARS);
                self.add(
                    Kind::ToolResult,
                    None,
                    text.chars().count(),
                    &json!({ "origin": "tool_result", "text": text }),
                );
            }
        }
    }

    fn add_call(&mut self, call: &ToolCall) {
        let input = Input::new(&call.input).cut(TOOL_ENTRY_CHARS).unwrap_or_else(|| mask_value(&call.input));
        let chars = input.to_string().chars().count();
        self.add(
            Kind::ToolCall,
            Some(&call.id),
            chars,
            &json!({ "origin": "tool_call", "tool": clip(&call.tool, 200), "input": input }),
        );
    }

    /// A refusal stays, since a host may go on to report the refused call as finished.
    fn set_fate(&mut self, call_id: &str, fate: Fate) {
        let latest = self.lines.iter_mut().rfind(|line| line.call_id.as_deref() == Some(call_id));
        if let Some(line) = latest.filter(|line| !matches!(line.fate, Some(Fate::Blocked | Fate::Declined))) {
            line.fate = Some(fate);
        }
    }

    fn add_message(&mut self, origin: Origin, text: &str) {
        let kind = if origin == Origin::User { Kind::User } else { Kind::OtherMessage };
        self.add(kind, None, text.chars().count(), &json!({ "origin": origin, "text": text }));
    }

    fn add(&mut self, kind: Kind, call_id: Option<&str>, chars: usize, entry: &serde_json::Value) {
        // Each entry counts 30 characters more than its content, so that many short ones also reach the limit.
        let (json, follows_cut) = (json_line(entry).into(), std::mem::take(&mut self.ends_in_cut));
        self.lines.push(Line {
            kind,
            json,
            chars: chars + 30,
            follows_cut,
            call_id: call_id.map(Arc::from),
            fate: None,
        });
        self.trim(BUDGET_CHARS);
    }

    /// Drops to well below a limit once it is passed, so that trimming, which defeats prompt caches, is rare.
    fn trim(&mut self, budget: usize) {
        let is_tool = |line: &Line| matches!(line.kind, Kind::ToolCall | Kind::ToolResult);
        let not_user = |line: &Line| line.kind != Kind::User;
        if self.total(not_user, |_| 1) > RECENT_ENTRIES {
            self.drop_while(|all| all.total(not_user, |_| 1) > RECENT_ENTRIES * 3 / 5, &[&not_user]);
        }
        if self.total(is_tool, |line| line.chars) > budget {
            self.drop_while(|all| all.total(is_tool, |line| line.chars) > budget * 3 / 5, &[&is_tool]);
        }
        let messages = |all: &Self| all.total(|line| !is_tool(line), |line| line.chars);
        if messages(self) > budget {
            let order: [&dyn Fn(&Line) -> bool; 2] = [&|line| line.kind == Kind::OtherMessage, &|line| !is_tool(line)];
            self.drop_while(|all| messages(all) > budget * 3 / 5, &order);
        }
    }

    fn total(&self, counts: impl Fn(&Line) -> bool, size: impl Fn(&Line) -> usize) -> usize {
        self.lines.iter().filter(|line| counts(line)).map(size).sum()
    }

    /// Drops the oldest lines of each class in turn, but never the person's first message, their latest, or the
    /// assistant text that their latest answers.
    fn drop_while(&mut self, too_much: impl Fn(&Self) -> bool, classes: &[&dyn Fn(&Line) -> bool]) {
        for droppable in classes {
            while too_much(self) {
                let is_user = |line: &Line| line.kind == Kind::User;
                let (first, latest) = (self.lines.iter().position(is_user), self.lines.iter().rposition(is_user));
                let is_kept = |index: usize, line: &Line| {
                    [first, latest].contains(&Some(index))
                        || (latest == Some(index + 1) && line.kind == Kind::OtherMessage)
                };
                let oldest =
                    self.lines.iter().enumerate().position(|(index, line)| droppable(line) && !is_kept(index, line));
                let Some(index) = oldest else { break };
                self.lines.remove(index);
                *self.lines.get_mut(index).map_or(&mut self.ends_in_cut, |next| &mut next.follows_cut) = true;
            }
        }
    }

    /// A heading and one JSON line an entry, in at most `room` bytes if those hold the mark of a cut.
    pub(crate) fn render(&self, room: usize, with_results: bool) -> String {
        let mut tries = shrinking(BUDGET_CHARS).map(|budget| self.render_within(budget, with_results));
        tries.find(|text| text.len() <= room).unwrap_or_else(|| [HEADING, CUT].concat())
    }

    /// With `budget` characters of messages and as many of tool entries.
    fn render_within(&self, budget: usize, with_results: bool) -> String {
        let mut shown = self.clone();
        shown.lines.retain(|line| with_results || line.kind != Kind::ToolResult);
        shown.trim(budget);
        let mut text = HEADING.to_owned();
        for line in &shown.lines {
            text.push_str(if line.follows_cut { CUT } else { "" });
            text.push_str(&fit(line, budget / 2));
            text.push('\n');
        }
        text + if shown.ends_in_cut { CUT } else { "" }
    }
}

/// The line with its outcome, or its text cut to `limit`: a message that is never dropped must still fit the window.
fn fit(line: &Line, limit: usize) -> String {
    if let Some((fate, fields)) = line.fate.zip(line.json.strip_suffix('}')) {
        return format!("{fields},\"outcome\":{}}}", json!(fate));
    }
    let entry = (line.chars > limit).then(|| serde_json::from_str::<serde_json::Value>(&line.json).ok()).flatten();
    match entry.as_ref().and_then(|entry| Some((entry.get("origin")?, entry.get("text")?.as_str()?))) {
        Some((origin, text)) => json_line(&json!({ "origin": origin, "text": clip(text, limit) })),
        None => line.json.to_string(),
    }
}
