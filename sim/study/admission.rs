//! Has a run's placer place an application that arrives.

use crate::engine::{Decision, Settings};
use crate::estimate::Estimate;
use crate::model::{Action, Placement};
use crate::placers::{PlaceError, Placer, Problem};

/// The answer that admits it, or why there is none.
pub fn admit(
    decision: &Decision,
    placer: &dyn Placer,
    settings: &Settings,
) -> Result<Vec<Action>, PlaceError> {
    let Decision { instance, placement: running, .. } = decision;
    let answer = placer.place(&Problem::replan(decision, "").under(settings))?.placement;
    // `fixed` knows nothing of the moves since the start.
    let node = |operator| if running.runs(operator) { running } else { &answer }.node(operator);
    let plan = Placement::new(&instance.application, node);
    Estimate::of(instance, &plan).map_err(|why| PlaceError::Infeasible(why.to_string()))?;
    Ok(decision.moves_to(&plan))
}
