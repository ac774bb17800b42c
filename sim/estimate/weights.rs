//! Latency as a weighted sum of the times at operators and on streams.

use std::collections::BTreeMap;

use crate::model::{Application, Flow, Instance, LatencyOf, Sink, StreamId, VertexId};

/// What a second at each vertex and on each stream adds to a latency.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    vertices: Vec<f64>,
    streams: Vec<f64>,
}

/// The sinks at which messages can end. An operator that a planner must leave alone counts as a
/// sink, but keeps its outputs or has no streams.
pub(super) fn working_sinks(
    instance: &Instance,
) -> impl Iterator<Item = (VertexId, &Sink)> + Clone {
    let Instance { application: app, topology, .. } = instance;
    let ends = app.vertices().filter(|&v| app.outputs(v).is_empty() && !app.inputs(v).is_empty());
    ends.filter_map(|v| Some((v, app.sink(v).filter(|sink| topology.node(sink.node).up)?)))
}

impl Weights {
    /// Those of the objective; `None` where they are [`Flow::paths`]. The worst path is no such
    /// sum, and gets the mean over the paths, which is a floor under it.
    pub fn of(instance: &Instance) -> Option<Self> {
        let (app, of) = (&instance.application, instance.objective.latency_of);
        if Self::are_paths(instance) {
            return None;
        }
        let sinks = working_sinks(instance).map(|(v, sink)| (v, sink.weight, app.flow(v)));
        let weighted = sinks.clone().map(|(sink, weight, flow)| match of {
            LatencyOf::Paths | LatencyOf::WorstPath => (sink, weight * flow.paths),
            LatencyOf::Messages => (sink, weight * flow.rate.0),
            LatencyOf::Sinks => (sink, if flow.rate.0 > 0.0 { weight } else { 0.0 }),
        });
        let total = match of {
            LatencyOf::Paths => 1.0,
            LatencyOf::WorstPath => {
                let paths = app.logical().paths_to();
                sinks.map(|(sink, ..)| paths[app.logical().position(sink)]).sum()
            }
            LatencyOf::Messages | LatencyOf::Sinks => weighted.clone().map(|(_, w)| w).sum(),
        };
        let shares = weighted.filter(|&(_, w)| w > 0.0).map(|(sink, w)| (sink, w / total));
        Some(match of {
            LatencyOf::WorstPath if !app.is_plain() => {
                Self::upstream(app, shares, |f| f.paths).shared_out(app)
            }
            LatencyOf::Paths | LatencyOf::WorstPath => Self::upstream(app, shares, |f| f.paths),
            LatencyOf::Messages | LatencyOf::Sinks => Self::of_sinks(app, shares),
        })
    }

    /// Whether the objective's latency is the aggregate latency.
    pub fn are_paths(instance: &Instance) -> bool {
        let app = &instance.application;
        instance.objective.latency_of == LatencyOf::Paths
            && app.sinks().filter_map(|v| app.sink(v)).all(|sink| sink.weight == 1.0)
    }

    /// Those of the aggregate latency.
    pub fn of_paths(app: &Application) -> Self {
        Self {
            vertices: app.vertices().map(|vertex| app.flow(vertex).paths).collect(),
            streams: app.streams().map(|stream| app.stream_flow(stream).paths).collect(),
        }
    }

    /// Of the sum of these multiples of sinks' mean latencies.
    pub fn of_sinks(app: &Application, sinks: impl Iterator<Item = (VertexId, f64)>) -> Self {
        Self::upstream(app, sinks, |flow| flow.rate.0)
    }

    /// Of this multiple of one path's mean latency. `next` leads along it, by logical position.
    pub(super) fn of_path(app: &Application, next: &[Option<usize>], weight: f64) -> Self {
        let graph = app.logical();
        let mut weights = Self::of_sinks(app, std::iter::empty());
        for id in app.streams() {
            let (from, to) = (app.stream(id).from, app.stream(id).to);
            if next[graph.position(from)] == Some(graph.position(to)) {
                weights.streams[id.index()] = weight * app.share(from) * app.portion(id);
                weights.vertices[to.index()] = weight * app.share(to);
            }
        }
        weights
    }

    /// Divided among replicas as any one path is. Keys may divide each input in its own way, and the
    /// mean over the paths would then be no floor under the worst.
    fn shared_out(mut self, app: &Application) -> Self {
        let graph = app.logical();
        let ends = |id| [app.stream(id).from, app.stream(id).to].map(|end| graph.position(end));
        let (mut at, mut on) = (vec![0.0; graph.names().count()], BTreeMap::new());
        app.vertices().for_each(|v| at[graph.position(v)] += self.vertex(v));
        app.streams().for_each(|id| *on.entry(ends(id)).or_insert(0.0) += self.stream(id));
        let own = |v| if graph.runs(v) { at[graph.position(v)] * app.share(v) } else { 0.0 };
        self.vertices = app.vertices().map(own).collect();
        let own = |id| on[&ends(id)] * app.share(app.stream(id).from) * app.portion(id);
        self.streams = app.streams().map(own).collect();
        self
    }

    /// Hands each sink's weight back to the sources, dividing it among inputs by their `part`.
    fn upstream(
        app: &Application,
        sinks: impl Iterator<Item = (VertexId, f64)>,
        part: fn(Flow) -> f64,
    ) -> Self {
        let (mut vertices, mut streams) =
            (vec![0.0; app.vertices().len()], vec![0.0; app.streams().len()]);
        sinks.for_each(|(sink, weight)| vertices[sink.index()] = weight);
        for &vertex in app.order().iter().rev().filter(|&&v| part(app.flow(v)) > 0.0) {
            for &stream in app.inputs(vertex) {
                let share = part(app.stream_flow(stream)) / part(app.flow(vertex));
                streams[stream.index()] = vertices[vertex.index()] * share;
                vertices[app.stream(stream).from.index()] += streams[stream.index()];
            }
        }
        Self { vertices, streams }
    }

    /// `own` times these, plus `times` the others.
    pub fn blended(mut self, own: f64, others: &Self, times: f64) -> Self {
        let weights = self.vertices.iter_mut().chain(&mut self.streams);
        for (weight, other) in weights.zip(others.vertices.iter().chain(&others.streams)) {
            *weight = own * *weight + times * other;
        }
        self
    }

    pub fn vertex(&self, vertex: VertexId) -> f64 {
        self.vertices[vertex.index()]
    }

    pub fn stream(&self, stream: StreamId) -> f64 {
        self.streams[stream.index()]
    }
}
