//! Plays an instance's timeline: its events, its random failures and its traces.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::RngExt;

use super::MarkKind;
use super::conditions::Conditions;
use super::overrides::Cause;
use crate::model::{Action, Instance, LinkId, Random, Seconds, Seed, Time, VertexId};

/// At one instant, what ends comes before what begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scheduled {
    End(Cause),
    Begin(Cause),
    TraceStep { source: VertexId, step: usize },
    LinkStep { link: LinkId, step: usize },
}

/// Actions that take effect together, or are taken back together.
#[derive(Debug)]
pub struct Occurrence {
    pub cause: Cause,
    pub name: String,
    pub actions: Vec<Action>,
    pub ends: bool,
}

impl Occurrence {
    /// How results mark it. Moves and rescalings are recorded as reconfigurations instead.
    pub fn mark(&self) -> Option<MarkKind> {
        let has = |wanted: fn(&Action) -> bool| self.actions.iter().any(wanted);
        if has(|action| matches!(action, Action::Fail(_))) {
            Some(if self.ends { MarkKind::Return } else { MarkKind::Failure })
        } else if !self.ends && has(|action| matches!(action, Action::Restore(_))) {
            Some(MarkKind::Return)
        } else {
            has(|action| !action.is_reconfiguration()).then_some(MarkKind::Change)
        }
    }
}

#[derive(Debug)]
pub struct TimelinePlayer {
    instance: Arc<Instance>,
    /// The end of the warm-up.
    start: Time,
    scheduled: BTreeSet<(Time, Scheduled)>,
    failure_streams: Vec<Random>,
}

impl TimelinePlayer {
    pub fn new(
        instance: &Arc<Instance>,
        start: Time,
        seed: Seed,
        conditions: &mut Conditions,
    ) -> Self {
        let Instance { application: app, timeline, .. } = &**instance;
        let streams =
            timeline.failures.iter().map(|f| seed.named("failure").named(&f.name).random());
        let mut player = Self {
            instance: Arc::clone(instance),
            start,
            scheduled: BTreeSet::new(),
            failure_streams: streams.collect(),
        };
        for (index, event) in timeline.events.iter().enumerate() {
            let begin = Scheduled::Begin(Cause::Event(index));
            player.scheduled.insert((start + event.at.into(), begin));
        }
        for (index, failure) in timeline.failures.iter().enumerate() {
            player.after_random(index, start, failure.mean_time_to_failure, Scheduled::Begin);
        }
        // A trace's first rate also holds during the warm-up.
        app.sources().for_each(|source| player.take_step(source, 0, conditions));
        for &link in instance.topology.traced() {
            player.take_link_step(link, 0, conditions);
        }
        player
    }

    pub fn next_time(&self) -> Time {
        self.scheduled.first().map_or(Time::NEVER, |&(time, _)| time)
    }

    /// All that is due by `now`, in order. Traces' new rates go straight to `conditions`.
    pub fn take_due(&mut self, now: Time, conditions: &mut Conditions) -> Vec<Occurrence> {
        let mut due = Vec::new();
        while self.next_time() <= now
            && let Some((_, scheduled)) = self.scheduled.pop_first()
        {
            match scheduled {
                Scheduled::Begin(cause) => due.extend(self.occur(cause, false, now)),
                Scheduled::End(cause) => due.extend(self.occur(cause, true, now)),
                Scheduled::TraceStep { source, step } => self.take_step(source, step, conditions),
                Scheduled::LinkStep { link, step } => self.take_link_step(link, step, conditions),
            }
        }
        due
    }

    fn take_step(&mut self, source: VertexId, step: usize, conditions: &mut Conditions) {
        let trace = self.instance.application.source(source).and_then(|s| s.trace.as_ref());
        let mut steps = trace.into_iter().flat_map(|trace| &trace.steps[step..]);
        if let Some(&(_, rate)) = steps.next() {
            conditions.follow_trace(source, rate);
        }
        if let Some(&(at, _)) = steps.next() {
            let next = Scheduled::TraceStep { source, step: step + 1 };
            self.scheduled.insert((self.start + at.into(), next));
        }
    }

    fn take_link_step(&mut self, id: LinkId, step: usize, conditions: &mut Conditions) {
        let link = self.instance.topology.link(id);
        if let Some(bandwidth) = link.traced(step) {
            conditions.follow_link_trace(id, bandwidth);
        }
        if let Some(&(at, _)) = link.trace.as_ref().and_then(|trace| trace.steps.get(step + 1)) {
            let next = Scheduled::LinkStep { link: id, step: step + 1 };
            self.scheduled.insert((self.start + at.into(), next));
        }
    }

    /// Begins or ends a cause, and schedules what follows from that.
    fn occur(&mut self, cause: Cause, ends: bool, now: Time) -> Option<Occurrence> {
        let instance = Arc::clone(&self.instance);
        let (name, actions) = match cause {
            Cause::Event(index) => {
                let event = &instance.timeline.events[index];
                let end = |lasts| (now + Time::from(lasts).max(Time::TICK), Scheduled::End(cause));
                self.scheduled.extend(event.lasts.filter(|_| !ends).map(end));
                (&event.name, event.actions.clone())
            }
            Cause::Failure(index) => {
                let failure = &instance.timeline.failures[index];
                match ends {
                    true => self.after_random(
                        index,
                        now,
                        failure.mean_time_to_failure,
                        Scheduled::Begin,
                    ),
                    false => {
                        self.after_random(index, now, failure.mean_time_to_repair, Scheduled::End)
                    }
                }
                (&failure.name, failure.elements.iter().copied().map(Action::Fail).collect())
            }
            Cause::Caller => return None,
        };
        let name = if ends { format!("{name} ends") } else { name.clone() };
        Some(Occurrence { cause, name, actions, ends })
    }

    fn after_random(
        &mut self,
        failure: usize,
        now: Time,
        mean: Seconds,
        next: fn(Cause) -> Scheduled,
    ) {
        let span = mean * -libm::log1p(-self.failure_streams[failure].random::<f64>());
        let time = now + Time::from(span).max(Time::TICK);
        self.scheduled.insert((time, next(Cause::Failure(failure))));
    }
}
