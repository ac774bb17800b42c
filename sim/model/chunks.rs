//! How state is cut up to cross the network.

use super::Bytes;

/// A chunk is at most a packet, until there would be too many.
const PACKET: Bytes = Bytes(1500.0);
/// With this many, the sum of exponential services varies by 5%.
const MOST: f64 = 400.0;
/// Messages wait behind a few chunks of every snapshot, so those stay small for longer.
const SNAPSHOT_CHUNK: Bytes = Bytes(250e3);
const MOST_OF_A_SNAPSHOT: f64 = 10_000.0;

/// Equal parts, each of which a link forwards as soon as it has it.
#[derive(Clone, Copy, Debug)]
pub struct Chunks {
    /// One at least.
    pub count: u32,
    pub size: Bytes,
}

impl Chunks {
    pub fn of(state: Bytes) -> Self {
        Self::at_most(MOST, state)
    }

    pub fn of_snapshot(state: Bytes) -> Self {
        Self::at_most((state.0 / SNAPSHOT_CHUNK.0).ceil().clamp(MOST, MOST_OF_A_SNAPSHOT), state)
    }

    fn at_most(most: f64, state: Bytes) -> Self {
        let count = (state.0 / PACKET.0).ceil().clamp(1.0, most);
        Self { count: count as u32, size: Bytes(state.0 / count) }
    }
}
