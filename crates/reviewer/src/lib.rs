//! Asks an isolated model how risky some tool calls are.
//!
//! The core is plain: [`Evidence`] keeps the conversation bounded, [`Brief::request`] builds a model request, and
//! [`Brief::read_reply`] accepts or refuses the answer. The `actor` feature adds channels, retries and a worker pool.

#[cfg(feature = "actor")]
pub mod actor;
mod brief;
mod channel;
#[cfg(feature = "http")]
mod claude_code;
mod evidence;
#[cfg(feature = "http")]
mod http;
mod inspect;
mod part;
mod prompt;
mod reply;
#[cfg(feature = "actor")]
mod run;
#[cfg(feature = "actor")]
mod split;
#[cfg(feature = "actor")]
mod tool_round;
mod window;

pub use brief::{Brief, MAX_CALLS, Sibling, Subject};
pub use channel::{Channel, channels};
pub use evidence::Evidence;
#[cfg(feature = "http")]
pub use http::HttpModels;
pub use inspect::ReadGuard;
use interlock_secrets::{mask, mask_value};
pub use reply::InvalidReply;
