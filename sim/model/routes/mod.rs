//! Shortest routes on demand, without a table of all pairs.
//!
//! Most of a network hangs from the rest by single links, where there is one way to go and no
//! search: those are its branches. What remains is the mesh, in which a tree of shortest routes is
//! grown from a node when it is first needed. Both are laid out for all links, working or not, so
//! a change on a branch is one flag, and one in the mesh mends the part of each tree behind it.

mod branches;
mod cache;
mod degrees;
mod mesh;
mod routing;
#[cfg(test)]
mod tests;

use branches::Branches;
use cache::TreeCache;
use degrees::Degrees;
use mesh::Mesh;
pub(crate) use routing::Routing;

use super::{Hop, Link, LinkId, Node, NodeId};

/// The memory for one topology's route trees.
const CACHE_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
pub(super) struct Routes {
    branches: Branches,
    mesh: Mesh,
    trees: TreeCache,
    working: Degrees,
    /// The links of the mesh that have changed, or whose ends have, since the trees were mended.
    touched: Vec<LinkId>,
}

impl Routes {
    /// Each of the `devices` hangs from a cell's radio.
    pub fn new(nodes: &[Node], links: &[Link], devices: &[(NodeId, LinkId)]) -> Self {
        let branches = Branches::new(nodes, links, devices);
        let mesh = Mesh::new(nodes, links, |node| branches.place_in_mesh(node));
        Self {
            trees: TreeCache::new(mesh.size(), CACHE_BYTES),
            // A radio counts twice at its cell, which is no leaf while devices may hang from it.
            working: Degrees::new(nodes.len(), links, |link| link.up),
            touched: Vec::new(),
            branches,
            mesh,
        }
    }

    pub fn routing(&self) -> Routing {
        self.mesh.routing
    }

    pub fn set_routing(&mut self, routing: Routing) {
        if routing != self.routing() {
            self.mesh.routing = routing;
            self.trees = TreeCache::new(self.mesh.size(), CACHE_BYTES);
        }
    }

    /// The hop from a node with one working link to a node with more.
    pub fn leaf_hop(&self, node: NodeId, links: &[Link]) -> Option<(Hop, NodeId)> {
        self.working.only_hop(node, links).filter(|&(_, other)| self.working.of(other) > 1)
    }

    /// The next node towards the mesh; `None` within it.
    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.branches.parent(node)
    }

    pub fn find(&self, from: NodeId, to: NodeId, hops: &mut Vec<Hop>) -> bool {
        debug_assert!(self.touched.is_empty(), "routes are asked for before they are mended");
        hops.clear();
        let cross = |from, to, hops: &mut _| self.trees.cross(&self.mesh, from, to, hops);
        self.branches.join(from, to, hops, cross)
    }

    pub fn attach(&mut self, device: NodeId, id: LinkId, radio: &Link) {
        self.branches.attach(device, id, radio);
    }

    /// Takes in that a node has failed or returned.
    pub fn set_node(&mut self, node: NodeId, up: bool) {
        self.branches.set_node(node, up);
        if let Some(place) = self.branches.place_in_mesh(node) {
            self.touched.extend(self.mesh.set_node(place, up));
        }
    }

    /// Takes in a link's new latency or state.
    pub fn set_link(&mut self, id: LinkId, link: &Link, was_up: bool) {
        if link.up != was_up {
            self.working.count(id, link, link.up);
        }
        self.branches.set_link(id, link);
        if self.mesh.set_link(id, link) {
            self.touched.push(id);
        }
    }

    /// Brings the trees in line with all that has been set.
    pub fn mend(&mut self) {
        if !self.touched.is_empty() {
            self.trees.mend(&self.mesh, &self.touched);
            self.touched.clear();
        }
    }
}
