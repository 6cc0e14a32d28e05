//! With no sandbox there is one temp folder, and calls that use it are reviewed.

#![expect(missing_docs, reason = "the Linux side has them")]

use std::io;
use std::path::{Path, PathBuf};

use interlock_types::ToolCall;

use crate::Context;

pub struct Temp;

impl Temp {
    pub fn new(_: Option<&str>) -> Self {
        Self
    }

    pub(crate) fn folder(&self, _: &Context) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn owns(&self, _: &Context, _: &ToolCall) -> bool {
        false
    }

    pub fn missing_inside(&self, _: &Context, _: &ToolCall) -> Vec<PathBuf> {
        Vec::new()
    }

    pub(crate) fn after_confined(&self, _: &Context, _: std::time::SystemTime) -> Vec<PathBuf> {
        Vec::new()
    }

    pub fn before_unconfined(&self, _: &Context, _: &ToolCall) {}

    pub fn after_unconfined(&self, _: &Context, _: &ToolCall) {}

    pub fn adopt(&self, _: &Context, _: &Path) {}

    pub(crate) fn before_confined(&self, _: &Context, _: &ToolCall) {}
}
