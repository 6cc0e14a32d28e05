//! Reads git's own files. No program runs, so no hook, filter or monitor can.

mod config;
mod index;
mod layout;

pub use config::{ConfigError, PathContext, Setting, parse_config, read_config};
pub use index::{IndexError, parse_index, read_index};
pub use layout::{common_folder, git_folder, pointer};
