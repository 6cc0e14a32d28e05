//! The settings in force, after every layer is merged.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::ModelId;
use crate::{Action, Authorization, Permission, Profile, ProviderApi, RiskLevel, SandboxMode, Scope, ThinkingLevel};

/// Everything that the person can configure. `docs/configuration.md` describes each key.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    /// The defaults that these started from.
    pub profile: Profile,
    /// The channel tried first.
    pub primary: ChannelSettings,
    /// The channel tried next.
    pub secondary: ChannelSettings,
    /// Whether `primaryModel` is `NONE`, which turns every channel off.
    pub no_model: bool,
    /// Whether hooks use a model. Pi does either way.
    pub review_in_hooks: bool,
    /// Each channel's deadline.
    pub timeout: Duration,
    /// The language of summaries, or `None` for the person's own.
    pub assessment_language: Option<String>,
    /// Extra instructions for the reviewer.
    pub policy: Vec<String>,
    /// What to do at each level.
    pub risk_actions: RiskActions,
    /// Which calls are reviewed.
    pub review: ReviewScopes,
    /// Whether a harmless shell command may skip the model.
    pub prove_shell_commands: bool,
    /// Commands that the person vouches for.
    pub trusted_commands: Vec<String>,
    /// Globs added to the private catalogue.
    pub private_paths: Vec<String>,
    /// Globs exempt from it.
    pub public_paths: Vec<String>,
    /// Folders outside the project that count as part of it.
    pub project_folders: Vec<String>,
    /// The least authorisation for an automatic allow at each level.
    pub min_authorization: BTreeMap<RiskLevel, Authorization>,
    /// What to do when authorisation falls short. `Allow` counts as `Ask`.
    pub unauthorized_action: Action,
    /// What to do when review fails. `Allow` counts as `Ask`.
    pub on_review_failure: Action,
    /// Whether the reviewer sees tool output.
    pub review_tool_results: bool,
    /// Whether decisions are recorded.
    pub audit_log: bool,
    /// Whether the project is recorded around calls that can change it, so that they can be undone.
    pub checkpoints: bool,
    /// The standing rules in force.
    pub permissions: Vec<Permission>,
    /// The `ask` rules of a project that was not accepted. They come on top of a review, never in its place.
    pub asks_after_review: Vec<String>,
    /// Whether only such a project keeps commands out of the sandbox.
    pub project_forgoes_sandbox: bool,
    /// When commands run in the sandbox.
    pub sandbox: SandboxMode,
    /// More paths that a confined command may read.
    pub sandbox_read: Vec<String>,
    /// More paths that it may write, which no checkpoint covers.
    pub sandbox_write: Vec<String>,
    /// Model providers for use outside Pi, by name.
    pub providers: BTreeMap<String, Provider>,
}

impl Default for Settings {
    fn default() -> Self {
        let channel =
            ChannelSettings { model: ModelChoice::Current, thinking: ThinkingChoice::Level(ThinkingLevel::Low) };
        Self {
            profile: Profile::Default,
            primary: channel.clone(),
            secondary: channel,
            no_model: false,
            review_in_hooks: true,
            timeout: Duration::from_secs(90),
            assessment_language: None,
            policy: Vec::new(),
            risk_actions: RiskActions::default(),
            review: ReviewScopes::default(),
            prove_shell_commands: true,
            trusted_commands: Vec::new(),
            private_paths: Vec::new(),
            public_paths: Vec::new(),
            project_folders: Vec::new(),
            min_authorization: BTreeMap::new(),
            unauthorized_action: Action::Ask,
            on_review_failure: Action::Deny,
            review_tool_results: false,
            audit_log: true,
            checkpoints: true,
            permissions: Vec::new(),
            asks_after_review: Vec::new(),
            project_forgoes_sandbox: false,
            sandbox: SandboxMode::Auto,
            sandbox_read: Vec::new(),
            sandbox_write: Vec::new(),
            providers: BTreeMap::new(),
        }
    }
}

/// The action for each risk level. It can't hold `allow` for `very_high` or `critical`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RiskActions(BTreeMap<RiskLevel, Action>);

impl RiskActions {
    /// The action at `level`.
    pub fn get(&self, level: RiskLevel) -> Action {
        self.0.get(&level).copied().unwrap_or(Action::Deny)
    }

    /// Sets the action at `level`. An `Allow` that the level can't have becomes `Deny`.
    pub fn set(&mut self, level: RiskLevel, action: Action) {
        let forbidden = action == Action::Allow && !level.may_run_unasked();
        self.0.insert(level, if forbidden { Action::Deny } else { action });
    }
}

impl Default for RiskActions {
    fn default() -> Self {
        let actions = [Action::Allow, Action::Allow, Action::Ask, Action::Deny, Action::Deny, Action::Deny];
        Self(RiskLevel::ALL.iter().copied().zip(actions).collect())
    }
}

/// Review scopes by key: `TOOL.PARAMETER`, or a tool-name glob.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReviewScopes {
    /// The profile's scopes, used where the person chose none.
    pub defaults: BTreeMap<String, Scope>,
    /// The person's scopes.
    pub chosen: BTreeMap<String, Scope>,
    /// The project's scopes. They stay apart because they can only add reviews.
    pub project: BTreeMap<String, Scope>,
}

impl Default for ReviewScopes {
    fn default() -> Self {
        let defaults = [
            ("bash.command", Scope::Always),
            ("powershell.command", Scope::Always),
            ("read.path", Scope::OutsideOrPrivate),
            ("grep.path", Scope::OutsideOrPrivate),
            ("write.path", Scope::OutsideOrPrivate),
            ("edit.path", Scope::OutsideOrPrivate),
            ("find.path", Scope::PrivateOnly),
            ("ls.path", Scope::PrivateOnly),
        ];
        let defaults = defaults.into_iter().map(|(key, scope)| (key.to_owned(), scope)).collect();
        Self { defaults, chosen: BTreeMap::new(), project: BTreeMap::new() }
    }
}

/// One configured reviewer channel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChannelSettings {
    /// Its model.
    pub model: ModelChoice,
    /// Its thinking level.
    pub thinking: ThinkingChoice,
}

impl ChannelSettings {
    /// A model and its thinking level.
    pub fn new(model: ModelChoice, thinking: ThinkingChoice) -> Self {
        Self { model, thinking }
    }
}

/// `CURRENT`, or `provider/model-id`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelChoice {
    /// The session's model.
    Current,
    /// This model.
    Named(ModelId),
}

/// `CURRENT`, or a thinking level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ThinkingChoice {
    /// The session's level.
    Current,
    /// This level.
    Level(ThinkingLevel),
}

macro_rules! current_or {
    ($choice:ident :: $variant:ident) => {
        impl FromStr for $choice {
            type Err = String;

            fn from_str(typed: &str) -> Result<Self, String> {
                if typed.trim().eq_ignore_ascii_case("current") {
                    return Ok(Self::Current);
                }
                typed.parse().map(Self::$variant).map_err(|error| format!("{error}, or CURRENT"))
            }
        }

        impl fmt::Display for $choice {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Current => f.write_str("CURRENT"),
                    Self::$variant(value) => value.fmt(f),
                }
            }
        }
    };
}

current_or!(ModelChoice::Named);
current_or!(ThinkingChoice::Level);

/// Where a model provider is, and how to talk to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Provider {
    /// The protocol that it speaks.
    pub api: ProviderApi,
    /// The URL that the protocol's paths are added to.
    pub base_url: String,
    /// The environment variable that holds its key, if it needs one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// How many tokens its models hold. Set it for a small local server, so that less evidence is sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
}

impl Provider {
    /// A provider at `base_url`.
    pub fn new(api: ProviderApi, base_url: impl Into<String>, api_key_env: Option<&str>) -> Self {
        Self { api, base_url: base_url.into(), api_key_env: api_key_env.map(str::to_owned), context_window: None }
    }
}
