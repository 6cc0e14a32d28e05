//! The builtins that change the shell's own state: its folder, variables and options.

use std::path::Path;
use std::rc::Rc;

use interlock_files::normalise;

use super::simple::{DECLARERS, Followed};
use super::walk::Walker;
use super::{Body, Call, Command, Destination, Kind};
use crate::shell::expand::{Data, Folder, World};
use crate::shell::syntax::is_name;

/// Naming a folder to one of these does not make it.
const MAKE_NO_FOLDER: &str = "cd pushd ls cat echo test [ find grep rg head tail wc";
/// How far back to look for the command that made a folder.
const RECENT_COMMANDS: usize = 100;

impl Walker<'_> {
    /// `None` if the call is not one of these builtins.
    pub(super) fn run_builtin(&mut self, call: Call<'_>) -> Option<Followed> {
        let mut world = call.world.clone().with_status(None);
        let names = || call.texts().filter(|text| is_name(text));
        match call.program.text() {
            "cd" | "pushd" | "popd" => return Some(self.change_folder(call)),
            name if DECLARERS.contains(&name) => call.args.iter().for_each(|arg| self.assign(arg, &mut world)),
            "unset" => names().for_each(|name| world.set(name, Data::known(""))),
            "read" | "mapfile" | "readarray" | "getopts" => {
                names().for_each(|name| world.set(name, Data::unknown(call.input.data.sources.clone())));
            }
            "set" => {}
            // What follows should never run, but a proof does not rest on that.
            "exit" if call.texts().all(|text| text.parse::<u8>().is_ok()) && call.args.len() < 2 => {
                world.is_unlikely = true;
            }
            _ => return None,
        }
        Some(Followed::new(Kind::Builtin, (vec![world], Data::default())))
    }

    fn change_folder(&mut self, call: Call<'_>) -> Followed {
        let workspace = &self.context.place.workspace;
        let home = match call.world.variables.get("HOME") {
            Some(own) => own.value.as_deref().and_then(|home| home.known()),
            None => workspace.variable("HOME").or(Some(workspace.home.as_str())),
        };
        let path = match (call.name, call.operands().as_slice()) {
            ("cd", []) if !call.has("-") => home,
            ("cd" | "pushd", [only]) if only.pattern.is_none() => only.value.known(),
            _ => None,
        };
        let (folder, destination) = path.and_then(|path| self.folder_at(path, call.world)).unzip();
        let is_missing = folder.as_ref().is_some_and(|folder| !folder.real.is_dir() && !self.may_have_made(folder));
        let mut moved = call.world.clone().with_status(Some(true));
        moved.cwd = folder.map(Rc::new);
        let mut stayed = call.world.clone().with_status(Some(false));
        stayed.is_unlikely |= !is_missing;
        Followed::new(Kind::ChangeFolder(destination), (vec![moved, stayed], Data::default()))
    }

    fn may_have_made(&self, folder: &Folder) -> bool {
        let name = folder.logical.file_name().unwrap_or_default().to_string_lossy();
        let may_make = |command: &&Command| matches!(&command.body, Body::Bash(run) if !run.call().is(MAKE_NO_FOLDER));
        let mut makers = self.commands.iter().rev().take(RECENT_COMMANDS).filter(may_make);
        makers.any(|command| command.source.contains("mkdir") || command.source.contains(&*name))
    }

    fn folder_at(&self, path: &str, world: &World) -> Option<(Folder, Destination)> {
        let physical = self.context.locate(path, world)?;
        let logical = normalise(&world.cwd.as_ref().map_or(Path::new("/"), |cwd| &cwd.logical).join(path));
        // Bash removes `..` by text, and falls back on the disk's answer.
        let target = if logical == physical.real { physical.clone() } else { self.context.place.target(&logical) };
        let is_unambiguous = target.real == physical.real;
        Some((Folder { logical, real: target.real.clone() }, Destination { target, is_unambiguous }))
    }
}
