//! How things went along the way: a run over time, and a search over its steps.

use super::metric_axis::{self, axis};
use super::panels::Panels;
use super::series::{ContenderSeries, SeriesSet, thinned};
use crate::report::chart::{
    Axis, DataPoint, Figure, Guide, Panel, Plot, Scale, Series, SeriesShape, Unit,
};
use crate::report::copies::listed_marks;
use crate::report::draw::quantity;
use crate::study::{IntervalRecord, Mean, Measured, Metric, RunRecord, Summary};

const MOST_POINTS: usize = 4;
/// With a panel for each placer at each sweep point.
const MOST_PANELS: usize = 12;
const MOST_EVENTS: usize = 16;
/// From so many seconds on, time is in hours.
const LONG_RUN: f64 = 7200.0;
/// A lag or latency that is this many times all others would flatten them.
const RUNAWAY: f64 = 10.0;

/// With fewer samples, the band of a dense line is so wide and ragged that it hides the others.
const FEWEST_FOR_BAND: usize = 10;

/// More bands than this in one panel merge into one.
const MOST_BANDS: usize = 3;

/// Takes the bands off a panel that has too many, and says whether it did.
fn drop_bands(series: &mut [Series]) -> bool {
    let banded = |series: &&Series| series.points.iter().any(|point| point.interval.is_some());
    let crowded = series.iter().filter(banded).count() > MOST_BANDS;
    let points = series.iter_mut().flat_map(|series| &mut series.points);
    points.filter(|_| crowded).for_each(|point| point.interval = None);
    crowded
}

const NO_BANDS: &str = "Intervals are left out.";

fn point(x: f64, mean: Option<Mean>) -> DataPoint {
    let interval = mean.filter(|mean| mean.n >= FEWEST_FOR_BAND).and_then(|mean| mean.ci95);
    DataPoint { x, y: mean.map(|mean| mean.mean), interval }
}

/// What happened at the same time in all of the runs, and whether anything else happened.
fn shared<'a>(
    runs: &[&'a Measured],
    of: impl Fn(&'a Measured) -> Vec<(f64, String)>,
) -> (Vec<(f64, String)>, bool) {
    let mut each = runs.iter().map(|run| of(run));
    let mut common = each.next().unwrap_or_default();
    let mut most = common.len();
    common.truncate(MOST_EVENTS + 1);
    for events in each {
        most = most.max(events.len());
        common.retain(|event| events.contains(event));
    }
    let others = common.len() < most;
    (common, others)
}

/// The marks of the scenario and the moves of each planner, with notes on those left out.
fn events(set: &SeriesSet<'_>, points: &[usize]) -> (Vec<Guide>, Vec<String>) {
    let runs = |contender: &ContenderSeries<'_>| -> Vec<&Measured> {
        points
            .iter()
            .filter_map(|&point| contender.at(point))
            .flat_map(|s| set.measured(s))
            .collect()
    };
    let all: Vec<_> = set.contenders.iter().flat_map(runs).collect();
    let (mut events, mut unmarked) = shared(&all, |run| {
        let instants = run.marks.chunk_by(|a, b| a.at_s == b.at_s).flat_map(|marks| {
            let names = listed_marks(&set.results.templates, marks.iter().map(|m| &*m.name));
            names.into_iter().map(|name| (marks[0].at_s, name))
        });
        instants.collect()
    });
    let mut moves = Vec::new();
    for mut runs in set.contenders.iter().map(runs) {
        runs.retain(|run| !run.reconfigurations.is_empty());
        // Rescalings come by the hundred, and have a figure of their own.
        let (common, others) = shared(&runs, |run| {
            let moves = run.reconfigurations.iter().filter(|plan| plan.scaled.is_empty());
            moves.map(|plan| (plan.at_s, "move".into())).collect()
        });
        moves.extend(common);
        unmarked |= others;
    }
    moves.sort_by(|a, b| a.0.total_cmp(&b.0));
    moves.dedup();
    let mut notes = Vec::from_iter(
        unmarked.then(|| "Events and moves that differ between runs are not marked.".into()),
    );
    if events.len() > MOST_EVENTS {
        (events, notes) = (Vec::new(), vec!["The events are too many to mark.".into()]);
    } else if events.len() + moves.len() > MOST_EVENTS {
        notes = vec!["The moves are too many to mark.".into()];
    } else {
        events.extend(moves);
    }
    (events.into_iter().map(|(x, label)| Guide::Event { x, label }).collect(), notes)
}

/// Of stretched runs, only the span that all share: a mean over fewer would jump.
fn shared_intervals<'a>(runs: impl Iterator<Item = &'a Measured>) -> Option<&'a [IntervalRecord]> {
    runs.map(|run| &run.series[..]).filter(|series| !series.is_empty()).min_by_key(|s| s.len())
}

/// A run that keeps no series is steady, so its mean over the `span` holds at any time.
fn value_at(metric: Metric, run: &RunRecord, index: usize, span: f64) -> Option<f64> {
    match &run.measured.as_ref()?.series[..] {
        [] if metric == Metric::MissingRate => Some(Metric::Dropped.of(run)? / span),
        [] => metric.of(run),
        // A series has no replicas where they cannot change.
        series if metric == Metric::Replicas => {
            metric.of_interval(series.get(index)?).or_else(|| metric.of(run))
        }
        series => metric.of_interval(series.get(index)?),
    }
}

/// Ends the axis below a line that dwarfs all others, and says whose that is.
fn cut_off_runaway(panels: &[Panel<Series>], y: &mut Axis) -> Option<String> {
    let peak = |own: &Series| own.points.iter().filter_map(|point| point.y).fold(0.0, f64::max);
    let all = || panels.iter().flat_map(|panel| &panel.items);
    let worst = all().max_by(|a, b| peak(a).total_cmp(&peak(b)))?;
    let next = all().filter(|own| own.label != worst.label).map(peak).fold(0.0, f64::max);
    let least = all().flat_map(|own| &own.points).filter_map(|point| point.y).fold(next, f64::min);
    (next > 0.0 && peak(worst) > RUNAWAY * next).then(|| {
        (y.scale, y.range) = match y.scale == Scale::Auto && least > 0.0 && next > RUNAWAY * least {
            true => (Scale::Log, Some([least / 1.2, next * 1.5])),
            false => (Scale::Linear, Some([0.0, next * 1.2])),
        };
        let reached = quantity(peak(worst), Unit::Hours);
        format!("Off the axis: {}, which reaches {reached}.", worst.label)
    })
}

/// The mean over the runs in each interval, drawn at its middle, or at its end if it was read there.
pub fn over_time(set: &SeriesSet<'_>, metric: Metric, scale: Scale) -> Option<Figure> {
    let placers = set.by_placer(&[]).map_or(1, |placers| placers.len());
    let groups = Panels::of_points(set, MOST_POINTS.min(MOST_PANELS / placers));
    let shown = groups.points();
    let by_placer = set.by_placer(&shown).unwrap_or_else(|| vec![("", set.together(&shown))]);
    let summaries = set.results.summary.iter().filter(|summary| shown.contains(&summary.point));
    let runs = summaries.flat_map(|summary| set.results.measured(summary));
    let of_others = shared_intervals(runs.clone());
    let (mut end, mut broken, mut level) = (0.0_f64, false, false);
    let mut line = |summary: &Summary| {
        set.measured(summary).next()?;
        // A sweep may have runs with backpressure beside runs without.
        // Beside runs that replay, it is the point that their sources never wait.
        let never_waits =
            metric == Metric::Lag && set.scales_or_recovers() && summary.mean(metric).is_none();
        if matches!(metric, Metric::Lag | Metric::BlockedShare) && !never_waits {
            summary.mean(metric)?;
        }
        let intervals = shared_intervals(set.measured(summary)).or(of_others)?;
        let span = intervals.last()?.end_s;
        end = end.max(span);
        level |= set.measured(summary).any(|run| run.series.is_empty());
        let points = intervals.iter().enumerate().map(|(index, interval)| {
            let mean = set.results.mean_of(summary, |run| {
                value_at(metric, run, index, span).or(never_waits.then_some(0.0))
            });
            broken |= mean.is_none();
            let mean =
                mean.map(|mean| Mean { ci95: metric_axis::interval(metric, mean.ci95), ..mean });
            let middle = (interval.start_s + interval.end_s) / 2.0;
            point(if metric == Metric::Lag { interval.end_s } else { middle }, mean)
        });
        Some(points.collect())
    };
    let (mut panels, mut crowded) = (Vec::new(), false);
    for (group, &point) in groups.shown.iter().zip(&shown) {
        for (placer, entries) in &by_placer {
            let series = entries.iter().map(|entry| {
                let points = entry.contender.at(point).and_then(&mut line).unwrap_or_default();
                Series::new(&entry.legend, entry.style, SeriesShape::Line, points)
            });
            let mut series: Vec<_> = series.collect();
            crowded |= drop_bands(&mut series);
            let title = match (*placer, group.setting.as_str()) {
                ("", _) => group.title(),
                (placer, "") => format!("Placed by {placer}"),
                (placer, setting) => format!("Placed by {placer}, {setting}"),
            };
            panels.push(Panel::new(title, series));
        }
    }
    let (guides, mut notes) = events(set, &shown);
    notes.extend(broken.then(|| "Gaps: no message born then was delivered.".into()));
    notes.extend(level.then(|| "Steady runs are drawn at their mean.".into()));
    if runs.filter_map(|run| run.series.last()).any(|last| last.end_s > end) {
        notes.push("Some runs plan later than is shown.".into());
    }
    notes.extend(crowded.then(|| NO_BANDS.into()));
    notes.extend(thinned(shown.len(), groups.all, "sweep points"));
    let unit = if end >= LONG_RUN { Unit::Hours } else { Unit::Seconds };
    let x = Axis::new("Time", unit).scaled(Scale::Linear).between(0.0, end);
    let mut y = axis(metric).scaled(scale);
    let can_run_away = matches!(metric, Metric::Lag | Metric::MeanLatency);
    if can_run_away && set.scales_or_recovers() && set.falls_behind() {
        notes.extend(cut_off_runaway(&panels, &mut y));
    }
    let row = if placers > 1 { Some(placers) } else { groups.row };
    (end > 0.0).then_some(Figure {
        notes,
        row,
        ..Figure::new("", x, y, Plot::Lines { panels, guides })
    })
}

/// A planner's search, or without one the placer's.
fn progress<'a>(contender: &ContenderSeries<'_>, run: &'a RunRecord) -> &'a [(u64, f64)] {
    match run.measured.as_ref().and_then(|run| run.planning.as_ref()) {
        Some(planning) if contender.plans() => &planning.search_progress,
        _ => &run.placed.search_progress,
    }
}

/// The best cost so far, averaged over the runs at steps that are evenly spaced on a log scale.
pub fn search(set: &SeriesSet<'_>) -> Option<Figure> {
    let series = set.contenders.iter().filter_map(|contender| {
        let summary = contender.at(set.first)?;
        let runs = set.results.runs_of(summary).iter();
        let last = runs
            .filter_map(|run| Some(progress(contender, run).last()?.0))
            .max()
            .filter(|&last| last > 1)?;
        let steps = (0..).map(|n| libm::exp10(f64::from(n) / 12.0).round() as u64);
        let mut steps: Vec<_> = steps.take_while(|&step| step < last).chain([last]).collect();
        steps.dedup();
        let points = steps.into_iter().map(|step| {
            let mean = set.results.mean_of(summary, |run| {
                let progress =
                    Some(progress(contender, run)).filter(|progress| !progress.is_empty())?;
                Some(
                    progress
                        .iter()
                        .rfind(|reached| reached.0 <= step)
                        .map_or(1.0, |reached| reached.1),
                )
            });
            point(step as f64, mean)
        });
        Some(Series::new(
            contender.legend(&[set.first]),
            contender.style,
            SeriesShape::Line,
            points.collect(),
        ))
    });
    let mut series = Some(series.collect::<Vec<_>>()).filter(|series| !series.is_empty())?;
    let crowded = drop_bands(&mut series);
    let flat = series.iter().flat_map(|series| &series.points).all(|point| point.y >= Some(1.0));
    let x = Axis::new("Search steps", Unit::Count).scaled(Scale::Log);
    let y = Axis::new("Relative cost", Unit::Share).scaled(Scale::Fitted);
    let mut figure =
        Figure::new("", x, y, Plot::Lines { panels: Panel::only(series), guides: Vec::new() });
    figure.notes.extend(set.first_point_note());
    figure
        .notes
        .extend(flat.then(|| "No search improved on the placement it started from.".into()));
    figure.notes.extend(crowded.then(|| NO_BANDS.into()));
    Some(figure)
}
