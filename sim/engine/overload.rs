//! Notes when the load in force asks an operator, chain, node, link or stream for more than it has.
//!
//! It goes by rates and mean service times, so chance cannot raise or hide an overload.

use std::collections::BTreeMap;

use super::Overloads;
use super::network::StationKind;
use super::system::System;
use crate::estimate::queueing::FULL;
use crate::estimate::{one_hot_key, overloaded_chain, short_of_credits};
use crate::model::{
    Bandwidth, Flink, NodeId, Rate, Scheduling, Seconds, StreamId, TotalRates, VertexId,
};

#[derive(Clone, Copy)]
enum Overloaded {
    Station(usize),
    Node(NodeId),
    /// By its first vertex: a chain, or an operator that waits.
    Thread(VertexId),
    /// A stream, and the most that its credits let through.
    Credits(StreamId, Bandwidth),
}

impl Overloads {
    /// Follows every change to the load or the wiring.
    pub(super) fn look(&mut self, system: &System) {
        let now = system.network.recorder.clock(system.now);
        let found = worst(system).map(|(load, overloaded)| describe(system, overloaded, load));
        if self.lasting.is_some() {
            // What is put right at the instant that it arises does no harm.
            let spell = self.spells.pop().filter(|spell| spell.start < now);
            self.spells.extend(spell.map(|spell| spell.start..now));
            self.first.take_if(|_| self.spells.is_empty());
        }
        if let Some(what) = &found {
            let start =
                self.spells.pop_if(|spell| spell.end == now).map_or(now, |spell| spell.start);
            self.spells.push(start..Seconds(f64::INFINITY));
            self.first.get_or_insert_with(|| {
                if now.0 > 0.0 { format!("at {now}, {what}") } else { what.clone() }
            });
        }
        self.lasting = found;
    }
}

/// What is asked for the largest multiple of its capacity, if that is too much.
fn worst(system: &System) -> Option<(f64, Overloaded)> {
    let System { instance, network, wiring, .. } = system;
    let flows = wiring.open_flows(network);
    let loads = wiring.loads(network, &flows);
    let nodes = wiring.node_loads(&loads);
    let cores = |node| f64::from(instance.topology.node(node).cores);
    let nodes = nodes.into_iter().map(|(node, load)| (load / cores(node), Overloaded::Node(node)));
    let stations = loads.iter().enumerate().map(|(at, &load)| (load, Overloaded::Station(at)));
    let threads = thread_loads(system, &flows, &loads).into_iter();
    let threads = threads.map(|(first, load)| (load, Overloaded::Thread(first)));
    let credits = wiring.open_streams().filter_map(|(stream, route, size)| {
        network.tasks.streams.get(stream.index())?.buffers()?;
        let limit = instance.runtime.flink()?.credit_limit(system.topology(), route);
        let bits = 8.0 * Flink::packed(size).0 * flows.carried[stream.index()];
        Some((bits / limit.0, Overloaded::Credits(stream, limit)))
    });
    let overloaded =
        stations.chain(nodes).chain(threads).chain(credits).filter(|&(load, _)| load >= FULL);
    // The clock rounds service times, which must not put a node ahead of its only operator.
    overloaded.reduce(|worst, next| if next.0 * FULL > worst.0 { next } else { worst })
}

/// By vertex, the first of its chain; empty in a run without tasks.
fn threads(System { instance, network, .. }: &System) -> Vec<VertexId> {
    let (app, tasks) = (&instance.application, &network.tasks.vertices);
    let mut firsts = Vec::from_iter(app.vertices().take(tasks.len()));
    for vertex in app.order().iter().map(|vertex| vertex.index()) {
        if let Some(caller) = tasks.get(vertex).and_then(|task| task.caller) {
            firsts[vertex] = firsts[caller];
        }
    }
    firsts
}

/// The share of its time that each thread would need for its operators' services and waits.
fn thread_loads(system: &System, flows: &TotalRates, loads: &[f64]) -> BTreeMap<VertexId, f64> {
    let (app, mut sums) = (&system.instance.application, BTreeMap::new());
    for (vertex, first) in app.vertices().zip(threads(system)) {
        let waits =
            app.operator(vertex).map_or(0.0, |own| own.wait.0 * flows.arriving[vertex.index()]);
        *sums.entry(first).or_default() += loads[vertex.index()] + waits;
    }
    sums
}

fn describe(system: &System, overloaded: Overloaded, load: f64) -> String {
    let (app, topology) = (&system.instance.application, system.topology());
    match overloaded {
        Overloaded::Node(id) => {
            let node = topology.node(id);
            let needed = load * f64::from(node.cores);
            let unreal = match node.scheduling {
                Scheduling::Dedicated if !system.wiring.crowded(topology).contains(&id) => {
                    " (latency shows that only under scheduling = \"shared\")"
                }
                _ => "",
            };
            format!("node {} needs {needed:.2} cores of {}{unreal}", node.name, node.cores)
        }
        Overloaded::Thread(first) => {
            let members = app.vertices().zip(threads(system)).filter(|&(_, own)| own == first);
            let operators = members.filter(|&(vertex, _)| app.operator(vertex).is_some());
            let names = Vec::from_iter(operators.map(|(vertex, _)| app.name(vertex)));
            let node = &topology.node(system.wiring.placement.node(first)).name;
            if let [name] = names[..] {
                return format!(
                    "operator {name} on {node} needs {load:.2} replicas with its `wait`, and is one"
                );
            }
            overloaded_chain(names, node, load)
        }
        Overloaded::Credits(stream, limit) => {
            short_of_credits(&app.stream_name(stream), limit, load)
        }
        Overloaded::Station(index) => match system.network.stations[index].kind {
            StationKind::Link { hop, .. } => {
                let (name, bandwidth) = (topology.hop_name(hop), topology.bandwidth(hop));
                format!("link {name} needs {} of {bandwidth}", bandwidth * load)
            }
            _ => {
                let operator = VertexId::new(index);
                let node = topology.node(system.wiring.placement.node(operator));
                let each = app.operator(operator).map_or(0.0, |own| own.service_time(node).0);
                let (name, gets, serves) =
                    (app.name(operator), Rate(load / each), Rate(1.0 / each));
                let idle = if node.cores > 1 { " (`replicas` would use more cores)" } else { "" };
                let advice =
                    one_hot_key(app, operator).map_or(idle.into(), |why| format!(" ({why})"));
                format!(
                    "operator {name} on {} gets {gets} but can serve {serves}{advice}",
                    node.name
                )
            }
        },
    }
}
