//! Reads words by bash's quoting rules, from the source rather than from the tree.

use std::ops::Range;

use super::tokens::Reader;
use super::{Form, Piece, Script, Word};

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Word,
    DoubleQuotes,
    /// A heredoc, or the inside of `${…}` or `$((…))`: only `$`, backticks and backslashes are special.
    Text,
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && name_length(text) == text.len()
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn push(pieces: &mut Vec<Piece>, text: &str, quoted: bool) {
    match (pieces.last_mut(), quoted) {
        (Some(Piece::Quoted(last)), true) | (Some(Piece::Bare(last)), false) => last.push_str(text),
        (_, true) => pieces.push(Piece::Quoted(text.to_owned())),
        (_, false) => pieces.push(Piece::Bare(text.to_owned())),
    }
}

/// The length of `text` up to the bracket that closes one already open.
fn balanced(text: &str, open: u8, close: u8) -> Option<usize> {
    let (mut depth, mut escaped) = (1, false);
    text.bytes().position(|byte| {
        if !escaped {
            depth += i32::from(byte == open && open != close) - i32::from(byte == close);
        }
        escaped = !escaped && byte == b'\\';
        depth == 0
    })
}

impl Reader<'_, '_> {
    pub(super) fn words(&mut self, mut range: Range<usize>) -> Vec<Word> {
        let mut words = Vec::with_capacity(1);
        while !range.is_empty() {
            if self.text(range.clone()).starts_with('#') {
                self.lowering.doubt("a comment was taken for a word");
            }
            let mut pieces = Vec::with_capacity(1);
            self.pieces(&mut range, Within::Word, &mut pieces);
            words.extend((!pieces.is_empty()).then_some(Word(pieces)));
        }
        words
    }

    pub(super) fn heredoc_body(&mut self, mut range: Range<usize>, is_quoted: bool) -> Word {
        let mut pieces = Vec::new();
        if is_quoted {
            push(&mut pieces, self.text(range), true);
        } else {
            self.pieces(&mut range, Within::Text, &mut pieces);
        }
        Word(pieces)
    }

    fn inner(&mut self, range: Range<usize>) -> Word {
        let (source, root) = (self.source, self.root);
        self.lowering.nested(|lowering| Reader { lowering, source, root }.heredoc_body(range, false))
    }

    /// Reads up to the end of the word, of the quotes, or of `range`, and moves the start of `range` past it.
    fn pieces(&mut self, range: &mut Range<usize>, within: Within, pieces: &mut Vec<Piece>) {
        let (quoted, specials) = match within {
            Within::Word => (false, &b"\\$`\"' \t\n;&|<>()"[..]),
            Within::DoubleQuotes => (true, &b"\\$`\""[..]),
            Within::Text => (true, &b"\\$`"[..]),
        };
        loop {
            let rest = self.text(range.clone());
            let plain = rest.bytes().position(|byte| specials.contains(&byte)).unwrap_or(rest.len());
            let (text, rest) = rest.split_at(plain);
            if !text.is_empty() {
                push(pieces, text, quoted);
            }
            let mut chars = rest.chars();
            let Some(special) = chars.next() else { break };
            range.start += plain + 1;
            let after = chars.as_str();
            match special {
                '"' if quoted => return,
                ' ' | '\t' => return,
                '"' => {
                    push(pieces, "", true);
                    self.pieces(range, Within::DoubleQuotes, pieces);
                }
                '\'' => {
                    let text = self.until(range, after.find('\''));
                    push(pieces, self.text(text), true);
                }
                '\\' => range.start += escape(after, within, pieces).unwrap_or_else(|| self.unclosed(0)),
                '$' => self.dollar(range, quoted, pieces),
                '`' => {
                    let inner = self.until(range, balanced(after, b'`', b'`'));
                    let source = self.text(inner).replace("\\`", "`").replace("\\$", "$");
                    self.lowering.doubt("it has a command substitution");
                    pieces.push(Piece::Substitution {
                        script: self.lowering.nested(|lowering| lowering.script(&source)),
                        quoted,
                    });
                }
                '<' | '>' if after.starts_with('(') => {
                    pieces.push(Piece::Opaque(vec![Piece::Substitution { script: self.substitution(range), quoted }]));
                }
                _ => return self.lowering.doubt("it uses shell syntax that proofs do not cover"),
            }
        }
        range.start = range.end;
        if within == Within::DoubleQuotes {
            self.unclosed(0);
        }
    }

    fn unclosed(&mut self, length: usize) -> usize {
        self.lowering.doubt("a quote or bracket is not closed");
        length
    }

    /// Takes `length` bytes and the closing one after them, or all that is left if there is none.
    fn until(&mut self, range: &mut Range<usize>, length: Option<usize>) -> Range<usize> {
        let taken = range.start..range.start + length.unwrap_or_else(|| self.unclosed(range.len()));
        range.start = range.end.min(taken.end + 1);
        taken
    }

    /// `range` starts at the opening parenthesis.
    fn substitution(&mut self, range: &mut Range<usize>) -> Script {
        self.lowering.doubt("it has a command substitution");
        let opening = self.root.descendant_for_byte_range(range.start - 1, range.start + 1);
        let node = opening.and_then(|opening| opening.parent()).filter(|node| {
            node.kind().ends_with("_substitution")
                && node.start_byte() + 1 == range.start
                && node.end_byte() <= range.end
        });
        if let Some(node) = node {
            range.start = node.end_byte();
            return self.enclosed(node);
        }
        // The tree hid this one.
        range.start += 1;
        let inner = self.until(range, balanced(self.text(range.clone()), b'(', b')'));
        let source = self.text(inner);
        self.lowering.nested(|lowering| lowering.script(source))
    }

    /// `range` starts just after the `$`.
    fn dollar(&mut self, range: &mut Range<usize>, quoted: bool, pieces: &mut Vec<Piece>) {
        let rest = self.text(range.clone());
        let mut enclosed = |reader: &mut Self, open, close| {
            range.start += 1;
            reader.until(range, balanced(rest.get(1..).unwrap_or_default(), open, close))
        };
        let piece = match rest.as_bytes() {
            [b'(', b'(', ..] | [b'[', ..] => {
                let inner = if rest.starts_with('[') { enclosed(self, b'[', b']') } else { enclosed(self, b'(', b')') };
                Piece::Opaque(self.inner(inner).0)
            }
            [b'(', ..] => Piece::Substitution { script: self.substitution(range), quoted },
            [b'{', ..] => {
                let inner = enclosed(self, b'{', b'}');
                self.braced(inner, quoted)
            }
            [b'\'', ..] if !quoted => {
                self.lowering.doubt("it uses $'…' quoting");
                let inner = enclosed(self, b'\'', b'\'');
                Piece::Quoted(ansi_c(self.text(inner)))
            }
            [b'"', ..] if !quoted => return self.lowering.doubt("it uses $\"…\" quoting"),
            [first, ..] if first.is_ascii_alphanumeric() || b"_?$!#@*-".contains(first) => {
                let length = if first.is_ascii_alphabetic() || *first == b'_' { name_length(rest) } else { 1 };
                range.start += length;
                // The name may go on after a continuation, or in a locale with more letters.
                if rest
                    .get(length..)
                    .is_some_and(|after| after.starts_with("\\\n") || after.starts_with(|c: char| !c.is_ascii()))
                {
                    self.lowering.doubt("a variable's name has no clear end");
                }
                Piece::Variable { name: rest.get(..length).unwrap_or_default().to_owned(), form: Form::Value, quoted }
            }
            _ => {
                if rest.starts_with("\\\n") {
                    self.lowering.doubt("a line continuation splits a token");
                }
                return push(pieces, "$", quoted);
            }
        };
        pieces.push(piece);
    }

    /// The inside of `${…}`.
    fn braced(&mut self, range: Range<usize>, quoted: bool) -> Piece {
        let text = self.text(range.clone());
        let marked = usize::from(text.starts_with('#'));
        let (name, operator) = text.get(marked..).map(|text| text.split_at(name_length(text))).unwrap_or_default();
        if operator.is_empty() && marked == 0 && !name.is_empty() {
            return Piece::Variable { name: name.to_owned(), form: Form::Value, quoted };
        }
        self.lowering.doubt("it has a parameter expansion");
        let sign = operator.strip_prefix(':').unwrap_or(operator);
        let word =
            self.inner((range.end - sign.len() + usize::from(sign.starts_with(['-', '=', '+', '?'])))..range.end);
        let form = match sign.bytes().next() {
            _ if name.is_empty() => return Piece::Opaque(word.0),
            _ if marked == 1 => Form::Measured(word),
            Some(b'+') => Form::Measured(word),
            Some(b'-' | b'=') => Form::OrElse(word),
            Some(b'?') if word.0.iter().all(|piece| matches!(piece, Piece::Quoted(_))) => Form::Value,
            _ => Form::Altered(word),
        };
        Piece::Variable { name: name.to_owned(), form, quoted }
    }
}

/// Reads what follows a backslash, and tells how many bytes that took.
fn escape(after: &str, within: Within, pieces: &mut Vec<Piece>) -> Option<usize> {
    let c = after.chars().next()?;
    let escapes =
        within == Within::Word || matches!(c, '$' | '`' | '\\') || (c == '"' && within == Within::DoubleQuotes);
    match c {
        '\n' => return Some(1),
        _ if escapes => push(pieces, c.encode_utf8(&mut [0; 4]), true),
        _ => push(pieces, "\\", true),
    }
    Some(if escapes { c.len_utf8() } else { 0 })
}

/// The text of `$'…'`, closely enough to find the names in it. It is never proven.
fn ansi_c(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (skipped, radix, most) = match part.bytes().next() {
            Some(b'x') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            _ => (0, 8, 3),
        };
        let digits = part.chars().skip(skipped).take(most).take_while(|c| c.is_digit(radix)).count();
        let number = part.get(skipped..skipped + digits).and_then(|digits| u32::from_str_radix(digits, radix).ok());
        let (c, used) = match (number.and_then(char::from_u32), part.bytes().next()) {
            (Some(c), _) => (Some(c), skipped + digits),
            (None, Some(b'n')) => (Some('\n'), 1),
            (None, Some(b't')) => (Some('\t'), 1),
            _ => (None, 0),
        };
        decoded.extend(c);
        decoded.push_str(part.get(used..).unwrap_or_default());
    }
    decoded
}
