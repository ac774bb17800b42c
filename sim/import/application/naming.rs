//! What the vertices are called.

use std::collections::BTreeSet;

use crate::import::graph::Graph;
use crate::import::names::Naming;
use crate::input::Diagnostic;

/// The attributes that name a vertex under `--names labels`. igraph writes the second.
pub const LABELS: &[&str] = &["label", "name"];

/// Names are made safe for a command line, unless the graph has `exact_names`.
pub fn name_vertices<'g>(
    graph: &'g Graph,
    by_labels: bool,
    renames: &[String],
) -> Result<Naming<'g>, Diagnostic> {
    let called = Vec::from_iter(graph.nodes.iter().map(|node| {
        node.attributes.get(LABELS).filter(|_| by_labels).unwrap_or(&node.id).to_string()
    }));
    let mut naming = Naming::new(graph, called.clone(), &[], renames)?;
    if graph.attributes.flag("exactnames") == Some(true) {
        let chosen = renames.iter().filter_map(|rename| Some(rename.rsplit_once('=')?.1.trim()));
        let chosen = BTreeSet::from_iter(chosen);
        let exact = Vec::from_iter(called.into_iter().zip(&naming.names).map(|(called, safe)| {
            // Only a replica has `#` in its name, and here it is an operator of its own.
            let called = called.replace('#', "-");
            if is_possible(&called) && !chosen.contains(safe.as_str()) {
                called
            } else {
                safe.clone()
            }
        }));
        if BTreeSet::from_iter(&exact).len() == exact.len() {
            for name in &exact {
                naming.namer.reserve(name);
            }
            naming.names = exact;
        }
    }
    Ok(naming)
}

/// Whether a stream or a dotted key can hold this name.
fn is_possible(name: &str) -> bool {
    let has_mark = name.contains(['.', '→']) || name.contains("->");
    !name.is_empty() && name.trim() == name && !has_mark && !name.contains(char::is_control)
}
