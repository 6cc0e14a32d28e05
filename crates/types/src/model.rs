//! The one trait through which the reviewer reaches any model.

use std::fmt;
use std::pin::Pin;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Provider, ThinkingLevel};

/// A future that a trait object can return.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Sends requests to models. Dropping a future cancels its request.
pub trait ModelClient: Send + Sync {
    /// The model's context window in tokens, or why it can't be used. This makes no model request.
    fn context_window<'a>(&'a self, model: &'a ModelId) -> Pending<'a, Result<u64, ModelError>>;

    /// Gets one reply. Trying again after a failure is left to the caller.
    fn complete<'a>(&'a self, request: &'a Request) -> Pending<'a, Result<Reply, ModelError>>;
}

/// A model, written `provider/model-id`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModelId {
    /// The provider's name.
    pub provider: String,
    /// The provider's name for the model. It may hold slashes.
    pub id: String,
}

impl FromStr for ModelId {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match typed.split_once('/').map(|(provider, id)| (provider.trim(), id.trim())) {
            Some((provider, id)) if !provider.is_empty() && !id.is_empty() => {
                Ok(Self { provider: provider.to_owned(), id: id.to_owned() })
            }
            _ => Err(format!("{:?} is not of the form provider/model-id", crate::text::shorten(typed, 40))),
        }
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.id)
    }
}

/// One request: a system prompt, one user message, and the tool rounds since.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// The model to ask.
    pub model: ModelId,
    /// The settings' entry for the model's provider, if they have one.
    pub provider: Option<Provider>,
    /// How hard it should think.
    pub thinking: ThinkingLevel,
    /// The system prompt, which rarely changes.
    pub system: String,
    /// The user message.
    pub user: String,
    /// How many bytes at the start of `user` later requests will likely repeat, for prompt caches.
    pub stable_prefix: usize,
    /// The JSON Schema of the answer, for a provider that can enforce one.
    pub reply_schema: Option<Value>,
    /// Whether an answer was already invalid. A client that can't offer both then puts the schema before the tools.
    pub prefer_schema: bool,
    /// The tools that it may call.
    pub tools: Vec<Tool>,
    /// Earlier replies that called tools, each with the outputs in the order of its calls.
    pub rounds: Vec<(Reply, Vec<String>)>,
}

impl Request {
    /// A first request, with no tools.
    pub fn new(model: ModelId, thinking: ThinkingLevel, system: String, user: String) -> Self {
        Self {
            model,
            provider: None,
            thinking,
            system,
            user,
            stable_prefix: 0,
            reply_schema: None,
            prefer_schema: false,
            tools: Vec::new(),
            rounds: Vec::new(),
        }
    }
}

/// A tool offered to a model.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

impl Tool {
    /// A tool with the schema of its arguments.
    pub fn new(name: String, description: String, parameters: Value) -> Self {
        Self { name, description, parameters }
    }
}

/// A model's call of one of its tools.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolUse {
    /// The provider's id for the call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// Its arguments.
    pub arguments: Value,
}

impl ToolUse {
    /// One call of the named tool.
    pub fn new(id: String, name: String, arguments: Value) -> Self {
        Self { id, name, arguments }
    }
}

/// What a model answered.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// The answer, without any reasoning text.
    pub text: String,
    /// The tools that it wants to call.
    pub tool_uses: Vec<ToolUse>,
    /// Whether it stopped before the end, as at the token limit.
    pub cut_off: bool,
    /// What the request used.
    pub usage: Usage,
    /// The reply in the client's own form, which providers want back unchanged in the next round.
    pub raw: Value,
}

impl Reply {
    /// A complete answer.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Tokens and money spent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Prompt tokens, cached ones included.
    pub input: u64,
    /// Prompt tokens read from the provider's cache.
    pub cached: u64,
    /// Reply tokens, reasoning included.
    pub output: u64,
    /// US dollars, or zero when the price is unknown.
    pub cost: f64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.output = self.output.saturating_add(other.output);
        self.cost += other.cost;
    }
}

/// Why a request failed. The reviewer works out from this whether to try again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelError {
    /// The provider's or the client's own words.
    pub message: String,
    /// The HTTP status, if there was one.
    pub status: Option<u16>,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
    /// Whether to try again, when the client knows better than the status and message show.
    pub retry: Option<bool>,
}

impl ModelError {
    /// An error known only by its message.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: None, retry_after: None, retry: None }
    }

    /// An error that trying again won't mend.
    pub fn permanent(message: impl Into<String>) -> Self {
        Self { retry: Some(false), ..Self::new(message) }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ModelError {}
