//! Connects the Pi coding agent to the gate.
//!
//! The TypeScript in `extension/` starts the `interlock` binary and forwards Pi's events to it. Their protocol
//! is private: both ends ship together. [`PiTools`] describes calls in Pi's shape to the gate.
//!
//! Each module uses only those after it: `serve`, `commands` and `calls`, `session`, `ui`, `pi`, `pipe`.

mod calls;
mod commands;
#[cfg(test)]
mod generated;
mod pi;
mod pipe;
mod serve;
mod session;
mod ui;

pub use pi::recording::session_entries;
pub use pi::tools::PiTools;
pub use pi::trust::trusts_cwd;
pub use pipe::wire::PROTOCOL;
pub use serve::serve;
