//! What all autoscalers have in common.

use std::sync::Arc;

use super::strain::Strain;
use crate::engine::Decision;
use crate::model::Instance;
use crate::placers::{
    Autoscaler, OptionKind, OptionSpec, Options, PlaceError, Placer, Problem, Proposal,
};

pub const UTILISATION: OptionSpec = OptionSpec {
    name: "utilisation",
    kind: OptionKind::Number(0.01, 1.0),
    default: Some("0.7"),
    help: "The share of its time for which it wants a replica to be busy",
};

pub fn utilisation(options: &Options) -> f64 {
    options.number_or_default(&[UTILISATION], UTILISATION.name)
}

/// The replicas that so many replicas' worth of work needs. A rounding error adds none.
pub fn replicas_for(work: f64) -> usize {
    (work * (1.0 - 1e-6)).ceil() as usize
}

/// An autoscaler as it is at the start of a run.
pub trait ScalingRule: Clone + Send + Sync + 'static {
    /// What it has measured of each operator that can be scaled; by default since the last decision.
    fn measure(&mut self, decision: &Decision) -> Vec<Strain> {
        Strain::of_all(&decision.instance.application, &decision.load)
    }

    /// The replicas that it wants for each of them, so many seconds into the run.
    fn wish(&mut self, now: f64, operators: &[Strain]) -> Vec<usize>;

    /// Why it could not act in the run so far, if so.
    fn obstacle(&self) -> Option<String> {
        None
    }
}

impl<R: ScalingRule> Autoscaler for R {
    fn counts(&mut self, decision: &Decision) -> Vec<usize> {
        let mut counts = decision.instance.application.logical().counts();
        let operators = self.measure(decision);
        for (operator, wish) in operators.iter().zip(self.wish(decision.at.0, &operators)) {
            counts[operator.position] = operator.bounded(wish);
        }
        counts
    }

    fn caveat(&self) -> Option<String> {
        self.obstacle()
    }
}

struct AsPlacer<R>(R);

pub fn as_placer(rule: impl ScalingRule) -> Arc<dyn Placer> {
    Arc::new(AsPlacer(rule))
}

impl<R: ScalingRule> Placer for AsPlacer<R> {
    fn place(&self, _: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let why = "an autoscaler places nothing; name it in `reconfigure.planners`";
        Err(PlaceError::Failed(why.into()))
    }

    fn suits(&self, instance: &Instance) -> Result<(), String> {
        let why = "no operator's number of replicas can change; give one `max_replicas`";
        instance.application.scalable().next().map(drop).ok_or(why.into())
    }

    fn autoscaler(&self) -> Option<Box<dyn Autoscaler>> {
        Some(Box::new(self.0.clone()))
    }
}
