//! The harnesses, and the plain facts in which they differ.

use std::fmt;
use std::str::FromStr;

use camino::Utf8PathBuf;
use interlock_types::Workspace;

/// A coding agent that can run Interlock as its pre-tool hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
}

impl Harness {
    /// Every harness.
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Gemini];

    /// The name of its pre-tool event.
    pub(crate) fn event(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Codex => "PreToolUse",
            Self::Gemini => "BeforeTool",
        }
    }

    /// The names of the events that follow a call. Claude Code has one for success and one for failure.
    pub(crate) fn after_events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &["PostToolUse", "PostToolUseFailure"],
            Self::Codex => &["PostToolUse"],
            Self::Gemini => &["AfterTool"],
        }
    }

    /// Every event that Interlock hooks.
    pub(crate) fn events(self) -> impl Iterator<Item = &'static str> {
        [self.event()].into_iter().chain(self.after_events().iter().copied())
    }

    /// The name of its folder in a project, and by default in the home folder.
    pub(crate) fn folder_name(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".claude",
            Self::Codex => ".codex",
            Self::Gemini => ".gemini",
        }
    }

    /// The folder that holds the person's own settings.
    pub(crate) fn user_folder(self, workspace: &Workspace) -> Utf8PathBuf {
        let named = |variable| workspace.variable(variable).map(|folder| workspace.absolute(folder));
        let moved = match self {
            Self::ClaudeCode => named("CLAUDE_CONFIG_DIR"),
            Self::Codex => named("CODEX_HOME"),
            Self::Gemini => named("GEMINI_CLI_HOME").map(|home| home.join(self.folder_name())),
        };
        moved.unwrap_or_else(|| workspace.home.join(self.folder_name()))
    }

    /// The file that lists the person's own hooks.
    pub(crate) fn hooks_file(self, workspace: &Workspace) -> Utf8PathBuf {
        self.user_folder(workspace).join(if self == Self::Codex { "hooks.json" } else { "settings.json" })
    }

    /// Whether another agent started this one, so that its prompts are not the person's.
    pub(crate) fn has_parent_agent(self, workspace: &Workspace) -> bool {
        // Each is set for the commands that an agent runs. Claude Code sets its own for its hooks too.
        let marks = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "INTERLOCK_AGENT_PID"];
        marks.iter().skip(usize::from(self == Self::ClaudeCode)).any(|mark| workspace.variable(mark).is_some())
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        })
    }
}

impl FromStr for Harness {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|harness| harness.to_string() == name).ok_or("use claude-code, codex or gemini")
    }
}
