//! The work of stopping a run: for the planner's readings and plans, events, failures and traces.
//!
//! It is counted in messages that take as long to simulate.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::{Settings, Triggers};
use crate::model::{Application, Chunks, Instance, Time, Trace};

/// What a stop, a change and the problem for a plan cost for each vertex and stream.
const PER_STOP: f64 = 1.0;
const PER_CHANGE: f64 = 4.0;
const PER_PLAN: f64 = 10.0;
/// Likewise for laying all streams anew, as a failure does that touches one of them.
const PER_REWIRING: f64 = 100.0;
/// What one link costs at each step of its trace.
const PER_LINK_STEP: f64 = 20.0;

fn size(app: &Application) -> f64 {
    (app.vertices().len() + app.streams().len()) as f64
}

pub fn per_change(app: &Application) -> f64 {
    PER_CHANGE * size(app)
}

/// The planner's own search is not counted.
pub fn per_plan(instance: &Instance) -> f64 {
    let Instance { application, topology, .. } = instance;
    PER_PLAN * size(application) + (topology.nodes().len() + topology.links().len()) as f64
}

/// The work of choosing among so many cells for some devices, and of laying `streams` anew: all,
/// if that is `None`.
pub fn of_roaming(app: &Application, [devices, cells]: [usize; 2], streams: Option<usize>) -> f64 {
    PER_CHANGE * (devices * cells) as f64 + PER_REWIRING * streams.map_or(size(app), |n| n as f64)
}

/// Failures and returns per second.
fn failure_rate(instance: &Instance) -> f64 {
    let cycles = instance.timeline.failures.iter();
    cycles.map(|f| 2.0 / (f.mean_time_to_failure + f.mean_time_to_repair).0).sum()
}

/// The work of the random failures that strike the application, were it spread over the nodes.
pub fn of_rewirings(instance: &Instance, duration: f64) -> f64 {
    let Instance { application: app, topology, .. } = instance;
    let struck = (app.vertices().len() as f64 / topology.nodes().len() as f64).min(1.0);
    failure_rate(instance) * duration * struck * PER_REWIRING * size(app)
}

/// The work of the checkpoints in so many seconds: their barriers, and their chunks on a link or two.
pub fn of_checkpoints(instance: &Instance, seconds: f64) -> Option<(&'static str, f64)> {
    let (app, every) = (&instance.application, instance.recovery.checkpoints?.every);
    let chunks =
        app.operators().iter().map(|&v| f64::from(Chunks::of_snapshot(app.snapshot_size(v)).count));
    let each = PER_PLAN * size(app) + PER_CHANGE * chunks.sum::<f64>();
    Some(("recovery.checkpoint_every", seconds / every.0 * each))
}

/// What happens at one time takes one stop.
fn instants(times: impl Iterator<Item = f64>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    times.len() as f64
}

/// The work of the timeline between two times, by the key that makes it.
pub fn of_timeline(instance: &Instance, from: f64, to: f64) -> [(&'static str, f64); 3] {
    let (app, within) = (&instance.application, |time: &f64| (from..to).contains(time));
    let edges = instance.timeline.events.iter();
    let edges = edges.flat_map(|e| [Some(e.at.0), e.lasts.map(|lasts| e.at.0 + lasts.0)]).flatten();
    let changes = instants(edges.filter(within)) + failure_rate(instance) * (to - from);
    let traces = app.sources().filter_map(|source| app.source(source)?.trace.as_ref());
    let (of_sources, _) = steps(traces, from, to);
    let topology = &instance.topology;
    let traces = topology.traced().iter().filter_map(|&link| topology.link(link).trace.as_ref());
    let (of_links, link_steps) = steps(traces, from, to);
    let moves = instance.timeline.tenancies.iter().flat_map(|own| [own.from.0, own.until.0]);
    let of_tenants =
        instants(moves.filter(|time| *time > 0.0 && within(time))) * PER_REWIRING * size(app);
    [
        ("events", changes * per_change(app)),
        ("application.sources", of_sources * per_change(app) + of_tenants),
        ("topology", of_links * PER_REWIRING * size(app) + link_steps * PER_LINK_STEP),
    ]
}

/// At how many instants between two times these traces take a step, and how many steps that is.
fn steps<'a, T: 'a>(
    traces: impl Iterator<Item = &'a Arc<Trace<T>>>,
    from: f64,
    to: f64,
) -> (f64, f64) {
    let (mut distinct, mut count) = (BTreeMap::new(), 0);
    for trace in traces {
        let [first, last] = [from, to].map(|time| trace.steps.partition_point(|s| s.0.0 < time));
        distinct.insert(Arc::as_ptr(trace), &trace.steps[first..last]);
        count += last - first;
    }
    (instants(distinct.into_values().flatten().map(|step| step.0.0)), count as f64)
}

/// The work of the triggers that are sure to fire in a measured span of this length.
pub fn of_triggers(
    instance: &Instance,
    triggers: &Triggers,
    duration: f64,
    plans: bool,
) -> [(&'static str, f64); 4] {
    let stop = PER_STOP * size(&instance.application);
    let plan = if plans { per_plan(instance) } else { 0.0 };
    let readings = duration / triggers.reading_gap().0.max(Time::TICK.seconds().0);
    let periods = triggers.every.map_or(0.0, |every| duration / every.0);
    let times = triggers.at.iter().filter(|at| at.0 < duration).count() as f64;
    let failures = if triggers.on_failure { failure_rate(instance) * duration } else { 0.0 };
    [
        ("reconfigure.measure_over", readings * stop),
        ("reconfigure.every", periods * (stop + plan)),
        ("reconfigure.at", times * (stop + plan)),
        ("reconfigure.on_failure", failures * plan),
    ]
}

/// The measured span, with the time that `max_stretch` adds while a trigger waits for deliveries.
pub fn stretched_duration(app: &Application, settings: &Settings) -> f64 {
    let duration = settings.duration.0;
    let Some(triggers) = &settings.triggers else { return duration };
    let Some(wanted) = triggers.min_delivered_per_path else { return duration };
    let due = triggers.at.iter().chain(&triggers.every).map(|time| time.0).reduce(f64::min);
    let held_back = wanted as f64 / rarest_path(app) - due.unwrap_or(0.0);
    (duration + held_back.max(0.0)).min(duration * triggers.max_stretch)
}

/// The deliveries per second of the path as written that has fewest.
fn rarest_path(app: &Application) -> f64 {
    let mut rarest = vec![f64::INFINITY; app.vertices().len()];
    for &vertex in app.order() {
        let inputs = app.inputs(vertex).iter().map(|&id| app.stream(id));
        let least = inputs.map(|s| rarest[s.from.index()] * s.probability).reduce(f64::min);
        let gain = app.operator(vertex).map_or(1.0, |o| o.selectivity * o.replicas as f64);
        rarest[vertex.index()] = least.map_or(app.load(vertex), |least| least * gain);
    }
    app.sinks().map(|sink| rarest[sink.index()]).fold(f64::INFINITY, f64::min)
}
