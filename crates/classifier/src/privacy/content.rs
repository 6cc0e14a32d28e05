//! Looks inside a file whose name can't tell whether it is private.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use interlock_secrets::{Secret, is_generated, is_secret_setting, secret_parts};
use parking_lot::Mutex;

use super::{public_keys, secrets_folder};
use crate::Classifier;
use crate::catalogue::suspect::{self, Suspect};
use crate::catalogue::{folded, is_source_code, last_part};
use crate::place::{Place, Target};

pub(super) const MAX_BYTES: u64 = 1 << 20;
/// Keys and logins are short. A longer file is looked at only if its name gives cause.
const MAX_PLAIN_BYTES: u64 = 16 << 10;
const MAX_FILES_IN_FOLDER: usize = 100;
const HOLDS_SECRET: &str = "a file with a token or password in it";
/// How ELF and Mach-O programs start. They have names such as `env` and `passwd`.
pub(super) const PROGRAM_STARTS: [[u8; 4]; 3] = [*b"\x7fELF", [0xcf, 0xfa, 0xed, 0xfe], [0xca, 0xfe, 0xba, 0xbe]];

/// Hashes of the files whose secrets are known to be committed, so that a search doesn't start git again for each.
static KNOWN_COMMITTED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

enum Content {
    /// No such file, a folder or a program.
    Nothing,
    /// Too large, unreadable, or not a regular file.
    Unknown,
    Text(String),
}

fn look(file: &Path) -> Content {
    match file.metadata() {
        Ok(found) if found.is_file() => read(file).unwrap_or(Content::Unknown),
        Ok(found) if found.is_dir() => Content::Nothing,
        Err(error) if error.kind() != ErrorKind::PermissionDenied => Content::Nothing,
        // Opening a FIFO would block.
        _ => Content::Unknown,
    }
}

fn read(file: &Path) -> Option<Content> {
    let mut bytes = Vec::with_capacity(4096);
    std::fs::File::open(file).ok()?.take(MAX_BYTES + 1).read_to_end(&mut bytes).ok()?;
    if PROGRAM_STARTS.iter().any(|start| bytes.starts_with(start)) {
        return Some(Content::Nothing);
    }
    as_text(&bytes).map(Content::Text)
}

/// `None` if it is too long to check. Without its zero bytes, a token in UTF-16 reads the same even with no mark.
pub(super) fn as_text(bytes: &[u8]) -> Option<String> {
    let bytes = interlock_files::without_bom(bytes);
    (bytes.len() as u64 <= MAX_BYTES).then(|| String::from_utf8_lossy(bytes).replace('\0', ""))
}

pub(super) fn secrets<'a>(text: &'a str, folded: &str) -> Vec<Secret<'a>> {
    let mut found = interlock_secrets::find(text, is_source_code(last_part(folded)));
    match suspect::kind(folded) {
        Some(Suspect::Code) => found.retain(|secret| secret.is_strong || interlock_secrets::is_generated(secret.value)),
        Some(Suspect::Credentials) if !last_part(folded).contains("public") && !public_keys::is_all_public(text) => {
            found.extend(interlock_secrets::bare_values(text));
        }
        _ => {}
    }
    found
}

pub(super) fn is_all_public(file: &Path) -> bool {
    matches!(look(file), Content::Text(text) if public_keys::is_all_public(&text))
}

/// Whether the file could be read, and nothing in it looks like a secret.
pub(super) fn is_clean(file: &Path) -> bool {
    matches!(look(file), Content::Text(text) if interlock_secrets::find(&text, false).is_empty())
}

impl Place {
    /// What a file is, if its name makes it a suspect and its content bears that out.
    pub(super) fn private_by_content(&self, file: &Path) -> Option<&'static str> {
        let name = folded(file);
        let kind = suspect::kind(&name).filter(|_| !self.is_in_dependency(file))?;
        let text = match look(file) {
            Content::Nothing => return None,
            Content::Unknown => return Some("a file that may hold secrets, and is over 1 MB or can't be read"),
            Content::Text(text) => text,
        };
        let found = secrets(&text, &name);
        // Projects commit passwords for local services, and made-up tokens in their code.
        let is_real = kind != Suspect::Code && found.iter().any(|secret| secret.is_strong);
        (is_real || !self.are_committed(file, &found)).then_some(HOLDS_SECRET)
    }

    /// Why a small data file of any name is private: it holds a key or a generated token that was never committed.
    /// Only a file that a call names is looked at, since a search can't open them all.
    pub(crate) fn private_under_any_name(&self, target: &Target) -> Option<String> {
        let (file, name) = (&target.real, folded(&target.real));
        (suspect::is_plain_data(&name) && (target.in_project || self.is_installed(target))).then_some(())?;
        file.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_PLAIN_BYTES)?;
        let Content::Text(text) = read(file)? else { return None };
        let mut found = interlock_secrets::find(&text, false);
        found.retain(|secret| secret.is_strong);
        let is_excused = || {
            let within = self.root_of(file).and_then(|root| file.strip_prefix(root).ok());
            suspect::is_test_data(&folded(within.unwrap_or(file)))
                || self.is_in_dependency(file)
                || self.own_globs.public.is_match(file)
                || self.are_committed(file, &found)
        };
        (!found.is_empty() && !is_excused()).then(|| format!("{} is {HOLDS_SECRET}", self.show(file)))
    }

    pub(super) fn is_in_dependency(&self, file: &Path) -> bool {
        let below_project = self.root_of(file).and_then(|project| file.strip_prefix(project).ok());
        secrets_folder::dependency_start(&format!("/{}", folded(below_project.unwrap_or(file)))).is_some()
    }

    /// Whether the working copy may hold a secret that the last commit does not.
    pub(super) fn has_uncommitted_secret(&self, file: &Path) -> bool {
        match look(file) {
            Content::Nothing => false,
            Content::Text(text) => !self.are_committed(file, &secrets(&text, &folded(file))),
            Content::Unknown => {
                let id = file.is_file().then(|| self.ask_about(file, &["hash-object", "--no-filters"], "./")).flatten();
                id.is_none() || id != self.ask_about(file, &["rev-parse", "--verify"], "HEAD:./")
            }
        }
    }

    fn are_committed(&self, file: &Path, secrets: &[Secret<'_>]) -> bool {
        if secrets.is_empty() {
            return true;
        }
        let mut hasher = DefaultHasher::new();
        (file, secrets.iter().map(|secret| secret.value).collect::<Vec<_>>()).hash(&mut hasher);
        let known = || KNOWN_COMMITTED.lock();
        if known().contains(&hasher.finish()) {
            return true;
        }
        let committed =
            self.git.tracks(file, |_| true).then(|| self.ask_about(file, &["cat-file", "blob"], "HEAD:./")).flatten();
        let Some(committed) = committed.map(|text| text.replace('\0', "")) else { return false };
        let then: BTreeSet<_> = self::secrets(&committed, &folded(file)).iter().map(|secret| secret.value).collect();
        let are_committed = secrets.iter().all(|secret| then.contains(secret.value));
        known().extend(are_committed.then(|| hasher.finish()));
        are_committed
    }

    /// What git prints for these arguments and the file's name after `prefix`. None of them runs a filter.
    fn ask_about(&self, file: &Path, arguments: &[&str], prefix: &str) -> Option<String> {
        let name = format!("{prefix}{}", file.file_name()?.to_str()?);
        self.git.answer(file.parent()?, &[arguments, &[&name]].concat()).ok()
    }
}

impl Classifier {
    /// The project's private files, as far as they can be listed.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let private = self.project().and_then(|root| self.inventory(root, None).ok()).unwrap_or_default().private;
        let files = private
            .iter()
            .flat_map(|path| interlock_files::walk(path).min_depth(0).into_iter().take(MAX_FILES_IN_FOLDER));
        files.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
    }

    /// The values in a private file that must not be shown. Settings such as a port are not among them.
    pub fn secrets_in(&self, file: &Path) -> Vec<String> {
        let Content::Text(text) = look(file) else { return Vec::new() };
        let name = folded(file);
        let assigned = text.lines().filter_map(|line| line.split_once('=')).filter_map(|(name, value)| {
            let value = value.trim();
            let quoted = value.strip_prefix(['"', '\'']).and_then(|rest| rest.split(value.get(..1)?).next());
            Some((name.split_whitespace().last()?, quoted.or(value.split(" #").next())?))
        });
        let assigned =
            assigned.filter(|(name, value)| is_secret_setting(name, value)).flat_map(|(_, value)| secret_parts(value));
        // A key is printed line by line.
        let key_lines = text.lines().map(str::trim).filter(|line| text.contains("PRIVATE KEY") && is_generated(line));
        let is_bare = !text.contains(['=', '{']) && !public_keys::is_all_public(&text);
        let found = secrets(&text, &name).into_iter().chain(interlock_secrets::bare_values(&text).filter(|_| is_bare));
        let values: Vec<_> = found.map(|secret| secret.value).chain(assigned).chain(key_lines).collect();
        // A word that is also the project's or the database's name would garble every line.
        let is_also_name = |word: &str| {
            let is_secret = |at: *const u8| values.iter().any(|it| it.as_bytes().as_ptr_range().contains(&at));
            word.bytes().all(|byte| byte.is_ascii_lowercase())
                && (name.contains(word) || text.matches(word).any(|it| !is_secret(it.as_ptr())))
        };
        values.iter().filter(|value| !is_also_name(value)).map(|value| (*value).to_owned()).collect()
    }
}
