//! The numbers of a run that summaries average and compare.

use serde::{Serialize, Serializer};

use super::mean;
use super::{Estimated, Measured, RunRecord, Totals};

macro_rules! metrics {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Metric {
            $($(#[$doc])* $variant,)*
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its key in `--json`, ending in its SI unit.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

metrics! {
    MeanLatency "latency_mean_s",
    P50Latency "latency_p50_s",
    P90Latency "latency_p90_s",
    P99Latency "latency_p99_s",
    /// Each sink's mean latency, averaged over the sinks.
    SinkLatency "sink_latency_s",
    AggregateLatency "aggregate_latency_s",
    EstimatedLatency "estimated_aggregate_latency_s",
    Gap "gap",
    Makespan "makespan_s",
    PredictedMakespan "predicted_makespan_s",
    /// The distance between the predicted and the simulated makespan.
    PredictionError "prediction_error_s",
    Wan "wan_bytes_per_s",
    Cost "cost_usd_per_month",
    Power "power_w",
    NodesUsed "nodes_used",
    /// Of the busiest resource.
    Utilisation "max_utilisation",
    Delivered "delivered",
    Dropped "dropped",
    /// This and those below exist only for runs in which something can change.
    Lost "lost",
    Reconfigurations "reconfigurations",
    /// Operators moved, over all reconfigurations.
    Moves "moves",
    /// Summed over the reconfigurations.
    Downtime "downtime_s",
    /// The mean over the marks that the run recovered from.
    Recovery "recovery_s",
    /// Marks that it did not recover from.
    Unrecovered "unrecovered",
    /// This and those below are of the final span: what a reconfiguration achieved.
    FinalMeanLatency "final_latency_mean_s",
    FinalAggregateLatency "final_aggregate_latency_s",
    FinalWan "final_wan_bytes_per_s",
    FinalCost "final_cost_usd_per_month",
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Metric {
    /// Its value in a run; `None` when the run was not simulated or has no such number.
    pub fn of(self, run: &RunRecord) -> Option<f64> {
        let (measured, estimate) = (run.measured.as_deref()?, run.placed.estimate.as_ref()?);
        let changing = !measured.series.is_empty();
        let last = measured.last.as_ref().map_or(&measured.totals, |phase| &phase.totals);
        match self {
            _ if self >= Self::Lost && !changing => None,
            Self::FinalMeanLatency => Self::MeanLatency.of_totals(last),
            Self::FinalAggregateLatency => Self::AggregateLatency.of_totals(last),
            Self::FinalWan => Self::Wan.of_totals(last),
            Self::FinalCost => Self::Cost.of_totals(last),
            _ => self.of_whole(measured, estimate),
        }
    }

    fn of_whole(self, run: &Measured, estimate: &Estimated) -> Option<f64> {
        let (plans, marks) = (run.reconfigurations.iter(), run.marks.iter());
        Some(match self {
            Self::SinkLatency => {
                mean(run.sinks.iter().filter_map(|(_, sink)| Some(sink.latency_s?.mean)))?
            }
            Self::EstimatedLatency => estimate.aggregate_latency_s,
            Self::Gap => estimate.gap?,
            Self::PredictedMakespan => estimate.predicted_makespan_s?,
            Self::PredictionError => {
                (estimate.predicted_makespan_s? - run.totals.makespan_s?).abs()
            }
            Self::NodesUsed => run.nodes_used as f64,
            Self::Utilisation => run.resources.first()?.utilisation,
            Self::Reconfigurations => plans.len() as f64,
            Self::Moves => plans.map(|plan| plan.moved.len()).sum::<usize>() as f64,
            Self::Downtime => plans.fold(0.0, |sum, plan| sum + plan.downtime_s),
            Self::Recovery => mean(marks.filter_map(|mark| mark.recovery_s))?,
            Self::Unrecovered => marks.filter(|mark| mark.recovery_s.is_none()).count() as f64,
            _ => self.of_totals(&run.totals)?,
        })
    }

    /// Its value in a run or a phase, if both have it.
    pub fn of_totals(self, totals: &Totals) -> Option<f64> {
        Some(match self {
            Self::MeanLatency => totals.latency_s?.mean,
            Self::P50Latency => totals.latency_s?.p50,
            Self::P90Latency => totals.latency_s?.p90,
            Self::P99Latency => totals.latency_s?.p99,
            Self::AggregateLatency => totals.latency_s.and(Some(totals.aggregate_latency_s))?,
            Self::Makespan => totals.makespan_s?,
            Self::Wan => totals.wan_bytes_per_s,
            Self::Cost => totals.cost_usd_per_month,
            Self::Power => totals.power_w,
            Self::Delivered => totals.delivered as f64,
            Self::Dropped => totals.dropped as f64,
            Self::Lost => totals.lost as f64,
            _ => return None,
        })
    }
}
