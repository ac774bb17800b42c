//! Simulates one run of a study.

use std::sync::Arc;

use super::admission::admit;
use super::measure::record;
use super::placing::guarded;
use super::planner::Planner;
use super::{Measured, Planning};
use crate::engine::{Excess, Measurements, Settings, Simulation, Trigger, Workload, per_plan};
use crate::model::{Instance, Placement};
use crate::placers::{FirstPlacer, PlaceError, Placer};
use crate::scenario::Reconfigure;

/// Who changes a run's placement.
#[derive(Clone, Copy, Default)]
pub struct Replanning<'a> {
    pub rules: Option<&'a Reconfigure>,
    /// The planner; `none` has no placer.
    pub name: &'a str,
    pub planner: Option<&'a dyn Placer>,
    /// It places the applications that arrive, and new replicas for a planner that does not.
    pub first_placer: Option<&'a dyn Placer>,
}

/// The run's record, or why it failed.
pub fn run(
    instance: &Arc<Instance>,
    placement: &Placement,
    settings: &Settings,
    replanning: Replanning<'_>,
) -> Result<Measured, String> {
    let (found, planning) = measure(instance, placement, settings, replanning)?;
    guarded("the run", || Measured { planning, ..record(instance, placement, found) })
}

/// As [`run`], before a record is made of what was measured.
pub fn measure(
    instance: &Arc<Instance>,
    placement: &Placement,
    settings: &Settings,
    Replanning { rules, name, planner: placer, first_placer }: Replanning<'_>,
) -> Result<(Measurements, Option<Box<Planning>>), String> {
    guarded("the run", || {
        let workload = Workload::of(instance, placement, settings, placer.is_some());
        let scheduler =
            workload.scheduler(&instance.application, settings).map_err(|e| e.to_string())?;
        let allowance = settings.allowance();
        let settings = Settings { scheduler, guard: Some(allowance), ..settings.clone() };
        // `none` has the triggers too, so that its run is as long and as finely recorded.
        let mut simulation = Simulation::new(Arc::clone(instance), placement, &settings);
        let mut planner =
            placer.zip(rules).map(|(placer, rules)| Planner::new(name, placer, rules));
        if let Some(planner) = &mut planner {
            (planner.settings, planner.first_placer) =
                (Some(&settings), first_placer.map(FirstPlacer));
        }
        let admitting = first_placer.filter(|_| !instance.timeline.tenancies.is_empty());
        while (planner.is_some() || admitting.is_some())
            && let Some(decision) = simulation.next_decision()
        {
            if let Some(placer) = admitting.filter(|_| decision.trigger == Trigger::Arrival) {
                match admit(&decision, placer, &settings) {
                    Ok(answer) => simulation.apply(&answer).map_err(|error| error.to_string())?,
                    Err(PlaceError::Infeasible(reason)) => simulation.reject(reason),
                    Err(PlaceError::Failed(reason)) => {
                        return Err(format!(
                            "the placer failed at {}, on an arrival: {reason}",
                            decision.at
                        ));
                    }
                }
                continue;
            }
            let Some(planner) = &mut planner else { continue };
            // How often `latency_above` fires cannot be known ahead.
            let work = planner.planning.asked as f64 * per_plan(instance);
            if work > allowance.extra_work {
                let key = format!("reconfigure.{}", decision.trigger.name());
                return Err(Excess::in_stops(&key, work, allowance.extra_work).to_string());
            }
            simulation.apply(&planner.decide(&decision)?).map_err(|error| error.to_string())?;
        }
        let (excess, found) = (simulation.excess(), simulation.finish());
        if let Some(excess) = excess.get() {
            return Err(excess.to_string());
        }
        Ok((found, planner.map(|planner| Box::new(planner.finish()))))
    })?
}
