//! Chooses the deployment that the objective is measured against.

use super::{Problem, Score, repair};

impl<'a> Score<'a> {
    /// Normalises by the running placement (repaired, if it is infeasible), or by cloud's for a
    /// first placement. Downtime is a share of the longest possible migration.
    pub fn new(problem: &Problem<'a>) -> Self {
        let start = problem.current.and_then(|current| repair(problem, current).ok());
        Self::relative_to(problem, start.as_ref())
    }
}
