//! One config file, reread whenever it is asked for.

use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use interlock_files::read_bytes;
use interlock_policy::Layer;
use interlock_types::text::shorten;
use jsonc_parser::ast;
use serde_json::Value;

use super::last_good::LastGood;

pub(super) const MAX_BYTES: u64 = 1 << 20;

pub(super) struct ConfigFile {
    pub(super) path: Utf8PathBuf,
    content: Content,
    /// The settings of the last version that parsed, if one is known.
    layer: Option<Layer>,
    /// The bytes of that version.
    parsed: Vec<u8>,
    last_good: LastGood,
    /// Whether `layer` is newer than the stored copy, because that could not be written.
    copy_is_behind: bool,
    pub(super) warnings: Vec<String>,
    pub(super) is_broken: bool,
}

/// What the last read gave.
#[derive(PartialEq)]
pub(super) enum Content {
    NotReadYet,
    Missing,
    Unreadable(String),
    Bytes(Vec<u8>),
}

impl Content {
    pub(super) fn read(path: &Utf8Path) -> Self {
        match read_bytes(path.as_std_path(), MAX_BYTES).map_err(io::Error::from) {
            Ok(bytes) => Self::Bytes(bytes),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Self::Missing,
            Err(error) => Self::Unreadable(error.to_string()),
        }
    }
}

impl ConfigFile {
    /// Its last good version is kept in the folder `copies`.
    pub(super) fn new(path: Utf8PathBuf, copies: Utf8PathBuf) -> Self {
        Self {
            last_good: LastGood::new(copies, &path),
            path,
            content: Content::NotReadYet,
            layer: None,
            parsed: Vec::new(),
            copy_is_behind: false,
            warnings: Vec::new(),
            is_broken: false,
        }
    }

    pub(super) fn exists(&self) -> bool {
        !matches!(self.content, Content::NotReadYet | Content::Missing)
    }

    pub(super) fn layer(&self) -> Layer {
        self.layer.clone().unwrap_or_default()
    }

    /// Names the exact content that `layer` came from. The hasher refuses input that was built to collide.
    pub(super) fn digest(&self) -> Option<String> {
        let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha1);
        hasher.update(self.layer.as_ref().map(|_| &self.parsed)?);
        Some(hasher.try_finalize().ok()?.to_string())
    }

    /// Whether it is broken, with no good version to fall back on.
    pub(super) fn is_skipped(&self) -> bool {
        self.is_broken && self.layer.is_none()
    }

    /// Rereads the file, and tells whether it changed. Comparing bytes catches edits that time stamps miss.
    pub(super) fn refresh(&mut self) -> bool {
        let content = Content::read(&self.path);
        if content == self.content {
            return false;
        }
        self.is_broken = false;
        match &content {
            Content::NotReadYet | Content::Missing => {
                (self.layer, self.warnings) = (None, Vec::new());
                self.last_good.forget();
            }
            Content::Unreadable(why) => self.fall_back(why),
            Content::Bytes(bytes) => match parse(bytes) {
                Ok((layer, warnings)) => {
                    (self.layer, self.warnings, self.parsed) = (Some(layer), warnings, bytes.clone());
                    self.copy_is_behind = !self.last_good.keep(bytes);
                }
                Err(why) => self.fall_back(&why),
            },
        }
        self.content = content;
        true
    }

    fn fall_back(&mut self, why: &str) {
        self.is_broken = true;
        // The stored copy comes first, since another process may have seen a later version than this one did.
        if !self.copy_is_behind
            && let Some(bytes) = self.last_good.read()
            && let Ok((stored, _)) = parse(&bytes)
        {
            (self.layer, self.parsed) = (Some(stored), bytes);
        }
        self.warnings = vec![match self.layer {
            Some(_) => format!("{why}; its last good settings stay in force"),
            None => format!("skipped: {why}"),
        }];
    }
}

fn parse(bytes: &[u8]) -> Result<(Layer, Vec<String>), String> {
    let (config, mut warnings) = parse_object(bytes)?;
    let (layer, problems) = Layer::from_json(&config);
    warnings.extend(problems.iter().map(ToString::to_string));
    Ok((layer, warnings))
}

/// The object in a file that a person may have edited, and warnings about it.
pub(super) fn parse_object(bytes: &[u8]) -> Result<(Value, Vec<String>), String> {
    let text = interlock_files::decode(bytes);
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| error.to_string())?.value.ok_or("it is empty; write {} for the defaults")?;
    let mut warnings = Vec::new();
    if text.contains(char::REPLACEMENT_CHARACTER) {
        warnings.push("some characters are not valid UTF-8; save the file as UTF-8".to_owned());
    }
    note_repeated_keys(&root, &mut warnings);
    let config = Value::from(root);
    if !config.is_object() {
        return Err("it must hold one object in { }".to_owned());
    }
    Ok((config, warnings))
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
