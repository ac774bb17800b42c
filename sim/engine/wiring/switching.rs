//! Decides whether a connection is open, held or cut, and takes back what it has in transit when
//! that changes.

use super::{Cargo, Connection, ConnectionState, Wiring, way_back};
use crate::engine::fifo::Fifo;
use crate::engine::network::Network;
use crate::engine::tasks::Coupling;
use crate::model::{Hop, Time, Topology, VertexId};

impl Wiring {
    /// Whether no failure destroys what a stream has in transit.
    fn keeps_all(&self, index: usize) -> bool {
        let Connection { sender, cargo: Cargo::Messages(receiver), .. } = self.connections[index]
        else {
            return false;
        };
        let is_frozen = self.frozen.contains(&sender) || self.frozen.contains(&receiver);
        (self.is_lossless() || is_frozen)
            && !self.instance.application.logical().is_standby(receiver)
    }

    pub(super) fn wanted(&self, index: usize, topology: &Topology) -> ConnectionState {
        let Connection { sender, cargo, chunks, .. } = self.connections[index];
        let ends = match cargo {
            Cargo::Messages(receiver) => return self.wanted_stream(index, receiver, topology),
            Cargo::State(ends) => ends,
            Cargo::Snapshots => (self.instance.recovery.checkpoints)
                .filter(|_| chunks > 0 && !self.frozen.contains(&sender))
                .map(|checkpoints| [self.placement.node(sender), checkpoints.store]),
        };
        let mut route = Vec::new();
        match ends {
            Some(ends) if Self::is_out_of_touch(ends, topology) => ConnectionState::Held,
            Some([from, to]) if topology.node(to).up && topology.route(from, to, &mut route) => {
                ConnectionState::Open(route)
            }
            _ => ConnectionState::Cut,
        }
    }

    fn wanted_stream(
        &self,
        index: usize,
        receiver: VertexId,
        topology: &Topology,
    ) -> ConnectionState {
        let sender = self.connections[index].sender;
        if !self.is_wired(sender) || !self.is_wired(receiver) {
            return ConnectionState::Cut;
        }
        let from = self.placement.node(sender);
        let to = self.moving.get(&receiver).copied().unwrap_or(self.placement.node(receiver));
        let [sends, receives] = [from, to].map(|node| topology.node(node).up);
        if Self::is_out_of_touch([from, to], topology) {
            return ConnectionState::Held;
        }
        let mut route = Vec::new();
        let is_joined = receives && topology.route(from, to, &mut route);
        if self.keeps_all(index) {
            let [keeps, awaits] = [sender, receiver].map(|end| self.frozen.contains(&end));
            if keeps || awaits || !sends || !is_joined {
                let survives = self.is_lossless() || (sends || keeps) && (receives || awaits);
                return if survives { ConnectionState::Held } else { ConnectionState::Cut };
            }
        }
        // Buffers are in their sender's memory until they have arrived.
        if !is_joined || self.instance.runtime.flink().is_some() && !sends {
            return ConnectionState::Cut;
        }
        match self.is_paused(receiver) {
            false => ConnectionState::Open(route),
            true if sends => ConnectionState::Held,
            true => ConnectionState::Cut,
        }
    }

    pub(super) fn switch(
        &mut self,
        index: usize,
        state: ConnectionState,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) {
        let connection = &self.connections[index];
        let (sender, receiver) = (connection.sender, connection.receiver());
        let (sends, keeps_all) =
            (topology.node(self.placement.node(sender)).up, self.keeps_all(index));
        // Under checkpoints a line keeps its order, and goes along with its operator.
        let from_receiver = state == ConnectionState::Held
            && sends
            && !self.is_lossless()
            && receiver.is_some_and(|receiver| self.is_paused(receiver));
        let mut recalled = self.recall(index, from_receiver, network, topology, now);
        if let Some(receiver) = receiver.filter(|_| !sends && !keeps_all) {
            network.recorder.lose(receiver.index(), recalled.truncate(0).messages());
        }
        let mut leg = network.legs.len();
        if let ConnectionState::Open(route) = &state {
            self.lay(index, (route, receiver), network, topology);
            if receiver.is_some() && !self.device_streams.is_empty() && network.tasks.is_empty() {
                leg = self.recycle(index, leg, network);
            }
            let outlet =
                network.stations[sender.index()].outlet_mut().filter(|_| receiver.is_some());
            outlet.into_iter().for_each(|outlet| outlet.reroute(index, leg as u32));
        }
        recalled.restart(now, leg);
        let connection = &mut self.connections[index];
        network.channels[connection.channel] = recalled;
        (connection.state, connection.first_leg) = (state, leg);
        match receiver {
            Some(_) if network.tasks.is_empty() => {}
            Some(_) => self.couple(index, network, topology, now),
            None => self.send_state(index, network, topology, now),
        }
    }

    /// Moves the legs just laid from `first` on to those that the stream has had before, so that
    /// handovers take no memory. Their counts go on. Gives the first.
    fn recycle(&mut self, stream: usize, first: usize, network: &mut Network) -> usize {
        let used = *self.used_legs.entry((stream, network.legs.len() - first)).or_insert(first);
        if used != first {
            for (at, new) in (used..).zip(network.legs.split_off(first)) {
                network.legs[at].channel = new.channel;
            }
        }
        used
    }

    /// State that crosses a radio goes on from where it was, since a handover loses nothing.
    pub(super) fn keep_arrived_chunks(
        &mut self,
        index: usize,
        network: &Network,
        topology: &Topology,
        now: Time,
    ) {
        let connection = &mut self.connections[index];
        if let Cargo::State(Some(ends)) = connection.cargo
            && ends.into_iter().any(|end| topology.cell_of(end).is_some())
        {
            let arrived = network.channels[connection.arrival].count_before(now) as u32;
            connection.chunks = connection.chunks.saturating_sub(arrived).max(1);
        }
    }

    /// Takes back what a connection has in transit, oldest first. What is on a failed link, or
    /// waits at a failed node on the way, is lost.
    fn recall(
        &self,
        index: usize,
        from_receiver: bool,
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) -> Fifo {
        let connection @ Connection { state, first_leg, .. } = &self.connections[index];
        let receiver = connection.receiver();
        // All chunks are in, so there is no need to search the links among those of others.
        if receiver.is_none() && self.arrival_time(network, index) <= now {
            network.channels[connection.arrival] = Fifo::default();
            return Fifo::default();
        }
        let (mut recalled, mut lost) = <(Fifo, Fifo)>::default();
        if let Some(receiver) = receiver.filter(|_| from_receiver) {
            network.withdraw(receiver.index(), Some(index), now, &mut recalled);
        }
        let route = state.route().unwrap_or_default();
        let clear = |way: (&[Hop], usize), into: [&mut Fifo; 2], network: &mut Network| {
            self.clear_route(index, way, into, network, (topology, now));
        };
        match network.tasks.streams.get(index).map(|stream| &stream.coupling) {
            // Messages stay with the sender until their buffer arrives, so links lose none.
            Some(&Coupling::Buffered { back, .. }) => {
                let (way_back, [a, b]) = (way_back(route), &mut <[Fifo; 2]>::default());
                clear((route, *first_leg), [a, b], network);
                back.into_iter().for_each(|(_, leg)| clear((&way_back, leg), [a, b], network));
                for channel in self.flow_channels(index) {
                    network.channels[channel] = Fifo::default();
                }
            }
            _ => clear((route, *first_leg), [&mut recalled, &mut lost], network),
        }
        network.channels[connection.channel].extract(|_| true, &mut recalled);
        let Some(receiver) = receiver else { return Fifo::default() };
        network.recorder.lose(receiver.index(), lost.all().messages());
        recalled
    }

    /// Takes a connection's messages off the links of a route that starts with `first_leg`.
    fn clear_route(
        &self,
        index: usize,
        (route, first_leg): (&[Hop], usize),
        [recalled, lost]: [&mut Fifo; 2],
        network: &mut Network,
        (topology, now): (&Topology, Time),
    ) {
        let keeps_all = self.keeps_all(index);
        let may_lag = network.tasks.is_empty() && self.connections[index].receiver().is_some();
        for (position, hop) in route.iter().enumerate().rev() {
            let wire_works = topology.link(hop.link()).up;
            let queue_works = wire_works && topology.node(topology.ends(*hop)[0]).up;
            let into = if wire_works || keeps_all { &mut *recalled } else { &mut *lost };
            let leg = first_leg + position;
            let channel = network.legs[leg].channel;
            let channel = &mut network.channels[channel];
            // A receiver that lags has yet to take what has reached it.
            let arrived = if may_lag { channel.count_before(now) } else { 0 };
            channel.extract_after(arrived, |tag| tag.leg() == leg + 1, into);
            let into = if queue_works || keeps_all { &mut *recalled } else { &mut *lost };
            network.withdraw(self.link_stations[hop], Some(index), now, into);
        }
    }
}
