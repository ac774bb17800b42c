//! The moves and rescalings among some actions, which make one reconfiguration.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::system::System;
use crate::model::{Action, NodeId, VertexId};

#[derive(Debug, Default)]
pub struct Plan {
    /// By the first replica of each operator, the nodes of all.
    pub scales: BTreeMap<VertexId, Vec<NodeId>>,
    /// Of the other operators.
    pub moves: IndexMap<VertexId, NodeId>,
}

impl Plan {
    /// A rescaling to the same number is moves, and a move in a rescaling is a part of that. What
    /// changes nothing is left out.
    pub fn of<'a>(system: &System, actions: impl Iterator<Item = &'a Action> + Clone) -> Self {
        let (graph, wiring) = (system.instance.application.logical(), &system.wiring);
        let first = |replica| VertexId::new(graph.slots(replica).start);
        let scales = actions.clone().filter_map(Action::as_scale);
        let mut plan = Self::default();
        plan.scales.extend(scales.map(|(operator, nodes)| (first(operator), nodes.into())));
        for (first, nodes) in
            plan.scales.extract_if(.., |&v, nodes| graph.siblings(v).len() == nodes.len())
        {
            plan.moves.extend(graph.siblings(first).map(VertexId::new).zip(nodes));
        }
        for (replica, to) in actions.filter_map(Action::as_move) {
            match plan.scales.get_mut(&first(replica)) {
                Some(nodes) => {
                    nodes.get_mut(graph.number(replica)).into_iter().for_each(|own| *own = to)
                }
                None => _ = plan.moves.insert(replica, to),
            }
        }
        plan.moves.retain(|&v, to| {
            wiring.placement.runs(v)
                && wiring.placement.node(v) != *to
                && !wiring.moving.contains_key(&v)
        });
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.scales.is_empty() && self.moves.is_empty()
    }

    /// By position in the graph as written, the replicas that run afterwards.
    pub fn counts(&self, system: &System) -> Vec<usize> {
        let graph = system.instance.application.logical();
        let mut counts = graph.counts();
        self.scales.iter().for_each(|(&first, nodes)| counts[graph.position(first)] = nodes.len());
        counts
    }

    /// Where a vertex is once this and all migrations have ended, if it runs then.
    pub fn destination(&self, system: &System, vertex: VertexId) -> Option<NodeId> {
        let (graph, placement) = (system.instance.application.logical(), &system.wiring.placement);
        match self.scales.get(&VertexId::new(graph.slots(vertex).start)) {
            Some(nodes) => nodes.get(graph.number(vertex)).copied(),
            None => {
                let target = self.moves.get(&vertex).or(system.wiring.moving.get(&vertex));
                placement.runs(vertex).then(|| target.copied().unwrap_or(placement.node(vertex)))
            }
        }
    }
}
