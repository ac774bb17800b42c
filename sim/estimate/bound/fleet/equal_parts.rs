//! Searches equal parts once: those of one shape, which also see the same of the network.
//!
//! The answer is that of a search of their own, to the bit. So whatever `part_search` reads, itself or
//! through the estimate, has to be in the key: of the application in `shapes`, and the rest here.

use std::collections::BTreeMap;

use super::key::{PartKey, Renaming};
use super::part_search::{HubAt, PartSolver};
use super::parts::{FleetPart, PartShape, Spot};
use crate::estimate::{Estimator, Rank};
use crate::model::{Hop, NodeId};

/// With more hosts than this, the routes between them take longer to compare than a search does.
const MAX_HOSTS: usize = 24;

/// What the first part with a key got.
struct Searched {
    floor: Rank,
    spots: Vec<Spot>,
    /// In rising order, as they are in the key.
    hosts: Vec<NodeId>,
    evaluations: u64,
}

impl Searched {
    /// The same for a part with these hosts.
    fn spots_on(&self, hosts: &[NodeId]) -> Vec<Spot> {
        let carried = |&spot| match spot {
            Spot::Host(host) => Spot::Host(hosts[self.hosts.partition_point(|&own| own < host)]),
            Spot::Far(_) => spot,
        };
        self.spots.iter().map(carried).collect()
    }
}

impl PartSolver<'_> {
    /// [`Self::alone`] for each of the parts.
    pub fn each_alone(
        &mut self,
        placed: &mut Estimator<'_>,
        parts: &[FleetPart],
        hub: HubAt,
    ) -> Vec<(Rank, Vec<Spot>)> {
        // Keys are compared only here, so they leave out what is the same for all these searches.
        let (mut known, mut view) = (BTreeMap::<_, Searched>::new(), None);
        let answers = parts.iter().map(|part| {
            let hosts = part.hosts(hub.host().as_slice());
            let Some(shape) = part.shape.as_ref().filter(|_| hosts.len() <= MAX_HOSTS) else {
                return self.alone(placed, part, hub);
            };
            let view = view.get_or_insert_with(|| NetworkView::new(placed));
            let key = view.of(self, placed, (part, shape), &hosts, hub);
            if let Some(first) = known.get(&key) {
                // They count all the same, since the rounds of prices end by that count.
                self.evaluations += first.evaluations;
                return (first.floor, first.spots_on(&hosts));
            }
            let before = self.evaluations;
            let (floor, spots) = self.alone(placed, part, hub);
            let evaluations = self.evaluations - before;
            known.insert(key, Searched { floor, spots: spots.clone(), hosts, evaluations });
            (floor, spots)
        });
        answers.collect()
    }
}

/// Writes down what a part sees of the network.
struct NetworkView {
    key: PartKey,
    nodes: Renaming,
    hops: Renaming,
    route: Vec<Hop>,
}

impl NetworkView {
    fn new(placed: &Estimator<'_>) -> Self {
        let topology = &placed.instance().topology;
        Self {
            key: PartKey::default(),
            nodes: Renaming::new(topology.nodes().len()),
            hops: Renaming::new(2 * topology.links().len()),
            route: Vec::new(),
        }
    }

    fn of(
        &mut self,
        solver: &PartSolver<'_>,
        placed: &Estimator<'_>,
        (part, shape): (&FleetPart, &PartShape),
        hosts: &[NodeId],
        hub: HubAt,
    ) -> PartKey {
        self.nodes.clear();
        self.hops.clear();
        self.key.whole(shape.number);
        self.key.whole(hosts.len());
        hosts.iter().for_each(|&host| self.host(solver, placed, part, host));
        let mut ends = Vec::new();
        for &other in &shape.others {
            let node = placed.node(other);
            self.key.flags([node.is_some(), matches!(hub, HubAt::Far(far) if far == other)]);
            if let Some(node) = node {
                self.node(placed, node);
                ends.push(node);
            }
        }
        for at in 0..self.nodes.met().len() {
            let node = NodeId::new(self.nodes.met()[at]);
            self.ways_out(solver, placed, node, hosts);
            // A lone operator has no stream between two of its hosts.
            if part.operators.len() > 1 || ends.contains(&node) {
                for &host in hosts {
                    self.route(placed, node, host);
                    self.route(placed, host, node);
                }
            }
        }
        // A deadline also counts the streams that pass the operators by.
        let app = &placed.instance().application;
        for &stream in part.own.iter().flat_map(|&vertex| app.inputs(vertex)) {
            if let Some((from, to)) = placed.stream_ends(stream) {
                self.route(placed, from, to);
            }
        }
        std::mem::take(&mut self.key)
    }

    fn node(&mut self, placed: &Estimator<'_>, node: NodeId) {
        if self.nodes.write(&mut self.key, node.index()) {
            self.key.node(placed.instance().topology.node(node));
        }
    }

    fn host(
        &mut self,
        solver: &PartSolver<'_>,
        placed: &Estimator<'_>,
        part: &FleetPart,
        host: NodeId,
    ) {
        self.node(placed, host);
        self.key.whole(solver.proximity.type_of(host));
        // A node in use is like no other.
        self.key.maybe((placed.residents(host) > 0).then_some(host.index()));
        for &operator in &part.operators {
            self.key.flags([placed.instance().permits(operator, host)]);
            self.key.reals([solver.prices.of(operator, Spot::Host(host))]);
            self.key.whole(placed.sharers(host).partition_point(|&other| other < operator));
        }
    }

    /// What a stream between this node and a far host cannot avoid.
    fn ways_out(
        &mut self,
        solver: &PartSolver<'_>,
        placed: &Estimator<'_>,
        node: NodeId,
        hosts: &[NodeId],
    ) {
        for machine in &solver.proximity.types {
            self.key.reals([machine.outside(node, hosts)]);
        }
        self.route.clear();
        self.route.extend(solver.subtrees.way_out(node, hosts).flat_map(|up| [up, up.reverse()]));
        self.write_hops(placed);
    }

    fn route(&mut self, placed: &Estimator<'_>, from: NodeId, to: NodeId) {
        let is_joined = placed.instance().topology.route(from, to, &mut self.route);
        self.key.flags([is_joined]);
        if is_joined {
            self.write_hops(placed);
        }
    }

    fn write_hops(&mut self, placed: &Estimator<'_>) {
        self.key.whole(self.route.len());
        for &hop in &self.route {
            if self.hops.write(&mut self.key, hop.index()) {
                self.key.link(placed.instance().topology.link(hop.link()), hop);
                self.key.whole(placed.hop_streams(hop));
                self.key.reals(placed.hop_mix(hop).numbers());
            }
        }
    }
}
