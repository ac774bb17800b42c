//! What a planner is told when a trigger fires.

use super::{LoadSpan, Trigger};
use crate::model::{Action, Instance, Placement, Seconds};

/// A moment at which a planner is asked. Make a [`Problem`](crate::Problem) of it for a
/// [`Placer`](crate::Placer), and turn the answer into actions with [`Self::moves_to`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// When, from the end of the warm-up.
    pub at: Seconds,
    /// Why.
    pub trigger: Trigger,
    /// The problem as measured: recent rates and selectivities, the links as they are now, failed
    /// nodes and links down, and no stream across a network partition. It has no events. At an arrival
    /// it has the rates in force, and the operators that run may use only the nodes that they are on.
    pub instance: Instance,
    /// Where the operators run.
    pub placement: Placement,
    /// Which simulation of the instance this is, and how many decisions it has had before. They
    /// key a planner's random numbers.
    pub(crate) replication: u64,
    pub(crate) number: u64,
    /// Since the last decision, or the end of the warm-up.
    pub(crate) load: LoadSpan,
}

impl Decision {
    /// The moves that turn the running placement into `plan`, in deployment order. An operator of
    /// which the plan runs more replicas, or fewer, is scaled instead. At an arrival nothing moves: the
    /// answer admits the new operators.
    pub fn moves_to(&self, plan: &Placement) -> Vec<Action> {
        let (app, mut actions) = (&self.instance.application, Vec::new());
        if self.trigger == Trigger::Arrival {
            let new = app.operators().iter().filter(|&&operator| !self.placement.runs(operator));
            return vec![Action::Admit(
                new.map(|&operator| (operator, plan.node(operator))).collect(),
            )];
        }
        let (graph, counts) = (app.logical(), plan.counts(app));
        for &operator in app.operators() {
            if counts[graph.position(operator)] != graph.siblings(operator).len() {
                let scale = || Action::Scale(operator, plan.nodes_of(app, operator));
                actions.extend(graph.is_first(operator).then(scale));
            } else if plan.node(operator) != self.placement.node(operator) {
                actions.push(Action::Move(operator, plan.node(operator)));
            }
        }
        actions
    }
}
