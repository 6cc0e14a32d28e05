//! What the gate keeps in the state folder.

pub(crate) mod audit;
pub(crate) mod guarded;
pub(crate) mod renamed;
pub(crate) mod rotating;
pub mod stored_breaker;

use interlock_files::owner_only;

/// Whether nothing has been marked with this name in the state folder yet, and marks it. This blocks.
pub fn is_first_time(state_folder: &camino::Utf8Path, name: &str) -> bool {
    let mark = || owner_only::file().write(true).create_new(true).open(state_folder.join(name));
    owner_only::create_folder(state_folder).and_then(|()| mark()).is_ok()
}
