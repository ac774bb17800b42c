//! How long the system takes to settle after an event.
//!
//! Latency has peaks by chance too. So a stretch of trouble counts against an event only if it begins
//! with the event, or has a cause that is no chance: a loss, an overload or a migration.

use std::ops::Range;

use super::{Interval, Measurements};
use crate::model::Seconds;

/// Latency has settled when it is within this factor of its worst before the first mark, or of
/// the level that it keeps after this one.
const SETTLED: f64 = 1.5;
/// This many calm intervals in a row end a stretch of trouble.
const CALM: usize = 3;

/// Gives each mark its recovery time.
pub fn add_recovery_times(run: &mut Measurements) {
    let Measurements { marks, series, overloads, reconfigurations, .. } = run;
    let pauses: Vec<_> = reconfigurations.iter().map(|p| p.at..p.at + p.downtime).collect();
    let after = |times: &[Seconds], at| {
        times
            .get(times.partition_point(|&time| time <= at))
            .copied()
            .unwrap_or(Seconds(f64::INFINITY))
    };
    let all: Vec<_> = marks.iter().map(|mark| mark.at).collect();
    // What nothing feels, and no planner answers, neither needs a recovery nor cuts one short.
    let matters = |at: Seconds, felt| {
        let plan = pauses.get(pauses.partition_point(|pause| pause.start < at));
        felt || plan.is_some_and(|pause| pause.start < after(&all, at))
    };
    let times: Vec<_> = marks.iter().filter(|m| matters(m.at, m.felt)).map(|m| m.at).collect();
    let undisturbed = series.partition_point(|i| times.first().is_some_and(|&at| i.end <= at));
    // The worst of them, so that ordinary noise is not taken for trouble.
    let usual = latencies(&series[..undisturbed]).fold(0.0, f64::max);
    let overloads = overloads.without_peaks();
    let history = History { series, usual, overloads: &overloads, pauses: &pauses };
    for mark in marks {
        mark.recovery = match matters(mark.at, mark.felt) {
            true => history.recovery_time(mark.at..after(&times, mark.at), mark.felt),
            false => Some(Seconds(0.0)),
        };
    }
}

fn latencies(intervals: &[Interval]) -> impl Iterator<Item = f64> {
    intervals.iter().filter_map(|interval| Some(interval.mean_latency?.0))
}

fn median_latency(intervals: &[Interval]) -> f64 {
    let mut means: Vec<f64> = latencies(intervals).collect();
    means.sort_by(f64::total_cmp);
    means.get(means.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// Whether any of these spans, which are in order of time, touches `span`.
fn touches(spans: &[Range<Seconds>], span: Range<Seconds>) -> bool {
    let first = spans.get(spans.partition_point(|known| known.end <= span.start));
    first.is_some_and(|known| known.start < span.end)
}

struct History<'a> {
    series: &'a [Interval],
    /// The worst latency before anything happened.
    usual: f64,
    overloads: &'a [Range<Seconds>],
    pauses: &'a [Range<Seconds>],
}

impl History<'_> {
    /// The time from a mark, at the start of `span`, to the end of the trouble that it brought.
    fn recovery_time(&self, span: Range<Seconds>, felt: bool) -> Option<Seconds> {
        let after = &self.series[self.series.partition_point(|i| i.end <= span.start)..];
        let after = &after[..after.partition_point(|i| i.end <= span.end)];
        // What is born just before the next mark may suffer from that one.
        let after = if span.end.0.is_finite() { after.split_last()?.1 } else { after };
        let level = self.usual.max(median_latency(after));
        let harmed =
            |i: &Interval| i.deliveries.missing > 0.0 || touches(self.overloads, i.start..i.end);
        let slow = |i: &Interval| i.mean_latency.is_some_and(|mean| mean.0 > SETTLED * level);
        let troubled: Vec<_> =
            (0..after.len()).filter(|&at| harmed(&after[at]) || slow(&after[at])).collect();
        let is_caused = |stretch: &&[usize]| {
            let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
            // What is born just before a pause waits for its end.
            let end = after.get(last + 1).unwrap_or(&after[last]).end;
            (felt && first <= 1)
                || after[first..=last].iter().any(harmed)
                || touches(self.pauses, after[first].start..end)
        };
        let last = troubled.chunk_by(|a, b| b - a <= CALM).rfind(is_caused).and_then(<[_]>::last);
        let calm = after.get(last.map_or(0, |last| last + 1))?;
        Some(Seconds((calm.start.0 - span.start.0).max(0.0)))
    }
}
