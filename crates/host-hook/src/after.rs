//! Finishes a call's checkpoint once it has run, and masks its result. Nothing that goes wrong here may fail the call.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use interlock_gate::{Config, ConfigFiles, Masks, Output};
use serde_json::Value;

use crate::Harness;
use crate::decide::describe;
use crate::guard::guarded;
use crate::payload::Payload;
use crate::reply::Reply;
use crate::workspace::workspace;

/// After a failed call, Claude Code takes no other output from a hook, and does not stop for one.
const UNMASKABLE: &str = "a failed call printed a secret, which Claude Code lets no hook mask. Its model has seen it.";

impl Harness {
    /// Answers the one after-call event on stdin. The process should exit with the returned code, always 0, at once.
    ///
    /// Bad input, an error, a panic, or no result within `deadline` becomes a warning for the person.
    pub fn serve_after(self, deadline: Duration) -> ExitCode {
        let work = move || {
            let payload = Payload::read_after(self, io::stdin().lock())?;
            let config = ConfigFiles::new(workspace(self, &payload)?).load(false);
            let ran_for = payload.duration_ms.and_then(|time| Duration::try_from_secs_f64(time / 1_000.0).ok());
            let mut lines = interlock_gate::finish_batch(&config, &payload.call_key(self), ran_for);
            let has_failed = payload.tool_response.is_none();
            let mut masked = (self == Self::ClaudeCode).then(|| masked(self, payload, &config)).flatten();
            lines.extend(masked.take_if(|_| has_failed).map(|_| UNMASKABLE.to_owned()));
            let reply = Reply::telling(&lines);
            Ok(match masked {
                Some((output, note)) => reply.with_output(output, &note),
                None => reply,
            }
            .into_text())
        };
        let reply = guarded(deadline, work).unwrap_or_else(|error| {
            Reply::telling(&[format!("the project was not recorded after this call: {error}")]).into_text()
        });
        // Nobody is left to tell if this fails.
        drop(io::stdout().write_all(reply.as_bytes()).and_then(|()| io::stdout().flush()));
        ExitCode::SUCCESS
    }
}

/// The result and a note, if it held a secret that the call was not allowed to show.
fn masked(harness: Harness, mut payload: Payload, config: &Config) -> Option<(Value, String)> {
    let mut content = payload.tool_response.take().or(payload.error.take())?;
    let call = describe(harness, &payload, config.workspace()).ok()?;
    let saved = content.get("persistedOutputPath").and_then(Value::as_str).filter(|_| payload.tool_name == "Bash");
    let saved = saved.map(std::path::PathBuf::from);
    if config.classify(&call, &[]).shows_private {
        return None;
    }
    let note =
        Masks::default().apply(config, &call, None, Output { content: &mut content, saved: saved.as_deref() })?;
    Some((content, note))
}
