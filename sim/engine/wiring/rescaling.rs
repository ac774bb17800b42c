//! Changes the number of an operator's replicas.
//!
//! The new replicas take over all messages and state at once, and then pause for as long as that
//! state takes to cross the network. So no failure can leave an operator half rescaled.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ConnectionState, TransferKind, Wiring};
use crate::engine::choice::Choice;
use crate::engine::message::Parcel;
use crate::engine::network::Network;
use crate::model::{
    Application, Bytes, Instance, NodeId, Partition, Placement, Time, Topology, VertexId,
};

impl Wiring {
    /// Gives the operator with this `first` replica, which is paused, those that it has in `next`, on
    /// these nodes. A rewiring has to follow.
    pub fn rescale(
        &mut self,
        (first, nodes): (VertexId, &[NodeId]),
        next: Arc<Instance>,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let last = Arc::clone(&self.instance);
        let (old, new) = (&last.application, &next.application);
        let slots = Vec::from_iter(old.logical().slots(first).map(VertexId::new));
        let (before, after) =
            (&slots[..old.logical().siblings(first).len()], &slots[..nodes.len()]);
        network.unshare(now);
        slots.iter().for_each(|slot| _ = self.moving.remove(slot));
        for (ends, state) in self.state_to_send(first, nodes, new) {
            self.transfer((first, TransferKind::Rescaling), ends, state, network);
        }

        let mut dealer = Dealer { app: new, first, turn: 0 };
        for input in 0..old.inputs(first).len() {
            let stream = |replica: VertexId| old.inputs(replica)[input].index();
            let held = before.iter().map(|&own| self.unload(stream(own), network, topology, now));
            for (number, parcel) in oldest_first(held.collect()) {
                let owner = after[dealer.deal(number, parcel, network)];
                network.load_stream(stream(owner), parcel);
            }
        }
        let lines =
            before.iter().map(|&v| network.unload_line(v.index(), self.carried_channel(v), now));
        for (number, parcel) in oldest_first(lines.collect()) {
            let owner = after[dealer.deal(number, parcel, network)];
            network.load_line(owner.index(), self.carried_channel(owner), parcel);
        }
        // What a replica that retires has not got through yet, its heir sends again.
        for (number, &heir) in
            after.iter().enumerate().filter(|&(at, _)| at + after.len() < before.len())
        {
            for output in 0..old.outputs(first).len() {
                let stream = |replica: VertexId| old.outputs(replica)[output].index();
                let senders = before[number..].iter().step_by(after.len());
                let held = senders.map(|&own| self.unload(stream(own), network, topology, now));
                for (_, parcel) in oldest_first(held.collect()) {
                    network.load_stream(stream(heir), parcel);
                }
            }
        }
        self.stale.extend(after.iter().flat_map(|&replica| old.inputs(replica)).map(|s| s.index()));

        let absent = self.placement.absent().into();
        self.placement = Placement::new(new, |vertex| match slots.binary_search(&vertex) {
            Ok(number) => nodes[number],
            Err(_) => self.placement.node(vertex),
        });
        self.placement.set_absent(absent);
        self.probabilities = new.streams().map(|stream| new.stream(stream).probability).collect();
        self.instance = Arc::clone(&next);
        self.choose_receivers(old.upstream(first).chain(slots.iter().copied()), network);
        network.redeal_state(new, first, before.len(), now);
    }

    /// Has these vertices choose among the replicas that run.
    pub fn choose_receivers(&self, senders: impl Iterator<Item = VertexId>, network: &mut Network) {
        let Network { stations, recorder, keys, .. } = network;
        for sender in senders {
            if let Some(outlet) = stations[sender.index()].outlet_mut() {
                let numbering = (&recorder.paths, keys.as_ref());
                outlet.choose_among(Choice::all(
                    &self.instance.application,
                    sender,
                    numbering,
                    self.seed,
                ));
            }
        }
    }

    /// Holds a stream until the next rewiring, and takes all that it has.
    pub(super) fn unload(
        &mut self,
        stream: usize,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) -> Vec<Parcel> {
        if self.connections[stream].state != ConnectionState::Cut {
            self.switch(stream, ConnectionState::Held, network, topology, now);
        }
        self.stale.insert(stream);
        network.unload_stream(stream, now)
    }

    /// By the two nodes. Key groups go from their old replica to their new one. Without keys, a new
    /// replica gets a copy of an old one's state. A replica that moves takes its `memory` along.
    fn state_to_send(
        &self,
        first: VertexId,
        nodes: &[NodeId],
        new: &Application,
    ) -> BTreeMap<[NodeId; 2], Bytes> {
        let (old, mut sizes) = (&self.instance.application, BTreeMap::<_, Bytes>::new());
        let (hosts, Some(operator)) = (self.placement.nodes_of(old, first), old.operator(first))
        else {
            return sizes;
        };
        // One that waits for a restart will get its state from the store.
        if self.frozen.contains(&first) {
            return sizes;
        }
        let [had, has] = [old, new].map(|app| app.logical().key_groups(first));
        let mut send = |from, to, state: Bytes| sizes.entry([from, to]).or_default().0 += state.0;
        for (number, &to) in nodes.iter().enumerate() {
            hosts.get(number).into_iter().for_each(|&from| send(from, to, operator.memory));
            if operator.partition == Partition::Key {
                for (owner, &from) in hosts.iter().enumerate() {
                    let (own, wanted) = (had.of_replica(owner), has.of_replica(number));
                    let share = had.share(own.start.max(wanted.start)..own.end.min(wanted.end));
                    send(from, to, operator.state * share);
                }
            } else if number < hosts.len() || !hosts.contains(&to) {
                send(hosts[number % hosts.len()], to, operator.state);
            }
        }
        sizes
    }
}

/// Finds the new replica for each message that an old one had not served.
struct Dealer<'a> {
    app: &'a Application,
    first: VertexId,
    turn: usize,
}

impl Dealer<'_> {
    /// From the position of the old replica to that of the new.
    fn deal(&mut self, number: usize, Parcel { message, .. }: Parcel, network: &Network) -> usize {
        let (graph, first) = (self.app.logical(), self.first);
        let replicas = graph.siblings(first).len();
        match (self.app.operator(first).map(|operator| operator.partition), &network.keys) {
            (Some(Partition::Key), Some(keys)) => {
                graph.key_groups(first).replica_of_key(keys.of(first.index(), message))
            }
            (Some(Partition::Nearest), _) if number < replicas => number,
            _ => {
                self.turn += 1;
                self.turn % replicas
            }
        }
    }
}

/// Merges lists by birth, and keeps the order of each. Each parcel has the position of its list.
pub(super) fn oldest_first(lists: Vec<Vec<Parcel>>) -> Vec<(usize, Parcel)> {
    let mut all = Vec::new();
    for (number, list) in lists.into_iter().enumerate() {
        let mut latest = Time::ZERO;
        all.extend(list.into_iter().map(|parcel| {
            latest = latest.max(parcel.message.birth);
            (latest, number, parcel)
        }));
    }
    all.sort_by_key(|&(latest, ..)| latest);
    all.into_iter().map(|(_, number, parcel)| (number, parcel)).collect()
}
