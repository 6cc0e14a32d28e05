//! The files that a copy, a move, a redirect or a sync would replace.

use std::path::{Path, PathBuf};

use super::fact::UNKNOWN_OPTION;
use super::survey::{CUT_SHORT, Selection};
use super::{Fact, Gatherer, listed};
use crate::shell::programs::options::Options;

pub(super) const PROGRAMS: &str = "mv cp install ln tee truncate rsync dd gmv gcp curl wget sort";

const COPY: &str = "t|target-directory= T|no-target-directory S|suffix= f|force i|interactive n|no-clobber u|update \
    v|verbose r|R|recursive a|archive p|preserve P|no-dereference L|dereference s|symbolic l|link b|backup d parents";
const INSTALL: &str = "t|target-directory= T|no-target-directory S|suffix= m|mode= o|owner= g|group= D c C|compare \
    v|verbose p|preserve-timestamps s|strip b|backup d|directory";
const RSYNC: &str = "a|archive r|recursive v|verbose z|compress h|human-readable q|quiet c|checksum u|update l|links \
    p|perms t|times g|group o|owner D H|hard-links A|acls X|xattrs P progress partial stats i|itemize-changes \
    n|dry-run delete|del|delete-before|delete-during|delete-after|delete-delay delete-excluded force ignore-existing \
    e|rsh= exclude= include= f|filter= exclude-from= include-from= chmod= chown= bwlimit= timeout= info= port=";
/// The option that names a program's output, under the common name `to`, and others whose value could be taken for it.
const OUTPUT_OPTIONS: &[(&str, &str)] = &[
    ("curl", "o|output|to= H|header= d|data= F|form= X|request= u|user= A|user-agent= w|write-out= b|cookie= x|proxy="),
    ("wget", "O|output-document|to= o|output-file= U|user-agent= P|directory-prefix="),
    ("sort", "o|output|to= t|field-separator= k|key= T|temporary-directory="),
];

impl Gatherer<'_> {
    pub(super) fn overwrite(self, program: &str, words: &[String]) -> Vec<Fact> {
        let words = words.iter().map(String::as_str);
        let program = program.strip_prefix('g').unwrap_or(program);
        if let Some((_, known)) = OUTPUT_OPTIONS.iter().find(|(name, _)| *name == program) {
            return self
                .overwritten(Options::parse(words, known).each("to").flatten().map(|path| self.real(path)).collect());
        }
        let options = Options::parse(
            words,
            match program {
                "tee" => "a|append i|ignore-interrupts p",
                "truncate" => "s|size= r|reference= c|no-create o|io-blocks",
                "install" => INSTALL,
                "rsync" => RSYNC,
                _ => COPY,
            },
        );
        let operands = options.operands.iter();
        let facts = match program {
            "tee" if options.has("append") => Vec::new(),
            "truncate" if options.value("size").is_some_and(|size| size.starts_with(['+', '>', '%'])) => Vec::new(),
            "tee" | "truncate" => self.overwritten(operands.map(|path| self.real(path)).collect()),
            "dd" => self.overwritten(operands.filter_map(|word| Some(self.real(word.strip_prefix("of=")?))).collect()),
            "rsync" if options.has("dry-run") => Vec::new(),
            "rsync" => self.sync(&options),
            "ln" if !options.has("force") => Vec::new(),
            "cp" | "mv" if options.has("no-clobber") && !options.has("force update") => Vec::new(),
            _ if options.has("backup directory") && !matches!(options.value("backup"), Some("none" | "off")) => {
                Vec::new()
            }
            _ => self.copy(program, &options),
        };
        facts.into_iter().map(|fact| fact.doubted(options.has_unknown.then_some(UNKNOWN_OPTION))).collect()
    }

    /// Says nothing of files that hold nothing yet.
    pub(super) fn overwritten(self, mut files: Vec<PathBuf>) -> Vec<Fact> {
        files.retain(|file| file.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0));
        files.sort();
        files.dedup();
        let names = listed(files.iter().map(|file| self.place.show(file)));
        self.survey(&format!("overwrites {names}"), &files, Selection::ALL)
    }

    pub(super) fn copy(self, program: &str, options: &Options<'_>) -> Vec<Fact> {
        let (destination, sources) = match (options.value("t"), options.operands.as_slice()) {
            (Some(folder), sources) => (folder, sources),
            (None, [_]) if program == "ln" => (".", options.operands.as_slice()),
            (None, [sources @ .., last]) => (*last, sources),
            (None, []) => return Vec::new(),
        };
        let goes_inside = self.real(destination).is_dir() && !options.has("T");
        let (mut files, mut is_whole) = (Vec::new(), true);
        for source in sources {
            // Only `cp` writes through a link, and only `cp` merges folders.
            let name =
                source.trim_end_matches('/').rsplit('/').next().filter(|_| !options.has("parents")).unwrap_or(source);
            let landing = if goes_inside { format!("{destination}/{name}") } else { destination.to_owned() };
            match program {
                _ if self.is_late() => is_whole = false,
                "cp" if options.has("r a") => is_whole &= self.landings(source, &self.real(landing), &mut files),
                "cp" => files.push(self.real(landing)),
                _ => files.push(self.entry(&landing)),
            }
        }
        self.overwritten(files).into_iter().map(|fact| fact.doubted((!is_whole).then_some(CUT_SHORT))).collect()
    }

    /// Adds where each file of `source` lands in a copy at `landing`, and tells whether those were all.
    fn landings(self, source: &str, landing: &Path, files: &mut Vec<PathBuf>) -> bool {
        let source = self.real(source);
        if !source.is_dir() || !landing.is_dir() {
            files.push(landing.to_owned());
            return true;
        }
        self.walk(std::slice::from_ref(&source), |file| {
            let copy = file.strip_prefix(&source).map(|rest| landing.join(rest));
            files.extend(copy.ok().filter(|copy| copy.exists()).map(|copy| self.real(copy)));
            true
        })
    }

    fn sync(self, options: &Options<'_>) -> Vec<Fact> {
        let is_remote = |path: &str| path.split('/').next().is_some_and(|start| start.contains(':'));
        let [sources @ .., destination] = options.operands.as_slice() else { return Vec::new() };
        let deletes = options.has("delete delete-excluded");
        let verb = if deletes { "may delete or overwrite" } else { "may overwrite" };
        if is_remote(destination) && !sources.is_empty() {
            return vec![Fact::unmeasured(format!("{verb} files in {destination}"), "they are on another machine")];
        }
        let folder = self.real(destination);
        let landing = |source: &str| match source.rsplit(['/', ':']).next() {
            Some(name) if folder.is_dir() && !matches!(name, "" | "." | "..") => self.real(folder.join(name)),
            _ => folder.clone(),
        };
        let is_filtered = options.has("exclude include filter exclude-from include-from update ignore-existing");
        let (mut facts, mut replaced, mut is_whole) = (Vec::new(), Vec::new(), true);
        for source in sources.iter().take_while(|_| !self.is_late()) {
            let (origin, landing) = (self.real(source), landing(source));
            let name = self.place.show(&landing);
            if !landing.exists() {
                continue;
            }
            if is_remote(source) || !origin.exists() || (deletes && (is_filtered || sources.len() > 1)) {
                let bounds = self.survey(&format!("{verb} what is in {name}, at most"), &[landing], Selection::ALL);
                facts.extend(bounds.into_iter().map(|fact| fact.at_most(true)));
            } else if deletes && origin.is_dir() {
                // Each file there is either replaced by the source's or deleted for want of one.
                facts.extend(self.survey(
                    &format!("deletes or overwrites what is in {name}"),
                    &[landing],
                    Selection::ALL,
                ));
            } else if !options.has("ignore-existing") {
                is_whole &= self.landings(source, &landing, &mut replaced);
            }
        }
        facts.extend(self.overwritten(replaced));
        facts.into_iter().map(|fact| fact.doubted((!is_whole || self.is_late()).then_some(CUT_SHORT))).collect()
    }
}
