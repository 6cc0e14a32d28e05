// Reports what Pi knows, in the shapes of the wire. Rust draws the conclusions.

import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  type ToolInfo,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { OWN_PATHS } from "./binary.ts";
import type { Call, Lineage, Start, State, Trust } from "./wire.ts";

/** Outlives `/reload`, which loads this module afresh. */
interface ProcessMemory {
  liveSessions: number;
  memos: Map<string, unknown>;
  /** As first seen: Pi does not ask again when such resources appear later. */
  hadProtectedResources: Map<string, boolean>;
}

const holder = globalThis as { [key: symbol]: ProcessMemory | undefined };
const KEY: symbol = Symbol.for("interlock.memory.v1");
holder[KEY] ??= { liveSessions: 0, memos: new Map(), hadProtectedResources: new Map() };
export const memory: ProcessMemory = holder[KEY];

/** Marks this process for its children, and reports the signs of who started this session. */
export function markAndReportLineage(ctx: ExtensionContext): Lineage {
  const pid = String(process.pid);
  process.env.INTERLOCK_AGENT_PID ||= pid;
  return { pid, firstPid: process.env.INTERLOCK_AGENT_PID, otherSessions: memory.liveSessions, hasUi: ctx.hasUI };
}

function trust(pi: ExtensionAPI, ctx: ExtensionContext): Trust {
  const piHadToAsk = memory.hadProtectedResources.get(ctx.cwd) ?? hasTrustRequiringProjectResources(ctx.cwd);
  memory.hadProtectedResources.set(ctx.cwd, piHadToAsk);
  let saved = false;
  try {
    saved = new ProjectTrustStore(getAgentDir()).get(ctx.cwd) === true;
  } catch {
    // An unreadable store grants no trust.
  }
  const byFlag = process.argv.some((word) => word === "--approve" || word === "-a");
  const byDefault = pi.getSettings().defaultProjectTrust === "always";
  return { flag: ctx.isProjectTrusted(), piHadToAsk, saved, byOption: byFlag || byDefault };
}

export function start(pi: ExtensionAPI, ctx: ExtensionContext, lineage: Lineage, restarted: boolean): Start {
  const commands = pi.getCommands().filter((command) => command.source === "extension");
  const own = commands.find((command) => /^interlock(:|$)/.test(command.name))?.sourceInfo.path;
  const others = commands.filter((command) => command.sourceInfo.path !== own);
  return {
    cwd: ctx.cwd,
    sessionId: ctx.sessionManager.getSessionId(),
    agentDir: getAgentDir(),
    sessionDir: ctx.sessionManager.getSessionDir() ?? null,
    ownPaths: OWN_PATHS,
    mode: ctx.mode,
    hasUi: ctx.hasUI,
    trust: trust(pi, ctx),
    lineage,
    restarted,
    otherCommands: others.map((command) => command.name),
    memo: memory.memos.get(ctx.sessionManager.getSessionId()) ?? null,
  };
}

export function state(pi: ExtensionAPI, ctx: ExtensionContext, tools: ToolInfo[]): State {
  const settings = pi.getSettings();
  return {
    piVersion: VERSION,
    model: ctx.model ? [ctx.model.provider, ctx.model.id] : null,
    thinking: ctx.thinkingLevel ?? null,
    shellPath: settings.shellPath ?? null,
    shellPrefix: settings.shellCommandPrefix ?? null,
    columns: ctx.mode === "tui" ? process.stdout.columns : null,
    shellSource: tools.find((tool) => tool.name === "bash")?.sourceInfo.path ?? null,
  };
}

export function call(id: string, name: string, input: unknown, tools: ToolInfo[]): Call {
  const tool = tools.find((known) => known.name === name);
  const readOnly = tool?.annotations?.readOnlyHint === true;
  return { id, tool: name, input: input ?? null, source: tool?.sourceInfo.path ?? null, readOnly };
}
