//! In the sandbox `.git` is read-only, so git can only read there, unless it is one of the [`additive`] forms.

pub(super) mod additive;
mod messages;
