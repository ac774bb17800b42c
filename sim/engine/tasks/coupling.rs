//! How a stream joins its two ends in a run with tasks.

use super::buffers::Buffers;
use crate::engine::message::Carried;
use crate::model::{Application, Bytes, StreamId, Time};

#[derive(Debug)]
pub enum Coupling {
    /// The stream takes whatever comes.
    Free,
    /// To a queue that blocks. `in_transit` have been sent and have not arrived.
    Blocking { way: Approach, in_transit: usize },
    /// The receiver runs in the sender's thread.
    Chained,
    /// Sends go into `channel`, unless the receiver is migrating. Credits return by a channel and
    /// its leg, unless the receiver is on the same node.
    Buffered { buffers: Box<Buffers>, channel: Option<usize>, back: Option<(usize, usize)> },
}

#[derive(Clone, Copy, Debug)]
pub enum Approach {
    Local,
    /// With what a source that is behind may send beyond the queue's room.
    Remote {
        under_way: usize,
    },
    /// The receiver is migrating.
    Held,
}

#[derive(Debug)]
pub struct Handover {
    pub sender: usize,
    pub receiver: usize,
    /// The sender's position in the graph as written, which tells a join's inputs apart.
    pub(super) input: usize,
    pub coupling: Coupling,
    /// The first leg of its route, and the mean size of its messages.
    pub leg: usize,
    pub size: Bytes,
    /// What buffers have brought since the route was laid.
    pub carried: Carried,
    /// The stream that takes a copy of each message to the receiver's standby.
    pub mirror: Option<usize>,
}

impl Handover {
    pub(super) fn new(app: &Application, id: StreamId) -> Self {
        let stream = app.stream(id);
        let standby = app.logical().twin(stream.to).filter(|&twin| app.logical().is_standby(twin));
        let mut copies = standby.into_iter().flat_map(|standby| app.inputs(standby));
        Self {
            mirror: copies.find(|&&own| app.stream(own).from == stream.from).map(|own| own.index()),
            sender: stream.from.index(),
            receiver: stream.to.index(),
            input: app.logical().position(stream.from),
            coupling: Coupling::Free,
            leg: 0,
            size: app.stream_flow(id).size,
            carried: Carried::default(),
        }
    }

    pub fn buffers(&self) -> Option<&Buffers> {
        match &self.coupling {
            Coupling::Buffered { buffers, .. } => Some(buffers),
            _ => None,
        }
    }

    #[inline]
    pub fn flush_due(&self) -> Time {
        self.buffers().map_or(Time::NEVER, |buffers| buffers.flush_due)
    }

    /// Whether what happens at either end can hold the other up.
    pub fn ties_its_ends(&self) -> bool {
        !matches!(self.coupling, Coupling::Free)
    }
}
