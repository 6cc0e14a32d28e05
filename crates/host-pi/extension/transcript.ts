// Sends the session's entries, each once, so that a call costs the same however long the session is.

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Child } from "./child.ts";

/** Twice what the reviewer is ever shown of one entry. */
const KEPT_CHARS = 16_000;
const UNREAD_TYPES: Set<string> = new Set(["usage", "label", "model_change", "thinking_level_change"]);
const UNREAD_KEYS: Set<string> = new Set(["details", "usage", "thinking", "thinkingSignature", "systemMessage"]);

/** A copy without the bulk that the gate never reads. */
function slim(value: unknown, isArguments = false, depth = 0): unknown {
  if (typeof value === "string" && value.length > KEPT_CHARS) {
    return `${value.slice(0, KEPT_CHARS / 2)}[cut ${value.length - KEPT_CHARS} characters]${value.slice(-KEPT_CHARS / 2)}`;
  }
  if (typeof value !== "object" || value === null) return value;
  if (depth > 32) return "[cut]";
  if (Array.isArray(value)) return value.slice(0, 256).map((item) => slim(item, isArguments, depth + 1));
  const kept = Object.entries(value).filter(([key]) => isArguments || !UNREAD_KEYS.has(key));
  return Object.fromEntries(
    kept.map(([key, inner]) => [key, slim(inner, isArguments || key === "arguments", depth + 1)]),
  );
}

/** Sends what follows the entry `sent` on the current branch, and returns the new last id. */
export function sendNewEntries(child: Child, ctx: ExtensionContext, sent: string | null): string | null {
  const leaf = ctx.sessionManager.getLeafId();
  const unsent: SessionEntry[] = [];
  let id = leaf;
  while (id !== null && id !== sent) {
    const entry = ctx.sessionManager.getEntry(id);
    if (entry && !UNREAD_TYPES.has(entry.type)) unsent.push(entry);
    id = entry?.parentId ?? null;
  }
  if (id !== sent) child.send({ type: "branch_changed" });
  for (const entry of unsent.reverse()) {
    try {
      child.send({ type: "entry", entry: slim(entry) });
    } catch {
      // Too large even now. Evidence is bounded anyway, and one entry must not block the session for good.
    }
  }
  return leaf;
}
