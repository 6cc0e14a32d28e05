//! Applies layers in order. A project's layer can only tighten.

use std::collections::BTreeMap;
use std::fmt::Display;

use interlock_types::default_models;
use interlock_types::model::ModelId;
use interlock_types::{
    Action, Authorization, ModelChoice, Permission, Profile, ReviewScopes, RiskLevel, Scope, Settings,
};

use super::keys::KEYS;
use super::{Layer, Problem};
use crate::sandbox_ruled_out;

/// How far a layer's author is trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The person's own file or environment.
    Person,
    /// A project that the person really trusted. It can tighten, and choose or instruct the reviewer.
    TrustedProject,
    /// Any other project. It can only tighten.
    Project,
    /// A project's file that the person accepted as it stands. It is trusted, and its `allow` rules apply too.
    AcceptedProject,
}

const HOW_TO_ACCEPT: &str = "run `interlock trust` to see and accept it";

impl Standing {
    /// Why a layer of this standing can't set a key that needs `needed`.
    fn falls_short_of(self, needed: Self) -> Option<String> {
        match (self, needed) {
            (Self::Project | Self::TrustedProject | Self::AcceptedProject, Self::Person) => {
                Some("a project can't set this; move it to your global file".to_owned())
            }
            (Self::Project, Self::TrustedProject) => {
                Some(format!("it could sway the reviewer, and you have not trusted this folder; {HOW_TO_ACCEPT}"))
            }
            _ => None,
        }
    }

    /// Whether its standing rules may take the place of a review.
    pub fn may_skip_review(self) -> bool {
        matches!(self, Self::Person | Self::AcceptedProject)
    }
}

/// The settings in force, and how they came about. Layers are known by their index.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Merged {
    /// The result.
    pub settings: Settings,
    /// The layers that set each key. Any other key has its default.
    pub sources: BTreeMap<&'static str, Vec<usize>>,
    /// Entries that their layer had no right to set.
    pub refused: Vec<(usize, Problem)>,
}

/// Merges layers, given from the weakest to the strongest: global, project, environment.
pub fn merge(layers: &[(Standing, Layer)]) -> Merged {
    let mut merged = apply(layers);
    if sandbox_ruled_out(&merged.settings).is_some() {
        let vouched: Vec<_> = layers.iter().filter(|(standing, _)| *standing != Standing::Project).cloned().collect();
        merged.settings.project_forgoes_sandbox = sandbox_ruled_out(&apply(&vouched).settings).is_none();
    }
    merged
}

fn apply(layers: &[(Standing, Layer)]) -> Merged {
    let own = layers.iter().filter(|(standing, _)| *standing == Standing::Person);
    let profile = own.filter_map(|(_, layer)| layer.profile).next_back().unwrap_or(Profile::Default);
    let mut settings = defaults(profile);
    let mut merged = Merged::default();
    for (index, (standing, layer)) in layers.iter().enumerate() {
        for key in KEYS.iter().filter(|key| (key.is_set)(layer)) {
            let mut rules = Merge { merged: &mut merged, index, standing: *standing, key: key.name };
            match standing.falls_short_of(key.needs) {
                Some(why) => rules.refuse(format!("skipped: {why}")),
                None => (key.merge)(&mut rules, layer, &mut settings),
            }
        }
    }
    Merged { settings, ..merged }
}

fn defaults(profile: Profile) -> Settings {
    let mut settings = Settings { profile, ..Settings::default() };
    if profile == Profile::Guardian {
        if let Ok(model) = default_models::GUARDIAN.parse::<ModelId>() {
            settings.primary.model = ModelChoice::Named(model.clone());
            settings.secondary.model = ModelChoice::Named(model);
        }
        settings.review.defaults.insert("read.path".to_owned(), Scope::PrivateOnly);
        settings.risk_actions.set(RiskLevel::Medium, Action::Allow);
        settings.risk_actions.set(RiskLevel::High, Action::Allow);
        settings.min_authorization.insert(RiskLevel::High, Authorization::Medium);
        settings.unauthorized_action = Action::Deny;
        settings.review_tool_results = true;
    }
    if profile == Profile::Autonomous {
        settings.risk_actions.set(RiskLevel::Medium, Action::Allow);
        settings.risk_actions.set(RiskLevel::High, Action::Ask);
        settings.min_authorization.insert(RiskLevel::Medium, Authorization::Medium);
    }
    settings
}

/// The rules by which one layer's value for one key joins the settings.
pub(super) struct Merge<'a> {
    merged: &'a mut Merged,
    index: usize,
    standing: Standing,
    key: &'static str,
}

impl Merge<'_> {
    /// The later layer wins.
    pub(super) fn replace<T>(&mut self, current: &mut T, value: T) {
        *current = value;
        self.merged.sources.insert(self.key, vec![self.index]);
    }

    /// The items of all layers add up.
    pub(super) fn add<T>(&mut self, current: &mut impl Extend<T>, items: impl IntoIterator<Item = T>) {
        current.extend(items);
        self.add_source();
    }

    /// The later layer wins, but a project only if `stricter` picks its value.
    pub(super) fn tighten<T: Copy + PartialEq + Display>(
        &mut self,
        current: &mut T,
        value: T,
        stricter: fn(T, T) -> T,
    ) {
        if self.may_change(*current, value, stricter) {
            self.replace(current, value);
        }
    }

    /// The same for one entry of a table, whose other entries may come from other layers.
    pub(super) fn tighten_entry<T: Copy + PartialEq + Display>(
        &mut self,
        current: &mut T,
        value: T,
        stricter: fn(T, T) -> T,
    ) {
        if self.may_change(*current, value, stricter) {
            *current = value;
            self.add_source();
        }
    }

    /// A project's scopes are kept apart from the person's, so that they can only add reviews.
    pub(super) fn add_scopes(&mut self, current: &mut ReviewScopes, scopes: BTreeMap<String, Scope>) {
        for (key, scope) in scopes {
            if self.standing == Standing::Person {
                current.chosen.insert(key, scope);
            } else {
                let kept = current.project.entry(key).or_insert(scope);
                *kept = scope.max(*kept);
            }
        }
        self.add_source();
    }

    /// The rules of all layers add up, but a project's `allow` waits for acceptance.
    pub(super) fn add_permissions(&mut self, settings: &mut Settings, mut rules: Vec<Permission>) {
        let may_skip_review = self.standing.may_skip_review();
        if rules.extract_if(.., |rule| rule.action == Action::Allow && !may_skip_review).count() > 0 {
            self.refuse(format!("skipped allow: you have not accepted this file as it stands; {HOW_TO_ACCEPT}"));
        }
        for rule in rules {
            let is_new = !settings.permissions.contains(&rule);
            match rule.action {
                Action::Ask if may_skip_review => settings.asks_after_review.retain(|text| *text != rule.text),
                Action::Ask if is_new => settings.asks_after_review.push(rule.text.clone()),
                _ => {}
            }
            self.add(&mut settings.permissions, is_new.then_some(rule));
        }
    }

    fn may_change<T: Copy + PartialEq + Display>(&mut self, current: T, value: T, stricter: fn(T, T) -> T) -> bool {
        let may = self.standing == Standing::Person || stricter(value, current) == value;
        if !may {
            self.refuse(format!("skipped {value}: a project can only tighten, so {current} stays"));
        }
        may
    }

    fn add_source(&mut self) {
        let sources = self.merged.sources.entry(self.key).or_default();
        if !sources.contains(&self.index) {
            sources.push(self.index);
        }
    }

    fn refuse(&mut self, message: String) {
        self.merged.refused.push((self.index, Problem { key: self.key.to_owned(), message }));
    }
}
