//! The statistics of each placer and planner at each sweep point.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Change, Mean, Metric, Name, Params, PhaseRecord, RunRecord, Status};
use crate::metrics::{Level, mean};

/// The runs of one placer and planner at one point.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Its position in `Results::points`.
    #[serde(skip)]
    pub point: usize,
    /// Where its runs are in `Results::runs`, by instance and then replication.
    #[serde(skip)]
    pub span: Range<usize>,
    pub params: Params,
    pub placer: Name,
    pub planner: Name,
    /// All its runs, the infeasible and failed ones included.
    pub runs: usize,
    pub infeasible: usize,
    pub failed: usize,
    /// The commonest reason among the failed runs, or else among the infeasible ones.
    pub reason: Option<Arc<str>>,
    /// Whether the others at its point are compared with it: the first placer and planner.
    pub baseline: bool,
    /// The resource that is the busiest in most of its runs.
    pub busiest: Option<Busiest>,
    pub metrics: MetricStatistics,
    /// The phases that at least half of its simulated runs have, in order of time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<PhaseSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Busiest {
    /// `operator`, `node` or `link`.
    pub kind: Name,
    pub name: Name,
    /// Its mean over the runs in which it is the busiest.
    pub utilisation: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct PhaseSummary {
    /// What opened it. A name that comes again is numbered: `reconfiguration 2`.
    pub name: String,
    /// Means over the runs.
    pub start_s: f64,
    pub end_s: f64,
    pub metrics: MetricStatistics,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Statistic {
    pub mean: f64,
    /// Boxed, since the largest sweeps have one sample at each point, and so none.
    ci95: Option<Box<[f64; 2]>>,
    /// How many samples: instances, or the replications of a lone instance.
    pub n: usize,
    /// Against the baseline; `None` for the baseline itself, and without a common sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Box<Change>>,
}

impl Statistic {
    /// `None` with one sample.
    pub fn ci95(&self) -> Option<[f64; 2]> {
        self.ci95.as_deref().copied()
    }
}

/// The statistic of each metric that has a sample.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MetricStatistics(Box<[(Metric, Statistic)]>);

impl MetricStatistics {
    pub fn get(&self, metric: Metric) -> Option<&Statistic> {
        self.0.iter().find(|(known, _)| *known == metric).map(|(_, statistic)| statistic)
    }

    /// `samples` gives a metric's samples, and the baseline's.
    fn new(samples: impl Fn(Metric) -> [Samples; 2]) -> Self {
        let statistics = Metric::at(Level::Summary).filter_map(|metric| {
            let [own, baseline] = samples(metric);
            let Mean { mean, ci95, n } = own.mean()?;
            let change = Change::of(&own.paired_with(&baseline)).map(Box::new);
            Some((metric, Statistic { mean, ci95: ci95.map(Box::new), n, change }))
        });
        // A copy, since the allocator keeps the spare room of a list that shrinks.
        Self(Vec::from_iter(statistics).as_slice().into())
    }
}

impl Serialize for MetricStatistics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(metric, statistic)| (metric.name(), statistic)))
    }
}

/// Independent values in rising order of their number: instance means, or the replications of a
/// lone instance.
#[derive(Default)]
pub(super) struct Samples(Vec<(u64, f64)>);

impl Samples {
    pub fn new(
        runs: &[RunRecord],
        instances: u64,
        value: impl Fn(&RunRecord) -> Option<f64>,
    ) -> Self {
        let number = |run: &RunRecord| if instances > 1 { run.instance } else { run.replication };
        let groups = runs.chunk_by(|a, b| number(a) == number(b));
        let sample = |runs: &[RunRecord]| {
            Some((number(runs.first()?), mean(runs.iter().filter_map(&value))?))
        };
        Self(groups.filter_map(sample).collect())
    }

    pub fn mean(&self) -> Option<Mean> {
        Mean::of(&self.0.iter().map(|sample| sample.1).collect::<Vec<_>>())
    }

    pub fn paired_with(&self, other: &Self) -> Vec<(f64, f64)> {
        let partner = |number| other.0.binary_search_by_key(&number, |sample| sample.0).ok();
        self.0
            .iter()
            .filter_map(|&(number, own)| Some((own, other.0[partner(number)?].1)))
            .collect()
    }
}

impl Summary {
    pub fn mean(&self, metric: Metric) -> Option<f64> {
        self.metrics.get(metric).map(|statistic| statistic.mean)
    }

    /// An older journal has no such ratio. Its counts of messages then stand in for deliveries.
    pub fn delivery_ratio(&self) -> Option<f64> {
        self.mean(Metric::DeliveryRatio).or_else(|| {
            let missing = [Metric::Lost, Metric::Dropped, Metric::Unfinished];
            let missing: f64 = missing.into_iter().filter_map(|metric| self.mean(metric)).sum();
            let delivered = self.mean(Metric::Delivered)?;
            (delivered + missing > 0.0).then(|| delivered / (delivered + missing))
        })
    }

    /// Summarises `all[span]`; `None` when that is empty. The baseline has no `baseline`.
    pub(super) fn new(
        all: &[RunRecord],
        span: Range<usize>,
        baseline: Option<&[RunRecord]>,
        instances: u64,
    ) -> Option<Self> {
        let runs = &all[span.clone()];
        let (first, both) = (runs.first()?, [runs, baseline.unwrap_or_default()]);
        let with = |status| runs.iter().filter(move |run| run.status == status);
        let reason = |status| commonest(with(status).filter_map(|run| run.reason.as_ref()));
        Some(Self {
            point: first.point,
            span,
            params: Arc::clone(&first.params),
            placer: first.placer.clone(),
            planner: first.planner.clone(),
            runs: runs.len(),
            infeasible: with(Status::Infeasible).count(),
            failed: with(Status::Failed).count(),
            reason: reason(Status::Failed).or_else(|| reason(Status::Infeasible)).cloned(),
            baseline: baseline.is_none(),
            busiest: busiest(runs),
            metrics: MetricStatistics::new(|metric| {
                both.map(|runs| Samples::new(runs, instances, |run| metric.to_summarise(run)))
            }),
            phases: phases(both, instances),
        })
    }
}

/// The value that comes most often; of several, the one that came first.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = BTreeMap::new();
    for (position, value) in values.enumerate() {
        seen.entry(value).or_insert((0, std::cmp::Reverse(position))).0 += 1;
    }
    seen.into_iter().max_by_key(|&(_, rank)| rank).map(|(value, _)| value)
}

fn busiest(runs: &[RunRecord]) -> Option<Busiest> {
    let tops = || runs.iter().filter_map(|run| run.measured.as_ref()?.resources.first());
    let (kind, name) = commonest(tops().map(|top| (&top.kind, &top.name)))?;
    let same = tops().filter(|top| (&top.kind, &top.name) == (kind, name));
    let utilisation = mean(same.map(|top| top.utilisation))?;
    Some(Busiest { kind: kind.clone(), name: name.clone(), utilisation })
}

/// Random failures can make thousands of phases, which no table could show.
const MAX_PHASES: usize = 32;

fn first_phases(run: &RunRecord) -> &[PhaseRecord] {
    run.measured.as_ref().map_or(&[], |run| &run.phases[..run.phases.len().min(MAX_PHASES)])
}

/// Phases of different runs match by their name and by how often it came before.
fn phases(both: [&[RunRecord]; 2], instances: u64) -> Vec<PhaseSummary> {
    let mut matching: BTreeMap<(&Name, usize), Vec<&PhaseRecord>> = BTreeMap::new();
    for phases in both[0].iter().map(first_phases) {
        for (position, phase) in phases.iter().enumerate() {
            let before = phases[..position].iter().filter(|p| p.name == phase.name).count();
            matching.entry((&phase.name, before)).or_default().push(phase);
        }
    }
    let simulated = both[0].iter().filter(|run| run.measured.is_some()).count();
    matching.retain(|_, phases| 2 * phases.len() >= simulated);
    let summaries = matching.into_iter().filter_map(|((name, before), phases)| {
        let value = |metric: Metric, run: &RunRecord| {
            let phase = first_phases(run).iter().filter(|p| p.name == *name).nth(before)?;
            metric.of_span(&phase.totals)
        };
        Some(PhaseSummary {
            name: if before == 0 { name.to_string() } else { format!("{name} {}", before + 1) },
            start_s: mean(phases.iter().map(|phase| phase.start_s))?,
            end_s: mean(phases.iter().map(|phase| phase.end_s))?,
            metrics: MetricStatistics::new(|metric| {
                both.map(|runs| Samples::new(runs, instances, |run| value(metric, run)))
            }),
        })
    });
    let mut summaries: Vec<_> = summaries.collect();
    summaries.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
    summaries
}
