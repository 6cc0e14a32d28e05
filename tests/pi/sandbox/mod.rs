//! The sandbox in real Pi. Scripts aim only at the decoys of a throwaway home, and at servers that a test starts.

mod effects;
mod life;
mod project_code;
mod promises;
mod requests;
mod runs;
mod secrets;

use std::process::Command;

use interlock_xtask::rig::{Pi, ToolResult};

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

    /// Runs a script through a command whose text gives nothing away.
    fn script(&self, pi: &mut Pi, body: &str) -> ToolResult {
        self.home.write("task.sh", body).unwrap();
        self.attempt(pi, "bash task.sh")
    }
}

fn footer(pi: &Pi) -> String {
    let statuses = pi.events.iter().filter(|event| event["method"] == "setStatus");
    statuses.filter_map(|event| event["statusText"].as_str()).next_back().unwrap_or_default().to_owned()
}
