//! The programs on `PATH`, wherever they are, with what they need to run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use interlock_files::entries;
use parking_lot::Mutex;

use super::draft::{Draft, existing};
use super::system;
use super::toolchains::show_checked;

/// What programs need beside their `bin`.
const BESIDE: &str = "lib lib64 libexec include share pyvenv.cfg";
/// A folder with one of these holds a toolchain and nothing else: conda, Go, a JDK, Node, Rust, Flutter.
const MARKS: &str = "conda-meta pkg/tool lib/modules include/node lib/rustlib bin/cache/dart-sdk";
/// One of these lies beside the `shims` of a version manager such as pyenv, nodenv or asdf.
const VERSIONS: &[&str] = &["versions", "installs"];
const VIRTUAL_ENVIRONMENTS: &[&str] = &[".venv", "venv", "env", ".env"];
/// How many folders are searched for private files under one that holds programs.
const CHECKED_FOLDERS: usize = 64;
/// A folder that changed more lately than this may change again without a new time.
const TICK: Duration = Duration::from_millis(50);

/// For each folder of programs, its time and the links in it that lead elsewhere.
static LINKS: Mutex<BTreeMap<PathBuf, (SystemTime, Vec<PathBuf>)>> = Mutex::new(BTreeMap::new());

pub(super) fn add(draft: &mut Draft) {
    let mut seen = Vec::new();
    // WSL adds Windows' folders, which are slow to list, and whose programs can't start in the sandbox.
    let is_wsl = draft.workspace.variable("WSL_DISTRO_NAME").is_some();
    // The command's own, to which its host has added the folder of any tools that it downloaded.
    let folders = std::env::split_paths(draft.site.variables.get("PATH").map_or("", String::as_str));
    let folders: Vec<_> = folders.filter(|folder| !(is_wsl && folder.starts_with("/mnt"))).collect();
    // First, so that one mount serves all of its folders on `PATH`.
    for manager in folders.iter().filter(|folder| folder.ends_with("shims")).filter_map(|shims| shims.parent()) {
        if VERSIONS.iter().any(|name| manager.join(name).is_dir()) {
            show_checked(draft, manager);
        }
    }
    for folder in folders {
        let Some(real) = draft.admit(&folder).filter(|real| !draft.is_writable(real) && !seen.contains(real)) else {
            continue;
        };
        add_folder(draft, &real);
        for link in links_in(&real) {
            add_program(draft, &link, &mut seen);
        }
        seen.push(real);
    }
    let roots = draft.site.records.iter().map(|record| record.root()).chain([draft.workspace.cwd.as_std_path()]);
    let environments = roots.flat_map(|root| VIRTUAL_ENVIRONMENTS.iter().map(|name| root.join(name)));
    for environment in environments.chain(draft.place("VIRTUAL_ENV", "")) {
        add_python_of(draft, &environment);
    }
}

fn add_folder(draft: &mut Draft, real: &Path) {
    if system::holds(real) {
        // Such as `/usr/local/miniconda/bin`.
        draft.toolchains.extend(real.parent().filter(|it| it.iter().count() > 3).map(Path::to_owned));
        return;
    }
    let prefix = real.parent().filter(|_| real.ends_with("bin") || real.ends_with("sbin"));
    if let Some(prefix) = prefix.filter(|prefix| *prefix != draft.home) {
        if draft.is_too_wide(prefix) {
            show_checked(draft, &prefix.join("lib"));
        } else if draft.shows(prefix) || MARKS.split_whitespace().any(|mark| prefix.join(mark).exists()) {
            show_checked(draft, prefix);
        } else {
            BESIDE.split_whitespace().for_each(|name| show_checked(draft, &prefix.join(name)));
        }
    }
    if draft.show(real).is_some() {
        draft.terms.closed.extend(draft.classifier.private_entries(real, CHECKED_FOLDERS));
        draft.toolchains.push(real.to_owned());
    }
}

/// Shows what a link among programs leads to.
fn add_program(draft: &mut Draft, link: &Path, seen: &mut Vec<PathBuf>) {
    let Some(real) = draft.admit(link).filter(|real| real.is_file() && !draft.is_writable(real)) else { return };
    let package = real.ancestors().find(|above| {
        above.parent().is_some_and(|parent| parent == Path::new("/opt") || parent.ends_with("node_modules"))
    });
    match (package.filter(|package| package.is_dir()), real.parent().filter(|folder| folder.ends_with("bin"))) {
        (Some(package), _) => show_checked(draft, package),
        (None, Some(folder)) if seen.iter().any(|other| other == folder) => {}
        (None, Some(folder)) => {
            seen.push(folder.to_owned());
            add_folder(draft, folder);
            add_python_of(draft, &folder.with_file_name(""));
        }
        (None, None) => drop(draft.show(&real)),
    }
}

/// A confined command can rewrite a project's environment, so its link counts only if it leads to a whole Python.
fn add_python_of(draft: &mut Draft, environment: &Path) {
    let Some(resolved) = existing(&environment.join("bin/python")) else { return };
    let is_python = |name: &std::ffi::OsStr| ["python", "pypy"].iter().any(|it| name.to_string_lossy().starts_with(it));
    let Some(folder) = resolved.real.parent().filter(|folder| folder.ends_with("bin")) else { return };
    let mut libraries = entries(&folder.with_file_name("lib"));
    let is_whole = libraries.any(|entry| is_python(&entry.file_name()) && entry.path().join("os.py").is_file());
    if is_whole && resolved.real.file_name().is_some_and(is_python) && !draft.is_writable(folder) {
        draft.keep_links(&resolved);
        add_folder(draft, folder);
    }
}

fn links_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(changed) = folder.metadata().and_then(|status| status.modified()) else { return Vec::new() };
    let mut known = LINKS.lock();
    if let Some((_, links)) = known.get(folder).filter(|(then, _)| *then == changed) {
        return links.clone();
    }
    let is_settled = changed.elapsed().is_ok_and(|age| age > TICK);
    let links =
        entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|entry| entry.path());
    let leaves = |link: &PathBuf| {
        // A bare name leads to a neighbour, which has its own turn.
        link.read_link().is_ok_and(|target| target.iter().count() > 1)
            && existing(link).is_some_and(|resolved| !resolved.steps().all(system::holds))
    };
    let links: Vec<_> = links.filter(leaves).collect();
    known.extend(is_settled.then(|| (folder.to_owned(), (changed, links.clone()))));
    links
}
