//! Writes an application and its placement as Graphviz DOT, which the importer reads back.

use std::collections::BTreeMap;

use crate::input::quantity::Dimension::{Rate, Size, Time};
use crate::input::quantity::{exact, plain};
use crate::model::{
    Application, Arrivals, Instance, NodeId, Operator, Placement, Role, Service, Tier, Trace,
    VertexId, Work,
};

/// Graphviz refuses a string of over 16 kB.
const MOST_STEPS: usize = 250;

/// The application as a DOT graph, with a box around the vertices of each node. Streams that
/// cross the network are bold, and labelled with their traffic.
pub(crate) fn export(instance: &Instance, placement: &Placement) -> String {
    let (app, topology) = (&instance.application, &instance.topology);
    let mut by_node: BTreeMap<NodeId, Vec<VertexId>> = BTreeMap::new();
    for vertex in app.vertices() {
        by_node.entry(placement.node(vertex)).or_default().push(vertex);
    }
    let mut dot = String::from("digraph placement {\n  rankdir=LR\n  fontname=Helvetica\n");
    dot += "  node [fontname=Helvetica, style=filled, fillcolor=white]\n  edge [fontname=Helvetica, fontsize=10]\n";
    for (index, (&node, vertices)) in by_node.iter().enumerate() {
        let node = topology.node(node);
        let colour = match node.tier {
            Tier::Edge => "#d9f0e3",
            Tier::Fog => "#fdebc8",
            Tier::Cloud => "#d6e8f7",
        };
        let label = quoted(&format!("{} ({})", node.name, node.tier.name()));
        dot += &format!(
            "  subgraph cluster_{index} {{\n    label={label}; style=filled; color=\"{colour}\"\n"
        );
        for &vertex in vertices {
            let keys: Vec<_> = keys(app, vertex, &node.name)
                .iter()
                .map(|(key, value)| format!("{key}={}", quoted(value)))
                .collect();
            dot += &format!("    {} [{}]\n", quoted(app.name(vertex)), keys.join(", "));
        }
        dot += "  }\n";
    }
    for id in app.streams() {
        let (stream, flow) = (app.stream(id), app.stream_flow(id));
        let mut keys = Vec::new();
        if placement.node(stream.from) != placement.node(stream.to) {
            keys.push(format!("label=\"{} × {}\", style=bold", flow.rate, flow.size));
        }
        if stream.probability != 1.0 {
            keys.push(format!("probability=\"{}\"", plain(stream.probability)));
        }
        let keys = if keys.is_empty() { String::new() } else { format!(" [{}]", keys.join(", ")) };
        dot += &format!(
            "  {} -> {}{keys}\n",
            quoted(app.name(stream.from)),
            quoted(app.name(stream.to))
        );
    }
    dot + "}\n"
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// A vertex's shape, and its keys where they differ from the defaults.
fn keys(app: &Application, vertex: VertexId, node: &str) -> Vec<(&'static str, String)> {
    let mut keys = Vec::new();
    match app.role(vertex) {
        Role::Source(source) => {
            keys.extend([
                ("shape", "cds".into()),
                ("rate", exact(Rate, source.rate.0)),
                ("size", exact(Size, source.size.0)),
            ]);
            if let Arrivals::Periodic { jitter } = source.arrivals {
                keys.extend([("arrivals", "periodic".into()), ("jitter", plain(jitter))]);
            }
            keys.extend(source.trace.as_deref().map(trace));
        }
        Role::Operator(operator) => keys = operator_keys(operator),
        Role::Sink(_) => keys.push(("shape", "cylinder".into())),
    }
    if let [first, others @ ..] = app.outputs(vertex)
        && !others.is_empty()
        && others.iter().all(|&other| app.stream(other).choice == app.stream(*first).choice)
        // Streams to replicas exclude each other too, but need not take every output.
        && (app.outputs(vertex).iter().map(|&id| app.stream(id).probability).sum::<f64>() - 1.0).abs() < 1e-3
    {
        keys.push(("routing", "split".into()));
    }
    keys.push(("on", node.into()));
    keys
}

fn trace(trace: &Trace) -> (&'static str, String) {
    let number = trace.steps.len();
    if number > MOST_STEPS {
        return (
            "comment",
            format!("its trace of {number} steps is left out; `rate` is what it was placed for"),
        );
    }
    let steps = trace
        .steps
        .iter()
        .map(|(at, rate)| format!("['{}', '{}']", exact(Time, at.0), exact(Rate, rate.0)));
    ("trace", format!("{{ steps = [{}] }}", steps.collect::<Vec<_>>().join(", ")))
}

fn operator_keys(operator: &Operator) -> Vec<(&'static str, String)> {
    let mut keys = vec![match operator.work {
        Work::Instructions(count) => ("cpu", plain(count)),
        Work::Time(time) => ("time", exact(Time, time.0)),
    }];
    let ratios = [
        ("selectivity", operator.selectivity),
        ("size_ratio", operator.size_ratio),
        ("window", operator.window.into()),
    ];
    keys.extend(
        ratios
            .into_iter()
            .filter(|(_, value)| *value != 1.0)
            .map(|(key, value)| (key, plain(value))),
    );
    let sizes = [("memory", operator.memory.0), ("state", operator.state.0)];
    keys.extend(
        sizes
            .into_iter()
            .filter(|(_, size)| *size > 0.0)
            .map(|(key, size)| (key, exact(Size, size))),
    );
    match operator.service {
        Service::Exponential => {}
        Service::Constant => keys.push(("service", "constant".into())),
        Service::Lognormal { cv } => {
            keys.push(("service", format!("{{ lognormal = {} }}", plain(cv))))
        }
    }
    keys
}
