#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| edgeplace_fuzz::track(bytes));
