//! The sinks that are copies of one template, from the worst to the best. A mean over a thousand
//! shops hides the one that misses its deadline.

use indexmap::IndexMap;

use super::copies::by_template;
use crate::scenario::NameSpace;
use crate::study::{Metric, Results, SinkRecord, Summary, mean};

/// So many templates are ranked, those with the most copies.
const MOST_TEMPLATES: usize = 4;

/// One sink's means over the runs.
pub struct SinkMeans<'a> {
    pub name: &'a str,
    pub latency: Option<f64>,
    pub on_time: Option<f64>,
    /// The share of the runs in which it met its deadline.
    met: Option<f64>,
}

/// The copies of one template under one contender, the worst first; never empty.
pub struct RankedCopies<'a> {
    pub summary: &'a Summary,
    pub template: String,
    pub sinks: Vec<SinkMeans<'a>>,
}

/// Those of each template with several.
pub fn ranked<'a>(results: &'a Results, summary: &'a Summary) -> Vec<RankedCopies<'a>> {
    if results.templates.is_empty() {
        return Vec::new();
    }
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
    pub fn median_latency(&self) -> Option<f64> {
        let mut all = Vec::from_iter(self.sinks.iter().filter_map(|sink| sink.latency));
        all.sort_by(f64::total_cmp);
        Some((all.get(all.len() / 2)? + all[(all.len() - 1) / 2]) / 2.0)
    }

    /// How many miss their deadline in a run, on average.
    pub fn missed(&self) -> Option<f64> {
        self.sinks.iter().filter_map(|sink| Some(1.0 - sink.met?)).reduce(|a, b| a + b)
    }
}
