//! A metric over the swept keys: lines with bands, small multiples and heat maps.

use std::collections::BTreeMap;

use super::keys;
use super::metric_axis::{axis, interval};
use super::panels::{PanelGroup, Panels};
use super::series::{ContenderSeries, SeriesSet, thinned};
use crate::report::chart::{
    Axis, DataPoint, Figure, HeatCell, Panel, Plot, Scale, Series, SeriesShape, Unit,
};
use crate::report::thinning::evenly;
use crate::study::{Metric, Summary, SweptKey};

const MOST_PANELS: usize = 12;
const MOST_POINTS: usize = 200;
/// Along each side of a heat map.
const MOST_CELLS: usize = 24;

/// A swept key whose values are numbers.
pub struct SweptNumber<'a> {
    param: &'a SweptKey,
    /// At each sweep point.
    values: Vec<f64>,
    distinct: Vec<f64>,
}

/// The first key with several numbers on each axis of the sweep, those with the most values first.
fn numbers<'a>(set: &SeriesSet<'a>) -> Vec<SweptNumber<'a>> {
    let mut found: Vec<SweptNumber<'_>> = Vec::new();
    for param in &set.results.params {
        let values = set.results.points.iter().map(|point| point.params.get(&param.key)?.as_f64());
        let Some(values) = values.collect::<Option<Vec<_>>>() else { continue };
        let mut distinct = values.clone();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let is_first = found.iter().all(|other| other.param.axis != param.axis);
        if distinct.len() > 1 && is_first {
            found.push(SweptNumber { param, values, distinct });
        }
    }
    found.sort_by_key(|dimension| std::cmp::Reverse(dimension.distinct.len()));
    found
}

/// Those that a figure may have as an axis.
pub fn dimensions<'a>(set: &SeriesSet<'a>) -> Vec<SweptNumber<'a>> {
    numbers(set).into_iter().filter(|number| tells_apart(set, number)).collect()
}

/// Makes the panel of a group of points. A number that is no axis keeps its column in the CSV.
pub fn panel_maker<T>(set: &SeriesSet<'_>) -> impl Fn(&PanelGroup, Vec<T>) -> Panel<T> {
    let mut repeated = numbers(set);
    repeated.retain(|number| !tells_apart(set, number));
    move |group, items| {
        let key = |own: &SweptNumber<'_>| (own.param.key.clone(), own.values[group.points[0]]);
        Panel { keys: repeated.iter().map(key).collect(), ..Panel::new(group.title(), items) }
    }
}

/// Whether a key's values say where its group is. In `[1, 0, 0, 1]` they do not, and different
/// settings would share a spot.
fn tells_apart(set: &SeriesSet<'_>, SweptNumber { param, values, .. }: &SweptNumber<'_>) -> bool {
    let group = Vec::from_iter(set.results.params.iter().filter(|own| own.axis == param.axis));
    let mut firsts = BTreeMap::new();
    set.results.points.iter().zip(values).all(|(point, value)| {
        let first = firsts.entry(value.to_bits()).or_insert(&point.params);
        group.iter().all(|own| first.get(&own.key) == point.params.get(&own.key))
    })
}

impl SweptNumber<'_> {
    fn axis(&self, set: &SeriesSet<'_>) -> Axis {
        let label = keys::axis_label(self.param, &set.results.params);
        let whole = self.distinct.iter().all(|value| value.fract() == 0.0);
        let unit = self.param.unit.as_deref().and_then(Unit::of_symbol);
        let unit = unit.unwrap_or(if whole { Unit::Count } else { Unit::Plain });
        let gaps: Vec<_> = self.distinct.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let widening =
            gaps.len() > 1 && gaps[gaps.len() - 1] > 7.0 * gaps[0] && self.distinct[0] > 0.0;
        let scale = if self.param.log || widening { Scale::Log } else { Scale::Fitted };
        Axis { label, column: self.param.key.clone(), unit, scale, range: None }
    }
}

/// A line has a gap where its summary is not `wanted`.
pub fn lines(
    set: &SeriesSet<'_>,
    along: &SweptNumber<'_>,
    metric: Metric,
    wanted: &dyn Fn(&Summary) -> bool,
) -> Figure {
    let Panels { mut shown, row, .. } =
        Panels::new(set, |param| param.axis != along.param.axis, MOST_PANELS);
    for points in shown.iter_mut().map(|group| &mut group.points) {
        points.sort_by(|&a, &b| along.values[a].total_cmp(&along.values[b]));
        *points = evenly(points, MOST_POINTS);
    }
    let drawn: Vec<_> = shown.iter().flat_map(|group| &group.points).copied().collect();
    let series = |contender: &ContenderSeries<'_>, points: &[usize]| {
        let points = points.iter().map(|&point| {
            let statistic = contender
                .at(point)
                .filter(|own| wanted(own))
                .and_then(|own| own.metrics.get(metric));
            let (y, interval) =
                (statistic.map(|s| s.mean), statistic.and_then(|s| interval(metric, s.ci95())));
            DataPoint { x: along.values[point], y, interval }
        });
        Series::new(contender.legend(&drawn), contender.style, SeriesShape::Line, points.collect())
    };
    let panel = panel_maker(set);
    let panels = shown.iter().map(|group| {
        panel(
            group,
            set.contenders.iter().map(|contender| series(contender, &group.points)).collect(),
        )
    });
    let plot = Plot::Lines { panels: panels.collect(), guides: Vec::new() };
    let mut figure = Figure { row, ..Figure::new("", along.axis(set), axis(metric), plot) };
    figure.notes.extend(thinned(drawn.len(), set.results.points.len(), "sweep points"));
    figure
}

/// Whether the sweep is a grid of two numbers, large enough to be seen as a map.
pub fn is_grid(set: &SeriesSet<'_>) -> bool {
    matches!(&dimensions(set)[..], [x, y] if y.distinct.len() >= 3
        && x.distinct.len() * y.distinct.len() == set.results.points.len())
}

/// A map for each contender over the two keys with the most values, at the first value of others.
pub fn heat(set: &SeriesSet<'_>, metric: Metric, value: Axis) -> Option<Figure> {
    let dimensions = dimensions(set);
    let [x, y, ..] = &dimensions[..] else { return None };
    let others =
        Panels::new(set, |param| param.axis != x.param.axis && param.axis != y.param.axis, 1);
    let PanelGroup { setting, points: all, .. } = others.shown.first()?;
    let [xs, ys] = [x, y].map(|dimension| evenly(&dimension.distinct, MOST_CELLS));
    let shown =
        || all.iter().copied().filter(|&p| xs.contains(&x.values[p]) && ys.contains(&y.values[p]));
    let points: Vec<_> = shown().collect();
    let panels = set.contenders.iter().map(|contender| {
        let cells = points.iter().map(|&point| {
            let value =
                contender.at(point).and_then(|summary| Some(summary.metrics.get(metric)?.mean));
            HeatCell { x: x.values[point], y: y.values[point], value }
        });
        Panel::new(contender.legend(&points), cells.collect())
    });
    let panels: Vec<_> = panels.collect();
    let crossed = panels.iter().flat_map(|panel| &panel.items).any(|cell| cell.value.is_none());
    let plot = Plot::Heat { value, panels };
    let mut figure = Figure::new("", x.axis(set), y.axis(set), plot);
    figure.notes.extend((others.all > 1).then(|| format!("At {setting}.")));
    figure.notes.extend(crossed.then(|| "×: no feasible run.".into()));
    figure.notes.extend(thinned(points.len(), all.len(), "sweep points"));
    Some(figure)
}
