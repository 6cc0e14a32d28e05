//! Keeps text from an agent, a model or a file from being anything but text.

use std::borrow::Cow;
use std::fmt::Write;

/// Whether a character steers a terminal, reorders text, or takes no room and so can hide some.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
            | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}')
}

/// The text on one line, with each invisible character spelled out: `\n`, `\x1b`, `\u{202e}`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        // Writing to a String can't fail.
        let _ = match c {
            '\n' | '\r' | '\t' => write!(shown, "{}", c.escape_default()),
            _ if !is_invisible(c) => shown.write_char(c),
            _ if c.is_ascii() => write!(shown, "\\x{:02x}", u32::from(c)),
            _ => write!(shown, "{}", c.escape_unicode()),
        };
    }
    Cow::Owned(shown)
}

/// Prose as one visible line: each run of white space becomes one space.
pub fn one_line(text: &str) -> String {
    visible(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// The first `limit` characters, or `None` if that is all of them.
pub fn head(text: &str, limit: usize) -> Option<&str> {
    text.char_indices().nth(limit).and_then(|(end, _)| text.get(..end))
}

/// At most `limit` characters, then `…` if there were more.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    head(text, limit).map_or(Cow::Borrowed(text), |start| Cow::Owned(format!("{start}…")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_characters_are_spelled_out() {
        assert_eq!(visible("a\x1b[2J\r\n\u{202e}\u{9b}日本"), "a\\x1b[2J\\r\\n\\u{202e}\\u{9b}日本");
        assert_eq!(one_line(" a \n\n b\x07 "), "a b\\x07");
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("日本語", 3), "日本語");
        assert_eq!(shorten("日本語", 2), "日本…");
    }
}
