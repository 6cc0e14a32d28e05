//! Local policy: the only thing that lets a call run.
//!
//! [`decide`] turns findings and an assessment into a decision. [`merge`] turns configuration layers into settings.
//!
//! ```
//! use interlock_policy::{Case, decide};
//! use interlock_types::{Action, Findings, Route, Settings};
//!
//! let settings = Settings::default();
//! assert_eq!(decide(&Case::new(Findings::new(Route::Proven)), &settings).action(), Action::Allow);
//! // A call that needs review, and has none, is denied.
//! assert_eq!(decide(&Case::new(Findings::new(Route::Review)), &settings).action(), Action::Deny);
//! ```

#[cfg(feature = "actor")]
pub mod actor;
mod config;
mod confine;
mod decide;
mod messages;
mod permission;

pub use config::{Layer, Merged, Problem, Standing, merge, to_config};
pub use confine::{is_confined, sandbox_ruled_out};
pub use decide::{Case, Consent, decide, levels_sure_to_run, needs_assessment};
pub use messages::{breaker_open, cancelled, changed_before_start, declined, failure, fault};
