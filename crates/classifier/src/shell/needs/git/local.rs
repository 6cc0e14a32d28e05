//! Which git commands can do their job in a stand-in git folder, and which of those are everyday work.

use std::path::Path;

use interlock_types::git_root;

use crate::git::{Staged, holds_repository};
use crate::shell::context::Context;
use crate::shell::expand::Arg;
use crate::shell::flow::Call;
use crate::shell::programs::git::{git_subcommand, only_reads};
use crate::shell::programs::options::Options;
use crate::wildcard::any_matches;

const LOCAL: &str = "add stage commit switch checkout restore reset stash mv rm merge rebase cherry-pick revert am apply branch \
    tag clean bisect update-index write-tree read-tree checkout-index hash-object merge-tree";
const MAKE_COMMITS: &str = "commit merge rebase cherry-pick revert am";
/// They replace or remove any file that differs from the index, which they can't do to one that is withheld.
const RESET_FILES: &str = "stash reset checkout restore rebase";
const REMOTE: &str = "push pull fetch clone ls-remote submodule lfs send-email";
/// With these, hooks are skipped.
const SKIPS_HOOKS: &str = "HUSKY HUSKY_* SKIP SKIP_* LEFTHOOK LEFTHOOK_*";
/// Each subcommand that may need no model, and all the options that it may then have.
const EVERYDAY: &[(&str, &str)] = &[
    ("add stage", "A|all u|update N|intent-to-add v|verbose n|dry-run"),
    (
        "commit",
        "m|message= F|file= a|all q|quiet v|verbose s|signoff o|only allow-empty no-gpg-sign no-edit author= date= fixup= trailer=",
    ),
    ("switch", "c|create= q|quiet t|track no-track d|detach"),
    ("checkout", "b= q|quiet t|track no-track detach"),
    ("branch", "q|quiet t|track no-track u|set-upstream-to="),
    ("tag", "a|annotate m|message="),
    ("stash", "m|message= u|include-untracked k|keep-index q|quiet S|staged index"),
    ("mv", "k v|verbose n|dry-run"),
    ("rm", "r q|quiet n|dry-run cached ignore-unmatch"),
    ("merge", "ff-only q|quiet no-edit stat no-stat"),
    ("restore", "S|staged q|quiet"),
    ("reset", "q|quiet"),
    ("apply", "index cached 3|3way v|verbose q|quiet R|reverse p= recount whitespace= ignore-whitespace"),
];

#[derive(Clone, Copy, PartialEq)]
pub(in crate::shell::needs) enum Kind {
    /// It needs no right: it only reads, or works on a repository in the temp folder.
    Harmless,
    Everyday,
    /// It may rewrite history or lose work.
    Reviewed,
    /// It needs the person's credentials or key, or more of the repository than a stand-in has.
    Outside,
    /// It works on another repository, whose hooks are not the project's.
    Elsewhere,
}

pub(in crate::shell::needs) fn kind_of(context: &Context<'_>, call: Call<'_>) -> Kind {
    let (folders, other, [subcommand, args @ ..]) = git_subcommand(call.args) else { return Kind::Harmless };
    if only_reads(call) {
        return Kind::Harmless;
    }
    let (place, name, world) = (context.place, subcommand.text(), context.enter(&folders, call.world));
    let cwd = world.cwd.as_ref().map(|cwd| cwd.real.as_path());
    let is_in_temp = |path: &Path| !place.contains(path) && place.is_temp(path);
    let is_set = |names: &str| call.world.variables.keys().any(|name| any_matches(names, name));
    if call.has("--git-dir* --work-tree* --recurse-submodules*") || is_set("GIT_DIR GIT_WORK_TREE") {
        return Kind::Elsewhere;
    }
    if name == "clone" || name == "init" {
        let target = args.last().filter(|last| !last.text().starts_with('-') && !last.text().contains(':'));
        let target = target.map(|last| context.guess(&last.value, &world).real);
        let has_login = args.iter().any(|arg| arg.text().contains('@'));
        return if !has_login && target.as_deref().or(cwd).is_some_and(is_in_temp) {
            Kind::Harmless
        } else {
            Kind::Elsewhere
        };
    }
    if cwd.is_some_and(is_in_temp) && !any_matches(REMOTE, name) && !call.has("--global --system") {
        return Kind::Harmless;
    }
    let Some(root) = place.project.as_deref().filter(|root| git_root(cwd.unwrap_or(root)) == Some(root)) else {
        let is_nested = cwd.is_some_and(|cwd| place.contains(cwd));
        return if is_nested { Kind::Outside } else { Kind::Elsewhere };
    };
    let call = Call { args, ..call };
    if !any_matches(LOCAL, name) || signs(context, root, name, call) || !place.fits_stand_in(root) {
        return Kind::Outside;
    }
    let known = EVERYDAY.iter().find(|(names, _)| any_matches(names, name)).map_or("", |(_, known)| known);
    let options = Options::parse(call.texts(), known);
    let cwd = cwd.unwrap_or(root);
    let is_known = |word: &&str| call.word_of(word).is_none_or(Arg::is_known);
    let pathspecs = if options.operands.iter().all(is_known) { options.operands.as_slice() } else { &[] };
    let takes_private_stash = || match options.operands.as_slice() {
        ["pop" | "apply", stash @ ..] | ["branch", _, stash @ ..] => {
            let stash = stash.first().copied().unwrap_or("0");
            let stash = if stash.parse::<u32>().is_ok() { format!("stash@{{{stash}}}") } else { stash.to_owned() };
            place.private_stashed(root, &stash, true) != Ok(None)
        }
        _ => false,
    };
    let staged = match name {
        "stash" if call.has("--all") || call.has_short("a") || takes_private_stash() => return Kind::Outside,
        "mv" | "rm"
            if pathspecs
                .iter()
                .take(pathspecs.len().saturating_sub((name == "mv").into()))
                .any(|path| holds_repository(&cwd.join(path))) =>
        {
            return Kind::Outside;
        }
        "add" | "stage" => Some(Staged { pathspecs, has_new_files: !options.has("u") }),
        "commit" => (options.has("a") || !options.operands.is_empty())
            .then_some(Staged { pathspecs: &[], has_new_files: false }),
        "clean" if call.has_short("xX") => return Kind::Outside,
        "clean" => Some(Staged { pathspecs: &[], has_new_files: true }),
        _ => any_matches(RESET_FILES, name)
            .then_some(Staged { pathspecs: &[], has_new_files: options.has("include-untracked") }),
    };
    let commits_private = || name == "commit" && place.private_uncommitted(root, cwd, &[], true) != Ok(None);
    let is_everyday = other.is_none() && !known.is_empty() && !options.has_unknown && is_everyday(name, &options, cwd);
    let only_switches = name == "checkout" && is_everyday;
    if staged.is_some_and(|staged| !only_switches && !place.is_fit_to_stage(root, cwd, &staged)) || commits_private() {
        return Kind::Outside;
    }
    let is_plain = name == "add" || options.operands.iter().all(is_known);
    if is_everyday && is_plain && !is_set(SKIPS_HOOKS) { Kind::Everyday } else { Kind::Reviewed }
}

fn signs(context: &Context<'_>, root: &Path, name: &str, call: Call<'_>) -> bool {
    let is_on = |key| context.place.git.may_switch_on(root, key);
    match name {
        _ if call.has("--no-gpg-sign --no-sign --ff-only --abort") => false,
        "tag" => call.has("-s* -u --sign --local-user*") || is_on("tag.gpgsign") || is_on("tag.forcesignannotated"),
        _ => any_matches(MAKE_COMMITS, name) && (call.has("-S* --gpg-sign*") || is_on("commit.gpgsign")),
    }
}

/// For words with no other option than those listed.
fn is_everyday(name: &str, options: &Options<'_>, cwd: &Path) -> bool {
    let is_path = |word: &&str| word.contains(['*', '?', '[', ':']) || cwd.join(word).symlink_metadata().is_ok();
    match (name, options.operands.as_slice()) {
        // With no message, git starts an editor.
        ("commit", _) => options.has("m F no-edit fixup"),
        ("checkout", operands) => {
            options.separator.is_none() && operands.len() <= 1 && (options.has("b") || !operands.iter().any(is_path))
        }
        ("tag", _) => options.has("m") || !options.has("a"),
        ("stash", operands) => {
            options.separator == Some(0)
                || operands.first().is_none_or(|action| any_matches("push save pop apply", action))
        }
        ("merge", _) => options.has("ff-only"),
        ("restore", _) => options.has("staged"),
        ("reset", operands) => {
            options.separator == Some(0) || operands.first().is_none_or(|first| *first == "HEAD" || is_path(first))
        }
        _ => true,
    }
}
