//! Makes a call's text fit to be stored, in the log or in undo's journal.

use interlock_types::text::shorten;

/// About `limit` characters of the text, with no credential that its look or its place gives away.
pub(crate) fn clean(text: &str, limit: usize) -> String {
    // The first cut bounds the work, and leaves room for a value that runs past the second.
    shorten(&interlock_secrets::redact(&shorten(text, limit + 8_000)), limit).into_owned()
}

/// The command without the text of each here-document that it puts into a file.
pub(super) fn without_written_text(command: &str) -> String {
    let (mut kept, mut lines) = (String::new(), command.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        kept.push_str(line);
        let Some(end) = end_of_written_text(line) else { continue };
        // With no last line, it was no here-document, and what follows may run.
        if let Some(count) = lines.clone().position(|line| line.trim() == end) {
            kept.push_str("…\n");
            kept.extend(lines.nth(count));
        } else {
            kept.extend(lines.by_ref());
        }
    }
    kept
}

fn end_of_written_text(line: &str) -> Option<&str> {
    let (before, after) = line.split_once("<<")?;
    let mut writer = before.rsplit([';', '&', '|', '(']).next()?.split_whitespace().skip_while(|word| *word == "sudo");
    let writes = match writer.next()? {
        "cat" => line.contains('>') && !after.contains('|'),
        program => matches!(program, "tee" | "apply_patch") && !after.contains('|'),
    };
    let end = after
        .trim_start_matches(['-', ' ', '\\', '\'', '"'])
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()?;
    (writes && !end.is_empty()).then_some(end)
}

#[test]
fn what_is_written_is_left_out_and_what_runs_is_kept() {
    assert_eq!(without_written_text("cd a && cat > .env <<'E'\nA=1\nE\nrm a"), "cd a && cat > .env <<'E'\n…\nE\nrm a");
    assert_eq!(without_written_text("apply_patch <<E\n+a\nE"), "apply_patch <<E\n…\nE");
    for text in
        ["python3 - <<E > a\nprint(1)\nE", "cat <<E | sh > a\nrm a\nE", "cat > a <<E\nrm a", "cat > a <<< b\nrm a\nb"]
    {
        assert_eq!(without_written_text(text), text);
    }
}
