//! The distribution of latency, and its tail.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::metric;
use super::panels::Panels;
use super::series::{SeriesSet, thinned};
use crate::engine::Histogram;
use crate::model::Seconds;
use crate::model::wording::some_of;
use crate::report::chart::{
    Axis, DataPoint, Figure, Guide, Panel, Plot, Scale, Series, SeriesShape, Style, Unit,
};
use crate::report::copies::{by_template, label, listed_names};
use crate::scenario::{CdfView, NameSpace};
use crate::study::{Metric, SinkRecord, Summary, mean};

const MOST_PANELS: usize = 12;
const DEADLINE: &str = "deadline";

/// So many sinks get a panel, those that are on time least often.
const MOST_SINKS: usize = 6;

/// Latencies in rising order, each with the share of all that do not exceed it. What is never
/// delivered exceeds them all.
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
    steps(weighted, summary.delivery_ratio().filter(|_| view == CdfView::Messages).unwrap_or(1.0))
}

/// From latencies and their weights, up to the share `top`.
fn steps(mut weighted: Vec<(f64, f64)>, top: f64) -> Vec<(f64, f64)> {
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut seen) = (weighted.iter().map(|sample| sample.1).sum::<f64>(), 0.0);
    let steps = weighted.chunk_by(|a, b| a.0 == b.0).map(|equal| {
        equal.iter().for_each(|sample| seen += sample.1);
        (equal[0].0, top * (seen / total))
    });
    steps.collect()
}

/// The steps that reach a new `level`. Each is exact, and those left out are too small to see.
fn visible(steps: &[(f64, f64)], level: impl Fn(f64) -> f64) -> impl Iterator<Item = (f64, f64)> {
    let start = steps.first().map(|&(latency, _)| (latency, 0.0));
    let levels = steps.chunk_by(move |a, b| level(a.1).floor() == level(b.1).floor());
    let mut kept: Vec<_> = start.into_iter().chain(levels.map(|same| same[0])).collect();
    kept.extend(steps.last().filter(|&last| kept.last() != Some(last)));
    kept.into_iter()
}

/// Between which latencies most of the messages lie.
#[derive(Default)]
struct Spread(Option<[f64; 2]>);

impl Spread {
    fn take_in(&mut self, steps: &[(f64, f64)]) {
        let top = steps.last().map_or(1.0, |last| last.1);
        let quantile = |q: f64| steps.iter().find(|step| step.1 >= q * top && step.0 > 0.0);
        if let Some((low, high)) = quantile(0.25).zip(quantile(0.999)) {
            let [least, most] = self.0.unwrap_or([low.0, high.0]);
            self.0 = Some([least.min(low.0), most.max(high.0)]);
        }
    }

    fn scale(&self) -> Scale {
        if self.0.is_some_and(|[low, high]| high > 40.0 * low) { Scale::Log } else { Scale::Linear }
    }
}

fn reference(label: String, corners: &[(f64, f64)]) -> Series {
    let points = corners.iter().map(|&(x, y)| DataPoint::new(x, y)).collect();
    Series::new(label, Style::nth(0), SeriesShape::Reference, points)
}

/// The deadlines at a sweep point, each with its entry in the legend. Drawn ones are too many to show.
fn deadlines(set: &SeriesSet<'_>, point: usize) -> Vec<(f64, String)> {
    let summary = set
        .contenders
        .iter()
        .filter_map(|own| own.at(point))
        .find(|own| set.measured(own).next().is_some());
    let sinks =
        summary.into_iter().flat_map(|own| set.measured(own)).flat_map(|run| run.sinks.iter());
    let mut all = IndexMap::<Option<u64>, IndexSet<&str>>::new();
    for (name, sink) in sinks {
        all.entry(sink.deadline_s.map(f64::to_bits)).or_default().insert(name);
    }
    // The curves pool all sinks, so a deadline that is not that of all must say whose it is.
    let label = |deadline: f64, sinks: &IndexSet<&str>| match all.len() {
        1 => DEADLINE.into(),
        _ => {
            let templates = &set.results.templates;
            let names = listed_names(templates, NameSpace::Vertices, sinks.iter().copied());
            format!("deadline of {}, {}", some_of(names.iter(), 2), Seconds(deadline))
        }
    };
    let timed = all.iter().filter_map(|(bits, sinks)| {
        bits.map(f64::from_bits).map(|deadline| (deadline, label(deadline, sinks)))
    });
    Some(timed.collect::<Vec<_>>()).filter(|timed| timed.len() <= MOST_SINKS).unwrap_or_default()
}

/// The 99th percentile, with the deadline if the whole study has just one.
pub fn p99(set: &SeriesSet<'_>) -> Figure {
    let mut figure = metric::compared(set, Metric::P99Latency);
    let mut all = Vec::from_iter(set.points().into_iter().flat_map(|point| deadlines(set, point)));
    all.dedup();
    let [(y, label)] = &all[..] else { return figure };
    let is_of_all = label == DEADLINE;
    let label = if is_of_all { format!("{DEADLINE}, {}", Seconds(*y)) } else { label.clone() };
    match &mut figure.plot {
        Plot::Lines { guides, .. } => guides.push(Guide::Level { y: *y, label }),
        _ => figure.notes.push(format!("Compare the {label}.")),
    }
    figure.notes.extend((!is_of_all).then(|| "The percentile is of all sinks' messages.".into()));
    figure
}

/// A panel for each sink with a deadline, since one curve for all sinks cannot be held to any.
pub fn by_sink(set: &SeriesSet<'_>) -> Option<Figure> {
    let summaries = || set.contenders.iter().filter_map(|contender| contender.at(set.first));
    let mut sinks = IndexMap::<&str, Vec<&SinkRecord>>::new();
    for (name, sink) in
        summaries().flat_map(|own| set.measured(own)).flat_map(|run| run.sinks.iter())
    {
        if !sink.packed_histogram.is_empty() {
            sinks.entry(name).or_default().push(sink);
        }
    }
    let on_time = |all: &[&SinkRecord]| {
        mean(all.iter().filter_map(|own| Metric::OnTimeRatio.of_sink(own))).unwrap_or(1.0)
    };
    let all = sinks.len();
    // Each panel's title and sinks. Many copies come first as a whole, and then the worst of them.
    let mut shown = Vec::<(String, IndexSet<&str>)>::new();
    if all > MOST_SINKS {
        sinks.sort_by(|_, a, _, b| on_time(a).total_cmp(&on_time(b)));
        let names = sinks.keys().map(|&name| (name, name));
        let groups = by_template(&set.results.templates, NameSpace::Vertices, names);
        let many = groups.into_iter().filter(|(_, names)| names.len() > 1).take(MOST_SINKS / 2);
        shown.extend(
            many.map(|(template, names)| (label(&template, &names), names.into_iter().collect())),
        );
    }
    let pools = shown.len();
    shown.extend(sinks.keys().take(MOST_SINKS - pools).map(|&name| (name.into(), [name].into())));
    let mut spread = Spread::default();
    let panels = shown.iter().map(|(title, names)| {
        let records = Vec::from_iter(names.iter().flat_map(|name| &sinks[name]).copied());
        let series = set.contenders.iter().map(|contender| {
            let runs = contender.at(set.first).into_iter().flat_map(|own| set.measured(own));
            let own = runs.flat_map(|run| run.sinks.iter()).filter(|own| names.contains(&*own.0));
            let own = Vec::from_iter(own.map(|(_, sink)| sink));
            let mut merged = Histogram::default();
            own.iter()
                .filter_map(|sink| Histogram::from_bytes(&sink.packed_histogram))
                .for_each(|more| merged.merge(&more));
            let delivered = mean(own.iter().filter_map(|sink| Metric::DeliveryRatio.of_sink(sink)));
            let steps = steps(
                merged.buckets().map(|(latency, count)| (latency.0, count as f64)).collect(),
                delivered.unwrap_or(1.0),
            );
            spread.take_in(&steps);
            Series::new(
                contender.legend(&[set.first]),
                contender.style,
                SeriesShape::Steps,
                cdf_points(&steps),
            )
        });
        let mut series: Vec<_> = series.collect();
        let goal = |sink: &SinkRecord| sink.deadline_s.zip(sink.on_time);
        if let Some((deadline, share)) =
            goal(records[0]).filter(|_| records.iter().all(|own| goal(own) == goal(records[0])))
        {
            spread.take_in(&[(deadline, 1.0)]);
            series.push(reference(DEADLINE.into(), &[(deadline, 0.0), (deadline, share)]));
        }
        Panel::new(title, series)
    });
    let panels = Some(panels.collect::<Vec<_>>()).filter(|panels| !panels.is_empty())?;
    let x = Axis::new("Latency", Unit::Seconds).scaled(spread.scale());
    let mut figure = Figure::new(
        "",
        x,
        fraction("Fraction of messages"),
        Plot::Lines { panels, guides: Vec::new() },
    );
    figure.notes.extend(match pools {
        0 => thinned(shown.len(), all, "sinks, the least punctual"),
        _ => Some(format!(
            "Copies are pooled; then come the {} least punctual of the {all} sinks.",
            shown.len() - pools
        )),
    });
    figure.notes.extend(set.first_point_note());
    Some(figure)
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
    let mut spread = Spread::default();
    let mut panels = Vec::new();
    for (group, &point) in groups.shown.iter().zip(&shown) {
        let series = set.contenders.iter().map(|contender| {
            let steps = contender
                .at(point)
                .map(|summary| cumulative(set, summary, view))
                .unwrap_or_default();
            spread.take_in(&steps);
            Series::new(
                contender.legend(&shown),
                contender.style,
                SeriesShape::Steps,
                points(&steps),
            )
        });
        let mut series: Vec<_> = series.collect();
        let heights = series.iter().flat_map(|own| &own.points).filter_map(|point| point.y);
        let bottom = if y.scale == Scale::Log { heights.fold(1.0, f64::min) } else { 0.0 };
        for (deadline, label) in
            deadlines(set, point).into_iter().filter(|_| view == CdfView::Messages)
        {
            spread.take_in(&[(deadline, 1.0)]);
            series.push(reference(label, &[(deadline, bottom), (deadline, 1.0)]));
        }
        panels.push(Panel::new(group.title(), series));
    }
    let pooled = panels
        .iter()
        .flat_map(|panel| &panel.items)
        .any(|own| own.shape == SeriesShape::Reference && own.label != DEADLINE);
    let mut figure =
        Figure::new("", x.scaled(spread.scale()), y, Plot::Lines { panels, guides: Vec::new() });
    figure.row = groups.row;
    figure.notes.extend(pooled.then(|| "The curves pool the messages of all sinks.".into()));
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
    figure(set, view, x, fraction(y), cdf_points)
}

fn fraction(label: &str) -> Axis {
    let axis = Axis::new("Fraction", Unit::Plain).between(0.0, 1.0).scaled(Scale::Linear);
    Axis { label: label.into(), ..axis }
}

fn cdf_points(steps: &[(f64, f64)]) -> Vec<DataPoint> {
    let top = steps.last().map_or(1.0, |last| last.1);
    let level = |share: f64| 200.0 * share + ends(share / top);
    visible(steps, level).map(|(x, y)| DataPoint::new(x, y)).collect()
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
