//! Node-link JSON: links name the ids of nodes or, as NetworkX 1 and D3 have it, their positions.

use super::ends::WrittenLink;
use crate::import::graph::{Attributes, EndReadings, Graph, GraphFile, GraphFormat};
use crate::import::notes::{Note, Override};
use crate::import::options::LinkEnds;
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::model::wording::count;

/// `may_be_positions` says whether NetworkX 1 could have written the links.
pub fn read(
    file: GraphFile<'_>,
    nodes: Vec<Attributes>,
    links: Vec<Attributes>,
    may_be_positions: bool,
) -> Result<Graph<'_>, Diagnostic> {
    let mut graph = Graph::new(file, GraphFormat::NodeLink);
    for (position, node) in nodes.into_iter().enumerate() {
        let id = node.get(&["id", "name"]).map_or_else(|| position.to_string(), String::from);
        let id = if node.get(&["id"]).is_none() && graph.find(&id).is_some() {
            format!("{id} {position}")
        } else {
            id
        };
        graph.add_node(&id, node, None)?;
    }
    let readings = readings(&graph, &links, may_be_positions);
    let ends = readings.ids.as_ref().or_else(|error| readings.positions.as_ref().or(Err(error)));
    for (&ends, link) in ends.map_err(Diagnostic::clone)?.iter().zip(links) {
        graph.add_edge(ends, link, None)?;
    }
    graph.end_readings = Some(readings);
    Ok(graph)
}

fn readings(graph: &Graph, links: &[Attributes], may_be_positions: bool) -> EndReadings {
    let written = || {
        let numbered = links.iter().enumerate();
        numbered.map(|(index, link)| WrittenLink::of(index, link, ["source", "target"]))
    };
    let mut ids: Result<Vec<_>, _> = written().map(|link| link.ends(graph)).collect();
    let positions: Result<Vec<_>, _> = written().map(|link| by_position(graph, &link)).collect();
    let has_numbers = graph.nodes.iter().any(|node| node.id.parse::<usize>().is_ok());
    let usual = match (&ids, &positions) {
        (Ok(ids), Ok(positions)) if may_be_positions && ids != positions => {
            let text = "read `source` and `target` as ids; if NetworkX 1 wrote the file, they are positions in the list of nodes, which gives another graph";
            (LinkEnds::Ids, Some(Note(text.into(), vec![Override::Set("link_ends", "positions")])))
        }
        (Err(_), Ok(_)) if !has_numbers => (LinkEnds::Positions, None),
        (Err(_), Ok(_)) if may_be_positions => {
            let text = "read `source` and `target` as positions in the list of nodes, as NetworkX 1 writes them, since some are no node's id";
            (LinkEnds::Positions, Some(Note(text.into(), vec![Override::Set("link_ends", "ids")])))
        }
        _ => (LinkEnds::Ids, None),
    };
    if positions.is_ok() {
        let help = "if links give positions in the list of nodes, set the option `link_ends` (--link-ends) to `positions`";
        ids = ids.map_err(|error| error.help(help));
    }
    EndReadings { ids, positions, usual }
}

fn by_position(graph: &Graph, link: &WrittenLink) -> Result<[usize; 2], Diagnostic> {
    let end = |text: &str| {
        text.parse().ok().filter(|&at: &usize| at < graph.nodes.len()).ok_or_else(|| {
            let (link, nodes) = (link.called(), count(graph.nodes.len(), "node"));
            let message =
                format!("{link} ends at `{}`, which is no position among {nodes}", brief(text));
            graph.error(None, message).help(
                "positions count from 0; for ids, leave out the option `link_ends` (--link-ends)",
            )
        })
    };
    let [from, to] = link.ids(graph)?;
    Ok([end(from)?, end(to)?])
}
