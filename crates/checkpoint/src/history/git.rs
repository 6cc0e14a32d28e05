//! Runs git's plumbing in the person's repository, so that it starts no other program.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

const NO_PROGRAMS: [&str; 6] =
    ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never"];

#[derive(Clone)]
pub(crate) struct Git<'a> {
    folder: &'a Path,
    /// Whether `folder` is a git folder, whose work tree may not be there.
    is_git_folder: bool,
    borrowed: Option<PathBuf>,
    /// Config keys that are set to nothing.
    blanked: Vec<OsString>,
}

impl<'a> Git<'a> {
    pub(crate) fn at(folder: &'a Path) -> Self {
        Self { folder, is_git_folder: false, borrowed: None, blanked: Vec::new() }
    }

    pub(crate) fn in_git_folder(folder: &'a Path) -> Self {
        Self { is_git_folder: true, ..Self::at(folder) }
    }

    /// The same repository, which also sees the objects in this folder.
    pub(crate) fn borrowing(&self, objects: PathBuf) -> Self {
        Self { borrowed: Some(objects), ..self.clone() }
    }

    /// For a command that writes the index, where git may read a file again through its filter.
    pub(crate) fn without_filters(&self) -> io::Result<Self> {
        let keys = self.run(&["config", "--list", "--name-only", "-z"], b"")?;
        let filters = keys.split_str("\0").filter(|key| key.starts_with(b"filter."));
        Ok(Self { blanked: filters.map(|key| key.to_os_str_lossy().into_owned()).collect(), ..self.clone() })
    }

    /// What it printed, or what it complained of.
    pub(crate) fn run<S: AsRef<OsStr>>(&self, arguments: &[S], input: &[u8]) -> io::Result<Vec<u8>> {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        if let Some(objects) = &self.borrowed {
            // Quoted, or a colon in the path would split it.
            let escaped = objects.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
            command.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", [b"\"", &*escaped, b"\""].concat().to_os_str_lossy());
        }
        for (index, key) in self.blanked.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), "");
        }
        command.env("GIT_CONFIG_COUNT", self.blanked.len().to_string());
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_NO_REPLACE_OBJECTS", "1");
        if self.is_git_folder {
            command.env("GIT_DIR", self.folder).env("GIT_WORK_TREE", self.folder);
        }
        command.arg("-C").arg(self.folder).args(NO_PROGRAMS).args(arguments);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| io::Error::new(error.kind(), format!("git can't be run: {error}")))?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // If git stops reading, its exit status says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })?;
        if !output.status.success() {
            let complaint = output.stderr.lines().next().unwrap_or(b"no reason given").as_bstr();
            return Err(io::Error::other(format!("git failed: {complaint}")));
        }
        Ok(output.stdout)
    }

    /// The object that each name stands for, if the repository has it. A name must be one line.
    pub(crate) fn resolve(&self, names: &[Vec<u8>]) -> io::Result<Vec<Option<gix_hash::ObjectId>>> {
        let input: Vec<u8> = names.iter().flat_map(|name| name.iter().chain(b"\n")).copied().collect();
        let output = self.run(&["cat-file", "--batch-check=%(objectname)", "--buffer"], &input)?;
        Ok(output.lines().map(|line| gix_hash::ObjectId::from_hex(line).ok()).collect())
    }

    /// Where a file of the repository is, such as `index`.
    pub(crate) fn path(&self, name: &str) -> io::Result<PathBuf> {
        let output = self.run(&["rev-parse", "--path-format=absolute", "--git-path", name], b"")?;
        Ok(output.strip_suffix(b"\n").unwrap_or(&output).to_path().map_err(io::Error::other)?.to_owned())
    }
}
