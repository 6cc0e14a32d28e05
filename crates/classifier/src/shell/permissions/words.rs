//! Whether a program's words are those of a `deny` or `ask` rule, however they are arranged.

use super::files::PROSE_FLAGS;
use crate::permissions::Match;
use crate::permissions::pattern::Pattern;
use crate::shell::expand::Arg;
use crate::shell::flow::{Call, without_gnu_prefix};
use crate::shell::programs::git;
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::spellings::{is_same_option, is_same_subcommand, may_be_same_option};
use crate::shell::programs::wants::FILE_TOOLS;
use crate::wildcard::{any_matches, matches};

/// Options that take no value in any program that has them.
const PLAIN_OPTIONS: &str = "--no-* --*=* --silent --quiet --verbose --yes --global --offline --";
pub(super) const ELEVATING: &str = "sudo doas";
const SHELLS: &str = "sh bash zsh dash ksh";
const NO_WRAPPERS: &str = "echo printf man help info tldr which type whereis command grep egrep rg cat ls test [ git gh \
    mkdir touch cp mv rm apt apt-get brew";

pub(super) fn meets(pattern: &Pattern, call: Call<'_>) -> Match {
    let is_set = |(name, wanted): &(String, String)| match call.world.variables.get(name) {
        Some(data) => data
            .value
            .as_ref()
            .and_then(|value| value.known())
            .map_or(Match::Maybe, |value| matches(wanted, value).into()),
        None => Match::No,
    };
    pattern.variables.iter().map(is_set).fold(meets_words(pattern, call), Match::min)
}

/// For a program that `sudo` starts, however far down.
pub(super) fn meets_as_root(pattern: &Pattern, call: Call<'_>) -> Match {
    match pattern.words.split_first() {
        Some((first, rest)) if any_matches(ELEVATING, first) => {
            meets(&Pattern { variables: pattern.variables.clone(), words: rest.to_vec() }, call)
        }
        _ => Match::No,
    }
}

/// One command of a pipeline rule. More words may follow, and one shell is as good as another.
pub(super) fn is_stage(stage: &Pattern, call: Call<'_>) -> bool {
    let mut open = stage.clone();
    if let Some(program) =
        open.words.first_mut().filter(|it| any_matches(SHELLS, it.trim_matches('*')) && call.is(SHELLS))
    {
        call.name.clone_into(program);
    }
    open.words.push("*".to_owned());
    meets(&open, call) == Match::Yes
}

/// A program that we know nothing of may be a wrapper, and run the words that it is given.
pub(super) fn may_be_wrapped(pattern: &Pattern, call: Call<'_>) -> Match {
    let is_start = |(at, program): (usize, &Arg)| {
        let inner = Call::new(program, call.args.get(at + 1..).unwrap_or_default(), call.world, call.input);
        pattern.words.first().is_some_and(|first| first == inner.name) && meets(pattern, inner) == Match::Yes
    };
    let is_quoted = |(arg, before): (&Arg, &str)| {
        let words: Vec<_> = arg.text().split_whitespace().map(Arg::literal).collect();
        let [program, args @ ..] = words.as_slice() else { return false };
        let inner = Call::new(program, args, call.world, call.input);
        let is_prose = args.is_empty() || any_matches(PROSE_FLAGS, before) || call.is(FILE_TOOLS);
        !is_prose
            && pattern.words.first().is_some_and(|first| first == inner.name)
            && meets(pattern, inner) == Match::Yes
    };
    let is_wrapped = || call.args.iter().enumerate().any(is_start) || call.with_previous().any(is_quoted);
    if !call.is(NO_WRAPPERS) && is_wrapped() { Match::Disguised } else { Match::No }
}

fn meets_words(pattern: &Pattern, call: Call<'_>) -> Match {
    let Some((program, rest)) = pattern.words.split_first() else { return Match::No };
    let lower = call.name.to_lowercase();
    // As in `npx npm@10`, or `npm.cmd` on Windows.
    let name = lower.split('@').next().unwrap_or_default().trim_end_matches(".cmd");
    let input = call.input.data.value.as_ref().map_or("", |value| value.text());
    let is_spelled = |first| {
        let words: Vec<_> = [first].into_iter().chain(call.texts()).collect();
        pattern.spells(&words) || pattern.is_within(&words, input)
    };
    if is_spelled(call.program.text()) || is_spelled(name) {
        return Match::Yes;
    }
    if call.program.value.stretches().last().is_some_and(|end| !end.contains('/')) && !call.program.is_known() {
        return Match::Maybe;
    }
    let wanted = program.rsplit('/').next().filter(|last| !last.starts_with('*')).unwrap_or(program);
    if !matches(without_gnu_prefix(&wanted.to_lowercase()), name) && without_version(wanted) != without_version(name) {
        return Match::No;
    }
    let rest: Vec<_> =
        program.ends_with('*').then_some("*").into_iter().chain(rest.iter().map(String::as_str)).collect();
    let args: Vec<_> = call.args.iter().collect();
    let defines_alias = name == "git"
        && call.texts().take(call.args.len() - git_subcommand(call.args).2.len()).any(|text| text.contains("alias."));
    let least = if defines_alias { Match::Maybe } else { Match::No };
    // `git push origin main -f` is `git push -f origin main`. A rule of one word may mean just that word.
    let last_options = args.iter().rev().take_while(|arg| !rest.is_empty() && is_option(arg.text())).count();
    let before_them = args.get(..args.len() - last_options).filter(|_| last_options > 0);
    let of_start = before_them.map_or(Match::No, |args| in_order(name, &rest, args));
    in_order(name, &rest, &args).max(of_start).max(with_options_anywhere(name, &rest, args)).max(least)
}

/// `pip3` and `python3.12` are `pip` and `python`.
fn without_version(name: &str) -> &str {
    let plain = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if any_matches("python pip", plain) { plain } else { name }
}

/// The branch that a word such as `+HEAD:refs/heads/main` pushes to.
fn pushed_to(refspec: &str) -> &str {
    refspec.rsplit([':', '+']).next().unwrap_or_default().trim_start_matches("refs/heads/")
}

fn is_option(text: &str) -> bool {
    text.len() > 1 && text.starts_with('-') && text != "--"
}

/// Whether a word with gaps could come to `wanted`.
fn could_be(arg: &Arg, wanted: &str) -> bool {
    let start = arg.value.stretches().next().unwrap_or_default();
    let fixed = wanted.split('*').next().unwrap_or_default();
    !arg.is_known() && (fixed.starts_with(start) || (wanted.contains('*') && start.starts_with(fixed)))
}

/// The rule's words in their order, with any options before each.
fn in_order(name: &str, wanted: &[&str], args: &[&Arg]) -> Match {
    // How well the rule's words so far match the arguments before each position.
    let mut reached = vec![Match::No; args.len() + 1];
    let raise = |all: &mut [Match], at: usize, to: Match| all.get_mut(at).into_iter().for_each(|it| *it = to.max(*it));
    raise(&mut reached, 0, Match::Yes);
    for word in wanted {
        let (mut next, mut best) = (vec![Match::No; args.len() + 1], Match::No);
        for at in 0..=args.len() {
            let here = reached.get(at).copied().unwrap_or(Match::No);
            best = best.max(here);
            if *word == "*" {
                raise(&mut next, at, best);
                continue;
            }
            let Some(arg) = args.get(at).filter(|_| here > Match::No) else { continue };
            let text = arg.text();
            let is_word = matches(word, text)
                || arg.pattern.as_deref() == Some(word)
                || plain_path(word) == plain_path(text)
                || is_same_subcommand(name, word, text)
                || (name == "git" && wanted.contains(&"push") && pushed_to(text) == *word);
            if is_word {
                let last = if word.ends_with('*') { args.len() } else { at + 1 };
                // Later positions were raised already if the next one was.
                if next.get(last).is_some_and(|end| *end < here) || last == at + 1 {
                    (at + 1..=last).for_each(|end| raise(&mut next, end, here));
                }
            } else if could_be(arg, word) {
                // It may hold the rule's next words too, or none.
                raise(&mut next, at, Match::Maybe);
                raise(&mut next, at + 1, Match::Maybe);
            }
            if text.starts_with(['-', '+']) {
                let is_valued =
                    if name == "git" { any_matches(git::VALUED, text) } else { !is_plain_option(name, text) };
                raise(&mut reached, at + 1, if name == "git" && is_valued { Match::No } else { here });
                raise(&mut reached, at + 2, if is_valued { here } else { Match::No });
            }
        }
        reached = next;
    }
    reached.last().copied().unwrap_or(Match::No)
}

fn is_plain_option(name: &str, text: &str) -> bool {
    any_matches(PLAIN_OPTIONS, text)
        || text.starts_with('+')
        || (any_matches("npm pnpm yarn", name) && any_matches("-s -q -g -y -r", text))
}

fn plain_path(text: &str) -> &str {
    Some(text.trim_end_matches('/').trim_start_matches("./")).filter(|rest| !rest.is_empty()).unwrap_or(text)
}

/// The options in a word: itself, or each letter of a cluster.
fn options(text: &str) -> Vec<String> {
    match text.strip_prefix('-') {
        Some(letters) if letters.chars().all(|c| c.is_ascii_alphabetic()) => {
            letters.chars().map(|c| format!("-{c}")).collect()
        }
        _ => vec![text.to_owned()],
    }
}

/// The same for a word of the command, in which a value may follow, as in `-i.bak`.
fn given_options(text: &str) -> Vec<String> {
    let letters = text.chars().skip(1).take_while(char::is_ascii_alphabetic);
    letters.map(|c| format!("-{c}")).chain([text.split('=').next().unwrap_or(text), text].map(str::to_owned)).collect()
}

/// `rm -rf *` also stops `rm x -f -r`, and `git push --force *` stops `git push origin -f`.
fn with_options_anywhere(name: &str, wanted: &[&str], mut args: Vec<&Arg>) -> Match {
    let (flags, operands): (Vec<&str>, Vec<&str>) = wanted.iter().partition(|word| is_option(word));
    let is_whole = |flag: &str| args.iter().any(|arg| arg.text() == flag);
    let flags: Vec<_> =
        flags.iter().flat_map(|flag| if is_whole(flag) { vec![(*flag).to_owned()] } else { options(flag) }).collect();
    let is_git = |subcommand| name == "git" && args.iter().any(|arg| arg.text() == subcommand);
    let (is_commit, is_push) = (is_git("commit"), is_git("push") && operands.first() == Some(&"push"));
    let gives = |arg: &Arg, flag: &str| {
        let text = arg.text();
        let is_it = |given: &str| {
            matches(flag, given)
                || is_same_option(name, flag, given)
                || (is_commit && matches!([flag, given], ["--no-verify", "-n"] | ["-n", "--no-verify"]))
        };
        (is_option(text) && given_options(text).iter().any(|given| is_it(given)))
            || (is_push && text.starts_with('+') && any_matches("-f --force", flag))
            || (is_push && text.starts_with(':') && any_matches("-d --delete", flag))
    };
    let presence = |flag: &String| match args.iter().any(|arg| gives(arg, flag)) {
        false if args.iter().any(|arg| could_be(arg, flag) || may_be_same_option(name, flag, arg.text())) => {
            Match::Maybe
        }
        is_given => is_given.into(),
    };
    let Some(least) = flags.iter().map(presence).min().filter(|least| *least > Match::No) else { return Match::No };
    // In the rule `curl -X POST`, the operand is the option's value, and goes where that goes.
    let is_given = |arg: &Arg| is_option(arg.text()) && flags.iter().any(|flag| gives(arg, flag));
    let values: Vec<_> = (args.iter().enumerate().filter(|(_, arg)| is_given(arg)))
        .filter_map(|(at, arg)| {
            arg.text().split_once('=').map(|(_, value)| value).or(args.get(at + 1).map(|it| it.text()))
        })
        .collect();
    let others: Vec<_> = operands
        .iter()
        .copied()
        .filter(|word| *word == "*" || !values.iter().any(|value| matches(word, value)))
        .collect();
    // A refspec gives a flag, and is an operand too.
    args.retain(|arg| !is_given(arg));
    let is_rules_value = |arg: &&Arg| values.contains(&arg.text()) && others.len() < operands.len();
    let rest: Vec<_> = args.iter().copied().skip_while(is_rules_value).collect();
    let whole =
        in_order(name, &operands, &args).max(in_order(name, &others, &args)).max(in_order(name, &others, &rest));
    args.retain(|arg| !flags.iter().any(|flag| gives(arg, flag)));
    least.min(whole.max(in_order(name, &operands, &args)))
}
