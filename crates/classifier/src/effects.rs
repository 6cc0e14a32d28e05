//! Judges each effect of a call under its review scope, and adds up the findings.

use std::borrow::Cow;

use interlock_types::{Effect, Findings, Route, Scope, ToolCall};

use crate::Classifier;
use crate::catalogue::{folded, is_ignore_file};
use crate::search::{Budget, Filter};
use crate::touch::Touch;

impl Classifier {
    pub(crate) fn judge(&self, call: &ToolCall, ignore_files_may_change: &dyn Fn() -> bool) -> Findings {
        let mut findings = Findings::new(Route::Skip);
        let configured = self.configured_effects(call);
        for effect in call.effects.iter().chain(&configured) {
            let scope = self.scope(&call.tool, effect);
            if scope == Scope::Off && matches!(effect, Effect::Search(_)) {
                continue;
            }
            let touch = self.touch(effect, ignore_files_may_change);
            let mut reasons: Vec<_> = touch.concerns(scope).cloned().collect();
            match effect {
                Effect::Opaque(why) if scope > Scope::Off => reasons.push(why.clone()),
                Effect::Run(_) if scope > Scope::Off => reasons.push("every shell command is reviewed".to_owned()),
                _ if scope == Scope::Always && reasons.is_empty() => {
                    reasons.push("its review scope is always".to_owned())
                }
                _ => {}
            }
            findings.route = findings.route.max(if reasons.is_empty() { Route::Skip } else { Route::Review });
            findings.private = findings.private.max(touch.private.map(|(privacy, _)| privacy));
            findings.changes_gate |= touch.changes_gate.is_some();
            findings.reasons.extend(reasons);
        }
        findings.reasons.dedup();
        if findings.reasons.is_empty() {
            findings.reasons.push("outside the review scope".to_owned());
        }
        findings
    }

    /// The effects that only a `review` key tells us about.
    fn configured_effects(&self, call: &ToolCall) -> Vec<Effect> {
        let unseen = |what: &str| Effect::Opaque(format!("a review key names {what}"));
        let mut effects = Vec::new();
        for parameter in self.scopes.named_parameters(&call.tool) {
            let known = |effect: &Effect| matches!(effect, Effect::Use { parameter: name, .. } if name == parameter);
            let Some(value) = call.input.get(parameter).filter(|_| !call.effects.iter().any(known)) else { continue };
            let path = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            effects.push(Effect::Use { parameter: parameter.to_owned(), path, read_only: false });
        }
        if call.effects.is_empty() && self.scopes.get(&call.tool, None, Scope::Off) > Scope::Off {
            effects.push(unseen("this tool"));
        }
        effects
    }

    fn scope(&self, tool: &str, effect: &Effect) -> Scope {
        let key: Cow<'_, str> = match effect {
            Effect::Run(command) => format!("{}.command", command.shell.as_str()).into(),
            Effect::Read(_) => "read.path".into(),
            Effect::Search(_) => "grep.path".into(),
            Effect::Find(_) => "find.path".into(),
            Effect::List(_) => "ls.path".into(),
            Effect::Write(_) => "write.path".into(),
            Effect::Edit(_) => "edit.path".into(),
            Effect::Use { parameter, .. } => format!("{tool}.{parameter}").into(),
            _ => return self.scopes.get(tool, None, Scope::Always),
        };
        self.scopes.get(tool, Some(&key), Scope::PrivateOnly)
    }

    pub(crate) fn touch(&self, effect: &Effect, ignore_files_may_change: &dyn Fn() -> bool) -> Touch {
        let (place, mut touch) = (&self.place, Touch::default());
        match effect {
            Effect::Read(path) | Effect::Use { path, read_only: true, .. } => {
                place.read(&place.typed_target(path), &mut touch)
            }
            Effect::Find(path) | Effect::List(path) => place.list(&place.typed_target(path), &mut touch),
            Effect::Write(path) | Effect::Edit(path) | Effect::Use { path, .. } => {
                place.change(&place.typed_target(path), &mut touch);
            }
            Effect::Search(search) => {
                let root = place.typed_target(&search.path);
                let filter = Filter {
                    obeys_ignore_files: search.obeys_ignore_files,
                    globs: search.globs.clone(),
                    glob_root: root.real.clone(),
                    ..Filter::default()
                };
                place.search(&root, &filter, &mut Budget::new(ignore_files_may_change), &mut touch);
            }
            Effect::Run(_) => touch.unsettle("a shell command may read anything".to_owned()),
            _ => {}
        }
        touch
    }

    pub(crate) fn may_change_ignore_files(&self, call: &ToolCall) -> bool {
        call.effects.iter().any(|effect| match effect {
            Effect::Write(path) | Effect::Edit(path) | Effect::Use { path, read_only: false, .. } => {
                self.place.typed_target(path).names().any(|name| is_ignore_file(&folded(name)))
            }
            Effect::Run(command) => command.text.contains("ignore"),
            _ => false,
        })
    }
}
