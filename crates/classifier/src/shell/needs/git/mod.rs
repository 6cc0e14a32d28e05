//! In the sandbox `.git` is read-only. The [`additive`] forms may write the real one, and other [`local`] git a stand-in.

pub(super) mod additive;
pub(super) mod local;
