//! Notices when a command may change the gate itself, or an ignore file.

use super::Alarms;
use crate::catalogue::{folded, gate, is_ignore_file};
use crate::place::Target;
use crate::shell::expand::Value;
use crate::shell::flow::Call;
use crate::shell::programs::files::Copy;
use crate::wildcard::any_matches;

impl Alarms<'_> {
    pub(super) fn check_change(&mut self, target: &Target, whole_tree: bool) {
        self.note_if_ignore_file(target);
        // Any command is given `.` or `~` now and then, but a folder such as `.pi` only on purpose.
        let is_own_folder = gate::FOLDERS.iter().any(|folder| target.real.ends_with(folder));
        self.found.add(|touch| self.place.note_if_gate(target, whole_tree || is_own_folder, touch));
    }

    pub(super) fn note_if_ignore_file(&mut self, target: &Target) {
        self.may_write_ignore_file |= target.names().any(|name| is_ignore_file(&folded(name)));
    }

    /// A copy into a folder replaces the entry of the same name there.
    pub(super) fn check_copy<'c>(&mut self, call: Call<'c>, copy: &Copy<'c>) {
        for source in &copy.sources {
            let mut landing = call.landing(copy, source, true);
            if copy.landing(source).is_none() {
                // The source's content may hold any name.
                landing = Value::join([&landing, &gate::CONFIG_FOLDER.into()], "/");
            }
            let target = self.context.guess(&landing, call.world);
            self.found.add(|touch| self.place.note_if_gate(&target, true, touch));
        }
    }

    /// An undo rewrites files unreviewed, and may take back what the person did. The others change the gate's settings.
    fn check_persons_command(&mut self, call: Call<'_>) {
        let edits_rules = || call.has("add remove import") || call.args.iter().any(|arg| arg.value.exact().is_err());
        let is_persons =
            |verb: &str| any_matches(gate::PERSONS_COMMANDS, verb) && (verb != "permissions" || edits_rules());
        let is_gate = |path: &str| {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
            any_matches("interlock interlock.exe pi-interlock", &name)
        };
        let is_linked = || {
            let path = call.program.value.known().filter(|path| path.contains('/'));
            let target = path.and_then(|path| self.context.locate(path, call.world));
            target.is_some_and(|target| is_gate(&target.real.to_string_lossy()))
        };
        let may_run = match call.operands().first() {
            Some(first) if is_gate(call.program.text()) => is_persons(first.text()) || !first.is_known(),
            Some(first) if is_persons(first.text()) => !call.program.is_known() || is_linked(),
            // A wrapper that is in no table, such as `mise exec`.
            _ => {
                !call.is("echo printf")
                    && call.with_previous().any(|(arg, before)| is_persons(arg.text()) && is_gate(before))
            }
        };
        let is_view = |text: &str| any_matches("--list --diff --help -h", text);
        let only_shows = call.texts().any(is_view)
            && call.args.iter().all(|arg| arg.value.exact().is_ok_and(|text| is_view(text) || !text.starts_with('-')));
        if may_run && !only_shows {
            self.note_persons_command();
        }
    }

    pub(super) fn note_persons_command(&mut self) {
        self.found.add(|touch| {
            touch.changes_gate =
                Some("it may run the gate's undo or change its settings, which is for the person".to_owned())
        });
    }

    pub(super) fn check_removal(&mut self, call: Call<'_>) {
        self.check_persons_command(call);
        let removes =
            |remover: &gate::Remover| call.is(remover.programs) && remover.words.iter().all(|words| call.has(words));
        if gate::REMOVERS.iter().any(removes) {
            self.found.add(|touch| touch.changes_gate = Some("it may remove or replace the gate".to_owned()));
        }
    }
}
