//! Which files a process holds open. It would go on using the old file if one were put in its place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub(super) struct Holder {
    process: String,
    name: String,
    pub(super) writes: bool,
}

impl Holder {
    pub(super) fn reason(&self) -> String {
        format!("it is open in {} (process {}): stop that, and undo again", self.name, self.process)
    }
}

/// The holder of each of these files that has one, and a writer if there is any.
pub(super) fn holders(files: &[PathBuf]) -> BTreeMap<PathBuf, Holder> {
    let mut found = BTreeMap::new();
    for (file, holder) in if files.is_empty() { Vec::new() } else { all_holders(files) } {
        if holder.writes || !found.contains_key(file) {
            found.insert(file.to_owned(), holder);
        }
    }
    found
}

#[cfg(target_os = "linux")]
fn all_holders(files: &[PathBuf]) -> Vec<(&Path, Holder)> {
    use std::collections::HashMap;
    use std::os::unix::fs::MetadataExt;

    use interlock_files::entries;

    let mut by_name: HashMap<_, Vec<&Path>> = HashMap::new();
    for file in files {
        by_name.entry(file.file_name().map(ToOwned::to_owned)).or_default().push(file);
    }
    // A process in a container knows the file by another path.
    let inode = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    let mut found = Vec::new();
    for process in entries(Path::new("/proc")) {
        let Some(id) = process.file_name().to_str().and_then(|name| name.parse::<u32>().ok()) else { continue };
        for descriptor in entries(&process.path().join("fd")).map(|it| it.path()).filter(|_| id != std::process::id()) {
            let Ok(target) = descriptor.read_link() else { continue };
            let mut named = by_name.get(&target.file_name().map(ToOwned::to_owned)).into_iter().flatten();
            if let Some(file) = named.find(|file| inode(file).is_some() && inode(file) == inode(&descriptor)) {
                let name = std::fs::read_to_string(process.path().join("comm")).unwrap_or_default().trim().to_owned();
                let writes = descriptor.symlink_metadata().is_ok_and(|link| link.mode() & 0o200 != 0);
                found.push((*file, Holder { process: id.to_string(), name, writes }));
            }
        }
    }
    found
}

/// Windows has no `lsof`, and itself refuses to replace an open file.
#[cfg(not(target_os = "linux"))]
fn all_holders(files: &[PathBuf]) -> Vec<(&Path, Holder)> {
    let listed = std::process::Command::new("lsof").args(["-w", "-n", "-P", "-F", "pcan"]).output();
    let by_real: BTreeMap<_, _> = files.iter().map(|file| (interlock_files::resolve(file), file.as_path())).collect();
    let (mut holder, mut found) = (Holder { process: String::new(), name: String::new(), writes: false }, Vec::new());
    for line in String::from_utf8_lossy(&listed.map(|it| it.stdout).unwrap_or_default()).lines() {
        match line.split_at_checked(1) {
            Some(("p", id)) => holder.process = id.to_owned(),
            Some(("c", name)) => holder.name = name.to_owned(),
            Some(("a", access)) => holder.writes = matches!(access, "w" | "u"),
            Some(("n", path)) => found.extend(by_real.get(Path::new(path)).map(|file| (*file, holder.clone()))),
            _ => {}
        }
    }
    found
}
