//! Which sinks are expected to miss their deadlines.

use std::ops::Range;

use super::Estimator;
use super::delay::Delay;
use super::weights::working_sinks;
use crate::model::{Application, Hop, Instance, NodeId, StreamId, VertexId};

/// With more ways into a vertex than this, each of its inputs counts as the slowest way through it.
const MAX_WAYS: usize = 64;

/// One way to the output of a vertex.
#[derive(Clone, Copy)]
struct WayIn {
    /// Of the messages there.
    share: f64,
    delay: Delay,
    /// The node of the last vertex on it that has one.
    last: Option<NodeId>,
}

/// The ways to some vertices. It can be used again for others.
#[derive(Default)]
pub struct Ways {
    all: Vec<WayIn>,
    /// By vertex.
    to: Vec<Range<usize>>,
    route: Vec<Hop>,
}

impl Ways {
    pub fn new(app: &Application) -> Self {
        let vertices = app.vertices().len();
        Self { all: Vec::with_capacity(2 * vertices), to: vec![0..0; vertices], route: Vec::new() }
    }

    /// Whether a sink that has just been followed has too few deliveries on time.
    pub fn is_late(&self, app: &Application, vertex: VertexId) -> bool {
        let Some(sink) = app.sink(vertex) else { return false };
        sink.deadline.is_some_and(|deadline| {
            let ways = self.all[self.to[vertex.index()].clone()].iter();
            let late = ways.map(|way| way.share * way.delay.late(deadline.0, sink.on_time));
            late.sum::<f64>() > 1.0 - sink.on_time + 1e-12
        })
    }
}

impl Instance {
    pub(crate) fn has_deadlines(&self) -> bool {
        let app = &self.application;
        app.sinks().any(|vertex| app.sink(vertex).is_some_and(|sink| sink.deadline.is_some()))
    }
}

impl Estimator<'_> {
    /// The sinks with too few deliveries on time. An operator without a node takes what `least`
    /// has for it, by vertex, or else no time. Placing more can only add to them.
    pub(crate) fn late_sinks(&self, least: &[Delay]) -> Vec<VertexId> {
        let app = &self.instance().application;
        let mut ways = Ways::new(app);
        let least = |vertex: VertexId| least.get(vertex.index()).copied().unwrap_or_default();
        self.follow_ways(&mut ways, app.order(), least, |_| None);
        let sinks = working_sinks(self.instance()).map(|(vertex, _)| vertex);
        sinks.filter(|&sink| ways.is_late(app, sink)).collect()
    }

    /// Finds the ways to `vertices`, each of which comes after all that feed it. An operator without
    /// a node takes its `least`, and `unrouted` may know the least time of its streams.
    pub(crate) fn follow_ways(
        &self,
        Ways { all: ways, to: ways_of, route }: &mut Ways,
        vertices: &[VertexId],
        least: impl Fn(VertexId) -> Delay,
        unrouted: impl Fn(StreamId) -> Option<Delay>,
    ) {
        let Instance { application: app, topology, .. } = self.instance();
        ways.clear();
        for &vertex in vertices.iter().filter(|&&v| app.flow(v).rate.0 > 0.0) {
            let (first, inputs, node) = (ways.len(), app.inputs(vertex), self.node(vertex));
            let unplaced = if node.is_none() { least(vertex) } else { Delay::default() };
            let own = self.operator_delay(vertex) + unplaced;
            let count: usize = app.upstream(vertex).map(|from| ways_of[from.index()].len()).sum();
            for &stream in inputs.iter().filter(|&&s| app.stream_flow(s).rate.0 > 0.0) {
                let (from, here) = (app.stream(stream).from, ways.len());
                let before = ways_of[from.index()].clone();
                if count > MAX_WAYS && inputs.len() > 1 {
                    let delays = ways[before].iter().map(|way| way.delay);
                    let delay = delays.fold(Delay::default(), |a, b| a.each(b, f64::max));
                    ways.push(WayIn { share: 1.0, delay, last: self.node(from) });
                } else {
                    ways.extend_from_within(before);
                }
                let share = app.stream_flow(stream).rate.0 / self.rate_beside(stream);
                let added = self.stream_delay(stream, route) + own;
                let known = unrouted(stream);
                for way in &mut ways[here..] {
                    // No way through the operators between is shorter than this.
                    let ends = way.last.zip(node).filter(|_| self.node(from).is_none());
                    let direct = || Some(Delay::fixed(topology.latency_floor(ends?.0, ends?.1)?.0));
                    let delay = way.delay + added + known.or_else(direct).unwrap_or_default();
                    *way = WayIn { share: way.share * share, delay, last: node.or(way.last) };
                }
            }
            let birth = WayIn { share: 1.0, delay: Delay::default(), last: node };
            ways.extend(inputs.is_empty().then_some(birth));
            ways_of[vertex.index()] = first..ways.len();
        }
    }

    /// The rate of which a stream's is a share at its receiver. A join's result is late if any of
    /// its parts is, so each input as written counts in full.
    fn rate_beside(&self, stream: StreamId) -> f64 {
        let app = &self.instance().application;
        let to = app.stream(stream).to;
        let input =
            app.is_join(to).then(|| app.written_inputs(to).find(|all| all.contains(&stream)));
        let rate = |all: &[StreamId]| all.iter().map(|&s| app.stream_flow(s).rate.0).sum();
        input.flatten().map_or(app.flow(to).rate.0, rate)
    }

    /// How many sinks are expected to miss their deadlines.
    pub(crate) fn deadlines_missed(&self) -> u32 {
        self.late_sinks(&[]).len() as u32
    }
}
