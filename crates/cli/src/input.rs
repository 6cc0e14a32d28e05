//! What several subcommands share: the workspace, a call in Pi's shape, and the standard streams.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use interlock_files::{decode, without_bom};
use interlock_host_pi::PiTools;
use interlock_types::text::{has_too_many_values, well_formed_json};
use interlock_types::{Effect, ToolCall, Workspace};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{BufReader, Stdin};

pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_FILE_BYTES: u64 = 256 << 20;

pub(crate) fn stdin() -> BufReader<Stdin> {
    BufReader::with_capacity(64 << 10, tokio::io::stdin())
}

/// Unlike `println!`, this does not panic when the reader has gone.
pub(crate) fn print(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

pub(crate) fn confirm() -> Result<bool> {
    if !io::stdin().is_terminal() {
        print("Nothing was changed. Add --yes to do it.")?;
        return Ok(false);
    }
    eprint!("Go ahead? [y/N] ");
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    let length = read.with_context(|| format!("could not read {}", path.display()))?;
    ensure!(length as u64 <= MAX_FILE_BYTES, "{} is over the limit of 256 MB", path.display());
    Ok(decode(&bytes).into_owned())
}

pub(crate) fn is_unknown(call: &ToolCall) -> bool {
    call.effects.iter().all(|effect| matches!(effect, Effect::Use { .. }))
}

/// Sends an unknown tool to review. Pi would skip it, but here the name may be a typo, such as `Bash` for `bash`.
pub(crate) fn reviewed_if_unknown(mut call: ToolCall) -> ToolCall {
    if is_unknown(&call) {
        call.effects.push(Effect::Opaque("nothing says what this tool does".to_owned()));
    }
    call
}

#[derive(clap::Args)]
pub(crate) struct Place {
    /// The folder that the agent works in [default: this one]
    #[arg(long, value_name = "DIR", global = true)]
    cwd: Option<PathBuf>,
}

impl Place {
    pub(crate) fn workspace(&self) -> Result<Workspace> {
        let mut workspace = interlock_gate::process_workspace(self.cwd.as_deref())?;
        ensure!(workspace.cwd.is_dir(), "{} is not a folder", workspace.cwd);
        PiTools::protect(&mut workspace);
        Ok(workspace)
    }
}

#[derive(clap::Args)]
pub(crate) struct OneCall {
    /// A bash command. With --tool: that tool's command or path, or its input as JSON
    #[arg(value_name = "COMMAND")]
    pub(crate) subject: Option<String>,
    /// The tool, by Pi's name for it: bash, powershell, read, write, edit, grep, find, ls or any other
    #[arg(long, value_name = "NAME", default_value = "bash")]
    tool: String,
}

impl OneCall {
    pub(crate) fn describe(&self, tools: &PiTools) -> Result<ToolCall> {
        let subject = self.subject.as_deref().context("give a command in quotes, such as 'git status'; see --help")?;
        let input = match self.tool.as_str() {
            "bash" | "powershell" => json!({ "command": subject }),
            _ if subject.trim_start().starts_with('{') => {
                serde_json::from_slice(&well_formed_json(subject.as_bytes())).context("the input is not JSON")?
            }
            "read" | "write" | "edit" | "grep" | "find" | "ls" => json!({ "path": subject }),
            other => bail!("{other:?} is none of Pi's tools, whose names are in lower case; give its input as JSON"),
        };
        Ok(tools.describe("1", &self.tool, input))
    }
}

/// `{"tool":…,"input":…}` in Pi's shape.
#[derive(Deserialize)]
pub(crate) struct CallLine {
    pub(crate) tool: String,
    pub(crate) input: serde_json::Map<String, Value>,
}

impl CallLine {
    pub(crate) fn parse(line: &[u8]) -> Result<Self> {
        let line = without_bom(line);
        ensure!(line.trim_ascii_start().starts_with(b"{"), r#"expected {{"tool":…,"input":{{…}}}} in UTF-8"#);
        ensure!(!has_too_many_values(line), "the input is over the limit of 100,000 JSON values");
        Ok(serde_json::from_slice(&well_formed_json(line))?)
    }

    pub(crate) fn describe(self, id: &str, tools: &PiTools) -> ToolCall {
        tools.describe(id, &self.tool, self.input.into())
    }
}
