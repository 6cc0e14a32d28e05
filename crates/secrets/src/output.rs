//! Masks a tool's output before an agent reads it. Most output is source code, so a name alone is not enough here.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::colours::past_colours;
use crate::forms::{token_length, webhook_path};
use crate::names::{ENDINGS, Naming, PASSWORD_WORDS, VAGUE_ENDINGS, is_upper_case, naming};
use crate::settings::value_after;
use crate::values::{is_generated, is_placeholder};
use crate::words::each_word;
use crate::{Known, is_listed, surroundings};

/// What stands in a secret's place. No file has reason to hold it.
pub const OUTPUT_MASK: &str = concat!("[interlock", ":masked]");
const SHORTEST_TOKEN: usize = 15;
/// The tokens whose first word is shorter.
const BEFORE_DOT: &[&str] = &["SG", "dp", "hvs", "hvb", "ya29"];
const BEARER: &str = "Bearer";
const KEY_START: &str = "-----BEGIN";
const KEY_END: &str = "-----END";
/// The largest keys in use are shorter.
const KEY_BYTES: usize = 16 << 10;
/// What people put in tests and examples.
const MADE_UP: &str = "*test* *fake* *mock* *sample* *invalid* *wrong* foo* my* some* *12345* *abcdef*";

/// The text with its secrets masked, or `None` if it has none. A value that `is_open` accepts stays.
pub fn mask_output(text: &str, known: &Known, is_open: &dyn Fn(&str) -> bool) -> Option<String> {
    let find_all = |text: &str| {
        let mut found = find(text);
        found.extend(known.find(text).into_iter().map(|range| widened(text, range)));
        found
    };
    let mut found = past_colours(text, find_all);
    found.retain(|range| text.get(range.clone()).is_some_and(|value| !is_open(value)));
    found.sort_by_key(|range| range.start);
    let (mut masked, mut copied) = (String::new(), None);
    for range in found {
        if copied.is_none_or(|copied| copied < range.start) {
            masked.extend([text.get(copied.unwrap_or(0)..range.start)?, OUTPUT_MASK]);
        }
        copied = copied.max(Some(range.end));
    }
    Some(masked + text.get(copied?..)?)
}

/// Base64 shows the bytes beside a value, and a line's end may have cut the value, so all of the run goes.
fn widened(text: &str, range: Range<usize>) -> Range<usize> {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let (before, after) = (text.as_bytes().get(..range.start), text.as_bytes().get(range.end..));
    let is_encoded = text.as_bytes().get(range.clone()).is_some_and(|inner| inner.iter().all(|byte| is_base64(&byte)));
    if !is_encoded {
        return range;
    }
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric();
    let start = range.start - before.unwrap_or_default().iter().rev().take(76).take_while(is_letter).count();
    start..range.end + after.unwrap_or_default().iter().take(76).take_while(is_letter).count()
}

fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Nearly all words are ruled out by their length, their last two letters or the byte after them.
fn find(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, ends) = (text.as_bytes(), Vec::new(), Ends::new());
    each_word(bytes, |word| {
        let is_notable = match bytes.get(word.end.saturating_sub(2)..word.end + 2) {
            Some(&[one, two, next, after]) => ends.has([one, two]) | (next == b'=') | ([next, after] == *b":/"),
            _ => true,
        };
        if is_notable | (word.len() >= SHORTEST_TOKEN) {
            examine(text, word, &ends, &mut found);
        }
    });
    found
}

#[inline(never)]
fn examine(text: &str, Range { start, end }: Range<usize>, ends: &Ends, found: &mut Vec<Range<usize>>) {
    let (Some(word), Some(after), Some(rest)) = (text.get(start..end), text.get(end..), text.get(start..)) else {
        return;
    };
    let may_be_token = word.len() >= SHORTEST_TOKEN || (after.starts_with('.') && BEFORE_DOT.contains(&word));
    let may_be_name = match (word.as_bytes(), after.as_bytes().first()) {
        ([.., last], Some(b'=')) if last.is_ascii_digit() => true,
        ([.., one, two], Some(b'=' | b':' | b' ' | b'"' | b'\'' | b'\\' | b'>')) => ends.has([*one, *two]),
        _ => false,
    };
    if may_be_token && let Some((sign, length)) = token_after_sign(rest) {
        found.push(start + sign..start + sign + length);
    } else if may_be_name && let Some(value) = named(word, after) {
        found.push(range_of(text, value));
    } else if may_be_token && let Some(value) = surroundings::secret_at(text, start..end) {
        found.push(range_of(text, value));
    } else if let Some(address) = after.strip_prefix("://") {
        found.extend(in_address(address).map(|secret| range_of(text, secret)));
    } else if word == BEARER {
        found.extend(bearer(after).map(|secret| range_of(text, secret)));
    } else if word.ends_with(KEY_START) {
        found.extend(key_lines(rest).map(|line| range_of(text, line)));
    } else if word.ends_with(KEY_END) {
        found.extend(last_key_lines(text, end).map(|line| range_of(text, line)));
    }
}

/// The pairs of letters that end a secret's name, or a word that leads to a secret.
struct Ends([u32; 32]);

impl Ends {
    fn new() -> Self {
        let mut rows = [0_u32; 32];
        for word in [ENDINGS, VAGUE_ENDINGS, PASSWORD_WORDS, BEFORE_DOT, &[BEARER, KEY_START, KEY_END]].concat() {
            if let [.., one, two] = word.as_bytes()
                && let Some(row) = rows.get_mut(usize::from(one % 32))
            {
                *row |= 1 << (two % 32);
            }
        }
        Self(rows)
    }

    fn has(&self, [one, two]: [u8; 2]) -> bool {
        self.0.get(usize::from(one % 32)).is_some_and(|row| row & 1 << (two % 32) != 0)
    }
}

/// In a diff, a line may start with a minus.
fn token_after_sign(rest: &str) -> Option<(usize, usize)> {
    let token = rest.strip_prefix('-').unwrap_or(rest);
    Some((rest.len() - token.len(), token_length(token)?))
}

fn named<'t>(name: &str, after: &'t str) -> Option<&'t str> {
    let is_assigned =
        after.trim_start_matches(['"', '\'', '\\', ' ']).starts_with(['=', ':', '>']) || name.starts_with("--");
    let naming = is_assigned.then(|| naming(name))??;
    let (value, is_quoted) =
        value_after(name, after).filter(|(value, _)| value.len() >= 6 && !is_placeholder(value))?;
    let is_variable = is_upper_case(name) && after.starts_with('=');
    let has = |test: fn(&char) -> bool| unescaped(value).chars().any(|c| test(&c));
    let is_name = !is_quoted && !is_variable && value.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c));
    let is_code = || {
        let next = after.get(range_of(after, value).end..).unwrap_or_default();
        is_name
            && (after.starts_with(' ')
                || next.starts_with([',', ';'])
                || next.starts_with(" =")
                || next.starts_with(" |"))
    };
    let is_path = value.starts_with(['/', '~']) || value.starts_with("./") || value.contains("://");
    let is_secret = if value.contains(char::is_whitespace) || is_path {
        false
    } else if is_generated(value) {
        (naming == Naming::Sure || (is_upper_case(name) && name.contains('_')))
            && !(is_name && value.contains(['.', ':']))
    } else {
        // Code passes a variable so, and that has no digit or dash.
        let is_literal = has(char::is_ascii_digit) || (is_variable && value.contains('-'));
        naming == Naming::Sure
            && is_literal
            && has(char::is_ascii_alphabetic)
            && (is_variable || (value.len() >= 8 && name.to_ascii_lowercase().contains("pass") && !is_code()))
            && !is_listed(MADE_UP, &value.to_ascii_lowercase())
    };
    is_secret.then_some(value)
}

/// The digits of an escape are not the value's.
fn unescaped(value: &str) -> Cow<'_, str> {
    percent_decode_str(value).decode_utf8_lossy()
}

/// A password or a webhook's path, in what follows `://`.
fn in_address(rest: &str) -> Option<&str> {
    let authority = rest.split(|c: char| c.is_whitespace() || "/\"'`<>".contains(c)).next()?;
    let Some((login, _)) = authority.rsplit_once('@') else { return webhook_path(rest) };
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let is_real = password.len() >= 6
        && unescaped(password).contains(|c: char| c.is_ascii_digit() || c == '-')
        && !unescaped(password).contains(['%', '\\'])
        && !is_listed(MADE_UP, &password.to_ascii_lowercase());
    let secret =
        if is_real || is_generated(password) { password } else { Some(user).filter(|user| is_generated(user))? };
    (!is_placeholder(secret)).then_some(secret)
}

fn bearer(after: &str) -> Option<&str> {
    let value = after.strip_prefix(' ')?.split(|c: char| !c.is_ascii_alphanumeric() && !"._-+/=".contains(c)).next()?;
    (is_generated(value) && !is_placeholder(value)).then_some(value)
}

/// The lines of a private key, whatever a diff or a search puts before each.
fn key_lines(block: &str) -> impl Iterator<Item = &str> {
    let block = block.get(..block.floor_char_boundary(KEY_BYTES)).unwrap_or_default().trim_start_matches('-');
    let body = block.split_once("-----").filter(|(label, _)| label.contains("PRIVATE KEY") && label.len() < 40);
    let lines = body.and_then(|(_, rest)| rest.split("-----").next()).unwrap_or_default();
    let runs = lines.split('\n').flat_map(|line| line.split("\\n")).filter_map(longest_run);
    // Headers such as `Proc-Type` come first, and what follows a key with no end is no part of it.
    let is_start =
        |run: &&str| is_key(run) && (run.len() >= 40 || run.contains(char::is_numeric) || run.starts_with("MII"));
    let headers = runs.clone().take(6).position(|run| is_start(&run)).unwrap_or(usize::MAX);
    runs.take(200).skip(headers).take_while(is_key)
}

/// The same where only its end is shown.
fn last_key_lines(text: &str, end: usize) -> impl Iterator<Item = &str> {
    let label = text.get(end..text.floor_char_boundary(end + 30)).filter(|label| label.contains("PRIVATE KEY"));
    let before = label.and_then(|_| text.get(text.ceil_char_boundary(end.saturating_sub(KEY_BYTES))..end));
    let lines = before.unwrap_or_default().rsplit('\n').flat_map(|line| line.rsplit("\\n")).skip(1);
    // Its last line may be short.
    lines
        .filter_map(longest_run)
        .enumerate()
        .take_while(|(at, run)| *at == 0 || run.len() >= 60)
        .map(|it| it.1)
        .filter(is_key)
}

/// `None` for a line of nothing but the quotes and signs between two string literals.
fn longest_run(line: &str) -> Option<&str> {
    let runs = line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    runs.max_by_key(|run| run.len()).filter(|run| run.len() > 1)
}

fn is_key(run: &&str) -> bool {
    run.len() >= 16 && run.contains(|c: char| c.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    use super::*;

    fn masked(text: &str, known: &Known) -> String {
        mask_output(text, known, &|_| false).map_or(text.to_owned(), |masked| masked.replace(OUTPUT_MASK, "#"))
    }

    #[test]
    fn secrets_are_masked_by_their_form_or_their_place() {
        for (text, expected) in [
            ("a.log:3:got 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.", "a.log:3:got #."),
            ("-ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8\n", "-#\n"),
            ("+API_TOKEN=plain-old-value\nPORT=3000", "+API_TOKEN=#\nPORT=3000"),
            ("export DB_PASSWORD='hunter22'", "export DB_PASSWORD='#'"),
            (r#"{"clientSecret":"q8Zk2LmX9vTr4Wb7"}"#, r##"{"clientSecret":"#"}"##),
            ("  password: hunter22x # main", "  password: # # main"),
            ("STRIPE_KEY=q8Zk2LmX9vTr4Wb7", "STRIPE_KEY=#"),
            ("postgres://app:s3cretpw@db/app", "postgres://app:#@db/app"),
            ("postgres://app:p%40ssw0rd@db/app", "postgres://app:#@db/app"),
            ("SG.q8Zk2LmX9vTr4Wb7q8Zk2L.q8Zk2LmX9vTr4Wb7q8Zk2LmX9vTr4Wb7", "#"),
            ("> Authorization: Bearer q8Zk2LmX9vTr4Wb7", "> Authorization: Bearer #"),
            (
                "https://hooks.slack.com/services/T0AB1CD2E/B3FG4HI5J/k6Lm7No8 ok",
                "https://hooks.slack.com/services/# ok",
            ),
            (
                "k:1:-----BEGIN EC PRIVATE KEY-----\nk:2:MHcCAQEEIBkg4LVWM9nuwNSk\nk:3:-----END EC PRIVATE KEY-----\nAAAABBBBCCCCDDDD",
                "k:1:-----BEGIN EC PRIVATE KEY-----\nk:2:#\nk:3:-----END EC PRIVATE KEY-----\nAAAABBBBCCCCDDDD",
            ),
        ] {
            assert_eq!(masked(text, &Known::default()), expected);
        }
    }

    #[test]
    fn a_generated_value_is_masked_in_each_place_that_holds_secrets() {
        let line = "q8Zk2LmX9vTr4Wb7".repeat(4);
        for text in [
            "- name: DB_PASSWORD\n  value: V\n- name: PORT",
            r#"{"name":"DB_PASSWORD","value":"V"}"#,
            r#"<add key="ApiKey" value="V"/>"#,
            "apiKey: \x1b[32m'V'\x1b[39m",
            "api_key: str = \"V\"",
            "os.environ[\"API_KEY\"] = \"V\"",
            "os.getenv(\"API_KEY\", \"V\")",
            "ENV API_TOKEN V",
            "Cookie: theme=dark; session=V; id=V",
            "app:V@tcp(db:3306)/app",
            "machine a login b password V",
            "ALTER USER a WITH PASSWORD 'V';",
            "+ mysql -uroot -pV app",
            "+ curl -u me:V a",
            "\"-----BEGIN PRIVATE KEY-----\\n\" +\n  \"V\\n\" +\n  \"V\\n\" +\n",
            "V\nV\n-----END RSA PRIVATE KEY-----\n",
        ] {
            let spell = |value| {
                text.replace("V", value).replace(&format!("EN{value}"), "ENV").replace(&format!("RI{value}A"), "RIVA")
            };
            assert_eq!(masked(&spell(&line), &Known::default()), spell("#"));
        }
        let coloured = format!("a \x1b[01;31m\x1b[Kghp_\x1b[m\x1b[K{line} b");
        assert_eq!(masked(&coloured, &Known::default()), "a \x1b[01;31m\x1b[K# b");
    }

    #[test]
    fn code_and_ordinary_values_stay() {
        for text in [
            "let token = self.next_token_2();",
            "password: Base64String,",
            "connect(password=db_password, api_key=self.api_key)",
            "SECRET_KEY = os.environ['SECRET_KEY']",
            "TOKEN=$GITHUB_TOKEN SITE_NAME=Example-Site1",
            r#"{"key": "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c", "token": "punctuation.definition2"}"#,
            "http://user:pass@example.com",
            r#"{"password": "pass%5B%7F", "input": "https://user:pass[\u007F@host/"}"#,
            "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") {\n  return ParseResult::unsupportedPrivateKey;",
        ] {
            assert_eq!(masked(text, &Known::default()), text);
        }
    }

    #[test]
    fn a_known_value_is_masked_in_each_spelling() {
        let value = "correct horse/staple\"!";
        let known = Known::new([value, "3000", "Example", "postgres"]);
        for text in [value, "correct%20horse%2Fstaple%22%21", "correct+horse%2Fstaple%22!", "correct horse/staple\\\"!"]
        {
            assert_eq!(masked(&format!("<{text}> 3000 Example postgres"), &known), "<#> 3000 Example postgres");
        }
        for before in ["", " ", "  ", "   "] {
            assert_eq!(masked(&format!("{before}k3y-x9"), &Known::new(["k3y-x9"])), format!("{before}#"));
        }
        for before in ["", "a", "a:", "A=1\nB="] {
            let encoded = STANDARD.encode(format!("{before}{value}\n"));
            assert!(masked(&encoded, &known).len() < 16, "{before}");
        }
        assert_eq!(mask_output(value, &known, &|found| found == value), None);
    }
}
