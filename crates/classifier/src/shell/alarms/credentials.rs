//! Secrets that are in no file: variables, and commands that print a stored credential.

use super::Alarms;
use crate::shell::expand::Lookup;
use crate::shell::flow::{Body, Call, Command};
use crate::shell::programs::secrets::prints_secret;
use crate::shell::syntax::is_name;

impl Alarms<'_> {
    pub(super) fn scan_lookup(&mut self, lookup: &Lookup, call: Option<Call<'_>>) {
        // Testing whether a secret is set does not show it.
        let only_tests = call.is_some_and(|call| call.is("[ [[ test") && call.has("-n -z"));
        match lookup {
            Lookup::Folder(folder) => self.found.add(|touch| self.place.list(folder, touch)),
            Lookup::Variable(name) if self.place.is_secret_variable(name) && !only_tests => {
                self.found.name_private(format!("${name} looks like a secret"));
            }
            Lookup::Variable(_) => {}
        }
    }

    /// After `git add`, a diff of the index shows what is now only in the work tree.
    pub(super) fn follow_staging(&mut self, command: &Command) {
        let Body::Bash(invocation) = &command.body else { return };
        let Some(call) = Some(invocation.call()).filter(|call| call.name == "git") else { return };
        if self.has_staged && self.context.limits.spend() {
            let usage = self.prover.usage(call);
            usage
                .opens
                .iter()
                .for_each(|access| self.found.add(|touch| access.note_after_staging(self.context, touch)));
        }
        self.has_staged |= call.has("add stage");
    }

    pub(super) fn scan_credential_commands(&mut self, call: Call<'_>) {
        let prints_environment = match call.name {
            "printenv" => call.operands().is_empty() || call.texts().any(|name| self.place.is_secret_variable(name)),
            "ps" => {
                call.texts().next().is_some_and(|options| options.contains('e') && !options.starts_with('-'))
                    || call.texts().any(|text| text.contains('e') && text.chars().all(|c| "aeuwx".contains(c)))
                    || call.has_short("E")
            }
            // With a command it is a wrapper, and does not come here.
            "env" => !call.has("-i --help --version"),
            "npm" | "pnpm" => call.texts().eq(["run", "env"]),
            "set" => call.args.is_empty(),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                let names_secret = call.texts().any(|text| is_name(text) && self.place.is_secret_variable(text));
                (call.operands().is_empty() || (call.has_short("p") && names_secret)) && !call.has_short("fF")
            }
            _ => false,
        };
        if prints_environment {
            self.found.name_private("it prints the environment");
        } else if prints_secret(call) {
            self.found.name_private("it prints a stored credential");
        }
    }
}
