//! `jq` filters, which can read the environment and load modules.

use interlock_types::Privacy;

use super::{Proof, READS, after_program};
use crate::shell::command::Call;
use crate::shell::flags::Parsed;
use crate::shell::{Analysis, Doubt};

impl Analysis<'_> {
    pub(super) fn prove_jq(&mut self, parsed: &Parsed<'_>, call: Call<'_>) -> Proof {
        let (filter, files) = after_program(parsed, "")?;
        files.iter().for_each(|file| self.read_file(file, call.world));
        filter.map_or(Ok(()), |filter| self.check_jq_filter(&filter.text)).and(READS)
    }

    /// Words in strings count too, since a string can hold a filter.
    pub(super) fn check_jq_filter(&mut self, filter: &str) -> Result<(), Doubt> {
        let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
        let uses = |word: &str| {
            filter
                .match_indices(word)
                .filter_map(|(at, _)| Some((filter.get(..at)?, filter.get(at + word.len()..)?)))
                .any(|(before, after)| {
                    let is_field = before.ends_with('.') && !before.ends_with("..");
                    let is_whole_string = before.ends_with('"') && after.starts_with('"');
                    !(before.ends_with(is_letter) || after.starts_with(is_letter) || is_field || is_whole_string)
                })
        };
        if uses("env") || uses("ENV") {
            self.touch.expose(Privacy::Named, "its filter reads the environment".to_owned());
        }
        match ["import", "include", "modulemeta"].into_iter().find(|word| uses(word)) {
            Some(word) => Err(format!("its filter uses {word}, which loads other files")),
            None => Ok(()),
        }
    }
}
