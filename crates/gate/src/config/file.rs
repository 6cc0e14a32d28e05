//! One config file, reread whenever it is asked for.

use std::io::{self, ErrorKind};

use camino::Utf8PathBuf;
use interlock_policy::Layer;
use interlock_types::text::shorten;
use jsonc_parser::ast;
use serde_json::Value;

const MAX_BYTES: u64 = 1 << 20;

pub(super) struct ConfigFile {
    pub(super) path: Utf8PathBuf,
    /// What the last read gave. `None` when there is no such file.
    content: Option<Result<Vec<u8>, String>>,
    /// The last version that could be read.
    pub(super) layer: Layer,
    pub(super) warnings: Vec<String>,
    pub(super) is_broken: bool,
}

impl ConfigFile {
    pub(super) fn new(path: Utf8PathBuf) -> Self {
        Self { path, content: None, layer: Layer::default(), warnings: Vec::new(), is_broken: false }
    }

    pub(super) fn exists(&self) -> bool {
        self.content.is_some()
    }

    /// Rereads the file, and tells whether it changed. Comparing bytes catches edits that time stamps miss.
    pub(super) fn refresh(&mut self) -> bool {
        let content = match self.read() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            read => Some(read.map_err(|error| error.to_string())),
        };
        if content == self.content {
            return false;
        }
        let parsed = content.clone().map(|bytes| parse(&bytes?));
        self.is_broken = matches!(parsed, Some(Err(_)));
        match parsed {
            None => (self.layer, self.warnings) = Default::default(),
            Some(Ok(read)) => (self.layer, self.warnings) = read,
            Some(Err(why)) if self.layer == Layer::default() => self.warnings = vec![format!("skipped: {why}")],
            Some(Err(why)) => self.warnings = vec![format!("{why}; its last good settings stay in force")],
        }
        self.content = content;
        true
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        match self.path.metadata()? {
            // Opening a FIFO would block.
            file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
            file if file.len() > MAX_BYTES => Err(io::Error::other("it is over the limit of 1 MB")),
            _ => std::fs::read(&self.path),
        }
    }
}

fn parse(bytes: &[u8]) -> Result<(Layer, Vec<String>), String> {
    let (text, encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| error.to_string())?.value.ok_or("it is empty; write {} for the defaults")?;
    let mut warnings = Vec::new();
    if had_errors {
        warnings.push(format!("some characters are not valid {}; save the file as UTF-8", encoding.name()));
    }
    note_repeated_keys(&root, &mut warnings);
    let config = Value::from(root);
    if !config.is_object() {
        return Err("it must hold one object in { }".to_owned());
    }
    let (layer, problems) = Layer::from_json(&config);
    warnings.extend(problems.iter().map(ToString::to_string));
    Ok((layer, warnings))
}

fn note_repeated_keys(root: &ast::Value<'_>, warnings: &mut Vec<String>) {
    let mut objects: Vec<_> = root.as_object().into_iter().collect();
    while let Some(object) = objects.pop() {
        let mut seen = std::collections::HashSet::new();
        for property in &object.properties {
            if !seen.insert(property.name.as_str()) {
                warnings.push(format!("{}: given twice, and the last one counts", shorten(property.name.as_str(), 80)));
            }
            objects.extend(property.value.as_object());
        }
    }
}
