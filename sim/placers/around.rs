//! Finds nodes for new replicas, around the operators that run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{FirstPlacer, PlaceError, Problem};
use crate::estimate::Estimator;
use crate::model::{Bytes, Instance, NodeId, Placement, VertexId};

/// An autoscaler may ask for too few replicas, which no placer would place. It is then asked under
/// these shares of the load.
const LOADS: [f64; 4] = [1.0, 0.7, 0.3, 0.01];

type Hosts = BTreeMap<VertexId, NodeId>;

/// A placement with these `counts` of replicas, in which each operator stays on the node that
/// `kept` gives it. The run's first placer places the others or, if it cannot, the emptiest nodes
/// take them. It may be overloaded.
pub fn place_around(
    problem: &Problem<'_>,
    counts: &[usize],
    kept: impl Fn(VertexId) -> Option<NodeId>,
) -> Result<Placement, PlaceError> {
    let mut instance = problem.instance.with_counts(counts);
    instance.share_cores_of_replicas();
    let operators = instance.application.operators().to_vec();
    let mut hosts = Hosts::from_iter(operators.iter().filter_map(|&v| Some((v, kept(v)?))));
    if let Some(placer) = problem.first_placer.filter(|_| problem.instance.application.is_whole()) {
        follow_placer(placer, problem, instance.clone(), &mut hosts);
    }
    let mut estimator = Estimator::for_feasibility(&instance);
    estimator.assign_all(hosts.iter().map(|(&operator, &node)| (operator, Some(node))));
    for &replica in operators.iter().filter(|v| !hosts.contains_key(v)) {
        estimator.place(replica, emptiest(&estimator, replica)?);
    }
    let overfull = operators
        .iter()
        .filter_map(|&v| estimator.node(v))
        .find(|&node| !instance.topology.node(node).holds(Bytes(estimator.memory_used(node))));
    match overfull.map(|node| &instance.topology.node(node).name) {
        None => estimator.placement().ok_or(PlaceError::Failed("a replica has no node".into())),
        Some(node) => {
            Err(PlaceError::Infeasible(format!("{node} lacks the memory for the replicas")))
        }
    }
}

/// A replica is there to bring a core. So one that the placer puts on a node whose cores are all
/// taken by replicas is placed again, among the nodes of that tier that have one free.
fn follow_placer(
    FirstPlacer(placer): FirstPlacer<'_>,
    problem: &Problem<'_>,
    mut instance: Instance,
    hosts: &mut Hosts,
) {
    let (whole, mut settle_for_it) = (instance.clone(), false);
    let (app, topology) = (&whole.application, &whole.topology);
    while hosts.len() < app.operators().len() {
        hosts
            .iter()
            .for_each(|(&operator, &node)| instance.application.confine(operator, [node].into()));
        let answer = LOADS.into_iter().find_map(|share| {
            let instance = &instance.with_rates_times(share);
            let asked = Problem { instance, current: None, scales: false, load: None, ..*problem };
            let placement = placer.place(&asked).ok()?.placement;
            let mut new = app.operators().iter().filter(|v| !hosts.contains_key(v));
            let is_allowed = new.all(|&replica| whole.permits(replica, placement.node(replica)));
            (placement.fits(app) && is_allowed).then_some(placement)
        });
        let Some(answer) = answer else { return };
        let mut taken = BTreeMap::<NodeId, u32>::new();
        let replicas = hosts.iter().filter(|&(&operator, _)| app.max_replicas(operator) > 1);
        replicas.for_each(|(_, &node)| *taken.entry(node).or_default() += 1);
        let (before, new) = (
            hosts.len(),
            Vec::from_iter(app.operators().iter().filter(|v| !hosts.contains_key(v))),
        );
        for &replica in new {
            let node = answer.node(replica);
            let is_free =
                |id: &NodeId| taken.get(id).copied().unwrap_or(0) < topology.node(*id).cores;
            let peers = whole
                .candidates(replica)
                .filter(|&id| topology.node(id).tier == topology.node(node).tier);
            let free: Arc<[_]> = peers.filter(is_free).collect();
            if is_free(&node) || free.is_empty() || settle_for_it {
                *taken.entry(node).or_default() += 1;
                hosts.insert(replica, node);
            } else {
                instance.application.confine(replica, free);
            }
        }
        // A placer may take no notice, as `fixed` does.
        settle_for_it = hosts.len() == before;
    }
}

/// Of the nodes with the memory for it that its senders reach: the least busy for each core.
fn emptiest(estimator: &Estimator<'_>, replica: VertexId) -> Result<NodeId, PlaceError> {
    let instance @ Instance { application: app, topology, .. } = estimator.instance();
    let senders = || app.upstream(replica).filter_map(|sender| estimator.node(sender));
    let has_room = |&id: &NodeId| {
        topology.node(id).holds(Bytes(estimator.memory_used(id)) + app.footprint(replica))
    };
    let rank = |id: NodeId| {
        let cores = f64::from(topology.node(id).cores);
        let is_cut_off = !senders().any(|sender| topology.joins(sender, id));
        (is_cut_off, estimator.node_load(id) / cores, estimator.residents(id))
    };
    let nodes = instance.candidates(replica).filter(has_room).map(|id| (rank(id), id));
    let best = nodes.reduce(|best, next| if next.0 < best.0 { next } else { best });
    let why = || format!("no working node has the memory for replica {}", app.name(replica));
    best.map(|(_, node)| node).ok_or_else(|| PlaceError::Infeasible(why()))
}
