//! The programs that `PATH` finds in the project, where a confined command may have put them.

use std::path::Path;

use super::leads::{Action, Lead};
use super::{Fact, Gatherer};
use crate::shell::context::Context;
use crate::shell::flow::{Body, Command, Kind};
use crate::shell::proof::Verdict;

const BUILTINS: &str = "echo printf true false : test [ [[ pwd command type builtin eval exec source . trap wait kill";
const MAX_PROGRAMS: usize = 64;

/// One for each program that is named without a folder, in the commands that are not proven.
pub(super) fn leads(context: &Context<'_>, commands: &[Command], verdicts: &[Verdict]) -> Vec<Lead> {
    let mut leads = Vec::new();
    for (command, _) in commands.iter().zip(verdicts).filter(|(_, verdict)| verdict.is_err()) {
        let Body::Bash(invocation) = &command.body else { continue };
        for run in invocation.all().into_iter().filter(|run| matches!(run.kind, Kind::Program | Kind::Wrapper { .. })) {
            let call = run.call();
            if call.program.text().contains('/') || call.is(BUILTINS) || leads.len() == MAX_PROGRAMS {
                continue;
            }
            let own = run.world.variables.get("PATH").and_then(|path| path.value.as_deref());
            let action =
                Action::Program { name: call.program.text().to_owned(), path: own.map(|path| path.text().to_owned()) };
            let cwd = run.world.cwd.as_ref().map_or(&context.place.cwd, |cwd| &cwd.real).clone();
            let lead = Lead { action, cwd, doubt: None };
            if !leads.contains(&lead) {
                leads.push(lead);
            }
        }
    }
    leads
}

impl Gatherer<'_> {
    /// `own_path` is the command's own `PATH`. What is not known of it is taken for the inherited one.
    pub(super) fn program(self, name: &str, own_path: Option<&str>) -> Option<Fact> {
        let place = self.place;
        let folders = own_path.into_iter().chain(place.workspace.variable("PATH")).flat_map(std::env::split_paths);
        let folders =
            folders.map(|folder| folder.strip_prefix("~").map_or(folder.clone(), |rest| place.home.join(rest)));
        let file = folders.map(|folder| self.cwd.join(folder).join(name)).find(|file| can_run(file))?;
        let entry = self.real(file.parent()?).join(name);
        let inside = [entry, self.real(&file)].into_iter().find(|path| place.contains(path))?;
        let shown = place.show(&inside);
        Some(Fact::note(format!(
            "PATH finds {name} inside the project, at {shown}, which an earlier command may have written"
        )))
    }
}

fn can_run(file: &Path) -> bool {
    let Ok(found) = file.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&found.permissions()) & 0o111 == 0 {
        return false;
    }
    found.is_file()
}
