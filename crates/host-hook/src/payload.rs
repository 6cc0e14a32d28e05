//! What a harness sends its hook on stdin.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};

use camino::Utf8PathBuf;
use interlock_files::without_bom;
use interlock_types::text::{has_too_many_values, well_formed_json};
use serde::Deserialize;
use serde_json::Value;

use crate::Harness;

const MAX_BYTES: u64 = 16 << 20;
/// The event after a call holds its whole output.
const MAX_AFTER_BYTES: u64 = 256 << 20;
const MAX_DISCARDED_BYTES: u64 = 256 << 20;

#[derive(Clone, Deserialize)]
pub(crate) struct Payload {
    hook_event_name: String,
    pub(crate) session_id: String,
    /// Where this call runs. The agent can choose it, so it does not say where the project is.
    pub(crate) cwd: Utf8PathBuf,
    pub(crate) tool_name: String,
    pub(crate) tool_input: Value,
    pub(crate) tool_use_id: Option<String>,
    pub(crate) transcript_path: Option<Utf8PathBuf>,
    /// Set when a subagent makes the call.
    pub(crate) agent_id: Option<String>,
    pub(crate) permission_mode: Option<String>,
    /// Claude Code's name for the run.
    pub(crate) prompt_id: Option<String>,
    /// Codex's name for the run.
    pub(crate) turn_id: Option<String>,
    /// Codex sets it when a patch is for another machine.
    pub(crate) tool_target_is_remote: Option<bool>,
    /// Gemini CLI sets it for an MCP tool.
    pub(crate) mcp_context: Option<Value>,
    /// After a call, Claude Code says how long it ran, without the time at a prompt.
    pub(crate) duration_ms: Option<f64>,
    /// After a call, what the agent is about to read.
    pub(crate) tool_response: Option<Value>,
    /// The same after one that failed.
    pub(crate) error: Option<Value>,
}

impl Payload {
    pub(crate) fn read(harness: Harness, mut input: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if input.by_ref().take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
            // A harness that can't finish writing may count the hook as failed, and never read its answer.
            io::copy(&mut input.take(MAX_DISCARDED_BYTES), &mut io::sink())?;
            return Err(io::Error::other("its input is over the limit of 16 MB"));
        }
        Self::parse(harness, &well_formed_json(&bytes))
            .map_err(|why| io::Error::other(format!("its input is not valid: {why}")))
    }

    /// Reads the event that follows a call. A tool's response may hold any number of values.
    pub(crate) fn read_after(harness: Harness, mut input: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if input.by_ref().take(MAX_AFTER_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_AFTER_BYTES {
            io::copy(&mut input.take(MAX_DISCARDED_BYTES), &mut io::sink())?;
            return Err(io::Error::other("its event is over the limit of 256 MB"));
        }
        let json = well_formed_json(without_bom(&bytes));
        let payload: Self =
            serde_json::from_slice(&json).map_err(|why| io::Error::other(format!("its event is not valid: {why}")))?;
        if !harness.after_events().contains(&payload.hook_event_name.as_str()) {
            let expected = harness.after_events().join(" or ");
            return Err(io::Error::other(format!("--after takes {expected}, not {:?}", payload.hook_event_name)));
        }
        Ok(payload)
    }

    /// The same for the events before and after one call. Gemini CLI gives calls no id, so its equal calls share a key.
    pub(crate) fn call_key(&self, harness: Harness) -> String {
        let call = self.tool_use_id.clone().filter(|_| harness != Harness::Gemini).unwrap_or_else(|| {
            let mut hasher = DefaultHasher::new();
            (&self.tool_name, &self.tool_input).hash(&mut hasher);
            format!("{:016x}", hasher.finish())
        });
        format!("{harness} {} {call}", self.session_id)
    }

    fn parse(harness: Harness, bytes: &[u8]) -> Result<Self, String> {
        let bytes = without_bom(bytes);
        if !bytes.trim_ascii_start().starts_with(b"{") {
            return Err(format!("expected a {} event as one JSON object in UTF-8", harness.event()));
        }
        if has_too_many_values(bytes) {
            return Err("it is over the limit of 100,000 JSON values".to_owned());
        }
        let payload: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        // Codex has tools that take free text.
        let is_input = payload.tool_input.is_object() || (harness == Harness::Codex && payload.tool_input.is_string());
        match () {
            () if payload.hook_event_name != harness.event() => {
                Err(format!("the {harness} hook takes {}, not {:?}", harness.event(), payload.hook_event_name))
            }
            () if !payload.cwd.is_absolute() => Err("cwd is not an absolute path".to_owned()),
            () if payload.tool_name.trim().is_empty() => Err("tool_name is empty".to_owned()),
            () if !is_input => Err("tool_input is not an object".to_owned()),
            () => Ok(payload),
        }
    }
}

#[test]
fn a_call_has_one_key_before_and_after_whatever_its_response() {
    for harness in Harness::ALL {
        let event = |name: &str, id: &str, input: &str, rest: &str| {
            let id = if harness == Harness::Gemini { String::new() } else { format!(r#""tool_use_id":"{id}","#) };
            let cwd = serde_json::json!(std::env::temp_dir());
            format!(
                r#"{{"hook_event_name":"{name}","session_id":"s","cwd":{cwd},{id}"tool_name":"t","tool_input":{input}{rest}}}"#
            )
        };
        let before = |id, input| {
            Payload::read(harness, event(harness.event(), id, input, "").as_bytes()).unwrap().call_key(harness)
        };
        let response = format!(r#","tool_response":[{}"\ud83d{}"]"#, "0,".repeat(200_000), "x".repeat(17 << 20));
        for name in harness.after_events() {
            let after = event(name, "1", r#"{"b":2,"a":1}"#, &response);
            let key = Payload::read_after(harness, after.as_bytes()).unwrap().call_key(harness);
            assert_eq!(key, before("1", r#"{"a":1,"b":2}"#));
            assert_ne!(key, before("2", r#"{"a":1,"b":3}"#));
        }
    }
}
