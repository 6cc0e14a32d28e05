//! Tells a real secret from what only stands for one.

use crate::is_listed;

const PLACEHOLDERS: &str = "*your* *example* *placeholder* *changeme* *change-me* *change_me* *replace* \
    *redacted* *dummy* *xxxx* *...* *-here *_here todo* insert* env:* env.* process.env* os.environ* op://* vault:* \
    enc[* arn:* file:* true false null none nil yes no on off undefined required optional string always never \
    password pass secret token test testing postgres mysql root admin user guest dev development local bearer basic read write inherit";

fn switches(value: &str, is_switch: fn(&u8, &u8) -> bool) -> usize {
    value.as_bytes().windows(2).filter(|pair| matches!(pair, [a, b] if is_switch(a, b))).count()
}

pub(crate) fn digit_switches(value: &str) -> usize {
    switches(value, |a, b| {
        a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit()
    })
}

/// Words and version numbers seldom switch between letters and digits, or into capitals, as often as random text.
pub fn is_generated(value: &str) -> bool {
    let capitals = switches(value, |a, b| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    value.len() >= 16
        && !value.contains("://")
        && (digit_switches(value) >= 4 || (capitals >= 4 && capitals * 5 >= value.len()))
}

pub(crate) fn is_placeholder(value: &str) -> bool {
    let is_variable_name =
        |name: &str| name.contains('_') && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.starts_with("env:")
            || name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            || name == name.to_uppercase()
    });
    let is_wrapped = ["%%", "@@", "[]", "<>"].iter().any(|ends| {
        value.chars().next() == ends.chars().next() && value.chars().next_back() == ends.chars().next_back()
    });
    is_variable
        || is_wrapped
        || is_variable_name(value)
        || value.starts_with(['{', '<'])
        || ["${", "{{", "#{", "$("].iter().any(|mark| value.contains(mark))
        || value.chars().all(|c| value.starts_with(c))
        || !value.contains(char::is_alphanumeric)
        || is_listed(PLACEHOLDERS, &value.to_ascii_lowercase())
}
