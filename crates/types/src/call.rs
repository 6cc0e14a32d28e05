//! A tool call, and what its host knows that it does.

use serde_json::Value;

use crate::{AskReason, Right, Rights};

/// One call that an agent wants to make.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    /// Tells the call from its siblings.
    pub id: String,
    /// The host's name for the tool.
    pub tool: String,
    /// The exact arguments.
    pub input: Value,
    /// What the call does, in host-neutral terms.
    pub effects: Vec<Effect>,
    /// Whether the host knows that it changes no file, whatever its effects. That spares a checkpoint, and never a review.
    pub changes_nothing: bool,
}

impl ToolCall {
    /// A call with the effects that its host worked out.
    pub fn new(id: impl Into<String>, tool: impl Into<String>, input: Value, effects: Vec<Effect>) -> Self {
        Self { id: id.into(), tool: tool.into(), input, effects, changes_nothing: false }
    }

    /// A call that runs `command` in bash.
    pub fn bash(id: impl Into<String>, command: &str) -> Self {
        let effect = Effect::Run(ShellCommand::new(Shell::Bash, command));
        Self::new(id, "bash", serde_json::json!({ "command": command }), vec![effect])
    }

    /// The request that the call stands for, if any.
    pub fn request(&self) -> Option<&RightRequest> {
        self.effects
            .iter()
            .find_map(|effect| if let Effect::Request(request) = effect { Some(&**request) } else { None })
    }

    /// The shell command that the call runs, if any.
    pub fn shell_command(&self) -> Option<&ShellCommand> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::Run(command) => Some(command),
            _ => None,
        })
    }
}

/// One thing that a call does. A path is absolute, relative to the cwd, or starts with `~`.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// Runs a shell command. Scope key: `bash.command` or `powershell.command`.
    Run(ShellCommand),
    /// Reads a file. Scope key: `read.path`.
    Read(String),
    /// Prints matching lines of the files under a path. Scope key: `grep.path`.
    Search(Search),
    /// Lists names at any depth. Scope key: `find.path`.
    Find(String),
    /// Lists the names in one folder. Scope key: `ls.path`.
    List(String),
    /// Creates, replaces or deletes a file. Scope key: `write.path`.
    Write(String),
    /// Changes part of a file. Scope key: `edit.path`.
    Edit(String),
    /// Hands a path to a tool that the host knows little about. Scope key: `TOOL.PARAMETER`.
    Use {
        /// The argument that holds the path.
        parameter: String,
        /// The path.
        path: String,
        /// Whether the tool declares that it changes nothing.
        read_only: bool,
    },
    /// Does something that the gate can't see, for the reason given. Reviewed unless a scope for the tool says not.
    Opaque(String),
    /// Gives a running, confined command one more right. Only the gate itself makes such a call.
    Request(Box<RightRequest>),
    /// Is something that only the person can allow, for the reason given.
    Ask(AskReason),
}

/// What a confined command waits for.
#[derive(Debug, Clone, PartialEq)]
pub struct RightRequest {
    /// The right.
    pub right: Right,
    /// Those that it has already.
    pub holds: Rights,
    /// The command.
    pub command: ShellCommand,
    /// What is known of the target, such as who listens on a port.
    pub facts: Vec<String>,
    /// Whether the target does whatever it is told, as a proxy does.
    pub is_open_ended: bool,
    /// The level at which the person approved the command, or one of its hosts.
    pub accepted: Option<crate::RiskLevel>,
}

/// The language of a shell command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    /// Bash.
    Bash,
    /// PowerShell, which is never proven.
    PowerShell,
}

impl Shell {
    /// The name used in scope keys and code blocks.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::PowerShell => "powershell",
        }
    }
}

/// A shell command, and how its host will run it.
#[derive(Debug, Clone, PartialEq)]
pub struct ShellCommand {
    /// Its language.
    pub shell: Shell,
    /// The text that the agent wrote.
    pub text: String,
    /// Lines that the host runs first, in the same shell.
    pub prefix: Option<String>,
    /// Why the host can't promise that a plain bash runs the text, if it can't.
    pub unprovable: Option<String>,
    /// Whether another POSIX shell, such as zsh, may run the text in place of bash.
    pub may_not_be_bash: bool,
    /// False when the host may run it in a folder that it does not report.
    pub runs_in_cwd: bool,
    /// Whether `grep` may be ugrep, which searches a folder without `-r` and reads some flags differently.
    pub grep_may_be_ugrep: bool,
    /// Whether the host lets the call return while the command goes on.
    pub in_background: bool,
    /// How long the agent lets it run.
    pub time_limit: Option<std::time::Duration>,
}

impl ShellCommand {
    /// A command that runs as written, in the cwd.
    pub fn new(shell: Shell, text: impl Into<String>) -> Self {
        Self {
            shell,
            text: text.into(),
            prefix: None,
            unprovable: None,
            may_not_be_bash: false,
            runs_in_cwd: true,
            grep_may_be_ugrep: false,
            in_background: false,
            time_limit: None,
        }
    }
}

/// A content search. Unless its fields say otherwise, it works like `rg --hidden`.
///
/// A tool that may use one of several programs has a search for each.
#[derive(Debug, Clone, PartialEq)]
pub struct Search {
    /// The file or folder searched.
    pub path: String,
    /// As for `rg --glob`, rooted at the path. A match overrides ignore files.
    pub globs: Vec<String>,
    /// False when it searches ignored files too.
    pub obeys_ignore_files: bool,
    /// Whether it knows only git's ignore files, and not `.ignore` or `.rgignore`.
    pub knows_only_gitignore: bool,
    /// Whether it follows the links that it meets.
    pub follows_links: bool,
    /// The names of folders that it never enters.
    pub skipped_folders: Vec<String>,
}

impl Search {
    /// A search of everything under `path` that is not ignored.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            globs: Vec::new(),
            obeys_ignore_files: true,
            knows_only_gitignore: false,
            follows_links: false,
            skipped_folders: Vec::new(),
        }
    }
}
