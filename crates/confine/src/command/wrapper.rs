//! What the binary does when a host starts it in a command's place.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use interlock_sandbox::{Ended, Running, Sandbox, Terms};
use serde::{Deserialize, Serialize};

use super::socket;

const CONFINED: &str = "confined-run";
const WITHOUT_WRITES: &str = "run-without-writes";
const INNER_STAGE: &str = "sandbox-enter";
/// As `env` and `timeout` exit when the fault is their own.
const NOT_RUN: u8 = 125;

/// How a host must run an allowed command.
pub struct Wrapper {
    /// The words to put before the shell and its arguments.
    pub words: Vec<OsString>,
    /// Variables to set first.
    pub variables: Vec<(String, String)>,
}

/// A wrapper's first line to the gate.
#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) permit: u64,
    pub(super) variables: BTreeMap<String, String>,
}

/// The gate's one line to a wrapper, sent when its turn has come.
pub(super) type Order = Result<(Sandbox, Terms), String>;

/// A wrapper's later lines.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Started(Running),
    Ended(Ended),
}

pub(crate) fn inner_stage(program: &Path) -> Vec<OsString> {
    vec![program.into(), INNER_STAGE.into()]
}

/// The words to put before a command. The permit works once.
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
    let order: Order = serde_json::from_str(&line).map_err(|error| gone(error.into()))?;
    let (sandbox, terms) = order.map_err(io::Error::other)?;
    // A report that can't be sent means that the gate has gone, which the thread below deals with.
    let mut report =
        |report: Report| drop(serde_json::to_string(&report).map(|line| to_gate.write_all((line + "\n").as_bytes())));
    let ended = sandbox.run(&terms, command, |running| {
        report(Report::Started(running.clone()));
        // With the gate gone, nobody would judge what the command does from here on.
        std::thread::spawn(move || drop((io::copy(&mut from_gate, &mut io::sink()), running.end())));
    })?;
    let code = ended.code;
    report(Report::Ended(ended));
    Ok(code)
}
