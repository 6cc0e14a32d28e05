//! The comment with which an agent asks to run a command outside the sandbox.

use interlock_types::text::shorten;

const KEYWORD: &str = "unconfined";
const REASON_CHARS: usize = 500;

/// The reason in a first line `# unconfined: REASON`. It is empty if none is given.
pub(crate) fn asks_to_leave(text: &str) -> Option<String> {
    let comment =
        text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').strip_prefix('#')?.lines().next()?;
    let (keyword, reason) = comment.split_once(':').unwrap_or((comment, ""));
    let is_asked = keyword.trim_start_matches('#').trim().eq_ignore_ascii_case(KEYWORD);
    is_asked.then(|| shorten(reason.trim(), REASON_CHARS).into_owned())
}
