//! Keeps a search from the files that `read` rules stop, in the one harness that lets a hook change a call.

use interlock_gate::Config;
use interlock_types::ToolCall;
use serde_json::Value;

use crate::Harness;
use crate::payload::Payload;

/// The payload of the narrower search, and a note for the agent.
pub(crate) fn search(
    harness: Harness,
    payload: &Payload,
    config: &Config,
    call: &ToolCall,
) -> Option<(Payload, String)> {
    let narrowing =
        (harness == Harness::ClaudeCode && payload.tool_name == "Grep").then(|| config.narrowing(call))??;
    let mut narrowed = payload.clone();
    let own = payload.tool_input.get("glob").and_then(Value::as_str).unwrap_or_default();
    narrowed.tool_input.as_object_mut()?.insert("glob".to_owned(), format!("{own} {}", narrowing.glob).trim().into());
    Some((narrowed, narrowing.note))
}
