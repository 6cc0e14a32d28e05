//! Waits for the command, and names what it leaves behind.

use std::collections::BTreeSet;
use std::fs;
use std::time::{Duration, Instant};

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, WaitOptions, wait};

use crate::linux::channel::Report;

/// Lets a process that is already on its way out finish, such as the `tee` in `> >(tee log)`.
const GRACE: Duration = Duration::from_millis(50);
const MOST_NAMES: usize = 20;

/// The kernel kills whatever is left once the helper exits.
pub(super) fn outlive(command: Pid) -> Report {
    let code = loop {
        match retry_on_intr(|| wait(WaitOptions::empty())) {
            Ok(Some((pid, status))) if pid == command => {
                break status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            }
            Ok(_) => {}
            Err(_) => break None,
        }
    };
    let left_running = if all_end_soon() { Vec::new() } else { names() };
    Report::Ended { code: code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX), left_running }
}

fn all_end_soon() -> bool {
    let deadline = Instant::now() + GRACE;
    while Instant::now() < deadline {
        match wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return true,
            Ok(Some(_)) => {}
            _ => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    false
}

fn names() -> Vec<String> {
    let entries = interlock_files::entries("/proc".as_ref());
    let others = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()).filter(|pid| *pid != 1);
    let names = others.filter_map(|pid| {
        let status = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (name, state) = status.split_once('(')?.1.rsplit_once(") ")?;
        (!state.starts_with('Z')).then(|| name.replace(char::is_control, "?"))
    });
    names.collect::<BTreeSet<_>>().into_iter().take(MOST_NAMES).collect()
}
