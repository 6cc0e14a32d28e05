//! Answers a confined command's questions by putting each through the gate as a call.

use std::sync::{Arc, OnceLock};

use interlock_confine::{Authority, Context, Guarded, Kind, Refusal, Snapshot};
use interlock_types::model::Pending;
use interlock_types::{Decision, Effect, Scope, ToolCall};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{Batch, Config, Gate, Situation};

/// The tool's name in a call that stands for a change that was already made. Its input holds the `diff`.
pub const CHANGE_TOOL: &str = "confined_change";

pub(crate) struct GateAuthority {
    pub(crate) gate: Gate,
    pub(crate) situation: Situation,
    pub(crate) call_id: String,
    pub(crate) abort: CancellationToken,
    pub(crate) snapshot: Option<Snapshot>,
    /// Read once, before the command starts, since the command may write a config file.
    pub(crate) config: OnceLock<Arc<Config>>,
}

impl Authority for GateAuthority {
    fn context(&self) -> Arc<Context> {
        self.config().context.clone()
    }

    fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot.clone()
    }

    fn judge<'a>(&'a self, commands: &'a [String], changes: &'a [&'a Guarded]) -> Pending<'a, Option<Refusal>> {
        Box::pin(async move {
            let calls: Vec<_> =
                changes.iter().zip(1..).map(|(it, number)| self.as_call(commands, it, number)).collect();
            let batch = self.open(calls.clone());
            let (mut paths, mut why) = (Vec::new(), None);
            for (change, call) in changes.iter().zip(calls) {
                match batch.decide(call).await.decision {
                    Decision::Allow(_) => continue,
                    Decision::Deny(denial) => why = why.or(Some(denial.why)),
                    Decision::Ask(_) => {}
                }
                paths.push(change.path.clone());
            }
            batch.close().await;
            let why = why.unwrap_or_else(|| "nobody could be asked.".to_owned());
            (!paths.is_empty()).then_some(Refusal { paths, why })
        })
    }
}

impl GateAuthority {
    fn config(&self) -> &Arc<Config> {
        self.config.get_or_init(|| self.gate.config(&self.situation))
    }

    fn open(&self, calls: Vec<ToolCall>) -> Batch {
        let situation = Situation { parent_call: None, ancestors: Vec::new(), ..self.situation.clone() };
        Batch::open_to_judge(self.gate.clone(), calls, situation, &self.abort, self.config().clone())
    }

    fn as_call(&self, commands: &[String], change: &Guarded, number: usize) -> ToolCall {
        let (config, path) = (self.config(), change.path.to_string_lossy().into_owned());
        let (verb, key, effect) = match change.kind {
            Kind::Added => ("added", "write.path", Effect::Write(path)),
            Kind::Changed => ("changed", "edit.path", Effect::Edit(path)),
            Kind::Removed => ("removed", "write.path", Effect::Write(path)),
        };
        let mut effects = vec![effect];
        // The path may no longer look as it did, as when it has become a link.
        if config.settings.review.chosen.get(key).is_none_or(|scope| *scope >= Scope::OutsideOrPrivate) {
            let why = format!("a confined command {verb} this; it is put back unless this is allowed");
            effects.push(Effect::Opaque(why));
        }
        let diff = change.diff.as_deref().map_or("The content is private, and is not shown.".into(), crate::mask);
        let path = config.context.show(&change.path);
        let input = json!({ "path": path, "change": verb, "made_by": commands, "diff": diff });
        ToolCall::new(format!("{}#{number}", self.call_id), CHANGE_TOOL, input, effects)
    }
}
