//! Going through a project's files. A scan settles what is in and whether it fits, before anything is saved.

pub(super) mod folder;
pub(super) mod limits;
pub(super) mod named;
mod oversized;
mod pinned;
pub(super) mod regenerable;
pub(super) mod save;
pub(super) mod scan;
pub(super) mod since;

use rayon::prelude::*;

const MOST_THREADS: usize = 8;
const STACK_BYTES: usize = 32 << 20;

/// Runs `work` so that [`map`] uses threads, if they are wanted and can be started. They end with it.
pub(super) fn with_threads<T: Send>(are_wanted: bool, work: impl FnOnce() -> T + Send) -> T {
    let start = || {
        let count = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build().ok()
    };
    match are_wanted.then(start).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

fn map<'a, T: Sync, U: Send>(items: &'a [T], each: impl Fn(&'a T) -> U + Sync + Send) -> Vec<U> {
    match rayon::current_thread_index() {
        Some(_) => items.par_iter().map(each).collect(),
        None => items.iter().map(each).collect(),
    }
}
