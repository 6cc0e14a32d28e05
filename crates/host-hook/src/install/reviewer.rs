//! Names the reviewer in Interlock's own config file.

use std::io;

use camino::Utf8Path;
use jsonc_parser::cst::{CstObjectProp, CstRootNode};

use super::file;

/// Sets `primaryModel`, or with no model turns `reviewInHooks` off. It leaves the file's comments, other keys and layout as they are.
pub fn set_reviewer(path: &Utf8Path, model: Option<&str>) -> io::Result<()> {
    let root = CstRootNode::parse(&file::read(path)?, &Default::default()).map_err(io::Error::other)?;
    // Such a file counts as half saved, and filling it would end its last good settings.
    if root.value().is_none() && path.exists() {
        return Err(io::Error::other("it is empty; restore it, or write {} for the defaults"));
    }
    let config = root.object_value_or_create().ok_or_else(|| io::Error::other("it must hold one object in { }"))?;
    // Of a key that is given twice, the last one counts.
    let named = |key: &str| {
        let name = |property: &CstObjectProp| property.name().and_then(|name| name.decoded_value().ok());
        config.properties().into_iter().rfind(|property| name(property).is_some_and(|name| name == key))
    };
    let set = |key, value| match named(key) {
        Some(property) => property.set_value(value),
        None => drop(config.append(key, value)),
    };
    if model.is_none() || named("reviewInHooks").is_some() {
        set("reviewInHooks", model.is_some().into());
    }
    model.into_iter().for_each(|model| set("primaryModel", model.into()));
    file::replace(path, &root.to_string())
}
