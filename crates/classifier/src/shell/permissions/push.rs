//! Spells out where a `git push` goes when its words leave that to the repository.

use crate::shell::context::Context;
use crate::shell::expand::Arg;
use crate::shell::flow::Call;
use crate::shell::programs::git::{self, git_subcommand};

/// The branch that a `git switch` or `git checkout` moves to, as far as its words tell.
pub(super) fn switched_to(call: Call<'_>) -> Option<String> {
    let (subcommand, args) = git_subcommand(call.args).2.split_first().filter(|_| call.name == "git")?;
    let options = git::options(subcommand.text(), args.iter().map(Arg::text))?;
    let named = options.operands.first().copied().filter(|_| options.separator.is_none());
    let branch = ["b", "B"].iter().find_map(|flag| options.value(flag)).or(named);
    branch.filter(|_| matches!(subcommand.text(), "switch" | "checkout")).map(str::to_owned)
}

/// The words of one push for each remote and branch that this one may go to. `switched` are the earlier commands' branches.
pub(super) fn spelled_out(context: &Context<'_>, call: Call<'_>, switched: &[String]) -> Vec<Vec<Arg>> {
    let (folders, _, words) = git_subcommand(call.args);
    let Some((_, args)) = words.split_first().filter(|(first, _)| call.name == "git" && first.text() == "push") else {
        return Vec::new();
    };
    let (world, texts) = (context.enter(&folders, call.world), || args.iter().map(Arg::text));
    let (Some(cwd), Some(options)) = (&world.cwd, git::options("push", texts())) else { return Vec::new() };
    let ask = |question: &[&str]| context.place.git.answer(&cwd.real, question).unwrap_or_default();
    let mut branches = Vec::new();
    let (named_remote, refspecs) = (options.operands.first().copied(), options.operands.get(1..).unwrap_or_default());
    let is_implied = refspecs.is_empty() && !options.has("tags");
    let mut remotes: Vec<String> = named_remote.or(options.value("repo")).map(str::to_owned).into_iter().collect();
    if options.has("all mirror") {
        branches.extend(ask(&["for-each-ref", "--format=%(refname:short)", "refs/heads"]).lines().map(str::to_owned));
    } else if is_implied || refspecs.iter().any(|refspec| matches!(refspec.trim_start_matches('+'), "HEAD" | "@")) {
        let current = switched.last().cloned().unwrap_or_else(|| ask(&["symbolic-ref", "-q", "--short", "HEAD"]));
        let usual = if is_implied {
            ask(&["rev-parse", "--abbrev-ref", &format!("{}@{{push}}", current.trim())])
        } else {
            String::new()
        };
        branches.push(current.trim().to_owned());
        if let Some((remote, branch)) = usual.trim().split_once('/') {
            branches.push(branch.to_owned());
            remotes.extend(remotes.is_empty().then(|| remote.to_owned()));
        }
    } else {
        // Each of several is a push of its own.
        branches.extend(refspecs.iter().map(|refspec| (*refspec).to_owned()));
    }
    let remote = remotes.first().map_or("origin", String::as_str);
    let forces = refspecs.iter().any(|refspec| matches!(*refspec, "+HEAD" | "+@")).then_some("--force");
    let flags = || texts().filter(|text| text.starts_with('-')).chain(forces);
    let push = |branch: &String| {
        ["push"].into_iter().chain(flags()).map(Arg::literal).chain([remote, branch].map(Arg::literal)).collect()
    };
    branches.iter().filter(|branch| !branch.is_empty()).take(200).map(push).collect()
}
