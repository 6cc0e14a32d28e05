//! Version queries, which are harmless only while the project has no say in what runs.

use std::path::Path;

use super::Reader;
use crate::git::read_small;
use crate::search_paths::settings_in;
use crate::shell::flow::Call;
use crate::shell::proof::programs::{Launcher, VERSION_MANAGERS};
use crate::shell::proof::{Ground, Proof, Verdict};

fn chooses_code(file: &Path, texts: &str) -> bool {
    let holds_one = |content: String| texts.split_whitespace().any(|text| content.contains(text));
    file.symlink_metadata().is_ok() && (texts.is_empty() || read_small(file).is_none_or(holds_one))
}

impl Reader<'_> {
    pub(super) fn prove_version(&self, launcher: &Launcher, call: Call<'_>) -> Verdict {
        let (place, name) = (self.place, call.name);
        if !call.args.is_empty() {
            return Err(format!("with more words, {name} may do more than print its version").into());
        }
        let is_set = |variable: &&str| place.workspace.variable(variable).is_some();
        if let Some(variable) = launcher.variables.split_whitespace().find(is_set) {
            return Err(format!("{variable} is set, and may make {name} load other code").into());
        }
        let cwd = call.world.cwd.as_ref().filter(|cwd| place.contains(&cwd.real));
        let cwd = cwd.ok_or("it does not run in the project")?;
        // A shim that is a script looks upwards from `$PWD`, as it is spelled.
        let spelled = cwd.logical.ancestors().filter(|_| cwd.logical != cwd.real);
        for folder in cwd.real.ancestors().chain(spelled).filter(|folder| place.target(folder).in_project) {
            let listed = launcher.files.iter().chain(VERSION_MANAGERS).flat_map(|(names, texts)| {
                names.split_whitespace().map(|name| folder.join(name)).filter(|file| chooses_code(file, texts))
            });
            // Even a plain version counts, since the shim would fetch and run it.
            if let Some(file) = listed.chain(settings_in(folder)).next() {
                return Err(format!("{} may choose the code that runs as {name}", place.show(&file)).into());
            }
        }
        // The package managers are scripts that look for node on `PATH`.
        if matches!(name, "npm" | "pnpm" | "yarn") {
            self.rules.environment.check_program(place, "node", call.world)?;
        }
        Ok(Proof(Ground::PrintsVersion))
    }
}
