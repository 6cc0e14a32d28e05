//! The names under which secrets are kept.

use crate::is_listed;

/// Endings of a name, in lower case with no separators, whose value is a secret.
pub(crate) const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "masterkey",
    "encryptionkey",
    "licensekey",
    "appkey",
    "authkey",
    "keybase",
    "authorization",
    "sshpass",
    "mnemonic",
    "seedphrase",
];
/// Endings of names that also hold ordinary values.
pub(crate) const VAGUE_ENDINGS: &[&str] =
    &["key", "keys", "pat", "salt", "auth", "authident", "credential", "credentials", "cookie", "tokens", "secrets"];
/// These count only as a name's whole last word.
pub(crate) const PASSWORD_WORDS: &[&str] = &["pass", "pwd", "pw"];
const OPEN_NAMES: &str = "*public* *publishable* *signingkey *cachekey *pagetoken pwd oldpwd";

/// How surely a name's value is a secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Naming {
    Sure,
    /// The value must tell.
    Vague,
}

/// `None` if the name does not speak of a secret.
pub(crate) fn naming(name: &str) -> Option<Naming> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let ends_with = |ending: &&str| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending.bytes().rev().all(|wanted| letters.next().is_some_and(|letter| letter.to_ascii_lowercase() == wanted))
    };
    let last_word = name.rsplit(['_', '-', '.']).next()?;
    let naming =
        if ENDINGS.iter().any(ends_with) || PASSWORD_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word)) {
            Naming::Sure
        } else if VAGUE_ENDINGS.iter().any(ends_with) {
            // In a variable such as `REDISCLI_AUTH`, it is the password itself.
            let is_variable = is_upper_case(name) && name.contains('_') && last_word == "AUTH";
            if name == "_auth" || is_variable { Naming::Sure } else { Naming::Vague }
        } else {
            return None;
        };
    (!is_listed(OPEN_NAMES, &name.to_ascii_lowercase())).then_some(naming)
}

pub(crate) fn is_upper_case(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// For a text in which a hidden ordinary value costs little.
pub(crate) fn may_name_secret(name: &str) -> bool {
    naming(name).is_some_and(|naming| naming == Naming::Sure || name.ends_with("_KEY"))
}
