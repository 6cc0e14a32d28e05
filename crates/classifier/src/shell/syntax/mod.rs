//! A small syntax tree of our own, lowered from tree-sitter's.
//!
//! Tree-sitter can return a clean tree that hides a command, so it is trusted only for where tokens and compound
//! commands start and end. Words, and every byte between tokens, are read again here. Whatever is not understood sets
//! [`Lowering::doubt`], and the rest is still lowered, so that floors and private data are found in it.

mod script;
mod tokens;
mod word;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

pub(super) use self::word::is_name;

pub(super) const MAX_BYTES: usize = 256 * 1024;
pub(super) const MAX_DEPTH: usize = 64;
const PARSE_TIME: Duration = Duration::from_millis(500);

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
    pub(super) source: String,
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
    /// Some part or version of the value.
    Altered(Word),
}

/// Lowers one command and the scripts nested in it, within shared limits.
pub(super) struct Lowering {
    /// Why the tree may not be what bash would see.
    pub(super) doubt: Option<String>,
    /// Whether a limit left part of the command unread.
    pub(super) incomplete: bool,
    pub(super) depth: usize,
    bytes_left: usize,
    deadline: Instant,
}

impl Lowering {
    pub(super) fn new() -> Self {
        Self {
            doubt: None,
            incomplete: false,
            depth: 0,
            bytes_left: 4 * MAX_BYTES,
            deadline: Instant::now() + PARSE_TIME,
        }
    }

    pub(super) fn doubt(&mut self, why: &str) {
        self.doubt.get_or_insert_with(|| why.to_owned());
    }

    pub(super) fn give_up(&mut self, why: &str) {
        if !std::mem::replace(&mut self.incomplete, true) {
            self.doubt = Some(why.to_owned());
        }
    }

    /// Tells whether there is room for one more level. If so, the caller must lower `depth` again.
    pub(super) fn descend(&mut self) -> bool {
        if self.depth >= MAX_DEPTH {
            self.give_up("it is nested more than 64 levels deep");
            return false;
        }
        self.depth += 1;
        true
    }

    fn nested<T: Default>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        if !self.descend() {
            return T::default();
        }
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    pub(super) fn script(&mut self, source: &str) -> Script {
        if source.len() > MAX_BYTES.min(self.bytes_left) {
            self.give_up("it is over the limit of 256 KB");
            return Script::default();
        }
        self.bytes_left -= source.len();
        if source.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
            self.doubt("it holds a control character");
        }
        let Some(tree) = parse(source, self.deadline) else {
            self.give_up("it is too intricate to parse");
            return Script::default();
        };
        let root = tree.root_node();
        if root.has_error() {
            self.doubt("it does not parse as bash");
        }
        tokens::Reader { lowering: self, source, root }.script(vec![root], 0..source.len())
    }
}

fn parse(source: &str, deadline: Instant) -> Option<Tree> {
    thread_local! {
        static PARSER: RefCell<Option<Parser>> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
        });
    }
    // To bash these bytes are letters. The grammar takes some for spaces, and its scanner reads out of bounds on others.
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    let bytes: Vec<_> = source.bytes().map(|byte| if is_plain(byte) { byte } else { b'x' }).collect();
    PARSER.with_borrow_mut(|parser| {
        let parser = parser.as_mut()?;
        let mut in_time =
            |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let tree =
            parser.parse_with_options(&mut |offset, _| bytes.get(offset..).unwrap_or_default(), None, Some(options));
        if tree.is_none() {
            parser.reset();
        }
        tree
    })
}
