//! Judges each effect of a call under its review scope, and adds up the findings.

use std::borrow::{Borrow, Cow};
use std::cell::LazyCell;

use interlock_secrets::OUTPUT_MASK;
use interlock_types::{Effect, Exit, Findings, Needs, Privacy, Right, RiskLevel, Route, Scope, ToolCall};

use crate::Classifier;
use crate::catalogue::{folded, is_ignore_file};
use crate::git::take_trouble;
use crate::place::Place;
use crate::search::{Budget, Filter};
use crate::shell::facts::Lead;
use crate::shell::{Reading, asks_to_leave, asks_to_see_secrets};
use crate::touch::Touch;

impl Classifier {
    pub(crate) fn judge<C: Borrow<ToolCall>>(&self, call: &ToolCall, siblings: &[C]) -> (Findings, Vec<Lead>) {
        let ignore_files_may_change =
            LazyCell::new(|| siblings.iter().any(|other| self.may_change_ignore_files(other.borrow())));
        // What an earlier call met is no reason for this one.
        take_trouble();
        let (mut findings, mut leads) = (Findings::new(Route::Skip), Vec::new());
        let configured = self.configured_effects(call);
        for effect in call.effects.iter().chain(&configured) {
            let scope = self.scope(&call.tool, effect);
            match effect {
                Effect::Search(_) if scope == Scope::Off => {}
                Effect::Run(command) => {
                    let (reading, needed) =
                        self.shell.assess(&self.place, command, Budget::new(&|| *ignore_files_may_change));
                    // The sandbox bounds a command, and no other effect of its call.
                    if call.effects.len() + configured.len() == 1 {
                        needed.report(&self.place, &mut findings);
                        findings.passes_over = reading.is_search;
                    }
                    findings.asks_to_leave = findings.asks_to_leave.take().or_else(|| asks_to_leave(&command.text));
                    leads.extend(add_reading(&mut findings, reading, scope));
                }
                Effect::Request(request) => {
                    leads.extend(self.shell.read(&self.place, &request.command, Budget::new(&|| false)).leads);
                }
                Effect::Ask(reason) => (findings.route, findings.must_ask) = (Route::Review, Some(*reason)),
                _ => {
                    let is_search = matches!(effect, Effect::Search(_) | Effect::Find(_)) && scope > Scope::Off;
                    let project_code = is_search.then(|| self.place.check_search_tools().err()).flatten();
                    let why = match effect {
                        _ if project_code.is_some() => project_code.as_deref(),
                        Effect::Opaque(why) => Some(why.as_str()).filter(|_| scope > Scope::Off),
                        _ => (scope == Scope::Always).then_some("its review scope is always"),
                    };
                    add_touch(&mut findings, self.touch(effect, &|| *ignore_files_may_change), scope, why);
                }
            }
        }
        let is_news = |why: &String| findings.route == Route::Review && !findings.reasons.contains(why);
        let trouble = take_trouble().filter(is_news);
        findings.reasons.extend(trouble);
        findings.reasons.dedup();
        note_private_data(&self.place, call, &mut findings);
        if findings.reasons.is_empty() && call.request().is_none() {
            findings.reasons.push("outside the review scope".to_owned());
        }
        if self.needs_only_temp_files(call, &findings) {
            findings.needs = Needs::TempFiles;
        }
        self.apply_rules(call, &configured, &mut findings);
        findings.passes_over &=
            findings.needs == Needs::Sandbox && (findings.only_reaches || findings.private.is_some());
        match call.request() {
            Some(request) => self.place.judge_request(request, &mut findings),
            None if findings.route == Route::Review => self.place.judge_rights(&findings.rights.clone(), &mut findings),
            None => {}
        }
        if let Some(why) = self.writes_mask(call, &findings) {
            (findings.needs, findings.sent_back) = (Needs::More, Some(why));
        }
        tracing::debug!(tool = ?call.tool, route = %findings.route, "classified");
        (findings, leads)
    }

    /// What an agent read with a mask in it would replace the secret itself.
    fn writes_mask(&self, call: &ToolCall, findings: &Findings) -> Option<String> {
        let files: Vec<_> = call.effects.iter().filter_map(|effect| self.written_file(effect)).collect();
        let may_write = !files.is_empty() || (call.shell_command().is_some() && findings.route != Route::Proven);
        let has_it_already = |file: &_| crate::git::read_small(file).is_some_and(|text| text.contains(OUTPUT_MASK));
        let is_new = || files.is_empty() || !files.iter().all(|file| has_it_already(file));
        (may_write && holds_mask(&call.input) && is_new()).then(|| {
            format!(
                "it holds {OUTPUT_MASK}, which only stands for a secret in what you read. Writing it would destroy that \
                 secret. Edit around the masked value, and leave it as it is."
            )
        })
    }

    /// The effects that only a `review` key tells us about.
    pub(crate) fn configured_effects(&self, call: &ToolCall) -> Vec<Effect> {
        let mut effects = Vec::new();
        for parameter in self.scopes.named_parameters(&call.tool) {
            let known = |effect: &Effect| matches!(effect, Effect::Use { parameter: name, .. } if name == parameter);
            let Some(value) = call.input.get(parameter).filter(|_| !call.effects.iter().any(known)) else { continue };
            let path = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            effects.push(Effect::Use { parameter: parameter.to_owned(), path, read_only: false });
        }
        if call.effects.is_empty() && self.scopes.get(&call.tool, None, Scope::Off) > Scope::Off {
            effects.push(Effect::Opaque("a review key names this tool".to_owned()));
        }
        effects
    }

    pub(crate) fn scope(&self, tool: &str, effect: &Effect) -> Scope {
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
                let filter = Filter::of(search, &root.real);
                place.search(&root, &filter, &mut Budget::new(ignore_files_may_change), &mut touch);
            }
            Effect::Run(command) => touch = self.shell.read(place, command, Budget::new(ignore_files_may_change)).touch,
            _ => {}
        }
        touch
    }

    fn may_change_ignore_files(&self, call: &ToolCall) -> bool {
        call.effects.iter().any(|effect| match effect {
            Effect::Write(path) | Effect::Edit(path) | Effect::Use { path, read_only: false, .. } => {
                self.place.typed_target(path).names().any(|name| is_ignore_file(&folded(name)))
            }
            Effect::Run(command) => {
                ["ignore", "info/exclude"].iter().any(|name| command.text.contains(name))
                    && self.shell.read(&self.place, command, Budget::new(&|| false)).may_write_ignore_file
            }
            _ => false,
        })
    }
}

fn holds_mask(input: &serde_json::Value) -> bool {
    match input {
        serde_json::Value::Array(items) => items.iter().any(holds_mask),
        serde_json::Value::Object(fields) => fields.values().any(holds_mask),
        other => other.as_str().is_some_and(|text| text.contains(OUTPUT_MASK)),
    }
}

/// For a command that was allowed something that no right was found for. The project's code stays confined all the same.
pub(crate) fn leave_unless_project_code(findings: &mut Findings) {
    if matches!(findings.needs, Needs::Sandbox | Needs::Rights) {
        findings.needs = Needs::Rights;
        if findings.project_code.is_empty() && findings.git.is_none() {
            findings.leave_sandbox(Exit::Folder);
        }
    }
}

/// Settles what a call that touches private data would get of it, and whether the agent is to see it.
fn note_private_data(place: &Place, call: &ToolCall, findings: &mut Findings) {
    let command = call.shell_command();
    let is_asked = command.is_some_and(|command| asks_to_see_secrets(&command.text));
    if is_asked {
        (findings.route, findings.private) = (Route::Review, Some(Privacy::Named));
        findings.reasons.push("it asks to see the secrets in its output".to_owned());
    }
    let is_sandboxed = findings.needs == Needs::Sandbox && findings.rights.is_empty();
    findings.passes_over &=
        findings.route == Route::Proven || (is_sandboxed && findings.private != Some(Privacy::Named));
    let is_sent = findings.rights.iter().any(|right| matches!(right, Right::Net(_)));
    // A yes to changing or copying a private file is no yes to showing it.
    let is_changed = findings.rights.iter().any(|it| matches!(it, Right::Write(_)) && place.is_secret(it))
        || call.effects.iter().any(|it| matches!(it, Effect::Write(_) | Effect::Edit(_)));
    findings.shows_private =
        is_asked || (findings.private.is_some() && findings.project_code.is_empty() && !is_sent && !is_changed);
    let has_no_right = findings.private.is_some() && !is_asked && !findings.rights.iter().any(|it| place.is_secret(it));
    if findings.changes_gate && findings.needs != Needs::Rewriting {
        // The gate's files are read-only in the sandbox, whatever the rights.
        findings.leave_sandbox(Exit::Folder);
    } else if has_no_right && !findings.passes_over {
        leave_unless_project_code(findings);
    }
}

/// `otherwise` is a reason to review that holds even if the touch gives none.
fn add_touch(findings: &mut Findings, touch: Touch, scope: Scope, otherwise: Option<&str>) {
    let mut reasons: Vec<_> = touch.concerns(scope).cloned().collect();
    reasons.extend(otherwise.filter(|_| reasons.is_empty()).map(str::to_owned));
    findings.route = findings.route.max(if reasons.is_empty() { Route::Skip } else { Route::Review });
    findings.private = findings.private.max(touch.private.map(|(privacy, _)| privacy));
    findings.unchecked |= touch.unsettled.is_some();
    findings.changes_gate |= touch.changes_gate.is_some();
    findings.reasons.extend(reasons);
}

/// For a shell command, every scope but `off` means the same. Floors apply under `off` too, so it still matters if part
/// of the command could not be read: that part could hold one.
fn add_reading(findings: &mut Findings, mut reading: Reading, scope: Scope) -> Vec<Lead> {
    let is_reviewed = scope > Scope::Off || reading.floor.is_some() || reading.incomplete;
    let route = if is_reviewed { reading.route() } else { Route::Skip };
    findings.route = findings.route.max(route);
    findings.floor = findings.floor.max(reading.floor.as_ref().map(|_| RiskLevel::Critical));
    let otherwise = reading.doubt().filter(|_| is_reviewed && reading.floor.is_none());
    findings.reasons.extend(reading.floor);
    reading.touch.outside = None;
    add_touch(findings, reading.touch, if is_reviewed { Scope::Always } else { Scope::Off }, otherwise.as_deref());
    match route {
        Route::Proven => findings.reasons.push("every part of it is provably harmless".to_owned()),
        Route::Trusted => {
            findings.reasons.push("every part of it is in trustedCommands or provably harmless".to_owned())
        }
        _ => {}
    }
    findings.parts.extend(reading.parts);
    reading.leads
}
