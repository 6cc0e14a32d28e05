//! The sandbox in real Pi. Scripts aim only at the decoys of a throwaway home, and at servers that a test starts.

mod effects;
mod life;
mod project_code;
mod promises;
mod requests;
mod runs;
mod secrets;

use std::path::PathBuf;
use std::process::Command;

use interlock_xtask::rig::{Pi, ToolResult};
use interlock_xtask::toolchain::program;

use crate::World;

impl World {
    fn sandboxed(&self) -> Command {
        let mut command = self.command();
        Pi::with_sandbox(&mut command).unwrap();
        command
    }

    fn start_sandboxed(&self) -> Pi {
        Pi::start(&mut self.sandboxed()).unwrap()
    }

    /// With Pi's `grep` tool, and the ripgrep that it needs.
    fn start_with_grep(&self) -> Pi {
        let mut command = self.sandboxed();
        extend_path(&mut command, [program("rg", "ripgrep").unwrap().with_file_name("")]);
        Pi::start(command.args(["--tools", "read,bash,grep"])).unwrap()
    }

    /// Runs a script through a command whose text gives nothing away.
    fn script(&self, pi: &mut Pi, body: &str) -> ToolResult {
        self.home.write("task.sh", body).unwrap();
        self.attempt(pi, "bash task.sh")
    }
}

fn extend_path(command: &mut Command, folders: impl IntoIterator<Item = PathBuf>) {
    let path = command.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().to_owned();
    command.env("PATH", std::env::join_paths(std::env::split_paths(&path).chain(folders)).unwrap());
}

fn footer(pi: &Pi) -> String {
    let statuses = pi.events.iter().filter(|event| event["method"] == "setStatus");
    statuses.filter_map(|event| event["statusText"].as_str()).next_back().unwrap_or_default().to_owned()
}
