//! Watches the running system for a planner: measures its load, and says when a decision is due.

use std::collections::VecDeque;

use super::bin::Bin;
use super::network::{Network, StationKind};
use super::system::System;
use super::triggers::READINGS;
use super::{LoadSpan, Trigger, Triggers};
use crate::model::{Instance, Seconds, Time, VertexId};

/// An operator's selectivity is taken as declared until it has served this many messages.
const FEWEST_INPUTS: f64 = 20.0;

/// Running totals at one time.
#[derive(Debug)]
struct LoadReading {
    /// Per vertex: seconds up and messages born, or messages in and out.
    vertices: Vec<[f64; 2]>,
    deliveries: Bin,
}

#[derive(Debug)]
pub struct Monitor {
    triggers: Triggers,
    readings: VecDeque<LoadReading>,
    next_reading: Time,
    /// The times of `at` still to come, the soonest last.
    times: Vec<Time>,
    next_period: Time,
    /// A trigger that waits for enough deliveries, and one that waits for nothing.
    timed: Option<Trigger>,
    urgent: Option<Trigger>,
    delivered_enough: bool,
    /// Before this, latency still reflects what the last plan answered.
    cooldown_until: Time,
    /// When the failures and returns so far will be detected, and whether one just has been.
    undetected: VecDeque<Time>,
    has_detected: bool,
    /// For how long each source's node has been up, and each replica at work, as of `updated`.
    uptime: Vec<Time>,
    updated: Time,
    /// The run up to the last decision.
    decided: LoadSpan,
}

fn span(seconds: Seconds) -> Time {
    Time::from(seconds).max(Time::TICK)
}

impl Monitor {
    pub fn new(triggers: &Triggers, instance: &Instance, start: Time) -> Self {
        let mut times: Vec<_> = triggers.at.iter().map(|&at| start + at.into()).collect();
        times.sort_unstable_by(|a, b| b.cmp(a));
        let app = &instance.application;
        let alone = times.is_empty() && triggers.every.is_none();
        // Of the warm-up's readings, only those that are still kept at its end are ever used.
        let gap = span(triggers.reading_gap());
        let first_reading = Time((start.0 / gap.0).saturating_sub(READINGS as u64) * gap.0);
        Self {
            triggers: triggers.clone(),
            readings: VecDeque::new(),
            next_reading: first_reading,
            times,
            next_period: triggers.every.map_or(Time::NEVER, |every| start + span(every)),
            timed: (alone && triggers.min_delivered_per_path.is_some())
                .then_some(Trigger::Delivered),
            urgent: None,
            delivered_enough: triggers.min_delivered_per_path.is_none(),
            cooldown_until: Time::ZERO,
            undetected: VecDeque::new(),
            has_detected: false,
            uptime: vec![Time::ZERO; app.vertices().len()],
            updated: Time::ZERO,
            decided: LoadSpan::default(),
        }
    }

    pub fn next_time(&self) -> Time {
        self.next_look().min(self.undetected.front().copied().unwrap_or(Time::NEVER))
    }

    fn next_look(&self) -> Time {
        self.next_reading
            .min(self.next_period)
            .min(self.times.last().copied().unwrap_or(Time::NEVER))
    }

    /// Takes in the time since the last barrier, during which the system was as it is.
    pub fn advance(&mut self, system: &System) {
        let System { ref instance, ref network, ref wiring, now, .. } = *system;
        if now > network.recorder.measured.end {
            // No decision is due any more, and the wait for stragglers may be long.
            (self.next_reading, self.next_period) = (Time::NEVER, Time::NEVER);
            self.undetected.clear();
            return self.times.clear();
        }
        let elapsed = now - std::mem::replace(&mut self.updated, now);
        let app = &instance.application;
        for &vertex in app.order() {
            let is_paused = || app.operator(vertex).is_some() && wiring.is_paused(vertex);
            let is_up = system.topology().node(wiring.placement.node(vertex)).up;
            if is_up && wiring.placement.runs(vertex) && !is_paused() {
                self.uptime[vertex.index()] = self.uptime[vertex.index()] + elapsed;
            }
        }
        self.detect(now);
        if !self.delivered_enough && self.next_look() <= now {
            let delivered = Some(network.recorder.least_delivered());
            self.delivered_enough = delivered >= self.triggers.min_delivered_per_path;
        }
        while self.times.pop_if(|time| *time <= now).is_some() {
            self.timed = Some(Trigger::At);
        }
        if let Some(every) = self.triggers.every.filter(|_| self.next_period <= now) {
            (self.timed, self.next_period) = (Some(Trigger::Every), now + span(every));
        }
        if self.next_reading <= now {
            self.next_reading = now + span(self.triggers.reading_gap());
            self.readings.push_back(self.read(network));
            if self.readings.len() > READINGS + 1 {
                self.readings.pop_front();
            }
            let slow = |(latency, limit)| latency > limit && now >= self.cooldown_until;
            if self.recent_latency().zip(self.triggers.latency_above).is_some_and(slow) {
                self.urgent.get_or_insert(Trigger::Latency);
            }
        }
    }

    /// A node or link has failed or returned.
    pub fn notice_failure(&mut self, System { instance, now, .. }: &System) {
        self.undetected.push_back(*now + instance.recovery.detect_after.into());
        self.detect(*now);
    }

    pub fn awaits_handovers(&self) -> bool {
        self.triggers.on_handover
    }

    /// A device has another cell.
    pub fn notice_handover(&mut self) {
        self.urgent = self.urgent.or(self.triggers.on_handover.then_some(Trigger::Handover));
    }

    fn detect(&mut self, now: Time) {
        while self.undetected.pop_front_if(|time| *time <= now).is_some() {
            self.has_detected = true;
            self.urgent =
                if self.triggers.on_failure { Some(Trigger::Failure) } else { self.urgent };
        }
    }

    /// Keeps the latency threshold from firing on what happened before `now`.
    pub fn start_cooldown(&mut self, now: Time) {
        self.cooldown_until = now + span(self.triggers.measure_over);
        self.urgent.take_if(|trigger| *trigger == Trigger::Latency);
    }

    /// Whether a trigger waits for deliveries, and `max_stretch` allows a span of this many times
    /// the run's duration.
    pub fn wants_stretch(&self, factor: f64) -> bool {
        self.timed.is_some() && !self.delivered_enough && factor <= self.triggers.max_stretch
    }

    /// The trigger that fires now, if any. A planner would see a failure, so none does until that is
    /// detected.
    pub fn fire(&mut self, now: Time) -> Option<Trigger> {
        if !std::mem::take(&mut self.has_detected) && !self.undetected.is_empty() {
            return None;
        }
        let timed = self.timed.take_if(|_| self.delivered_enough);
        self.urgent.take().or(timed).inspect(|_| self.start_cooldown(now))
    }

    /// What has been done since this was last asked.
    pub fn take_load(&mut self, system: &System) -> LoadSpan {
        let earlier = std::mem::replace(&mut self.decided, LoadSpan::so_far(system, &self.uptime));
        self.decided.clone().since(&earlier)
    }

    /// Measures these operators anew from now on. A pause cuts a service short, which would count
    /// as work without a message.
    pub fn restart_load(&mut self, system: &System, operators: impl Iterator<Item = VertexId>) {
        let so_far = LoadSpan::so_far(system, &self.uptime).vertices;
        for operator in operators.filter(|&v| system.instance.application.operator(v).is_some()) {
            if let Some(own) = self.decided.vertices.get_mut(operator.index()) {
                *own = so_far[operator.index()];
            }
        }
    }

    /// The problem as it has been measured of late.
    pub fn measured(&self, system: &System) -> Instance {
        let (instance, topology, placement) =
            (&system.running, system.topology(), &system.wiring.placement);
        let (app, now) = (&instance.application, self.read(&system.network));
        let mut application = app.with_load(|vertex| {
            // Replicas that come and go are measured together, and a standby as its operator.
            let graph = app.logical();
            let measured =
                graph.twin(vertex).filter(|_| graph.is_standby(vertex)).unwrap_or(vertex);
            let own = if graph.is_elastic(vertex) {
                graph.slots(vertex)
            } else {
                measured.index()..measured.index() + 1
            };
            let totals = |reading: &LoadReading| {
                reading.vertices[own.clone()]
                    .iter()
                    .fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
            };
            let enough = match app.pin(vertex) {
                Some(node) if !topology.node(node).up => return Some(0.0),
                Some(_) => self.triggers.measure_over.0 / READINGS as f64 / 2.0,
                None => FEWEST_INPUTS,
            };
            let [base, count] = totals(&now);
            // When the recent past tells too little, the whole past has to do.
            let since = [totals(self.readings.front()?), [0.0; 2]];
            let [old_base, old_count] = since.into_iter().find(|old| base - old[0] >= enough)?;
            Some((count - old_count) / (base - old_base))
        });
        application.leave_out(placement.absent());
        system.problem(application, placement)
    }

    fn recent_latency(&self) -> Option<Seconds> {
        let (old, new) = self.readings.front().zip(self.readings.back())?;
        new.deliveries.since(old.deliveries).mean_latency()
    }

    fn read(&self, network: &Network) -> LoadReading {
        let vertices = network.stations.iter().zip(&self.uptime).map(|(station, uptime)| {
            match &station.kind {
                StationKind::Source { source, .. } => [uptime.seconds().0, source.born as f64],
                _ => station
                    .outlet()
                    .map_or([0.0; 2], |outlet| outlet.selected.map(|count| count as f64)),
            }
        });
        LoadReading { vertices: vertices.collect(), deliveries: Bin::sum(&network.recorder.bins) }
    }
}
