//! Finds the temp paths that a call names. This reads text, so that inline code and any tool's input count too.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use globset::{Glob, GlobMatcher};
use interlock_types::{Effect, ToolCall, without_parents};
use serde_json::Value;

use super::places::Places;

const MAX_NAMES: usize = 200;
const MAX_PATH_CHARS: usize = 1_000;
const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];
const QUOTES: [char; 3] = ['"', '\'', '`'];
const TMPDIR_SPELLINGS: &[&str] =
    &["${TMPDIR:-/tmp}", "${TMPDIR%/}", "${TMPDIR}", "$TMPDIR", "tempfile.gettempdir()", "os.tmpdir()"];

/// One name in a path. It stands for itself, and for what it matches as a glob.
pub(super) struct Part {
    pub(super) text: String,
    glob: OnceCell<Option<GlobMatcher>>,
}

impl Part {
    pub(super) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), glob: OnceCell::new() }
    }

    pub(super) fn is_glob(&self) -> bool {
        self.text.contains(GLOB_MARKS)
    }

    pub(super) fn matches(&self, name: &str) -> bool {
        // Compiling is slow, and the plain ends rule out nearly every name.
        let start = self.text.split(GLOB_MARKS).next().unwrap_or_default();
        let end = self.text.rsplit(['*', '?', ']', '}']).next().unwrap_or_default();
        let compile = || Some(Glob::new(&self.text).ok()?.compile_matcher());
        name == self.text
            || (self.is_glob() && name.starts_with(start) && name.ends_with(end))
                && self.glob.get_or_init(compile).as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

/// A path in a temp folder, with all that is under it.
pub(super) struct Name {
    pub(super) root: PathBuf,
    pub(super) parts: Vec<Part>,
}

impl Name {
    pub(super) fn new(places: &Places, path: &Path) -> Option<Self> {
        let root = places.root_of(path).filter(|_| places.is_temp(path))?;
        let parts = path.strip_prefix(root).ok()?.iter().filter_map(|part| part.to_str()).map(Part::new).collect();
        Some(Self { root: root.to_owned(), parts })
    }

    /// The path up to its first glob.
    pub(super) fn plain(&self) -> PathBuf {
        self.parts.iter().take_while(|part| !part.is_glob()).fold(self.root.clone(), |path, part| path.join(&part.text))
    }
}

/// The one path of an effect of the host's own file tools.
pub(super) fn path_of(effect: &Effect) -> Option<&str> {
    match effect {
        Effect::Read(path) | Effect::Find(path) | Effect::List(path) => Some(path),
        Effect::Write(path) | Effect::Edit(path) => Some(path),
        Effect::Search(search) => Some(&search.path),
        _ => None,
    }
}

/// The longest come first, so that a limit cuts a whole folder short and not the file that was asked for.
pub(super) fn named(places: &Places, call: &ToolCall) -> Vec<Name> {
    let mut typed: Vec<String> = call.effects.iter().filter_map(path_of).map(str::to_owned).collect();
    if let Some(command) = call.shell_command() {
        scan(places, &command.text, &mut typed);
    } else if typed.is_empty() {
        scan_input(places, &call.input, &mut typed);
    }
    let paths: BTreeSet<_> =
        typed.iter().map(|typed| without_parents(&places.context.workspace().absolute(typed))).collect();
    let mut names: Vec<_> =
        paths.iter().filter_map(|path| Name::new(places, path.as_std_path())).take(MAX_NAMES).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.parts.len()));
    names
}

fn scan_input(places: &Places, input: &Value, found: &mut Vec<String>) {
    match input {
        // The quotes keep a path with spaces whole.
        Value::String(text) => scan(places, &format!("\"{text}\""), found),
        Value::Array(items) => items.iter().for_each(|item| scan_input(places, item, found)),
        Value::Object(fields) => fields.values().for_each(|field| scan_input(places, field, found)),
        _ => {}
    }
}

fn scan(places: &Places, text: &str, found: &mut Vec<String>) {
    let roots: Vec<_> = places.roots.iter().filter_map(|root| root.to_str()).collect();
    let chosen = roots.first().copied().unwrap_or("/tmp");
    let text = TMPDIR_SPELLINGS.iter().fold(text.to_owned(), |text, spelling| text.replace(spelling, chosen));
    for root in roots {
        let mut has_entered = false;
        for (at, _) in text.match_indices(root).take(10 * MAX_NAMES) {
            let Some((before, from_root)) = text.split_at_checked(at) else { continue };
            let after = from_root.strip_prefix(root).unwrap_or_default();
            if !starts_path(before) || after.starts_with(is_in_name) {
                continue;
            }
            let path = word(from_root);
            let quote = before.chars().next_back().filter(|c| QUOTES.contains(c));
            let quoted = quote.and_then(|quote| from_root.split_once(quote)).map(|(quoted, _)| quoted);
            found.extend(quoted.filter(|quoted| quoted.contains(' ') && quoted.len() < MAX_PATH_CHARS).map(Into::into));
            let command = before.trim_end_matches(QUOTES).trim_end().rsplit(|c| !is_in_name(c)).next();
            if !has_entered && Utf8Path::new(&path) == root && matches!(command, Some("cd" | "pushd" | "-C")) {
                has_entered = true;
                found.extend(relative_words(after).map(|word| format!("{root}/{word}")));
            }
            found.extend(path.strip_suffix('.').filter(|_| !path.ends_with("..")).map(str::to_owned));
            found.push(path);
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_-.".contains(c)
}

/// Whether a path can start after this text: not in `build/tmp` or `~/tmp`, but in `-o/tmp` and `file:///tmp`.
fn starts_path(before: &str) -> bool {
    let mut last = before.chars().rev();
    match (last.next(), last.next(), last.next()) {
        (Some(_), Some('-'), Some(' ')) | (Some('-'), Some(':'), _) => true,
        (Some(c), ..) => !is_in_name(c) && !"~})*".contains(c),
        _ => true,
    }
}

/// The path that starts the text. What a variable or a format fills in becomes `*`.
fn word(text: &str) -> String {
    let (mut word, mut chars) = (String::new(), text.chars().take(MAX_PATH_CHARS).peekable());
    let mut quote = None;
    while let Some(c) = chars.next() {
        match c {
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if chars.peek() == Some(&'/') => {}
            '"' | '\'' if word.ends_with('/') && chars.peek().is_some_and(|c| is_in_name(*c) || *c == '$') => {
                quote = Some(c);
            }
            '\\' if chars.peek().is_some_and(|c| " ()&".contains(*c)) => word.extend(chars.next()),
            '$' => {
                match chars.next() {
                    Some('{') => drop(chars.find(|c| *c == '}')),
                    Some('(') => drop(chars.find(|c| *c == ')')),
                    _ => while chars.next_if(|c| c.is_alphanumeric() || *c == '_').is_some() {},
                }
                word.push('*');
            }
            '{' => match chars.by_ref().take_while(|c| *c != '}').collect::<String>() {
                choices if choices.contains(',') => word.push_str(&format!("{{{choices}}}")),
                _ => word.push('*'),
            },
            _ if quote.is_none() && (c.is_whitespace() || "\"'`;|&<>(),:}\\".contains(c)) => break,
            _ => word.push(c),
        }
    }
    word
}

/// What may be a file's name once a command is in the temp folder. A download is named after its address.
fn relative_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=,".contains(c));
    let words = words.filter_map(|word| if word.contains("://") { word.rsplit('/').next() } else { Some(word) });
    words.filter(|word| word.starts_with(is_in_name) && !word.starts_with('-')).take(MAX_NAMES / 2)
}
