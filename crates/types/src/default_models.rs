//! The models that Interlock picks by itself, as `provider/model-id`. A test checks them against Pi's catalogue.

use crate::model::ModelId;

/// For an Anthropic API key.
pub const ANTHROPIC: &str = "anthropic/claude-haiku-4-5";
/// For an OpenAI API key.
pub const OPENAI: &str = "openai/gpt-6.1-terra";
/// For a Claude login. The `claude` program resolves the alias.
pub const CLAUDE_LOGIN: &str = "claude-code/haiku";
/// For the `guardian` profile. Pi reaches it, but does not list it.
pub const GUARDIAN: &str = "openai-codex/codex-auto-review";

/// Former defaults that their providers have shut down, each with its replacement. Config files still name them.
pub const SHUT_DOWN: &[(&str, &str)] = &[("openai/gpt-5-mini", OPENAI)];

/// What to tell the person if `model` is one of [`SHUT_DOWN`].
pub fn shutdown_message(model: &ModelId) -> Option<String> {
    let (name, replacement) = SHUT_DOWN.iter().find(|(name, _)| *name == model.to_string())?;
    Some(format!("{name} was shut down by its provider; in interlock.json, replace it with {replacement}"))
}
