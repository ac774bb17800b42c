//! `summary.tex`: the comparison with few enough columns and rows for a paper.

use super::rows::Rows;
use super::{Column, Table, latex, worst_copies};
use crate::metrics::ColumnDetail;
use crate::scenario::summary_column;
use crate::study::{Metric, Results};

/// The most that could fit a page.
const MOST_ROWS: usize = 40;

pub fn summary_tex(results: &Results) -> String {
    let chosen: Option<Vec<_>> = (results.figures.summary_columns.as_ref())
        .map(|names| names.iter().filter_map(|name| summary_column(name)).collect());
    let rows_of = |most| {
        let rows = Rows::new(results, most);
        Rows { shown: rows.shown.in_words(), ..rows }
    };
    let tables_of = |rows: &Rows<'_>| -> Vec<_> {
        let tables = match &chosen {
            Some(columns) => [None, Some(chosen_table(rows, columns)), None],
            None => [rows.final_span(), Some(usual_table(rows)), worst_copies::table(rows)],
        };
        let tables = rows.shown.legend().into_iter().chain(tables.into_iter().flatten());
        tables.flat_map(|table| latex::split(&table)).collect()
    };
    let mut thinner = (2..=MOST_ROWS).rev().step_by(4).map(rows_of);
    let rows = thinner.find(|rows| latex::fit_a_page(&tables_of(rows)));
    let rows = rows.unwrap_or_else(|| rows_of(1));
    let shows = |wanted: fn(Metric) -> bool| {
        chosen.as_ref().is_none_or(|columns| columns.iter().any(|&(metric, _)| wanted(metric)))
    };
    let copies = worst_copies::table(&rows).filter(|_| chosen.is_none());
    let prices = rows.default_prices().map(|prices| format!("{prices}."));
    let notes = [
        rows.intervals(),
        rows.spans().filter(|_| shows(is_of_final_span)),
        prices.filter(|_| shows(|metric| matches!(metric, Metric::Cost | Metric::FinalCost))),
        copies.as_ref().map(worst_copies::legend),
        rows.shown.note("summary.csv"),
    ];
    latex::document(&tables_of(&rows), &Vec::from_iter(notes.into_iter().flatten()))
}

fn is_of_final_span(metric: Metric) -> bool {
    metric.name().starts_with("final_")
}

/// Each is a metric, or its change. One that was asked for stays, even without a value.
fn chosen_table(rows: &Rows<'_>, columns: &[(Metric, bool)]) -> Table {
    let column = |(at, &(metric, is_change)): (usize, &(Metric, bool))| {
        let mut values = Column::of_metric(metric, rows.values(metric)).with_short_heading();
        if is_of_final_span(metric) {
            values.heading.insert_str(0, "final ");
        }
        match is_change {
            false => values,
            true if columns[..at].last() == Some(&(metric, false)) => rows.change(metric),
            true => {
                let heading = format!("{} {}", values.heading, rows.versus());
                Column { heading, attached: false, ..rows.change(metric) }
            }
        }
    };
    Table { values: columns.iter().enumerate().map(column).collect(), ..rows.table("", Vec::new()) }
}

/// The columns that a paper is likeliest to want.
fn usual_table(rows: &Rows<'_>) -> Table {
    // What describes only the first placement gives its space to the final span.
    let placed = |metric| (!rows.has_final_span()).then_some((metric, ColumnDetail::MeanOnly));
    let always = |metric| Some((metric, ColumnDetail::WithInterval));
    let unless_zero = |metric| always(metric).filter(|_| rows.has_nonzero(metric));
    let chosen = [
        always(Metric::MeanLatency),
        always(Metric::P99Latency),
        Some((Metric::AggregateLatency, ColumnDetail::WithChange)),
        placed(Metric::EstimatedLatency),
        placed(Metric::AvoidableGap),
        always(Metric::Makespan),
        always(Metric::OnTimeRatio),
        always(Metric::DeliveryRatio).filter(|_| rows.lacks_deliveries()),
        always(Metric::Throughput).filter(|_| rows.falls_behind()),
        always(Metric::FinalLag).filter(|_| rows.falls_behind()),
        always(Metric::Wan),
        placed(Metric::NodesUsed),
        always(rows.replica_measure()),
        unless_zero(Metric::Cost),
        unless_zero(Metric::Power),
        unless_zero(Metric::Downtime),
        unless_zero(Metric::Lost),
        unless_zero(Metric::Dropped),
        unless_zero(Metric::Unmatched),
        always(Metric::CatchUp),
        unless_zero(Metric::CheckpointTraffic),
        unless_zero(Metric::Replayed),
    ];
    let columns = chosen.into_iter().flatten().flat_map(|(metric, how)| rows.columns(metric, how));
    let values = columns.map(|own| if own.attached { own } else { own.with_short_heading() });
    let values = values.collect();
    rows.table(if rows.has_final_span() { "Over the whole run" } else { "" }, values)
}
