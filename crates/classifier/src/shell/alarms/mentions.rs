//! Finds private data and the gate's own files in the words of a program that the tables do not cover.

use std::rc::Rc;

use super::Alarms;
use crate::place::Target;
use crate::search::Filter;
use crate::shell::expand::{Arg, Value, World};
use crate::shell::flow::Call;
use crate::shell::programs::files::{self, Method, Placement};
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::readers::{FOUND_FILE_PRINTERS, PRINTERS, VIEWERS, only_reads};
use crate::wildcard::any_matches;

const PROSE_FLAGS: &str = "-m -am --message --title --body --description --notes --subject --comment --reason --grep";
/// Flags whose value is a name that the program leaves alone.
const EXCLUDING_FLAGS: &str = "--exclude --exclude-dir --ignore --ignore-pattern";

/// How a program is likely to use a word that could be a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// It is a file, even if there is no such file yet.
    File,
    Unknown,
    /// It is a file whose content is not read.
    NameOnly,
}

/// The paths that an argument may hold: `--file=x`, `@x`, `-Tx`, `x:y` and `file://x`.
fn candidates(value: &Value) -> Vec<Value> {
    let text = value.text();
    if text.len() > 4_096 || (text.contains("://") && !text.contains("file://")) {
        return Vec::new();
    }
    let attached = text.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|rest| rest.get(1..));
    // Go's way to name the packages under a folder.
    let text = text.strip_suffix("/...").unwrap_or(text);
    let whole = Some(text).filter(|text| !text.starts_with('-')).or(attached);
    let parts =
        text.split(['=', ':', ',', ';']).filter(|part| part.len() < text.len() && !text.contains(char::is_whitespace));
    let mut found: Vec<_> =
        whole.into_iter().chain(parts.take(16)).map(|part| part.trim_start_matches(['@', '<'])).collect();
    found.retain(|part| !part.is_empty() && !part.starts_with('-'));
    found.dedup();
    found.into_iter().map(|path| value.part(path)).collect()
}

impl Alarms<'_> {
    pub(super) fn scan_mentions(&mut self, call: Call<'_>) {
        self.scan_credential_commands(call);
        self.check_removal(call);
        if call.is("echo printf mkdir test [ [[ which type ls stat du") {
            return;
        }
        let (folders, _, git_words) = git_subcommand(call.args);
        let world = if call.name == "git" { self.context.enter(&folders, call.world) } else { call.world.clone() };
        let only_names = call.name == "git"
            && git_words.first().is_some_and(|word| any_matches("rm check-ignore status ls-files reset", word.text()));
        let used_as = match () {
            () if only_names => Use::NameOnly,
            () if files::takes_files(call.name) || call.is(VIEWERS) => Use::File,
            () => Use::Unknown,
        };
        let only_reads = only_reads(call);
        let changes = call.changes();
        let copy = changes.copy.as_ref();
        // A plain copy changes only its destination.
        let copied_to = copy.filter(|copy| {
            call.name == "cp" && copy.method == Method::Copy && !call.has_short("ls") && !call.has("--*")
        });
        let copied_to = copied_to.and_then(|copy| call.word_of(copy.destination));
        let whole_tree = !changes.deleted.is_empty()
            || copy.is_some_and(|copy| copy.method == Method::Move)
            || call.is("rmdir chmod chown chattr");
        for (arg, previous) in call.with_previous() {
            let flag = arg
                .text()
                .split_once('=')
                .map_or(previous, |(flag, _)| if flag.starts_with('-') { flag } else { previous });
            let is_pattern = match call.name {
                "find" => any_matches("-*name -*path -*regex", previous),
                "awk" | "gawk" => previous.is_empty() && arg.text().starts_with('/'),
                _ => false,
            };
            // `-m` is a message to git, and a mode or a module elsewhere, where it may also take no value.
            let is_prose = any_matches(PROSE_FLAGS, flag) && (call.name == "git" || flag.starts_with("--"));
            if is_prose || is_pattern || any_matches(EXCLUDING_FLAGS, flag) {
                continue;
            }
            let targets = self.mention(&arg.value, &world, used_as);
            if !only_reads && copied_to.is_none_or(|last| std::ptr::eq(last, arg)) {
                // What lands in a folder is checked by itself.
                let receives =
                    copy.filter(|it| it.placement != Placement::Onto).and_then(|it| call.word_of(it.destination));
                let receives =
                    |target: &Target| receives.is_some_and(|last| std::ptr::eq(last, arg)) && target.real.is_dir();
                targets.iter().for_each(|target| self.check_change(target, whole_tree && !receives(target)));
            }
        }
        if let Some(copy) = &changes.copy {
            self.check_copy(call, copy);
        }
        self.scan_inline_code(call, only_reads);
    }

    /// Notes the private paths in one argument, and returns every path that it may hold.
    pub(super) fn mention(&mut self, word: &Value, world: &World, used_as: Use) -> Vec<Target> {
        let mut targets = Vec::new();
        for path in candidates(word) {
            let target = self.mentioned(&path, world);
            let is_read =
                |_: &String| used_as == Use::File || (used_as == Use::Unknown && looks_like_file(&path, &target));
            if let Some(why) = self.place.private(&target).filter(is_read) {
                self.found.name_private(why);
            }
            // `/pattern/` is no path, and neither is a word that names nothing.
            let has_folder = || target.real.parent().is_some_and(|parent| parent.parent().is_some() && parent.exists());
            if !target.in_project && (has_folder() || target.real.exists()) {
                self.found.add(|touch| self.place.note_if_outside(&target, touch));
            }
            targets.push(target);
        }
        targets
    }

    /// Many programs expand `~` themselves.
    pub(super) fn mentioned(&self, path: &Value, world: &World) -> Target {
        match path.text().strip_prefix("~/").or(path.text().strip_prefix("~\\")) {
            Some(rest) => {
                let home = self.place.workspace.home.as_str().into();
                self.context.guess(&Value::join([&home, &path.part(rest)], "/"), world)
            }
            None => self.context.guess(path, world),
        }
    }

    /// Notes what a `find` would hand to `printer`, if that prints files.
    pub(super) fn find_reaches(&mut self, call: Call<'_>, printer: &str) {
        if !any_matches(FOUND_FILE_PRINTERS, printer) {
            return;
        }
        let (roots, expression) = call.find_parts();
        let names = expression
            .iter()
            .zip(expression.iter().skip(1))
            .filter(|(test, _)| test.text() == "-name" || test.text() == "-iname");
        let is_plain = !call.has("! -not -prune");
        let only_files = names.filter(|_| is_plain).map(|(_, name)| name.text().replace('?', "*")).collect();
        let filter = Filter { only_files, ..Filter::default() };
        for root in roots.iter().chain(roots.is_empty().then_some(&Arg::literal("."))) {
            match root.value.known().and_then(|root| self.context.locate(root, call.world)) {
                Some(root) => self.found.add(|touch| self.context.search(&root, &filter, touch)),
                None => drop(self.mention(&root.value, call.world, Use::File)),
            }
        }
    }

    /// The private file that an argument names, unless it is one that people share.
    pub(super) fn secret_in(&self, word: &Value, world: &World) -> Option<Rc<str>> {
        candidates(word).iter().find_map(|text| {
            let target = self.mentioned(text, world);
            let name = target.real.file_name()?.to_string_lossy().to_lowercase();
            let is_shared =
                any_matches("*.pub known_hosts* authorized_keys *cert*.pem *public*.pem *chain*.pem ca.pem", &name);
            self.place.private(&target).filter(|_| !is_shared && looks_like_file(text, &target))?;
            Some(self.place.show(&target.real).into())
        })
    }

    /// The private file that a command prints.
    pub(super) fn secret_printed(&self, call: Call<'_>) -> Option<Rc<str>> {
        (self.found.names_private() && call.is(PRINTERS)).then_some(())?;
        call.args
            .iter()
            .filter(|arg| !arg.text().starts_with("--exclude"))
            .find_map(|arg| self.secret_in(&arg.value, call.world))
    }
}

/// Tells `.env` and `~/.aws/credentials` from words such as `secrets`, `process.env` and `.api.key`.
pub(super) fn looks_like_file(path: &Value, target: &Target) -> bool {
    let text = path.text();
    let is_dot_file =
        text.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with(".env")) || text.contains(".ssh");
    let is_rooted = text.starts_with(['/', '~'])
        || (path.known().is_none() && path.stretches().next() == Some(""))
        || text.starts_with("./")
        || text.starts_with("../")
        || text.contains('\\');
    target.real.symlink_metadata().is_ok() || (!text.contains(char::is_whitespace) && (is_dot_file || is_rooted))
}
