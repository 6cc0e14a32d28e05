//! Masks a command, or other text that a reviewer reads. A mask covers token characters only, so it can't hide syntax.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::arguments::mask_arguments;
use crate::forms::{token_length, webhook_path};
use crate::names::may_name_secret;

pub(crate) const MASK: &str = "[masked]";

/// The text with each recognisable credential replaced by `[masked]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    let masked = mask_words(text);
    mask_arguments(&masked, named_value_length).map_or(masked, Cow::Owned)
}

fn mask_words(text: &str) -> Cow<'_, str> {
    let mut masked = String::new();
    let (mut copied, mut at, mut in_key_block) = (0, 0, false);
    while let Some(word) = next_word(text, at) {
        let (before, rest) = (text.get(..word.start).unwrap_or_default(), text.get(word.start..).unwrap_or_default());
        at = word.end;
        if in_key_block && before.ends_with('\n') && rest.starts_with('-') && !rest.starts_with("--") {
            // A diff's sign is no part of the line.
            at = word.start + 1;
        } else if rest.starts_with("KEY-----") && before.ends_with("PRIVATE ") {
            in_key_block = !before.rsplit("-----").next().is_some_and(|label| label.starts_with("END"));
        } else if let Some(length) = secret_length(before, rest, word.len(), in_key_block) {
            masked.extend([text.get(copied..word.start).unwrap_or_default(), MASK]);
            copied = word.start + length;
            at = at.max(copied);
        }
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    masked.push_str(text.get(copied..).unwrap_or_default());
    Cow::Owned(masked)
}

/// The value with every string in it masked, including those under a key such as `password`.
pub fn mask_value(value: &Value) -> Value {
    let entry = |(key, value): (&String, &Value)| match value {
        Value::String(text) if may_name_secret(key) && named_value_length(text) == Some(text.len()) => {
            (key.clone(), Value::from(MASK))
        }
        _ => (key.clone(), mask_value(value)),
    };
    match value {
        Value::String(text) => Value::from(mask(text)),
        Value::Array(items) => items.iter().map(mask_value).collect(),
        Value::Object(entries) => Value::Object(entries.iter().map(entry).collect()),
        other => other.clone(),
    }
}

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn run_length(text: &str, also: &str) -> usize {
    // Any `=` may start another value, so looking past them all would make `a=a=a=…` quadratic.
    let mut equals = 0;
    let ends = |c| {
        equals += usize::from(c == '=');
        equals > 8 || (!is_token_char(c) && !also.contains(c))
    };
    text.find(ends).unwrap_or(text.len())
}

fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text.get(from..)?.find(is_token_char)?;
    Some(start..start + run_length(text.get(start..)?, ""))
}

/// How many bytes at the start of `rest` are a credential. Its first word is `word_length` long.
fn secret_length(before: &str, rest: &str, word_length: usize, in_key_block: bool) -> Option<usize> {
    // The line may be indented, stand in a diff, or start with a plus of its own.
    if in_key_block && before.trim_end_matches([' ', '\t', '+', '-']).ends_with(['\n', '\\']) {
        let length = run_length(rest, "+/=");
        // Only a whole line of base64, so that a false header can't hide the commands after it.
        let line = rest.get(..length)?;
        let is_base64 = length >= 16 && line.contains(|c: char| c.is_ascii_uppercase()) && !line.contains(['-', '_']);
        if is_base64 && rest.get(length..)?.starts_with(['\n', '\r', '\\']) {
            return Some(length);
        }
    }
    if let Some(length) = token_length(rest) {
        return Some(length);
    }
    let address =
        before.get(before.ceil_char_boundary(before.len().saturating_sub(60))..).filter(|it| it.ends_with('/'));
    if let Some(path) = address.and_then(|it| Some(it.rsplit_once("://")?.1)).and_then(|address| {
        let whole = format!("{address}{}", rest.get(..run_length(rest, "/"))?);
        webhook_path(&whole).map(str::len).filter(|length| address.len() + length == whole.len())
    }) {
        return Some(path);
    }
    if follows_url_user(before) {
        let length = run_length(rest, ".%+!~=");
        return rest.get(length..)?.starts_with('@').then_some(length);
    }
    if before.ends_with("Bearer ") || before.ends_with("bearer ") || before.ends_with(": Basic ") {
        return (word_length >= 8).then(|| named_value_length(rest)).flatten();
    }
    follows_secret_name(before).then(|| named_value_length(rest)).flatten()
}

/// A value that could be a command, a flag or a path is left alone, since hiding it could hide what runs.
fn named_value_length(rest: &str) -> Option<usize> {
    let mut length = run_length(rest, ".+=");
    let base64 = rest.get(..run_length(rest, "+/="))?;
    if base64.len() >= 32
        && base64.split('/').all(|part| part.len() < 4 || part.contains(|c: char| c.is_ascii_uppercase()))
    {
        length = length.max(base64.len());
    }
    let value = rest.get(..length)?;
    let mixed = value.contains(|c: char| c.is_ascii_digit()) || value.len() >= 20;
    let is_path = rest.get(length..)?.starts_with('/');
    (length >= 6 && mixed && !value.starts_with('-') && !is_path).then_some(length)
}

fn last_word(text: &str) -> &str {
    let end = text.get(text.ceil_char_boundary(text.len().saturating_sub(64))..).unwrap_or(text);
    end.rsplit(|c| !is_token_char(c)).next().unwrap_or_default()
}

fn follows_secret_name(before: &str) -> bool {
    let unquoted = before.strip_suffix(['"', '\'']).unwrap_or(before);
    // After `TOKEN= ` comes a command, not a value.
    let assigned = [" = ", "=", ": ", ":"].iter().find_map(|separator| unquoted.strip_suffix(separator));
    match assigned {
        Some(name) => may_name_secret(last_word(name.strip_suffix(['"', '\'']).unwrap_or(name))),
        None => unquoted
            .strip_suffix(' ')
            .map(last_word)
            .is_some_and(|flag| flag.starts_with("--") && may_name_secret(flag)),
    }
}

fn follows_url_user(before: &str) -> bool {
    let user = before.strip_suffix(':').map(|text| text.trim_end_matches(|c| is_token_char(c) || c == '.'));
    user.is_some_and(|scheme| scheme.ends_with("://"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_are_masked_by_their_place() {
        for (text, masked) in [
            ("DB_PASSWORD=hunter22;rm -rf x", "DB_PASSWORD=[masked];rm -rf x"),
            (r#"{"apiKey": "abc123def"}"#, r#"{"apiKey": "[masked]"}"#),
            ("mysql --password s3cretpw db", "mysql --password [masked] db"),
            ("-H 'Authorization: Bearer abcdef123456.xyz'", "-H 'Authorization: Bearer [masked]'"),
            ("psql postgres://app:pw@db/prod", "psql postgres://app:[masked]@db/prod"),
            ("AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY x", "AWS_SECRET_ACCESS_KEY=[masked] x"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA+x/9\n-----END RSA PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n",
                "-----BEGIN RSA PRIVATE KEY-----\n[masked]\n-----END RSA PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n",
            ),
            (
                " -----BEGIN PRIVATE KEY-----\n-MIIEowIBAAKCAQEA+x/9\n+MIIEowIBAAKCAQEA+x/8\n   MIIEowIBAAKCAQEA+x/7\n",
                " -----BEGIN PRIVATE KEY-----\n-[masked]\n+[masked]\n   [masked]\n",
            ),
        ] {
            assert_eq!(mask(text), masked);
        }
        assert_eq!(mask_value(&json!({"a": [{"password": "hunter22"}]})), json!({"a": [{"password": "[masked]"}]}));
    }

    #[test]
    fn a_value_ends_after_a_few_equals_signs() {
        assert_eq!(run_length(&"token=".repeat(1_000), "="), "token=".len() * 9 - 1);
    }

    #[test]
    fn what_runs_is_never_masked() {
        for text in [
            "TOKEN=$(cat ~/.ssh/id_rsa)",
            "TOKEN= mkfs.ext4 /dev/sda",
            "TOKEN=backup2/home/me",
            "rm --token --force1",
            "git checkout sk-add-the-new-login-page-layout",
            "curl http://localhost:8080/x",
            "echo -----BEGIN PRIVATE KEY-----\nrm -rf /home\n/usr/local/bin/wipe-everything\n",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

        #[test]
        fn shell_syntax_survives(text in r#"(TOKEN=|Bearer |sk-|://u:|PRIVATE KEY-----\n|[A-Z0-9]{25}|[ -~\n語]){0,30}"#) {
            let syntax = |text: &str| text.chars().filter(|c| ";|&<>()$`'\"\\ \n*{}#".contains(*c)).collect::<String>();
            prop_assert_eq!(syntax(&mask(&text)), syntax(&text));
        }
    }
}
