//! What a command's redirects read, overwrite and send.

use super::{Alarms, floors};
use crate::shell::flow::{Command, Redirect};
use crate::shell::programs::transfers;

impl Alarms<'_> {
    pub(super) fn scan_redirects(&mut self, command: &Command) {
        let world = &command.world;
        for redirect in &command.redirects {
            match redirect {
                Redirect::Read { file, .. } | Redirect::Write { file, .. } if file.text() == "/dev/null" => {}
                Redirect::Read { file, id, .. } => {
                    self.found.add(|touch| self.place.read(&self.context.guess(&file.value, world), touch));
                    self.secrets.extend(self.secret_in(&file.value, world).map(|secret| (*id, secret)));
                }
                Redirect::Write { file, .. } => {
                    let target = self.context.guess(&file.value, world);
                    self.found.add(|touch| self.place.change(&target, touch));
                    self.note_if_ignore_file(&target);
                    if floors::is_block_device(&target) {
                        self.found.floor(format!("it writes to the block device {}", file.text()));
                    }
                }
                Redirect::Text | Redirect::Copy { .. } => {}
            }
        }
    }

    /// Bash opens a connection for these paths.
    pub(super) fn scan_destination(&mut self, command: &Command) {
        let is_remote = |redirect: &Redirect| {
            let Redirect::Write { file, .. } = redirect else { return false };
            let address = file.text().strip_prefix("/dev/tcp/").or(file.text().strip_prefix("/dev/udp/"));
            address.is_some_and(|address| !transfers::is_loopback(address))
        };
        if let Some(secret) = self.secret_from(&command.output).filter(|_| command.redirects.iter().any(is_remote)) {
            self.sends(&secret);
        }
    }
}
