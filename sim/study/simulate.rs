//! Simulates one run of a study.

use super::Measured;
use super::control::Control;
use super::measure::record;
use super::placing::guarded;
use crate::engine::{self, Settings};
use crate::model::{Instance, Placement};
use crate::placers::Placer;
use crate::scenario::Reconfigure;

/// A planner by name; `none` has no placer.
pub type Planner<'a> = (&'a str, Option<&'a dyn Placer>);

/// The run's record, or why it failed.
pub fn run(
    instance: &Instance,
    placement: &Placement,
    settings: &Settings,
    reconfigure: Option<&Reconfigure>,
    (name, planner): Planner<'_>,
) -> Result<Measured, String> {
    guarded("the run", || {
        let Some(reconfigure) = reconfigure else {
            let found = engine::simulate(instance, placement, settings);
            return Ok(record(instance, placement, found, instance.is_dynamic()));
        };
        let seed = instance.seed.named("planner").named(name);
        let seed = seed.numbered("replication", settings.replication);
        let mut control = Control::new(planner, reconfigure, seed);
        // `none` gets the triggers too, so that its run is as long and as finely recorded.
        let triggers = &reconfigure.triggers;
        let found =
            engine::simulate_with(instance, placement, settings, Some((triggers, &mut control)));
        let planning = control.finish()?.map(Box::new);
        Ok(Measured { planning, ..record(instance, placement, found, true) })
    })?
}
