//! The operators on one node with the messages that reach them, as the predictors see them.

use std::cell::Cell;

use super::NodeKind;
use super::features::{self, Chain, GraphInputs, Meetings};
use super::inflow::Inflow;
use super::linearise::{Paths, Visit};
use super::replay::{ReplayJob, ReplayStep, replay};
use super::service_sample::ServiceSample;
use super::timetable::{MessageCopy, Timetable};
use crate::estimate::queueing::FULL;
use crate::model::{
    Application, Arrivals, Instance, Node, NodeId, Rate, Scheduling, Seconds, Service, StreamId,
    VertexId,
};

/// A run has so many messages before the one that is watched, and so many after it.
const RUN: std::ops::RangeInclusive<i8> = -4..=3;

pub struct NodeGraph<'a> {
    app: &'a Application,
    node: &'a Node,
    inflows: &'a [Inflow],
    residents: &'a [VertexId],
    pub paths: Paths,
    /// What each stream that enters the node brings.
    entries: Vec<(StreamId, Vec<MessageCopy>)>,
    /// That of the last target, which the node's other paths share.
    sample: Cell<(Service, Option<ServiceSample>)>,
}

/// A path through the node, for the last of the copies that take it.
#[derive(Clone, Copy, Debug)]
pub struct GraphTarget {
    pub inputs: GraphInputs,
    /// When that copy gets to the node, by the [`Timetable`].
    pub entered: Seconds,
    /// Its mean latency on a node that has only the copies of its own message.
    pub lone: Seconds,
}

impl<'a> NodeGraph<'a> {
    /// `None` when the `residents` make more than `max_chains`, or more than `max_ways` lead in.
    pub fn new(
        (instance, inflows): (&'a Instance, &'a [Inflow]),
        timetable: &Timetable<'_>,
        (id, residents): (NodeId, &'a [VertexId]),
        (max_chains, max_ways): (usize, usize),
    ) -> Option<Self> {
        let (app, node) = (&instance.application, instance.topology.node(id));
        let paths = Paths::through(app, residents, max_ways)
            .filter(|paths| paths.most_chains() <= max_chains)?;
        let mut entries: Vec<_> = paths.0.iter().flatten().map(|visit| visit.entry).collect();
        entries.dedup();
        let entries = entries.into_iter().map(|entry| (entry, timetable.arrivals(entry, id)));
        let sample = Cell::new((Service::Constant, None));
        Some(Self { app, node, inflows, residents, paths, entries: entries.collect(), sample })
    }

    /// Whether it is a case for the networks for graphs: unlike the paper's independent, steady
    /// chains, and like their training, in which no two streams exclude each other.
    pub fn needs_graph_model(&self) -> bool {
        let parts = self.residents.iter().map(|v| self.inflows[v.index()].parts).max();
        let exclusive = parts.unwrap_or(0) > u8::from(self.paths.0.len() == 1);
        !exclusive && (self.has_copies() || self.falls_behind())
    }

    /// Whether one message comes by several paths.
    pub fn has_copies(&self) -> bool {
        let entries = self.paths.0.iter().filter_map(|path| path.first());
        let origins: Vec<_> =
            entries.flat_map(|visit| self.copies(visit)).map(|copy| copy.origin).collect();
        (1..origins.len()).any(|at| origins[..at].contains(&origins[at]))
    }

    /// Whether a queue grows during the runs of a thinned periodic stream. While none does, the
    /// stream is as good as periodic. Past that, its p90 can be many times a periodic one's.
    pub fn falls_behind(&self) -> bool {
        let thinned = |&v: &VertexId| self.peak(v) * FULL > self.rate(v);
        self.residents.iter().any(thinned) && self.utilisation(|v| self.peak(v)) >= 1.0
    }

    /// The chains' features, the target's first, with `less` taken off each operator's time.
    /// Filters make rates differ along a chain, so it gets the rate that keeps its load.
    pub fn chains(&self, target: usize, less: Seconds, dedicated: bool) -> Vec<Chain> {
        let chains = self.paths.chains(target);
        let time = |visit: &Visit| self.time(visit.operator) - less.0;
        // On a dedicated node a message waits only at its own operators, but there for all that
        // they serve, whichever way it came.
        let pooled = chains.first().filter(|_| dedicated).copied().unwrap_or_default();
        let described = chains.iter().enumerate().map(|(index, chain)| {
            let rate = |visit: &Visit| match pooled.iter().any(|v| v.operator == visit.operator) {
                true if index == 0 => self.rate(visit.operator),
                true => 0.0,
                false => visit.rate.0,
            };
            let total: f64 = chain.iter().map(time).sum();
            let load: f64 = chain.iter().map(|visit| rate(visit) * time(visit)).sum();
            Chain { operators: chain.len(), time: Seconds(total), rate: Rate(load / total) }
        });
        let disturbs = |(index, chain): &(usize, Chain)| *index == 0 || chain.time.0 > 0.0;
        described.enumerate().filter(disturbs).map(|(_, chain)| chain).collect()
    }

    /// A path as the networks for graphs of this `kind` see it.
    pub fn target(&self, target: usize, kind: &NodeKind) -> Option<GraphTarget> {
        let path = self.paths.0.get(target)?;
        let (first, last) = (path.first()?, path.last()?);
        let own = *self.copies(first).last()?;
        let visits = self.visits();
        let steps = self.steps(&visits, path);
        let position = |wanted: &Visit| visits.iter().position(|visit| visit.way == wanted.way);
        let related = |visit| self.copies(visit).iter().filter(|copy| copy.origin == own.origin);

        let mut message = Vec::new();
        for (step, visit) in visits.iter().enumerate().filter(|(_, visit)| visit.after.is_none()) {
            let job = ReplayJob { step, is_watched: false };
            message.extend(related(visit).map(|copy| (copy.time - own.time, job)));
            if visit.way == first.way {
                message.last_mut()?.1.is_watched = true;
            }
        }
        let cores = match self.node.scheduling {
            Scheduling::Shared => f64::from(self.node.cores),
            Scheduling::Dedicated => f64::INFINITY,
        };
        let latency = |mut arrivals: Vec<(f64, ReplayJob)>, sample: Option<ServiceSample>| {
            arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
            replay(&steps, cores, &arrivals, position(last)?, sample.as_ref()).map(Seconds)
        };
        let arrivals = self.inflows[first.operator.index()].arrivals;
        let is_periodic = matches!(arrivals, Some(Arrivals::Periodic { .. }));
        let peak = if is_periodic { own.peak } else { own.rate };
        let at_means = latency(message.clone(), None)?;
        let run_over_lone = latency(run(&message, peak), None)?.0 / at_means.0;
        // Copies on equal branches always meet if services take their means, but not if they vary.
        let lone = match self.sample(kind.service) {
            None => at_means,
            sample => latency(message, sample)?,
        };

        let load = |rate: &dyn Fn(VertexId) -> f64| -> f64 {
            self.residents.iter().map(|&v| rate(v) * self.time(v)).sum()
        };
        let related_load = visits.iter().map(|visit| {
            let share = share(own.rate.0, self.app.stream_flow(visit.entry).rate.0);
            related(visit).count() as f64 * share * visit.rate.0 * self.time(visit.operator)
        });
        let (mean_load, peak_load) = (load(&|v| self.rate(v)), load(&|v| self.peak(v)));
        let loads = path.iter().map(|visit| self.rate(visit.operator) * self.time(visit.operator));
        let meetings = Meetings {
            lone,
            run_over_lone,
            related_share: share(related_load.sum(), mean_load),
            kept_share: share(own.rate.0, peak.0),
            load_over_peak: share(mean_load, peak_load),
            busiest_operator: loads.fold(0.0, f64::max),
            utilisation: self.utilisation(|v| self.rate(v)),
        };
        let chains = self.chains(target, Seconds(0.0), kind.is_dedicated());
        let (chain, background) = chains.split_first()?;
        let inputs = features::graph_inputs(*chain, background, meetings);
        Some(GraphTarget { inputs, entered: Seconds(own.time), lone })
    }

    fn sample(&self, service: Service) -> Option<ServiceSample> {
        if self.sample.get().0 != service {
            self.sample.set((service, ServiceSample::of(service)));
        }
        self.sample.get().1
    }

    /// The time of all chains, each counted once for every copy that takes it.
    pub fn total_time(&self) -> Seconds {
        let time = |visit: &Visit| self.copies(visit).len() as f64 * self.time(visit.operator);
        Seconds(self.visits().iter().map(time).sum())
    }

    /// Each way into an operator, once.
    fn visits(&self) -> Vec<Visit> {
        let mut visits = self.paths.0.concat();
        visits.sort_by_key(|visit| visit.way);
        visits.dedup_by_key(|visit| visit.way);
        visits
    }

    /// A step for each visit. A message that takes `path` has passed the filters on it, and is
    /// taken to pass no others.
    fn steps(&self, visits: &[Visit], path: &[Visit]) -> Vec<ReplayStep> {
        let on_path = |visit: &Visit| path.iter().any(|own| own.way == visit.way);
        let step = |from: &Visit| {
            let keeps_all = self.app.operator(from.operator).is_some_and(|o| o.selectivity >= 1.0);
            let follows = |to: &Visit| {
                to.after == Some(from.way)
                    && (on_path(to) || ((keeps_all || on_path(from)) && !to.is_thinned))
            };
            ReplayStep {
                operator: self.residents.iter().take_while(|&&v| v != from.operator).count(),
                service: self.time(from.operator),
                next: (0..visits.len()).filter(|&to| follows(&visits[to])).collect(),
            }
        };
        visits.iter().map(step).collect()
    }

    fn copies(&self, visit: &Visit) -> &[MessageCopy] {
        let entry = self.entries.iter().find(|(entry, _)| *entry == visit.entry);
        entry.map_or(&[], |(_, copies)| copies)
    }

    /// Of the cores or of the busiest operator, whichever is more, at these rates.
    fn utilisation(&self, rate: impl Fn(VertexId) -> f64) -> f64 {
        let loads = self.residents.iter().map(|&v| rate(v) * self.time(v));
        loads.clone().fold(loads.sum::<f64>() / f64::from(self.node.cores), f64::max)
    }

    fn time(&self, operator: VertexId) -> f64 {
        self.app.operator(operator).map_or(0.0, |own| own.service_time(self.node).0)
    }

    fn rate(&self, operator: VertexId) -> f64 {
        self.app.flow(operator).rate.0
    }

    fn peak(&self, operator: VertexId) -> f64 {
        self.inflows[operator.index()].peak.0
    }
}

/// The arrivals around time zero, if messages follow each other evenly at this rate.
fn run(message: &[(f64, ReplayJob)], Rate(rate): Rate) -> Vec<(f64, ReplayJob)> {
    if rate <= 0.0 {
        return message.into();
    }
    let repeated = message.iter().flat_map(|&(time, job)| {
        RUN.map(move |number| {
            let job = ReplayJob { is_watched: job.is_watched && number == 0, ..job };
            (time.rem_euclid(1.0 / rate) + f64::from(number) / rate, job)
        })
    });
    repeated.collect()
}

/// Nothing is all of nothing.
fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).min(1.0) } else { 1.0 }
}
