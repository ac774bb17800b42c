//! The figures that stand with the verdict: the objective, and the share on time.

use std::collections::BTreeSet;

use super::metric_axis::axis;
use super::series::SeriesSet;
use super::{metric, sweep};
use crate::model::wording::per_cent;
use crate::report::chart::{Colour, Figure, Guide, Plot};
use crate::report::ranked_copies::{RankedCopies, ranked};
use crate::study::{Judgement, Metric, Summary};

/// Ranked bars, or over a sweep lines that leave out what was passed over.
pub fn objective(set: &SeriesSet<'_>) -> Option<Figure> {
    let verdicts: Vec<_> = set.results.verdicts().collect();
    // Where swept weights change what decides, every point still has its latency.
    let first = verdicts.iter().find(|verdict| verdict.winner().is_some())?.objective;
    let same =
        verdicts.iter().all(|verdict| verdict.objective == first || verdict.winner().is_none());
    let objective = if same { first } else { Metric::ObjectiveLatency };
    let out = verdicts.iter().flat_map(|verdict| verdict.passed_over());
    let out: BTreeSet<_> = out
        .filter(|(own, _)| own.mean(objective).is_some())
        .map(|(own, _)| own.span.start)
        .collect();
    let counts = |summary: &Summary| !out.contains(&summary.span.start);
    if let Some(along) = sweep::dimensions(set).first() {
        let mut figure = sweep::lines(set, along, objective, &counts);
        if let Plot::Lines { panels, .. } = &mut figure.plot {
            // A legend's entry without a line has to say why.
            for (at, contender) in set.contenders.iter().enumerate() {
                let mut valued = contender.summaries().filter(|own| own.mean(objective).is_some());
                if valued.next().is_some_and(|own| !counts(own)) && !valued.any(counts) {
                    let label = format!("{} (always passed over)", contender.label);
                    panels.iter_mut().for_each(|panel| panel.items[at].label.clone_from(&label));
                }
            }
        }
        figure.notes.extend(
            (!out.is_empty()).then(|| "A line is left out where it is passed over.".into()),
        );
        return Some(figure);
    }
    let mut figure = metric::bars(set, axis(objective), |contender, summary| {
        let mut bar = metric::bar(contender, summary, objective)?;
        bar.parts
            .iter_mut()
            .filter(|_| !counts(summary))
            .for_each(|part| part.colour = Colour::WHITE);
        Some(bar)
    });
    figure.notes.extend((!out.is_empty()).then(|| "Hollow bars are passed over.".into()));
    if let (Plot::Bars(panels), [verdict]) = (&mut figure.plot, &verdicts[..]) {
        let rows = panels.iter_mut().map(|panel| &mut panel.items).next()?;
        let ranked = verdict.ranking.iter().filter_map(|(summary, judgement)| {
            let is_it = |own: Option<&Summary>| own.is_some_and(|own| std::ptr::eq(own, *summary));
            let position = set.contenders.iter().position(|own| is_it(own.at(summary.point)))?;
            let mut bar = rows.get(position)?.clone();
            let missed = summary.mean(Metric::DeadlinesMissed).is_some_and(|missed| missed > 0.0);
            let faults = [bar.note.take(), missed.then(|| "misses a deadline".into())];
            let rank = match judgement {
                Judgement::Winner if verdict.ranking.len() > 1 => Some("wins".into()),
                Judgement::Tie => Some("ties".into()),
                _ => None,
            };
            let notes: Vec<_> = [rank].into_iter().chain(faults).flatten().collect();
            bar.note = (!notes.is_empty()).then(|| notes.join(", "));
            Some(bar)
        });
        *rows = ranked.collect();
    }
    Some(figure)
}

/// The share that has to be on time, if it is the same at every sink.
pub fn needed_share(set: &SeriesSet<'_>) -> Option<f64> {
    let sinks = set
        .results
        .runs
        .iter()
        .filter_map(|run| run.measured.as_ref())
        .flat_map(|run| run.sinks.iter());
    let mut needed = sinks.filter_map(|(_, sink)| sink.on_time);
    needed.next().filter(|&first| needed.all(|other| other == first))
}

pub fn on_time(set: &SeriesSet<'_>) -> Option<Figure> {
    let mut figure = set.has_deadlines().then(|| metric::compared(set, Metric::OnTimeRatio))?;
    match (&mut figure.plot, needed_share(set)) {
        (Plot::Lines { guides, .. }, Some(y)) => {
            guides.push(Guide::Level { y, label: format!("{} needed", per_cent(y)) })
        }
        (_, Some(share)) => figure.notes.push(format!("Each sink needs {}.", per_cent(share))),
        _ => {}
    }
    figure.notes.extend(worst_copies(set).filter(|_| !set.is_sweep()));
    Some(figure)
}

/// Pooled over many copies, a share can look ample while one of them misses its deadline.
fn worst_copies(set: &SeriesSet<'_>) -> Option<String> {
    let each = set.contenders.iter().filter_map(|own| Some((own, own.at(set.first)?)));
    let each = each.flat_map(|(contender, summary)| {
        let worst = |own: RankedCopies<'_>| {
            Some((
                own.sinks[0].on_time?,
                format!("{} under {}", own.sinks[0].name, contender.label),
            ))
        };
        Vec::from_iter(ranked(set.results, summary).into_iter().filter_map(worst))
    });
    let (share, which) = each.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("Copies are pooled; {which} has {}.", per_cent(share)))
}
