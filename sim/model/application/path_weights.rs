//! The share that each replica, and each stream between replicas, has in the paths as written.

use super::Application;
use crate::model::{Stream, StreamId, VertexId};

impl Application {
    /// The share of its operator's input that a replica gets.
    pub(crate) fn share(&self, replica: VertexId) -> f64 {
        self.uneven_share(replica).unwrap_or_else(|| self.logical.share(replica))
    }

    /// The share of a keyed replica's input that has its hottest key.
    pub(crate) fn hottest_key(&self, replica: VertexId) -> Option<f64> {
        self.keyed(replica).map(|(_, hottest)| hottest)
    }

    /// Of what its sender sends over the stream as written, the share that takes this one.
    pub(crate) fn portion(&self, stream: StreamId) -> f64 {
        let Stream { to, probability, written_probability, .. } = *self.stream(stream);
        match self.uneven_share(to) {
            Some(_) if written_probability > 0.0 => probability / written_probability,
            _ => self.logical.share(to),
        }
    }

    /// [`Self::share`], where keys or the placement decide it.
    pub(super) fn uneven_share(&self, replica: VertexId) -> Option<f64> {
        let detail = self.details.get(replica.index())?;
        detail.keyed.map(|(share, _)| share).or(detail.routed)
    }

    fn keyed(&self, replica: VertexId) -> Option<(f64, f64)> {
        self.details.get(replica.index())?.keyed
    }

    /// A path as written is the mean of the paths through its replicas. So these are path counts
    /// in which a stream counts as its [portion](Self::portion).
    pub(super) fn weigh_paths(&mut self) {
        let mut paths_to: Vec<_> = self.vertices().map(|v| self.logical.share(v)).collect();
        let mut paths_from = vec![1.0; self.vertices.len()];
        for &v in self.order.iter().filter(|v| !self.inputs[v.index()].is_empty()) {
            let before = |&s: &StreamId| paths_to[self.stream(s).from.index()];
            let inputs = self.inputs(v).iter();
            paths_to[v.index()] = match self.uneven_share(v) {
                Some(_) => inputs.map(|s| self.portion(*s) * before(s)).sum(),
                None => self.logical.share(v) * inputs.map(before).sum::<f64>(),
            };
        }
        for &v in self.order.iter().rev() {
            if !self.outputs(v).is_empty() || self.logical.is_standby(v) {
                let onward = |&s| self.portion(s) * paths_from[self.stream(s).to.index()];
                paths_from[v.index()] = self.outputs(v).iter().map(onward).sum();
            }
            self.vertex_flows[v.index()].paths = paths_to[v.index()] * paths_from[v.index()];
        }
        for id in self.streams() {
            let Stream { from, to, .. } = *self.stream(id);
            self.stream_flows[id.index()].paths =
                paths_to[from.index()] * self.portion(id) * paths_from[to.index()];
        }
        self.path_count = self.sinks().map(|sink| paths_to[sink.index()]).sum::<f64>().round();
    }
}
