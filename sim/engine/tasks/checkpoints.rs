//! What a run with checkpoints keeps beside its tasks and streams.
//!
//! No stream then loses a message or changes their order until its region rolls back. So the
//! identities of messages need no column: they wait in lists beside each stream and line.

use std::collections::VecDeque;

use super::aggregator::Aggregator;
use super::joiner::Part;
use super::ledger::Ledger;
use super::upload::Upload;
use crate::engine::message::{Message, Parcel};
use crate::model::{Application, Seed};

/// A message in a ledger takes about as much memory as this many elsewhere.
const MESSAGES_PER_ENTRY: usize = 2;

/// What a replica knows beyond its line.
#[derive(Clone, Debug, Default)]
pub struct TaskState {
    pub gathered: Vec<Parcel>,
    pub windows: Option<Aggregator>,
    /// Each with its key and input.
    pub parts: Vec<(Part, (u32, usize))>,
}

/// A connected part of the graph. It takes checkpoints, and restarts, by itself.
#[derive(Debug, Default)]
pub struct CheckpointRegion {
    /// Spares and standbys included.
    pub vertices: Vec<usize>,
    /// Of its latest checkpoint, and how many vertices that still waits for.
    pub number: u32,
    pub pending: usize,
    /// Whether the store has a checkpoint of it.
    pub is_stored: bool,
    pub ledger: Ledger,
}

#[derive(Debug, Default)]
pub struct Participant {
    pub region: usize,
    /// Those of the messages in its line.
    pub ids: VecDeque<Seed>,
    /// The barriers still to come, and the messages that wait for them, each with its stream.
    pub awaited: usize,
    pub parked: Vec<(usize, Message)>,
    /// Once all barriers are in: the messages of its line that come before its snapshot.
    pub ahead: usize,
    /// Its snapshots for the checkpoint in progress, and for the last complete one.
    pub taken: Option<TaskState>,
    pub saved: Option<TaskState>,
    pub upload: Upload,
    /// A source's: the root of its identities, what it has sent since the last complete checkpoint,
    /// and how much of that came before its latest barrier.
    pub seed: Seed,
    pub log: VecDeque<Message>,
    pub logged: usize,
}

#[derive(Debug, Default)]
pub struct AlignedInput {
    /// Those of the messages from the sender's outbox up to the receiver's line.
    pub ids: VecDeque<Seed>,
    /// Whether the checkpoint in progress goes through it, and the last one whose barrier has.
    pub takes_part: bool,
    pub barrier: u32,
    /// Its messages that wait for other barriers, and the buffers that they came in.
    pub parked: usize,
    pub buffers: u32,
}

#[derive(Debug)]
pub struct Checkpoints {
    pub regions: Vec<CheckpointRegion>,
    pub vertices: Vec<Participant>,
    pub streams: Vec<AlignedInput>,
}

impl Checkpoints {
    pub fn new(app: &Application, seed: Seed) -> Self {
        let of_position = app.logical().regions();
        let count = of_position.iter().max().map_or(0, |last| last + 1);
        let mut regions = Vec::from_iter((0..count).map(|_| CheckpointRegion::default()));
        let vertices = Vec::from_iter(app.vertices().map(|vertex| {
            let region = of_position[app.logical().position(vertex)];
            regions[region].vertices.push(vertex.index());
            let seed = seed.named("messages").named(app.name(vertex));
            Participant { region, seed, ..Participant::default() }
        }));
        let streams = app.streams().map(|_| AlignedInput::default()).collect();
        Self { regions, vertices, streams }
    }

    /// What has left for the store in the measured span.
    pub fn bytes(&self) -> f64 {
        self.vertices.iter().fold(0.0, |sum, own| sum + own.upload.sent)
    }

    /// A vertex has done its part. With the last, the checkpoint is complete.
    pub fn acknowledge(&mut self, vertex: usize) {
        let region = &mut self.regions[self.vertices[vertex].region];
        region.pending -= 1;
        if region.pending > 0 {
            return;
        }
        for &vertex in &region.vertices {
            let own = &mut self.vertices[vertex];
            own.saved = own.taken.take();
            own.log.drain(..std::mem::take(&mut own.logged));
        }
        region.ledger.forget_before(region.number);
        region.is_stored = true;
    }

    /// The messages that wait for barriers, with their receivers.
    pub fn parked(&self) -> impl Iterator<Item = (usize, Message)> {
        let vertices = self.vertices.iter().enumerate();
        vertices.flat_map(|(vertex, own)| own.parked.iter().map(move |&(_, m)| (vertex, m)))
    }

    /// What is kept of a vertex for a replay, in messages. A region's ledger counts with its first.
    pub fn stored(&self, vertex: usize) -> usize {
        let (own, region) = (&self.vertices[vertex], &self.regions[self.vertices[vertex].region]);
        let entries =
            if region.vertices.first() == Some(&vertex) { region.ledger.len() } else { 0 };
        own.log.len() + own.parked.len() + entries * MESSAGES_PER_ENTRY
    }
}
