//! Sources, operators, sinks and their streams.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use rand::RngExt;

use super::fields::Fields;
use super::graph::WrittenGraph;
use super::key_spaces::{self, KeySpaces};
use super::places::Places;
use super::topology::IndexedTopology;
use super::{combining, scaling};
use crate::input::Diagnostic;
use crate::input::keys::application::{OPERATOR, SINK, SOURCE};
use crate::input::keys::common::{RATE, SIZE};
use crate::input::limits::{MAX_PATHS, MAX_STREAMS};
use crate::model::{
    Application, Arrivals, Bytes, MAX_BURST, MAX_VERTICES, NodeId, Operator, Rate, Role, Seconds,
    Seed, Sink, Source, Stream, StreamSize, Vertex, VertexId, WhenFull, Work,
};
use crate::scenario::tree::at_most;
use crate::scenario::tree::{Data, TraceData, Value};

pub fn read(
    table: &Value,
    network: &IndexedTopology,
    draws: Seed,
) -> Result<Application, Diagnostic> {
    let graph = WrittenGraph::read(table, draws)?;
    let (mut places, mut keys) = (Places::new(network), KeySpaces::default());
    let depths = graph.depths();
    let deepest = (0..depths.len()).max_by_key(|&v| (depths[v], Reverse(graph.name(v))));
    let (mut vertices, mut splits, mut replicas) = (Vec::new(), Vec::new(), 0);
    for (index, (name, vertex)) in graph.vertices.iter().enumerate() {
        let defaults = table.get("defaults").and_then(|defaults| defaults.get(vertex.role));
        let fields =
            Fields::new(vertex.role, name, vertex.place, draws).from([vertex.table, defaults]);
        let role = match vertex.role {
            "source" => {
                let source = source(&fields, pin(&fields, None, &mut places)?)?;
                Role::Source(Source { keys: keys.read(&fields)?, ..source })
            }
            "sink" => {
                let on = table.get("deepest_sink_on").filter(|_| Some(index) == deepest);
                Role::Sink(fields.store(SINK, Sink::new(pin(&fields, on, &mut places)?))?)
            }
            _ => {
                let mut operator = operator(&fields, table, &mut places, draws)?;
                if !vertex.windowed && !vertex.table.is_some_and(|own| own.has("window")) {
                    operator.window = 1;
                }
                refuse_burst(&operator, operator.selectivity, vertex.place)?;
                scaling::check(&fields, &operator, &network.topology)?;
                operator.combining = combining::read(&fields, &operator, vertex.inputs)?;
                Role::Operator(operator)
            }
        };
        let read = Vertex { name: name.clone(), role };
        replicas += read.most_replicas() * read.copies();
        at_most(replicas as f64, MAX_VERTICES as f64, "vertices", vertex.place)?;
        vertices.push(read);
        splits.push(fields.word("routing") == "split");
    }
    let streams = streams(&graph, &vertices, &splits, draws)?;
    let application = Application::new(vertices, streams)
        .ok_or_else(|| table.error("the streams form a cycle"))?;
    refuse_lone_keys(&graph, table)?;
    refuse_keyless(&application, &graph, table)?;
    refuse_overflow(&application, table)?;
    Ok(application)
}

/// Some keys mean nothing without another. As a default, one is for the vertices that have that.
fn refuse_lone_keys(graph: &WrittenGraph<'_>, table: &Value) -> Result<(), Diagnostic> {
    for (role, key, needed, example) in
        [("source", "skew", "keys", "1000"), ("operator", "when_full", "queue", "10")]
    {
        let defaults = table.get("defaults").and_then(|defaults| defaults.get(role));
        if defaults.is_some_and(|defaults| defaults.has(needed)) {
            continue;
        }
        let own = graph.vertices.values().filter(|v| v.role == role).filter_map(|v| v.table);
        let unused = defaults.filter(|_| !own.clone().any(|table| table.has(needed)));
        let mut lacking = own.filter(|table| !table.has(needed)).chain(unused);
        if let Some(lone) = lacking.find_map(|table| table.get(key)) {
            return Err(lone
                .key_error(format!("`{key}` means nothing without `{needed}`"))
                .help(format!("add it, as in {needed} = {example}, or remove `{key}`")));
        }
    }
    Ok(())
}

fn refuse_keyless(
    app: &Application,
    graph: &WrittenGraph<'_>,
    table: &Value,
) -> Result<(), Diagnostic> {
    let Some((operator, source)) = key_spaces::lacking(app) else { return Ok(()) };
    let (operator, source) = (app.logical_name(operator), app.name(source));
    let own = graph.vertices.get(operator).and_then(|vertex| vertex.table?.get("partition"));
    let place = own.or_else(|| table.get("defaults")?.get("operator")?.get("partition"));
    Err(place
        .unwrap_or(table)
        .error(format!("`{operator}` is partitioned by key, but its source `{source}` has no keys"))
        .help(format!("add them to sources.{source}, as in keys = 1000")))
}

fn pin(
    fields: &Fields<'_>,
    on: Option<&Value>,
    places: &mut Places<'_>,
) -> Result<NodeId, Diagnostic> {
    let on = on.or(fields.get("on")).ok_or_else(|| fields.missing("on", "\"edge\""))?;
    let nodes = places.nodes(on)?;
    Ok(nodes[fields.seed("on").random().random_range(0..nodes.len())])
}

fn source(fields: &Fields<'_>, node: NodeId) -> Result<Source, Diagnostic> {
    let trace = fields.get("trace").and_then(|trace| match &trace.data {
        Data::Trace(TraceData::Rates(trace), _) => Some(trace.clone()),
        _ => None,
    });
    let rate = match (&trace, fields.number("rate")) {
        (Some(trace), None) => {
            trace.steps.iter().map(|step| step.1.0).find(|&rate| rate > 0.0).unwrap_or(0.0)
        }
        _ => fields.need("rate", "\"100/s\"")?,
    };
    let arrivals = match (fields.word("arrivals"), fields.get("jitter")) {
        ("periodic", _) => Arrivals::Periodic { jitter: fields.number("jitter").unwrap_or(0.0) },
        ("", Some(jitter)) => {
            let error =
                jitter.key_error("`jitter` is for periodic sources, and this one is Poisson");
            return Err(error.help("add arrivals = \"periodic\""));
        }
        _ => Arrivals::Poisson,
    };
    if let Some(burst) = fields.get("burst").filter(|_| arrivals != Arrivals::Poisson) {
        let error = burst.key_error("`burst` is for Poisson sources, and this one is periodic");
        return Err(error.help("remove `arrivals`, or give the changes of rate as a `trace`"));
    }
    let size = Bytes(fields.need("size", "\"1 kB\"")?);
    fields.store(SOURCE, Source { arrivals, trace, ..Source::new(node, Rate(rate), size) })
}

fn operator(
    fields: &Fields<'_>,
    application: &Value,
    places: &mut Places<'_>,
    draws: Seed,
) -> Result<Operator, Diagnostic> {
    let costs = [&["cpu", "time"][..], &["time_on"], &["wait"]];
    let Some(layer) = costs.into_iter().find_map(|keys| fields.layer_with(keys)) else {
        return Err(fields.missing("cpu", "8000").help("or give its time, as in time = \"10 ms\""));
    };
    let work = work(fields, layer, application, draws)?;
    let mut operator = fields.store(OPERATOR, Operator::new(Work::Instructions(0.0)))?;
    operator.allowed = fields.get("on").map(|on| places.nodes(on)).transpose()?;
    match (work, layer.get("time_on")) {
        (Some(work), _) => operator.work = work,
        (None, Some(time_on)) => confine_to_hardware(&mut operator, time_on, places)?,
        (None, None) => {}
    }
    if fields.word("when_full") == "drop" {
        operator.when_full = WhenFull::Drop;
    }
    let topology = &places.network.topology;
    let nodes = operator.allowed.as_deref().unwrap_or(topology.hosts());
    if !nodes.iter().any(|&node| topology.node(node).hosts_operators()) {
        let error = fields.get("on").unwrap_or(layer).error("no node here can host an operator");
        return Err(error.note("a node with operators = false hosts only sources and sinks"));
    }
    Ok(operator)
}

/// From the `cpu` or `time` of `layer`, if it has one.
fn work(
    fields: &Fields<'_>,
    layer: &Value,
    application: &Value,
    draws: Seed,
) -> Result<Option<Work>, Diagnostic> {
    match layer.get("time") {
        Some(time) if layer.has("cpu") => {
            Err(time.key_error("an operator has `cpu` or `time`, not both").help("remove one"))
        }
        Some(_) => {
            let time = fields.need("time", "\"10 ms\"")?;
            let whole =
                Fields::new("application", "", application, draws).from([Some(application)]);
            let profiled = whole.number("profiled_on").map(|speed| time * speed);
            Ok(Some(profiled.map_or(Work::Time(Seconds(time)), Work::Instructions)))
        }
        None => Ok(fields.number("cpu").map(Work::Instructions)),
    }
}

/// Keeps an operator that has only `time_on` to the nodes for which that gives a time.
fn confine_to_hardware(
    operator: &mut Operator,
    time_on: &Value,
    places: &mut Places<'_>,
) -> Result<(), Diagnostic> {
    let topology = &places.network.topology;
    let open = operator.allowed.as_deref().unwrap_or(topology.hosts());
    places.charge(open.len(), time_on)?;
    let timed = |node: &NodeId| operator.measured_time(topology.node(*node)).is_some();
    let nodes: Arc<[NodeId]> = open.iter().copied().filter(timed).collect();
    if nodes.is_empty() {
        let known = open.iter().filter_map(|&node| topology.node(node).hardware.as_deref());
        let wanted = operator.time_on.keys().next().map_or("", String::as_str);
        return Err(time_on
            .error("no node that this operator may use has such `hardware`")
            .suggest(wanted, known.collect::<BTreeSet<_>>())
            .help(
                "give a node that `hardware`, or the operator a `cpu` or `time` for other nodes",
            ));
    }
    let slowest = operator.time_on.values().map(|time| time.0).fold(0.0, f64::max);
    (operator.work, operator.allowed) = (Work::Time(Seconds(slowest)), Some(nodes));
    Ok(())
}

pub fn refuse_burst(
    operator: &Operator,
    selectivity: f64,
    place: &Value,
) -> Result<(), Diagnostic> {
    let burst = operator.burst(selectivity);
    at_most(burst, MAX_BURST, "messages at once, `window` times `selectivity`,", place)
}

fn streams(
    graph: &WrittenGraph<'_>,
    vertices: &[Vertex],
    splits: &[bool],
    draws: Seed,
) -> Result<Vec<Stream>, Diagnostic> {
    let mut chances = vec![(0.0, 0); graph.streams.len()];
    let mut sizes = vec![StreamSize::Ratio(1.0); graph.streams.len()];
    for ((name, vertex), &split) in graph.vertices.iter().zip(splits) {
        let mut given = Vec::new();
        for &stream in &vertex.outputs {
            let edge = &graph.streams[stream];
            let name = format!("{name}->{}", graph.name(edge.to));
            let fields = Fields::new("stream", &name, edge.place, draws).from([Some(edge.place)]);
            given.push(fields.number("probability"));
            sizes[stream] = stream_size(&fields)?;
        }
        let (sum, open) =
            (given.iter().flatten().sum::<f64>(), given.iter().filter(|p| p.is_none()).count());
        // Thirds can only be written roughly.
        if split && (sum > 1.001 || open == 0 && sum < 0.999 - 1e-9) {
            let sum = crate::input::quantity::tidy(sum);
            return Err(vertex
                .place
                .key_error(format!(
                    "`{name}` splits, but the probabilities of its streams sum to {sum}"
                ))
                .help("make them sum to 1; streams without one share what is left"));
        }
        let total = if split && (open == 0 || sum > 1.0) { sum } else { 1.0 };
        let rest = if split { (1.0 - sum).max(0.0) / open as f64 } else { 1.0 };
        for ((&stream, given), choice) in vertex.outputs.iter().zip(given).zip(0..) {
            chances[stream] = (given.map_or(rest, |p| p / total), if split { 0 } else { choice });
        }
    }
    let (mut streams, mut between_replicas) = (Vec::new(), 0);
    for ((edge, (probability, choice)), size) in graph.streams.iter().zip(chances).zip(sizes) {
        let (from, to) = (&vertices[edge.from], &vertices[edge.to]);
        between_replicas += from.most_replicas() * to.most_replicas() * to.copies();
        at_most(between_replicas as f64, MAX_STREAMS as f64, "streams", edge.place)?;
        let [from, to] = [edge.from, edge.to].map(VertexId::new);
        streams.push(Stream { size, ..Stream::new(from, to, probability, choice) });
    }
    Ok(streams)
}

fn stream_size(fields: &Fields<'_>) -> Result<StreamSize, Diagnostic> {
    match (fields.number("size"), fields.get("size_ratio")) {
        (Some(_), Some(ratio)) => {
            Err(ratio.key_error("a stream has `size` or `size_ratio`, not both").help("remove one"))
        }
        (Some(size), None) => Ok(StreamSize::Own(Bytes(size))),
        (None, _) => Ok(StreamSize::Ratio(fields.number("size_ratio").unwrap_or(1.0))),
    }
}

/// Selectivities, size ratios and forks multiply along a path.
fn refuse_overflow(app: &Application, table: &Value) -> Result<(), Diagnostic> {
    at_most(app.path_count(), MAX_PATHS, "paths from sources to sinks", table).map_err(
        |error| error.help("each fork that joins again multiplies them; use fewer in a row"),
    )?;
    let peak = |vertex| match app.source(vertex) {
        Some(source) => source.rate.0.max(source.burst.map_or(0.0, |burst| burst.rate.0)),
        None => app.load(vertex),
    };
    let in_bursts = app.rates_where(peak, |stream| app.stream(stream).probability).arriving;
    for &vertex in app.order() {
        let (flow, name) = (app.flow(vertex), app.name(vertex));
        let rate = flow.rate.0.max(in_bursts[vertex.index()]);
        let inputs = app.inputs(vertex).iter().map(|&stream| app.stream_flow(stream));
        let sizes = inputs.filter(|input| input.rate.0 > 0.0).map(|input| input.size.0);
        let size = sizes.fold(flow.size.0, f64::max);
        at_most(rate, RATE.max, &format!("messages a second into `{name}`"), table)
            .and_then(|()| {
                at_most(size, SIZE.max, &format!("bytes in a message to `{name}`"), table)
            })
            .map_err(|error| error.help("lower the selectivities and size ratios upstream"))?;
    }
    Ok(())
}
