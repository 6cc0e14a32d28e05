//! Whether `allow` rules cover all of a call.

use interlock_types::{Action, Effect, Findings, Permission, ToolCall};

use super::pattern::Pattern;
use super::{Match, Matcher, Rule, tools};
use crate::Classifier;

impl Classifier {
    /// The first of the rules that take part in covering the call, if together they cover all of it.
    pub(super) fn allowing<'r>(&self, call: &ToolCall, findings: &Findings, rules: &[&'r Rule]) -> Option<&'r Rule> {
        if findings.floor.is_some() || findings.private.is_some() || findings.changes_gate || findings.unchecked {
            return None;
        }
        let of_tool = rules.iter().position(|rule| tools::matches(&rule.permission, call) == Match::Yes);
        let configured = self.configured_effects(call);
        let covering = call.effects.iter().chain(&configured).map(|effect| self.covering(effect, rules, of_tool));
        let first = covering.collect::<Option<Vec<_>>>()?.into_iter().min().or(of_tool)?;
        rules.get(first).copied()
    }

    /// The position of the first rule that covers an effect.
    fn covering(&self, effect: &Effect, rules: &[&Rule], of_tool: Option<usize>) -> Option<usize> {
        let (path, changes) = match effect {
            Effect::Run(command) => {
                // A rule for a tool that runs commands goes no further than a bare `bash`.
                let any = Pattern::any();
                let patterns = rules.iter().enumerate().filter_map(|(at, rule)| match &rule.matcher {
                    Matcher::Command(pattern) => Some((at, pattern)),
                    _ => (Some(at) == of_tool).then_some((at, &any)),
                });
                return self.shell.covering(&self.place, command, &patterns.collect::<Vec<_>>());
            }
            Effect::Read(path) | Effect::Find(path) | Effect::List(path) => (path, false),
            Effect::Search(search) => (&search.path, false),
            Effect::Write(path) | Effect::Edit(path) => (path, true),
            Effect::Ask(_) => return None,
            _ => return of_tool,
        };
        let target = self.place.typed_target(path);
        let covers = |rule: &&Rule| match (&rule.matcher, changes) {
            (Matcher::Edit(paths), true) | (Matcher::Read(paths), false) => {
                target.is_certain && paths.matches(&self.place, &target.real)
            }
            _ => false,
        };
        rules.iter().position(covers).into_iter().chain(of_tool).min()
    }

    /// Whether the call would be allowed, with this rule's help, if it were added to those in force.
    pub fn would_allow(&self, call: &ToolCall, rule: &Permission) -> bool {
        let (place, findings) = (&self.place, self.classify(call));
        if let Some(request) = call.request() {
            return !findings.is_beyond_rules && findings.permission.is_none() && self.would_grant(request, rule);
        }
        let is_stopped = findings.permission.as_ref().is_some_and(|found| found.action != Action::Allow);
        let added = Rule::new(rule, place.project.as_deref().unwrap_or(&place.cwd), &place.cwd, &place.home);
        let rules: Vec<_> = [&added].into_iter().chain(&place.rules.allows).collect();
        rule.action == Action::Allow
            && !is_stopped
            && self.allowing(call, &findings, &rules).is_some_and(|first| std::ptr::eq(first, &added))
    }
}
