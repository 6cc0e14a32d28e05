//! The floor for sending a private file's content to the network. Using a key to authenticate is not that.

use std::rc::Rc;

use super::Alarms;
use crate::shell::flow::Call;
use crate::shell::programs::transfers::{
    BODY_FLAGS, CREDENTIAL_FLAGS, FILE_FLAGS, LOCAL_FLAGS, STREAMS, UPLOADS, long_form, stays_on_this_machine,
};
use crate::wildcard::any_matches;

impl Alarms<'_> {
    pub(super) fn sends(&mut self, secret: &str) {
        self.found.floor(format!("it sends the content of {secret} to the network"));
    }

    pub(super) fn check_network(&mut self, call: Call<'_>) {
        self.note_packed_folders(call);
        if stays_on_this_machine(call) {
            return;
        }
        if call.input.is_pipe && (call.is(STREAMS) || (call.is("curl") && call.has("- -T- *@-"))) {
            let folders = std::mem::take(&mut self.packed);
            self.send_folders(folders);
        }
        let sent = match call.name {
            "curl" | "wget" => self.sent_over_http(call),
            _ => {
                let streamed = self
                    .secret_from(&call.input.data.sources)
                    .filter(|_| call.is(STREAMS) || (call.name == "gh" && call.has("gist")));
                streamed.or_else(|| self.uploaded(call))
            }
        };
        sent.into_iter().for_each(|secret| self.sends(&secret));
    }

    fn uploaded(&mut self, call: Call<'_>) -> Option<Rc<str>> {
        let (_, remote) = UPLOADS.iter().find(|(names, words)| call.is(names) && call.has(words))?;
        let operands =
            call.with_previous().filter(|(arg, flag)| !arg.text().starts_with('-') && !any_matches(LOCAL_FLAGS, flag));
        let operands: Vec<_> = operands.map(|(arg, _)| arg).collect();
        // A copy sends only if its last operand is the remote one.
        let is_copy = call.is("scp rsync rclone aws gsutil gcloud");
        if is_copy && !operands.last().is_some_and(|last| any_matches(remote, last.text())) {
            return None;
        }
        let mut sources = operands.into_iter().filter(|arg| !(is_copy && any_matches(remote, arg.text())));
        if is_copy {
            let folders = self.folders_among(sources.clone(), call, call.world);
            self.send_folders(folders);
        }
        sources.find_map(|arg| {
            self.secret_in(&arg.value.part(arg.text().rsplit('@').next().unwrap_or_default()), call.world)
        })
    }

    fn sent_over_http(&mut self, call: Call<'_>) -> Option<Rc<str>> {
        let mut args = call.args.iter();
        while let Some(arg) = args.next() {
            let (flag, attached) = long_form(call.name, arg.text());
            let takes_value = [BODY_FLAGS, FILE_FLAGS, CREDENTIAL_FLAGS].iter().any(|flags| any_matches(flags, flag));
            let (holder, value) = match attached {
                None if takes_value => args.next().map(|next| (next, next.text()))?,
                _ => (arg, attached.unwrap_or(arg.text())),
            };
            let file = match () {
                () if any_matches(CREDENTIAL_FLAGS, flag) => continue,
                () if any_matches(FILE_FLAGS, flag) => Some(value),
                () if any_matches(BODY_FLAGS, flag) && flag != "--data-raw" => {
                    value.split_once(['@', '<']).map(|(_, file)| file)
                }
                () => None,
            };
            // `?api_key=$KEY` and `"password": "$PASSWORD"` log in.
            let label = holder
                .value
                .part(value)
                .stretches()
                .next()
                .unwrap_or_default()
                .trim_end_matches(['=', ':', '"', ' '])
                .to_lowercase();
            let logs_in = any_matches("*key *token *secret *password", &label);
            let sent = match file {
                Some("-" | "." | "/dev/stdin") => self.secret_from(&call.input.data.sources),
                Some(file) => self.secret_in(&holder.value.part(file), call.world),
                None => None,
            };
            if let Some(secret) = sent.or(self.secret_from(&holder.sources).filter(|_| !logs_in)) {
                return Some(secret);
            }
        }
        None
    }
}
