//! Records a project byte for byte around a coding agent's calls, so that what they did can be put back.
//!
//! Records are git objects in a [`Store`] of their own. Recording starts no program and never writes to the project.

mod history;
mod record;
mod store;
mod undo;
mod watch;

pub use history::{Batch, Change, History, Id, Kind, Subject};
pub use record::{Extent, LeftOut, Record, Why};
pub use store::Store;
pub use undo::{Plan, Selection};
pub use watch::{Concern, Effects, Guarded, PutBack, Rules, Watch};
