//! How long to simulate, and with which scheduler.

use super::Triggers;
use crate::model::{Restart, Seconds};

/// Messages that one run is expected to handle, summed over vertices, unless the user raises it.
pub const MAX_MESSAGES: f64 = 1e10;
/// The share of that limit which may be on links at once, where each message takes memory.
const SHARE_IN_FLIGHT: f64 = 0.002;
/// The share that may be in memory in all. At 24 bytes each at most, in buffers that may be twice as large
/// as their contents, that is 2 GB.
const SHARE_STORED: f64 = 0.004;
/// The first look for stragglers comes this long after the end; each later one, twice as long.
pub const FIRST_WAIT: Seconds = Seconds(0.01);

/// What a run may take beyond the work of its messages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    /// Messages in memory at once.
    pub stored: f64,
    /// The work of its stops, and likewise that of its wait for stragglers, in messages.
    pub extra_work: f64,
}

/// What drives the queues. Both give identical results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheduler {
    /// Works through each queue's arrivals in batches.
    #[default]
    Fast,
    /// The textbook event queue, against which `Fast` is tested.
    Calendar,
}

/// The settings of one simulation. Spans longer than 50 days are cut to that.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Messages born during this first span are not measured.
    pub warmup: Seconds,
    /// Messages born during this span, which follows the warm-up, are measured.
    pub duration: Seconds,
    /// Which of the instance's independent simulations this is.
    pub replication: u64,
    /// What drives the queues.
    pub scheduler: Scheduler,
    /// What pauses while operators move or change their replicas.
    pub restart: Restart,
    /// How long a pause goes on once all state has arrived, also in a restart from a checkpoint.
    pub restart_time: Seconds,
    /// How long after `duration` the run waits for measured messages.
    pub(crate) max_wait: Seconds,
    /// The most messages that one queue holds; it drops what arrives beyond that.
    pub(crate) max_backlog: usize,
    /// The most messages that the scenario or a program's actions may ask for.
    pub(crate) max_messages: f64,
    /// With this, the run is cut short once it takes more, and its results are worthless.
    pub(crate) guard: Option<Allowance>,
    /// How many delivered messages to record one by one.
    pub(crate) sample: usize,
    /// When a decision is due.
    pub(crate) triggers: Option<Triggers>,
}

impl Settings {
    /// The measured span, were `max_stretch` to lengthen it all it may.
    pub(crate) fn longest_duration(&self) -> Seconds {
        self.duration * self.triggers.as_ref().map_or(1.0, |when| when.max_stretch)
    }

    /// The longest that a run can take, from the start of its warm-up to its last straggler.
    pub(crate) fn horizon(&self) -> Seconds {
        self.warmup + self.longest_duration() + self.max_wait
    }

    /// The first replication under the fast scheduler.
    pub fn new(warmup: Seconds, duration: Seconds) -> Self {
        Self {
            warmup,
            duration,
            replication: 0,
            scheduler: Scheduler::Fast,
            restart: Restart::Operator,
            restart_time: Seconds(0.0),
            max_wait: Seconds(duration.0.max(10.0)),
            max_backlog: 100_000,
            max_messages: MAX_MESSAGES,
            guard: None,
            sample: 0,
            triggers: None,
        }
    }

    /// These settings with a [`Decision`](super::Decision) due at this interval, as `every` in a
    /// scenario's `[reconfigure]` has it. An interval below a microsecond counts as one.
    #[must_use]
    pub fn decide_every(mut self, interval: Seconds) -> Self {
        self.triggers.get_or_insert_default().every = Some(Seconds(interval.0.max(1e-6)));
        self
    }

    pub(crate) fn allowance(&self) -> Allowance {
        let messages = self.max_messages.max(MAX_MESSAGES);
        Allowance { stored: (messages * SHARE_STORED).round(), extra_work: messages }
    }

    /// Unlike a queue, a link has no `max_backlog` to bound the messages on it.
    pub(crate) fn max_in_flight(&self) -> f64 {
        (self.max_messages.max(MAX_MESSAGES) * SHARE_IN_FLIGHT).round()
    }
}
