//! The one rule that picks a winner, for the terminal, the page and `--json`.

use std::ptr;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::{Measured, Metric, Name, Results, RunRecord, Status, Summary};
use crate::engine::DELIVERY_TOLERANCE;
use crate::metrics::mean;
use crate::model::Seconds;
use crate::model::wording::{count, per_cent, some_of};

/// As [`DELIVERY_TOLERANCE`], at the sink that is served worst, where few messages make the ratio rough.
pub const SINK_TOLERANCE: f64 = 0.25;
/// An overload for less than this share of the run is a burst, which a queue takes up.
const NOTABLE_OVERLOAD: f64 = 0.01;
/// Means that differ by less are equal but for rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    Winner,
    /// A paired test cannot tell it from the winner.
    Tie,
    /// It serves the objective worse.
    Behind,
    /// Why its objective does not count, as a phrase to follow its name.
    PassedOver(String),
}

/// Of one sweep point.
#[derive(Clone, Debug)]
pub struct Verdict<'a> {
    /// What decides among those that are not passed over.
    pub objective: Metric,
    /// Never empty: the winner, then the rest by the objective, and those passed over last.
    pub ranking: Vec<(&'a Summary, Judgement)>,
}

impl<'a> Verdict<'a> {
    /// `None` when nothing was feasible.
    pub fn winner(&self) -> Option<&'a Summary> {
        self.with(Judgement::Winner).next()
    }

    pub fn with(&self, wanted: Judgement) -> impl Iterator<Item = &'a Summary> + Clone {
        self.ranking.iter().filter(move |(_, own)| *own == wanted).map(|&(summary, _)| summary)
    }

    pub fn passed_over(&self) -> impl Iterator<Item = (&'a Summary, &str)> + Clone {
        self.ranking.iter().filter_map(|(summary, judgement)| match judgement {
            Judgement::PassedOver(reason) => Some((*summary, reason.as_str())),
            _ => None,
        })
    }

    pub fn point(&self) -> usize {
        self.ranking[0].0.point
    }
}

/// Those still in the running, and those that are out, the latest first.
struct Field<'a> {
    left: Vec<&'a Summary>,
    out: Vec<(&'a Summary, Judgement)>,
}

impl Field<'_> {
    /// Keeps those whose fault is within `tolerance` of the least, so never none.
    fn keep(
        &mut self,
        tolerance: f64,
        fault: impl Fn(&Summary) -> f64,
        reason: impl Fn(&Summary) -> String,
    ) {
        let least = self.left.iter().map(|own| fault(own)).fold(f64::INFINITY, f64::min);
        let out = self.left.extract_if(.., |own| fault(own) > least + tolerance + ROUNDING);
        self.out.splice(0..0, out.map(|own| (own, Judgement::PassedOver(reason(own)))));
    }
}

impl Results {
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = Verdict<'_>> {
        self.by_point().map(|summaries| self.verdict(summaries))
    }

    /// `summaries` are those of one point.
    pub(crate) fn verdict<'a>(&self, summaries: &'a [Summary]) -> Verdict<'a> {
        let objective = self.objective_of(summaries);
        if summaries.iter().all(|own| own.infeasible + own.failed == own.runs) {
            let ranking =
                summaries.iter().map(|own| (own, Judgement::PassedOver(not_simulated(own))));
            return Verdict { objective, ranking: ranking.collect() };
        }
        let mut field = Field { left: summaries.iter().collect(), out: Vec::new() };
        // A share, since `run.precision` gives contenders different numbers of runs.
        let lacking = |run: &RunRecord| Some(f64::from(run.status != Status::Ok));
        field.keep(0.0, |own| self.mean_of(own, lacking).map_or(1.0, |m| m.mean), not_simulated);
        let missed = |own: &Summary| own.mean(Metric::DeadlinesMissed).unwrap_or(0.0);
        field.keep(0.0, missed, |own| self.missed_deadlines(own).unwrap_or_default());
        let delivered = |own: &Summary| own.delivery_ratio().unwrap_or(1.0);
        let too_few = |own: &Summary| format!("delivers only {}", per_cent(delivered(own)));
        field.keep(DELIVERY_TOLERANCE, |own| 1.0 - delivered(own), too_few);
        // A rare sink hardly shows in that ratio, and one that gets nothing adds no latency.
        let least_served = |own: &Summary| self.least_served_sink(own).unwrap_or(("", 1.0));
        let starved = |own: &Summary| {
            let (sink, ratio) = least_served(own);
            format!("delivers only {} to {sink}", per_cent(ratio))
        };
        field.keep(SINK_TOLERANCE, |own| 1.0 - least_served(own).1, starved);
        let unstable = |own: &Summary| f64::from(self.instability(own).is_some());
        field.keep(0.0, unstable, |own| self.instability(own).unwrap_or_default());

        let Field { mut left, out } = field;
        let value = |own: &Summary| own.mean(objective).unwrap_or(f64::INFINITY);
        left.sort_by(|a, b| value(a).total_cmp(&value(b)));
        // Of equal ones, the first in the scenario's order wins.
        let equal = left.partition_point(|own| value(own) <= value(left[0]) * (1.0 + ROUNDING));
        left[..equal].sort_by_key(|own| own.span.start);
        let tests = if left.len() > 1 { self.paired_tests(summaries) } else { Vec::new() };
        let judgement = |own: &Summary| {
            let is = |a, b| ptr::eq(a, own) && ptr::eq(b, left[0]);
            match tests.iter().find(|test| is(test.one, test.other) || is(test.other, test.one)) {
                None => Judgement::Winner,
                Some(test) if test.is_tie() || value(own) == value(left[0]) => Judgement::Tie,
                Some(_) => Judgement::Behind,
            }
        };
        let ranking = left.iter().map(|&own| (own, judgement(own))).chain(out).collect();
        Verdict { objective, ranking }
    }

    pub(crate) fn measured(
        &self,
        summary: &Summary,
    ) -> impl Iterator<Item = &Measured> + Clone + use<'_> {
        self.runs_of(summary).iter().filter_map(|run| run.measured.as_deref())
    }

    /// `misses the deadline of alert (62% on time, where it needs 99%)`, if any run does.
    pub(crate) fn missed_deadlines(&self, summary: &Summary) -> Option<String> {
        let runs = self.measured(summary);
        let late = |run: &&Measured| run.sinks.iter().any(|(_, sink)| sink.met == Some(false));
        let mut sinks = indexmap::IndexMap::<&Name, (f64, f64, f64)>::new();
        for (name, sink) in runs.clone().flat_map(|run| run.sinks.iter()) {
            if let (Some(false), Some(ratio)) = (sink.met, Metric::OnTimeRatio.of_sink(sink)) {
                let (sum, count, needed) = sinks.entry(name).or_default();
                (*sum, *count, *needed) = (*sum + ratio, *count + 1.0, sink.on_time?);
            }
        }
        sinks.sort_by(|_, a, _, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
        let (_, (sum, times, needed)) = sinks.first()?;
        let (plural, worst) = if sinks.len() > 1 { ("s", " at worst") } else { ("", "") };
        let [found, needed] = [sum / times, *needed].map(per_cent);
        let under = if found == needed { "just under " } else { "" };
        Some(format!(
            "misses the deadline{plural} of {}{} ({under}{found} on time{worst}, where it needs {needed})",
            some_of(sinks.keys().map(|name| &***name), 3),
            in_some(runs.clone().filter(late).count(), runs.count()),
        ))
    }

    /// The sink with the lowest mean delivery ratio, and that ratio.
    pub(crate) fn least_served_sink(&self, summary: &Summary) -> Option<(&str, f64)> {
        let mut sinks = indexmap::IndexMap::<&str, (f64, f64)>::new();
        for (name, sink) in self.measured(summary).flat_map(|run| run.sinks.iter()) {
            if let Some(ratio) = Metric::DeliveryRatio.of_sink(sink) {
                let (sum, count) = sinks.entry(name).or_default();
                (*sum, *count) = (*sum + ratio, *count + 1.0);
            }
        }
        let means = sinks.into_iter().map(|(name, (sum, count))| (name, sum / count));
        means.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// `is overloaded for 20 s of 200 s, but not at the end: …`, unless that is too brief to matter.
    pub(crate) fn passing_overload(&self, summary: &Summary) -> Option<String> {
        let runs = self.measured(summary);
        let overloaded = runs.clone().filter(|run| run.overloaded.is_some());
        let first =
            overloaded.clone().next().filter(|_| self.lasting_overload(summary).is_none())?;
        let lag = mean(runs.clone().filter_map(Measured::peak_lag));
        let time =
            mean(self.runs_of(summary).iter().filter_map(|run| Metric::OverloadTime.of(run)));
        let how_long = match time.zip(first.series.last().map(|last| last.end_s)) {
            Some((time, span)) if time < NOTABLE_OVERLOAD * span && lag.is_none() => return None,
            Some((time, span)) => format!("{} of {}", Seconds(time), Seconds(span)),
            // An older journal does not know.
            None => "a time".into(),
        };
        let lag = lag.map(|lag| format!("; the sources' lag peaks at {}", Seconds(lag)));
        Some(format!(
            "is overloaded for {how_long}{}, though not at the end: {}{}",
            in_some(overloaded.count(), runs.count()),
            first.overloaded.as_ref()?,
            lag.unwrap_or_default()
        ))
    }

    /// Why its latency has no steady value: a lasting overload, a growing lag, or both.
    pub(crate) fn instability(&self, summary: &Summary) -> Option<String> {
        match (self.lasting_overload(summary), self.falling_behind(summary)) {
            (Some(overload), Some(lag)) => Some(format!("{overload}. It {lag}")),
            (overload, lag) => overload.or(lag),
        }
    }

    /// `falls behind: source cam lags by 17 s at the end, …`, if half of the runs do. One among
    /// many may look so by chance.
    pub(crate) fn falling_behind(&self, summary: &Summary) -> Option<String> {
        let runs = self.measured(summary);
        let behind = runs.clone().filter_map(Measured::falling_behind);
        let (source, _) = behind.clone().next()?;
        let lag = mean(behind.clone().filter(|own| own.0 == source).map(|own| own.1))?;
        let (some, all) = (behind.count(), runs.count());
        (2 * some >= all).then(|| {
            format!(
                "falls behind{}: source {source} lags by {} at the end, and latency grows for as \
                 long as the run lasts",
                in_some(some, all),
                Seconds(lag)
            )
        })
    }

    /// `is overloaded at the end: node box needs 2.70 cores of 1`, if any run is.
    pub(crate) fn lasting_overload(&self, summary: &Summary) -> Option<String> {
        let runs = self.measured(summary);
        let overloaded = runs.clone().filter_map(|run| run.overloaded_at_end.as_ref());
        let what = overloaded.clone().next()?;
        Some(format!(
            "is overloaded at the end{}: {what}",
            in_some(overloaded.count(), runs.count())
        ))
    }
}

/// ` in 2 of 8 runs`, or nothing if it is all of them.
pub fn in_some(some: usize, runs: usize) -> String {
    if some < runs { format!(" in {some} of {}", count(runs, "run")) } else { String::new() }
}

/// `is infeasible in 3 of 30 runs: link …`.
pub fn not_simulated(summary: &Summary) -> String {
    let Summary { runs, infeasible, failed, .. } = *summary;
    let what = match (infeasible, failed) {
        (_, 0) => "is infeasible",
        (0, _) => "fails",
        _ => "is infeasible or fails",
    };
    // A failed program's last words follow on further lines.
    let reason = summary.reason.as_deref().and_then(|reason| reason.lines().next());
    format!("{what}{}: {}", in_some(infeasible + failed, runs), reason.unwrap_or_default())
}

#[derive(Serialize)]
struct Named<'a> {
    placer: &'a Name,
    planner: &'a Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

impl<'a> Named<'a> {
    fn of(summary: &'a Summary) -> Self {
        Self { placer: &summary.placer, planner: &summary.planner, reason: None }
    }
}

impl Serialize for Verdict<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let passed_over =
            self.passed_over().map(|(own, why)| Named { reason: Some(why), ..Named::of(own) });
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("params", &self.ranking[0].0.params)?;
        fields.serialize_entry("objective", self.objective.name())?;
        fields.serialize_entry("winner", &self.winner().map(Named::of))?;
        fields
            .serialize_entry("ties", &Vec::from_iter(self.with(Judgement::Tie).map(Named::of)))?;
        fields.serialize_entry("passed_over", &Vec::from_iter(passed_over))?;
        fields.end()
    }
}
