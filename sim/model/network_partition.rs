//! What is left to plan for when failures split the network.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use petgraph::unionfind::UnionFind;

use super::{Instance, NodeId, Placement, StreamId, Topology};

/// An operator changes sides only to deliver this many times as much. Crossing costs its state,
/// and measured rates are noisy.
const LOYALTY: f64 = 1.25;

/// A set of working nodes that can reach each other, by one of its members.
type Side = usize;

/// Each node's side; `None` for a failed one.
fn sides(topology: &Topology) -> Vec<Option<Side>> {
    let up = |node: NodeId| topology.node(node).up;
    let mut joined = UnionFind::new(topology.nodes().len());
    for link in topology.links().map(|link| topology.link(link)) {
        if link.up && link.ends.into_iter().all(up) {
            joined.union(link.ends[0].index(), link.ends[1].index());
        }
    }
    for device in topology.coverage().devices.iter().map(|device| device.node) {
        if let Some(cell) = topology.cell_of(device).filter(|&cell| topology.joins(device, cell)) {
            joined.union(device.index(), cell.index());
        }
    }
    topology.nodes().map(|node| up(node).then(|| joined.find_mut(node.index()))).collect()
}

impl Instance {
    /// When working sources and sinks cannot all reach each other, confines each operator to the
    /// side where it delivers most, and leaves out the streams between sides. Those carry nothing
    /// under any placement, and must not stand in the way of a plan for the rest.
    pub(crate) fn confine_to_partitions(&mut self, running: &Placement) {
        let of_node = sides(&self.topology);
        let app = &self.application;
        let pinned = app.vertices().filter_map(|vertex| of_node[app.pin(vertex)?.index()]);
        if pinned.collect::<BTreeSet<_>>().len() < 2 {
            return;
        }
        let chosen = self.choose_sides(&of_node, running);
        let mut lists = BTreeMap::new();
        let confined = app.operators().iter().map(|&operator| {
            let side = chosen[operator.index()];
            let within = |node: &NodeId| of_node[node.index()] == side;
            let list = lists.entry((self.candidates_key(operator), side));
            let list = list.or_insert_with(|| self.candidates(operator).filter(within).collect());
            (operator, Arc::clone(list))
        });
        for (operator, nodes) in Vec::from_iter(confined) {
            self.application.confine(operator, nodes);
        }
        self.application.retain_streams(|stream| {
            let [from, to] = [stream.from, stream.to].map(|vertex| chosen[vertex.index()]);
            from.zip(to).is_none_or(|(from, to)| from == to)
        });
    }

    /// Each vertex's side, in deployment order: what reaches it there, times what could come of it.
    fn choose_sides(&self, of_node: &[Option<Side>], running: &Placement) -> Vec<Option<Side>> {
        let (app, yields) = (&self.application, self.yields(of_node));
        let mut chosen: Vec<_> = app.vertices().map(|v| of_node[running.node(v).index()]).collect();
        let mut rates: Vec<_> = app.vertices().map(|vertex| app.flow(vertex).rate.0).collect();
        for &operator in app.operators() {
            let arriving = |side: Side| -> f64 {
                let inputs = app.inputs(operator).iter().map(|&s| (s, app.stream(s).from.index()));
                let here = inputs.filter(|&(_, from)| chosen[from] == Some(side));
                here.map(|(stream, from)| rates[from] * self.share(stream)).sum()
            };
            let options = yields[operator.index()].iter().map(|(&side, &each)| {
                let stays = chosen[operator.index()] == Some(side);
                (arriving(side) * each * if stays { LOYALTY } else { 1.0 }, stays, side)
            });
            let best = options.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let side = best.map(|(.., side)| side);
            (rates[operator.index()], chosen[operator.index()]) =
                (side.map_or(0.0, arriving), side);
        }
        chosen
    }

    /// For each vertex and each side that it may run on, the deliveries that one message at its
    /// input would bring if all that follows ran there too.
    fn yields(&self, of_node: &[Option<Side>]) -> Vec<BTreeMap<Side, f64>> {
        let app = &self.application;
        let mut yields = vec![BTreeMap::new(); app.vertices().len()];
        let mut open_sides = BTreeMap::<_, BTreeSet<Side>>::new();
        for &vertex in app.order().iter().rev() {
            let nodes = app.pin(vertex).into_iter().chain(self.candidates(vertex));
            let open = open_sides.entry((app.pin(vertex), self.candidates_key(vertex)));
            let open = open.or_insert_with(|| nodes.filter_map(|n| of_node[n.index()]).collect());
            let each = |side| match app.outputs(vertex) {
                [] => 1.0,
                outputs => {
                    let onward = |&s: &StreamId| {
                        Some(self.share(s) * yields[app.stream(s).to.index()].get(&side)?)
                    };
                    outputs.iter().filter_map(onward).sum()
                }
            };
            let own: BTreeMap<Side, f64> = open.iter().map(|&side| (side, each(side))).collect();
            yields[vertex.index()] = own;
        }
        yields
    }

    /// Messages on a stream for each one that its sender takes in or emits.
    fn share(&self, stream: StreamId) -> f64 {
        let (app, stream) = (&self.application, self.application.stream(stream));
        stream.probability * app.operator(stream.from).map_or(1.0, |sender| sender.selectivity)
    }
}

#[cfg(test)]
mod tests {
    use crate::model::VertexId;
    use crate::model::samples::{Sketch, placed};

    /// Cameras at `north` and `south` feed `fuse`, which drives lights at both. `pack` leads to an
    /// archive in the cloud. The link from `north` to the cloud has failed.
    fn sides_after_the_cut(north_rate: f64, running: &str) -> (Vec<String>, Vec<String>) {
        let mut sketch = Sketch::new();
        for name in ["north", "south", "cloud"] {
            sketch.node(name, 1e6);
        }
        sketch.link("north", "cloud", 1e9, 0.01).up = false;
        sketch.link("south", "cloud", 1e9, 0.01);
        sketch.source("n", "north", north_rate, 1.0);
        sketch.source("s", "south", 100.0, 1.0);
        sketch.operator("fuse", 1.0);
        sketch.operator("pack", 1.0).selectivity = 0.0;
        sketch.sink("ln", "north").sink("ls", "south").sink("archive", "cloud");
        let mut instance = sketch.streams("n fuse ln, s fuse ls, fuse pack archive").build();
        instance.confine_to_partitions(&placed(&instance, running));
        let app = &instance.application;
        let nodes = |&operator: &VertexId| {
            let names = instance.candidates(operator).map(|n| &*instance.topology.node(n).name);
            names.collect::<Vec<_>>().join(" ")
        };
        (
            app.operators().iter().map(nodes).collect(),
            app.streams().map(|stream| app.stream_name(stream)).collect(),
        )
    }

    #[test]
    fn an_operator_goes_where_it_delivers_most_and_streams_across_are_left_out() {
        let (nodes, streams) = sides_after_the_cut(200.0, "cloud cloud");
        assert_eq!(nodes, ["north", "south cloud"]);
        assert_eq!(streams, ["n → fuse", "fuse → ln", "pack → archive"]);
        assert_eq!(sides_after_the_cut(50.0, "north north").0, ["south cloud", "north"]);
    }

    #[test]
    fn a_small_gain_does_not_move_an_operator_across() {
        assert_eq!(sides_after_the_cut(110.0, "cloud cloud").0[0], "south cloud");
        assert_eq!(sides_after_the_cut(90.0, "north cloud").0[0], "north");
    }
}
