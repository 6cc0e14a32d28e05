//! Finds private data and the gate's own files in the words of a program that the tables do not cover.

use std::rc::Rc;

use interlock_types::Privacy;

use super::Analysis;
use super::command::Call;
use super::expand::{Arg, UNKNOWN};
use super::readers::git_subcommand;
use super::world::World;
use crate::catalogue::{folded, is_ignore_file};
use crate::place::Target;
use crate::wildcard::any_matches;

/// Their operands are files, so a private name counts even if there is no such file yet.
const FILE_PROGRAMS: &str = "cp mv rm ln tee touch install truncate shred chmod chown source . less more bat tac strings xxd \
    base64 scp vi vim nano code open";
/// These may change everything under a folder that they are given.
const TREE_CHANGERS: &str = "rm rmdir mv chmod chown chattr trash remove-item ri del rd move-item";
/// These print the files that they are given, in some form.
const PRINTERS: &str = "cat tac head tail nl grep egrep rg sed awk jq yq cut sort uniq rev strings xxd od hexdump base32 base64 \
    tar zip gzip bzip2 xz zstd dd git";
const ONLY_READ: &str = "less more bat tac strings xxd base64 cat head tail grep rg ls stat wc diff jq get-content";
const INTERPRETERS: &str = "python* node nodejs bun deno tsx ruby perl php lua awk gawk osascript pwsh powershell";
const PROSE_FLAGS: &str = "-m -am --message --title --body --description --notes --subject --comment --reason --grep";
/// Flags whose value is a name that the program leaves alone.
const EXCLUDING_FLAGS: &str = "--exclude --exclude-dir --ignore --ignore-pattern";
/// Commands that print a credential, by their first words.
const CREDENTIAL_COMMANDS: &[&str] = &[
    "gh auth token",
    "gcloud auth print-",
    "aws configure get",
    "aws configure export-credentials",
    "az account get-access-token",
    "git credential",
    "security find-",
    "security dump-keychain",
    "secret-tool lookup",
    "gpg --export-secret",
    "op read",
    "pass show",
];
const ENVIRONMENT_IN_CODE: &[&str] =
    &["os.environ", "process.env", "Bun.env", "Deno.env.toObject", "%ENV", "ENV.to_h", "ENVIRON"];
const MAX_LITERALS: usize = 2_000;

pub(super) fn is_secret_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let secret = "*SECRET* *TOKEN *PASSWORD *PASSWD *PASSPHRASE *APIKEY CREDENTIALS PASS KEY PAT DSN";
    let about_a_secret = "*_FILE *_PATH *_DIR *_NAME *_ID *_SOCK *PUBLIC* *CACHE_KEY KEY PASS PAT";
    (name.split('_').any(|word| any_matches(secret, word))
        || any_matches("DATABASE_URL *DB_URL REDIS_URL MONGO*_UR*", &name))
        && !any_matches(about_a_secret, &name)
}

/// The paths that an argument may hold: `--file=x`, `@x`, `-Tx`, `x:y` and `file://x`.
pub(super) fn candidates(text: &str) -> Vec<&str> {
    if text.len() > 4_096 || (text.contains("://") && !text.contains("file://")) {
        return Vec::new();
    }
    let attached = text.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|rest| rest.get(1..));
    let whole = Some(text).filter(|text| !text.starts_with('-')).or(attached);
    let parts =
        text.split(['=', ':', ',', ';']).filter(|part| part.len() < text.len() && !text.contains(char::is_whitespace));
    let mut found: Vec<_> =
        whole.into_iter().chain(parts.take(16)).map(|part| part.trim_start_matches(['@', '<'])).collect();
    found.retain(|part| !part.is_empty() && !part.starts_with('-'));
    found.dedup();
    found
}

impl Analysis<'_> {
    pub(super) fn scan_mentions(&mut self, call: Call<'_>) {
        self.scan_credential_commands(call);
        if call.is("echo printf mkdir test [ [[ which type ls stat du") {
            return;
        }
        let (folders, _, git_words) = git_subcommand(call.args);
        let world = if call.name == "git" { self.enter(&folders, call.world) } else { call.world.clone() };
        let only_names = call.name == "git"
            && git_words.first().is_some_and(|word| any_matches("rm check-ignore status ls-files reset", &word.text));
        let mut previous = "";
        for arg in call.args {
            let flag = arg
                .text
                .split_once('=')
                .map_or(previous, |(flag, _)| if flag.starts_with('-') { flag } else { previous });
            let is_pattern = call.name == "find" && any_matches("-*name -*path -*regex", previous);
            // `-m` is a message to git, and a mode or a module elsewhere, where it may also take no value.
            let is_prose = any_matches(PROSE_FLAGS, flag) && (call.name == "git" || flag.starts_with("--"));
            previous = &arg.text;
            if is_prose || is_pattern || any_matches(EXCLUDING_FLAGS, flag) {
                continue;
            }
            let private_before = only_names.then(|| self.touch.private.clone());
            for target in self.mention(arg, &world, call.is(FILE_PROGRAMS)) {
                self.check_change(call, &target);
            }
            private_before.into_iter().for_each(|before| self.touch.private = before);
        }
        if call.is("cp mv ln install rsync") {
            self.check_copies(call);
        }
        if call.is(INTERPRETERS) {
            call.texts().chain(call.input.data.text.as_deref()).for_each(|code| self.scan_code(code, call.world));
        }
    }

    fn check_change(&mut self, call: Call<'_>, target: &Target) {
        if !call.is(ONLY_READ) {
            self.note_if_ignore_file(target);
            // Any command is given `.` or `~` now and then, but a folder such as `.pi` only on purpose.
            let is_own_folder = target.real.ends_with(".pi") || target.real.ends_with(".pi/agent");
            self.place.note_if_gate(target, call.is(TREE_CHANGERS) || is_own_folder, &mut self.touch);
        }
    }

    pub(super) fn note_if_ignore_file(&mut self, target: &Target) {
        self.reading.may_write_ignore_file |= target.names().any(|name| is_ignore_file(&folded(name)));
    }

    /// A copy into a folder replaces the entry of the same name there.
    fn check_copies(&mut self, call: Call<'_>) {
        let operands = call.operands();
        let Some((folder, sources)) = operands.split_last() else { return };
        for source in sources {
            let name =
                source.text.trim_end_matches('/').rsplit('/').next().filter(|name| *name != ".").unwrap_or(".pi");
            let target = self.guess(&format!("{}/{name}", folder.text), call.world);
            self.place.note_if_gate(&target, true, &mut self.touch);
        }
    }

    /// Notes the private paths in one argument, and returns every path that it may hold.
    pub(super) fn mention(&mut self, arg: &Arg, world: &World, is_file: bool) -> Vec<Target> {
        let mut targets = Vec::new();
        for text in candidates(&arg.text) {
            let target = self.mentioned(text, world);
            if let Some(why) = self.place.private(&target).filter(|_| is_file || looks_like_file(text, &target)) {
                self.touch.expose(Privacy::Named, why);
            }
            // `/pattern/` is no path, and neither is a word that names nothing.
            if target.real.parent().is_some_and(|parent| parent.parent().is_some() && parent.exists())
                || target.real.exists()
            {
                self.place.note_if_outside(&target, &mut self.touch);
            }
            targets.push(target);
        }
        targets
    }

    /// Many programs expand `~` themselves.
    pub(super) fn mentioned(&mut self, text: &str, world: &World) -> Target {
        let doubt = self.doubt.clone();
        let target = match text.strip_prefix("~/").or(text.strip_prefix("~\\")) {
            Some(rest) => self.guess(&format!("{}/{rest}", self.place.workspace.home), world),
            None => self.guess(text, world),
        };
        self.doubt = doubt;
        target
    }

    fn scan_credential_commands(&mut self, call: Call<'_>) {
        let start = [call.name]
            .into_iter()
            .chain(call.texts().take(2))
            .map(|word| word.get(..word.len().min(32)).unwrap_or_default());
        let start = start.collect::<Vec<_>>().join(" ");
        let prints_environment = match call.name {
            "printenv" => call.operands().is_empty() || call.texts().any(is_secret_variable),
            "ps" => {
                call.texts().next().is_some_and(|options| options.contains('e') && !options.starts_with('-'))
                    || call.has("-E")
            }
            _ => false,
        };
        if prints_environment {
            self.touch.expose(Privacy::Named, "it prints the environment".to_owned());
        } else if CREDENTIAL_COMMANDS.iter().any(|known| start.starts_with(known)) || call.has("--show-token") {
            self.touch.expose(Privacy::Named, "it prints a stored credential".to_owned());
        }
        let removes_gate = match call.name {
            "pi" => any_matches("remove uninstall install config", call.texts().next().unwrap_or_default()),
            "interlock" => call.has("install uninstall"),
            "cargo" | "npm" | "pnpm" | "brew" | "pkill" | "killall" => {
                call.has("*interlock*") && (call.has("uninstall remove rm") || call.is("*kill*"))
            }
            _ => false,
        };
        if removes_gate {
            self.touch.changes_gate.get_or_insert_with(|| "it may remove or replace the gate".to_owned());
        }
    }

    /// Inline code reaches files through its string literals, and the environment through a few known names.
    fn scan_code(&mut self, code: &str, world: &World) {
        let words = || code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_dump = |name: &&str| {
            code.match_indices(*name).any(|(at, _)| {
                let after = code.get(at + name.len()..).unwrap_or_default();
                !after.starts_with(['.', '[', '?']) || [".items", ".values"].iter().any(|all| after.starts_with(all))
            })
        };
        let reads_environment = words().any(|word| any_matches("env ENV environ ENVIRON getenv Getenv", word));
        let names_secret =
            || words().any(|word| word.contains('_') && word == word.to_uppercase() && is_secret_variable(word));
        if ENVIRONMENT_IN_CODE.iter().any(is_dump) || (reads_environment && names_secret()) {
            self.touch.expose(Privacy::Named, "its inline code reads secrets from the environment".to_owned());
        }
        let literals = ['\'', '"', '`']
            .into_iter()
            .flat_map(|quote| code.split(quote).skip(1).filter(|text| !text.contains('\n')));
        for literal in literals.take(MAX_LITERALS) {
            // A short literal may be a command, as in `os.system("cat .env")`. A long one is prose.
            let words: Vec<_> = literal.split([' ', '<', '>']).collect();
            for word in words.iter().filter(|word| words.len() <= 4 && word.contains(['.', '/'])) {
                let target = self.mentioned(word, world);
                let is_file = looks_like_file(word, &target) && (words.len() == 1 || target.real.exists());
                self.place
                    .private(&target)
                    .filter(|_| is_file)
                    .into_iter()
                    .for_each(|why| self.touch.expose(Privacy::Named, why));
                self.place.note_if_gate(&target, false, &mut self.touch);
                self.note_if_ignore_file(&target);
                // As in `Path.home() / ".pi/agent/settings.json"`.
                if word.starts_with(".pi/") || word.starts_with("/.pi/") {
                    let in_home = self.mentioned(&format!("~/{word}"), world);
                    self.place.note_if_gate(&in_home, false, &mut self.touch);
                }
            }
        }
    }

    /// The private file that an argument names, unless it is one that people share.
    pub(super) fn secret_in(&mut self, arg: &Arg, world: &World) -> Option<Rc<str>> {
        candidates(&arg.text).into_iter().find_map(|text| {
            let target = self.mentioned(text, world);
            let name = target.real.file_name()?.to_string_lossy().to_lowercase();
            let is_shared =
                any_matches("*.pub known_hosts* authorized_keys *cert*.pem *public*.pem *chain*.pem ca.pem", &name);
            self.place.private(&target).filter(|_| !is_shared && looks_like_file(text, &target))?;
            Some(self.place.show(&target.real).into())
        })
    }

    /// The private file that a command prints.
    pub(super) fn secret_printed(&mut self, call: Call<'_>) -> Option<Rc<str>> {
        self.touch.private.as_ref().filter(|(privacy, _)| *privacy == Privacy::Named && call.is(PRINTERS))?;
        call.args
            .iter()
            .filter(|arg| !arg.text.starts_with("--exclude"))
            .find_map(|arg| self.secret_in(arg, call.world))
    }
}

/// Tells `.env` and `~/.aws/credentials` from words such as `secrets`, `process.env` and `.api.key`.
fn looks_like_file(text: &str, target: &Target) -> bool {
    let is_dot_file =
        text.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with(".env")) || text.contains(".ssh");
    let is_rooted = text.starts_with(['/', '~', UNKNOWN])
        || text.starts_with("./")
        || text.starts_with("../")
        || text.contains('\\');
    target.real.symlink_metadata().is_ok() || (!text.contains(char::is_whitespace) && (is_dot_file || is_rooted))
}
