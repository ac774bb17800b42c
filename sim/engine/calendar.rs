//! The textbook scheduler: take the earliest event, let it happen, repeat.
//!
//! At one instant, births and departures come before arrivals, and arrivals go by input. No
//! service takes zero time, so nothing that an arrival causes happens at that same instant.

use super::event_queue::EventQueue;
use super::network::Network;
use crate::model::Time;

#[derive(Clone, Copy, Debug)]
enum CalendarEvent {
    Departure {
        clock: usize,
    },
    /// `departure` is the event of the station's clock, which an arrival may bring forward.
    Arrival {
        channel: usize,
        station: usize,
        departure: usize,
    },
}

/// The next event of each clock and each channel of some stations.
#[derive(Debug)]
pub struct Calendar {
    /// In the order in which they happen when they are simultaneous.
    events: Vec<CalendarEvent>,
    list: EventQueue,
}

/// For each channel that a calendar watches, which of its events that is.
#[derive(Debug, Default)]
pub struct Watched(Vec<Option<(usize, usize)>>);

impl Calendar {
    /// The calendar numbered `id` for `stations`, which are in rising order and include each
    /// other's clocks. No two calendars that share `watched` have a station in common.
    pub fn new(id: usize, network: &Network, stations: &[usize], watched: &mut Watched) -> Self {
        let clocks: Vec<_> =
            stations.iter().copied().filter(|&s| network.stations[s].clock == s).collect();
        let mut events =
            Vec::from_iter(clocks.iter().map(|&clock| CalendarEvent::Departure { clock }));
        for &station in stations {
            let clock = network.stations[station].clock;
            let departure = clocks.partition_point(|&other| other < clock);
            let channels = network.stations[station].inputs.iter().map(|input| input.channel);
            events.extend(channels.map(|channel| CalendarEvent::Arrival {
                channel,
                station,
                departure,
            }));
        }
        watched.0.resize(network.channels.len(), None);
        for (index, event) in events.iter().enumerate() {
            if let CalendarEvent::Arrival { channel, .. } = *event {
                watched.0[channel] = Some((id, index));
            }
        }
        Self { list: EventQueue::new(events.len()), events }
    }

    /// Lets everything before `until` happen.
    pub fn run(&mut self, id: usize, network: &mut Network, watched: &Watched, until: Time) {
        for index in 0..self.events.len() {
            let time = match self.events[index] {
                CalendarEvent::Departure { clock } => network.stations[clock].due,
                CalendarEvent::Arrival { channel, .. } => network.channels[channel].next_time(),
            };
            self.list.set(index, time);
        }
        loop {
            let (now, index) = self.list.first();
            if now >= until {
                return;
            }
            match self.events[index] {
                CalendarEvent::Departure { clock } => {
                    // Most often the clock falls idle, and the arrival can have its place in the list.
                    self.list.set(index, Time::NEVER);
                    network.depart(clock, |channel, time| {
                        if let Some((_, arrival)) = watched.0[channel].filter(|&(by, _)| by == id) {
                            self.list.set(arrival, time);
                        }
                    });
                    self.list.set(index, network.stations[clock].due);
                }
                CalendarEvent::Arrival { channel, station, departure } => {
                    let message = network.channels[channel].pop();
                    network.arrive(station, message);
                    self.list.set(index, network.channels[channel].next_time());
                    self.list.set(departure, network.stations[network.stations[station].clock].due);
                }
            }
        }
    }
}
