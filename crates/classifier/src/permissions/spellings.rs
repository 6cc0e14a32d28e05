//! Other ways to write the command that a `deny` or `ask` rule names.

use crate::shell::INTERPRETERS;
use crate::wildcard::any_matches;

/// Starts of commands that do the same.
const SAME_STARTS: &[&[&str]] = &[
    &["docker compose", "docker-compose"],
    &["docker push", "docker image push"],
    &["docker rmi", "docker image rm"],
    &["docker rm", "docker container rm"],
    &["docker run", "docker container run"],
    &["docker exec", "docker container exec"],
    &["git branch -D", "git branch -d -f"],
    &["npm test", "npm t", "npm run test"],
    &["npm start", "npm run start"],
    &["pip", "uv pip", "python -mpip"],
    &["mkfs", "mkfs.*", "mke2fs"],
    &["helm uninstall", "helm delete", "helm del", "helm un"],
    &["make", "gmake"],
    &["rails", "rake"],
    &["terraform destroy", "terraform apply -destroy"],
    &["mvn", "mvnw"],
    &["gradle", "gradlew"],
];
/// These only start the program that is named next.
const LAUNCHERS: &[&str] =
    &["npx", "bunx", "pnpx", "uvx", "npm exec", "pnpm exec", "bundle exec", "uv run", "poetry run", "python* -m"];
/// To these, `run` before a script's name is optional.
const SCRIPT_RUNNERS: &str = "pnpm yarn bun";
/// These take several goals and settings, in any order.
const BUILDERS: &str = "make gmake mvn mvnw gradle gradlew rake rails";

/// These do the same to each of their operands.
const FOR_EACH: &[&str] = &[
    "rm",
    "rmdir",
    "shred",
    "dd",
    "cat",
    "touch",
    "git add",
    "git rm",
    "git restore",
    "git checkout --",
    "chmod *",
    "chown *",
];

/// The words of the rule `text`, in each spelling but their own.
pub(super) fn others(text: &str, words: &[String]) -> Vec<Vec<String>> {
    let own: Vec<_> = words.iter().map(String::as_str).collect();
    let mut all = vec![own.clone()];
    // `npm run db:*` is the older spelling of `npm run db *`, but may well mean `db:reset`.
    let family = match own.as_slice() {
        [start @ .., last, "*"] if text.trim_end_matches([')', ' ']).ends_with(":*") => {
            Some((start, format!("{last}:*")))
        }
        _ => None,
    };
    all.extend(
        family.iter().filter(|(start, _)| !start.is_empty()).map(|(start, last)| [*start, &[last.as_str()]].concat()),
    );
    for respell in [
        with_stars_apart,
        with_value_apart,
        without_launcher,
        with_same_start,
        with_optional_run,
        among_other_goals,
        among_other_operands,
    ] {
        all.extend(all.iter().flat_map(|words| respell(words)).collect::<Vec<_>>());
    }
    all.sort();
    all.dedup();
    let attached: Vec<_> = all.iter().filter_map(|words| with_value_attached(words)).collect();
    let others = all.into_iter().filter(|words| *words != own);
    others.map(|words| words.into_iter().map(str::to_owned).collect()).chain(attached).collect()
}

/// `rm -rf*` stops all that `rm -rf *` does, and so does `*rm -rf*`.
fn with_stars_apart<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    let mut apart = Vec::new();
    for word in words {
        let is_plain = |part: &str| !part.ends_with([':', '=', '.', '/']) && !part.starts_with(['.', '/', ':']);
        match word.split('*').all(is_plain) {
            true => apart.extend(word.split('*').flat_map(|part| ["*", part]).skip(1).filter(|it| !it.is_empty())),
            false => apart.push(*word),
        }
    }
    apart.dedup_by(|one, other| (*one, *other) == ("*", "*"));
    let from_program = match apart.as_slice() {
        ["*", rest @ ..] if rest.first().is_some_and(|program| is_name(program)) => Some(rest.to_vec()),
        _ => None,
    };
    from_program.into_iter().chain([apart]).collect()
}

fn with_value_apart<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    let apart = |word: &&'w str| match word.split_once('=') {
        Some((option, value)) if option.starts_with("--") && !value.is_empty() => vec![option, value],
        _ => vec![*word],
    };
    vec![words.iter().flat_map(apart).collect()]
}

/// `curl -X POST` is also written `curl -XPOST`.
fn with_value_attached(words: &[&str]) -> Option<Vec<String>> {
    let at = words.windows(2).position(
        |pair| matches!(pair, [option, value] if option.len() == 2 && option.starts_with('-') && is_name(value)),
    )?;
    let (before, [option, value, after @ ..]) = words.split_at(at) else { return None };
    let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
    let is_cluster = value.chars().all(|c| c.is_ascii_lowercase());
    (!is_cluster).then(|| [owned(before), vec![format!("{option}{value}")], owned(after)].concat())
}

fn base(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or_default()
}

/// Whether a word names one thing, so that a rule stays as narrow with that word elsewhere.
fn is_name(word: &str) -> bool {
    !base(word).starts_with(['-', '*'])
}

fn after<'a, 'w>(start: &str, words: &'a [&'w str]) -> Option<&'a [&'w str]> {
    let (given, rest) = words.split_at_checked(start.split(' ').count())?;
    start.split(' ').zip(given).all(|(wanted, word)| any_matches(wanted, base(word))).then_some(rest)
}

fn without_launcher<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    let launched = LAUNCHERS.iter().find_map(|launcher| after(launcher, words));
    let script = after_interpreter(words).filter(|rest| rest.first().is_some_and(|file| base(file).contains('.')));
    let rest = launched.or(script).filter(|rest| rest.first().is_some_and(|program| is_name(program)));
    rest.map(<[_]>::to_vec).into_iter().collect()
}

fn after_interpreter<'a, 'w>(words: &'a [&'w str]) -> Option<&'a [&'w str]> {
    words.split_first().filter(|(program, _)| any_matches(INTERPRETERS, base(program))).map(|(_, rest)| rest)
}

fn with_same_start<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    let found = SAME_STARTS.iter().find_map(|same| Some((same, same.iter().find_map(|start| after(start, words))?)));
    let Some((same, rest)) = found else { return Vec::new() };
    same.iter().map(|start| start.split(' ').chain(rest.iter().copied()).collect()).collect()
}

fn with_optional_run<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    match words {
        [runner, "run", script, rest @ ..] | [runner, script, rest @ ..]
            if any_matches(SCRIPT_RUNNERS, runner) && is_name(script) && *script != "run" =>
        {
            let starts: [&[&str]; 4] = [&[], &["run"], &["workspace", "*"], &["workspace", "*", "run"]];
            starts.iter().map(|start| [&[*runner], *start, &[*script], rest].concat()).collect()
        }
        _ => Vec::new(),
    }
}

fn among_other_goals<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    match words {
        [builder, goal] | [builder, goal, "*"] if any_matches(BUILDERS, base(builder)) && is_name(goal) => {
            vec![vec![builder, "*", goal, "*"]]
        }
        _ => Vec::new(),
    }
}

/// `rm -rf .git` is also done by `rm -rf build .git`.
fn among_other_operands<'w>(words: &[&'w str]) -> Vec<Vec<&'w str>> {
    let Some(rest) = FOR_EACH.iter().find_map(|start| after(start, words)) else { return Vec::new() };
    let options = rest.iter().take_while(|word| word.starts_with('-')).count();
    match words.split_at(words.len() - rest.len() + options) {
        (start, [operand] | [operand, "*"]) if !operand.starts_with('*') => {
            vec![[start, &["*", operand, "*"]].concat()]
        }
        _ => Vec::new(),
    }
}
