//! Messages that are in memory together, and where most of them are.

use crate::model::VertexId;

/// Why messages pile up at a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PileKind {
    /// In its queue, or in that of a link to it.
    Backlog,
    /// A source has not sent them, for backpressure.
    Unsent,
    Window,
    /// They are parts of a join, or the panes of an aggregate.
    Combining,
    /// They leave it together.
    Burst,
    /// They wait for it to arrive on another node.
    Held,
    /// They are kept for a replay.
    Logged,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pile {
    pub messages: f64,
    pub largest: Option<(f64, PileKind, VertexId)>,
}

impl Pile {
    pub fn add(&mut self, messages: f64, kind: PileKind, vertex: VertexId) {
        *self = self.and(Self { messages, largest: Some((messages, kind, vertex)) });
    }

    pub fn and(self, other: Self) -> Self {
        let size = |pile: Self| pile.largest.map_or(0.0, |largest| largest.0);
        let largest = if size(other) > size(self) { other.largest } else { self.largest };
        Self { messages: self.messages + other.messages, largest }
    }
}
