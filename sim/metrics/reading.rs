//! A metric's value in a record, and the levels at which it has one.

use super::definition::MetricSource::{Absent, Derived, Recorded};
use super::definition::{Level, MetricUnit, Needs};
use super::records::{Estimated, IntervalRecord, Measured, RunRecord, SinkRecord, Totals};
use super::table::Metric;

impl Metric {
    pub const fn name(self) -> &'static str {
        self.definition().name
    }

    pub const fn unit(self) -> MetricUnit {
        self.definition().unit
    }

    pub fn exists_at(self, level: Level) -> bool {
        let row = self.definition();
        match level {
            Level::Run => row.span.exists() || row.run.exists(),
            Level::Phase => row.span.exists(),
            Level::Sink => row.sink.exists(),
            Level::Series => row.series.exists(),
            Level::Summary => row.summarised && self.exists_at(Level::Run),
            Level::Resource | Level::ResourceSeries | Level::Pair | Level::Source => false,
        }
    }

    /// Those that exist at a level, in the order of the table.
    pub fn at(level: Level) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(move |metric| metric.exists_at(level))
    }

    /// Its value in a run; `None` when the run was not simulated or has no such number.
    pub fn of(self, run: &RunRecord) -> Option<f64> {
        self.of_measured(run.measured.as_deref()?, run.placed.estimate.as_ref())
    }

    /// Its value in a run, if that belongs in a summary.
    pub fn to_summarise(self, run: &RunRecord) -> Option<f64> {
        let measured = run.measured.as_deref()?;
        let applies = !self.definition().of_scaling_or_recovery || measured.scales_or_recovers();
        applies.then(|| self.of(run))?
    }

    fn of_measured(self, run: &Measured, estimate: Option<&Estimated>) -> Option<f64> {
        let row = self.definition();
        if row.needs == Needs::Change && !run.can_change() || self.lacks_delivery(&run.totals) {
            return None;
        }
        match row.run {
            Absent => self.of_span(&run.totals),
            Recorded(_) => run.fields.get(self),
            Derived(value) => finite(value(run, estimate)),
        }
    }

    /// Its value in a whole run or in a phase, if it is a metric of any span.
    pub fn of_span(self, span: &Totals) -> Option<f64> {
        match self.definition().span {
            Absent => None,
            _ if self.lacks_delivery(span) => None,
            Recorded(_) => span.fields.get(self),
            Derived(value) => finite(value(span)),
        }
    }

    pub fn of_sink(self, sink: &SinkRecord) -> Option<f64> {
        match self.definition().sink {
            Absent => None,
            Recorded(_) => sink.fields.get(self),
            Derived(value) => finite(value(sink)),
        }
    }

    pub fn of_interval(self, interval: &IntervalRecord) -> Option<f64> {
        match self.definition().series {
            Absent => None,
            Recorded(_) => interval.fields.get(self),
            Derived(value) => finite(value(interval)),
        }
    }

    fn lacks_delivery(self, span: &Totals) -> bool {
        self.definition().needs == Needs::Delivery && span.latency_s.is_none()
    }
}

/// As in a recorded field, a division by zero gives no value.
fn finite(value: Option<f64>) -> Option<f64> {
    value.filter(|value| value.is_finite())
}

impl Measured {
    /// Whether it has `max_replicas`, a standby or `[recovery]`, or a program has rescaled it.
    pub fn scales_or_recovers(&self) -> bool {
        self.fields.get(Metric::MaxReplicas).is_some() || self.rescalings() > 0
    }

    /// Whether its numbers of replicas could change.
    pub fn is_elastic(&self) -> bool {
        self.series.first().is_some_and(|first| Metric::Replicas.of_interval(first).is_some())
    }

    /// The plans that changed a number of replicas.
    pub fn rescalings(&self) -> usize {
        self.reconfigurations.iter().filter(|plan| !plan.scaled.is_empty()).count()
    }

    /// Whether it went back to a checkpoint.
    pub fn has_replayed(&self) -> bool {
        self.fields.get(Metric::Replayed) > Some(0.0)
    }
}
