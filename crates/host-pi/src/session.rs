//! One Pi session: what Pi said at its start, and where each later message goes.

use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use interlock_gate::{Asking, Gate, Options, Situation};
use interlock_types::Workspace;
use interlock_types::model::ModelId;
use serde::{Deserialize, Serialize};

use crate::approval::Prompter;
use crate::calls::Calls;
use crate::link::{Link, locked};
use crate::models::PiModels;
use crate::screen::Screen;
use crate::tools::PiTools;
use crate::transcript::Transcript;
use crate::wire::{FromGate, Level, Start, State, ToGate};

pub(crate) struct Session {
    pub(crate) gate: Gate,
    pub(crate) link: Link,
    pub(crate) screen: Arc<Screen>,
    pub(crate) start: Start,
    pub(crate) tools: PiTools,
    pub(crate) calls: Calls,
    pub(crate) bypassed: AtomicBool,
    transcript: Mutex<Transcript>,
}

/// What the extension keeps for the next process. It holds no rule's text.
#[derive(Default, Serialize, Deserialize)]
struct Memo {
    rule_ids_issued: u64,
    had_rules: bool,
}

impl Session {
    pub(crate) async fn start(link: Link, start: Start, state: &State) -> io::Result<Arc<Self>> {
        let workspace = workspace(&start)?;
        let memo = Memo::deserialize(&start.memo).unwrap_or_default();
        let screen = Arc::new(Screen::new(link.clone(), start.mode == "tui"));
        let tools = PiTools::new(&workspace);
        let mut options = Options::new(workspace, Arc::new(PiModels(link.clone())));
        let shown = screen.clone();
        options.notify = Arc::new(move |notice| shown.show_notice(notice));
        options.rule_ids_issued = memo.rule_ids_issued;
        options.host = "pi".to_owned();
        let session = Arc::new(Self {
            gate: Gate::start(options).await.map_err(io::Error::other)?,
            transcript: Mutex::new(Transcript::new(start.is_subagent)),
            calls: Calls::default(),
            bypassed: AtomicBool::new(false),
            link,
            screen,
            start,
            tools,
        });
        if session.start.restarted && memo.had_rules {
            session.screen.notify(Level::Warning, "Interlock restarted, so its session rules are gone.");
        }
        session.remember().await;
        session.greet(state);
        Ok(session)
    }

    /// Messages are handled in order. Whatever may wait for Pi's answer gets a task of its own.
    pub(crate) async fn handle(self: &Arc<Self>, message: ToGate) {
        match message {
            ToGate::Entry { entry } => {
                let entries = locked(&self.transcript).read(&entry, &self.tools);
                entries.into_iter().for_each(|entry| self.gate.record(entry));
            }
            ToGate::BranchChanged => {
                *locked(&self.transcript) = Transcript::new(self.start.is_subagent);
                self.gate.forget_conversation();
            }
            ToGate::Message { calls, state } => self.open_batch(calls, &state).await,
            ToGate::ToolCall { id, call, parent, state } => self.present(id, call, parent, &state),
            ToGate::NotRun { call } => self.calls.withdraw(&call),
            ToGate::TurnEnd => self.calls.close().await,
            ToGate::Aborted => self.calls.cancel(),
            ToGate::Settled => {
                self.calls.close().await;
                self.screen.end_run();
                self.gate.reset_breaker().await;
            }
            ToGate::Input { source } if source != "extension" => self.gate.reset_breaker().await,
            ToGate::Command { id, text, state } => {
                let session = self.clone();
                let command = tokio::spawn(async move { session.command(&text, &state).await });
                let link = self.link.clone();
                // Pi waits for this, even if the command panics.
                tokio::spawn(async move { (command.await, link.send(FromGate::Done { id })) });
            }
            ToGate::Answer { id, value, error } => self.link.answer(id, error.map_or(Ok(value), Err)),
            ToGate::Input { .. } | ToGate::Hello { .. } | ToGate::Ping => {}
        }
    }

    pub(crate) fn situation(self: &Arc<Self>, state: &State) -> Situation {
        let trust = &self.start.trust;
        let mut situation = Situation::default();
        // Pi's stand-in when it has no model at all.
        let model = state.model.clone().filter(|(provider, id)| provider != "unknown" || id != "unknown");
        situation.session_model = model.map(|(provider, id)| ModelId { provider, id });
        situation.session_thinking = state.thinking.as_deref().and_then(|level| level.parse().ok());
        situation.project_trusted = trust.flag && (trust.pi_had_to_ask || trust.saved || trust.by_option);
        if self.start.has_ui {
            situation.asking = Asking::Person(Arc::new(Prompter(self.clone())));
        }
        situation
    }

    pub(crate) async fn remember(&self) {
        let had_rules = self.gate.rules().await.is_ok_and(|rules| !rules.is_empty());
        let memo = serde_json::json!(Memo { rule_ids_issued: self.gate.rule_ids_issued(), had_rules });
        self.link.send(FromGate::Remember { memo });
    }
}

fn workspace(start: &Start) -> io::Result<Workspace> {
    let mut workspace = interlock_gate::process_workspace(Some(Path::new(&start.cwd)))?;
    // An option can move the folder without setting the variable.
    workspace.variables.insert("PI_CODING_AGENT_DIR".to_owned(), start.agent_dir.clone());
    PiTools::protect(&mut workspace);
    workspace.gate_paths.extend(start.own_paths.iter().map(Into::into));
    let sessions =
        start.session_dir.iter().filter(|folder| !folder.is_empty()).map(|folder| workspace.absolute(folder));
    let sessions = sessions
        .filter(|folder| !workspace.cwd.starts_with(folder))
        .map(|folder| (folder, ".pi/agent/sessions".to_owned()));
    workspace.relocated.extend(sessions.collect::<Vec<_>>());
    Ok(workspace)
}
