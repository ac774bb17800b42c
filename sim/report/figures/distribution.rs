//! The distribution of latency, and its tail.

use rayon::prelude::*;

use super::panels::Panels;
use super::series::{SeriesSet, thinned};
use crate::engine::Histogram;
use crate::report::chart::{
    Axis, DataPoint, Figure, Panel, Plot, Scale, Series, SeriesShape, Unit,
};
use crate::scenario::CdfView;
use crate::study::Summary;

const MOST_PANELS: usize = 12;

/// Latencies in rising order, each with the share of all that do not exceed it.
fn cumulative(set: &SeriesSet<'_>, summary: &Summary, view: CdfView) -> Vec<(f64, f64)> {
    let runs = set.results.runs_of(summary);
    let mut weighted: Vec<(f64, f64)> = Vec::new();
    if view == CdfView::Messages {
        let merge = |mut all: Histogram, more: Histogram| {
            all.merge(&more);
            all
        };
        let histograms = runs.par_iter().filter_map(|run| Some(run.measured.as_ref()?.histogram()));
        let all = histograms.reduce(Histogram::default, merge);
        weighted.extend(all.buckets().map(|(latency, count)| (latency.0, count as f64)));
    }
    // One sample for each sink or path of each instance: its mean over the replications.
    for runs in runs.chunk_by(|a, b| a.instance == b.instance).filter(|_| view != CdfView::Messages)
    {
        let mut sums: Vec<(f64, f64, f64)> = Vec::new();
        for run in runs.iter().filter_map(|run| run.measured.as_deref()) {
            let means: Vec<_> = match view {
                CdfView::Sinks => run
                    .sinks
                    .iter()
                    .map(|(_, sink)| (sink.latency_s.map(|l| l.mean), 1.0))
                    .collect(),
                _ => run
                    .written_paths()
                    .iter()
                    .map(|(_, path)| (path.mean_latency_s, path.count))
                    .collect(),
            };
            sums.resize(sums.len().max(means.len()), (0.0, 0.0, 0.0));
            for (sum, (mean, weight)) in sums.iter_mut().zip(means) {
                *sum = mean.map_or(*sum, |mean| (sum.0 + mean, sum.1 + 1.0, weight));
            }
        }
        weighted.extend(
            sums.iter()
                .filter(|sum| sum.1 > 0.0)
                .map(|(sum, count, weight)| (sum / count, *weight)),
        );
    }
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut seen) = (weighted.iter().map(|sample| sample.1).sum::<f64>(), 0.0);
    let steps = weighted.chunk_by(|a, b| a.0 == b.0).map(|equal| {
        equal.iter().for_each(|sample| seen += sample.1);
        (equal[0].0, seen / total)
    });
    steps.collect()
}

/// The steps that reach a new `level`. Each is exact, and those left out are too small to see.
fn visible(steps: &[(f64, f64)], level: fn(f64) -> f64) -> impl Iterator<Item = (f64, f64)> {
    let start = steps.first().map(|&(latency, _)| (latency, 0.0));
    let levels = steps.chunk_by(move |a, b| level(a.1).floor() == level(b.1).floor());
    start.into_iter().chain(levels.map(|same| same[0]))
}

fn figure(
    set: &SeriesSet<'_>,
    view: CdfView,
    x: Axis,
    y: Axis,
    points: fn(&[(f64, f64)]) -> Vec<DataPoint>,
) -> Figure {
    let groups = Panels::of_points(set, MOST_PANELS);
    let shown = groups.points();
    let (mut low, mut high) = (f64::MAX, 0.0_f64);
    let mut panels = Vec::new();
    for (group, &point) in groups.shown.iter().zip(&shown) {
        let series = set.contenders.iter().map(|contender| {
            let steps = contender
                .at(point)
                .map(|summary| cumulative(set, summary, view))
                .unwrap_or_default();
            let quantile =
                |q: f64| steps.iter().find(|step| step.1 >= q && step.0 > 0.0).map(|step| step.0);
            (low, high) =
                (low.min(quantile(0.25).unwrap_or(low)), high.max(quantile(0.999).unwrap_or(high)));
            Series::new(
                contender.legend(&shown),
                contender.style,
                SeriesShape::Steps,
                points(&steps),
            )
        });
        panels.push(Panel::new(group.title(), series.collect()));
    }
    let x = x.scaled(if high > 40.0 * low { Scale::Log } else { Scale::Linear });
    let mut figure = Figure::new("", x, y, Plot::Lines { panels, guides: Vec::new() });
    figure.row = groups.row;
    figure.notes.extend(thinned(shown.len(), groups.all, "sweep points"));
    figure
}

pub fn cdf(set: &SeriesSet<'_>) -> Figure {
    let view = set.results.figures.cdf;
    let (x, y) = match view {
        CdfView::Messages => ("Latency", "Fraction of messages"),
        CdfView::Sinks => ("Mean latency of a sink", "Fraction of sinks"),
        CdfView::Paths => ("Mean latency of a path", "Fraction of paths"),
    };
    let x = Axis { label: x.into(), ..Axis::new("Latency", Unit::Seconds) };
    let y = Axis { label: y.into(), ..Axis::new("Fraction", Unit::Plain).between(0.0, 1.0) };
    figure(set, view, x, y.scaled(Scale::Linear), |steps| {
        let level = |share: f64| if share < 1.0 { 200.0 * share + ends(share) } else { f64::MAX };
        visible(steps, level).map(|(x, y)| DataPoint::new(x, y)).collect()
    })
}

/// Adds a level at the first and last thousandth, where the drawing ends.
fn ends(share: f64) -> f64 {
    f64::from(u8::from(share >= 0.001) + u8::from(share >= 0.999))
}

pub fn tail(set: &SeriesSet<'_>) -> Figure {
    let y = Axis::new("Fraction slower", Unit::Plain).scaled(Scale::Log);
    figure(set, CdfView::Messages, Axis::new("Latency", Unit::Seconds), y, |steps| {
        let kept = visible(steps, |share| -16.0 * libm::log(1.0 - share));
        // No message is slower than the slowest, and zero has no logarithm.
        kept.filter(|step| step.1 < 1.0).map(|(x, share)| DataPoint::new(x, 1.0 - share)).collect()
    })
}
