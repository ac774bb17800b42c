//! The logical graph: the application as written, in which an operator is one vertex however many
//! replicas it has.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

use super::dag::{NumberedDag, depths};
use super::standby::add_standbys;
use super::{KeyGroups, Stream, Vertex, VertexId};

/// Its vertices go by position, since a [`VertexId`] is always one of the physical graph.
#[derive(Clone, Debug)]
pub struct LogicalGraph {
    /// Each vertex's name, and the physical vertices that are its running replicas.
    vertices: IndexMap<String, Range<usize>>,
    /// By position: how many replicas it is written with, and how many it may have. Those that do
    /// not run are spares, and follow the others.
    limits: Vec<[usize; 2]>,
    /// By position: an operator's standby, and the other way round. Standbys come last.
    twins: Vec<Option<usize>>,
    written: Vec<Stream>,
    streams: Vec<[usize; 2]>,
    depths: Vec<usize>,
    /// For each physical vertex, the one here that it is a replica of.
    positions: Vec<usize>,
}

impl LogicalGraph {
    /// Also gives the physical vertices. `None` when the streams form a cycle.
    pub(super) fn new(
        mut all: Vec<Vertex>,
        mut written: Vec<Stream>,
    ) -> Option<(Self, Vec<Vertex>)> {
        let twins = add_standbys(&mut all, &mut written);
        let limits = all.iter().map(|own| [own.replicas(), own.most_replicas()]).collect();
        let (mut vertices, mut positions, mut replicas) = (IndexMap::new(), Vec::new(), Vec::new());
        for (position, vertex) in all.into_iter().enumerate() {
            let (first, most) = (positions.len(), vertex.most_replicas());
            positions.resize(first + most, position);
            vertices.insert(vertex.name.clone(), first..first + vertex.replicas());
            match most {
                1 => replicas.push(vertex),
                _ => replicas.extend((1..=most).map(|number| Vertex {
                    name: format!("{}#{number}", vertex.name),
                    role: vertex.role.clone(),
                })),
            }
        }
        let streams: Vec<_> = written.iter().map(|s| [s.from.index(), s.to.index()]).collect();
        let depths = depths(vertices.len(), &streams)?;
        Some((Self { vertices, limits, twins, written, streams, depths, positions }, replicas))
    }

    /// The same with so many replicas running at each position, as far as it may have them.
    pub(super) fn with_counts(&self, counts: &[usize]) -> Self {
        let mut graph = self.clone();
        for ((running, [_, most]), &count) in
            graph.vertices.values_mut().zip(&self.limits).zip(counts)
        {
            running.end = running.start + count.clamp(1, *most);
        }
        graph
    }

    /// The physical streams. One as written becomes one from each of its sender's replicas to each
    /// of its receiver's, of which an output takes one.
    pub(super) fn expand(&self) -> Vec<Stream> {
        let mut between = Vec::with_capacity(self.written.len());
        for written in &self.written {
            let [senders, receivers] =
                [written.from, written.to].map(|end| self.vertices[end.index()].clone());
            let written = &Stream { written_probability: written.probability, ..written.clone() };
            let probability = written.probability / receivers.len() as f64;
            for from in senders.map(VertexId::new) {
                let stream = |to| Stream { from, to, probability, ..written.clone() };
                between.extend(receivers.clone().map(VertexId::new).map(stream));
            }
        }
        between
    }

    /// By position, how many replicas run.
    pub fn counts(&self) -> Vec<usize> {
        self.vertices.values().map(Range::len).collect()
    }

    /// The replicas that the same vertex as written may have, spares included.
    pub fn slots(&self, replica: VertexId) -> Range<usize> {
        let first = self.siblings(replica).start;
        first..first + self.limits[self.position(replica)][1]
    }

    pub fn runs(&self, replica: VertexId) -> bool {
        self.siblings(replica).contains(&replica.index())
    }

    /// Whether its operator may have more replicas than it is written with.
    pub fn is_elastic(&self, replica: VertexId) -> bool {
        let [written, most] = self.limits[self.position(replica)];
        most > written
    }

    /// Whether it stands for its operator as written, which has one replica.
    pub(super) fn is_original(&self, replica: VertexId) -> bool {
        self.is_first(replica) && self.limits[self.position(replica)][0] == 1
    }

    /// A replica's standby, or the replica that a standby stands by.
    #[inline]
    pub fn twin(&self, replica: VertexId) -> Option<VertexId> {
        let twin = (*self.twins.get(self.position(replica))?)?;
        Some(VertexId::new(self.vertices[twin].start + self.number(replica)))
    }

    pub fn is_standby(&self, replica: VertexId) -> bool {
        self.twin(replica).is_some_and(|twin| twin < replica)
    }

    pub fn has_standbys(&self) -> bool {
        !self.twins.is_empty()
    }

    /// Its position among its operator's replicas, from zero.
    pub fn number(&self, replica: VertexId) -> usize {
        replica.index() - self.siblings(replica).start
    }

    /// How its operator's keys are divided at present.
    pub fn key_groups(&self, replica: VertexId) -> KeyGroups {
        KeyGroups::new(self.siblings(replica).len(), self.slots(replica).len())
    }

    /// By position, the number of the connected part of the graph that it is in, without gaps.
    pub fn regions(&self) -> Vec<usize> {
        let mut joined = UnionFind::new(self.vertices.len());
        self.streams.iter().for_each(|&[from, to]| _ = joined.union(from, to));
        let mut numbers = IndexSet::new();
        joined.into_labeling().into_iter().map(|label| numbers.insert_full(label).0).collect()
    }

    pub fn has_replicas(&self) -> bool {
        self.positions.len() > self.vertices.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.vertices.keys().map(String::as_str)
    }

    pub(super) fn name(&self, position: usize) -> &str {
        self.vertices.get_index(position).map_or("", |(name, _)| name)
    }

    /// Empty for an unknown name.
    pub(super) fn replicas(&self, name: &str) -> Range<usize> {
        self.vertices.get(name).cloned().unwrap_or_default()
    }

    /// The running replicas of the same vertex as written.
    pub fn siblings(&self, replica: VertexId) -> Range<usize> {
        self.vertices[self.position(replica)].clone()
    }

    /// Whether it is its vertex's first replica, or its only one.
    pub fn is_first(&self, replica: VertexId) -> bool {
        self.siblings(replica).start == replica.index()
    }

    pub fn position(&self, replica: VertexId) -> usize {
        self.positions[replica.index()]
    }

    pub fn streams(&self) -> &[[usize; 2]] {
        &self.streams
    }

    /// The number of streams on the longest path to it.
    pub fn depth(&self, replica: VertexId) -> usize {
        self.depths[self.position(replica)]
    }

    /// The share of its operator's input that a replica gets, unless keys decide.
    pub fn share(&self, replica: VertexId) -> f64 {
        1.0 / self.vertices[self.position(replica)].len() as f64
    }

    /// By position, the last vertex that all paths to each one pass, if there is any.
    pub fn dominators(&self) -> Vec<Option<usize>> {
        let mut streams = self.streams.clone();
        streams.sort_by_key(|&[_, to]| (self.depths[to], to));
        let mut dominators = vec![None; self.depths.len()];
        for inputs in streams.chunk_by(|a, b| a[1] == b[1]) {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    let deeper = if self.depths[a] > self.depths[b] { &mut a } else { &mut b };
                    *deeper = dominators[*deeper]?;
                }
                Some(a)
            };
            dominators[inputs[0][1]] = inputs.iter().map(|s| s[0]).try_fold(inputs[0][0], common);
        }
        dominators
    }

    /// The replicas of the vertex at this position.
    pub fn at(&self, position: usize) -> impl Iterator<Item = VertexId> + Clone + use<> {
        self.vertices[position].clone().map(VertexId::new)
    }

    /// By position, how many paths lead to each vertex.
    pub fn paths_to(&self) -> Vec<f64> {
        self.numbered().paths_to
    }

    pub(super) fn numbered(&self) -> NumberedDag {
        let mut order: Vec<_> = (0..self.depths.len()).collect();
        order.sort_by_key(|&position| self.depths[position]);
        NumberedDag::new(&order, self.streams.clone())
    }
}
