//! Splits an application into small parts, and finds the hosts near each.

use std::collections::{BTreeMap, BTreeSet};

use crate::estimate::Proximity;
use crate::estimate::weights::working_sinks;
use crate::model::{Application, Instance, NodeId, VertexId};

/// The most operators of a part, and the most hosts that are near it by latency.
const MAX_OPERATORS: usize = 16;
const MAX_NEAR: usize = 16;

/// What counts as a fleet. Tests lower these to where brute force can follow.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub parts: usize,
    /// An operator with streams to or from this many others is a hub.
    pub hub: usize,
    pub parts_per_hub: usize,
    /// How many hosts of each type a node knows, and how many an `on` may name for all to be near.
    pub depth: usize,
}

impl Thresholds {
    pub const USUAL: Self = Self { parts: 16, hub: 12, parts_per_hub: 8, depth: 8 };
}

/// Parts that share a hub, or those without one. A part with streams to several hubs belongs to
/// one of them, and the floor leaves out its streams to the others.
pub struct HubParts {
    pub hub: Option<VertexId>,
    pub parts: Vec<FleetPart>,
}

/// Operators that streams connect without passing a hub.
#[derive(Default)]
pub struct FleetPart {
    /// In deployment order.
    pub operators: Vec<VertexId>,
    /// The hosts that are tried one by one.
    pub near: Vec<NodeId>,
    /// By operator, a bit for each type of machine that it may use elsewhere.
    pub far_types: Vec<u32>,
    /// The sinks with a deadline that only this part feeds.
    pub timed: Vec<VertexId>,
    /// The vertices that only this part's sources feed, and those sources, each after its senders.
    pub own: Vec<VertexId>,
    /// `None` if no other part has its shape.
    pub shape: Option<PartShape>,
}

impl FleetPart {
    /// The near hosts and `more`, in rising order.
    pub fn hosts(&self, more: &[NodeId]) -> Vec<NodeId> {
        let mut hosts = [&self.near[..], more].concat();
        hosts.sort_unstable();
        hosts.dedup();
        hosts
    }
}

/// A part's graph, with all its numbers and without its names.
pub struct PartShape {
    /// The same for all parts of this shape.
    pub number: usize,
    /// The vertices beside its operators whose nodes matter to it, in the same order for all of those.
    pub others: Vec<VertexId>,
}

/// Where one of its operators goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    Host(NodeId),
    /// Any host of this type that is not near.
    Far(usize),
}

impl Spot {
    pub fn host(self) -> Option<NodeId> {
        if let Self::Host(host) = self { Some(host) } else { None }
    }
}

/// `None` unless there are many parts, all small.
pub fn split(app: &Application, thresholds: Thresholds) -> Option<Vec<HubParts>> {
    (app.operators().len() >= thresholds.parts).then_some(())?;
    let around = |v| app.upstream(v).chain(app.downstream(v)).filter(|&v| app.pin(v).is_none());
    let hubs = app.operators().iter().filter(|&&v| around(v).count() >= thresholds.hub);
    let hubs: BTreeSet<_> = hubs.copied().collect();
    let (mut part_of, mut parts) = (vec![None; app.vertices().len()], Vec::new());
    for &operator in app.operators().iter().filter(|v| !hubs.contains(v)) {
        if part_of[operator.index()].is_none() {
            let (mut open, mut hub) = (vec![operator], None);
            while let Some(next) = open.pop() {
                if hubs.contains(&next) {
                    hub = hub.or(Some(next));
                } else if part_of[next.index()].replace(parts.len()).is_none() {
                    open.extend(around(next));
                }
            }
            parts.push((hub, FleetPart::default()));
        }
        parts[part_of[operator.index()]?].1.operators.push(operator);
    }
    let are_small = parts.iter().all(|(_, part)| part.operators.len() <= MAX_OPERATORS);
    let are_many = parts.len() >= thresholds.parts.max(thresholds.parts_per_hub * hubs.len());
    (are_small && are_many).then_some(())?;

    let mut owner = vec![None; part_of.len()];
    for &vertex in app.order().iter().filter(|v| !hubs.contains(v)) {
        let is_source = |&v: &VertexId| app.source(v).is_some();
        let mut senders = app.upstream(vertex).filter(|v| !is_source(v)).map(|v| owner[v.index()]);
        let own = part_of[vertex.index()].or_else(|| senders.next().flatten());
        if let Some(own) = own.filter(|&own| senders.all(|sender| sender == Some(own))) {
            owner[vertex.index()] = Some(own);
            parts[own].1.own.extend(app.upstream(vertex).filter(is_source).chain([vertex]));
        }
    }
    let mut by_hub: BTreeMap<_, _> = hubs.into_iter().map(|hub| (Some(hub), Vec::new())).collect();
    parts.into_iter().for_each(|(hub, part)| by_hub.entry(hub).or_default().push(part));
    Some(by_hub.into_iter().map(|(hub, parts)| HubParts { hub, parts }).collect())
}

/// Fills in what depends on the network.
pub fn locate(
    instance: &Instance,
    proximity: &Proximity,
    thresholds: Thresholds,
    by_hub: &mut [HubParts],
) {
    let timed = working_sinks(instance).filter(|(_, sink)| sink.deadline.is_some());
    let timed: BTreeSet<_> = timed.map(|(vertex, _)| vertex).collect();
    let mut types_by_limit = BTreeMap::new();
    for part in by_hub.iter_mut().flat_map(|own| &mut own.parts) {
        part.timed = part.own.iter().copied().filter(|vertex| timed.contains(vertex)).collect();
        part.near = nearest_hosts(instance, proximity, &part.operators);
        for &operator in &part.operators {
            let hosts = instance.candidates(operator);
            let is_narrow = hosts.clone().nth(thresholds.depth).is_none();
            let types = || hosts.clone().fold(0, |all, host| all | 1 << proximity.type_of(host));
            let types =
                *types_by_limit.entry(instance.candidates_key(operator)).or_insert_with(types);
            part.far_types.push(if is_narrow { 0 } else { types });
            if is_narrow {
                part.near.extend(hosts);
            }
        }
        part.near.sort_unstable();
        part.near.dedup();
    }
}

/// Of each type and from each source and sink: the hosts that are nearer than the mass of them, and
/// at least one for each operator.
fn nearest_hosts(
    instance: &Instance,
    proximity: &Proximity,
    operators: &[VertexId],
) -> Vec<NodeId> {
    let app = &instance.application;
    let around = operators.iter().flat_map(|&v| app.upstream(v).chain(app.downstream(v)));
    let pins: BTreeSet<_> = around.filter_map(|vertex| app.pin(vertex)).collect();
    let mut hosts = Vec::new();
    for machine in &proximity.types {
        for &pin in &pins {
            let nearest = machine.nearest(pin).iter().enumerate();
            let near =
                nearest.filter(|(at, near)| *at < operators.len() || near.0 < machine.beyond(pin));
            hosts.extend(near.map(|(at, &(latency, host))| (at, latency, host)));
        }
    }
    hosts.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut seen = BTreeSet::new();
    let hosts = hosts.into_iter().map(|(.., host)| host);
    hosts.filter(|&host| seen.insert(host)).take(MAX_NEAR).collect()
}
