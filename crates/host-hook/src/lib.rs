//! Connects other harnesses' pre-tool hooks to the gate.
//!
//! A [`Harness`] starts one process for each tool call. [`Harness::serve`] is that process, and [`Harness::install`]
//! tells the harness to start it. [`Harness::serve_after`] is the process that it starts once the call has run.

mod after;
mod decide;
mod guard;
mod harness;
mod install;
mod narrow;
mod payload;
mod protect;
mod reply;
mod site;
mod tools;
mod transcript;
mod workspace;

pub use harness::Harness;
pub use install::SettingsChange;
pub use install::reviewer::set_reviewer;
pub use transcript::claude_code_entries;
