//! Generated values in output that are secret for what stands near them, where that is no plain `NAME=value`.

use std::ops::Range;

use crate::names::{Naming, naming};
use crate::values::{digit_switches, is_placeholder};

/// How far before a value its name may stand.
const REACH: usize = 120;
/// These may stand between the two, as in `name: TOKEN, value: …` and `token: str = …`.
const FILLERS: &[&str] = &["value", "Value", "str", "string", "String"];

fn is_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The value that starts with this word, if it is a secret.
pub(crate) fn secret_at(text: &str, word: Range<usize>) -> Option<&str> {
    let has_digits = text.as_bytes().get(word.clone())?.iter().filter(|byte| byte.is_ascii_digit()).count() >= 2;
    let rest = text.get(word.start..).filter(|_| word.len() >= 16 && has_digits)?;
    let (value, after) =
        rest.split_at(rest.bytes().take(400).take_while(|it| is_part(char::from(*it)) || b"+/=".contains(it)).count());
    let before = text.get(text.ceil_char_boundary(word.start.saturating_sub(REACH))..word.start)?;
    if digit_switches(value) < 4 || after.starts_with(['(', '.']) || is_placeholder(value) {
        return None;
    }
    let line = before.rsplit('\n').next()?;
    if let Some(password) = value.strip_prefix("-p") {
        return line.contains("mysql").then_some(password);
    }
    let is_login = line.ends_with(':') && (after.starts_with("@tcp(") || line.rsplit(' ').nth(1) == Some("-u"));
    let is_cookie = line.ends_with('=') && line.to_ascii_lowercase().contains("cookie: ");
    (is_login || is_cookie || follows_name(before)).then_some(value)
}

fn follows_name(before: &str) -> bool {
    let mut words = before.rsplit(|c| !is_part(c)).filter(|word| !word.is_empty());
    let Some(name) = words.find(|word| !FILLERS.contains(word)) else { return false };
    let gap = before.rsplit_once(name).map_or("", |(_, gap)| gap);
    let is_close = !gap.contains(['/', '(', ')', '{', '}', '.', ';']) && (!gap.contains('\n') || gap.contains("alue"));
    // In prose and in parsers, a token is anything.
    is_close && naming(name) == Some(Naming::Sure) && !name.eq_ignore_ascii_case("token")
}
