//! One confined command, from its wrapper's call until its effects are judged.

pub(crate) mod permit;
pub(crate) mod scheduler;
mod socket;
pub(crate) mod turn;
pub(crate) mod wrapper;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use interlock_checkpoint::Extent;
use interlock_sandbox::Ended;
use interlock_types::{Needs, ToolCall};
use tokio_util::sync::CancellationToken;

use self::scheduler::WriteScope;
use self::socket::Connection;
use self::turn::Turn;
use self::wrapper::{Order, Report};
use crate::changes::{self, Group, Judged};
use crate::error::off_runtime;
use crate::terms::{Layout, Site, lay_out};
use crate::{Authority, Confiner, Context, Error, Notice, Snapshot};

/// For a sandbox that can't be named, and dies with its wrapper or its gate.
const DYING_TIME: Duration = Duration::from_millis(200);
const TURN_POLL: Duration = Duration::from_millis(20);

/// A command that policy has granted the sandbox.
pub struct Command {
    /// The exact call.
    pub call: Arc<ToolCall>,
    /// Its text as it may be stored and shown, with no secret in it.
    pub label: String,
    /// Whether `.git` is writable.
    pub writes_git: bool,
    /// The ids of the calls that wait for this one.
    pub ancestors: Vec<String>,
    /// Ends it.
    pub abort: CancellationToken,
    /// Answers for it.
    pub authority: Arc<dyn Authority>,
}

#[derive(Default)]
pub(crate) struct Ending {
    pub(crate) layout: Option<Layout>,
    pub(crate) ended: Option<Ended>,
    /// Absent while a sibling still runs. The last to end reports for all.
    pub(crate) judged: Option<Judged>,
    /// What was put back first, for a session that was killed.
    pub(crate) recovered: Option<String>,
    /// Whether it was ended before its turn came.
    pub(crate) was_waiting: bool,
}

/// A command whose wrapper has called.
struct Run {
    command: Command,
    confiner: Arc<Confiner>,
    context: Arc<Context>,
    scope: WriteScope,
}

impl Command {
    async fn run(self, confiner: Arc<Confiner>, wrapper: Connection, variables: BTreeMap<String, String>) -> Ending {
        match off_runtime(move || Run::new(self, confiner)).await {
            Ok(run) => Arc::new(run).run(wrapper, variables).await,
            Err(_) => Ending::default(),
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
        Self { scope: WriteScope { roots, writes_git: command.writes_git }, command, confiner, context }
    }

    async fn run(self: Arc<Self>, mut wrapper: Connection, variables: BTreeMap<String, String>) -> Ending {
        let (scheduler, abort, mut ending) = (&self.confiner.scheduler, &self.command.abort, Ending::default());
        let _parents = scheduler.wait_with(self.command.ancestors.clone());
        let running = tokio::select! {
            running = scheduler.enter_confined(&self.scope) => running,
            // A wrapper says nothing while it waits, so this is its death.
            _ = wrapper.receive::<Report>() => return Ending { was_waiting: true, ..ending },
            () = abort.cancelled() => return ending,
        };
        // Taken last, since a sibling that was waited for may itself be another session.
        let turn = tokio::select! {
            turn = self.wait_for_turn() => turn,
            _ = wrapper.receive::<Report>() => Err(Error::Cancelled),
            () = abort.cancelled() => Err(Error::Cancelled),
        };
        ending.was_waiting = matches!(turn, Err(Error::Cancelled));
        if let Ok(turn) = turn.clone() {
            ending.recovered = self.blocking(move |run| run.recover(&turn)).await.unwrap_or_default();
        }
        let prepared = async {
            turn.clone()?;
            let sandbox = self.confiner.sandbox(&self.context).await?;
            Ok::<_, Error>((sandbox, self.blocking(move |run| run.prepare(&variables)).await??))
        };
        match prepared.await {
            Err(error) => drop(wrapper.send(&Order::Err(error.to_string())).await),
            Ok((sandbox, layout)) => {
                ending.ended = self.follow(wrapper, Ok((sandbox, layout.terms.clone()))).await;
                ending.layout = Some(layout);
            }
        }
        if let Some(_judging) = scheduler.leave_confined(running)
            && let Ok(Some(group)) = self.blocking(|run| run.confiner.group.lock().take()).await
        {
            ending.judged = Some(group.judge(&self.confiner).await);
        }
        ending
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

    fn prepare(&self, variables: &BTreeMap<String, String>) -> Result<Layout, Error> {
        let Self { command, confiner, context, scope } = self;
        if command.writes_git {
            // A sibling that ran first may have added a hook or a private file.
            let findings = context.classifier.classify(&command.call);
            if findings.needs != Needs::SandboxWithGit || findings.private.is_some() {
                return Err(Error::Changed);
            }
        }
        let records = {
            let group = &mut *confiner.group.lock();
            let group = match group {
                Some(group) => group,
                None => {
                    let mut snapshot = Snapshot::resume(command.authority.snapshot(), &confiner.scheduler);
                    let records = scope.roots.iter().map(|root| snapshot.record(&context.store, root, &Extent::Whole));
                    let records = records.collect::<Result<_, _>>()?;
                    group.insert(Group::begin(context.clone(), command.authority.clone(), records, &command.label)?)
                }
            };
            group.commands.push(command.label.clone());
            group.records.clone()
        };
        let temp = confiner.temp.folder(context)?;
        confiner.temp.before_confined(context, &command.call);
        lay_out(&Site { context, records: &records, temp: &temp, variables, writes_git: command.writes_git })
    }

    /// Returns only when nothing of the command can write any more, however it ends.
    async fn follow(&self, mut wrapper: Connection, order: Order) -> Option<Ended> {
        let mut running = None;
        let reports = async {
            wrapper.send(&order).await.ok()?;
            loop {
                match wrapper.receive().await? {
                    Report::Started(started) => running = Some(started),
                    Report::Ended(ended) => return Some(ended),
                }
            }
        };
        if let Some(ended) = self.command.abort.run_until_cancelled(reports).await.flatten() {
            return Some(ended);
        }
        drop(wrapper);
        match running {
            Some(running) => drop(off_runtime(move || running.end()).await),
            None => tokio::time::sleep(DYING_TIME).await,
        }
        None
    }
}
