//! What an operator's streams take at least, for all nodes at once.
//!
//! Most of a network hangs from the rest by single links. A stream crosses such a link exactly when
//! one of its ends lies below it, so sums over subtrees replace the routes. Cycles count as free.

use std::collections::VecDeque;

use super::Estimator;
use crate::model::{Bytes, Hop, LinkId, NodeId, Topology, VertexId};

/// More than a sum can be off by, as a share of it.
const ROUNDING: f64 = 1e-9;
/// How far up a way out is followed.
const LEVELS: usize = 4;

pub struct Subtrees {
    /// A node, its parent, and the hop that leads there. Children come before their parents.
    edges: Vec<(NodeId, NodeId, Hop)>,
    /// By node, the position of its edge, and how many hosts its subtree has.
    edge_of: Vec<Option<usize>>,
    hosts: Vec<usize>,
}

impl Subtrees {
    /// Takes leaves off until there are none.
    pub fn new(topology: &Topology) -> Self {
        // For each node, how many links it has left, and the exclusive or of their numbers.
        let mut left = vec![(0_usize, 0); topology.nodes().len()];
        let links: Vec<_> = topology.links().map(|id| topology.link(id)).collect();
        for (number, link) in
            links.iter().enumerate().filter(|(_, link)| link.up && !link.is_radio())
        {
            for end in link.ends {
                left[end.index()] = (left[end.index()].0 + 1, left[end.index()].1 ^ number);
            }
        }
        let mut leaves: VecDeque<_> = topology.nodes().filter(|n| left[n.index()].0 == 1).collect();
        let (mut edges, mut edge_of, mut hosts) =
            (Vec::new(), vec![None; left.len()], vec![0; left.len()]);
        topology.hosts().iter().for_each(|host| hosts[host.index()] = 1);
        // A device hangs from its cell by the radio, as if that were its own.
        for edge @ (device, cell, _) in topology.radio_hops() {
            edge_of[device.index()] = Some(edges.len());
            edges.push(edge);
            hosts[cell.index()] += hosts[device.index()];
        }
        while let Some(leaf) = leaves.pop_front() {
            let (1, number) = std::mem::take(&mut left[leaf.index()]) else { continue };
            let hop = LinkId::new(number).hop(usize::from(links[number].ends[0] != leaf));
            let [_, parent] = topology.ends(hop);
            edge_of[leaf.index()] = Some(edges.len());
            edges.push((leaf, parent, hop));
            hosts[parent.index()] += hosts[leaf.index()];
            let (count, numbers) = left[parent.index()];
            left[parent.index()] = (count - 1, numbers ^ number);
            leaves.extend((count == 2).then_some(parent));
        }
        Self { edges, edge_of, hosts }
    }

    /// The first hops of every route from a node to a host that is none of `near`, which has no host twice.
    pub fn way_out(&self, from: NodeId, near: &[NodeId]) -> impl Iterator<Item = Hop> {
        let is_closed = move |&(top, ..): &(NodeId, NodeId, Hop)| {
            let is_below = |&&host: &&NodeId| self.above(host).any(|(node, ..)| node == top);
            let hosts = self.hosts[top.index()];
            hosts <= near.len() && hosts == near.iter().filter(is_below).count()
        };
        self.above(from).take_while(is_closed).map(|(.., hop)| hop)
    }

    /// The first few edges from a node towards the root.
    fn above(&self, node: NodeId) -> impl Iterator<Item = (NodeId, NodeId, Hop)> {
        let edge = |node: NodeId| Some(self.edges[self.edge_of[node.index()]?]);
        std::iter::successors(edge(node), move |&(_, parent, _)| edge(parent)).take(LEVELS)
    }

    /// By node, the least that the streams between these unplaced `operators` and placed vertices
    /// add to the latency, with all the operators on that node.
    pub fn floors(&self, placed: &Estimator<'_>, operators: &[VertexId]) -> Vec<f64> {
        let (app, topology) = (&placed.instance().application, &placed.instance().topology);
        let (mut below, mut all) = (vec![0.0; topology.nodes().len()], 0.0);
        // Under Flink, a stream to any other node also waits to be sent.
        let (mut local_waits, mut waits) = (below.clone(), 0.0);
        for &operator in operators {
            for (stream, other) in placed.neighbours(operator) {
                if let Some(node) = placed.node(other).filter(|&node| topology.node(node).up) {
                    below[node.index()] += placed.stream_weight(stream);
                    all += placed.stream_weight(stream);
                    let wait = placed.stream_weight(stream) * placed.least_send(stream).0.0;
                    local_waits[node.index()] += wait;
                    waits += wait;
                }
            }
        }
        let (mut at_root, mut longest) = (0.0, 0.0);
        let edges = self.edges.iter();
        let edges =
            edges.map(|&(node, parent, hop)| (node, parent, topology.link(hop.link()).latency.0));
        for (node, parent, latency) in edges.clone() {
            below[parent.index()] += below[node.index()];
            at_root += latency * below[node.index()];
            longest += latency * all;
        }
        // Differences of sums are rounded in proportion to the sums.
        let rounding = f64::EPSILON * longest * (app.streams().len() + self.edges.len()) as f64;
        let mut floors = vec![at_root - rounding; below.len()];
        for (node, parent, latency) in edges.rev() {
            floors[node.index()] =
                floors[parent.index()] + latency * (all - 2.0 * below[node.index()]);
        }
        for (floor, local) in floors.iter_mut().zip(local_waits) {
            *floor = floor.max(0.0) + (waits * (1.0 - ROUNDING) - local).max(0.0);
        }
        floors
    }

    /// By node, whether the streams of this unplaced operator would surely overload a link.
    pub fn overloads(&self, placed: &Estimator<'_>, operator: VertexId) -> Vec<bool> {
        let (app, topology) = (&placed.instance().application, &placed.instance().topology);
        // The bytes per second of its inputs and of its outputs.
        let (mut below, mut all) = (vec![[0.0; 2]; topology.nodes().len()], [0.0; 2]);
        for (stream, other) in placed.neighbours(operator) {
            if let Some(node) = placed.node(other).filter(|&node| topology.node(node).up) {
                let (flow, way) =
                    (app.stream_flow(stream), usize::from(app.stream(stream).to == other));
                below[node.index()][way] += flow.rate.0 * flow.size.0;
                all[way] += flow.rate.0 * flow.size.0;
            }
        }
        let overloads = |up: Hop, rising: f64, falling: f64| {
            let is_over = |hop, bytes| {
                placed.hop_load(hop) + topology.bandwidth(hop).transfer(Bytes(bytes)).0 > 1.0
            };
            i32::from(is_over(up, rising) || is_over(up.reverse(), falling))
        };
        // How many links are overloaded with the operator at the root, and what a step down changes.
        let (mut at_root, mut steps) = (0, Vec::with_capacity(self.edges.len()));
        for &(node, parent, up) in &self.edges {
            let [inputs, outputs] = below[node.index()];
            below[parent.index()][0] += inputs;
            below[parent.index()][1] += outputs;
            let [other_inputs, other_outputs] =
                [all[0] * (1.0 - ROUNDING) - inputs, all[1] * (1.0 - ROUNDING) - outputs];
            let above = overloads(up, inputs, outputs);
            at_root += above;
            steps.push(overloads(up, other_outputs, other_inputs) - above);
        }
        let mut counts = vec![at_root; below.len()];
        for (&(node, parent, _), step) in self.edges.iter().zip(steps).rev() {
            counts[node.index()] = counts[parent.index()] + step;
        }
        counts.into_iter().map(|count| count > 0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::samples::{random_instance, random_placement, with_goals};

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

    #[test]
    fn every_route_to_another_host_starts_with_the_way_out() {
        let (mut hops, mut route) = (0, Vec::new());
        for seed in 0..200 {
            let topology = random_instance(seed, 1, 3 + seed as usize % 9).topology;
            let (far, near) = topology.hosts().split_at(1 + seed as usize % 2);
            for (from, &to) in topology.nodes().zip(far.iter().cycle()) {
                let way: Vec<_> = Subtrees::new(&topology).way_out(from, near).collect();
                assert!(topology.route(from, to, &mut route) && route.starts_with(&way), "{seed}");
                hops += way.len();
            }
        }
        assert!(hops > 200, "{hops}");
    }

    #[test]
    fn a_node_is_ruled_out_only_where_a_link_is_overloaded_and_in_a_tree_always() {
        let mut ruled_out = 0;
        for seed in 0..600 {
            let instance = with_goals(random_instance(seed, 5, 2 + seed as usize % 9), seed);
            let (topology, operator) = (&instance.topology, instance.application.operators()[1]);
            let placement = random_placement(&instance, &mut instance.seed.random());
            let mut placed = Estimator::with(&instance, &placement);
            placed.remove(operator);
            let overloads = Subtrees::new(topology).overloads(&placed, operator);
            let is_tree = topology.links().len() < topology.nodes().len();
            for node in topology.nodes() {
                placed.place(operator, node);
                let hops = topology.links().flat_map(|link| [link.hop(0), link.hop(1)]);
                let most = hops.map(|hop| placed.hop_load(hop)).fold(0.0, f64::max);
                match overloads[node.index()] {
                    true => assert!(most > 1.0 - 1e-12, "seed {seed}"),
                    false => assert!(!is_tree || most < 1.0 + 1e-6, "seed {seed}"),
                }
                ruled_out += usize::from(overloads[node.index()]);
            }
        }
        assert!(ruled_out > 200, "{ruled_out}");
    }
}
