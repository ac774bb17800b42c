//! Lays anew the streams of devices that have roamed, at a cost that does not grow with the rest.

use super::Wiring;
use crate::engine::network::Network;
use crate::model::{NodeId, StreamId, Time, Topology, VertexId};

/// A channel whose contents or ends may have changed, and the stations at those.
#[derive(Clone, Copy, Debug)]
pub struct Feed {
    pub channel: usize,
    pub writer: usize,
    pub reader: Option<usize>,
}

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

    /// By vertex, whether it only collects: it merges streams or follows one that does, and nothing
    /// that comes of it leaves its node, or shares a processor with anything else.
    pub fn collectors(&self, network: &Network) -> Vec<bool> {
        let (app, node) = (&self.instance.application, |vertex| self.placement.node(vertex));
        let mut collects = vec![false; app.vertices().len()];
        for &vertex in app.order().iter().rev() {
            let station = &network.stations[vertex.index()];
            collects[vertex.index()] = network.stations[station.clock].processor.is_none()
                && app
                    .downstream(vertex)
                    .all(|next| collects[next.index()] && node(next) == node(vertex));
        }
        for &vertex in app.order() {
            let follows = app.upstream(vertex).any(|sender| collects[sender.index()]);
            collects[vertex.index()] &= follows || app.inputs(vertex).len() > 1;
        }
        collects
    }

    /// The senders of these streams, from which all that they cross can be reached.
    pub fn senders(&self, streams: &[usize]) -> impl Iterator<Item = usize> {
        streams.iter().map(|&index| self.connections[index].sender.index())
    }

    /// What queues must have room for, so that they drop none of what these streams hold.
    pub fn room_for(&self, streams: &[usize], network: &Network) -> usize {
        let held = streams.iter().filter(|index| self.closed.contains(index));
        let held = held.map(|&index| network.channels[index].len().min(network.max_backlog));
        held.fold(network.max_backlog, usize::saturating_add)
    }

    /// Does for these streams what a rewiring would, in a steady run without tasks. Links keep their
    /// old legs and idle channels until [`Self::tidy`].
    pub fn hand_over(
        &mut self,
        streams: &[usize],
        network: &mut Network,
        topology: &Topology,
        now: Time,
    ) -> Vec<Feed> {
        let mut feeds = Vec::new();
        for &index in streams {
            if self.closed.remove(&index) {
                self.sweep_stream(index, network);
            }
            for feed in self.feeds(index, network) {
                feeds.push(feed);
                let is_last =
                    feed.reader == self.connections[index].receiver().map(VertexId::index);
                if feed.channel == index || is_last && self.has_own_end(index, network) {
                    feeds.push(feed.detach(network));
                }
            }
            self.switch(index, self.wanted(index, topology), network, topology, now);
            match self.route_use(index) {
                Some(way) => self.join_passage(way, network, topology, now),
                None => _ = self.closed.insert(index),
            }
            feeds.extend(
                self.feeds(index, network).into_iter().inspect(|feed| feed.sort_in(network)),
            );
        }
        let mut firsts = Vec::from_iter(streams.iter().filter_map(|&at| self.first_of_nearest(at)));
        firsts.dedup();
        firsts.into_iter().for_each(|first| self.choose_nearest(first, network, topology));
        self.is_untidy |= !streams.is_empty();
        feeds
    }

    /// Leaves each station with just the inputs, outputs and legs that it has now.
    pub fn tidy(&mut self, network: &mut Network, topology: &Topology, now: Time) {
        if self.is_untidy {
            self.join_stations(network, topology, now);
        }
    }

    /// The channels on a stream's way, if it is open.
    fn feeds(&self, index: usize, network: &Network) -> Vec<Feed> {
        let connection = &self.connections[index];
        let Some((route, receiver)) = connection.state.route().zip(connection.receiver()) else {
            return Vec::new();
        };
        let readers = route.iter().map(|hop| self.link_stations[hop]).chain([receiver.index()]);
        let onward = network.legs[connection.first_leg..].iter().map(|leg| leg.channel);
        let mut writer = connection.sender.index();
        let feed = |(channel, reader)| Feed {
            channel,
            writer: std::mem::replace(&mut writer, reader),
            reader: Some(reader),
        };
        [index].into_iter().chain(onward).zip(readers).map(feed).collect()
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

impl Feed {
    fn detach(self, Network { stations, .. }: &mut Network) -> Self {
        stations[self.writer].outputs.retain(|&channel| channel != self.channel);
        if let Some(reader) = self.reader {
            stations[reader].inputs.retain(|input| input.channel != self.channel);
        }
        Self { reader: None, ..self }
    }

    /// Its stations have it last in their lists, which are otherwise in order.
    fn sort_in(&self, Network { stations, .. }: &mut Network) {
        sort_in_last(&mut stations[self.writer].outputs, |&channel| channel);
        if let Some(reader) = self.reader {
            sort_in_last(&mut stations[reader].inputs, |input| input.channel);
        }
    }
}

fn sort_in_last<T>(list: &mut Vec<T>, key: fn(&T) -> usize) {
    let Some(last) = list.pop() else { return };
    match list.binary_search_by_key(&key(&last), key) {
        Ok(at) => list[at] = last,
        Err(at) => list.insert(at, last),
    }
}
