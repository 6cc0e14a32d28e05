//! Which file a tool's `path` names.
//!
//! Pi's releases read some paths differently. So the gate picks the file itself, and hands Pi a spelling that can mean
//! nothing else. Where it can't change the input, it judges every reading.

use camino::{Utf8Path, Utf8PathBuf};
use interlock_types::{Workspace, without_parents};
use unicode_normalization::UnicodeNormalization;
use url::Url;

/// How a tool reads a leading `@` and Unicode spaces.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// They are part of the name, as in Pi 1.11.
    Literal,
    /// The `@` is dropped and the spaces become plain ones, as in Pi 1.10.
    Normalized,
}

impl Reading {
    pub(crate) fn of_pi(version: &str) -> Self {
        if version.starts_with("1.10.") { Self::Normalized } else { Self::Literal }
    }
}

/// The files that a path may name, the likeliest first. Empty if it is a malformed URL.
///
/// `must_exist` is for tools that try other spellings of a missing name, which is all but `write`.
pub(crate) fn candidates(
    typed: &str,
    readings: &[Reading],
    must_exist: bool,
    workspace: &Workspace,
) -> Vec<Utf8PathBuf> {
    let mut paths = Vec::new();
    for reading in readings {
        paths.extend(resolve(typed, *reading, workspace));
    }
    if must_exist {
        paths = look_up(paths);
    }
    let mut distinct = Vec::new();
    for path in paths {
        if !distinct.contains(&path) {
            distinct.push(path);
        }
    }
    distinct
}

/// What Pi must be given in place of `typed` so that it opens `path`, unless `typed` is unambiguous already.
///
/// Ordinary paths are left alone, since the agent and other extensions see the changed input.
pub(crate) fn pinned(typed: &str, path: &Utf8Path, workspace: &Workspace) -> Option<String> {
    let is_ordinary = typed.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c));
    if is_ordinary && workspace.cwd.join(typed) == path {
        return None;
    }
    // Pi changes spaces before it decodes a URL, so escaped ones survive.
    if path.as_str().contains(is_unicode_space) || path.as_str().ends_with(char::is_whitespace) {
        return Some(Url::from_file_path(path).map_or_else(|()| path.to_string(), String::from));
    }
    Some(path.to_string())
}

fn resolve(typed: &str, reading: Reading, workspace: &Workspace) -> Option<Utf8PathBuf> {
    let mut path = match reading {
        Reading::Literal => typed.to_owned(),
        Reading::Normalized => typed.strip_prefix('@').unwrap_or(typed).replace(is_unicode_space, " "),
    };
    if path.starts_with("file://") {
        path = Url::parse(&path).ok()?.to_file_path().ok()?.into_os_string().into_string().ok()?;
    } else if cfg!(windows) {
        path = with_drive_letter(&path);
    }
    Some(without_parents(&workspace.absolute(&path)))
}

/// Every existing spelling counts, since another call may remove the first before Pi looks.
fn look_up(paths: Vec<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    let others: Vec<_> = paths.iter().flat_map(|path| other_spellings(path)).collect();
    let exists = |path: &&Utf8PathBuf| path.symlink_metadata().is_ok();
    let mut found: Vec<_> = paths.iter().chain(&others).filter(exists).cloned().collect();
    if let Some(first) = found.first() {
        // Pi is given this one, and starts its own search from there.
        found.extend(other_spellings(first).into_iter().filter(|path| exists(&path)));
        return found;
    }
    // Another call may create any of them first.
    paths.into_iter().chain(others.into_iter().filter(|path| path.parent().is_some_and(Utf8Path::exists))).collect()
}

/// What Pi tries for a missing name, in its order: the forms that macOS gives names, then the same with plain spaces.
fn other_spellings(path: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut spellings = Vec::new();
    for base in [path.to_string(), path.as_str().replace(is_unicode_space, " ")] {
        let mut screenshot = base.clone();
        for half in ["AM", "Am", "aM", "am", "PM", "Pm", "pM", "pm"] {
            screenshot = screenshot.replace(&format!(" {half}."), &format!("\u{202f}{half}."));
        }
        let decomposed: String = base.nfd().collect();
        let curly = [&base, &decomposed].map(|spelling| spelling.replace('\'', "\u{2019}"));
        spellings.extend([base, screenshot, decomposed]);
        spellings.extend(curly);
    }
    spellings.into_iter().filter(|spelling| spelling != path.as_str()).map(Utf8PathBuf::from).collect()
}

fn is_unicode_space(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// `/c/x`, `/mnt/c/x` and `/cygdrive/c/x` all mean `C:\x` on Windows.
fn with_drive_letter(path: &str) -> String {
    let converted = ["/mnt/", "/cygdrive/", "/"].iter().find_map(|mount| {
        let rest = path.get(mount.len()..).filter(|_| path.to_ascii_lowercase().starts_with(mount))?;
        let (drive, rest) = rest.split_once('/').unwrap_or((rest, ""));
        let is_drive = drive.len() == 1 && drive.chars().all(|c| c.is_ascii_alphabetic()) && !path.contains('\\');
        is_drive.then(|| format!("{drive}:\\{rest}"))
    });
    converted.unwrap_or_else(|| path.to_owned())
}

#[test]
fn shell_spellings_of_a_drive() {
    for (typed, windows) in
        [("/c/a", "c:\\a"), ("/mnt/D/a/b", "D:\\a/b"), ("/cygdrive/c", "c:\\"), ("/usr/a", "/usr/a")]
    {
        assert_eq!(with_drive_letter(typed), windows);
    }
}
