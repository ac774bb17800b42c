//! Finds the attributes of an application that would be lost without a word.

use std::collections::BTreeSet;

use super::keys::ImportedRole;
use crate::import::graph::{Graph, GraphFormat, LONGEST_VALUE, is_drawing};
use crate::import::wording::{fold, is_in, some_of};
use crate::input::keys::application::CARRIED_KEYS;
use crate::input::{Diagnostic, near};

/// The bytes of all traces that are written out and longer than [`LONGEST_VALUE`].
const LONG_TRACES: usize = 1_000_000;

/// The keys of all roles, as attributes are named.
fn ours() -> BTreeSet<String> {
    let keys = ImportedRole::ALL.iter().flat_map(|role| role.keys());
    keys.map(|key| fold(key.name)).chain(["role".into()]).chain(of_streams()).collect()
}

fn of_streams() -> Vec<String> {
    CARRIED_KEYS.iter().map(|key| fold(key.name)).collect()
}

/// Refuses a key of ours whose value is too long to be read. Only a trace has cause to be long.
pub fn refuse_long(graph: &Graph, by_labels: bool) -> Result<(), Diagnostic> {
    let mut ours = ours();
    ours.extend(by_labels.then(|| "label".into()));
    let too_long =
        |limit| Diagnostic::new(format!("this is longer than the limit of {limit} bytes"));
    let is_long = |(_, value): &(&str, &str)| value.len() > LONGEST_VALUE;
    let mut traces = 0;
    for (index, node) in graph.nodes.iter().enumerate() {
        // Only in DOT can one default stand for the value of every vertex.
        let is_bounded =
            |(name, _): &(&str, &str)| graph.format == GraphFormat::Dot || !is_in("on trace", name);
        for (name, value) in node.attributes.iter().filter(is_long).filter(is_bounded) {
            traces += if name == "trace" { value.len() } else { 0 };
            if traces > LONG_TRACES {
                let error = too_long(LONG_TRACES)
                    .help("that is for all traces together; put the steps in a CSV file");
                return Err(graph.blame_node(index, name, error));
            } else if name != "trace" && ours.contains(name) {
                return Err(graph.blame_node(index, name, too_long(LONGEST_VALUE)));
            }
        }
    }
    let of_streams = of_streams();
    for edge in &graph.edges {
        let mut long = edge.attributes.iter().filter(is_long);
        if let Some((name, _)) = long.find(|(name, _)| of_streams.iter().any(|key| key == name)) {
            return Err(graph.blame_edge(edge, name, too_long(LONGEST_VALUE)));
        }
    }
    Ok(())
}

/// Reports attributes that have no effect where they are. Each node has its role and the keys
/// that were looked for in it.
pub fn notes(graph: &Graph, sought: &[(ImportedRole, BTreeSet<String>)]) -> Vec<String> {
    let ours = ours();
    let nodes = || graph.nodes.iter().zip(sought);
    let used: BTreeSet<&str> = nodes()
        .flat_map(|(node, (_, keys))| {
            keys.iter().filter(|key| node.attributes.whole(key).is_some())
        })
        .map(String::as_str)
        .collect();
    let (mut foreign, mut misplaced) = (BTreeSet::new(), Vec::new());
    for (index, (node, (role, keys))) in nodes().enumerate() {
        let names: BTreeSet<&str> = node.attributes.iter().map(|(name, _)| name).collect();
        for name in names.into_iter().filter(|&name| name != "role" && !keys.contains(name)) {
            if !ours.contains(name) {
                foreign.insert(name);
            // `node [cpu=5]` is meant for the vertices that can have it.
            } else if !(graph.inherits(index, name) && used.contains(name)) {
                misplaced.push(format!("{name} of {} {}", role.name(), node.id));
            }
        }
    }
    let on_edges = graph.edges.iter().flat_map(|edge| edge.attributes.iter());
    let of_streams = of_streams();
    let on_edges = on_edges.map(|(name, _)| name);
    foreign.extend(on_edges.filter(|name| of_streams.iter().all(|key| key != name)));
    // A graph's `size` is that of its drawing.
    let is_key = |name: &&str| {
        *name != "size" && (ours.contains(*name) || is_in("profiledon deepestsinkon", name))
    };
    let of_graph = graph.attributes.iter().map(|(name, _)| name).filter(is_key);
    foreign.extend(of_graph.filter(|_| graph.format == GraphFormat::Dot));
    let hint = |name: &str| match near(name, ours.iter().map(String::as_str)) {
        Some(meant) if meant != name => format!("{name} (did you mean {meant}?)"),
        _ => name.into(),
    };
    let foreign: Vec<_> = foreign
        .into_iter()
        .filter(|name| graph.reports_all || !is_drawing(name))
        .take(100)
        .map(hint)
        .collect();
    let mut notes = Vec::new();
    if !foreign.is_empty() {
        notes.push(format!(
            "ignored attributes that mean nothing where they stand: {}",
            some_of(&foreign, 6)
        ));
    }
    if !misplaced.is_empty() {
        notes.push(format!("ignored keys that belong to another role: {}", some_of(&misplaced, 6)));
    }
    notes
}
