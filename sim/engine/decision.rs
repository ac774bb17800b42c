//! What a planner is told when a trigger fires.

use super::Trigger;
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
    /// nodes and links down, and no stream across a network partition. It has no events.
    pub instance: Instance,
    /// Where the operators run.
    pub placement: Placement,
    /// Which simulation of the instance this is, and how many decisions it has had before. They
    /// key a planner's random numbers.
    pub(crate) replication: u64,
    pub(crate) number: u64,
}

impl Decision {
    /// The moves that turn the running placement into `plan`, in deployment order.
    pub fn moves_to(&self, plan: &Placement) -> Vec<Action> {
        let operators = self.instance.application.operators().iter();
        let moving = operators.filter(|&&v| plan.node(v) != self.placement.node(v));
        moving.map(|&operator| Action::Move(operator, plan.node(operator))).collect()
    }
}
