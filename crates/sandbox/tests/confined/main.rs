//! Real commands in the real sandbox, aimed only at decoys that each test sets up.
#![cfg(target_os = "linux")]
#![cfg(test)]

mod caches;
mod files;
mod life;
mod observed;
mod probe;
mod proven;
mod reach;
mod requests;
mod world;
