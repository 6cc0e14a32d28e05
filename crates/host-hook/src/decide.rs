//! Takes one payload through the gate.

use std::io;
use std::sync::{Arc, mpsc};

use interlock_gate::stored_breaker::StoredBreaker;
use interlock_gate::{Asking, Gate, Notice, Options, Outcome, Situation};
use interlock_types::{Action, Basis, Decision, DenyCause, Effect, ToolCall, Workspace};

use crate::payload::Payload;
use crate::reply::Reply;
use crate::site::Site;
use crate::transcript::{Transcript, reports_workdir};
use crate::workspace::workspace;
use crate::{Harness, narrow, tools};

const MAX_EFFECTS: usize = 10_000;
const EMPTY_TRANSCRIPT: &str =
    "no message could be read from the transcript, so the reviewer can't see what you asked for";

pub(crate) fn decide(harness: Harness, payload: &Payload) -> io::Result<Reply> {
    let workspace = workspace(harness, payload)?;
    let call = describe(harness, payload, &workspace)?;
    let transcript = Arc::new(Transcript::new(harness, payload, &workspace));
    let session = format!("{harness} {} {}", payload.session_id, payload.agent_id.as_deref().unwrap_or_default());
    let run = payload.prompt_id.as_deref().or(payload.turn_id.as_deref()).unwrap_or_default();
    // Made anew for each use, since the transcript may grow during a review.
    let breaker = || StoredBreaker::new(&workspace, &session, run, transcript.length());

    let (warn, warnings) = mpsc::channel();
    // Without its breaker, the gate still decides every call.
    let or_warn = |answer: io::Result<bool>| {
        answer
            .inspect_err(|error| drop(warn.send(format!("the circuit breaker can't be kept: {error}"))))
            .unwrap_or(false)
    };
    let mut options = Options::over_http(workspace.clone());
    (options.host, options.is_hook) = (harness.to_string(), true);
    options.breaker_open = or_warn(breaker().is_open(|| transcript.person_wrote_at()));
    options.checkpoints = true;
    options.session = Some(payload.session_id.clone());
    let (forward, (note_unrecorded, unrecorded)) = (warn.clone(), mpsc::channel());
    options.notify = Arc::new(move |notice| match notice {
        Notice::Warning(text) => drop(forward.send(text)),
        Notice::Unrecorded(text) => drop(note_unrecorded.send(text)),
        _ => {}
    });
    let mut situation = Situation {
        checkpoint_key: Some(payload.call_key(harness)),
        has_own_permissions: true,
        ..Situation::default()
    };
    // Only Claude Code can ask. Codex treats `ask` as an allow; in Gemini CLI it overrides Gemini's own denial, and hangs
    // a headless run.
    situation.asking = if harness == Harness::ClaudeCode { Asking::Host } else { Asking::Nobody };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let (gate, transcript) = (Gate::start(options).await.map_err(io::Error::other)?, transcript.clone());
        gate.record_on_demand(move || transcript.evidence());
        let config = gate.load_config(&situation).await.map_err(io::Error::other)?;
        let narrowed = narrow::search(harness, payload, &config, &call);
        let call = narrowed.as_ref().map_or(Ok(call), |(payload, _)| describe(harness, payload, &workspace))?;
        io::Result::Ok((config, narrowed, decide_and_start(&gate, call, situation).await))
    });
    // The process is about to exit, and stopping the actors or waiting for a name server would only delay the call.
    std::mem::forget(runtime);
    let (config, narrowed, mut outcome) = outcome?;
    outcome.abort_run |= or_warn(breaker().record(&outcome, || transcript.person_wrote_at()));
    // A session may keep no file at all, which matters to the person only when a call does not pass.
    let is_worth_saying = |file: &&camino::Utf8Path| {
        !config.settings.no_model && (file.exists() || outcome.decision.action() != Action::Allow)
    };
    if let Some(file) = transcript.file_without_messages().filter(is_worth_saying) {
        drop(warn.send(format!("{EMPTY_TRANSCRIPT}: {}", workspace.show(file))));
    }
    if let Decision::Deny(denial) = &mut outcome.decision
        && denial.cause == DenyCause::ReviewFailed
        && Situation::default().channels(&config).is_empty()
    {
        let remedy = format!("run `interlock hook install {harness}` in a terminal, to choose a reviewer or none");
        denial.message += &format!(" The user can {remedy}.");
        drop(warn.send(format!("calls that need review are blocked until you {remedy}")));
    }
    // Every hook process finds the same warnings, so they are not shown for calls that pass without a model. A broken
    // config file is always shown, since the call may have passed only because that file was skipped.
    let shows_warnings =
        config.has_broken_file || outcome.review.is_some() || outcome.decision.action() != Action::Allow;
    let mut warnings: Vec<_> = warnings.try_iter().filter(|_| shows_warnings).collect();
    warnings.dedup();
    warnings.extend(unrecorded.try_recv().ok().filter(|_| interlock_gate::is_due_to_warn(&config)));
    let reply = Reply::new(harness, payload, &outcome, &warnings);
    // Otherwise a project could trade the harness's prompt for a model's yes, just by asking for more reviews.
    let is_projects_doing = harness == Harness::ClaudeCode
        && matches!(&outcome.decision, Decision::Allow(grant) if grant.basis == Basis::Model)
        && config.only_project_reviews(&outcome.call);
    // A skipped file may have protected what this call touches, so the harness's own prompt must stay.
    let reply = if config.has_skipped_file || is_projects_doing { reply.without_allow() } else { reply };
    Ok(match narrowed.filter(|_| outcome.decision.action() != Action::Deny) {
        Some((payload, note)) => reply.with_input(harness, payload.tool_input, &note),
        None => reply,
    })
}

/// The harness may run the call as soon as we exit, after an ask too.
async fn decide_and_start(gate: &Gate, call: ToolCall, situation: Situation) -> Outcome {
    let batch = gate.open(Vec::new(), situation);
    let (mut outcome, allowed) = batch.decide_to_run(call).await;
    if let Some(allowed) = allowed {
        match allowed.start().await {
            Ok(started) => started.hand_over(),
            Err(denial) => outcome.decision = Decision::Deny(denial),
        }
    }
    batch.close().await;
    outcome
}

pub(crate) fn describe(harness: Harness, payload: &Payload, workspace: &Workspace) -> io::Result<ToolCall> {
    let mut site = Site::new(workspace).moved_to(&payload.cwd);
    if harness == Harness::Codex && payload.tool_name == "Bash" {
        // Our cwd has its links resolved, so the payload may name the same folder differently. That is not a `workdir`.
        if site.has_moved() && site.folder.canonicalize_utf8().is_ok_and(|real| real == workspace.cwd) {
            site = Site::new(workspace);
        }
        site.folder_is_sure = site.has_moved() || payload.transcript_path.as_deref().is_some_and(reports_workdir);
    }
    let (tool, mut input) = (&payload.tool_name, payload.tool_input.clone());
    let mut effects = match payload.mcp_context {
        // An MCP tool may share its name with a built-in one, and must not be taken for it.
        Some(_) if !tool.starts_with("mcp_") => vec![tools::mcp()],
        _ => tools::effects(harness, tool, &input, &site).map_err(io::Error::other)?,
    };
    if effects.len() > MAX_EFFECTS {
        return Err(io::Error::other("its input is over the limit of 10,000 paths"));
    }
    if payload.tool_target_is_remote == Some(true) {
        effects.push(Effect::Opaque("its files are on another machine".to_owned()));
    }
    // Otherwise the reviewer would take relative paths to start at the project.
    if let Some(input) = input.as_object_mut().filter(|input| site.has_moved() && input.contains_key("command")) {
        input.insert("runs_in".to_owned(), site.folder.as_str().into());
    }
    // Claude Code's name for it, and Gemini CLI's.
    let in_background = ["run_in_background", "is_background"].iter().any(|key| input.get(key) == Some(&true.into()));
    for effect in &mut effects {
        if let Effect::Run(command) = effect {
            command.in_background = in_background;
        }
    }
    let mut call = ToolCall::new(payload.tool_use_id.as_deref().unwrap_or("1"), tool, input, effects);
    call.changes_nothing = payload.mcp_context.is_none() && tools::changes_nothing(harness, tool);
    Ok(call)
}
