//! Finds private data and the gate's own files in code that is handed to an interpreter.

use super::Alarms;
use super::mentions::looks_like_file;
use crate::catalogue::gate::CONFIG_FOLDER;
use crate::shell::expand::{Value, World};
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

const INTERPRETERS: &str = "python* node nodejs bun deno tsx ruby perl php lua awk gawk osascript pwsh powershell";
const ENVIRONMENT_IN_CODE: &[&str] =
    &["os.environ", "process.env", "Bun.env", "Deno.env.toObject", "%ENV", "ENV.to_h", "ENVIRON"];
const MAX_LITERALS: usize = 2_000;

impl Alarms<'_> {
    pub(super) fn scan_inline_code(&mut self, call: Call<'_>, only_reads: bool) {
        if call.is(INTERPRETERS) {
            call.args
                .iter()
                .map(|arg| &arg.value)
                .chain(call.input.data.value.as_deref())
                .for_each(|code| self.scan_code(code, call.world, only_reads));
        }
    }

    /// Inline code reaches files through its string literals, and the environment through a few known names.
    fn scan_code(&mut self, value: &Value, world: &World, only_reads: bool) {
        let code = value.text();
        let words = || code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_dump = |name: &&str| {
            code.match_indices(*name).any(|(at, _)| {
                let after = code.get(at + name.len()..).unwrap_or_default();
                !after.starts_with(['.', '[', '?']) || [".items", ".values"].iter().any(|all| after.starts_with(all))
            })
        };
        let reads_environment = words().any(|word| any_matches("env ENV environ ENVIRON getenv Getenv", word));
        let names_secret = || {
            words().any(|word| {
                word == word.to_uppercase()
                    && (word.contains('_') || self.place.is_withheld_variable(word))
                    && self.place.is_secret_variable(word)
            })
        };
        if ENVIRONMENT_IN_CODE.iter().any(is_dump) || (reads_environment && names_secret()) {
            self.found.name_private("its inline code reads secrets from the environment");
        }
        let filled = || words().filter(|word| !word.is_empty());
        if !only_reads
            && filled().zip(filled().skip(1)).any(|(program, verb)| {
                program == "interlock" && crate::wildcard::any_matches(crate::catalogue::gate::PERSONS_COMMANDS, verb)
            })
        {
            self.note_persons_command();
        }
        let literals = ['\'', '"', '`']
            .into_iter()
            .flat_map(|quote| code.split(quote).skip(1).filter(|text| !text.contains('\n')));
        for literal in literals.take(MAX_LITERALS) {
            // A short literal may be a command, as in `os.system("cat .env")`. A long one is prose.
            let words: Vec<_> = literal.split([' ', '<', '>']).collect();
            for word in words.iter().filter(|word| words.len() <= 4 && word.contains(['.', '/'])) {
                let path = value.part(word);
                let target = self.mentioned(&path, world);
                let is_file = looks_like_file(&path, &target) && (words.len() == 1 || target.real.exists());
                self.place
                    .private(&target)
                    .filter(|_| is_file)
                    .into_iter()
                    .for_each(|why| self.found.name_private(why));
                // As in `Path.home() / ".pi/agent/settings.json"`.
                let is_in_home =
                    word.trim_start_matches('/').split_once('/').is_some_and(|(first, _)| first == CONFIG_FOLDER);
                let in_home = is_in_home.then(|| self.mentioned(&format!("~/{word}").as_str().into(), world));
                in_home.iter().filter_map(|file| self.place.private(file)).for_each(|why| self.found.name_private(why));
                if only_reads {
                    continue;
                }
                self.found.add(|touch| self.place.note_if_gate(&target, false, touch));
                self.note_if_ignore_file(&target);
                in_home.iter().for_each(|file| self.found.add(|touch| self.place.note_if_gate(file, false, touch)));
            }
        }
    }
}
