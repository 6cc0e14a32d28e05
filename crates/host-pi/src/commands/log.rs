//! `/interlock log`.

use std::sync::Arc;

use interlock_gate::{AuditEntry, AuditLog, Config};

use super::{Shown, on_disk};

const SHOWN: usize = 15;
const LEAST_SUBJECT_CHARS: usize = 20;

pub(super) async fn recent(config: Arc<Config>, columns: Option<usize>) -> Shown {
    let (log, cwd) = (AuditLog::new(config.workspace()), config.workspace().cwd.to_string());
    let workspace = config.workspace().clone();
    let path = config.workspace().show(&log.path());
    // Calls outside the review scope would crowd out the rest.
    let wanted = move |record: &AuditEntry| record.cwd == cwd && record.by != "scope";
    let read = on_disk(move || {
        let mut found = log.read_last(SHOWN, wanted)?;
        found.find_checkpoints(&workspace);
        std::io::Result::Ok(found)
    })
    .await?;
    let records = read.map_err(|error| format!("could not read {path}: {error}"))?.records;
    let line = |record: &AuditEntry| fitted(record, columns.unwrap_or(120));
    let title = match (config.settings.audit_log, records.is_empty()) {
        (false, _) => "Interlock is not logging decisions, since auditLog is false.".to_owned(),
        (true, true) => format!("Interlock has logged no call in scope for this folder in {path}."),
        (true, false) => format!("Interlock's latest decisions in this folder, from {path}:"),
    };
    Ok([title].into_iter().chain(records.iter().map(line)).collect::<Vec<_>>().join("\n"))
}

/// On a narrow screen the notes give way to the subject.
fn fitted(record: &AuditEntry, columns: usize) -> String {
    // Pi leaves a margin on each side, and a shortened subject ends in an ellipsis.
    let room = |record: &AuditEntry| columns.saturating_sub(record.line(0).chars().count() + 2);
    let mut record = record.clone();
    if room(&record) < record.subject.chars().count().min(LEAST_SUBJECT_CHARS) {
        (record.permission, record.confined, record.unconfined, record.checkpoint) = (None, None, None, None);
    }
    record.line(room(&record).max(LEAST_SUBJECT_CHARS))
}
