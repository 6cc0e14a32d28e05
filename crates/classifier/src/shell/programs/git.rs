//! Git: its own options, its subcommands' options, and which forms only read.

use super::options::Options;
use crate::shell::expand::Arg;
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

/// The options before the subcommand that take a separate value.
pub(in crate::shell) const VALUED: &str =
    "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix";
/// The subcommands that can lose work, each with the options whose effect is understood.
const OPTIONS: &[(&str, &str)] = &[
    ("reset", "hard soft mixed merge keep q|quiet pathspec-from-file="),
    ("checkout", "f|force q|quiet b= B= orphan= d|detach t|track no-track ours theirs pathspec-from-file="),
    ("switch", "f|force|discard-changes q|quiet b|c|create= B|C|force-create= orphan= d|detach t|track no-track"),
    ("restore", "s|source= S|staged W|worktree q|quiet ours theirs pathspec-from-file="),
    ("clean", "f|force d x X n|dry-run q|quiet e|exclude="),
    ("rm", "f|force r n|dry-run q|quiet cached ignore-unmatch pathspec-from-file="),
    ("worktree", "f|force b= B="),
    ("stash", "q|quiet"),
    ("branch", "d|delete D f|force m|move M c|copy C r|remotes q|quiet t|track no-track"),
    ("tag", "d|delete f|force a|annotate s|sign m|message= F|file= u|local-user="),
    ("mv", "f|force k n|dry-run v|verbose"),
    ("update-ref", "d m= no-deref"),
    ("fetch", "f|force p|prune q|quiet v|verbose t|tags u|update-head-ok dry-run depth="),
    ("read-tree", "reset u v q|quiet"),
    ("checkout-index", "f|force a|all u|index q|quiet"),
    (
        "push",
        "f|force force-with-lease force-if-includes d|delete mirror prune all|branches tags follow-tags n|dry-run \
        u|set-upstream q|quiet v|verbose progress porcelain atomic no-verify verify o|push-option= repo= receive-pack|exec=",
    ),
];
const READERS: &str = "status diff diff-* log show shortlog whatchanged blame annotate grep ls-files ls-tree cat-file check-* \
    rev-list rev-parse merge-base name-rev describe show-ref show-branch for-each-ref range-diff cherry count-objects \
    verify-* var version help format-patch patch-id";
const LISTING_FLAGS: &str = "-l --list --contains* --no-contains* --merged* --no-merged* --points-at*";
const CHANGING_FLAGS: &str = "-d -D -m -M -c -C -f -u --delete --move --copy --force --*-upstream* --edit*";

/// Whether it changes nothing in the repository, and asks no remote.
pub(in crate::shell) fn only_reads(call: Call<'_>) -> bool {
    let Some((subcommand, args)) = git_subcommand(call.args).2.split_first() else { return true };
    let call = Call { args, ..call };
    let operands = call.operands();
    let starts_with = |actions: &str| operands.first().is_some_and(|action| any_matches(actions, action.text()));
    match subcommand.text() {
        "branch" | "tag" => !call.has(CHANGING_FLAGS) && (operands.is_empty() || call.has(LISTING_FLAGS)),
        "config" => {
            call.has("--get* -l --list")
                || starts_with("get list")
                || (operands.len() == 1 && !call.has("--unset* --remove* edit"))
        }
        "stash" | "worktree" => starts_with("list show"),
        "remote" | "submodule" | "notes" => operands.is_empty() || starts_with("get-url status summary list"),
        "reflog" => !starts_with("expire delete drop"),
        "symbolic-ref" => operands.len() == 1 && !call.has("-d --delete"),
        "apply" => call.has("--check --stat --numstat") && !call.has("--appl* --no-c* --no-s* --no-n*"),
        "clean" => is_dry_clean(call),
        "hash-object" | "fsck" | "archive" => !call.has("-w --lost-found --remote*"),
        name => any_matches(READERS, name),
    }
}

/// The `-C` folders, any other option before the subcommand, and the subcommand with its arguments.
pub(in crate::shell) fn git_subcommand(args: &[Arg]) -> (Vec<&Arg>, Option<&Arg>, &[Arg]) {
    let (mut folders, mut other, mut rest) = (Vec::new(), None, args);
    loop {
        rest = match rest {
            [option, folder, after @ ..] if option.text() == "-C" => {
                folders.push(folder);
                after
            }
            [option, after @ ..] if any_matches("--no-pager -P --no-optional-locks", option.text()) => after,
            [option, after @ ..] if option.text().starts_with('-') => {
                other.get_or_insert(option);
                after.get(usize::from(any_matches(VALUED, option.text()))..).unwrap_or_default()
            }
            _ => return (folders, other, rest),
        };
    }
}

/// A subcommand's words, if it is one that can lose work.
pub(in crate::shell) fn options<'w>(subcommand: &str, words: impl IntoIterator<Item = &'w str>) -> Option<Options<'w>> {
    OPTIONS.iter().find(|(name, _)| *name == subcommand).map(|(_, known)| Options::parse(words, known))
}

/// Whether the words after `git clean` surely make it a dry run. Those of `-enode` and `-n --no-dry-run` do not.
pub(in crate::shell) fn is_dry_clean(call: Call<'_>) -> bool {
    options("clean", call.texts()).is_some_and(|options| options.is_surely_dry_run())
}

/// The shell text that it is told to run.
pub(in crate::shell) fn shell_text(call: Call<'_>) -> Option<String> {
    let words: Vec<_> = git_subcommand(call.args).2.iter().map(|word| word.text()).collect();
    let after = |marks: &'static [&str]| words.iter().copied().skip_while(|word| !marks.contains(word)).skip(1);
    let text: Vec<_> = match words.first().copied()? {
        "submodule" => after(&["foreach"]).skip_while(|word| word.starts_with('-')).collect(),
        "bisect" => after(&["run"]).collect(),
        "rebase" => after(&["-x", "--exec"])
            .chain(words.iter().filter_map(|word| word.strip_prefix("--exec=")))
            .take(1)
            .collect(),
        _ => return None,
    };
    Some(text.join(" "))
}
