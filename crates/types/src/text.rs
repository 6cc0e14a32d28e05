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

/// "1 file" or "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` names, and how many more there are.
pub fn listed(names: &[String], most: usize) -> String {
    let first = names.iter().take(most).map(String::as_str).collect::<Vec<_>>().join(", ");
    if names.len() > most { format!("{first} and {} more", names.len() - most) } else { first }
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

/// Serialised JSON with each invisible character as a `\u` escape. It parses to the same value.
pub fn json_line(json: impl std::fmt::Display) -> String {
    // Below the space, a character is either escaped already or is white space between values.
    let needs_escape = |c: char| c > ' ' && is_invisible(c);
    let json = json.to_string();
    if !json.contains(needs_escape) {
        return json;
    }
    let mut line = String::with_capacity(json.len() + 16);
    for c in json.chars() {
        if needs_escape(c) {
            line.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            line.push(c);
        }
    }
    line
}

/// JSON text with U+FFFD in place of each lone surrogate, such as the `\ud83d` of a cut emoji.
///
/// JavaScript writes these and `serde_json` refuses them. The length stays the same.
pub fn well_formed_json(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while let Some(offset) = json.get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += offset;
        at += match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
            Some(0xd800..=0xdfff) => {
                mended.to_mut().splice(at..at + 6, *b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// Whether JSON text holds over 100,000 values. Each takes a hundred bytes or more once parsed, however short it is.
pub fn has_too_many_values(json: &[u8]) -> bool {
    const MAX_VALUES: usize = 100_000;
    let (mut in_string, mut escaped) = (false, false);
    let starts_value = |byte: &&u8| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ => return !in_string && matches!(byte, b',' | b'[' | b'{'),
        }
        false
    };
    json.len() > MAX_VALUES && json.iter().filter(starts_value).nth(MAX_VALUES).is_some()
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
    fn json_keeps_its_value_with_no_invisible_character_left() {
        let value = serde_json::json!({ "k\u{202e}": "\u{7f}\u{9b}\u{e0041}\\\u{2066}\n日😀" });
        let line = json_line(&value);
        assert_eq!(line, r#"{"k\u202e":"\u007f\u009b\udb40\udc41\\\u2066\n日😀"}"#);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&line).unwrap(), value);
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        for (json, text) in [
            (r#""a\ud83d""#, "a\u{fffd}"),
            (r#""\uDE00\uD83D\n""#, "\u{fffd}\u{fffd}\n"),
            (r#""\ud83d\ud83d\ude00""#, "\u{fffd}😀"),
            (r#""\\ud83d\\\ud83d\u0041""#, "\\ud83d\\\u{fffd}A"),
        ] {
            assert_eq!(serde_json::from_slice::<String>(&well_formed_json(json.as_bytes())).unwrap(), text);
        }
    }

    #[test]
    fn punctuation_in_a_string_is_no_value() {
        let list = |count: usize| serde_json::json!(vec!["\\\",[{\\"; count]).to_string();
        assert_eq!([100_000, 100_001].map(|count| has_too_many_values(list(count).as_bytes())), [false, true]);
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("日本語", 3), "日本語");
        assert_eq!(shorten("日本語", 2), "日本…");
    }
}
