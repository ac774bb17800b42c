//! How long the system takes to settle after an event.

use super::{Interval, Mark};
use crate::model::Seconds;

/// Latency has settled when it is within this factor of its worst before the first mark, or of
/// the level that it keeps after this one.
const SETTLED: f64 = 1.5;

/// Gives each mark its recovery time.
pub fn add_recovery_times(marks: &mut [Mark], series: &[Interval]) {
    let times: Vec<_> = marks.iter().map(|mark| mark.at).collect();
    let undisturbed = series.partition_point(|i| times.first().is_some_and(|&at| i.end <= at));
    // The worst of them, so that ordinary noise is not taken for trouble.
    let usual = latencies(&series[..undisturbed]).fold(0.0, f64::max);
    for mark in marks {
        let next = times.iter().find(|&&at| at > mark.at).unwrap_or(&Seconds(f64::INFINITY));
        mark.recovery = recovery_time(series, usual, mark.at, *next);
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

/// The time from `at` to the end of the last troubled interval before `next`. A latency that
/// keeps growing ends at twice its median, so it never counts as settled.
fn recovery_time(series: &[Interval], usual: f64, at: Seconds, next: Seconds) -> Option<Seconds> {
    let after = &series[series.partition_point(|i| i.end <= at)..];
    let after = &after[..after.partition_point(|i| i.end <= next)];
    // What is born just before the next mark may suffer from that one.
    let after = if next.0.is_finite() { after.split_last()?.1 } else { after };
    let level = usual.max(median_latency(after));
    let troubled =
        |i: &Interval| i.missing > 0 || i.mean_latency.is_some_and(|mean| mean.0 > SETTLED * level);
    let calm = &after[after.iter().rposition(troubled).map_or(0, |last| last + 1)..];
    let flows = calm.iter().any(|interval| interval.delivered > 0);
    calm.first().filter(|_| flows).map(|first| Seconds((first.start.0 - at.0).max(0.0)))
}
