//! What scaling and checkpoints cost, against what they achieve.

use super::metric_axis::{axis, interval};
use super::panels::Panels;
use super::series::{SeriesSet, thinned};
use super::verdict::needed_share;
use crate::model::Seconds;
use crate::model::wording::per_cent;
use crate::report::chart::{
    Axis, DataPoint, Figure, Guide, Panel, Plot, Scale, Series, SeriesShape,
};
use crate::report::draw::quantity;
use crate::report::protections::INTERVAL;
use crate::report::replicas;
use crate::report::thinning::evenly;
use crate::study::{Metric, Summary};

const MOST_PANELS: usize = 6;
/// So many intervals can be told apart on a line.
const MOST_INTERVALS: usize = 24;
/// An on-time ratio below this would squeeze those near the target into a corner.
const HOPELESS: f64 = 0.5;

/// From the runs, since a summary may leave out `x`.
fn point(set: &SeriesSet<'_>, summary: &Summary, x: Metric, y: Metric) -> Option<DataPoint> {
    let (x, of_y) = (set.results.mean_of(summary, |run| x.of(run))?, summary.metrics.get(y)?);
    Some(DataPoint { x: x.mean, y: Some(of_y.mean), interval: interval(y, of_y.ci95()) })
}

/// Over these values, with a margin that keeps their markers off its ends.
fn around(axis: Axis, values: impl Iterator<Item = f64> + Clone) -> Axis {
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
    let (axis, margin) = (axis.scaled(Scale::Fitted), 0.06 * (high - low));
    if margin > 0.0 { axis.between(low - margin, high + margin) } else { axis }
}

/// The on-time ratio against the cost or, where nothing has a price, the replicas.
pub fn cost_of_deadlines(set: &SeriesSet<'_>) -> Option<Figure> {
    let x = match set.any_above_zero(Metric::Cost) {
        true => Metric::Cost,
        false => replicas::measure(set.results.summary.iter()),
    };
    let groups = Panels::of_points(set, MOST_PANELS);
    let shown = groups.points();
    let panels = groups.shown.iter().zip(&shown).map(|(group, &at)| {
        let series = set.contenders.iter().map(|own| {
            let point = own.at(at).and_then(|own| point(set, own, x, Metric::OnTimeRatio));
            Series::new(own.legend(&shown), own.style, SeriesShape::Scatter, Vec::from_iter(point))
        });
        Panel::new(group.title(), series.collect())
    });
    let (panels, needed) = (Vec::from_iter(panels), needed_share(set));
    let all = panels.iter().flat_map(|panel: &Panel<Series>| &panel.items);
    let all = all.filter_map(|own| Some((&*own.label, own.points.first()?.x, own.points[0].y?)));
    let (mut near, mut far): (Vec<_>, Vec<_>) = all.partition(|&(.., y)| y >= HOPELESS);
    if near.len() < 2 {
        near.append(&mut far);
    }
    let x = around(axis(x), near.iter().map(|&(_, x, _)| x));
    let y = around(axis(Metric::OnTimeRatio), near.iter().map(|&(.., y)| y).chain(needed));
    let far = Vec::from_iter(far.iter().map(|&(label, cost, share)| {
        format!("{label}, with {} at {}", per_cent(share), quantity(cost, x.unit))
    }));
    let level = needed.map(|y| Guide::Level { y, label: format!("{} needed", per_cent(y)) });
    let mut figure = Figure::new("", x, y, Plot::Lines { panels, guides: Vec::from_iter(level) });
    figure.notes.extend((!far.is_empty()).then(|| format!("Off the axes: {}.", far.join("; "))));
    figure.row = groups.row;
    figure.notes.extend(thinned(shown.len(), groups.all, "sweep points"));
    set.has_deadlines().then_some(figure)
}

/// The time to catch up against the checkpoints' traffic, along a sweep of their interval.
pub fn checkpoints(set: &SeriesSet<'_>) -> Option<Figure> {
    let swept = set.results.params.iter().find(|param| param.key == INTERVAL)?;
    let every = |point: usize| set.results.points[point].params.get(INTERVAL)?.as_f64();
    let mut groups = Panels::new(set, |param| param.axis != swept.axis, MOST_PANELS);
    for points in groups.shown.iter_mut().map(|group| &mut group.points) {
        points.sort_by(|&a, &b| every(b).unwrap_or(0.0).total_cmp(&every(a).unwrap_or(0.0)));
        *points = evenly(points, MOST_INTERVALS);
    }
    let (x, y) = (Metric::CheckpointTraffic, Metric::CatchUp);
    let drawn = Vec::from_iter(groups.shown.iter().flat_map(|group| &group.points).copied());
    let panels = groups.shown.iter().map(|group| {
        let series = set.contenders.iter().map(|own| {
            let points = group.points.iter().filter_map(|&at| point(set, own.at(at)?, x, y));
            Series::new(own.legend(&drawn), own.style, SeriesShape::Line, points.collect())
        });
        Panel::new(group.title(), series.collect())
    });
    let plot = Plot::Lines { panels: panels.collect(), guides: Vec::new() };
    let mut figure = Figure::new("", axis(x), axis(y).scaled(Scale::Linear), plot);
    figure.row = groups.row;
    let caught_up = |&at: &usize| {
        set.contenders.iter().any(|own| own.at(at).is_some_and(|own| own.mean(y).is_some()))
    };
    let intervals = groups.shown.first()?.points.iter().copied().filter(caught_up);
    let intervals = Vec::from_iter(intervals.filter_map(every).map(|s| Seconds(s).to_string()));
    figure.notes.extend(
        (!intervals.is_empty())
            .then(|| format!("From left to right, the interval is {}.", intervals.join(", "))),
    );
    figure.notes.extend(thinned(drawn.len(), set.results.points.len(), "sweep points"));
    (set.has(y) && set.any_above_zero(x)).then_some(figure)
}
