//! The session's temp files.
//!
//! A confined command has a folder of the session's own at `/tmp`: the inside. Every other call has the real one: the
//! outside. What the session made is copied across when a call on the other side needs it.

#[cfg(target_os = "linux")]
mod carry;
#[cfg(target_os = "linux")]
mod folder;
#[cfg(target_os = "linux")]
mod ledger;
#[cfg(target_os = "linux")]
mod names;
#[cfg(target_os = "linux")]
mod places;
#[cfg(target_os = "linux")]
mod session;
#[cfg(not(target_os = "linux"))]
#[path = "unavailable.rs"]
mod session;
#[cfg(target_os = "linux")]
mod store;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;

pub use self::session::Temp;

/// In the state folder.
pub const FOLDER: &str = "temp";
