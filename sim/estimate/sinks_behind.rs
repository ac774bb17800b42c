//! The deadlines that one operator can spoil directly, checked without a pass over all streams.

use std::collections::BTreeSet;

use super::Estimator;
use super::deadlines::Ways;
use super::delay::Delay;
use crate::model::{Application, VertexId};

/// The most vertices that are looked through for sinks, and that may feed one.
const MAX_VERTICES: usize = 64;

/// Sinks that an operator feeds, and few others do, and that are on time without it.
pub struct SinksBehind {
    sinks: Vec<VertexId>,
    /// Those and all that feeds them, each after its senders.
    vertices: Vec<VertexId>,
    ways: Ways,
}

impl SinksBehind {
    /// The operator is not placed.
    pub fn new(placed: &Estimator<'_>, operator: VertexId) -> Self {
        let (app, topology) = (&placed.instance().application, &placed.instance().topology);
        let mut this = Self { sinks: Vec::new(), vertices: Vec::new(), ways: Ways::new(app) };
        let mut fed = BTreeSet::new();
        let mut open = vec![operator];
        while let Some(vertex) = open.pop().filter(|_| fed.len() < MAX_VERTICES) {
            open.extend(app.downstream(vertex).take(MAX_VERTICES).filter(|&next| fed.insert(next)));
        }
        for vertex in fed.into_iter().filter(|&vertex| app.outputs(vertex).is_empty()) {
            let sink = app.sink(vertex).filter(|sink| topology.node(sink.node).up);
            let mut feeding = Vec::new();
            if sink.is_some_and(|sink| sink.deadline.is_some())
                && gather(app, vertex, &mut feeding, MAX_VERTICES).is_some()
            {
                this.sinks.push(vertex);
                this.vertices.extend(feeding);
            }
        }
        this.now_late(placed);
        this.sinks.retain(|&sink| !this.ways.is_late(app, sink));
        this
    }

    /// How many of them are late.
    pub fn now_late(&mut self, placed: &Estimator<'_>) -> u32 {
        placed.follow_ways(&mut self.ways, &self.vertices, |_| Delay::default(), |_| None);
        let app = &placed.instance().application;
        self.sinks.iter().filter(|&&sink| self.ways.is_late(app, sink)).count() as u32
    }
}

/// Lists all that feeds a vertex, and then itself. `None` if they are too many, or lie deeper.
fn gather(
    app: &Application,
    vertex: VertexId,
    list: &mut Vec<VertexId>,
    depth: usize,
) -> Option<()> {
    if !list.contains(&vertex) {
        let depth = depth.checked_sub(1)?;
        app.upstream(vertex).try_for_each(|sender| gather(app, sender, list, depth))?;
        list.push(vertex);
    }
    (list.len() <= MAX_VERTICES).then_some(())
}
