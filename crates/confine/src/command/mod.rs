//! One confined command, from its wrapper's call until its effects are judged.

pub(crate) mod permit;
pub(crate) mod requests;
pub(crate) mod scheduler;
mod socket;
mod supervisor;
pub(crate) mod turn;
pub(crate) mod wrapper;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use interlock_checkpoint::{Extent, Record};
use interlock_types::text::listed;
use interlock_types::{GitWork, Right, Rights, ToolCall};
use tokio_util::sync::CancellationToken;

use self::scheduler::WriteScope;
use self::socket::Connection;
use self::turn::Turn;
use self::wrapper::{Order, Outcome, Report};
use crate::changes::{self, Group, Member};
use crate::error::off_runtime;
use crate::git::StandIn;
use crate::terms::lease::Lease;
use crate::terms::{Layout, Site, lay_out};
use crate::{Authority, Confiner, Context, Error, Notice, Snapshot, delivery, note};

/// For a sandbox that can't be named, and dies with its wrapper or its gate.
const DYING_TIME: Duration = Duration::from_millis(200);
const TURN_POLL: Duration = Duration::from_millis(20);

/// A command that policy has granted the sandbox.
#[derive(Clone)]
pub struct Command {
    /// The exact call.
    pub call: Arc<ToolCall>,
    /// Its text as it may be stored and shown, with no secret in it.
    pub label: String,
    /// What it was granted, beside the standing rights.
    pub rights: Rights,
    /// What its git commands account for, if it may change the repository.
    pub git: Option<GitWork>,
    /// If not, a sensitive file that it was given to write is not judged again.
    pub runs_project_code: bool,
    /// Whether it is a search, which passes over private files with no request.
    pub passes_over: bool,
    /// Whether only the hooks that it starts are confined.
    pub is_hook: bool,
    /// The ids of the calls that wait for this one.
    pub ancestors: Vec<String>,
    /// Ends it.
    pub abort: CancellationToken,
    /// Answers for it.
    pub authority: Arc<dyn Authority>,
}

/// A command whose wrapper has called.
struct Run {
    command: Command,
    confiner: Arc<Confiner>,
    context: Arc<Context>,
    scope: WriteScope,
}

/// What a command holds until its effects are settled.
struct Prepared {
    layout: Layout,
    traces: PathBuf,
    _lease: Lease,
}

impl Command {
    /// Gives what the agent should be told.
    async fn run(
        self,
        confiner: Arc<Confiner>,
        wrapper: Connection,
        variables: BTreeMap<String, String>,
    ) -> Vec<String> {
        match off_runtime(move || Run::new(self, confiner)).await {
            Ok(run) => Arc::new(run).run(wrapper, variables).await,
            Err(_) => Vec::new(),
        }
    }
}

impl Run {
    fn new(command: Command, confiner: Arc<Confiner>) -> Self {
        let context = command.authority.context();
        let mut roots: Vec<PathBuf> = context.classifier.may_change(&command.call).into_iter().map(|it| it.0).collect();
        if roots.is_empty() {
            roots.extend(context.classifier.project().map(Into::into));
        }
        let rights =
            command.rights.iter().filter(|it| matches!(it, Right::Write(_) | Right::Dependencies)).cloned().collect();
        Self { scope: WriteScope { roots, writes_git: command.git.is_some(), rights }, command, confiner, context }
    }

    async fn run(self: Arc<Self>, mut wrapper: Connection, variables: BTreeMap<String, String>) -> Vec<String> {
        let (scheduler, abort, mut notes) = (&self.confiner.scheduler, &self.command.abort, Vec::new());
        let waiting = scheduler.wait_with(self.command.ancestors.clone());
        let running = tokio::select! {
            running = scheduler.enter_confined(&self.scope) => running,
            // A wrapper says nothing while it waits, so this is its death.
            _ = wrapper.receive::<Report>() => return vec![note::NEVER_STARTED.to_owned()],
            () = abort.cancelled() => return notes,
        };
        drop(waiting);
        // Taken last, since a sibling that was waited for may itself be another session.
        let turn = tokio::select! {
            turn = self.wait_for_turn() => turn,
            _ = wrapper.receive::<Report>() => Err(Error::Cancelled),
            () = abort.cancelled() => Err(Error::Cancelled),
        };
        match turn.clone() {
            Ok(turn) => notes.extend(self.blocking(move |run| run.recover(&turn)).await.unwrap_or_default()),
            Err(Error::Cancelled) => notes.push(note::NEVER_STARTED.to_owned()),
            Err(_) => {}
        }
        let prepared = async {
            turn.clone()?;
            let sandbox = self.confiner.sandbox(&self.context).await?;
            Ok::<_, Error>((sandbox, self.blocking(move |run| run.prepare(&variables)).await??))
        };
        let (prepared, mut wrapper, mut has_finished) = (prepared.await, Some(wrapper), false);
        match &prepared {
            Err(error) => {
                if let Some(mut wrapper) = wrapper.take() {
                    drop(wrapper.send(&Err::<(), _>(error.to_string())).await);
                }
            }
            Ok((sandbox, Prepared { layout, traces, .. })) => {
                let (terms, rights, traces) = (layout.terms.clone(), self.command.rights.clone(), traces.clone());
                let (started, mut asked) = (SystemTime::now(), Vec::new());
                let outcome = self
                    .follow(&mut wrapper, Order { sandbox: sandbox.clone(), terms, rights, traces }, &mut asked)
                    .await;
                has_finished = outcome.as_ref().is_some_and(|it| it.ended.stopped.is_none());
                wrapper.take_if(|_| !self.command.is_hook);
                notes.extend(note::withheld(&self.context, layout, &asked, outcome.as_ref()));
                notes.extend(self.deliver(layout, outcome, started).await);
            }
        }
        if let Some(_judging) = scheduler.leave_confined(running)
            && let Ok(Some(group)) = self.blocking(|run| run.confiner.group.lock().take()).await
        {
            notes.extend(group.judge(&self.confiner, !has_finished).await);
        }
        drop(off_runtime(move || drop(prepared)).await);
        notes
    }

    async fn deliver(self: &Arc<Self>, layout: &Layout, outcome: Option<Outcome>, started: SystemTime) -> Vec<String> {
        let (Some(Outcome { ended, .. }), authority) = (outcome, &*self.command.authority) else { return Vec::new() };
        let mut notes = match ended.leftovers.is_empty() {
            true => Vec::new(),
            false => delivery::deliver(&self.context, authority, layout.terms.clone(), ended.leftovers).await,
        };
        let kept =
            self.blocking(move |run| run.confiner.temp.after_confined(&run.context, started)).await.unwrap_or_default();
        if !kept.is_empty() {
            let names: Vec<_> = kept.iter().map(|path| self.context.show(path)).collect();
            notes.push(format!(
                "NOT saved outside the sandbox, where another file is in the way: {}.",
                listed(&names, 4)
            ));
        }
        notes
    }

    async fn wait_for_turn(self: &Arc<Self>) -> Result<Arc<Turn>, Error> {
        let mut warning = Some("a command is waiting for another session's confined command in this project.");
        loop {
            if let Some(turn) = self.blocking(|run| run.confiner.turns.take(&run.context)).await?? {
                return Ok(turn);
            }
            if let Some(text) = warning.take() {
                (self.confiner.notify)(Notice::Warning(text.to_owned()));
            }
            tokio::time::sleep(TURN_POLL).await;
            self.confiner.scheduler.note_change();
        }
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let run = self.clone();
        off_runtime(move || work(&run)).await
    }

    /// Without this, a killed session's unjudged changes would stay in force until a gate next starts.
    fn recover(&self, turn: &Turn) -> Option<String> {
        let _siblings_wait = self.confiner.group.lock();
        turn.take_crash().then_some(())?;
        std::thread::sleep(DYING_TIME);
        self.confiner.scheduler.note_change();
        changes::recover(&self.confiner, &self.context)
    }

    fn prepare(&self, variables: &BTreeMap<String, String>) -> Result<Prepared, Error> {
        let Self { command, confiner, context, .. } = self;
        let writes_git = command.git.as_ref().is_some_and(|work| work.is_direct);
        if writes_git {
            // A sibling or another session may have added a hook or a private file.
            let findings = context.classifier.classify(&command.call);
            if findings.git != command.git || findings.private.is_some() {
                return Err(Error::Changed);
            }
        }
        let lease = Lease::take(&context.state_folder, context.project()?).map_err(Error::own_folder)?;
        let index = variables.get("GIT_INDEX_FILE").map(String::as_str);
        let make = |work| StandIn::make(context, work, index, lease.run_folder().join(crate::git::FOLDER));
        let stand_in = command.git.as_ref().filter(|_| !writes_git).map(make).transpose()?.flatten();
        let (records, traces) = self.join_group()?;
        let temp = confiner.temp.folder(context)?;
        confiner.temp.before_confined(context, &command.call);
        let shell = command.call.shell_command();
        let (text, rights) = (shell.map_or("", |it| it.text.as_str()), &command.rights);
        let site = Site {
            context,
            records: &records,
            temp: &temp,
            variables,
            text,
            rights,
            writes_git,
            stand_in: stand_in.as_ref(),
        };
        let mut layout = lay_out(&site, &lease)?;
        if command.passes_over {
            let terms = &mut layout.terms;
            terms.skips_withheld = true;
            terms.withheld.extend(terms.closed.extract_if(.., |path| path.is_file()));
        }
        layout.terms.time_limit = shell.and_then(|it| it.time_limit).filter(|_| !command.is_hook);
        if let (Some(group), Some(stand_in)) = (&mut *confiner.group.lock(), stand_in) {
            group.stand_in = Some(stand_in);
        }
        Ok(Prepared { layout, traces, _lease: lease })
    }

    /// Gives the records from before the group's first command, and the folder for its traces.
    fn join_group(&self) -> Result<(Vec<Record>, PathBuf), Error> {
        let Self { command, confiner, context, scope } = self;
        let group = &mut *confiner.group.lock();
        let group = match group {
            Some(group) => group,
            None => {
                // Git may have changed files since its call started.
                let earlier = command.authority.snapshot().filter(|_| !command.is_hook);
                let mut snapshot = Snapshot::resume(earlier, &confiner.scheduler);
                let records = scope.roots.iter().map(|root| snapshot.record(&context.store, root, &Extent::Whole));
                group.insert(Group::begin(context.clone(), records.collect::<Result<_, _>>()?, &command.label)?)
            }
        };
        let Command { label, rights, runs_project_code, authority, .. } = command.clone();
        group.members.push(Member { label, rights, runs_project_code, authority });
        Ok((group.records.clone(), group.traces()))
    }
}
