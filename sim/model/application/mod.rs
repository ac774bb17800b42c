//! The physical graph, which has a vertex for each replica, with the rates, sizes and weights that
//! follow from it.

mod changes;
mod key_shares;
mod partners;
mod path_weights;
mod presence;
mod rates;
mod replicas;
mod sizes;

use std::sync::Arc;

pub use rates::TotalRates;

use super::combiner::Combiner;
use super::logical::LogicalGraph;
use super::{
    Aggregate, Bytes, Cadence, Combining, NodeId, Operator, Partition, Rate, Role, Sink, Source,
    Stream, StreamId, Unevenness, Vertex, VertexId, WhenFull,
};

/// The most vertices that an application may have.
pub const MAX_VERTICES: usize = 20_000;

/// The traffic on a stream, or into a vertex (for a source, out of it).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Flow {
    /// Messages per second. With bursts, it is the mean.
    pub rate: Rate,
    /// The mean size of a message.
    pub size: Bytes,
    /// Its weight in the aggregate latency: how many of the source-to-sink paths as written pass
    /// here. Replicas, and the streams between them, each have their share of that number.
    pub paths: f64,
    pub(crate) cadence: Cadence,
}

/// What follows at a vertex from bursts, sizes that vary, keys, aggregates and joins.
#[derive(Clone, Debug, Default)]
struct Detail {
    arriving: Unevenness,
    sent: Unevenness,
    /// Under [`Partition::Key`]: its share of its operator's input, and its hottest key's of its own.
    keyed: Option<(f64, f64)>,
    /// Under [`Partition::Nearest`], once the placement is known: its share of its operator's input.
    routed: Option<f64>,
    combiner: Option<Combiner>,
    /// The mean time from the service of the part that gives a result its birth to that result.
    combining_wait: f64,
}

/// A directed acyclic graph of sources, operators and sinks.
///
/// Each replica of an operator is a vertex of its own, named `detect#1`, `detect#2` and so on.
/// [`Self::replicas`] and [`Self::logical_name`] lead from the graph as written to these and back.
/// So is each spare that `max_replicas` allows, which has no streams and needs no node. A standby,
/// `detect#standby`, is an operator with inputs and no outputs. What no live source feeds, as before a
/// source's `from`, has no streams and needs no node either.
#[derive(Clone, Debug)]
pub struct Application {
    logical: Arc<LogicalGraph>,
    vertices: Vec<Vertex>,
    streams: Vec<Stream>,
    inputs: Vec<Vec<StreamId>>,
    outputs: Vec<Vec<StreamId>>,
    order: Vec<VertexId>,
    operators: Vec<VertexId>,
    /// The replicas that do not run, by rising index.
    spares: Vec<VertexId>,
    absent: Vec<VertexId>,
    vertex_flows: Vec<Flow>,
    stream_flows: Vec<Flow>,
    /// By vertex; empty for an application that has no use for them.
    details: Vec<Detail>,
    /// Whether the streams to nearest replicas have the probabilities of one placement.
    is_routed: bool,
    is_elastic: bool,
    /// False once a planner's problem has lost operators or streams.
    is_whole: bool,
    path_count: f64,
}

impl Application {
    /// Lays out the graph as written, whose streams name their ends by position in `vertices`.
    /// The caller has checked that names are unique, that sources have no input and sinks no
    /// output, and that every other end of a vertex has a stream. `None` for a cycle.
    pub(crate) fn new(vertices: Vec<Vertex>, streams: Vec<Stream>) -> Option<Self> {
        let (logical, vertices) = LogicalGraph::new(vertices, streams)?;
        Some(Self::lay_out(logical, vertices))
    }

    fn lay_out(logical: LogicalGraph, vertices: Vec<Vertex>) -> Self {
        let streams = logical.expand();
        let (mut order, spares): (Vec<_>, _) =
            (0..vertices.len()).map(VertexId::new).partition(|&v| logical.runs(v));
        order.sort_by_key(|&v| (logical.depth(v), &vertices[v.index()].name));
        let is_operator = |v: &VertexId| matches!(vertices[v.index()].role, Role::Operator(_));
        let mut app = Self {
            vertex_flows: vec![Flow::default(); vertices.len()],
            stream_flows: vec![Flow::default(); streams.len()],
            operators: order.iter().copied().filter(is_operator).collect(),
            is_elastic: order.iter().any(|&vertex| logical.is_elastic(vertex)),
            logical: Arc::new(logical),
            order,
            spares,
            absent: Vec::new(),
            vertices,
            streams,
            inputs: Vec::new(),
            outputs: Vec::new(),
            details: Vec::new(),
            is_routed: false,
            is_whole: true,
            path_count: 0.0,
        };
        app.index_streams();
        app.derive_rates();
        app.derive_sizes();
        app.weigh_paths();
        app
    }

    /// Every source, operator and sink, spares included, by rising index.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = VertexId> + Clone + use<> {
        (0..self.vertices.len()).map(VertexId::new)
    }

    /// Every stream, by rising index.
    pub fn streams(&self) -> impl ExactSizeIterator<Item = StreamId> + Clone + use<> {
        (0..self.streams.len()).map(StreamId::new)
    }

    /// The running operators in deployment order: breadth first from the sources, each after all that
    /// feed it, ties by name.
    pub fn operators(&self) -> &[VertexId] {
        &self.operators
    }

    /// All vertices but the spares and the absent ones, in deployment order.
    pub(crate) fn order(&self) -> &[VertexId] {
        &self.order
    }

    /// The vertex's name in the scenario.
    pub fn name(&self, vertex: VertexId) -> &str {
        &self.vertices[vertex.index()].name
    }

    /// The name that keys its random numbers, which `max_replicas` does not change.
    pub(crate) fn seed_name(&self, vertex: VertexId) -> &str {
        if self.logical.is_original(vertex) { self.logical_name(vertex) } else { self.name(vertex) }
    }

    /// The vertex of that name.
    pub fn find(&self, name: &str) -> Option<VertexId> {
        self.vertices().find(|&v| self.name(v) == name)
    }

    /// The vertices behind a name of the graph as written: an operator's running replicas, or else
    /// the one vertex. None for an unknown name.
    pub fn replicas(&self, name: &str) -> impl ExactSizeIterator<Item = VertexId> + Clone + use<> {
        self.logical.replicas(name).map(VertexId::new)
    }

    /// The vertex's name in the graph as written: `detect` for `detect#2`.
    pub fn logical_name(&self, vertex: VertexId) -> &str {
        self.logical.name(self.logical.position(vertex))
    }

    pub(crate) fn logical(&self) -> &LogicalGraph {
        &self.logical
    }

    pub(crate) fn role(&self, vertex: VertexId) -> &Role {
        &self.vertices[vertex.index()].role
    }

    pub(crate) fn operator(&self, vertex: VertexId) -> Option<&Operator> {
        match self.role(vertex) {
            Role::Operator(operator) => Some(operator),
            _ => None,
        }
    }

    pub(crate) fn source(&self, vertex: VertexId) -> Option<&Source> {
        match self.role(vertex) {
            Role::Source(source) => Some(source),
            _ => None,
        }
    }

    pub(crate) fn sink(&self, vertex: VertexId) -> Option<&Sink> {
        match self.role(vertex) {
            Role::Sink(sink) => Some(sink),
            _ => None,
        }
    }

    /// Whether it is an aggregate or a join.
    pub(crate) fn combines(&self, vertex: VertexId) -> bool {
        self.operator(vertex).is_some_and(|operator| operator.combining.is_some())
    }

    /// Whether it is an aggregate over windows of time.
    pub(crate) fn closes_by_time(&self, vertex: VertexId) -> bool {
        let combining = self.operator(vertex).and_then(|operator| operator.combining);
        matches!(combining, Some(Combining::Aggregate(Aggregate::Time { .. })))
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = VertexId> + Clone {
        self.vertices().filter(|&v| self.source(v).is_some() && !self.is_absent(v))
    }

    pub(crate) fn sinks(&self) -> impl Iterator<Item = VertexId> + Clone {
        self.vertices().filter(|&v| self.sink(v).is_some() && !self.is_absent(v))
    }

    /// The node of a source or sink; `None` for an operator.
    pub fn pin(&self, vertex: VertexId) -> Option<NodeId> {
        match self.role(vertex) {
            Role::Source(source) => Some(source.node),
            Role::Sink(sink) => Some(sink.node),
            Role::Operator(_) => None,
        }
    }

    /// The stream's ends and probability.
    pub fn stream(&self, stream: StreamId) -> &Stream {
        &self.streams[stream.index()]
    }

    /// `camera → detect`.
    pub(crate) fn stream_name(&self, stream: StreamId) -> String {
        let Stream { from, to, .. } = *self.stream(stream);
        format!("{} → {}", self.name(from), self.name(to))
    }

    /// The streams into a vertex.
    pub fn inputs(&self, vertex: VertexId) -> &[StreamId] {
        &self.inputs[vertex.index()]
    }

    /// The streams out of a vertex.
    pub fn outputs(&self, vertex: VertexId) -> &[StreamId] {
        &self.outputs[vertex.index()]
    }

    /// The vertices that feed this one.
    pub(crate) fn upstream(&self, vertex: VertexId) -> impl Iterator<Item = VertexId> + Clone {
        self.inputs(vertex).iter().map(|&s| self.stream(s).from)
    }

    /// The vertices that this one feeds.
    pub(crate) fn downstream(&self, vertex: VertexId) -> impl Iterator<Item = VertexId> + Clone {
        self.outputs(vertex).iter().map(|&s| self.stream(s).to)
    }

    /// What enters an operator or sink, or leaves a source.
    pub fn flow(&self, vertex: VertexId) -> Flow {
        self.vertex_flows[vertex.index()]
    }

    /// What a stream carries.
    pub fn stream_flow(&self, stream: StreamId) -> Flow {
        self.stream_flows[stream.index()]
    }

    /// How many paths of the graph as written run from a source to a sink.
    pub(crate) fn path_count(&self) -> f64 {
        self.path_count
    }

    /// The memory that an operator needs on its node, state and window included. It is also
    /// what a migration moves. Sources and sinks need none.
    pub fn footprint(&self, vertex: VertexId) -> Bytes {
        self.operator(vertex).map_or(Bytes(0.0), |operator| {
            operator.memory + self.state(vertex) + self.window_size(vertex)
        })
    }

    /// A replica's part of its operator's `state`.
    pub(crate) fn state(&self, vertex: VertexId) -> Bytes {
        match self.operator(vertex) {
            Some(operator) if operator.partition == Partition::Key => {
                let groups = self.logical.key_groups(vertex);
                operator.state * groups.share(groups.of_replica(self.logical.number(vertex)))
            }
            operator => operator.map_or(Bytes(0.0), |operator| operator.state),
        }
    }

    /// What a checkpoint keeps of a replica.
    pub(crate) fn snapshot_size(&self, vertex: VertexId) -> Bytes {
        self.state(vertex) + self.window_size(vertex)
    }

    fn window_size(&self, vertex: VertexId) -> Bytes {
        let held = self.operator(vertex).map(|own| own.window).filter(|&window| window > 1);
        self.flow(vertex).size * f64::from(held.unwrap_or(0))
    }

    /// A source's rate per second between its bursts, or an operator's selectivity.
    pub(crate) fn load(&self, vertex: VertexId) -> f64 {
        match self.role(vertex) {
            Role::Source(source) => source.rate.0,
            Role::Operator(operator) => operator.selectivity,
            Role::Sink(_) => self.flow(vertex).rate.0,
        }
    }

    pub(crate) fn is_keyed(&self, vertex: VertexId) -> bool {
        self.operator(vertex).is_some_and(|operator| operator.partition == Partition::Key)
    }

    /// The first operator with a `queue` that does this when it is full.
    pub(crate) fn first_queue_that(&self, when_full: WhenFull) -> Option<VertexId> {
        let does = |&vertex: &VertexId| self.operator(vertex)?.room(when_full).map(|_| vertex);
        self.operators.iter().find_map(does)
    }

    /// Whether it is one of several replicas, of which senders use the nearest.
    pub(crate) fn goes_to_nearest(&self, vertex: VertexId) -> bool {
        self.operator(vertex).is_some_and(|o| o.partition == Partition::Nearest && o.replicas > 1)
    }

    /// The streams into a vertex, in one group for each input as written.
    pub(crate) fn written_inputs(
        &self,
        vertex: VertexId,
    ) -> impl Iterator<Item = &[StreamId]> + Clone {
        let sender = |&stream: &StreamId| self.logical.position(self.stream(stream).from);
        self.inputs(vertex).chunk_by(move |a, b| sender(a) == sender(b))
    }

    fn index_streams(&mut self) {
        self.inputs = vec![Vec::new(); self.vertices.len()];
        self.outputs = self.inputs.clone();
        for (index, stream) in self.streams.iter().enumerate() {
            self.outputs[stream.from.index()].push(StreamId::new(index));
            self.inputs[stream.to.index()].push(StreamId::new(index));
        }
    }
}

#[cfg(test)]
mod tests;
