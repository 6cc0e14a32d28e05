//! What a confined command finds around it, through `interlock sandbox`.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod endings;
mod real_work;
mod shown;
mod simulation;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use interlock_xtask::rig::Home;
use interlock_xtask::toolchain::program;

struct Machine {
    home: Home,
    cwd: PathBuf,
    path: Vec<PathBuf>,
    variables: Vec<(String, OsString)>,
}

impl Machine {
    fn new() -> Self {
        let (home, folder_of) =
            (Home::new().unwrap(), |name, package| program(name, package).unwrap().with_file_name(""));
        let path = vec![folder_of("git", "git"), "/usr/bin".into(), "/bin".into(), folder_of("bwrap", "bubblewrap")];
        Self { cwd: home.project(), home, path, variables: Vec::new() }
    }

    fn write(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            let write = if text.starts_with("#!") {
                Home::write_program(&self.home, name, text)
            } else {
                self.home.write(name, text)
            };
            write.unwrap();
        }
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.to_owned(), value.into()));
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.home.command(words[0]);
        command.args(&words[1..]).current_dir(&self.cwd).env("PATH", std::env::join_paths(&self.path).unwrap());
        command.envs(self.variables.iter().cloned());
        command
    }

    /// What a script that must succeed prints, on both streams.
    #[track_caller]
    fn outside(&self, script: &str) -> String {
        printed(self.command(&["bash", "-ec", script]))
    }

    #[track_caller]
    fn inside(&self, script: &str) -> String {
        let printed = self.told_inside(script);
        printed
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("[Interlock") && !line.starts_with("warning: it runs"))
            .collect()
    }

    /// The same, with the gate's own lines.
    #[track_caller]
    fn told_inside(&self, script: &str) -> String {
        printed(self.command(&[env!("CARGO_BIN_EXE_interlock"), "sandbox", "--", "bash", "-ec", script]))
    }
}

#[track_caller]
fn printed(mut command: Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{:?} failed:\n{text}", command.get_args().last());
    text
}
