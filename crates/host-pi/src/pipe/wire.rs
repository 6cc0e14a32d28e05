//! The JSON lines between the extension and the binary. `extension/wire.ts` is generated from this file.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Changes whenever these types do, so that a stale binary is refused by name.
pub const PROTOCOL: u32 = 4;
pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;
/// The custom entry in which Pi's session keeps what was typed, and by whom.
pub(crate) const INPUT_ENTRY: &str = "interlock-input";
/// The one in which it keeps that a call was refused, and by whom.
pub(crate) const OUTCOME_ENTRY: &str = "interlock-outcome";

macro_rules! wire {
    ($($direction:ident: $(#[$meta:meta])* $kind:ident $name:ident $body:tt)+) => {
        $(
            #[derive(Debug, Clone, $direction)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            $(#[$meta])*
            pub(crate) $kind $name $body
        )+

        #[cfg(test)]
        pub(crate) fn declarations() -> Vec<String> {
            vec![$(<$name as ts_rs::TS>::decl(&ts_rs::Config::default())),+]
        }
    };
}

wire! {
    Deserialize: #[serde(tag = "type", rename_all = "snake_case")] enum ToGate {
        Hello { start: Start, state: State },
        /// The next entry of the session's branch.
        Entry { #[cfg_attr(test, ts(type = "unknown"))] entry: Value },
        BranchChanged,
        /// An assistant message is complete.
        Message { calls: Vec<Call>, state: State },
        ToolCall { id: u32, call: Call, parent: Option<String>, state: State },
        /// The text and the data of a call's result, and the file in which Pi saved all of it.
        Result { id: u32, call: String, #[cfg_attr(test, ts(type = "unknown"))] content: Value, saved: Option<String> },
        RunStarting { id: u32, state: State },
        Finished { call: String, ran: bool },
        TurnEnd,
        /// With an id, Pi waits until the run's checkpoints are stored.
        Settled { id: Option<u32> },
        Aborted,
        Input { source: String },
        Command { id: u32, text: String, state: State },
        Answer { id: u32, #[cfg_attr(test, ts(type = "unknown"))] value: Value, error: Option<String> },
        Ping,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct Start {
        pub(crate) cwd: String,
        pub(crate) session_id: Option<String>,
        pub(crate) agent_dir: String,
        pub(crate) session_dir: Option<String>,
        /// The files and folders that the extension was loaded from.
        pub(crate) own_paths: Vec<String>,
        pub(crate) mode: String,
        pub(crate) has_ui: bool,
        pub(crate) trust: Trust,
        pub(crate) lineage: Lineage,
        /// Whether an earlier process of this session died.
        pub(crate) restarted: bool,
        /// What that process, or one before a reload, last asked to be remembered.
        #[cfg_attr(test, ts(type = "unknown"))]
        pub(crate) memo: Value,
        /// The slash commands that other extensions registered.
        pub(crate) other_commands: Vec<String>,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct Lineage {
        pub(crate) pid: String,
        /// The outermost Pi's process id, as its children inherit it.
        pub(crate) first_pid: String,
        /// How many other sessions were live in this process when this one started.
        pub(crate) other_sessions: u32,
        pub(crate) has_ui: bool,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct Trust {
        /// Pi's own flag, which is also true when it had no cause to ask.
        pub(crate) flag: bool,
        pub(crate) pi_had_to_ask: bool,
        pub(crate) saved: bool,
        pub(crate) by_option: bool,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct State {
        pub(crate) pi_version: Option<String>,
        pub(crate) model: Option<(String, String)>,
        pub(crate) thinking: Option<String>,
        pub(crate) shell_path: Option<String>,
        pub(crate) shell_prefix: Option<String>,
        /// Where the bash tool comes from.
        pub(crate) shell_source: Option<String>,
        pub(crate) columns: Option<usize>,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct Call {
        pub(crate) id: String,
        pub(crate) tool: String,
        #[cfg_attr(test, ts(type = "unknown"))]
        pub(crate) input: Value,
        /// Where the tool comes from, such as `builtin:read`. Absent for a tool that Pi does not know.
        pub(crate) source: Option<String>,
        pub(crate) read_only: bool,
    }

    Serialize: #[serde(tag = "type", rename_all = "snake_case")] enum FromGate {
        /// `command` and `path` replace the call's own. With `untimed`, its `timeout` goes. With `judged`, Pi must not
        /// exit before its result has been through `Result`.
        Allow { id: u32, lock: bool, command: Option<String>, path: Option<String>, glob: Option<String>, untimed: bool, judged: bool },
        Block { id: u32, reason: String, abort: bool },
        Done { id: u32 },
        /// Text for the agent, in answer to `RunStarting`.
        Note { id: u32, text: Option<String> },
        /// What was sent in `Result`, masked. It is null if it is withheld.
        Checked { id: u32, #[cfg_attr(test, ts(type = "unknown"))] content: Value, note: Option<String>, abort: bool },
        Ask { id: u32, request: Request },
        /// The answer to this request is no longer wanted.
        Dismiss { id: u32 },
        Notify { text: String, level: Level },
        Status { text: Option<String> },
        /// A warning that stays below the editor.
        Banner { text: Option<String> },
        /// Words that the person typed into one of our dialogs, to keep in the session.
        Typed { text: String },
        /// An entry to keep in the session, which the agent does not see.
        Keep { kind: String, #[cfg_attr(test, ts(type = "unknown"))] data: Value },
        /// A message for the agent, which the person has already seen in another form.
        TellAgent { text: String },
        /// The same, but shown, and it starts a turn.
        StartTurn { text: String },
        /// Makes Pi exit with a failure.
        Fail,
        Remember { #[cfg_attr(test, ts(type = "unknown"))] memo: Value },
        Pong,
    }

    Serialize: #[serde(tag = "kind", rename_all = "snake_case")] enum Request {
        ModelInfo { model: Model },
        Complete { model: Model, thinking: Option<String>, #[cfg_attr(test, ts(type = "unknown"))] context: Value },
        Select { title: String, options: Vec<String>, permission: bool },
        Input { title: String, placeholder: String },
        Editor { title: String, text: String },
        Confirm { title: String, message: String },
        Prompt { prompt: Prompt },
        Line { line: LineRequest },
        IsIdle,
        WaitForIdle,
    }

    Serialize: #[serde(rename_all = "camelCase")] struct Prompt {
        pub(crate) title: String,
        pub(crate) blocks: Vec<Block>,
        pub(crate) choices: Vec<String>,
        /// What Tab does on each of the first choices.
        pub(crate) tabs: Vec<String>,
        /// Whether a key denies the call and stops the run.
        pub(crate) can_stop: bool,
        pub(crate) bell: bool,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct Choice {
        pub(crate) index: usize,
        pub(crate) with_tab: bool,
        pub(crate) stop: bool,
    }

    Serialize: struct LineRequest {
        pub(crate) title: String,
        pub(crate) hint: String,
        /// Why the last answer was rejected.
        pub(crate) problem: Option<String>,
        pub(crate) text: String,
    }

    Serialize: struct Model {
        pub(crate) provider: String,
        pub(crate) id: String,
        /// For a model that Pi does not list: the context window and output limit of a copy of any other.
        pub(crate) derive: Option<(u32, u32)>,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct ModelInfo {
        pub(crate) context_window: f64,
        pub(crate) has_auth: bool,
    }

    Deserialize: #[serde(rename_all = "camelCase")] struct Completion {
        #[cfg_attr(test, ts(type = "unknown"))]
        pub(crate) message: Value,
        pub(crate) status: Option<u16>,
        pub(crate) retry_after: Option<String>,
    }

    Serialize: #[serde(tag = "kind", rename_all = "snake_case")] enum Block {
        Risk { text: String, tone: Tone },
        Label { text: String },
        Text { text: String },
        Item { text: String },
        /// `whole` is present when `preview` is only its start.
        Code { language: String, preview: String, whole: Option<String> },
    }

    Serialize: #[serde(rename_all = "snake_case")] enum Tone { Plain, Warning, Error }

    Serialize: #[derive(Copy, PartialEq, Eq)] #[serde(rename_all = "snake_case")] enum Level { Info, Warning }
}
