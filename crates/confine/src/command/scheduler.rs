//! Keeps confined commands and other calls from overlapping, since one could plant a link for the other to follow.

use std::path::PathBuf;

use interlock_types::Rights;
use tokio::sync::watch;

/// Says when each call may start.
#[derive(Default)]
pub struct Scheduler(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// The unconfined calls that have started and not finished.
    unconfined: Vec<String>,
    /// Those that wait for a confined call of their own. Waiting for them in turn would never end.
    parents: Vec<String>,
    /// How many confined commands are running, and what they may write.
    confined: usize,
    scope: WriteScope,
    is_judging: bool,
    /// How often confined commands have ended.
    rounds: u64,
    calls_ended: u64,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct WriteScope {
    pub(super) roots: Vec<PathBuf>,
    pub(super) writes_git: bool,
    /// Those that excuse a change, which no sibling may borrow.
    pub(super) rights: Rights,
}

impl State {
    fn is_quiet(&self) -> bool {
        self.confined == 0 && !self.is_judging
    }

    /// Commands run together only under one watch, and none beside one that may write `.git`.
    fn admits(&self, scope: &WriteScope) -> bool {
        let can_join = !self.is_judging && self.scope == *scope && !scope.writes_git;
        self.unconfined.iter().all(|id| self.parents.contains(id)) && (self.is_quiet() || can_join)
    }
}

/// Marks a call as running until it is dropped, so that no fault leaves the others waiting.
pub struct Running(watch::Sender<State>, Option<OnEnd>);

type OnEnd = Box<dyn FnOnce(&mut State) + Send + Sync>;

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(on_end) = self.1.take() {
            self.0.send_modify(on_end);
        }
    }
}

fn remove(ids: &mut Vec<String>, id: &str) {
    if let Some(index) = ids.iter().position(|known| known == id) {
        ids.remove(index);
    }
}

impl Scheduler {
    fn until_dropped(&self, leave: impl FnOnce(&mut State) + Send + Sync + 'static) -> Running {
        let on_end = move |state: &mut State| {
            state.calls_ended += 1;
            leave(state);
        };
        Running(self.0.clone(), Some(Box::new(on_end)))
    }

    /// Waits until `may_go`, and makes the change in the same step.
    async fn enter(&self, may_go: impl Fn(&State) -> bool, change: impl Fn(&mut State)) {
        let mut changes = self.0.subscribe();
        while !self.0.send_if_modified(|state| may_go(state).then(|| change(state)).is_some()) {
            // It can't fail while `self` holds the sender.
            drop(changes.changed().await);
        }
    }

    /// How often confined commands have ended.
    pub fn rounds(&self) -> u64 {
        self.0.borrow().rounds
    }

    pub(crate) fn calls_ended(&self) -> u64 {
        self.0.borrow().calls_ended
    }

    /// For a change that none of this session's calls made, such as another session's.
    pub(super) fn note_change(&self) {
        self.0.send_modify(|state| state.calls_ended += 1);
    }

    /// Waits until no confined command is running or being judged.
    pub async fn quiet(&self) {
        drop(self.0.subscribe().wait_for(State::is_quiet).await);
    }

    /// Waits until a call that is not confined may start.
    pub async fn enter_unconfined(&self, call_id: String) -> Running {
        self.enter(State::is_quiet, |state| state.unconfined.push(call_id.clone())).await;
        self.until_dropped(move |state| remove(&mut state.unconfined, &call_id))
    }

    pub(super) fn wait_with(&self, ancestors: Vec<String>) -> Running {
        self.0.send_modify(|state| state.parents.extend(ancestors.iter().cloned()));
        Running(
            self.0.clone(),
            Some(Box::new(move |state| ancestors.iter().for_each(|id| remove(&mut state.parents, id)))),
        )
    }

    pub(super) async fn enter_confined(&self, scope: &WriteScope) -> Running {
        let join = |state: &mut State| (state.confined, state.scope) = (state.confined + 1, scope.clone());
        self.enter(|state| state.admits(scope), join).await;
        self.until_dropped(|state| state.confined -= 1)
    }

    /// The last command to end goes on as the judging of them all.
    pub(super) fn leave_confined(&self, mut running: Running) -> Option<Running> {
        let mut is_last = false;
        self.0.send_modify(|state| {
            if let Some(on_end) = running.1.take() {
                on_end(state);
            }
            is_last = state.confined == 0;
            state.is_judging |= is_last;
        });
        is_last.then(|| self.until_dropped(|state| (state.is_judging, state.rounds) = (false, state.rounds + 1)))
    }
}

#[test]
fn confined_commands_overlap_only_each_other() {
    use futures_util::FutureExt;

    let (scheduler, project) = (Scheduler::default(), WriteScope::default());
    let confined = |scope: &WriteScope| scheduler.enter_confined(scope).now_or_never();
    let unconfined = |id: &str| scheduler.enter_unconfined(id.to_owned()).now_or_never();
    let (_parent, sibling) = (unconfined("parent"), unconfined("sibling"));
    let _waiting = scheduler.wait_with(vec!["parent".to_owned()]);
    assert!(confined(&project).is_none());
    drop(sibling);
    let (one, two) = (confined(&project).unwrap(), confined(&project).unwrap());
    assert!(unconfined("later").is_none() && confined(&WriteScope { writes_git: true, ..project.clone() }).is_none());
    assert!(scheduler.leave_confined(one).is_none());
    let judging = scheduler.leave_confined(two).unwrap();
    assert!(unconfined("later").is_none() && confined(&project).is_none());
    drop(judging);
    assert!(unconfined("later").is_some() && scheduler.rounds() == 1);
}
