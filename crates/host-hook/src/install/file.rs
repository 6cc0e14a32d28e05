//! Reads a settings file, and replaces it in one step.

use std::fs;
use std::io::{self, Write};

use camino::Utf8Path;
use interlock_files::{ReadError, read_bytes, without_bom};

const MAX_BYTES: u64 = 4 << 20;

/// A missing file is empty. A byte-order mark is dropped, since not every harness can read past one.
pub(super) fn read(path: &Utf8Path) -> io::Result<String> {
    let bytes = match read_bytes(path.as_std_path(), MAX_BYTES) {
        Err(ReadError::Missing) if path.is_symlink() => {
            return Err(io::Error::other("it links to a file that does not exist"));
        }
        Err(ReadError::Missing) => return Ok(String::new()),
        bytes => bytes?,
    };
    // It is written back, so no byte may be replaced.
    let text = str::from_utf8(without_bom(&bytes)).ok().filter(|text| !text.contains('\0'));
    text.map(str::to_owned).ok_or_else(|| io::Error::other("it is not UTF-8, and may be UTF-16; save it as UTF-8"))
}

/// Writes through a link, and keeps the file's owner and permissions. A new file is for its owner alone.
pub(super) fn replace(path: &Utf8Path, text: &str) -> io::Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let target = if old.is_some() { path.canonicalize_utf8()? } else { path.to_owned() };
    let folder = target.parent().ok_or_else(|| io::Error::other("it is in no folder"))?;
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(text.as_bytes())?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            std::os::unix::fs::fchown(new.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(target)?;
    Ok(())
}
