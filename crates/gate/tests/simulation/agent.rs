//! A host that opens batches, and then changes, repeats, drops, cancels, starts and finishes their calls.

use std::sync::Arc;
use std::time::Duration;

use interlock_gate::{Allowed, Asking, AuditEntry, Batch, Situation};
use interlock_types::{Action, Basis, Decision, Effect, Entry, Origin, ToolCall};
use serde_json::json;

use crate::oracle;
use crate::peers::{Held, Person};
use crate::world::{Ledger, World};

/// Far longer than every deadline and prompt together.
const HUNG: Duration = Duration::from_secs(3_600);

fn make_call(ledger: &mut Ledger, id: String) -> ToolCall {
    let number = ledger.number();
    let write = |path: String| {
        ToolCall::new(&id, "write", json!({ "path": path, "content": number }), vec![Effect::Write(path)])
    };
    match ledger.rng.u8(..24) {
        0..=2 => write(format!("src/{number}.ts")),
        3 => write(".pi/interlock.json".to_owned()),
        4..=7 => ToolCall::bash(&id, &format!("echo {number}")),
        8..=9 => ToolCall::bash(&id, &format!("make {number}")),
        10 => ToolCall::bash(&id, &format!("cat .env # {number}")),
        11 => ToolCall::bash(&id, &format!("mkfs.ext4 /dev/sda{number}")),
        12..=13 => write(format!("docs/{number}.tf")),
        _ => ToolCall::bash(&id, &format!("deploy {number}")),
    }
}

pub(crate) async fn work(world: &World, until_calls: usize) {
    let mut denied: Vec<ToolCall> = Vec::new();
    while world.ledger().presented.len() < until_calls {
        let held = Held::default();
        let (calls, situation, cancel_after, new_request) = {
            let ledger = &mut *world.ledger();
            let count = if ledger.one_in(10) { ledger.rng.usize(9..20) } else { ledger.rng.usize(1..5) };
            let mut calls: Vec<_> = (0..count).map(|index| make_call(ledger, index.to_string())).collect();
            // A retry is what uses up a pass.
            calls.extend(denied.pop().map(|mut again| (again.id = "again".to_owned(), again).1));
            let mut situation = Situation::default();
            if !ledger.one_in(8) {
                situation.asking = Asking::Person(Arc::new(Person(world.ledger.clone(), held.clone())));
            }
            (calls, situation, if ledger.one_in(8) { ledger.pause(10) } else { HUNG * 100 }, ledger.one_in(2))
        };
        if new_request {
            world.gate.record(Entry::Message(Origin::User, "Go on.".to_owned()));
            world.person_writes().await;
        }
        let (batch, cancelled) = (world.gate.open(calls.clone(), situation), std::cell::Cell::new(false));
        let cancel = async {
            tokio::time::sleep(cancel_after).await;
            batch.cancel();
            cancelled.set(true);
            std::future::pending().await
        };
        denied = tokio::select! {
            biased;
            denied = present(world, &batch, calls, &cancelled, &held) => denied,
            never = cancel => never,
        };
        if !world.ledger().one_in(10) {
            tokio::time::timeout(HUNG, batch.close()).await.expect("closing the batch hung");
        }
    }
}

/// Returns the calls that were denied.
async fn present(
    world: &World,
    batch: &Batch,
    calls: Vec<ToolCall>,
    cancelled: &std::cell::Cell<bool>,
    held: &Held,
) -> Vec<ToolCall> {
    let (mut denied, mut not_run, mut allowed) = (Vec::new(), Vec::new(), Vec::new());
    let mut repeated = Vec::new();
    for mut call in calls {
        let (fate, pause) = {
            let mut ledger = world.ledger();
            (ledger.rng.u8(..24), ledger.pause(2))
        };
        tokio::time::sleep(pause).await;
        match fate {
            0 => call = make_call(&mut world.ledger(), call.id),
            1 => {
                batch.withdraw(&call.id);
                not_run.push(call);
                continue;
            }
            _ => {}
        }
        for _ in 0..if fate == 2 { 2 } else { 1 } {
            world.ledger().presented.push(AuditEntry::subject_of(&call));
            let was_cancelled = cancelled.get();
            let outcome = tokio::time::timeout(HUNG, batch.decide_to_run(call.clone())).await;
            let (outcome, step) = outcome.unwrap_or_else(|_| panic!("seed {}: {call:?} got no decision", world.seed));
            let checked = oracle::check(&mut world.ledger(), &call, &outcome, was_cancelled, &not_run);
            checked.unwrap_or_else(|fault| panic!("seed {}: {fault}: {outcome:?}", world.seed));
            if outcome.decision.action() == Action::Deny {
                denied.push(call.clone());
                not_run.push(call.clone());
            } else if fate != 2 {
                let is_scoped = matches!(&outcome.decision, Decision::Allow(grant) if grant.basis == Basis::Scope);
                let path = call.input["path"].as_str().filter(|_| is_scoped).map(str::to_owned);
                // Only its own batch's prompts hold a call back.
                held.lock().unwrap().extend(path);
                allowed.extend(step);
            } else {
                repeated.extend(step);
            }
        }
    }
    start_and_finish(world, allowed, held).await;
    denied
}

async fn start_and_finish(world: &World, allowed: Vec<Allowed>, held: &Held) {
    let start = futures_util::future::try_join_all(allowed.into_iter().map(Allowed::start));
    let started = tokio::time::timeout(HUNG, start).await.expect("starting hung");
    let was_relinked = held.lock().unwrap().iter().any(|path| world.ledger().relinked.contains(path));
    assert!(started.is_err() || !was_relinked, "seed {}: a relinked write started", world.seed);
    world.ledger().starts.push(if was_relinked { "Stopped" } else { "Started" });
    for started in started.into_iter().flatten() {
        started.wrap().await.unwrap().0.finish(true);
    }
}
