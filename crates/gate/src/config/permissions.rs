//! Lists, saves and removes standing rules. These functions block, and their texts are safe to show.

use interlock_policy::{Layer, Standing};
use interlock_types::text::{shorten, visible};
use interlock_types::{Action, Permission, ToolCall};

use super::saved::{Rules, SavedFile};
use super::{Config, locations};

pub(super) const SAVED_EVERYWHERE: &str = "saved for every project";
pub(super) const SAVED_HERE: &str = "saved for this project";

/// A rule in force.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// What happens to a call that it matches.
    pub action: Action,
    /// The rule.
    pub text: String,
    /// Where it came from.
    pub source: String,
    /// Whether [`remove`] can remove it.
    pub is_saved: bool,
}

/// The rules that one layer puts in force.
pub(super) fn of_layer(name: &str, standing: Standing, layer: &Layer) -> Vec<Listed> {
    let in_force = layer.permissions().iter().filter(|rule| rule.action != Action::Allow || standing.may_skip_review());
    let listed = |rule: &Permission| Listed {
        action: rule.action,
        text: visible(&rule.text).into_owned(),
        source: visible(name).into_owned(),
        is_saved: [SAVED_EVERYWHERE, SAVED_HERE].contains(&name),
    };
    in_force.map(listed).collect()
}

/// The rules in force, the strictest first.
pub fn list(config: &Config) -> Vec<Listed> {
    let mut rules = config.rules.clone();
    rules.sort_by_key(|rule| std::cmp::Reverse(rule.action));
    rules
}

/// Where a rule in force came from.
pub fn source(config: &Config, rule: &Permission) -> String {
    let same = config.rules.iter().filter(|listed| listed.action == rule.action && listed.text == visible(&rule.text));
    same.map(|listed| listed.source.as_str()).collect::<Vec<_>>().join(", ")
}

fn parse(action: Action, text: &str) -> Result<Permission, String> {
    Permission::parse(action, text)
        .map_err(|why| visible(&format!("{:?} is not a rule: {why}.", shorten(text, 80))).into_owned())
}

/// Saves a rule for this project, or for all, and gives it as stored.
pub fn add(config: &Config, action: Action, text: &str, everywhere: bool) -> Result<String, String> {
    let (rule, project) = (parse(action, text)?, locations::project_key(config.workspace()));
    SavedFile::update(config.workspace(), |saved| saved.add((!everywhere).then_some(&project), &rule))?;
    Ok(visible(&rule.text).into_owned())
}

/// Removes a rule that was saved for this project, or else one that was saved for all.
pub fn remove(config: &Config, text: &str) -> Result<(), String> {
    let (text, project) = (visible(text.trim()), locations::project_key(config.workspace()));
    let take = |rules: &mut Rules| {
        rules.values_mut().flat_map(|texts| texts.extract_if(.., |saved| visible(saved) == text)).count() > 0
    };
    let was_saved = SavedFile::update(config.workspace(), |saved| {
        if !saved.projects.get_mut(&project).is_some_and(|project| take(&mut project.rules)) {
            take(&mut saved.everywhere);
        }
    })?;
    match config.rules.iter().find(|rule| rule.text == text && !rule.is_saved) {
        _ if was_saved => Ok(()),
        Some(rule) => Err(format!("{text} is not a saved rule; take it out of {}.", rule.source)),
        None => Err(format!("{} is not among the saved rules.", shorten(&text, 80))),
    }
}

/// A narrow `allow` rule that would cover this call, if any could.
pub fn suggest(config: &Config, call: &ToolCall) -> Option<String> {
    config.classifier.suggest_permission(call)
}

/// Whether `text`, as an `allow` rule, would cover this call.
pub fn covers(config: &Config, call: &ToolCall, text: &str) -> Result<bool, String> {
    Ok(config.classifier.would_allow(call, &parse(Action::Allow, text)?))
}

/// A warning for each entry of `trustedCommands` that covers a forced or deleting form.
pub fn overreach(config: &Config) -> Vec<String> {
    let warn = |entry: &String| {
        let why = interlock_classifier::trust_overreach(entry)?;
        let advice = format!("an allow rule, bash({entry}), would not");
        Some(visible(&format!("trustedCommands: {entry:?}: {}; {advice}", why.trim_end_matches('.'))).into_owned())
    };
    config.settings.trusted_commands.iter().filter_map(warn).collect()
}
