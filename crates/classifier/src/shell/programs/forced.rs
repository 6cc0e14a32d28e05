//! The forced and deleting forms that an `allow` rule covers only by spelling them out.

use interlock_types::Target;

use super::files::is_deleter;
use crate::shell::flow::without_gnu_prefix;
use crate::wildcard::{any_matches, matches};

/// Each counts under any abbreviation, and with any ending.
const LONG: &str = "force delete mirror hard prune purge remove overwrite discard-changes destroy";
const DELETING_WORDS: &str = "rm rmi rmdir unlink shred delete delete-* terminate-* del rb remove drop destroy prune purge uninstall unpublish erase";
const GIT_DELETING_WORDS: &str = "clean clear expire restore filter-branch filter-repo deinit";
/// To these, `-f` names a file or follows one.
const FILE_FLAG_PROGRAMS: &str = "make gmake tail grep rg awk sed tar kubectl helm psql mvn curl ffmpeg docker-compose";
/// To these, `-D` defines something or saves it for development.
const DEFINING_PROGRAMS: &str = "npm pnpm yarn bun cargo mvn gradle gradlew mvnw cmake java cc gcc g++ clang*";
/// How many operands can name a subcommand, as in `gcloud beta compute instances delete`.
const SUBCOMMAND_WORDS: usize = 4;

/// Whether the word at this position of a command forces or deletes.
fn is_forced(words: &[&str], at: usize) -> bool {
    let (Some(word), Some(before)) = (words.get(at), words.get(..at)) else { return false };
    let base = |text: &'_ str| text.rsplit('/').next().unwrap_or_default().to_owned();
    let has = |names| before.iter().any(|text| any_matches(names, &base(text)));
    let program = words.first().map(|first| base(first)).unwrap_or_default();
    let is_git = has("git");
    let names_method = before.last().is_some_and(|flag| any_matches("-X --method --request", flag));
    if any_matches(if names_method { "delete" } else { "--method=delete --request=delete" }, &word.to_lowercase())
        || (has("down") && any_matches("-v --volumes --rmi*", word))
        || (is_git && has("read-tree") && *word == "--reset")
    {
        return true;
    }
    if let Some(long) = word.strip_prefix("--") {
        let name = long.split('=').next().unwrap_or_default();
        let is_it =
            |full: &str| full.starts_with(name) || name.starts_with(full) || name.ends_with(&format!("-{full}"));
        return !name.is_empty()
            && !name.starts_with("no-")
            && (LONG.split(' ').any(is_it) || (is_git && name == "config-env"));
    }
    if let Some(letters) = word.strip_prefix('-') {
        let names_file =
            any_matches(FILE_FLAG_PROGRAMS, &program) || (has("docker podman") && has("build compose") && !has("rm"));
        let letters = letters.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        return any_matches("delete destroy", letters)
            || (letters.contains('f') && !names_file)
            || (letters.contains('D') && !any_matches(DEFINING_PROGRAMS, &program))
            || (is_git && letters.contains('d') && has("push branch tag update-ref replace symbolic-ref"))
            || (is_git && letters.contains(['B', 'C', 'M']) && has("branch checkout switch worktree"))
            || (is_git && letters.contains(['p', 'P']) && has("fetch pull"))
            || (has("gh") && letters.contains('d') && has("merge close"))
            // A setting can make any push a forced one.
            || (is_git && *word == "-c" && words.get(at + 1).is_some_and(|setting| setting.contains('=')));
    }
    // A word that follows an option may be its value.
    let is_operand = |pair: &&[&str]| pair.iter().all(|text| !text.starts_with('-'));
    let is_started = before.last().is_some_and(|flag| any_matches("-exec* -ok* --", flag));
    let is_subcommand = (before.windows(2).filter(is_operand).count() < SUBCOMMAND_WORDS || is_started)
        && !before.last().is_some_and(|flag| any_matches("-m -am --message --title", flag));
    let is_deleting = any_matches(DELETING_WORDS, if at == 0 { &program } else { word })
        || ((at == 0 || is_started) && is_deleter(without_gnu_prefix(&base(word))))
        || (is_git && any_matches(GIT_DELETING_WORDS, word));
    (is_git && has("push fetch pull") && word.starts_with(['+', ':']))
        || (is_deleting && (is_subcommand || is_git && !has("commit")))
}

/// Whether a command has such a form that no word of the rule spells out.
pub(in crate::shell) fn goes_beyond(rule: &[String], words: &[&str]) -> bool {
    let is_spelled = |at: usize, word: &str| {
        rule.iter().filter(|own| matches(own, word)).any(|own| {
            let fixed = own.replace('*', "");
            let with_it = || words.iter().enumerate().map(|(it, word)| if it == at { fixed.as_str() } else { *word });
            fixed == word || is_forced(&with_it().collect::<Vec<_>>(), at)
        })
    };
    words.iter().enumerate().any(|(at, word)| is_forced(words, at) && !is_spelled(at, word))
}

/// Commands, each with a form of it that forces or deletes.
const KNOWN_FORMS: &[&str] = &[
    "git push --force",
    "git reset --hard",
    "git branch -D",
    "git tag --delete",
    "git checkout --force",
    "git switch --force",
    "git clean --force",
    "git stash drop",
    "git rm --force",
    "git remote remove",
    "git worktree remove",
    "gh repo delete",
    "gh release delete",
    "gh issue delete",
    "gh pr merge --delete-branch",
    "npm unpublish",
    "npm publish --force",
    "docker rm --force",
    "docker system prune",
    "docker volume rm",
    "docker compose rm",
    "kubectl delete",
    "helm uninstall",
    "terraform destroy",
    "terraform apply -destroy",
    "aws s3 rm",
    "aws s3 sync --delete",
    "rsync --delete",
    "find -delete",
    "rm -rf",
];

/// Why a `trustedCommands` entry covers a forced or deleting form that it does not spell out.
pub fn trust_overreach(entry: &str) -> Option<String> {
    let fixed = entry.strip_suffix(" *")?;
    let words = Target::words(fixed).ok()?;
    let own = || words.iter().map(|word| word.rsplit('/').next().unwrap_or_default());
    KNOWN_FORMS.iter().find_map(|form| {
        let mut rest = form.split(' ').peekable();
        let shared = own().filter(|word| rest.next_if_eq(word).is_some()).count();
        let rest: Vec<_> = rest.collect();
        // More words may name another subcommand, unless only an option is left.
        let fits = own().next() == form.split(' ').next()
            && (shared == words.len() || rest.iter().all(|word| word.starts_with('-')));
        (fits && !rest.is_empty()).then(|| format!("it also covers `{fixed} {}`", rest.join(" ")))
    })
}
