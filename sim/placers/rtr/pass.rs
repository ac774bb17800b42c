//! One pass over the operators in deployment order, each to its cheapest node.

use crate::model::{Instance, NodeId, Seconds, VertexId};
use crate::placers::cloud::CloudNodes;
use crate::placers::draft::{Draft, in_order};
use crate::placers::explain::{ONLY_NODE, runners_up};
use crate::placers::greedy::{Greedy, Horizon};
use crate::placers::{Options, PlaceError, Problem, Proposal, Score};

#[derive(Clone, Copy, Debug)]
pub struct Rtr {
    regions: bool,
    horizon: Horizon,
}

impl Rtr {
    /// `rtr`.
    pub const PLAIN: Self = Self { regions: false, horizon: Horizon::Aggregate };
    /// `rtr+rp`.
    pub const REGION_PATTERNS: Self = Self { regions: true, ..Self::PLAIN };

    pub fn with(self, options: &Options) -> Self {
        match options.text("score") {
            Some("upstream") => Self { horizon: Horizon::Upstream, ..self },
            _ => self,
        }
    }

    pub fn place_by<'a>(
        self,
        problem: &Problem<'a>,
        score: Score<'a>,
    ) -> Result<Proposal, PlaceError> {
        let instance = problem.instance;
        let mut greedy = Greedy::new(problem, score, self.horizon);
        let mut cloud = CloudNodes::new(instance);
        let feeds_edge = feeds_edge(instance);
        in_order(instance, instance.application.operators(), |order| {
            let mut draft = Draft::new(problem);
            greedy.downtime = Seconds(0.0);
            for &operator in order {
                let cloud = cloud.permitted(operator);
                let pools: &[_] = match feeds_edge[operator.index()] {
                    _ if !self.regions => &[(Pool::All, "")],
                    _ if cloud.is_empty() => &[(Pool::All, "no cloud node may run it, so ")],
                    true => &[
                        (Pool::Edge, "it feeds a sink outside the cloud, so "),
                        (Pool::Cloud, "no node outside the cloud is feasible, so "),
                    ],
                    false => &[
                        (Pool::Cloud, "it feeds only cloud sinks, so "),
                        (Pool::Edge, "the cloud cannot take it, so "),
                    ],
                };
                let settled = pools.iter().any(|&(pool, why)| {
                    pool.settle(&mut greedy, &mut draft, operator, cloud, why).is_some()
                });
                if !settled {
                    return Err(draft.dead_end(operator));
                }
            }
            draft.finish()
        })
    }
}

/// Where an operator's node is looked for.
#[derive(Clone, Copy, PartialEq)]
enum Pool {
    All,
    /// All but the cloud.
    Edge,
    /// Not searched: the first node with room.
    Cloud,
}

impl Pool {
    fn settle(
        self,
        greedy: &mut Greedy<'_>,
        draft: &mut Draft<'_>,
        operator: VertexId,
        cloud: &[NodeId],
        why: &str,
    ) -> Option<()> {
        let instance = draft.estimator.instance();
        let in_cloud = |node| instance.topology.is_cloud(node);
        let within = |node| self == Self::All || in_cloud(node) == (self == Self::Cloud);
        let chosen = match self {
            Self::Cloud => {
                let node = draft.first_fit(operator, cloud.iter().copied())?;
                greedy.candidate(draft, operator, node)?
            }
            _ => greedy.cheapest(draft, operator, within)?,
        };
        let mut reason = String::new();
        if draft.explain {
            let mut rivals = runners_up(greedy, draft, operator, &chosen, |_| true);
            for (node, objection) in &mut rivals {
                if greedy.candidate(draft, operator, *node).is_some() {
                    *objection = match self != Self::Cloud && within(*node) {
                        true => format!("{objection} so far"),
                        false => "feasible, but not searched".into(),
                    };
                }
            }
            rivals.into_iter().for_each(|(node, objection)| draft.turn_down(node, objection));
            reason = match self {
                _ if instance.candidates(operator).eq([chosen.node]) => ONLY_NODE.into(),
                Self::All => format!("{why}the feasible node that adds least to the estimate"),
                Self::Edge => {
                    format!("{why}the best node outside it")
                }
                Self::Cloud => format!("{why}the first cloud node with room"),
            };
        }
        greedy.downtime = chosen.downtime;
        draft.settle(operator, chosen.node, reason);
        Some(())
    }
}

/// For each vertex, whether it reaches a sink outside the cloud. The operators of a series region
/// all reach the same sinks, so this sorts whole regions, as cutting at forks and joins does.
fn feeds_edge(instance: &Instance) -> Vec<bool> {
    let Instance { application: app, topology, .. } = instance;
    let mut feeds = vec![false; app.vertices().len()];
    for &vertex in app.order().iter().rev() {
        feeds[vertex.index()] = match app.outputs(vertex) {
            [] => app.pin(vertex).is_some_and(|node| !topology.is_cloud(node)),
            _ => app.downstream(vertex).any(|next| feeds[next.index()]),
        };
    }
    feeds
}
