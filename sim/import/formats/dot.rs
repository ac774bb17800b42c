//! The statements of Graphviz's DOT language. Subgraphs only group nodes and scope defaults.

use std::collections::{BTreeMap, BTreeSet};

use super::dot_tokens::{DotToken, DotTokens};
use crate::import::graph::{Attributes, Graph, GraphFile, GraphFormat, MAX_ATTRIBUTES, MAX_DEPTH};
use crate::input::Diagnostic;
use crate::input::limits::MAX_LINKS;
use crate::model::wording::count;

pub fn opens(file: GraphFile<'_>) -> bool {
    DotParser::new(file).and_then(|mut parser| parser.header()).is_ok_and(|found| found)
}

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    let mut parser = DotParser::new(file)?;
    parser.header()?;
    parser.block(0)?;
    parser.accept(';')?;
    match parser.tokens.current {
        DotToken::End => {}
        _ if parser.at_graph() => {
            parser.graph.notes.push("read only the first of the file's graphs")
        }
        _ => {
            return Err(parser
                .expected("the end of the file")
                .help("there may be a `}` too many above"));
        }
    }
    follow_drawing(&mut parser.graph);
    Ok(parser.graph)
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

struct DotParser<'a> {
    tokens: DotTokens<'a>,
    graph: Graph<'a>,
    /// What `node [..]` and `edge [..]` have set in the blocks that are open.
    node_defaults: Attributes,
    edge_defaults: Attributes,
    /// The nodes of each named subgraph so far: naming one again reopens it.
    subgraphs: BTreeMap<String, BTreeSet<usize>>,
    /// How many nodes have been put in those or looked up there.
    memberships: usize,
}

impl<'a> DotParser<'a> {
    fn new(file: GraphFile<'a>) -> Result<Self, Diagnostic> {
        let (node_defaults, edge_defaults) = Default::default();
        Ok(Self {
            tokens: DotTokens::new(file)?,
            graph: Graph::new(file, GraphFormat::Dot),
            node_defaults,
            edge_defaults,
            subgraphs: BTreeMap::new(),
            memberships: 0,
        })
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let file = self.graph.file;
        match self.tokens.current {
            DotToken::End => file
                .error(file.text.trim_end().len(), format!("expected {what}, but the file ends")),
            _ => file.error(self.tokens.offset, format!("expected {what} here")),
        }
    }

    fn accept(&mut self, mark: char) -> Result<bool, Diagnostic> {
        let found = self.tokens.current == DotToken::Mark(mark);
        if found {
            self.tokens.advance()?;
        }
        Ok(found)
    }

    fn accept_keyword(&mut self, keyword: &str) -> Result<bool, Diagnostic> {
        let found = self.tokens.current.is_keyword(keyword);
        if found {
            self.tokens.advance()?;
        }
        Ok(found)
    }

    fn at_graph(&self) -> bool {
        ["strict", "digraph", "graph"].iter().any(|keyword| self.tokens.current.is_keyword(keyword))
    }

    fn at_name(&self) -> bool {
        matches!(self.tokens.current, DotToken::Word(_) | DotToken::Quoted(_))
    }

    /// Reads up to the opening brace, and says whether this is DOT.
    fn header(&mut self) -> Result<bool, Diagnostic> {
        self.accept_keyword("strict")?;
        self.graph.directed = self.accept_keyword("digraph")?;
        if !self.graph.directed && !self.accept_keyword("graph")? {
            return Ok(false);
        }
        if self.at_name() {
            self.name()?;
        }
        Ok(match self.tokens.current {
            DotToken::Mark('{') => true,
            DotToken::Mark('=') => false,
            _ => self.graph.directed,
        })
    }

    /// A name or value; `"a" + "b"` is one.
    fn name(&mut self) -> Result<String, Diagnostic> {
        let mut name = String::new();
        loop {
            let (DotToken::Word(part) | DotToken::Quoted(part)) = &self.tokens.current else {
                return Err(self.expected("a name"));
            };
            name += part;
            self.tokens.advance()?;
            if !self.accept('+')? {
                return Ok(name);
            }
        }
    }

    /// Reads `{ .. }` and returns the nodes in it.
    fn block(&mut self, depth: usize) -> Result<BTreeSet<usize>, Diagnostic> {
        if depth == MAX_DEPTH {
            return Err(self.graph.file.too_deep(self.tokens.offset));
        }
        if !self.accept('{')? {
            return Err(self.expected("`{`"));
        }
        let outer = (self.node_defaults.0.len(), self.edge_defaults.0.len());
        let mut members = BTreeSet::new();
        while !self.accept('}')? {
            if self.tokens.current == DotToken::End {
                return Err(self.expected("`}`"));
            } else if self.accept(';')? || self.accept(',')? {
                continue;
            } else if self.accept_keyword("node")? {
                let defaults = self.attributes()?;
                self.graph.charge(&defaults, Some(self.tokens.offset))?;
                self.node_defaults.extend(&defaults);
            } else if self.accept_keyword("edge")? {
                let defaults = self.attributes()?;
                self.graph.charge(&defaults, Some(self.tokens.offset))?;
                self.edge_defaults.extend(&defaults);
            } else if self.accept_keyword("graph")? {
                self.attributes()?;
            } else {
                self.statement(depth, &mut members)?;
            }
        }
        self.node_defaults.0.truncate(outer.0);
        self.edge_defaults.0.truncate(outer.1);
        Ok(members)
    }

    /// Nodes, a chain of edges between them, or `name = value`.
    fn statement(&mut self, depth: usize, members: &mut BTreeSet<usize>) -> Result<(), Diagnostic> {
        let offset = self.tokens.offset;
        let first = if self.at_name() && !self.tokens.current.is_keyword("subgraph") {
            Some(self.name()?)
        } else {
            None
        };
        if first.is_some() && self.accept('=')? {
            return self.name().map(drop);
        }
        let is_list = first.is_some();
        let mut group = match first {
            Some(name) => self.nodes(name, offset)?,
            None => self.group(depth, false)?,
        };
        members.extend(&group);
        let (mut edges, mut is_chain) = (Vec::new(), false);
        while let DotToken::Edge { directed } = self.tokens.current {
            let at = self.tokens.offset;
            if directed != self.graph.directed {
                return Err(self.graph.file.error(at, "this kind of edge does not belong in this kind of graph")
                    .help("an application is a `digraph` with `->`; a topology is a `graph` with `--`"));
            }
            self.tokens.advance()?;
            let next = self.group(depth, true)?;
            let total = group
                .len()
                .saturating_mul(next.len())
                .saturating_add(edges.len() + self.graph.edges.len());
            self.graph.within(total, MAX_LINKS, "edges", Some(at))?;
            edges.extend(group.iter().flat_map(|&from| next.iter().map(move |&to| [from, to])));
            members.extend(&next);
            (group, is_chain) = (next, true);
        }
        let given = self.attributes()?;
        for ends in edges {
            let mut attributes = self.edge_defaults.clone();
            attributes.extend(&given);
            self.graph.add_edge(ends, attributes, Some(offset))?;
        }
        if is_list && !is_chain && !given.0.is_empty() {
            for node in group {
                self.graph.charge(&given, Some(offset))?;
                self.graph.nodes[node].attributes.extend(&given);
                self.graph.nodes[node].offset = Some(offset);
            }
        }
        Ok(())
    }

    /// One end of an edge: a subgraph, or nodes set apart by commas.
    fn group(&mut self, depth: usize, is_head: bool) -> Result<BTreeSet<usize>, Diagnostic> {
        let offset = self.tokens.offset;
        let is_subgraph = self.accept_keyword("subgraph")?;
        if !is_subgraph && self.tokens.current != DotToken::Mark('{') {
            let name = self.name()?;
            return self.nodes(name, offset);
        }
        let name = if is_subgraph && self.at_name() { Some(self.name()?) } else { None };
        let mut members = self.block(depth + 1)?;
        if let Some(name) = name {
            let all = self.subgraphs.entry(name).or_default();
            all.extend(&members);
            if is_head || matches!(self.tokens.current, DotToken::Edge { .. }) {
                members.clone_from(all);
            }
            self.memberships += members.len();
            self.graph.within(
                self.memberships,
                MAX_ATTRIBUTES,
                "members of subgraphs",
                Some(offset),
            )?;
        }
        Ok(members)
    }

    fn nodes(&mut self, mut name: String, offset: usize) -> Result<BTreeSet<usize>, Diagnostic> {
        let mut nodes = BTreeSet::new();
        loop {
            nodes.insert(match self.graph.find(&name) {
                Some(node) => node,
                None => self.graph.add_node(&name, self.node_defaults.clone(), Some(offset))?,
            });
            // A port only says where on the shape an edge is drawn.
            while self.accept(':')? {
                self.name()?;
            }
            if !self.accept(',')? || !self.at_name() {
                return Ok(nodes);
            }
            name = self.name()?;
        }
    }

    /// Any number of `[name = value, ..]`.
    fn attributes(&mut self) -> Result<Attributes, Diagnostic> {
        let mut attributes = Attributes::default();
        while self.accept('[')? {
            while !self.accept(']')? {
                if self.accept(',')? || self.accept(';')? {
                    continue;
                }
                if !self.at_name() {
                    return Err(self.expected("an attribute or `]`"));
                }
                let offset = self.tokens.offset;
                let name = self.name()?;
                if !self.accept('=')? {
                    return Err(self
                        .graph
                        .file
                        .error(offset, "this attribute has no `=` and value")
                        .help("a value with spaces or commas needs quotes, as in size=\"20 kB\""));
                }
                attributes.set(&name, &self.name()?);
                self.graph.within(
                    attributes.0.len(),
                    MAX_ATTRIBUTES,
                    "attributes",
                    Some(offset),
                )?;
            }
        }
        Ok(attributes)
    }
}
