//! Where messages go under `partition = "nearest"`, which depends on the placement.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::{Instance, NodeId, Placement, StreamId, Time, Topology};

impl Topology {
    /// The order of a sender's choice: the least latency, then its own node, and last what is down
    /// or out of reach.
    pub(crate) fn remoteness(&self, from: NodeId, to: NodeId) -> (Time, bool) {
        let latency = self.latency(from, to).filter(|_| self.node(to).up);
        (latency.map_or(Time::NEVER, Time::from), latency.is_none() || from != to)
    }
}

impl Instance {
    /// Whether the placement decides which replicas get messages.
    pub(crate) fn has_nearest(&self) -> bool {
        let app = &self.application;
        !app.is_plain() && app.operators().iter().any(|&operator| app.goes_to_nearest(operator))
    }

    /// A placement, feasible or not, that has replicas beside their senders where it may.
    pub(crate) fn beside_senders(&self) -> Option<Placement> {
        let app = &self.application;
        let mut nodes = Vec::from_iter(app.vertices().map(|vertex| app.pin(vertex)));
        for &operator in app.operators() {
            let senders = app.upstream(operator).filter_map(|sender| nodes[sender.index()]);
            let near = IndexSet::<_>::from_iter(senders.filter(|&at| self.permits(operator, at)));
            let replica = operator.index() - app.logical().siblings(operator).start;
            let beside = replica.checked_rem(near.len()).map(|turn| near[turn]);
            nodes[operator.index()] = Some(beside.or_else(|| self.candidates(operator).next())?);
        }
        Some(Placement::new(app, |vertex| nodes[vertex.index()].unwrap_or(NodeId::new(0))))
    }

    /// The same with the replicas and flows of this placement, in which each sender uses its
    /// nearest replicas.
    pub(crate) fn as_routed(&self, placement: &Placement) -> Cow<'_, Self> {
        let scaled = self.as_scaled(placement);
        if scaled.has_nearest() { Cow::Owned(scaled.routed(placement)) } else { scaled }
    }

    fn routed(&self, placement: &Placement) -> Self {
        let app = &self.application;
        let receiver = |&stream: &StreamId| app.logical().position(app.stream(stream).to);
        let remoteness = |&id: &StreamId| {
            let [from, to] = [app.stream(id).from, app.stream(id).to].map(|v| placement.node(v));
            self.topology.remoteness(from, to)
        };
        let mut chances = Vec::from_iter(app.streams().map(|id| app.stream(id).probability));
        let written =
            app.vertices().flat_map(|v| app.outputs(v).chunk_by(|a, b| receiver(a) == receiver(b)));
        for streams in
            written.filter(|all| all.iter().any(|&s| app.goes_to_nearest(app.stream(s).to)))
        {
            let least = streams.iter().map(remoteness).min();
            let is_nearest = |stream: &StreamId| Some(remoteness(stream)) == least;
            let ties = streams.iter().filter(|stream| is_nearest(stream)).count() as f64;
            for stream in streams {
                let share = if is_nearest(stream) { 1.0 / ties } else { 0.0 };
                chances[stream.index()] = app.stream(*stream).written_probability * share;
            }
        }
        self.with_application(app.routed(&chances))
    }
}
