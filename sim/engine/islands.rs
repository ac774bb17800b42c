//! The scheduler for handovers that come too close for batches.
//!
//! A calendar of a whole fleet finds none of a message's stations in the cache. But a fleet mostly
//! falls into small **islands**, which no channel or processor joins to any other station. An island
//! lags behind until a handover or a barrier needs it, and then runs by itself. All other stations
//! are the **mainland**, whose one calendar follows the handovers and never lags. **Collectors**, such
//! as a sink that all devices feed, act on nothing else. So they join nothing, and wait for a barrier.

use std::collections::BTreeMap;

use super::calendar::{Calendar, Watched};
use super::network::Network;
use super::wiring::{Feed, Wiring};
use crate::model::Time;

/// A larger island joins the mainland, since each of its handovers would visit all its stations.
const LARGEST: usize = if cfg!(test) { 8 } else { 256 };

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ground {
    Island,
    Mainland,
    Collector,
}

#[derive(Debug)]
pub struct Islands {
    /// By channel.
    readers: Vec<Option<usize>>,
    /// By clock, the other stations of a shared processor.
    sharers: BTreeMap<usize, Vec<usize>>,
    collectors: Vec<usize>,
    /// By station: where it is, and the last round in which it was found.
    grounds: Vec<Ground>,
    found_in: Vec<usize>,
    round: usize,
    mainland: (Calendar, Watched),
    /// Shared by the islands' calendars, which are numbered.
    watched: Watched,
    calendars: usize,
}

impl Islands {
    /// Of a network without tasks.
    pub fn new(network: &Network, wiring: &Wiring) -> Self {
        let (most_stations, collects) = (wiring.most_stations(), wiring.collectors(network));
        let collectors = Vec::from_iter((0..collects.len()).filter(|&vertex| collects[vertex]));
        let mut grounds = vec![Ground::Island; most_stations];
        collectors.iter().for_each(|&vertex| grounds[vertex] = Ground::Collector);
        let mut islands = Self {
            readers: vec![None; network.channels.len()],
            sharers: BTreeMap::new(),
            collectors,
            grounds,
            found_in: vec![0; most_stations],
            round: 0,
            mainland: Calendar::with_room(network, most_stations),
            watched: Watched::default(),
            calendars: 0,
        };
        for (index, station) in network.stations.iter().enumerate() {
            station.inputs.iter().for_each(|input| islands.readers[input.channel] = Some(index));
            if station.clock != index {
                islands.sharers.entry(station.clock).or_default().push(index);
            }
        }
        islands
    }

    /// Takes in any change but one of the wiring.
    pub fn refresh(&mut self, network: &Network) {
        self.mainland.0.look_at_all(network);
    }

    /// Lets everything before `until` happen on the mainland, and on the islands of these stations.
    pub fn run(
        &mut self,
        network: &mut Network,
        stations: impl Iterator<Item = usize>,
        until: Time,
    ) {
        self.round += 1;
        for station in stations {
            let mut island = self.find(network, station);
            if island.len() > LARGEST {
                self.annex(network, &island);
            } else if !island.is_empty() {
                island.sort_unstable();
                self.run_alone(network, &island, until);
            }
        }
        let (calendar, watched) = &mut self.mainland;
        calendar.go_on(0, network, watched, until);
    }

    /// Lets everything before `until` happen.
    pub fn run_all(&mut self, network: &mut Network, until: Time) {
        self.run(network, 0..network.stations.len(), until);
        self.run_alone(network, &self.collectors.clone(), until);
    }

    fn run_alone(&mut self, network: &mut Network, stations: &[usize], until: Time) {
        self.calendars += 1;
        let mut calendar = Calendar::new(self.calendars, network, stations, &mut self.watched);
        calendar.run(self.calendars, network, &self.watched, until);
    }

    /// Takes in a handover. What it has joined to the mainland becomes a part of that.
    pub fn follow(&mut self, feeds: &[Feed], network: &Network) {
        self.readers.resize(network.channels.len(), None);
        for &Feed { channel, reader, .. } in feeds {
            self.readers[channel] = reader;
            let reader = reader.filter(|&at| self.grounds[at] == Ground::Mainland);
            self.mainland.0.follow(channel, reader, network, &mut self.mainland.1);
        }
        self.round += 1;
        for &Feed { writer, reader, .. } in feeds {
            let reader = reader.unwrap_or(writer);
            let joined = match [writer, reader].map(|end| self.grounds[end]) {
                [Ground::Island, Ground::Mainland] => writer,
                [Ground::Mainland, Ground::Island] => reader,
                _ => continue,
            };
            let island = self.find(network, joined);
            self.annex(network, &island);
        }
    }

    /// A station's island, unless that has been found in this round.
    fn find(&mut self, network: &Network, start: usize) -> Vec<usize> {
        let (mut island, mut next) = (Vec::new(), 0);
        let mut reach = |station: usize, island: &mut Vec<_>| {
            if self.grounds[station] == Ground::Island && self.found_in[station] != self.round {
                self.found_in[station] = self.round;
                island.push(station);
            }
        };
        reach(start, &mut island);
        while let Some(&index) = island.get(next) {
            let station = &network.stations[index];
            let before = station.inputs.iter().map(|input| input.from);
            let after = station.outputs.iter().filter_map(|&channel| self.readers[channel]);
            let beside = self.sharers.get(&index).into_iter().flatten().copied();
            let neighbours = before.chain(after).chain(beside).chain([station.clock]);
            neighbours.for_each(|neighbour| reach(neighbour, &mut island));
            next += 1;
        }
        island
    }

    fn annex(&mut self, network: &Network, island: &[usize]) {
        let (calendar, watched) = &mut self.mainland;
        for &station in island {
            self.grounds[station] = Ground::Mainland;
            calendar.follow_clock(network.stations[station].clock, network);
            for input in &network.stations[station].inputs {
                calendar.follow(input.channel, Some(station), network, watched);
            }
        }
    }
}
