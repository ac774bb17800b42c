//! The metrics, one row each. A row is all that records, summaries, the CSV files, the printed
//! comparison, axes and the manual know of a metric.
//!
//! A row is its meaning, then `Variant(name, unit, heading, label)`, then the fields of
//! [`Definition`] that it sets. Fields and CSV columns come in the order of the rows, so a new row
//! goes last. `EDGEPLACE_UPDATE_DOCS=1 cargo test --lib manual` rewrites `docs/results.md`.

use super::definition::ColumnDetail::{MeanOnly, WithChange, WithInterval};
use super::definition::MetricSource::{Derived, Recorded};
use super::definition::{Definition, MetricUnit, Needs, Section};
use super::mean;
use super::scaling::most_replicas;
use super::score::score;
use crate::model::Seconds;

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
    /// How far the objective's latency, as estimated, lies above the lower bound, as a share of the bound
    Gap("gap", Share, "whole gap", "Gap to the lower bound, fixed waits included") {
        run: Derived(|_, estimate| estimate?.gap),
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
    /// The price of 30 days: of messages between the cloud and other tiers, of nodes, and of bytes on links
    Cost("cost_usd_per_month", UsdPerMonth, "cost", "Cost") {
        span: Recorded(|span, _| Some(span.cost_usd_per_month)),
        column: Some((Section::Resources, 2, WithInterval)),
        hide_zeros: true,
    }
    /// The power drawn by the nodes that are on, and by the links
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
    /// The mean time to recover from a mark. One without a recovery of its own lasts until a later
    /// one's, or the end
    Recovery("recovery_s", Seconds, "recovery", "Time to recover") {
        run: Derived(|run, _| mean(run.times_to_recover())),
        needs: Needs::Change,
        column: Some((Section::Losses, 4, WithInterval)),
    }
    /// Marks that the run did not recover from
    Unrecovered("unrecovered", Count, "unrecovered", "Events without recovery") {
        run: Derived(|run, _| {
            Some(run.marks.iter().filter(|mark| mark.recovery_s.is_none()).count() as f64)
        }),
        needs: Needs::Change,
        column: Some((Section::Losses, 5, WithInterval)),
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
    /// A [proven floor](optimality.md) under the objective's latency, as estimated
    LowerBound("lower_bound_s", Seconds, "bound", "Lower bound") {
        run: Derived(|_, estimate| estimate?.lower_bound_s),
        summarised: false,
    }
    /// Measured messages that were still under way after `run.max_wait`
    Unfinished("unfinished", Count, "unfinished", "Messages unfinished") {
        run: Recorded(|run, _| Some(run.unfinished as f64)),
        column: Some((Section::Losses, 3, WithInterval)),
        hide_zeros: true,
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
    /// Deliveries that arrive within the span, whenever they were born
    Throughput("throughput_per_s", PerSecond, "throughput", "Throughput") {
        span: Recorded(|span, _| span.deliveries().throughput(Seconds(span.end.0 - span.start.0))),
        sink: Recorded(|span, sink, _| {
            span.deliveries_at(sink).throughput(Seconds(span.end.0 - span.start.0))
        }),
        series: Recorded(|part, _| part.deliveries.throughput(Seconds(part.end.0 - part.start.0))),
        column: Some((Section::Delivery, 3, WithInterval)),
    }
    /// What was delivered, over [what should have been](goals.md#delivery)
    DeliveryRatio("delivery_ratio", Share, "delivered", "Delivery ratio") {
        span: Recorded(|span, _| span.deliveries().delivery_ratio()),
        sink: Recorded(|span, sink, _| span.deliveries_at(sink).delivery_ratio()),
        series: Recorded(|interval, _| interval.deliveries.delivery_ratio()),
        column: Some((Section::Delivery, 2, WithInterval)),
    }
    /// What was delivered within its deadline, over what should have been, at the sinks that have one
    OnTimeRatio("on_time_ratio", Share, "on time", "On-time ratio") {
        span: Recorded(|span, _| span.deliveries().on_time_ratio()),
        sink: Recorded(|span, sink, _| span.deliveries_at(sink).on_time_ratio()),
        series: Recorded(|interval, _| interval.deliveries.on_time_ratio()),
        column: Some((Section::Delivery, 1, WithInterval)),
    }
    /// Sinks that did not meet their deadline
    DeadlinesMissed("deadlines_missed", Count, "deadlines missed", "Deadlines missed") {
        run: Derived(|run, _| {
            let timed = || run.sinks.iter().filter(|(_, sink)| sink.deadline_s.is_some());
            timed().next().map(|_| timed().filter(|(_, s)| s.met == Some(false)).count() as f64)
        }),
    }
    /// The latency that the objective weighs, by `objective.latency_of` and the sinks' weights
    ObjectiveLatency("objective_latency_s", Seconds, "objective", "Objective latency") {
        run: Recorded(|run, instance| Some(run.whole.objective_latency(instance)?.0)),
    }
    /// The [weighted sum](goals.md#the-verdict) of an objective that is no single metric
    Score("objective_score", Number, "score", "Objective score") {
        run: Recorded(score),
    }
    /// `gap` without the waits that no placement changes
    AvoidableGap("avoidable_gap", Share, "gap", "Gap to the lower bound") {
        run: Derived(|_, estimate| {
            let estimate = estimate?;
            // A journal without the objective's latency is too old to know better.
            estimate.objective_latency_s.map_or(estimate.gap, |_| estimate.avoidable_gap)
        }),
        column: Some((Section::Paths, 3, MeanOnly)),
    }
    /// The [lag](streams.md#backpressure) of the source that is furthest behind: its mean over a run,
    /// or its value at the end of an interval
    Lag("lag_s", Seconds, "mean lag", "Lag of the sources") {
        run: Derived(|run, _| run.sources().iter().map(|(_, own)| own.lag_s.mean).reduce(f64::max)),
        series: Recorded(|interval, _| Some(interval.lag?.0)),
        needs: Needs::Backpressure,
        column: Some((Section::Backpressure, 1, WithInterval)),
        hide_zeros: true,
    }
    /// The largest lag of any source at the end of `run.duration`
    FinalLag("lag_final_s", Seconds, "final lag", "Lag at the end") {
        run: Derived(|run, _| run.sources().iter().map(|(_, own)| own.lag_s.last).reduce(f64::max)),
        needs: Needs::Backpressure,
        column: Some((Section::Backpressure, 2, WithInterval)),
        hide_zeros: true,
    }
    /// The largest share of the time in which any one operator could not send
    BlockedShare("blocked_share", Share, "blocked", "Time blocked, worst operator") {
        run: Derived(|run, _| {
            run.resources.iter().filter_map(|own| own.details.blocked_share()).reduce(f64::max)
        }),
        series: Recorded(|interval, _| interval.blocked_share),
        needs: Needs::Backpressure,
        column: Some((Section::Backpressure, 3, WithInterval)),
        hide_zeros: true,
    }
    /// Measured parts that [joins](streams.md#joins) gave up on; only where one has `within`
    Unmatched("unmatched", Count, "unmatched", "Unmatched parts") {
        run: Derived(|run, _| {
            let each = run.resources.iter().filter_map(|own| own.details.unmatched());
            each.map(|parts| parts as f64).reduce(|sum, more| sum + more)
        }),
        column: Some((Section::Delivery, 4, WithInterval)),
    }
    /// The mean number of [replicas](scaling.md) that ran, over all operators and their standbys. A
    /// series has it only where it can change
    Replicas("mean_replicas", Number, "replicas", "Replicas") {
        run: Recorded(|run, _| Some(run.mean_replicas)),
        series: Recorded(|interval, _| interval.replicas),
        needs: Needs::Feature,
        of_scaling_or_recovery: true,
        column: Some((Section::Resources, 5, WithInterval)),
    }
    /// `mean_replicas` times the measured span, in hours
    ReplicaHours("replica_hours", Number, "replica-hours", "Replica-hours") {
        run: Recorded(|run, _| Some(run.mean_replicas * run.whole.end.0 / 3600.0)),
        of_scaling_or_recovery: true,
        column: Some((Section::Resources, 6, WithInterval)),
    }
    /// Messages that sources sent again after a [restart](recovery.md#checkpoints)
    Replayed("replayed", Count, "replayed", "Messages replayed") {
        run: Recorded(|run, _| Some(run.counts.replayed as f64)),
        of_scaling_or_recovery: true,
        column: Some((Section::Recovery, 3, WithInterval)),
        hide_zeros: true,
    }
    /// What operators sent to the store
    CheckpointTraffic("checkpoint_bytes_per_s", BytesPerSecond, "checkpoints", "Checkpoint traffic") {
        run: Recorded(|run, _| Some(run.checkpoint_bytes / run.whole.end.0)),
        of_scaling_or_recovery: true,
        column: Some((Section::Recovery, 2, WithInterval)),
        hide_zeros: true,
    }
    /// The share of checkpoints that were left out, since the last was still in progress; a field
    /// only of runs with checkpoints
    SkippedCheckpoints("skipped_checkpoint_ratio", Share, "skipped", "Checkpoints skipped") {
        run: Recorded(|run, _| run.skipped_checkpoints),
        needs: Needs::Feature,
        summarised: false,
    }
    /// The mean time to [catch up](recovery.md#catching-up), over the failures that were caught up on
    CatchUp("catch_up_s", Seconds, "catch-up", "Time to catch up") {
        run: Derived(|run, _| mean(run.marks.iter().filter_map(|mark| mark.catch_up_s))),
        needs: Needs::Change,
        column: Some((Section::Recovery, 1, WithInterval)),
    }
    /// The most replicas that could run, standbys included; a field only of runs with
    /// `max_replicas`, a standby or `[recovery]`
    MaxReplicas("max_replicas", Count, "most replicas", "Most replicas") {
        run: Recorded(|_, instance| most_replicas(instance)),
        needs: Needs::Feature,
        summarised: false,
    }
    /// How often a device [changed its cell](mobility.md#handovers); a field only of runs with devices
    Handovers("handovers", Count, "handovers", "Handovers") {
        run: Recorded(|run, instance| {
            instance.topology.is_mobile().then_some(run.handovers as f64)
        }),
        needs: Needs::Feature,
        column: Some((Section::Delivery, 6, WithInterval)),
    }
    /// The share of their time that devices had no working cell in range; a field only of runs with devices
    OutOfRange("out_of_range_ratio", Share, "out of range", "Time out of range") {
        run: Recorded(|run, instance| instance.topology.is_mobile().then_some(run.out_of_range)),
        needs: Needs::Feature,
        column: Some((Section::Delivery, 7, MeanOnly)),
        hide_zeros: true,
    }
    /// Applications that [arrived](arrivals.md) and fitted nowhere; a field only of runs with `from`
    /// or `until`
    Rejected("rejected", Count, "rejected", "Applications rejected") {
        run: Recorded(|run, instance| instance.timeline.tenancies.first().map(|_| run.rejected as f64)),
        needs: Needs::Feature,
        column: Some((Section::Delivery, 5, WithInterval)),
    }
    /// How much of the measured span was [overloaded](goals.md#overload); a field only of runs that were
    OverloadTime("overloaded_s", Seconds, "overloaded", "Time overloaded") {
        run: Recorded(|run, _| {
            let measured = |time: Seconds| time.0.min(run.whole.end.0).max(0.0);
            let spells = run.overloads.spells.iter();
            spells.map(|spell| measured(spell.end) - measured(spell.start)).reduce(|a, b| a + b)
        }),
        needs: Needs::Feature,
        summarised: false,
    }
}
