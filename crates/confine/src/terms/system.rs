//! The system's own folders.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use interlock_classifier::Classifier;
use parking_lot::Mutex;

use super::draft::Draft;

const FOLDERS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /gnu/store \
    /sys/devices/system/cpu /sys/fs/cgroup";
const WITH_SECRETS: &[&str] = &["/etc", "/usr/local/etc"];
/// How long the list of the system's secrets is reused.
const LIFETIME: Duration = Duration::from_secs(60);

/// Whose settings found them, when, and the paths.
type Secrets = (Weak<Classifier>, Instant, Vec<PathBuf>);

static SECRETS: Mutex<Option<Secrets>> = Mutex::new(None);

pub(super) fn holds(path: &Path) -> bool {
    FOLDERS.split_whitespace().any(|folder| path.starts_with(folder))
}

pub(super) fn add(draft: &mut Draft) {
    for folder in FOLDERS.split_whitespace() {
        let real = draft.admit(Path::new(folder));
        draft.terms.readable.extend(real);
    }
    let classifier = Arc::downgrade(&draft.site.context.classifier);
    let mut known = SECRETS.lock();
    known.take_if(|(owner, made, _)| !owner.ptr_eq(&classifier) || made.elapsed() > LIFETIME);
    let find = || WITH_SECRETS.iter().flat_map(|folder| draft.classifier.system_secrets(Path::new(folder))).collect();
    let (.., secrets) = known.get_or_insert_with(|| (classifier, Instant::now(), find()));
    draft.terms.closed.extend(secrets.iter().filter(|path| path.exists()).cloned());
}
