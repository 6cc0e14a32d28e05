//! What each of Pi's tools does.

use std::time::Duration;

use camino::Utf8PathBuf;
use interlock_types::{Effect, Search, Shell, ShellCommand, ToolCall, Workspace};
use serde_json::Value;

use crate::pi::paths::{Reading, candidates, pinned};
use crate::pipe::wire::{Call, State};

const SHELL_TOOLS: &[&str] = &["bash", "powershell"];
const FILE_TOOLS: &[&str] = &["read", "write", "edit", "grep", "find", "ls"];
const ANY_READING: &[Reading] = &[Reading::Literal, Reading::Normalized];
/// Files in the agent folder that decide which extensions load, which model reviews and which folders are trusted.
const OWN_SETTINGS: &[&str] = &["settings.json", "models.json", "trust.json", "bin"];

/// Describes calls in Pi's shape to the gate.
#[derive(Debug, Clone)]
pub struct PiTools {
    workspace: Workspace,
}

/// A call in a running Pi.
pub(crate) struct LiveCall {
    pub(crate) call: ToolCall,
    /// What its `path` must become if it is allowed, so that Pi opens the file that was judged.
    pub(crate) path: Option<String>,
}

impl PiTools {
    /// For calls made in `workspace`.
    pub fn new(workspace: &Workspace) -> Self {
        Self { workspace: Workspace::new(&workspace.cwd, &workspace.home) }
    }

    /// Adds Pi's own settings to the paths that are never changed unasked, and notes where its agent folder is.
    pub fn protect(workspace: &mut Workspace) {
        let agent = workspace.absolute(workspace.variable("PI_CODING_AGENT_DIR").unwrap_or("~/.pi/agent"));
        workspace.gate_paths.extend(OWN_SETTINGS.iter().map(|name| agent.join(name)));
        workspace.gate_paths.push(workspace.cwd.join(".pi/settings.json"));
        workspace.relocated.push((agent, ".pi/agent".to_owned()));
    }

    /// A call of Pi's built-in tool of that name, or else of an MCP or custom tool.
    pub fn describe(&self, id: &str, tool: &str, input: Value) -> ToolCall {
        let effects = Self::effects(tool, &input, &self.files(tool, &input, ANY_READING), false);
        ToolCall::new(id, tool, input, effects)
    }

    /// The same, with what a running Pi knows about the tool and the shell.
    pub(crate) fn describe_live(&self, call: Call, state: &State) -> LiveCall {
        let is_file_tool = FILE_TOOLS.contains(&call.tool.as_str());
        let is_pis_own = call.source == Some(format!("builtin:{}", call.tool));
        let is_overridden = !is_pis_own && (is_file_tool || SHELL_TOOLS.contains(&call.tool.as_str()));
        // Another extension's tool may not take an absolute path or a URL, so its input stays as it is.
        let can_pin = is_file_tool && is_pis_own;
        let own_reading = [state.pi_version.as_deref().map_or(Reading::Literal, Reading::of_pi)];
        let files = self.files(&call.tool, &call.input, if can_pin { &own_reading } else { ANY_READING });
        let path = match (typed_path(&call.input), files.first()) {
            (Some(typed), Some(file)) if can_pin => pinned(typed, file, &self.workspace),
            _ => None,
        };

        let mut effects = Self::effects(&call.tool, &call.input, &files, call.read_only);
        if call.source.as_deref() == Some("builtin:mcp") && !call.read_only && !call.tool.starts_with("mcp__") {
            effects.push(mcp());
        }
        for effect in &mut effects {
            match effect {
                Effect::Run(command) if command.shell == Shell::Bash => {
                    command.prefix = state.shell_prefix.clone().filter(|prefix| !prefix.trim().is_empty());
                    let seconds =
                        call.input.get("timeout").and_then(|it| it.as_f64().or_else(|| it.as_str()?.parse().ok()));
                    command.time_limit =
                        seconds.filter(|it| *it > 0.0).and_then(|it| Duration::try_from_secs_f64(it).ok());
                    command.unprovable = why_proofs_are_off(state);
                }
                // We can't know that another extension's search skips what Pi's does.
                Effect::Search(search) if is_overridden => {
                    (search.obeys_ignore_files, search.globs) = (false, Vec::new())
                }
                _ => {}
            }
        }
        let mut described = ToolCall::new(call.id, call.tool, call.input, effects);
        described.changes_nothing = call.read_only && !is_overridden;
        LiveCall { call: described, path }
    }

    /// The files that the call's `path` may name.
    fn files(&self, tool: &str, input: &Value, readings: &[Reading]) -> Vec<Utf8PathBuf> {
        let must_exist = tool != "write" && FILE_TOOLS.contains(&tool);
        match typed_path(input) {
            Some(typed) => candidates(typed, readings, must_exist, &self.workspace),
            None if matches!(tool, "grep" | "find" | "ls") && input.get("path").is_none_or(Value::is_null) => {
                vec![self.workspace.cwd.clone()]
            }
            None => Vec::new(),
        }
    }

    fn effects(tool: &str, input: &Value, files: &[Utf8PathBuf], read_only: bool) -> Vec<Effect> {
        let text = |key| input.get(key).and_then(Value::as_str);
        // The classifier knows a Windows path on Unix only as it was typed.
        let foreign = typed_path(input).filter(|typed| cfg!(unix) && typed.contains('\\') && !typed.contains('/'));
        let paths = foreign.map(str::to_owned).into_iter().chain(files.iter().map(Utf8PathBuf::to_string));
        let run = |shell| Vec::from_iter(text("command").map(|command| Effect::Run(ShellCommand::new(shell, command))));
        let effects = match tool {
            "bash" => run(Shell::Bash),
            "powershell" => run(Shell::PowerShell),
            "read" => paths.map(Effect::Read).collect(),
            "write" => paths.map(Effect::Write).collect(),
            "edit" => paths.map(Effect::Edit).collect(),
            "find" => paths.map(Effect::Find).collect(),
            "ls" => paths.map(Effect::List).collect(),
            "grep" => paths.map(|folder| search(folder, text("glob"))).collect(),
            _ => {
                let mut effects: Vec<_> =
                    paths.map(|path| Effect::Use { parameter: "path".to_owned(), path, read_only }).collect();
                if effects.is_empty() && typed_path(input).is_some() {
                    effects.push(Effect::Opaque("its path is a malformed file URL".to_owned()));
                }
                if tool.starts_with("mcp__") && !read_only {
                    effects.push(mcp());
                }
                return effects;
            }
        };
        if effects.is_empty() {
            return vec![Effect::Opaque(format!("the input is not what Pi's {tool} tool takes"))];
        }
        effects
    }
}

fn typed_path(input: &Value) -> Option<&str> {
    input.get("path")?.as_str()
}

fn mcp() -> Effect {
    Effect::Opaque("it is an MCP tool that does not declare itself read-only".to_owned())
}

fn search(folder: String, glob: Option<&str>) -> Effect {
    let mut search = Search::new(folder);
    search.globs.extend(glob.filter(|glob| !glob.is_empty()).map(|glob| {
        let (negation, pattern) = glob.strip_prefix('!').map_or(("", glob), |pattern| ("!", pattern));
        format!("{negation}{}", pattern.trim_start_matches("./"))
    }));
    Effect::Search(search)
}

fn why_proofs_are_off(state: &State) -> Option<String> {
    if state.shell_source.as_deref().is_some_and(|source| source != "builtin:bash") {
        return Some("another extension replaces the bash tool".to_owned());
    }
    let shell = state.shell_path.as_deref().filter(|path| !path.is_empty())?;
    let name = shell.rsplit(['/', '\\']).next().unwrap_or(shell).to_lowercase();
    (name != "bash" && name != "bash.exe").then(|| format!("shellPath is {name}, not bash"))
}
