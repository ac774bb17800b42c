//! Boils the engine's measurements down to the record of a run.

use super::placing::named;
use super::{
    Drift, IntervalRecord, LagRecord, Latency, MarkRecord, Measured, MetricFields, Name,
    PathRecord, PhaseRecord, ReconfigurationRecord, ResourceDetails, ResourceRecord, SinkRecord,
    SourceRecord, Split, Totals, objective_metric,
};
use crate::engine::{
    Histogram, Interval, Lag, Mark, MarkKind, Measurements, PathLatency, Resource, ResourceKind,
    Span, Trigger,
};
use crate::estimate::{Estimator, LatencySplit};
use crate::model::{Instance, Placement, Seconds};

/// So many of a run's resources, the busiest, are kept over time.
const MAX_FOLLOWED: usize = 32;

pub fn record(instance: &Instance, placement: &Placement, found: Measurements) -> Measured {
    let instance = &*instance.with_everyone();
    let (app, whole) = (&instance.application, &found.whole);
    let all = whole.latency();
    let steady = found.steady_trend.is_some();
    let sinks = app.sinks().map(|sink| {
        let here = whole.sink_latency(sink);
        let fields = MetricFields::of_sink(whole, sink, instance);
        let timed = app.sink(sink).and_then(|sink| Some((sink.deadline?.0, sink.on_time)));
        let ((deadline_s, on_time), met) = (timed.unzip(), whole.meets_deadline(app, sink));
        let (delivered, latency_s) = (here.count(), latency(&here));
        let kept = timed.is_some() && whole.sinks.len() > 1;
        let packed_histogram =
            if kept { here.to_bytes().as_slice().into() } else { Box::default() };
        let record =
            SinkRecord { delivered, latency_s, fields, deadline_s, on_time, met, packed_histogram };
        (app.name(sink).into(), record)
    });
    let source = |lag: &Lag| {
        let lag_s = LagRecord { mean: lag.mean.0, last: lag.last.0 };
        (app.name(lag.source).into(), SourceRecord { lag_s })
    };
    let path = |path: &PathLatency| {
        let record = PathRecord {
            sink: app.name(path.sink).into(),
            count: path.count,
            delivered: path.latency.count(),
            mean_latency_s: path.latency.mean().map(|mean| mean.0),
            p90_latency_s: path.latency.quantile(0.9).map(|tail| tail.0),
        };
        (path.name.as_str().into(), record)
    };
    let reconfigurations = found.reconfigurations.iter().map(|plan| ReconfigurationRecord {
        at_s: plan.at.0,
        moved: named(instance, plan.moved.iter().copied()),
        abandoned: plan.abandoned.iter().map(|&operator| app.name(operator).into()).collect(),
        scaled: plan
            .scaled
            .iter()
            .map(|&(v, count)| (app.logical_name(v).into(), count as u64))
            .collect(),
        started: named(instance, plan.started.iter().copied()),
        downtime_s: plan.downtime.0,
        trigger: plan.trigger.map_or("program", Trigger::name).into(),
    });
    let mut resources: Vec<_> = found.resources.iter().map(resource).collect();
    resources.sort_by(|a, b| b.utilisation.total_cmp(&a.utilisation));
    resources.iter_mut().skip(MAX_FOLLOWED).for_each(|quiet| quiet.details.forget_over_time());
    let parts = || Estimator::with(&instance.as_routed(placement), placement).latency_split();
    let phase = |span| phase(span, instance);
    let interval = |part| interval(part, instance);
    Measured {
        totals: totals(whole, &all, instance),
        fields: MetricFields::of_run(&found, instance),
        overloaded: found.overloads.first.as_deref().map(Name::from),
        overloaded_at_end: found.overloads.lasting.as_deref().map(Name::from),
        objective: Some(objective_metric(instance).name().into()),
        nodes_used: placement.nodes_used(app) as u64,
        sources: (!found.lags.is_empty())
            .then(|| Box::new(found.lags.iter().map(source).collect())),
        sinks: sinks.collect(),
        reconfigurations: reconfigurations.collect(),
        paths: whole.paths.iter().map(path).collect(),
        logical_paths: whole.logical_paths.as_ref().map(|paths| paths.iter().map(path).collect()),
        latency_split_s: all.mean().filter(|_| steady).map(|mean| split(mean.0, parts())),
        resources,
        drift: found.steady_trend.as_deref().and_then(drift),
        phases: found.phases.iter().map(phase).collect(),
        last: found.last.as_ref().map(|last| phase(last).into()),
        series: found.series.iter().map(interval).collect(),
        unchanging: !found.series.is_empty() && !can_change(&found),
        marks: found.marks.iter().map(|own| mark(own, instance)).collect(),
        planning: None,
        packed_histogram: all.to_bytes().as_slice().into(),
        messages: found.sample,
    }
}

/// Whether it has events, a trace, failures, triggers or moves.
pub fn can_change(found: &Measurements) -> bool {
    found.steady_trend.is_none()
        || found.origin().is_some_and(|origin| origin.settings.triggers.is_some())
}

fn latency(histogram: &Histogram) -> Option<Latency> {
    let quantile = |q| histogram.quantile(q).map(|latency| latency.0);
    Some(Latency {
        mean: histogram.mean()?.0,
        p50: quantile(0.5)?,
        p90: quantile(0.9)?,
        p99: quantile(0.99)?,
        max: histogram.max()?.0,
    })
}

/// The parts add up to the measured mean. With next to no queueing, chance can put that below the
/// sum of the other three, which then shrink alike.
fn split(mean: f64, LatencySplit { computing, transfer, propagation }: LatencySplit) -> Split {
    let unloaded = (computing + transfer + propagation).0;
    let scale = if unloaded > mean { mean / unloaded } else { 1.0 };
    Split {
        computing: computing.0 * scale,
        queueing: (mean - unloaded).max(0.0),
        transfer: transfer.0 * scale,
        propagation: propagation.0 * scale,
    }
}

fn drift(trend: &[Option<Seconds>]) -> Option<Drift> {
    let points = trend.iter().enumerate().filter_map(|(position, latency)| {
        Some(((position as f64 + 0.5) / trend.len() as f64, latency.as_ref()?.0))
    });
    Drift::of(&points.collect::<Vec<_>>())
}

fn resource(resource: &Resource) -> ResourceRecord {
    let kind = match resource.kind {
        ResourceKind::Operator => "operator",
        ResourceKind::Node => "node",
        ResourceKind::Link => "link",
    };
    let rounded = |means: &[f32; 2]| means.map(|mean| (mean * 1e3).round() / 1e3);
    let over_time = resource.over_time.iter().map(rounded).collect();
    ResourceRecord {
        kind: kind.into(),
        name: resource.name.as_str().into(),
        utilisation: resource.utilisation,
        mean_queue: resource.mean_queue,
        dropped: resource.dropped,
        mean_time_s: resource.mean_time.map(|time| time.0).into(),
        energy_j: Some(resource.joules).into(),
        cost_usd_per_month: Some(resource.cost_usd_per_month).into(),
        details: ResourceDetails::new(resource.blocked_share, resource.unmatched, over_time),
    }
}

fn phase(span: &Span, instance: &Instance) -> PhaseRecord {
    let (name, totals) = (span.name.as_str().into(), totals(span, &span.latency(), instance));
    PhaseRecord { name, start_s: span.start.0, end_s: span.end.0, totals }
}

/// `all` is the span's latency over all paths.
fn totals(span: &Span, all: &Histogram, instance: &Instance) -> Totals {
    Totals {
        delivered: all.count(),
        dropped: span.dropped,
        lost: span.lost,
        latency_s: latency(all),
        fields: MetricFields::of_span(span, instance),
    }
}

fn interval(interval: &Interval, instance: &Instance) -> IntervalRecord {
    IntervalRecord {
        start_s: interval.start.0,
        end_s: interval.end.0,
        delivered: interval.deliveries.delivered,
        mean_latency_s: interval.mean_latency.map(|mean| mean.0),
        fields: MetricFields::of_interval(interval, instance),
    }
}

fn mark(mark: &Mark, instance: &Instance) -> MarkRecord {
    let kind = match mark.kind {
        MarkKind::Change => "change",
        MarkKind::Failure => "failure",
        MarkKind::Return => "return",
        MarkKind::Arrival => "arrival",
        MarkKind::Departure => "departure",
        MarkKind::Rejection => "rejection",
    };
    let recovery_s = mark.recovery.map(|recovery| recovery.0);
    MarkRecord {
        at_s: mark.at.0,
        kind: kind.into(),
        name: mark.name.as_str().into(),
        recovery_s,
        catch_up_s: mark.catch_up.map(|time| time.0),
        felt: Some(mark.felt),
        started: named(instance, mark.started.iter().copied()),
        reason: mark.reason.as_deref().map(Name::from),
    }
}
