//! A version manager's shim runs whatever the project's settings choose.

use std::path::{Path, PathBuf};

use interlock_files::{DirEntry, walk};

use crate::catalogue::{SENSITIVE, VERSION_MANAGER_SETTINGS, folded};
use crate::git::read_small;
use crate::place::Place;
use crate::wildcard::any_matches;

/// Programs that shims are links to. Other shims are scripts in a folder named `shims`.
const MANAGERS: &str = "mise rtx asdf proto-shim aqua-proxy";
/// As in `.config/mise/conf.d/a.toml`.
const MAX_DEPTH: usize = 4;

pub(super) fn is_shim(file: &Path, real: &Path) -> bool {
    file.parent().is_some_and(|folder| folder.ends_with("shims"))
        || real.file_stem().is_some_and(|name| any_matches(MANAGERS, &name.to_string_lossy()))
}

/// The files of mise, asdf, proto and aqua that apply from a folder down.
pub(crate) fn settings_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let name = move |entry: &DirEntry| folded(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
    let is_settings = move |entry: &DirEntry| {
        SENSITIVE.find(&name(entry), |hit| hit.start == 0 && hit.entry.what == VERSION_MANAGER_SETTINGS).is_some()
    };
    let may_hold = move |entry: &DirEntry| is_settings(entry) || any_matches(".config/ mise/", &name(entry));
    let entries = walk(folder).follow_links(true).max_depth(MAX_DEPTH).into_iter().filter_entry(may_hold).flatten();
    entries.filter(move |entry| !entry.file_type().is_dir() && is_settings(entry)).map(DirEntry::into_path)
}

pub(super) fn check(place: &Place, name: &str, cwd: Option<&Path>) -> Result<(), String> {
    let cwd = cwd.ok_or_else(|| format!("{name} is a shim, and the folder that it runs in is not known"))?;
    let mut files = cwd.ancestors().filter(|folder| place.contains(folder)).flat_map(settings_in);
    match files.find(|file| !read_small(file).is_some_and(|text| only_pins_versions(&text))) {
        Some(file) => Err(format!("{} may choose the code that runs as {name}", place.show(&file))),
        None => Ok(()),
    }
}

/// Whether each line is `TOOL VERSION` or `TOOL = "VERSION"`. Anything else may name a path, a plugin or a script.
fn only_pins_versions(text: &str) -> bool {
    let is_plain = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c))
    };
    text.lines().map(str::trim).filter(|line| !line.starts_with('#') && *line != "[tools]").all(|line| {
        let mut words = line.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty());
        // A dotted key is a table in TOML, as in `env._.source`.
        words.next().is_none_or(|tool| is_plain(tool) && !tool.contains('.') && !tool.starts_with("env"))
            && words.all(is_plain)
    })
}
