//! A small harness that embeds the gate. It only prints what it would do.
//!
//! `cargo run -p interlock-gate --example harness -- 'git status' 'make clean'`
#![allow(clippy::field_reassign_with_default, reason = "it stays as it was released")]

use std::sync::Arc;

use interlock_gate::{Answer, Approver, Asking, Gate, Options, Outcome, Situation, process_workspace};
use interlock_types::model::Pending;
use interlock_types::text::visible;
use interlock_types::{Decision, Entry, Origin, ToolCall};

struct Terminal;

impl Approver for Terminal {
    fn ask<'a>(&'a self, pending: &'a Outcome) -> Pending<'a, Answer> {
        Box::pin(async {
            println!("Run {}? [y/N]", visible(&pending.call.input.to_string()));
            match tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await {
                Ok(Some(Ok(line))) if line.trim() == "y" => Answer::Approve,
                _ => Answer::Decline(None),
            }
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gate = Gate::start(Options::over_http(process_workspace(None)?)).await?;
    gate.record(Entry::Message(Origin::User, "Tidy up the build.".to_owned()));

    // The calls of one assistant message go into one batch.
    let calls: Vec<_> = std::env::args().skip(1).map(|command| ToolCall::bash(&command, &command)).collect();
    let mut situation = Situation::default();
    situation.asking = Asking::Person(Arc::new(Terminal));
    let batch = gate.open(calls.clone(), situation);
    for call in calls {
        let outcome = batch.decide(call).await;
        match outcome.decision {
            Decision::Allow(grant) => println!("would run {} (by {:?})", outcome.call.id, grant.basis),
            Decision::Deny(denial) => println!("would tell the agent: {}", denial.message),
            Decision::Ask(_) => println!("only a host that asks for itself gets this"),
        }
    }
    batch.close().await;
    Ok(())
}
