//! Simulates one run of a study.

use std::sync::Arc;

use super::Measured;
use super::measure::record;
use super::placing::guarded;
use super::planner::Planner;
use crate::engine::{Settings, Simulation};
use crate::model::{Instance, Placement};
use crate::placers::Placer;
use crate::scenario::Reconfigure;

/// The run's record, or why it failed. The planner comes by name; `none` has no placer.
pub fn run(
    instance: &Arc<Instance>,
    placement: &Placement,
    settings: &Settings,
    rules: Option<&Reconfigure>,
    (name, placer): (&str, Option<&dyn Placer>),
) -> Result<Measured, String> {
    guarded("the run", || {
        // `none` has the triggers too, so that its run is as long and as finely recorded.
        let mut simulation = Simulation::new(Arc::clone(instance), placement, settings);
        let mut planner =
            placer.zip(rules).map(|(placer, rules)| Planner::new(name, placer, rules));
        while let Some(planner) = &mut planner
            && let Some(decision) = simulation.next_decision()
        {
            simulation.apply(&planner.decide(&decision)?).map_err(|error| error.to_string())?;
        }
        let planning = planner.map(|planner| Box::new(planner.planning));
        Ok(Measured { planning, ..record(instance, placement, simulation.finish()) })
    })?
}
