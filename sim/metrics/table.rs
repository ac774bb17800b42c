//! The metrics, one row each. A row is all that records, summaries, the CSV files, the printed
//! comparison, axes and the manual know of a metric.
//!
//! A row is its meaning, then `Variant(name, unit, heading, label)`, then the fields of
//! [`Definition`] that it sets. Fields and CSV columns come in the order of the rows, so a new row
//! goes last. `EDGEPLACE_UPDATE_DOCS=1 cargo test --lib metrics` rewrites `docs/results.md`.

use super::definition::Detail::{MeanOnly, WithChange, WithInterval};
use super::definition::MetricSource::{Derived, Recorded};
use super::definition::{Definition, MetricUnit, Needs, Section};
use super::mean::mean;

macro_rules! metrics {
    ($(
        $(#[doc = $meaning:literal])+
        $variant:ident($name:literal, $unit:ident, $heading:literal, $label:literal) {
            $($field:ident: $value:expr,)+
        }
    )+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Metric {
            $($(#[doc = $meaning])+ $variant,)+
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            #[cfg(test)]
            pub fn meaning(self) -> &'static str {
                [$(concat!($($meaning),+),)+][self as usize].trim()
            }

            pub const fn definition(self) -> &'static Definition {
                const ROWS: &[Definition] = &[$(Definition {
                    name: $name,
                    unit: MetricUnit::$unit,
                    heading: $heading,
                    label: $label,
                    $($field: $value,)+
                    ..Definition::DEFAULT
                },)+];
                &ROWS[self as usize]
            }
        }
    };
}

metrics! {
    /// The mean latency of the delivered messages. Records have it as `latency_s.mean`, and a
    /// series as `mean_latency_s`
    MeanLatency("latency_mean_s", Seconds, "mean", "Mean latency") {
        span: Derived(|span| Some(span.latency_s?.mean)),
        sink: Derived(|sink| Some(sink.latency_s?.mean)),
        series: Derived(|interval| interval.mean_latency_s),
        column: Some((Section::Latency, 1, WithChange)),
    }
    /// The median latency, `latency_s.p50`
    P50Latency("latency_p50_s", Seconds, "p50", "Median latency") {
        span: Derived(|span| Some(span.latency_s?.p50)),
        sink: Derived(|sink| Some(sink.latency_s?.p50)),
    }
    /// The 90th percentile of latency, `latency_s.p90`
    P90Latency("latency_p90_s", Seconds, "p90", "90th-percentile latency") {
        span: Derived(|span| Some(span.latency_s?.p90)),
        sink: Derived(|sink| Some(sink.latency_s?.p90)),
        column: Some((Section::Latency, 2, WithInterval)),
    }
    /// The 99th percentile of latency, `latency_s.p99`
    P99Latency("latency_p99_s", Seconds, "p99", "99th-percentile latency") {
        span: Derived(|span| Some(span.latency_s?.p99)),
        sink: Derived(|sink| Some(sink.latency_s?.p99)),
        column: Some((Section::Latency, 3, WithInterval)),
    }
    /// The sinks' mean latencies, averaged, so that a rare sink weighs as much as a busy one
    SinkLatency("sink_latency_s", Seconds, "sinks", "Mean latency of the sinks") {
        run: Derived(|run, _| {
            mean(run.sinks.iter().filter_map(|(_, sink)| Some(sink.latency_s?.mean)))
        }),
    }
    /// The sum of the mean latencies of the paths as written, so replicas do not multiply it
    AggregateLatency("aggregate_latency_s", Seconds, "aggregate", "Aggregate latency") {
        span: Recorded(|span, _| Some(span.aggregate_latency().0)),
        needs: Needs::Delivery,
        column: Some((Section::Paths, 1, WithChange)),
    }
    /// The aggregate latency that queueing theory expects of the first placement
    EstimatedLatency(
        "estimated_aggregate_latency_s", Seconds, "estimate", "Estimated aggregate latency"
    ) {
        run: Derived(|_, estimate| Some(estimate?.aggregate_latency_s)),
        column: Some((Section::Paths, 2, MeanOnly)),
    }
    /// How far that estimate lies above the lower bound, as a share of the bound
    Gap("gap", Share, "gap", "Gap to the lower bound") {
        run: Derived(|_, estimate| estimate?.gap),
        column: Some((Section::Paths, 3, MeanOnly)),
    }
    /// The largest 90th percentile of latency on any path as written
    Makespan("makespan_s", Seconds, "makespan", "Makespan") {
        span: Recorded(|span, _| Some(span.makespan()?.0)),
        column: Some((Section::Paths, 4, WithInterval)),
    }
    /// The makespan that the placer expects, if it [predicts one](lpp.md)
    PredictedMakespan("predicted_makespan_s", Seconds, "predicted", "Predicted makespan") {
        run: Derived(|_, estimate| estimate?.predicted_makespan_s),
        column: Some((Section::Paths, 5, MeanOnly)),
    }
    /// The distance between the predicted and the simulated makespan
    PredictionError("prediction_error_s", Seconds, "error", "Error of the predicted makespan") {
        run: Derived(|run, estimate| {
            Some((estimate?.predicted_makespan_s? - Metric::Makespan.of_span(&run.totals)?).abs())
        }),
    }
    /// Messages born in the interval that were dropped or lost
    Missing("missing", Count, "missing", "Messages lost or dropped") {
        series: Recorded(|interval, _| Some(interval.missing as f64)),
    }
    /// `missing`, per second
    MissingRate("lost_or_dropped_per_s", PerSecond, "missing", "Lost or dropped") {
        series: Derived(|interval| {
            let length = Some(interval.end_s - interval.start_s).filter(|&length| length > 0.0)?;
            Some(Metric::Missing.of_interval(interval)? / length)
        }),
    }
    /// Bytes that entered WAN links, counted once for each link crossed
    Wan("wan_bytes_per_s", BytesPerSecond, "WAN traffic", "WAN traffic") {
        span: Recorded(|span, _| Some(span.wan_bytes_per_s)),
        series: Recorded(|interval, _| Some(interval.wan_bytes_per_s)),
        column: Some((Section::Resources, 1, WithChange)),
    }
    /// The price of 30 days of messages between the cloud and other tiers
    Cost("cost_usd_per_month", UsdPerMonth, "cost", "Cost") {
        span: Recorded(|span, _| Some(span.cost_usd_per_month)),
        column: Some((Section::Resources, 2, WithInterval)),
        hide_zeros: true,
    }
    /// The power drawn by the nodes in use and by the links
    Power("power_w", Watts, "power", "Power") {
        span: Recorded(|span, _| Some(span.power.0)),
        column: Some((Section::Resources, 3, WithInterval)),
        hide_zeros: true,
    }
    /// Nodes that run an operator at the start
    NodesUsed("nodes_used", Count, "nodes", "Nodes used") {
        run: Derived(|run, _| Some(run.nodes_used as f64)),
        column: Some((Section::Resources, 4, MeanOnly)),
    }
    /// The utilisation of the busiest operator, node or link direction
    Utilisation("max_utilisation", Share, "load", "Highest utilisation") {
        run: Derived(|run, _| Some(run.resources.first()?.utilisation)),
    }
    /// Measured messages that reached a sink
    Delivered("delivered", Count, "delivered", "Messages delivered") {
        span: Derived(|span| Some(span.delivered as f64)),
        sink: Derived(|sink| Some(sink.delivered as f64)),
        series: Derived(|interval| Some(interval.delivered as f64)),
    }
    /// Measured messages that a full queue turned away
    Dropped("dropped", Count, "dropped", "Messages dropped") {
        span: Derived(|span| Some(span.dropped as f64)),
        column: Some((Section::Losses, 2, WithInterval)),
        hide_zeros: true,
    }
    /// Measured messages that a failure destroyed
    Lost("lost", Count, "lost", "Messages lost") {
        span: Derived(|span| Some(span.lost as f64)),
        needs: Needs::Change,
        column: Some((Section::Losses, 1, WithInterval)),
        hide_zeros: true,
    }
    /// [Plans](reconfiguration.md) that were carried out
    Reconfigurations("reconfigurations", Count, "plans", "Reconfigurations") {
        run: Derived(|run, _| Some(run.reconfigurations.len() as f64)),
        needs: Needs::Change,
        column: Some((Section::Moves, 1, MeanOnly)),
    }
    /// Operators moved, over all plans
    Moves("moves", Count, "moves", "Operators moved") {
        run: Derived(|run, _| {
            Some(run.reconfigurations.iter().map(|plan| plan.moved.len()).sum::<usize>() as f64)
        }),
        needs: Needs::Change,
        column: Some((Section::Moves, 2, MeanOnly)),
    }
    /// The sum of the plans' downtimes
    Downtime("downtime_s", Seconds, "downtime", "Downtime") {
        run: Derived(|run, _| {
            Some(run.reconfigurations.iter().fold(0.0, |sum, plan| sum + plan.downtime_s))
        }),
        needs: Needs::Change,
        column: Some((Section::Moves, 3, WithInterval)),
    }
    /// The mean time to recover, over the marks that the run recovered from
    Recovery("recovery_s", Seconds, "recovery", "Time to recover") {
        run: Derived(|run, _| mean(run.marks.iter().filter_map(|mark| mark.recovery_s))),
        needs: Needs::Change,
        column: Some((Section::Losses, 3, WithInterval)),
    }
    /// Marks that the run did not recover from
    Unrecovered("unrecovered", Count, "unrecovered", "Events without recovery") {
        run: Derived(|run, _| {
            Some(run.marks.iter().filter(|mark| mark.recovery_s.is_none()).count() as f64)
        }),
        needs: Needs::Change,
        column: Some((Section::Losses, 4, WithInterval)),
        hide_zeros: true,
    }
    /// Mean latency in the `final` span
    FinalMeanLatency("final_latency_mean_s", Seconds, "mean", "Mean latency") {
        run: Derived(|run, _| Metric::MeanLatency.of_span(run.final_span())),
        needs: Needs::Change,
        column: Some((Section::FinalSpan, 1, WithChange)),
    }
    /// Aggregate latency in the `final` span
    FinalAggregateLatency("final_aggregate_latency_s", Seconds, "aggregate", "Aggregate latency") {
        run: Derived(|run, _| Metric::AggregateLatency.of_span(run.final_span())),
        needs: Needs::Change,
        column: Some((Section::FinalSpan, 2, WithChange)),
    }
    /// WAN traffic in the `final` span
    FinalWan("final_wan_bytes_per_s", BytesPerSecond, "WAN", "WAN traffic") {
        run: Derived(|run, _| Metric::Wan.of_span(run.final_span())),
        needs: Needs::Change,
        column: Some((Section::FinalSpan, 3, WithChange)),
    }
    /// Cost in the `final` span
    FinalCost("final_cost_usd_per_month", UsdPerMonth, "cost", "Cost") {
        run: Derived(|run, _| Metric::Cost.of_span(run.final_span())),
        needs: Needs::Change,
        column: Some((Section::FinalSpan, 4, WithChange)),
        hide_zeros: true,
    }
    /// The longest latency, `latency_s.max`
    MaxLatency("latency_max_s", Seconds, "max", "Longest latency") {
        span: Derived(|span| Some(span.latency_s?.max)),
        sink: Derived(|sink| Some(sink.latency_s?.max)),
        summarised: false,
    }
    /// A [proven floor](optimality.md) under the estimated aggregate latency
    LowerBound("lower_bound_s", Seconds, "bound", "Lower bound") {
        run: Derived(|_, estimate| estimate?.lower_bound_s),
        summarised: false,
    }
    /// Measured messages that were still under way after `run.max_wait`
    Unfinished("unfinished", Count, "unfinished", "Messages unfinished") {
        run: Recorded(|run, _| Some(run.unfinished as f64)),
        summarised: false,
    }
    /// Services completed at operators and links, warm-up included
    Visits("visits", Count, "visits", "Visits") {
        run: Recorded(|run, _| Some(run.visits as f64)),
        summarised: false,
    }
    /// Messages waiting or held at the end of the interval
    Backlog("backlog", Count, "backlog", "Backlog") {
        series: Recorded(|interval, _| Some(interval.backlog as f64)),
    }
}
