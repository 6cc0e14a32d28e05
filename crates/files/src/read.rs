//! Reads a file that someone else chose, without hanging or running out of memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Why a file was not read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// Nothing is there.
    #[error("it does not exist")]
    Missing,
    /// A folder, or something whose reader may never get to its end, such as a FIFO.
    #[error("it is not a regular file")]
    NotRegular,
    /// It is longer than this many bytes.
    #[error("it is over the limit of {}", size(*.0))]
    TooLarge(u64),
    /// The system refused.
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Missing } else { Self::Io(error) }
    }
}

impl From<ReadError> for io::Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Io(error) => error,
            ReadError::Missing => Self::new(io::ErrorKind::NotFound, error),
            ReadError::NotRegular => Self::new(io::ErrorKind::InvalidInput, error),
            ReadError::TooLarge(_) => Self::new(io::ErrorKind::FileTooLarge, error),
        }
    }
}

fn size(bytes: u64) -> String {
    if bytes >= 1 << 20 { format!("{} MB", bytes >> 20) } else { format!("{} KB", bytes >> 10) }
}

/// The content of a regular file of at most `max_bytes`.
pub fn read_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
    let status = path.metadata()?;
    if !status.is_file() {
        return Err(ReadError::NotRegular);
    }
    if status.len() > max_bytes {
        return Err(ReadError::TooLarge(max_bytes));
    }
    // The file may grow, and one under `/proc` states no length.
    let mut bytes = Vec::with_capacity(usize::try_from(status.len()).unwrap_or_default());
    let length = File::open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if length as u64 > max_bytes { Err(ReadError::TooLarge(max_bytes)) } else { Ok(bytes) }
}

/// The text of a regular file of at most `max_bytes`, as [`decode`] gives it.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String, ReadError> {
    Ok(decode(&read_bytes(path, max_bytes)?).into_owned())
}

/// Text as editors save it: UTF-8, or what its byte-order mark says, less the mark. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// UTF-8 from a stream, such as a line of a protocol, less its byte-order mark.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved_or_names_its_fault() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        assert!(matches!(read_text(&file, 1024), Err(ReadError::Missing)));
        for bytes in [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(read_text(&file, 1024).unwrap(), "é");
        }
        std::fs::write(&file, [0; 1025]).unwrap();
        assert_eq!(read_text(&file, 1024).unwrap_err().to_string(), "it is over the limit of 1 KB");
        assert!(matches!(read_text(folder.path(), 1024), Err(ReadError::NotRegular)));
    }
}
