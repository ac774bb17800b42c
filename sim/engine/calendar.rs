//! The textbook scheduler: take the earliest event, let it happen, repeat.
//!
//! At one instant, births and departures come before arrivals, and arrivals go by input. No
//! service takes zero time, so nothing that an arrival causes happens at that same instant.

use super::event_queue::EventQueue;
use super::network::{Filled, Network};
use crate::model::Time;

#[derive(Clone, Copy, Debug)]
enum CalendarEvent {
    /// A migrating operator reaches the end of this channel: the caller has work to do.
    Stop {
        channel: usize,
    },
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
    pub fn new(
        id: usize,
        network: &Network,
        stations: &[usize],
        stops: &[usize],
        watched: &mut Watched,
    ) -> Self {
        let mut events: Vec<_> =
            stops.iter().map(|&channel| CalendarEvent::Stop { channel }).collect();
        let clocks: Vec<_> =
            stations.iter().copied().filter(|&s| network.stations[s].clock == s).collect();
        events.extend(clocks.iter().map(|&clock| CalendarEvent::Departure { clock }));
        for &station in stations {
            let clock = network.stations[station].clock;
            let departure = stops.len() + clocks.partition_point(|&other| other < clock);
            let channels = network.stations[station].inputs.iter().map(|input| input.channel);
            events.extend(channels.map(|channel| CalendarEvent::Arrival {
                channel,
                station,
                departure,
            }));
        }
        watched.0.resize(network.channels.len(), None);
        for (index, event) in events.iter().enumerate() {
            if let CalendarEvent::Stop { channel } | CalendarEvent::Arrival { channel, .. } = *event
            {
                watched.0[channel] = Some((id, index));
            }
        }
        Self { list: EventQueue::new(events.len()), events }
    }

    /// Lets everything before `until` happen, or before the first stop. Gives the time reached.
    pub fn run(
        &mut self,
        id: usize,
        network: &mut Network,
        watched: &Watched,
        until: Time,
    ) -> Time {
        for index in 0..self.events.len() {
            let time = match self.events[index] {
                CalendarEvent::Departure { clock } => network.stations[clock].due,
                CalendarEvent::Stop { channel } | CalendarEvent::Arrival { channel, .. } => {
                    network.channels[channel].next_time()
                }
            };
            self.list.set(index, time);
        }
        loop {
            let (now, index) = self.list.first();
            if now >= until {
                return until;
            }
            match self.events[index] {
                CalendarEvent::Stop { .. } => return now,
                CalendarEvent::Departure { clock } => {
                    let filled = network.depart(clock);
                    self.list.set(index, network.stations[clock].due);
                    let channels = match &filled {
                        Filled::Channel(channel) => std::slice::from_ref(channel),
                        Filled::OutputsOf(station) => &network.stations[*station].outputs,
                    };
                    for &channel in channels {
                        if let Some((_, arrival)) = watched.0[channel].filter(|&(by, _)| by == id) {
                            self.list.set(arrival, network.channels[channel].next_time());
                        }
                    }
                }
                CalendarEvent::Arrival { channel, station, departure } => {
                    let message = network.channels[channel].take(1)[0];
                    network.arrive(station, message);
                    self.list.set(index, network.channels[channel].next_time());
                    self.list.set(departure, network.stations[network.stations[station].clock].due);
                }
            }
        }
    }
}
