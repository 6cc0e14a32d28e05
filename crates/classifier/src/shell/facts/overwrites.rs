//! The files that a copy, a move, a redirect or a sync would replace.

use std::path::{Path, PathBuf};

use super::fact::UNKNOWN_OPTION;
use super::survey::{CUT_SHORT, Selection};
use super::{Fact, Gatherer, listed};
use crate::shell::programs::files::{self, Changes, Copy, Method, is_remote};

impl Gatherer<'_> {
    pub(super) fn overwrite(self, program: &str, words: &[String]) -> Vec<Fact> {
        let changes = Changes::of(program, words.iter().map(String::as_str));
        let facts = match &changes.copy {
            Some(copy) if copy.method == Method::Sync => self.sync(copy),
            Some(copy) => self.copy(copy, changes.is_recursive),
            None => self.overwritten(changes.replaced.iter().map(|path| self.real(path)).collect()),
        };
        facts.into_iter().map(|fact| fact.doubted(changes.has_unknown.then_some(UNKNOWN_OPTION))).collect()
    }

    /// Says nothing of files that hold nothing yet.
    pub(super) fn overwritten(self, mut files: Vec<PathBuf>) -> Vec<Fact> {
        files.retain(|file| file.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0));
        files.sort();
        files.dedup();
        let names = listed(files.iter().map(|file| self.place.show(file)));
        self.survey(&format!("overwrites {names}"), &files, Selection::ALL)
    }

    pub(super) fn copy(self, copy: &Copy<'_>, is_recursive: bool) -> Vec<Fact> {
        let (mut files, mut is_whole) = (Vec::new(), true);
        for source in copy.sources.iter().filter(|_| copy.replaces) {
            let landing = self.landing(copy, source);
            match copy.method {
                _ if self.is_late() => is_whole = false,
                Method::Copy if is_recursive => is_whole &= self.landings(source, &self.real(landing), &mut files),
                Method::Copy => files.push(self.real(landing)),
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

    fn landing<'w>(self, copy: &Copy<'w>, source: &'w str) -> String {
        let path = copy.landing(source).filter(|_| self.real(copy.destination).is_dir());
        path.map_or_else(|| copy.destination.to_owned(), |path| format!("{}/{path}", copy.destination))
    }

    fn sync(self, copy: &Copy<'_>) -> Vec<Fact> {
        let Copy { sources, destination, deletes, replaces, .. } = copy;
        let (deletes, is_filtered) = (*deletes, copy.selection != files::Selection::All);
        if !deletes && !replaces {
            return Vec::new();
        }
        let verb = if deletes { "may delete or overwrite" } else { "may overwrite" };
        if is_remote(destination) {
            return vec![Fact::unmeasured(format!("{verb} files in {destination}"), "they are on another machine")];
        }
        let (mut facts, mut replaced, mut is_whole) = (Vec::new(), Vec::new(), true);
        for source in sources.iter().take_while(|_| !self.is_late()) {
            let (origin, landing) = (self.real(source), self.real(self.landing(copy, source)));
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
            } else if *replaces {
                is_whole &= self.landings(source, &landing, &mut replaced);
            }
        }
        facts.extend(self.overwritten(replaced));
        facts.into_iter().map(|fact| fact.doubted((!is_whole || self.is_late()).then_some(CUT_SHORT))).collect()
    }
}
