//! GraphML, as the Topology Zoo, NetworkX, igraph, Gephi and yEd write it.

use std::collections::BTreeMap;

use roxmltree::Node;

use super::ends::{WrittenLink, nameless, unknown};
use super::xml;
use crate::import::graph::{Attributes, Graph, GraphFile, GraphFormat};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::model::wording::count;

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    // A declaration must open the document, but hand-edited files have blank lines before it.
    let file = GraphFile { text: file.text.trim_start(), ..file };
    let document = xml::parse(file)?;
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
    graph.directed = is_directed(top);
    graph.attributes = keys.attributes(top);
    // Groups hold graphs of their own, whose nodes belong to the network too.
    let all = |name: &'static str| {
        let in_graph = |element: &Node| element.parent().is_some_and(|parent| is(parent, "graph"));
        top.descendants().filter(move |element| is(*element, name) && in_graph(element))
    };
    for node in all("node") {
        let offset = Some(node.range().start);
        let id = node.attribute("id").ok_or_else(|| nameless(&graph, "id", None, offset))?;
        graph.add_node(id.trim(), keys.attributes(node), offset)?;
    }
    for (index, edge) in all("edge").enumerate() {
        let offset = Some(edge.range().start);
        let sides = ["source", "target"].map(|side| (side, edge.attribute(side).map(str::trim)));
        let link = WrittenLink { index, sides, attributes: None, offset };
        let directed = match edge.attribute("directed").map(|own| own.trim().to_lowercase()) {
            None => is_directed(edge),
            Some(own) if own == "true" || own == "1" => true,
            Some(own) if own == "false" || own == "0" => false,
            Some(own) => {
                let message = format!("`directed` of {} is `{}`", link.called(), brief(&own));
                return Err(graph.error(offset, message).help("write `true` or `false`"));
            }
        };
        graph.add_edge(link.ends(&graph)?, keys.attributes(edge), offset)?;
        graph.edges[index].directed = Some(directed);
    }
    let (edges, mut hyperedges) = (graph.edges.len(), 0);
    for hyperedge in all("hyperedge") {
        let mut junction = Attributes::default();
        junction.set("hyperedge", "1");
        hyperedges += 1;
        let name = format!("hyperedge {hyperedges}");
        let centre = graph.add_node(&name, junction, Some(hyperedge.range().start))?;
        let attributes = keys.attributes(hyperedge);
        for endpoint in children(hyperedge, "endpoint") {
            let offset = Some(endpoint.range().start);
            let id = endpoint.attribute("node").map(str::trim).ok_or_else(|| {
                let error = graph.error(offset, format!("an endpoint of {name} has no `node`"));
                error.help("name a node by its id, as in <endpoint node=\"a\"/>")
            })?;
            let end = graph.find(id).ok_or_else(|| unknown(&graph, &name, id, offset))?;
            graph.add_edge([centre, end], attributes.clone(), offset)?;
        }
    }
    graph.edges[edges..].iter_mut().for_each(|spoke| spoke.directed = Some(false));
    if hyperedges > 0 {
        graph.notes.push(format!(
            "{} became a node with a link to each end",
            count(hyperedges, "<hyperedge> element")
        ));
    }
    let locators = top.descendants().filter(|element| is(*element, "locator")).count();
    if locators > 0 {
        let locators = count(locators, "<locator> element");
        graph.notes.push(format!("left out what other files hold, behind {locators}"));
    }
    Ok(graph)
}

/// The `edgedefault` of a graph, or of the nearest around an element that has one.
fn is_directed(element: Node) -> bool {
    let default = element.ancestors().find_map(|graph| graph.attribute("edgedefault"));
    default.is_some_and(|default| default.trim().eq_ignore_ascii_case("directed"))
}

/// All of an element's own text, which comments may break up.
fn text(element: Node) -> String {
    element.children().filter(Node::is_text).filter_map(|part| part.text()).collect()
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
    /// By id, and by id and domain: some writers use one id for a key of nodes and one of edges.
    names: BTreeMap<(&'a str, Option<&'a str>), &'a str>,
    /// By domain.
    defaults: BTreeMap<&'a str, Attributes>,
}

impl<'a> GraphMlKeys<'a> {
    fn new(root: Node<'a, '_>) -> Self {
        let mut keys = Self::default();
        for key in children(root, "key") {
            let Some(id) = key.attribute("id") else { continue };
            let name = key.attribute("attr.name").filter(|name| name.len() < 100).unwrap_or(id);
            let scope = key.attribute("for").map_or("all", str::trim);
            keys.names.extend([((id, None), name), ((id, Some(scope)), name)]);
            let default = children(key, "default").next().map(text);
            let Some(default) = default.filter(|default| !default.trim().is_empty()) else {
                continue;
            };
            let domains = ["graph", "node", "edge", "hyperedge"].into_iter();
            for domain in domains.filter(|&domain| scope == domain || scope == "all") {
                keys.defaults.entry(domain).or_default().set(name, &default);
            }
        }
        keys
    }

    fn attributes(&self, element: Node) -> Attributes {
        let domain = element.tag_name().name();
        let mut attributes = self.defaults.get(domain).cloned().unwrap_or_default();
        for data in children(element, "data") {
            let key = data.attribute("key").unwrap_or_default();
            let name = [Some(domain), None].into_iter().find_map(|of| self.names.get(&(key, of)));
            // yEd keeps the label inside the drawing.
            let drawn =
                data.descendants().find(|part| is(*part, "NodeLabel") || is(*part, "EdgeLabel"));
            match drawn {
                Some(label) => attributes.set("label", label.text().unwrap_or_default()),
                None => attributes.set(name.unwrap_or(&key), &text(data)),
            }
        }
        attributes
    }
}
