//! Shortest routes on demand, without a table of all pairs.
//!
//! Leaves, the nodes with one link, are left out of the search: what remains is the core. A tree
//! of shortest routes is grown from a core node when it is first needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use super::{Hop, Link, LinkId, Node, NodeId, Seed, Time};

/// Latency, hops, and a fixed tie-break from the links' names. The tie-break makes the shortest
/// route unique, so the tree of either end gives the same one.
type RouteLength = (Time, u32, u64);

/// For each core node, the hop towards the root and the core node that it reaches.
type RouteTree = Box<[Option<(Hop, u32)>]>;

#[derive(Clone, Copy, Debug)]
struct Access {
    /// The node's own place in the core or, for a leaf, its neighbour's.
    core: u32,
    uplink: Option<Hop>,
}

#[derive(Clone, Debug)]
struct CoreNode {
    forwards: bool,
    neighbours: Vec<(Hop, u32, RouteLength)>,
    tree: OnceLock<RouteTree>,
}

#[derive(Clone, Debug)]
pub(super) struct Routes {
    access: Vec<Access>,
    core: Vec<CoreNode>,
}

impl Routes {
    pub fn new(nodes: &[Node], links: &[Link]) -> Self {
        let hops = || {
            let working = (0..).map(LinkId::new).zip(links).filter(|(_, link)| link.up);
            working.flat_map(|(id, link)| {
                let ends = link.ends.map(NodeId::index);
                [0, 1].map(|side| (id.hop(side), ends[side], ends[1 - side]))
            })
        };
        let mut degree = vec![0; nodes.len()];
        hops().for_each(|(_, from, _)| degree[from] += 1);
        let mut access = vec![Access { core: 0, uplink: None }; nodes.len()];
        for (hop, from, to) in hops() {
            if degree[from] == 1 && degree[to] > 1 && nodes[to].up {
                access[from].uplink = Some(hop);
            }
        }
        let mut core = Vec::new();
        for (access, node) in access.iter_mut().zip(nodes).filter(|(a, _)| a.uplink.is_none()) {
            access.core = core.len() as u32;
            let (neighbours, tree) = Default::default();
            core.push(CoreNode { forwards: node.up, neighbours, tree });
        }
        for (hop, from, to) in hops() {
            if access[from].uplink.is_some() {
                access[from].core = access[to].core;
            } else if access[to].uplink.is_none() {
                let link = &links[hop.link().index()];
                let tie_break = Seed::new(0).named(&link.name).value() >> 24;
                let neighbour = (hop, access[to].core, (link.latency.into(), 1, tie_break));
                core[access[from].core as usize].neighbours.push(neighbour);
            }
        }
        Self { access, core }
    }

    pub fn uplink(&self, node: NodeId) -> Option<Hop> {
        self.access[node.index()].uplink
    }

    pub fn find(&self, from: NodeId, to: NodeId, hops: &mut Vec<Hop>) -> bool {
        hops.clear();
        if from == to {
            return true;
        }
        let (from, to) = (self.access[from.index()], self.access[to.index()]);
        hops.extend(from.uplink);
        let found = from.core == to.core || self.cross_core(from.core, to.core, hops);
        hops.extend(to.uplink.map(Hop::reverse));
        found
    }

    fn cross_core(&self, from: u32, to: u32, hops: &mut Vec<Hop>) -> bool {
        let grown = |root: u32| self.core[root as usize].tree.get().is_some();
        if grown(to) {
            return self.climb(from, to, hops);
        }
        if !grown(from) {
            // A placer holds one end and tries many others. Growing both finds the one it holds.
            self.tree(to);
        }
        let start = hops.len();
        let found = self.climb(to, from, hops);
        hops[start..].reverse();
        hops[start..].iter_mut().for_each(|hop| *hop = hop.reverse());
        found
    }

    fn climb(&self, mut at: u32, root: u32, hops: &mut Vec<Hop>) -> bool {
        let tree = self.tree(root);
        while let Some((hop, next)) = tree[at as usize] {
            hops.push(hop);
            at = next;
        }
        at == root
    }

    fn tree(&self, root: u32) -> &RouteTree {
        self.core[root as usize].tree.get_or_init(|| self.dijkstra(root))
    }

    fn dijkstra(&self, root: u32) -> RouteTree {
        let mut tree: RouteTree = vec![None; self.core.len()].into();
        let mut best: Vec<Option<RouteLength>> = vec![None; self.core.len()];
        best[root as usize] = Some(RouteLength::default());
        let mut open = BinaryHeap::from([Reverse((RouteLength::default(), root))]);
        while let Some(Reverse((length, at))) = open.pop() {
            let node = &self.core[at as usize];
            if best[at as usize] != Some(length) || !(node.forwards || at == root) {
                continue;
            }
            for &(hop, next, step) in &node.neighbours {
                let longer = (length.0 + step.0, length.1 + step.1, length.2 + step.2);
                if best[next as usize].is_none_or(|known| longer < known) {
                    best[next as usize] = Some(longer);
                    tree[next as usize] = Some((hop.reverse(), at));
                    open.push(Reverse((longer, next)));
                }
            }
        }
        tree
    }
}

#[cfg(test)]
mod tests {
    use crate::model::samples::random_instance;
    use crate::model::{NodeId, Time};

    #[test]
    fn routes_match_floyd_warshall_and_reverse_each_other() {
        for seed in 0..200 {
            let intact = random_instance(seed, 3, 9).topology;
            let topology = intact.changed(|nodes, links| {
                nodes[seed as usize % nodes.len()].up = seed % 2 == 0;
                links[seed as usize % links.len()].up = seed % 3 > 0;
            });
            let n = topology.nodes().len();
            let none = (Time::NEVER, 0);
            let mut best = vec![vec![none; n]; n];
            for link in topology.links().map(|l| topology.link(l)).filter(|l| l.up) {
                let [a, b] = link.ends.map(NodeId::index);
                best[a][b] = best[a][b].min((link.latency.into(), 1));
                best[b][a] = best[a][b];
            }
            let pairs = || (0..n).flat_map(|a| (0..n).map(move |b| (a, b)));
            for via in (0..n).filter(|&via| topology.node(NodeId::new(via)).up) {
                for (a, b) in pairs() {
                    let (first, second) = (best[a][via], best[via][b]);
                    best[a][b] = best[a][b].min((first.0 + second.0, first.1 + second.1));
                }
            }
            let (mut there, mut back) = (Vec::new(), Vec::new());
            for (a, b) in pairs().filter(|(a, b)| a != b) {
                let (from, to) = (NodeId::new(a), NodeId::new(b));
                assert_eq!(topology.route(from, to, &mut there), best[a][b] != none);
                // A fresh copy has grown no tree yet, so it answers from the other end.
                if topology.changed(|_, _| ()).route(to, from, &mut back) {
                    let latency = topology.latency(from, to).unwrap();
                    assert_eq!((latency.into(), there.len()), best[a][b]);
                    assert!(back.iter().rev().map(|hop| hop.reverse()).eq(there.clone()));
                    assert_eq!(topology.ends(there[0])[0], from);
                    assert!(
                        there.windows(2).all(|w| topology.ends(w[0])[1] == topology.ends(w[1])[0])
                    );
                }
            }
        }
    }
}
