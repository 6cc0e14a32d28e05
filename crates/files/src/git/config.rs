//! Reads one git config file.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gix_config::parse::{self, Event};

use crate::{ReadError, read_bytes};

const MAX_BYTES: u64 = 1 << 20;

/// One `name = value` of a config file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    /// In lower case and without the subsection, such as `url.insteadof`.
    pub key: String,
    /// Empty if there is none.
    pub subsection: String,
    /// With quotes and escapes undone. `true` for a name that stands alone.
    pub value: String,
    /// False if some git may read other bytes than `value` holds.
    pub is_exact: bool,
}

/// Why a config file was not read.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The file can't be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// Git rejects it, or may read it differently.
    #[error("it is not valid git config")]
    Syntax,
}

/// What the short forms at the start of a path stand for.
#[derive(Debug, Clone, Copy)]
pub struct PathContext<'a> {
    /// For `~`.
    pub home: &'a Path,
    /// For `%(prefix)`: the folder that git is installed under, if that is known.
    pub prefix: Option<&'a Path>,
}

impl Setting {
    /// Every path that some version of git takes the value for, with a relative one starting at `base`. `None` if that
    /// can't be told.
    pub fn paths(&self, base: &Path, context: PathContext<'_>) -> Option<Vec<PathBuf>> {
        if !self.is_exact {
            return None;
        }
        let mut paths = Vec::new();
        // Git 2.52 drops this prefix. To an older git it is the start of a relative path.
        for value in self.value.strip_prefix(":(optional)").into_iter().chain([self.value.as_str()]) {
            paths.push(base.join(expand(value, context)?));
        }
        Some(paths)
    }
}

fn expand(value: &str, context: PathContext<'_>) -> Option<PathBuf> {
    // Git joins these as text, so a second slash does not lead back to the root.
    let under = |folder: &Path, rest: &str| folder.join(rest.trim_start_matches('/'));
    if let Some(rest) = value.strip_prefix("%(prefix)/") {
        return if rest.starts_with('/') { Some(rest.into()) } else { Some(under(context.prefix?, rest)) };
    }
    let Some(rest) = value.strip_prefix('~') else { return Some(value.into()) };
    match rest.split_once('/').unwrap_or((rest, "")) {
        ("", rest) => Some(under(context.home, rest)),
        (user, rest) => Some(under(&home_of(user)?, rest)),
    }
}

fn home_of(user: &str) -> Option<PathBuf> {
    // The library calls `getpwnam`, whose answer the next call overwrites.
    static LOOKUP: Mutex<()> = Mutex::new(());
    let _only_caller = LOOKUP.lock().ok()?;
    gix_config::path::interpolate::home_for_user(user)
}

/// The settings in a file of at most 1 MB. Includes are not followed.
pub fn read_config(path: &Path) -> Result<Vec<Setting>, ConfigError> {
    parse_config(&read_bytes(path, MAX_BYTES)?)
}

/// The settings in a file's content, in order.
pub fn parse_config(bytes: &[u8]) -> Result<Vec<Setting>, ConfigError> {
    // Git ends a key at a NUL, which lets a subsection's name pass for the key.
    if bytes.contains(&0) {
        return Err(ConfigError::Syntax);
    }
    let mut settings = Vec::new();
    let (mut section, mut subsection, mut name) = (String::new(), String::new(), String::new());
    // `None` until the `=`.
    let mut spelling: Option<Vec<u8>> = None;
    let mut take = |event: Event<'_>| match event {
        Event::SectionHeader(header) => {
            let first = header.name().to_string().to_ascii_lowercase();
            let inner = header.subsection_name().map(ToString::to_string).unwrap_or_default();
            (section, subsection) = match first.split_once('.') {
                Some((first, middle)) => (first.to_owned(), format!("{middle}.{inner}")),
                None if header.is_legacy() => (first, inner.to_ascii_lowercase()),
                None => (first, inner),
            };
        }
        Event::SectionValueName(found) => name = found.to_string().to_ascii_lowercase(),
        Event::KeyValueSeparator => spelling = Some(Vec::new()),
        Event::ValueNotDone(part) => spelling.get_or_insert_default().extend_from_slice(&part),
        Event::Value(last) | Event::ValueDone(last) => {
            let spelling = spelling.take().map_or_else(|| b"true".to_vec(), |start| [&start[..], &last[..]].concat());
            let (value, is_exact) = unquote(&spelling);
            settings.push(Setting {
                key: format!("{section}.{name}"),
                subsection: subsection.clone(),
                value,
                is_exact,
            });
        }
        Event::Comment(_) | Event::Newline(_) | Event::Whitespace(_) => {}
    };
    parse::from_bytes(bytes, &mut take).map_err(|_| ConfigError::Syntax)?;
    Ok(settings)
}

/// The value, and whether it is exact. The library and git's versions differ on `\b`, on tabs and on spaces at the ends.
fn unquote(spelling: &[u8]) -> (String, bool) {
    let value = gix_config::value::normalize(Cow::Borrowed(spelling.trim_ascii_start().into())).to_string();
    let is_exact = !String::from_utf8_lossy(spelling).replace(r"\\", "").contains(r"\b")
        && !spelling.iter().any(u8::is_ascii_control)
        && !value.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER)
        && value.trim_ascii() == value;
    (value, is_exact)
}

#[test]
fn every_setting_that_git_lists_is_found() {
    const PIECES: &[&str] = &[
        "[core]\n",
        "[Core \"A.b\"]\n",
        "[core.Sub]\n",
        "[a \"x\\\"]\"]",
        "[core]",
        "pager",
        "\tPager = ",
        "b=",
        "less",
        "\n",
        "\n",
        "\r\n",
        " ",
        "\"",
        "\"q # r\"",
        "\\\n",
        "\\\r\n",
        "\\\\",
        "\\b",
        "\\t",
        "#",
        ";",
        "=",
        "é",
    ];
    let (mut random, mut compared) = (fastrand::Rng::with_seed(7), 0);
    let file = tempfile::NamedTempFile::new().unwrap();
    for _ in 0..400 {
        let pieces = (0..random.usize(1..8)).map(|_| *random.choice(PIECES).unwrap());
        let text: String = ["[s]\nk = "].into_iter().chain(pieces).chain(["\nlast = 1\n"]).collect();
        std::fs::write(&file, &text).unwrap();
        let mut git = std::process::Command::new("git");
        let listing = git.args(["config", "-z", "--list", "--file"]).arg(file.path()).output().unwrap();
        let Some(ours) = read_config(file.path()).ok().filter(|_| listing.status.success()) else { continue };
        let listing = String::from_utf8(listing.stdout).unwrap();
        assert_eq!(ours.len(), listing.split_terminator('\0').count(), "{text:?}");
        for (ours, theirs) in ours.iter().zip(listing.split_terminator('\0')) {
            let (key, value) = theirs.split_once('\n').unwrap_or((theirs, "true"));
            let (section, name) = (key.split('.').next().unwrap(), key.rsplit('.').next().unwrap());
            assert_eq!(ours.key, format!("{section}.{name}"), "{text:?}");
            assert!(!ours.is_exact || ours.value == value, "{text:?}: {ours:?}");
        }
        compared += 1;
    }
    assert!(compared > 150, "{compared}");
}
