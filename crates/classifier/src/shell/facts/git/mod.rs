//! The work that a git command would lose or overwrite.

mod ask;
mod push;
mod refs;
mod work_tree;

use super::fact::{NO_ANSWER, UNKNOWN_OPTION};
use super::{Fact, Gatherer};
use crate::shell::programs::git;
use crate::shell::programs::options::Options;
use crate::wildcard::any_matches;

/// These may lose work too, in ways that can't be measured.
const UNMEASURABLE: &str = "merge rebase cherry-pick revert am submodule reflog";

pub(super) fn may_lose_work(subcommand: &str) -> bool {
    git::options(subcommand, []).is_some() || any_matches(UNMEASURABLE, subcommand)
}

impl Gatherer<'_> {
    pub(super) fn git_loss(self, words: &[String]) -> Vec<Fact> {
        let Some((subcommand, words)) = words.split_first() else { return Vec::new() };
        let Some(options) = git::options(subcommand, words.iter().map(String::as_str)) else {
            return unmeasurable(subcommand, words).into_iter().collect();
        };
        let look: fn(Self, &Options<'_>) -> Vec<Fact> = match subcommand.as_str() {
            "reset" => Self::reset,
            "checkout" => Self::checkout,
            "switch" => Self::switch,
            "restore" => Self::restore,
            "clean" => Self::clean,
            "worktree" => Self::worktree,
            "stash" => Self::stash,
            "branch" => Self::branch,
            "tag" => Self::tag,
            "update-ref" => Self::update_ref,
            "fetch" => Self::fetch,
            "read-tree" => Self::read_tree,
            "checkout-index" => Self::checkout_index,
            "push" => Self::push,
            "rm" => Self::remove,
            "mv" => Self::rename,
            _ => return Vec::new(),
        };
        if options.is_surely_dry_run() {
            return Vec::new();
        }
        let doubt = (options.has_unknown || options.has("pathspec-from-file")).then_some(UNKNOWN_OPTION);
        let gatherer = Self { is_doubted: self.is_doubted || doubt.is_some(), ..self };
        look(gatherer, &options).into_iter().map(|fact| fact.doubted(doubt)).collect()
    }
}

/// The commands that may lose work in a way that no question to git shows beforehand.
fn unmeasurable(subcommand: &str, words: &[String]) -> Option<Fact> {
    let has = |wanted: &str| words.iter().any(|word| any_matches(wanted, word));
    let (statement, why) = match subcommand {
        "submodule" if has("deinit update") && has("-f --force") => {
            ("may discard uncommitted changes in submodules".to_owned(), "submodules were not looked into")
        }
        "reflog" if has("expire delete drop") && (!has("-n --dry-run") || has("--no-d*")) => {
            ("may drop stashes, and the way back to commits that no ref holds".to_owned(), NO_ANSWER)
        }
        _ if has("--abort --skip") => {
            (format!("may discard the changes made since the {subcommand} stopped"), NO_ANSWER)
        }
        _ => return None,
    };
    Some(Fact::unmeasured(statement, why))
}
