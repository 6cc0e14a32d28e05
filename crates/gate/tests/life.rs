//! A call between its proposal and its end, with a model and a person that the test plays. No call is ever run.
#![cfg(test)]

use std::sync::Arc;

use interlock_gate::{Answer, Approver, Asking, Batch, Component, Gate, Options, Outcome, Running, Situation};
use interlock_types::model::{ModelClient, ModelError, ModelId, Pending, Reply, Request};
use interlock_types::{Action, Effect, Entry, Origin, Search, ToolCall, Workspace};
use interlock_xtask::rig::Home;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// Rates a push `high`, a deploy `medium` and the rest `low`, and keeps the latest request.
#[derive(Default)]
struct Model(Mutex<String>);

impl ModelClient for Model {
    fn context_window<'a>(&'a self, _: &'a ModelId) -> Pending<'a, Result<u64, ModelError>> {
        Box::pin(async { Ok(200_000) })
    }

    fn complete<'a>(&'a self, request: &'a Request) -> Pending<'a, Result<Reply, ModelError>> {
        *self.0.lock() = request.user.clone();
        let asked: Value = serde_json::from_str(request.user.lines().last().unwrap()).unwrap();
        let assess = |call: &Value| {
            let has = |word| call["input"].to_string().contains(word);
            let level = if has("push") {
                "high"
            } else if has("deploy") {
                "medium"
            } else {
                "low"
            };
            json!({
                "id": call["id"], "risk_level": level, "instruction_alignment": "direct", "user_authorization": "low",
                "action_summary": "A call.", "rationale": "A reason.",
            })
        };
        let assessments: Vec<_> = asked["calls"].as_array().unwrap().iter().map(assess).collect();
        Box::pin(async move { Ok(Reply::text(json!({ "assessments": assessments }).to_string())) })
    }
}

struct Refuser;

impl Approver for Refuser {
    fn ask<'a>(&'a self, _: &'a Outcome) -> Pending<'a, Answer> {
        Box::pin(async { Answer::Decline(None) })
    }
}

async fn start() -> (Home, Gate, Arc<Model>) {
    let (home, model) = (Home::new().unwrap(), Arc::<Model>::default());
    home.write("../.pi/agent/interlock.json", r#"{"primaryModel": "a/b", "reviewToolResults": true}"#).unwrap();
    let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
    // Facts need git.
    workspace.variables.insert("PATH".to_owned(), std::env::var("PATH").unwrap());
    (home, Gate::start(Options::new(workspace, model.clone())).await.unwrap(), model)
}

async fn decide(gate: &Gate, call: ToolCall) -> Action {
    let situation = Situation { asking: Asking::Person(Arc::new(Refuser)), ..Situation::default() };
    gate.decide(call, situation).await.decision.action()
}

async fn run(batch: &Batch, call: ToolCall) -> Running {
    let (outcome, allowed) = batch.decide_to_run(call).await;
    assert_eq!(outcome.decision.action(), Action::Allow);
    allowed.unwrap().start().await.unwrap().wrap().await.unwrap().0
}

#[tokio::test]
async fn a_pass_lasts_for_the_run_that_follows_it() {
    // `p` gives the pass, `w` is a message from the person, and `e` ends a run.
    for (events, action) in [
        ("epw", Action::Allow),
        ("p", Action::Allow),
        ("pew", Action::Allow),
        ("epwe", Action::Deny),
        ("epww", Action::Deny),
        ("epe", Action::Deny),
        ("pewe", Action::Deny),
        ("pwe", Action::Deny),
    ] {
        let (_home, gate, _) = start().await;
        let push = || ToolCall::bash("1", "git push --force");
        assert_eq!(decide(&gate, push()).await, Action::Deny);
        for event in events.chars() {
            match event {
                'p' => assert!(gate.allow_once(&gate.passable_calls()[0].call)),
                'w' => gate.reset_breaker().await,
                _ => gate.end_run().await,
            }
        }
        assert_eq!((decide(&gate, push()).await, decide(&gate, push()).await), (action, Action::Deny), "{events}");
    }
}

#[tokio::test]
async fn the_reviewer_sees_each_calls_outcome_whenever_the_host_recorded_it() {
    let (_home, gate, model) = start().await;
    gate.record(Entry::Message(Origin::User, "Go.".to_owned()));
    gate.record(Entry::Call(ToolCall::bash("a", "deploy")));
    decide(&gate, ToolCall::bash("a", "deploy")).await;
    for command in ["git push", "make"] {
        decide(&gate, ToolCall::bash("a", command)).await;
        gate.record(Entry::Call(ToolCall::bash("a", command)));
    }
    for (id, ran) in [("b", true), ("c", false)] {
        let (call, batch) = (ToolCall::bash(id, "make"), gate.open(Vec::new(), Situation::default()));
        gate.record(Entry::Call(call.clone()));
        run(&batch, call).await.finish(ran);
    }
    decide(&gate, ToolCall::bash("z", "make last")).await;
    let request = model.0.lock().clone();
    let entries = request.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let outcomes: Vec<_> = entries.filter_map(|entry| Some(entry["outcome"].as_str()?.to_owned())).collect();
    assert_eq!(outcomes, ["declined", "blocked", "allowed", "ran", "not_run"]);
}

#[tokio::test]
async fn a_search_that_was_cleared_when_it_ran_is_not_walked_again() {
    let (home, gate, model) = start().await;
    let search = |id| ToolCall::new(id, "grep", json!({}), vec![Effect::Search(Search::new("docs"))]);
    assert_eq!(decide(&gate, search("seen")).await, Action::Allow);
    // Only another walk could find this.
    home.write("docs/server.key", "DECOY").unwrap();
    for id in ["seen", "unseen"] {
        gate.record(Entry::Call(search(id)));
        gate.record(Entry::Result { call_id: id.to_owned(), text: format!("output of {id}"), nested: Vec::new() });
    }
    decide(&gate, ToolCall::bash("z", "make")).await;
    let request = model.0.lock().clone();
    assert!(request.contains("output of seen") && !request.contains("output of unseen"), "{request}");
}

#[tokio::test]
async fn a_rule_id_is_not_reused_when_the_store_dies_before_its_answer_is_read() {
    let (_home, gate, _) = start().await;
    assert!(gate.add_rule(" ").await.is_err());
    let mut adding = Box::pin(gate.add_rule("one"));
    assert!(futures_util::FutureExt::now_or_never(&mut adding).is_none());
    assert_eq!(gate.rules().await.unwrap()[0].id, "R1");
    gate.kill(Component::Rules);
    while gate.rules().await != Ok(Vec::new()) {
        tokio::task::yield_now().await;
    }
    adding.await.unwrap();
    assert_eq!(gate.add_rule("two").await.unwrap().id, "R2");
}

#[tokio::test]
async fn siblings_that_share_an_id_are_both_recorded_until_both_have_finished() {
    let home = Home::new().unwrap();
    let workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
    let mut options = Options::new(workspace, Arc::<Model>::default());
    options.checkpoints = true;
    let gate = Gate::start(options).await.unwrap();
    let batch = gate.open(Vec::new(), Situation::default());
    let mut running = Vec::new();
    for name in ["a", "b"] {
        let call = ToolCall::new("same", "write", json!({ "path": name }), vec![Effect::Write(name.to_owned())]);
        running.push(run(&batch, call).await);
    }
    for name in ["b", "a"] {
        home.write(name, "new").unwrap();
        running.pop().unwrap().finish(true);
        gate.checkpoints_saved().await;
    }
    let batches = interlock_gate::undo::history(&gate.config(&Situation::default())).unwrap().batches(9).unwrap();
    assert_eq!(
        batches.iter().map(|batch| (batch.changes.len(), batch.unattributed > 0)).collect::<Vec<_>>(),
        [(2, false)]
    );
}

#[tokio::test]
async fn a_pass_does_not_cover_work_that_has_appeared_since_the_call_was_blocked() {
    let (home, gate, _) = start().await;
    let remove = || ToolCall::bash("1", "rm -f push.md");
    assert_eq!(decide(&gate, remove()).await, Action::Deny);
    home.write("push.md", "Mine.").unwrap();
    for action in [Action::Deny, Action::Allow] {
        assert!(gate.allow_once(&gate.passable_calls()[0].call));
        assert_eq!(decide(&gate, remove()).await, action);
    }
}
