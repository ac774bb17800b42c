//! A floor under the propagation on the streams of an operator that has thousands, for all nodes
//! at once.
//!
//! Most of a network hangs from the rest by single links. A stream crosses such a link exactly when
//! one of its ends lies below it, so sums over subtrees replace the routes. Cycles count as free.

use super::Estimator;
use crate::model::{NodeId, Topology, VertexId};

pub struct Subtrees {
    /// A node, its parent, and the latency between them. Children come before their parents.
    edges: Vec<(NodeId, NodeId, f64)>,
}

impl Subtrees {
    /// Takes leaves off until there are none.
    pub fn new(topology: &Topology) -> Self {
        // For each node, how many links it has left, and the exclusive or of their numbers.
        let mut left = vec![(0_usize, 0); topology.nodes().len()];
        let links: Vec<_> = topology.links().map(|id| topology.link(id)).collect();
        for (number, link) in links.iter().enumerate().filter(|(_, link)| link.up) {
            for end in link.ends {
                left[end.index()] = (left[end.index()].0 + 1, left[end.index()].1 ^ number);
            }
        }
        let mut leaves: Vec<_> = topology.nodes().filter(|n| left[n.index()].0 == 1).collect();
        let mut edges = Vec::new();
        while let Some(leaf) = leaves.pop() {
            let (1, number) = std::mem::take(&mut left[leaf.index()]) else { continue };
            let link = links[number];
            let parent = link.ends[usize::from(link.ends[0] == leaf)];
            edges.push((leaf, parent, link.latency.0));
            let (count, numbers) = left[parent.index()];
            left[parent.index()] = (count - 1, numbers ^ number);
            leaves.extend((count == 2).then_some(parent));
        }
        Self { edges }
    }

    /// By node, the least that the streams between these unplaced `operators` and placed vertices
    /// add to the latency, with all the operators on that node.
    pub fn floors(&self, placed: &Estimator<'_>, operators: &[VertexId]) -> Vec<f64> {
        let (app, topology) = (&placed.instance().application, &placed.instance().topology);
        let (mut below, mut all) = (vec![0.0; topology.nodes().len()], 0.0);
        for &operator in operators {
            for (stream, other) in placed.neighbours(operator) {
                if let Some(node) = placed.node(other).filter(|&node| topology.node(node).up) {
                    below[node.index()] += placed.stream_weight(stream);
                    all += placed.stream_weight(stream);
                }
            }
        }
        let (mut at_root, mut longest) = (0.0, 0.0);
        for &(node, parent, latency) in &self.edges {
            below[parent.index()] += below[node.index()];
            at_root += latency * below[node.index()];
            longest += latency * all;
        }
        // Differences of sums are rounded in proportion to the sums.
        let rounding = f64::EPSILON * longest * (app.streams().len() + self.edges.len()) as f64;
        let mut floors = vec![at_root - rounding; below.len()];
        for &(node, parent, latency) in self.edges.iter().rev() {
            floors[node.index()] =
                floors[parent.index()] + latency * (all - 2.0 * below[node.index()]);
        }
        floors.iter_mut().for_each(|floor| *floor = floor.max(0.0));
        floors
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::samples::{random_instance, random_placement};

    #[test]
    fn floors_stay_under_the_routes_and_meet_them_in_a_tree() {
        let mut trees = 0;
        for seed in 0..200 {
            let instance = random_instance(seed, 5, 2 + seed as usize % 9);
            let (topology, operator) = (&instance.topology, instance.application.operators()[1]);
            let placement = random_placement(&instance, &mut instance.seed.random());
            let mut placed = Estimator::with(&instance, &placement);
            placed.remove(operator);
            let floors = Subtrees::new(topology).floors(&placed, &[operator]);
            let is_tree = topology.links().len() < topology.nodes().len();
            for node in topology.nodes() {
                let times = placed.neighbours(operator).map(|(stream, other)| {
                    let latency = topology.latency(node, placement.node(other)).unwrap();
                    placed.stream_weight(stream) * latency.0
                });
                let (floor, real) = (floors[node.index()], times.sum::<f64>());
                assert!(floor <= real && (!is_tree || floor > real - 1e-9), "seed {seed}");
            }
            trees += usize::from(is_tree);
        }
        assert!(trees > 20, "{trees}");
    }
}
