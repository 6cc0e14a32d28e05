//! The builtins that change the shell's own state: its folder, variables and options.

use std::path::Path;
use std::rc::Rc;

use interlock_types::{Privacy, Route};

use super::Analysis;
use super::command::{Call, assigned_name};
use super::environment::{is_harmless_variable, steers_programs};
use super::expand::Arg;
use super::syntax::is_name;
use super::world::{Data, Folder, World};
use crate::resolve::normalise;

impl Analysis<'_> {
    /// `None` if the call is not one of these builtins.
    pub(super) fn run_builtin(&mut self, call: Call<'_>) -> Option<Vec<World>> {
        let mut world = call.world.clone().with_status(None);
        let names = || call.texts().filter(|text| is_name(text));
        match call.program.text.as_str() {
            "cd" | "pushd" | "popd" => return Some(self.change_folder(call)),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                if call.name != "export"
                    || call.args.is_empty()
                    || call.texts().any(|text| assigned_name(text).is_none())
                {
                    self.doubt(format!("this form of {} is not proven", call.name));
                }
                let prints = call.operands().is_empty()
                    || (call.has_short("p") && names().any(super::credentials::is_secret_variable));
                if prints && !call.has_short("fF") {
                    self.touch.expose(Privacy::Named, "it prints the environment".to_owned());
                }
                call.args.iter().for_each(|arg| self.assign(arg, &mut world));
            }
            "unset" | "read" | "mapfile" | "readarray" | "getopts" => {
                self.doubt(format!("{} changes variables", call.name));
                let value = match call.name {
                    "unset" => Data::known(""),
                    _ => Data { text: None, secret: call.input.data.secret.clone() },
                };
                names().for_each(|name| world.set(name, value.clone()));
            }
            "set" => self.set_options(call),
            "exit" if call.texts().all(|text| text.parse::<u8>().is_ok()) && call.args.len() < 2 => {
                // What follows should never run, but a proof does not rest on that.
                world.is_unlikely = true;
            }
            _ => return None,
        }
        self.check_builtin(call.name);
        Some(vec![world])
    }

    fn check_builtin(&mut self, name: &str) {
        if let Err(why) = self.rules.environment.check_function(self.place, name) {
            self.doubt(why);
        }
    }

    pub(super) fn assign(&mut self, assignment: &Arg, world: &mut World) {
        let Some((name, appends)) = assigned_name(&assignment.text) else { return };
        let value = assignment.text.split_once('=').map(|(_, value)| value).unwrap_or_default();
        // The host's prefix is the person's own, like the rest of their environment.
        let is_harmless = if self.in_prefix { !steers_programs(name) } else { is_harmless_variable(name, value) };
        if !is_harmless || !assignment.is_known() {
            self.doubt(format!("it sets the variable {name}"));
            self.mention(&Arg::literal(value), world, false);
        }
        self.has_assigned |= !self.in_prefix;
        world.set(name, Data { text: (!appends).then(|| value.into()), secret: assignment.secret.clone() });
    }

    /// Only options that make a script stop sooner are harmless.
    fn set_options(&mut self, call: Call<'_>) {
        if call.args.is_empty() {
            self.touch.expose(Privacy::Named, "it prints the environment".to_owned());
        }
        let mut words = call.texts();
        while let Some(word) = words.next() {
            let letters = word.strip_prefix('-').unwrap_or_default();
            let plain = letters.strip_suffix('o').filter(|_| words.next() == Some("pipefail")).unwrap_or(letters);
            if letters.is_empty() || !plain.chars().all(|letter| "eu".contains(letter)) {
                self.doubt("it changes a shell option");
            }
        }
    }

    fn change_folder(&mut self, call: Call<'_>) -> Vec<World> {
        self.check_builtin("cd");
        if call.name != "cd" || !matches!(call.args, [only] if !only.text.starts_with('-') && !only.text.is_empty()) {
            self.doubt("only a plain cd to one folder is proven");
        }
        let path = match (call.name, call.operands().as_slice()) {
            ("cd", []) if !call.has("-") => self.variable("HOME", call.world).text.map(|home| home.to_string()),
            ("cd" | "pushd", [only]) if only.pattern.is_none() => Some(only.text.clone()),
            _ => None,
        };
        let folder = path.and_then(|path| self.folder_at(&path, call.world));
        let is_missing = folder.as_ref().is_some_and(|folder| !folder.real.is_dir() && !self.may_have_made(folder));
        if folder.is_none() {
            self.doubt("it moves to a folder that is not known");
        }
        let mut moved = call.world.clone().with_status(Some(true));
        moved.cwd = folder.map(Rc::new);
        let mut stayed = call.world.clone().with_status(Some(false));
        stayed.is_unlikely |= !is_missing;
        vec![moved, stayed]
    }

    fn may_have_made(&self, folder: &Folder) -> bool {
        let name = folder.logical.file_name().unwrap_or_default().to_string_lossy();
        let mut unproven = self.reading.parts.iter().filter(|part| part.route != Route::Proven);
        unproven.any(|part| part.text.contains("mkdir") || part.text.contains(&*name))
    }

    fn folder_at(&mut self, path: &str, world: &World) -> Option<Folder> {
        let is_searched =
            !["/", "./", "../"].iter().any(|start| path.starts_with(start)) && path != "." && path != "..";
        if is_searched && self.place.workspace.variable("CDPATH").is_some() {
            self.doubt("CDPATH is set, so cd may go elsewhere");
        }
        let physical = self.locate(path, world)?;
        let logical = normalise(&world.cwd.as_ref().map_or(Path::new("/"), |cwd| &cwd.logical).join(path));
        // Bash removes `..` by text, and falls back on the disk's answer.
        let target = if logical == physical.real { physical.clone() } else { self.place.target(&logical) };
        if target.real != physical.real {
            self.doubt("its cd passes .. after a link");
        }
        self.place.note_if_outside(&target, &mut self.touch);
        Some(Folder { logical, real: target.real })
    }
}
