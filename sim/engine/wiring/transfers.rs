//! Follows state on its way across the network, in chunks.

use super::{Cargo, Connection, ConnectionState, TransferKind, Wiring};
use crate::engine::message::Message;
use crate::engine::network::{Network, StationKind};
use crate::engine::tasks::UploadRoute;
use crate::model::{Bytes, Chunks, Hop, NodeId, Time, Topology, VertexId};

impl Connection {
    fn cut_up(&mut self, state: Bytes) {
        Chunks { count: self.chunks, size: self.size } = match self.cargo {
            Cargo::Snapshots => Chunks::of_snapshot(state),
            _ => Chunks::of(state),
        };
    }
}

impl Wiring {
    /// The connection over which an operator migrates.
    pub(super) fn migration(&self, operator: VertexId) -> usize {
        self.instance.application.streams().len() + operator.index()
    }

    /// Sends an operator's state from the next rewiring on, unless there is no way to go.
    pub fn transfer(
        &mut self,
        (operator, kind): (VertexId, TransferKind),
        [from, to]: [NodeId; 2],
        state: Bytes,
        network: &mut Network,
    ) {
        if from == to || state.0 <= 0.0 {
            return;
        }
        let mut others = self.migration(VertexId::new(0))
            + self.instance.application.vertices().len()
            ..self.connections.len();
        let idle = others.find(|&index| self.connections[index].cargo == Cargo::State(None));
        let index =
            idle.unwrap_or_else(|| self.add_connection(operator, Cargo::State(None), network));
        let connection = &mut self.connections[index];
        (connection.sender, connection.cargo) = (operator, Cargo::State(Some([from, to])));
        connection.cut_up(state);
        self.transfers.insert(index, kind);
        self.stale.insert(index);
    }

    /// The transfers under way, each with its operator.
    pub fn transfers(&self) -> impl Iterator<Item = (VertexId, TransferKind)> {
        self.transfers.iter().map(|(&index, &kind)| (self.connections[index].sender, kind))
    }

    fn end_transfers(
        &mut self,
        is_over: impl Fn(&Self, usize, TransferKind) -> bool,
    ) -> Vec<(VertexId, TransferKind)> {
        let over = self.transfers.clone().into_iter().filter(|&(at, kind)| is_over(self, at, kind));
        let over = Vec::from_iter(over);
        let end = |(index, kind): (usize, _)| {
            self.transfers.remove(&index);
            self.connections[index].cargo = Cargo::State(None);
            (self.connections[index].sender, kind)
        };
        over.into_iter().map(end).collect()
    }

    /// Ends those of these operators.
    pub fn cancel_transfers(&mut self, of: impl Fn(VertexId) -> bool) {
        self.end_transfers(|wiring, index, _| of(wiring.connections[index].sender));
    }

    /// Ends those that a failure has left without a way, and gives them.
    pub fn end_broken_transfers(&mut self, topology: &Topology) -> Vec<(VertexId, TransferKind)> {
        self.end_transfers(|wiring, index, _| match wiring.connections[index].cargo {
            Cargo::State(Some([from, to])) => !topology.joins(from, to),
            _ => true,
        })
    }

    /// Whether any state has reached its node by now.
    pub fn has_arrivals(&self, network: &Network, now: Time) -> bool {
        self.travelling().any(|index| self.arrival_time(network, index) <= now)
    }

    /// Puts the operators that have arrived on their new nodes. Gives the other transfers that are over.
    pub fn end_arrived(&mut self, network: &Network, now: Time) -> Vec<(VertexId, TransferKind)> {
        for (operator, node) in self.moving.clone() {
            if self.arrival_time(network, self.migration(operator)) <= now {
                self.placement.set(operator, node);
                self.moving.remove(&operator);
            }
        }
        self.end_transfers(|wiring, index, _| wiring.arrival_time(network, index) <= now)
    }

    /// Tells the connections of migrations and snapshots what they have to carry now.
    pub(super) fn size_transfers(&mut self) {
        let (app, first) = (&self.instance.application, self.migration(VertexId::new(0)));
        for (index, connection) in self.connections.iter_mut().enumerate().skip(first) {
            let operator = connection.sender;
            if index < first + app.vertices().len() {
                let ends =
                    self.moving.get(&operator).map(|&to| [self.placement.node(operator), to]);
                if connection.cargo != Cargo::State(ends) {
                    connection.cargo = Cargo::State(ends);
                    connection.cut_up(app.footprint(operator));
                    self.stale.insert(index);
                }
            } else if connection.cargo == Cargo::Snapshots {
                let (before, state) =
                    ((connection.chunks, connection.size), app.snapshot_size(operator));
                connection.cut_up(state);
                if state.0 <= 0.0 || !self.placement.runs(operator) {
                    connection.chunks = 0;
                }
                if before != (connection.chunks, connection.size) {
                    self.stale.insert(index);
                }
            }
        }
    }

    /// Starts a connection for state anew, which has just changed its state.
    pub(super) fn send_state(
        &self,
        index: usize,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let Connection { ref state, sender, cargo, channel, size, chunks, first_leg: leg, .. } =
            self.connections[index];
        if cargo != Cargo::Snapshots {
            let to_come = (0..chunks).rev().filter(|_| state.route().is_some());
            return to_come
                .for_each(|n| network.channels[channel].push(Message::chunk(now, leg, n)));
        }
        let route = match state.route() {
            None => UploadRoute::Cut,
            Some([]) => UploadRoute::Local,
            Some(route) => {
                UploadRoute::Remote { channel, leg, window: window(route, size, topology) }
            }
        };
        let chunks = (chunks > 0).then_some(Chunks { count: chunks, size });
        network.route_uploads(sender.index(), route, chunks, now);
    }

    /// The connections whose end is a barrier.
    fn travelling(&self) -> impl Iterator<Item = usize> {
        let migrations = self.moving.keys().map(|&operator| self.migration(operator));
        migrations.chain(self.transfers.keys().copied())
    }

    /// When a connection's last chunk arrives; `NEVER` until it has left the last link's queue.
    pub(super) fn arrival_time(&self, network: &Network, index: usize) -> Time {
        let chunks = network.channels[self.connections[index].arrival].all();
        let last = chunks.len().checked_sub(1).map(|last| chunks.get(last));
        last.filter(Message::is_last_chunk).map_or(Time::NEVER, |last| last.time)
    }

    /// The links that state is crossing.
    pub fn transfer_stations(&self) -> Vec<usize> {
        let states = self.travelling().map(|index| &self.connections[index].state);
        let hops = states.flat_map(|state| match state {
            ConnectionState::Open(route) => &route[..],
            _ => &[],
        });
        let mut stations = Vec::from_iter(hops.map(|hop| self.link_stations[hop]));
        stations.sort_unstable();
        stations.dedup();
        stations
    }

    /// How far towards `target` the network can run without passing the end of a transfer over
    /// these `stations`. A last chunk's way through the queue that it is in is known in advance,
    /// and that is the lookahead.
    pub fn lookahead(&self, network: &Network, stations: &[usize], target: Time) -> Time {
        let ends = self.travelling().map(|index| self.arrival_time(network, index));
        let mut until = ends.fold(target, Time::min);
        for station in stations.iter().map(|&index| &network.stations[index]) {
            let StationKind::Link { queue, latency, .. } = &station.kind else { continue };
            // What happens at a horizon is seen only after it, hence a tick at least.
            let latency = Time::TICK.max(*latency);
            let mut look = |messages: &mut dyn Iterator<Item = Message>| {
                let mut sooner = messages.take_while(|message| message.time + latency < until);
                let last = sooner.find(Message::is_last_chunk);
                until = last.map_or(until, |last| last.time + latency);
            };
            look(
                &mut queue
                    .departures(station.due, |tag| tag.scale().of(network.legs[tag.leg()].mean)),
            );
            for input in &station.inputs {
                look(&mut network.channels[input.channel].all().messages());
            }
        }
        until
    }
}

/// How many chunks must be under way to keep the slowest link of a route busy.
fn window(route: &[Hop], chunk: Bytes, topology: &Topology) -> u32 {
    let each = || route.iter().map(|&hop| topology.bandwidth(hop).transfer(chunk).0);
    let latency: f64 = route.iter().map(|hop| topology.link(hop.link()).latency.0).sum();
    (((latency + each().sum::<f64>()) / each().fold(0.0, f64::max)).ceil() as u32).saturating_add(1)
}
