//! Measures the use of nodes and links over the measured span.

use std::collections::BTreeMap;
use std::ops::Range;

use super::message::Carried;
use super::resources::{ByResource, Charge, Charges, Occupancy, ResourceUse, UseOverTime};
use super::system::System;
use super::wiring::LegTraffic;
use super::{Lag, Resource, Span};
use crate::model::{
    Billable, Instance, Link, MONTH, NodeId, Pricing, Rate, Seconds, Time, Upkeep, VertexId, Watts,
};

/// Traffic and energy over some span.
#[derive(Clone, Copy, Debug, Default)]
pub struct Consumption {
    span: Seconds,
    wan_bytes: f64,
    /// Each of its rates times the span.
    billed: Billable,
    joules: f64,
    /// For nodes, and for bytes on links.
    dollars: f64,
}

impl Consumption {
    pub fn add(&mut self, other: &Self) {
        self.span = self.span + other.span;
        self.wan_bytes += other.wan_bytes;
        self.billed = self.billed + other.billed;
        self.joules += other.joules;
        self.dollars += other.dollars;
    }

    /// Counts energy and money here, and against one resource.
    fn charge(&mut self, resource: &mut Charge, joules: f64, dollars: f64) {
        (self.joules, self.dollars) = (self.joules + joules, self.dollars + dollars);
        (resource.joules, resource.dollars) =
            (resource.joules + joules, resource.dollars + dollars);
    }

    /// Dollars per month for the messages into and out of the cloud.
    fn cloud_bill(&self, pricing: &Pricing) -> f64 {
        pricing.monthly(Billable {
            free_blocks_per_s: self.billed.free_blocks_per_s / self.span.0,
            blocks_per_s: self.billed.blocks_per_s / self.span.0,
            connections: self.billed.connections / self.span.0,
        })
    }

    /// Gives the span its traffic, cost and power.
    pub fn fill(&self, span: Span, pricing: &Pricing) -> Span {
        Span {
            wan_bytes_per_s: self.wan_bytes / self.span.0,
            cost_usd_per_month: self.cloud_bill(pricing) + self.dollars * MONTH / self.span.0,
            power: Watts(self.joules / self.span.0),
            ..span
        }
    }
}

/// It is read only where the measured span starts or ends and before the system changes. Its sums
/// of floats are then the same however often a run pauses, since a pause only looks.
#[derive(Debug, Default)]
pub struct Meter {
    read_at: Time,
    /// Each station's running totals at the last reading.
    stations: Vec<Occupancy>,
    /// The messages that each leg had carried at the last reading.
    legs: Vec<Carried>,
    /// Since then: the traffic on routes that handovers have given up, and when they last touched
    /// each stream.
    given_up: Consumption,
    handed_over: BTreeMap<usize, Time>,
    /// These three are over the measured span up to the last reading.
    occupancies: ByResource<Occupancy>,
    charges: Charges,
    total: Consumption,
}

impl Meter {
    /// What was used since the last reading, if that span is measured.
    pub fn read(&mut self, system: &System) -> Option<Consumption> {
        let System { network, wiring, now, .. } = system;
        let given_up = std::mem::take(&mut self.given_up);
        let used = self.is_measuring(system).then(|| {
            let mut used = Consumption { span: (*now - self.read_at).seconds(), ..given_up };
            self.charge_links(system, wiring.connections(), &mut used);
            self.charge_nodes(system, &mut used);
            self.occupancies = self.occupancies(system);
            self.total.add(&used);
            used
        });
        self.read_at = *now;
        self.handed_over.clear();
        self.note_legs(system, wiring.connections());
        self.stations = (0..network.stations.len()).map(|at| running_totals(system, at)).collect();
        used
    }

    /// Reads these streams alone, which are about to be handed over.
    pub fn read_streams(&mut self, system: &System, streams: &[usize]) {
        if self.is_measuring(system) {
            let mut given_up = self.given_up;
            self.charge_links(system, streams.iter().copied(), &mut given_up);
            self.given_up = given_up;
        }
        self.handed_over.extend(streams.iter().map(|&stream| (stream, system.now)));
        self.note_legs(system, streams.iter().copied());
    }

    fn is_measuring(&self, System { network, now, .. }: &System) -> bool {
        let span = &network.recorder.measured;
        span.start <= self.read_at && *now <= span.end
    }

    fn note_legs(&mut self, system: &System, connections: impl Iterator<Item = usize>) {
        self.legs.resize(system.network.legs.len(), Carried::default());
        system.wiring.for_each_leg(connections, &system.network, system.topology(), |traffic| {
            self.legs[traffic.leg] = traffic.carried;
        });
    }

    /// The bytes that have entered WAN links in the measured span so far.
    pub fn wan_bytes(&self, system: &System) -> f64 {
        let mut unread = self.given_up.wan_bytes;
        unread_traffic(&self.legs, system, system.wiring.connections(), |_, link, [_, bytes]| {
            unread += if link.wan { bytes } else { 0.0 };
        });
        self.total.wan_bytes + unread
    }

    /// The work of each node that has hosted an operator, over the measured span so far.
    pub fn node_work(&self, system: &System) -> BTreeMap<NodeId, u128> {
        let nodes = self.occupancies.nodes.iter();
        let mut work: BTreeMap<_, _> = nodes.map(|(&id, used)| (id, used.work)).collect();
        self.unread_work(system).for_each(|(_, host, more)| *work.entry(host).or_default() += more);
        work
    }

    /// Over the measured span so far.
    pub fn occupancies(&self, system: &System) -> ByResource<Occupancy> {
        let (app, mut all) = (&system.instance.application, self.occupancies.clone());
        all.stations.resize(system.network.stations.len(), Occupancy::default());
        let mut vertices = app.vertices();
        for (index, total) in all.stations.iter_mut().enumerate() {
            let read = self.stations.get(index).copied().unwrap_or_default();
            let more = running_totals(system, index).since(read);
            total.add(more);
            if let Some(operator) = vertices
                .next()
                .filter(|&v| app.operator(v).is_some() && system.wiring.placement.runs(v))
            {
                all.nodes.entry(system.wiring.placement.node(operator)).or_default().add(more);
            }
        }
        all
    }

    fn charge_links(
        &mut self,
        system: &System,
        connections: impl Iterator<Item = usize>,
        used: &mut Consumption,
    ) {
        unread_traffic(&self.legs, system, connections, |traffic, link, [messages, bytes]| {
            let (joules, dollars) = (bytes * link.energy.0, bytes * link.usd_per_gb / 1e9);
            used.wan_bytes += if link.wan { bytes } else { 0.0 };
            let mut blocks = 0.0;
            if traffic.billed {
                let billed = system.instance.pricing.billable(Rate(messages), traffic.size);
                let since = self.handed_over.get(&traffic.connection).unwrap_or(&self.read_at);
                let connections =
                    if traffic.is_live { (system.now - *since).seconds().0 } else { 0.0 };
                used.billed = used.billed + Billable { connections, ..billed };
                blocks = billed.blocks_per_s;
            }
            if joules + dollars + blocks > 0.0 {
                let charge = self.charges.hops.entry(traffic.hop).or_default();
                used.charge(charge, joules, dollars);
                charge.blocks += blocks;
            }
        });
    }

    fn charge_nodes(&mut self, system: &System, used: &mut Consumption) {
        let (topology, span) = (system.topology(), used.span.0);
        let work: Vec<_> = self.unread_work(system).collect();
        let mut busy: BTreeMap<_, _> = topology.always_on().iter().map(|&id| (id, 0.0)).collect();
        for &(_, host, work) in &work {
            *busy.entry(host).or_default() += work as f64 / Time::PER_SECOND;
        }
        // The operators of a dedicated node can do more than its cores, which draw no more for that.
        let possible = |id: NodeId| busy[&id].min(span * f64::from(topology.node(id).cores));
        for &(operator, host, work) in work.iter().filter(|(.., work)| *work > 0) {
            let share = work as f64 / Time::PER_SECOND / busy[&host];
            let joules = topology.node(host).active_power(share * possible(host)).0;
            self.charges.operators.entry(operator).or_default().joules += joules;
        }
        for &id in busy.keys() {
            let (node, charge) = (topology.node(id), self.charges.nodes.entry(id).or_default());
            let Upkeep { power, usd_per_month } = node.upkeep();
            let joules = node.active_power(possible(id)).0 + power.0 * span;
            used.charge(charge, joules, usd_per_month * span / MONTH);
        }
    }

    /// Each operator, its node, and its work there since the last reading.
    fn unread_work(&self, system: &System) -> impl Iterator<Item = (VertexId, NodeId, u128)> {
        let app = &system.instance.application;
        system.wiring.placement.operators(app).map(|operator| {
            let done = u128::from(system.network.work_done(operator.index(), system.now));
            let read = self.stations.get(operator.index()).map_or(0, |before| before.work);
            (operator, system.wiring.placement.node(operator), done - read)
        })
    }

    /// The sources' lags, once it has been read at the end of the measured span.
    pub fn lags(&self, System { instance, network, now, .. }: &System) -> Vec<Lag> {
        let Range { start, end } = network.recorder.measured;
        let lag = |source: VertexId| {
            let integral = self.occupancies.stations.get(source.index()).map_or(0, |own| own.lag);
            let mean = Time((integral / u128::from((end - start).0)) as u64).seconds();
            Lag { source, mean, last: network.tasks.vertices[source.index()].lag(*now).seconds() }
        };
        instance.application.sources().filter(|_| network.tasks.has_backpressure).map(lag).collect()
    }

    /// Whether anything has been blocked in the measured span, up to the last reading.
    pub fn has_blocked(&self) -> bool {
        self.occupancies.stations.iter().any(|station| station.blocked > 0)
    }

    /// `widest` has every replica that has ever run.
    pub fn resources(
        &self,
        system: &System,
        widest: &Instance,
        over_time: &UseOverTime,
    ) -> Vec<Resource> {
        let Self { occupancies, charges, total, .. } = self;
        let cloud_bill = total.cloud_bill(&system.instance.pricing);
        ResourceUse { occupancies, charges, cloud_bill, over_time }.list(widest, &system.network)
    }
}

/// Since the start of the run.
fn running_totals(System { network, now, .. }: &System, station: usize) -> Occupancy {
    let task = network.tasks.vertices.get(station);
    let blocked = task.map_or(0, |task| task.blocked(*now).0.into());
    match network.stations[station].queue() {
        Some(queue) => Occupancy {
            work: network.work_done(station, *now).into(),
            sojourn: queue.totals.sojourn + queue.open_sojourn(*now),
            served: queue.totals.served,
            blocked,
            lag: 0,
        },
        None => {
            let lag = task.map_or(0, |task| task.lag_integral(*now));
            Occupancy { blocked, lag, ..Occupancy::default() }
        }
    }
}

/// Reports each leg with its link, and the messages and bytes that it has carried since it had
/// carried `read`.
fn unread_traffic(
    read: &[Carried],
    system: &System,
    connections: impl Iterator<Item = usize>,
    mut report: impl FnMut(LegTraffic, &Link, [f64; 2]),
) {
    system.wiring.for_each_leg(connections, &system.network, system.topology(), |traffic| {
        let (now, read) = (traffic.carried, read.get(traffic.leg).copied().unwrap_or_default());
        let messages = (now.messages - read.messages) as f64;
        let bytes = (messages + now.surplus.since(read.surplus)) * traffic.size.0;
        let link = system.topology().link(traffic.hop.link());
        report(traffic, link, [messages, bytes]);
    });
}
