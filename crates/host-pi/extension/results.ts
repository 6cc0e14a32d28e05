// Reads a tool's result for the gate, and puts the gate's version in its place.

import type { ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";

/** Well within the longest line that the gate reads. */
const MAX_BYTES = 12 << 20;

interface Content {
  texts: string[];
  data: ToolResultEvent["structuredContent"];
}

/** Null if it is too large to check. */
export function contentOf(event: ToolResultEvent): Content | null {
  const texts = event.content.flatMap((part) => (part.type === "text" ? [part.text] : []));
  const content = { texts, data: event.structuredContent };
  return Buffer.byteLength(JSON.stringify(content)) > MAX_BYTES ? null : content;
}

/** Where one of Pi's own tools saved output that was too long to show. */
export function savedOutput(event: ToolResultEvent): string | null {
  const path = (event.details as { fullOutputPath?: unknown } | undefined)?.fullOutputPath;
  return typeof path === "string" ? path : null;
}

export function withheld(why: string, note: string | null): ToolResultEventResult {
  const text = `[Interlock withheld this result, since it could not be checked for secrets: ${why}.]`;
  return { content: [{ type: "text", text: note === null ? text : `${text}\n${note}` }] };
}

export function checked(event: ToolResultEvent, content: unknown, note: string): ToolResultEventResult {
  const { texts, data } = content as Content;
  const parts = event.content.map((part) => (part.type === "text" ? { ...part, text: texts.shift() ?? "" } : part));
  const last = parts.at(-1);
  const before = last?.type === "text" ? parts.slice(0, -1) : parts;
  const text = last?.type === "text" ? `${last.text.trimEnd()}\n\n${note}` : note;
  // Pi drops the structured result unless it is returned along with new content.
  return { content: [...before, { type: "text", text }], structuredContent: data };
}
