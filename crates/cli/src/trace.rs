//! Diagnostics, switched on by `INTERLOCK_LOG`. They go to a file: stdout is a protocol, and stderr may be Pi's screen.

use std::fs::OpenOptions;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

pub(crate) fn start() {
    let Some(level) = std::env::var("INTERLOCK_LOG").ok().filter(|level| !level.is_empty()) else { return };
    if let Err(error) = subscribe(level.parse().unwrap_or(LevelFilter::DEBUG)) {
        eprintln!("interlock: INTERLOCK_LOG is set, but there will be no trace: {error}");
    }
}

fn subscribe(level: LevelFilter) -> Result<()> {
    let path = match std::env::var_os("INTERLOCK_LOG_FILE") {
        Some(path) => PathBuf::from(path),
        None => interlock_gate::state_folder(&interlock_gate::process_workspace(None)?).join("trace.log").into(),
    };
    path.parent().map(std::fs::create_dir_all).transpose()?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = Mutex::new(options.create(true).append(true).open(path)?);
    // Only our own events, since a library's could hold a request and its key.
    let ours = Targets::new().with_target("interlock", level);
    let subscriber = tracing_subscriber::fmt().with_max_level(level).with_writer(file).finish().with(ours);
    Ok(tracing::subscriber::set_global_default(subscriber)?)
}
