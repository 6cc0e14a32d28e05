//! The disk under the store: how full it is, and making sure that what was written stays.

use std::fs;
use std::io;
use std::path::Path;

use crate::Store;
use crate::store::replace;

/// A file that is given up when the disk is full, so that a batch can still be ended and undone.
const RESERVE: &str = "reserve";
const RESERVE_BYTES: u64 = 1 << 20;
/// Left to the audit log and the person's own files.
const LAST_BYTES: u64 = 128 << 10;

/// The free and the total bytes of the disk that holds a path, or would hold it.
pub(crate) fn space(path: &Path) -> Option<(u64, u64)> {
    #[cfg(unix)]
    if let Some(disk) = path.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())
        && disk.f_blocks > 0
    {
        return Some((disk.f_bavail.saturating_mul(disk.f_frsize), disk.f_blocks.saturating_mul(disk.f_frsize)));
    }
    let _ = path;
    None
}

impl Store {
    pub(crate) fn check_room(&self) -> io::Result<()> {
        if space(&self.folder).is_some_and(|(free, _)| free < LAST_BYTES) {
            let message = format!("no space is left for {}", self.folder.display());
            return Err(io::Error::new(io::ErrorKind::StorageFull, message));
        }
        Ok(())
    }

    pub(crate) fn keep_reserve(&self) {
        let file = self.folder.join(RESERVE);
        if !file.exists() && space(&self.folder).is_some_and(|(free, _)| free > 2 * RESERVE_BYTES) {
            // Without it, only an undo on a full disk is worse off.
            let _ = replace(&file, &vec![1; RESERVE_BYTES as usize]);
        }
    }

    pub(crate) fn release_reserve_if_full(&self) {
        if space(&self.folder).is_some_and(|(free, _)| free < RESERVE_BYTES) {
            // It may have been released already.
            let _ = fs::remove_file(self.folder.join(RESERVE));
        }
    }

    /// Waits until all that was stored would survive a power cut.
    pub fn flush(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(fs::File::open(&self.folder)?)?;
        #[cfg(all(unix, not(target_os = "linux")))]
        rustix::fs::sync();
        Ok(())
    }
}
