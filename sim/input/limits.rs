//! The limits that `docs/limits.md` states. Those on messages are among a run's `Settings`.

/// The newest `format` that this version reads.
pub const FORMAT: u32 = 1;
/// Commas, dots, equals signs and opening brackets in a TOML file: each costs the parser memory.
pub const MAX_SEPARATORS: usize = 2_000_000;
pub const MAX_NESTING: usize = 32;
pub const MAX_INCLUDES: usize = 16;
pub const MAX_NAME: usize = 200;
pub const MAX_NODES: usize = 100_000;
pub const MAX_LINKS: usize = 500_000;
pub const MAX_STREAMS: usize = 200_000;
/// Of `repeat`, and the bytes of all names and other text in its copies.
pub const MAX_INDICES: usize = 16;
pub const MAX_COPIED_TEXT: usize = 100_000_000;
pub const MAX_PATHS: f64 = 1e100;
/// An aggregate's windows that are open at once.
pub const MAX_OVERLAP: f64 = 1e4;
/// Of one source.
pub const MAX_KEYS: f64 = 1e9;
/// Of each kind, for one stream.
pub const MAX_CREDITS: f64 = 1e3;
/// Keys with skew: of one source, and of all that differ.
pub const MAX_SKEWED_KEYS: f64 = 1e6;
pub const MAX_ALL_SKEWED_KEYS: f64 = 1e7;
/// Nodes in all the different sets that `on` and `events` name.
pub const MAX_MEMBERS: usize = 20_000_000;
/// In all the tracks that are read from files.
pub const MAX_TRACK_POINTS: usize = 20_000_000;
pub const MAX_POINTS: usize = 1_000_000;
pub const MAX_RUNS: f64 = 1e7;
/// Random failures in one run, and likewise plans by `every`.
pub const MAX_INTERRUPTIONS: f64 = 1e5;

/// `20,000` or `1.5e15`.
pub fn show(number: f64) -> String {
    if !number.is_finite() {
        return "countless".into();
    }
    if number.abs() >= 1e12 {
        return format!("{number:.1e}").replace(".0e", "e");
    }
    if number < 1e4 {
        return number.to_string();
    }
    let mut digits = format!("{number:.0}");
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}
