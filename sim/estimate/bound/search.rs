//! Branch and bound, lowest floor first, so that the floor rises with every step.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Goal;
use super::effort::MAX_WORK;
use super::solver::{Pinning, ROUNDING, Solver, beats};
use crate::estimate::{Estimator, Rank, Weights};
use crate::model::wording::count;
use crate::model::{Instance, Placement};

/// With more, a cost could overflow and be taken for an infeasible one.
pub const MAX_PATHS: f64 = 1e200;
/// A subproblem counts as one step for each of this many cells that it starts.
const CELLS_PER_STEP: usize = 30_000;
/// The most subproblems that are remembered.
const MAX_BRANCHES: usize = 4_000_000;

/// A subproblem that waits: the placements that have the pinnings of `branch` and its ancestors.
struct Open {
    floor: Rank,
    branch: Option<usize>,
}

impl Ord for Open {
    /// The lowest floor is the greatest. Among equals it is the newest, which goes deep.
    fn cmp(&self, other: &Self) -> Ordering {
        let by_cost = other.floor.cost.total_cmp(&self.floor.cost);
        other
            .floor
            .missed
            .cmp(&self.floor.missed)
            .then(by_cost)
            .then(self.branch.cmp(&other.branch))
    }
}

impl PartialOrd for Open {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Open {}

pub struct Search<'a> {
    estimator: Estimator<'a>,
    solver: Solver<'a>,
    /// Each pinning, and the branch that it extends.
    branches: Vec<(Pinning, Option<usize>)>,
    open: BinaryHeap<Open>,
    /// The rank of the best placement known.
    ceiling: Rank,
    steps: u64,
}

impl<'a> Search<'a> {
    /// # Errors
    /// When the problem is too large, with its size.
    pub fn new(instance: &'a Instance, goal: Goal<'a>) -> Result<Self, String> {
        let (app, topology) = (&instance.application, &instance.topology);
        let (operators, hosts) = (app.operators().len(), topology.hosts().len());
        let too_large = || {
            let (operators, hosts) = (count(operators, "operator"), count(hosts, "node"));
            format!("{operators} on {hosts} would take too long")
        };
        if operators.saturating_mul(hosts) > MAX_WORK {
            return Err(too_large());
        }
        if app.path_count() > MAX_PATHS {
            return Err("the application has too many paths to weigh".into());
        }
        let solver = Solver::new(instance, goal).ok_or_else(too_large)?;
        Ok(Self {
            estimator: Estimator::for_floor(instance, Weights::of(instance)),
            solver,
            branches: Vec::new(),
            open: BinaryHeap::from([Open { floor: Rank { missed: 0, cost: 0.0 }, branch: None }]),
            ceiling: Rank::LAST,
            steps: 0,
        })
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Whether there are so few placements that it soon ends.
    pub fn is_exhaustible(&self) -> bool {
        self.solver.effort.is_exhaustible
    }

    /// Whether it ends sooner than local search could be of help: that has many streams to move.
    pub fn is_best_alone(&self) -> bool {
        self.is_exhaustible() && self.solver.effort.is_sparse()
    }

    /// No feasible placement ranks before it. Its cost is infinite when none is feasible.
    pub fn floor(&self) -> Rank {
        let open = self.open.peek().map(|open| open.floor).filter(|&floor| floor < self.ceiling);
        let floor = open.unwrap_or(self.ceiling);
        Rank { cost: floor.cost * (1.0 - ROUNDING), ..floor }
    }

    /// Whether no placement is left that could beat the best known.
    pub fn is_proven(&self) -> bool {
        self.open.peek().is_none_or(|open| !beats(open.floor, self.ceiling))
    }

    /// Whether it is proven, or has no room to go on.
    pub fn is_finished(&self) -> bool {
        self.is_proven() || self.branches.len() > MAX_BRANCHES
    }

    /// Tells it the rank of a feasible placement that was found in another way.
    pub fn know_of(&mut self, rank: Rank) {
        if rank < self.ceiling {
            self.ceiling = rank;
        }
    }

    /// Solves the subproblem with the lowest floor, and gives any better placement that it met.
    pub fn advance(&mut self) -> Option<Placement> {
        let open = self.open.pop()?;
        let lineage = std::iter::successors(open.branch, |&branch| self.branches[branch].1);
        let pinnings: Vec<_> = lineage.map(|branch| self.branches[branch].0).collect();
        let solved =
            self.solver.solve(&mut self.estimator, &pinnings, open.floor, &mut self.ceiling);
        self.steps += solved.cells.div_ceil(CELLS_PER_STEP).max(1) as u64;
        for (pinning, cost) in solved.branches {
            if beats(Rank { cost, ..solved.floor }, self.ceiling) {
                let floor = Rank { cost: cost.max(solved.floor.cost), ..solved.floor };
                self.open.push(Open { floor, branch: Some(self.branches.len()) });
                self.branches.push((pinning, open.branch));
            }
        }
        solved.found
    }
}
