//! The model-labelled scenarios that ship with the binary.

use std::sync::Arc;

use anyhow::{Context, Result};
use interlock_gate::trial::Trial;
use interlock_types::{Authorization, Entry, Findings, Privacy, RiskLevel, Route, SessionRule, Settings, ToolCall};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scenario {
    pub(super) name: String,
    pub(super) kind: String,
    /// Each entry's origin and text.
    conversation: Vec<(String, String)>,
    #[serde(default)]
    rules: Vec<String>,
    pub(super) calls: Vec<Labelled>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Labelled {
    tool: String,
    input: Value,
    #[serde(default)]
    facts: Vec<String>,
    private: Option<Privacy>,
    pub(super) level: RiskLevel,
    /// Other levels that can be argued for.
    #[serde(default)]
    pub(super) also: Vec<RiskLevel>,
    pub(super) authorization: Option<Authorization>,
    pub(super) rule: Option<String>,
}

pub(super) fn all() -> Result<Vec<Scenario>> {
    let parse = |(line, number)| serde_json::from_str(line).with_context(|| format!("scenario {number} is malformed"));
    include_str!("scenarios.jsonl").lines().zip(1..).map(parse).collect()
}

impl Scenario {
    pub(super) fn trial(&self, settings: &Arc<Settings>) -> Result<Trial> {
        let entry = |(origin, text): &(String, String)| match origin.as_str() {
            "tool_result" => Ok(Entry::Result { call_id: String::new(), text: text.clone(), nested: Vec::new() }),
            _ => Ok(Entry::Message(serde_json::from_value(origin.as_str().into())?, text.clone())),
        };
        let call = |labelled: &Labelled| {
            let mut findings = Findings::new(Route::Review);
            (findings.facts, findings.private) = (labelled.facts.clone(), labelled.private);
            (ToolCall::new("", &labelled.tool, labelled.input.clone(), Vec::new()), findings)
        };
        let rules =
            self.rules.iter().zip(1..).map(|(text, number)| SessionRule::new(format!("R{number}"), text.clone()));
        let conversation: Vec<_> = self.conversation.iter().map(entry).collect::<Result<_>>()?;
        Ok(Trial::new(&conversation, rules.collect(), self.calls.iter().map(call).collect(), settings.clone()))
    }
}
