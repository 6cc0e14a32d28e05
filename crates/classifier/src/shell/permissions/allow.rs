//! Whether `allow` rules cover a shell command, and which rule would.

use interlock_types::{Route, ShellCommand};

use crate::permissions::pattern::Pattern;
use crate::place::Place;
use crate::search::Budget;
use crate::shell::context::Context;
use crate::shell::flow::{self, Body, Call, Command};
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::{forced, launchers};
use crate::shell::proof::{Prover, ShellRules};
use crate::wildcard::any_matches;

/// Past this, looking at each word for a forced form takes too long.
const MAX_WORDS: usize = 500;
/// Programs whose subcommand says what they do, and how many words it has.
const SUBCOMMANDS: &[(&str, usize)] = &[("git cargo go npm pnpm yarn bun pip pip3 uv poetry make just", 1), ("gh", 2)];
/// After these, the next word says what runs.
const RUNNING: &str = "run run-script";
/// These run whatever they are given.
const OPEN_ENDED: &str = "exec x dlx api config tool submodule rebase bisect";

fn words(command: &Command) -> Option<Vec<&str>> {
    let Body::Bash(run) = &command.body else { return None };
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
fn goes_beyond(context: &Context<'_>, pattern: &Pattern, command: &Command, words: &[&str]) -> bool {
    let Body::Bash(run) = &command.body else { return true };
    let has_star = pattern.words.iter().any(|word| word.contains('*'));
    let names_files = pattern.words.iter().any(|word| matches!(word.as_str(), "--" | "--ours" | "--theirs"));
    let hides_form = |text: &String| forced::goes_beyond(&pattern.words, &text.split_whitespace().collect::<Vec<_>>());
    let is_hidden = |call| {
        (!names_files && checks_out_files(context, call)) || launchers::passed_texts(call).iter().any(hides_form)
    };
    forced::goes_beyond(&pattern.words, words) || (has_star && run.all().iter().any(|run| is_hidden(run.call())))
}

fn covers(context: &Context<'_>, pattern: &Pattern, command: &Command) -> bool {
    // Bash may expand a glob to other words than we did, so only a last `*` may stand for it.
    let has_early_glob = matches!(&command.body, Body::Bash(run)
        if run.args.iter().take(pattern.words.len().saturating_sub(2)).any(|arg| arg.pattern.is_some())
            || (pattern.words.last().is_some_and(|last| !last.contains('*')) && run.args.iter().any(|arg| arg.pattern.is_some())));
    let is_covered = |words: Vec<&str>| pattern.spells(&words) && !goes_beyond(context, pattern, command, &words);
    pattern.variables.is_empty() && !has_early_glob && words(command).is_some_and(is_covered)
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
        let context = Context::new(place, written, Budget::new(&|| false));
        let (commands, prover) = (flow::follow(&context, written), Prover { context: &context, rules: self });
        let matching =
            |command| patterns.iter().find(|(_, pattern)| covers(&context, pattern, command)).map(|(at, _)| *at);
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
        let context = Context::new(place, written, Budget::new(&|| false));
        let (commands, prover) = (flow::follow(&context, written), Prover { context: &context, rules: self });
        let open = commands.iter().filter(|command| !command.world.is_unlikely && prover.command(command).is_err());
        let rules = |words: Vec<&str>| {
            let by_subcommand = subcommand(&words).map(|start| format!("bash({} *)", start.join(" ")));
            let quoted: Option<Vec<_>> = words.iter().map(|word| quoted(word)).collect();
            by_subcommand.into_iter().chain(quoted.map(|words| format!("bash({})", words.join(" "))))
        };
        open.filter_map(words).take(8).flat_map(rules).collect()
    }
}

fn subcommand<'w>(words: &'w [&'w str]) -> Option<&'w [&'w str]> {
    let [program, first, ..] = words else { return None };
    let (_, count) = SUBCOMMANDS.iter().find(|(names, _)| any_matches(names, program))?;
    let start = words.get(..=count + usize::from(any_matches(RUNNING, first)))?;
    let is_name =
        |word: &&str| !word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let runs_code = start.last().is_some_and(|last| any_matches("python* node sh bash", last));
    (start.iter().all(is_name) && !runs_code && !any_matches(OPEN_ENDED, first)).then_some(start)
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
