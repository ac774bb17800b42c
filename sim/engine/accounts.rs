//! Sums up the recorder's counts at the end of a run, by span and by interval.

use std::ops::Range;

use super::bin::Bin;
use super::owed::Owed;
use super::recorder::{Cohort, Recorder};
use super::{Deliveries, Histogram, Interval, PathLatency, Sample, Span};
use crate::model::{Application, PathLabel, PathList, Time, VertexId};

pub struct Accounts<'a> {
    /// With every replica that has ever run.
    pub app: &'a Application,
    pub has_rescaled: bool,
    pub recorder: &'a Recorder,
    /// For the messages that went missing and, with aggregates or joins, for all that were due.
    pub owed: Owed,
    pub due: Owed,
    /// By vertex: all that had reached each sink at the end of the measured span.
    pub arrived: Vec<u64>,
}

impl Accounts<'_> {
    /// What became of the messages of the cohorts at these positions, of which there is one at least.
    pub fn span(&self, positions: Range<usize>) -> Span {
        let Self { recorder, app, .. } = *self;
        let (cohorts, next) =
            (&recorder.cohorts[positions.clone()], recorder.cohorts.get(positions.end));
        let paths = self.by_path(&recorder.paths.physical, cohorts);
        let mut delivered = vec![0; app.vertices().len()];
        for path in paths.iter().filter(|path| !path.is_repeat) {
            delivered[path.sink.index()] += path.latency.count();
        }
        let arrived = next.map_or(&self.arrived, |next| &next.arrived_before);
        let of_sink = |sink: VertexId| {
            let (at, timed) = (sink.index(), app.sink(sink).is_some_and(|s| s.deadline.is_some()));
            let sum = |owed: &Owed| {
                let each = positions.clone().filter_map(|cohort| owed.sinks.get(&(cohort, sink)));
                let sum = each.fold(0.0, |sum, more| sum + more);
                [sum, if timed { sum } else { 0.0 }]
            };
            let bin = Bin {
                delivered: delivered[at],
                timed: if timed { delivered[at] } else { 0 },
                late: cohorts.iter().map(|cohort| cohort.late[at]).sum(),
                ..Bin::default()
            };
            let deliveries = match recorder.gets_results[at] {
                true => Deliveries::of_results(bin, sum(&self.owed), sum(&self.due)),
                false => Deliveries::of_messages(bin, sum(&self.owed)),
            };
            (
                sink,
                Deliveries { arrived: arrived[at] - cohorts[0].arrived_before[at], ..deliveries },
            )
        };
        Span {
            start: recorder.clock(cohorts[0].start),
            end: recorder.clock(next.map_or(Time::NEVER, |next| next.start)),
            sinks: app.sinks().map(of_sink).collect(),
            paths,
            logical_paths: recorder.paths.logical.as_ref().map(|list| self.by_path(list, cohorts)),
            dropped: cohorts.iter().map(|cohort| cohort.dropped).sum(),
            lost: cohorts.iter().map(|cohort| cohort.lost).sum(),
            ..Span::default()
        }
    }

    fn has_run(&self, path: &PathLabel) -> bool {
        path.elastic.iter().all(|&replica| self.app.logical().runs(replica))
    }

    /// Leaves out the paths through replicas that never ran.
    fn by_path(&self, list: &PathList, cohorts: &[Cohort]) -> Vec<PathLatency> {
        let (mut paths, mut labels) = (latencies(list, cohorts), list.labels.iter());
        paths.retain(|_| labels.next().is_some_and(|label| self.has_run(label)));
        paths
    }

    pub fn sample(&self) -> Vec<Sample> {
        let labels = self.recorder.paths.physical.labels.iter().enumerate();
        let mut sample = self.recorder.sample();
        let absent = labels.filter(|(_, label)| !sample.is_empty() && !self.has_run(label));
        let absent = Vec::from_iter(absent.map(|(position, _)| position));
        sample.iter_mut().for_each(|one| one.path -= absent.partition_point(|&at| at < one.path));
        sample
    }

    /// What became of the messages of the bin at this position, during which so many `arrived`.
    pub fn interval(&self, position: usize, arrived: u64) -> Interval {
        let (recorder, bin) = (self.recorder, self.recorder.bins[position]);
        let results = recorder.result_bins.get(position).copied().unwrap_or_default();
        let of =
            |owed: &Owed, results| owed.bins.get(&(position, results)).copied().unwrap_or_default();
        let parts = [
            Deliveries::of_messages(bin.since(results), of(&self.owed, false)),
            Deliveries::of_results(results, of(&self.owed, true), of(&self.due, true)),
        ];
        Interval {
            start: recorder.clock(recorder.bin_start(position)),
            end: recorder.clock(recorder.bin_start(position + 1)),
            deliveries: Deliveries { arrived, ..parts.into_iter().sum() },
            mean_latency: bin.mean_latency(),
            missing: bin.missing,
            ..Interval::default()
        }
    }
}

fn latencies(list: &PathList, cohorts: &[Cohort]) -> Vec<PathLatency> {
    let silent = list.labels.iter().map(|label| PathLatency {
        name: label.name.clone(),
        sink: label.sink,
        count: label.count,
        latency: Histogram::default(),
        is_repeat: label.repeats.is_some(),
    });
    let mut paths: Vec<_> = silent.collect();
    for cohort in cohorts {
        for (class, &path) in cohort.classes.iter().zip(&list.of_class) {
            paths[path].latency.merge(class);
        }
    }
    for (path, label) in list.labels.iter().enumerate() {
        if let Some(first) = label.repeats {
            paths[path].latency = paths[first].latency.clone();
        }
    }
    paths
}
