//! The one short table that follows the verdict.

use std::collections::BTreeSet;

use super::comparison::{CATCH_UP, LAG, TERMINAL_ROWS, caption};
use super::rows::{Rows, cell_value, subject};
use super::sweep::ShownPoints;
use super::terminal::WIDTH;
use super::{Column, MISSING, Sheet, Table, statuses, worst_copies};
use crate::metrics::ColumnDetail;
use crate::model::wording::some_of;
use crate::report::protections;
use crate::study::{Judgement, Metric, Results, Summary, Verdict};

/// With the verdict, so many sweep points fit a screen.
const SWEEP_ROWS: usize = 12;

/// The contenders in the verdict's order or, of a sweep, the winner at each point.
pub fn ranking(results: &Results) -> Sheet {
    let points: Vec<_> = results.by_point().map(|rows| (rows[0].point, &rows[0].params)).collect();
    let shown = ShownPoints::new(&results.params, &points, SWEEP_ROWS);
    let verdicts = results.by_point().filter(|rows| shown.has(rows[0].point));
    let verdicts: Vec<_> = verdicts.map(|rows| results.verdict(rows)).collect();
    let summaries = match &verdicts[..] {
        [only] if points.len() == 1 => {
            only.ranking.iter().map(|rank| rank.0).take(TERMINAL_ROWS).collect()
        }
        all => all.iter().map(|verdict| verdict.ranking[0].0).collect(),
    };
    let rows = Rows { results, shown, summaries };
    let table = match &verdicts[..] {
        [] => Table::default(),
        [only] if points.len() == 1 => of_contenders(&rows, only),
        all => match protections::names(results).filter(|_| results.summary.len() == all.len()) {
            Some(names) => of_protections(&rows, &names, all[0].objective),
            None => of_points(&rows, all),
        },
    };
    let table = fitted(table);
    let shows = |metric: Metric| {
        table.values.iter().any(|column| column.heading == metric.definition().heading)
    };
    let left_out = verdicts
        .first()
        .filter(|_| points.len() == 1)
        .map_or(0, |only| only.ranking.len() - rows.summaries.len());
    // The verdict has only the first line of a reason.
    let last_words = results
        .summary
        .iter()
        .filter(|own| own.reason.as_ref().is_some_and(|why| why.contains('\n')));
    let mut notes = statuses::reasons(last_words.map(|own| rows.status_counts(own)), "run");
    notes.extend((left_out > 0).then(|| format!("{left_out} more are in summary.csv.")));
    notes.extend(rows.shown.note("--json").into_iter().chain(rows.intervals()));
    let judged = || rows.summaries.iter().flat_map(|own| results.measured(own).take(1));
    if judged()
        .any(|run| run.sinks.iter().filter(|(_, sink)| sink.deadline_s.is_some()).count() > 1)
    {
        notes.push("On time pools the sinks that have a deadline; sinks.csv has each.".into());
    }
    if points.len() == 1
        && rows.summaries.iter().any(|own| (1..own.runs).contains(&(own.infeasible + own.failed)))
    {
        notes.push(
            "Means leave out infeasible runs; \"vs winner\" is over the instances that both have."
                .into(),
        );
    }
    let meanings: BTreeSet<_> =
        verdicts.iter().filter_map(|own| meaning(own.winner().and(Some(own.objective))?)).collect();
    notes.extend(meanings.into_iter().map(String::from));
    notes.extend(rows.prices_note().filter(|_| shows(Metric::Cost)));
    notes.extend(rows.lags().then(|| LAG.into()));
    notes.extend(shows(Metric::CatchUp).then(|| CATCH_UP.into()));
    let copies = worst_copies::table(&rows);
    notes.extend(copies.as_ref().map(worst_copies::legend));
    let tables = rows.shown.legend().into_iter().chain([table]).chain(copies);
    Sheet {
        caption: caption(results),
        notes,
        tables: tables.filter(|table| !table.values.is_empty()).collect(),
    }
}

/// For an objective whose heading does not explain itself.
fn meaning(objective: Metric) -> Option<&'static str> {
    match objective {
        Metric::AggregateLatency => Some("Aggregate is the sum of the paths' mean latencies."),
        Metric::SinkLatency => Some("Sinks is the mean of the sinks' mean latencies."),
        Metric::ObjectiveLatency => {
            Some("Objective is the latency by objective.latency_of and the sinks' weights.")
        }
        Metric::Score => {
            Some("Score is the objective's weighted sum, with each metric as a share of cloud's.")
        }
        _ => None,
    }
}

fn of_contenders(rows: &Rows<'_>, verdict: &Verdict<'_>) -> Table {
    let Some(winner) = verdict.winner() else { return Table::default() };
    let judgements =
        verdict.ranking.iter().take(rows.summaries.len()).map(|(_, judgement)| match judgement {
            Judgement::Winner => "wins",
            Judgement::Tie => "ties",
            Judgement::Behind => "",
            Judgement::PassedOver(_) => "passed over",
        });
    let behind = rows.summaries.iter().map(|&own| {
        let change = rows.results.change(own, winner, verdict.objective)?.relative?.mean;
        (!std::ptr::eq(own, winner)).then_some(change)
    });
    let mut behind = Column::changes("vs winner", behind);
    behind.cells[0].text.clear();
    let mut labels = rows.labels(&rows.summaries);
    labels.extend((verdict.ranking.len() > 1).then(|| Column::text("", judgements)));
    let mut values = rows.columns(verdict.objective, ColumnDetail::WithInterval);
    values.push(behind);
    values.extend(goals(rows).into_iter().chain(background(rows, verdict.objective)));
    Table { title: String::new(), labels, values }
}

fn of_points(rows: &Rows<'_>, verdicts: &[Verdict<'_>]) -> Table {
    let results = rows.results;
    let name = |own: &Summary| match results.placers.len() {
        1 if results.has_planners() => results.shown(&own.planner).to_string(),
        _ if results.has_planners() => {
            format!("{} → {}", results.shown(&own.placer), results.shown(&own.planner))
        }
        _ => subject(results, own),
    };
    let text = |heading, cell: &dyn Fn(&Verdict<'_>) -> String| {
        Column::text(heading, verdicts.iter().map(cell))
    };
    let names = |all: Vec<&Summary>| some_of(all.into_iter().map(name), 2);
    let mut labels = rows.shown.labels(&Vec::from_iter(verdicts.iter().map(Verdict::point)));
    labels.push(text("winner", &|verdict| verdict.winner().map_or("none".into(), name)));
    let deadlines = text("deadlines", &|verdict| {
        let missed = verdict.winner().and_then(|winner| winner.mean(Metric::DeadlinesMissed));
        missed.map_or(MISSING, |missed| if missed > 0.0 { "missed" } else { "met" }).into()
    });
    // A swept weight can change what decides.
    let objectives: indexmap::IndexSet<_> =
        verdicts.iter().map(|verdict| verdict.objective as usize).collect();
    let mut values = Vec::new();
    for objective in objectives.into_iter().map(|at| Metric::ALL[at]) {
        let cells = rows.summaries.iter().map(|own| cell_value(&own.metrics, objective));
        values.push(Column::of_metric(objective, cells));
    }
    let lead = verdicts.iter().map(|verdict| {
        let (winner, next) = (verdict.winner()?, verdict.with(Judgement::Behind).next()?);
        Some(results.change(winner, next, verdict.objective)?.relative?.mean)
    });
    values.extend([Column::changes("vs next", lead), deadlines]);
    values.extend(goals(rows));
    values.push(text("ties", &|verdict| names(verdict.with(Judgement::Tie).collect())));
    values.push(text("passed over", &|verdict| {
        names(verdict.passed_over().map(|own| own.0).collect())
    }));
    values.extend(background(rows, verdicts[0].objective));
    Table { title: String::new(), labels, values }
}

/// One placer under each protection has no winner to name, which leaves room for what each costs.
fn of_protections(rows: &Rows<'_>, names: &[String], objective: Metric) -> Table {
    let names = rows.summaries.iter().map(|own| &*names[own.point]);
    let mut values = rows.columns(objective, ColumnDetail::WithInterval);
    values.extend(goals(rows).into_iter().chain(background(rows, objective)));
    Table { title: String::new(), labels: vec![Column::text("protection", names)], values }
}

/// What the rule asks before the objective, and the replicas that it took.
fn goals(rows: &Rows<'_>) -> Vec<Column> {
    let metrics = [
        Some(Metric::OnTimeRatio),
        Some(rows.replica_measure()),
        rows.lacks_deliveries().then_some(Metric::DeliveryRatio),
        Some(Metric::Rejected),
        rows.lags().then(|| if rows.falls_behind() { Metric::FinalLag } else { Metric::Lag }),
        rows.falls_behind().then_some(Metric::Throughput),
    ];
    metrics
        .into_iter()
        .flatten()
        .flat_map(|metric| rows.columns(metric, ColumnDetail::MeanOnly))
        .collect()
}

/// What else a reader is likely to ask, the likeliest first.
fn background(rows: &Rows<'_>, objective: Metric) -> Vec<Column> {
    let differs = |metric| rows.summaries.iter().any(|own| own.mean(metric) != own.mean(objective));
    let metrics = [
        Metric::CatchUp,
        Metric::CheckpointTraffic,
        Metric::MeanLatency,
        Metric::P99Latency,
        Metric::Unmatched,
        Metric::Wan,
        Metric::Cost,
        Metric::Power,
        Metric::Utilisation,
    ];
    let metrics = metrics.into_iter().filter(|&metric| differs(metric));
    metrics
        .flat_map(|metric| rows.columns(metric, ColumnDetail::MeanOnly))
        .map(Column::with_short_heading)
        .collect()
}

/// Without empty columns, and without the last ones if it would need a second block.
fn fitted(mut table: Table) -> Table {
    table.values.retain(Column::is_filled);
    while table.values.len() > 4 && table.split(WIDTH, usize::MAX).len() > 1 {
        table.values.pop();
    }
    table
}
