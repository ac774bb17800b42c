//! The part of an application that is there while some of its sources are not. Every vertex keeps
//! its id.

use petgraph::unionfind::UnionFind;

use super::Application;
use crate::model::VertexId;

impl Application {
    /// The sources that are not live, and all that only they feed, by rising index. They have no
    /// streams, and need no node.
    pub(crate) fn absent(&self) -> &[VertexId] {
        &self.absent
    }

    pub(crate) fn is_absent(&self, vertex: VertexId) -> bool {
        self.absent.binary_search(&vertex).is_ok()
    }

    /// What would be [absent](Self::absent) from one that has everyone, were only these sources live.
    pub(crate) fn absent_unless(&self, is_live: impl Fn(VertexId) -> bool) -> Vec<VertexId> {
        let position = |vertex| self.logical.position(vertex);
        let mut is_fed = vec![false; self.logical.names().count()];
        for &vertex in &self.order {
            is_fed[position(vertex)] = match self.source(vertex) {
                Some(_) => is_live(vertex),
                None => self.upstream(vertex).any(|sender| is_fed[position(sender)]),
            };
        }
        self.vertices().filter(|&vertex| !is_fed[position(vertex)]).collect()
    }

    /// Of one that has everyone.
    pub(crate) fn leave_out(&mut self, absent: &[VertexId]) {
        if absent.is_empty() {
            return;
        }
        let (is_there, is_whole) = (|v: &VertexId| absent.binary_search(v).is_err(), self.is_whole);
        self.absent = absent.into();
        self.order.retain(is_there);
        self.operators.retain(is_there);
        self.is_elastic = self.order.iter().any(|&vertex| self.logical.is_elastic(vertex));
        self.retain_streams(|stream| is_there(&stream.from));
        self.follow_mix();
        self.is_whole = is_whole;
    }

    /// Has the vertices that are `settled` deployed first, as far as all that feeds them is. A placer
    /// that goes in order then sees their load before it places the others.
    pub(crate) fn put_first(&mut self, settled: impl Fn(VertexId) -> bool) {
        let mut waits = vec![false; self.vertices.len()];
        for &vertex in &self.order {
            waits[vertex.index()] =
                !settled(vertex) || self.upstream(vertex).any(|v| waits[v.index()]);
        }
        self.order.sort_by_key(|vertex| waits[vertex.index()]);
        self.operators.sort_by_key(|vertex| waits[vertex.index()]);
    }

    /// With nothing absent.
    pub(crate) fn with_everyone(&self) -> Self {
        Self::lay_out((*self.logical).clone(), self.vertices.clone())
    }

    /// These sources in groups, each connected through vertices for which `joins` holds.
    pub(crate) fn groups_of(
        &self,
        sources: &[VertexId],
        joins: impl Fn(VertexId) -> bool,
    ) -> Vec<Vec<VertexId>> {
        let mut parts = UnionFind::new(self.vertices.len());
        for stream in self.streams.iter().filter(|own| joins(own.from) && joins(own.to)) {
            parts.union(stream.from.index(), stream.to.index());
        }
        let mut groups = indexmap::IndexMap::<usize, Vec<_>>::new();
        sources
            .iter()
            .for_each(|&own| groups.entry(parts.find_mut(own.index())).or_default().push(own));
        groups.into_values().collect()
    }
}
