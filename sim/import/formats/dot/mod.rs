//! Graphviz's DOT language, read as Graphviz reads it.

mod attributes;
mod parser;
mod text;
mod tokens;
mod written;

use crate::import::graph::{Attributes, Graph, GraphFile};
use crate::input::Diagnostic;
use crate::model::wording::count;
use parser::DotParser;

pub fn opens(file: GraphFile<'_>) -> bool {
    DotParser::new(file).and_then(|mut parser| parser.header()).is_ok_and(|found| found)
}

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    let mut graph = DotParser::new(file)?.first_graph()?.resolve()?;
    follow_drawing(&mut graph);
    Ok(graph)
}

/// Makes the graph the one that Graphviz shows: people hide and turn edges to steer its layout.
fn follow_drawing(graph: &mut Graph) {
    let hidden = |attributes: &Attributes| {
        attributes.get(&["style"]).is_some_and(|style| style.contains("invis"))
    };
    let before = graph.edges.len();
    graph.edges.retain(|edge| !hidden(&edge.attributes));
    let edges = before - graph.edges.len();
    let nodes = graph.remove_lone(|node| hidden(&node.attributes));
    for (number, what) in [(edges, "invisible edge"), (nodes, "invisible node")] {
        graph.notes.extend((number > 0).then(|| format!("left out {}", count(number, what))));
    }
    let (mut turned, mut both) = (0, 0);
    for edge in graph.edges.iter_mut().filter(|_| graph.directed) {
        match edge.attributes.get(&["dir"]) {
            Some("back") => (edge.ends, turned) = ([edge.ends[1], edge.ends[0]], turned + 1),
            Some("both") => both += 1,
            _ => {}
        }
    }
    if turned > 0 {
        graph.notes.push(format!(
            "turned {} with dir=back the way that it is drawn",
            count(turned, "edge")
        ));
    }
    if both > 0 {
        graph.notes.push(format!(
            "read {} with dir=both only the way that it is written",
            count(both, "edge")
        ));
    }
}
