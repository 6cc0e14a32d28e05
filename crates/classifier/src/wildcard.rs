//! Matches one name against a pattern in which only `*` is special.
//!
//! The built-in tables use this instead of `globset`, because a hook process has no time to compile them.

pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    // Nearly every try fails on its first or last byte.
    let differ = |wanted: Option<&u8>, found| wanted.is_some_and(|byte| *byte != b'*' && Some(byte) != found);
    if differ(pattern.as_bytes().first(), name.as_bytes().first())
        || differ(pattern.as_bytes().last(), name.as_bytes().last())
    {
        return false;
    }
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let Some(mut name) = name.strip_prefix(first) else { return false };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    for part in middle.split('*').filter(|part| !part.is_empty()) {
        let Some((_, after)) = name.split_once(part) else { return false };
        name = after;
    }
    name.ends_with(last)
}

/// Whether `name` matches any of the patterns in a list separated by white space.
pub(crate) fn any_matches(patterns: &str, name: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| matches(pattern, name))
}

#[test]
fn stars_match_any_run_without_overlap() {
    for (pattern, name, expected) in
        [("a", "a", true), ("a*a", "a", false), ("*", "", true), ("a*b*c", "abxbc", true), ("*b*b", "ab", false)]
    {
        assert_eq!(matches(pattern, name), expected, "{pattern} {name}");
    }
}
