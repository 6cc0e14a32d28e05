//! A guarded change as a diff for a reviewer. It is whole or there is none, since a cut could hide what matters.

use std::path::Path;
use std::time::Duration;

use interlock_types::text::visible;

use crate::Store;
use crate::record::{Altered, Node, Now};

const MAX_BYTES: usize = 256 << 10;

/// Why a change can't be shown.
pub(super) struct Unshown(pub(super) String);

fn line(text: &mut String, line: &str) -> Result<(), Unshown> {
    text.push_str(&visible(&line.replace('\t', "    ")));
    text.push('\n');
    if text.len() > MAX_BYTES { Err(Unshown(format!("its diff is over {} KiB", MAX_BYTES >> 10))) } else { Ok(()) }
}

pub(super) fn append(
    text: &mut String,
    store: &Store,
    root: &Path,
    altered: &Altered,
    is_private: bool,
) -> Result<(), Unshown> {
    let name = altered.path.display();
    let unreadable = |error| Unshown(format!("{name} can't be read ({error})"));
    let link = |target: Vec<u8>| (format!("link to {}", String::from_utf8_lossy(&target)), None);
    let (is, new) = match altered.now {
        Now::Unrecorded(why) => return Err(Unshown(format!("{name} is {why}"))),
        _ if altered.hides => return Err(Unshown(format!("{name} is closed to its owner"))),
        Now::Absent => ("none".to_owned(), None),
        Now::Folder { mode } => (format!("folder {mode:o}"), None),
        Now::Link => link(altered.read(root).map_err(unreadable)?),
        Now::File { mode } => (format!("file {mode:o}"), Some(altered.read(root).map_err(unreadable)?)),
    };
    let (was, old) = match altered.before {
        None if altered.was_unrecorded => ("something that no checkpoint holds".to_owned(), None),
        None => ("none".to_owned(), None),
        Some(Node::Folder { mode }) => (format!("folder {mode:o}"), None),
        Some(Node::Link { blob }) => link(store.blob(root, blob).map_err(unreadable)?),
        Some(Node::File { blob, mode, .. }) => {
            (format!("file {mode:o}"), Some(store.blob(root, blob).map_err(unreadable)?))
        }
    };
    if was != is {
        line(text, &format!("{name}: {was} -> {is}"))?;
    }
    if old == new {
        return Ok(());
    }
    if is_private {
        return line(text, &format!("{name}: private content, not shown"));
    }
    append_lines(text, &altered.path, old, new)
}

/// The same for two versions of a file that is not private. `None` if it is too long.
pub fn text_diff(path: &Path, old: &[u8], new: &[u8]) -> Option<String> {
    let mut text = String::new();
    append_lines(&mut text, path, Some(old.to_vec()).filter(|it| !it.is_empty()), Some(new.to_vec()))
        .ok()
        .map(|()| text)
}

fn append_lines(text: &mut String, path: &Path, old: Option<Vec<u8>>, new: Option<Vec<u8>>) -> Result<(), Unshown> {
    let name = path.display();
    let headers = [(&old, "--- a"), (&new, "+++ b")].map(|(side, mark)| match side {
        Some(_) => format!("{mark}/{name}"),
        None => format!("{}/dev/null", mark.trim_end_matches(['a', 'b'])),
    });
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    // A script still runs with a zero byte in it, so one alone must not hide the text.
    let is_binary = |bytes: &[u8]| bytes.contains(&0) && str::from_utf8(bytes).is_err();
    if is_binary(&new) || new.is_empty() && is_binary(&old) {
        return line(text, &format!("{name}: binary, {} -> {} bytes, content not shown", old.len(), new.len()));
    }
    headers.iter().try_for_each(|header| line(text, header))?;
    let (old, new) = (String::from_utf8_lossy(&old), String::from_utf8_lossy(&new));
    let diff = similar::TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(&*old, &*new);
    for hunk in diff.unified_diff().iter_hunks() {
        line(text, &hunk.header().to_string())?;
        for change in hunk.iter_changes() {
            line(text, &format!("{}{}", change.tag(), change.value().trim_end_matches(['\n', '\r'])))?;
        }
    }
    Ok(())
}
