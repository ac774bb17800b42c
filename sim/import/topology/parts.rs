//! The connected parts of a network, and its centre.

use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;

/// The links that the search for the centre may follow in all: every node of a network of a
/// thousand is tried, and only the best connected of a larger one.
const SEARCH_BUDGET: usize = 3_000_000;

/// The nodes of each part, the largest part first.
pub fn parts(nodes: usize, links: impl Iterator<Item = [usize; 2]>) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(nodes);
    for [from, to] in links {
        sets.union(from, to);
    }
    let mut parts = vec![Vec::new(); nodes];
    for (node, label) in sets.into_labeling().into_iter().enumerate() {
        parts[label].push(node);
    }
    parts.retain(|part| !part.is_empty());
    parts.sort_by_key(|part| (std::cmp::Reverse(part.len()), part[0]));
    parts
}

/// Of `candidates`, which lie in one part, the one with the least total latency to that part.
pub fn centre(
    nodes: usize,
    links: impl Iterator<Item = ([usize; 2], f64)>,
    mut candidates: Vec<usize>,
) -> Option<usize> {
    let mut graph = UnGraph::<(), u128>::default();
    for _ in 0..nodes {
        graph.add_node(());
    }
    // Whole nanoseconds make the total exact, whatever order it is taken in.
    for (ends, latency) in links {
        graph.add_edge(
            NodeIndex::new(ends[0]),
            NodeIndex::new(ends[1]),
            u128::from((latency * 1e9) as u64) + 1,
        );
    }
    candidates
        .sort_by_cached_key(|&node| std::cmp::Reverse(graph.edges(NodeIndex::new(node)).count()));
    candidates.truncate((SEARCH_BUDGET / (nodes + graph.edge_count())).max(1));
    candidates.into_iter().min_by_key(|&node| {
        petgraph::algo::dijkstra(&graph, NodeIndex::new(node), None, |link| *link.weight())
            .values()
            .sum::<u128>()
    })
}
