//! Options and subcommands that go by several names.

use super::package_managers;
use crate::wildcard::any_matches;

/// Programs, and spellings of one option of theirs.
const SAME_OPTIONS: &[(&str, &str)] = &[
    ("git rm cp mv ln", "-f --force"),
    ("rm cp", "-r -R --recursive"),
    ("chmod chown", "-R --recursive"),
    ("git", "-d --delete"),
    ("npm pnpm bun", "-g --global"),
];

pub(in crate::shell) fn is_same_option(program: &str, one: &str, other: &str) -> bool {
    let mut own = SAME_OPTIONS.iter().filter(|(programs, _)| any_matches(programs, program));
    own.any(|(_, names)| any_matches(names, one) && any_matches(names, other))
}

pub(in crate::shell) fn is_same_subcommand(program: &str, one: &str, other: &str) -> bool {
    match program {
        "npm" => package_managers::is_same_subcommand(one, other),
        "pnpm" | "bun" => [one, other].iter().all(|word| any_matches("install i", word)),
        _ => false,
    }
}
