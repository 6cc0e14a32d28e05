//! Names of files that often hold a secret and often don't, so that their content must tell.
//!
//! A name is judged by its words, since a search asks this of every file and a list of patterns would slow it.

use super::is_source_code;
use crate::wildcard::any_matches;

/// Settings that are written as code.
const SETTINGS_IN_CODE: &str = "wp-config*.php env.php config.php config.inc.php configuration.php database.php \
    settings.php localsettings.php local_settings.py local.py *.local.* *-local.php *_local.py *.secret.exs";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Suspect {
    /// Source code, where only a generated value that was never committed counts.
    Code,
    /// Settings, where a secret has a name beside it or an issuer's mark.
    Settings,
    /// A file named for credentials, where a value may also stand alone.
    Credentials,
}

/// What the file at a folded path is suspected of being.
pub(crate) fn kind(folded: &str) -> Option<Suspect> {
    let mut parts = folded.split_terminator('/').rev();
    let name = parts.next()?;
    let kind = of_name(name)
        .or_else(|| (is_data(ending(name)) && parts.take(2).any(is_folder)).then_some(Suspect::Settings))?;
    // Branches are files too, and hold a commit's id.
    let is_git_state = folded.contains("/.git/") && !name.starts_with("config");
    (!is_template(name) && !is_git_state).then_some(kind)
}

/// Whether the file at a folded path is no code, prose or template, and so could be a key or a login under any name.
pub(crate) fn is_plain_data(folded: &str) -> bool {
    const OTHERS: &str = "md mdx rst adoc html htm css scss svg sql lock sum snap map diff patch log jsonl";
    let name = super::last_part(folded);
    !(is_source_code(name) || any_matches(OTHERS, ending(name)) || is_template(name) || folded.contains("/.git/"))
}

/// Whether a folded path is among tests, whose tokens are made up.
pub(crate) fn is_test_data(folded: &str) -> bool {
    words(folded).any(|word| any_matches("test tests testdata spec specs fixture fixtures mock mocks snapshots", word))
}

fn is_template(name: &str) -> bool {
    words(name).any(|word| matches!(word, "example" | "sample" | "template" | "dist" | "schema"))
}

/// Whether a file with this name, or one in a folder with it, may be a suspect.
pub(super) fn may_start_at(name: &str) -> bool {
    of_name(name).is_some() || is_folder(name)
}

fn of_name(name: &str) -> Option<Suspect> {
    // Editors' copies.
    let name = name.trim_end_matches('~').trim_matches('#');
    let name = [".bak", ".old", ".orig", ".backup", ".save", ".swp", ".swo"]
        .iter()
        .find_map(|copy| name.strip_suffix(copy))
        .unwrap_or(name);
    let by_form =
        || (is_cloud_key(name) || (name.starts_with('.') && name.ends_with("rc"))).then_some(Suspect::Settings);
    let (ending, kind) = (ending(name), words(name).filter_map(of_word).max().or_else(by_form)?);
    if is_source_code(ending_with_dot(name)) {
        let stem = name.split('.').next()?;
        let is_named_so =
            matches!(stem, "config" | "settings" | "env" | "keys") || of_word(stem) == Some(Suspect::Credentials);
        return if any_matches(SETTINGS_IN_CODE, name) {
            Some(Suspect::Settings)
        } else {
            (is_named_so && !words(name).any(|word| matches!(word, "test" | "spec"))).then_some(Suspect::Code)
        };
    }
    let is_stage =
        name.starts_with("env.") && !matches!(ending, "md" | "mdx" | "html" | "rst" | "map" | "exe" | "o" | "d");
    (ending.is_empty() || is_data(ending) || (of_word(ending).is_some() && ending != "db") || is_stage).then_some(kind)
}

/// Google Cloud names a key that is downloaded `PROJECT-ID.json`, with twelve hex digits for the id.
fn is_cloud_key(name: &str) -> bool {
    let id = name.strip_suffix(".json").and_then(|stem| stem.rsplit_once('-'));
    id.is_some_and(|(_, id)| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

fn ending_with_dot(name: &str) -> &str {
    name.rfind('.').filter(|at| *at > 0).and_then(|at| name.get(at..)).unwrap_or_default()
}

fn ending(name: &str) -> &str {
    ending_with_dot(name).trim_start_matches('.')
}

#[rustfmt::skip]
fn of_word(word: &str) -> Option<Suspect> {
    // Endings, since case is gone from a name such as `driveCreds`.
    const CREDENTIALS: &[&str] = &["cred", "credential", "token", "secret", "password", "passwd", "apikey", "oauth", "privatekey",
        "privkey", "accesskey", "secretkey", "rootkey", "deploykey", "servicekey", "accountkey", "sshkey"];
    let singular = word.strip_suffix('s').unwrap_or(word);
    match word {
        "key" | "keys" | "pat" | "pass" | "pw" | "jwt" | "cookie" | "cookies" => Some(Suspect::Credentials),
        _ if CREDENTIALS.iter().any(|ending| singular.ends_with(ending)) => Some(Suspect::Credentials),
        "env" | "envs" | "dotenv" | "environment" | "vars" | "local" | "localsettings" | "private" | "auth" | "login" | "account" | "sa"
        | "config" | "configuration" | "conf" | "cfg" | "cnf" | "ini" | "properties" | "settings" | "appsettings"
        | "launchsettings" | "publishsettings" | "pubxml" | "xcconfig" | "application" | "parameters" | "values" | "override"
        | "compose" | "database" | "databases" | "db" | "datasources" | "connections" | "connectionstrings" | "profiles"
        | "sftp" | "ftpconfig" | "launch" | "mcp" | "mcpservers" | "opencode" | "crush" | "mise" | "wrangler"
        | "yarnrc" | "bunfig" | "gemrc" | "condarc" | "curlrc" | "wgetrc" | "gitconfig" | "gitmodules" | "msmtprc"
        | "bashrc" | "zshrc" | "zshenv" | "zprofile" | "profile" | "crt" | "cer" | "cert" | "asc"
        | "pem" | "priv" | "rsa" | "ecdsa" | "jwk" | "npmrc" | "pypirc" | "tfvars" | "tfbackend" | "setenv" | "envvars"
        | "kaggle" | "adminsdk" | "coveralls" | "clasprc" => Some(Suspect::Settings),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_data(ending: &str) -> bool {
    matches!(ending, "json" | "jsonc" | "json5" | "yml" | "yaml" | "toml" | "ini" | "cfg" | "conf" | "xml" | "plist" | "txt"
        | "csv" | "sh" | "bash" | "zsh" | "fish" | "ps1" | "bat" | "cmd" | "hcl" | "edn" | "dev" | "development" | "test"
        | "staging" | "prod" | "production")
}

/// Folders whose data files are suspects under any name.
#[rustfmt::skip]
fn is_folder(name: &str) -> bool {
    matches!(name, "env" | "envs" | "environments" | "config" | ".config" | "conf" | "creds" | ".creds" | "tokens" | ".tokens"
        | "keys" | ".keys" | ".auth" | ".claude" | ".codex" | ".gemini" | ".cursor" | ".continue" | ".windsurf" | ".vscode"
        | ".roo" | ".kilocode" | ".kiro" | ".amazonq" | ".qwen" | ".idea" | ".run" | ".zed" | "host_vars" | "group_vars")
}
