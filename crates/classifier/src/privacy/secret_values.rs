//! Finds tokens and literal passwords in the text of a settings file, whatever its format.

use crate::wildcard::any_matches;

/// How issuers start their tokens.
const TOKEN_STARTS: &[&str] = &[
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "gldt-",
    "glrt-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "npm_",
    "pypi-",
    "hf_",
    "gsk_",
    "xai-",
    "pplx-",
    "r8_",
    "tvly-",
    "lin_api_",
    "ntn_",
    "figd_",
    "sbp_",
    "sb_secret_",
    "shpat_",
    "dop_v1_",
    "dckr_pat_",
    "sntrys_",
    "sntryu_",
    "hvs.",
    "SG.",
    "ATATT",
    "PMAK-",
    "ctx7sk-",
    "AGE-SECRET-KEY-",
    "eyJ",
];
/// Endings of a name, in lower case with no separators, whose value is a secret.
const SECRET_NAMES: &[&str] = &[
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
];
/// Last words of names that also hold ordinary values.
const VAGUE_WORDS: &[&str] =
    &["key", "keys", "pat", "salt", "auth", "authident", "credential", "credentials", "cookie", "tokens", "secrets"];
const PASSWORD_WORDS: &[&str] = &["pass", "pwd", "pw"];
const OPEN_NAMES: &str = "*public* *publishable* *signingkey *cachekey *pagetoken";
const PLACEHOLDERS: &str = "*your* *example* *placeholder* *changeme* *change-me* *change_me* *replace* \
    *redacted* *dummy* *xxxx* *...* *-here *_here todo* insert* env:* env.* process.env* os.environ* op://* vault:* \
    enc[* arn:* file:* true false null none nil yes no on off undefined required optional string always never \
    password pass secret token test testing postgres mysql root admin user guest dev development local bearer basic read write inherit";

/// A value that looks like a secret.
pub(super) struct Secret<'a> {
    pub(super) value: &'a str,
    /// Whether it is plainly issued or generated. Any other could be an id, or a password for a local service.
    pub(super) is_strong: bool,
}

/// In source code only a quoted value is a literal.
pub(super) fn find(text: &str, is_code: bool) -> Vec<Secret<'_>> {
    let strong = |value| Secret { value, is_strong: true };
    let mut found: Vec<_> = private_keys(text).map(strong).collect();
    found.extend(url_passwords(text).map(|value| Secret { value, is_strong: is_generated(value) }));
    let mut rest = text;
    while let Some((word, after)) = next_word(rest) {
        found.extend(is_token(word).then(|| strong(word)));
        found.extend(named_value(word, after, is_code));
        rest = after;
    }
    found
}

/// For a file whose name says that it holds credentials: the lines that are a generated value, or end in one.
pub(super) fn bare_values(text: &str) -> impl Iterator<Item = Secret<'_>> {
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

fn is_token(word: &str) -> bool {
    let is_body = |start: &str, body: &str| match start {
        "AKIA" | "ASIA" => {
            body.len() == 16 && body.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        }
        "eyJ" => body.matches('.').count() == 2 && is_generated(body),
        "ghp_" | "gho_" | "ghu_" | "ghs_" | "ghr_" => body.len() >= 36 || is_generated(body),
        _ => is_generated(body),
    };
    word.len() >= 20
        && TOKEN_STARTS.iter().any(|start| word.strip_prefix(start).is_some_and(|body| is_body(start, body)))
        && !is_placeholder(word)
}

/// Words and version numbers seldom switch between letters and digits, or into capitals, as often as random text.
pub(super) fn is_generated(value: &str) -> bool {
    let count = |is_switch: fn(&u8, &u8) -> bool| {
        value.as_bytes().windows(2).filter(|pair| matches!(pair, [a, b] if is_switch(a, b))).count()
    };
    let digits = count(|a, b| {
        a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit()
    });
    let capitals = count(|a, b| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    value.len() >= 16 && !value.contains("://") && (digits >= 4 || (capitals >= 4 && capitals * 5 >= value.len()))
}

fn is_placeholder(value: &str) -> bool {
    let is_variable_name =
        |name: &str| name.contains('_') && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.starts_with("env:")
            || name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            || name == name.to_uppercase()
    });
    let is_wrapped = ["%%", "@@", "[]", "<>"].iter().any(|ends| {
        value.chars().next() == ends.chars().next() && value.chars().next_back() == ends.chars().next_back()
    });
    is_variable
        || is_wrapped
        || is_variable_name(value)
        || value.starts_with(['{', '<'])
        || ["${", "{{", "#{", "$("].iter().any(|mark| value.contains(mark))
        || value.chars().all(|c| value.starts_with(c))
        || !value.contains(char::is_alphanumeric)
        || any_matches(PLACEHOLDERS, &value.to_ascii_lowercase())
}

/// The value after `name`, if that is a name for secrets and the value is a literal.
fn named_value<'a>(name: &str, after: &'a str, is_code: bool) -> Option<Secret<'a>> {
    let is_vague = vagueness(name)?;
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

/// `None` if the name does not speak of a secret. `true` if it may, so that the value must tell.
fn vagueness(name: &str) -> Option<bool> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let ends_with = |ending: &&str| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending.bytes().rev().all(|wanted| letters.next().is_some_and(|letter| letter.to_ascii_lowercase() == wanted))
    };
    let last_word = name.rsplit(['_', '-', '.']).next()?;
    let is_vague = if SECRET_NAMES.iter().any(ends_with)
        || PASSWORD_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word))
    {
        false
    } else if VAGUE_WORDS.iter().any(ends_with) {
        name != "_auth"
    } else {
        return None;
    };
    (!any_matches(OPEN_NAMES, &name.to_ascii_lowercase())).then_some(is_vague)
}

/// Reads `= v`, `": "v"`, `', 'v')`, `=> 'v'`, `>v<`, `" value="v"` and a flag's next word. Tells whether it is quoted.
fn value_after<'a>(name: &str, after: &'a str) -> Option<(&'a str, bool)> {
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

/// The password in each address, or a user name that is itself a token.
fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let (user, _) = rest.split(['/', '"', '\'', ' ', '\n']).next()?.rsplit_once('@')?;
        let password = user.split_once(':').map(|(_, password)| password);
        password
            .or(Some(user).filter(|user| is_generated(user)))
            .filter(|value| !is_placeholder(value) && !user.contains("${"))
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
