//! Credentials that only their place among a program's arguments gives away.

use crate::command::{MASK, mask};
use crate::names::may_name_secret;
use crate::values::is_generated;

/// A program and any subcommands, and the flags that take its password.
const PASSWORD_FLAGS: &[(&[&str], &[&str])] = &[
    (&["redis-cli"], &["-a"]),
    (&["valkey-cli"], &["-a"]),
    (&["gh", "secret", "set"], &["-b", "--body"]),
    (&["login"], &["-p"]),
    (&["mongosh"], &["-p"]),
    (&["mongo"], &["-p"]),
    (&["sqlcmd"], &["-P"]),
    (&["ldapsearch"], &["-w"]),
    (&["zip"], &["-P"]),
    (&["unzip"], &["-P"]),
    (&["ssh-keygen"], &["-N", "-P"]),
    (&["keytool"], &["-storepass", "-keypass"]),
    (&["openssl"], &["-passin", "-passout", "-pass", "-k"]),
    (&["secret", "set"], &["--value"]),
    (&["twine"], &["-p"]),
    (&["nuget"], &["-k"]),
    (&["put-parameter"], &["--value"]),
    (&["secretsmanager"], &["--secret-string"]),
];
/// What follows a pipe, if the pipe carries a credential.
const READERS: &[&str] =
    &["login", "secret", "secrets", "--password-stdin", "--with-token", "chpasswd", "--passphrase-fd", "-S"];

/// Takes more out of a text than [`mask`] does, for where it is stored and nothing is decided by it.
pub fn redact(text: &str) -> String {
    let masked = mask(text);
    let masked = mask_arguments(&masked, value_length).unwrap_or_else(|| masked.into_owned());
    let is_end = |c: char| c.is_whitespace() || "\"';".contains(c);
    let kept = masked.split_inclusive(is_end).flat_map(|piece| {
        let (word, end) = piece.split_at(piece.trim_end_matches(is_end).len());
        [if is_random(word) { MASK } else { word }, end]
    });
    kept.collect()
}

/// A word that no person would type, and that is no hash, id or path.
fn is_random(word: &str) -> bool {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    is_generated(word)
        && [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit].into_iter().all(has)
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+".contains(&byte))
}

/// `None` if there is nothing to mask. `length_of` says how much of a value may go.
pub(crate) fn mask_arguments(text: &str, length_of: fn(&str) -> Option<usize>) -> Option<String> {
    let (mut kept, mut rest, mut earlier, mut has_masked) = (String::new(), text, Vec::new(), false);
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let secret = secret_start(word, &earlier, rest).and_then(|at| rest.split_at_checked(at));
        rest = match secret.and_then(|(name, value)| Some((name, value.get(length_of(value)?..)?))) {
            Some((name, after)) => {
                kept.extend([name, MASK]);
                has_masked = true;
                after
            }
            None => {
                kept.push_str(word);
                after
            }
        };
        earlier.push(word);
        let (space, next) = rest.split_at(rest.len() - rest.trim_start().len());
        if word.ends_with([';', '&', '|']) || (space.contains('\n') && word != "\\") || earlier.len() > 64 {
            earlier.clear();
        }
        kept.push_str(space);
        rest = next;
    }
    has_masked.then_some(kept)
}

/// Where in a word a credential starts, given the earlier words of its command and the text from the word on.
fn secret_start(word: &str, earlier: &[&str], rest: &str) -> Option<usize> {
    let has = |name: &&str| earlier.iter().any(|word| word.rsplit('/').next() == Some(name));
    let back = |count: usize| earlier.iter().rev().nth(count).copied().unwrap_or_default();
    let is_header = |word: &str, name: &str| word.trim_start_matches(['"', '\'']).eq_ignore_ascii_case(name);
    let takes_password = |flag: &str| {
        flag.starts_with('-')
            && PASSWORD_FLAGS.iter().any(|(words, flags)| flags.contains(&flag) && words.iter().all(has))
    };
    let is_piped_to_reader = || {
        let line = rest.get(..rest.floor_char_boundary(2_000)).unwrap_or_default().split(['\n', ';', '&']).next();
        let piped = line.and_then(|line| line.split_once('|'));
        piped.is_some_and(|(value, reader)| {
            (value.starts_with(['"', '\'']) || value.trim() == word)
                && reader.split_whitespace().any(|it| READERS.contains(&it))
        })
    };
    let is_whole = takes_password(back(0))
        || (back(0) == "-p" && back(1).ends_with("sshpass"))
        || (back(0) == "<<<" && READERS.iter().any(has))
        || ((back(0).starts_with("--") || back(1) == "set") && back(2) != "secret" && may_name_secret(back(0)))
        || is_header(back(0), "cookie:")
        || (back(0).eq_ignore_ascii_case("password") && word.starts_with('\''))
        || (back(0).eq_ignore_ascii_case("auth") && has(&"redis-cli"))
        || (back(0) == "<<<" && may_name_secret(back(2)))
        || (back(1).ends_with(":set") && may_name_secret(back(0)))
        || (back(1) == "--secret" && has(&"set"))
        || (back(3) == "htpasswd" && back(2).starts_with('-') && back(2).contains('b'))
        || (is_generated(word) && !word.contains('/') && (back(0) == "login" || may_name_secret(back(0))))
        || is_header(back(1), "authorization:") && !back(0).ends_with(['"', '\''])
        || (matches!(earlier.first(), Some(&("echo" | "printf"))) && !word.contains('%') && is_piped_to_reader());
    let is_name = |name: &str| {
        let last = name.rsplit(['?', '&', '"', '\'']).next().unwrap_or(name);
        may_name_secret(last) || (last == "key" && last != name) || takes_password(name)
    };
    match () {
        () if is_whole => Some(0),
        () if matches!(back(0), "-u" | "--user") && has(&"curl") => Some(word.find(':')? + 1),
        () if word.starts_with("-p") && ["mysql", "mysqldump", "mysqladmin", "mariadb", "7z"].iter().any(has) => {
            Some(2)
        }
        () if word.starts_with("--from-literal=") && has(&"secret") => Some(word.match_indices('=').nth(1)?.0 + 1),
        () => {
            word.match_indices('=').take(16).find(|(at, _)| word.get(..*at).is_some_and(is_name)).map(|(at, _)| at + 1)
        }
    }
}

/// `None` for a value that is empty, masked already, a flag, or that only says where the credential comes from.
fn value_length(value: &str) -> Option<usize> {
    let length = match value.chars().next()? {
        quote @ ('"' | '\'') => value.get(1..)?.find(quote)? + 2,
        _ => value.find(|c: char| c.is_whitespace() || ";&|<>()\"'".contains(c)).unwrap_or(value.len()),
    };
    let inner = value.get(..length)?.trim_matches(['"', '\'']);
    (!inner.is_empty() && inner != MASK && !inner.starts_with(['$', '`', '-']) && !inner.contains("$("))
        .then_some(length)
}

#[test]
fn credentials_are_known_by_their_place() {
    for (text, expected) in [
        ("curl -u me:opensesame x", "curl -u me:[masked] x"),
        ("curl -H 'Authorization: token abc' x", "curl -H 'Authorization: token [masked]' x"),
        ("curl -H \"Cookie: id=abc\" 'x?a=1&key=abc&b=2'", "curl -H \"Cookie: [masked]\" 'x?a=1&key=[masked]&b=2'"),
        ("mysql -uroot -pabc db", "mysql -uroot -p[masked] db"),
        ("sshpass -p abc ssh -p 22 x", "sshpass -p [masked] ssh -p 22 x"),
        ("docker login -p abc && mkdir -p a", "docker login -p [masked] && mkdir -p a"),
        ("DB_PASS=abc PGPASSWORD='p@ss word!' psql", "DB_PASS=[masked] PGPASSWORD=[masked] psql"),
        ("PGPASSWORD=hunter2@22x;ls", "PGPASSWORD=[masked];ls"),
        ("./app q8Zk2LmX9vTr4Wb7 > 'a b'", "./app [masked] > 'a b'"),
        ("cargo login 9f8a7b6c5d4e3f2a1b0c", "cargo login [masked]"),
        ("git config github.token 9f8a7b6c5d4e3f2a1b0c", "git config github.token [masked]"),
        ("psql -c \"ALTER USER a WITH PASSWORD 'b c'\"", "psql -c \"ALTER USER a WITH PASSWORD [masked]\""),
        ("redis-cli AUTH abc", "redis-cli AUTH [masked]"),
        ("htpasswd -bc file me abc", "htpasswd -bc file me [masked]"),
        ("netlify env:set API_TOKEN abc", "netlify env:set API_TOKEN [masked]"),
        ("redis-cli -a abc ping", "redis-cli -a [masked] ping"),
        ("gh secret set NAME --body 'a b'", "gh secret set NAME --body [masked]"),
        ("gh secret set NAME --body=abc", "gh secret set NAME --body=[masked]"),
        ("echo abc | docker login -u me --password-stdin", "echo [masked] | docker login -u me --password-stdin"),
        ("printf %s 'a b' | gh auth login --with-token", "printf %s [masked] | gh auth login --with-token"),
        ("aws configure set aws_secret_access_key a/b", "aws configure set aws_secret_access_key [masked]"),
    ] {
        assert_eq!(redact(text), expected);
    }
    for text in [
        "TOKEN=\"$(cat a)\" make",
        "TOKEN=$A b",
        "TOKEN= rm a",
        "docker run -u 1:1 -p 80:80 a",
        " grep token é\n",
        "mysql -p db",
        "git show 9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c9f8a7b6c",
        "echo abc | wc -c",
    ] {
        assert_eq!(redact(text), text);
    }
}
