//! Where a request goes, and with which key.

use std::collections::BTreeMap;

use interlock_types::model::{ModelError, ModelId};
use interlock_types::text::shorten;
use interlock_types::{Provider, ProviderApi, default_models};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

use super::key::Key;
use super::protocol::Protocol;

pub(super) struct Endpoint {
    pub(super) protocol: &'static Protocol,
    pub(super) url: Url,
    pub(super) key: Key,
}

impl Endpoint {
    pub(super) fn of(
        model: &ModelId,
        provider: Option<&Provider>,
        variables: &BTreeMap<String, String>,
    ) -> Result<Self, ModelError> {
        // A provider in the settings may be a gateway that still serves that name.
        if let Some(message) = default_models::shutdown_message(model).filter(|_| provider.is_none()) {
            return Err(ModelError::permanent(message));
        }
        let name = shorten(&model.provider, 40);
        let provider = provider.cloned().or_else(|| built_in(&name, variables)).ok_or_else(|| {
            ModelError::permanent(format!(
                "the provider {name:?} is unknown; use claude-code, openai or anthropic, or add it to \"providers\" in interlock.json"
            ))
        })?;
        let protocol = Protocol::of(provider.api);
        // The URL is left out of the message, since it may hold a password.
        let url = address(&provider.base_url, protocol).ok_or_else(|| {
            ModelError::permanent(format!("the baseUrl of the provider {name:?} is not an http:// or https:// URL"))
        })?;
        let key = provider.api_key_env.map(|variable| Key::read(&variable, variables)).transpose()?;
        Ok(Self { protocol, url, key: key.unwrap_or_default() })
    }

    pub(super) fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in self.protocol.headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        let (name, prefix) = self.protocol.key_header;
        if let Some(key) = self.key.header(prefix) {
            headers.insert(name, key);
        }
        headers
    }
}

/// `OPENAI_BASE_URL` and its like are not read: they are the agent's, and must not choose its reviewer.
fn built_in(name: &str, variables: &BTreeMap<String, String>) -> Option<Provider> {
    let (api, base_url, usual) = match name {
        "openai" => (ProviderApi::OpenAiResponses, "https://api.openai.com/v1", "OPENAI_API_KEY"),
        "anthropic" => (ProviderApi::AnthropicMessages, "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
        _ => return None,
    };
    // Ours is the one to advise: a harness that finds the usual variable moves its whole session to API billing.
    let ours = format!("INTERLOCK_{usual}");
    let is_set = |name: &str| variables.get(name).is_some_and(|key| !key.trim().is_empty());
    Some(Provider::new(api, base_url, Some(if is_set(usual) && !is_set(&ours) { usual } else { &ours })))
}

fn address(base_url: &str, protocol: &Protocol) -> Option<Url> {
    let mut url = Url::parse(base_url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = (protocol.path)(url.path().trim_end_matches('/'));
    url.set_path(&path);
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_own_variable_comes_first_and_is_the_one_advised() {
        let key = |ours: &str, usual: &str| {
            let variables = [("INTERLOCK_ANTHROPIC_API_KEY", ours), ("ANTHROPIC_API_KEY", usual)];
            let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
            Endpoint::of(&"anthropic/m".parse().unwrap(), None, &variables)
                .map(|found| found.headers()["x-api-key"].clone())
        };
        assert_eq!(key("ours", "usual").unwrap(), "ours");
        assert_eq!(key(" ", "usual").unwrap(), "usual");
        assert!(key("", "").unwrap_err().message.starts_with("INTERLOCK_ANTHROPIC_API_KEY is not set"));
    }

    #[test]
    fn built_in_providers_go_to_their_makers_with_a_sensitive_key() {
        let variables = [("OPENAI_API_KEY", "one"), ("ANTHROPIC_API_KEY", "two"), ("OPENAI_BASE_URL", "http://x")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        for (model, url, header, value) in [
            ("openai/m", "https://api.openai.com/v1/responses", "authorization", "Bearer one"),
            ("anthropic/m", "https://api.anthropic.com/v1/messages", "x-api-key", "two"),
        ] {
            let endpoint = Endpoint::of(&model.parse().unwrap(), None, &variables).unwrap();
            assert_eq!(endpoint.url.as_str(), url);
            assert_eq!(endpoint.headers()[header], value);
            assert!(endpoint.headers()[header].is_sensitive());
        }
    }
}
