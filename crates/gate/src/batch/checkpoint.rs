//! Records the project before a batch's calls can change it, and again when they have finished.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use interlock_checkpoint::{Ending, Extent, Footprint, Id, Opening, Record};
use interlock_confine::Snapshot;
use interlock_types::{Action, ToolCall};
use tokio::time::timeout;

use super::Inner;
use super::slots::only_reads;
use crate::host::fault::off_runtime;
use crate::state::renamed;
use crate::undo::recorder::{Recorder, save_end, tidy};
use crate::{Config, Outcome};

/// A record older than this is taken again, since the person may have edited something meanwhile.
const FRESH_FOR: Duration = Duration::from_millis(30);

/// How long the last record waits for changes to be put back, once nobody is left to judge them.
const JUDGING_TIME: Duration = Duration::from_secs(5);

/// How many of the files that a command names are looked for in the folders that a record leaves out.
const MOST_NAMED_FILES: usize = 8;

/// By root, and by whether the files are named. Named files get a record of their own, since a whole one may leave
/// their folder out, or fail.
type Extents = BTreeMap<(PathBuf, bool), Extent>;

/// One batch's entry in the project's history. Its methods block.
#[derive(Default)]
pub(super) struct Checkpoint {
    id: Option<Id>,
    /// The calls that can change the project.
    opening: Opening,
    /// Those that have not finished.
    running: Vec<Arc<ToolCall>>,
    /// What was recorded before they started, and when.
    before: Option<(Extents, Instant, Arc<Config>)>,
}

fn widen(extents: &mut Extents, root: PathBuf, paths: Option<Vec<PathBuf>>) {
    let paths =
        paths.map(|paths| paths.iter().map(|path| interlock_checkpoint::as_on_disk(&root, path)).collect::<Vec<_>>());
    let key = (root, paths.is_some());
    let extent = extents.entry(key).or_insert(paths.as_ref().map_or(Extent::Whole, |_| Extent::Paths(Vec::new())));
    if let Extent::Paths(known) = extent {
        known.extend(paths.into_iter().flatten());
        known.sort();
        known.dedup();
    }
}

fn whole_roots(extents: &Extents) -> impl Iterator<Item = &PathBuf> {
    extents.iter().filter(|(_, extent)| **extent == Extent::Whole).map(|((root, _), _)| root)
}

fn label(call: &ToolCall) -> String {
    let subject = crate::AuditEntry::subject_of(call);
    if call.shell_command().is_some() { subject } else { format!("{} {subject}", call.tool) }
}

/// A root that can't be recorded costs only itself.
fn record_each(config: &Config, extents: &Extents, recorder: &Recorder, snapshot: &mut Snapshot) -> Vec<Record> {
    extents.iter().filter_map(|((root, _), extent)| recorder.record(snapshot, config, root, extent).ok()).collect()
}

impl Checkpoint {
    fn start(&mut self, inner: &Inner, config: Arc<Config>, calls: &[Arc<ToolCall>]) -> io::Result<()> {
        let recorder = &inner.gate.0.recorder;
        let Some(history) = config.history() else { return Ok(()) };
        let are_all_held = self.running.iter().all(|running| calls.contains(running));
        let known = self.before.as_ref().map(|(extents, ..)| extents.clone()).unwrap_or_default();
        let (mut extents, commands_known) = (known.clone(), self.opening.commands.len());
        for call in calls
            .iter()
            .filter(|call| !self.running.iter().any(|running| Arc::ptr_eq(running, call)))
            .collect::<Vec<_>>()
        {
            let mut roots = config.classifier.may_change(call);
            // What a nested call does is part of its parent's batch.
            roots.retain(|(root, _)| inner.situation.parent_call.is_none() || !recorder.covered.lock().contains(root));
            if !roots.is_empty() {
                self.running.push(call.clone());
                let course = config.classifier.course(call);
                self.opening.commands.push(label(call));
                self.opening.moves.extend(course.moves);
                self.opening.sources.extend(course.sources);
                let (is_confined, touched) = (inner.life.lock().is_confined(call), &mut *inner.touched.lock());
                // Nothing outlives a confined command.
                self.opening.has_background |= course.has_background && !is_confined;
                for (root, paths) in &roots {
                    match paths {
                        _ if is_confined => touched.awaited.push(call.id.clone()),
                        Some(paths) => paths.iter().for_each(|path| touched.footprint.include(&root.join(path))),
                        None => touched.footprint = Footprint::blind(),
                    }
                }
                for (root, _) in roots.iter().filter(|(_, paths)| paths.is_none()) {
                    let files = course.overwritten.iter().filter_map(|file| file.strip_prefix(root).ok());
                    let files = files.filter(|file| file.iter().count() > 1).take(MOST_NAMED_FILES);
                    for file in files.filter(|file| !config.store().uncovered(root, file).is_empty()) {
                        widen(&mut extents, root.clone(), Some(vec![file.to_owned()]));
                    }
                }
            }
            roots.into_iter().for_each(|(root, paths)| widen(&mut extents, root, paths));
        }
        let is_old =
            |(_, taken, _): &(_, Instant, _)| taken.elapsed() > FRESH_FOR || Some(*taken) < inner.life.lock().last_wait;
        let is_stale = are_all_held && self.before.as_ref().is_some_and(is_old);
        if extents == known && !is_stale {
            let renamed = self.id.filter(|_| self.opening.commands.len() > commands_known);
            return renamed.map_or(Ok(()), |id| history.extend(id, &self.opening));
        }
        // Calls that are really running have made changes, which a new "before" would hide.
        if let Some(id) = self.id.filter(|_| !are_all_held) {
            history.finish(id, &inner.ending())?;
            inner.life.lock().snapshot = None;
        }
        let before = inner.with_snapshot(|snapshot| record_each(&config, &extents, recorder, snapshot));
        if before.is_empty() {
            return Ok(());
        }
        match self.id {
            Some(id) => history.resume(id, &self.opening, before)?,
            None => {
                self.opening.key.clone_from(&inner.situation.checkpoint_key);
                (self.opening.mark, self.opening.session) = (inner.mark.get().cloned(), recorder.session.clone());
                self.id = Some(history.begin(&self.opening, before)?);
                config.classifier.project().inspect(|project| renamed::note(config.workspace(), project));
            }
        }
        self.uncover(recorder);
        if inner.situation.parent_call.is_none() {
            recorder.covered.lock().extend(whole_roots(&extents).cloned());
            *recorder.covering_mark.lock() = inner.mark.get().cloned();
        }
        self.before = Some((extents, Instant::now(), config));
        Ok(())
    }

    /// Gives the config that the batch was recorded under, if this was its last call.
    fn finish(&mut self, inner: &Inner, call: &Arc<ToolCall>) -> Option<Arc<Config>> {
        let recorder = &inner.gate.0.recorder;
        self.running.retain(|running| !Arc::ptr_eq(running, call));
        if !self.running.is_empty() {
            return None;
        }
        self.uncover(recorder);
        let (extents, _, config) = self.before.take()?;
        let snapshot = Snapshot::resume(None, &inner.gate.0.confiner.scheduler);
        let saved = save_end(&config.history()?, self.id?, &inner.ending());
        let mut records = saved.as_ref().map(|(batch, _)| batch.last_records()).unwrap_or_default();
        records.retain(|it| whole_roots(&extents).any(|root| root == it.root()) && config.store().is_large(it.root()));
        *recorder.latest.lock() = Some(snapshot.with(records));
        if let (Ok((batch, _)), true) = (&saved, inner.life.lock().has_unreviewed_change) {
            recorder.note_unreviewed(batch);
        }
        recorder.report(saved.map(|(_, loss)| loss));
        Some(config)
    }

    fn uncover(&self, recorder: &Recorder) {
        if let Some((extents, ..)) = &self.before {
            recorder.covered.lock().retain(|root| whole_roots(extents).all(|whole| whole != root));
        }
    }
}

fn new_mark() -> String {
    static ISSUED: AtomicU64 = AtomicU64::new(0);
    let (now, count) = (jiff::Timestamp::now().as_microsecond(), ISSUED.fetch_add(1, Ordering::Relaxed));
    format!("{now:x}-{:x}-{count:x}", std::process::id())
}

impl Inner {
    /// Records through the batch's snapshot, which passes from a call's decision to its start and on to its sandbox.
    pub(super) fn with_snapshot<T>(&self, record: impl FnOnce(&mut Snapshot) -> T) -> T {
        let earlier = self.life.lock().snapshot.take();
        let mut snapshot = Snapshot::resume(earlier, &self.gate.0.confiner.scheduler);
        let recorded = record(&mut snapshot);
        self.life.lock().snapshot = Some(snapshot);
        recorded
    }

    /// Waits for earlier batches' last records. One that ends only now is as fresh as a new one would be.
    pub(super) async fn catch_up(&self) {
        let recorder = &self.gate.0.recorder;
        if recorder.caught_up().await {
            let (latest, life) = (recorder.latest.lock().take(), &mut *self.life.lock());
            life.snapshot = latest.filter(|_| life.last_wait.is_none());
        }
    }

    fn ending(&self) -> Ending {
        let touched = self.touched.lock();
        Ending { footprint: touched.awaited.is_empty().then(|| touched.footprint.clone()), ran_for: None }
    }

    /// The mark of the checkpoint that will hold what this call changes, if one may.
    pub(super) fn mark_for(&self, outcome: &Outcome, config: &Config) -> Option<String> {
        let recorder = &self.gate.0.recorder;
        let may_change =
            outcome.decision.action() != Action::Deny && !only_reads(&outcome.call, outcome.findings.as_ref()?);
        if !may_change || !recorder.is_on(config) || self.is_judging() {
            return None;
        }
        if self.situation.parent_call.is_some() && !recorder.covered.lock().is_empty() {
            return recorder.covering_mark.lock().clone();
        }
        Some(self.mark.get_or_init(new_mark).clone())
    }

    /// Fills the store while a review is under way, so that the record that counts has little left to read.
    pub(super) fn record_early(&self, config: &Arc<Config>, calls: Arc<[Arc<ToolCall>]>) {
        let (gate, config) = (self.gate.clone(), config.clone());
        if gate.0.recorder.is_on(&config) && !self.is_judging() && !self.has_recorded_early.swap(true, Ordering::SeqCst)
        {
            let saving = gate.0.recorder.start_saving();
            tokio::task::spawn_blocking(move || {
                let mut extents = Extents::new();
                let roots = calls.iter().flat_map(|call| config.classifier.may_change(call));
                roots.for_each(|(root, paths)| widen(&mut extents, root, paths));
                extents.retain(|(root, are_named), _| !are_named && !gate.0.recorder.covered.lock().contains(root));
                record_each(
                    &config,
                    &extents,
                    &gate.0.recorder,
                    &mut Snapshot::resume(None, &gate.0.confiner.scheduler),
                );
                drop(saving);
            });
        }
    }

    /// Tells whether that went without a fault.
    pub(super) async fn record_start(self: &Arc<Self>, calls: Vec<Arc<ToolCall>>) -> bool {
        let recorder = &self.gate.0.recorder;
        if calls.is_empty() || !recorder.is_wanted() {
            return true;
        }
        self.catch_up().await;
        let this = self.clone();
        let recorded = off_runtime("recording", move || {
            let config = this.gate.config(&this.situation);
            if config.settings.checkpoints { this.checkpoint.lock().start(&this, config, &calls) } else { Ok(()) }
        });
        recorded.await.map_err(io::Error::other).flatten().inspect_err(|error| recorder.warn(error)).is_ok()
    }

    /// The host does not wait for this. The next batch that can change the project does.
    pub(super) fn record_end(self: &Arc<Self>, call: Arc<ToolCall>) {
        if self.gate.0.recorder.is_wanted() {
            let (this, saving) = (self.clone(), self.gate.0.recorder.start_saving());
            let is_last = self.life.lock().unfinished().is_empty();
            let is_unjudged = is_last && self.touched.lock().awaited.contains(&call.id);
            let runtime = tokio::runtime::Handle::current();
            tokio::task::spawn_blocking(move || {
                if is_unjudged {
                    // The host went away. Only the judging tells the command's changes from the person's.
                    let _ =
                        runtime.block_on(async { timeout(JUDGING_TIME, this.gate.0.confiner.scheduler.quiet()).await });
                }
                let config = this.checkpoint.lock().finish(&this, &call);
                drop(saving);
                config.inspect(|config| tidy(config));
            });
        }
    }
}
