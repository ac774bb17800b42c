//! Reads a graph that a program hands over as NetworkX's node-link JSON.
//!
//! The scenario's keys are taken out of its attributes, and the rest is left to the importers.

mod keys;
mod sites;
mod topology_keys;

use serde_json::{Map, Value as Json};

use super::convert::refuse_unfit;
use super::converted::Destination;
use super::formats::json;
use super::graph::{Graph, GraphFile};
use super::options::{Detours, ImportOptions};
use super::wording::is_in;
use super::{application, topology};
use crate::input::Diagnostic;
use crate::input::keys::application::{
    APPLICATION, CARRIED_KEYS, OPERATOR_KEYS, SINK_KEYS, SOURCE_KEYS,
};
use crate::input::keys::topology::TOPOLOGY;
use keys::{JsonAttributes, KeyReader, as_text};

/// The attributes of a graph that the importer of topologies reads, folded.
const BARE_UNITS: &str = "delayunit capacityunit memoryunit cpuunit distanceunit";

/// The section of a scenario that a graph stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphPart {
    /// Nodes and links.
    Topology,
    /// Sources, operators, sinks and streams. The graph must be directed.
    Application,
}

/// Converts what NetworkX's `node_link_data` gives into the table that would stand under `topology`
/// or `application` in a scenario, and the notes on what was assumed or ignored.
///
/// The graph is imported as a file would be, with `options` as [`Import::option`] takes them.
/// Beyond that, an attribute is taken as the scenario's key that it is named after: with a value as
/// in a scenario, or with a suffix such as that of `latency_s` and a number in SI units. The
/// scenario that gets the table checks those values.
///
/// # Errors
/// When the text is no such graph, an attribute cannot be read, an option does not fit, or an
/// application is undirected or has a cycle.
///
/// [`Import::option`]: super::Import::option
pub fn from_node_link(
    json: &str,
    part: GraphPart,
    options: &[(String, String)],
) -> Result<(Json, Vec<String>), Diagnostic> {
    let mut given = Map::new();
    for (name, value) in options {
        ImportOptions::set(&mut given, &name.replace('-', "_"), value)?;
    }
    let mut options = ImportOptions::of(&given)?;
    let file = GraphFile { name: "<graph>", text: json };
    let (mut reader, mut data) = (KeyReader::default(), NodeLinkData::read(file)?);
    let mut whole = match part {
        GraphPart::Topology => reader.of_graph(&mut data.graph, TOPOLOGY, BARE_UNITS),
        GraphPart::Application => reader.of_graph(&mut data.graph, APPLICATION, ""),
    }?;
    // The option comes before the graph's own key, and either settles the matter of detours.
    if options.detours.is_some() {
        whole.shift_remove("routing");
    } else if whole.contains_key("routing") {
        options.detours = Some(Detours::Take);
    }
    let converted = match part {
        GraphPart::Topology => topology::convert(&data.topology(&options, &mut reader)?, &options),
        GraphPart::Application => {
            let graph = data.application(&options, &mut reader)?;
            application::convert(&graph, &options, Destination::Scenario)
        }
    }?;
    let mut table: Json = toml::from_str(&converted.toml)
        .map_err(|error| Diagnostic::new(format!("the graph does not fit a scenario: {error}")))?;
    whole.into_iter().for_each(|(key, value)| table[key] = value);
    let mut notes = converted.notes;
    notes.extend(sites::gather(&mut table));
    notes.extend(reader.notes());
    Ok((table, notes.with_options()))
}

struct NodeLinkData<'a> {
    file: GraphFile<'a>,
    directed: bool,
    /// As the data has it, or null.
    multigraph: Json,
    graph: JsonAttributes,
    nodes: Vec<JsonAttributes>,
    edges: Vec<JsonAttributes>,
}

impl<'a> NodeLinkData<'a> {
    fn read(file: GraphFile<'a>) -> Result<Self, Diagnostic> {
        let mut root = json::object(file)?;
        let mut list = |name: &str, former: &str| {
            let list = root.remove(name).or_else(|| root.remove(former)).unwrap_or_default();
            serde_json::from_value::<Vec<JsonAttributes>>(list).map_err(|_| {
                Diagnostic::new(format!("the graph has no list of objects called `{name}`"))
                    .help("pass what NetworkX's `node_link_data` gives")
            })
        };
        let (nodes, mut edges) = (list("nodes", "nodes")?, list("edges", "links")?);
        // NetworkX lists edges node by node, but ties and sums go by the scenario's order.
        let order = |edge: &JsonAttributes| edge.get("order").and_then(Json::as_u64);
        edges.sort_by_key(|edge| order(edge).unwrap_or(u64::MAX));
        let is = |name| root.get(name) == Some(&Json::Bool(true));
        for edge in &mut edges {
            let is_ordered = order(edge).is_some();
            edge.retain(|name, _| !(name == "order" && is_ordered));
            edge.retain(|name, _| !(name == "key" && is("multigraph")));
        }
        let graph = root.get("graph").and_then(Json::as_object).cloned().unwrap_or_default();
        Ok(Self {
            file,
            directed: is("directed"),
            multigraph: root.get("multigraph").cloned().unwrap_or_default(),
            graph,
            nodes,
            edges,
        })
    }

    fn topology(
        mut self,
        options: &ImportOptions,
        reader: &mut KeyReader,
    ) -> Result<Graph<'a>, Diagnostic> {
        let nodes = self.nodes.iter_mut().map(|node| topology_keys::of_node(node, reader));
        let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
        let links = self.edges.iter_mut().map(|edge| topology_keys::of_link(edge, reader));
        let links = links.collect::<Result<Vec<_>, _>>()?;
        let mut graph = self.into_graph(options)?;
        graph.nodes.iter_mut().zip(nodes).for_each(|(node, own)| node.own = own);
        graph.edges.iter_mut().zip(links).for_each(|(edge, link)| (edge.name, edge.own) = link);
        Ok(graph)
    }

    fn application(
        mut self,
        options: &ImportOptions,
        reader: &mut KeyReader,
    ) -> Result<Graph<'a>, Diagnostic> {
        if !self.directed {
            return Err(Diagnostic::new(
                "an application is a directed graph, but this is undirected",
            )
            .help("make it a `DiGraph`, with an edge from each sender to its receiver"));
        }
        for edge in &mut self.edges {
            edge.retain(|name, _| !is_in("flow_per_s flow_bytes_per_s", name));
        }
        for (elements, groups) in [
            (&mut self.nodes, &[SOURCE_KEYS, OPERATOR_KEYS, SINK_KEYS][..]),
            (&mut self.edges, &[CARRIED_KEYS]),
        ] {
            for element in elements {
                for (key, value) in reader.take(element, groups, "")? {
                    element.insert(key.into(), as_text(key, &value)?.into());
                }
            }
        }
        self.into_graph(options)
    }

    fn into_graph(mut self, options: &ImportOptions) -> Result<Graph<'a>, Diagnostic> {
        // The reader of files would pass over these; as text they are reported, or serve as ids.
        let is_nested = |value: &Json| value.is_object() || value.is_array();
        for value in self.nodes.iter_mut().chain(&mut self.edges).flat_map(Map::values_mut) {
            if value.is_object() || value.as_array().is_some_and(|all| all.iter().any(is_nested)) {
                *value = value.to_string().into();
            }
        }
        let root = Map::from_iter([
            ("directed".into(), self.directed.into()),
            ("multigraph".into(), self.multigraph),
            ("graph".into(), self.graph.into()),
            ("nodes".into(), self.nodes.into()),
            ("edges".into(), self.edges.into()),
        ]);
        let mut graph = json::graph(self.file, &root)?;
        refuse_unfit(&graph, options)?;
        graph.reports_all = true;
        for node in &mut graph.nodes {
            node.attributes.0.retain(|(name, _)| &**name != "id");
        }
        for edge in &mut graph.edges {
            edge.attributes.0.retain(|(name, _)| !is_in("source target", name));
        }
        Ok(graph)
    }
}
