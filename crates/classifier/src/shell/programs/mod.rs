//! What each program does with its words: what it reads, writes, deletes, sends, starts and connects to.
//!
//! Alarms, facts, needs and standing rules all ask here. It describes and may guess, so no proof rests on it.

pub(super) mod disks;
pub(super) mod files;
pub(super) mod forced;
pub(super) mod git;
pub(super) mod launchers;
pub(super) mod options;
pub(super) mod package_managers;
pub(super) mod readers;
mod rsync;
pub(super) mod secrets;
pub(super) mod spellings;
pub(super) mod transfers;
pub(super) mod wants;
