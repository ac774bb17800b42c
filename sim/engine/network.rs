//! The queueing network: stations joined by channels, and what each station does with a message.
//!
//! A station is a vertex or one direction of a link. A channel holds, in order of time, the
//! messages on their way from one station to the next.

use super::Settings;
use super::catch_up::CatchUp;
use super::emitter::Emitter;
use super::fifo::Fifo;
use super::keys::Keys;
use super::lindley::Scans;
use super::merge::{ChannelPrefix, Merger};
use super::message::Message;
use super::outlet::Outlet;
use super::picks::{Picks, ShortLegs};
use super::processor::Processor;
use super::queue::Queue;
use super::recorder::Recorder;
use super::services::Services;
use super::size_factor::Surplus;
use super::tasks::Tasks;
use crate::model::{Hop, Instance, Role, Seed, Time, WhenFull};

/// One hop of one route. A route's legs are numbered in a row, and a last one marks its end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leg {
    /// The mean time to get a message onto this link.
    pub mean: Time,
    /// Where a message goes from here.
    pub channel: usize,
    /// Messages sent over it so far, and by how much their sizes pass the mean.
    pub sent: u64,
    pub surplus: Surplus,
    /// The stream or migration that it serves.
    pub connection: usize,
    /// The vertex at the end of its route.
    pub receiver: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub channel: usize,
    /// The station that fills the channel, and the least time from its departures to here.
    pub from: usize,
    pub delay: Time,
}

#[derive(Debug)]
pub enum StationKind {
    Source {
        source: Emitter,
        outlet: Outlet,
    },
    Operator {
        queue: Queue,
        mean: Time,
        outlet: Outlet,
    },
    /// `legs` are those of the routes that use it.
    Link {
        queue: Queue,
        hop: Hop,
        latency: Time,
        legs: Vec<u32>,
    },
    Sink,
}

#[derive(Debug)]
pub struct Station {
    pub kind: StationKind,
    /// Simultaneous arrivals are taken in this order.
    pub inputs: Vec<Input>,
    /// The channels that it fills.
    pub outputs: Vec<usize>,
    /// The time of its next birth or departure.
    pub due: Time,
    /// The station that keeps `due` for this one: itself, or the first on its shared node.
    pub clock: usize,
    /// Held by the clock of a node whose operators outnumber its cores.
    pub processor: Option<Processor>,
    /// Whether the vertex is one of the [`Tasks`].
    pub is_task: bool,
}

impl Station {
    pub fn new(kind: StationKind, index: usize) -> Self {
        let (inputs, outputs) = Default::default();
        Self {
            kind,
            inputs,
            outputs,
            due: Time::NEVER,
            clock: index,
            processor: None,
            is_task: false,
        }
    }

    #[inline]
    pub fn queue(&self) -> Option<&Queue> {
        match &self.kind {
            StationKind::Operator { queue, .. } | StationKind::Link { queue, .. } => Some(queue),
            _ => None,
        }
    }

    #[inline]
    pub fn queue_mut(&mut self) -> Option<&mut Queue> {
        match &mut self.kind {
            StationKind::Operator { queue, .. } | StationKind::Link { queue, .. } => Some(queue),
            _ => None,
        }
    }

    /// How many messages a source has emitted.
    pub fn born(&self) -> u64 {
        match &self.kind {
            StationKind::Source { source, .. } => source.born,
            _ => 0,
        }
    }

    pub fn outlet(&self) -> Option<&Outlet> {
        match &self.kind {
            StationKind::Source { outlet, .. } | StationKind::Operator { outlet, .. } => {
                Some(outlet)
            }
            _ => None,
        }
    }

    pub fn outlet_mut(&mut self) -> Option<&mut Outlet> {
        match &mut self.kind {
            StationKind::Source { outlet, .. } | StationKind::Operator { outlet, .. } => {
                Some(outlet)
            }
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Network {
    /// The vertices by index, then the link directions as routes first use them.
    pub stations: Vec<Station>,
    pub channels: Vec<Fifo>,
    pub legs: Vec<Leg>,
    pub recorder: Recorder,
    pub max_backlog: usize,
    /// What a queue holds: `max_backlog`, plus the most that migrations have ever held at once.
    pub capacity: usize,
    pub tasks: Tasks,
    /// Whether the messages of one stream can differ in size.
    pub sizes_vary: bool,
    pub keys: Option<Keys>,
    pub catch_up: CatchUp,
    pub scratch: Scratch,
}

/// The vertex that a message at a station's queue is bound for.
#[inline]
pub fn bound_for(station: usize, recorder: &Recorder, legs: &[Leg], message: Message) -> usize {
    if station < recorder.arrived.len() { station } else { legs[message.tag.leg()].receiver }
}

/// Buffers between the steps of a batch, shared by all stations so that they stay in the cache.
#[derive(Debug, Default)]
pub struct Scratch {
    pub born: Fifo,
    pub arrivals: Fifo,
    pub merger: Merger,
    pub services: Services,
    pub scans: Box<Scans>,
    pub prefixes: Vec<ChannelPrefix>,
    pub picks: Picks,
    pub short_legs: ShortLegs,
    pub selected: Fifo,
}

impl Network {
    /// The stations of the vertices, not yet joined. The instance has every spare running.
    pub fn new(instance: &Instance, settings: &Settings, seed: Seed) -> Self {
        let app = &instance.application;
        let recorder = Recorder::new(app, settings);
        let keys = Keys::new(app, &recorder.paths, seed);
        let (tasks, are_tasks) =
            Tasks::new(instance, &recorder, keys.as_ref(), settings.max_backlog, seed);
        let horizon = Time::from(settings.horizon()) + recorder.bin_width;
        let stations = app.vertices().map(|vertex| {
            let own = seed.named("vertex").named(app.seed_name(vertex));
            let outlet = Outlet::new(app, vertex, (&recorder.paths, keys.as_ref()), seed);
            let kind = match app.role(vertex) {
                Role::Source(source) => StationKind::Source {
                    source: Emitter::new(source, recorder.paths.start(vertex), horizon, own),
                    outlet,
                },
                Role::Operator(operator) => {
                    let mut queue = Queue::new(operator.service, own);
                    queue.room = operator.room(WhenFull::Drop).map(|room| room as usize);
                    StationKind::Operator { queue, mean: Time::ZERO, outlet }
                }
                Role::Sink(_) => StationKind::Sink,
            };
            Station { is_task: are_tasks[vertex.index()], ..Station::new(kind, vertex.index()) }
        });
        Self {
            stations: stations.collect(),
            channels: Vec::new(),
            legs: Vec::new(),
            recorder,
            max_backlog: settings.max_backlog,
            capacity: settings.max_backlog,
            tasks,
            sizes_vary: app.sources().filter_map(|v| app.source(v)).any(|own| own.size_cv > 0.0),
            keys,
            catch_up: CatchUp::default(),
            scratch: Scratch::default(),
        }
    }

    /// Whether a station must go event by event, by the `GENERAL` forms of the methods here. The
    /// others leave out tasks, credits and sizes, which spares plain queues from asking.
    pub fn is_general(&self, station: usize) -> bool {
        let Station { kind, is_task, .. } = &self.stations[station];
        let links_too = self.sizes_vary || self.tasks.is_protected;
        *is_task || links_too && matches!(kind, StationKind::Link { .. })
    }

    /// A message reaches a station, at the message's time.
    #[inline(always)]
    pub fn arrive<const GENERAL: bool>(&mut self, station: usize, message: Message) {
        if GENERAL && self.stations[station].is_task {
            return self.arrive_at_task(station, message);
        }
        if GENERAL
            && message.is_credit()
            && let StationKind::Link { queue, latency, .. } = &self.stations[station].kind
            && queue.line.is_empty()
        {
            // It has no size, so an idle link spares it the event of a departure.
            let leg = &mut self.legs[message.tag.leg()];
            leg.sent += 1;
            let channel = leg.channel;
            return self.put(channel, message.onward(*latency + Time::TICK));
        }
        let Some(queue) = self.stations[station].queue_mut() else {
            return self.recorder.deliver_one(station, message);
        };
        if queue.line.len() >= queue.bound(self.capacity)
            && !message.is_internal()
            && !(GENERAL && self.tasks.is_backpressured(self.legs[message.tag.leg()].connection))
        {
            queue.totals.dropped += 1;
            return self
                .recorder
                .drop(bound_for(station, &self.recorder, &self.legs, message), [message]);
        }
        queue.line.push(message);
        if queue.line.len() == 1 {
            self.begin::<GENERAL>(station, message.time);
        }
    }

    /// Begins to serve the first message of a station that is not serving.
    #[inline(always)]
    pub fn begin<const GENERAL: bool>(&mut self, station: usize, now: Time) {
        let work = match &mut self.stations[station].kind {
            StationKind::Operator { queue, mean, .. } => {
                (!queue.line.is_empty()).then(|| queue.begin(*mean))
            }
            StationKind::Link { queue, .. } => queue.line.first_tag().map(|tag| {
                let mean = self.legs[tag.leg()].mean;
                queue.begin(if GENERAL { tag.scale().of(mean) } else { mean })
            }),
            _ => None,
        };
        if let Some(work) = work {
            self.schedule(station, work, now);
        }
    }

    #[inline(always)]
    pub fn schedule(&mut self, station: usize, work: Time, now: Time) {
        let clock = self.stations[station].clock;
        let clock = &mut self.stations[clock];
        clock.due = match &mut clock.processor {
            None => now + work,
            Some(processor) => {
                processor.begin(station, work, now);
                processor.due()
            }
        };
    }

    /// The birth or departure that is due on a clock happens. `filled` hears of each channel that
    /// was empty and now is not, and of the time of its message.
    #[inline(always)]
    pub fn depart<const GENERAL: bool>(
        &mut self,
        clock: usize,
        mut filled: impl FnMut(usize, Time),
    ) {
        let Station { due, processor, .. } = &mut self.stations[clock];
        let now = std::mem::replace(due, Time::NEVER);
        let mut station = clock;
        if let Some(processor) = processor {
            station = processor.finish(now).unwrap_or(clock);
            *due = processor.due();
        }
        if GENERAL && self.stations[station].is_task {
            return self.depart_from_task(station, now);
        }
        let Self { channels, legs, recorder, catch_up, .. } = self;
        let mut put = |channel: usize, message: Message| {
            if channels[channel].is_empty() {
                filled(channel, message.time);
            }
            channels[channel].push(message);
        };
        let Station { kind, due, .. } = &mut self.stations[station];
        match kind {
            StationKind::Source { source, outlet } => {
                *due = now;
                outlet.send_one(source.emit(due), &mut recorder.counts, put);
            }
            StationKind::Operator { queue, outlet, .. } => {
                let message = queue.line.pop();
                outlet.send_one(queue.finish(message, now), &mut recorder.counts, put);
            }
            StationKind::Link { queue, latency, .. } => {
                let message = queue.line.pop();
                let leg = &mut legs[message.tag.leg()];
                leg.sent += 1;
                if GENERAL {
                    leg.surplus.add(message.tag.scale());
                    catch_up.pass([station, leg.receiver], message.birth, queue.line.len(), now);
                }
                if !(GENERAL && message.is_credit()) {
                    queue.finish(message, now);
                }
                put(leg.channel, Message { time: now, ..message }.onward(*latency));
            }
            StationKind::Sink => {}
        }
        self.begin::<GENERAL>(station, now);
    }

    /// The work that a station's present service still needs.
    pub fn remaining(&self, station: usize, now: Time) -> Time {
        let clock = &self.stations[self.stations[station].clock];
        match &clock.processor {
            Some(processor) => processor.remaining(station, now),
            None if clock.due == Time::NEVER => Time::ZERO,
            None => clock.due - now,
        }
    }

    /// The work that a station has done so far, in picoseconds.
    pub fn work_done(&self, station: usize, now: Time) -> u64 {
        let begun = self.stations[station].queue().map(|queue| queue.totals.work);
        begun.map_or(0, |begun| begun - self.remaining(station, now).0)
    }

    /// Whether a message of a region's outage is still first in line at a vertex.
    pub fn has_late_messages(&self, region: usize) -> bool {
        self.stations.iter().zip(&self.tasks.vertices).enumerate().any(|(at, (station, task))| {
            let first = |queue: &Queue| Some(queue.line.all().messages().next()?.birth);
            let oldest = station.queue().map_or_else(|| task.oldest_unsent(), first);
            oldest.is_some_and(|birth| self.catch_up.late_in(at, birth) == Some(region))
        })
    }

    pub fn queues(&self) -> impl Iterator<Item = &Queue> {
        self.stations.iter().filter_map(Station::queue)
    }

    /// Every message of the application that is in a channel, a queue, a window or a task.
    pub fn under_way(&self) -> impl Iterator<Item = Message> {
        let lines = self.queues().map(|queue| &queue.line);
        let windows =
            self.stations.iter().filter_map(Station::outlet).map(|outlet| &outlet.gathered);
        let buffers = self.channels.iter().chain(lines).chain(windows);
        let messages = buffers.flat_map(|buffer| buffer.all().messages());
        messages.filter(Message::is_real).chain(self.tasks.messages().map(|(_, m)| m))
    }
}
