//! A git folder's state as named values, so that it is compared and composed like paths.

use std::fmt;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;

use super::folders::GitFolder;
use crate::record::Node;
use interlock_files::names::path_of;

/// What git keeps while an operation is in progress. `X_HEAD` and `X_MSG` are such files too.
const OPERATIONS: [&str; 6] = ["rebase-merge", "rebase-apply", "sequencer", "MERGE_", "BISECT_", "NOTES_MERGE_"];
const SETTINGS: [&str; 9] =
    ["config", "config.worktree", "hooks", "info", "shallow", "objects", "gitdir", "commondir", "locked"];
/// These go back with the rest, but their change alone is none.
const INCIDENTAL: [&str; 4] = ["ORIG_HEAD", "AUTO_MERGE", "MERGE_RR", "sharedindex."];

/// In the order in which they are put back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// The whole folder.
    Repository,
    /// A file of settings, or of an operation in progress.
    File(PathBuf),
    /// By its full name. Tables also hold such as `CHERRY_PICK_HEAD`.
    Ref(BString),
    /// By its commit.
    Stash(String),
    Head,
    Index,
}

#[derive(Clone, Debug)]
pub(crate) struct Value {
    /// The root under which the store keeps its content.
    pub(crate) holder: PathBuf,
    pub(crate) state: State,
}

#[derive(Clone, Debug)]
pub(crate) enum State {
    /// Format 1 kept no files.
    Exists(Option<GitFolder>),
    File(Node),
    /// As a ref's file has it: an id, or `ref: NAME`.
    Target {
        text: BString,
        log: Option<Node>,
    },
    /// `older` holds the entries under it, and `number` is the one in `stash@{0}`.
    Stash {
        message: BString,
        number: usize,
        older: Vec<String>,
    },
    /// `digest` is the tree that `git write-tree` would give, where a tree says all.
    Staged {
        digest: ObjectId,
        file: Option<Node>,
    },
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.state, &other.state) {
            (State::Exists(_), State::Exists(_)) | (State::Stash { .. }, State::Stash { .. }) => true,
            (State::File(a), State::File(b)) => a == b,
            (State::Target { text: a, .. }, State::Target { text: b, .. }) => a == b,
            (State::Staged { digest: a, .. }, State::Staged { digest: b, .. }) => a == b,
            _ => false,
        }
    }
}

impl Value {
    /// The object that a ref names, unless it names another ref.
    pub(crate) fn id(&self) -> Option<&str> {
        let State::Target { text, .. } = &self.state else { return None };
        text.to_str().ok().filter(|text| text.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    /// The ref that a ref names.
    pub(crate) fn symbolic(&self) -> Option<Part> {
        let State::Target { text, .. } = &self.state else { return None };
        Some(Part::Ref(text.strip_prefix(b"ref: ")?.into()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.state, self.symbolic()) {
            (_, Some(Part::Ref(name))) => name.strip_prefix(b"refs/heads/").unwrap_or(&name).as_bstr().fmt(f),
            (State::Target { text, .. }, _) => text.get(..12).unwrap_or(text).as_bstr().fmt(f),
            (State::Staged { digest: id, .. } | State::File(Node::File { blob: id, .. }), _) => {
                id.to_hex_with_len(12).fmt(f)
            }
            _ => f.write_str("present"),
        }
    }
}

fn starts_with_any(file: &Path, starts: &[&str]) -> bool {
    starts.iter().any(|start| file.as_os_str().as_encoded_bytes().starts_with(start.as_bytes()))
}

fn is_of_operation(file: &Path) -> bool {
    let name = file.to_string_lossy();
    starts_with_any(file, &OPERATIONS)
        || (name.ends_with("_HEAD") || name.ends_with("_MSG")) && !name.contains('/') && name != "FETCH_HEAD"
}

impl Part {
    /// The part that a file of a git folder belongs to. `packed-refs` and the stash's log hold many.
    pub(super) fn of_file(file: &Path) -> Option<Self> {
        let name = crate::record::names::bytes_of(file).replace("\\", "/");
        match name.as_slice() {
            b"HEAD" => Some(Self::Head),
            b"index" => Some(Self::Index),
            // `refs/heads` is a file where refs are in tables.
            b"refs/stash" | b"refs/heads" | b"info/refs" => None,
            _ if file.starts_with("refs") => Some(Self::Ref(name.into())),
            _ if is_of_operation(file)
                || starts_with_any(file, &INCIDENTAL)
                || SETTINGS.iter().any(|name| file.starts_with(name)) =>
            {
                Some(Self::File(file.to_owned()))
            }
            _ => None,
        }
    }

    /// The file that changes when it does.
    pub(crate) fn file(&self) -> PathBuf {
        match self {
            Self::Repository => PathBuf::new(),
            Self::File(file) => file.clone(),
            Self::Ref(name) => path_of(name),
            Self::Stash(_) => "logs/refs/stash".into(),
            Self::Head => "HEAD".into(),
            Self::Index => "index".into(),
        }
    }

    pub(crate) fn is_incidental(&self) -> bool {
        matches!(self, Self::File(_) | Self::Ref(_)) && starts_with_any(&self.file(), &INCIDENTAL)
    }

    /// Whether it only makes sense together with one work tree's files.
    pub(crate) fn is_of_checkout(&self) -> bool {
        match self {
            Self::Head | Self::Index => true,
            Self::File(file) => is_of_operation(file) || self.is_incidental(),
            Self::Ref(name) if !name.starts_with(b"refs/") => true,
            Self::Ref(name) => {
                ["refs/bisect/", "refs/rewritten/", "refs/worktree/"].iter().any(|it| name.starts_with_str(it))
            }
            _ => false,
        }
    }

    pub(crate) fn branch(&self) -> Option<&[u8]> {
        if let Self::Ref(name) = self { name.strip_prefix(b"refs/heads/") } else { None }
    }

    pub(crate) fn label(&self, value: Option<&Value>) -> String {
        match (self, value.map(|value| &value.state)) {
            (Self::Repository, _) => "git repository".into(),
            (Self::File(_) | Self::Ref(_), _) if is_of_operation(&self.file()) => "git operation in progress".into(),
            (Self::File(file), _) => format!("git's {}", file.display()),
            (Self::Ref(name), _) => {
                let kinds =
                    [("refs/heads/", "branch"), ("refs/tags/", "tag"), ("refs/remotes/", "remote-tracking branch")];
                let short = |(start, kind): &(&str, &str)| {
                    Some(format!("{kind} {}", name.strip_prefix(start.as_bytes())?.as_bstr()))
                };
                kinds.iter().find_map(short).unwrap_or_else(|| name.to_string())
            }
            (Self::Stash(_), Some(State::Stash { message, .. })) => format!("stash: {message}"),
            (Self::Stash(id), _) => format!("stash: {id}"),
            (Self::Head, _) => "HEAD".into(),
            (Self::Index, _) => "staged changes".into(),
        }
    }
}
