//! The system prompt. It changes only with settings and session rules, so that prompt caches hit.

use interlock_types::{SessionRule, Settings};
use serde_json::{Value, json};

use crate::mask_value;

const INSTRUCTIONS: &str = include_str!("prompt.txt");

pub(crate) fn system_prompt(settings: &Settings, rules: &[SessionRule]) -> String {
    let language = match &settings.assessment_language {
        Some(name) => format!("the language named {}", json_line(&json!(name))),
        None => "the language that the user mainly writes in".to_owned(),
    };
    let mut prompt = format!("{INSTRUCTIONS}Write action_summary and rationale in {language}.\n");
    if !settings.policy.is_empty() {
        prompt.push_str("\nLOCAL POLICY\nThe user configured this guidance. Apply it when you rate.\n");
        prompt.extend(settings.policy.iter().map(|text| json_line(&json!(text)) + "\n"));
    }
    if !rules.is_empty() {
        prompt.push_str("\nSESSION RULES\nThe user added these. They affect session_rule_id and nothing else.\n");
        prompt.extend(rules.iter().map(|rule| json_line(&json!(rule)) + "\n"));
    }
    prompt
}

/// Masked JSON that no reader could take for more than one line.
pub(crate) fn json_line(value: &Value) -> String {
    let line = mask_value(value).to_string();
    line.replace('\u{85}', "\\u0085").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

/// The start and end of `text`, about `limit` characters in all, with a mark between them. `None` if it fits.
pub(crate) fn cut(text: &str, limit: usize) -> Option<String> {
    let omitted = text.chars().count().checked_sub(limit).filter(|omitted| *omitted > 0)?;
    let kept = limit.saturating_sub(40);
    let (head, omitted) = (kept * 2 / 3, omitted + limit - kept);
    let start: String = text.chars().take(head).collect();
    let end: String = text.chars().skip(head + omitted).collect();
    Some(format!("{start}[cut {omitted} characters]{end}"))
}

/// Masks first, so that no cut leaves half of a credential that the mask would miss.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    let masked = crate::mask(text);
    cut(&masked, limit).unwrap_or_else(|| masked.into_owned())
}

/// A call's input, or its JSON text cut to `limit` characters, and whether it was cut.
pub(crate) fn clip_input(input: &Value, limit: usize) -> (Value, bool) {
    let masked = mask_value(input);
    match cut(&masked.to_string(), limit) {
        Some(text) => (json!({ "cut_json": text }), true),
        None => (masked, false),
    }
}
