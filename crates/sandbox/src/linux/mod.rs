//! The Linux back end.

mod bubblewrap;
mod channel;
mod inside;
mod joiner;
mod kernel;
mod landlock;
mod leftovers;
mod mounts;
mod observe;
mod plan;
mod probe;
mod run;
mod running;
mod seccomp;
mod stand_ins;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::inside::enter;
pub(crate) use self::landlock::{can_refuse_writes, exec_without_writes};
pub(crate) use self::running::Running;

/// A folder of ours in the sandbox's own `/dev`, where no terms can get in its way.
const STAGE: &str = "/dev/.interlock";
/// Where the stand-ins of withheld files are shown in it.
const STAND_INS: &str = "/dev/.interlock/withheld";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sandbox {
    bubblewrap: PathBuf,
    version: String,
    helper: PathBuf,
    helper_arguments: Vec<OsString>,
    landlock_abi: i32,
    mounter: Mounter,
    bubblewrap_overlays: bool,
}

/// Who mounts the masks. Bubblewrap is far slower at it, and may create a path on the host.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Mounter {
    Helper,
    /// Ubuntu's AppArmor profile leaves the helper no capability.
    Joiner,
    Bubblewrap,
}

impl Sandbox {
    pub(crate) fn describe(&self) -> String {
        let has_overlays = self.mounter != Mounter::Bubblewrap || self.bubblewrap_overlays;
        let caches = if has_overlays { "" } else { ", no overlays, so builds do not share your caches" };
        match self.landlock_abi {
            0 => format!("bubblewrap {}, no Landlock{caches}", self.version),
            abi => format!("bubblewrap {}, Landlock ABI {abi}{caches}", self.version),
        }
    }
}

/// Names the path that an error is about.
fn about(path: &Path, error: impl Into<io::Error>) -> io::Error {
    let error = error.into();
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
