//! The table of the sinks that are copies: how the typical one fares, and which fare worst.

use super::rows::Rows;
use super::{Column, MISSING, Table};
use crate::metrics::MetricUnit;
use crate::report::copies::MOST_NAMED;
use crate::report::ranked_copies::{RankedCopies, ranked};

/// `None` unless some sinks are copies.
pub fn table(rows: &Rows<'_>) -> Option<Table> {
    let all = Vec::from_iter(rows.summaries.iter().flat_map(|own| ranked(rows.results, own)));
    let first = all.first()?;
    let mut labels = rows.labels(&Vec::from_iter(all.iter().map(|own| own.summary)));
    let counted = |own: &RankedCopies<'_>| format!("{} ×{}", own.template, own.sinks.len());
    let title = match all.iter().all(|own| counted(own) == counted(first)) {
        true => format!("The {} copies of {}", first.sinks.len(), first.template),
        false => {
            labels.push(Column::text("sinks", all.iter().map(counted)));
            "The copies of each sink".into()
        }
    };
    let numbers = |heading, unit, value: fn(&RankedCopies<'_>) -> Option<f64>| {
        Column::numbers(heading, unit, all.iter().map(value))
    };
    let names = all.iter().map(|own| match own.sinks.iter().any(|sink| sink.latency.is_some()) {
        true => Vec::from_iter(own.sinks.iter().take(MOST_NAMED).map(|sink| sink.name)).join(", "),
        false => MISSING.into(),
    });
    let mut values = vec![
        numbers("missed", MetricUnit::Count, |own| own.missed()),
        numbers("median latency", MetricUnit::Seconds, |own| own.median_latency()),
        numbers("worst's latency", MetricUnit::Seconds, |own| own.sinks[0].latency),
        numbers("worst's on time", MetricUnit::Share, |own| own.sinks[0].on_time),
        Column::text("the worst", names),
    ];
    values.retain(Column::is_filled);
    Some(Table { title, labels, values }).filter(|table| !table.values.is_empty())
}

/// What that table's headings mean.
pub fn legend(table: &Table) -> String {
    match table.values.iter().any(|column| column.heading == "missed") {
        true => {
            "Missed counts the copies that miss their deadline in a run, and the worst are the \
                 least often on time. A copy's latency is its mean."
        }
        false => "A copy's latency is its mean, and the worst are the slowest.",
    }
    .into()
}
