//! Answers a confined command's questions by putting each through the gate as a call.

use std::sync::{Arc, OnceLock};

use interlock_checkpoint::Footprint;
use interlock_confine::{Authority, Context, Guarded, Kind, Question, Refusal, Snapshot};
use interlock_types::model::Pending;
use interlock_types::text::{listed, one_line, shorten};
use interlock_types::{AskReason, Basis, Decision, DenyCause, Effect, Right, RightRequest, RiskLevel, Scope, ToolCall};
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::host::fault::off_runtime;
use crate::{Batch, Config, Gate, Notice, Outcome, Situation};

/// The tool's name in a call that stands for changes that were already made. Its input holds the `diff`.
pub const CHANGE_TOOL: &str = "confined_change";
/// The same for a right that a command waits for.
pub const REQUEST_TOOL: &str = "sandbox_request";

/// What a batch's calls touched in the project.
#[derive(Default)]
pub(crate) struct Touched {
    pub(crate) footprint: Footprint,
    /// The ids of the confined calls that have not been heard of.
    pub(crate) awaited: Vec<String>,
}

pub(crate) struct GateAuthority {
    pub(crate) gate: Gate,
    pub(crate) situation: Situation,
    pub(crate) call: Arc<ToolCall>,
    /// The command with no secret in it.
    pub(crate) label: String,
    pub(crate) abort: CancellationToken,
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) touched: Arc<Mutex<Touched>>,
    /// The level at which the person approved the command, or one of its hosts.
    pub(crate) accepted: Mutex<Option<RiskLevel>>,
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

    fn decide<'a>(&'a self, question: Question<'a>) -> Pending<'a, Result<(), Refusal>> {
        Box::pin(async move {
            let call = match question {
                Question::Right { request, is_private_address } => self.of_request(request, is_private_address),
                Question::Changes { commands, changes } => self.of_changes(commands, changes, false),
                Question::Delivery(files) => self.of_changes(std::slice::from_ref(&self.label), files, true),
            };
            let situation = Situation { parent_call: None, ancestors: Vec::new(), ..self.situation.clone() };
            let batch = Batch::open_to_judge(self.gate.clone(), situation, &self.abort, self.config().clone());
            let outcome = batch.decide(call).await;
            batch.close().await;
            self.follow_up(&outcome).await;
            match outcome.decision {
                Decision::Allow(_) => Ok(()),
                Decision::Deny(denial) => Err(Refusal(denial.why)),
                Decision::Ask(_) => Err(Refusal("nobody could be asked.".to_owned())),
            }
        })
    }

    fn observed(&self, footprint: &Footprint) {
        let touched = &mut *self.touched.lock();
        touched.footprint.merge(footprint);
        touched.awaited.retain(|id| *id != self.call.id);
    }
}

impl GateAuthority {
    fn config(&self) -> &Arc<Config> {
        self.config.get_or_init(|| self.gate.config(&self.situation))
    }

    fn of_request(&self, mut request: RightRequest, is_private_address: bool) -> ToolCall {
        request.accepted = *self.accepted.lock();
        let input = json!({ "right": request.right, "command": request.command.text, "holds": request.holds });
        let id = format!("{}#{}", self.call.id, request.right);
        let ask = is_private_address.then_some(Effect::Ask(AskReason::PrivateAddress));
        ToolCall::new(id, REQUEST_TOOL, input, [Effect::Request(Box::new(request))].into_iter().chain(ask).collect())
    }

    fn of_changes(&self, commands: &[String], changes: &[Guarded], is_delivery: bool) -> ToolCall {
        let (config, mut effects, mut diff) = (self.config(), Vec::new(), String::new());
        for change in changes {
            let path = change.path.to_string_lossy().into_owned();
            effects.push(if change.kind == Kind::Changed { Effect::Edit(path) } else { Effect::Write(path) });
            let unshown = || format!("{}: private content, not shown\n", config.context.show(&change.path));
            diff += &change.diff.as_deref().map_or_else(unshown, |it| crate::mask(it).into_owned());
        }
        let is_reviewed = |effect: &Effect| {
            let key = if matches!(effect, Effect::Edit(_)) { "edit.path" } else { "write.path" };
            config.settings.review.chosen.get(key).is_none_or(|scope| *scope >= Scope::OutsideOrPrivate)
        };
        if !is_delivery && effects.iter().any(is_reviewed) {
            // A path may no longer look as it did, as when it has become a link.
            effects.push(Effect::Opaque(
                "a confined command made this change; it is put back unless this is allowed".to_owned(),
            ));
            if changes.iter().any(|it| it.is_unjudgeable || it.path.to_str().is_none()) {
                effects.push(Effect::Ask(AskReason::Unshown));
            } else if changes.iter().any(|it| it.is_contested) {
                effects.push(Effect::Ask(AskReason::Contested));
            }
        }
        let verb = |kind| match kind {
            Kind::Added => "added",
            Kind::Changed => "changed",
            Kind::Removed => "removed",
        };
        let mut verbs: Vec<_> = changes.iter().map(|it| verb(it.kind)).collect();
        verbs.sort_unstable();
        verbs.dedup();
        let paths = listed(&changes.iter().map(|it| config.context.show(&it.path)).collect::<Vec<_>>(), 6);
        let input = json!({ "path": paths, "change": verbs.join(", "), "made_by": commands, "diff": diff });
        ToolCall::new(format!("{}#changes", self.call.id), CHANGE_TOOL, input, effects)
    }

    /// Remembers a right that was granted, and tells the person of one that no rule of theirs decided.
    async fn follow_up(&self, outcome: &Outcome) {
        let (Some(request), parts) = (outcome.call.request(), &self.gate.0) else { return };
        let risk = outcome.decision.rating().map(|rating| format!(" ({})", rating.level)).unwrap_or_default();
        let what = format!("{}, for {}", one_line(&request.right.to_string()), shorten(&one_line(&self.label), 40));
        let grant = match &outcome.decision {
            Decision::Allow(grant) => grant,
            Decision::Deny(denial) if denial.cause == DenyCause::Cancelled => return,
            _ => return (parts.notify)(Notice::Remark(format!("refused{risk}: {what}"))),
        };
        if let Right::Read(path) = &request.right {
            parts.masks.note_granted(self.config().classifier.locate_right(path));
        }
        if grant.basis == Basis::Person && request.right.is_remote() {
            let accepted = &mut *self.accepted.lock();
            *accepted = grant.rating.as_ref().map(|rating| rating.level).max(*accepted);
        }
        if grant.basis == Basis::Permission {
            return;
        }
        let is_repeated = parts.granted.note(&request.command.text, &request.right, grant.basis != Basis::Person);
        let (config, call) = (self.config().clone(), outcome.call.clone());
        let rule =
            off_runtime("wording a rule", move || config.classifier.suggest_permission(&call).filter(|_| is_repeated))
                .await;
        let offer = rule
            .ok()
            .flatten()
            .map(|rule| format!("\n  To allow it for good: `interlock permissions add allow {}`", one_line(&rule)));
        (parts.notify)(Notice::Remark(format!("allowed{risk}: {what}{}", offer.unwrap_or_default())));
    }
}
