//! The fields that the table's `Recorded` metrics add to records: how they are filled, and how they
//! are named in the journal and in `--json`.

use std::fmt;
use std::sync::LazyLock;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

use super::definition::{MetricUnit, Needs};
use super::records::{IntervalRecord, Measured, MetricFields, SinkRecord, Totals};
use super::table::Metric;
use crate::engine::{Interval, Measurements, Span};
use crate::model::{Instance, VertexId};

/// A record that has fields for metrics.
pub trait HasMetricFields {
    /// Whether it is a whole run.
    const IS_RUN: bool;

    /// Those metrics, in the order of their fields.
    fn metrics() -> &'static [Metric];
}

macro_rules! has_metric_fields {
    ($($record:ty: $source:ident, $is_run:literal;)+) => {$(
        impl HasMetricFields for $record {
            const IS_RUN: bool = $is_run;

            fn metrics() -> &'static [Metric] {
                static METRICS: LazyLock<Vec<Metric>> = LazyLock::new(|| {
                    let all = Metric::ALL.iter().copied();
                    all.filter(|metric| metric.definition().$source.recorded().is_some()).collect()
                });
                &METRICS
            }
        }
    )+};
}

has_metric_fields! {
    Totals: span, false;
    Measured: run, true;
    SinkRecord: sink, false;
    IntervalRecord: series, false;
}

impl<R: HasMetricFields> MetricFields<R> {
    fn fill(value: impl Fn(Metric) -> Option<f64>) -> Self {
        R::metrics().iter().copied().map(value).collect()
    }

    /// The value of a metric that is `Recorded` in this record.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.nth(R::metrics().iter().position(|&known| known == metric)?)
    }
}

impl MetricFields<Totals> {
    pub fn of_span(span: &Span, instance: &Instance) -> Self {
        Self::fill(|metric| metric.definition().span.recorded()?(span, instance))
    }
}

impl MetricFields<Measured> {
    pub fn of_run(run: &Measurements, instance: &Instance) -> Self {
        Self::fill(|metric| metric.definition().run.recorded()?(run, instance))
    }
}

impl MetricFields<SinkRecord> {
    pub fn of_sink(span: &Span, sink: VertexId, instance: &Instance) -> Self {
        Self::fill(|metric| metric.definition().sink.recorded()?(span, sink, instance))
    }
}

impl MetricFields<IntervalRecord> {
    pub fn of_interval(interval: &Interval, instance: &Instance) -> Self {
        Self::fill(|metric| metric.definition().series.recorded()?(interval, instance))
    }
}

impl Metric {
    /// One of its values as an integer, if it is a count and whole.
    pub fn whole(self, value: f64) -> Option<u64> {
        Some(value as u64)
            .filter(|&whole| self.unit() == MetricUnit::Count && whole as f64 == value)
    }
}

impl<R: HasMetricFields> Serialize for MetricFields<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(R::metrics().iter().enumerate().filter_map(|(position, metric)| {
            let number = |value| metric.whole(value).map(Number::from).or(Number::from_f64(value));
            let value = self.nth(position).and_then(number);
            // Every run has its mean replicas, though a series has them only where they can change.
            let applies = value.is_some()
                || R::IS_RUN && *metric == Metric::Replicas
                || !matches!(metric.definition().needs, Needs::Backpressure | Needs::Feature);
            applies.then_some((metric.name(), value))
        }))
    }
}

/// A metric that the journal lacks has no value, and one that this version lacks is skipped.
impl<'de, R: HasMetricFields> Deserialize<'de> for MetricFields<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(deserializer.deserialize_map(ByMetricName(R::metrics()))?.into_iter().collect())
    }
}

struct ByMetricName(&'static [Metric]);

impl<'de> Visitor<'de> for ByMetricName {
    type Value = Vec<Option<f64>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("metrics by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut values = vec![None; self.0.len()];
        while let Some(name) = fields.next_key::<String>()? {
            match self.0.iter().position(|metric| metric.name() == name) {
                Some(position) => values[position] = fields.next_value()?,
                None => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(values)
    }
}
