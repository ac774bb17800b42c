//! The nodes and edges that statements create and amend, and the graph that they come to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::LazyLock;

use super::attributes::{DotAttribute, DotAttributes, DotValue};
use super::text::DotString;
use crate::import::graph::{
    Attributes, Graph, GraphFile, GraphFormat, LONGEST_VALUE, MAX_ATTRIBUTES, is_drawing,
};
use crate::import::wording::{fold, some_of};
use crate::input::Diagnostic;
use crate::input::keys::application::{OPERATOR_KEYS, SINK_KEYS, SOURCE_KEYS};
use crate::input::keys::topology::{LINK_KEYS, NODE_KEYS};
use crate::input::limits::{MAX_LINKS, MAX_NODES};
use crate::model::wording::count;

/// Of all labels, since one default may give every edge a text of its own.
const MAX_LABEL_BYTES: usize = 100_000_000;

/// Folded. People write them in a subgraph and mean its nodes; but `size` there is Graphviz's.
static OUR_KEYS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let keys = [SOURCE_KEYS, OPERATOR_KEYS, SINK_KEYS, NODE_KEYS, LINK_KEYS].into_iter().flatten();
    keys.map(|key| fold(key.name)).filter(|name| name != "size").collect()
});

/// A node or an edge.
struct DotElement {
    /// Those in force where it first came.
    defaults: DotAttributes,
    own: DotAttributes,
    offset: usize,
}

pub struct DotGraph<'a> {
    /// It gets its nodes and edges last.
    pub graph: Graph<'a>,
    pub name: String,
    /// Whether two nodes have one edge at most.
    pub strict: bool,
    nodes: Vec<(DotString, DotElement)>,
    by_name: BTreeMap<String, usize>,
    edges: Vec<([usize; 2], DotElement)>,
    /// The edges that a later statement can name again, by their ends and the number of their key.
    by_ends: BTreeMap<([usize; 2], Option<usize>), usize>,
    keys: BTreeMap<String, usize>,
    /// The edges that statements have named, new or not.
    named_edges: usize,
    /// Those that `strict` forbids.
    forbidden: usize,
    /// Attributes of subgraphs that may have been meant for something else.
    passed_over: BTreeSet<String>,
    attribute_count: usize,
    label_bytes: usize,
}

impl<'a> DotGraph<'a> {
    pub fn new(file: GraphFile<'a>) -> Self {
        Self {
            graph: Graph::new(file, GraphFormat::Dot),
            name: String::new(),
            strict: false,
            nodes: Vec::new(),
            by_name: BTreeMap::new(),
            edges: Vec::new(),
            by_ends: BTreeMap::new(),
            keys: BTreeMap::new(),
            named_edges: 0,
            forbidden: 0,
            passed_over: BTreeSet::new(),
            attribute_count: 0,
            label_bytes: 0,
        }
    }

    /// Counts attributes that are read or copied towards their limit.
    pub fn charge(&mut self, more: usize, offset: usize) -> Result<(), Diagnostic> {
        self.attribute_count += more;
        self.graph.within(self.attribute_count, MAX_ATTRIBUTES, "attributes", Some(offset))
    }

    /// The `earlier` attributes with the `later`.
    pub fn merge(
        &mut self,
        earlier: &DotAttributes,
        later: &DotAttributes,
        offset: usize,
    ) -> Result<DotAttributes, Diagnostic> {
        Ok(match (earlier.all().len(), later.all().len()) {
            (_, 0) => earlier.clone(),
            (0, _) => later.clone(),
            (old, new) => {
                self.charge(old + new, offset)?;
                earlier.with(later)
            }
        })
    }

    /// Takes the attributes of the graph, or passes over those of a subgraph.
    pub fn describe(
        &mut self,
        given: &DotAttributes,
        is_whole: bool,
        offset: usize,
    ) -> Result<(), Diagnostic> {
        if !is_whole {
            self.pass_over(given, |name| name.ends_with("unit") || OUR_KEYS.contains(name));
            return Ok(());
        }
        for one in given.all() {
            match &one.value {
                DotValue::Text(entry) | DotValue::Label(_, entry) => {
                    self.graph.attributes.extend(entry)
                }
                DotValue::Unset | DotValue::Key(_) => self.graph.attributes.set(&one.name, ""),
            }
        }
        self.charge(given.all().len(), offset)
    }

    /// Keeps for a note those attributes of a subgraph whose folded name `matters`.
    pub fn pass_over(&mut self, given: &DotAttributes, matters: fn(&str) -> bool) {
        for one in given.all().iter().filter(|one| matches!(one.value, DotValue::Text(_))) {
            let name = fold(&one.name);
            if matters(&name) && !is_drawing(&name) {
                self.passed_over.insert(one.name.clone());
            }
        }
    }

    /// The node of this name. Only a new one takes the `defaults`.
    pub fn node(
        &mut self,
        name: DotString,
        defaults: &DotAttributes,
        offset: usize,
    ) -> Result<usize, Diagnostic> {
        if let Some(&node) = self.by_name.get(&name.raw) {
            return Ok(node);
        }
        let node = self.nodes.len();
        self.graph.within(node + 1, MAX_NODES, "nodes", Some(offset))?;
        self.by_name.insert(name.raw.clone(), node);
        let own = DotAttributes::default();
        self.nodes.push((name, DotElement { defaults: defaults.clone(), own, offset }));
        Ok(node)
    }

    pub fn set(
        &mut self,
        node: usize,
        given: &DotAttributes,
        offset: usize,
    ) -> Result<(), Diagnostic> {
        if !given.all().is_empty() {
            let own = self.merge(&self.nodes[node].1.own.clone(), given, offset)?;
            let element = &mut self.nodes[node].1;
            (element.own, element.offset) = (own, offset);
        }
        Ok(())
    }

    /// Joins each node of a group to each of the next. An edge that is there already, by `strict`
    /// or by its `key`, takes what is `given` and none of the `defaults`.
    pub fn connect(
        &mut self,
        groups: &[Vec<usize>],
        defaults: &DotAttributes,
        given: &DotAttributes,
        offset: usize,
    ) -> Result<(), Diagnostic> {
        let next = self.keys.len();
        let key = given.key().map(|key| *self.keys.entry(key.into()).or_insert(next));
        for pair in groups.windows(2) {
            let more = pair[0].len().saturating_mul(pair[1].len());
            self.named_edges = self.named_edges.saturating_add(more);
            self.graph.within(self.named_edges, MAX_LINKS, "edges", Some(offset))?;
            for ends in pair[0].iter().flat_map(|&from| pair[1].iter().map(move |&to| [from, to])) {
                let [from, to] = ends;
                let sorted = if self.graph.directed { ends } else { [from.min(to), from.max(to)] };
                if let Some(&edge) = self.by_ends.get(&(sorted, key)) {
                    let own = self.merge(&self.edges[edge].1.own.clone(), given, offset)?;
                    let element = &mut self.edges[edge].1;
                    (element.own, element.offset) = (own, offset);
                } else if self.by_ends.contains_key(&(sorted, None)) {
                    self.forbidden += 1;
                } else {
                    let names = [key.map(Some), self.strict.then_some(None)].into_iter().flatten();
                    self.by_ends.extend(names.map(|key| ((sorted, key), self.edges.len())));
                    let (defaults, own) = (defaults.clone(), given.clone());
                    self.edges.push((ends, DotElement { defaults, own, offset }));
                }
            }
        }
        Ok(())
    }

    pub fn resolve(mut self) -> Result<Graph<'a>, Diagnostic> {
        let (nodes, whole) = (std::mem::take(&mut self.nodes), std::mem::take(&mut self.name));
        for (name, element) in &nodes {
            let names = [('G', &[&*whole][..]), ('N', &[&*name.raw]), ('E', &[])];
            let [inherited, own] = self.attributes(element, &names)?;
            // `"a\nb"` and `"a b"` are two nodes, though they read the same.
            let is_free =
                |id: &String| !self.by_name.contains_key(id) && self.graph.find(id).is_none();
            let id = Some(name.as_name()).filter(is_free).unwrap_or_else(|| name.raw.clone());
            // What a node is added with counts as inherited.
            let node = self.graph.add_node(&id, inherited, Some(element.offset))?;
            self.graph.nodes[node].attributes.extend(&own);
        }
        let arrow = if self.graph.directed { "->" } else { "--" };
        for (ends, element) in std::mem::take(&mut self.edges) {
            let [tail, head] = ends.map(|end| &*nodes[end].0.raw);
            let names = [
                ('G', &[&*whole][..]),
                ('E', &[tail, arrow, head]),
                ('T', &[tail]),
                ('H', &[head]),
            ];
            let [mut attributes, own] = self.attributes(&element, &names)?;
            attributes.extend(&own);
            self.graph.add_edge(ends, attributes, Some(element.offset))?;
        }
        if self.forbidden > 0 {
            let edges = count(self.forbidden, "edge");
            self.graph.notes.push(format!("left out {edges} with a new `key` between nodes that have an edge, since the graph is strict"));
        }
        if !self.passed_over.is_empty() {
            let names = some_of(&Vec::from_iter(&self.passed_over), 6);
            self.graph.notes.push(format!("ignored attributes of subgraphs, which hold neither for their nodes nor for the graph: {names}"));
        }
        Ok(self.graph)
    }

    /// Those that it inherits and its own. `names` are for the escapes in its label.
    fn attributes(
        &mut self,
        DotElement { defaults, own, offset }: &DotElement,
        names: &[(char, &[&str])],
    ) -> Result<[Attributes; 2], Diagnostic> {
        self.charge(defaults.all().len() + own.all().len(), *offset)?;
        let all = defaults.with(own);
        let is_record = all.is_record();
        let mut read = |list: &[Rc<DotAttribute>]| {
            let mut attributes = Attributes::default();
            for one in list {
                match &one.value {
                    DotValue::Text(entry) => attributes.extend(entry),
                    DotValue::Label(label, entry) => {
                        let drawn = label.drawn(names, is_record);
                        self.label_bytes += drawn
                            .as_ref()
                            .map_or(0, String::len)
                            .max(label.template.len().min(LONGEST_VALUE));
                        match drawn {
                            Some(text) => attributes.set(&one.name, &text),
                            // As it stands, it is reported or refused for its length.
                            None if label.template.len() > LONGEST_VALUE => {
                                attributes.extend(entry)
                            }
                            None => {}
                        }
                    }
                    DotValue::Unset | DotValue::Key(_) => {}
                }
            }
            attributes
        };
        let (inherited, own) = all.all().split_at(all.all().len() - own.all().len());
        let attributes = [read(inherited), read(own)];
        self.graph.within(self.label_bytes, MAX_LABEL_BYTES, "bytes of labels", Some(*offset))?;
        Ok(attributes)
    }
}
