//! The nodes worth trying for an operator, found without a look at every node.

use std::collections::BTreeSet;

use crate::estimate::NodeGroups;
use crate::model::{Instance, NodeId, VertexId};

pub struct Shortlist<'a> {
    instance: &'a Instance,
    groups: Vec<Members<'a>>,
    /// Each host's group, and its rank there.
    ranks: Vec<Option<(usize, usize)>>,
}

struct Members<'a> {
    nodes: &'a [NodeId],
    /// The ranks of those with an operator, a source or a sink. Nothing tells the others apart.
    used: BTreeSet<usize>,
    /// The lowest rank that is not among them.
    idle: usize,
}

impl<'a> Shortlist<'a> {
    pub fn new(instance: &'a Instance, groups: &'a NodeGroups) -> Self {
        let mut ranks = vec![None; instance.topology.nodes().len()];
        for (group, nodes) in groups.iter().enumerate() {
            nodes
                .iter()
                .zip(0..)
                .for_each(|(node, rank)| ranks[node.index()] = Some((group, rank)));
        }
        let groups = groups.iter().map(|nodes| Members { nodes, used: BTreeSet::new(), idle: 0 });
        let (app, mut list) =
            (&instance.application, Self { instance, groups: groups.collect(), ranks });
        app.vertices().filter_map(|v| app.pin(v)).for_each(|node| list.mark_used(node));
        list
    }

    pub fn mark_used(&mut self, node: NodeId) {
        let Some((group, rank)) = self.ranks[node.index()] else { return };
        let Members { used, idle, .. } = &mut self.groups[group];
        used.insert(rank);
        while used.contains(idle) {
            *idle += 1;
        }
    }

    /// How many nodes an operator without `on` is tried on now.
    pub fn count(&self) -> usize {
        self.groups.iter().map(|group| group.nodes.len().min(group.used.len() + 1)).sum()
    }

    /// Of each permitted group: the nodes in use, the one that the operator is `running` on, and
    /// the nearest of the rest.
    pub fn nodes(&self, operator: VertexId, running: Option<NodeId>) -> Vec<NodeId> {
        let running = running.and_then(|node| self.ranks[node.index()]);
        let (mut list, mut ranks) = (Vec::new(), Vec::new());
        for (group, Members { nodes, used, idle }) in self.groups.iter().enumerate() {
            if self.instance.permits(operator, nodes[0]) {
                let own =
                    running.filter(|at| at.0 == group && !used.contains(&at.1)).map(|at| at.1);
                let spare = (*idle..nodes.len()).find(|&r| Some(r) != own && !used.contains(&r));
                ranks.extend(used.iter().copied().chain(own).chain(spare));
                ranks.sort();
                list.extend(ranks.drain(..).map(|rank| nodes[rank]));
            }
        }
        list
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::estimate::Estimator;
    use crate::estimate::bound::tests::gathering;

    #[test]
    fn it_lists_what_a_look_at_every_node_finds() {
        let instance = gathering(60, 20, 3).build();
        let (app, hosts) = (&instance.application, instance.topology.hosts());
        let (groups, random) = (NodeGroups::new(&instance), &mut instance.seed.random());
        let (mut list, mut placed) =
            (Shortlist::new(&instance, &groups), Estimator::new(&instance));
        for &operator in app.operators() {
            for running in hosts.iter().copied().map(Some).chain([None]) {
                let special =
                    |n| running == Some(n) || app.vertices().any(|v| app.pin(v) == Some(n));
                let mut expected = Vec::new();
                for group in groups.iter() {
                    let plain = |node| !special(node) && NodeGroups::is_idle(&placed, node);
                    let spare = group.iter().find(|&&node| plain(node));
                    expected
                        .extend(group.iter().filter(|&n| !plain(*n) || Some(n) == spare).copied());
                }
                assert_eq!(list.nodes(operator, running), expected);
            }
            let node = *hosts.choose(random).unwrap();
            placed.place(operator, node);
            list.mark_used(node);
        }
    }
}
