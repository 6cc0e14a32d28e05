//! A fail-closed approval gate for a coding agent's tool calls.
//!
//! Start a [`Gate`], [record](Gate::record) the conversation, and [open](Gate::open) a [`Batch`] for each assistant
//! message. Run a call only if its [`Outcome`] holds [`Decision::Allow`](interlock_types::Decision::Allow).

mod actors;
mod asking;
mod audit;
mod batch;
mod config;
mod conversation;
mod gate;
mod guard;
#[doc(hidden)]
pub mod lines;
mod notice;
mod outcome;
mod owner_only;
mod passes;
mod process;
mod rules;
pub mod stored_breaker;
mod supervisor;
#[doc(hidden)]
pub mod trial;

#[cfg(feature = "faults")]
pub use actors::Component;
pub use asking::{Answer, Approver, Asking, Situation};
pub use audit::{AuditLog, Record, Records};
pub use batch::Batch;
pub use config::{Config, ConfigFiles, FileScope, config_schema, state_folder};
pub use gate::{Fault, Gate, Options};
#[doc(hidden)]
pub use interlock_reviewer::MAX_CALLS;
pub use interlock_reviewer::{Channel, mask};
pub use interlock_rules::RuleError;
pub use notice::Notice;
pub use outcome::Outcome;
pub use process::process_workspace;
pub use rules::RuleRefusal;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No critical section here leaves its data half changed, so a poisoned lock is still good.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
