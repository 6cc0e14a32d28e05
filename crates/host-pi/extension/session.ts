// One Pi session's connection to the gate. A dead gate is started again by whatever next needs it.

import type {
  BeforeAgentStartEvent,
  ExtensionAPI,
  ExtensionCommandContext,
  ExtensionContext,
  MessageEndEvent,
  ToolCallEvent,
  ToolCallEventResult,
  ToolExecutionEndEvent,
  ToolResultEvent,
  ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { Child, type Event, type Reply } from "./child.ts";
import * as facts from "./facts.ts";
import { freeze, isPlainJson } from "./input-lock.ts";
import { perform } from "./requests.ts";
import { checked, contentOf, savedOutput, withheld } from "./results.ts";
import { sendNewEntries } from "./transcript.ts";
import { INPUT_ENTRY, type Lineage, type Request, type ToGate } from "./wire.ts";

const UI_KEY = "interlock";

export function blocked(cause: string): ToolCallEventResult {
  return {
    block: true,
    reason: `Interlock blocked this call, and nothing ran: ${cause}. Tell the user if it persists.`,
  };
}

function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export class Session {
  lineage: Lineage | undefined;
  private readonly pi: ExtensionAPI;
  /** Absent before the session starts and after it ends, when Pi's contexts throw. */
  private ctx: ExtensionContext | undefined;
  private child: Child | undefined;
  /** Only a command's context offers this, and only a command asks for it. */
  private waitForIdle: () => Promise<void> = () => Promise.reject(new Error("no command is running"));
  private restarted = false;
  /** If so, the gate has the end of the bypass to log before it goes. */
  private showsBypass = false;
  private lastEntrySent: string | null = null;
  private watchedSignal: AbortSignal | undefined;
  private readonly requests = new Map<number, AbortController>();
  private readonly missed = new Map<string, ToGate>();
  /** The calls whose effects the gate has yet to judge. */
  private readonly judged = new Set<string>();
  private readonly abortAfter = new Set<string>();
  /** The gate that allowed each call of this turn. Pi holds those calls back until it has presented every sibling. */
  private readonly held = new Map<string, Child>();
  private isPresenting = false;

  constructor(pi: ExtensionAPI) {
    this.pi = pi;
  }

  start(ctx: ExtensionContext): void {
    try {
      this.connect(ctx);
    } catch (error) {
      ctx.ui.notify(`Interlock blocks every tool call, because ${describe(error)}`, "error");
    }
  }

  async stop(): Promise<void> {
    if (this.judged.size > 0 || this.showsBypass) await this.child?.close();
    this.child?.end("the session ended");
    if (this.ctx) facts.memory.liveSessions--;
    this.ctx = undefined;
  }

  /** For events that a fresh gate does not need. */
  tell(message: ToGate): void {
    this.child?.send(message);
  }

  /** For events that a fresh gate needs too, since it takes over the breaker's counts. */
  announce(message: ToGate): void {
    if (this.child) this.child.send(message);
    else this.missed.set(JSON.stringify(message), message);
  }

  async settled(): Promise<void> {
    if (!this.child) return this.announce({ type: "settled", id: null });
    await this.child
      .request((id) => ({ type: "settled", id }))
      .catch(() => this.announce({ type: "settled", id: null }));
  }

  async runStarting(event: BeforeAgentStartEvent, ctx: ExtensionContext): Promise<void> {
    try {
      const state = facts.state(this.pi, ctx, this.pi.getAllTools());
      const reply = await this.child?.request((id) => ({ type: "run_starting", id, state }));
      if (reply?.type === "note" && reply.text !== null) event.systemPromptOptions.sections.sandbox = reply.text;
    } catch {
      // The next call meets the same fault, and is blocked with its cause.
    }
  }

  messageEnded(message: MessageEndEvent["message"], ctx: ExtensionContext): void {
    if (message.role !== "assistant" || message.stopReason === "error" || message.stopReason === "aborted") return;
    const calls = message.content.filter((part) => part.type === "toolCall");
    if (calls.length === 0) return;
    try {
      const tools = this.pi.getAllTools();
      this.connectWithEvidence(ctx).send({
        type: "message",
        calls: calls.map((call) => facts.call(call.id, call.name, call.arguments, tools)),
        state: facts.state(this.pi, ctx, tools),
      });
    } catch {
      // Only the head start is lost. Each call meets the same fault, and is blocked with its cause.
    }
  }

  async decide(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
    const isNested = event.parentToolCallId !== undefined;
    try {
      this.isPresenting ||= !isNested;
      if (!isNested && this.stopIfHeldByDeadGate()) return blocked("the gate ended while its siblings waited");
      const { input } = event;
      if (!isPlainJson(input)) return blocked("its input is not plain JSON, or is nested too deep");
      const seen = JSON.stringify(input);
      const tools = this.pi.getAllTools();
      const child = this.child && this.lastEntrySent !== null ? this.child : this.connectWithEvidence(ctx);
      const reply: Reply = await child.request((id) => ({
        type: "tool_call",
        id,
        call: facts.call(event.toolCallId, event.toolName, input, tools),
        parent: event.parentToolCallId ?? null,
        state: facts.state(this.pi, ctx, tools),
      }));
      if (reply.type === "block") {
        if (reply.abort) this.abortAfter.add(event.toolCallId);
        return { block: true, reason: reply.reason, terminate: reply.abort };
      }
      if (reply.type !== "allow") return blocked("the binary gave no verdict");
      if (!isPlainJson(input) || JSON.stringify(input) !== seen) return blocked("its input changed during review");
      if (typeof reply.command === "string") Object.assign(input, { command: reply.command });
      if (typeof reply.path === "string") Object.assign(input, { path: reply.path });
      if (typeof reply.glob === "string") Object.assign(input, { glob: reply.glob });
      if (reply.untimed) Reflect.deleteProperty(input, "timeout");
      if (reply.judged) this.judged.add(event.toolCallId);
      if (reply.lock) freeze(input);
      if (!isNested) this.held.set(event.toolCallId, child);
      return undefined;
    } catch (error) {
      return blocked(describe(error));
    } finally {
      this.isPresenting &&= isNested;
    }
  }

  async resultReady(event: ToolResultEvent, ctx: ExtensionContext): Promise<ToolResultEventResult | undefined> {
    const [content, saved] = [contentOf(event), savedOutput(event)];
    const ask = (): Promise<Reply> =>
      this.connect(ctx).request((id) => ({ type: "result", id, call: event.toolCallId, content, saved }));
    try {
      // If the gate dies while it judges, the next one puts the changes back as it starts.
      const reply = await ask().catch(ask);
      if (reply.type !== "checked") throw new Error("the binary gave no answer");
      if (reply.abort) this.abortAfter.add(event.toolCallId);
      if (reply.content === null)
        return withheld(content === null ? "it is over 12 MB" : "the gate failed", reply.note);
      return reply.note === null ? undefined : checked(event, reply.content, reply.note);
    } catch (error) {
      if (!this.judged.has(event.toolCallId)) return withheld(describe(error), null);
      ctx.abort();
      return withheld(describe(error), "[Interlock stopped the run, since it can't check what this changed.]");
    }
  }

  callEnded(event: ToolExecutionEndEvent, ctx: ExtensionContext): void {
    this.judged.delete(event.toolCallId);
    if (event.durationMs !== undefined) this.held.delete(event.toolCallId);
    this.tell({ type: "finished", call: event.toolCallId, ran: event.durationMs !== undefined });
    // Aborting any earlier would replace the block's reason with Pi's own.
    if (this.abortAfter.delete(event.toolCallId)) ctx.abort();
  }

  turnEnded(): void {
    this.held.clear();
    this.tell({ type: "turn_end" });
  }

  async command(text: string, ctx: ExtensionCommandContext): Promise<void> {
    this.waitForIdle = () => ctx.waitForIdle();
    try {
      const state = facts.state(this.pi, ctx, this.pi.getAllTools());
      await this.connectWithEvidence(ctx).request((id) => ({ type: "command", id, text, state }));
    } catch (error) {
      this.ctx?.ui.notify(`Interlock is not running, so it blocks every tool call: ${describe(error)}`, "error");
    }
  }

  private connectWithEvidence(ctx: ExtensionContext): Child {
    const child = this.connect(ctx);
    this.lastEntrySent = sendNewEntries(child, ctx, this.lastEntrySent);
    if (ctx.signal !== this.watchedSignal) {
      this.watchedSignal = ctx.signal;
      ctx.signal?.addEventListener("abort", () => this.tell({ type: "aborted" }), { once: true });
    }
    return child;
  }

  private connect(ctx: ExtensionContext): Child {
    this.lineage ??= facts.markAndReportLineage(ctx);
    if (!this.ctx) facts.memory.liveSessions++;
    this.ctx = ctx;
    if (!this.child) {
      const start = facts.start(this.pi, ctx, this.lineage, this.restarted);
      const state = facts.state(this.pi, ctx, this.pi.getAllTools());
      this.child = new Child(
        (event) => this.show(event),
        () => this.lost(),
      );
      this.child.send({ type: "hello", start, state });
      for (const message of this.missed.values()) this.child.send(message);
      this.missed.clear();
    }
    return this.child;
  }

  /** Only the gate that allowed a call can check it again before it starts, and an allow can't be taken back. */
  private stopIfHeldByDeadGate(): boolean {
    if ([...this.held.values()].every((child) => child === this.child)) return false;
    this.held.clear();
    this.ctx?.ui.notify("Interlock's gate ended while allowed calls waited to start. The run was stopped.", "warning");
    this.ctx?.abort();
    return true;
  }

  private lost(): void {
    this.child = undefined;
    if (this.isPresenting) this.stopIfHeldByDeadGate();
    this.restarted = true;
    this.lastEntrySent = null;
    for (const request of this.requests.values()) request.abort();
    this.requests.clear();
    this.ctx?.ui.setStatus(UI_KEY, undefined);
    this.ctx?.ui.setWidget(UI_KEY, undefined);
  }

  private show(event: Event): void {
    const { ctx } = this;
    if (!ctx) return;
    switch (event.type) {
      case "ask":
        void this.answer(ctx, event.id, event.request);
        break;
      case "dismiss":
        this.requests.get(event.id)?.abort();
        break;
      case "notify":
        if (ctx.hasUI) ctx.ui.notify(event.text, event.level);
        else if (event.level === "warning") console.error(event.text);
        break;
      case "status":
        ctx.ui.setStatus(UI_KEY, event.text ?? undefined);
        break;
      case "banner": {
        this.showsBypass = event.text !== null;
        const lines = event.text === null ? undefined : [ctx.ui.theme.bold(ctx.ui.theme.fg("error", event.text))];
        ctx.ui.setWidget(UI_KEY, lines, { placement: "belowEditor" });
        break;
      }
      case "typed":
        this.pi.appendEntry(INPUT_ENTRY, { text: event.text, source: "prompt" });
        // Now, for the siblings that are about to be reviewed again.
        this.connectWithEvidence(ctx);
        break;
      case "keep":
        this.pi.appendEntry(event.kind, event.data);
        break;
      case "tell_agent":
        this.pi.sendMessage({ customType: UI_KEY, content: event.text, display: false });
        break;
      case "start_turn":
        this.pi.sendMessage({ customType: UI_KEY, content: event.text, display: true }, { triggerTurn: true });
        break;
      case "fail":
        process.exitCode = 1;
        break;
      case "remember":
        facts.memory.memos.set(ctx.sessionManager.getSessionId(), event.memo);
        break;
      default:
        throw new Error("unknown message");
    }
  }

  private async answer(ctx: ExtensionContext, id: number, request: Request): Promise<void> {
    // Held on to, so that a late answer never reaches the next process, whose ids start again.
    const { child } = this;
    const controller = new AbortController();
    this.requests.set(id, controller);
    try {
      const value = (await perform(this.pi, ctx, request, controller.signal, this.waitForIdle)) ?? null;
      child?.send({ type: "answer", id, value, error: null });
    } catch (error) {
      child?.send({ type: "answer", id, value: null, error: describe(error).slice(0, 2000) });
    } finally {
      if (child === this.child) this.requests.delete(id);
    }
  }
}
