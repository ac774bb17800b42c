//! Nodes, sites and the links between them.

use super::routes::Routes;
use super::{Hop, Link, LinkId, Node, NodeId, Seconds, Tier};

/// Nodes on one LAN, around a gateway that has the site's name.
#[derive(Clone, Debug)]
pub struct Site {
    pub name: String,
    pub gateway: NodeId,
    pub nodes: Vec<NodeId>,
}

/// The network: nodes and full-duplex links.
#[derive(Clone, Debug)]
pub struct Topology {
    nodes: Vec<Node>,
    links: Vec<Link>,
    sites: Vec<Site>,
    hosts: Vec<NodeId>,
    routes: Routes,
}

impl Topology {
    pub(crate) fn new(nodes: Vec<Node>, links: Vec<Link>, sites: Vec<Site>) -> Self {
        let ids = (0..nodes.len()).map(NodeId::new);
        Self {
            hosts: ids.filter(|n| nodes[n.index()].hosts_operators()).collect(),
            routes: Routes::new(&nodes, &links),
            nodes,
            links,
            sites,
        }
    }

    /// This topology after `change` to its nodes and links, with routes found anew.
    pub(crate) fn changed(&self, change: impl FnOnce(&mut [Node], &mut [Link])) -> Self {
        let (mut nodes, mut links) = (self.nodes.clone(), self.links.clone());
        change(&mut nodes, &mut links);
        Self::new(nodes, links, self.sites.clone())
    }

    /// Every node, gateways included.
    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub(crate) fn links(&self) -> impl ExactSizeIterator<Item = LinkId> + Clone + use<> {
        (0..self.links.len()).map(LinkId::new)
    }

    pub(crate) fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The nodes that can run operators now, by rising index.
    pub fn hosts(&self) -> &[NodeId] {
        &self.hosts
    }

    /// The node's name and capacity.
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }

    /// The node of that name.
    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.nodes().find(|&n| self.node(n).name == name)
    }

    /// The link of that name. A site's LAN link has the name of its node.
    pub fn find_link(&self, name: &str) -> Option<LinkId> {
        self.links().find(|&l| self.link(l).name == name)
    }

    pub(crate) fn longest_latency(&self) -> Seconds {
        Seconds(self.links.iter().map(|link| link.latency.0).fold(0.0, f64::max))
    }

    pub(crate) fn draws_power(&self) -> bool {
        self.nodes.iter().any(|node| node.idle_power.0.max(node.busy_power.0) > 0.0)
            || self.links.iter().any(|link| link.energy.0 > 0.0)
    }

    pub(crate) fn is_cloud(&self, node: NodeId) -> bool {
        self.node(node).tier == Tier::Cloud
    }

    pub(crate) fn link(&self, link: LinkId) -> &Link {
        &self.links[link.index()]
    }

    /// Where a hop starts and ends.
    pub(crate) fn ends(&self, hop: Hop) -> [NodeId; 2] {
        let (ends, side) = (self.link(hop.link()).ends, hop.index() % 2);
        [ends[side], ends[1 - side]]
    }

    /// `north-3 → north`.
    pub(crate) fn hop_name(&self, hop: Hop) -> String {
        let [from, to] = self.ends(hop).map(|n| &self.node(n).name);
        format!("{from} → {to}")
    }

    /// The one link of a node that has no other, in the direction that leaves it. Every route
    /// from such a leaf starts there, so leaves of one gateway differ only in that link.
    pub(crate) fn uplink(&self, node: NodeId) -> Option<Hop> {
        self.routes.uplink(node)
    }

    /// Fills `hops` with the route of least latency, then fewest hops, and says whether there is
    /// one. The way back is its reverse. Failed links, and failed nodes on the way, are avoided.
    #[must_use]
    pub(crate) fn route(&self, from: NodeId, to: NodeId, hops: &mut Vec<Hop>) -> bool {
        self.routes.find(from, to, hops)
    }

    /// The propagation delay between two nodes, if a route joins them.
    pub fn latency(&self, from: NodeId, to: NodeId) -> Option<Seconds> {
        let mut hops = Vec::new();
        let add = |sum, hop: &Hop| sum + self.link(hop.link()).latency;
        self.route(from, to, &mut hops).then(|| hops.iter().fold(Seconds(0.0), add))
    }
}
