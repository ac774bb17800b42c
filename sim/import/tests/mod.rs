//! Small files with the quirks of real ones, against values worked out by hand.

mod applications;
mod dot;
mod flink;
mod hostile;
mod node_link;
mod sites;
mod topologies;
mod trace_options;
mod traces;
mod tracks;

use serde::de::DeserializeOwned;

use super::{Destination, convert};

const GRAPHML: &str = include_str!("samples/zoo.graphml");
const GML: &str = include_str!("samples/zoo.gml");
const NODE_LINK: &str = include_str!("samples/node-link.json");
const YAFS: &str = include_str!("samples/yafs.json");
const IFOGSIM: &str = include_str!("samples/ifogsim.json");
const BRITE: &str = include_str!("samples/waxman.brite");
const DOT: &str = include_str!("samples/pipeline.dot");
const SITES: &str = include_str!("samples/sites.csv");
const SITE_TREE: &str = include_str!("samples/site-tree.csv");
const WALKS: &str = include_str!("samples/walks.csv");
const LOAD: &str = include_str!("samples/load.csv");
const LOAD_SAVED: &str = include_str!("samples/load-saved.csv");

/// Options, written as in a scenario.
fn options<T: DeserializeOwned>(keys: &str) -> T {
    toml::from_str(keys).unwrap()
}

/// The converted file, and the notes on it.
fn import(text: &str, keys: &str) -> (toml::Table, String) {
    let imported = convert("sample", text, &options(keys), Destination::Text)
        .unwrap_or_else(|error| panic!("{error}"))
        .unwrap();
    (imported.toml.parse().unwrap(), imported.notes.join("\n"))
}

fn refusal(text: &str, keys: &str) -> String {
    convert("sample", text, &options(keys), Destination::Scenario).unwrap_err().to_string()
}

#[track_caller]
fn says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in:\n{text}");
    }
}

#[test]
fn the_manual_names_every_option() {
    let page =
        concat!(include_str!("../../../docs/import.md"), include_str!("../../../docs/dot.md"));
    for key in super::GRAPH_OPTIONS.keys() {
        let flag = super::notes::flag(key);
        assert!(
            page.contains(&format!("`{flag}`")) || page.contains(&format!("`{flag} ")),
            "{flag}"
        );
    }
    let page = include_str!("../../../docs/traces.md");
    for key in super::trace::TRACE_OPTIONS.keys().chain(super::track::TRACK_OPTIONS.keys()) {
        assert!(page.contains(&format!("| `{key}` |")), "{key}");
    }
}
