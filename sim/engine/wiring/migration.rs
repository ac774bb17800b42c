//! What becomes of operators that move, or whose node fails.

use std::collections::BTreeSet;

use super::{ConnectionState, Wiring};
use crate::engine::fifo::Fifo;
use crate::engine::message::Message;
use crate::engine::network::Network;
use crate::engine::tasks::Coupling;
use crate::model::{Time, Topology, VertexId};

impl Wiring {
    /// The channel for queued messages that travel with an operator.
    pub(super) fn carried_channel(&self, operator: VertexId) -> usize {
        let arrival = self.connections[self.migration(operator)].arrival;
        arrival + self.instance.application.vertices().len()
    }

    /// Ends the migrations that cannot go on. Gives the operators that start afresh on another node.
    pub fn end_broken_moves(&mut self, topology: &Topology) -> BTreeSet<VertexId> {
        let mut afresh = BTreeSet::new();
        for (operator, to) in self.moving.clone() {
            let from = self.placement.node(operator);
            let can_leave = topology.node(from).up && !self.frozen.contains(&operator);
            if can_leave && topology.joins(from, to) {
                continue;
            }
            self.moving.remove(&operator);
            let under_way =
                self.connections[self.migration(operator)].state != ConnectionState::Cut;
            // With its old node intact, one that has set out goes back. Any other has no state
            // within reach, and starts afresh.
            if topology.node(to).up && !(can_leave && under_way) {
                self.placement.set(operator, to);
                afresh.insert(operator);
            }
        }
        afresh
    }

    /// Empties the vertices on failed nodes, and those that start `afresh`.
    pub(super) fn wipe_failed(
        &self,
        afresh: &BTreeSet<VertexId>,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let app = &self.instance.application;
        let has_failed = |vertex: &VertexId| {
            let is_struck =
                afresh.contains(vertex) || !topology.node(self.placement.node(*vertex)).up;
            is_struck && !self.frozen.contains(vertex)
        };
        app.operators().iter().copied().filter(has_failed).for_each(|v| self.wipe(v, network, now));
        if network.tasks.has_backpressure {
            app.sources().filter(has_failed).for_each(|v| network.wipe_task(v.index(), now));
        }
    }

    /// An operator loses its queue, its windows and parts, and the output that it holds for others.
    fn wipe(&self, operator: VertexId, network: &mut Network, now: Time) {
        let mut queued = Fifo::default();
        network.withdraw(operator.index(), None, now, &mut queued);
        network.wipe_task(operator.index(), now);
        let Network { stations, channels, recorder, tasks, .. } = network;
        recorder.lose(operator.index(), queued.all().messages());
        if let Some(outlet) = stations[operator.index()].outlet_mut() {
            recorder.lose(operator.index(), outlet.gathered.truncate(0).messages());
        }
        let app = &self.instance.application;
        let outputs = app.outputs(operator).iter().map(|&id| (id.index(), app.stream(id).to));
        for (channel, receiver) in outputs.chain([(self.carried_channel(operator), operator)]) {
            if let Some(Coupling::Blocking { in_transit, .. }) =
                tasks.streams.get_mut(channel).map(|stream| &mut stream.coupling)
            {
                *in_transit -= channels[channel].len();
            }
            recorder.lose(receiver.index(), channels[channel].truncate(0).messages());
        }
    }

    /// What is still queued at a paused operator has no sender to go back to, and goes along.
    pub(super) fn carry_queues(&self, network: &mut Network, now: Time) {
        for operator in self.paused() {
            let channel = self.carried_channel(operator);
            let mut carried = std::mem::take(&mut network.channels[channel]);
            network.withdraw(operator.index(), None, now, &mut carried);
            network.channels[channel] = carried;
        }
    }

    pub(super) fn restore_queues(&self, network: &mut Network, now: Time) {
        for &operator in
            self.instance.application.operators().iter().filter(|&&v| !self.is_paused(v))
        {
            let carried = std::mem::take(&mut network.channels[self.carried_channel(operator)]);
            for message in carried.all().messages() {
                network.restore(operator.index(), Message { time: now, ..message });
            }
        }
    }
}
