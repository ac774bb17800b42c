//! The sinks that are copies of one template: how the typical one fares, and which fare worst.
//! A mean over a thousand shops hides the one that misses its deadline.

use indexmap::IndexMap;

use super::rows::Rows;
use super::{Column, MISSING, Table};
use crate::metrics::MetricUnit;
use crate::report::copies::by_template;
use crate::scenario::NameSpace;
use crate::study::{Metric, Results, SinkRecord, Summary, mean};

/// So many of the worst are named.
const NAMED: usize = 3;

/// So many templates get rows, those with the most copies.
const MOST_TEMPLATES: usize = 4;

/// One sink's means over the runs.
struct SinkMeans<'a> {
    name: &'a str,
    latency: Option<f64>,
    on_time: Option<f64>,
    /// The share of the runs in which it met its deadline.
    met: Option<f64>,
}

/// The copies of one template under one contender, the worst first; never empty.
struct RankedCopies<'a> {
    summary: &'a Summary,
    template: String,
    sinks: Vec<SinkMeans<'a>>,
}

fn ranked<'a>(results: &'a Results, summary: &'a Summary) -> Vec<RankedCopies<'a>> {
    let mut records = IndexMap::<&str, Vec<&SinkRecord>>::new();
    for (name, sink) in results.measured(summary).flat_map(|run| run.sinks.iter()) {
        records.entry(name).or_default().push(sink);
    }
    let means = records.into_iter().map(|(name, runs)| {
        let of = |value: fn(&SinkRecord) -> _| mean(runs.iter().filter_map(|&run| value(run)));
        let latency = of(|sink| Some(sink.latency_s?.mean));
        let on_time = of(|sink| Metric::OnTimeRatio.of_sink(sink));
        (name, SinkMeans { name, latency, on_time, met: of(|sink| sink.met.map(f64::from)) })
    });
    let mut groups = by_template(&results.templates, NameSpace::Vertices, means);
    groups.retain(|_, sinks| sinks.len() > 1);
    groups.sort_by_key(|_, sinks| std::cmp::Reverse(sinks.len()));
    let rank = |(template, mut sinks): (_, Vec<SinkMeans<'a>>)| {
        let key = |sink: &SinkMeans<'_>| {
            (sink.on_time.unwrap_or(1.0), -sink.latency.unwrap_or(f64::INFINITY))
        };
        sinks.sort_by(|a, b| key(a).0.total_cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)));
        RankedCopies { summary, template, sinks }
    };
    groups.into_iter().take(MOST_TEMPLATES).map(rank).collect()
}

impl RankedCopies<'_> {
    fn median_latency(&self) -> Option<f64> {
        let mut all = Vec::from_iter(self.sinks.iter().filter_map(|sink| sink.latency));
        all.sort_by(f64::total_cmp);
        Some((all.get(all.len() / 2)? + all[(all.len() - 1) / 2]) / 2.0)
    }

    /// How many miss their deadline in a run, on average.
    fn missed(&self) -> Option<f64> {
        self.sinks.iter().filter_map(|sink| Some(1.0 - sink.met?)).reduce(|a, b| a + b)
    }

    fn worst(&self) -> String {
        Vec::from_iter(self.sinks.iter().take(NAMED).map(|sink| sink.name)).join(", ")
    }
}

/// `None` unless some sinks are copies.
pub fn table(rows: &Rows<'_>) -> Option<Table> {
    if rows.results.templates.is_empty() {
        return None;
    }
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
        true => own.worst(),
        false => MISSING.into(),
    });
    let mut values = vec![
        numbers("missed", MetricUnit::Count, |own| own.missed()),
        numbers("median", MetricUnit::Seconds, |own| own.median_latency()),
        numbers("worst", MetricUnit::Seconds, |own| own.sinks[0].latency),
        numbers("its on time", MetricUnit::Share, |own| own.sinks[0].on_time),
        Column::text("the worst first", names),
    ];
    values.retain(Column::is_filled);
    Some(Table { title, labels, values }).filter(|table| !table.values.is_empty())
}

/// What that table's headings mean.
pub fn legend(table: &Table) -> String {
    let latency = "Median and worst are the mean latencies of those copies";
    match table.values.iter().any(|column| column.heading == "missed") {
        true => format!(
            "Missed counts the copies that miss their deadline in a run. {latency}; the worst is \
             the least often on time."
        ),
        false => format!("{latency}."),
    }
}
