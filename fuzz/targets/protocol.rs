#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| interlock_fuzz::protocol::check(bytes));
