//! PowerShell is never proven. Its words are still checked for private paths, the gate's files and floors.

use interlock_types::{Privacy, Route};

use super::command::Call;
use super::credentials::is_secret_variable;
use super::expand::Arg;
use super::syntax::MAX_BYTES;
use super::walk::Flow;
use super::world::World;
use super::{Analysis, glob};
use crate::wildcard::any_matches;

const HOME_SPELLINGS: &[&str] = &["$home", "$env:userprofile", "$env:home", "${env:userprofile}", "${home}", "~"];

/// The words of each statement. Quotes group, and brackets and operators separate.
fn statements(text: &str) -> Vec<Vec<String>> {
    let (mut statements, mut words, mut word, mut quote) = (Vec::new(), Vec::new(), String::new(), None);
    let mut chars = text.chars().chain(['\n']);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '`') => word.extend(chars.next().filter(|c| *c != '\n')),
            (Some(_), _) => word.push(c),
            (None, '\'' | '"') => quote = Some(c),
            (None, '#') if word.is_empty() => {
                chars.find(|c| *c == '\n');
                statements.push(std::mem::take(&mut words));
            }
            (None, _) if c.is_whitespace() || ";|&(),<>".contains(c) => {
                words.extend(
                    Some(std::mem::take(&mut word)).filter(|word| !any_matches("{ }", word) && !word.is_empty()),
                );
                if c == '>' && words.last().is_none_or(|last| last != ">") {
                    words.push(">".to_owned());
                }
                if ";|&\n".contains(c) {
                    statements.push(std::mem::take(&mut words));
                }
            }
            (None, _) => word.push(c),
        }
    }
    words.push(word);
    statements.into_iter().chain([words]).collect()
}

impl Analysis<'_> {
    pub(super) fn powershell(&mut self, text: &str, mut world: World) {
        if text.len() > MAX_BYTES {
            return self.lowering.give_up("it is over the limit of 256 KB");
        }
        for words in statements(text) {
            let mut args: Vec<_> = words.iter().flat_map(|word| self.powershell_word(word, &world)).collect();
            args.iter_mut().take(1).for_each(|program| program.text.make_ascii_lowercase());
            let (input, current) = (Flow::default(), world.clone());
            let Some(call) = Call::new(&args, &current, &input).filter(|call| !call.program.text.is_empty()) else {
                continue;
            };
            if call.is("cd sl set-location pushd") {
                world = self.enter(&call.operands(), &world);
            } else if call.is("echo write-host write-output test-path") {
                self.scan_mentions(Call {
                    name: "out-file",
                    args: call.args.split(|arg| arg.text == ">").nth(1).unwrap_or_default(),
                    ..call
                });
            } else {
                // These names mean less in bash, whose scan would pass over their words.
                self.scan_mentions(Call { name: if call.is("type ls") { "get-content" } else { call.name }, ..call });
            }
            self.check_powershell_floors(call);
            self.check_network(call);
            self.doubt("PowerShell is never proven");
            self.conclude(&interlock_types::text::shorten(&words.join(" "), 120), &world, Route::Review, "");
        }
    }

    fn powershell_word(&mut self, word: &str, world: &World) -> Vec<Arg> {
        let lower = word.to_ascii_lowercase();
        let variables = lower
            .split("env:")
            .skip(1)
            .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default());
        if variables.into_iter().any(|name| name.is_empty() || is_secret_variable(name))
            || lower.contains("getenvironmentvariables")
        {
            self.touch.expose(Privacy::Named, "it reads secrets from the environment".to_owned());
        }
        let home = HOME_SPELLINGS.iter().find(|home| {
            lower.strip_prefix(**home).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
        });
        let path = match home {
            Some(home) => format!("{}{}", self.place.workspace.home, word.get(home.len()..).unwrap_or_default()),
            None => word.replace("$env:APPDATA", "/AppData/Roaming").replace("$env:LOCALAPPDATA", "/AppData/Local"),
        };
        let path = if crate::place::is_windows_absolute(&path) { path } else { path.replace('\\', "/") };
        // Unlike bash's, its wildcards match names that start with a dot.
        let (folder, name) = path.rsplit_once('/').map_or(("", path.as_str()), |(folder, name)| (folder, name));
        let dotted = format!("{folder}{}.{}", if folder.is_empty() { "" } else { "/" }, name.trim_start_matches('.'));
        let mut args = vec![Arg::literal(&path)];
        for pattern in [&path, &dotted].into_iter().filter(|_| name != "*") {
            let letters: Vec<_> = pattern.chars().map(|c| (c, c != '[')).collect();
            if glob::is_pattern(&letters) {
                args.extend(self.glob(&letters, world).iter().map(|found| Arg::literal(found)));
            }
        }
        args
    }

    fn check_powershell_floors(&mut self, call: Call<'_>) {
        let has = |flags: &str| call.texts().any(|text| any_matches(flags, &text.to_lowercase()));
        if has("-whatif") {
            return;
        }
        if call.is("format-volume clear-disk") {
            self.floor(call.world, "it erases a disk".to_owned());
        }
        for tree in call
            .operands()
            .into_iter()
            .filter(|_| call.is("remove-item ri rm del erase rd rmdir") && has("-r -re -rec* -rf /s"))
        {
            match self.vital_by_name(tree.text.trim_end_matches('*').as_ref()) {
                Some(what) => self.floor(call.world, format!("it deletes {what} {}", tree.text)),
                None => self.check_wipe(tree, call.world),
            }
        }
    }
}
