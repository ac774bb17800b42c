//! Which node runs each vertex.

use super::{Application, NodeId, VertexId};

/// A node for every vertex of an application that runs. It also says how many replicas do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    nodes: Vec<NodeId>,
    /// The replicas that do not run, by rising index. Their node is the first.
    spares: Vec<VertexId>,
    /// Likewise, what no live source feeds.
    absent: Vec<VertexId>,
}

impl Placement {
    /// Puts each operator where `node` says. Sources and sinks stay where they are pinned.
    pub fn new(app: &Application, mut node: impl FnMut(VertexId) -> NodeId) -> Self {
        let node_of = |vertex| match app.pin(vertex) {
            None if app.is_absent(vertex) => NodeId::new(0),
            None if app.spares().is_empty() || app.logical().runs(vertex) => node(vertex),
            pin => pin.unwrap_or(NodeId::new(0)),
        };
        Self {
            nodes: app.vertices().map(node_of).collect(),
            spares: app.spares().into(),
            absent: app.absent().into(),
        }
    }

    /// The node of a vertex. That of one which does not [run](Self::runs) means nothing.
    pub fn node(&self, vertex: VertexId) -> NodeId {
        self.nodes[vertex.index()]
    }

    /// Whether a vertex runs, as all do but the spare replicas of an operator, and the applications that
    /// have not arrived or have left.
    pub fn runs(&self, vertex: VertexId) -> bool {
        self.spares.binary_search(&vertex).is_err() && self.absent.binary_search(&vertex).is_err()
    }

    pub(crate) fn absent(&self) -> &[VertexId] {
        &self.absent
    }

    pub(crate) fn set_absent(&mut self, absent: Vec<VertexId>) {
        self.absent = absent;
    }

    pub(crate) fn set(&mut self, operator: VertexId, node: NodeId) {
        self.nodes[operator.index()] = node;
    }

    /// Whether it runs the same vertices as the application has.
    pub(crate) fn fits(&self, app: &Application) -> bool {
        self.spares == app.spares() && self.absent == app.absent()
    }

    /// How many replicas it runs at each position of the graph as written.
    pub(crate) fn counts(&self, app: &Application) -> Vec<usize> {
        let mut counts = app.most_counts();
        self.spares.iter().for_each(|&spare| counts[app.logical().position(spare)] -= 1);
        counts
    }

    /// The nodes of the running replicas of this one's operator, in order.
    pub(crate) fn nodes_of(&self, app: &Application, replica: VertexId) -> Vec<NodeId> {
        let slots = app.logical().slots(replica).map(VertexId::new);
        slots.filter(|&slot| self.runs(slot)).map(|slot| self.node(slot)).collect()
    }

    /// The operators that it runs, by rising index.
    pub(crate) fn operators(&self, app: &Application) -> impl Iterator<Item = VertexId> {
        app.vertices().filter(|&vertex| app.operator(vertex).is_some() && self.runs(vertex))
    }

    /// How many nodes run an operator.
    pub(crate) fn nodes_used(&self, app: &Application) -> usize {
        let nodes = self.operators(app).map(|operator| self.node(operator));
        nodes.collect::<std::collections::BTreeSet<_>>().len()
    }
}
