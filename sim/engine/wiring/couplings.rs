//! Decides how each stream joins its ends in a run with tasks, and which replicas are nearest.

use rand::RngExt;

use super::{Connection, ConnectionState, Wiring, way_back};
use crate::engine::network::Network;
use crate::engine::tasks::{Approach, Buffers, Coupling};
use crate::model::{Hop, Partition, Stream, StreamId, Time, Topology, VertexId};

impl Wiring {
    /// The channels by which a stream's buffers and its credits set out.
    pub(super) fn flow_channels(&self, stream: usize) -> [usize; 2] {
        let app = &self.instance.application;
        let first = app.streams().len() + 3 * app.vertices().len();
        [first + 2 * stream, first + 2 * stream + 1]
    }

    /// Couples a stream that has just changed its state, and lays the way back for its credits.
    pub(super) fn couple(
        &mut self,
        index: usize,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let connection @ Connection { state, sender, first_leg, .. } = &self.connections[index];
        let (Some(receiver), sender, leg) = (connection.receiver(), *sender, *first_leg) else {
            return;
        };
        let (instance, id) = (&*self.instance, StreamId::new(index));
        let route = state.route();
        let coupling =
            match (instance.runtime.flink(), network.tasks.vertices[receiver.index()].room) {
                _ if *state == ConnectionState::Cut => Coupling::Free,
                (Some(_), _) if route == Some(&[]) && instance.chains(id) => Coupling::Chained,
                (Some(flink), _) => {
                    // One timer flushes a sender's buffers to all replicas of an operator.
                    let app = &instance.application;
                    let timer = self.seed.named("flush").named(app.seed_name(sender));
                    let phase = timer.named(app.logical_name(receiver)).random().random();
                    let buffers = Box::new(Buffers::new(flink, route == Some(&[]), phase));
                    let [channel, credits] = self.flow_channels(index);
                    let channel = route.map(|_| channel);
                    let way_back = route.filter(|route| !route.is_empty()).map(way_back);
                    let back = way_back.map(|route| {
                        let leg = network.legs.len();
                        self.lay(index, (&route, Some(sender)), network, topology);
                        (credits, leg)
                    });
                    Coupling::Buffered { buffers, channel, back }
                }
                (None, None) => Coupling::Free,
                (None, Some(_)) => {
                    let way = match route {
                        None => Approach::Held,
                        Some([]) => Approach::Local,
                        Some(_) => Approach::Remote { under_way: 0 },
                    };
                    Coupling::Blocking { way, in_transit: 0 }
                }
            };
        network.couple(index, coupling, leg, now);
    }

    /// Lets each source that is behind keep enough under way for its receiver never to run dry: what
    /// that serves in one transit, and three standard deviations more.
    pub(super) fn pace_sources(&self, network: &mut Network, topology: &Topology) {
        for (stream, connection) in network.tasks.streams.iter_mut().zip(&self.connections) {
            let (Coupling::Blocking { way: Approach::Remote { under_way }, .. }, Some(route)) =
                (&mut stream.coupling, connection.state.route())
            else {
                continue;
            };
            let crossing = |&hop: &Hop| {
                (topology.link(hop.link()).latency + topology.bandwidth(hop).transfer(stream.size))
                    .0
            };
            let receiver = VertexId::new(stream.receiver);
            let node = topology.node(self.placement.node(receiver));
            let operator = self.instance.application.operator(receiver);
            let each = operator.map_or(0.0, |own| (own.service_time(node) + own.wait).0);
            let served = route.iter().map(crossing).sum::<f64>() / each;
            *under_way = (served + 3.0 * served.sqrt()).ceil() as usize;
        }
    }

    /// Has each sender to a `nearest` operator use the replicas with the least latency from it, or
    /// all while none is within reach.
    pub(super) fn find_nearest(&mut self, network: &mut Network, topology: &Topology) {
        let app = &self.instance.application;
        let is_first_of_nearest = |&id: &StreamId| {
            let to = app.stream(id).to;
            app.operator(to).is_some_and(|own| own.partition == Partition::Nearest)
                && app.logical().is_first(to)
                && app.logical().runs(app.stream(id).from)
        };
        for first in Vec::from_iter(app.streams().filter(is_first_of_nearest)) {
            self.choose_nearest(first, network, topology);
        }
    }

    /// The same for one sender, by its stream to the first replica.
    pub(super) fn choose_nearest(
        &mut self,
        first: StreamId,
        network: &mut Network,
        topology: &Topology,
    ) {
        let app = &self.instance.application;
        let Stream { from, to, probability, .. } = *app.stream(first);
        let distance = |replica| {
            let [from, to] = [from, VertexId::new(replica)].map(|end| self.placement.node(end));
            topology.remoteness(from, to)
        };
        let distances = Vec::from_iter(app.logical().siblings(to).map(distance));
        let least = distances.iter().min();
        let is_nearest = |&at: &usize| Some(&distances[at]) == least;
        let among = Vec::from_iter((0..distances.len()).filter(is_nearest));
        let shares = &mut self.probabilities[first.index()..][..distances.len()];
        shares.fill(0.0);
        let share = probability * distances.len() as f64 / among.len() as f64;
        among.iter().for_each(|&at| shares[at] = share);
        if let Some(outlet) = network.stations[from.index()].outlet_mut() {
            outlet.confine(first.index(), among);
        }
    }
}
