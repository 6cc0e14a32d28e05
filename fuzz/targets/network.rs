#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| interlock_fuzz::network::check(bytes));
