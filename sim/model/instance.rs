//! One placement problem.

use std::sync::Arc;

use super::{
    Action, Application, NodeId, Objective, Partition, Pricing, Recovery, Runtime, Seed, StreamId,
    Timeline, Topology, VertexId, WhenFull,
};

/// A scenario with every draw made: what a placer places and the engine simulates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// The graph to place.
    pub application: Application,
    /// The network to place it on.
    pub topology: Arc<Topology>,
    /// What to minimise.
    pub objective: Objective,
    pub(crate) pricing: Pricing,
    pub(crate) timeline: Timeline,
    pub(crate) runtime: Runtime,
    pub(crate) recovery: Recovery,
    /// The scenario's seed and the instance's number: the root of placers' and runs' streams.
    pub(crate) seed: Seed,
    /// The fingerprint of its scenario; `None` for one that was measured or generated.
    pub(crate) drawn_from: Option<u128>,
}

impl Instance {
    /// Whether a vertex may run on a node, capacity aside.
    pub fn permits(&self, vertex: VertexId, node: NodeId) -> bool {
        match self.application.operator(vertex) {
            None => self.application.pin(vertex) == Some(node),
            Some(operator) => {
                self.topology.node(node).hosts_operators()
                    && operator.allowed.as_ref().is_none_or(|on| on.binary_search(&node).is_ok())
            }
        }
    }

    /// The nodes that an operator may run on, by rising index.
    pub fn candidates(&self, operator: VertexId) -> impl Iterator<Item = NodeId> + Clone {
        let allowed = self.application.operator(operator).map(|o| o.allowed.as_deref());
        let nodes = allowed.map_or(&[][..], |on| on.unwrap_or(self.topology.hosts()));
        nodes.iter().copied().filter(|&node| self.topology.node(node).hosts_operators())
    }

    /// Equal for operators that share one list of candidates, so that it is gone through once.
    pub(crate) fn candidates_key(&self, operator: VertexId) -> Option<*const NodeId> {
        Some(self.application.operator(operator)?.allowed.as_deref()?.as_ptr())
    }

    /// Whether a stream's ends run in one thread when they are on one node. A queue that drops
    /// needs a thread of its own, or nothing would ever wait in it.
    pub(crate) fn chains(&self, stream: StreamId) -> bool {
        let (app, ends) = (&self.application, self.application.stream(stream));
        self.runtime.flink().is_some_and(|flink| flink.chaining)
            && app.inputs(ends.to).len() == 1
            && [ends.from, ends.to]
                .into_iter()
                .all(|end| app.logical().slots(end).len() == 1 && app.logical().twin(end).is_none())
            && app.operator(ends.to).is_none_or(|receiver| {
                receiver.partition != Partition::Key && receiver.room(WhenFull::Drop).is_none()
            })
    }

    /// The same under so many times the load: in the sources' rates, their traces and the events.
    pub(crate) fn with_rates_times(&self, factor: f64) -> Self {
        let application = self.application.with_rates_times(factor);
        let mut scaled = Self { application, drawn_from: None, ..self.clone() };
        for action in scaled.timeline.events.iter_mut().flat_map(|event| &mut event.actions) {
            if let Action::SetRate(_, rate) = action {
                *rate = *rate * factor;
            }
        }
        scaled
    }

    /// Whether anything changes during a run.
    pub(crate) fn is_dynamic(&self) -> bool {
        let app = &self.application;
        let Timeline { events, failures, tenancies } = &self.timeline;
        !(events.is_empty() && failures.is_empty() && self.topology.traced().is_empty())
            || self.topology.is_mobile()
            || !tenancies.is_empty()
            || app.vertices().filter_map(|v| app.source(v)).any(|source| source.trace.is_some())
    }
}
