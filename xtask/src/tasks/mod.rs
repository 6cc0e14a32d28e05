//! One module for each task or family of tasks.

pub(crate) mod bench;
pub(crate) mod demo;
pub(crate) mod dist;
pub(crate) mod harnesses;
pub(crate) mod pi;
pub(crate) mod platforms;
pub(crate) mod projects;
pub(crate) mod test;
