//! Source text to a small tree of our own.
//!
//! [`strict`] reads the part of bash that a proof may rest on, and accounts for every byte. Whatever it refuses goes to
//! [`lenient`], whose tree is only a guess, good for finding floors and private data.

pub(super) mod cmd;
mod lenient;
pub(super) mod messages;
pub(super) mod powershell;
pub(super) mod strict;

use std::rc::Rc;

use super::context::{Limits, TOO_LONG};

/// Whether a tree is what bash would see.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fidelity {
    Exact,
    /// With what the strict parser refused.
    Guess(&'static str),
}

pub(super) fn parse(source: &str, limits: &Limits) -> (Script, Fidelity) {
    if !limits.admit(source) {
        return (Script::default(), Fidelity::Guess(TOO_LONG));
    }
    match strict::parse(source) {
        Ok(script) => (script, Fidelity::Exact),
        Err(why) => (lenient::parse(source, limits), Fidelity::Guess(why)),
    }
}

#[derive(Debug, Default)]
pub(super) struct Script(pub(super) Vec<Step>);

/// One pipeline, and how it follows the one before.
#[derive(Debug, Default)]
pub(super) struct Step {
    /// The status of the step before on which this one runs: success after `&&`, failure after `||`.
    pub(super) runs_if: Option<bool>,
    pub(super) negated: bool,
    pub(super) background: bool,
    pub(super) pipeline: Vec<Command>,
}

#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) source: Rc<str>,
    pub(super) compound: Option<Compound>,
    pub(super) words: Vec<Word>,
    pub(super) redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub(super) enum Compound {
    Group(Script),
    Subshell(Script),
    /// `if`, `while`, `case` and the like: any of these steps may run, and these words are expanded.
    Conditional(Script, Vec<Word>),
    For {
        name: String,
        values: Vec<Word>,
        body: Script,
    },
    Function(String, Rc<Script>),
}

#[derive(Debug)]
pub(super) struct Redirect {
    pub(super) descriptor: Option<u32>,
    pub(super) operator: &'static str,
    /// The file, or the text of a heredoc or herestring.
    pub(super) target: Word,
}

#[derive(Debug, Default)]
pub(super) struct Word(pub(super) Vec<Piece>);

#[derive(Debug)]
pub(super) enum Piece {
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        form: Form,
        quoted: bool,
    },
    Substitution {
        script: Script,
        quoted: bool,
    },
    /// Arithmetic, a process substitution or an odd expansion. Its value is unknown, and these pieces are expanded.
    Opaque(Vec<Piece>),
}

#[derive(Debug)]
pub(super) enum Form {
    /// `$x`, `${x}` and `${x:?}`.
    Value,
    /// `${x:-word}`.
    OrElse(Word),
    /// `${#x}` and `${x:+word}`, which show only whether or how much.
    Measured(Word),
    /// zsh's `${x:h}` and `${(q)x}`, with the letters of the modifiers.
    Modified(String),
    /// `${x%/}`, or with `true` `${x%/*}`: the value without its last slash, or without that and all after it.
    Trimmed(bool),
    /// Some part or version of the value.
    Altered(Word),
}

impl Word {
    /// Adds text, joining it to the last piece if that is of the same kind.
    fn push(&mut self, text: &str, quoted: bool) {
        match (self.0.last_mut(), quoted) {
            (Some(Piece::Quoted(last)), true) | (Some(Piece::Bare(last)), false) => last.push_str(text),
            (_, true) => self.0.push(Piece::Quoted(text.to_owned())),
            (_, false) => self.0.push(Piece::Bare(text.to_owned())),
        }
    }
}

/// Whether the text is a variable's name.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && name_length(text) == text.len()
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

/// A command's source, short enough to show.
pub(super) fn excerpt(source: &str) -> Rc<str> {
    interlock_types::text::shorten(source, 120).into()
}
