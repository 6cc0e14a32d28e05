//! Git's forms that only add to a repository. If this file is wrong, unreviewed code gets a writable `.git`.

use interlock_types::ShellCommand;

use crate::git::Staged;
use crate::shell::expand::Arg;
use crate::shell::flow::{self, Body, Command, Kind};
use crate::shell::needs::survey;
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::options::Options;
use crate::shell::proof::Prover;
use crate::shell::syntax::messages::without_heredocs;

/// Each subcommand, and all the options that it may have.
const FORMS: &[(&str, &str)] = &[
    ("add", "A|all u|update N|intent-to-add v|verbose n|dry-run"),
    ("commit", "m|message= a|all q|quiet s|signoff o|only allow-empty no-gpg-sign author= date="),
    ("switch", "c|create= q|quiet no-track"),
    ("checkout", "b= q|quiet no-track"),
    ("branch", "q|quiet no-track"),
    ("tag", "a|annotate m|message="),
];
/// Each may start git to find out what it would stage.
const MAX_FORMS: usize = 16;

/// A quick look that saves reading most commands again.
pub(in crate::shell::needs) fn is_named(command: &Command) -> bool {
    let Body::Bash(run) = &command.body else { return false };
    let is_form = |word: &Arg| FORMS.iter().any(|(name, _)| *name == word.text());
    run.program.text() == "git" && git_subcommand(&run.args).2.first().is_some_and(is_form)
}

/// Whether the command is such forms and proven commands, and nothing else.
pub(in crate::shell::needs) fn is_all(prover: Prover<'_>, written: &ShellCommand) -> bool {
    let Some((text, mut stand_ins)) = without_heredocs(&written.text) else { return false };
    let mut plain = written.clone();
    plain.text = text;
    let commands = flow::follow(prover.context, &plain);
    let (proven, others): (Vec<_>, Vec<_>) = commands.iter().partition(|command| prover.proves(command));
    let forms: Option<Vec<_>> = others.into_iter().map(|command| Form::of(prover, command)).collect();
    let Some(forms) = forms.filter(|forms| (1..=MAX_FORMS).contains(&forms.len())) else { return false };
    let has_real_cat =
        stand_ins.is_empty() || forms.iter().all(|form| prover.finds_outside("cat", &form.command.world));
    stand_ins.retain(|stand_in| !forms.iter().any(|form| form.options().each("m").any(|text| text == Some(stand_in))));
    has_real_cat
        && stand_ins.is_empty()
        && survey::is_local(prover.context, proven)
        && forms.iter().all(|form| form.is_safe(prover).unwrap_or(false))
        && prover.coverage().is_ok()
}

struct Form<'c> {
    command: &'c Command,
    folders: Vec<&'c Arg>,
    subcommand: &'static str,
    known: &'static str,
    words: Vec<String>,
}

impl<'c> Form<'c> {
    /// Git by its plain name, with exact words and proven redirects, and no option before the subcommand but `-C`.
    fn of(prover: Prover<'_>, command: &'c Command) -> Option<Self> {
        let Body::Bash(run) = &command.body else { return None };
        let (folders, None, [subcommand, args @ ..]) = git_subcommand(&run.args) else { return None };
        let (subcommand, known) = FORMS.iter().find(|(name, _)| *name == subcommand.text())?;
        // A glob may come to other files by the time that it runs, so only `add` may have one, and none that gives a flag.
        let is_exact = |arg: &Arg| {
            let is_path =
                |pattern: &str| *subcommand == "add" && !pattern.starts_with('-') && !arg.text().starts_with('-');
            arg.value.exact().is_ok() && arg.pattern.as_deref().is_none_or(is_path)
        };
        let is_plain = matches!(run.kind, Kind::Program)
            && run.program.value.exact() == Ok("git")
            && run.program.pattern.is_none()
            && run.args.iter().all(is_exact)
            && prover.surroundings(command).is_ok()
            && prover.finds_outside("git", &run.world);
        let words = args.iter().map(Arg::text).chain(args.iter().filter_map(|arg| arg.pattern.as_deref()));
        is_plain.then(|| Self { command, folders, subcommand, known, words: words.map(str::to_owned).collect() })
    }

    fn options(&self) -> Options<'_> {
        Options::parse(self.words.iter().map(String::as_str), self.known)
    }

    fn is_safe(&self, prover: Prover<'_>) -> Option<bool> {
        let (place, options) = (prover.context.place, self.options());
        let world = prover.context.enter(&self.folders, &self.command.world);
        let (cwd, operands) = (&world.cwd.as_ref()?.real, options.operands.as_slice());
        // Starting from a remote's branch writes the config.
        let is_untracked = |start: &str| {
            let name =
                || place.git.answer(cwd, &["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", start]);
            options.has("no-track") || name().is_ok_and(|name| !name.starts_with("refs/remotes/"))
        };
        (!options.has_unknown).then_some(())?;
        let root = prover.own_work_tree(&world).ok()?;
        let (is_additive, staged) = match (self.subcommand, operands) {
            ("add", _) => (true, Some(Staged { pathspecs: operands, has_new_files: !options.has("u") })),
            // With no message, git starts an editor.
            ("commit", _) => {
                let stages = options.has("a") || !operands.is_empty();
                (options.has("m"), stages.then_some(Staged { pathspecs: operands, has_new_files: false }))
            }
            // Another starting point would change the files, and so what was checked here.
            ("switch" | "checkout", [] | ["HEAD"]) => (options.has("c b") && options.separator.is_none(), None),
            ("branch", [_]) => (true, None),
            ("branch", [_, start]) => (is_untracked(start), None),
            ("tag", [_] | [_, _]) => (options.has("m") || !options.has("a"), None),
            _ => (false, None),
        };
        let commits_private = || place.private_uncommitted(&root, cwd, &[], true) != Ok(None);
        Some(
            is_additive
                && place.adds_by_itself(&root)
                && staged.is_none_or(|staged| place.is_fit_to_stage(&root, cwd, &staged))
                && !(self.subcommand == "commit" && commits_private()),
        )
    }
}
