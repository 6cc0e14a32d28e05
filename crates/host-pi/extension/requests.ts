// Does what the gate asks for: a dialog or a model request.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { complete, modelInfo } from "./models.ts";
import type { Request } from "./wire.ts";

export async function perform(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  request: Request,
  signal: AbortSignal,
  waitForIdle: () => Promise<void>,
): Promise<unknown> {
  switch (request.kind) {
    case "model_info":
      return modelInfo(ctx, request.model);
    case "complete":
      return complete(pi, ctx, request, signal);
    case "select":
      return ctx.ui.select(request.title, request.options, {
        signal,
        blockedKind: request.permission ? "permission" : "question",
      });
    case "input":
      return ctx.ui.input(request.title, request.placeholder, { signal });
    case "editor":
      return ctx.ui.editor(request.title, request.text);
    case "confirm":
      return ctx.ui.confirm(request.title, request.message, { signal });
    // Loaded on first use, to keep Pi's start quick.
    case "prompt":
      return (await import("./tui/dialogs.ts")).showPrompt(ctx, request.prompt, signal);
    case "line":
      return (await import("./tui/dialogs.ts")).showInput(ctx, request.line, signal);
    case "is_idle":
      return ctx.isIdle();
    case "wait_for_idle":
      return waitForIdle();
  }
}
