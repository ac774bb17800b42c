//! How long and how often to simulate at one value.

use super::subject::Setup;
use crate::engine::{Settings, Workload};
use crate::model::{
    Aggregate, Arrivals, Combining, Instance, Placement, Seconds, Time, VertexId, WhenFull,
};

/// At first, a steady run lasts until so many messages may be late, and for so many deadlines.
const LATE_MESSAGES: f64 = 20.0;
const DEADLINES: f64 = 400.0;
/// Without deadlines only the figure needs a run, of so many messages.
const MESSAGES: f64 = 20_000.0;
/// Where a source's lag decides, chance must not put it as far behind as the goal allows.
const MESSAGES_FOR_LAG: f64 = 40_000.0;
/// A run also spans so many bursts, and so many windows of an aggregate.
const BURSTS: f64 = 200.0;
const WINDOWS: f64 = 20.0;
/// But it takes no more than so many visits.
const LONGEST_RUN: f64 = 3e6;
/// Its warm-up, as a share of its duration.
const WARMUP: f64 = 0.25;
/// After so many runs on time, the 95% bound on the share of late runs is 1%, or 5%.
const FOR_RARE_LATENESS: u64 = 300;
const FOR_RARE_OVERLOAD: u64 = 60;

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub replications: u64,
    /// How many times its first length a steady run has.
    pub stretch: f64,
}

/// The sinks that have a deadline, with that and their `on_time`.
pub fn deadlines(instance: &Instance) -> Vec<(VertexId, Seconds, f64)> {
    let app = &instance.with_everyone().application;
    let timed = |v| app.sink(v).and_then(|sink| Some((v, sink.deadline?, sink.on_time)));
    app.sinks().filter_map(timed).collect()
}

/// The share of messages that may be late, where even none has to be counted as some.
pub fn late_share(on_time: f64) -> f64 {
    if on_time < 1.0 { 1.0 - on_time } else { 1e-4 }
}

impl Setup {
    /// Whether nothing changes, so that the question is about the long run and not about this one.
    pub fn is_steady(&self) -> bool {
        !self.instance.is_dynamic() && self.planner.1.is_none()
    }

    /// Whether a source's lag is part of the goal. Blocking and late credits can hold a system under
    /// what its rates allow, and a deadline would show that by itself.
    pub fn goes_by_lag(&self) -> bool {
        let (instance, app) = (&*self.instance, &self.instance.application);
        let is_remote = |placement: &Placement, id| {
            placement.node(app.stream(id).from) != placement.node(app.stream(id).to)
        };
        deadlines(instance).is_empty()
            && match (instance.runtime.flink(), &self.placement) {
                (None, _) => app.first_queue_that(WhenFull::Block).is_some(),
                (Some(_), Ok(placement)) => app.streams().any(|id| is_remote(placement, id)),
                (Some(_), Err(_)) => true,
            }
    }

    /// Whether it can lose messages without being overloaded.
    pub fn may_drop(&self) -> bool {
        self.instance.application.first_queue_that(WhenFull::Drop).is_some()
    }

    /// The least span that holds enough bursts and windows, in seconds.
    fn least_duration(&self) -> f64 {
        let app = &self.instance.application;
        let bursts = app.sources().filter_map(|source| app.source(source)?.burst);
        let windows = app.operators().iter().filter_map(|&v| match app.operator(v)?.combining? {
            Combining::Aggregate(Aggregate::Time { over, every }) => Some(over.0.max(every.0)),
            _ => None,
        });
        let cycles = bursts.map(|burst| BURSTS * (burst.mean_gap + burst.mean_length).0);
        cycles.chain(windows.map(|span| WINDOWS * span)).fold(0.0, f64::max)
    }

    /// The fewest replications for an honest interval. Where a whole run is lucky or not, as by the
    /// phases of periodic sources or of flushes, a few runs that agree prove nothing.
    pub fn fewest_replications(&self) -> u64 {
        let (app, fails) =
            (&self.instance.application, !self.instance.timeline.failures.is_empty());
        let sources = app.sources().filter_map(|source| app.source(source));
        let periodic =
            sources.filter(|source| matches!(source.arrivals, Arrivals::Periodic { .. }));
        let is_flushed = self.instance.runtime.flink().is_some_and(|flink| flink.flush.0 > 0.0);
        let is_chained = |placement: &Placement, id| {
            let [from, to] = [app.stream(id).from, app.stream(id).to].map(|v| placement.node(v));
            from == to && self.instance.chains(id)
        };
        let timers = app.streams().filter(|&id| {
            is_flushed && !self.placement.as_ref().is_ok_and(|placement| is_chained(placement, id))
        });
        match deadlines(&self.instance).is_empty() {
            false if fails || periodic.count() + timers.count() > 1 => FOR_RARE_LATENESS,
            _ if fails || self.planner.1.is_some() => FOR_RARE_OVERLOAD,
            _ => 1,
        }
    }

    /// The scenario's settings, but a steady run has the length that its deadlines call for.
    pub fn settings(&self, placement: &Placement, stretch: f64) -> Settings {
        let (app, written) = (&self.instance.application, &self.point.run.settings);
        if !self.is_steady() {
            return written.clone();
        }
        let timed = deadlines(&self.instance);
        let needs = timed.iter().map(|&(sink, deadline, on_time)| {
            let counted = LATE_MESSAGES / late_share(on_time) / app.flow(sink).rate.0;
            (DEADLINES * deadline.0).max(if counted.is_finite() { counted } else { 0.0 })
        });
        let delivered: f64 = app.sinks().map(|sink| app.flow(sink).rate.0).sum();
        let born: f64 = app.sources().map(|source| app.flow(source).rate.0).sum();
        let wanted = needs.reduce(f64::max).unwrap_or(match self.goes_by_lag() {
            true => MESSAGES_FOR_LAG / born,
            // Aggregates make few results of many messages.
            false if app.operators().iter().any(|&v| app.combines(v)) => MESSAGES / born,
            false => MESSAGES / delivered,
        });
        let wanted = wanted.max(self.least_duration());
        // Where there must be many runs, each can be shorter.
        let wanted = if self.fewest_replications() > 1 { wanted / 4.0 } else { wanted };
        let mut second = Settings::new(Seconds(0.0), Seconds(1.0));
        second.max_wait = Seconds(0.0);
        let per_second = Workload::of(&self.instance, placement, &second, false).visits;
        let duration = wanted.min(LONGEST_RUN / per_second.max(born)) * stretch;
        let duration = Seconds(duration.clamp(1e-6, Time::LIMIT.0 / 2.0));
        // What is still under way after its deadline is late, however long the wait.
        let longest = timed.iter().map(|(_, deadline, _)| 3.0 * deadline.0).reduce(f64::max);
        let max_wait = Seconds(longest.unwrap_or(duration.0).min(Time::LIMIT.0));
        let mut settings = written.clone();
        (settings.warmup, settings.duration) = (duration * WARMUP, duration);
        (settings.max_wait, settings.triggers) = (max_wait, None);
        settings
    }
}
