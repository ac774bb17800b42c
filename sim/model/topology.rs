//! Nodes, sites and the links between them.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::routes::{Routes, Routing};
use super::{
    Attachment, Bandwidth, Coverage, Element, Hop, Link, LinkId, Node, NodeId, Seconds, Tier,
    Upkeep,
};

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
    /// Listed when asked for, so that a failure does not have to.
    hosts: OnceLock<Vec<NodeId>>,
    always_on: Vec<NodeId>,
    traced: Vec<LinkId>,
    coverage: Arc<Coverage>,
    /// By device.
    attachments: Vec<Attachment>,
    /// Whether devices are yet to follow their tracks.
    is_mobile: bool,
    routes: Routes,
}

impl Topology {
    pub(crate) fn new(nodes: Vec<Node>, links: Vec<Link>, sites: Vec<Site>) -> Self {
        Self::with_cells(nodes, links, sites, Coverage::default())
    }

    /// With each device where it starts.
    pub(crate) fn with_cells(
        nodes: Vec<Node>,
        links: Vec<Link>,
        sites: Vec<Site>,
        coverage: Coverage,
    ) -> Self {
        let attachments = coverage.devices.iter().map(|own| coverage.first_attachment(own));
        let attachments = attachments.collect();
        Self::attached(nodes, links, sites, (Arc::new(coverage), attachments))
    }

    fn attached(
        nodes: Vec<Node>,
        links: Vec<Link>,
        sites: Vec<Site>,
        (coverage, attachments): (Arc<Coverage>, Vec<Attachment>),
    ) -> Self {
        let devices = coverage.devices.iter().zip(&attachments);
        let devices = devices.map(|(device, own)| (device.node, coverage.cells[own.cell].radio));
        let routes = Routes::new(&nodes, &links, &Vec::from_iter(devices));
        let always_on = (0..nodes.len()).filter(|&at| nodes[at].always_on).map(NodeId::new);
        let traced = (0..links.len()).filter(|&at| links[at].trace.is_some()).map(LinkId::new);
        Self {
            hosts: OnceLock::new(),
            traced: traced.collect(),
            always_on: always_on.collect(),
            is_mobile: !attachments.is_empty(),
            coverage,
            attachments,
            routes,
            nodes,
            links,
            sites,
        }
    }

    /// This topology after `change` to its nodes and links, with routes found anew.
    pub(crate) fn changed(&self, change: impl FnOnce(&mut [Node], &mut [Link])) -> Self {
        let (mut nodes, mut links) = (self.nodes.clone(), self.links.clone());
        change(&mut nodes, &mut links);
        let radios = (Arc::clone(&self.coverage), self.attachments.clone());
        let changed = Self::attached(nodes, links, self.sites.clone(), radios);
        Self { is_mobile: self.is_mobile, ..changed.routed_by(self.routing()) }
    }

    pub(crate) fn routed_by(mut self, routing: Routing) -> Self {
        self.routes.set_routing(routing);
        self
    }

    pub(crate) fn routing(&self) -> Routing {
        self.routes.routing()
    }

    pub(crate) fn coverage(&self) -> &Arc<Coverage> {
        &self.coverage
    }

    pub(crate) fn is_mobile(&self) -> bool {
        self.is_mobile
    }

    /// Of the device at this position.
    pub(crate) fn attachment(&self, device: usize) -> Attachment {
        self.attachments[device]
    }

    /// Changes no route but those of this device.
    pub(crate) fn attach(&mut self, device: usize, attachment: Attachment) {
        self.attachments[device] = attachment;
        let radio = self.coverage.cells[attachment.cell].radio;
        self.routes.attach(self.coverage.devices[device].node, radio, &self.links[radio.index()]);
    }

    /// The node or gateway whose radio a device's routes go through; `None` for a node that does not
    /// move. While a device is out of range, it is the last that served it.
    pub fn cell_of(&self, device: NodeId) -> Option<NodeId> {
        Some(self.coverage.cells[self.attachments[self.coverage.device(device)?].cell].node)
    }

    /// Each device whose radio works, with its cell and the hop that leads there.
    pub(crate) fn radio_hops(&self) -> impl Iterator<Item = (NodeId, NodeId, Hop)> {
        let devices = self.coverage.devices.iter().zip(&self.attachments);
        devices.filter_map(|(device, own)| {
            let cell = &self.coverage.cells[own.cell];
            self.link(cell.radio).up.then_some((device.node, cell.node, cell.radio.hop(0)))
        })
    }

    /// Whether it is a device that is out of range, or in the gap of a handover.
    pub(crate) fn is_offline(&self, node: NodeId) -> bool {
        self.coverage.device(node).is_some_and(|device| !self.attachments[device].is_online)
    }

    /// Whether the cell at this position and its radio are up.
    pub(crate) fn cell_works(&self, cell: usize) -> bool {
        let cell = &self.coverage.cells[cell];
        self.node(cell.node).up && self.link(cell.radio).up
    }

    /// The links that have a trace.
    pub(crate) fn traced(&self) -> &[LinkId] {
        &self.traced
    }

    /// The same with every link at its present bandwidth for ever, and every device in its cell.
    pub(crate) fn without_traces(self: &Arc<Self>) -> Arc<Self> {
        let mut steady = Arc::clone(self);
        if !self.traced.is_empty() || self.is_mobile {
            let Self { traced, links, is_mobile, .. } = Arc::make_mut(&mut steady);
            *is_mobile = false;
            traced.drain(..).for_each(|link| links[link.index()].trace = None);
        }
        steady
    }

    /// Fails or restores a node or link. [`Self::mend_routes`] has to follow.
    pub(crate) fn set_up(&mut self, element: Element, up: bool) {
        match element {
            _ if self.is_up(element) == up => {}
            Element::Node(node) => {
                self.nodes[node.index()].up = up;
                self.hosts.take();
                self.routes.set_node(node, up);
            }
            Element::Link(link) => {
                self.links[link.index()].up = up;
                self.routes.set_link(link, &self.links[link.index()], !up);
                let devices = if self.link(link).is_radio() { self.attachments.len() } else { 0 };
                (0..devices).for_each(|device| self.attach(device, self.attachments[device]));
            }
        }
    }

    /// [`Self::mend_routes`] has to follow.
    pub(crate) fn set_latency(&mut self, id: LinkId, latency: Seconds) {
        let link = &mut self.links[id.index()];
        link.latency = latency;
        self.routes.set_link(id, link, link.up);
    }

    pub(super) fn share_cores(&mut self, node: NodeId) {
        self.nodes[node.index()].scheduling = super::Scheduling::Shared;
    }

    pub(crate) fn set_bandwidth(&mut self, link: LinkId, bandwidth: Bandwidth) {
        self.links[link.index()].bandwidth = bandwidth;
    }

    pub(crate) fn set_bandwidth_back(&mut self, link: LinkId, bandwidth: Option<Bandwidth>) {
        self.links[link.index()].bandwidth_back = bandwidth;
    }

    /// Finds anew the routes that the changes since the last call may have altered, and no others.
    pub(crate) fn mend_routes(&mut self) {
        self.routes.mend();
    }

    /// What routes between these nodes may ever cross, whatever fails.
    pub(crate) fn approaches(&self, ends: impl IntoIterator<Item = NodeId>) -> Approaches {
        let mut nodes = BTreeSet::new();
        for end in ends {
            let mut next = Some(end);
            while let Some(node) = next.filter(|&node| nodes.insert(node)) {
                next = self.routes.parent(node);
            }
        }
        Approaches(nodes)
    }

    pub(crate) fn is_up(&self, element: Element) -> bool {
        match element {
            Element::Node(node) => self.node(node).up,
            Element::Link(link) => self.link(link).up,
        }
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

    /// The gateway of a node's site, if it is in one.
    pub(crate) fn gateway_of(&self, node: NodeId) -> Option<NodeId> {
        Some(self.sites[self.node(node).site?].gateway)
    }

    /// The nodes that can run operators now, by rising index.
    pub fn hosts(&self) -> &[NodeId] {
        self.hosts
            .get_or_init(|| self.nodes().filter(|&n| self.node(n).hosts_operators()).collect())
    }

    /// The node's name and capacity.
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }

    /// The node of that name.
    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.nodes().find(|&n| self.node(n).name == name)
    }

    /// The link of that name. A site's LAN link has the name of its node, and a radio is `mast.radio`.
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

    pub(crate) fn bandwidth(&self, hop: Hop) -> Bandwidth {
        self.link(hop.link()).bandwidth_of(hop)
    }

    pub(crate) fn always_on(&self) -> &[NodeId] {
        &self.always_on
    }

    /// Of the nodes that are on whatever the placement.
    pub(crate) fn fixed_upkeep(&self) -> Upkeep {
        self.always_on.iter().map(|&node| self.node(node).upkeep()).sum()
    }

    /// Where a hop starts and ends.
    pub(crate) fn ends(&self, hop: Hop) -> [NodeId; 2] {
        let (ends, side) = (self.link(hop.link()).ends, hop.index() % 2);
        [ends[side], ends[1 - side]]
    }

    /// `north-3 → north`, or `devices → mast`.
    pub(crate) fn hop_name(&self, hop: Hop) -> String {
        let mut names = self.ends(hop).map(|n| &*self.node(n).name);
        if self.link(hop.link()).is_radio() {
            names[usize::from(hop.is_back())] = "devices";
        }
        format!("{} → {}", names[0], names[1])
    }

    /// The one link of a node that has no other, in the direction that leaves it. Every route
    /// from such a leaf starts there, so leaves of one gateway differ only in that link.
    pub(crate) fn uplink(&self, node: NodeId) -> Option<Hop> {
        let (hop, neighbour) = self.routes.leaf_hop(node, &self.links)?;
        self.node(neighbour).up.then_some(hop)
    }

    /// Fills `hops` with the shortest route by the topology's [`Routing`], and says whether there
    /// is one. The way back is its reverse. Failed links, and failed nodes on the way, are avoided.
    #[must_use]
    pub(crate) fn route(&self, from: NodeId, to: NodeId, hops: &mut Vec<Hop>) -> bool {
        self.routes.find(from, to, hops)
    }

    /// Whether both nodes work, and a route joins them.
    pub(crate) fn joins(&self, from: NodeId, to: NodeId) -> bool {
        self.node(from).up && self.node(to).up && self.route(from, to, &mut Vec::new())
    }

    /// The propagation delay between two nodes, if a route joins them.
    pub fn latency(&self, from: NodeId, to: NodeId) -> Option<Seconds> {
        let mut hops = Vec::new();
        let add = |sum, hop: &Hop| sum + self.link(hop.link()).latency;
        self.route(from, to, &mut hops).then(|| hops.iter().fold(Seconds(0.0), add))
    }

    /// A floor under the propagation delay between two nodes by way of any others, if one is known.
    pub(crate) fn latency_floor(&self, from: NodeId, to: NodeId) -> Option<Seconds> {
        match self.routing() {
            Routing::LeastLatency => self.latency(from, to),
            Routing::FewestHops => None,
        }
    }
}

/// Some nodes, the branches that lead to them, and every cycle of the network. A change anywhere
/// else alters no route between those nodes.
#[derive(Debug)]
pub struct Approaches(BTreeSet<NodeId>);

impl Approaches {
    pub fn include(&self, topology: &Topology, element: Element) -> bool {
        let has = |node| topology.routes.parent(node).is_none() || self.0.contains(&node);
        match element {
            Element::Node(node) => has(node),
            Element::Link(link) => topology.link(link).ends.into_iter().all(has),
        }
    }
}
