//! Reads git's index.

use std::path::Path;
use std::time::SystemTime;

use gix_hash::Kind;
use gix_index::{File, State, decode};

use crate::{ReadError, read_bytes};

const MAX_BYTES: u64 = 256 << 20;
/// A header and a checksum.
const MIN_BYTES: u64 = 32;

/// Why an index was not read.
#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    /// The file can't be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// Only git can tell what it holds.
    #[error("it is damaged, or of an unknown kind")]
    Format,
}

/// The index in the git folder of a SHA-1 repository. A missing one is empty. A sparse one lists some folders as entries.
pub fn read_index(git_folder: &Path) -> Result<State, IndexError> {
    let path = git_folder.join("index");
    // Taken first, so that it never vouches for newer content.
    let written = match path.metadata().and_then(|file| file.modified()).map_err(ReadError::from) {
        Err(ReadError::Missing) => return Ok(State::new(Kind::Sha1)),
        written => written?,
    };
    let bytes = read_bytes(&path, MAX_BYTES)?;
    let index = decode(&bytes, written)?;
    let Some(link) = index.link() else { return Ok(index) };
    // The library opens the other half of a split index unchecked, and a FIFO would block it.
    let shared = git_folder.join(format!("sharedindex.{}", link.shared_index_checksum));
    if !shared.metadata().is_ok_and(|file| file.is_file() && file.len() >= MIN_BYTES) {
        return Err(IndexError::Format);
    }
    File::at(path, Kind::Sha1, true, options()).map(State::from).map_err(|_| IndexError::Format)
}

/// An index that is whole in these bytes.
pub fn parse_index(bytes: &[u8]) -> Result<State, IndexError> {
    Some(decode(bytes, SystemTime::now())?).filter(|index| index.link().is_none()).ok_or(IndexError::Format)
}

fn decode(bytes: &[u8], written: SystemTime) -> Result<State, IndexError> {
    Ok(State::from_bytes(bytes, written.into(), Kind::Sha1, options()).map_err(|_| IndexError::Format)?.0)
}

fn options() -> decode::Options {
    decode::Options { thread_limit: Some(1), alloc_limit_bytes: Some(1 << 30), ..Default::default() }
}
