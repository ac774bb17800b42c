//! The same application under another load, or with parts taken out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Application;
use crate::model::{NodeId, Rate, Role, Sink, Stream, VertexId};

impl Application {
    /// The same graph under another load: `load` gives a source's mean rate per second or an
    /// operator's selectivity, where it differs. Bursts scale along, and sizes follow the new mix.
    pub(crate) fn with_load(&self, load: impl Fn(VertexId) -> Option<f64>) -> Self {
        let mut app = self.clone();
        for (vertex, id) in app.vertices.iter_mut().zip(self.vertices()) {
            match (&mut vertex.role, load(id)) {
                (Role::Source(source), Some(rate)) => source.set_mean_rate(Rate(rate)),
                (Role::Operator(operator), Some(share)) => operator.selectivity = share,
                _ => {}
            }
        }
        app.derive_rates();
        app.follow_mix();
        if app.vertices().any(|vertex| app.is_keyed(vertex)) {
            app.weigh_paths();
        }
        app
    }

    /// The same graph where the streams have these chances, which follow the nearest replicas.
    pub(in crate::model) fn routed(&self, chances: &[f64]) -> Self {
        let mut app = Self { is_routed: true, ..self.clone() };
        app.streams.iter_mut().zip(chances).for_each(|(stream, &own)| stream.probability = own);
        app.derive_rates();
        app.follow_mix();
        app.weigh_paths();
        app
    }

    /// The same graph with every source so many times as fast, in its trace and bursts too.
    pub(crate) fn with_rates_times(&self, factor: f64) -> Self {
        let scaled = |vertex| self.source(vertex).map(|own| own.mean_rate(own.rate).0 * factor);
        let mut app = self.with_load(scaled);
        for vertex in &mut app.vertices {
            if let Role::Source(source) = &mut vertex.role
                && let Some(trace) = &mut source.trace
            {
                Arc::make_mut(trace).steps.iter_mut().for_each(|step| step.1 = step.1 * factor);
            }
        }
        app
    }

    /// The same graph with every source at its present rate for ever.
    pub(crate) fn without_traces(&self) -> Self {
        let mut app = self.clone();
        for vertex in &mut app.vertices {
            if let Role::Source(source) = &mut vertex.role {
                source.trace = None;
            }
        }
        app.derive_sizes();
        app
    }

    /// Makes an operator a dead end that stays on `node`, as a sink is.
    pub(crate) fn strand(&mut self, operator: VertexId, node: NodeId) {
        self.vertices[operator.index()].role = Role::Sink(Sink::new(node));
        self.operators.retain(|&other| other != operator);
        self.is_whole = false;
        self.derive_rates();
    }

    /// The same for many operators, which also lose all their streams.
    pub(in crate::model) fn set_aside(&mut self, operators: &BTreeMap<VertexId, NodeId>) {
        for (operator, &node) in operators {
            self.vertices[operator.index()].role = Role::Sink(Sink::new(node));
        }
        self.operators.retain(|operator| !operators.contains_key(operator));
        self.retain_streams(|s| !operators.contains_key(&s.from) && !operators.contains_key(&s.to));
    }

    /// Limits an operator to these nodes, which are in rising order.
    pub(crate) fn confine(&mut self, operator: VertexId, nodes: Arc<[NodeId]>) {
        if let Role::Operator(operator) = &mut self.vertices[operator.index()].role {
            operator.allowed = Some(nodes);
        }
    }

    /// Takes the other streams out, which may leave operators without input or output. The
    /// deployment order and the message sizes stay.
    pub(crate) fn retain_streams(&mut self, keep: impl Fn(&Stream) -> bool) {
        let all = self.streams.drain(..).zip(self.stream_flows.drain(..));
        (self.streams, self.stream_flows) = all.filter(|(stream, _)| keep(stream)).unzip();
        self.is_whole = false;
        self.index_streams();
        self.derive_rates();
        self.weigh_paths();
    }
}
