//! The paths that a command would read or change, for `deny` and `ask` rules.

use std::collections::HashMap;

use crate::permissions::{Match, PathUse};
use crate::place::Target;
use crate::search::Filter;
use crate::shell::context::Context;
use crate::shell::expand::{Arg, Value, World};
use crate::shell::flow::{Call, Command, Redirect, without_gnu_prefix};
use crate::shell::programs::files::{Copy, Method, changes_each, is_deleter, rewrites};
use crate::shell::programs::git;
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::readers::{NAME_USERS, TREE_READERS};
use crate::shell::proof::Prover;
use crate::wildcard::any_matches;

const INTERPRETERS: &str = "python* node nodejs bun deno ruby perl php";
pub(super) const PROSE_FLAGS: &str = "--message --title --body --description --notes --exclude --exclude-dir --ignore";
/// With one of these, git prints a file's lines, or tells whether a text is among them.
const GIT_LINE_FLAGS: &str = "--patch* --unified* --binary --check --word-diff* --color-words* --function-context --cc";

/// A folder, and which of the files beneath it are meant.
pub(super) type Listing = (Target, Filter);

/// Where a path leads. One with gaps is placed by what is known of it, as `migrations/$(date +%s).sql` is.
fn locate(context: &Context<'_>, path: &Value, world: &World) -> Target {
    let stretches: Vec<_> = path.stretches().collect();
    let placed = match stretches.as_slice() {
        [start, _, ..] if start.contains('/') => context.locate(&stretches.join("…"), world),
        // As in `$ROOT/db/migrations`. A last name alone says too little.
        ["", rest] if rest.starts_with('/') && rest.matches('/').count() > 1 => {
            let in_project = context.place.project.as_ref().map(|root| root.join(rest.trim_start_matches('/')));
            in_project.filter(|path| path.exists()).map(|path| context.place.target(&path))
        }
        _ => None,
    };
    placed.unwrap_or_else(|| context.guess(path, world))
}

pub(super) fn of_redirects(context: &Context<'_>, command: &Command) -> Vec<PathUse> {
    let used = |redirect: &Redirect| match redirect {
        Redirect::Read { file, .. } | Redirect::Write { file, .. } if !file.text().starts_with("/dev/") => {
            let changes = matches!(redirect, Redirect::Write { .. });
            Some(PathUse::new(locate(context, &file.value, &command.world), changes, None))
        }
        _ => None,
    };
    command.redirects.iter().filter_map(used).collect()
}

pub(super) fn of_call(prover: Prover<'_>, call: Call<'_>) -> Vec<PathUse> {
    let (context, usage) = (prover.context, prover.usage(call));
    let opened = usage.opens.iter().filter_map(|access| access.read_path(context));
    let uses = opened.map(|(target, filter)| PathUse::new(target, false, filter)).collect();
    let mut files = Files { context, world: call.world.clone(), uses };
    if call.name == "git" {
        files.git(call);
    } else if usage.form.is_err() {
        files.changes(call);
        files.reads(call);
    } else if !usage.opens.is_empty() && !call.is(NAME_USERS) {
        // A proof gives up on a name with gaps, as in `cat notes/$name`.
        call.args.iter().filter(|arg| !arg.is_known()).for_each(|arg| files.add_existing(&arg.value, false, None));
    }
    files.uses
}

/// The files whose names a command is sure to print.
pub(super) fn listed(context: &Context<'_>, call: Call<'_>) -> Vec<Listing> {
    let (roots, filter) = match (call.name, call.texts().collect::<Vec<_>>().as_slice()) {
        ("find", _) if !call.has("-exec* -ok* -maxdepth") => match selection(call) {
            (roots, filter, Match::Yes) => (roots, filter),
            _ => return Vec::new(),
        },
        ("git", ["ls-files"] | ["ls-files", "-z"]) => {
            let glob_root = context.guess(&".".into(), call.world).real;
            (vec![".".into()], Filter { obeys_ignore_files: true, glob_root, ..Filter::default() })
        }
        _ => return Vec::new(),
    };
    roots.iter().map(|root| (locate(context, root, call.world), filter.clone())).collect()
}

/// What a call does to the files that it gets straight from such a command, as in `find … | xargs rm`.
pub(super) fn of_listed(call: Call<'_>, listings: &HashMap<usize, Vec<Listing>>) -> Vec<PathUse> {
    let changes = changes_each(call.name) || rewrites(call.name, call.texts());
    let reads = !call.is(NAME_USERS) && !is_deleter(call.name) && !call.is("git");
    let listing = |arg: &Arg| if let [id] = arg.sources.ids() { listings.get(id) } else { None };
    let given = call.args.iter().filter(|arg| !arg.is_known()).filter_map(listing).flatten();
    let kinds = || changes.then_some(true).into_iter().chain(reads.then_some(false));
    given
        .flat_map(|(root, filter)| kinds().map(|changes| PathUse::new(root.clone(), changes, Some(filter.clone()))))
        .collect()
}

/// A `find`'s starting points, the files that it picks there, and whether it picks all of those.
fn selection(call: Call<'_>) -> (Vec<Value>, Filter, Match) {
    let names = if call.has("! -not -o -or") { Vec::new() } else { values(call, "-name") };
    let only_files =
        names.iter().map(|name| if name.text().contains('[') { "*".into() } else { name.text().replace('?', "*") });
    let filter = Filter { only_files: only_files.collect(), ..Filter::default() };
    // Other tests may leave the path out.
    let certainty = if call.has("-path -prune -regex -iname ! -not -empty") { Match::Maybe } else { Match::Yes };
    let mut roots: Vec<_> = call.find_parts().0.iter().map(|root| root.value.clone()).collect();
    roots.extend(roots.is_empty().then(|| ".".into()));
    (roots, filter, certainty)
}

struct Files<'a> {
    context: &'a Context<'a>,
    world: World,
    uses: Vec<PathUse>,
}

/// The value of one of these options, given apart or after `=`.
fn values(call: Call<'_>, options: &str) -> Vec<Value> {
    let value = |(arg, previous): (&Arg, &str)| match arg.text().split_once('=') {
        Some((option, value)) if any_matches(options, option) => Some(arg.value.part(value)),
        _ => any_matches(options, previous).then(|| arg.value.clone()),
    };
    call.with_previous().filter_map(value).collect()
}

impl Files<'_> {
    fn add(&mut self, path: &Value, changes: bool, beneath: Option<Filter>, certainty: Match) {
        self.uses.push(PathUse { target: locate(self.context, path, &self.world), changes, beneath, certainty });
    }

    fn change(&mut self, path: &Value, whole_tree: bool) {
        self.add(path, true, whole_tree.then(Filter::default), Match::Yes);
    }

    /// For a word that is a path only if there is such a file.
    fn add_existing(&mut self, path: &Value, changes: bool, beneath: Option<Filter>) {
        let target = locate(self.context, path, &self.world);
        // Of a name with gaps, only the folder can be looked for.
        let is_in_folder = || path.known().is_none() && target.real.parent().is_some_and(|folder| folder.is_dir());
        if !path.text().is_empty() && (target.real.exists() || (path.text().contains('/') && is_in_folder())) {
            self.uses.push(PathUse::new(target, changes, beneath));
        }
    }

    fn changes(&mut self, call: Call<'_>) {
        let changes = call.changes();
        for path in &changes.deleted {
            self.change(&call.value_of(path), true);
        }
        for path in &changes.written {
            self.change(&call.value_of(path), changes.is_recursive);
        }
        for path in &changes.edited {
            self.add_existing(&call.value_of(path), true, None);
        }
        if let Some(copy) = &changes.copy {
            self.copy(call, copy);
        }
        if call.name == "find" {
            self.find(call);
        }
    }

    fn copy<'c>(&mut self, call: Call<'c>, copy: &Copy<'c>) {
        let destination = call.value_of(copy.destination);
        self.change(&destination, copy.deletes);
        let into_folder = self.context.guess(&destination, &self.world).real.is_dir();
        for source in &copy.sources {
            let (landing, source) = (call.landing(copy, source, into_folder), &call.value_of(source));
            self.change(&landing, false);
            // A folder's entries land among those that are there.
            let origin = self.context.guess(source, &self.world).real;
            let walk = interlock_files::walk(&origin).into_iter().flatten();
            for entry in walk.take_while(|_| (0..16).all(|_| self.context.limits.spend())).collect::<Vec<_>>() {
                let rest = entry.path().strip_prefix(&origin).unwrap_or(entry.path()).to_string_lossy();
                self.change(&Value::join([&landing, &rest.as_ref().into()], "/"), false);
            }
            if copy.removes_sources {
                self.change(source, true);
            }
        }
    }

    fn find(&mut self, call: Call<'_>) {
        let actions: Vec<_> = call
            .with_previous()
            .filter(|(_, before)| any_matches("-exec* -ok*", before))
            .map(|(it, _)| it.text())
            .collect();
        let changes = |program: &&str| {
            changes_each(without_gnu_prefix(program))
                || rewrites(program, call.texts().skip_while(|text| text != program))
        };
        let is_changed = call.has("-delete") || actions.iter().any(changes);
        if !is_changed && actions.iter().all(|program| any_matches(NAME_USERS, program)) {
            return;
        }
        let (roots, filter, certainty) = selection(call);
        roots.iter().for_each(|root| self.add(root, is_changed, Some(filter.clone()), certainty));
    }

    fn reads(&mut self, call: Call<'_>) {
        if call.is(NAME_USERS) || is_deleter(call.name) {
            return;
        }
        let destination = call.changes().copy.and_then(|copy| call.word_of(copy.destination));
        let is_search = call.is("grep egrep fgrep") && call.has_short("rR");
        let beneath = (call.is(TREE_READERS) || is_search).then(Filter::default);
        for (arg, previous) in call.with_previous() {
            let text = arg.text();
            let flag = text.split_once('=').map_or(previous, |(flag, _)| flag);
            if any_matches(PROSE_FLAGS, flag) || destination.is_some_and(|last| std::ptr::eq(last, arg)) {
                continue;
            }
            self.add_existing(&arg.value, false, beneath.clone().filter(|_| previous != "-C"));
            let marks: &[char] = if call.is(INTERPRETERS) { &['=', '@', '\'', '"'] } else { &['=', '@'] };
            for part in text.split(marks).filter(|part| part.len() < text.len()).take(256) {
                self.add_existing(&arg.value.part(part), false, None);
            }
        }
        if call.is("ag ack") && call.operands().len() == 1 {
            self.add(&".".into(), false, beneath, Match::Yes);
        }
        if call.program.text().contains('/') {
            self.add_existing(&call.program.value, false, None);
        }
    }

    fn git(&mut self, call: Call<'_>) {
        let (folders, _, words) = git_subcommand(call.args);
        self.world = self.context.enter(&folders, call.world);
        let Some((subcommand, args)) = words.split_first() else { return };
        let call = Call { args, ..call };
        let cwd = self.world.cwd.as_ref().map_or(&self.context.place.cwd, |cwd| &cwd.real).clone();
        let not_ignored = Filter { obeys_ignore_files: true, glob_root: cwd.clone(), ..Filter::default() };
        let is_summary = call.has("--stat* --numstat --shortstat --name-only --name-status --quiet -s --no-patch");
        let asks_for_lines = call.has_short("puUWLSG") || call.has("-c") || call.has(GIT_LINE_FLAGS);
        let operands = call.operands();
        match subcommand.text() {
            "mv" => {
                if let Some(copy) =
                    git::options("mv", call.texts()).and_then(|options| Copy::of(Method::Move, &options))
                {
                    self.copy(call, &copy);
                }
            }
            "rm" if !call.has("--cached") || call.has("--no-c*") => {
                operands.iter().for_each(|path| self.change(&path.value, true))
            }
            "restore" if call.has("--staged -S") && !call.has("--worktree -W") => {}
            "checkout" if call.has("-b -B") => {}
            "clean" if git::is_dry_clean(call) => {}
            // It removes only what is not tracked.
            "clean" if operands.is_empty() => self.add(&".".into(), true, Some(Filter::default()), Match::Maybe),
            "restore" => operands.iter().for_each(|path| self.change(&path.value, true)),
            "checkout" | "clean" => {
                operands.iter().for_each(|path| self.add_existing(&path.value, true, Some(Filter::default())))
            }
            "log" | "whatchanged" | "reflog" | "diff-tree" | "diff-index" | "diff-files" if !asks_for_lines => {}
            "stash" if !(asks_for_lines && call.has("show list")) => {}
            "status" if !call.has_short("v") && !call.has("--verbose") => {}
            "diff" | "show" if is_summary && !asks_for_lines => {}
            name @ ("grep" | "diff" | "show" | "log" | "whatchanged" | "blame" | "annotate" | "cat-file"
            | "archive" | "reflog" | "diff-tree" | "diff-index" | "diff-files" | "stash" | "status"
            | "format-patch") => {
                let mut names_path = false;
                // A diff holds only the files that changed.
                let certainty = if matches!(name, "grep" | "archive") { Match::Yes } else { Match::Maybe };
                let patterns = usize::from(name == "grep" && !call.has("-e -f"));
                for word in operands.iter().skip(patterns) {
                    if let Some((_, path)) = word.text().rsplit_once(':').filter(|_| {
                        !word.text().starts_with(":!")
                            && !word.text().starts_with(":^")
                            && !word.text().starts_with(":(")
                    }) {
                        let root = self
                            .context
                            .place
                            .work_tree_of(&cwd)
                            .filter(|_| !path.starts_with("./"))
                            .unwrap_or(cwd.clone());
                        self.add(&root.join(path).to_string_lossy().as_ref().into(), false, None, Match::Yes);
                        names_path = true;
                    } else if cwd.join(word.text()).exists() {
                        self.add(&word.value, false, None, Match::Yes);
                        self.add(&word.value, false, Some(not_ignored.clone()), certainty);
                        names_path = true;
                    }
                }
                if !names_path {
                    let root = self.context.place.work_tree_of(&cwd).filter(|_| name != "grep").unwrap_or(cwd);
                    self.add(&root.to_string_lossy().as_ref().into(), false, Some(not_ignored), certainty);
                }
            }
            _ => {}
        }
    }
}
