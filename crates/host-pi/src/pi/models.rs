//! Reaches models through Pi's own registry, so that no credential crosses the pipe.

use std::time::Duration;

use interlock_types::model::{self, ModelClient, ModelError, ModelId, Pending, Reply, ToolUse};
use interlock_types::{ThinkingLevel, default_models};
use serde_json::{Value, json};

use crate::pi::message::{parts, text_at, text_of};
use crate::pipe::link::Link;
use crate::pipe::wire::{Completion, Model, ModelInfo, Request};

pub(crate) struct PiModels(pub(crate) Link);

impl PiModels {
    pub(crate) async fn info(&self, model: &ModelId) -> Result<ModelInfo, ModelError> {
        let info: Option<_> =
            self.0.ask(Request::ModelInfo { model: on_wire(model) }).await.map_err(ModelError::permanent)?;
        info.ok_or_else(|| match default_models::shutdown_message(model) {
            Some(message) => ModelError::permanent(message),
            None => ModelError::permanent("the model is not in Pi's model list"),
        })
    }
}

fn on_wire(model: &ModelId) -> Model {
    let is_unlisted = model.to_string() == default_models::GUARDIAN;
    Model { provider: model.provider.clone(), id: model.id.clone(), derive: is_unlisted.then_some((272_000, 10_000)) }
}

impl ModelClient for PiModels {
    fn context_window<'a>(&'a self, model: &'a ModelId) -> Pending<'a, Result<u64, ModelError>> {
        Box::pin(async { Ok(self.info(model).await?.context_window as u64) })
    }

    fn complete<'a>(&'a self, request: &'a model::Request) -> Pending<'a, Result<Reply, ModelError>> {
        Box::pin(async {
            let thinking = (request.thinking != ThinkingLevel::Off).then(|| request.thinking.to_string());
            let request = Request::Complete { model: on_wire(&request.model), thinking, context: context(request) };
            reply(self.0.ask(request).await.map_err(ModelError::new)?)
        })
    }
}

fn context(request: &model::Request) -> Value {
    let mut messages = vec![json!({ "role": "user", "content": request.user, "timestamp": 0 })];
    for (reply, outputs) in &request.rounds {
        messages.push(reply.raw.clone());
        messages.extend(reply.tool_uses.iter().zip(outputs).map(|(tool, output)| {
            json!({
                "role": "toolResult", "toolCallId": tool.id, "toolName": tool.name,
                "content": [{ "type": "text", "text": output }], "isError": false, "timestamp": 0,
            })
        }));
    }
    let mut context = json!({ "systemPrompt": request.system, "messages": messages });
    if let Some(context) = context.as_object_mut().filter(|_| !request.tools.is_empty()) {
        context.insert("tools".to_owned(), json!(request.tools));
    }
    context
}

fn reply(Completion { message, status, retry_after }: Completion) -> Result<Reply, ModelError> {
    let stop = text_at(&message, "stopReason");
    if matches!(stop, "error" | "aborted") {
        let said = text_at(&message, "errorMessage");
        let mut error = ModelError::new(if said.is_empty() { "the model's stream broke off" } else { said });
        error.status = status;
        error.retry_after =
            retry_after.and_then(|seconds| Duration::try_from_secs_f64(seconds.trim().parse().ok()?).ok());
        return Err(error);
    }
    let mut reply = Reply::text(text_of(&message));
    reply.cut_off = !matches!(stop, "stop" | "toolUse");
    reply.tool_uses.extend(parts(&message, "toolCall").map(|part| {
        ToolUse::new(
            text_at(part, "id").to_owned(),
            text_at(part, "name").to_owned(),
            part.get("arguments").cloned().unwrap_or_default(),
        )
    }));
    let number = |pointer: &str| message.pointer(pointer).and_then(Value::as_f64).unwrap_or_default();
    reply.usage.cached = number("/usage/cacheRead") as u64;
    reply.usage.input = (number("/usage/input") + number("/usage/cacheRead") + number("/usage/cacheWrite")) as u64;
    reply.usage.output = number("/usage/output") as u64;
    reply.usage.cost = number("/usage/cost/total");
    reply.raw = message;
    Ok(reply)
}
