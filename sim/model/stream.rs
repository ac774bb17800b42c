//! The edges of an application.

use super::VertexId;

/// An edge of the application graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stream {
    /// The sender.
    pub from: VertexId,
    /// The receiver.
    pub to: VertexId,
    /// The chance that an output of the sender takes this stream.
    pub probability: f64,
    /// Streams of one sender with the same number exclude each other, as those of a split or
    /// those to the replicas of one operator do. Different numbers are drawn independently.
    pub(crate) choice: u32,
}
