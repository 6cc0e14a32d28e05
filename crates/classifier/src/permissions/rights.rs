//! The `sandbox( )` rules, with `sandboxRead` and `sandboxWrite`, which mean the same.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use interlock_files::{normalise, resolve};
use interlock_types::text::listed;
use interlock_types::{Action, Findings, Permission, Privacy, Right, RightRequest, Rights, Route, Settings, Target};

use super::{Match, PathUse};
use crate::Classifier;
use crate::place::Place;
use crate::privacy::split_at_glob;
use crate::search::Budget;
use crate::wildcard::any_matches;

/// The strictest first.
pub(crate) fn rules_for_rights(settings: &Settings) -> Vec<(Permission, Right)> {
    let listed = |right: Right| Permission {
        action: Action::Allow,
        text: format!("sandbox({right})"),
        target: Target::Right(right),
    };
    let read = settings.sandbox_read.iter().map(|path| listed(Right::Read(path.trim().to_owned())));
    let written = settings.sandbox_write.iter().map(|path| listed(Right::Write(path.trim().to_owned())));
    let with_right = |rule: Permission| match rule.target.clone() {
        Target::Right(right) => Some((rule, right)),
        _ => None,
    };
    let mut rules: Vec<_> =
        settings.permissions.iter().cloned().chain(read).chain(written).filter_map(with_right).collect();
    rules.sort_by_key(|(rule, _)| std::cmp::Reverse(rule.action));
    rules
}

impl Place {
    /// A real path as a right spells it.
    pub(crate) fn spell(&self, real: &Path) -> String {
        let in_project = self.project.as_deref().and_then(|root| real.strip_prefix(root).ok());
        match (in_project.map(Path::to_string_lossy), real.strip_prefix(&self.home)) {
            (Some(rest), _) if rest.is_empty() || rest.starts_with(['~', '$']) => format!("./{rest}"),
            (Some(rest), _) => rest.into_owned(),
            (None, Ok(rest)) => format!("~/{}", rest.display()),
            _ => real.display().to_string(),
        }
    }

    /// The reverse. No link is followed.
    pub(crate) fn locate_right(&self, spelled: &str) -> PathBuf {
        let spelled = Path::new(spelled);
        normalise(&match ["~", "$HOME", "${HOME}"].iter().find_map(|start| spelled.strip_prefix(start).ok()) {
            Some(rest) => self.home.join(rest),
            None => self.project.as_deref().unwrap_or(&self.cwd).join(spelled),
        })
    }

    /// Whether a rule's path is this very one.
    fn names_path(&self, pattern: &str, real: &Path) -> bool {
        let (plain, glob) = split_at_glob(pattern);
        let start = self
            .locate_right(&if pattern.starts_with('/') { Path::new("/").join(plain) } else { plain }.to_string_lossy());
        // An agent can make a link in the project, and so must not widen a rule by it.
        let start = if self.contains(&start) { start } else { resolve(&start) };
        let is_match = |rest: &Path| {
            GlobBuilder::new(&glob).literal_separator(true).build().is_ok_and(|it| it.compile_matcher().is_match(rest))
        };
        self.locate_right(pattern) == real
            || real
                .strip_prefix(start)
                .is_ok_and(|rest| if glob.is_empty() { rest == Path::new("") } else { is_match(rest) })
    }

    /// A folder's private files are not part of it: whoever means one names it.
    fn covers(&self, rule: &Right, asked: &Right) -> bool {
        match (rule, asked) {
            (Right::Read(pattern), Right::Read(path))
            | (Right::Write(pattern), Right::Read(path) | Right::Write(path)) => {
                let real = self.locate_right(path);
                let is_within =
                    || real.ancestors().any(|above| self.names_path(pattern.trim_end_matches("/**"), above));
                self.names_path(pattern, &real) || (is_within() && !self.is_secret(asked))
            }
            (Right::Net(rule), Right::Net(asked)) => rule.covers(asked),
            (Right::Env(pattern), Right::Env(name)) => any_matches(pattern, name),
            _ => false,
        }
    }

    /// For a rule that stops, which guesses freely.
    fn meets(&self, rule: &Right, asked: &Right) -> bool {
        match (rule, asked) {
            (Right::Read(pattern), Right::Read(path) | Right::Write(path))
            | (Right::Write(pattern), Right::Write(path)) => {
                let real = self.locate_right(path);
                let at_any_depth =
                    (!pattern.contains('/') && !pattern.starts_with('~')).then(|| format!("/**/{pattern}"));
                let mut patterns = [pattern.trim_end_matches("/**")].into_iter().chain(at_any_depth.as_deref());
                (!self.contains(&real) && self.locate_right(pattern).starts_with(&real))
                    || patterns.any(|pattern| real.ancestors().any(|above| self.names_path(pattern, above)))
            }
            (Right::Net(rule), Right::Net(asked)) => rule.meets(asked),
            _ => self.covers(rule, asked),
        }
    }

    /// The strictest rule that decides a right.
    fn rule_for(&self, asked: &Right) -> Option<&Permission> {
        let applies = |(rule, right): &&(Permission, Right)| match rule.action {
            Action::Allow => self.covers(right, asked),
            _ => self.meets(right, asked),
        };
        let of_right = self.rights.iter().find(applies).map(|(rule, _)| rule);
        let (Right::Read(path) | Right::Write(path)) = asked else { return of_right };
        // `deny read(.env)` holds for a right to read it too.
        let target = self.target(&self.locate_right(path));
        let uses = [false, matches!(asked, Right::Write(_))].map(|changes| PathUse::new(target.clone(), changes, None));
        let is_met =
            |rule: &&super::Rule| uses.iter().any(|it| it.meets(self, rule, &mut Budget::new(&|| false)) == Match::Yes);
        let of_path = self.rules.stops.iter().find(is_met).map(|rule| &rule.permission);
        of_right.into_iter().chain(of_path).max_by_key(|rule| rule.action)
    }

    pub(crate) fn is_ruled(&self, right: &Right) -> bool {
        self.rights.iter().any(|(rule, _)| rule.action == Action::Allow)
            && self.rule_for(right).is_some_and(|rule| rule.action == Action::Allow)
    }

    pub(crate) fn is_withheld_variable(&self, name: &str) -> bool {
        self.workspace.variable(name).is_some_and(|value| interlock_secrets::is_secret_variable(name, value))
    }

    /// One that is not set here may be set where the command runs, so its name decides.
    pub(crate) fn is_secret_variable(&self, name: &str) -> bool {
        self.is_withheld_variable(name) || interlock_secrets::is_secret_name(name)
    }

    pub(crate) fn is_secret(&self, right: &Right) -> bool {
        match right {
            Right::Read(path) | Right::Write(path) => {
                let target = self.target(&self.locate_right(path));
                self.private(&target).is_some() || self.is_hidden(&target.real)
            }
            right => matches!(right, Right::Env(_)),
        }
    }

    /// What every confined command is given with no request.
    fn standing_rights(&self) -> impl Iterator<Item = &Right> {
        let allowed = self.rights.iter().filter(|(rule, _)| rule.action == Action::Allow).map(|(_, right)| right);
        allowed.filter(|right| !matches!(right, Right::Net(_)))
    }

    pub(crate) fn standing_fact(&self) -> Option<String> {
        let rights: Vec<_> = self.standing_rights().map(Right::to_string).collect();
        (!rights.is_empty()).then(|| format!("by standing rules, it also holds: {}", listed(&rights, 8)))
    }

    /// Whether a command with these rights, and the standing ones, holds both a secret and a way to another machine.
    pub(crate) fn could_leak(&self, rights: &Rights) -> bool {
        let is_held = |right: &Right| match right {
            Right::Env(pattern) => self
                .workspace
                .variables
                .keys()
                .any(|name| any_matches(pattern, name) && self.is_withheld_variable(name)),
            Right::Read(pattern) | Right::Write(pattern) => self.is_secret(right) || pattern.contains(['*', '?', '{']),
            _ => false,
        };
        rights.iter().any(Right::is_remote)
            && (rights.iter().any(|right| self.is_secret(right)) || self.standing_rights().any(is_held))
    }

    /// Adds what the rules that stop say of these rights, and the alarms that they raise although no text names a file.
    pub(crate) fn judge_rights<'r>(&self, rights: impl IntoIterator<Item = &'r Right>, findings: &mut Findings) {
        for right in rights {
            let rule = self.rule_for(right);
            if let Some(stop) = rule.filter(|rule| rule.action != Action::Allow)
                && findings.permission.as_ref().is_none_or(|known| known.action < stop.action)
            {
                findings.permission = Some(stop.clone());
            }
            let (Right::Read(path) | Right::Write(path)) = right else { continue };
            let target = self.target(&self.locate_right(path));
            // Masks keep the project's own secrets out of the output. Nothing is known of the others.
            let needs_word = !target.in_project || self.own_globs.private.is_match(&target.real);
            if let Some(why) =
                self.private(&target).filter(|_| needs_word && rule.is_none_or(|it| it.action != Action::Allow))
            {
                findings.private = Some(Privacy::Named);
                if !findings.reasons.contains(&why) {
                    findings.reasons.push(why);
                }
            }
        }
    }

    /// The findings for a running command's request.
    pub(crate) fn judge_request(&self, request: &RightRequest, findings: &mut Findings) {
        let all: Rights = request.holds.iter().chain([&request.right]).cloned().collect();
        findings.route = Route::Review;
        findings.reasons.push(format!("a confined command waits for the right to {}", request.right));
        self.judge_rights([&request.right], findings);
        let completes_leak = (request.right.is_remote() || self.is_secret(&request.right)) && self.could_leak(&all);
        if completes_leak {
            findings.reasons.push("it would then hold both a secret and a way to another machine".to_owned());
        }
        findings.facts.extend(self.standing_fact());
        findings.is_beyond_rules = completes_leak || request.is_open_ended;
        let is_for_install = request.right.is_remote() && request.holds.contains(&Right::Dependencies);
        findings.accepted = request.accepted.filter(|_| is_for_install && !findings.is_beyond_rules);
        if findings.permission.is_none() {
            findings.permission = self.rule_for(&request.right).cloned();
        }
        // A rule for the address itself says what the person would be asked.
        if findings.permission.as_ref().is_some_and(|rule| rule.action == Action::Allow) {
            findings.must_ask = None;
        }
    }
}

impl Classifier {
    /// Whether standing rules grant a right, so that it needs no request.
    pub fn is_ruled(&self, right: &Right) -> bool {
        self.place.is_ruled(right)
    }

    /// Whether a standing rule stops a right.
    pub fn is_stopped(&self, right: &Right) -> bool {
        self.place.rule_for(right).is_some_and(|rule| rule.action != Action::Allow)
    }

    /// The rights in `allow` rules, but for hosts, which are asked about as they are reached. Paths may be globs.
    pub fn standing_rights(&self) -> Vec<Right> {
        self.place.standing_rights().cloned().collect()
    }

    /// A real path as a [`Right`] spells it.
    pub fn spell(&self, real: &Path) -> String {
        self.place.spell(real)
    }

    /// The absolute path that a [`Right`] spells. No link is followed.
    pub fn locate_right(&self, spelled: &str) -> PathBuf {
        self.place.locate_right(spelled)
    }

    /// Adds rights that the text does not show, such as those that the same command was granted before.
    pub fn add_rights(&self, more: &Rights, findings: &mut Findings) {
        findings.rights.extend(more.iter().cloned());
        self.place.judge_rights(more, findings);
        (findings.needs, findings.is_beyond_rules) = (interlock_types::Needs::Rights, true);
    }

    /// Whether a rule, if it were added, would settle this request.
    pub(super) fn would_grant(&self, request: &RightRequest, rule: &Permission) -> bool {
        matches!(&rule.target, Target::Right(right) if self.place.covers(right, &request.right))
    }
}
