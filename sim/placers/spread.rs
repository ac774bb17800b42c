//! Spreads the `nearest` replicas that devices send to over the cells.
//!
//! The estimate knows only where devices are now, so a placer sees no use in a replica anywhere else.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Autoscaler, PlaceError, Placer, Problem, Proposal, Slowness};
use crate::estimate::{Estimate, Estimator};
use crate::model::{Bytes, Instance, NodeId, Placement, Time, VertexId};

/// A built-in placer, whose answer is spread where that keeps it feasible.
pub struct Spreading(pub Arc<dyn Placer>);

impl Placer for Spreading {
    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let mut proposal = self.0.place(problem)?;
        if problem.instance.has_nearest()
            && !problem.instance.topology.coverage().devices.is_empty()
        {
            let instance = problem.instance.scaled_for(&proposal.placement);
            let placement = spread(&instance, &proposal.placement);
            if placement != proposal.placement && Estimate::of(&instance, &placement).is_ok() {
                proposal = Proposal { placement, explanations: Vec::new(), ..proposal };
            }
        }
        Ok(proposal)
    }

    fn suits(&self, instance: &Instance) -> Result<(), String> {
        self.0.suits(instance)
    }

    fn slowness(&self, problem: &Problem<'_>) -> Option<Slowness> {
        self.0.slowness(problem)
    }

    fn autoscaler(&self) -> Option<Box<dyn Autoscaler>> {
        self.0.autoscaler()
    }
}

fn spread(instance: &Instance, given: &Placement) -> Placement {
    let Instance { application: app, topology, .. } = instance;
    let (mut placement, mut used) = (given.clone(), Estimator::for_feasibility(instance));
    used.assign_all(app.operators().iter().map(|&own| (own, Some(given.node(own)))));
    let is_device = |node| topology.cell_of(node).is_some();
    let is_wanted = |&first: &VertexId| {
        app.goes_to_nearest(first)
            && app.logical().is_first(first)
            && app.upstream(first).any(|sender| is_device(given.node(sender)))
    };
    for first in app.operators().iter().copied().filter(is_wanted) {
        let (mut busy, spare) = in_use(instance, given, first);
        let from_cells = |node| {
            let cells = topology.coverage().cells.iter();
            Vec::from_iter(cells.map(|cell| topology.remoteness(cell.node, node).0))
        };
        let hosts = instance.candidates(first).filter(|&node| !is_device(node));
        let hosts = Vec::from_iter(hosts.map(|node| (node, from_cells(node))));
        let mut least = from_cells(busy.pop_first().unwrap_or(given.node(first)));
        let serve = |least: &mut Vec<Time>, node| {
            least
                .iter_mut()
                .zip(from_cells(node))
                .for_each(|(least, own)| *least = own.min(*least));
        };
        busy.into_iter().for_each(|node| serve(&mut least, node));
        for replica in spare {
            let has_room = |&node: &NodeId| {
                let (host, memory) = (topology.node(node), Bytes(used.memory_used(node)));
                host.tier == topology.node(given.node(replica)).tier
                    && instance.permits(replica, node)
                    && host.holds(memory + app.footprint(replica))
            };
            let gain = |own: &[Time]| -> u128 {
                least.iter().zip(own).map(|(&least, &own)| u128::from((least - own).0)).sum()
            };
            let gains =
                hosts.iter().filter(|host| has_room(&host.0)).map(|(node, own)| (gain(own), *node));
            // Of equal ones, `max_by_key` takes the last.
            if let Some((1.., node)) = gains.rev().max_by_key(|&(gain, _)| gain) {
                placement.set(replica, node);
                used.place(replica, node);
            }
            serve(&mut least, placement.node(replica));
        }
    }
    placement
}

/// The nodes that senders use now, and the replicas beyond one on each of those.
fn in_use(
    instance: &Instance,
    given: &Placement,
    first: VertexId,
) -> (BTreeSet<NodeId>, Vec<VertexId>) {
    let Instance { application: app, topology, .. } = instance;
    let replicas = app.logical().siblings(first).map(VertexId::new);
    let nearest = |sender| {
        let nodes = replicas.clone().map(|replica| given.node(replica));
        nodes.min_by_key(|&node| topology.remoteness(given.node(sender), node))
    };
    let busy = BTreeSet::from_iter(app.upstream(first).filter_map(nearest));
    let mut unstaffed = busy.clone();
    (busy, replicas.filter(|&replica| !unstaffed.remove(&given.node(replica))).collect())
}
