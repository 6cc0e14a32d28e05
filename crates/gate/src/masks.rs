//! Masks the secrets in what an agent reads. All of it may block.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use interlock_secrets::{Known, OUTPUT_MASK, is_secret_variable, mask_output, secret_parts};
use interlock_types::{Effect, Right, Rights, ToolCall};
use parking_lot::Mutex;
use serde_json::Value;

use crate::Config;

/// How long the list of the project's private files does for calls that can't open one unasked.
const LISTED_FOR: Duration = Duration::from_secs(30);
const MAX_FILES: usize = 500;
const MAX_NAMED_FILES: usize = 8;
const BLOCK_BYTES: u64 = 8 << 20;

/// One session's knowledge of its secrets. A value stays known after its file has changed.
#[derive(Default)]
pub struct Masks {
    /// The commit at which the session began.
    start: OnceLock<Option<String>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    listed: Option<Instant>,
    /// Each with its time of change when it was read.
    files: BTreeMap<PathBuf, Option<SystemTime>>,
    values: BTreeSet<String>,
    known: Arc<Known>,
}

/// A tool's result.
pub struct Output<'a> {
    /// Every string in it is masked.
    pub content: &'a mut Value,
    /// A file in which the host saved all of it.
    pub saved: Option<&'a Path>,
}

impl Masks {
    /// For before the session's first call.
    pub(crate) fn begin(&self, config: &Config) {
        self.start.get_or_init(|| config.classifier.head());
        self.known(config, true);
    }

    pub(crate) fn note_granted(&self, file: PathBuf) {
        self.state.lock().files.entry(file).or_default();
    }

    fn known(&self, config: &Config, must_list: bool) -> Arc<Known> {
        let (classifier, state) = (&config.classifier, &mut *self.state.lock());
        let count = state.values.len();
        if must_list || state.listed.is_none_or(|listed| listed.elapsed() > LISTED_FOR) {
            for file in classifier.private_files().into_iter().take(MAX_FILES) {
                state.files.entry(file).or_default();
            }
            let variables = config.workspace().variables.iter().filter(|(name, value)| is_secret_variable(name, value));
            state.values.extend(variables.flat_map(|(_, value)| secret_parts(value)).map(str::to_owned));
            state.listed = Some(Instant::now());
        }
        for (file, read_at) in &mut state.files {
            let changed = file.metadata().ok().and_then(|it| interlock_files::changed_at(&it));
            if std::mem::replace(read_at, changed) != changed {
                state.values.extend(classifier.secrets_in(file));
            }
        }
        if state.values.len() != count {
            state.known = Arc::new(Known::new(state.values.iter().map(String::as_str)));
        }
        state.known.clone()
    }

    /// Gives a note for the agent if it masked anything. `rights` is `None` for a call that could open any file.
    pub fn apply(
        &self,
        config: &Config,
        call: &ToolCall,
        rights: Option<&Rights>,
        output: Output<'_>,
    ) -> Option<String> {
        for right in rights.into_iter().flatten() {
            if let Right::Read(path) | Right::Write(path) = right
                && let file = config.classifier.locate_right(path)
                && config.classifier.is_private(&file)
            {
                self.note_granted(file);
            }
        }
        let (known, committed) = (self.known(config, rights.is_none()), LazyCell::new(|| self.committed(config, call)));
        let mask = |text: &str| mask_output(text, &known, &|value| committed.iter().any(|file| file.contains(value)));
        let is_masked = mask_strings(output.content, &mask);
        // One that can't be masked must not be read.
        let in_file = |file: &Path| mask_file(file, &mask).unwrap_or_else(|_| std::fs::remove_file(file).is_ok());
        (output.saved.is_some_and(in_file) | is_masked).then(|| {
            format!(
                "[Interlock put {OUTPUT_MASK} in the place of secrets. Files still hold the real values, so never write the mask. If \
                 the user wants you to see one, use a bash command whose first line is `# unmasked: REASON`.]"
            )
        })
    }

    /// What the files that a call names held when the session began. Everyone who has the repository knows that.
    fn committed(&self, config: &Config, call: &ToolCall) -> Vec<String> {
        let Some(start) = self.start.get_or_init(|| config.classifier.head()) else { return Vec::new() };
        let named = call.effects.iter().flat_map(|effect| match effect {
            Effect::Read(path) | Effect::Edit(path) => vec![path.as_str()],
            Effect::Search(search) => vec![search.path.as_str()],
            Effect::Run(command) => {
                command.text.split(|c: char| c.is_whitespace() || "'\";|&<>()".contains(c)).take(200).collect()
            }
            _ => Vec::new(),
        });
        let files = named.map(|typed| interlock_files::resolve(config.workspace().absolute(typed).as_std_path()));
        files
            .filter(|file| file.is_file())
            .take(MAX_NAMED_FILES)
            .filter_map(|file| config.classifier.text_at(start, &file))
            .collect()
    }
}

fn mask_strings(value: &mut Value, mask: &dyn Fn(&str) -> Option<String>) -> bool {
    match value {
        Value::String(text) => mask(text).map(|masked| *text = masked).is_some(),
        Value::Array(items) => items.iter_mut().fold(false, |any, item| mask_strings(item, mask) | any),
        Value::Object(fields) => fields.iter_mut().fold(false, |any, (name, field)| {
            let short = field.as_str().filter(|text| text.len() < 400 && !text.contains(char::is_whitespace));
            let named = short.and_then(|text| mask(&format!("{name}: '{text}'")));
            let is_named = named.is_some_and(|it| it.ends_with(&format!("'{OUTPUT_MASK}'")));
            if is_named {
                *field = OUTPUT_MASK.into();
            }
            is_named | mask_strings(field, mask) | any
        }),
        _ => false,
    }
}

/// Tells whether it changed the file.
fn mask_file(file: &Path, mask: &dyn Fn(&str) -> Option<String>) -> io::Result<bool> {
    let (mut source, mut is_masked) = (BufReader::new(std::fs::File::open(file)?), false);
    let mut draft = tempfile::NamedTempFile::new_in(file.with_file_name(""))?;
    while let mut block = Vec::new()
        && (&mut source).take(BLOCK_BYTES).read_to_end(&mut block)? > 0
    {
        (&mut source).take(BLOCK_BYTES).read_until(b'\n', &mut block)?;
        let masked = mask(&String::from_utf8_lossy(&block));
        is_masked |= masked.is_some();
        draft.write_all(&masked.map_or(block, String::into_bytes))?;
    }
    if is_masked {
        draft.persist(file)?;
    }
    Ok(is_masked)
}
