//! Builds a script from tokens by bash's rules, accounting for every byte between them.

use std::ops::Range;

use interlock_types::text::shorten;
use tree_sitter::Node;

use super::tokens::{Reader, Token};
use super::{Command, Redirect, Script, Step};

#[derive(Default)]
struct Builder {
    script: Script,
    step: Step,
    command: Command,
    span: Option<Range<usize>>,
    /// Adjacent tokens, which are one word to bash.
    text: Option<Range<usize>>,
    redirect: Option<(Option<u32>, &'static str)>,
    /// After `&&`, `||` or `|`, a line break ends nothing.
    continues: bool,
}

impl<'t> Reader<'_, 't> {
    pub(super) fn script(&mut self, nodes: Vec<Node<'t>>, range: Range<usize>) -> Script {
        let (mut built, mut at) = (Builder::default(), range.start);
        for (span, token) in self.tokens(nodes) {
            self.gap(&mut built, at..span.start.max(at));
            at = span.end.max(at);
            if !matches!(token, Token::Control(_) | Token::Skipped) {
                built.continues = false;
                built.span = Some(built.span.map_or(span.start, |known| known.start)..span.end);
            }
            self.add(&mut built, span, token);
        }
        self.gap(&mut built, at..range.end.max(at));
        if built.continues {
            self.lowering.doubt("it ends in an operator");
        }
        self.end_step(&mut built, None);
        built.script
    }

    fn add(&mut self, built: &mut Builder, span: Range<usize>, token: Token) {
        match token {
            Token::Text => built.text = Some(built.text.as_ref().map_or(span.start, |text| text.start)..span.end),
            Token::Skipped => self.end_word(built),
            Token::Redirect(operator) => {
                let descriptor = self.descriptor(built, operator);
                if built.redirect.replace((descriptor, operator)).is_some() {
                    self.lowering.doubt("a redirect has no target");
                }
            }
            Token::Heredoc(target) => {
                let descriptor = self.descriptor(built, "<<");
                built.command.redirects.push(Redirect { descriptor, operator: "<<", target });
            }
            Token::Compound(compound) => {
                self.end_word(built);
                if !built.command.words.is_empty() || built.command.compound.is_some() || built.redirect.is_some() {
                    self.lowering.doubt("it uses shell syntax that proofs do not cover");
                    self.end_step(built, None);
                }
                built.command.compound = Some(compound);
            }
            Token::Control("!") if built.span.is_none() && built.step.pipeline.is_empty() => {
                if !self.text(span.end..self.source.len()).starts_with(' ') {
                    self.lowering.doubt("it uses shell syntax that proofs do not cover");
                }
                built.step.negated = !built.step.negated;
            }
            Token::Control("!") => self.add(built, span, Token::Text),
            Token::Control(operator) => {
                if built.span.is_none() && operator != ";" {
                    self.lowering.doubt("an operator has no command before it");
                }
                built.step.background |= operator == "&";
                match operator {
                    "|" | "|&" => self.end_command(built),
                    "&&" | "||" => self.end_step(built, Some(operator == "&&")),
                    _ => self.end_step(built, None),
                }
                built.continues = !matches!(operator, ";" | "&");
            }
        }
    }

    /// Digits that touch a redirect are its descriptor. A name in braces there assigns a variable.
    fn descriptor(&mut self, built: &mut Builder, operator: &str) -> Option<u32> {
        let touching = built.text.clone().map(|text| self.text(text).replace("\\\n", "")).unwrap_or_default();
        let is_number = touching.bytes().all(|byte| byte.is_ascii_digit()) && !operator.starts_with('&');
        let descriptor = touching.parse().ok().filter(|number| is_number && *number < 10 && built.redirect.is_none());
        if descriptor.is_some() {
            built.text = None;
        } else if touching.ends_with('}') || (is_number && !touching.is_empty()) {
            self.lowering.doubt("a redirect has an unusual descriptor");
        }
        self.end_word(built);
        descriptor
    }

    fn gap(&mut self, built: &mut Builder, range: Range<usize>) {
        let mut rest = self.text(range.clone());
        // A continuation with no blank beside it can join two operators, or split one, as well as a word.
        if rest.starts_with("\\\n") && rest.replace("\\\n", "").is_empty() {
            self.lowering.doubt("a line continuation splits a token");
        }
        while let Some(c) = rest.chars().next() {
            let length = if rest.starts_with("\\\n") { 2 } else { c.len_utf8() };
            match c {
                '\\' if length == 2 => {}
                '\n' if !built.continues => self.end_step(built, None),
                ' ' | '\t' | '\n' => self.end_word(built),
                _ => self.lowering.doubt("the parser skipped part of it"),
            }
            rest = rest.get(length..).unwrap_or_default();
        }
    }

    fn end_word(&mut self, built: &mut Builder) {
        let Some(text) = built.text.take() else { return };
        for target in self.words(text) {
            match built.redirect.take() {
                Some((descriptor, operator)) => built.command.redirects.push(Redirect { descriptor, operator, target }),
                None => built.command.words.push(target),
            }
        }
    }

    fn end_command(&mut self, built: &mut Builder) {
        self.end_word(built);
        if built.redirect.take().is_some() || (built.command.compound.is_some() && !built.command.words.is_empty()) {
            self.lowering.doubt("it uses shell syntax that proofs do not cover");
        }
        let mut command = std::mem::take(&mut built.command);
        if let Some(span) = built.span.take() {
            command.source = shorten(self.text(span), 120).into_owned();
            built.step.pipeline.push(command);
        }
    }

    fn end_step(&mut self, built: &mut Builder, next_runs_if: Option<bool>) {
        self.end_command(built);
        let step = std::mem::replace(&mut built.step, Step { runs_if: next_runs_if, ..Step::default() });
        if !step.pipeline.is_empty() {
            built.script.0.push(step);
        } else if step.negated {
            self.lowering.doubt("it uses shell syntax that proofs do not cover");
        }
    }
}
