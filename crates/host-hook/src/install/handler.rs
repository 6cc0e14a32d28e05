//! The entry that makes a harness run the hook.

use camino::Utf8Path;
use serde_json::{Value, json};

use crate::Harness;
use crate::tools::quote;

const TIMEOUT_SECONDS: u64 = 600;
const DEADLINE_SECONDS: u64 = 570;
/// Runs when the binary is missing, crashes or is killed. It reads the payload first, so that sending it can't fail.
const OR_BLOCK: &str =
    "|| /bin/sh -c 'cat >/dev/null; echo Interlock gave no decision, so this call is blocked. >&2; exit 2'";

pub(super) fn handler(harness: Harness, binary: &Utf8Path) -> Value {
    // Harnesses put values in place of `$NAME` before the shell sees the command, even inside quotes.
    let program = quote(binary.as_str()).replace('$', "$''");
    let command = format!("{program} hook {harness} --deadline {DEADLINE_SECONDS} {OR_BLOCK}");
    match harness {
        Harness::Gemini => {
            json!({ "name": "interlock", "type": "command", "command": command, "timeout": TIMEOUT_SECONDS * 1000 })
        }
        _ => json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "onFailure": "block" }),
    }
}

/// Whether a handler is one that we installed, or a plain `interlock hook HOST` that was added by hand.
pub(super) fn is_ours(harness: Harness, handler: &Value) -> bool {
    let command = handler.get("command").and_then(Value::as_str).unwrap_or_default().trim();
    let Some((program, rest)) = command.rsplit_once(&format!(" hook {harness}")) else { return false };
    let is_plain = rest.is_empty() && !program.contains([' ', ';', '&', '|']);
    rest.ends_with(OR_BLOCK) || (is_plain && Utf8Path::new(program.trim_matches(['\'', '"'])).ends_with("interlock"))
}
