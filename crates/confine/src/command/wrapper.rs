//! What the binary does when a host starts it in a command's place.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use interlock_broker::{Broker, Traffic};
use interlock_checkpoint::Tracer;
use interlock_files::names;
use interlock_sandbox::{Ended, Running, Sandbox, Stopped, Terms};
use interlock_types::{Right, Rights};
use serde::{Deserialize, Serialize};

use super::socket;
use super::supervisor::{Line, Supervision};

const CONFINED: &str = "confined-run";
const WITHOUT_WRITES: &str = "run-without-writes";
const INNER_STAGE: &str = "sandbox-enter";
/// As `env` and `timeout` exit when the fault is their own.
const NOT_RUN: u8 = 125;

/// How a host must run an allowed command.
pub struct Wrapper {
    /// The words to put before the shell and its arguments. There may be none.
    pub words: Vec<OsString>,
    /// Variables to set first.
    pub variables: Vec<(String, String)>,
    /// Whether it keeps the command's time limit itself, so that the host must not.
    pub keeps_time: bool,
}

/// A wrapper's first line to the gate.
#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) permit: u64,
    pub(super) variables: BTreeMap<String, String>,
}

/// The gate's first line to a wrapper, sent when its turn has come, unless it sends why not.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) sandbox: Sandbox,
    pub(super) terms: Terms,
    pub(super) rights: Rights,
    #[serde(with = "names::path")]
    pub(super) traces: PathBuf,
}

/// A wrapper's later lines. The gate answers each but the first with `true` or `false`.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Started(Running),
    /// Someone else saved this file. Is it to be withheld?
    Found(#[serde(with = "names::path")] PathBuf),
    Opens(#[serde(with = "names::path")] PathBuf),
    Connects {
        target: Right,
        reached_by: Option<String>,
    },
    /// May the wrapper go? Git must not go on from a hook until its changes are settled.
    Ended(Box<Outcome>),
}

/// How a command ended, and what came of its connections.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) ended: Ended,
    pub(crate) spoken_to: Rights,
    pub(crate) faults: BTreeMap<Right, String>,
}

pub(crate) fn inner_stage(program: &Path) -> Vec<OsString> {
    vec![program.into(), INNER_STAGE.into()]
}

/// The words to put before a command.
pub(super) fn confined(program: &Path, socket: &str, permit: u64) -> Vec<OsString> {
    vec![program.into(), CONFINED.into(), socket.into(), permit.to_string().into()]
}

/// The words to put before a proven command.
pub(crate) fn without_writes(program: &Path, writable: Vec<PathBuf>) -> Vec<OsString> {
    let paths = writable.into_iter().map(OsString::from);
    [program.into(), WITHOUT_WRITES.into()].into_iter().chain(paths).chain(["--".into()]).collect()
}

/// Acts as the wrapper that the process's arguments, after its name, ask for, if they ask for one.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let (role, rest) = arguments.split_first()?;
    let error = match (role.to_str()?, rest) {
        (INNER_STAGE, _) => return Some(interlock_sandbox::enter(rest.to_vec())),
        (CONFINED, [socket, permit, command @ ..]) => {
            match run_confined(socket.to_str()?, permit.to_str()?.parse().ok()?, command) {
                Ok(code) => return Some(code.into()),
                Err(error) => error,
            }
        }
        (WITHOUT_WRITES, _) => {
            let (writable, command) = rest.split_at(rest.iter().position(|word| word == "--")?);
            let writable: Vec<_> = writable.iter().map(PathBuf::from).collect();
            interlock_sandbox::exec_without_writes(&writable, command.get(1..)?)
        }
        _ => return None,
    };
    // The exit code is all that is left if this fails too.
    drop(writeln!(io::stderr(), "Interlock did not run this command, because it could not be confined: {error}"));
    Some(NOT_RUN.into())
}

fn run_confined(socket: &str, permit: u64, command: &[OsString]) -> io::Result<u8> {
    let gone = |_| io::Error::other("the gate has stopped, or the call was cancelled");
    let (from_gate, mut to_gate) = socket::connect(socket).map_err(gone)?;
    let (mut from_gate, mut line) = (BufReader::new(from_gate), String::new());
    let text = |text: OsString| text.to_string_lossy().into_owned();
    let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
    let request = serde_json::to_string(&Hello { permit, variables })? + "\n";
    to_gate.write_all(request.as_bytes()).and_then(|()| from_gate.read_line(&mut line)).map_err(gone)?;
    let order: Result<Order, String> = serde_json::from_str(&line).map_err(|error| gone(error.into()))?;
    let Order { sandbox, terms, rights, traces } = order.map_err(io::Error::other)?;
    let broker = Broker::new(&|name| std::env::var(name).ok(), &socket::machine_name());
    let mut supervision =
        Supervision { line: Line::new(from_gate, to_gate), broker, tracer: Tracer::new(&traces)?, rights };
    let ended = sandbox.run(&terms, command, &mut supervision)?;
    if let (Some(Stopped::TimedOut), Some(limit)) = (&ended.stopped, terms.time_limit) {
        drop(writeln!(io::stderr(), "\nCommand timed out after {} seconds", limit.as_secs_f64()));
    }
    let (code, Traffic { spoken_to, faults, .. }) = (ended.code, supervision.broker.finish());
    let spoken_to = spoken_to.into_iter().map(Right::Net).collect();
    let faults = faults.into_iter().map(|(target, why)| (Right::Net(target), why)).collect();
    supervision.line.ask(&Report::Ended(Box::new(Outcome { ended, spoken_to, faults })));
    Ok(code)
}
