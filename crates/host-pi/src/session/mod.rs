//! One Pi session: what Pi said at its start, and what the steps of a call share.

mod approval;
pub(crate) mod greeting;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use interlock_gate::{Asking, Breaker, Config, Gate, Options, Situation};
use interlock_types::model::ModelId;
use interlock_types::{Route, Workspace};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::pi::models::PiModels;
use crate::pi::tools::PiTools;
use crate::pipe::link::Link;
use crate::pipe::wire::{Call, FromGate, Level, Start, State};
use crate::session::approval::Prompter;
use crate::ui::screen::Screen;

pub(crate) struct Session {
    pub(crate) gate: Gate,
    pub(crate) link: Link,
    pub(crate) screen: Arc<Screen>,
    pub(crate) start: Start,
    pub(crate) tools: PiTools,
    pub(crate) bypassed: AtomicBool,
    /// Set when the person has denied a call and asked for the run to stop, until Pi is told.
    pub(crate) wants_stop: AtomicBool,
    /// The start of each of the person's messages on this branch, with its time.
    pub(crate) messages: Mutex<Vec<(SystemTime, String)>>,
    /// As last sent.
    memo: Mutex<Memo>,
}

/// What the extension keeps for the next process. It holds no rule's text.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Memo {
    rule_ids_issued: u64,
    had_rules: bool,
    breaker: Breaker,
}

/// Runs work that touches the disk off the runtime's thread.
pub(crate) async fn on_disk<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())
}

impl Session {
    pub(crate) async fn start(link: Link, start: Start, state: &State) -> io::Result<Arc<Self>> {
        let workspace = workspace(&start)?;
        let memo = Memo::deserialize(&start.memo).unwrap_or_default();
        let screen = Arc::new(Screen::new(link.clone(), start.mode == "tui", start.has_ui));
        let tools = PiTools::new(&workspace);
        let mut options = Options::new(workspace, Arc::new(PiModels(link.clone())));
        let shown = screen.clone();
        options.notify = Arc::new(move |notice| shown.show_notice(notice));
        options.rule_ids_issued = memo.rule_ids_issued;
        options.breaker = memo.breaker.clone();
        options.checkpoints = true;
        (options.sandbox_program, options.session) = (std::env::current_exe().ok(), start.session_id.clone());
        options.host = "pi".to_owned();
        let session = Arc::new(Self {
            gate: Gate::start(options).await.map_err(io::Error::other)?,
            bypassed: AtomicBool::new(false),
            wants_stop: AtomicBool::new(false),
            messages: Mutex::default(),
            memo: Mutex::new(memo.clone()),
            link,
            screen,
            start,
            tools,
        });
        if memo.had_rules {
            let why = if session.start.restarted { "restarted" } else { "was reloaded" };
            let text =
                format!("Interlock {why}, so its session rules are gone. /interlock permissions keeps rules for good.");
            session.screen.notify(Level::Warning, &text);
        }
        session.remember_rules().await;
        session.greet(state).await.map_err(io::Error::other)?;
        if let Some(text) = session.gate.put_back_unjudged(&session.situation(state)).await {
            session.link.send(FromGate::TellAgent { text });
        }
        // Tried now, so that the first command need not wait for it.
        let (early, state) = (session.clone(), state.clone());
        tokio::spawn(
            async move { tokio::join!(early.gate.prepare_masks(early.situation(&state)), early.sandbox(&state)) },
        );
        Ok(session)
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
            situation.asking = Asking::Person(Arc::new(Prompter(self.clone(), state.clone())));
        }
        situation
    }

    pub(crate) async fn config(self: &Arc<Self>, state: &State) -> Result<Arc<Config>, String> {
        self.gate.load_config(&self.situation(state)).await.map_err(|fault| fault.to_string())
    }

    /// Why one of two commands that are usually proven is not, for each.
    pub(crate) async fn proof_obstacles(self: &Arc<Self>, state: &State) -> Result<[Option<String>; 2], String> {
        let config = self.config(state).await?;
        let calls = ["true", "git status"].map(|command| {
            let (input, source) = (serde_json::json!({ "command": command }), state.shell_source.clone());
            self.tools
                .describe_live(
                    Call { id: String::new(), tool: "bash".to_owned(), input, source, read_only: false },
                    state,
                )
                .call
        });
        let why_not = move |call| {
            let findings = config.classify(&call, &[]);
            (findings.route != Route::Proven).then(|| findings.reasons.join("; "))
        };
        on_disk(move || calls.map(why_not)).await
    }

    /// What confines this session's commands, or why nothing does.
    pub(crate) async fn sandbox(self: &Arc<Self>, state: &State) -> Result<String, String> {
        let description = self.gate.sandbox_status(&self.situation(state)).await.map_err(|why| why.to_string())?;
        match self.proof_obstacles(state).await? {
            [Some(why), _] => Err(format!("proofs are off: {why}")),
            _ => Ok(description),
        }
    }

    pub(crate) async fn remember_rules(&self) {
        // The count goes out first, since this process may die while it waits for the list.
        self.remember();
        let had_rules = self.gate.rules().await.is_ok_and(|rules| !rules.is_empty());
        self.send_memo(Some(had_rules));
    }

    pub(crate) fn remember(&self) {
        self.send_memo(None);
    }

    fn send_memo(&self, had_rules: Option<bool>) {
        let sent = &mut *self.memo.lock();
        let had_rules = had_rules.unwrap_or(sent.had_rules);
        let memo = Memo { rule_ids_issued: self.gate.rule_ids_issued(), had_rules, breaker: self.gate.breaker() };
        if memo != *sent {
            self.link.send(FromGate::Remember { memo: serde_json::json!(memo) });
            *sent = memo;
        }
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
