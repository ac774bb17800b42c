//! YAFS's own JSON. YAFS makes its graph of the links, and then looks up each node's entity.

use super::ends::WrittenLink;
use crate::import::graph::{Attributes, Graph, GraphFile, GraphFormat};
use crate::import::wording::some_of;
use crate::input::Diagnostic;
use crate::model::wording::count;

pub fn read(
    file: GraphFile<'_>,
    entities: Vec<Attributes>,
    links: Vec<Attributes>,
) -> Result<Graph<'_>, Diagnostic> {
    let mut graph = Graph::new(file, GraphFormat::Yafs);
    let (mut repeated, mut added) = (Vec::new(), Vec::new());
    for (position, entity) in entities.into_iter().enumerate() {
        let id = entity.get(&["id", "name"]).map_or_else(|| position.to_string(), String::from);
        match graph.find(&id) {
            Some(earlier) if entity.get(&["id"]).is_some() => {
                graph.nodes[earlier].attributes = entity;
                repeated.push(id);
            }
            Some(_) => _ = graph.add_node(&format!("{id} {position}"), entity, None)?,
            None => _ = graph.add_node(&id, entity, None)?,
        }
    }
    for (index, link) in links.into_iter().enumerate() {
        let written = WrittenLink::of(index, &link, ["s", "d"]);
        for id in written.ids(&graph)? {
            if graph.find(id).is_none() {
                graph.add_node(id, Attributes::default(), None)?;
                added.push(id.to_string());
            }
        }
        let ends = written.ends(&graph)?;
        graph.add_edge(ends, link, None)?;
    }
    if !repeated.is_empty() {
        let ids = some_of(&repeated, 4);
        graph.notes.push(format!("kept the last entity of those with one id, as YAFS does: {ids}"));
    }
    if !added.is_empty() {
        let (nodes, ids) = (count(added.len(), "node"), some_of(&added, 4));
        graph.notes.push(format!("added {nodes} that only links name, as YAFS does: {ids}"));
    }
    Ok(graph)
}
