//! GraphML, as the Topology Zoo, NetworkX, igraph, Gephi and yEd write it.

use std::collections::BTreeMap;

use roxmltree::{Document, Node, ParsingOptions};

use crate::import::graph::{Attributes, Graph, GraphFile, GraphFormat, MAX_DEPTH};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::model::wording::count;

/// The XML reader compares each attribute of an element with every other.
const MAX_XML_ATTRIBUTES: usize = 200;
const MAX_XML_NODES: u32 = 10_000_000;

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    // A declaration must open the document, but hand-edited files have blank lines before it.
    let file = GraphFile { text: file.text.trim_start(), ..file };
    refuse_bombs(file)?;
    let options =
        ParsingOptions { allow_dtd: true, nodes_limit: MAX_XML_NODES, ..Default::default() };
    let document = Document::parse_with_options(file.text, options).map_err(|error| {
        let offset = match error {
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                file.text.trim_end().len()
            }
            _ => file.offset(error.pos().row as usize, error.pos().col as usize),
        };
        file.error(offset, format!("this is not well-formed XML: {error}"))
    })?;
    let root = document.root_element();
    let graphs: Vec<_> = children(root, "graph").collect();
    let (Some(&top), "graphml") = (graphs.first(), root.tag_name().name()) else {
        let message =
            format!("this XML has <{}> with no GraphML graph", brief(root.tag_name().name()));
        return Err(file
            .error(root.range().start, message)
            .help("GraphML has a <graph> inside <graphml>"));
    };

    let mut graph = Graph::new(file, GraphFormat::GraphMl);
    if graphs.len() > 1 {
        graph.notes.push(format!("read only the first of the file's {} graphs", graphs.len()));
    }
    let keys = GraphMlKeys::new(root);
    graph.directed = top.attribute("edgedefault") == Some("directed");
    graph.attributes = keys.attributes(top, &Attributes::default());
    // Groups hold graphs of their own, whose nodes belong to the network too.
    let all = |name: &'static str| {
        let in_graph = |element: &Node| element.parent().is_some_and(|parent| is(parent, "graph"));
        top.descendants().filter(move |element| is(*element, name) && in_graph(element))
    };
    for node in all("node") {
        let offset = Some(node.range().start);
        let id =
            node.attribute("id").ok_or_else(|| graph.error(offset, "this node has no `id`"))?;
        graph.add_node(id.trim(), keys.attributes(node, &keys.node_defaults), offset)?;
    }
    for edge in all("edge") {
        let offset = Some(edge.range().start);
        let end = |side| graph.end(edge.attribute(side).map(str::trim), offset);
        let ends = [end("source")?, end("target")?];
        graph.add_edge(ends, keys.attributes(edge, &keys.edge_defaults), offset)?;
    }
    let mut hyperedges = 0;
    for hyperedge in all("hyperedge") {
        let offset = Some(hyperedge.range().start);
        let mut junction = Attributes::default();
        junction.set("hyperedge", "1");
        hyperedges += 1;
        let centre = graph.add_node(&format!("hyperedge {hyperedges}"), junction, offset)?;
        let attributes = keys.attributes(hyperedge, &keys.edge_defaults);
        for endpoint in children(hyperedge, "endpoint") {
            let end = graph.end(endpoint.attribute("node").map(str::trim), offset)?;
            graph.add_edge([centre, end], attributes.clone(), offset)?;
        }
    }
    if hyperedges > 0 {
        graph.notes.push(format!(
            "{} became a node with a link to each end",
            count(hyperedges, "<hyperedge> element")
        ));
    }
    Ok(graph)
}

/// Refuses what would take unbounded time or memory, before the XML reader sees it.
fn refuse_bombs(file: GraphFile<'_>) -> Result<(), Diagnostic> {
    let (text, mut at, mut depth, mut namespaces) = (file.text, 0, 0_usize, 0);
    while let Some(start) = text[at..].find('<').map(|found| at + found) {
        let rest = &text[start..];
        let past = |end: &str| rest.find(end).map_or(text.len(), |found| start + found + end.len());
        at = match rest.as_bytes() {
            _ if rest.starts_with("<!ENTITY") => {
                return Err(file
                    .error(start, "XML entity declarations are not accepted")
                    .help("GraphML needs none: write the text in place"));
            }
            _ if rest.starts_with("<!--") => past("-->"),
            _ if rest.starts_with("<![CDATA[") => past("]]>"),
            [_, b'!' | b'?', ..] => start + 1,
            [_, b'/', ..] => {
                depth = depth.saturating_sub(1);
                start + 1
            }
            // No `<` can stand inside a tag, so the next one bounds it.
            _ => {
                let tag = &rest[..rest[1..].find('<').map_or(rest.len(), |next| next + 1)];
                let (attributes, closed) = scan_tag(tag);
                namespaces += tag.matches("xmlns:").count();
                depth += usize::from(!closed);
                if depth > MAX_DEPTH {
                    return Err(file.too_deep(start));
                }
                if attributes > MAX_XML_ATTRIBUTES
                    || (namespaces > 100_000 && tag.contains("xmlns:"))
                {
                    return Err(file
                        .error(start, "this element has more attributes than any GraphML needs"));
                }
                start + tag.len()
            }
        };
    }
    Ok(())
}

/// How many attributes a start tag has, and whether it closes itself.
fn scan_tag(tag: &str) -> (usize, bool) {
    let (mut quote, mut attributes, mut previous) = (None, 0, 0);
    for byte in tag.bytes() {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => (quote, attributes) = (Some(byte), attributes + 1),
            (None, b'>') => break,
            _ => {}
        }
        previous = byte;
    }
    (attributes, previous == b'/')
}

fn is(element: Node, name: &str) -> bool {
    element.tag_name().name() == name
}

fn children<'a, 'i>(
    parent: Node<'a, 'i>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'i>> {
    parent.children().filter(move |child| is(*child, name))
}

/// What the `<key>` elements declare.
#[derive(Default)]
struct GraphMlKeys<'a> {
    names: BTreeMap<&'a str, &'a str>,
    node_defaults: Attributes,
    edge_defaults: Attributes,
}

impl<'a> GraphMlKeys<'a> {
    fn new(root: Node<'a, '_>) -> Self {
        let mut keys = Self::default();
        for key in children(root, "key") {
            let Some(id) = key.attribute("id") else { continue };
            let name = key.attribute("attr.name").filter(|name| name.len() < 100).unwrap_or(id);
            keys.names.insert(id, name);
            let Some(default) = children(key, "default").find_map(|default| default.text()) else {
                continue;
            };
            let scope = key.attribute("for").unwrap_or("all");
            for (kind, defaults) in
                [("node", &mut keys.node_defaults), ("edge", &mut keys.edge_defaults)]
            {
                if scope == kind || scope == "all" {
                    defaults.set(name, default);
                }
            }
        }
        keys
    }

    fn attributes(&self, element: Node, defaults: &Attributes) -> Attributes {
        let mut attributes = defaults.clone();
        for data in children(element, "data") {
            let key = data.attribute("key").unwrap_or_default();
            // yEd keeps the label inside the drawing.
            let drawn =
                data.descendants().find(|part| is(*part, "NodeLabel") || is(*part, "EdgeLabel"));
            match drawn {
                Some(label) => attributes.set("label", label.text().unwrap_or_default()),
                None => attributes
                    .set(self.names.get(key).unwrap_or(&key), data.text().unwrap_or_default()),
            }
        }
        attributes
    }
}
