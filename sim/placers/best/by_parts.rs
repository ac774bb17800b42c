//! A fleet is solved part by part before it is searched as a whole.

use super::incumbent::Incumbent;
use super::starts::Starts;
use super::{Best, is_latency_alone};
use crate::estimate::Rank;
use crate::estimate::bound::Goal;
use crate::estimate::bound::fleet::Fleet;
use crate::model::{Placement, Seconds};
use crate::placers::greedy::TIE;
use crate::placers::{PlaceError, Problem, Proposal, Score, repair};

impl Best {
    /// Unless the parts give proof enough, the search of the whole runs as it does for any problem,
    /// and the better answer wins.
    pub(super) fn solve_by_parts(
        &self,
        problem: &Problem<'_>,
        score: Score<'_>,
        others: &Starts,
        budget: u64,
    ) -> Result<(Proposal, u64), PlaceError> {
        let fleet = (score.unit.latency > 0.0).then(|| Fleet::of(problem.instance)).flatten();
        let Some(fleet) = fleet else { return self.solve(problem, score, others, budget) };
        let mut incumbent = Incumbent::new(score);
        // The running placement comes first, so that it wins ties.
        let running = problem.current.and_then(|current| repair(problem, current).ok());
        running.iter().chain(others.placements()).for_each(|start| incumbent.consider(start, 0));
        // As in a search, deadlines count only once the answer without them misses one.
        let mut rounds = Vec::new();
        for deadlines in [false, true] {
            if !deadlines || (score.deadlines && incumbent.rank().missed > 0) {
                let round = fleet.solve(&Goal { prices: score.unit, deadlines, running: None });
                round.placements.iter().for_each(|found| incumbent.consider(found, 1));
                rounds.push(round);
            }
        }
        let is_proven = |rank| rounds.iter().any(|round| round.proves(rank));
        let is_close = |rank| rounds.iter().any(|round| self.is_within_gap(rank, round.floor()));
        let progress = incumbent.progress(1);
        let alone = |found: Placement| (Proposal { progress, ..found.into() }, 1);
        let (mut proposal, steps) = match incumbent.best {
            Some((rank, found)) if is_proven(rank) || is_close(rank) => alone(found),
            Some((rank, found)) => match self.solve(problem, score, others, budget) {
                Ok((whole, steps)) => (better_of(whole, (rank, found), score), steps),
                Err(_) => (alone(found).0, budget),
            },
            None => self.solve(problem, score, others, budget)?,
        };
        proposal.evaluations += rounds.iter().map(|round| round.evaluations).sum::<u64>();
        proposal.proven_optimal |= score.rank_of(&proposal.placement).is_some_and(is_proven);
        if let Some(round) = rounds.first().filter(|_| is_latency_alone(score.unit)) {
            let known = proposal.lower_bound.unwrap_or_default().0;
            proposal.lower_bound =
                Some(Seconds(known.max(round.floor().cost / score.unit.latency)));
        }
        Ok((proposal, steps))
    }
}

/// The answer of a search, with another placement if that beats its own.
fn better_of(mut whole: Proposal, (rank, other): (Rank, Placement), score: Score<'_>) -> Proposal {
    let own = score.rank_of(&whole.placement).unwrap_or(Rank::LAST);
    if rank.beats(own, TIE) {
        let last = whole.progress.last().filter(|_| own.cost > 0.0);
        whole.progress.extend(last.map(|&(step, share)| (step, share * rank.cost / own.cost)));
        whole.placement = other;
    }
    whole
}
