//! The audit log: one JSON line for each decision, in the state folder. `docs/audit-log.md` gives the format.

mod entry;
mod file;
pub mod filter;
mod redact;
pub mod stats;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use interlock_types::text::shorten;
use parking_lot::Mutex;

pub use self::entry::AuditEntry;
pub use self::file::{AuditLog, Records};
use crate::host::fault::off_runtime;
use crate::host::notice::Notify;
use crate::{Config, Gate, Notice, Outcome};

const SESSION_CHARS: usize = 200;

/// Writes one gate's decisions.
pub(crate) struct Logger {
    /// Absent for a dry run.
    host: Option<String>,
    session: Option<String>,
    /// Kept while the gate is bypassed, so that the end is logged wherever the start was.
    bypassed_under: Mutex<Option<Arc<Config>>>,
    is_failing: AtomicBool,
    notify: Notify,
}

impl Logger {
    pub(crate) fn new(host: Option<String>, session: Option<String>, notify: Notify) -> Self {
        let session = session.filter(|id| !id.is_empty()).map(|id| shorten(&id, SESSION_CHARS).into_owned());
        Self { host, session, bypassed_under: Mutex::default(), is_failing: AtomicBool::new(false), notify }
    }

    /// `batch` is the mark of the checkpoint that will hold the call's changes.
    pub(crate) async fn log(&self, outcome: &Outcome, batch: Option<String>, config: &Config) {
        self.write(config, |host| AuditEntry { batch, ..AuditEntry::new(outcome, host, config.workspace()) }).await;
    }

    /// A log that can't be written never stops a decision. The person is told once, until it works again.
    async fn write(&self, config: &Config, record: impl FnOnce(&str) -> AuditEntry) {
        let Some(host) = self.host.as_deref().filter(|_| config.settings.audit_log) else { return };
        let project = config.classifier.project().map(|root| root.to_string_lossy().into_owned());
        let record = AuditEntry { session: self.session.clone(), project, ..record(host) };
        let log = AuditLog::new(config.workspace());
        let path = config.workspace().show(&log.path());
        let written =
            off_runtime("writing", move || log.append(&record)).await.map_err(std::io::Error::other).flatten();
        let was_failing = self.is_failing.swap(written.is_err(), Ordering::SeqCst);
        if let (Err(error), false) = (written, was_failing) {
            let text = format!("decisions are not being logged, because {path} can't be written: {error}");
            (self.notify)(Notice::Warning(text));
        }
    }
}

impl Gate {
    /// Logs that the host lets calls run unchecked from now on, unless it already did.
    pub async fn log_bypass(&self, config: Arc<Config>) {
        let logger = &self.0.logger;
        let is_new = logger.bypassed_under.lock().replace(config.clone()).is_none();
        if is_new {
            logger.write(&config, |host| AuditEntry::of_bypass("on", "person", host, config.workspace())).await;
        }
    }

    /// Logs the end of a bypass, if there is one. `by` is `person` or `session`.
    pub async fn log_bypass_end(&self, by: &str) {
        let logger = &self.0.logger;
        let Some(config) = logger.bypassed_under.lock().take() else { return };
        logger.write(&config, |host| AuditEntry::of_bypass("off", by, host, config.workspace())).await;
    }
}
