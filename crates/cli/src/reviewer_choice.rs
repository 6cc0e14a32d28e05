//! The part of `hook install` that settles who reviews.

use std::io::{self, IsTerminal};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use interlock_gate::{Config, FileScope, Situation};
use interlock_host_hook::{Harness, set_reviewer};
use interlock_types::model::ModelId;
use interlock_types::{Workspace, default_models};

const LOGIN_PROVIDER: &str = "claude-code";

/// The built-in providers: name, default model, and the variable for the key. A harness that found a key under the
/// provider's usual variable could bill its whole session to it.
const KEYED: [(&str, &str, &str); 2] = [
    ("anthropic", default_models::ANTHROPIC, "INTERLOCK_ANTHROPIC_API_KEY"),
    ("openai", default_models::OPENAI, "INTERLOCK_OPENAI_API_KEY"),
];

const MENU: [(&str, &str); 3] = [
    ("none", "No model. What can't be proven harmless is left to the harness's own permissions"),
    ("claude", "Your Claude login, through the claude program. Reviews count towards your plan"),
    ("api-key", "An Anthropic or OpenAI API key"),
];

#[derive(Clone)]
pub(crate) enum Choice {
    NoModel,
    ClaudeLogin,
    ApiKey,
    Model(ModelId),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        Ok(match typed.trim().to_lowercase().as_str() {
            "none" => Self::NoModel,
            "claude" => Self::ClaudeLogin,
            "api-key" => Self::ApiKey,
            _ => Self::Model(typed.trim().parse().map_err(|_| "use none, claude, api-key or PROVIDER/MODEL")?),
        })
    }
}

impl Choice {
    /// Asks, if nothing is chosen yet and there is a terminal to ask on.
    pub(crate) fn offer(config: &Config) -> Result<Option<Self>> {
        if !is_unchosen(config) || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(None);
        }
        eprintln!("Who reviews the calls that Interlock can't decide by itself?");
        MENU.iter().zip(1..).for_each(|((name, line), number)| eprintln!("  {number}. {name:9}{line}"));
        loop {
            let answer = crate::init::ask("Which one?")?;
            let mut numbered = MENU.iter().zip(1_u8..);
            let picked = numbered.find(|((name, _), number)| answer == *name || answer == number.to_string());
            match picked.and_then(|((name, _), _)| name.parse().ok()) {
                Some(Self::ClaudeLogin) if !has_claude(config.workspace()) => eprintln!("claude is not on PATH."),
                Some(choice) => return Ok(Some(choice)),
                None => eprintln!("Type one of the numbers or names above."),
            }
        }
    }

    /// Writes it to the global file, and gives the value of `primaryModel` and a line that says so.
    pub(crate) fn save(self, config: &Config, harness: Harness) -> Result<(Option<String>, String)> {
        let workspace = config.workspace();
        let model = match self {
            Self::NoModel => None,
            Self::ClaudeLogin => {
                ensure!(
                    has_claude(workspace),
                    "claude is not on PATH; install Claude Code, or choose another reviewer"
                );
                Some(default_models::CLAUDE_LOGIN.to_owned())
            }
            Self::ApiKey => {
                let [anthropic, openai] = KEYED;
                let (usual, other) = if harness == Harness::Codex { (openai, anthropic) } else { (anthropic, openai) };
                let has_key = |(.., variable): &(_, _, &str)| workspace.variable(variable).is_some();
                let (_, model, _) = [usual, other].into_iter().find(has_key).unwrap_or(usual);
                Some(model.to_owned())
            }
            Self::Model(model) => Some(model.to_string()),
        };
        // A new file would hide the one in use, with all of its settings.
        let path = config.global_file.clone().unwrap_or_else(|| config.file_to_write(FileScope::Global));
        let shown = workspace.show(&path);
        set_reviewer(&path, model.as_deref())
            .with_context(|| format!("nothing was installed: {shown} can't be changed"))?;
        let line = match &model {
            Some(model) => {
                format!("Set primaryModel to {model} in {shown}. That file applies to every harness, and to Pi.")
            }
            None => {
                format!("Set reviewInHooks to false in {shown}. That applies to every hook. Pi keeps its reviewer.")
            }
        };
        Ok((model, line))
    }
}

fn is_unchosen(config: &Config) -> bool {
    !config.settings.no_model && Situation::default().channels(config).is_empty()
}

fn has_claude(workspace: &Workspace) -> bool {
    let folders = std::env::split_paths(workspace.variable("PATH").unwrap_or_default());
    folders.filter(|folder| folder.is_absolute()).any(|folder| folder.join("claude").is_file())
}

/// What becomes of a call that needs review under `config`, and what is left to do.
pub(crate) fn outlook(config: &Config, harness: Harness) -> Vec<String> {
    if config.settings.no_model {
        let then = if harness == Harness::ClaudeCode { "ask you" } else { "are blocked" };
        return vec![
            "No model is used: what can't be proven harmless is left to the harness's own permissions.".to_owned(),
            format!(
                "Private data, changes to the gate, known losses of work, planted code and what can't be taken back {then}."
            ),
        ];
    }
    let channels = Situation::default().channels(config);
    let remedy = |model: &ModelId| {
        let is_built_in = !config.settings.providers.contains_key(&model.provider);
        if is_built_in && model.provider == LOGIN_PROVIDER {
            return (!has_claude(config.workspace())).then(|| "Put claude on PATH.".to_owned());
        }
        let obstacle = config.obstacle_over_http(model)?;
        if default_models::shutdown_message(model).is_some() {
            return Some(obstacle);
        }
        Some(match KEYED.iter().find(|(provider, ..)| is_built_in && *provider == model.provider) {
            Some((.., variable)) => format!("Export your key as {variable} where the harness starts."),
            None => format!("{model}: {obstacle}"),
        })
    };
    if let Some(ready) = channels.iter().find(|channel| remedy(&channel.model).is_none()) {
        return vec![format!("The reviewer is {}. To try it, run: interlock doctor --ask", ready.model)];
    }
    let blocked = "every call that needs review is blocked, even `npm test`";
    match channels.first().and_then(|channel| remedy(&channel.model)) {
        Some(remedy) => vec![format!("The reviewer is not ready, so {blocked}."), remedy],
        None => {
            let commands = MENU.iter().flat_map(|(name, line)| {
                [format!("  interlock hook install {harness} --reviewer {name}"), format!("      {line}")]
            });
            [format!("primaryModel is not set, so {blocked}. Run one of these:")].into_iter().chain(commands).collect()
        }
    }
}
