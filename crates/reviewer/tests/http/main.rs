//! The HTTP clients, against servers on loopback.
#![cfg(test)]

mod errors;
mod proxies;
mod refusals;
mod replies;
mod requests;

use interlock_reviewer::HttpModels;
use interlock_types::ProviderApi::{self, AnthropicMessages, OpenAiCompletions, OpenAiResponses};
use interlock_types::model::{ModelClient, ModelError, Reply, Request, Tool};
use interlock_types::{Provider, ThinkingLevel};
use interlock_xtask::rig::{Answer, ModelServer};
use serde_json::{Value, json};

const KEY: &str = "k3y-0123456789abcdefXYZ";

fn client(variables: &[(&str, &str)]) -> HttpModels {
    let variables = [("TEST_KEY", KEY)].iter().chain(variables);
    HttpModels::new(&variables.map(|(name, value)| (name.to_string(), value.to_string())).collect())
}

fn request(api: ProviderApi, url: &str) -> Request {
    let mut request = Request::new("p/m".parse().unwrap(), ThinkingLevel::Low, "system".into(), "a\nb\nc".into());
    request.provider = Some(Provider::new(api, format!("{url}/v1/"), Some("TEST_KEY")));
    request.reply_schema = Some(json!({"type": "object"}));
    request
}

fn tools() -> Vec<Tool> {
    vec![Tool::new("read".into(), "Reads".into(), json!({"type": "object"}))]
}

fn ok(body: Value) -> Answer {
    Answer::Raw("200 OK".into(), body.to_string())
}

/// A whole reply with this text.
fn says(api: ProviderApi, text: &str) -> Answer {
    match api {
        OpenAiResponses => ok(json!({"status": "completed",
            "output": [{"type": "message", "content": [{"type": "output_text", "text": text}]}]})),
        AnthropicMessages => ok(json!({"stop_reason": "end_turn", "content": [{"type": "text", "text": text}]})),
        _ => Answer::Text(text.into()),
    }
}

fn server(answer: Answer) -> ModelServer {
    ModelServer::start(move |_| answer.clone()).unwrap()
}

/// What the client makes of this answer, which must take one request.
async fn exchange(api: ProviderApi, answer: Answer) -> Result<Reply, ModelError> {
    let server = server(answer);
    let result = client(&[]).complete(&request(api, &server.url)).await;
    assert_eq!(server.seen().len(), 1);
    result
}
