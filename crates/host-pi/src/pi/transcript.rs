//! Reads Pi's session entries as evidence, and tells who wrote each user message.
//!
//! Pi stores no origin with a user message, so the extension stores each raw input just before it. An input counts
//! only once a message follows: the person may have withdrawn it, or moved to another branch.

use std::collections::VecDeque;

use interlock_types::{Entry, Fate, Origin};
use serde::Deserialize;
use serde_json::Value;

use crate::PiTools;
use crate::pi::message::{parts, text_at, text_of};
use crate::pipe::wire::{INPUT_ENTRY, Lineage, OUTCOME_ENTRY};

const UNSENT_INPUTS: usize = 32;

impl Lineage {
    /// Whether an agent started this session: as a child process, or inside its own with nobody at the screen.
    pub(crate) fn is_subagent(&self) -> bool {
        self.first_pid != self.pid || (self.other_sessions > 0 && !self.has_ui)
    }
}

pub(crate) struct Transcript {
    is_subagent: bool,
    /// Newest first.
    inputs: VecDeque<(Origin, String)>,
}

impl Transcript {
    pub(crate) fn new(is_subagent: bool) -> Self {
        Self { is_subagent, inputs: VecDeque::new() }
    }

    pub(crate) fn read(&mut self, entry: &Value, tools: &PiTools) -> Vec<Entry> {
        let field = |key| entry.get(key).unwrap_or(&Value::Null);
        match text_at(entry, "type") {
            "message" => self.read_message(field("message"), tools),
            "compaction" | "branch_summary" => {
                vec![Entry::Message(Origin::Summary, text_at(entry, "summary").to_owned())]
            }
            "custom_message" => vec![Entry::Message(Origin::Extension, text_of(entry))],
            "custom" if text_at(entry, "customType") == INPUT_ENTRY => self.read_input(field("data")),
            "custom" if text_at(entry, "customType") == OUTCOME_ENTRY => {
                let fate = field("data").get("fate").and_then(|fate| Fate::deserialize(fate).ok());
                let call_id = text_at(field("data"), "call").to_owned();
                fate.map(|fate| Entry::Outcome { call_id, fate }).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    fn read_input(&mut self, input: &Value) -> Vec<Entry> {
        let text = text_at(input, "text").to_owned();
        let lineage = input.get("lineage").and_then(|lineage| Lineage::deserialize(lineage).ok());
        let from_agent = lineage.map_or(self.is_subagent, |lineage| lineage.is_subagent());
        let origin = match text_at(input, "source") {
            // A note typed into our own prompt is followed by no message.
            "prompt" => return vec![Entry::Message(Origin::User, text)],
            "interactive" | "rpc" if from_agent => Origin::ParentAgent,
            "interactive" | "rpc" => Origin::User,
            _ => Origin::Extension,
        };
        self.inputs.push_front((origin, text));
        self.inputs.truncate(UNSENT_INPUTS);
        Vec::new()
    }

    fn read_message(&mut self, message: &Value, tools: &PiTools) -> Vec<Entry> {
        let text = text_of(message);
        let call = |part: &Value| {
            tools.describe(
                text_at(part, "id"),
                text_at(part, "name"),
                part.get("arguments").cloned().unwrap_or_default(),
            )
        };
        match text_at(message, "role") {
            "user" => self.read_user_message(text),
            "custom" => vec![Entry::Message(Origin::Extension, text)],
            "assistant" => {
                let calls = parts(message, "toolCall").map(|part| Entry::Call(call(part)));
                [Entry::Message(Origin::Assistant, text)].into_iter().chain(calls).collect()
            }
            // Without the whole record, we can't tell that no nested call was private.
            "toolResult" if message.pointer("/nestedCalls/complete") == Some(&Value::Bool(false)) => Vec::new(),
            "toolResult" => {
                let nested = message.pointer("/nestedCalls/calls").and_then(Value::as_array).into_iter().flatten();
                let call_id = text_at(message, "toolCallId").to_owned();
                // Pi times only the calls that it runs.
                let ran =
                    message.get("durationMs").map(|_| Entry::Outcome { call_id: call_id.clone(), fate: Fate::Ran });
                ran.into_iter().chain([Entry::Result { call_id, text, nested: nested.map(call).collect() }]).collect()
            }
            _ => Vec::new(),
        }
    }

    fn read_user_message(&mut self, text: String) -> Vec<Entry> {
        // With no exact match, the message is the newest input, expanded or rewritten.
        let index = self.inputs.iter().position(|(_, typed)| *typed == text).unwrap_or(0);
        match self.inputs.remove(index) {
            None => vec![Entry::Message(Origin::Unverified, text)],
            Some((origin, typed)) if typed == text => vec![Entry::Message(origin, typed)],
            Some((origin, typed)) => {
                let expander = if typed.starts_with('/') { Origin::Skill } else { Origin::Extension };
                vec![Entry::Message(origin, typed), Entry::Message(expander, text)]
            }
        }
    }
}
