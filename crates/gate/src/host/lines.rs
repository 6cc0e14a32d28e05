//! Reads JSON lines without letting one of them fill the memory.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// One line of input.
#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// Its bytes, with any line ending.
    Whole(Vec<u8>),
    /// It was over the limit, and has been skipped.
    TooLong,
}

/// The next line of at most `limit` bytes, or `None` at the end of the input.
pub async fn read_line(input: &mut (impl AsyncBufRead + Unpin), limit: usize) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    let mut too_long = false;
    loop {
        line.clear();
        let length = (&mut *input).take(limit as u64 + 1).read_until(b'\n', &mut line).await?;
        if length <= limit || line.ends_with(b"\n") {
            return Ok(if too_long { Some(Line::TooLong) } else { (length > 0).then_some(Line::Whole(line)) });
        }
        too_long = true;
    }
}

/// All of the input, or `None` if it is over `limit` bytes.
pub async fn read_all(input: &mut (impl AsyncBufRead + Unpin), limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    input.take(limit as u64 + 1).read_to_end(&mut bytes).await?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

#[tokio::test]
async fn a_long_line_is_skipped_whole() {
    let mut input = &b"1234\n1234567890123\n\nend"[..];
    let mut lines = Vec::new();
    while let Some(line) = read_line(&mut input, 4).await.unwrap() {
        lines.push(line);
    }
    assert_eq!(
        lines,
        [Line::Whole(b"1234\n".into()), Line::TooLong, Line::Whole(b"\n".into()), Line::Whole(b"end".into())]
    );
}
