//! Tells from a finished command's output whether the sandbox got in its way.

use std::path::{Path, PathBuf};

use interlock_sandbox::Ended;
use interlock_types::text::{one_line, shorten};

use super::terms::Layout;

/// How programs word each failure, in lower case.
const NO_NETWORK: &[&str] = &[
    "network is unreachable",
    "enetunreach",
    "eai_again",
    "getaddrinfo enotfound",
    "could not resolve host",
    "couldn't resolve host",
    "could not resolve proxy",
    "unable to resolve host",
    "temporary failure in name resolution",
    "temporary failure resolving",
    "name or service not known",
    "failed to lookup address",
    "unknownhostexception",
    "dial tcp: lookup",
];
const REFUSED: &[&str] = &[
    "connection refused",
    "econnrefused",
    "couldn't connect to server",
    "could not connect to server",
    "cannot connect to the docker daemon",
    "failed to connect to the docker api",
    "failed to connect to bus",
    "could not open a connection to your authentication agent",
];
const READ_ONLY: &[&str] = &["read-only file system", "erofs:"];
/// What removing or replacing a mount gives.
const BUSY: &[&str] = &["device or resource busy", "ebusy:"];
const MISSING: &[&str] = &[
    "no such file",
    "enoent",
    "not found",
    "cannot find",
    "can't find",
    "could not find",
    "does not exist",
    "cannot open",
    "can't open",
    "can't cd",
    "permission denied",
];
const MAX_NAMED: usize = 3;
const MAX_WORDS: usize = 2_000;

/// One short sentence for each sign. An ordinary failure gives none.
pub(crate) fn obstacles(layout: &Layout, command: &str, output: &str, ended: Option<&Ended>) -> Vec<String> {
    let saying = |signs: &'static [&str]| {
        output.lines().filter(move |line| {
            let line = line.to_lowercase();
            signs.iter().any(|sign| line.contains(sign))
        })
    };
    let terms = &layout.terms;
    let mut notes = Vec::new();
    if saying(NO_NETWORK).next().is_some() {
        notes.push("It tried to reach the network, and the sandbox has none.".to_owned());
    } else if saying(REFUSED).next().is_some() {
        notes.push(
            "A connection was refused: in the sandbox, a command reaches only servers that it starts itself."
                .to_owned(),
        );
    }

    let is_pinned = |path: &Path| terms.protected.iter().chain(&terms.emptied).any(|pinned| pinned.starts_with(path));
    let mut read_only = paths_in(layout, saying(READ_ONLY));
    read_only.retain(|path| path.exists() || path.parent().is_some_and(|above| above != layout.cwd));
    read_only.extend(paths_in(layout, saying(BUSY)).into_iter().filter(|path| is_pinned(path)));
    match list(layout, read_only) {
        Some(paths) => notes.push(format!("Read-only in the sandbox: {paths}.")),
        None => {
            notes.extend(saying(READ_ONLY).next().map(|_| "It tried to write where the sandbox is read-only.".into()))
        }
    }

    let mut hidden = paths_in(layout, saying(MISSING).chain([command]));
    hidden.retain(|path| layout.hides(path));
    notes.extend(list(layout, hidden).map(|paths| format!("Hidden in the sandbox: {paths}.")));

    let mut emptied = paths_in(layout, [command].into_iter().chain(output.lines().rev()));
    emptied.retain(|path| terms.emptied.iter().any(|private| path.starts_with(private)) && path.exists());
    notes.extend(list(layout, emptied).map(|paths| format!("Private, so empty in the sandbox: {paths}.")));

    if let Some(names) = ended.map(|ended| &ended.left_running).filter(|names| !names.is_empty()) {
        let names = few(names.iter().map(|name| plain(name)).collect());
        notes.push(format!("Ended with the command, since nothing outlives it in the sandbox: {names}."));
    }
    notes
}

/// Each word as a path, with links resolved if it exists.
fn paths_in<'a>(layout: &Layout, texts: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let words = texts.flat_map(|text| {
        let quoted = ['\'', '"'].into_iter().flat_map(|quote| text.split(quote).skip(1).step_by(2));
        text.split(|c: char| c.is_whitespace() || "'\"`‘’“”:;,=()[]<>|&".contains(c)).chain(quoted)
    });
    let mut words: Vec<_> =
        words.map(|word| word.trim_end_matches('.')).filter(|it| !it.is_empty()).take(MAX_WORDS).collect();
    words.sort_unstable();
    words.dedup();
    let locate = |word: &str| {
        let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| word.strip_prefix(start));
        let path = in_home.map_or_else(|| layout.cwd.join(word), |rest| layout.home.join(rest));
        path.canonicalize().unwrap_or(path)
    };
    words.into_iter().map(locate).collect()
}

fn list(layout: &Layout, paths: Vec<PathBuf>) -> Option<String> {
    let show = |path: &PathBuf| match (path.strip_prefix(&layout.cwd), path.strip_prefix(&layout.home)) {
        (Ok(rest), _) if rest.parent().is_some() => plain(&rest.to_string_lossy()),
        (_, Ok(rest)) => plain(&format!("~/{}", rest.display())),
        _ => plain(&path.to_string_lossy()),
    };
    (!paths.is_empty()).then(|| few(paths.iter().map(show).collect()))
}

fn plain(name: &str) -> String {
    shorten(&one_line(name), 120).into_owned()
}

fn few(mut names: Vec<String>) -> String {
    names.sort();
    names.dedup();
    let more = names.split_off(MAX_NAMED.min(names.len())).len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}
