//! Connects the Pi coding agent to the gate.
//!
//! The TypeScript in `extension/` starts the `interlock` binary and forwards Pi's events to it. Their protocol
//! is private: both ends ship together. [`PiTools`] describes calls in Pi's shape to the gate.

mod approval;
mod calls;
mod commands;
mod dialogs;
mod document;
mod greeting;
mod link;
mod message;
mod models;
mod paths;
mod recording;
mod screen;
mod serve;
mod session;
mod tools;
mod transcript;
mod wire;

pub use recording::session_entries;
#[doc(hidden)]
pub use serve::serve;
pub use tools::PiTools;
