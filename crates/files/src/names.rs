//! Paths as bytes, and in JSON, whether or not they are UTF-8.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// On Windows, what is not Unicode is replaced.
pub fn bytes_of(path: &Path) -> Cow<'_, [u8]> {
    Vec::from_path_lossy(path)
}

/// The reverse of [`bytes_of`].
pub fn path_of(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelled {
    Text(String),
    Bytes(Vec<u8>),
}

impl Spelled {
    fn new(path: &Path) -> Self {
        path.to_str().map_or_else(|| Self::Bytes(bytes_of(path).into_owned()), |text| Self::Text(text.to_owned()))
    }

    fn into_path(self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => path_of(&bytes),
        }
    }
}

/// For `#[serde(with)]` on a `PathBuf`.
pub mod path {
    use super::*;

    /// As text if it is UTF-8, and otherwise as bytes.
    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        Spelled::new(path).serialize(serializer)
    }

    /// From either form.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Spelled::deserialize(deserializer).map(Spelled::into_path)
    }
}

/// For `#[serde(with)]` on a `Vec<PathBuf>`.
pub mod paths {
    use super::*;

    /// As text if it is UTF-8, and otherwise as bytes.
    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(|path| Spelled::new(path)))
    }

    /// From either form.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(Spelled::into_path).collect())
    }
}
