//! `cargo xtask bench`. The measuring is in `tests/bench`, so that it is built with optimisation.

use std::path::Path;

use anyhow::Result;

pub(crate) fn run(calls: Option<&Path>, only: &[String]) -> Result<()> {
    interlock_xtask::build_release()?;
    let mut bench = interlock_xtask::cargo("bench --locked --package interlock-tests --bench gate --");
    bench.args(only).envs(calls.map(std::path::absolute).transpose()?.map(|path| ("BENCH_CALLS", path)));
    interlock_xtask::run(&mut bench)
}
