//! Rules out nodes for a group with many streams, each of which a trial would have to route.

use crate::estimate::queueing::Demand;
use crate::estimate::{Estimator, Subtrees, Weights};
use crate::model::{Instance, NodeId, Seconds, VertexId};
use crate::placers::Score;
use crate::placers::greedy::SHAVE;

/// A group with more streams than this is wide.
const MANY_STREAMS: usize = 64;

pub struct WideMoves<'a> {
    subtrees: Subtrees,
    /// Under Flink, one more operator may shorten a chain's wait. In this estimate it never does.
    floor: Option<Estimator<'a>>,
}

impl<'a> WideMoves<'a> {
    pub fn is_wide(instance: &Instance, group: &[VertexId]) -> bool {
        let app = &instance.application;
        let streams = group.iter().map(|&v| app.inputs(v).len() + app.outputs(v).len());
        streams.sum::<usize>() > MANY_STREAMS
    }

    pub fn new(instance: &'a Instance) -> Self {
        let floor = || Estimator::for_floor(instance, Weights::of(instance));
        Self {
            subtrees: Subtrees::new(&instance.topology),
            floor: instance.runtime.flink().map(|_| floor()),
        }
    }

    /// For each target, a floor under the cost of a feasible placement with the group there. The
    /// score is a sum, and `rest` holds all other operators.
    pub fn floors(
        &mut self,
        score: &Score<'_>,
        rest: &Estimator<'_>,
        group: &[VertexId],
        targets: &[NodeId],
    ) -> Vec<f64> {
        let Instance { application: app, topology, .. } = rest.instance();
        let totals = self.floor.as_mut().map_or(rest.totals(), |floor| {
            floor.assign_all(app.operators().iter().map(|&v| (v, rest.node(v))));
            floor.totals()
        });
        let (cost, trips) = (score.cost(&totals, Seconds(0.0)), self.subtrees.floors(rest, group));
        let floors = targets.iter().map(|&id| {
            let node = topology.node(id);
            let load: f64 = group.iter().map(|&v| Demand::of_operator(app, v, node).load).sum();
            match rest.node_load(id) + load > f64::from(node.cores) {
                true => f64::INFINITY,
                false => SHAVE * (cost + score.unit.latency * trips[id.index()]),
            }
        });
        floors.collect()
    }
}
