//! Looks past a terminal's colour codes, which may stand before a secret or in the middle of one.

use std::ops::Range;

/// What `find` gives for the text without its codes, as ranges of the text itself.
pub(crate) fn past_colours(text: &str, find: impl Fn(&str) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    if !text.contains('\x1b') {
        return find(text);
    }
    // Where each stretch between two codes starts: without them, and with them.
    let (mut plain, mut starts) = (String::new(), Vec::new());
    for (number, piece) in text.split("\x1b[").enumerate() {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        let stretch = rest.strip_prefix(['m', 'K']).filter(|_| number > 0).unwrap_or(piece);
        starts.push((plain.len(), stretch.as_ptr().addr() - text.as_ptr().addr()));
        plain.push_str(stretch);
    }
    let place = |at: usize| {
        let (plain, real) = starts.get(starts.partition_point(|(start, _)| *start <= at).checked_sub(1)?)?;
        Some(real + (at - plain))
    };
    find(&plain).into_iter().filter_map(|it| Some(place(it.start)?..place(it.end.checked_sub(1)?)? + 1)).collect()
}
