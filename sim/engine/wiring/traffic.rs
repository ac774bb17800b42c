//! What the streams carry: expected, held, and sent so far.

use super::{Connection, ConnectionState, Wiring};
use crate::engine::network::{Network, StationKind};
use crate::model::{Bytes, Hop, Topology, VertexId};

/// What one connection has sent over one link since its route was laid.
pub struct LegTraffic {
    pub leg: usize,
    pub hop: Hop,
    /// Or chunks of state.
    pub messages: u64,
    pub size: Bytes,
    /// Whether this is the last hop of a stream into or out of the cloud.
    pub billed: bool,
}

impl Wiring {
    /// How many messages wait for their receiver to arrive.
    pub fn held(&self, network: &Network) -> usize {
        self.closed.iter().map(|&index| network.channels[index].len()).sum()
    }

    /// How many messages wait for one operator to arrive, upstream or travelling with it.
    pub fn held_for(&self, network: &Network, operator: VertexId) -> usize {
        let inputs = self.instance.application.inputs(operator).iter().map(|stream| stream.index());
        let held = inputs.filter(|&index| self.connections[index].state == ConnectionState::Held);
        held.chain([self.carried_channel(operator)]).map(|at| network.channels[at].len()).sum()
    }

    /// The messages per second that each station can expect.
    pub fn rates(&self, network: &Network) -> Vec<f64> {
        let mut rates = vec![0.0; network.stations.len()];
        for &vertex in self.instance.application.order() {
            let station = &network.stations[vertex.index()];
            if let StationKind::Source { source, .. } = &station.kind {
                rates[vertex.index()] = source.rate.0;
            }
            let output =
                rates[vertex.index()] * station.outlet().map_or(0.0, |outlet| outlet.selectivity);
            for &id in self.instance.application.outputs(vertex) {
                let stream = self.instance.application.stream(id);
                rates[stream.to.index()] += output * stream.probability;
                if let ConnectionState::Open(route) = &self.connections[id.index()].state {
                    route.iter().for_each(|hop| {
                        rates[self.link_stations[hop]] += output * stream.probability
                    });
                }
            }
        }
        rates
    }

    /// Reports each leg of each open route.
    pub fn for_each_leg(
        &self,
        network: &Network,
        topology: &Topology,
        mut report: impl FnMut(LegTraffic),
    ) {
        let in_cloud = |vertex| topology.is_cloud(self.placement.node(vertex));
        for &Connection { ref state, sender, receiver, size, first_leg, .. } in &self.connections {
            let ConnectionState::Open(route) = state else { continue };
            let crosses = receiver.is_some_and(|receiver| in_cloud(receiver) != in_cloud(sender));
            for (leg, &hop) in (first_leg..).zip(route) {
                let messages = network.legs[leg].sent;
                let billed = crosses && leg + 1 == first_leg + route.len();
                report(LegTraffic { leg, hop, messages, size, billed });
            }
        }
    }
}
