//! Words to values that are [exact, guessed or unknown](Value), and values to paths.

mod brace;
mod glob;
mod paths;
mod value;
mod variables;
mod vital;
mod words;
mod world;
mod zsh;

use std::rc::Rc;

pub(super) use self::glob::may_match;
pub(super) use self::value::{Arg, Cause, Data, Sources, Value};
pub(super) use self::vital::{folder_covered_by, with_slashes};
pub(super) use self::words::Args;
pub(super) use self::world::{Folder, World, merged};
use super::context::Context;
use super::syntax::Script;
use crate::place::Target;

/// Expands words in one state of the shell.
pub(super) struct Expander<'e, 'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) world: &'e World,
    /// Follows a command substitution, and gives what it prints.
    pub(super) substitute: &'e mut dyn FnMut(&Script) -> Data,
    pub(super) lookups: &'e mut Vec<Lookup>,
}

/// Something that the shell itself reads to expand a word.
#[derive(Debug)]
pub(super) enum Lookup {
    /// The names in a folder, for a glob.
    Folder(Target),
    /// A variable from the environment.
    Variable(Rc<str>),
}
