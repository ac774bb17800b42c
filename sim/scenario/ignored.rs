//! Finds what a scenario says but no run will count, which its author is unlikely to have meant.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::wording::some_of;
use crate::model::{Action, Combining, Element, Instance, Join, Partition, Rate, Sink, WhenFull};

/// Warnings, each with its remedy.
pub fn parts(instance: &Instance) -> impl Iterator<Item = String> + use<> {
    let finders = [
        upkeep,
        parallel_link,
        hardware,
        on_time,
        energy,
        sink_weights,
        blocking_queue,
        keys,
        uneven_join,
    ];
    finders.map(|find| find(instance)).into_iter().flatten()
}

fn upkeep(Instance { topology, .. }: &Instance) -> Option<String> {
    let never_on = topology.nodes().map(|id| topology.node(id)).filter(|node| {
        !(node.hosts_operators() || node.always_on) && node.idle_power.0 + node.usd_per_month > 0.0
    });
    let names =
        Some(Vec::from_iter(never_on.map(|node| &node.name))).filter(|all| !all.is_empty())?;
    Some(format!(
        "the `idle_power` and `usd_per_month` of {} never count, since a node is on only while it \
         hosts an operator; add `always_on = true` to count them",
        some_of(names.into_iter(), 4)
    ))
}

/// Of two links between the same nodes, routes take one in both directions.
fn parallel_link(Instance { topology, timeline, .. }: &Instance) -> Option<String> {
    let actions = timeline.events.iter().flat_map(|event| &event.actions);
    let rerouting = actions.filter_map(|action| match *action {
        Action::SetLatency(link, _) => Some(Element::Link(link)),
        _ => None,
    });
    let changing: BTreeSet<_> = rerouting.chain(timeline.failing()).collect();
    let mut seen = BTreeMap::new();
    // One of a pair may be the other's stand-in.
    topology.links().filter(|&id| !changing.contains(&Element::Link(id))).find_map(|id| {
        let [a, b] = topology.link(id).ends;
        let other = seen.insert((a.min(b), a.max(b)), id)?;
        let [first, second] = [other, id].map(|id| &topology.link(id).name);
        let [a, b] = [a, b].map(|end| &topology.node(end).name);
        Some(format!(
            "links `{first}` and `{second}` both join {a} and {b}, and each is full duplex, so one \
             carries both directions and no route uses the other; for a link that is faster one way, \
             write one link with `bandwidth` and `bandwidth_back`"
        ))
    })
}

fn hardware(Instance { application: app, topology, .. }: &Instance) -> Option<String> {
    let operators = || app.operators().iter().filter_map(|&v| Some((v, app.operator(v)?)));
    operators().find(|(_, operator)| !operator.time_on.is_empty())?;
    let known = topology.hosts().iter().filter_map(|&id| topology.node(id).hardware.as_ref());
    let known: BTreeSet<_> = known.collect();
    let (vertex, name) = operators().find_map(|(vertex, operator)| {
        Some((vertex, operator.time_on.keys().find(|name| !known.contains(name))?))
    })?;
    let remedy = match known.len() {
        0 => "give a node that `hardware`".into(),
        _ => format!("the nodes have {}", some_of(known.into_iter(), 6)),
    };
    let operator = app.logical_name(vertex);
    Some(format!("`time_on` of {operator} names `{name}`, which is no node's `hardware`; {remedy}"))
}

fn on_time(Instance { application: app, .. }: &Instance) -> Option<String> {
    let sinks = || app.sinks().filter_map(|vertex| Some((vertex, app.sink(vertex)?)));
    // Beside a sink with a deadline, it may be a default that is meant for that one.
    sinks().all(|(_, sink)| sink.deadline.is_none()).then_some(())?;
    let (vertex, _) = sinks().find(|(_, sink)| sink.on_time != Sink::new(sink.node).on_time)?;
    let name = app.name(vertex);
    Some(format!(
        "sink {name} has `on_time` but no `deadline`; add one, as in deadline = \"300 ms\""
    ))
}

fn energy(Instance { objective, topology, .. }: &Instance) -> Option<String> {
    (objective.energy > 0.0 && !topology.draws_power()).then(|| {
        "`objective.energy` has a weight, but no node or link draws power; give nodes `idle_power` \
         and `busy_power`, or links `energy_per_byte`"
            .into()
    })
}

fn sink_weights(Instance { application: app, objective, .. }: &Instance) -> Option<String> {
    let weightless =
        app.sinks().filter_map(|vertex| app.sink(vertex)).all(|sink| sink.weight == 0.0);
    (objective.latency > 0.0 && weightless).then(|| {
        "every sink has `weight = 0`, so latency does not count in the objective; give one a weight".into()
    })
}

fn blocking_queue(Instance { application: app, runtime, .. }: &Instance) -> Option<String> {
    runtime.flink()?;
    let name = app.logical_name(app.first_queue_that(WhenFull::Block)?);
    Some(format!(
        "the `queue` of {name} has no effect under `flink`, whose buffers hold the sender back; \
         set `runtime.buffer`, or add `when_full = \"drop\"` to shed load"
    ))
}

fn keys(Instance { application: app, .. }: &Instance) -> Option<String> {
    let mut is_read = vec![false; app.vertices().len()];
    for &vertex in app.order().iter().rev() {
        is_read[vertex.index()] = app.downstream(vertex).any(|next| is_read[next.index()])
            || app.operator(vertex).is_some_and(|operator| operator.partition == Partition::Key);
    }
    let has_keys = |vertex| app.source(vertex).is_some_and(|source| source.keys.is_some());
    let name = app.name(app.sources().find(|&v| has_keys(v) && !is_read[v.index()])?);
    Some(format!(
        "the `keys` of {name} have no effect, since nothing that it feeds is partitioned by them; \
         give an operator `partition = \"key\"`"
    ))
}

/// The surplus of one input is never paired, so it waits ever longer or is dropped.
fn uneven_join(instance: &Instance) -> Option<String> {
    // Events and traces may even the rates out.
    let app = Some(&instance.application).filter(|_| !instance.is_dynamic())?;
    app.operators().iter().find_map(|&vertex| {
        app.operator(vertex)?.combining.filter(|&own| own == Combining::Join(Join::All))?;
        let rates = app
            .written_inputs(vertex)
            .map(|input| input.iter().map(|&stream| app.stream_flow(stream).rate.0).sum::<f64>());
        let (least, most) =
            rates.fold((f64::MAX, 0.0), |(least, most), r| (r.min(least), r.max(most)));
        (most > 1.01 * least).then(|| {
            format!(
                "{} joins \"all\" its parts, but gets {} on one input and {} on another, so the \
                 surplus piles up and latency grows; give parts a time limit, as in \
                 `join = {{ within = \"1 s\" }}`",
                app.name(vertex),
                Rate(most),
                Rate(least)
            )
        })
    })
}
