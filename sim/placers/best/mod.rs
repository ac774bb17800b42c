//! The best placement that search can find, with a proof where it can give one.
//!
//! Branch and bound takes turns with local search. The first raises the floor, the second lowers
//! the best cost known, and each profits from what the other finds.

mod by_parts;
mod descent;
mod incumbent;
mod starts;
#[cfg(test)]
mod tests;
mod wide_moves;

use std::sync::Arc;

use super::greedy::{Greedy, Horizon, TIE};
use super::{
    Entry, OptionKind, OptionSpec, PlaceError, Placer, Problem, Proposal, Score, repair,
    replica_search,
};
use crate::estimate::bound::{Goal, Search};
use crate::estimate::{NodeGroups, Rank};
use crate::model::{Objective, Placement, Seconds};
use descent::Descent;
use incumbent::Incumbent;
use starts::Starts;

const BUDGET: u64 = 10_000;
/// Steps of branch and bound for each step of local search.
const PROOF_SHARE: u64 = 3;
/// Steps of the search for each number of replicas that is tried.
const STEPS_FOR_COUNTS: u64 = 200;

pub(super) const ENTRIES: &[Entry] = &[Entry {
    name: "best",
    summary: "Branch and bound with local search; proves its answer optimal when it can",
    options: &[
        OptionSpec {
            name: "budget",
            kind: OptionKind::Whole(1, 1_000_000_000),
            default: Some("10000"),
            help: "Steps of search; as a planner, `reconfigure.budget` when left out",
        },
        OptionSpec {
            name: "gap",
            kind: OptionKind::Number(0.0, 1.0),
            default: Some("0"),
            help: "Stop once the answer is proven within this share of optimal",
        },
    ],
    build: |options, _| {
        let (budget, gap) = (options.whole("budget"), options.number("gap").unwrap_or(0.0));
        Ok(Arc::new(Best { budget, gap }))
    },
}];

#[derive(Clone, Copy, Debug, Default)]
struct Best {
    budget: Option<u64>,
    gap: f64,
}

impl Placer for Best {
    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        if !replica_search::is_open(problem) {
            return self.place_as_counted(problem);
        }
        let score = Score::new(problem);
        let found = replica_search::fewest_replicas(problem, &mut quickly)?;
        let counts = found.counts(&problem.instance.application);
        let searched =
            replica_search::with_counts(problem, &counts, |own| self.place_as_counted(own));
        let is_as_good = |own: &Proposal| {
            score.rank_of(&own.placement).is_some_and(|rank| Some(rank) <= score.rank_of(&found))
        };
        let mut proposal = searched.ok().filter(is_as_good).unwrap_or_else(|| found.into());
        proposal.warnings.extend(replica_search::warning(problem.instance));
        Ok(proposal)
    }
}

/// A short search, and the rank that `score` gives its answer.
pub(super) fn quickly(
    problem: &Problem<'_>,
    score: Score<'_>,
) -> Result<(Placement, Rank), PlaceError> {
    let short = Best { budget: Some(STEPS_FOR_COUNTS), gap: 0.0 };
    let placement = short.place_as_counted(problem)?.placement;
    let rank = score.rank_of(&placement).unwrap_or(Rank::LAST);
    Ok((placement, rank))
}

impl Best {
    fn place_as_counted(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let score = Score::new(problem);
        let others = &Starts::of(problem.instance);
        let budget = self.budget.or(problem.budget).unwrap_or(BUDGET);
        let (mut proposal, steps) = match problem.instance.has_nearest() {
            true => self.solve_for_nearest(problem, score, others, budget)?,
            false => self.solve_by_parts(problem, score, others, budget)?,
        };
        // A planner's ties go to the running placement. Others go to latency, at rtr's small
        // weight, in a search of their own so that the weight blurs neither answer nor proof.
        if score.unit.latency == 0.0 && problem.current.is_none() {
            let finer = Greedy::new(problem, score, Horizon::Aggregate).score;
            let (rest, found) = (budget.saturating_sub(steps), &proposal.placement);
            let (quicker, _) = self.search(problem, finer, others, rest, Some(found))?;
            proposal.evaluations += quicker.evaluations;
            let tied = score.rank_of(found).map(|r| Rank { cost: r.cost * (1.0 + TIE), ..r });
            if score.rank_of(&quicker.placement) <= tied {
                proposal.placement = quicker.placement;
            }
        }
        if problem.instance.blind_spot().is_some() || problem.instance.application.is_elastic() {
            (proposal.proven_optimal, proposal.lower_bound) = (false, None);
        }
        Ok(proposal)
    }

    /// A search goes by fixed flows. So one takes them as spread evenly, and one as they are with a
    /// replica beside each sender. Both judge whole placements by their true flows.
    fn solve_for_nearest(
        &self,
        problem: &Problem<'_>,
        score: Score<'_>,
        others: &Starts,
        budget: u64,
    ) -> Result<(Proposal, u64), PlaceError> {
        let even = self.solve(problem, score, others, budget / 2);
        let Some(start) = problem.instance.beside_senders() else { return even };
        let instance = problem.instance.as_routed(&start);
        let routed = Problem { instance: &instance, ..*problem };
        let Ok(near) =
            self.search(&routed, score, &Starts::of(&instance), budget - budget / 2, Some(&start))
        else {
            return even;
        };
        let rank = |(proposal, _): &(Proposal, u64)| score.rank_of(&proposal.placement);
        let (proposal, _) = even.ok().filter(|even| rank(even) <= rank(&near)).unwrap_or(near);
        Ok((proposal, budget))
    }

    fn is_within_gap(&self, rank: Rank, floor: Rank) -> bool {
        rank <= Rank { cost: floor.cost * (1.0 + self.gap), ..floor }
    }

    /// Searches without deadlines first. That is far quicker, proves a floor under all placements,
    /// and settles the matter if its answer meets them.
    fn solve(
        &self,
        problem: &Problem<'_>,
        score: Score<'_>,
        others: &Starts,
        budget: u64,
    ) -> Result<(Proposal, u64), PlaceError> {
        if !score.deadlines {
            return self.search(problem, score, others, budget, None);
        }
        let mut without = score;
        without.deadlines = false;
        let Ok((first, spent)) = self.search(problem, without, others, budget / 2, None) else {
            return self.search(problem, score, others, budget - budget / 2, None);
        };
        if first.proven_optimal && score.rank_of(&first.placement).is_some_and(|r| r.missed == 0) {
            return Ok((first, spent));
        }
        let (second, steps) = self.search(
            problem,
            score,
            others,
            budget.saturating_sub(spent),
            Some(&first.placement),
        )?;
        let evaluations = first.evaluations + second.evaluations;
        Ok((Proposal { lower_bound: first.lower_bound, evaluations, ..second }, spent + steps))
    }

    /// The placement of the best rank, no worse than one already `known`, and the steps taken.
    fn search(
        &self,
        problem: &Problem<'_>,
        score: Score<'_>,
        others: &Starts,
        budget: u64,
        known: Option<&Placement>,
    ) -> Result<(Proposal, u64), PlaceError> {
        let instance = problem.instance;
        let mut incumbent = Incumbent::new(score);
        // The running placement comes first, so that it wins ties.
        let running = problem.current.map(|current| repair(problem, current));
        running.iter().flatten().chain(known).for_each(|known| incumbent.consider(known, 0));
        let (mut starts, obstacle) = others.ranked(problem, running, &mut incumbent);
        starts.extend(known.cloned());

        let pause = |operator, node| score.migration(operator, node);
        let running = problem.current.filter(|_| score.unit.downtime > 0.0);
        let running = running.map(|now| (now, &pause as _));
        let goal = Goal { prices: score.unit, deadlines: score.deadlines, running };
        // Its floors are for flows that no placement changes.
        let mut search = Search::new(instance, goal).ok().filter(|_| !instance.has_nearest());
        let groups = NodeGroups::new(instance);
        let mut descent = Descent::new(problem, score, &groups);
        let steps = loop {
            let steps = descent.steps() + search.as_ref().map_or(0, Search::steps);
            search.iter_mut().for_each(|search| search.know_of(incumbent.rank()));
            let enough =
                |s: &Search<'_>| s.is_proven() || self.is_within_gap(incumbent.rank(), s.floor());
            if steps >= budget || search.as_ref().is_some_and(enough) {
                break steps;
            }
            let due =
                |s: &Search<'_>| s.is_best_alone() || s.steps() <= PROOF_SHARE * descent.steps();
            if let Some(search) = search.as_mut().filter(|s| !s.is_finished() && due(s)) {
                starts.extend(search.advance().inspect(|found| incumbent.consider(found, steps)));
            } else if !descent.advance() {
                descent.placement().inspect(|found| incumbent.consider(found, steps));
                match (starts.pop(), &incumbent.best) {
                    (Some(start), _) => descent.start_from(&start),
                    (None, best) => descent.kick(best.as_ref().map(|(_, placement)| placement)),
                }
            }
        };
        descent.placement().inspect(|found| incumbent.consider(found, steps));

        let proven_optimal = search.as_ref().is_some_and(Search::is_proven);
        // A floor under the placements that meet deadlines is none under the others.
        let latency_alone = is_latency_alone(score.unit) && !score.deadlines;
        let floor = search.filter(|_| latency_alone).map(|search| search.floor().cost);
        let progress = incumbent.progress(steps);
        let Some((_, placement)) = incumbent.best else {
            let reason = match proven_optimal {
                true => "no placement is feasible".into(),
                false => format!("no feasible placement was found in {steps} steps"),
            };
            let example = obstacle.map_or(String::new(), |why| format!("; for example, {why}"));
            return Err(PlaceError::Infeasible(reason + &example));
        };
        let proposal = Proposal {
            lower_bound: floor.map(|floor| Seconds(floor / score.unit.latency)),
            proven_optimal,
            evaluations: descent.evaluations() + steps - descent.steps(),
            progress,
            ..placement.into()
        };
        Ok((proposal, steps))
    }
}

fn is_latency_alone(unit: Objective) -> bool {
    let Objective { latency, wan, cost, downtime, energy, latency_of: _ } = unit;
    latency > 0.0 && wan + cost + downtime + energy == 0.0
}
