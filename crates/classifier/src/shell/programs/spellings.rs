//! Options and subcommands that go by several names.

use crate::wildcard::any_matches;

/// Programs, and spellings of one option of theirs.
pub(in crate::shell) const SAME_OPTIONS: &[(&str, &str)] = &[
    ("git rm cp mv ln", "-f --force"),
    ("rm cp", "-r -R --recursive"),
    ("chmod chown", "-R --recursive"),
    ("git", "-d --delete"),
    ("npm pnpm bun", "-g --global"),
];
/// Programs, and names of one subcommand of theirs.
pub(in crate::shell) const SAME_SUBCOMMANDS: &[(&str, &str)] = &[
    ("npm", "install i in add"),
    ("npm", "uninstall un rm remove r"),
    ("npm", "run run-script"),
    ("npm", "publish pub publ publi publis"),
    ("pnpm bun", "install i"),
];

pub(in crate::shell) fn is_same(table: &[(&str, &str)], name: &str, one: &str, other: &str) -> bool {
    table
        .iter()
        .any(|(programs, words)| any_matches(programs, name) && any_matches(words, one) && any_matches(words, other))
}
