//! Finds tokens and literal passwords in the text of a settings file, whatever its format.

use crate::forms::{is_token, webhook_path};
use crate::names::{Naming, naming};
use crate::values::{is_generated, is_placeholder};

/// A value that looks like a secret.
pub struct Secret<'a> {
    /// As it stands in the text.
    pub value: &'a str,
    /// Whether it is plainly issued or generated. Any other could be an id, or a password for a local service.
    pub is_strong: bool,
}

/// In source code only a quoted value is a literal.
pub fn find(text: &str, is_code: bool) -> Vec<Secret<'_>> {
    let strong = |value| Secret { value, is_strong: true };
    let mut found: Vec<_> = private_keys(text).map(strong).collect();
    found.extend(url_passwords(text).map(|value| Secret { value, is_strong: is_generated(value) }));
    found.extend(text.split("://").skip(1).filter_map(webhook_path).map(strong));
    let mut rest = text;
    while let Some((word, after)) = next_word(rest) {
        found.extend(is_token(word).then(|| strong(word)));
        found.extend(named_value(word, after, is_code));
        rest = after;
    }
    found
}

/// Whether a text holds a token or a literal password.
pub fn holds_secret(text: &str) -> bool {
    !find(text, false).is_empty()
}

/// For a file whose name says that it holds credentials: the lines that are a generated value, or end in one.
pub fn bare_values(text: &str) -> impl Iterator<Item = Secret<'_>> {
    let last_fields =
        text.lines().filter_map(|line| line.trim().rsplit([' ', '\t', ',', ':', '=']).find(|s| !s.is_empty()));
    let values = last_fields.map(|field| field.trim_matches(['"', '\'', '\u{fffd}']));
    values.filter(|value| is_generated(value) && !is_placeholder(value)).map(|value| Secret { value, is_strong: false })
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn next_word(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(|c| !is_word_part(c));
    text.split_at_checked(text.find(|c| !is_word_part(c)).unwrap_or(text.len())).filter(|(word, _)| !word.is_empty())
}

/// The value after `name`, if that is a name for secrets and the value is a literal.
fn named_value<'a>(name: &str, after: &'a str, is_code: bool) -> Option<Secret<'a>> {
    let is_vague = naming(name)? == Naming::Vague;
    let (value, is_quoted) = value_after(name, after)?;
    let is_path = ["./", "../", "~/", "http://", "https://"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('/') && !is_generated(value));
    let is_count = name.to_ascii_lowercase().ends_with("token") && value.parse::<u32>().is_ok();
    let is_random = is_generated(value);
    let is_literal = value.len() >= 4 && (is_quoted || !is_code) && !is_path && !is_placeholder(value);
    // Labels and messages are words alone.
    let is_prose = value.contains(' ') && !value.contains(|c: char| c.is_ascii_digit()) && !name.ends_with("phrase");
    (is_literal && !is_prose && !is_count && (is_random || !is_vague))
        .then_some(Secret { value, is_strong: is_random && !is_vague })
}

/// Reads `= v`, `": "v"`, `', 'v')`, `=> 'v'`, `>v<`, `" value="v"` and a flag's next word. Tells whether it is quoted.
pub(crate) fn value_after<'a>(name: &str, after: &'a str) -> Option<(&'a str, bool)> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let is_flag = name.starts_with("--");
    let after_quote = after.trim_start_matches(['"', '\'', '\\', ']']);
    let rest = after_quote.trim_start_matches([' ', '\t']);
    let rest = match ["=>", ":=", "=", ":", ">", "value="].iter().find_map(|sign| rest.strip_prefix(sign)) {
        Some(rest) if rest.trim_start().starts_with(QUOTES) && after.starts_with(QUOTES) => rest.trim_start(),
        Some(rest) => rest.trim_start_matches([' ', '\t']),
        None if is_flag => rest.trim_start_matches(',').trim_start(),
        // `define('DB_PASSWORD', 'v')`, but not a list of names.
        None => rest.strip_prefix(',').map(str::trim_start).filter(|rest| {
            let mut pieces = rest.splitn(3, QUOTES);
            pieces.next() == Some("") && pieces.nth(1).is_some_and(|end| end.trim_start().starts_with(')'))
        })?,
    };
    let rest = rest.trim_start_matches('\\');
    let quote = rest.chars().next().filter(|c| QUOTES.contains(c));
    let rest = rest.strip_prefix(QUOTES).unwrap_or(rest);
    let rest = ["Bearer ", "bearer ", "Basic ", "Token ", "token "]
        .iter()
        .find_map(|kind| rest.strip_prefix(kind))
        .unwrap_or(rest);
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n',
        None => c.is_whitespace() || matches!(c, '"' | '\'' | ',' | ';' | '<' | '&' | '}'),
    };
    // The cap keeps a long line of names from being read over and over.
    let end = rest.char_indices().find(|(at, c)| ends(*c) || *at > 200).map_or(rest.len(), |(at, _)| at);
    let value = rest.get(..end)?.trim_end_matches('\\');
    let is_syntax = quote.is_none() && (value.starts_with(['*', '!', '#']) || value.contains(['(', '[']));
    (!is_syntax && !value.starts_with("--")).then_some((value, quote.is_some()))
}

/// The user and any password in each address.
pub(crate) fn url_logins(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let logins =
        text.split("://").skip(1).filter_map(|rest| rest.split(['/', '"', '\'', ' ', '\n']).next()?.rsplit_once('@'));
    logins.map(|(login, _)| login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password))))
}

/// The password in each address, or a user name that is itself a token.
fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    url_logins(text).filter_map(|(user, password)| {
        let secret = password.or(Some(user).filter(|user| is_generated(user)));
        secret.filter(|value| !is_placeholder(value) && !user.contains("${"))
    })
}

/// The body of each private key.
fn private_keys(text: &str) -> impl Iterator<Item = &str> {
    text.split("-----BEGIN ").skip(1).filter_map(|block| {
        let (label, rest) = block.split_once("-----")?;
        let body = rest.split("-----").next()?.trim();
        // One line is enough to know a key by, whatever line endings git gave the file.
        let line = body.lines().max_by_key(|line| line.len())?;
        (label.contains("PRIVATE KEY") && line.len() >= 8 && !line.contains("...")).then_some(line)
    })
}
