//! A proven floor under the estimate of every feasible placement.
//!
//! With some operators placed, let each of the others meet those alone on its nodes and links.
//! That can only lower the cost, and it leaves a sum of terms over single operators and streams
//! (`relaxation`), which variable elimination minimises (`elimination`). Placing the operators
//! whose contention was left out raises the floor until it meets a placement (`search`).
//!
//! Deadlines and the worst path are no sums. Placing more only adds to both, so what is placed
//! gives a floor under them, and any one path is a sum that lies under the worst (`solver`). The
//! same goes for the wait at a join. Under Flink, the estimator of a search gives a chain that may
//! still grow no more than a floor under its wait.
//!
//! Many small parts get a floor part by part as well (`fleet`).

mod classes;
mod effort;
mod elimination;
pub(crate) mod fleet;
mod goal;
mod queues;
mod relaxation;
mod search;
mod solver;
#[cfg(test)]
pub(crate) mod tests;

use super::{Estimator, Rank};
use crate::model::{Instance, Placement, Seconds};
use fleet::Fleet;
pub use goal::Goal;
pub use search::Search;

/// How many steps of branch and bound go into a bound that every run pays for.
const STEPS: u64 = 100;

/// A floor under the objective's latency, as estimated, of every feasible placement, or why there
/// is none, as a phrase to follow "no lower bound: ".
pub fn lower_bound(instance: &Instance) -> Result<Seconds, String> {
    if instance.application.is_elastic() {
        return Err("`max_replicas` leaves the number of replicas open".into());
    }
    instance.blind_spot().map_or(Ok(()), Err)?;
    let by_parts = Fleet::of(instance).map(|fleet| fleet.solve(&Goal::latency()));
    let rank = |placement: &Placement| Rank {
        missed: 0,
        cost: Estimator::with(instance, placement).amounts().latency.0,
    };
    let floor = match by_parts {
        None => searched(instance)?,
        Some(own) if own.placements.iter().any(|found| own.proves(rank(found))) => own.floor().cost,
        Some(own) => searched(instance).unwrap_or(0.0).max(own.floor().cost),
    };
    floor.is_finite().then_some(Seconds(floor)).ok_or_else(|| "no placement is feasible".into())
}

fn searched(instance: &Instance) -> Result<f64, String> {
    let mut search = Search::new(instance, Goal::latency())?;
    while (search.steps() < STEPS || search.is_exhaustible()) && !search.is_finished() {
        search.advance();
    }
    Ok(search.floor().cost)
}
