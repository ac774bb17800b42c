//! What one operator or stream adds to the sums of its node or links, and to the totals.

use super::{CROWD, Estimator, HopUsage, Share, Undo, Usage};
use crate::estimate::credits::RouteTimes;
use crate::estimate::queueing::{Demand, FULL, window_wait};
use crate::model::{Bytes, Instance, NodeId, Scheduling, StreamId, VertexId};

impl Estimator<'_> {
    /// Adds an operator to its node's sums and the totals or, with a sign of −1, takes it out.
    pub(super) fn count_operator(&mut self, operator: VertexId, id: NodeId, sign: i32) {
        let (app, node) = (&self.instance.application, self.instance.topology.node(id));
        let demand = Demand::of_operator(app, operator, node);
        let own = if demand.busy < FULL && self.instance.permits(operator, id) {
            let is_alone = node.scheduling == Scheduling::Dedicated && self.threads.is_none();
            let queueing = if is_alone { demand.alone() } else { 0.0 };
            let latency = self.weight(operator) * (queueing + window_wait(app, operator));
            Share { latency, power: node.active_power(demand.load).0, ..Share::default() }
        } else {
            Share::VIOLATION
        };
        self.count(own, sign);
        if self.is_beside_twin(operator, id) {
            self.count(Share::VIOLATION, sign);
        }
        if node.scheduling == Scheduling::Shared && self.max_sharing > 0 {
            self.count_in_crowd(id, self.weight(operator), demand, sign);
        }

        let before = self.node_usage[id.index()];
        let mut usage = Usage { users: before.users + sign, ..Usage::default() };
        if usage.users > 0 {
            usage.load = before.load + f64::from(sign) * demand.load;
            usage.memory = before.memory + f64::from(sign) * app.footprint(operator).0;
        }
        self.set_usage(id, usage);
    }

    /// Whether an operator on this node would fail together with its standby.
    #[inline]
    pub(in crate::estimate) fn is_beside_twin(&self, operator: VertexId, id: NodeId) -> bool {
        let graph = self.instance.application.logical();
        graph.has_standbys() && graph.twin(operator).is_some_and(|twin| self.node(twin) == Some(id))
    }

    /// Follows an operator's coming or going on a shared node, which has a crowd while it is one.
    fn count_in_crowd(&mut self, id: NodeId, weight: f64, demand: Demand, sign: i32) {
        if self.sharing[id.index()].len() < CROWD {
            return;
        }
        if self.trials > 0 {
            self.undo.push(Undo::Crowd(id, self.crowds[id.index()].clone()));
        }
        let (app, node) = (&self.instance.application, self.instance.topology.node(id));
        let (mut crowd, sharing) = (self.crowds[id.index()].take(), &self.sharing[id.index()]);
        match &mut crowd {
            _ if sharing.len() == CROWD => crowd = None,
            Some(crowd) => crowd.count(weight, demand, sign),
            None => {
                let crowd = crowd.insert(Box::default());
                for &v in sharing {
                    crowd.count(self.weight(v), Demand::of_operator(app, v, node), 1);
                }
            }
        }
        self.crowds[id.index()] = crowd;
    }

    /// Gives a node these sums, and the totals what follows from them.
    pub(super) fn set_usage(&mut self, id: NodeId, mut usage: Usage) {
        if usage.users > 0 {
            usage.share = self.node_share(id, &usage);
        }
        let before = self.node_usage[id.index()];
        self.remember(Undo::Node(id, before));
        self.total -= before.share;
        self.total += usage.share;
        self.node_usage[id.index()] = usage;
    }

    fn node_share(&self, id: NodeId, usage: &Usage) -> Share {
        let (app, node) = (&self.instance.application, self.instance.topology.node(id));
        if usage.load >= FULL * f64::from(node.cores) || !node.holds(Bytes(usage.memory)) {
            return Share::VIOLATION;
        }
        let sharing = &self.sharing[id.index()];
        let one_by_one = || {
            let demands = sharing.iter().map(|&v| (v, Demand::of_operator(app, v, node)));
            let times = demands.filter(|(_, demand)| demand.busy < FULL).map(|(v, demand)| {
                self.weight(v) * demand.on_node(node, sharing.len(), usage.load)
            });
            times.sum()
        };
        let latency = match &self.crowds[id.index()] {
            _ if sharing.len() > self.max_sharing => 0.0,
            Some(crowd) => {
                crowd.latency(node, sharing.len(), usage.load).unwrap_or_else(one_by_one)
            }
            None => one_by_one(),
        };
        Share { latency, ..Share::of(node.upkeep_to_host()) }
    }

    /// Adds a stream to its links' sums and the totals or, with a sign of −1, takes it out.
    pub(super) fn count_stream(&mut self, stream: StreamId, sign: i32) {
        let Some((from, to)) = self.stream_ends(stream) else { return };
        if from == to {
            if self.threads.is_some() && !self.instance.chains(stream) {
                self.count_sending(stream, RouteTimes::default(), sign);
            }
            return;
        }
        let Instance { application, topology, pricing, .. } = self.instance;
        if !topology.route(from, to, &mut self.route) {
            return self.count(Share::VIOLATION, sign);
        }
        if self.threads.is_some() {
            self.count_sending(stream, RouteTimes::of(topology, &self.route), sign);
        }
        let (flow, signed) = (application.stream_flow(stream), f64::from(sign));
        let (bytes_per_s, weight) = (flow.rate.0 * flow.size.0, self.stream_weight(stream));
        for index in 0..self.route.len() {
            let hop = self.route[index];
            let link = topology.link(hop.link());
            let offered = self.offered(stream, link, hop);
            let before = self.hop_usage[hop.index()];
            let mut usage = HopUsage { users: before.users + sign, ..HopUsage::default() };
            if usage.users > 0 {
                usage.mix = before.mix.with(offered.mix(weight), signed);
                if usage.mix.load < FULL {
                    usage.waiting = usage.mix.waiting();
                } else {
                    usage.violations = 1;
                }
            }
            self.remember(Undo::Hop(hop, before));
            self.total.latency = self.total.latency - before.waiting + usage.waiting;
            self.total.violations += usage.violations - before.violations;
            self.hop_usage[hop.index()] = usage;
            let own = Share {
                latency: weight * offered.own_time(link.latency.0),
                wan: if link.wan { bytes_per_s } else { 0.0 },
                power: link.energy.0 * bytes_per_s,
                dollars: link.monthly_price() * bytes_per_s,
                violations: 0,
            };
            self.count(own, sign);
        }
        if topology.is_cloud(from) != topology.is_cloud(to) {
            let billable = pricing.billable(flow.rate, flow.size);
            self.billable =
                if sign > 0 { self.billable + billable } else { self.billable - billable };
        }
    }
}
