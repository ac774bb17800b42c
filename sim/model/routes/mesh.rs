//! The part of a network that has cycles, and trees of shortest routes through it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::routing::Routing;
use crate::model::{Hop, Link, LinkId, Node, NodeId, Seed, Time};

/// Latency and hops in the order of [`Routing::rank`], and a fixed tie-break from the links' names.
/// The tie-break makes the shortest route unique, so the tree of either end gives the same one,
/// whether grown or mended.
type RouteLength = (u64, u64, u64);

const UNREACHED: RouteLength = (u64::MAX, u64::MAX, u64::MAX);

#[cfg(test)]
thread_local! {
    /// The nodes that this thread's searches have settled: their work, without a clock.
    pub static SETTLED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[derive(Clone, Copy, Debug)]
struct MeshLink {
    ends: [u32; 2],
    latency: Time,
    tie_break: u64,
    up: bool,
}

/// Its nodes go by their place in it.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub routing: Routing,
    forwards: Vec<bool>,
    /// For each node, the hops that leave it and the nodes that they reach.
    neighbours: Vec<Vec<(Hop, u32)>>,
    /// For every link of the topology; `None` on a branch.
    links: Vec<Option<MeshLink>>,
}

#[derive(Debug)]
pub struct RouteTree {
    root: u32,
    /// For each node, the hop towards the root and the node that it reaches.
    steps: Vec<(Hop, u32)>,
    /// Empty unless the tree is to be mended.
    lengths: Vec<RouteLength>,
}

/// In place of the next node: at the root, and where no route leads to it.
const NOWHERE: u32 = u32::MAX;

impl RouteTree {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.steps) + size_of_val(&*self.lengths)
    }

    /// Appends the route between two nodes, of which one is the root.
    #[inline]
    pub fn route(&self, from: u32, to: u32, hops: &mut Vec<Hop>) -> bool {
        let (start, outward) = (hops.len(), from == self.root);
        let mut at = if outward { to } else { from };
        while let (hop, next) = self.steps[at as usize]
            && next != NOWHERE
        {
            hops.push(if outward { hop.reverse() } else { hop });
            at = next;
        }
        if outward {
            hops[start..].reverse();
        }
        at == self.root
    }
}

impl Mesh {
    pub fn new(nodes: &[Node], links: &[Link], place: impl Fn(NodeId) -> Option<u32>) -> Self {
        let members = nodes.iter().enumerate().filter(|&(at, _)| place(NodeId::new(at)).is_some());
        let forwards: Vec<_> = members.map(|(_, node)| node.up).collect();
        let mut neighbours = vec![Vec::new(); forwards.len()];
        let links = links.iter().enumerate().map(|(index, link)| {
            let ends = [place(link.ends[0]).filter(|_| !link.is_radio())?, place(link.ends[1])?];
            for side in [0, 1] {
                let hop = LinkId::new(index).hop(side);
                neighbours[ends[side] as usize].push((hop, ends[1 - side]));
            }
            let tie_break = Seed::new(0).named(&link.name).value() >> 24;
            Some(MeshLink { ends, latency: link.latency.into(), tie_break, up: link.up })
        });
        Self { routing: Routing::default(), links: links.collect(), forwards, neighbours }
    }

    pub fn size(&self) -> usize {
        self.forwards.len()
    }

    /// Gives the node's links.
    pub fn set_node(&mut self, node: u32, up: bool) -> impl Iterator<Item = LinkId> {
        self.forwards[node as usize] = up;
        self.neighbours[node as usize].iter().map(|(hop, _)| hop.link())
    }

    /// Says whether the link is in the mesh.
    pub fn set_link(&mut self, id: LinkId, link: &Link) -> bool {
        let Some(own) = &mut self.links[id.index()] else { return false };
        (own.latency, own.up) = (link.latency.into(), link.up);
        true
    }

    pub fn grow(&self, root: u32, mendable: bool) -> RouteTree {
        let steps = vec![(Hop::new(0), NOWHERE); self.size()];
        let mut tree = RouteTree { root, steps, lengths: vec![UNREACHED; self.size()] };
        tree.lengths[root as usize] = RouteLength::default();
        let open = BinaryHeap::from([Reverse((RouteLength::default(), root))]);
        RouteSearch { mesh: self, tree: &mut tree, open }.finish();
        if !mendable {
            tree.lengths = Vec::new();
        }
        tree
    }

    /// Cuts off what lies behind the `touched` links that no longer serve as they did, and searches
    /// on from the edge of that and from those links. The rest of the tree is not visited.
    pub fn mend(&self, tree: &mut RouteTree, touched: &[LinkId]) {
        let links = touched.iter().filter_map(|&id| Some((id, self.links[id.index()]?.ends)));
        let hops = links.flat_map(|(id, [a, b])| [(a, id.hop(0), b), (b, id.hop(1), a)]);
        let mut cut = Vec::new();
        for (from, hop, to) in hops.clone() {
            if tree.steps[to as usize] == (hop.reverse(), from)
                && self.length_over(tree, from, hop) != tree.lengths[to as usize]
            {
                self.cut_off(tree, to, &mut cut);
            }
        }
        let into_cut = cut.iter().flat_map(|&to| {
            self.neighbours[to as usize].iter().map(move |&(hop, from)| (from, hop.reverse(), to))
        });
        let mut search = RouteSearch { mesh: self, tree, open: BinaryHeap::new() };
        hops.chain(into_cut).for_each(|(from, hop, to)| search.offer(from, hop, to));
        search.finish();
    }

    fn cut_off(&self, tree: &mut RouteTree, top: u32, cut: &mut Vec<u32>) {
        let mut next = cut.len();
        cut.push(top);
        while let Some(&node) = cut.get(next) {
            next += 1;
            (tree.steps[node as usize].1, tree.lengths[node as usize]) = (NOWHERE, UNREACHED);
            for &(hop, child) in &self.neighbours[node as usize] {
                if tree.steps[child as usize] == (hop.reverse(), node) {
                    cut.push(child);
                }
            }
        }
    }

    /// The length of the tree's route to `from`, and one hop on.
    #[inline]
    fn length_over(&self, tree: &RouteTree, from: u32, hop: Hop) -> RouteLength {
        let length = tree.lengths[from as usize];
        let passable = length != UNREACHED && (self.forwards[from as usize] || from == tree.root);
        match &self.links[hop.link().index()] {
            Some(link) if link.up && passable => {
                let (first, second) = self.routing.rank(link.latency.0, 1);
                let tie_break = length.2 + link.tie_break;
                (length.0.saturating_add(first), length.1.saturating_add(second), tie_break)
            }
            _ => UNREACHED,
        }
    }
}

/// Dijkstra's algorithm, from wherever it is started.
struct RouteSearch<'a> {
    mesh: &'a Mesh,
    tree: &'a mut RouteTree,
    open: BinaryHeap<Reverse<(RouteLength, u32)>>,
}

impl RouteSearch<'_> {
    #[inline]
    fn offer(&mut self, from: u32, hop: Hop, to: u32) {
        let length = self.mesh.length_over(self.tree, from, hop);
        if length < self.tree.lengths[to as usize] {
            self.tree.lengths[to as usize] = length;
            self.tree.steps[to as usize] = (hop.reverse(), from);
            self.open.push(Reverse((length, to)));
        }
    }

    fn finish(mut self) {
        while let Some(Reverse((length, at))) = self.open.pop() {
            if self.tree.lengths[at as usize] == length {
                #[cfg(test)]
                SETTLED.set(SETTLED.get() + 1);
                for &(hop, next) in &self.mesh.neighbours[at as usize] {
                    self.offer(at, hop, next);
                }
            }
        }
    }
}
