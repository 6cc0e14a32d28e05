//! Whether `allow` rules cover a shell command, and which rule would.

use interlock_types::{Route, ShellCommand};

use crate::permissions::pattern::Pattern;
use crate::place::Place;
use crate::search::Budget;
use crate::shell::context::Context;
use crate::shell::expand::Arg;
use crate::shell::flow::{self, Body, Call, Command, Invocation};
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::{forced, launchers};
use crate::shell::proof::{Prover, ShellRules};
use crate::shell::syntax::messages::without_heredocs;
use crate::wildcard::any_matches;

/// Past this, looking at each word for a forced form takes too long.
const MAX_WORDS: usize = 500;
/// Programs whose subcommand says what they do, and how many words it has.
const SUBCOMMANDS: &[(&str, usize)] = &[("git cargo go npm pnpm yarn bun pip pip3 uv poetry make just", 1), ("gh", 2)];
/// After these, the next word says what runs.
const RUNNING: &str = "run run-script";
/// A yes to a command with one of these is no yes to it without.
const TRIAL_FLAGS: &str = "--dry* -n --just-print --check --list -l --help -h --no-run --no-commit";
/// These run whatever they are given.
const OPEN_ENDED: &str = "exec x dlx api config tool submodule rebase bisect";

/// The command's own invocation, and then those behind `timeout` and its like.
fn invocations(command: &Command) -> impl Iterator<Item = &Invocation> {
    let first = if let Body::Bash(run) = &command.body { Some(run) } else { None };
    std::iter::successors(first, |run| run.behind_timer())
}

fn words(run: &Invocation) -> Option<Vec<&str>> {
    let is_plain = run.program.pattern.is_none() && run.args.len() < MAX_WORDS;
    is_plain.then(|| [run.program.text()].into_iter().chain(run.call().texts()).collect())
}

/// Whether it is a `git checkout` of files, which discards their changes, and not of a branch.
fn checks_out_files(context: &Context<'_>, call: Call<'_>) -> bool {
    let (folders, _, words) = git_subcommand(call.args);
    let Some((subcommand, args)) = words.split_first() else { return false };
    let (call, world) = (Call { args, ..call }, context.enter(&folders, call.world));
    let is_path = |text: &str| {
        text.starts_with(':') || text.contains('*') || context.locate(text, &world).is_none_or(|it| it.real.exists())
    };
    call.name == "git"
        && subcommand.text() == "checkout"
        && !call.has("-b -B --orphan")
        && (call.has("-- -p --patch --ours --theirs --pathspec-from-file*")
            || call.operands().iter().any(|word| is_path(word.text())))
}

/// Whether the command, or a text that it has run, forces or deletes in a way that the rule does not spell out.
fn goes_beyond(context: &Context<'_>, pattern: &Pattern, run: &Invocation, words: &[&str]) -> bool {
    let has_star = pattern.words.iter().any(|word| word.contains('*'));
    let names_files = pattern.words.iter().any(|word| matches!(word.as_str(), "--" | "--ours" | "--theirs"));
    let hides_form = |text: &String| forced::goes_beyond(&pattern.words, &text.split_whitespace().collect::<Vec<_>>());
    let is_hidden = |call| {
        (!names_files && checks_out_files(context, call)) || launchers::passed_texts(call).iter().any(hides_form)
    };
    forced::goes_beyond(&pattern.words, words) || (has_star && run.all().iter().any(|run| is_hidden(run.call())))
}

fn covers(context: &Context<'_>, pattern: &Pattern, run: &Invocation) -> bool {
    // Bash may expand a glob to other words than we did, so only a last `*` may stand for it.
    let has_early_glob = run.args.iter().take(pattern.words.len().saturating_sub(2)).any(|arg| arg.pattern.is_some())
        || (pattern.words.last().is_some_and(|last| !last.contains('*'))
            && run.args.iter().any(|arg| arg.pattern.is_some()));
    let is_covered = |words: Vec<&str>| pattern.spells(&words) && !goes_beyond(context, pattern, run, &words);
    pattern.variables.is_empty() && !has_early_glob && words(run).is_some_and(is_covered)
}

/// The command with a stand-in for each heredoc that may hold a message, and those stand-ins.
fn with_plain_messages(written: &ShellCommand) -> (ShellCommand, Vec<String>) {
    let mut plain = written.clone();
    let (text, stand_ins) = without_heredocs(&written.text).unwrap_or_else(|| (written.text.clone(), Vec::new()));
    plain.text = text;
    (plain, stand_ins)
}

fn has_message(prover: Prover<'_>, command: &Command, stand_in: &str) -> bool {
    let is_it = |(arg, before): (&Arg, &str)| {
        arg.text() == stand_in && any_matches("-m -am -qm --message -b --body --notes", before)
    };
    prover.finds_outside("cat", &command.world)
        && invocations(command).any(|run| run.call().is("git gh glab") && run.call().with_previous().any(is_it))
}

impl ShellRules {
    /// The least number among the patterns that match a part, if every part is proven, trusted or matched.
    pub(crate) fn covering(
        &self,
        place: &Place,
        written: &ShellCommand,
        patterns: &[(usize, &Pattern)],
    ) -> Option<usize> {
        patterns.first()?;
        let (written, stand_ins) = &with_plain_messages(written);
        let context = Context::new(place, written, Budget::new(&|| false));
        let (commands, prover) = (flow::follow(&context, written), Prover { context: &context, rules: self });
        stand_ins
            .iter()
            .all(|stand_in| commands.iter().any(|command| has_message(prover, command, stand_in)))
            .then_some(())?;
        let matching = |command| {
            let found =
                patterns.iter().find(|(_, pattern)| invocations(command).any(|run| covers(&context, pattern, run)));
            found.map(|(at, _)| *at)
        };
        let matched: Vec<_> = commands.iter().map(matching).collect();
        let first = *matched.iter().flatten().min()?;
        let verdict = |(command, matched): (&Command, &Option<usize>)| {
            prover.command(command).or_else(|why| matched.and_then(|_| prover.allow(command)).ok_or(why))
        };
        let verdicts: Vec<_> = commands.iter().zip(&matched).map(verdict).collect();
        (prover.read_all(written, &commands, &verdicts).route() != Route::Review).then_some(first)
    }

    /// Rules to try for the parts that are not proven: by subcommand where that says enough, and word for word.
    pub(crate) fn suggestions(&self, place: &Place, written: &ShellCommand) -> Vec<String> {
        let (written, _) = &with_plain_messages(written);
        let context = Context::new(place, written, Budget::new(&|| false));
        let (commands, prover) = (flow::follow(&context, written), Prover { context: &context, rules: self });
        let open = commands.iter().filter(|command| !command.world.is_unlikely && prover.command(command).is_err());
        let rules = |words: Vec<&str>| {
            let by_subcommand = subcommand(&words).map(|start| format!("bash({} *)", start.join(" ")));
            let quoted: Option<Vec<_>> = words.iter().map(|word| quoted(word)).collect();
            by_subcommand.into_iter().chain(quoted.map(|words| format!("bash({})", words.join(" "))))
        };
        open.filter_map(|command| words(invocations(command).last()?)).take(8).flat_map(rules).collect()
    }
}

fn subcommand<'w>(words: &'w [&'w str]) -> Option<&'w [&'w str]> {
    let [program, first, ..] = words else { return None };
    let (_, count) = SUBCOMMANDS.iter().find(|(names, _)| any_matches(names, program))?;
    let start = words.get(..=count + usize::from(any_matches(RUNNING, first)))?;
    let is_name =
        |word: &&str| !word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let runs_code = start.last().is_some_and(|last| any_matches("python* node sh bash", last));
    let is_trial = words.iter().any(|word| any_matches(TRIAL_FLAGS, word));
    (start.iter().all(is_name) && !runs_code && !is_trial && !any_matches(OPEN_ENDED, first)).then_some(start)
}

/// `None` for a word that a rule can't spell.
fn quoted(word: &str) -> Option<String> {
    match word {
        _ if word.contains(|c: char| c == '*' || c.is_control()) => None,
        _ if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=@+,%^".contains(c)) => {
            Some(word.to_owned())
        }
        _ => Some(format!("'{}'", word.replace('\'', r"'\''"))),
    }
}
