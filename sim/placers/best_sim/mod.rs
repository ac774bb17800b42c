//! The best placement that a search by simulation can find.
//!
//! The other placers' answers race each other on common random numbers. Then, again and again, the
//! neighbours of the best one that has not been tried race the leader. A longer race ends it.

mod moves;
mod performance;
mod race;
mod testbed;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::options::NoHost;
use super::{
    Entry, Host, OptionKind, OptionSpec, Options, PlaceError, Placer, Problem, Proposal, Score,
    Slowness, best, cloud, explain, lb, lpp, repair, replica_search, rtr,
};
use crate::estimate::{Estimate, Rank};
use crate::model::Placement;
use crate::model::mean::mean;
use moves::Moves;
use race::Race;
use testbed::Testbed;

/// Simulations for a first placement and for a plan, and the fewest that long runs cut them to.
const BUDGET: u64 = 3000;
const PLAN_BUDGET: u64 = 300;
const LEAST_BUDGET: u64 = 40;
/// The work, in visits, that each simulation of the default budget may take.
const WORK_PER_SIMULATION: f64 = 4e5;
/// So many visits take about ten seconds.
const SLOW: f64 = 4e8;
/// Neighbours in one race.
const FIELD: u64 = 32;
/// Candidates in the last race.
const FINALISTS: usize = 12;
/// Races in a row that the leader wins before the search ends.
const PATIENCE: u32 = 8;
/// Simulations of each number of replicas that is tried, all of which have to meet the deadlines.
const TRIALS_FOR_COUNTS: u64 = 3;

pub(super) const ENTRIES: &[Entry] = &[Entry {
    name: "best-sim",
    summary: "Searches by simulation from the others' answers, for what the estimate cannot model",
    options: &[
        OptionSpec {
            name: "budget",
            kind: OptionKind::Whole(1, 10_000_000),
            default: Some("3000, or 300 as a planner"),
            help: "The most simulations. Long runs lower the default",
        },
        OptionSpec {
            name: "events",
            kind: OptionKind::Choice(&["seen", "hidden"]),
            default: Some("seen"),
            help: "Whether a first placement is tried against the events, traces and failures",
        },
    ],
    build: |options, _| {
        let sees_events = options.text("events").map(|events| events == "seen");
        Ok(Arc::new(BestSim { budget: options.whole("budget"), sees_events }))
    },
}];

#[derive(Clone, Copy, Debug, Default)]
struct BestSim {
    budget: Option<u64>,
    /// `None` when the scenario does not say.
    sees_events: Option<bool>,
}

impl Placer for BestSim {
    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        if !replica_search::is_open(problem) {
            return self.place_as_counted(problem, Vec::new(), 0);
        }
        let (score, mut spent) = (Score::new(problem), 0);
        // Half the budget at most goes into the numbers of replicas. The estimate judges the rest.
        let allowed = self.budget(problem, &self.testbed(problem, score)) / 2;
        let found = replica_search::fewest_replicas(problem, &mut |counted, score| {
            let (placement, expected) = best::quickly(counted, score)?;
            let testbed = self.testbed(counted, score);
            let trials = 0..TRIALS_FOR_COUNTS.min(allowed - spent);
            let trials =
                Vec::from_iter(trials.map_while(|number| testbed.trial(&placement, number).ok()));
            spent += trials.len() as u64;
            let missed =
                trials.iter().map(|own| own.missed as u32 + u32::from(own.overloaded)).max();
            let simulated = missed.zip(mean(trials.iter().map(|own| own.cost)));
            Ok((placement, simulated.map_or(expected, |(missed, cost)| Rank { missed, cost })))
        })?;
        let counts = found.counts(&problem.instance.application);
        let mut proposal = replica_search::with_counts(problem, &counts, |counted| {
            self.place_as_counted(counted, vec![found.clone()], spent)
        })?;
        proposal.warnings.extend(replica_search::warning(problem.instance));
        Ok(proposal)
    }

    fn slowness(&self, problem: &Problem<'_>) -> Option<Slowness> {
        let streams = Slowness::many_streams(problem.instance)?;
        let testbed = self.testbed(problem, Score::new(problem));
        let budget = self.budget(problem, &testbed);
        (budget as f64 * testbed.work >= SLOW).then(|| Slowness {
            reason: format!("it simulates all {streams} streams up to {budget} times"),
            remedy: Slowness::LOWER_BUDGET,
        })
    }
}

impl BestSim {
    fn testbed<'a>(&self, problem: &Problem<'a>, score: Score<'a>) -> Testbed<'a> {
        Testbed::new(problem, score, problem.current.is_none() && self.sees_events != Some(false))
    }

    fn budget(&self, problem: &Problem<'_>, testbed: &Testbed<'_>) -> u64 {
        let usual = if problem.current.is_some() { PLAN_BUDGET } else { BUDGET };
        let affordable = usual as f64 * WORK_PER_SIMULATION / testbed.work;
        self.budget.unwrap_or((affordable as u64).clamp(LEAST_BUDGET, usual))
    }

    /// With placements that are `known` already, for which so many simulations were `spent`.
    fn place_as_counted(
        &self,
        problem: &Problem<'_>,
        known: Vec<Placement>,
        spent: u64,
    ) -> Result<Proposal, PlaceError> {
        let (instance, planning) = (problem.instance, problem.current.is_some());
        let starts = starts(problem, known)?;
        let score = Score::new(problem);
        let testbed = self.testbed(problem, score);
        let budget = self.budget(problem, &testbed).saturating_sub(spent);

        let mut race = Race::new(&testbed, problem.current, budget);
        search(&mut race, Moves::new(problem, score), starts.clone());
        let mut proposal = Proposal::from(race.winner().unwrap_or(&starts[0]).clone());
        (proposal.evaluations, proposal.progress) = (spent + race.spent(), race.progress());
        if race.winner().is_none() {
            let why = race.obstacle().unwrap_or("its `budget` is too small; raise it");
            proposal
                .warnings
                .push(format!("It went by the estimate, and simulated nothing: {why}."));
        } else if !planning && instance.is_dynamic() && self.sees_events.is_none() {
            proposal.warnings.push(
                "It knew the events, traces and rates of failure ahead, as other placers do not. \
                 Set its option `events` to \"hidden\", or to \"seen\" to keep this."
                    .into(),
            );
        }
        if problem.explain {
            proposal.explanations = explain(instance, &proposal.placement);
            for explanation in &mut proposal.explanations {
                explanation.reason.insert_str(0, "chosen by simulation; by the estimate, ");
            }
        }
        Ok(proposal)
    }
}

fn search(race: &mut Race<'_>, mut moves: Moves<'_>, starts: Vec<Placement>) {
    // A quarter is kept for the last race.
    let kept = race.left() / 4;
    race.challenge(starts, (race.left() - kept) / 3);
    let mut stale = 0;
    while stale < PATIENCE && race.left() > kept {
        let Some(parent) = race.next_parent(stale % 2 == 1) else { break };
        let allowance = race.left() - kept;
        // A candidate takes about six simulations, and a small budget should still pay for several races.
        let size = (allowance / 12).clamp(1, FIELD) as usize;
        let field = moves.around(&parent, size, |placement| race.knows(placement));
        if field.len() < size {
            race.exhaust(&parent);
        }
        if !field.is_empty() {
            stale = if race.challenge(field, allowance) { 0 } else { stale + 1 };
        }
    }
    race.finish(FINALISTS);
}

/// The feasible answers of other placers, of which there is one at least. They run under their own
/// names, and so give their usual answers. The running placement comes first, and then `best`'s.
fn starts(problem: &Problem<'_>, known: Vec<Placement>) -> Result<Vec<Placement>, PlaceError> {
    let (instance, host): (_, Arc<dyn Host>) = (problem.instance, Arc::new(NoHost));
    let others = [best::ENTRIES, rtr::ENTRIES, cloud::ENTRIES, lb::ENTRIES, &lpp::ENTRIES[..1]];
    let answers = others.into_iter().flatten().filter_map(|entry| {
        let placer = (entry.build)(&Options::default(), &host).ok()?;
        placer.suits(instance).ok()?;
        let seed = Problem::new(instance, entry.name).seed;
        Some(placer.place(&Problem { seed, explain: false, ..*problem }).map(|p| p.placement))
    });
    let running = problem.current.and_then(|current| repair(problem, current).ok());
    let (mut starts, mut obstacle) = (Vec::from_iter(running), None);
    for answer in answers {
        let checked = answer.and_then(|placement| match Estimate::of(instance, &placement) {
            Ok(_) => Ok(placement),
            Err(bottleneck) => Err(PlaceError::Infeasible(bottleneck.to_string())),
        });
        match checked {
            Ok(placement) => starts.push(placement),
            Err(error) => obstacle = obstacle.or(Some(error)),
        }
    }
    starts.extend(known);
    let unsuited = || PlaceError::Failed("no other placer gives it a start".into());
    if starts.is_empty() { Err(obstacle.unwrap_or_else(unsuited)) } else { Ok(starts) }
}
