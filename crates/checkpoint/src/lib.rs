//! Records a project byte for byte around a coding agent's calls, so that what they did can be put back.
//!
//! Records are git objects in a [`Store`] of their own. Recording starts no program and never writes to the project.

mod history;
mod record;
mod room;
mod store;
mod undo;
mod watch;

pub use history::{Batch, Change, Ending, History, Id, Kind, Latest, Opening, Subject};
pub use record::spelling::as_on_disk;
pub use record::{Extent, LeftOut, Record, Why};
pub use store::Store;
pub use undo::{Plan, Selection};
pub use watch::{Concern, Effects, Footprint, Guarded, PutBack, Rules, Touch, Tracer, Watch, text_diff};
