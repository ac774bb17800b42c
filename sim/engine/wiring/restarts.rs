//! What becomes of streams when a standby takes over, or a region rolls back.

use super::Wiring;
use super::rescaling::oldest_first;
use crate::engine::message::{Message, Parcel};
use crate::engine::network::Network;
use crate::model::{Seed, Time, Topology, VertexId};

impl Wiring {
    /// An operator and its standby change places. A rewiring has to follow.
    ///
    /// Both were sent the same messages, and the operator's have waited since it failed. So what the
    /// standby still has to receive and to serve tells, from the last one back, how far it has got.
    pub fn fail_over(
        &mut self,
        operator: VertexId,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let instance = std::sync::Arc::clone(&self.instance);
        let app = &instance.application;
        let Some(standby) = app.logical().twin(operator) else { return };
        network.unshare(now);
        let unserved =
            network.unload_line(standby.index(), self.carried_channel(standby), now).len();
        let mut arrived = Vec::new();
        for (own, mirror) in app.inputs(operator).iter().zip(app.inputs(standby)) {
            let (own, mirror) = (own.index(), mirror.index());
            let in_outbox = network.tasks.unsent(own);
            let on_their_way =
                self.unload(mirror, network, topology, now).len().saturating_sub(in_outbox);
            // A held stream has no leg, by which a join would know it.
            let leg = network.legs.len();
            self.lay(own, (&[], Some(operator)), network, topology);
            let count = network.channels[own].len().saturating_sub(on_their_way);
            let parcel = |m: Message| Parcel {
                message: Message { tag: m.tag.on_leg(leg), ..m },
                id: Seed::default(),
            };
            arrived.push(network.channels[own].take(count).messages().map(parcel).collect());
            self.stale.insert(own);
        }
        let arrived = oldest_first(arrived).into_iter();
        let arrived =
            arrived.map(|(input, parcel)| (app.inputs(operator)[input].index(), parcel.message));
        let arrived = arrived.filter(|(_, message)| message.is_real()).collect();
        let queued = std::mem::take(&mut network.channels[self.carried_channel(operator)]);
        let failure = now - now.min(instance.recovery.detect_after.into());
        network.take_over(operator.index(), (queued, arrived), unserved, [failure, now]);

        let [failed, working] = [operator, standby].map(|vertex| self.placement.node(vertex));
        self.placement.set(operator, working);
        self.placement.set(standby, failed);
        [operator, standby].iter().for_each(|vertex| _ = self.moving.remove(vertex));
    }

    /// Empties a region that is frozen, and rewinds its sources. A rewiring has to follow.
    pub fn roll_back(&mut self, region: usize, network: &mut Network, now: Time) {
        let Some(all) = &network.tasks.checkpoints else { return };
        let own =
            self.under_way(network).filter(|&(vertex, _)| all.vertices[vertex].region == region);
        let under_way = Vec::from_iter(own.map(|(vertex, message)| (vertex, message.birth)));
        for vertex in all.regions[region].vertices.iter().map(|&vertex| VertexId::new(vertex)) {
            let outputs = self.instance.application.outputs(vertex).iter().map(|id| id.index());
            for channel in outputs.clone().chain([self.carried_channel(vertex)]) {
                network.channels[channel].truncate(0);
            }
            self.stale.extend(outputs);
        }
        network.roll_back(region, &under_way, now);
    }
}
