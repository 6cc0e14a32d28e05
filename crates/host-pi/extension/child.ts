// The gate's process. Whatever goes wrong with it, every waiting request fails with the cause.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { findBinary } from "./binary.ts";
import { type FromGate, MAX_LINE_BYTES, PROTOCOL, type ToGate } from "./wire.ts";

export type Reply = Extract<FromGate, { type: "allow" | "block" | "done" | "note" | "checked" }>;
const isReply = (message: FromGate): message is Reply =>
  ["allow", "block", "done", "note", "checked"].includes(message.type);
export type Event = Exclude<FromGate, Reply | { type: "pong" }>;

const PING_MS = 1000;
/** Counted in pings rather than by the clock, so that a suspended laptop is not taken for a frozen gate. */
const UNANSWERED_PINGS = 8;

/** A lone surrogate is not JSON that Rust reads, and reaches the disk or the shell as U+FFFD anyway. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

export class Child {
  private readonly process: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, { resolve(reply: Reply): void; reject(error: Error): void }>();
  private readonly onEvent: (event: Event) => void;
  private readonly onEnd: (cause: string) => void;
  private watchdog: NodeJS.Timeout | undefined;
  private lastId = 0;
  private unansweredPings = 0;
  private partialLine = "";
  private lastWords = "";
  private ended: string | undefined;

  constructor(onEvent: (event: Event) => void, onEnd: (cause: string) => void) {
    this.onEvent = onEvent;
    this.onEnd = onEnd;
    this.process = spawn(findBinary(), ["host-pi", String(PROTOCOL)], { windowsHide: true });
    const { stdin, stdout, stderr } = this.process;
    this.process.on("error", (error) => this.end(`the binary could not start: ${error.message}`));
    this.process.on("close", (code, signal) => {
      this.end(`the binary exited (${signal ?? `code ${code}`}) ${this.lastWords}`.trim());
    });
    // A failed write means that it is dying, which `close` reports with the cause.
    stdin.on("error", () => {});
    stdout.setEncoding("utf8").on("data", (chunk: string) => this.read(chunk));
    stderr.setEncoding("utf8").on("data", (chunk: string) => {
      this.lastWords = (this.lastWords + chunk.replace(/\p{C}+/gu, " ")).slice(-400);
    });
    // Only a waiting request, through its watchdog, keeps Pi from exiting.
    for (const handle of [this.process, stdin, stdout, stderr]) (handle as Partial<Socket>).unref?.();
  }

  /** Throws if the message can't be sent whole. */
  send(message: ToGate): void {
    const line = `${JSON.stringify(message, wellFormed)}\n`;
    if (Buffer.byteLength(line) > MAX_LINE_BYTES) throw new Error("its input is over the protocol's limit of 16 MB");
    if (!this.ended && this.process.stdin.writable) this.process.stdin.write(line);
  }

  request(message: (id: number) => ToGate): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.ended) throw new Error(this.ended);
      const id = ++this.lastId;
      this.send(message(id));
      this.waiting.set(id, { resolve, reject });
      this.watchdog ??= setInterval(() => this.ping(), PING_MS);
    });
  }

  /** Lets the gate finish what it must before it exits. The watchdog ends one that takes too long. */
  async close(): Promise<void> {
    const waiting = this.request(() => ({ type: "ping" }));
    this.process.stdin.end();
    await waiting.catch(() => {});
  }

  end(cause: string): void {
    if (this.ended) return;
    this.ended = cause;
    this.process.kill("SIGKILL");
    clearInterval(this.watchdog);
    this.onEnd(cause);
    for (const { reject } of this.waiting.values()) reject(new Error(cause));
  }

  private ping(): void {
    if (++this.unansweredPings > UNANSWERED_PINGS) this.end("the binary stopped responding");
    else this.send({ type: "ping" });
  }

  private read(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.partialLine + lines[0];
    this.partialLine = lines.pop() ?? "";
    for (const line of lines) {
      try {
        if (!this.ended) this.dispatch(JSON.parse(line));
      } catch {
        this.end("the binary sent a malformed protocol line");
      }
    }
    // A prompt can hold an input twice over, and escaped.
    if (this.partialLine.length > 4 * MAX_LINE_BYTES) this.end("the binary sent an over-long protocol line");
  }

  private dispatch(message: FromGate): void {
    this.unansweredPings = 0;
    if (isReply(message)) {
      const waiter = this.waiting.get(message.id);
      if (!waiter) throw new Error("nobody waits for this reply");
      waiter.resolve(message);
      this.waiting.delete(message.id);
      if (this.waiting.size === 0) {
        clearInterval(this.watchdog);
        this.watchdog = undefined;
      }
    } else if (message.type !== "pong") {
      this.onEvent(message);
    }
  }
}
