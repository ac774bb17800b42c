//! The JSON that iFogSim's editor saves.

use std::collections::BTreeSet;

use super::ends::{WrittenLink, nameless};
use crate::import::graph::{Attributes, Graph, GraphFile, GraphFormat, RepeatedEdge};
use crate::import::notes::note;
use crate::import::wording::{brief, some_of};
use crate::input::Diagnostic;
use crate::model::wording::count;

pub fn is_device(node: &Attributes) -> bool {
    has_type(node, "FOG_DEVICE")
}

fn has_type(node: &Attributes, kind: &str) -> bool {
    node.get(&["type"]).is_some_and(|found| found.eq_ignore_ascii_case(kind))
}

/// A tree of devices, in which `level` rises away from the cloud and bandwidth is on the nodes.
pub fn read(
    file: GraphFile<'_>,
    nodes: Vec<Attributes>,
    links: Vec<Attributes>,
) -> Result<Graph<'_>, Diagnostic> {
    let mut graph = Graph::new(file, GraphFormat::IFogSim);
    graph.repeated_edge = RepeatedEdge::Replaces("iFogSim");
    let mut levels = Vec::new();
    for mut node in nodes {
        let name = node
            .get(&["name"])
            .ok_or_else(|| nameless(&graph, "name", Some(&node), None))?
            .to_lowercase();
        let is_device = !has_type(&node, "SENSOR") && !has_type(&node, "ACTUATOR");
        let level = node
            .get(&["level"])
            .and_then(|level| level.parse::<f64>().ok())
            .filter(|level| level.is_finite());
        if is_device && level.is_none() {
            return Err(graph
                .error(None, format!("the device `{}` has no `level`", brief(&name)))
                .help("the cloud has level 0, and each step away from it adds 1"));
        }
        levels.push(level.filter(|_| is_device));
        node.set("operators", &is_device.to_string());
        graph.add_node(&name, node, None)?;
    }
    let mut has_child = vec![false; levels.len()];
    let mut uneven = 0;
    let mut parents = vec![BTreeSet::new(); levels.len()];
    for (index, mut link) in links.into_iter().enumerate() {
        let [from, to] = [&["source"][..], &["destination", "target"]]
            .map(|names| link.get(names).map(str::to_lowercase));
        let sides = [("source", from.as_deref()), ("destination", to.as_deref())];
        let written = WrittenLink { index, sides, attributes: Some(&link), offset: None };
        let ends = written.ends(&graph)?;
        // Sensors and actuators lie below every device.
        let depths = ends.map(|end| levels[end].unwrap_or(f64::INFINITY));
        let [parent, child] = if depths[0] <= depths[1] { ends } else { [ends[1], ends[0]] };
        parents[child].insert(parent);
        if let [Some(first), Some(second)] = ends.map(|end| levels[end]) {
            has_child[parent] |= first != second;
            let mut speeds = Vec::new();
            for (node, name) in [(child, "upbw"), (parent, "downbw")] {
                let Some(text) = graph.nodes[node].attributes.get(&[name]) else { continue };
                let speed = crate::input::quantity::number(text);
                speeds.push(speed.map_err(|error| graph.blame_node(node, name, error))?);
            }
            uneven += usize::from(speeds.first() != speeds.last());
            if let Some(lower) = speeds.into_iter().reduce(f64::min) {
                link.set("bandwidth", &lower.to_string());
            }
        }
        graph.add_edge(ends, link, None)?;
    }
    let top = levels.iter().flatten().copied().reduce(f64::min);
    for ((node, level), has_child) in graph.nodes.iter_mut().zip(&levels).zip(has_child) {
        let tier = if *level == top {
            "cloud"
        } else if has_child {
            "fog"
        } else {
            "edge"
        };
        node.attributes.set("tier", tier);
    }
    graph.notes.push(note("tiers follow `level`: the top is cloud, devices with devices below them are fog, the rest edge", &["cloud", "fog", "edge"]));
    let passive = levels.iter().filter(|level| level.is_none()).count();
    if passive > 0 {
        graph.notes.push(format!("sensors and actuators ({passive}) host only sources and sinks; rates belong to the application and are not read"));
    }
    let shared = graph.nodes.iter().zip(parents).filter(|(_, parents)| parents.len() > 1);
    let shared = Vec::from_iter(shared.map(|(node, _)| &node.id));
    if !shared.is_empty() {
        let names = some_of(&shared, 4);
        graph.notes.push(format!("kept every link of the nodes with several parents, of which iFogSim uses only the last: {names}"));
    }
    if uneven > 0 {
        graph.notes.push(note(format!("{} with a different speed each way got the lower of the child's `upBw` and the parent's `downBw`", count(uneven, "link")), &["min_bandwidth"]));
    }
    Ok(graph)
}
