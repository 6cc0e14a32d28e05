//! System call filters.
//!
//! They are assembled here because they need ranges and several answers, which seccompiler's rules can't express.

pub(super) mod confined;
pub(super) mod observed;
pub(super) mod proven;

use std::io;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
use seccompiler::sock_filter;

// Offsets in the kernel's `seccomp_data`. An argument's low half comes first.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

/// Starts a filter: another architecture's calls get `foreign`, and the call's number is loaded.
fn native_only(foreign: sock_filter) -> io::Result<Vec<sock_filter>> {
    let native = match std::env::consts::ARCH {
        "x86_64" => 0xC000_003E,
        "aarch64" => 0xC000_00B7,
        "riscv64" => 0xC000_00F3,
        other => return Err(io::Error::other(format!("there is no system call filter for {other}"))),
    };
    Ok(vec![load(ARCHITECTURE), jump(BPF_JEQ, native, 1, 0), foreign, load(NUMBER)])
}

fn look_at(offset: u32, cases: impl IntoIterator<Item = sock_filter>, otherwise: sock_filter) -> Vec<sock_filter> {
    [load(offset)].into_iter().chain(cases).chain([otherwise]).collect()
}

/// `body` must end in an answer.
fn when(test: u32, value: u32, body: Vec<sock_filter>) -> Vec<sock_filter> {
    [jump(test, value, 0, body.len() as u8)].into_iter().chain(body).collect()
}

fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: if_true, jf: if_false, k: value }
}

fn load(offset: u32) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

fn answer(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}

fn allow() -> sock_filter {
    answer(libc::SECCOMP_RET_ALLOW)
}

fn fail(error: i32) -> sock_filter {
    answer(libc::SECCOMP_RET_ERRNO | error as u32)
}
