//! Options and subcommands that go by several names.

use super::package_managers;
use crate::wildcard::any_matches;

/// These take the start of a long option for the whole.
const ABBREVIATING: &str = "git rm cp mv ln chmod chown sed npm";
/// Programs, and spellings of one option of theirs.
const SAME_OPTIONS: &[(&str, &str)] = &[
    ("git rm cp mv ln npm pnpm docker* podman*", "-f --force"),
    ("rm cp", "-r -R --recursive"),
    ("chmod chown", "-R --recursive"),
    ("git", "-d --delete"),
    ("git docker* podman*", "-a --all"),
    ("git", "-u --set-upstream"),
    ("git", "-u --update"),
    ("git", "-A --all"),
    ("git", "-i --interactive"),
    ("git", "-p --patch"),
    ("git", "-m --message"),
    ("npm pnpm bun", "-g --global"),
    ("docker* podman*", "-v --volumes --volume"),
    ("sed", "-i --in-place"),
    ("curl", "-X --request"),
    ("curl", "-d --data --data-* --json"),
    ("curl", "-T --upload-file"),
    ("curl", "-k --insecure"),
    ("gh", "-X --method"),
    ("kubectl helm", "-A --all-namespaces"),
    ("kubectl helm", "-n --namespace"),
    ("pip*", "-U --upgrade"),
    ("kill pkill killall", "-9 -KILL -SIGKILL"),
    ("rsync", "--delete --del --delete-*"),
    ("terraform tofu", "-auto-approve --auto-approve"),
];

const SHORT_RESOURCES: &str = "ns=namespace po=pod deploy=deployment svc=service cm=configmap no=node sts=statefulset \
    ds=daemonset pv=persistentvolume pvc=persistentvolumeclaim sa=serviceaccount";

/// Whether two options of a program that is in no table may be the short and the long form of one.
pub(in crate::shell) fn may_be_same_option(program: &str, one: &str, other: &str) -> bool {
    let is_pair =
        |short: &str, long: &str| short.len() == 2 && long.strip_prefix('-').is_some_and(|it| it.starts_with(short));
    (is_pair(one, other) || is_pair(other, one))
        && !SAME_OPTIONS.iter().any(|(programs, _)| any_matches(programs, program))
}

pub(in crate::shell) fn is_same_option(program: &str, one: &str, other: &str) -> bool {
    let mut own = SAME_OPTIONS.iter().filter(|(programs, _)| any_matches(programs, program));
    let is_cut = |name: &str| {
        other.starts_with("--") && other.len() > 3 && name.starts_with(other) && any_matches(ABBREVIATING, program)
    };
    is_cut(one)
        || own.any(|(_, names)| any_matches(names, one) && (any_matches(names, other) || names.split(' ').any(is_cut)))
}

pub(in crate::shell) fn is_same_subcommand(program: &str, one: &str, other: &str) -> bool {
    match program {
        "npm" => package_managers::is_same_subcommand(one, other),
        "pnpm" | "bun" => [one, other].iter().all(|word| any_matches("install i", word)),
        "kubectl" | "oc" => !one.contains('/') && resource(one) == resource(other),
        "gradle" | "gradlew" => other.rsplit(':').next() == Some(one),
        "redis-cli" | "valkey-cli" => one.eq_ignore_ascii_case(other),
        _ => false,
    }
}

/// One name for a kind of Kubernetes object, as in `secrets`, `secret/a` and `ns`.
fn resource(word: &str) -> String {
    let kind = word.split('/').next().unwrap_or_default().to_lowercase();
    let long = SHORT_RESOURCES.split(' ').find_map(|pair| pair.strip_prefix(&kind)?.strip_prefix('='));
    long.unwrap_or(kind.trim_end_matches('s')).to_owned()
}
