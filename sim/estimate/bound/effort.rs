//! What a search would take, found before it starts.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::classes::Classes;
use crate::model::{Instance, NodeId, VertexId};

/// The most table cells, hops of routes, or pairs of an operator and a node, that a problem may
/// start with.
pub const MAX_WORK: usize = 4_000_000;
/// Placing a stream, and weighing it in an answer, takes about as long as this many cells.
const CELLS_PER_STREAM: usize = 8;

pub struct Effort {
    /// Whether there are so few placements that the search can visit them all.
    pub is_exhaustible: bool,
    /// For a sparse problem, each vertex's work outside the tables while it is free.
    untabled: Option<Vec<usize>>,
    streams: usize,
}

impl Effort {
    /// `None` when the problem is too large.
    pub fn of(instance: &Instance, classes: &Classes<'_>) -> Option<Self> {
        let (app, topology) = (&instance.application, &instance.topology);
        let (operators, streams) = (app.operators().len(), app.streams().len());
        let cells = classes.count().saturating_pow(2).saturating_mul(streams);
        let untabled = match cells.max(classes.anchors().saturating_mul(topology.links().len())) {
            ..=MAX_WORK => None,
            _ => Some(untabled_work(instance, classes)?),
        };
        // A placement lies one subproblem deep for each operator.
        let each = operators.saturating_mul(streams + operators * classes.count());
        let work = app.operators().iter().try_fold(each, |work, &operator| {
            let nodes = classes.open_to(instance, operator).map(|class| class.len().min(operators));
            Some(work.saturating_mul(nodes.sum())).filter(|&work| work <= MAX_WORK)
        });
        Some(Self { is_exhaustible: work.is_some(), untabled, streams })
    }

    /// Whether it is within reach only because few streams have a choice at both ends, or because
    /// `on` narrows that choice. Its tables then say little of the time that it takes.
    pub fn is_sparse(&self) -> bool {
        self.untabled.is_some()
    }

    /// The work outside the tables of a subproblem with these free operators, in cells.
    pub fn beside_tables(&self, free: &[VertexId]) -> usize {
        self.untabled.as_ref().map_or(0, |work| {
            CELLS_PER_STREAM * self.streams + free.iter().map(|v| work[v.index()]).sum::<usize>()
        })
    }
}

/// The places that a vertex can be in: how many classes, and their anchors.
struct Reach {
    classes: usize,
    anchors: Vec<NodeId>,
}

impl Reach {
    fn of(instance: &Instance, classes: &Classes<'_>, vertex: VertexId) -> Self {
        let mut anchors: Vec<_> = match instance.application.pin(vertex) {
            Some(node) => vec![classes.spot(node).anchor],
            None => classes.open_to(instance, vertex).map(|c| classes.spot(c[0]).anchor).collect(),
        };
        let classes = anchors.len();
        anchors.dedup();
        Self { classes, anchors }
    }
}

/// Counts stream by stream. `None` when the cells, the route trees or the hops are too many.
fn untabled_work(instance: &Instance, classes: &Classes<'_>) -> Option<Vec<usize>> {
    let Instance { application: app, topology, .. } = instance;
    let mut by_limit = BTreeMap::new();
    let reach = app.vertices().map(|vertex| {
        let own = || Rc::new(Reach::of(instance, classes, vertex));
        match app.operator(vertex) {
            Some(_) => by_limit.entry(instance.candidates_key(vertex)).or_insert_with(own).clone(),
            None => own(),
        }
    });
    let reach: Vec<_> = reach.collect();
    let ends = || app.streams().map(|s| [app.stream(s).from, app.stream(s).to]);
    let within = |work: usize| (work <= MAX_WORK).then_some(work);
    let cells = |[from, to]: [VertexId; 2]| {
        reach[from.index()].classes.saturating_mul(reach[to.index()].classes)
    };
    ends().try_fold(0, |sum: usize, ends| within(sum.saturating_add(cells(ends))))?;

    // A stream's routes all come from the trees of its end with fewer anchors.
    let anchors = |vertex: VertexId| &reach[vertex.index()].anchors;
    let fewer = |[a, b]: [VertexId; 2]| std::cmp::min_by_key(a, b, |&v| anchors(v).len());
    let roots: BTreeSet<_> = ends().flat_map(|ends| anchors(fewer(ends))).collect();
    let leaves = topology.nodes().filter(|&node| topology.uplink(node).is_some()).count();
    within(roots.len().saturating_mul(topology.links().len() - leaves))?;

    let (mut work, mut hops, mut route) = (vec![0; reach.len()], 0, Vec::new());
    for [from, to] in ends() {
        let (before, near) = (hops, fewer([from, to]));
        for &root in anchors(near) {
            for &other in anchors(if near == from { to } else { from }) {
                let routed = topology.route(other, root, &mut route);
                hops = within(hops + if routed { route.len() } else { 0 })?;
            }
        }
        let (operator, untabled) = match (app.pin(from), app.pin(to)) {
            (None, None) => (to, 0),
            (None, Some(_)) => (from, cells([from, to])),
            (Some(_), _) => (to, cells([from, to])),
        };
        work[operator.index()] += untabled + hops - before;
    }
    Some(work)
}
