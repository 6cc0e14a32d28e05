//! Reads a bounded part of a file of JSON lines: its start, for the first request, and its end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use camino::Utf8Path;
use interlock_types::text::{has_too_many_values, well_formed_json};
use serde_json::Value;

const HEAD_BYTES: u64 = 1 << 20;
const TAIL_BYTES: u64 = 15 << 20;

pub(super) struct Row {
    /// Where its line starts in the file.
    pub(super) position: u64,
    pub(super) value: Value,
    /// Whether the lines just before it went unread.
    pub(super) follows_gap: bool,
}

pub(super) fn read(path: &Utf8Path) -> io::Result<Vec<Row>> {
    let length = regular_length(path)?;
    if length <= HEAD_BYTES + TAIL_BYTES {
        return Ok(parse(&read_part(path, 0, length)?, 0).collect());
    }
    let (head, tail) = (read_part(path, 0, HEAD_BYTES)?, read_part(path, length - TAIL_BYTES, TAIL_BYTES)?);
    // Skip the cut line: its end could be text from a tool that happens to parse as a row.
    let cut = tail.iter().position(|byte| *byte == b'\n').unwrap_or(tail.len());
    let last_rows = parse(tail.split_at(cut).1, length - TAIL_BYTES + cut as u64);
    let last_rows = last_rows.enumerate().map(|(index, row)| Row { follows_gap: index == 0 || row.follows_gap, ..row });
    Ok(parse(&head, 0).chain(last_rows).collect())
}

pub(super) fn read_part(path: &Utf8Path, start: u64, length: u64) -> io::Result<Vec<u8>> {
    regular_length(path)?;
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Opening a pipe would never return.
fn regular_length(path: &Utf8Path) -> io::Result<u64> {
    let file = path.metadata()?;
    file.is_file().then_some(file.len()).ok_or_else(|| io::Error::other("not a regular file"))
}

/// Skips a line that is not JSON, such as one that is still being written. One with too many values leaves a gap.
pub(super) fn parse(bytes: &[u8], start: u64) -> impl Iterator<Item = Row> {
    let mut next = start;
    bytes.split_inclusive(|byte| *byte == b'\n').filter_map(move |line| {
        let position = next;
        next += line.len() as u64;
        let follows_gap = has_too_many_values(line);
        Some(Row { position, value: if follows_gap { Value::Null } else { json(line)? }, follows_gap })
    })
}

/// A cut character becomes U+FFFD, so that it does not cost the whole message.
pub(super) fn json(text: &[u8]) -> Option<Value> {
    let text = Some(text).filter(|text| !has_too_many_values(text))?;
    serde_json::from_str(&interlock_files::decode(&well_formed_json(text))).ok()
}

pub(super) fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

pub(super) fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    at(value, pointer).as_str().unwrap_or_default()
}

pub(super) fn list_at<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    at(value, pointer).as_array().map(Vec::as_slice).unwrap_or_default()
}

/// The texts in a message's content, which is a string or a list of parts.
pub(super) fn texts(content: &Value) -> Vec<&str> {
    let parts = list_at(content, "").iter().filter(|part| at(part, "/thought") != true);
    content.as_str().into_iter().chain(parts.filter_map(|part| part.get("text")?.as_str())).collect()
}
