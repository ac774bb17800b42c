//! What follows from the shape of a directed acyclic graph alone.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

/// For each vertex, the number of edges on the longest path to it; `None` when there is a cycle.
pub fn depths(vertices: usize, edges: &[[usize; 2]]) -> Option<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(vertices, edges.len());
    (0..vertices).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.iter().map(|&[a, b]| (NodeIndex::new(a), NodeIndex::new(b))));
    let mut depths = vec![0; vertices];
    for from in toposort(&graph, None).ok()? {
        for to in graph.neighbors(from) {
            depths[to.index()] = depths[to.index()].max(depths[from.index()] + 1);
        }
    }
    Some(depths)
}

/// Numbers the paths into each vertex from zero, as in Ball–Larus path profiling: a path's number
/// is the sum of the offsets of its edges.
#[derive(Debug)]
pub struct NumberedDag {
    edges: Vec<[usize; 2]>,
    /// The edges into each vertex.
    inputs: Vec<Vec<usize>>,
    /// How many paths lead to each vertex.
    pub paths_to: Vec<f64>,
    /// Meaningful while the paths are fewer than a `u32` holds.
    pub offsets: Vec<u32>,
}

impl NumberedDag {
    /// `order` has every vertex, after all that feed it.
    pub fn new(order: &[usize], edges: Vec<[usize; 2]>) -> Self {
        let mut inputs = vec![Vec::new(); order.len()];
        edges.iter().enumerate().for_each(|(edge, &[_, to])| inputs[to].push(edge));
        let (mut paths_to, mut offsets) = (vec![1.0; order.len()], vec![0; edges.len()]);
        for &vertex in order.iter().filter(|&&vertex| !inputs[vertex].is_empty()) {
            paths_to[vertex] = inputs[vertex].iter().fold(0.0, |before, &edge| {
                offsets[edge] = before as u32;
                before + paths_to[edges[edge][0]]
            });
        }
        Self { edges, inputs, paths_to, offsets }
    }

    /// The vertices of the path into `end` that has this number, from its start on.
    pub fn path(&self, end: usize, mut number: u32) -> Vec<usize> {
        let (mut path, mut at) = (vec![end], end);
        while let Some(&edge) = self.inputs[at].iter().rfind(|&&e| self.offsets[e] <= number) {
            number -= self.offsets[edge];
            at = self.edges[edge][0];
            path.push(at);
        }
        path.reverse();
        path
    }
}
