//! What can be done to a running system, by a planner or by the scenario's events.

use super::{Bandwidth, LinkId, NodeId, Rate, Seconds, VertexId};

/// One change to a running system. It holds until a later one replaces it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Migrates an operator, or one replica, to a node. It pauses while its state travels. With
    /// no route between the two nodes, it starts afresh on the new one at once.
    Move(VertexId, NodeId),
    /// Sets a source's rate, in place of its trace if it has one.
    SetRate(VertexId, Rate),
    /// Sets the selectivity of an operator, or of one replica.
    SetSelectivity(VertexId, f64),
    /// Sets a link's latency, in both directions.
    SetLatency(LinkId, Seconds),
    /// Sets a link's bandwidth, in both directions unless the way back has its own. It replaces the
    /// link's trace.
    SetBandwidth(LinkId, Bandwidth),
    /// Takes a node or link down, with the messages that are there.
    Fail(Element),
    /// Ends every failure of the node or link so far.
    Restore(Element),
    /// Sets a link's bandwidth from its second end to its first.
    SetBandwidthBack(LinkId, Bandwidth),
    /// Gives the operator that this vertex is a replica of one replica on each of these nodes, up
    /// to its `max_replicas`. Those that run keep their order. All pause while state travels.
    Scale(VertexId, Vec<NodeId>),
    /// Lets the application that is arriving start, with each of its new operators on a node. It
    /// answers a decision whose trigger is an arrival, and is applied by itself.
    Admit(Vec<(VertexId, NodeId)>),
}

/// What can fail. A site is its nodes and its gateway.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Element {
    /// A node or gateway.
    Node(NodeId),
    /// A link, with both its directions.
    Link(LinkId),
}

impl Action {
    pub(crate) fn as_move(&self) -> Option<(VertexId, NodeId)> {
        match *self {
            Self::Move(operator, node) => Some((operator, node)),
            _ => None,
        }
    }

    pub(crate) fn as_scale(&self) -> Option<(VertexId, &[NodeId])> {
        match self {
            Self::Scale(operator, nodes) => Some((*operator, nodes)),
            _ => None,
        }
    }

    /// Whether it changes the deployment, and not the conditions under which that runs.
    pub(crate) fn is_reconfiguration(&self) -> bool {
        matches!(self, Self::Move(..) | Self::Scale(..))
    }
}
