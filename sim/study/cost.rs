//! What the runs of an instance will cost, and whether any of them can keep to the limits.

use super::placing::guarded;
use crate::engine::{Excess, Workload};
use crate::estimate::Estimate;
use crate::model::Instance;
use crate::placers::{Placer, Problem, Slowness};
use crate::scenario::{Diagnostic, NO_PLANNER, PlacerSpec, Point};

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Roughly how many services are simulated.
    pub visits: f64,
    /// Those, and all else that takes time, in visits that take as long.
    pub work: f64,
}

impl Cost {
    pub fn and(self, other: Self) -> Self {
        Self { visits: self.visits + other.visits, work: self.work + other.work }
    }

    pub fn times(self, runs: f64) -> Self {
        Self { visits: self.visits * runs, work: self.work * runs }
    }
}

/// The cost of one replication under each placer and planner. `placers` are those of `compare`.
pub fn of_instance(
    point: &Point,
    instance: &Instance,
    placers: &[&dyn Placer],
) -> Result<Cost, Diagnostic> {
    let (settings, mut cost, mut suspect) = (&point.run.settings, Cost::default(), true);
    let planning = point.planners.iter().filter(|planner| planner.kind != NO_PLANNER).count();
    let kinds = [(false, point.planners.len() - planning), (true, planning)];
    let kinds = kinds.into_iter().filter(|&(_, count)| count > 0);
    for (plans, count) in kinds.clone() {
        let workload = Workload::at_best(instance, settings, plans);
        suspect &= workload.scheduler(&instance.application, settings).is_err();
        let one = Cost { visits: workload.visits, work: workload.work() };
        cost = cost.and(one.times((count * placers.len()) as f64));
    }
    let plans: Vec<_> = kinds.map(|(plans, _)| plans).collect();
    match suspect.then(|| excess_of_all(point, instance, placers, &plans)).flatten() {
        Some(excess) => Err(point.error_at(&excess.key, &excess.what).help(excess.help())),
        None => Ok(cost),
    }
}

/// A warning for a placer, or one that `plans`, if it will be slow on the instance.
pub fn slowness(
    point: &Point,
    instance: &Instance,
    (spec, placer): (&PlacerSpec, &dyn Placer),
    plans: bool,
) -> Option<String> {
    let budget = point.reconfigure.as_ref().filter(|_| plans).and_then(|rules| rules.budget);
    let problem = Problem { budget, ..Problem::new(instance, &spec.name) };
    let Slowness { reason, remedy } = placer.slowness(&problem.under(&point.run.settings))?;
    let (role, list) =
        if plans { ("planner", "of `reconfigure.planners`") } else { ("placer", "with --compare") };
    Some(format!(
        "the {role} {} will be slow, since {reason}; {remedy}, or leave it out {list}",
        spec.name
    ))
}

/// Why no run of the instance can be simulated, if the limits are the reason. A slow node or link
/// can break a burst up, so only the placements themselves can tell.
fn excess_of_all(
    point: &Point,
    instance: &Instance,
    placers: &[&dyn Placer],
    plans: &[bool],
) -> Option<Excess> {
    let (settings, mut first) = (&point.run.settings, None);
    // `check` must not start an outside program.
    if point.compare.iter().any(|spec| spec.starts_a_program) {
        return None;
    }
    for (spec, placer) in point.compare.iter().zip(placers) {
        let place = || placer.place(&Problem::new(instance, &spec.name).under(settings));
        let Ok(Ok(proposal)) = guarded("the placer", place) else { continue };
        if Estimate::of(instance, &proposal.placement).is_ok() {
            for &plans in plans {
                let workload = Workload::of(instance, &proposal.placement, settings, plans);
                first.get_or_insert(workload.scheduler(&instance.application, settings).err()?);
            }
        }
    }
    first
}
