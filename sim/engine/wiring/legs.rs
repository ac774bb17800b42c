//! Turns routes into legs, link stations and channels.

use std::collections::BTreeSet;

use super::{Cargo, Connection, Wiring, way_back};
use crate::engine::fifo::Fifo;
use crate::engine::network::{Input, Leg, Network, Station, StationKind};
use crate::engine::queue::Queue;
use crate::engine::tasks::Coupling;
use crate::engine::variate::bounded;
use crate::model::{Bytes, Hop, Time, Topology, VertexId};

const ANY_STATION: usize = usize::MAX;

/// What goes over one route: a stream's messages or buffers, its credits, or an operator's state.
pub(super) struct RouteUse<'a> {
    channel: usize,
    sender: VertexId,
    receiver: Option<VertexId>,
    route: &'a [Hop],
    first_leg: usize,
    size: Bytes,
    chunks: u32,
}

impl Wiring {
    /// Adds the legs of a route, and the stations and channels that it is the first to use. It leads
    /// to `receiver`, or without one to the channel in which state gathers.
    pub(super) fn lay(
        &mut self,
        index: usize,
        (route, receiver): (&[Hop], Option<VertexId>),
        network: &mut Network,
        topology: &Topology,
    ) {
        let stations: Vec<_> =
            route.iter().map(|&hop| self.link_station(hop, network, topology)).collect();
        let sender = self.connections[index].sender;
        let leg = Leg {
            connection: index,
            receiver: receiver.unwrap_or(sender).index(),
            ..Leg::default()
        };
        let has_own_end = self.has_own_end(index, network);
        for (position, &station) in stations.iter().enumerate() {
            let is_last = position + 1 == stations.len();
            let feeder = if has_own_end && is_last { ANY_STATION } else { station };
            let channel =
                match stations.get(position + 1).copied().or(receiver.map(VertexId::index)) {
                    Some(next) => {
                        *self.shared_channels.entry((feeder, next)).or_insert_with(|| {
                            network.channels.push(Fifo::default());
                            network.channels.len() - 1
                        })
                    }
                    None => self.connections[index].arrival,
                };
            network.legs.push(Leg { channel, ..leg });
        }
        network.legs.push(leg);
    }

    /// Whether a stream keeps its last channel on any route, as a receiver's only one can. A channel
    /// for every cell that a device has been in would not stay in the cache.
    pub(super) fn has_own_end(&self, index: usize, network: &Network) -> bool {
        let is_alone = |receiver| self.instance.application.inputs(receiver).len() == 1;
        self.instance.topology.is_mobile()
            && network.tasks.is_empty()
            && self.connections[index].receiver().is_some_and(is_alone)
    }

    /// With every direction of every link in use.
    pub fn most_stations(&self) -> usize {
        self.instance.application.vertices().len() + 2 * self.instance.topology.links().len()
    }

    fn link_station(&mut self, hop: Hop, network: &mut Network, topology: &Topology) -> usize {
        *self.link_stations.entry(hop).or_insert_with(|| {
            let link = topology.link(hop.link());
            let seed = self.seed.named("link").named(&link.name).named(&topology.hop_name(hop));
            let queue = Queue::new(link.service, seed);
            let index = network.stations.len();
            let kind =
                StationKind::Link { queue, hop, latency: bounded(link.latency), legs: Vec::new() };
            network.stations.push(Station::new(kind, index));
            index
        })
    }

    /// Derives every station's inputs, outputs and link speeds from the open routes.
    pub(super) fn join_stations(&mut self, network: &mut Network, topology: &Topology, now: Time) {
        let Network { stations, channels, .. } = network;
        for station in stations.iter_mut() {
            if let StationKind::Link { queue, hop, latency, legs } = &mut station.kind {
                legs.clear();
                queue.chunks = 0;
                let before = std::mem::replace(latency, bounded(topology.link(hop.link()).latency));
                // When a link gets quicker, what is on the wire is not overtaken.
                for &channel in station.outputs.iter().filter(|_| *latency < before) {
                    let (times, latest) = (channels[channel].times_mut().0, now + *latency);
                    times.iter_mut().for_each(|time| *time = latest.0.min(*time));
                }
            }
            station.inputs.clear();
            station.outputs.clear();
        }
        let mut closed = BTreeSet::new();
        for (index, connection) in self.connections.iter().enumerate() {
            let Some(mut way) = self.route_use(index) else {
                let runs = |&to: &VertexId| self.is_wired(connection.sender) && self.is_wired(to);
                closed.extend(connection.receiver().filter(runs).map(|_| index));
                continue;
            };
            let RouteUse { sender, receiver, route, chunks, .. } = way;
            if let (Some(flink), Some(&Coupling::Buffered { channel: Some(channel), back, .. })) = (
                self.instance.runtime.flink(),
                network.tasks.streams.get(index).map(|s| &s.coupling),
            ) {
                (way.channel, way.size) = (channel, flink.send_unit());
                if let (Some((channel, first_leg)), Some(from)) = (back, receiver) {
                    let (route, receiver, size) = (&way_back(route), Some(sender), Bytes(0.0));
                    let credits = RouteUse {
                        channel,
                        sender: from,
                        receiver,
                        route,
                        first_leg,
                        size,
                        chunks,
                    };
                    self.join_passage(credits, network, topology, now);
                }
            }
            self.join_passage(way, network, topology, now);
        }
        (self.closed, self.is_untidy) = (closed, false);
        self.pace_sources(network, topology);
        for station in &mut network.stations {
            station.inputs.sort_unstable();
            station.inputs.dedup();
            station.outputs.sort_unstable();
            station.outputs.dedup();
        }
    }

    /// Of a connection that is open.
    pub(super) fn route_use(&self, index: usize) -> Option<RouteUse<'_>> {
        let connection @ &Connection { sender, cargo, channel, size, chunks, first_leg, .. } =
            &self.connections[index];
        let route = connection.state.route()?;
        let is_acknowledged = cargo == Cargo::Snapshots && !route.is_empty();
        let receiver = connection.receiver().or(is_acknowledged.then_some(sender));
        Some(RouteUse { channel, sender, receiver, route, first_leg, size, chunks })
    }

    pub(super) fn join_passage(
        &self,
        way: RouteUse,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let Network { stations, legs, .. } = network;
        let mut input = Input { channel: way.channel, from: way.sender.index(), delay: Time::ZERO };
        for (leg, hop) in (way.first_leg..).zip(way.route) {
            let (link, from) = (topology.link(hop.link()), self.link_stations[hop]);
            let mean = bounded(link.bandwidth_of(*hop).transfer(way.size));
            let before = std::mem::replace(&mut legs[leg].mean, mean);
            if before != mean && stations[from].is_serving(leg) {
                stations[from].stretch(mean.0 as f64 / before.0.max(1) as f64, now);
            }
            stations[input.from].outputs.push(input.channel);
            let station = &mut stations[from];
            if let StationKind::Link { queue, legs, latency, .. } = &mut station.kind {
                // A link that no route was near may have changed without a rewiring.
                *latency = bounded(link.latency);
                queue.chunks += way.chunks as usize;
                legs.push(leg as u32);
            }
            station.inputs.push(input);
            input = Input { channel: legs[leg].channel, from, delay: bounded(link.latency) };
        }
        stations[input.from].outputs.push(input.channel);
        if let Some(receiver) = way.receiver {
            stations[receiver.index()].inputs.push(input);
        }
    }
}
