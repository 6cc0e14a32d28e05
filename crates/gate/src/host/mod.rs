//! What a host gives the gate, and what it gets back.

pub(crate) mod fault;
pub mod lines;
pub(crate) mod notice;
pub(crate) mod options;
pub(crate) mod outcome;
pub(crate) mod process;
pub(crate) mod situation;
pub(crate) mod verdict;
