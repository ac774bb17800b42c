#![no_main]

const OWN: [&str; 2] = ["link_ends = 'ids'", "link_ends = 'positions'"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| edgeplace_fuzz::graph(bytes, "{", &OWN));
