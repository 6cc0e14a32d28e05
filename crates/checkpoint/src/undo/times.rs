//! Gives restored files the times that build tools need. A product gets its old time, so that a stale one is still
//! stale. A source gets the present, so that what was built from the undone version is built again.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;

use super::tree::Tree;
use crate::history::git::Git;
use interlock_files::names::{bytes_of, path_of};

const COMPILED: &[&str] =
    &["o", "obj", "a", "so", "dylib", "dll", "exe", "lib", "lo", "class", "jar", "pyc", "wasm", "hi", "beam", "gch"];
/// Git often ignores these although people write them.
const SETTINGS: &[&str] = &["h", "mk", "env", "local", "toml", "yaml", "yml", "ini", "cfg", "conf", "properties"];
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// What the root's makefiles say of their files. A name may hold a `%`.
#[derive(Default)]
struct Rules {
    targets: BTreeSet<String>,
    prerequisites: BTreeSet<String>,
}

impl Rules {
    fn of(root: &Path, folders: BTreeSet<&Path>) -> Self {
        let mut rules = Self::default();
        for (folder, name) in folders.into_iter().flat_map(|folder| MAKEFILES.map(|name| (folder, name))) {
            let Ok(text) = interlock_files::read_text(&root.join(folder).join(name), 1 << 20) else { continue };
            for line in text
                .replace("\\\n", " ")
                .lines()
                .filter(|line| !line.starts_with(['\t', '#', '.']) && !line.contains('='))
            {
                let Some((targets, prerequisites)) = line.split_once(':') else { continue };
                let path = |word: &str| folder.join(word).to_string_lossy().into_owned();
                rules.targets.extend(targets.split_whitespace().filter(|word| *word != "%").map(path));
                rules.prerequisites.extend(prerequisites.split_whitespace().map(path));
            }
        }
        rules
    }
}

fn is_among(names: &BTreeSet<String>, path: &Path) -> bool {
    let path = path.to_string_lossy();
    let matches = |(start, end): (&str, &str)| path.starts_with(start) && path.ends_with(end);
    names.contains(&*path) || names.iter().filter_map(|name| name.split_once('%')).any(matches)
}

fn is_program(file: &Path) -> bool {
    let mut start = [0; 4];
    std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}

/// `restored` has each file with the time that it had, in nanoseconds. A time that can't be set stays the present.
pub(super) fn settle(tree: &Tree, root: &Path, tool_folders: &[&Path], mut restored: Vec<(&Path, u64)>) {
    if restored.is_empty() {
        return;
    }
    let names: Vec<u8> = restored.iter().flat_map(|(path, _)| [b"./", &*bytes_of(path), b"\0"].concat()).collect();
    let ignored = Git::at(root).run(&["check-ignore", "-z", "--stdin"], &names).unwrap_or_default();
    let ignored: BTreeSet<PathBuf> =
        ignored.split_str("\0").filter_map(|it| it.strip_prefix(b"./")).map(path_of).collect();
    let rules = Rules::of(root, restored.iter().flat_map(|(path, _)| path.ancestors().skip(1)).collect());
    let is_product = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_setting =
            || SETTINGS.contains(&ending) || name.starts_with(".env") || is_among(&rules.prerequisites, path);
        COMPILED.contains(&ending)
            || is_among(&rules.targets, path)
            || tool_folders.iter().any(|folder| path.starts_with(folder))
            || ignored.contains(path) && !is_setting()
            || ending.is_empty() && is_program(&root.join(path))
    };
    // Sources keep their order, since one of them may be generated from another. The clock that stamps what is
    // built next may lag, so the present is read from the file that was written last.
    restored.sort_by_key(|(_, time)| *time);
    let written = restored.iter().filter_map(|(path, _)| root.join(path).symlink_metadata().ok()?.modified().ok());
    let mut present = written.max().unwrap_or_else(SystemTime::now);
    for (path, time) in restored {
        present += Duration::from_nanos(1);
        let _ =
            tree.set_modified(path, if is_product(path) { UNIX_EPOCH + Duration::from_nanos(time) } else { present });
    }
}
