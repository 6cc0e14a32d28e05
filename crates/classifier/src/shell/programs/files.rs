//! The files that a program deletes, writes, copies or moves. To add a program, add an entry with an example.

use self::Role::{Compresses, Copies, Deletes, Outputs, Writes};
use super::options::Options;
use super::rsync;
use crate::shell::expand::{Arg, Value};
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

/// What one command does to the files that it names. Each path is a piece of one of its words.
#[derive(Default)]
pub(in crate::shell) struct Changes<'w> {
    pub(in crate::shell) deleted: Vec<&'w str>,
    /// Made or changed.
    pub(in crate::shell) written: Vec<&'w str>,
    /// Those of `written` whose content is lost.
    pub(in crate::shell) replaced: Vec<&'w str>,
    /// Words that are changed in place if they name a file.
    pub(in crate::shell) edited: Vec<&'w str>,
    pub(in crate::shell) copy: Option<Copy<'w>>,
    /// Whether it reaches all that is in a folder that it deletes, writes or copies.
    pub(in crate::shell) is_recursive: bool,
    /// Whether an option may do more than is told here.
    pub(in crate::shell) has_unknown: bool,
}

/// A copy, move, link or sync.
pub(in crate::shell) struct Copy<'w> {
    pub(in crate::shell) method: Method,
    pub(in crate::shell) sources: Vec<&'w str>,
    pub(in crate::shell) destination: &'w str,
    pub(in crate::shell) placement: Placement,
    /// Whether a file that is in the way is lost.
    pub(in crate::shell) replaces: bool,
    /// Whether what the source lacks is deleted.
    pub(in crate::shell) deletes: bool,
    pub(in crate::shell) removes_sources: bool,
    pub(in crate::shell) selection: Selection,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::shell) enum Method {
    /// Writes through a link, and merges folders.
    Copy,
    /// Replaces the entry itself.
    Move,
    Link,
    Install,
    Sync,
}

/// Where a source goes if the destination is a folder.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::shell) enum Placement {
    Onto,
    ByName,
    ByPath,
}

/// How many of the files a sync's rules let through.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::shell) enum Selection {
    All,
    /// Perhaps nearly all.
    Filtered,
    /// Only those that are listed.
    Listed,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Deletes,
    Writes,
    Copies(Method),
    /// Replaces each file with its packed or unpacked form.
    Compresses,
    /// Writes what its option `to` names.
    Outputs,
}

struct Entry {
    programs: &'static str,
    role: Role,
    /// As [`Options::parse`] takes them. All that need a value are listed.
    options: &'static str,
}

const fn entry(programs: &'static str, role: Role, options: &'static str) -> Entry {
    Entry { programs, role, options }
}

#[rustfmt::skip]
const ENTRIES: &[Entry] = &[
    entry("rm srm", Deletes, "r|R|recursive f|force d|dir v|verbose"),
    entry("shred", Deletes, "n|iterations= s|size= random-source="),
    entry("unlink rimraf del-cli trash trash-put rmtrash remove-item ri del rd", Deletes, "trash-dir="),
    entry("cp", Copies(Method::Copy), "t|target-directory= T|no-target-directory S|suffix= f|force i|interactive n|no-clobber \
        u|update v|verbose r|R|recursive a|archive p|preserve P|no-dereference L|dereference s|symbolic-link l|link b|backup d \
        parents ?no-preserve= ?sparse="),
    entry("mv", Copies(Method::Move), "t|target-directory= T|no-target-directory S|suffix= f|force i|interactive n|no-clobber \
        u|update v|verbose b|backup"),
    entry("ln", Copies(Method::Link), "t|target-directory= T|no-target-directory S|suffix= f|force i|interactive \
        n|no-dereference v|verbose r|relative s|symbolic b|backup L|logical P|physical"),
    entry("install", Copies(Method::Install), "t|target-directory= T|no-target-directory S|suffix= m|mode= o|owner= g|group= D c \
        C|compare v|verbose p|preserve-timestamps s|strip b|backup d|directory ?strip-program="),
    entry("scp", Copies(Method::Copy), "r|recursive p q v C c= D= F= i= J= l= o= P= S= X="),
    entry("copy-item", Copies(Method::Copy), ""),
    entry("move-item", Copies(Method::Move), ""),
    entry("tee", Writes, "a|append i|ignore-interrupts p"),
    entry("truncate", Writes, "s|size= r|reference= c|no-create o|io-blocks"),
    entry("touch", Writes, "d|date= r|reference= t= time="),
    entry("mkdir", Writes, "m|mode="),
    entry("chmod chgrp chattr", Writes, "R|recursive reference="),
    entry("chown", Writes, "R|recursive reference= from="),
    entry("rmdir sponge patch ed ex vi vim nano dos2unix unix2dos set-content add-content out-file new-item", Writes, ""),
    entry("gzip gunzip bzip2 bunzip2 xz unxz", Compresses, "c|stdout|to-stdout l|list t|test S|suffix="),
    entry("sort", Outputs, "o|output|to= t|field-separator= k|key= T|temporary-directory= S|buffer-size= batch-size= \
        compress-program= files0-from= parallel= random-source= sort="),
    entry("curl", Outputs, "o|output|to= H|header= d|data= F|form= X|request= u|user= A|user-agent= w|write-out= b|cookie= x|proxy="),
    entry("wget", Outputs, "O|output-document|to= o|output-file= U|user-agent= P|directory-prefix="),
];

/// What other programs most often call the file that they write.
const OUTPUT_OPTIONS: &str = "-o --output --out --outfile --out-file";
const REWRITING_OPTIONS: &str = "--write --fix --in-place* --inplace";
/// Programs, and the letter with which they write their result back.
const REWRITERS: &[(&str, char)] =
    &[("sed perl ruby yq awk gawk clang-format", 'i'), ("gofmt goimports prettier shfmt", 'w')];
/// These do so unless they are told to check.
const FORMATTERS: &str = "black isort rustfmt stylua";
/// These delete a folder with no option for it, and keep no copy.
const WIPERS: &str = "rimraf del-cli";

fn role(program: &str) -> Option<Role> {
    ENTRIES.iter().find(|entry| any_matches(entry.programs, program)).map(|entry| entry.role)
}

pub(in crate::shell) fn is_deleter(program: &str) -> bool {
    role(program) == Some(Deletes)
}

/// Whether it changes each file that it is handed, as by `xargs`.
pub(in crate::shell) fn changes_each(program: &str) -> bool {
    matches!(role(program), Some(Deletes | Writes | Compresses | Copies(Method::Move)))
}

/// Whether its operands are files, even those that don't exist yet.
pub(in crate::shell) fn takes_files(program: &str) -> bool {
    role(program).is_some_and(|role| role != Outputs)
}

/// Whether its options make it write its result back to the files that it is given.
pub(in crate::shell) fn rewrites<'w>(program: &str, mut words: impl Iterator<Item = &'w str>) -> bool {
    let letter = REWRITERS.iter().find(|(names, _)| any_matches(names, program)).map(|(_, letter)| *letter);
    let is_cluster = |word: &str| word.starts_with('-') && !word.starts_with("--");
    words.any(|word| {
        any_matches(REWRITING_OPTIONS, word) || letter.is_some_and(|it| is_cluster(word) && word.contains(it))
    })
}

impl<'w> Changes<'w> {
    pub(in crate::shell) fn of(program: &str, words: impl Iterator<Item = &'w str> + Clone) -> Self {
        if program == "rsync" {
            return rsync::changes(words);
        }
        let Some(entry) = ENTRIES.iter().find(|entry| any_matches(entry.programs, program)) else {
            return Self::of_unlisted(program, words);
        };
        let parse = if program == "curl" { Options::parse_unabbreviated } else { Options::parse };
        let options = parse(words, entry.options);
        let operands = options.operands.clone();
        let mut changes = Self { is_recursive: options.has("recursive archive"), ..Self::default() };
        match entry.role {
            Deletes => {
                changes.is_recursive |= any_matches(WIPERS, program);
                changes.deleted = operands;
            }
            Writes => {
                let only_grows = options.value("size").is_some_and(|size| size.starts_with(['+', '>', '%']));
                if (program == "tee" && !options.has("append")) || (program == "truncate" && !only_grows) {
                    changes.replaced.clone_from(&operands);
                }
                changes.written = operands;
                changes.has_unknown = options.has_unknown;
            }
            Copies(Method::Install) if options.has("directory") => changes.written = operands,
            Copies(method) => {
                changes.copy = Copy::of(method, &options);
                changes.has_unknown = options.has_unknown;
            }
            Compresses if options.has("stdout list test") => {}
            Compresses => changes.edited = operands,
            Outputs => {
                changes.replaced = options.each("to").flatten().collect();
                changes.written.clone_from(&changes.replaced);
            }
        }
        changes
    }

    fn of_unlisted(program: &str, words: impl Iterator<Item = &'w str> + Clone) -> Self {
        let values = |options: &'static str| {
            words.clone().zip([""].into_iter().chain(words.clone())).filter_map(move |(word, before)| {
                match word.split_once('=') {
                    Some((option, value)) if any_matches(options, option) => Some(value),
                    _ => any_matches(options, before).then_some(word),
                }
            })
        };
        let extracts = || {
            let is_cluster = |word: &str| word.starts_with('-') && !word.starts_with("--");
            words.clone().any(|word| any_matches("x* --extract", word) || (is_cluster(word) && word.contains('x')))
        };
        let mut changes = Self::default();
        match program {
            "dd" | "dcfldd" => {
                changes.replaced = words.clone().filter_map(|word| word.strip_prefix("of=")).collect();
                changes.written.clone_from(&changes.replaced);
            }
            "tar" if extracts() => changes.written = values("-C --directory").collect(),
            "unzip" => changes.written = values("-d").collect(),
            "grep" | "egrep" | "fgrep" | "rg" | "find" | "ls" | "test" | "[" => {}
            _ => changes.written = values(OUTPUT_OPTIONS).collect(),
        }
        let only_checks = words.clone().any(|word| any_matches("--check* --diff --dry-run -c -l", word));
        let formats = any_matches(FORMATTERS, program) || (program == "ruff" && words.clone().next() == Some("format"));
        if rewrites(program, words.clone()) || (formats && !only_checks) {
            changes.edited = words.filter(|word| !word.starts_with('-')).collect();
        }
        changes
    }
}

impl<'w> Copy<'w> {
    pub(in crate::shell) fn of(method: Method, options: &Options<'w>) -> Option<Self> {
        let (destination, sources) = match (options.value("target-directory"), options.operands.as_slice()) {
            (Some(folder), sources) => (folder, sources),
            (None, only @ [_]) if method == Method::Link => (".", only),
            (None, [sources @ .., last]) => (*last, sources),
            (None, []) => return None,
        };
        let keeps_backup = options.has("backup") && !matches!(options.value("backup"), Some("none" | "off"));
        let gives_way = match method {
            Method::Link => !options.has("force"),
            _ => options.has("no-clobber") && !options.has("force update"),
        };
        let placement = match () {
            () if options.has("no-target-directory") => Placement::Onto,
            () if options.has("parents") => Placement::ByPath,
            () => Placement::ByName,
        };
        Some(Self {
            method,
            sources: sources.to_vec(),
            destination,
            placement,
            replaces: !keeps_backup && !gives_way,
            deletes: false,
            removes_sources: method == Method::Move,
            selection: Selection::All,
        })
    }

    /// The path under the destination, if that is a folder, at which a source lands. `None` for the destination itself.
    pub(in crate::shell) fn landing(&self, source: &'w str) -> Option<&'w str> {
        let is_sync = self.method == Method::Sync;
        let source = source.split_once(':').filter(|_| is_sync && is_remote(source)).map_or(source, |(_, path)| path);
        let path = match self.placement {
            Placement::Onto => return None,
            // To rsync, a trailing slash stands for the folder's content.
            Placement::ByName if is_sync => source.rsplit('/').next()?,
            Placement::ByName => source.trim_end_matches('/').rsplit('/').next()?,
            Placement::ByPath => source.split_once("/./").filter(|_| is_sync).map_or(source, |(_, kept)| kept),
        };
        Some(path.trim_matches('/')).filter(|path| !path.split('/').all(|part| matches!(part, "" | "." | "..")))
    }
}

/// Whether a path is written as `HOST:PATH`.
pub(in crate::shell) fn is_remote(path: &str) -> bool {
    path.split('/').next().is_some_and(|start| start.contains(':'))
}

impl<'c> Call<'c> {
    pub(in crate::shell) fn changes(&self) -> Changes<'c> {
        Changes::of(self.name, self.texts())
    }

    /// Where a source of its copy lands, given whether the destination is a folder.
    pub(in crate::shell) fn landing(&self, copy: &Copy<'c>, source: &'c str, into_folder: bool) -> Value {
        let destination = self.value_of(copy.destination);
        match copy.landing(source).filter(|_| into_folder) {
            Some(path) => Value::join([&destination, &self.value_of(path)], "/"),
            None => destination,
        }
    }

    /// The folders that it deletes with all that is in them.
    pub(in crate::shell) fn deleted_trees(&self) -> Vec<Arg> {
        let removes_each = || {
            let mut action = self.texts().skip_while(|text| !text.starts_with("-exec"));
            action.nth(1).is_some_and(|program| program.ends_with("rm"))
        };
        // Git Bash doubles the slash of a switch.
        let has_switch =
            |names| self.texts().any(|text| any_matches(names, &text.replace("//", "/").to_ascii_lowercase()));
        let is_dry_run = || self.has("-n --dry-run") && !self.has("-n=* --dry-run=*");
        match self.name {
            _ if self.texts().take_while(|text| *text != "--").any(|text| any_matches("--help --version", text)) => {
                Vec::new()
            }
            "find" if (self.has("-delete") || removes_each()) && self.finds_everything() && !self.has("-maxdepth") => {
                let roots = self.find_parts().0;
                if roots.is_empty() { vec![Arg::literal(".")] } else { roots.to_vec() }
            }
            "robocopy" | "Robocopy" if has_switch("/mir /purge") && !has_switch("/l") => {
                self.args.iter().skip(1).take(1).cloned().collect()
            }
            "rclone" if self.has("sync purge") && !is_dry_run() && !self.has("--include* --filter* --files-from*") => {
                // A word after a flag may be that flag's value.
                let plain = self.with_previous().filter(|(arg, before)| {
                    !arg.text().starts_with('-') && (!before.starts_with('-') || before.contains('='))
                });
                let is_last = |folder: &&Arg| self.operands().last().is_some_and(|last| std::ptr::eq(*last, *folder));
                plain.map(|(arg, _)| arg).filter(is_last).cloned().collect()
            }
            _ => self.wiped_by(&self.changes()),
        }
    }

    fn wiped_by(&self, changes: &Changes<'c>) -> Vec<Arg> {
        let deleted = changes.deleted.iter().filter(|_| changes.is_recursive);
        let mut trees: Vec<_> = deleted.filter_map(|path| self.word_of(path)).cloned().collect();
        if let Some(copy) = changes.copy.as_ref().filter(|copy| copy.deletes && copy.selection != Selection::Listed) {
            // A glob's matches are copied one by one, which leaves their neighbours alone.
            let is_glob =
                |source: &str| source.ends_with('*') || self.word_of(source).is_some_and(|it| it.pattern.is_some());
            let whole = copy.sources.iter().filter(|source| !is_glob(source));
            trees.extend(whole.map(|source| self.landing(copy, source, true).into()));
        }
        trees
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn options_take_a_value_just_when_the_real_program_says_so() {
    for name in "rm shred cp mv ln install tee truncate touch mkdir chmod chown sort".split(' ') {
        let known = ENTRIES.iter().find(|entry| any_matches(entry.programs, name)).unwrap().options;
        super::options::check_against_help(name.as_ref(), "requires an argument", |words| Options::parse(words, known));
    }
}
