//! Reads a shell command without running it. Data flows one way, from the top of this list to the bottom:
//!
//! - [`syntax`]: source to a small tree
//! - [`expand`]: words to values that are exact, guessed or unknown
//! - [`flow`]: the tree to the commands that may run
//! - [`proof`]: exact commands to a proof or a doubt
//! - [`programs`]: what each program does with its words, for the stages below
//! - [`alarms`]: private data, floors and changes to the gate, in what is not proven
//! - [`permissions`]: which standing rules match
//! - [`facts`]: what would be lost
//! - [`needs`]: the rights that it needs in the sandbox
//!
//! [`reading`] adds up what they say. [`recipes`] finds the text that a package manager or `make` would run, and
//! [`named`] the paths that a command names. [`course`] tells a checkpoint what it moves or leaves running.

mod alarms;
mod context;
pub(crate) mod course;
mod expand;
pub(crate) mod facts;
mod flow;
pub(crate) mod named;
mod needs;
mod permissions;
mod programs;
mod proof;
mod reading;
mod recipes;
mod syntax;

pub(crate) use self::needs::{asks_to_leave, asks_to_see_secrets};
pub use self::programs::forced::trust_overreach;
pub(crate) use self::programs::launchers::INTERPRETERS;
pub(crate) use self::proof::{GitFeature, ShellRules};
pub(crate) use self::reading::Reading;
