//! Secrets that are in no file: variables, and commands that print a stored credential.

use interlock_types::Privacy;

use super::Analysis;
use super::command::Call;
use crate::wildcard::any_matches;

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

pub(super) fn is_secret_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let secret = "*SECRET* *TOKEN *PASSWORD *PASSWD *PASSPHRASE *APIKEY CREDENTIALS PASS KEY PAT DSN";
    let about_a_secret = "*_FILE *_PATH *_DIR *_NAME *_ID *_SOCK *PUBLIC* *CACHE_KEY KEY PASS PAT";
    (name.split('_').any(|word| any_matches(secret, word))
        || any_matches("DATABASE_URL *DB_URL REDIS_URL MONGO*_UR*", &name))
        && !any_matches(about_a_secret, &name)
}

impl Analysis<'_> {
    pub(super) fn scan_credential_commands(&mut self, call: Call<'_>) {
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
    }
}
