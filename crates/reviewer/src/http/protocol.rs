//! What differs between the APIs.

use interlock_types::ProviderApi;
use interlock_types::model::{ModelError, Reply, Request};
use reqwest::Url;
use serde_json::Value;

use super::shape::Shape;
use super::{anthropic, chat, responses};

pub(super) struct Protocol {
    /// The request's path, from the base URL's.
    pub(super) path: fn(&str) -> String,
    /// The header that carries the key, and what comes before the key in it.
    pub(super) key_header: (&'static str, &'static str),
    pub(super) headers: &'static [(&'static str, &'static str)],
    pub(super) body: fn(&Request, &Url, &Shape) -> Value,
    pub(super) reply: fn(&Value) -> Result<Reply, ModelError>,
}

impl Protocol {
    pub(super) fn of(api: ProviderApi) -> &'static Self {
        match api {
            ProviderApi::OpenAiCompletions => &chat::PROTOCOL,
            ProviderApi::OpenAiResponses => &responses::PROTOCOL,
            ProviderApi::AnthropicMessages => &anthropic::PROTOCOL,
        }
    }
}
