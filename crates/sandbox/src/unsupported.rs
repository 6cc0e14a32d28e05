//! Systems with no sandbox.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use crate::{Ended, Supervisor, Terms};

const WHY: &str = "the sandbox needs Linux";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Sandbox {}

impl Sandbox {
    pub(crate) fn probe(_: &str, _: &[PathBuf], _: Vec<OsString>) -> Result<Self, String> {
        Err(WHY.to_owned())
    }

    pub(crate) fn run(&self, _: &Terms, _: &[OsString], _: &mut dyn Supervisor) -> io::Result<Ended> {
        match *self {}
    }

    pub(crate) fn describe(&self) -> String {
        match *self {}
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Running;

impl Running {
    pub(crate) fn end(&self) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, WHY))
    }
}

pub(crate) fn enter(_: &[OsString]) -> ExitCode {
    eprintln!("{WHY}");
    ExitCode::FAILURE
}

pub(crate) fn can_refuse_writes() -> bool {
    false
}

pub(crate) fn exec_without_writes(_: &[PathBuf], _: &[OsString]) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, WHY)
}
