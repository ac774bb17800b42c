//! What Flink measured, beside what the simulation gives for the same runs.

use super::machine::MachineLoad;
use crate::engine::Histogram;
use crate::model::Seconds;
use crate::scenario::FigureSettings;
use crate::study::{ByName, Mean, Name, mean};

/// What `edgeplace emulate` finds.
#[derive(Clone, Debug, Default)]
pub struct Emulation {
    /// The scenario's.
    pub(crate) name: String,
    pub(crate) flink_version: String,
    /// Of each run's measured span.
    pub(crate) duration: Seconds,
    pub(crate) runs: u32,
    /// Each placer's runs, or why it has none.
    pub(crate) placers: Vec<(Name, Result<EmulatedPlacement, Unmeasured>)>,
    pub(crate) figures: FigureSettings,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Unmeasured {
    Infeasible(String),
    Failed(String),
}

#[derive(Clone, Debug, Default)]
pub struct EmulatedPlacement {
    pub sinks: Vec<EmulatedSink>,
    /// For each run, every vertex's node as Flink's REST API gave it.
    pub ran_on: Vec<ByName<Name>>,
    /// In the run that had most.
    pub load: Option<MachineLoad>,
}

#[derive(Clone, Debug, Default)]
pub struct EmulatedSink {
    pub name: String,
    pub measured: SinkRuns,
    pub simulated: SinkRuns,
}

/// What a sink got in one run.
#[derive(Default)]
pub struct SinkRun {
    /// Of the messages that were born in the measured span.
    pub latency: Histogram,
    /// In that span, whenever they were born.
    pub arrived: u64,
}

/// What a sink got in some runs.
#[derive(Clone, Debug, Default)]
pub struct SinkRuns {
    pub latency: Histogram,
    /// In seconds, of each run that delivered anything.
    pub means: Vec<f64>,
    arrived: u64,
    runs: u32,
}

impl SinkRuns {
    pub fn add(&mut self, run: &SinkRun) {
        self.latency.merge(&run.latency);
        self.means.extend(run.latency.mean().map(|mean| mean.0));
        self.arrived += run.arrived;
        self.runs += 1;
    }

    pub fn mean(&self) -> Option<Mean> {
        Mean::of(&self.means)
    }

    /// Per second, for runs of this length.
    pub fn throughput(&self, duration: Seconds) -> f64 {
        self.arrived as f64 / (f64::from(self.runs) * duration.0)
    }
}

impl EmulatedSink {
    /// The simulated mean latency over the measured one, less one.
    pub fn error(&self) -> Option<f64> {
        Some(self.simulated.mean()?.mean / self.measured.mean()?.mean - 1.0)
            .filter(|e| e.is_finite())
    }

    /// The error that chance alone stays within 95% of the time, going by the simulated runs' spread.
    pub fn chance(&self) -> Option<f64> {
        let (simulated, measured) = (self.simulated.mean()?, self.measured.mean()?);
        let widening = (1.0 + simulated.n as f64 / measured.n as f64).sqrt();
        Some(simulated.half_width()? * widening / simulated.mean).filter(|share| share.is_finite())
    }
}

impl Emulation {
    /// The placers that ran.
    pub(crate) fn measured(&self) -> impl Iterator<Item = (&str, &EmulatedPlacement)> + Clone {
        self.placers.iter().filter_map(|(placer, runs)| Some((&**placer, runs.as_ref().ok()?)))
    }

    /// How far the simulated mean latencies are from the measured ones, as a share of those: the
    /// mean over all placers and sinks, and the largest. `None` when nothing was delivered.
    #[doc(hidden)]
    pub fn errors(&self) -> Option<[f64; 2]> {
        let sinks = self.measured().flat_map(|(_, runs)| &runs.sinks);
        let errors = sinks.filter_map(EmulatedSink::error).map(f64::abs);
        Some([mean(errors.clone())?, errors.fold(0.0, f64::max)])
    }

    /// Why the measurements may mislead, each a sentence with its remedy.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why the command exits with 1: a line for each placement that could not be run.
    pub fn failure(&self) -> Option<String> {
        let lines = self.placers.iter().filter_map(|(placer, runs)| match runs {
            Err(Unmeasured::Failed(why)) => Some(format!("{placer} could not be emulated: {why}")),
            _ => None,
        });
        lines.reduce(|all, line| format!("{all}\n{line}"))
    }
}
