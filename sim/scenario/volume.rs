//! Refuses an instance whose runs would simulate too much, under any placement.

use super::tree::{Value, at_most};
use crate::engine::Settings;
use crate::input::Diagnostic;
use crate::model::{Action, Burst, Instance, Rate, Seconds, TotalRates, Trace, VertexId};

/// `graph` is the application within the scenario's `root`.
pub fn check(
    instance: &Instance,
    settings: &Settings,
    root: &Value,
    graph: &Value,
) -> Result<(), Diagnostic> {
    let refuse = |count: f64, limit, what, place, remedy| {
        let help = format!("{remedy}, or raise the limit with --max-messages");
        at_most(count, limit, what, place).map_err(|error| error.help(help))
    };
    let (app, limit) = (&instance.application, settings.max_messages);
    let (rates, horizon) = (mean_rates(instance, settings), settings.warmup + settings.duration);
    let place = root.get("run").and_then(|run| run.get("duration")).unwrap_or(graph);
    let (messages, remedy) =
        (rates.at_vertices.0 * horizon.0, "shorten `run.duration`, lower the rates");
    refuse(messages.ceil(), limit, "messages in one run", place, remedy)?;

    if let Some(flink) = instance.runtime.flink() {
        let bytes = app.streams().map(|id| rates.carried[id.index()] * app.stream_flow(id).size.0);
        let buffers = bytes.sum::<f64>() * horizon.0 / flink.buffer.0;
        let place = root.get("runtime").unwrap_or(graph);
        let remedy = "raise `runtime.buffer`, shorten `run.duration`";
        refuse(buffers.ceil(), limit, "full buffers in one run", place, remedy)?;
    }

    let bursts = app.sources().filter_map(|vertex| app.source(vertex)?.burst);
    let cycle = |burst: Burst| (burst.mean_gap + burst.mean_length).0;
    let bursts = bursts.map(|burst| (horizon + settings.max_wait).0 / cycle(burst));
    let remedy = "lengthen `mean_gap` or `mean_length`";
    refuse(bursts.sum::<f64>().ceil(), limit, "bursts in one run", graph, remedy)?;

    let (in_flight, latency) = messages_in_flight(instance, settings);
    let (limit, remedy) = (settings.max_in_flight(), "lower the rates or that latency");
    refuse(in_flight.round(), limit, "messages in flight", graph, remedy).map_err(|error| {
        error.note(format!("that is the peak rate of all streams × {latency}, the longest link"))
    })
}

/// The mean rates over one run. They err on the high side.
fn mean_rates(instance: &Instance, settings: &Settings) -> TotalRates {
    let Instance { application: app, timeline, .. } = instance;
    let (warmup, duration) = (settings.warmup.0, settings.duration.0);
    let horizon = warmup + duration;
    let mut load: Vec<_> =
        app.vertices().map(|v| app.operator(v).map_or(0.0, |o| o.selectivity)).collect();
    for (vertex, source) in app.vertices().filter_map(|v| Some((v, app.source(v)?))) {
        let run = [-warmup, duration];
        let [from, until] = timeline.tenancy(vertex).map_or(run, |own| own.within(run));
        let mean = |trace: &Trace| trace.messages(from, until) / horizon;
        let steady = source.rate.0 * ((until - from) / horizon);
        load[vertex.index()] = source.trace.as_deref().map_or(steady, mean);
    }
    // A source's events, each a rate and a span, cannot add more than their highest rate does.
    let mut surges = vec![(0.0, 0.0_f64); load.len()];
    for event in timeline.events.iter().filter(|event| event.at.0 <= duration) {
        let span = event.lasts.map_or(f64::INFINITY, |lasts| lasts.0).min(duration - event.at.0);
        for action in &event.actions {
            match *action {
                Action::SetRate(vertex, Rate(rate)) => {
                    let (sum, peak) = surges[vertex.index()];
                    surges[vertex.index()] = (sum + rate * span / horizon, peak.max(rate));
                }
                Action::SetSelectivity(vertex, share) => {
                    load[vertex.index()] = load[vertex.index()].max(share)
                }
                _ => {}
            }
        }
    }
    load.iter_mut().zip(surges).for_each(|(load, (sum, peak))| *load += sum.min(peak));
    app.rates_under(&load)
}

/// How many messages would travel at once if every stream crossed the longest link at its peak
/// rate, and that link's latency.
fn messages_in_flight(instance: &Instance, settings: &Settings) -> (f64, Seconds) {
    let (app, topology) = (&instance.application, &instance.topology);
    let peak = |vertex| match app.source(vertex) {
        Some(source) => source.trace.as_ref().map_or(source.rate.0, |trace| {
            let steps = trace.steps.iter().take_while(|step| step.0.0 < settings.duration.0);
            steps.map(|step| step.1.0).fold(0.0, f64::max)
        }),
        None => app.operator(vertex).map_or(0.0, |operator| operator.selectivity),
    };
    let mut load: Vec<_> = app.vertices().map(peak).collect();
    let mut longest = topology.longest_latency().0;
    let events = instance.timeline.events.iter().filter(|e| e.at.0 <= settings.duration.0);
    for action in events.flat_map(|event| &event.actions) {
        match *action {
            Action::SetRate(vertex, Rate(value)) | Action::SetSelectivity(vertex, value) => {
                load[vertex.index()] = load[vertex.index()].max(value);
            }
            Action::SetLatency(_, latency) => longest = longest.max(latency.0),
            _ => {}
        }
    }
    let in_bursts = |vertex: VertexId| {
        let burst = app.source(vertex).and_then(|source| source.burst);
        load[vertex.index()].max(burst.map_or(0.0, |burst| burst.rate.0))
    };
    let Rate(rate) = app.rates_where(in_bursts, |stream| app.stream(stream).probability).on_streams;
    let whole_run = settings.warmup.0 + settings.duration.0 + settings.max_wait.0;
    (rate * longest.min(whole_run), Seconds(longest))
}
