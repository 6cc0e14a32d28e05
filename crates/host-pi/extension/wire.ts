// Generated from src/pipe/wire.rs by `cargo xtask generate`.

export const PROTOCOL: number = 4;
export const MAX_LINE_BYTES: number = 16777216;
export const INPUT_ENTRY: string = "interlock-input";
export const SUBCOMMANDS: [string, string][] = [["status","Reviewer channels, settings and warnings"],["init","Choose a profile, or write a config file"],["rules","Review scopes and risk actions"],["permissions","List, add or remove standing rules"],["trust","Accept this repository's rules and policy"],["session-rules","List, add, edit or remove session rules"],["log","Recent decisions in this folder"],["undo","Put back what recent calls changed"],["allow-once","Let one blocked call pass once"],["bypass","Switch the gate off for now"],["enable","Switch the gate on again"],["help","These subcommands, and the prompt's keys"]];
export const COMMAND_NAMES: string[] = ["interlock","ai-approval","approval-guardian"];

export type ToGate = { "type": "hello", start: Start, state: State, } | { "type": "entry", entry: unknown, } | { "type": "branch_changed" } | { "type": "message", calls: Array<Call>, state: State, } | { "type": "tool_call", id: number, call: Call, parent: string | null, state: State, } | { "type": "result", id: number, call: string, content: unknown, saved: string | null, } | { "type": "run_starting", id: number, state: State, } | { "type": "finished", call: string, ran: boolean, } | { "type": "turn_end" } | { "type": "settled", id: number | null, } | { "type": "aborted" } | { "type": "input", source: string, } | { "type": "command", id: number, text: string, state: State, } | { "type": "answer", id: number, value: unknown, error: string | null, } | { "type": "ping" };

export type Start = { cwd: string, sessionId: string | null, agentDir: string, sessionDir: string | null,
/**
 * The files and folders that the extension was loaded from.
 */
ownPaths: Array<string>, mode: string, hasUi: boolean, trust: Trust, lineage: Lineage,
/**
 * Whether an earlier process of this session died.
 */
restarted: boolean,
/**
 * What that process, or one before a reload, last asked to be remembered.
 */
memo: unknown,
/**
 * The slash commands that other extensions registered.
 */
otherCommands: Array<string>, };

export type Lineage = { pid: string,
/**
 * The outermost Pi's process id, as its children inherit it.
 */
firstPid: string,
/**
 * How many other sessions were live in this process when this one started.
 */
otherSessions: number, hasUi: boolean, };

export type Trust = {
/**
 * Pi's own flag, which is also true when it had no cause to ask.
 */
flag: boolean, piHadToAsk: boolean, saved: boolean, byOption: boolean, };

export type State = { piVersion: string | null, model: [string, string] | null, thinking: string | null, shellPath: string | null, shellPrefix: string | null,
/**
 * Where the bash tool comes from.
 */
shellSource: string | null, columns: number | null, };

export type Call = { id: string, tool: string, input: unknown,
/**
 * Where the tool comes from, such as `builtin:read`. Absent for a tool that Pi does not know.
 */
source: string | null, readOnly: boolean, };

export type FromGate = { "type": "allow", id: number, lock: boolean, command: string | null, path: string | null, glob: string | null, untimed: boolean, judged: boolean, } | { "type": "block", id: number, reason: string, abort: boolean, } | { "type": "done", id: number, } | { "type": "note", id: number, text: string | null, } | { "type": "checked", id: number, content: unknown, note: string | null, abort: boolean, } | { "type": "ask", id: number, request: Request, } | { "type": "dismiss", id: number, } | { "type": "notify", text: string, level: Level, } | { "type": "status", text: string | null, } | { "type": "banner", text: string | null, } | { "type": "typed", text: string, } | { "type": "keep", kind: string, data: unknown, } | { "type": "tell_agent", text: string, } | { "type": "start_turn", text: string, } | { "type": "fail" } | { "type": "remember", memo: unknown, } | { "type": "pong" };

export type Request = { "kind": "model_info", model: Model, } | { "kind": "complete", model: Model, thinking: string | null, context: unknown, } | { "kind": "select", title: string, options: Array<string>, permission: boolean, } | { "kind": "input", title: string, placeholder: string, } | { "kind": "editor", title: string, text: string, } | { "kind": "confirm", title: string, message: string, } | { "kind": "prompt", prompt: Prompt, } | { "kind": "line", line: LineRequest, } | { "kind": "is_idle" } | { "kind": "wait_for_idle" };

export type Prompt = { title: string, blocks: Array<Block>, choices: Array<string>,
/**
 * What Tab does on each of the first choices.
 */
tabs: Array<string>,
/**
 * Whether a key denies the call and stops the run.
 */
canStop: boolean, bell: boolean, };

export type Choice = { index: number, withTab: boolean, stop: boolean, };

export type LineRequest = { title: string, hint: string,
/**
 * Why the last answer was rejected.
 */
problem: string | null, text: string, };

export type Model = { provider: string, id: string,
/**
 * For a model that Pi does not list: the context window and output limit of a copy of any other.
 */
derive: [number, number] | null, };

export type ModelInfo = { contextWindow: number, hasAuth: boolean, };

export type Completion = { message: unknown, status: number | null, retryAfter: string | null, };

export type Block = { "kind": "risk", text: string, tone: Tone, } | { "kind": "label", text: string, } | { "kind": "text", text: string, } | { "kind": "item", text: string, } | { "kind": "code", language: string, preview: string, whole: string | null, };

export type Tone = "plain" | "warning" | "error";

export type Level = "info" | "warning";
