//! The output of the BRITE topology generator: a table of nodes, then a table of edges.

use super::ends::WrittenLink;
use crate::import::graph::{Attributes, Graph, GraphFile, GraphFormat};
use crate::input::Diagnostic;
use crate::input::limits::{MAX_LINKS, MAX_NODES};
use crate::model::wording::count;

pub fn opens(text: &str) -> bool {
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.next().is_some_and(|line| heading(line, "topology").or(heading(line, "nodes")).is_some())
}

/// What follows `Name:`, if the line opens so.
fn heading<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (before, after) = line.split_once(':')?;
    before.trim().eq_ignore_ascii_case(name).then_some(after)
}

/// A table's heading: where it is, and how many rows it announces.
#[derive(Clone, Copy)]
struct Announced {
    offset: usize,
    rows: usize,
}

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    let mut graph = Graph::new(file, GraphFormat::Brite);
    let (mut nodes, mut edges, mut end) = (None, None, 0);
    for line in file.text.split_inclusive('\n') {
        let offset = end;
        end += line.len();
        let announced = |graph: &Graph, rest: &str, limit, what| {
            let digits =
                rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
            let digits = digits
                .ok_or_else(|| file.error(offset, format!("expected the number of {what} here")))?;
            let rows = digits.parse().unwrap_or(usize::MAX);
            graph.within(rows, limit, what, Some(offset)).map(|()| Announced { offset, rows })
        };
        let fields: Vec<&str> = line
            .split(|c: char| c.is_whitespace() || c == '\0')
            .filter(|f| !f.is_empty())
            .take(6)
            .collect();
        if let Some(rest) = heading(line, "topology") {
            announced(&graph, rest, MAX_NODES, "nodes")?;
        } else if let Some(rest) = heading(line, "nodes") {
            nodes = Some(announced(&graph, rest, MAX_NODES, "nodes")?);
        } else if let Some(rest) = heading(line, "edges") {
            edges = Some(announced(&graph, rest, MAX_LINKS, "links")?);
        } else if fields.first().is_none_or(|first| first.starts_with('#')) {
            continue;
        } else if edges.is_some() {
            let [_, from, to, length, delay, bandwidth] = fields[..] else {
                return Err(file
                    .error(offset, "this edge has too few columns")
                    .help("expected id, from, to, length, delay and bandwidth"));
            };
            let (index, sides) = (graph.edges.len(), [("from", Some(from)), ("to", Some(to))]);
            let link = WrittenLink { index, sides, attributes: None, offset: Some(offset) };
            let ends = link.ends(&graph)?;
            let mut attributes = Attributes::default();
            // BRITE writes -1 for what its model does not assign.
            for (name, value) in [("length", length), ("delay", delay), ("bandwidth", bandwidth)] {
                if value.replace(',', ".").parse() != Ok(-1.0) {
                    attributes.set(name, value);
                }
            }
            graph.add_edge(ends, attributes, Some(offset))?;
        } else if nodes.is_some() {
            let [id, x, y, ..] = fields[..] else {
                return Err(file
                    .error(offset, "this node has too few columns")
                    .help("expected id, x and y"));
            };
            let mut attributes = Attributes::default();
            attributes.set("x", x);
            attributes.set("y", y);
            graph.add_node(id, attributes, Some(offset))?;
        }
    }
    for (table, found, noun) in
        [(nodes, graph.nodes.len(), "node"), (edges, graph.edges.len(), "edge")]
    {
        let cut = |error: Diagnostic| {
            error.help("the file may have been cut short; if it was edited, correct the number")
        };
        let Announced { offset, rows } = table.ok_or_else(|| {
            cut(file.error(0, format!("this BRITE file has no table of {noun}s")))
        })?;
        if rows != found {
            return Err(cut(file.error(
                offset,
                format!("this announces {}, but there are {found}", count(rows, noun)),
            )));
        }
    }
    Ok(graph)
}
