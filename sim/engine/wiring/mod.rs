//! Lays streams over routes, and lays them anew when nodes fail or operators move.
//!
//! One rule keeps every stream in order through all of that: when its route changes or its
//! receiver pauses, what it has in transit goes back to the sender, and is sent again.

mod couplings;
mod handover;
mod legs;
mod migration;
mod pauses;
mod rescaling;
mod restarts;
mod switching;
mod traffic;
mod transfers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use handover::Feed;
pub use traffic::LegTraffic;

use super::fifo::Fifo;
use super::network::Network;
use super::tasks::Handover;
use crate::model::{
    Bytes, Hop, Instance, NodeId, Placement, Seed, StreamId, Time, Topology, VertexId,
};

#[derive(Clone, Debug, PartialEq)]
enum ConnectionState {
    Open(Vec<Hop>),
    /// Its receiver is paused, a device at either end is offline, or it is cut and must lose nothing.
    /// Its messages wait at the sender.
    Held,
    /// Its receiver is down or out of reach, so its messages are lost.
    Cut,
}

impl ConnectionState {
    fn route(&self) -> Option<&[Hop]> {
        match self {
            Self::Open(route) => Some(route),
            Self::Held | Self::Cut => None,
        }
    }
}

/// What goes over a connection.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cargo {
    /// A stream's, to this vertex.
    Messages(VertexId),
    /// State, all at once, to a channel that no station reads. It is idle without its two nodes.
    State(Option<[NodeId; 2]>),
    /// The sender's snapshots, whose chunks it hears of as they reach the store.
    Snapshots,
}

#[derive(Debug)]
struct Connection {
    state: ConnectionState,
    sender: VertexId,
    cargo: Cargo,
    /// Its first channel, which for a stream has its own index; and the one where state arrives.
    channel: usize,
    arrival: usize,
    /// Of each message or chunk.
    size: Bytes,
    /// How many chunks the state makes; none for a stream.
    chunks: u32,
    first_leg: usize,
}

impl Connection {
    fn new(sender: VertexId, cargo: Cargo, [channel, arrival]: [usize; 2], size: Bytes) -> Self {
        let state = ConnectionState::Cut;
        Self { state, sender, cargo, channel, arrival, size, chunks: 0, first_leg: 0 }
    }

    fn receiver(&self) -> Option<VertexId> {
        match self.cargo {
            Cargo::Messages(receiver) => Some(receiver),
            Cargo::State(_) | Cargo::Snapshots => None,
        }
    }
}

/// Why state travels, migrations aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    /// Among the replicas of an operator, which goes by its first.
    Rescaling,
    /// From the store of checkpoints.
    Restoration,
    /// To a standby.
    Copy,
}

/// Operators that pause for a plan: until the state of some has arrived, and `restart` longer.
#[derive(Debug)]
struct PlannedPause {
    operators: BTreeSet<VertexId>,
    awaited: Vec<VertexId>,
    restart: Time,
    until: Time,
}

#[derive(Debug)]
pub struct Wiring {
    /// With the replicas that run, and the streams of the spares too.
    instance: Arc<Instance>,
    /// A migrating operator stays on its old node until it has arrived.
    pub placement: Placement,
    /// The migrating operators, and where they go.
    pub moving: BTreeMap<VertexId, NodeId>,
    /// The other transfers of state, by connection.
    transfers: BTreeMap<usize, TransferKind>,
    pauses: Vec<PlannedPause>,
    /// The vertices that wait for a standby or a restart. They lose nothing, and send nothing.
    pub frozen: BTreeSet<VertexId>,
    /// The vertices of applications that have left. They hold nothing, but finish what they have.
    left: BTreeSet<VertexId>,
    /// The dedicated nodes that replicas have overloaded, and that share their cores since.
    pub overloaded: BTreeSet<NodeId>,
    /// The streams, one for each vertex's migrations, and then those of snapshots and transfers.
    connections: Vec<Connection>,
    /// Those that are laid anew at the next rewiring, whatever their state.
    stale: BTreeSet<usize>,
    /// Each stream's, as the nearest replicas make them.
    probabilities: Vec<f64>,
    /// The streams that are held or cut.
    closed: BTreeSet<usize>,
    /// By device, the streams that cross its radio.
    device_streams: Vec<Vec<usize>>,
    /// The first of the legs that a stream has had for a route of this many hops, to be used again.
    used_legs: BTreeMap<(usize, usize), usize>,
    /// Whether stations list legs and channels that handovers have left idle.
    is_untidy: bool,
    link_stations: BTreeMap<Hop, usize>,
    /// Routes that go from one station to the same next one share a channel, which saves merging.
    shared_channels: BTreeMap<(usize, usize), usize>,
    seed: Seed,
}

impl Wiring {
    /// Nothing is connected until the first [`Self::rewire`].
    pub fn new(
        instance: Arc<Instance>,
        placement: Placement,
        seed: Seed,
        network: &mut Network,
    ) -> Self {
        let app = &instance.application;
        let (streams, vertices) = (app.streams().len(), app.vertices().len());
        let stream = |id: StreamId| {
            let (cargo, size) = (Cargo::Messages(app.stream(id).to), app.stream_flow(id).size);
            Connection::new(app.stream(id).from, cargo, [id.index(); 2], size)
        };
        let migration = |vertex: VertexId| {
            let channels = [0, vertices].map(|offset| streams + offset + vertex.index());
            Connection::new(vertex, Cargo::State(None), channels, Bytes(0.0))
        };
        // After the first channels, each vertex has one in which its state arrives and one for the
        // messages that it carries along. Then come those of buffers and credits.
        let for_flow = if network.tasks.has_buffers { streams } else { 0 };
        network.channels = vec![Fifo::default(); streams + 3 * vertices + 2 * for_flow];
        let mut wiring = Self {
            connections: app.streams().map(stream).chain(app.vertices().map(migration)).collect(),
            probabilities: app.streams().map(|id| app.stream(id).probability).collect(),
            instance: Arc::clone(&instance),
            placement,
            moving: BTreeMap::new(),
            transfers: BTreeMap::new(),
            pauses: Vec::new(),
            frozen: BTreeSet::new(),
            left: BTreeSet::new(),
            overloaded: BTreeSet::new(),
            stale: BTreeSet::new(),
            closed: BTreeSet::new(),
            device_streams: Vec::new(),
            used_legs: BTreeMap::new(),
            is_untidy: false,
            link_stations: BTreeMap::new(),
            shared_channels: BTreeMap::new(),
            seed,
        };
        if wiring.is_lossless() {
            let uploads = |&v: &VertexId| app.operator(v).is_some() && !app.logical().is_standby(v);
            for operator in app.vertices().filter(uploads) {
                wiring.add_connection(operator, Cargo::Snapshots, network);
            }
        }
        wiring
    }

    fn add_connection(&mut self, sender: VertexId, cargo: Cargo, network: &mut Network) -> usize {
        let first = network.channels.len();
        network.channels.resize(first + 2, Fifo::default());
        self.connections.push(Connection::new(sender, cargo, [first, first + 1], Bytes(0.0)));
        self.connections.len() - 1
    }

    /// Under checkpoints a stream keeps what a failure takes from it, in order. Its region rolls
    /// back all the same, and that is when those messages go.
    fn is_lossless(&self) -> bool {
        self.instance.recovery.checkpoints.is_some()
    }

    /// Brings the network in line with the placement, the pauses and the topology. The operators
    /// that start `afresh` lose all that they have.
    pub fn rewire(
        &mut self,
        afresh: &BTreeSet<VertexId>,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        // Held messages go all at once, and must not be dropped for that.
        network.capacity = network.capacity.max(network.max_backlog + self.held(network));
        network.unshare(now);
        self.wipe_failed(afresh, network, topology, now);
        self.size_transfers();
        for index in 0..self.connections.len() {
            let (state, connection) = (self.wanted(index, topology), &self.connections[index]);
            // A task that starts afresh has forgotten what its streams have under way.
            let mut ends = connection.receiver().into_iter().flat_map(|to| [connection.sender, to]);
            let forgotten = !network.tasks.is_empty() && ends.any(|end| afresh.contains(&end));
            let is_stale = self.stale.remove(&index);
            if is_stale || forgotten || state != connection.state {
                if !is_stale {
                    self.keep_arrived_chunks(index, network, topology, now);
                }
                self.switch(index, state, network, topology, now);
            }
        }
        self.list_device_streams(topology);
        self.find_nearest(network, topology);
        self.carry_queues(network, now);
        self.join_stations(network, topology, now);
        self.share_cores(network, topology, now);
        self.restore_queues(network, now);
        network.resume_tasks(|vertex| self.is_paused(VertexId::new(vertex)), now);
        self.sweep(network);
    }

    /// Pauses those of these operators that had left from another node, as a move does, so that what
    /// they still have goes along. Says whether there are any, and so a rewiring has to follow.
    pub fn recall_leavers(&mut self, nodes: &[(VertexId, NodeId)]) -> bool {
        let moves =
            nodes.iter().filter(|(v, to)| self.left.contains(v) && self.placement.node(*v) != *to);
        let moves = Vec::from_iter(moves.copied());
        self.moving.extend(moves.iter().copied());
        !moves.is_empty()
    }

    /// Has all but the `absent` vertices run, the new operators on these nodes. A rewiring has to follow.
    pub fn set_present(&mut self, absent: Vec<VertexId>, nodes: &[(VertexId, NodeId)]) {
        self.left.extend(absent.iter().filter(|&&vertex| self.placement.runs(vertex)));
        self.placement.set_absent(absent);
        self.left.retain(|&vertex| !self.placement.runs(vertex));
        for &(operator, node) in nodes {
            self.moving.remove(&operator);
            self.placement.set(operator, node);
        }
    }

    /// Whether a vertex has its streams.
    fn is_wired(&self, vertex: VertexId) -> bool {
        self.placement.runs(vertex) || self.left.contains(&vertex)
    }

    /// The dedicated nodes that share their cores, because of the replicas on them.
    pub fn crowded(&self, topology: &Topology) -> BTreeSet<NodeId> {
        let (app, mut crowded) = (&self.instance.application, self.overloaded.clone());
        if app.is_elastic() {
            let is_elastic = |replica| app.logical().is_elastic(replica);
            crowded.extend(app.crowded_by_replicas(topology, &self.placement, is_elastic));
        }
        crowded
    }

    /// Undoes [`Network::unshare`].
    pub fn share_cores(&self, network: &mut Network, topology: &Topology, now: Time) {
        let crowded = self.crowded(topology);
        let app = &self.instance.application;
        let hosted =
            app.vertices().filter(|&v| self.is_wired(v)).map(|v| (v, self.placement.node(v)));
        network.share(app, hosted, (topology, &crowded), now);
    }

    /// Gives the streams' messages these mean sizes from now on.
    pub fn resize(
        &mut self,
        sizes: &[Bytes],
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        self.connections.iter_mut().zip(sizes).for_each(|(stream, &size)| stream.size = size);
        network.tasks.streams.iter_mut().zip(sizes).for_each(|(stream, &size)| stream.size = size);
        self.join_stations(network, topology, now);
    }

    /// Empties cut streams, and trims held ones to the backlog limit unless they hold their sender
    /// back. Nothing leaves either until the next rewiring, so how often this is done changes no result.
    pub fn sweep(&self, network: &mut Network) {
        self.closed.iter().for_each(|&index| self.sweep_stream(index, network));
    }

    fn sweep_stream(&self, index: usize, network: &mut Network) {
        let (connection, channel) = (&self.connections[index], &mut network.channels[index]);
        let Some(receiver) = connection.receiver().map(VertexId::index) else { return };
        if connection.state == ConnectionState::Cut {
            return network.recorder.lose(receiver, channel.truncate(0).messages());
        }
        if channel.len() <= network.max_backlog {
            return;
        }
        let queue = network.stations[receiver].queue_mut();
        let keeps_all = network.tasks.streams.get(index).is_some_and(Handover::ties_its_ends)
            || queue.is_none() && network.tasks.is_protected;
        if !keeps_all {
            let excess = channel.truncate(network.max_backlog);
            // What a device cannot send says nothing of its receiver's queue.
            let is_held_for_it =
                self.is_paused(VertexId::new(receiver)) || network.tasks.is_protected;
            queue
                .into_iter()
                .filter(|_| is_held_for_it)
                .for_each(|queue| queue.totals.dropped += excess.len() as u64);
            network.recorder.drop(receiver, excess.messages());
        }
    }
}

fn way_back(route: &[Hop]) -> Vec<Hop> {
    route.iter().rev().map(|hop| hop.reverse()).collect()
}
