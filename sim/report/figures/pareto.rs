//! The Pareto front: from a sweep of the weights, or from a placer that looks for all of it.

use super::metric_axis::axis;
use super::panels::Panels;
use super::scatter::{MOST_POINTS, means};
use super::series::{ContenderSeries, SeriesSet, thinned};
use crate::metrics::{FrontMember, FrontRecord};
use crate::report::chart::{DataPoint, Figure, Panel, Plot, Scale, Series, SeriesShape, Style};
use crate::report::thinning::evenly;
use crate::study::{Mean, Metric, RunRecord, Summary, SweptKey};

const MOST_PANELS: usize = 12;

fn is_weight(param: &SweptKey) -> bool {
    param.key.split('.').next() == Some("objective")
}

/// The points that no other beats in both x and y, from left to right.
fn front(mut points: Vec<(f64, f64)>) -> Vec<DataPoint> {
    points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    points.dedup_by(|next, kept| next.1 >= kept.1);
    points.into_iter().map(|(x, y)| DataPoint::new(x, y)).collect()
}

fn first_instance<'a>(set: &SeriesSet<'a>, summary: &Summary) -> &'a [RunRecord] {
    let mut instances = set.results.runs_of(summary).chunk_by(|a, b| a.instance == b.instance);
    instances.next().unwrap_or_default()
}

/// The front that a placer gave. It is of the start, and so says nothing beside planners' results.
fn given<'a>(set: &SeriesSet<'a>, summary: &Summary) -> Option<&'a FrontRecord> {
    first_instance(set, summary).first()?.placed.front.as_deref().filter(|_| !set.has_planners())
}

/// What latency is traded for, as `[objective]` names it.
const TRADED: [&str; 3] = ["wan", "cost", "energy"];

fn stem(traded: &str) -> String {
    format!("pareto-{traded}")
}

/// What the figures after the first may be called.
pub fn further_stems() -> [String; 3] {
    TRADED.map(stem)
}

fn is_against(front: &FrontRecord, traded: &str) -> bool {
    front.against.iter().any(|own| &**own == traded)
}

/// The estimates of a placer's fronts against this metric at these sweep points, as one front.
fn estimated(
    set: &SeriesSet<'_>,
    own: &ContenderSeries<'_>,
    points: &[usize],
    traded: &str,
) -> Vec<DataPoint> {
    let along = |member: &FrontMember| match traded {
        "cost" => member.cost_usd_per_month,
        "energy" => member.power_w,
        _ => member.wan_bytes_per_s,
    };
    let fronts = points.iter().filter_map(|&point| given(set, own.at(point)?));
    let members = fronts.filter(|own| is_against(own, traded)).flat_map(|own| &own.members);
    front(members.map(|member| (along(member), member.aggregate_latency_s)).collect())
}

/// Latency against what the swept weights trade it for, and against each metric of a placer's front.
pub fn figures(set: &SeriesSet<'_>) -> Vec<Figure> {
    let weights: Vec<_> = set.results.params.iter().filter(|param| is_weight(param)).collect();
    let is_swept = |name: &&str| {
        let within = |key: &str| {
            let mut points = set.results.points.iter();
            points.any(|p| p.params.get(key).is_some_and(|v| v.get(name).is_some()))
        };
        weights.iter().any(|weight| weight.key.ends_with(name) || within(&weight.key))
    };
    let swept = weights.first().map(|_| TRADED.into_iter().find(is_swept).unwrap_or("wan"));
    let others = TRADED.into_iter().filter(|&name| Some(name) != swept && has_front(set, name));
    let figures = swept.into_iter().chain(others).enumerate().map(|(nth, traded)| Figure {
        name: if nth == 0 { String::new() } else { stem(traded) },
        ..against(set, &weights, traded)
    });
    figures.collect()
}

fn has_front(set: &SeriesSet<'_>, traded: &str) -> bool {
    set.results.summary.iter().filter_map(|own| given(set, own)).any(|own| is_against(own, traded))
}

fn against(set: &SeriesSet<'_>, weights: &[&SweptKey], traded: &str) -> Figure {
    let at_end = |whole, last| if set.has_planners() { last } else { whole };
    let y = at_end(Metric::AggregateLatency, Metric::FinalAggregateLatency);
    let x = match traded {
        "cost" => at_end(Metric::Cost, Metric::FinalCost),
        "energy" => Metric::Power,
        _ => at_end(Metric::Wan, Metric::FinalWan),
    };
    let has_front = has_front(set, traded);
    // The fronts of different instances have no mean.
    let is_of_first = has_front && set.results.points.iter().any(|own| own.instances > 1);
    let simulated = |summary: &Summary| {
        let mean = |metric: Metric| {
            let runs = first_instance(set, summary).iter();
            Some(Mean::of(&Vec::from_iter(runs.filter_map(|run| metric.of(run))))?.mean)
        };
        if is_of_first { Some(DataPoint::new(mean(x)?, mean(y)?)) } else { means(summary, x, y) }
    };
    let unweighted = |param: &SweptKey| weights.iter().all(|weight| weight.axis != param.axis);
    let (groups, sweep) = (Panels::new(set, unweighted, MOST_PANELS), set.points());
    let most = MOST_POINTS / set.contenders.len();
    let panels = groups.shown.iter().map(|group| {
        let mut series = Vec::from_iter(set.contenders.iter().map(|own| {
            let mut points =
                Vec::from_iter(group.points.iter().filter_map(|&p| simulated(own.at(p)?)));
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            points.dedup();
            Series::new(own.legend(&sweep), own.style, SeriesShape::Scatter, evenly(&points, most))
        }));
        if !weights.is_empty() {
            let all = series.iter().flat_map(|own| &own.points);
            let line = front(all.filter_map(|own| Some((own.x, own.y?))).collect());
            let label = if has_front { "Simulated front" } else { "Pareto front" };
            series.push(Series::new(label, Style::nth(0), SeriesShape::Front, line));
        }
        series.extend(set.contenders.iter().filter_map(|own| {
            let points = evenly(&estimated(set, own, &group.points, traded), most);
            let label = format!("{}'s front, estimated", own.label);
            let style = Style { hollow: true, dash: &[], ..own.style };
            (!points.is_empty())
                .then(|| Series::new(label, style, SeriesShape::DottedFront, points))
        }));
        Panel::new(group.title(), series)
    });
    let plot = Plot::Lines { panels: panels.collect(), guides: Vec::new() };
    let mut figure = Figure::new("", axis(x), axis(y).scaled(Scale::Fitted), plot);
    figure.row = groups.row;
    figure.notes.extend(set.has_planners().then(|| match x {
        Metric::Power => "Latency is over the final span, power over the whole run.".into(),
        _ => "Over the final span.".into(),
    }));
    figure.notes.extend(is_of_first.then(|| "Of the first instance.".into()));
    figure.notes.extend(thinned(groups.shown.len(), groups.all, "settings of the other keys"));
    figure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_keeps_only_points_that_none_dominates() {
        let points = vec![(3.0, 1.0), (1.0, 6.0), (1.0, 5.0), (2.0, 5.0), (2.5, 2.0), (4.0, 1.5)];
        assert_eq!(
            front(points),
            [DataPoint::new(1.0, 5.0), DataPoint::new(2.5, 2.0), DataPoint::new(3.0, 1.0)]
        );
    }
}
