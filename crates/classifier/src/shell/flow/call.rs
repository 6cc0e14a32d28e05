//! A command's words, and the ways in which common programs divide theirs.

use super::Input;
use crate::shell::expand::{Arg, Cause, Value, World};
use crate::shell::syntax::is_name;
use crate::wildcard::any_matches;

/// The words of a `find` expression that leave out nothing that matters, with those that take a value.
const FIND_ALL: (&str, &str) = ("-delete -depth -xdev -mount -print -print0", "-mindepth -maxdepth -type");
const GNU_PROGRAMS: &str = "rm rmdir unlink shred cp mv ln install tee truncate touch mkdir chmod chown chgrp dd sort cat head \
    tail base64 env printenv nice nohup timeout stdbuf find xargs sed grep tar patch";

/// A program and its arguments, about to run.
#[derive(Clone, Copy)]
pub(in crate::shell) struct Call<'c> {
    /// Without any folder, `.exe` or GNU prefix.
    pub(in crate::shell) name: &'c str,
    pub(in crate::shell) program: &'c Arg,
    pub(in crate::shell) args: &'c [Arg],
    pub(in crate::shell) world: &'c World,
    pub(in crate::shell) input: &'c Input,
}

impl<'c> Call<'c> {
    pub(in crate::shell) fn new(program: &'c Arg, args: &'c [Arg], world: &'c World, input: &'c Input) -> Self {
        let name = program.text().rsplit('/').next().unwrap_or_default();
        // To zsh, `=rm` is the path of `rm`.
        let name = if program.text() == "=rm" { "rm" } else { name };
        Self { name: without_gnu_prefix(name.strip_suffix(".exe").unwrap_or(name)), program, args, world, input }
    }

    /// The argument that holds `piece`, which is a slice of its text.
    pub(in crate::shell) fn word_of(&self, piece: &str) -> Option<&'c Arg> {
        let start = piece.as_ptr();
        self.args.iter().find(|arg| arg.text().as_bytes().as_ptr_range().contains(&start))
    }

    /// Such a slice, with the gaps that lie in it.
    pub(in crate::shell) fn value_of(&self, piece: &str) -> Value {
        self.word_of(piece).map_or_else(|| piece.into(), |arg| arg.value.part(piece))
    }

    /// Whether its name is in a list of names and `*` patterns.
    pub(in crate::shell) fn is(&self, names: &str) -> bool {
        any_matches(names, self.name)
    }

    pub(in crate::shell) fn texts(&self) -> impl DoubleEndedIterator<Item = &'c str> + Clone + use<'c> {
        self.args.iter().map(|arg| arg.text())
    }

    /// Each argument with the text of the one before it, which is empty for the first.
    pub(in crate::shell) fn with_previous(&self) -> impl Iterator<Item = (&'c Arg, &'c str)> + use<'c> {
        self.args.iter().zip([""].into_iter().chain(self.texts()))
    }

    pub(in crate::shell) fn has(&self, words: &str) -> bool {
        self.texts().any(|text| any_matches(words, text))
    }

    /// Whether a cluster of short flags before `--` holds one of these letters.
    pub(in crate::shell) fn has_short(&self, letters: &str) -> bool {
        let flags = self.texts().take_while(|text| *text != "--");
        flags
            .filter(|text| text.starts_with('-') && !text.starts_with("--"))
            .any(|text| text.contains(|c| letters.contains(c)))
    }

    /// The arguments that are not flags, for a program whose flags take no separate value.
    pub(in crate::shell) fn operands(&self) -> Vec<&'c Arg> {
        let end = self.texts().position(|text| text == "--").unwrap_or(self.args.len());
        self.args
            .iter()
            .take(end)
            .filter(|arg| !arg.text().starts_with('-'))
            .chain(self.args.iter().skip(end + 1))
            .collect()
    }
}

/// Homebrew and the BSDs install GNU's programs with a `g` in front.
pub(in crate::shell) fn without_gnu_prefix(name: &str) -> &str {
    name.strip_prefix('g').filter(|rest| any_matches(GNU_PROGRAMS, rest)).unwrap_or(name)
}

/// The variable that a word assigns, and whether it appends.
pub(in crate::shell) fn assigned_name(text: &str) -> Option<(&str, bool)> {
    let (left, _) = text.split_once('=')?;
    let name = left.strip_suffix('+').unwrap_or(left);
    is_name(name).then_some((name, name.len() < left.len()))
}

impl<'c> Call<'c> {
    /// A `find`'s starting points, and its expression.
    pub(in crate::shell) fn find_parts(&self) -> (&'c [Arg], &'c [Arg]) {
        let options = self.texts().take_while(|text| matches!(*text, "-H" | "-L" | "-P" | "-E")).count();
        let args = self.args.get(options..).unwrap_or_default();
        args.split_at(args.iter().take_while(|arg| !arg.text().starts_with(['-', '(', '!'])).count())
    }

    /// What a `find` hands on: every starting point when no test narrows it, or else an unknown path, by its name.
    pub(in crate::shell) fn found(&self) -> Vec<Arg> {
        if self.finds_everything() {
            return self.find_parts().0.to_vec();
        }
        let name = self.texts().skip_while(|text| *text != "-name").nth(1).filter(|_| !self.has("! -not -prune"));
        let mut path = Value::unknown(Cause::OUTPUT);
        name.into_iter().for_each(|name| path.append(&format!("/{name}").as_str().into()));
        vec![path.into()]
    }

    /// Whether a `find` selects all that is under its starting points.
    pub(in crate::shell) fn finds_everything(&self) -> bool {
        let mut words = self.find_parts().1.iter().map(|arg| arg.text());
        while let Some(word) = words.next().filter(|word| !any_matches("-exec -execdir", word)) {
            let is_broad = match word {
                "-name" => words.next() == Some("*"),
                "-type" => words.next() != Some("l"),
                _ => any_matches(FIND_ALL.0, word) || (any_matches(FIND_ALL.1, word) && words.next().is_some()),
            };
            if !is_broad {
                return false;
            }
        }
        true
    }
}
