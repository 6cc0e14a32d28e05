//! A database and its side files only make sense together.

use std::path::{Path, PathBuf};

/// SQLite's, and DuckDB's.
const SIDES: [&str; 4] = ["-wal", "-shm", "-journal", ".wal"];

/// The database that a side file belongs to. Any other path is its own.
pub(crate) fn main_file(path: &Path) -> &Path {
    let main = path.to_str().and_then(|text| SIDES.iter().find_map(|side| text.strip_suffix(side)));
    main.filter(|main| !main.ends_with('/') && !main.is_empty()).map_or(path, Path::new)
}

pub(super) fn side_files(main: &Path) -> [PathBuf; 4] {
    SIDES.map(|side| {
        let mut name = main.as_os_str().to_owned();
        name.push(side);
        name.into()
    })
}

/// An index of the log, which changes on a mere read and which SQLite builds anew.
pub(super) fn is_scratch(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"-shm")
}
