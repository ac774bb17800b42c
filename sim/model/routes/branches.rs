//! The parts of a network that hang from the rest by single links.

use super::degrees::Degrees;
use crate::model::{Hop, Link, LinkId, Node, NodeId};

#[derive(Clone, Copy, Debug)]
struct Access {
    /// The hop towards the mesh and the node that it reaches; `None` within the mesh.
    parent: Option<(Hop, NodeId)>,
    /// Hops to the mesh, and the place in it where they end.
    depth: u32,
    anchor: u32,
    hop_works: bool,
    forwards: bool,
}

#[derive(Clone, Debug)]
pub struct Branches(Vec<Access>);

impl Branches {
    /// Takes leaves off until there are none. Of a network without cycles, one node remains.
    pub fn new(nodes: &[Node], links: &[Link], devices: &[(NodeId, LinkId)]) -> Self {
        let loose = |node: &Node| Access {
            parent: None,
            depth: 0,
            anchor: 0,
            hop_works: true,
            forwards: node.up,
        };
        let mut access: Vec<_> = nodes.iter().map(loose).collect();
        let mut left = Degrees::new(nodes.len(), links, |link| !link.is_radio());
        let mut leaves: Vec<_> =
            (0..nodes.len()).map(NodeId::new).filter(|&node| left.of(node) == 1).collect();
        let mut next = 0;
        while let Some(&leaf) = leaves.get(next) {
            next += 1;
            let Some((hop, parent)) = left.only_hop(leaf, links) else { continue };
            let (link, own) = (&links[hop.link().index()], &mut access[leaf.index()]);
            (own.parent, own.hop_works) = (Some((hop, parent)), link.up);
            left.count(hop.link(), link, false);
            if left.of(parent) == 1 {
                leaves.push(parent);
            }
        }
        for &(device, radio) in devices {
            access[device.index()].parent = Some((radio.hop(0), links[radio.index()].ends[0]));
        }
        for (own, place) in access.iter_mut().filter(|own| own.parent.is_none()).zip(0..) {
            own.anchor = place;
        }
        for leaf in leaves.into_iter().rev().map(NodeId::index) {
            if let Some((_, parent)) = access[leaf].parent {
                let Access { depth, anchor, .. } = access[parent.index()];
                (access[leaf].depth, access[leaf].anchor) = (depth + 1, anchor);
            }
        }
        let mut branches = Self(access);
        devices.iter().for_each(|&(device, id)| branches.attach(device, id, &links[id.index()]));
        branches
    }

    /// Nothing hangs from a device, so no other node's way changes.
    pub fn attach(&mut self, device: NodeId, id: LinkId, radio: &Link) {
        let Access { depth, anchor, .. } = self.0[radio.ends[0].index()];
        let own = &mut self.0[device.index()];
        let parent = Some((id.hop(0), radio.ends[0]));
        *own = Access { parent, depth: depth + 1, anchor, hop_works: radio.up, ..*own };
    }

    /// The nodes of the mesh are numbered from zero, by rising index.
    pub fn place_in_mesh(&self, node: NodeId) -> Option<u32> {
        let own = &self.0[node.index()];
        own.parent.is_none().then_some(own.anchor)
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.0[node.index()].parent.map(|(_, parent)| parent)
    }

    pub fn set_node(&mut self, node: NodeId, up: bool) {
        self.0[node.index()].forwards = up;
    }

    pub fn set_link(&mut self, id: LinkId, link: &Link) {
        for end in link.ends {
            let own = &mut self.0[end.index()];
            if own.parent.is_some_and(|(hop, _)| hop.link() == id) {
                own.hop_works = link.up;
            }
        }
    }

    /// Appends the route between two nodes, and says whether it works. `cross` does the same for
    /// two places in the mesh.
    #[inline]
    pub fn join(
        &self,
        from: NodeId,
        to: NodeId,
        hops: &mut Vec<Hop>,
        cross: impl FnOnce(u32, u32, &mut Vec<Hop>) -> bool,
    ) -> bool {
        // The deeper end climbs, until the two meet or both are in the mesh.
        let (mut near, mut far) = (from, to);
        while near != far {
            let (ours, theirs) = (&self.0[near.index()], &self.0[far.index()]);
            let outward = ours.depth >= theirs.depth;
            let climber = if outward { ours } else { theirs };
            let Some((hop, parent)) = climber.parent else {
                if !cross(ours.anchor, theirs.anchor, hops) {
                    return false;
                }
                break;
            };
            let passable = self.0[parent.index()].forwards || parent == from || parent == to;
            if !(climber.hop_works && passable) {
                return false;
            }
            if outward {
                hops.push(hop);
                near = parent;
            } else {
                far = parent;
            }
        }
        let (start, mut at) = (hops.len(), to);
        while at != far
            && let Some((hop, parent)) = self.0[at.index()].parent
        {
            hops.push(hop.reverse());
            at = parent;
        }
        hops[start..].reverse();
        true
    }
}
