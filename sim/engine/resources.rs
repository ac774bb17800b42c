//! What each operator, node and link direction has done, in all and over time.

use std::collections::BTreeMap;

use super::network::{Network, StationKind};
use super::{Resource, ResourceKind};
use crate::model::{Hop, Instance, MONTH, NodeId, Seconds, Time, VertexId};

/// Work done and time spent in queues, in picoseconds, and the messages served.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occupancy {
    pub work: u128,
    pub sojourn: u128,
    pub served: u64,
    /// The time blocked, and the integral of a source's lag over time.
    pub blocked: u128,
    pub lag: u128,
}

impl Occupancy {
    pub fn add(&mut self, other: Self) {
        self.work += other.work;
        self.sojourn += other.sojourn;
        self.served += other.served;
        self.blocked += other.blocked;
        self.lag += other.lag;
    }

    /// What has been added since it was `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        let (work, sojourn) = (self.work - earlier.work, self.sojourn - earlier.sojourn);
        let (blocked, lag) = (self.blocked - earlier.blocked, self.lag - earlier.lag);
        Self { work, sojourn, served: self.served - earlier.served, blocked, lag }
    }

    /// The mean numbers of busy servers and of messages present, over a span.
    fn means(self, span: Time) -> [f64; 2] {
        [self.work, self.sojourn].map(|sum| sum as f64 / span.0 as f64)
    }
}

/// Something for each station, and for each node that has hosted an operator.
#[derive(Clone, Debug, Default)]
pub struct ByResource<T> {
    pub stations: Vec<T>,
    pub nodes: BTreeMap<NodeId, T>,
}

/// The energy and money that one resource accounts for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Charge {
    pub joules: f64,
    pub dollars: f64,
    /// Those that it has carried into or out of the cloud, which give it its part of that bill.
    pub blocks: f64,
}

#[derive(Debug, Default)]
pub struct Charges {
    pub operators: BTreeMap<VertexId, Charge>,
    pub nodes: BTreeMap<NodeId, Charge>,
    pub hops: BTreeMap<Hop, Charge>,
}

/// [`Occupancy::means`] in each interval of the time series.
#[derive(Debug, Default)]
pub struct UseOverTime {
    last: ByResource<Occupancy>,
    intervals: Vec<ByResource<[f32; 2]>>,
}

impl UseOverTime {
    /// For how long a station has been blocked in the open interval.
    pub fn blocked(&self, totals: &ByResource<Occupancy>, station: usize) -> u128 {
        totals.stations[station].blocked - self.last.stations.get(station).map_or(0, |s| s.blocked)
    }

    /// `totals` are over the measured span so far.
    pub fn close_interval(&mut self, totals: ByResource<Occupancy>, span: Time) {
        let means = |now: &Occupancy, before: Option<&Occupancy>| {
            now.since(before.copied().unwrap_or_default()).means(span).map(|mean| mean as f32)
        };
        let ByResource { stations, nodes } = &self.last;
        self.intervals.push(ByResource {
            stations: (0..)
                .zip(&totals.stations)
                .map(|(at, now)| means(now, stations.get(at)))
                .collect(),
            nodes: totals.nodes.iter().map(|(&id, now)| (id, means(now, nodes.get(&id)))).collect(),
        });
        self.last = totals;
    }
}

/// All that is known of the resources at the end of a run.
pub struct ResourceUse<'a> {
    pub occupancies: &'a ByResource<Occupancy>,
    pub charges: &'a Charges,
    /// Dollars per month for the messages into and out of the cloud.
    pub cloud_bill: f64,
    pub over_time: &'a UseOverTime,
}

impl ResourceUse<'_> {
    pub fn list(&self, instance: &Instance, network: &Network) -> Vec<Resource> {
        let (Instance { application: app, topology, .. }, charges) = (instance, self.charges);
        let span = network.recorder.measured.end - network.recorder.measured.start;
        let blocks: f64 = charges.hops.values().map(|hop| hop.blocks).sum();
        let resource = |kind, name, used: Option<&Occupancy>, charge: Option<&Charge>| {
            let (used, charge) =
                (used.copied().unwrap_or_default(), charge.copied().unwrap_or_default());
            let [utilisation, mean_queue] = used.means(span);
            let billed = if blocks > 0.0 { self.cloud_bill * charge.blocks / blocks } else { 0.0 };
            let each = Seconds(used.sojourn as f64 / used.served as f64 / Time::PER_SECOND);
            Resource {
                kind,
                name,
                utilisation,
                mean_queue,
                mean_time: (used.served > 0).then_some(each),
                dropped: 0,
                blocked_share: None,
                unmatched: None,
                joules: charge.joules,
                cost_usd_per_month: billed + charge.dollars * MONTH / span.seconds().0,
                over_time: Vec::new(),
            }
        };
        let intervals = || self.over_time.intervals.iter();
        let mut resources = Vec::new();
        for (index, station) in network.stations.iter().enumerate() {
            let (vertex, used) = (VertexId::new(index), self.occupancies.stations.get(index));
            let (whole, queue) = match &station.kind {
                StationKind::Operator { queue, .. } if app.logical().runs(vertex) => {
                    let (name, charge) = (app.name(vertex).into(), charges.operators.get(&vertex));
                    let (tasks, blocked) = (&network.tasks, used.map_or(0, |used| used.blocked));
                    let operator = Resource {
                        blocked_share: tasks
                            .has_backpressure
                            .then(|| blocked as f64 / span.0 as f64),
                        unmatched: tasks.vertices.get(index).and_then(|task| task.unmatched()),
                        ..resource(ResourceKind::Operator, name, used, charge)
                    };
                    (operator, queue)
                }
                StationKind::Link { queue, hop, .. } => {
                    let (name, charge) = (topology.hop_name(*hop), charges.hops.get(hop));
                    (resource(ResourceKind::Link, name, used, charge), queue)
                }
                _ => continue,
            };
            let over_time =
                intervals().map(|all| all.stations.get(index).copied().unwrap_or_default());
            resources.push(Resource {
                dropped: queue.totals.dropped,
                over_time: over_time.collect(),
                ..whole
            });
        }
        for (id, charge) in &charges.nodes {
            let (node, used) = (topology.node(*id), self.occupancies.nodes.get(id));
            let whole = resource(ResourceKind::Node, node.name.clone(), used, Some(charge));
            let over_time = intervals().map(|all| all.nodes.get(id).copied().unwrap_or_default());
            resources.push(Resource {
                utilisation: whole.utilisation / f64::from(node.cores),
                over_time: over_time
                    .map(|[busy, queue]| [busy / node.cores as f32, queue])
                    .collect(),
                ..whole
            });
        }
        resources
    }
}
