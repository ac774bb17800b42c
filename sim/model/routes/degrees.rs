//! How many links each node has, and which one if it has only one.

use crate::model::{Hop, Link, LinkId, NodeId};

/// For each node, the number of hops that leave it and their exclusive or. That is the hop itself
/// when one is left, so no list has to be searched.
#[derive(Clone, Debug)]
pub struct Degrees(Vec<(u32, u32)>);

impl Degrees {
    pub fn new(nodes: usize, links: &[Link], counts: impl Fn(&Link) -> bool) -> Self {
        let mut degrees = Self(vec![(0, 0); nodes]);
        for (index, link) in links.iter().enumerate().filter(|(_, link)| counts(link)) {
            degrees.count(LinkId::new(index), link, true);
        }
        degrees
    }

    /// Adds a link, or takes out one that was added.
    pub fn count(&mut self, id: LinkId, link: &Link, add: bool) {
        for (side, end) in link.ends.into_iter().enumerate() {
            let (degree, hops) = &mut self.0[end.index()];
            *degree = if add { *degree + 1 } else { *degree - 1 };
            *hops ^= id.hop(side).index() as u32;
        }
    }

    pub fn of(&self, node: NodeId) -> u32 {
        self.0[node.index()].0
    }

    /// The hop that leaves a node with one link, and where it leads.
    pub fn only_hop(&self, node: NodeId, links: &[Link]) -> Option<(Hop, NodeId)> {
        let (1, hop) = self.0[node.index()] else { return None };
        let hop = Hop::new(hop as usize);
        Some((hop, links[hop.link().index()].ends[1 - hop.index() % 2]))
    }
}
