//! How many replications a placement gets. It follows from their results alone, so every thread
//! count, shard and resumed run decides alike.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::outcome::RunOutcome;
use super::{Mean, Measured, Metric};
use crate::scenario::RunSettings;

/// Fewer agree by chance so often that the intervals at which they stop cover only 90%.
const FEWEST_UNDER_PRECISION: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replications {
    pub first: u64,
    pub most: u64,
    pub precision: Option<f64>,
}

impl Replications {
    pub fn new(run: &RunSettings) -> Self {
        let (first, most) = match run.precision {
            Some(_) => (run.replications.max(FEWEST_UNDER_PRECISION), run.max_replications),
            None => (run.replications, run.replications),
        };
        Self { first: first.min(most), most, precision: run.precision }
    }

    /// Asks `batch` for replications until there are enough, or one is missing or not simulated.
    pub fn gather(
        &self,
        mut batch: impl FnMut(Range<u64>) -> Vec<Option<RunOutcome>>,
    ) -> Vec<Option<RunOutcome>> {
        let mut outcomes = batch(0..self.first);
        while let Some(wanted) = self.wanted(&outcomes) {
            outcomes.extend(batch(outcomes.len() as u64..wanted));
        }
        outcomes
    }

    fn wanted(&self, outcomes: &[Option<RunOutcome>]) -> Option<u64> {
        let (precision, count) = (self.precision?, outcomes.len() as u64);
        let runs = outcomes.iter().map(|outcome| outcome.as_ref()?.measured.as_deref());
        let excess = relative_half_width(&runs.collect::<Option<Vec<_>>>()?)? / precision;
        // The width falls with the root of the count. A few samples guess it badly, so at most double.
        let enough = (count as f64 * excess * excess).ceil() as u64;
        (excess > 1.0 && count < self.most)
            .then(|| enough.clamp(count + 1, 2 * count).min(self.most))
    }
}

/// The wider of the intervals of mean and aggregate latency, as a share of its mean.
pub fn relative_half_width(runs: &[&Measured]) -> Option<f64> {
    let share = |metric: Metric| {
        let values = runs.iter().filter_map(|run| metric.of_span(&run.totals));
        let mean = Mean::of(&values.collect::<Vec<_>>())?;
        Some(if mean.mean > 0.0 { mean.half_width()? / mean.mean } else { 0.0 })
    };
    Some(share(Metric::MeanLatency)?.max(share(Metric::AggregateLatency)?))
}
