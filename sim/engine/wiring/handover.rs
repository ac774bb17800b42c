//! Lays anew the streams of devices that have roamed, at a cost that does not grow with the rest.

use super::Wiring;
use crate::engine::network::Network;
use crate::model::{NodeId, StreamId, Time, Topology};

/// A channel whose contents may have changed, and the station that now reads it, if any.
pub type Feed = (usize, Option<usize>);

impl Wiring {
    /// Notes the streams that lead to or from each device.
    pub(super) fn list_device_streams(&mut self, topology: &Topology) {
        let (app, coverage) = (&self.instance.application, topology.coverage());
        self.device_streams = vec![Vec::new(); coverage.devices.len()];
        for id in app.streams().filter(|_| !coverage.devices.is_empty()) {
            let ends = [app.stream(id).from, app.stream(id).to].map(|v| self.placement.node(v));
            for device in ends.into_iter().filter_map(|node| coverage.device(node)) {
                self.device_streams[device].extend((ends[0] != ends[1]).then_some(id.index()));
            }
        }
    }

    /// The streams of these devices that are not as they should be.
    pub fn displaced(&self, devices: &[usize], topology: &Topology) -> Vec<usize> {
        let streams = devices.iter().flat_map(|&device| &self.device_streams[device]).copied();
        let mut streams = Vec::from_iter(streams);
        streams.sort_unstable();
        streams.dedup();
        streams.retain(|&index| self.wanted(index, topology) != self.connections[index].state);
        streams
    }

    /// Does for these streams what a rewiring would, in a steady run without tasks. It adds to the
    /// stations' inputs and outputs, and leaves it to [`Self::tidy`] to take the old ones out.
    pub fn hand_over(
        &mut self,
        streams: &[usize],
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) -> Vec<Feed> {
        let (mut feeds, mut released) = (Vec::new(), 0);
        for &index in streams {
            if self.closed.remove(&index) {
                self.sweep_stream(index, network);
                released += network.channels[index].len();
            }
            let before = Vec::from_iter(self.feeds(index, network));
            if let [.., (_, Some(last_link)), (end, _)] = before[..]
                && self.has_own_end(index, network)
            {
                network.stations[last_link].outputs.retain(|&channel| channel != end);
            }
            feeds.extend(before.into_iter().chain([(index, None)]));
            self.switch(index, self.wanted(index, topology), network, topology, now);
            feeds.extend(self.feeds(index, network));
            match self.route_use(index) {
                Some(way) => self.join_passage(way, network, topology, now),
                None => _ = self.closed.insert(index),
            }
        }
        network.capacity = network.capacity.max(network.max_backlog + released);
        let mut firsts = Vec::from_iter(streams.iter().filter_map(|&at| self.first_of_nearest(at)));
        firsts.dedup();
        firsts.into_iter().for_each(|first| self.choose_nearest(first, network, topology));
        self.is_untidy |= !streams.is_empty();
        feeds
    }

    /// Leaves each station with the inputs and outputs that it has now, as a new driver needs.
    pub fn tidy(&mut self, network: &mut Network, topology: &Topology, now: Time) {
        if self.is_untidy {
            self.join_stations(network, topology, now);
        }
    }

    /// Each channel on an open stream's way, with its station.
    fn feeds(&self, index: usize, network: &Network) -> impl Iterator<Item = Feed> {
        let connection = &self.connections[index];
        let (route, receiver) = (connection.state.route(), connection.receiver());
        let links = route.into_iter().flatten().map(|hop| self.link_stations[hop]);
        let stations = links.chain(route.and(receiver).map(|receiver| receiver.index()));
        let onward = network.legs.iter().skip(connection.first_leg).map(|leg| leg.channel);
        [index].into_iter().chain(onward).zip(stations.map(Some))
    }

    /// Of the streams from one sender to a `nearest` operator's replicas, the first.
    fn first_of_nearest(&self, index: usize) -> Option<StreamId> {
        let app = &self.instance.application;
        let to = app.stream(StreamId::new(index)).to;
        app.goes_to_nearest(to).then(|| StreamId::new(index - app.logical().number(to)))
    }

    /// Whether a device at either end keeps what would go between two nodes waiting.
    pub(super) fn is_out_of_touch(ends: [NodeId; 2], topology: &Topology) -> bool {
        ends[0] != ends[1]
            && ends.into_iter().all(|end| topology.node(end).up)
            && ends.into_iter().any(|end| topology.is_offline(end))
    }
}
