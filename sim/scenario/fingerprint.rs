//! A hash of what decides a run, which spelling, comments and the choice of runs leave alone.

use xxhash_rust::xxh3::Xxh3;

use super::read::settings::RunSettings;
use super::tree::{Data, Value};
use crate::engine::Settings;

/// Keys that choose which runs there are or how they are shown, but change none; and `run`, which
/// is hashed as read. `repeat` counts by its copies.
const IGNORED: [&str; 16] = [
    "repeat",
    "format",
    "name",
    "description",
    "compare",
    "placers",
    "sweep",
    "figures",
    "run",
    "reconfigure.planners",
    "application.format",
    "application.name",
    "application.description",
    "topology.format",
    "topology.name",
    "topology.description",
];

/// Tables in which order counts: it numbers nodes and links, and breaks ties between events.
const ORDERED: [&str; 4] = ["topology.nodes", "topology.sites", "topology.links", "events"];

/// `root` is a checked tree, and `run` what its `[run]` says.
pub fn fingerprint(root: &Value, run: &RunSettings) -> u128 {
    let mut hash = Xxh3::new();
    add(root, &mut hash);
    let Settings { warmup, duration, max_wait, max_backlog, .. } = run.settings;
    let spans = [warmup, duration, max_wait].map(|span| span.0.to_bits());
    for number in spans.into_iter().chain([max_backlog as u64, run.seed]) {
        tagged(b'0', number, &mut hash);
    }
    if run.simulate_overload {
        tagged(b'?', 1, &mut hash);
    }
    if let Some(judge) = &run.redraw_until_feasible {
        tagged(b'0', run.max_redraws, &mut hash);
        text(&judge.name, &mut hash);
        text(&judge.kind, &mut hash);
        text(&serde_json::Value::from(judge.options.0.clone()).to_string(), &mut hash);
    }
    hash.digest128()
}

fn tagged(tag: u8, number: u64, hash: &mut Xxh3) {
    hash.update(&[tag]);
    hash.update(&number.to_le_bytes());
}

fn text(text: &str, hash: &mut Xxh3) {
    tagged(b'"', text.len() as u64, hash);
    hash.update(text.as_bytes());
}

fn is_among(value: &Value, paths: &[&str]) -> bool {
    value.path.as_deref().is_some_and(|path| paths.contains(&path))
}

fn add(value: &Value, hash: &mut Xxh3) {
    match &value.data {
        Data::Text(written) => text(written, hash),
        Data::Flag(flag) => tagged(b'?', u64::from(*flag), hash),
        Data::Integer(whole) => tagged(b'0', *whole as u64, hash),
        Data::Real(number) | Data::Quantity(number, _) => tagged(b'.', number.to_bits(), hash),
        Data::Trace(_, digest) => tagged(b'~', *digest, hash),
        Data::Track(track) => tagged(b'>', track.hash, hash),
        Data::List(items) => {
            tagged(b'[', items.len() as u64, hash);
            items.iter().for_each(|item| add(item, hash));
        }
        Data::Table(_) => {
            let mut entries: Vec<_> =
                value.entries().filter(|(_, entry)| !is_among(entry, &IGNORED)).collect();
            if !is_among(value, &ORDERED) {
                entries.sort_unstable_by_key(|entry| entry.0);
            }
            tagged(b'{', entries.len() as u64, hash);
            for (key, entry) in entries {
                text(key, hash);
                add(entry, hash);
            }
        }
    }
}
