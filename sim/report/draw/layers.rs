//! Lays an acyclic graph out in layers, after Sugiyama, Tagawa and Toda (1981).

use crate::model;

const SWEEPS: usize = 12;

/// Its points are the graph's vertices, then a bend wherever an edge passes a layer.
pub struct Layers {
    /// The points of each layer, in an order with few crossings.
    pub rows: Vec<Vec<usize>>,
    /// The layer of each point.
    pub depth: Vec<usize>,
    /// The points along each edge.
    pub routes: Vec<Vec<usize>>,
    /// Each point's neighbours before it and after it.
    neighbours: [Vec<Vec<usize>>; 2],
}

fn neighbours(count: usize, edges: impl Iterator<Item = (usize, usize)>) -> [Vec<Vec<usize>>; 2] {
    let mut lists = [vec![Vec::new(); count], vec![Vec::new(); count]];
    for (from, to) in edges {
        lists[0][to].push(from);
        lists[1][from].push(to);
    }
    lists
}

/// Longest paths from the sources, with vertices then moved on where that shortens their edges.
fn depths(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let [before, after] = neighbours(count, edges.iter().copied());
    let ends: Vec<_> = edges.iter().map(|&edge| edge.into()).collect();
    let mut depth = model::depths(count, &ends).unwrap_or_else(|| vec![0; count]);
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&vertex| depth[vertex]);
    for &vertex in order.iter().rev().filter(|&&v| after[v].len() > before[v].len()) {
        let nearest = after[vertex].iter().map(|&next| depth[next]).min();
        depth[vertex] = nearest.map_or(depth[vertex], |nearest| nearest.saturating_sub(1));
    }
    depth
}

fn mean(places: &[f64], points: impl Iterator<Item = usize>) -> Option<f64> {
    let (sum, count) =
        points.fold((0.0, 0.0), |(sum, count), point| (sum + places[point], count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl Layers {
    /// Edges run straight if they would need more than `most_bends` in all.
    pub fn new(count: usize, edges: &[(usize, usize)], most_bends: usize) -> Self {
        let mut depth = depths(count, edges);
        let passed: Vec<_> = edges.iter().map(|&(from, to)| depth[from] + 1..depth[to]).collect();
        let bend = passed.iter().map(|layers| layers.len()).sum::<usize>() <= most_bends;
        let mut routes = Vec::new();
        for (&(from, to), layers) in edges.iter().zip(passed) {
            let first = depth.len();
            depth.extend(layers.filter(|_| bend));
            routes
                .push([from].into_iter().chain(first..depth.len()).chain([to]).collect::<Vec<_>>());
        }
        let steps = routes.iter().flat_map(|route| route.windows(2).map(|pair| (pair[0], pair[1])));
        let neighbours = neighbours(depth.len(), steps);
        let mut rows = vec![Vec::new(); depth.iter().max().map_or(0, |deepest| deepest + 1)];
        // Depth first, so that a chain starts out in one piece.
        let (mut seen, mut stack) = (vec![false; depth.len()], Vec::from_iter((0..count).rev()));
        while let Some(point) = stack.pop() {
            if !std::mem::replace(&mut seen[point], true) {
                rows[depth[point]].push(point);
                stack.extend(neighbours.iter().flat_map(|side| side[point].iter().rev()));
            }
        }
        let mut layers = Self { rows, depth, routes, neighbours };
        layers.untangle();
        layers
    }

    /// Sorts each layer by its neighbours' mean place, forwards and backwards, keeping the best.
    fn untangle(&mut self) {
        let mut places = vec![0.0; self.depth.len()];
        let number = |row: &[usize], places: &mut [f64]| {
            for (index, &point) in row.iter().enumerate() {
                places[point] = (index as f64 + 0.5) / row.len() as f64;
            }
        };
        self.rows.iter().for_each(|row| number(row, &mut places));
        let mut best = (self.crossings(&places), self.rows.clone());
        for side in (0..SWEEPS).map(|sweep| sweep % 2) {
            let count = self.rows.len();
            for layer in (0..count).map(|layer| if side == 0 { layer } else { count - 1 - layer }) {
                let row = &mut self.rows[layer];
                for &point in row.iter() {
                    let pull = mean(&places, self.neighbours[side][point].iter().copied());
                    places[point] = pull.unwrap_or(places[point]);
                }
                row.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
                number(row, &mut places);
            }
            let crossings = self.crossings(&places);
            if crossings < best.0 {
                best = (crossings, self.rows.clone());
            }
        }
        self.rows = best.1;
    }

    fn crossings(&self, places: &[f64]) -> usize {
        let mut crossings = 0;
        for row in &self.rows {
            let mut ends: Vec<f64> = Vec::new();
            for next in row.iter().map(|&point| &self.neighbours[1][point]) {
                let rank =
                    |ends: &[f64], point: usize| ends.partition_point(|&end| end <= places[point]);
                crossings +=
                    next.iter().map(|&point| ends.len() - rank(&ends, point)).sum::<usize>();
                next.iter().for_each(|&point| ends.insert(rank(&ends, point), places[point]));
            }
        }
        crossings
    }

    /// The breadth of the broadest layer.
    pub fn breadth(&self, breadths: &[f64]) -> f64 {
        self.rows
            .iter()
            .map(|row| row.iter().map(|&point| breadths[point]).sum())
            .fold(0.0, f64::max)
    }

    /// The middle of each point within `room`: near its neighbours, in order, overlapping none.
    pub fn spread(&self, breadths: &[f64], room: f64) -> Vec<f64> {
        let mut places = vec![room / 2.0; self.depth.len()];
        for row in (0..SWEEPS).flat_map(|_| self.rows.iter().chain(self.rows.iter().rev())) {
            // With the breadths taken out, this is isotonic regression: pool adjacent violators.
            let (mut pools, mut used): (Vec<(f64, usize)>, f64) = (Vec::new(), 0.0);
            for &point in row {
                let neighbours =
                    self.neighbours.iter().flat_map(|side| side[point].iter().copied());
                let wish = mean(&places, neighbours).unwrap_or(places[point]);
                let mut pool = (wish - used - breadths[point] / 2.0, 1);
                used += breadths[point];
                while let Some(last) = pools.pop_if(|l| l.0 / l.1 as f64 > pool.0 / pool.1 as f64) {
                    pool = (pool.0 + last.0, pool.1 + last.1);
                }
                pools.push(pool);
            }
            let slack = (room - used).max(0.0);
            let shifts = pools
                .iter()
                .flat_map(|&(sum, n)| std::iter::repeat_n((sum / n as f64).clamp(0.0, slack), n));
            used = 0.0;
            for (&point, shift) in row.iter().zip(shifts) {
                places[point] = shift + used + breadths[point] / 2.0;
                used += breadths[point];
            }
        }
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_run_forwards_and_points_keep_apart() {
        let edges = [(0, 3), (1, 2), (0, 4), (2, 5), (3, 6), (4, 6), (1, 5), (7, 6)];
        let layers = Layers::new(8, &edges, 100);
        for pair in layers.routes.iter().flat_map(|route| route.windows(2)) {
            assert_eq!(layers.depth[pair[0]] + 1, layers.depth[pair[1]]);
        }
        let breadths = vec![10.0; layers.depth.len()];
        let places = layers.spread(&breadths, layers.breadth(&breadths));
        assert_eq!(layers.crossings(&places), 0);
        for pair in layers.rows.iter().flat_map(|row| row.windows(2)) {
            assert!(places[pair[1]] - places[pair[0]] > 10.0 - 1e-9);
        }
    }
}
