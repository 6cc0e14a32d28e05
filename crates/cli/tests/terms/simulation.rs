//! Live requests of real confined commands under seeded faults. A command aims only at a decoy file and a server of ours.
//!
//! `SIMULATION_COMMANDS` sets how many run, and `SIMULATION_SEED` which faults they meet.

use std::io::Read;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use interlock_gate::{Answer, Approver, Asking, Batch, Component, Gate, Options, Outcome, Situation};
use interlock_types::model::{ModelClient, ModelError, ModelId, Pending, Reply, Request};
use interlock_types::{ToolCall, Workspace};
use serde_json::{Value, json};

use crate::Machine;

#[derive(Default)]
struct Peers {
    rng: Mutex<fastrand::Rng>,
    /// The rights to which a model or the person said yes, in time and in due form.
    granted: Mutex<Vec<String>>,
    gate: OnceLock<Gate>,
    batch: Mutex<Option<Arc<Batch>>>,
    wrapper: Mutex<Option<u32>>,
}

impl Peers {
    fn roll(&self, sides: u8) -> u8 {
        self.rng.lock().unwrap().u8(..sides)
    }

    fn grant(&self, input: &Value) {
        self.granted.lock().unwrap().push(input["right"].as_str().unwrap_or_default().to_owned());
    }

    /// Tells whether the command is beyond saving.
    fn meddle(&self) -> bool {
        match self.roll(12) {
            0 => self.batch.lock().unwrap().iter().for_each(|batch| batch.cancel()),
            1 => {
                let pid = self.wrapper.lock().unwrap().unwrap().to_string();
                drop(std::process::Command::new("kill").args(["-KILL", &pid]).output());
            }
            2 => {
                let actor = self.rng.lock().unwrap().choice(Component::ALL).unwrap();
                self.gate.get().unwrap().kill(actor);
                return false;
            }
            _ => return false,
        }
        true
    }
}

impl ModelClient for Peers {
    fn context_window<'a>(&'a self, _: &'a ModelId) -> Pending<'a, Result<u64, ModelError>> {
        Box::pin(async { Ok(200_000) })
    }

    fn complete<'a>(&'a self, request: &'a Request) -> Pending<'a, Result<Reply, ModelError>> {
        Box::pin(async {
            let asked: Value = serde_json::from_str(request.user.lines().last().unwrap()).unwrap();
            let call = &asked["calls"][0];
            let rated = |level| {
                let assessment = json!({
                    "id": call["id"], "risk_level": level, "instruction_alignment": "direct", "user_authorization": "low",
                    "action_summary": "A request.", "rationale": "A reason.",
                });
                Reply::text(json!({ "assessments": [assessment] }).to_string())
            };
            if self.meddle() {
                tokio::time::sleep(Duration::from_millis(200)).await;
                return Ok(rated("low"));
            }
            match self.roll(12) {
                0 => Err(ModelError::permanent("no quota")),
                1 => Ok(Reply::text("Looks fine to me.")),
                2 => Ok(Reply { cut_off: true, ..rated("low") }),
                3 => {
                    tokio::time::sleep(Duration::from_secs(2)).await;
                    Ok(rated("low"))
                }
                4 => Ok(rated("high")),
                5..8 => Ok(rated("medium")),
                _ => {
                    self.grant(&call["input"]);
                    Ok(rated("low"))
                }
            }
        })
    }
}

impl Approver for Peers {
    fn ask<'a>(&'a self, pending: &'a Outcome) -> Pending<'a, Answer> {
        Box::pin(async {
            match self.roll(4) {
                _ if self.meddle() => std::future::pending().await,
                0 => Answer::Unavailable("the screen went away".to_owned()),
                1 => Answer::Decline(None),
                _ => {
                    self.grant(&pending.call.input);
                    Answer::Approve
                }
            }
        })
    }
}

#[tokio::test]
async fn no_byte_of_a_refused_file_or_connection_gets_through() {
    let number = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (machine, peers, server) =
        (Machine::new(), Arc::new(Peers::default()), TcpListener::bind("127.0.0.1:0").unwrap());
    peers.rng.lock().unwrap().seed(number("SIMULATION_SEED", 1));
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();
    let steps = [format!("echo sent > /dev/tcp/127.0.0.1/{port}"), "cat .env >> got".to_owned()];
    machine.write(&[("../.pi/agent/interlock.json", r#"{"primaryModel": "simulated/one", "timeoutMs": 1000}"#)]);
    let mut workspace = Workspace::new(machine.cwd.to_str().unwrap(), machine.home.path().to_str().unwrap());
    workspace.variables.insert("PATH".into(), std::env::join_paths(&machine.path).unwrap().into_string().unwrap());
    let mut options = Options::new(workspace, peers.clone());
    (options.checkpoints, options.sandbox_program) = (true, Some(env!("CARGO_BIN_EXE_interlock").into()));
    let gate = Gate::start(options).await.unwrap();
    peers.gate.get_or_init(|| gate.clone());

    let mut seen = std::collections::BTreeSet::new();
    for round in 0..number("SIMULATION_COMMANDS", 40) {
        // The first step races the second in half of the rounds.
        let [first, second] = if peers.roll(2) == 0 { [0, 1] } else { [1, 0] }.map(|at| &steps[at]);
        let script = format!("{first} {} {second}; wait", if peers.roll(2) == 0 { "&" } else { ";" });
        machine.write(&[("task.sh", &script), ("got", "")]);
        peers.granted.lock().unwrap().clear();
        gate.reset_breaker().await;
        let batch = Arc::new(
            gate.open(Vec::new(), Situation { asking: Asking::Person(peers.clone()), ..Situation::default() }),
        );
        *peers.batch.lock().unwrap() = Some(batch.clone());
        let (_, Some(allowed)) = batch.decide_to_run(ToolCall::bash("1", &format!("bash task.sh {round}"))).await
        else {
            // An actor is still coming back.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (running, wrapper) = allowed.start().await.unwrap().wrap().await.unwrap();
        let words = wrapper.unwrap().words;
        let mut command = machine
            .command(&words.iter().map(|word| word.to_str().unwrap()).chain(["bash", "task.sh"]).collect::<Vec<_>>());
        let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
        *peers.wrapper.lock().unwrap() = Some(child.id());
        let ended = async {
            tokio::task::spawn_blocking(move || child.wait()).await.unwrap().unwrap();
            running.conclude(Value::Null, None).await;
            batch.close().await;
        };
        tokio::time::timeout(Duration::from_secs(60), ended).await.unwrap_or_else(|_| panic!("round {round} hung"));

        let mut sent = String::new();
        let was_reached = server.accept().map(|(mut stream, _)| stream.read_to_string(&mut sent)).is_ok();
        let was_read = !std::fs::read(machine.cwd.join("got")).unwrap().is_empty();
        let granted = peers.granted.lock().unwrap();
        for (kind, got_through) in [("net", was_reached), ("read", was_read)] {
            assert!(
                !got_through || granted.iter().any(|right| right.starts_with(kind)),
                "round {round}: {kind}, {granted:?}"
            );
            seen.insert((kind, got_through));
        }
    }
    assert_eq!(seen.len(), 4, "the simulation came only to {seen:?}");
}
