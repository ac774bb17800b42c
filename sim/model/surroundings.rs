//! The nodes around a node, nearest first, found only as far as they are asked for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashSet};

use super::{NodeId, Routing, Seconds, Topology};

/// Each node's neighbours over working links and radios, nearest first.
pub struct Surroundings {
    neighbours: Vec<Vec<(Seconds, NodeId)>>,
    routing: Routing,
}

impl Surroundings {
    /// Over the nodes that work, as routes go.
    pub fn new(topology: &Topology) -> Self {
        Self::among(topology, |node| topology.node(node).up)
    }

    /// A node that `counts` turns down is never reached, but can be started from.
    pub fn among(topology: &Topology, counts: impl Fn(NodeId) -> bool) -> Self {
        let mut neighbours = vec![Vec::new(); topology.nodes().len()];
        let links = topology.links().map(|id| topology.link(id));
        let wires = links.filter(|link| link.up && !link.is_radio()).map(|link| (link.ends, link));
        let radios = topology.radio_hops();
        let radios = radios.map(|(device, cell, hop)| ([device, cell], topology.link(hop.link())));
        for ([a, b], link) in wires.chain(radios) {
            for (from, to) in [(a, b), (b, a)] {
                neighbours[from.index()].extend(counts(to).then_some((link.latency, to)));
            }
        }
        for around in &mut neighbours {
            around.sort_by(|a: &(Seconds, NodeId), b| a.0.0.total_cmp(&b.0.0));
        }
        Self { neighbours, routing: topology.routing() }
    }

    pub fn neighbours(&self, node: NodeId) -> &[(Seconds, NodeId)] {
        &self.neighbours[node.index()]
    }

    /// `from` itself and then all that it reaches, each after the latency of the route to it.
    pub fn outward(&self, from: NodeId) -> impl Iterator<Item = (Seconds, NodeId)> + use<'_> {
        let (by_latency, by_hops) = match self.routing {
            Routing::LeastLatency => (Some(self.by_latency(from)), Vec::new()),
            Routing::FewestHops => (None, self.by_hops(from)),
        };
        [(Seconds(0.0), from)].into_iter().chain(by_latency.into_iter().flatten()).chain(by_hops)
    }

    /// A node that is more hops away may be nearer, so all are found before any is given.
    fn by_hops(&self, from: NodeId) -> Vec<(Seconds, NodeId)> {
        let (mut found, mut reached) = (Vec::new(), HashSet::from([from]));
        let mut ring = BTreeMap::from([(from, 0.0)]);
        while !ring.is_empty() {
            for (node, so_far) in std::mem::take(&mut ring) {
                for (more, to) in self.neighbours(node).iter().filter(|n| !reached.contains(&n.1)) {
                    let least = ring.entry(*to).or_insert(f64::INFINITY);
                    *least = least.min(so_far + more.0);
                }
            }
            reached.extend(ring.keys());
            found.extend(ring.iter().map(|(&node, &latency)| (Seconds(latency), node)));
        }
        found.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        found
    }

    /// This is Dijkstra's algorithm, with only the next link of each node in the queue, so that a
    /// gateway costs no time for the nodes that are not asked for.
    fn by_latency(&self, from: NodeId) -> impl Iterator<Item = (Seconds, NodeId)> + use<'_> {
        // The bits of a number that is not negative rise with it.
        let link = |node: NodeId, nth: usize, so_far: f64| {
            let &(more, to) = self.neighbours(node).get(nth)?;
            Some(Reverse(((so_far + more.0).to_bits(), to, node, nth, so_far.to_bits())))
        };
        let mut open = BinaryHeap::from_iter(link(from, 0, 0.0));
        let mut reached = HashSet::from([from]);
        std::iter::from_fn(move || {
            while let Some(Reverse((latency, to, node, nth, so_far))) = open.pop() {
                open.extend(link(node, nth + 1, f64::from_bits(so_far)));
                if reached.insert(to) {
                    open.extend(link(to, 0, f64::from_bits(latency)));
                    return Some((Seconds(f64::from_bits(latency)), to));
                }
            }
            None
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::samples::random_instance;

    #[test]
    fn the_walk_outward_agrees_with_the_routes() {
        for seed in 0..120 {
            let topology = random_instance(seed, 1, 12).topology.changed(|nodes, links| {
                nodes[1 + seed as usize % 11].up = seed % 3 > 0;
                links[seed as usize % 11].up = seed % 2 > 0;
            });
            let topology = topology.routed_by(Routing::ALL[seed as usize / 60]);
            let from = NodeId::new(0);
            let walk = Vec::from_iter(Surroundings::new(&topology).outward(from));
            assert!(walk.is_sorted_by(|a, b| a.0 <= b.0), "{seed}");
            assert_eq!(walk.len(), topology.nodes().filter(|&to| topology.joins(from, to)).count());
            for (latency, to) in walk {
                assert!(
                    (latency.0 - topology.latency(from, to).unwrap().0).abs() < 1e-12,
                    "{seed}"
                );
            }
        }
    }
}
