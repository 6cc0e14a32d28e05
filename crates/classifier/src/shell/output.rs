//! Follows what a command prints into a substitution or a pipe. No proof rests on this.

use std::path::Path;

use super::Analysis;
use super::command::Call;
use super::expand::UNKNOWN;
use super::world::Data;

impl Analysis<'_> {
    /// What a command prints, as far as that is known, and any private file that may be in it.
    pub(super) fn output(&mut self, call: Call<'_>) -> Data {
        let words = || call.texts().skip_while(|text| matches!(*text, "-n" | "-e" | "-E"));
        let only = || match call.operands().as_slice() {
            [first, rest @ ..] if first.is_known() && rest.iter().all(|other| other.pattern.is_some()) => Some(*first),
            _ => None,
        };
        let text = match call.name {
            "echo" => Some(words().collect::<Vec<_>>().join(" ").into()),
            "printf" => Some(
                words()
                    .skip(usize::from(call.args.len() > 1))
                    .collect::<Vec<_>>()
                    .join("\n")
                    .replace("\\n", "\n")
                    .into(),
            ),
            "cat" if call.args.is_empty() => call.input.data.text.clone(),
            "pwd" => call.world.cwd.as_ref().map(|cwd| cwd.logical.to_string_lossy().into()),
            "dirname" => only().and_then(|path| {
                Some(Path::new(&path.text).parent()?.to_str().filter(|parent| !parent.is_empty()).unwrap_or(".").into())
            }),
            "realpath" => only().and_then(|path| Some(self.locate(&path.text, call.world)?.real.to_str()?.into())),
            "ls" if call.args.is_empty() => self.vital_folder_of("*", call.world).map(Into::into),
            "ls" => only().and_then(|path| self.vital_folder_of(path.pattern.as_ref()?, call.world)).map(Into::into),
            "find" if !call.has("-maxdepth -exec* -printf") => {
                let found = call.found().into_iter().map(|path| path.text);
                let telling = found.filter(|path| path.contains(UNKNOWN) || self.is_vital(path, call.world));
                Some(telling.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()).map(Into::into)
            }
            _ => None,
        };
        let passed_on = call.args.iter().find_map(|arg| arg.secret.clone()).or_else(|| call.input.data.secret.clone());
        let secret = passed_on.or_else(|| self.secret_printed(call)).filter(|_| !call.is("wc *sum cksum md5"));
        Data { text, secret }
    }
}
