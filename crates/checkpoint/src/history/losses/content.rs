//! Tells from a file's name and content whether it was anybody's work.

use std::collections::HashSet;
use std::path::Path;

/// Changing a word or two is an edit, even if the file holds no more.
const FEW_BYTES: usize = 16;
const LITTER: &[&str] = &[".git", ".DS_Store", "Thumbs.db", "desktop.ini", ".coverage", ".eslintcache", "nohup.out"];
const GENERATED: &[&str] = &["o", "obj", "a", "so", "dylib", "class", "pyc", "tsbuildinfo", "swp", "pid"];
/// What people put at the top of a tool's folder, and tools seldom do.
const WRITTEN: &[&str] =
    &["md", "txt", "org", "rst", "sh", "py", "sql", "ipynb", "csv", "patch", "diff", "docx", "xlsx"];
const FROM_TOOLS: &[&str] =
    &["CMakeCache", "install_manifest", "LICENSE", "README", "robots", "modules", "3rdpartylicenses"];

/// `in_tool_folder` is its path from such a folder, if it was in one.
pub(super) fn may_be_work(path: &Path, in_tool_folder: Option<&Path>) -> bool {
    let is_in =
        |list: &[&str], part: Option<&std::ffi::OsStr>| part.is_some_and(|part| list.iter().any(|it| part == *it));
    match in_tool_folder {
        Some(inner) => {
            inner.iter().count() == 1 && is_in(WRITTEN, path.extension()) && !is_in(FROM_TOOLS, path.file_stem())
        }
        None => !is_in(LITTER, path.file_name()) && !is_in(GENERATED, path.extension()),
    }
}

/// Whether they differ only as a formatter would make them: in spacing, quotes, separators, case and order.
pub(super) fn is_reformatted(old: &[u8], new: &[u8]) -> bool {
    let counts = |text: &[u8]| {
        let mut counts = [0_usize; 256];
        for byte in text.iter().filter(|byte| !byte.is_ascii_whitespace() && !b"'\"`,;()\\".contains(byte)) {
            if let Some(count) = counts.get_mut(usize::from(byte.to_ascii_lowercase())) {
                *count += 1;
            }
        }
        counts
    };
    counts(old) == counts(new)
}

/// Whether less than half of the old content is left. Words are counted, so that formatting loses nothing.
pub(super) fn lost_most(old: &[u8], new: &[u8]) -> bool {
    if old.contains(&0) {
        return new.len() * 2 < old.len();
    }
    let is_separator = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
    let kept_words: HashSet<&[u8]> = new.split(is_separator).collect();
    let (mut total, mut kept) = (0, 0);
    for word in old.split(is_separator) {
        total += word.len();
        kept += if kept_words.contains(word) { word.len() } else { 0 };
    }
    kept * 2 < total && (total - kept >= FEW_BYTES || new.len() * 2 < old.len())
}
