//! What a gate's batches share of recording: its order, and the warning when it fails.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use interlock_checkpoint::{Batch, Ending, Extent, History, Id, Record, Subject};
use interlock_confine::Snapshot;
use interlock_types::ToolCall;
use interlock_types::text::one_line;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::text;
use crate::host::notice::Notify;
use crate::{Config, Notice, state_folder};

const QUIET_FOR: Duration = Duration::from_secs(60 * 60);
const REMEMBERED_PATHS: usize = 2_000;

pub(crate) struct Recorder {
    host_reports_calls: bool,
    pub(crate) session: Option<String>,
    /// How many batches have finished and are still being recorded.
    unsaved: watch::Sender<usize>,
    /// The roots that running batches have recorded whole.
    pub(crate) covered: Mutex<Vec<PathBuf>>,
    /// The mark of the latest such batch, which the calls nested in it share.
    pub(crate) covering_mark: Mutex<Option<String>>,
    /// How the latest batch left the large roots, for a batch that had to wait for that anyway.
    pub(crate) latest: Mutex<Option<Snapshot>>,
    /// The paths that unreviewed calls changed, newest first.
    unreviewed: Mutex<Vec<PathBuf>>,
    is_failing: AtomicBool,
    notify: Notify,
}

/// Holds later batches back until it is dropped, so that their changes are not taken for an earlier one's.
pub(crate) struct Saving(watch::Sender<usize>);

impl Drop for Saving {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Recorder {
    pub(crate) fn new(host_reports_calls: bool, session: Option<String>, notify: Notify) -> Self {
        let (unsaved, covered, covering_mark, latest, unreviewed, is_failing) = Default::default();
        Self { host_reports_calls, session, unsaved, covered, covering_mark, latest, unreviewed, is_failing, notify }
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.host_reports_calls
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::SeqCst)
    }

    pub(crate) fn is_on(&self, config: &Config) -> bool {
        self.host_reports_calls && config.settings.checkpoints
    }

    /// This blocks.
    pub(crate) fn record(
        &self,
        snapshot: &mut Snapshot,
        config: &Config,
        root: &Path,
        extent: &Extent,
    ) -> io::Result<Record> {
        snapshot.record(config.store(), root, extent).inspect_err(|error| self.warn(error))
    }

    pub(crate) fn note_unreviewed(&self, batch: &Batch) {
        let paths = batch
            .changes
            .iter()
            .filter_map(|it| if let Subject::Path(path) = &it.subject { Some(path.clone()) } else { None });
        let (paths, known): (Vec<_>, _) = (paths.take(REMEMBERED_PATHS / 4).collect(), &mut *self.unreviewed.lock());
        known.retain(|path| !paths.contains(path));
        known.splice(..0, paths);
        known.truncate(REMEMBERED_PATHS);
    }

    /// Their names, starting with those that the call or its facts mention.
    pub(crate) fn unreviewed_changes(&self, config: &Config, call: &ToolCall, facts: &[String]) -> Vec<String> {
        let mentioned = format!("{} {}", call.input, facts.join(" "));
        let mut names: Vec<_> =
            self.unreviewed.lock().iter().filter(|path| path.is_file()).map(|path| config.context.show(path)).collect();
        names.sort_by_key(|name| !mentioned.contains(name.rsplit('/').next().unwrap_or(name)));
        names
    }

    pub(crate) fn start_saving(&self) -> Saving {
        self.unsaved.send_modify(|count| *count += 1);
        Saving(self.unsaved.clone())
    }

    /// Tells whether that took a wait.
    pub(crate) async fn caught_up(&self) -> bool {
        let is_behind = *self.unsaved.borrow() > 0;
        // It can't fail while `self` holds the sender.
        drop(self.unsaved.subscribe().wait_for(|count| *count == 0).await);
        is_behind
    }

    /// A failure never stops a decision. The person is told once, until a whole batch is recorded again.
    pub(crate) fn warn(&self, error: &io::Error) {
        if !self.is_failing.swap(true, Ordering::SeqCst) {
            (self.notify)(Notice::Unrecorded(unrecorded(error)));
        }
    }

    pub(crate) fn report(&self, saved: io::Result<Option<String>>) {
        match saved {
            Err(error) => self.warn(&error),
            Ok(loss) => {
                self.is_failing.store(false, Ordering::SeqCst);
                loss.into_iter().for_each(|line| (self.notify)(Notice::WorkLost(line)));
            }
        }
    }
}

fn unrecorded(error: &io::Error) -> String {
    format!("changes can't be undone for now, because no checkpoint could be saved: {}", one_line(&error.to_string()))
}

/// Records the end of a batch, and gives the line about any work that it destroyed. This blocks.
pub(crate) fn save_end(history: &History, id: Id, ending: &Ending) -> io::Result<(Batch, Option<String>)> {
    let batch = history.finish(id, ending)?;
    let loss = text::loss(id, &history.losses(&batch)?, &history.lost_for_good(&batch));
    if loss.is_some() {
        history.flush()?;
    }
    Ok((batch, loss))
}

/// Keeps the store within its bounds. This blocks, now and then for seconds.
pub fn tidy(config: &Config) {
    if let Err(error) = config.store().tidy() {
        tracing::warn!(%error, "old checkpoints were not removed");
    }
}

/// Finishes the batch that another process began under `key`, and gives what to tell the person. This blocks.
///
/// With `ran_for`, what changed before the call really began, as during a prompt, is left out of the batch.
pub fn finish_batch(config: &Config, key: &str, ran_for: Option<Duration>) -> Vec<String> {
    let Some(history) = config.history().filter(|_| config.settings.checkpoints) else { return Vec::new() };
    let saved = history.find_open(key).and_then(|id| {
        id.map_or(Ok(None), |id| {
            save_end(&history, id, &Ending { ran_for, ..Ending::default() })
                .inspect(|_| tidy(config))
                .map(|(_, loss)| loss)
        })
    });
    saved.unwrap_or_else(|error| is_due_to_warn(config).then(|| unrecorded(&error))).into_iter().collect()
}

/// For hosts that start a process for each call: whether no other has warned of a failed checkpoint lately.
pub fn is_due_to_warn(config: &Config) -> bool {
    let mark = state_folder(config.workspace()).join("checkpoint-warning");
    let age = mark.symlink_metadata().and_then(|mark| mark.modified()).ok().and_then(|time| time.elapsed().ok());
    let is_due = age.is_none_or(|age| age > QUIET_FOR);
    if is_due {
        // If the mark can't be made either, every process warns.
        drop(std::fs::remove_file(&mark));
        drop(std::fs::File::create_new(&mark));
    }
    is_due
}
