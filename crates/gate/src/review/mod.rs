//! What a review is given, and how it is sent.

pub(crate) mod conversation;
pub(crate) mod guard;
pub(crate) mod requests;
pub mod trial;
