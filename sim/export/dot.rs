//! Writes an application and its placement as Graphviz DOT, which the importer reads back.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::values::{bare, is_telling};
use crate::input::keys::application::{CARRIED, OPERATOR, SINK, SOURCE};
use crate::input::keys::{Binding, Shape};
use crate::model::{
    Application, Combining, Instance, NodeId, Operator, Placement, Role, Source, Tier, VertexId,
};

/// Graphviz refuses a string of over 16 kB.
const MOST_STEPS: usize = 250;

/// A placement as a Graphviz graph, as `edgeplace place --dot` prints it.
///
/// A box surrounds the vertices of each node. Streams that cross the network are bold, and labelled
/// with their traffic. Imported again, the graph is the application with every vertex pinned. A
/// standby is named beside its operator, which may then run on either of their nodes.
pub fn placement_dot(instance: &Instance, placement: &Placement) -> String {
    let instance = instance.scaled_for(placement);
    let (app, topology) = (&instance.application, &instance.topology);
    let is_drawn = |vertex| placement.runs(vertex) && !app.logical().is_standby(vertex);
    let name = |vertex| quoted(&drawn(app.name(vertex)));
    let mut by_node: BTreeMap<NodeId, Vec<VertexId>> = BTreeMap::new();
    for vertex in app.vertices().filter(|&vertex| is_drawn(vertex)) {
        by_node.entry(placement.node(vertex)).or_default().push(vertex);
    }
    let mut dot = String::from(
        "digraph placement {\n  exact_names=true\n  rankdir=LR\n  fontname=Helvetica\n",
    );
    dot += "  node [fontname=Helvetica, style=filled, fillcolor=white]\n  edge [fontname=Helvetica, fontsize=10]\n";
    for (index, (&node, vertices)) in by_node.iter().enumerate() {
        let node = topology.node(node);
        let colour = match node.tier {
            Tier::Edge => "#d9f0e3",
            Tier::Fog => "#fdebc8",
            Tier::Cloud => "#d6e8f7",
        };
        let label = quoted(&drawn(&format!("{} ({})", node.name, node.tier.name())));
        dot += &format!(
            "  subgraph cluster_{index} {{\n    label={label}; style=filled; color=\"{colour}\"\n"
        );
        for &vertex in vertices {
            let standby =
                app.logical().twin(vertex).map(|twin| topology.node(placement.node(twin)));
            let keys: Vec<_> = keys(app, vertex, &node.name, standby.map(|node| &*node.name))
                .iter()
                .map(|(key, value)| format!("{key}={}", quoted(value)))
                .collect();
            dot += &format!("    {} [{}]\n", name(vertex), keys.join(", "));
        }
        dot += "  }\n";
    }
    for id in app.streams().filter(|&id| is_drawn(app.stream(id).to)) {
        let (stream, flow) = (app.stream(id), app.stream_flow(id));
        let mut keys = Vec::new();
        if placement.node(stream.from) != placement.node(stream.to) {
            keys.push(format!("label=\"{} × {}\", style=bold", flow.rate, flow.size));
        }
        let carried = attributes(CARRIED, stream).into_iter();
        keys.extend(carried.map(|(key, value)| format!("{key}={}", quoted(&value))));
        let keys = if keys.is_empty() { String::new() } else { format!(" [{}]", keys.join(", ")) };
        dot += &format!("  {} -> {}{keys}\n", name(stream.from), name(stream.to));
    }
    dot + "}\n"
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// What Graphviz draws as `text`. It reads entities in names and labels, and takes a name that starts
/// with `%` for one of its own.
fn drawn(text: &str) -> String {
    let text = if text.contains(';') { text.replace('&', "&amp;") } else { text.into() };
    match text.strip_prefix('%') {
        Some(rest) => format!("&#37;{rest}"),
        None => text,
    }
}

/// A vertex's shape, and its keys where they differ from the defaults.
fn keys(
    app: &Application,
    vertex: VertexId,
    node: &str,
    standby: Option<&str>,
) -> Vec<(&'static str, String)> {
    let mut keys = Vec::new();
    match app.role(vertex) {
        Role::Source(source) => {
            keys.push(("shape", "cds".into()));
            match source.trace.as_ref().map(|trace| trace.steps.len()) {
                Some(steps) if steps > MOST_STEPS => {
                    keys.extend(attributes(SOURCE, &Source { trace: None, ..source.clone() }));
                    let why = "`rate` is what it was placed for";
                    keys.push((
                        "comment",
                        format!("its trace of {steps} steps is left out; {why}"),
                    ));
                }
                _ => keys.extend(attributes(SOURCE, source)),
            }
        }
        Role::Operator(operator) => {
            // Each replica reads back as an operator, so it has only its own part of the state.
            keys = attributes(OPERATOR, &Operator { state: app.state(vertex), ..operator.clone() });
            let has_replicas = |vertex| app.logical().siblings(vertex).len() > 1;
            if matches!(operator.combining, Some(Combining::Join(_)))
                && app.upstream(vertex).any(has_replicas)
            {
                let why = "each replica that feeds this join reads back as an input of its own";
                keys.push(("comment", why.into()));
            }
        }
        Role::Sink(sink) => {
            keys.push(("shape", "cylinder".into()));
            keys.extend(attributes(SINK, sink));
        }
    }
    let outputs = app.outputs(vertex).iter().copied();
    let outputs =
        Vec::from_iter(outputs.filter(|&id| !app.logical().is_standby(app.stream(id).to)));
    if let [first, others @ ..] = &outputs[..]
        && !others.is_empty()
        && others.iter().all(|&other| app.stream(other).choice == app.stream(*first).choice)
        // Streams to replicas exclude each other too, but need not take every output.
        && (outputs.iter().map(|&id| app.stream(id).probability).sum::<f64>() - 1.0).abs() < 1e-3
    {
        keys.push(("routing", "split".into()));
    }
    match standby {
        // By itself, such a name would be read as a list.
        None if node.starts_with('[') || node.contains(',') => {
            keys.push(("on", bare(&Json::from([node].to_vec()), Shape::Names)));
        }
        None => keys.push(("on", node.into())),
        Some(other) => keys.extend([
            ("on", bare(&Json::from([node, other].to_vec()), Shape::Names)),
            ("xlabel", drawn(&format!("standby on {other}"))),
        ]),
    }
    keys
}

fn attributes<T>(bindings: &[Binding<T>], vertex: &T) -> Vec<(&'static str, String)> {
    let attribute = |Binding { key, get, .. }: &Binding<T>| {
        let value = Some(get(vertex)).filter(|value| is_telling(key, value))?;
        Some((key.name, bare(&value, key.shape)))
    };
    bindings.iter().filter_map(attribute).collect()
}
