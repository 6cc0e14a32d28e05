//! What a gate is started with.

use std::path::PathBuf;
use std::sync::Arc;

use interlock_types::Workspace;
use interlock_types::model::ModelClient;

use crate::{Breaker, Notice};

/// What a gate is started with.
pub struct Options {
    /// Where the agent works.
    pub workspace: Workspace,
    /// How models are reached.
    pub models: Arc<dyn ModelClient>,
    /// Called with each notice for the person. It must not block.
    pub notify: Arc<dyn Fn(Notice) + Send + Sync>,
    /// How many rule ids an earlier gate of the same session handed out.
    pub rule_ids_issued: u64,
    /// Whether the circuit breaker starts open, for a host that keeps it between processes.
    pub breaker_open: bool,
    /// What [`Gate::breaker`](crate::Gate::breaker) last gave for an earlier gate of the same run.
    pub breaker: Breaker,
    /// The host's name in the audit log.
    pub host: String,
    /// Whether `reviewInHooks` applies.
    pub is_hook: bool,
    /// Whether decisions go to the audit log, if the settings ask for one. A dry run switches this off.
    pub audited: bool,
    /// Whether the project is recorded around calls that can change it, if the settings ask for that. A host that sets
    /// this tells each [`Batch`](crate::Batch) when its calls start and finish.
    pub checkpoints: bool,
    /// The `interlock` binary, for a host that runs each allowed command as `Batch::wrapper` says. With it, and with
    /// `checkpoints`, ordinary commands run in the sandbox with no model.
    pub sandbox_program: Option<PathBuf>,
    /// The session's name in the audit log, under which a later gate also finds its temp files again.
    pub session: Option<String>,
}

impl Options {
    /// Options that show no notices.
    pub fn new(workspace: Workspace, models: Arc<dyn ModelClient>) -> Self {
        Self {
            workspace,
            models,
            notify: Arc::new(drop),
            rule_ids_issued: 0,
            breaker_open: false,
            breaker: Breaker::default(),
            host: "library".to_owned(),
            is_hook: false,
            audited: true,
            checkpoints: false,
            sandbox_program: None,
            session: None,
        }
    }

    /// The same, reaching models over HTTP with keys from the workspace's variables.
    pub fn over_http(workspace: Workspace) -> Self {
        let models = Arc::new(interlock_reviewer::HttpModels::for_workspace(&workspace));
        Self::new(workspace, models)
    }
}
