//! What a system does about failures, and what a change of its deployment stops.

use super::{NodeId, Seconds};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Recovery {
    /// From a failure until standbys, restarts and planners know of it.
    pub detect_after: Seconds,
    pub checkpoints: Option<Checkpointing>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Checkpointing {
    pub every: Seconds,
    /// The node that keeps the snapshots.
    pub store: NodeId,
}

/// What pauses while operators move or change their replicas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restart {
    /// Only those operators.
    #[default]
    Operator,
    /// Every operator, as in Flink.
    Application,
}
