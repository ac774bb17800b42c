//! What every graph format comes down to: nodes and edges with attributes, all still text.

mod attributes;

use std::collections::BTreeMap;

use super::notes::{Note, Notes};
use super::options::LinkEnds;
use super::wording::{brief, line_at};
use crate::input::Diagnostic;
use crate::input::limits::{MAX_LINKS, MAX_NODES};
use crate::model::Coordinates;
pub use attributes::{Attributes, LONGEST_VALUE, attribute_names, fold_attribute, is_drawing};

/// How deeply brackets and elements may nest. Real files stay under ten.
pub const MAX_DEPTH: usize = 100;
/// Over all nodes and edges, each of which gets its own copy of the file's defaults.
pub const MAX_ATTRIBUTES: usize = 5_000_000;

/// The file being read, for messages.
#[derive(Clone, Copy)]
pub struct GraphFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl GraphFile<'_> {
    pub fn error(self, offset: usize, message: impl Into<String>) -> Diagnostic {
        self.locate(Some(offset), Diagnostic::new(message))
    }

    pub fn locate(self, offset: Option<usize>, error: Diagnostic) -> Diagnostic {
        match offset {
            Some(offset) => error.at(self.name, self.text, line_at(self.text, offset)),
            None => error.note(format!("in `{}`", self.name)),
        }
    }

    /// Where a line and column, both counted from 1, are.
    pub fn offset(self, line: usize, column: usize) -> usize {
        let above = self.text.split_inclusive('\n').take(line.saturating_sub(1));
        above.map(str::len).sum::<usize>() + column.saturating_sub(1)
    }

    pub fn too_deep(self, offset: usize) -> Diagnostic {
        self.error(offset, format!("this is nested deeper than the limit of {MAX_DEPTH} levels"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphFormat {
    GraphMl,
    Gml,
    NodeLink,
    Brite,
    Yafs,
    IFogSim,
    Dot,
    Flink,
    Sites,
}

impl GraphFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::GraphMl => "GraphML",
            Self::Gml => "GML",
            Self::NodeLink => "node-link JSON",
            Self::Brite => "BRITE",
            Self::Yafs => "YAFS",
            Self::IFogSim => "iFogSim",
            Self::Dot => "Graphviz DOT",
            Self::Flink => "Flink",
            Self::Sites => "CSV of sites",
        }
    }
}

/// A scenario's keys that a topology takes as they are, each with its value as TOML.
#[derive(Clone, Default)]
pub struct OwnKeys(pub Vec<(&'static str, String)>);

impl OwnKeys {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| *name == key)
    }

    /// The entries of a table: those `derived` that are none of these, and then these.
    pub fn over(&self, mut derived: Vec<String>) -> String {
        derived.retain(|entry| !entry.split_once(" = ").is_some_and(|(key, _)| self.has(key)));
        derived.extend(self.0.iter().map(|(key, value)| format!("{key} = {value}")));
        derived.join(", ")
    }
}

pub struct FileNode {
    pub id: String,
    pub attributes: Attributes,
    pub own: OwnKeys,
    /// How many of its attributes, from the first, it had when it was declared.
    declared_with: usize,
    /// Where the file declares it, if the format's reader can tell.
    pub offset: Option<usize>,
}

#[derive(Clone)]
pub struct Edge {
    pub ends: [usize; 2],
    /// `None` leaves it to the graph.
    pub directed: Option<bool>,
    pub attributes: Attributes,
    pub own: OwnKeys,
    /// What its link is to be called.
    pub name: Option<String>,
    pub offset: Option<usize>,
}

/// What a second edge between two nodes is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RepeatedEdge {
    /// The file does not say.
    Unstated,
    /// The first again, with new values, in the program of this name.
    Replaces(&'static str),
    /// Another edge, unless it has the `key` of the first.
    Keyed,
}

/// The two readings of `source` and `target` in node-link JSON, each for all edges.
pub struct EndReadings {
    pub ids: Result<Vec<[usize; 2]>, Diagnostic>,
    pub positions: Result<Vec<[usize; 2]>, Diagnostic>,
    /// The one that holds unless the user names one, and what is to be said about that.
    pub usual: (LinkEnds, Option<Note>),
}

/// Where a site stands.
pub struct SitePlace {
    pub position: Option<Coordinates>,
    pub is_cell: bool,
    /// In metres, if the file gives it.
    pub range: Option<f64>,
}

pub struct Graph<'a> {
    pub file: GraphFile<'a>,
    pub format: GraphFormat,
    pub directed: bool,
    pub attributes: Attributes,
    pub nodes: Vec<FileNode>,
    pub edges: Vec<Edge>,
    pub repeated_edge: RepeatedEdge,
    pub end_readings: Option<EndReadings>,
    /// Of the first nodes, in a file of sites.
    pub places: Vec<SitePlace>,
    /// What the format's reader assumed or repaired.
    pub notes: Notes,
    /// Whether even attributes that seem to describe or draw are reported when they are not read.
    pub reports_all: bool,
    by_id: BTreeMap<String, usize>,
    attribute_count: usize,
}

impl<'a> Graph<'a> {
    pub fn new(file: GraphFile<'a>, format: GraphFormat) -> Self {
        Self {
            file,
            format,
            directed: false,
            attributes: Attributes::default(),
            nodes: Vec::new(),
            edges: Vec::new(),
            repeated_edge: RepeatedEdge::Unstated,
            end_readings: None,
            places: Vec::new(),
            notes: Notes::default(),
            reports_all: false,
            by_id: BTreeMap::new(),
            attribute_count: 0,
        }
    }

    pub fn error(&self, offset: Option<usize>, message: impl Into<String>) -> Diagnostic {
        self.file.locate(offset, Diagnostic::new(message))
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    /// Whether a DOT node has an attribute only from the `node [..]` in force where it first came.
    pub fn inherits(&self, node: usize, attribute: &str) -> bool {
        let FileNode { attributes, declared_with, .. } = &self.nodes[node];
        attributes
            .0
            .iter()
            .rposition(|(name, _)| **name == *attribute)
            .is_some_and(|at| self.format == GraphFormat::Dot && at < *declared_with)
    }

    pub fn add_node(
        &mut self,
        id: &str,
        attributes: Attributes,
        offset: Option<usize>,
    ) -> Result<usize, Diagnostic> {
        self.within(self.nodes.len() + 1, MAX_NODES, "nodes", offset)?;
        self.charge(&attributes, offset)?;
        if let Some(first) = self.by_id.insert(id.into(), self.nodes.len()) {
            let error = self.error(offset, format!("two nodes have the id `{}`", brief(id)));
            let error =
                error.note(format!("they are nodes {} and {}", first + 1, self.nodes.len() + 1));
            return Err(error.help("give each its own id, so that links can tell them apart"));
        }
        self.nodes.push(FileNode {
            id: id.into(),
            declared_with: attributes.0.len(),
            attributes,
            own: OwnKeys::default(),
            offset,
        });
        Ok(self.nodes.len() - 1)
    }

    pub fn add_edge(
        &mut self,
        ends: [usize; 2],
        attributes: Attributes,
        offset: Option<usize>,
    ) -> Result<(), Diagnostic> {
        self.within(self.edges.len() + 1, MAX_LINKS, "links", offset)?;
        self.charge(&attributes, offset)?;
        self.edges.push(Edge {
            ends,
            directed: None,
            attributes,
            own: OwnKeys::default(),
            name: None,
            offset,
        });
        Ok(())
    }

    /// Removes the nodes that no edge ends at and `unwanted` holds for, and says how many.
    pub fn remove_lone(&mut self, unwanted: impl Fn(&FileNode) -> bool) -> usize {
        let mut kept: Vec<bool> = self.nodes.iter().map(|node| !unwanted(node)).collect();
        self.edges.iter().flat_map(|edge| edge.ends).for_each(|end| kept[end] = true);
        let old: Vec<usize> = (0..kept.len()).filter(|&node| kept[node]).collect();
        for edge in &mut self.edges {
            edge.ends = edge.ends.map(|end| old.partition_point(|&node| node < end));
        }
        let mut flags = kept.iter();
        self.nodes.retain(|_| flags.next() == Some(&true));
        self.by_id = self.nodes.iter().map(|node| node.id.clone()).zip(0..).collect();
        kept.len() - old.len()
    }

    /// Counts attributes towards their limit.
    pub fn charge(
        &mut self,
        attributes: &Attributes,
        offset: Option<usize>,
    ) -> Result<(), Diagnostic> {
        self.attribute_count += attributes.0.len();
        self.within(self.attribute_count, MAX_ATTRIBUTES, "attributes", offset)
    }

    pub fn within(
        &self,
        count: usize,
        limit: usize,
        what: &str,
        offset: Option<usize>,
    ) -> Result<(), Diagnostic> {
        match count <= limit {
            true => Ok(()),
            false => {
                Err(self
                    .error(offset, format!("the graph has more {what} than the limit of {limit}")))
            }
        }
    }

    /// Places an error in one of a node's attributes.
    pub fn blame_node(&self, node: usize, attribute: &str, error: Diagnostic) -> Diagnostic {
        let FileNode { id, offset, .. } = &self.nodes[node];
        self.file.locate(*offset, error.note(format!("in `{attribute}` of node `{}`", brief(id))))
    }

    /// Places an error in one of an edge's attributes.
    pub fn blame_edge(&self, edge: &Edge, attribute: &str, error: Diagnostic) -> Diagnostic {
        let [from, to] = edge.ends.map(|end| brief(&self.nodes[end].id));
        let error = error.note(format!("in `{attribute}` of the edge from `{from}` to `{to}`"));
        self.file.locate(edge.offset, error)
    }
}
