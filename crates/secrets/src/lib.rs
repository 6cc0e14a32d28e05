//! What a secret looks like. Nothing here reads a file or the environment.
//!
//! `forms`, `names` and `values` hold the knowledge. The other modules apply it to one kind of text each, since a wrong
//! guess costs something else in each: a review for a settings file, a hidden word for a command, a garbled line for
//! output.
//!
//! These are scanners and not regular expressions, because a hook's process has no time to compile any.

mod arguments;
mod colours;
mod command;
mod forms;
mod known;
mod names;
mod output;
mod settings;
mod surroundings;
mod values;
mod variables;
mod words;

pub use arguments::redact;
pub use command::{mask, mask_value};
pub use forms::{is_token, starts_like_token};
pub use known::Known;
pub use output::{OUTPUT_MASK, mask_output};
pub use settings::{Secret, bare_values, find, holds_secret};
pub use values::is_generated;
pub use variables::{is_secret_name, is_secret_setting, is_secret_variable, secret_parts};

/// Whether a word is in a list of words, each of which may start or end with `*`.
fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| match (entry.strip_prefix('*'), entry.strip_suffix('*')) {
        (Some(_), Some(_)) => word.contains(entry.trim_matches('*')),
        (Some(end), None) => word.ends_with(end),
        (None, Some(start)) => word.starts_with(start),
        (None, None) => word == entry,
    })
}
