//! What a write or an edit would change.

use std::time::Duration;

use interlock_gate::Outcome;
use interlock_types::Effect;
use serde_json::Value;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub(super) fn diff(outcome: &Outcome) -> Option<String> {
    let input = &outcome.call.input;
    let diff = match outcome.call.effects.first()? {
        Effect::Write(path) => {
            let is_private = outcome.findings.as_ref().is_none_or(|findings| findings.private.is_some());
            let (old, remark) = match std::fs::metadata(path) {
                Err(_) => (None, "@@ new file @@\n"),
                Ok(file) if is_private || !file.is_file() || file.len() > MAX_FILE_BYTES => (None, UNSHOWN),
                Ok(_) => std::fs::read_to_string(path).map_or((None, UNSHOWN), |old| (Some(old), "")),
            };
            remark.to_owned()
                + &hunks(old.as_deref().unwrap_or_default(), input.get("content")?.as_str()?, old.is_some())
        }
        Effect::Edit(_) => {
            let edit =
                |edit: &Value| Some(hunks(edit.get("oldText")?.as_str()?, edit.get("newText")?.as_str()?, false));
            let edits: Option<Vec<_>> = input.get("edits")?.as_array()?.iter().map(edit).collect();
            edits?.join("@@\n")
        }
        _ => return None,
    };
    Some(if diff.is_empty() { "@@ no change @@".to_owned() } else { diff })
}

const UNSHOWN: &str = "@@ replaces the whole file, whose present content is not shown @@\n";

fn hunks(old: &str, new: &str, with_line_numbers: bool) -> String {
    // Without its line ending, an unchanged last line would differ from the same line followed by more.
    let [old_lines, new_lines] = [old, new]
        .map(|text| if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") });
    if old_lines == new_lines && old != new {
        return "@@ only the last line's ending changes @@\n".to_owned();
    }
    let diff = similar::TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(&old_lines, &new_lines);
    let mut text = String::new();
    for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
        if with_line_numbers {
            text += &format!("{}\n", hunk.header());
        }
        for change in hunk.iter_changes() {
            text += &format!("{}{}\n", change.tag(), change.value().trim_end_matches('\n').trim_end_matches('\r'));
        }
    }
    text
}
