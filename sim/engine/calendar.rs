//! The textbook scheduler: take the earliest event, let it happen, repeat.
//!
//! At one instant, timers come first, then births and departures, then flushes, and last arrivals,
//! which go by input. No service or send takes zero time, so nothing that an arrival causes happens at that same instant.

use super::event_queue::EventQueue;
use super::network::Network;
use super::tasks::Alarm;
use crate::model::Time;

#[derive(Clone, Copy, Debug)]
enum CalendarEvent {
    Timer {
        task: usize,
    },
    Flush {
        stream: usize,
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
    /// Kept for a station or a channel that a handover may bring into use.
    Vacant,
}

/// The next event of each clock and each channel of some stations.
#[derive(Debug)]
pub struct Calendar {
    /// In the order in which they happen when they are simultaneous.
    events: Vec<CalendarEvent>,
    list: EventQueue,
    /// Whether any of its stations [needs the general methods](Network::is_general).
    is_general: bool,
}

/// The calendar and the event of each channel that one watches, and the event of each other alarm.
#[derive(Debug, Default)]
pub struct Watched {
    channels: Vec<Option<(usize, usize)>>,
    clocks: Vec<usize>,
    timers: Vec<usize>,
    flushes: Vec<usize>,
}

impl Watched {
    #[inline(always)]
    fn channel(&self, channel: usize, calendar: usize) -> Option<usize> {
        self.channels[channel].filter(|&(by, _)| by == calendar).map(|(_, event)| event)
    }
}

impl Calendar {
    /// The calendar numbered `id` for `stations`, which are in rising order and include each
    /// other's clocks and the tasks that they can hold up. No two calendars that share `watched`
    /// have a station in common.
    pub fn new(id: usize, network: &Network, stations: &[usize], watched: &mut Watched) -> Self {
        let tasks = stations.iter().copied().filter(|&s| network.stations[s].is_task);
        let mut events = Vec::from_iter(tasks.map(|task| CalendarEvent::Timer { task }));
        watched.clocks.resize(network.stations.len(), 0);
        for &clock in stations.iter().filter(|&&s| network.stations[s].clock == s) {
            watched.clocks[clock] = events.len();
            events.push(CalendarEvent::Departure { clock });
        }
        for &station in stations {
            let streams = network.tasks.vertices.get(station).map_or(&[][..], |task| &task.outputs);
            let buffered =
                streams.iter().filter(|&&at| network.tasks.streams[at].buffers().is_some());
            events.extend(buffered.map(|&stream| CalendarEvent::Flush { stream }));
        }
        for &station in stations {
            let departure = watched.clocks[network.stations[station].clock];
            let channels = network.stations[station].inputs.iter().map(|input| input.channel);
            events.extend(channels.map(|channel| CalendarEvent::Arrival {
                channel,
                station,
                departure,
            }));
        }
        watched.channels.resize(network.channels.len(), None);
        watched.timers.resize(network.tasks.vertices.len(), 0);
        watched.flushes.resize(network.tasks.streams.len(), 0);
        for (index, event) in events.iter().enumerate() {
            match *event {
                CalendarEvent::Timer { task } => watched.timers[task] = index,
                CalendarEvent::Flush { stream } => watched.flushes[stream] = index,
                CalendarEvent::Arrival { channel, .. } => {
                    watched.channels[channel] = Some((id, index))
                }
                CalendarEvent::Departure { .. } | CalendarEvent::Vacant => {}
            }
        }
        let is_general = stations.iter().any(|&station| network.is_general(station));
        Self { list: EventQueue::new(events.len()), events, is_general }
    }

    /// An empty calendar numbered 0 for a network without tasks, which is told what to
    /// [follow](Self::follow). Its events are so many `clocks`, and then the channels by index: without
    /// tasks, simultaneous arrivals at different stations do not affect each other.
    pub fn with_room(network: &Network, clocks: usize) -> (Self, Watched) {
        let (events, is_general) = (vec![CalendarEvent::Vacant; clocks], network.sizes_vary);
        let channels = vec![None; network.channels.len()];
        let watched = Watched { channels, clocks: Vec::from_iter(0..clocks), ..Watched::default() };
        (Self { list: EventQueue::new(clocks), events, is_general }, watched)
    }

    /// Takes in that a channel now leads to this station or to none, and that either has changed.
    pub fn follow(
        &mut self,
        channel: usize,
        station: Option<usize>,
        network: &Network,
        watched: &mut Watched,
    ) {
        let arrival = watched.clocks.len() + channel;
        self.events.resize(watched.clocks.len() + network.channels.len(), CalendarEvent::Vacant);
        self.list.make_room(self.events.len());
        watched.channels.resize(network.channels.len(), None);
        watched.channels[channel] = station.map(|_| (0, arrival));
        self.events[arrival] = CalendarEvent::Vacant;
        if let Some(station) = station {
            let departure = network.stations[station].clock;
            self.events[arrival] = CalendarEvent::Arrival { channel, station, departure };
            self.follow_clock(departure, network);
        }
        self.look_at(arrival, network);
    }

    pub fn follow_clock(&mut self, clock: usize, network: &Network) {
        self.events[clock] = CalendarEvent::Departure { clock };
        self.look_at(clock, network);
    }

    /// Lets everything before `until` happen.
    pub fn run(&mut self, id: usize, network: &mut Network, watched: &Watched, until: Time) {
        self.look_at_all(network);
        self.go_on(id, network, watched, until);
    }

    pub fn look_at_all(&mut self, network: &Network) {
        (0..self.events.len()).for_each(|index| self.look_at(index, network));
    }

    /// As [`Self::run`], when it has seen every change to the network.
    pub fn go_on(&mut self, id: usize, network: &mut Network, watched: &Watched, until: Time) {
        match self.is_general {
            true => self.run_as::<true>(id, network, watched, until),
            false => self.run_as::<false>(id, network, watched, until),
        }
    }

    #[inline(always)]
    fn look_at(&mut self, index: usize, network: &Network) {
        let time = match self.events[index] {
            CalendarEvent::Timer { task } => network.tasks.vertices[task].timer(),
            CalendarEvent::Departure { clock } => network.stations[clock].due,
            CalendarEvent::Flush { stream } => network.tasks.streams[stream].flush_due(),
            CalendarEvent::Arrival { channel, .. } => network.channels[channel].next_time(),
            CalendarEvent::Vacant => Time::NEVER,
        };
        self.list.set(index, time);
    }

    #[inline(never)]
    fn run_as<const GENERAL: bool>(
        &mut self,
        id: usize,
        network: &mut Network,
        watched: &Watched,
        until: Time,
    ) {
        loop {
            let (now, index) = self.list.first();
            if now >= until {
                return;
            }
            match self.events[index] {
                CalendarEvent::Departure { clock } => {
                    // Most often the clock falls idle, and the arrival can have its place in the list.
                    self.list.set(index, Time::NEVER);
                    network.depart::<GENERAL>(clock, |channel, time| {
                        if let Some(arrival) = watched.channel(channel, id) {
                            self.list.set(arrival, time);
                        }
                    });
                    self.list.set(index, network.stations[clock].due);
                }
                CalendarEvent::Arrival { channel, station, departure } => {
                    let message = network.channels[channel].pop();
                    network.arrive::<GENERAL>(station, message);
                    self.list.set(index, network.channels[channel].next_time());
                    let at = &network.stations[station];
                    // A task that starts a service sets off an alarm.
                    if !(GENERAL && at.is_task) {
                        self.list.set(departure, network.stations[at.clock].due);
                    }
                }
                CalendarEvent::Timer { task } if GENERAL => {
                    network.ring(task, now);
                    self.list.set(index, network.tasks.vertices[task].timer());
                }
                CalendarEvent::Flush { stream } if GENERAL => {
                    network.flush(stream, now);
                    self.list.set(index, network.tasks.streams[stream].flush_due());
                }
                _ => {}
            }
            while GENERAL && let Some(alarm) = network.tasks.alarms.pop() {
                let (event, time) = match alarm {
                    Alarm::Timer(at) => (watched.timers[at], network.tasks.vertices[at].timer()),
                    Alarm::Clock(at) => (watched.clocks[at], network.stations[at].due),
                    Alarm::Flush(at) => {
                        (watched.flushes[at], network.tasks.streams[at].flush_due())
                    }
                    Alarm::Channel(at) => match watched.channel(at, id) {
                        Some(arrival) => (arrival, network.channels[at].next_time()),
                        None => continue,
                    },
                };
                self.list.set(event, time);
            }
        }
    }
}
