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

mod classes;
mod effort;
mod elimination;
mod goal;
mod queues;
mod relaxation;
mod search;
mod solver;
#[cfg(test)]
pub(crate) mod tests;

use crate::model::{Instance, Seconds};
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
    let mut search = Search::new(instance, Goal::latency())?;
    while (search.steps() < STEPS || search.is_exhaustible()) && !search.is_finished() {
        search.advance();
    }
    match search.floor().cost {
        floor if floor.is_finite() => Ok(Seconds(floor)),
        _ => Err("no placement is feasible".into()),
    }
}
