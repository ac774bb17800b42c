//! Vertices that are more than a queue: they block, wait, run in a chain, or combine messages.
//!
//! What such a task does depends on its neighbours and on timers, so it goes event by event, in one
//! calendar with the tasks that it can hold up. All other stations still go in batches.

mod aggregator;
mod alignment;
mod buffers;
mod changes;
mod checkpoints;
mod coupling;
mod handover;
mod joiner;
mod lag;
mod ledger;
mod protected;
mod redistribution;
mod rollback;
mod thread;
mod upload;

use std::collections::VecDeque;

use aggregator::Aggregator;
pub use buffers::Buffers;
pub use checkpoints::Checkpoints;
pub use coupling::{Approach, Coupling, Handover};
use joiner::Joiner;
use lag::LagMeter;
pub use upload::UploadRoute;

use super::keys::Keys;
use super::message::{Message, Parcel};
use super::recorder::Recorder;
use super::variate::bounded;
use crate::model::{Application, Combining, Instance, Partition, Seed, Time, VertexId, WhenFull};

/// Something whose time has changed, and which the calendar must look at again.
#[derive(Clone, Copy, Debug)]
pub enum Alarm {
    /// The end of a task's wait, of a window, or of a join's patience.
    Timer(usize),
    Clock(usize),
    Flush(usize),
    Channel(usize),
}

/// What is left to do at this instant.
#[derive(Clone, Copy, Debug)]
enum Turn {
    /// A task may be able to go on.
    Proceed(usize),
    /// Its queue may have room for a sender that is blocked.
    Admit(usize),
}

/// What a task does with the first message of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Idle,
    Serving,
    Waiting { until: Time },
}

#[derive(Debug)]
enum Combination {
    Aggregator(Aggregator),
    Joiner(Joiner),
}

#[derive(Debug)]
pub struct Task {
    activity: Activity,
    wait: Time,
    pub outputs: Vec<usize>,
    /// What it has made and not yet handed over, with each message's stream. It takes no further
    /// input until that is done.
    outbox: VecDeque<(usize, Message)>,
    /// A source's messages that are born, and have not reached the outbox.
    backlog: VecDeque<Message>,
    lag: LagMeter,
    /// Its predecessor in a chain, and the successor that has the thread.
    pub caller: Option<usize>,
    callee: Option<usize>,
    /// Since when it is blocked, and for how long it was before.
    blocked_since: Option<Time>,
    blocked: Time,
    /// The room in a queue that blocks, the messages that reach it at this instant from its own
    /// node, and the streams that wait for it, longest first.
    pub room: Option<usize>,
    incoming: usize,
    held_back: VecDeque<usize>,
    /// The services begun, and at which of those counts a stream gets a buffer back.
    taken: u64,
    borrowed: VecDeque<(u64, usize)>,
    combiner: Option<Box<Combination>>,
    /// The measured results that it has made.
    pub results: u64,
    /// Present where it combines by key.
    keys: Option<Keys>,
    /// While it is paused, its windows and parts stand still, and a source sends nothing.
    is_paused: bool,
    is_standby: bool,
}

/// Both lists are empty in a run without tasks.
#[derive(Debug, Default)]
pub struct Tasks {
    /// For every vertex. One whose station is no task never uses its own.
    pub vertices: Vec<Task>,
    pub streams: Vec<Handover>,
    /// Whether anything can be blocked.
    pub has_backpressure: bool,
    pub has_buffers: bool,
    /// Whether the run has checkpoints or standbys. Every vertex is then a task.
    pub is_protected: bool,
    pub checkpoints: Option<Box<Checkpoints>>,
    pub alarms: Vec<Alarm>,
    turns: Vec<Turn>,
    results: Vec<Parcel>,
}

impl Tasks {
    /// Also says, by vertex, which are tasks.
    pub fn new(
        instance: &Instance,
        recorder: &Recorder,
        keys: Option<&Keys>,
        max_backlog: usize,
        seed: Seed,
    ) -> (Self, Vec<bool>) {
        let (app, buffered) = (&instance.application, instance.runtime.flink().is_some());
        let has_checkpoints = instance.recovery.checkpoints.is_some();
        let is_protected = has_checkpoints || app.logical().has_standbys();
        let rooms = match (buffered, has_checkpoints) {
            (true, _) => vec![None; app.vertices().len()],
            (false, true) => lossless_rooms(app, max_backlog),
            (false, false) => rooms(app, max_backlog),
        };
        let is_task = |vertex: VertexId| {
            let operator = app.operator(vertex);
            buffered
                || is_protected
                || operator.is_some_and(|own| own.wait.0 > 0.0 || own.combining.is_some())
                || app.downstream(vertex).chain([vertex]).any(|v| rooms[v.index()].is_some())
        };
        let are_tasks = Vec::from_iter(app.vertices().map(is_task));
        if !are_tasks.contains(&true) {
            return (Self::default(), are_tasks);
        }
        let partnered = app.partnered_streams();
        let task = |vertex: VertexId| {
            let combination = |combining| match combining {
                Combining::Aggregate(windows) => {
                    let name = if app.is_keyed(vertex) {
                        app.logical_name(vertex)
                    } else {
                        app.name(vertex)
                    };
                    let own = seed.named("results").named(name);
                    Combination::Aggregator(Aggregator::new(windows, recorder.measured.start, own))
                }
                Combining::Join(join) => {
                    Combination::Joiner(Joiner::new(join, app, vertex, &partnered))
                }
            };
            let working = app.operator(vertex).filter(|_| !app.logical().is_standby(vertex));
            let combiner = working.and_then(|own| own.combining).map(combination);
            Task::new(app, vertex, rooms[vertex.index()], combiner, keys)
        };
        let tasks = Self {
            vertices: app.vertices().map(task).collect(),
            streams: app.streams().map(|stream| Handover::new(app, stream)).collect(),
            has_backpressure: buffered || rooms.iter().any(Option::is_some),
            has_buffers: buffered,
            is_protected,
            checkpoints: has_checkpoints.then(|| Box::new(Checkpoints::new(app, seed))),
            ..Self::default()
        };
        (tasks, are_tasks)
    }

    pub fn is_empty(&self) -> bool {
        self.vertices.is_empty()
    }

    /// How many messages for a stream are still in its sender's outbox.
    pub fn unsent(&self, stream: usize) -> usize {
        let outbox = &self.vertices[self.streams[stream].sender].outbox;
        outbox.iter().filter(|&&(own, message)| own == stream && message.is_real()).count()
    }

    /// Whether a connection is a stream to a queue that blocks.
    pub fn is_backpressured(&self, connection: usize) -> bool {
        let stream = self.streams.get(connection);
        stream.is_some_and(|stream| matches!(stream.coupling, Coupling::Blocking { .. }))
    }

    /// Every message that a task has outside its line, with the vertex that it is bound for.
    pub fn messages(&self) -> impl Iterator<Item = (usize, Message)> {
        let parked = self.checkpoints.iter().flat_map(|checkpoints| checkpoints.parked());
        let own = self.vertices.iter().enumerate().flat_map(|(vertex, task)| {
            let sent = task.outbox.iter().filter(|(_, message)| message.is_real());
            let sent = sent.map(|&(stream, m)| (self.streams[stream].receiver, m));
            let parts = task.joiner().into_iter().flat_map(Joiner::parts);
            task.backlog.iter().copied().chain(parts).map(move |m| (vertex, m)).chain(sent)
        });
        own.chain(parked)
    }

    /// The results that windows of time would give, were no further message to come.
    pub fn open_windows(&self) -> impl Iterator<Item = Message> {
        let aggregators =
            self.vertices.iter().filter_map(|task| match task.combiner.as_deref()? {
                Combination::Aggregator(aggregator) => Some(aggregator),
                Combination::Joiner(_) => None,
            });
        aggregators.flat_map(Aggregator::results_to_come)
    }
}

/// By vertex, the room in a queue that blocks. Those upstream of one block at `max_backlog` if
/// they have no bound of their own, so that backpressure loses nothing on its way to the source.
fn rooms(app: &Application, max_backlog: usize) -> Vec<Option<usize>> {
    let mut rooms = vec![None; app.vertices().len()];
    for &vertex in app.operators().iter().rev() {
        let Some(operator) = app.operator(vertex) else { continue };
        let is_held_up = app.downstream(vertex).any(|next| rooms[next.index()].is_some());
        rooms[vertex.index()] = match operator.queue {
            Some(_) => operator.room(WhenFull::Block).map(|room| room as usize),
            None => is_held_up.then_some(max_backlog),
        };
    }
    rooms
}

/// The same under checkpoints, where every stream holds its sender back before it would lose a
/// message. A queue that is meant to drop still does.
fn lossless_rooms(app: &Application, max_backlog: usize) -> Vec<Option<usize>> {
    let room = |vertex| match app.operator(vertex).and_then(|own| Some((own.queue?, own.when_full)))
    {
        Some((room, WhenFull::Block)) => room as usize,
        Some((room, WhenFull::Drop)) => max_backlog.max(room as usize + 1),
        None => max_backlog,
    };
    app.vertices().map(|vertex| app.source(vertex).is_none().then(|| room(vertex))).collect()
}

impl Task {
    fn new(
        app: &Application,
        vertex: VertexId,
        room: Option<usize>,
        combiner: Option<Combination>,
        keys: Option<&Keys>,
    ) -> Self {
        let operator = app.operator(vertex);
        let is_keyed = operator.is_some_and(|own| own.partition == Partition::Key);
        Self {
            activity: Activity::Idle,
            wait: operator.map_or(Time::ZERO, |own| bounded(own.wait)),
            outputs: app.outputs(vertex).iter().map(|stream| stream.index()).collect(),
            outbox: VecDeque::new(),
            backlog: VecDeque::new(),
            lag: LagMeter::default(),
            caller: None,
            callee: None,
            blocked_since: None,
            blocked: Time::ZERO,
            room,
            incoming: 0,
            held_back: VecDeque::new(),
            taken: 0,
            borrowed: VecDeque::new(),
            combiner: combiner.map(Box::new),
            results: 0,
            keys: keys.filter(|_| is_keyed).cloned(),
            is_paused: false,
            is_standby: app.logical().is_standby(vertex),
        }
    }

    fn joiner(&self) -> Option<&Joiner> {
        match self.combiner.as_deref()? {
            Combination::Joiner(joiner) => Some(joiner),
            Combination::Aggregator(_) => None,
        }
    }

    /// Whether the first message of its line is on a core.
    pub fn is_serving(&self) -> bool {
        self.activity == Activity::Serving
    }

    /// Whether it has begun with the first message of its line.
    pub fn is_busy(&self) -> bool {
        self.activity != Activity::Idle
    }

    /// When its next [`Alarm::Timer`] is due.
    #[inline]
    pub fn timer(&self) -> Time {
        let combiner = match self.combiner.as_deref().filter(|_| !self.is_paused) {
            Some(Combination::Aggregator(aggregator)) => aggregator.due(),
            Some(Combination::Joiner(joiner)) => joiner.due(),
            None => Time::NEVER,
        };
        match self.activity {
            Activity::Waiting { until } => until.min(combiner),
            _ => combiner,
        }
    }

    /// For how long it has been blocked, in all.
    pub fn blocked(&self, now: Time) -> Time {
        self.blocked + self.blocked_since.map_or(Time::ZERO, |since| now - since)
    }

    /// The birth of the oldest message that a source has not sent.
    #[inline]
    pub fn oldest_unsent(&self) -> Option<Time> {
        let first = self.outbox.iter().map(|(_, first)| first).find(|first| first.is_real());
        first.or(self.backlog.front()).map(|message| message.birth)
    }

    /// Of a source.
    pub fn lag(&self, now: Time) -> Time {
        self.oldest_unsent().map_or(Time::ZERO, |birth| now - birth)
    }

    /// The integral of a source's lag over the run so far, in square picoseconds.
    pub fn lag_integral(&self, now: Time) -> u128 {
        self.lag.at(self.oldest_unsent(), now).integral()
    }

    /// The messages that a source is behind by.
    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    /// What its outbox, windows and parts take up in memory, in messages.
    pub fn stored(&self) -> usize {
        self.outbox.len()
            + match self.combiner.as_deref() {
                Some(Combination::Aggregator(aggregator)) => aggregator.stored(),
                Some(Combination::Joiner(joiner)) => joiner.stored(),
                None => 0,
            }
    }

    /// The parts of a cohort and an input that a join has used, or given up on at no cost.
    pub fn settled_parts(&self, cohort: usize, input: usize) -> u64 {
        self.joiner().map_or(0, |joiner| joiner.settled(cohort, input))
    }

    /// The measured parts that a join with `within` has given up on.
    pub fn unmatched(&self) -> Option<u64> {
        self.joiner()?.unmatched()
    }
}
