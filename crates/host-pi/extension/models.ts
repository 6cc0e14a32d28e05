// Calls models through Pi's registry, so that subscriptions and custom providers work.

import type { Api, Context, Model as PiModel, ThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Completion, Model, ModelInfo, Request } from "./wire.ts";

function find(ctx: ExtensionContext, { provider, id, derive }: Model): PiModel<Api> | undefined {
  const listed =
    ctx.model?.provider === provider && ctx.model.id === id ? ctx.model : ctx.modelRegistry.find(provider, id);
  if (listed || !derive) return listed;
  const other = ctx.modelRegistry.getAll().find((model) => model.provider === provider);
  return other && { ...other, id, name: id, contextWindow: derive[0], maxTokens: derive[1] };
}

export function modelInfo(ctx: ExtensionContext, wanted: Model): ModelInfo | null {
  const model = find(ctx, wanted);
  return model ? { contextWindow: model.contextWindow, hasAuth: ctx.modelRegistry.hasConfiguredAuth(model) } : null;
}

export async function complete(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  request: Extract<Request, { kind: "complete" }>,
  signal: AbortSignal,
): Promise<Completion> {
  const model = find(ctx, request.model);
  if (!model) throw new Error("the model is not in Pi's model list");
  const response: Omit<Completion, "message"> = { status: null, retryAfter: null };
  const stream = ctx.modelRegistry.streamSimple(model, request.context as Context, {
    reasoning: (request.thinking as ThinkingLevel | null) ?? undefined,
    signal,
    maxRetries: 0,
    // Its own id keeps the reviewer's prompt cache, and any connection state, apart from the agent's.
    sessionId: `interlock-${ctx.sessionManager.getSessionId()}`,
    disableContinuation: true,
    onResponse: ({ status, headers }) => {
      response.status = status;
      response.retryAfter = headers["retry-after"] ?? null;
    },
  });
  const message = await stream.result();
  if (message.usage.totalTokens > 0 && !signal.aborted) {
    pi.appendUsage({ kind: "interlock", provider: model.provider, model: model.id, usage: message.usage });
  }
  return { message, ...response };
}
