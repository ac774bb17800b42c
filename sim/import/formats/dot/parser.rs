//! The statements of DOT. Subgraphs only group nodes and scope defaults.

use std::collections::{BTreeMap, BTreeSet};

use super::attributes::{DotAttribute, DotAttributes};
use super::text::DotString;
use super::tokens::{DotToken, DotTokens};
use super::written::DotGraph;
use crate::import::graph::{GraphFile, MAX_ATTRIBUTES, MAX_DEPTH};
use crate::input::Diagnostic;
use crate::input::limits::MAX_LINKS;

/// What `node [..]` and `edge [..]` have set, in that order.
type DotDefaults = [DotAttributes; 2];

/// The graph or a subgraph, while its braces are open.
#[derive(Default)]
struct DotBlock {
    /// Tells it from all others.
    number: usize,
    depth: usize,
    /// Its own over those of the blocks around it.
    defaults: DotDefaults,
    own_defaults: DotDefaults,
    /// The nodes that were named since it opened.
    members: BTreeSet<usize>,
}

/// What a subgraph has when it is opened again.
struct NamedSubgraph {
    number: usize,
    own_defaults: DotDefaults,
    members: BTreeSet<usize>,
}

/// The number of the block that a subgraph is in, and its name, which holds only there.
type SubgraphName = (usize, String);

/// One end of an edge.
enum EdgeEnd {
    Nodes(Vec<usize>),
    /// It stands for the nodes that it has when the statement ends.
    Subgraph(SubgraphName),
}

pub struct DotParser<'a> {
    tokens: DotTokens<'a>,
    written: DotGraph<'a>,
    subgraphs: BTreeMap<SubgraphName, NamedSubgraph>,
    /// How many subgraphs have been opened.
    opened: usize,
    /// How many nodes have been put in named subgraphs or looked up there.
    memberships: usize,
}

impl<'a> DotParser<'a> {
    pub fn new(file: GraphFile<'a>) -> Result<Self, Diagnostic> {
        Ok(Self {
            tokens: DotTokens::new(file)?,
            written: DotGraph::new(file),
            subgraphs: BTreeMap::new(),
            opened: 0,
            memberships: 0,
        })
    }

    pub fn first_graph(mut self) -> Result<DotGraph<'a>, Diagnostic> {
        if !self.at_graph() {
            let error = self.expected("`digraph` or `graph`");
            return Err(error.help("remove what stands before the graph, or put `//` before it"));
        }
        self.header()?;
        self.block(&mut DotBlock::default())?;
        self.accept(';')?;
        if self.at_graph() {
            self.written.graph.notes.push("read only the first of the file's graphs");
        } else if self.tokens.current != DotToken::End {
            let error = self.expected("the end of the file");
            return Err(error.help("there may be a `}` too many above"));
        }
        Ok(self.written)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let file = self.written.graph.file;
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
        matches!(self.tokens.current, DotToken::Word(_) | DotToken::Quoted(_) | DotToken::Html(_))
    }

    /// Reads up to the opening brace, and says whether this is DOT.
    pub fn header(&mut self) -> Result<bool, Diagnostic> {
        self.written.strict = self.accept_keyword("strict")?;
        let directed = self.accept_keyword("digraph")?;
        if !directed && !self.accept_keyword("graph")? {
            return Ok(false);
        }
        self.written.graph.directed = directed;
        if self.at_name() {
            self.written.name = self.name()?.raw;
        }
        Ok(match self.tokens.current {
            DotToken::Mark('{') => true,
            DotToken::Mark('=') => false,
            _ => directed,
        })
    }

    /// A name or value; `"a" + "b"` is one.
    fn name(&mut self) -> Result<DotString, Diagnostic> {
        let is_html = matches!(self.tokens.current, DotToken::Html(_));
        let mut name = DotString { raw: String::new(), is_html };
        loop {
            let (DotToken::Word(part) | DotToken::Quoted(part) | DotToken::Html(part)) =
                &self.tokens.current
            else {
                return Err(self.expected("a name"));
            };
            name.raw += part;
            self.tokens.advance()?;
            if !self.accept('+')? {
                return Ok(name);
            }
            name.is_html = false;
        }
    }

    /// Reads `{ .. }`.
    fn block(&mut self, block: &mut DotBlock) -> Result<(), Diagnostic> {
        if block.depth == MAX_DEPTH {
            return Err(self.written.graph.file.too_deep(self.tokens.offset));
        }
        if !self.accept('{')? {
            return Err(self.expected("`{`"));
        }
        while !self.accept('}')? {
            if self.tokens.current == DotToken::End {
                return Err(self.expected("`}`"));
            } else if self.accept(';')? || self.accept(',')? {
                continue;
            } else if self.accept_keyword("node")? {
                self.defaults(block, 0)?;
            } else if self.accept_keyword("edge")? {
                self.defaults(block, 1)?;
            } else if self.accept_keyword("graph")? {
                let given = self.after_keyword()?;
                self.written.describe(&given, block.depth == 0, self.tokens.offset)?;
            } else {
                self.statement(block)?;
            }
        }
        Ok(())
    }

    /// The attributes after `node`, `edge` or `graph`.
    fn after_keyword(&mut self) -> Result<DotAttributes, Diagnostic> {
        if matches!(self.tokens.current, DotToken::Edge { .. }) {
            let help = "`node`, `edge` and `graph` are keywords; as names they need quotes";
            return Err(self.expected("`[`").help(help));
        }
        self.attributes()
    }

    fn defaults(&mut self, block: &mut DotBlock, kind: usize) -> Result<(), Diagnostic> {
        let (offset, given) = (self.tokens.offset, self.after_keyword()?);
        for defaults in [&mut block.defaults[kind], &mut block.own_defaults[kind]] {
            *defaults = self.written.merge(defaults, &given, offset)?;
        }
        Ok(())
    }

    /// Nodes, a subgraph, a chain of edges between those, or `name = value`.
    fn statement(&mut self, block: &mut DotBlock) -> Result<(), Diagnostic> {
        let offset = self.tokens.offset;
        let is_list = self.at_name() && !self.tokens.current.is_keyword("subgraph");
        let first = if is_list {
            let name = self.name()?;
            if self.accept('=')? {
                let given = DotAttributes::new(vec![DotAttribute::new(name.raw, self.name()?)]);
                return self.written.describe(&given, block.depth == 0, offset);
            }
            self.nodes(name, block, offset)?
        } else {
            self.end(block)?
        };
        let mut ends = vec![first];
        while let DotToken::Edge { directed } = self.tokens.current {
            let (graph, at) = (&self.written.graph, self.tokens.offset);
            if directed != graph.directed {
                return Err(graph.file.error(at, "this kind of edge does not belong in this kind of graph")
                    .help("an application is a `digraph` with `->`; a topology is a `graph` with `--`"));
            }
            graph.within(ends.len(), MAX_LINKS, "edges", Some(at))?;
            self.tokens.advance()?;
            ends.push(self.end(block)?);
        }
        let given = self.attributes()?;
        match &ends[..] {
            [EdgeEnd::Nodes(nodes)] if is_list => {
                nodes.iter().try_for_each(|&node| self.written.set(node, &given, offset))
            }
            [_] => {
                self.written.pass_over(&given, |_| true);
                Ok(())
            }
            _ => {
                let mut groups = Vec::new();
                for end in ends {
                    groups.push(self.members(end, offset)?);
                }
                self.written.connect(&groups, &block.defaults[1], &given, offset)
            }
        }
    }

    fn members(&mut self, end: EdgeEnd, offset: usize) -> Result<Vec<usize>, Diagnostic> {
        match end {
            EdgeEnd::Nodes(nodes) => Ok(nodes),
            EdgeEnd::Subgraph(name) => {
                let nodes = Vec::from_iter(self.subgraphs[&name].members.iter().copied());
                self.count_members(nodes.len(), offset)?;
                Ok(nodes)
            }
        }
    }

    fn count_members(&mut self, more: usize, offset: usize) -> Result<(), Diagnostic> {
        self.memberships += more;
        let what = "members of subgraphs";
        self.written.graph.within(self.memberships, MAX_ATTRIBUTES, what, Some(offset))
    }

    /// A subgraph, or nodes set apart by commas.
    fn end(&mut self, outer: &mut DotBlock) -> Result<EdgeEnd, Diagnostic> {
        let offset = self.tokens.offset;
        let has_keyword = self.accept_keyword("subgraph")?;
        if !has_keyword && self.tokens.current != DotToken::Mark('{') {
            let name = self.name()?;
            return self.nodes(name, outer, offset);
        }
        let name = match has_keyword && self.at_name() {
            true => Some((outer.number, self.name()?.raw)),
            false => None,
        };
        self.opened += 1;
        let fresh = NamedSubgraph {
            number: self.opened,
            own_defaults: DotDefaults::default(),
            members: BTreeSet::new(),
        };
        let NamedSubgraph { number, own_defaults, mut members } =
            name.as_ref().and_then(|name| self.subgraphs.remove(name)).unwrap_or(fresh);
        let mut inherit =
            |kind: usize| self.written.merge(&outer.defaults[kind], &own_defaults[kind], offset);
        let defaults = [inherit(0)?, inherit(1)?];
        let depth = outer.depth + 1;
        let mut block =
            DotBlock { number, depth, defaults, own_defaults, members: BTreeSet::new() };
        self.block(&mut block)?;
        outer.members.extend(&block.members);
        let Some(name) = name else { return Ok(EdgeEnd::Nodes(Vec::from_iter(block.members))) };
        self.count_members(block.members.len().max(1), offset)?;
        members.extend(block.members);
        let kept = NamedSubgraph { number, own_defaults: block.own_defaults, members };
        self.subgraphs.insert(name.clone(), kept);
        Ok(EdgeEnd::Subgraph(name))
    }

    fn nodes(
        &mut self,
        mut name: DotString,
        block: &mut DotBlock,
        offset: usize,
    ) -> Result<EdgeEnd, Diagnostic> {
        let mut nodes = Vec::new();
        loop {
            nodes.push(self.written.node(name, &block.defaults[0], offset)?);
            // A port only says where on the shape an edge is drawn.
            while self.accept(':')? {
                self.name()?;
            }
            if !self.accept(',')? || !self.at_name() {
                nodes.sort_unstable();
                block.members.extend(&nodes);
                return Ok(EdgeEnd::Nodes(nodes));
            }
            name = self.name()?;
        }
    }

    /// Any number of `[name = value, ..]`.
    fn attributes(&mut self) -> Result<DotAttributes, Diagnostic> {
        let mut attributes = Vec::new();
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
                    let file = self.written.graph.file;
                    return Err(file
                        .error(offset, "this attribute has no `=` and value")
                        .help("a value with spaces or commas needs quotes, as in size=\"20 kB\""));
                }
                attributes.push(DotAttribute::new(name.raw, self.name()?));
                self.written.charge(1, offset)?;
            }
        }
        Ok(DotAttributes::new(attributes))
    }
}
