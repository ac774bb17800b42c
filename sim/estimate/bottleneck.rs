//! Says, in words and numbers, why a placement is infeasible.

use super::queueing::{Demand, FULL};
use super::{Estimate, Estimator};
use crate::model::wording::{per_cent, some_of};
use crate::model::{
    Application, Bandwidth, Bytes, Hop, Instance, NodeId, Placement, Rate, Seconds, StreamId,
    VertexId,
};

/// The tightest constraint that a placement breaks, such as
/// `link north-3 → north needs 142 Mbps of 100 Mbps (stream camera → detect)`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Bottleneck(String);

/// A broken constraint, and its demand as a multiple of its capacity.
type Breach = (f64, String);

/// `stream a`, or `streams a, b, c and 2 more`.
fn culprits(kind: &str, names: Vec<String>) -> String {
    format!("{kind}{} {}", if names.len() == 1 { "" } else { "s" }, some_of(names.iter(), 3))
}

/// Of a chain with this load. A long one is named by its ends.
pub fn overloaded_chain(mut names: Vec<&str>, node: &str, load: f64) -> String {
    const NAMED: usize = 6;
    if names.len() > NAMED {
        names.splice(NAMED - 1..names.len() - 1, ["…"]);
    }
    let names = names.join(", ");
    format!(
        "the chain of {names} on {node} needs {load:.2} threads, and is one (see `runtime.chaining`)"
    )
}

/// Of a stream that needs this multiple of its limit.
pub fn short_of_credits(stream: &str, limit: Bandwidth, load: f64) -> String {
    format!("stream {stream} needs {} but its credits allow {limit}", limit * load)
}

/// Of a keyed replica that gets most of its input with one key, which more replicas cannot help.
pub fn one_hot_key(app: &Application, replica: VertexId) -> Option<String> {
    let share = app.hottest_key(replica).filter(|&share| share > 0.5)?;
    Some(format!("one key is {} of its input, and no key is ever split", per_cent(share)))
}

impl Estimate {
    /// Estimates a whole placement from scratch.
    ///
    /// # Errors
    /// The tightest constraint that the placement breaks.
    pub fn of(instance: &Instance, placement: &Placement) -> Result<Self, Bottleneck> {
        let instance = instance.as_routed(placement);
        let estimator = Estimator::with(&instance, placement);
        estimator.bottleneck().map_or_else(|| Ok(estimator.estimate_anyway()), Err)
    }
}

impl Estimator<'_> {
    /// Why what is placed so far is infeasible; `None` when it is feasible.
    pub fn bottleneck(&self) -> Option<Bottleneck> {
        if self.is_feasible() {
            return None;
        }
        let Instance { application: app, topology, .. } = self.instance();
        let hops = topology.links().flat_map(|link| [link.hop(0), link.hop(1)]);
        let worst_hop = hops.max_by(|&a, &b| self.hop_load(a).total_cmp(&self.hop_load(b)));
        let tighter = |worst: Breach, next: Breach| if next.0 > worst.0 { next } else { worst };
        let operators = app.operators().iter().filter_map(|&v| Some((self.operator_breach(v)?, v)));
        let worst_operator = operators.reduce(|a, b| if b.0.0 > a.0.0 { b } else { a });
        let advised = |((load, why), v): (Breach, _)| (load, why + &self.advice(v, load));
        let breaches = (worst_operator.map(advised).into_iter())
            .chain(app.streams().filter_map(|stream| self.missing_route(stream)))
            .chain(topology.nodes().filter_map(|node| self.node_breach(node)))
            .chain(worst_hop.and_then(|hop| self.hop_breach(hop)))
            .chain(app.vertices().filter_map(|vertex| self.chain_breach(vertex)))
            .chain(app.streams().filter_map(|stream| self.credit_breach(stream)));
        let worst = breaches.reduce(tighter);
        Some(Bottleneck(worst.map_or("a load is too large to compute".into(), |(_, why)| why)))
    }

    /// Whether it is infeasible by load alone: `on`, memory and routes all hold.
    pub(crate) fn overloads_only(&self) -> bool {
        let instance = self.instance();
        let Instance { application: app, topology, .. } = instance;
        let is_at_home = |&operator: &VertexId| {
            self.node(operator).is_none_or(|id| {
                instance.permits(operator, id)
                    && !self.is_beside_twin(operator, id)
                    && topology.node(id).holds(Bytes(self.memory_used(id)))
            })
        };
        !self.is_feasible()
            && app.operators().iter().all(is_at_home)
            && app.streams().all(|stream| self.missing_route(stream).is_none())
    }

    /// [`Self::bottleneck`] with an operator on a node. Changes nothing.
    pub(crate) fn obstacle(&mut self, operator: VertexId, node: NodeId) -> Option<String> {
        self.trial(|estimator| {
            estimator.place(operator, node);
            estimator.bottleneck().map(|bottleneck| bottleneck.0)
        })
    }

    fn operator_breach(&self, operator: VertexId) -> Option<Breach> {
        let (instance, id) = (self.instance(), self.node(operator)?);
        let (app, node) = (&instance.application, instance.topology.node(id));
        let subject = || format!("operator {} on {}", app.name(operator), node.name);
        if !instance.permits(operator, id) {
            let why = match node {
                _ if !node.up => "the node has failed",
                _ if node.gateway => "a gateway hosts nothing",
                _ if !node.operators => "the node has `operators = false`",
                _ => "the operator's `on` rules that node out",
            };
            return Some((f64::INFINITY, format!("{} is not allowed: {why}", subject())));
        }
        if self.is_beside_twin(operator, id) && app.logical().is_standby(operator) {
            let why = "a standby needs another node than its operator's";
            return Some((f64::INFINITY, format!("{} is not allowed: {why}", subject())));
        }
        let Demand { busy, service, pause, .. } = Demand::of_operator(app, operator, node);
        (busy >= FULL).then(|| {
            let (gets, each) = (app.flow(operator).rate, Seconds(service + pause));
            let serves = Rate(1.0 / each.0);
            let with = if pause > 0.0 { ", with its `wait`" } else { "" };
            (busy, format!("{} gets {gets} but can serve {serves} ({each} each{with})", subject()))
        })
    }

    /// For the first vertex of a chain. One operator alone has a breach of its own.
    fn chain_breach(&self, first: VertexId) -> Option<Breach> {
        let Instance { application: app, topology, .. } = self.instance();
        let load = Some(self.threads()?.stints[first.index()].load).filter(|&load| load >= FULL)?;
        let operators = self.thread(first).into_iter().filter(|&v| app.operator(v).is_some());
        let names = Vec::from_iter(operators.map(|operator| app.name(operator)));
        let node = &topology.node(self.node(first)?).name;
        (names.len() > 1).then(|| (load, overloaded_chain(names, node, load)))
    }

    fn credit_breach(&self, stream: StreamId) -> Option<Breach> {
        let Instance { application: app, topology, runtime, .. } = self.instance();
        let load = Some(self.credit_load(stream)).filter(|&load| load >= FULL)?;
        let limit = runtime.flink()?.credit_limit(topology, self.hops(stream, &mut Vec::new()));
        Some((load, short_of_credits(&app.stream_name(stream), limit, load)))
    }

    /// For an operator with this load on its node: how many replicas would do, if the node has the
    /// cores for them, or if no node could serve it alone but all together could.
    fn advice(&self, vertex: VertexId, load: f64) -> String {
        let instance = self.instance();
        let Instance { application: app, topology, .. } = instance;
        let Some((operator, id)) =
            app.operator(vertex).zip(self.node(vertex)).filter(|_| load.is_finite())
        else {
            return String::new();
        };
        let load_on = |node| Demand::of_operator(app, vertex, topology.node(node)).load;
        if let Some(hottest) = app.hottest_key(vertex) {
            return match hottest * load >= FULL {
                true => "; its hottest key alone is too much, and no key is ever split".into(),
                false => one_hot_key(app, vertex)
                    .map_or("; more `replicas` would spread its keys".into(), |why| {
                        format!("; {why}")
                    }),
            };
        }
        let cores = |node| f64::from(topology.node(node).cores);
        let (mut nodes, replicas) = (instance.candidates(vertex), operator.replicas as f64);
        let capacity = || instance.candidates(vertex).map(|n| cores(n) / load_on(n)).sum::<f64>();
        let needed = (load * replicas / FULL).floor() + 1.0;
        let is_capped = operator.max_replicas.is_some_and(|most| needed > most as f64);
        let fix = match is_capped {
            true => format!("give it `replicas` and `max_replicas` of {needed} or more"),
            false => format!("give it `replicas = {needed}` or more"),
        };
        if operator.wait.0 > 0.0 && load_on(id) < cores(id) && needed.is_finite() {
            return format!("; a `wait` holds a replica, so {fix}");
        }
        if app.goes_to_nearest(vertex) {
            return "; under `partition = \"nearest\"` a sender uses only its nearest replicas"
                .into();
        }
        let helps =
            load < cores(id) || (nodes.all(|n| load_on(n) >= FULL) && capacity() > replicas);
        match helps && needed.is_finite() {
            true => {
                format!("; an operator uses one core, so {fix}")
            }
            false => String::new(),
        }
    }

    fn missing_route(&self, stream: StreamId) -> Option<Breach> {
        let Instance { application: app, topology, .. } = self.instance();
        let (from, to) = self.stream_ends(stream)?;
        topology.latency(from, to).is_none().then(|| {
            let [from, to] = [from, to].map(|n| &topology.node(n).name);
            let stream = app.stream_name(stream);
            (f64::INFINITY, format!("no route leads from {from} to {to} (stream {stream})"))
        })
    }

    fn node_breach(&self, id: NodeId) -> Option<Breach> {
        let (app, node) = (&self.instance().application, self.instance().topology.node(id));
        let (load, memory) = (self.node_load(id), Bytes(self.memory_used(id)));
        let (excess, needs) = if !node.holds(memory) {
            (memory.0 / node.memory.0, format!("{memory} of its {} of memory", node.memory))
        } else if load >= FULL * f64::from(node.cores) {
            (load / f64::from(node.cores), format!("{load:.2} cores of {}", node.cores))
        } else {
            return None;
        };
        let residents = app.operators().iter().filter(|&&v| self.node(v) == Some(id));
        let residents = culprits("operator", residents.map(|&v| app.name(v).into()).collect());
        Some((excess, format!("node {} needs {needs} ({residents})", node.name)))
    }

    fn hop_breach(&self, hop: Hop) -> Option<Breach> {
        let Instance { application: app, topology, .. } = self.instance();
        let load = Some(self.hop_load(hop)).filter(|&load| load >= FULL)?;
        let mut route = Vec::new();
        let mut streams: Vec<_> = app.streams().collect();
        streams.retain(|&stream| {
            let routed = |(from, to)| topology.route(from, to, &mut route) && route.contains(&hop);
            self.stream_ends(stream).is_some_and(routed)
        });
        let traffic = |&s: &StreamId| app.stream_flow(s).rate.0 * app.stream_flow(s).size.0;
        streams.sort_by(|a, b| traffic(b).total_cmp(&traffic(a)));
        let streams = culprits("stream", streams.iter().map(|&s| app.stream_name(s)).collect());
        let (name, bandwidth) = (topology.hop_name(hop), topology.bandwidth(hop));
        Some((load, format!("link {name} needs {} of {bandwidth} ({streams})", bandwidth * load)))
    }
}
