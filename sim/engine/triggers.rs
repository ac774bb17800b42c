//! When a decision is due. Times count from the end of the warm-up.

use crate::model::Seconds;

/// Readings of the load per `measure_over`. Thresholds are checked at each.
pub const READINGS: usize = 5;

/// Why a decision is due, by its key in a scenario's `[reconfigure]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// `at`: one of the given times has come.
    At,
    /// `every`: another interval has passed.
    Every,
    /// `on_failure`: a node or link has failed or returned.
    Failure,
    /// `min_delivered_per_path`: every path has delivered enough.
    Delivered,
    /// `latency_above`: recent deliveries were too slow.
    Latency,
    /// `on_handover`: a device has changed its cell.
    Handover,
    /// A source's `from`: its application arrives, and is to be placed around what runs.
    Arrival,
}

impl Trigger {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::At => "at",
            Self::Every => "every",
            Self::Failure => "on_failure",
            Self::Delivered => "min_delivered_per_path",
            Self::Latency => "latency_above",
            Self::Handover => "on_handover",
            Self::Arrival => "from",
        }
    }
}

/// When to ask. A trigger that fires during a migration waits for its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Triggers {
    pub at: Vec<Seconds>,
    pub every: Option<Seconds>,
    /// When a node or link fails or returns.
    pub on_failure: bool,
    /// When a device changes its cell.
    pub on_handover: bool,
    /// Holds `at` and `every` back until each path has delivered this many measured messages.
    /// Without them it fires once, by itself.
    pub min_delivered_per_path: Option<u64>,
    /// Time spent holding a trigger back is added to the measured span, until that is this many
    /// times as long.
    pub max_stretch: f64,
    /// When the mean latency of recent deliveries is above this; at most once per `measure_over`.
    pub latency_above: Option<Seconds>,
    /// How far back "recent" reaches, for rates, selectivities and latency.
    pub measure_over: Seconds,
}

impl Triggers {
    pub fn reading_gap(&self) -> Seconds {
        self.measure_over * (1.0 / READINGS as f64)
    }
}

impl Default for Triggers {
    /// Never fires.
    fn default() -> Self {
        Self {
            at: Vec::new(),
            every: None,
            on_failure: false,
            on_handover: false,
            min_delivered_per_path: None,
            max_stretch: 1.0,
            latency_above: None,
            measure_over: Seconds(5.0),
        }
    }
}
