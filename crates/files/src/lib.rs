//! File plumbing that Interlock's components share. It knows nothing of calls or of policy.

#[cfg(feature = "git")]
pub mod git;
mod identity;
mod links;
pub mod names;
pub mod owner_only;
mod read;
mod walk;

pub use identity::{changed_at, identity, identity_at};
pub use links::{Link, Resolved, follow, follow_from, normalise, resolve};
pub use read::{ReadError, decode, read_bytes, read_text, without_bom};
pub use walk::{DirEntry, WalkDir, entries, walk};
