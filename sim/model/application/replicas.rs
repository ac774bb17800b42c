//! The same application with other numbers of replicas. Every vertex keeps its id.

use super::{Application, Flow};
use crate::model::{Rate, Role, Stream, VertexId};

impl Application {
    /// Whether an operator may have more replicas than it is written with.
    pub(crate) fn is_elastic(&self) -> bool {
        self.is_elastic
    }

    /// Whether it has all its operators and streams, as [`Self::with_counts`] needs.
    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn spares(&self) -> &[VertexId] {
        &self.spares
    }

    /// The most replicas that the vertex's operator may have; 1 for a source or sink.
    pub fn max_replicas(&self, vertex: VertexId) -> usize {
        self.logical.slots(vertex).len()
    }

    /// The first replica of each operator whose number of replicas can change.
    pub(crate) fn scalable(&self) -> impl Iterator<Item = VertexId> + Clone {
        let can_change = |&v: &VertexId| self.max_replicas(v) > 1 && self.logical.twin(v).is_none();
        self.operators.iter().copied().filter(|&v| self.logical.is_first(v)).filter(can_change)
    }

    /// With so many replicas running at each position of the graph as written.
    pub(crate) fn with_counts(&self, counts: &[usize]) -> Self {
        let (logical, mut vertices) = (self.logical.with_counts(counts), self.vertices.clone());
        for (vertex, id) in vertices.iter_mut().zip(self.vertices()) {
            if let Role::Operator(operator) = &mut vertex.role {
                operator.replicas = logical.siblings(id).len();
            }
        }
        let mut scaled = Self::lay_out(logical, vertices);
        scaled.leave_out(&self.absent);
        scaled
    }

    /// The counts with every spare running.
    pub(crate) fn most_counts(&self) -> Vec<usize> {
        let firsts = self.vertices().filter(|&vertex| self.logical.is_first(vertex));
        firsts.map(|first| self.max_replicas(first)).collect()
    }

    /// With the spares and the absent vertices last in the order of deployment, though without streams.
    pub(crate) fn with_idle_spares(&self) -> Self {
        let absent = self.absent.iter().filter(|&&vertex| self.logical.runs(vertex));
        let order = self.order.iter().chain(&self.spares).chain(absent).copied().collect();
        Self { order, absent: Vec::new(), ..self.clone() }
    }

    /// With the streams of the spares too, which carry nothing. Streams then have the same ids
    /// under all counts.
    pub(crate) fn with_spare_streams(mut self) -> Self {
        let mut running = self.streams.iter().cloned().zip(self.stream_flows.iter().copied());
        let mut idle = Flow::default();
        let all = self.logical.with_counts(&self.most_counts()).expand().into_iter().map(|any| {
            let runs = self.logical.runs(any.from) && self.logical.runs(any.to);
            let own = runs.then(|| running.next()).flatten();
            own.iter().for_each(|(_, flow)| idle = Flow { rate: Rate(0.0), paths: 0.0, ..*flow });
            own.unwrap_or((Stream { probability: 0.0, ..any }, idle))
        });
        (self.streams, self.stream_flows) = all.unzip();
        self.index_streams();
        self
    }
}
