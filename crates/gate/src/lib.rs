//! A fail-closed approval gate for a coding agent's tool calls.
//!
//! Start a [`Gate`], [record](Gate::record) the conversation, and [open](Gate::open) a [`Batch`] for each assistant
//! message. Run a call only if its [`Outcome`] holds [`Decision::Allow`](interlock_types::Decision::Allow).

mod actors;
mod batch;
mod config;
pub mod confine;
mod gate;
mod host;
mod masks;
mod review;
mod state;
pub mod undo;

#[cfg(feature = "faults")]
pub use actors::Component;
pub use actors::session_rules::RuleRefusal;
pub use batch::Batch;
pub use batch::steps::{Allowed, Running, Started};
pub use config::{Config, ConfigFiles, FileScope, config_schema, state_folder};
pub use config::{PROFILES, profile_settings};
pub use config::{import, permissions, trust};
pub use gate::Gate;
pub use host::fault::Fault;
pub use host::lines;
pub use host::notice::Notice;
pub use host::options::Options;
pub use host::outcome::Outcome;
pub use host::process::process_workspace;
pub use host::situation::{Answer, Approver, Asking, Situation};
pub use host::verdict::Verdict;
pub use interlock_circuit::Breaker;
pub use interlock_classifier::Narrowing;
pub use interlock_reviewer::Channel;
pub use interlock_reviewer::MAX_CALLS;
pub use interlock_rules::RuleError;
pub use interlock_secrets::mask;
pub use masks::{Masks, Output};
pub use review::trial;
pub use state::audit::{AuditEntry, AuditLog, Records};
pub use state::audit::{filter, stats};
pub use state::is_first_time;
pub use state::rotating::RotatingFile;
pub use state::stored_breaker;
pub use undo::recorder::{finish_batch, is_due_to_warn};
