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
/// take them. It need not be feasible.
pub fn place_around(
    problem: &Problem<'_>,
    counts: &[usize],
    kept: impl Fn(VertexId) -> Option<NodeId>,
) -> Placement {
    let mut instance = problem.instance.with_counts(counts);
    instance.share_cores_of_replicas();
    let app = &instance.application;
    let mut hosts = Hosts::from_iter(app.operators().iter().filter_map(|&v| Some((v, kept(v)?))));
    if let Some(placer) = problem.first_placer.filter(|_| problem.instance.application.is_whole()) {
        follow_placer(placer, problem, &instance, &mut hosts);
    }
    let mut estimator = Estimator::for_feasibility(&instance);
    estimator.assign_all(hosts.iter().map(|(&operator, &node)| (operator, Some(node))));
    for &replica in app.operators().iter().filter(|v| !hosts.contains_key(v)) {
        estimator.assign_all([(replica, emptiest(&estimator, replica))].into_iter());
    }
    Placement::new(app, |operator| estimator.node(operator).unwrap_or(NodeId::new(0)))
}

/// A replica is there to bring a core. So one that the placer puts on a node whose cores are all
/// taken by replicas is placed again, among the nodes of that tier that have one free.
fn follow_placer(
    placer: FirstPlacer<'_>,
    problem: &Problem<'_>,
    whole: &Instance,
    hosts: &mut Hosts,
) {
    let (app, topology, mut asked) = (&whole.application, &whole.topology, whole.clone());
    while hosts.len() < app.operators().len() {
        hosts
            .iter()
            .for_each(|(&operator, &node)| asked.application.confine(operator, [node].into()));
        let new =
            Vec::from_iter(app.operators().iter().copied().filter(|v| !hosts.contains_key(v)));
        let is_usable = |answer: &Placement| {
            answer.fits(app)
                && new.iter().all(|&replica| whole.permits(replica, answer.node(replica)))
        };
        let Some(answer) = ask(placer, problem, &asked).filter(is_usable) else { return };
        let mut taken = BTreeMap::<NodeId, u32>::new();
        let replicas = hosts.iter().filter(|&(&operator, _)| app.max_replicas(operator) > 1);
        replicas.for_each(|(_, &node)| *taken.entry(node).or_default() += 1);
        for replica in new {
            let (node, tier) = (answer.node(replica), topology.node(answer.node(replica)).tier);
            let is_free =
                |id: &NodeId| taken.get(id).copied().unwrap_or(0) < topology.node(*id).cores;
            let peers = whole.candidates(replica).filter(|&id| topology.node(id).tier == tier);
            let free: Arc<[_]> = peers.filter(is_free).collect();
            // A placer may insist, as `fixed` does.
            if is_free(&node) || free.is_empty() || !asked.permits(replica, node) {
                *taken.entry(node).or_default() += 1;
                hosts.insert(replica, node);
            } else {
                asked.application.confine(replica, free);
            }
        }
    }
}

fn ask(
    FirstPlacer(placer): FirstPlacer<'_>,
    problem: &Problem<'_>,
    pinned: &Instance,
) -> Option<Placement> {
    let answers = LOADS.into_iter().map(|share| {
        let (instance, (current, load, first_placer)) =
            (&pinned.with_rates_times(share), Default::default());
        placer.place(&Problem { instance, current, load, first_placer, scales: false, ..*problem })
    });
    let mut final_answers =
        answers.filter(|answer| !matches!(answer, Err(PlaceError::Infeasible(_))));
    Some(final_answers.next()?.ok()?.placement)
}

/// The least busy node for each core, of those with the memory for it that its senders reach.
fn emptiest(estimator: &Estimator<'_>, replica: VertexId) -> Option<NodeId> {
    let instance @ Instance { application: app, topology, .. } = estimator.instance();
    let senders = || app.upstream(replica).filter_map(|sender| estimator.node(sender));
    let rank = |id: NodeId| {
        let node = topology.node(id);
        let is_full = !node.holds(Bytes(estimator.memory_used(id)) + app.footprint(replica));
        let is_cut_off = !senders().any(|sender| topology.joins(sender, id));
        (
            is_full,
            is_cut_off,
            estimator.node_load(id) / f64::from(node.cores),
            estimator.residents(id),
        )
    };
    let nodes = instance.candidates(replica).map(|id| (rank(id), id));
    Some(nodes.reduce(|best, next| if next.0 < best.0 { next } else { best })?.1)
}
