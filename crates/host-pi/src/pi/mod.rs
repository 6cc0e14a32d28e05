//! Pi's own shapes in the gate's words: its tools, paths, sessions and models.

pub(crate) mod message;
pub(crate) mod models;
mod paths;
pub(crate) mod recording;
pub(crate) mod tools;
pub(crate) mod transcript;
pub(crate) mod trust;
