//! What a row of the table of metrics can say.

use super::records::{Estimated, IntervalRecord, Measured, SinkRecord, Totals};
use crate::engine::{Interval, Measurements, Span};
use crate::model::{Instance, VertexId};

/// What one value of a metric describes, and so one row of a [`DataTable`](crate::DataTable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// One run, as in `runs.csv`.
    Run,
    /// The span between two events or reconfigurations. Its table is `phases.csv`, which averages
    /// over the runs of a summary.
    Phase,
    /// One sink in one run, as in `sinks.csv`.
    Sink,
    /// One interval of the time series of a run in which something can change, or was held back.
    Series,
    /// The runs of one placer and planner at one sweep point, as in `summary.csv`.
    Summary,
    /// One operator, node or link direction in one run, as in `resources.csv`.
    Resource,
    /// The same in one interval of the run, as in `resources-over-time.csv`.
    ResourceSeries,
    /// Two placers or planners at one sweep point, compared on the objective, as in `pairs.csv`.
    Pair,
    /// One source in one run with backpressure, as in `sources.csv`.
    Source,
}

/// The unit of a metric's values. Tables and figures choose a multiple of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricUnit {
    Seconds,
    PerSecond,
    BytesPerSecond,
    UsdPerMonth,
    Watts,
    Count,
    /// A bare number.
    Number,
    /// A fraction of one, shown in per cent.
    Share,
}

/// Where a metric's value at one level comes from.
#[derive(Clone, Copy)]
pub enum MetricSource<R, D> {
    /// The metric does not exist at this level.
    Absent,
    /// From the engine, as the run ends. It becomes a field of the record, in the journal and in
    /// `--json`, under the metric's name. An older journal has no value for it.
    Recorded(R),
    /// From the record, whenever it is needed. So older journals have it too.
    Derived(D),
}

type FromMeasurements = fn(&Measurements, &Instance) -> Option<f64>;
type FromSpan = fn(&Span, &Instance) -> Option<f64>;
type FromSink = fn(&Span, VertexId, &Instance) -> Option<f64>;
type FromInterval = fn(&Interval, &Instance) -> Option<f64>;
/// An infeasible placement that a program has simulated has no estimate.
type FromRun = fn(&Measured, Option<&Estimated>) -> Option<f64>;
type FromRecord<T> = fn(&T) -> Option<f64>;

/// What a metric needs to mean anything. Without it, tables and summaries have no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// A message that was delivered in the run or phase.
    Delivery,
    /// A run with events, a trace, failures or `[reconfigure]`.
    Change,
    /// A run under `flink`, or with a queue that blocks. The records of others lack the field.
    Backpressure,
    /// A run that uses the feature which the row names. Others lack the field.
    Feature,
}

/// A group of columns in the printed comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// Shown only with planners.
    FinalSpan,
    Latency,
    Delivery,
    Backpressure,
    Paths,
    Resources,
    /// Shown only with planners, or when a program has moved an operator.
    Moves,
    Losses,
    Recovery,
}

/// How much the printed comparison says of a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnDetail {
    MeanOnly,
    WithInterval,
    /// The interval, and a further column with the change from the baseline.
    WithChange,
}

/// One row of the table.
pub struct Definition {
    /// In `--json`, the journal and the CSV files. It ends in its SI unit.
    pub name: &'static str,
    pub unit: MetricUnit,
    /// Above a column, without the unit.
    pub heading: &'static str,
    /// On an axis, without the unit.
    pub label: &'static str,
    /// For a metric of any span of time: the whole run, and each of its phases.
    pub span: MetricSource<FromSpan, FromRecord<Totals>>,
    /// For a metric that a run has and its phases have not.
    pub run: MetricSource<FromMeasurements, FromRun>,
    pub sink: MetricSource<FromSink, FromRecord<SinkRecord>>,
    pub series: MetricSource<FromInterval, FromRecord<IntervalRecord>>,
    /// Whether summaries give the mean, interval and change of its runs and phases.
    pub summarised: bool,
    /// Whether they do so only for runs that [can scale or recover](Measured::scales_or_recovers).
    /// In others it says nothing, and a large sweep has no memory to spare.
    pub of_scaling_or_recovery: bool,
    pub needs: Needs,
    /// Its place in the printed comparison and on the page: the section, and its rank there.
    pub column: Option<(Section, u8, ColumnDetail)>,
    /// Whether a column of zeros is left out.
    pub hide_zeros: bool,
}

impl Definition {
    /// What a row means by the fields that it leaves out.
    pub const DEFAULT: Self = Self {
        name: "",
        unit: MetricUnit::Count,
        heading: "",
        label: "",
        span: MetricSource::Absent,
        run: MetricSource::Absent,
        sink: MetricSource::Absent,
        series: MetricSource::Absent,
        summarised: true,
        of_scaling_or_recovery: false,
        needs: Needs::Nothing,
        column: None,
        hide_zeros: false,
    };
}

impl<R, D> MetricSource<R, D> {
    pub fn exists(&self) -> bool {
        !matches!(self, Self::Absent)
    }

    pub fn recorded(self) -> Option<R> {
        match self {
            Self::Recorded(measure) => Some(measure),
            _ => None,
        }
    }
}
