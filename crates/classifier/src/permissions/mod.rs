//! Finds the standing rule that decides a call.
//!
//! `deny` and `ask` guess freely, since a wrong match only stops a call. `allow` needs certainty.

mod allow;
mod irreversible;
mod narrow;
mod paths;
pub(crate) mod pattern;
mod rights;
pub(crate) mod spellings;
mod suggest;
mod tools;

use std::path::{Path, PathBuf};

use interlock_types::{Action, AskReason, Effect, Findings, Needs, Permission, Route, Settings, Target, ToolCall};

pub use self::narrow::Narrowing;
pub(crate) use self::paths::PathRule;
use self::pattern::Pattern;
pub(crate) use self::rights::rules_for_rights;
use crate::Classifier;
use crate::effects::leave_unless_project_code;
use crate::place::{self, Place};
use crate::privacy::DEPENDENCY_FOLDERS;
use crate::search::{Budget, Filter};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// Something that is not known stands where the rule would look.
    Maybe,
    /// The rule's words are handed to a program that may run them.
    Disguised,
    /// The rule's paths lie beneath a folder that is read.
    Beneath,
    Yes,
}

impl From<bool> for Match {
    fn from(is_match: bool) -> Self {
        if is_match { Self::Yes } else { Self::No }
    }
}

pub(crate) struct Rule {
    pub(crate) permission: Permission,
    pub(crate) matcher: Matcher,
    pub(crate) spares_dry_runs: bool,
}

pub(crate) enum Matcher {
    Command(Pattern),
    Pipeline(Vec<Pattern>),
    Edit(PathRule),
    Read(PathRule),
    /// By the tool's name or input.
    Call,
}

impl Rule {
    fn new(permission: &Permission, project: &Path, cwd: &Path, home: &Path) -> Self {
        let paths = |glob| PathRule::new(glob, permission.action == Action::Allow, project, cwd, home);
        let matcher = match &permission.target {
            Target::Command(pattern) => match <[Pattern; 1]>::try_from(Pattern::stages(pattern, home)) {
                Ok([only]) => Matcher::Command(only),
                Err(stages) => Matcher::Pipeline(stages),
            },
            Target::Edit(glob) => Matcher::Edit(paths(glob)),
            Target::Read(glob) => Matcher::Read(paths(glob)),
            _ => Matcher::Call,
        };
        Self { permission: permission.clone(), matcher, spares_dry_runs: false }
    }

    /// This rule, and a copy for each other spelling of its command.
    fn in_every_spelling(self) -> Vec<Self> {
        let Matcher::Command(pattern) = &self.matcher else { return vec![self] };
        let copy = |words| Self {
            permission: self.permission.clone(),
            matcher: Matcher::Command(Pattern { variables: pattern.variables.clone(), words }),
            spares_dry_runs: self.spares_dry_runs,
        };
        let mut all: Vec<_> = spellings::others(&self.permission.text, &pattern.words).into_iter().map(copy).collect();
        all.push(self);
        all
    }
}

pub(crate) struct Rules {
    /// Those that deny, and then those that ask.
    stops: Vec<Rule>,
    allows: Vec<Rule>,
    has_no_model: bool,
}

impl Rules {
    pub(crate) fn new(settings: &Settings, project: &Path, cwd: &Path, home: &Path) -> Self {
        let with = |action| {
            let is_wanted = move |rule: &&Permission| rule.action == action && !matches!(rule.target, Target::Right(_));
            settings.permissions.iter().filter(is_wanted).map(|rule| Rule::new(rule, project, cwd, home))
        };
        let stops = with(Action::Deny).chain(with(Action::Ask)).flat_map(Rule::in_every_spelling);
        Self { stops: stops.collect(), allows: with(Action::Allow).collect(), has_no_model: settings.no_model }
    }

    /// A bare `read` hides nothing, since no command could run then.
    fn hiding(&self) -> impl Iterator<Item = &PathRule> {
        self.stops.iter().filter_map(|rule| match &rule.matcher {
            Matcher::Read(paths) if !paths.is_everything() => Some(paths),
            _ => None,
        })
    }

    pub(crate) fn hides_any(&self) -> bool {
        self.hiding().next().is_some()
    }

    fn guarding(&self) -> impl Iterator<Item = &PathRule> {
        self.stops.iter().filter_map(|rule| if let Matcher::Edit(paths) = &rule.matcher { Some(paths) } else { None })
    }
}

impl Place {
    /// Whether a rule stops reads of this name.
    pub(crate) fn is_hidden(&self, name: &Path) -> bool {
        self.rules.hiding().any(|paths| paths.matches(self, name))
    }

    /// Whether a rule stops changes to this name. What is no folder may be a link on the way to such a name.
    pub(crate) fn is_guarded(&self, name: &Path, is_folder: bool) -> bool {
        self.rules.guarding().any(|paths| paths.matches(self, name) || (!is_folder && paths.starts_below(name)))
    }

    /// Whether a rule names this folder of build output or dependencies, or spells out a path in it.
    pub(crate) fn is_guarded_output(&self, name: &Path) -> bool {
        self.rules
            .guarding()
            .any(|paths| !paths.is_everything() && (paths.starts_below(name) || paths.matches(self, name)))
    }
}

/// How a call uses one path.
pub(crate) struct PathUse {
    pub(crate) target: place::Target,
    pub(crate) changes: bool,
    /// Given if it also uses what lies beneath.
    pub(crate) beneath: Option<Filter>,
    pub(crate) certainty: Match,
}

impl PathUse {
    pub(crate) fn new(target: place::Target, changes: bool, beneath: Option<Filter>) -> Self {
        Self { target, changes, beneath, certainty: Match::Yes }
    }

    pub(crate) fn meets(&self, place: &Place, rule: &Rule, budget: &mut Budget<'_>) -> Match {
        let paths = match &rule.matcher {
            Matcher::Edit(paths) if self.changes => paths,
            Matcher::Read(paths) if !self.changes => paths,
            _ => return Match::No,
        };
        let found = match &self.beneath {
            _ if self.target.names().any(|name| paths.matches(place, name)) => Match::Yes,
            Some(filter) if self.target.real.is_dir() => {
                // Removing dependencies is no change to `migrations/**`, although some package has such a folder.
                let is_passed_over = |folder: &Path| {
                    self.changes
                        && DEPENDENCY_FOLDERS.iter().any(|name| folder.ends_with(name))
                        && !paths.starts_below(folder)
                        && !paths.matches(place, folder)
                };
                let may_hold = |folder: &Path| !is_passed_over(folder) && paths.may_lie_under(place, folder);
                match place.reached(&self.target.real, filter, budget, &may_hold, &|file| paths.matches(place, file), 1)
                {
                    None => Match::Maybe,
                    Some(files) if files.is_empty() => Match::No,
                    Some(_) if self.changes => Match::Yes,
                    Some(_) => Match::Beneath,
                }
            }
            _ => Match::No,
        };
        found.min(self.certainty)
    }
}

impl Classifier {
    pub(crate) fn apply_rules(&self, call: &ToolCall, configured: &[Effect], findings: &mut Findings) {
        let rules = &self.place.rules;
        if !self.apply_stops(call, configured, findings) && !rules.allows.is_empty() && call.request().is_none() {
            let allows: Vec<_> = rules.allows.iter().collect();
            findings.permission = self.allowing(call, findings, &allows).map(|rule| rule.permission.clone());
        }
        if rules.has_no_model && findings.route == Route::Review && call.request().is_none() {
            let place = &self.place;
            let built_in = |it: &Permission| Rule {
                spares_dry_runs: true,
                ..Rule::new(it, place.project.as_deref().unwrap_or(&place.cwd), &place.cwd, &place.home)
            };
            let rules: Vec<_> = irreversible::rules().iter().map(built_in).flat_map(Rule::in_every_spelling).collect();
            let is_irreversible =
                |call: &ToolCall, more| self.meets(call, more, &rules).iter().any(|it| *it > Match::Maybe);
            findings.is_irreversible = is_irreversible(call, configured);
            // `npm *` is no yes to `npm publish`.
            let is_too_wide = |rule: &mut Permission| match &rule.target {
                _ if rule.action != Action::Allow || !findings.is_irreversible => false,
                Target::Command(words) => {
                    !is_irreversible(&ToolCall::bash("", &words.replace(":*", "").replace('*', "")), &[])
                }
                Target::Edit(glob) => {
                    let file = Effect::Edit(glob.trim_start_matches('/').replace('*', "x"));
                    !is_irreversible(&ToolCall::new("", "edit", serde_json::Value::Null, vec![file]), &[])
                }
                _ => true,
            };
            findings.permission.take_if(is_too_wide);
        }
    }

    /// How each of the rules matches the call.
    fn meets(&self, call: &ToolCall, configured: &[Effect], rules: &[Rule]) -> Vec<Match> {
        let (place, mut budget) = (&self.place, Budget::new(&|| false));
        let mut found: Vec<_> = rules.iter().map(|rule| tools::matches(&rule.permission, call)).collect();
        for effect in call.effects.iter().chain(configured) {
            let of_effect = match effect {
                Effect::Run(command) => self.shell.meets(place, command, rules),
                _ => {
                    let uses = self.uses(effect);
                    let meets = |rule| uses.iter().map(|used| used.meets(place, rule, &mut budget)).max();
                    rules.iter().map(meets).map(|found| found.unwrap_or(Match::No)).collect()
                }
            };
            found.iter_mut().zip(of_effect).for_each(|(all, one)| *all = one.max(*all));
        }
        found
    }

    /// Tells whether any rule that denies or asks may match.
    fn apply_stops(&self, call: &ToolCall, configured: &[Effect], findings: &mut Findings) -> bool {
        let stops = &self.place.rules.stops;
        if stops.is_empty() {
            return false;
        }
        let found = self.meets(call, configured, stops);
        let with = |wanted| stops.iter().zip(&found).filter(move |(_, found)| **found == wanted).map(|(rule, _)| rule);
        let (named, reached) = (with(Match::Yes).next(), with(Match::Beneath).next());
        findings.only_reaches =
            reached.is_some_and(|it| named.is_none_or(|named| named.permission.action < it.permission.action));
        findings.permission = if findings.only_reaches { reached } else { named }.map(|rule| rule.permission.clone());
        findings.passes_over &= named.is_none();
        if findings.only_reaches && findings.passes_over && findings.route == Route::Proven {
            (findings.route, findings.needs) = (Route::Review, Needs::Sandbox);
            findings.reasons = vec!["it searches files that a standing rule names".to_owned()];
        }
        let is_read = |rule: &Rule| matches!(rule.matcher, Matcher::Read(_));
        if with(Match::Yes).any(is_read) || (reached.is_some() && !findings.passes_over) {
            // The sandbox would hide the file that the person agrees to have read.
            leave_unless_project_code(findings);
        }
        let sure = findings.permission.as_ref().filter(|_| !findings.passes_over).map(|sure| sure.action);
        let is_stricter = |rule: &&Rule| sure.is_none_or(|sure| sure < rule.permission.action);
        let disguised = with(Match::Disguised).find(is_stricter);
        if let Some(rule) = disguised.or_else(|| with(Match::Maybe).find(is_stricter)) {
            if findings.route != Route::Review {
                findings.reasons.clear();
            }
            let Permission { action, text, .. } = &rule.permission;
            findings.reasons.push(format!("it could not be checked against the {action} rule {text}"));
            (findings.route, findings.unchecked) = (Route::Review, true);
            findings.must_ask = findings.must_ask.or(disguised.map(|_| AskReason::Disguised));
            if is_read(rule) || matches!(rule.matcher, Matcher::Edit(_)) {
                leave_unless_project_code(findings);
            } else if findings.needs == Needs::Sandbox {
                findings.needs = Needs::Rights;
            }
        }
        found.iter().any(|found| *found > Match::No)
    }

    fn uses(&self, effect: &Effect) -> Vec<PathUse> {
        let used = |path: &str, changes, beneath| PathUse::new(self.place.typed_target(path), changes, beneath);
        match effect {
            Effect::Read(path) | Effect::Find(path) | Effect::List(path) => vec![used(path, false, None)],
            Effect::Use { path, read_only: true, .. } => vec![used(path, false, None)],
            Effect::Use { path, .. } => vec![used(path, false, None), used(path, true, None)],
            Effect::Write(path) => vec![used(path, true, Some(Filter::default()))],
            Effect::Edit(path) => vec![used(path, true, None)],
            Effect::Search(search) => {
                let root = self.place.typed_target(&search.path);
                let filter = Filter::of(search, &root.real);
                vec![PathUse::new(root, false, Some(filter))]
            }
            _ => Vec::new(),
        }
    }

    /// The paths that `read` rules spell out and stop, for places that no walk reaches.
    pub fn hidden_paths(&self) -> Vec<PathBuf> {
        self.place.rules.hiding().flat_map(PathRule::spelled_out).collect()
    }
}
