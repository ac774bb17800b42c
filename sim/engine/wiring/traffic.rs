//! What the streams carry: expected, held, and sent so far.

use std::collections::{BTreeMap, BTreeSet};

use super::{Connection, ConnectionState, Wiring};
use crate::engine::message::{Carried, Message};
use crate::engine::network::{Leg, Network, StationKind};
use crate::engine::tasks::Handover;
use crate::model::{Bytes, Element, Hop, NodeId, StreamId, Topology, TotalRates, VertexId};

/// What one connection has sent over one link since its route was laid.
pub struct LegTraffic {
    pub connection: usize,
    pub leg: usize,
    pub hop: Hop,
    /// Or chunks of state.
    pub carried: Carried,
    pub size: Bytes,
    /// Whether this is the last hop of a stream into or out of the cloud.
    pub billed: bool,
    /// Whether its application is still there, and so holds a connection.
    pub is_live: bool,
}

impl Wiring {
    /// How many messages wait for their receiver to arrive.
    pub fn held(&self, network: &Network) -> usize {
        self.closed.iter().map(|&index| network.channels[index].len()).sum()
    }

    /// How many messages wait for one operator outside its queue: held or in buffers upstream, or
    /// travelling with it.
    pub fn held_for(&self, network: &Network, operator: VertexId) -> usize {
        let inputs = self.instance.application.inputs(operator).iter().map(|stream| stream.index());
        let held = inputs.filter(|&index| {
            self.connections[index].state == ConnectionState::Held || is_buffered(network, index)
        });
        held.chain([self.carried_channel(operator)]).map(|at| network.channels[at].len()).sum()
    }

    /// How many messages wait anywhere: in queues, in buffers, at sources, or for a receiver.
    pub fn backlog(&self, network: &Network) -> usize {
        let (tasks, vertices) = (&network.tasks, self.instance.application.vertices().len());
        // The messages of the buffers on links count with their streams.
        let stations =
            if tasks.has_buffers { &network.stations[..vertices] } else { &network.stations };
        let queued = stations.iter().filter_map(|station| Some(station.queue()?.waiting()));
        let open =
            (0..tasks.streams.len()).filter(|&at| self.connections[at].state.route().is_some());
        let buffered =
            open.filter(|&at| is_buffered(network, at)).map(|at| network.channels[at].len());
        let behind = tasks.vertices.iter().map(|task| task.backlog());
        queued.chain(buffered).chain(behind).sum::<usize>() + self.held(network)
    }

    /// The messages per second under the present load, on the streams whose state `carries` any.
    fn flows(&self, network: &Network, carries: impl Fn(&ConnectionState) -> bool) -> TotalRates {
        let app = &self.instance.application;
        let load =
            |vertex: VertexId| match (&network.stations[vertex.index()].kind, app.source(vertex)) {
                (StationKind::Source { source, .. }, Some(own)) => source.mean_rate(own).0,
                (StationKind::Operator { outlet, .. }, _) => outlet.selectivity,
                _ => 0.0,
            };
        let probability = |id: StreamId| match carries(&self.connections[id.index()].state) {
            true => self.probabilities[id.index()],
            false => 0.0,
        };
        app.rates_where(load, probability)
    }

    /// The messages per second that are sent and get through, were no queue in the way.
    pub fn open_flows(&self, network: &Network) -> TotalRates {
        self.flows(network, |state| state.route().is_some())
    }

    /// The mean size that the present mix of inputs gives each stream, if any is not that already.
    pub fn new_sizes(&self, network: &Network) -> Option<Vec<Bytes>> {
        let flows = self.flows(network, |state| *state != ConnectionState::Cut);
        let sizes = self.instance.application.sizes_under(&flows.carried);
        let mut pairs = sizes.iter().zip(&self.connections);
        pairs.any(|(new, old)| (new.0 - old.size.0).abs() > 1e-9 * old.size.0).then_some(sizes)
    }

    /// Each open stream with its route and the mean size of its messages.
    pub fn open_streams(&self) -> impl Iterator<Item = (StreamId, &[Hop], Bytes)> {
        let streams = self.instance.application.streams().zip(&self.connections);
        streams
            .filter_map(|(id, connection)| Some((id, connection.state.route()?, connection.size)))
    }

    /// The messages per second that each station can expect.
    pub fn rates(&self, network: &Network) -> Vec<f64> {
        let (app, flows) = (&self.instance.application, self.flows(network, |_| true));
        let mut rates = flows.arriving;
        for (rate, (vertex, station)) in rates.iter_mut().zip(app.vertices().zip(&network.stations))
        {
            if let (StationKind::Source { source, .. }, Some(own)) =
                (&station.kind, app.source(vertex))
            {
                *rate = source.mean_rate(own).0;
            }
        }
        rates.resize(network.stations.len(), 0.0);
        for (stream, route, _) in self.open_streams() {
            route
                .iter()
                .for_each(|hop| rates[self.link_stations[hop]] += flows.carried[stream.index()]);
        }
        rates
    }

    /// The busy share that each station would need for these flows.
    pub fn loads(&self, network: &Network, flows: &TotalRates) -> Vec<f64> {
        let mut loads = vec![0.0; network.stations.len()];
        for ((load, station), rate) in loads.iter_mut().zip(&network.stations).zip(&flows.arriving)
        {
            if let StationKind::Operator { mean, .. } = station.kind {
                *load = rate * mean.seconds().0;
            }
        }
        for (stream, route, size) in self.open_streams() {
            let unit = self.instance.runtime.flink().map(|flink| flink.send_unit());
            let rate = flows.carried[stream.index()] * unit.map_or(1.0, |unit| size.0 / unit.0);
            let legs = &network.legs[self.connections[stream.index()].first_leg..];
            for (leg, hop) in legs.iter().zip(route) {
                loads[self.link_stations[hop]] += rate * leg.mean.seconds().0;
            }
        }
        loads
    }

    /// The sums of these [loads](Self::loads) on the nodes that run an operator, in cores.
    pub fn node_loads(&self, loads: &[f64]) -> BTreeMap<NodeId, f64> {
        let mut nodes = BTreeMap::new();
        for &operator in self.instance.application.operators() {
            *nodes.entry(self.placement.node(operator)).or_default() += loads[operator.index()];
        }
        nodes
    }

    /// Whether any of these nodes and links holds a vertex or lies on a route.
    pub fn uses(&self, elements: &BTreeSet<Element>, topology: &Topology) -> bool {
        let has = |node| elements.contains(&Element::Node(node));
        let crossed = |hop: &Hop| {
            elements.contains(&Element::Link(hop.link()))
                || topology.ends(*hop).into_iter().any(has)
        };
        self.connections.iter().any(|connection| {
            has(self.placement.node(connection.sender)) && self.placement.runs(connection.sender)
                || matches!(&connection.state, ConnectionState::Open(route) if route.iter().any(crossed))
        })
    }

    /// Every message of the application that is under way, with the vertex that it is bound for.
    pub fn under_way<'a>(
        &self,
        network: &'a Network,
    ) -> impl Iterator<Item = (usize, Message)> + use<'a> {
        let app = &self.instance.application;
        // A stream's first channel, and what an operator carries along, may hold stale legs.
        let streams = app.streams().map(|id| (id.index(), app.stream(id).to.index()));
        let carried = app.vertices().map(|vertex| (self.carried_channel(vertex), vertex.index()));
        let bound_for: BTreeMap<_, _> = streams.chain(carried).collect();
        let channels = network.channels.iter().enumerate();
        let channels = channels.map(move |(at, channel)| (bound_for.get(&at).copied(), channel));
        let stations = network.stations.iter().enumerate().flat_map(|(index, station)| {
            let own = station.outlet().map(|_| index);
            let lines = station.queue().map(|queue| &queue.line).into_iter();
            lines
                .chain(station.outlet().map(|outlet| &outlet.gathered))
                .map(move |line| (own, line))
        });
        let buffered = channels.chain(stations).flat_map(move |(vertex, buffer)| {
            let messages = buffer.all().messages().filter(Message::is_real);
            messages.map(move |m| (vertex.unwrap_or_else(|| network.legs[m.tag.leg()].receiver), m))
        });
        buffered.chain(network.tasks.messages())
    }

    pub fn connections(&self) -> std::ops::Range<usize> {
        0..self.connections.len()
    }

    /// Reports each leg of those of these connections that are open.
    pub fn for_each_leg(
        &self,
        connections: impl Iterator<Item = usize>,
        network: &Network,
        topology: &Topology,
        mut report: impl FnMut(LegTraffic),
    ) {
        let in_cloud = |vertex| topology.is_cloud(self.placement.node(vertex));
        for (index, connection) in connections.map(|index| (index, &self.connections[index])) {
            let Connection { ref state, sender, size, first_leg, .. } = *connection;
            let ConnectionState::Open(route) = state else { continue };
            let crosses = connection
                .receiver()
                .is_some_and(|receiver| in_cloud(receiver) != in_cloud(sender));
            for (leg, &hop) in (first_leg..).zip(route) {
                let Leg { sent: messages, surplus, .. } = network.legs[leg];
                let carried = match is_buffered(network, index) {
                    true => network.tasks.streams[index].carried,
                    false => Carried { messages, surplus },
                };
                let billed = crosses && leg + 1 == first_leg + route.len();
                report(LegTraffic {
                    connection: index,
                    leg,
                    hop,
                    carried,
                    size,
                    billed,
                    is_live: self.placement.runs(sender),
                });
            }
        }
    }
}

fn is_buffered(network: &Network, connection: usize) -> bool {
    network.tasks.streams.get(connection).and_then(Handover::buffers).is_some()
}
