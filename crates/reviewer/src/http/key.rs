//! An API key, and keeping it out of whatever a server sends back.

use std::collections::BTreeMap;

use interlock_types::model::ModelError;
use reqwest::header::HeaderValue;

const MASK: &str = "[masked]";
/// A run of this many of a key's characters counts as an echo of it.
const PART: usize = 8;
/// Anything shorter is a placeholder for a server that checks no key, and masking it would garble every message.
const SHORTEST_KEY: usize = 4;

/// A key of printable ASCII, or none. It has no `Debug`, so that it can't be logged.
#[derive(Default)]
pub(super) struct Key(Option<String>);

impl Key {
    pub(super) fn read(name: &str, variables: &BTreeMap<String, String>) -> Result<Self, ModelError> {
        let key = variables.get(name).map_or("", |key| key.trim());
        if key.is_empty() {
            return Err(ModelError::permanent(format!("{name} is not set; set it to the provider's API key")));
        }
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ModelError::permanent(format!("{name} holds a space or other stray character; set it again")));
        }
        Ok(Self(Some(key.to_owned())))
    }

    pub(super) fn header(&self, prefix: &str) -> Option<HeaderValue> {
        let mut value = HeaderValue::from_str(&format!("{prefix}{}", self.0.as_ref()?)).ok()?;
        value.set_sensitive(true);
        Some(value)
    }

    /// For an answer, whose other text must not change. A short placeholder could be one of its ordinary words.
    pub(super) fn hide_whole(&self, text: &str) -> String {
        self.0.as_ref().filter(|key| key.len() >= PART).map_or_else(|| text.to_owned(), |key| text.replace(key, MASK))
    }

    /// For an error, in which the key may be cut short, escaped or partly starred out.
    pub(super) fn hide_parts(&self, text: &str) -> String {
        let Some(key) = self.0.as_ref().filter(|key| key.len() >= SHORTEST_KEY) else { return text.to_owned() };
        let size = PART.min(key.len());
        let echoes =
            |word: &str| word.as_bytes().windows(size).any(|run| key.as_bytes().windows(size).any(|part| part == run));
        text.split(' ').map(|word| if echoes(word) { MASK } else { word }).collect::<Vec<_>>().join(" ")
    }
}
