//! Lets a placer act as a planner, and decides whether its plans are carried out.

use super::placing::thinned;
use super::{Name, Planning};
use crate::engine::{Decision, Settings};
use crate::estimate::{Estimate, Estimator};
use crate::model::wording::some_of;
use crate::model::{Action, Arrivals, Instance, Placement};
use crate::placers::{
    Autoscaler, FirstPlacer, PlaceError, Placer, Problem, Proposal, Registry, Score, grant, salvage,
};
use crate::scenario::Reconfigure;

/// A planner that is asked every second may have something new to warn of each time.
const MAX_WARNINGS: usize = 4;

pub struct Planner<'a> {
    name: &'a str,
    placer: &'a dyn Placer,
    rules: &'a Reconfigure,
    /// Of the run, for a placer that simulates.
    pub settings: Option<&'a Settings>,
    pub first_placer: Option<FirstPlacer<'a>>,
    autoscaler: Option<Box<dyn Autoscaler>>,
    moved: bool,
    /// What it has done so far.
    pub planning: Planning,
}

impl<'a> Planner<'a> {
    pub fn new(name: &'a str, placer: &'a dyn Placer, rules: &'a Reconfigure) -> Self {
        let (settings, first_placer, moved, planning) = Default::default();
        Self {
            name,
            placer,
            rules,
            settings,
            first_placer,
            autoscaler: placer.autoscaler(),
            moved,
            planning,
        }
    }

    /// What to do, which may be nothing; or why the placer broke.
    pub fn decide(&mut self, decision: &Decision) -> Result<Vec<Action>, String> {
        let problem = Problem { budget: self.rules.budget, ..Problem::replan(decision, self.name) };
        let problem = Problem {
            settings: self.settings,
            first_placer: self.first_placer,
            headroom: self.headroom(&decision.instance),
            ..problem
        };
        self.planning.asked += 1;
        if let Some(counts) = self.autoscaler.as_mut().map(|autoscaler| autoscaler.counts(decision))
        {
            return Ok(self.scale(decision, &problem, &counts));
        }
        let running = &decision.placement;
        let (bottleneck, unfit) = match self.placer.place(&problem) {
            Ok(proposal) => match self.obstacle(&problem, &proposal.placement) {
                None => return Ok(self.carry_out(decision, &problem, &proposal)),
                Some(bottleneck) => (bottleneck, Some(proposal)),
            },
            Err(PlaceError::Infeasible(bottleneck)) => (bottleneck, None),
            Err(PlaceError::Failed(reason)) => {
                return Err(format!("the planner failed at {}: {reason}", decision.at));
            }
        };
        unfit.iter().for_each(|proposal| self.note(proposal, false));
        if let Some(rest) = salvage(&problem, running) {
            let problem = Problem { instance: &rest, ..problem };
            if let Some(proposal) = self.plan_for_the_rest(&problem, unfit.as_ref()) {
                self.warn(&left_out(&decision.instance, &rest));
                self.planning.reason.get_or_insert(bottleneck);
                return Ok(self.carry_out(decision, &problem, &proposal));
            }
        }
        let overloads = |plan: &Placement| {
            Estimator::with(&problem.instance.as_routed(plan), plan).overloads_only()
        };
        if unfit
            .is_some_and(|p| self.is_own() && p.placement != *running && overloads(&p.placement))
        {
            self.warn(&vetoed("it would be overloaded under the load measured so far"));
        }
        self.planning.infeasible += 1;
        self.planning.reason.get_or_insert(bottleneck);
        Ok(Vec::new())
    }

    /// What it has done in the whole run.
    pub fn finish(mut self) -> Planning {
        let caveat = self.autoscaler.as_ref().and_then(|autoscaler| autoscaler.caveat());
        caveat.iter().for_each(|caveat| self.warn(caveat));
        self.planning
    }

    /// An autoscaler has its way, whatever that gains and whatever it overloads.
    fn scale(
        &mut self,
        decision: &Decision,
        problem: &Problem<'_>,
        counts: &[usize],
    ) -> Vec<Action> {
        let running = &decision.placement;
        let (plan, obstacle) = grant(problem, running, counts);
        if let Some(obstacle) = obstacle {
            self.planning.infeasible += 1;
            self.planning.reason.get_or_insert(obstacle);
        }
        decision.moves_to(&plan)
    }

    /// `min_gain`, or the noise in the measured rates if that is more: two standard errors.
    fn headroom(&self, instance: &Instance) -> f64 {
        let (app, triggers) =
            (&instance.application, self.settings.and_then(|s| s.triggers.as_ref()));
        let messages =
            |source| app.flow(source).rate.0 * triggers.map_or(0.0, |t| t.measure_over.0);
        let is_random = |&v: &_| app.source(v).is_some_and(|own| own.arrivals == Arrivals::Poisson);
        let variance: f64 = app.sources().filter(is_random).map(messages).sum();
        let noise = 2.0 * variance.sqrt() / app.sources().map(messages).sum::<f64>().max(16.0);
        self.rules.min_gain.max(noise)
    }

    /// The plan for the whole, if it does for the rest; or else a new one. A placer that cannot take
    /// on such a remainder has no plan.
    fn plan_for_the_rest(&self, rest: &Problem<'_>, whole: Option<&Proposal>) -> Option<Proposal> {
        let holds = |plan: &Proposal| self.obstacle(rest, &plan.placement).is_none();
        let app = &rest.instance.application;
        let whole = whole.filter(|whole| whole.placement.fits(app));
        let kept = whole.map(|whole| Placement::new(app, |v| whole.placement.node(v)).into());
        kept.filter(holds).or_else(|| self.placer.place(rest).ok().filter(holds))
    }

    /// Why a plan cannot be carried out, whatever it gains.
    fn obstacle(&self, problem: &Problem<'_>, plan: &Placement) -> Option<String> {
        let instance = problem.instance;
        let bottleneck = Estimate::of(instance, plan).err()?;
        // More replicas are the best answer there is to a load that none can carry.
        let adds =
            plan.operators(&instance.application).count() > instance.application.operators().len();
        let is_relief =
            || adds && problem.current.is_some_and(|now| Estimate::of(instance, now).is_err());
        let waived = (self.rules.accept_always || is_relief())
            && Estimator::with(&instance.as_routed(plan), plan).overloads_only();
        (!waived).then(|| bottleneck.to_string())
    }

    /// The moves of a plan without an obstacle, if it is worth them.
    fn carry_out(
        &mut self,
        decision: &Decision,
        problem: &Problem<'_>,
        plan: &Proposal,
    ) -> Vec<Action> {
        let accepted = plan.placement != decision.placement
            && (self.rules.accept_always || self.gains(problem, &decision.placement, plan));
        self.note(plan, accepted);
        if accepted { decision.moves_to(&plan.placement) } else { Vec::new() }
    }

    fn gains(&mut self, problem: &Problem<'_>, running: &Placement, plan: &Proposal) -> bool {
        let score = Score::new(problem);
        // Any feasible plan is better than a placement that no longer is.
        let Some((now, then)) = score.rank_of(running).zip(score.rank_of(&plan.placement)) else {
            return true;
        };
        let replicas = |own: &Placement| own.operators(&problem.instance.application).count();
        if then.missed == 0 && replicas(&plan.placement) < replicas(running) {
            return true;
        }
        let enough =
            then.missed < now.missed || then.cost <= now.cost * (1.0 - self.rules.min_gain);
        // The built-in placers that place anew are expected to lose at times, and `min_gain` to hold
        // plans back. A search that ends behind its start has gone by something else.
        let has_searched =
            !plan.progress.is_empty() && plan.placement.fits(&problem.instance.application);
        if (self.is_own() && then >= now) || (has_searched && then > now) {
            self.warn(&vetoed("the estimate expects no gain under the load measured so far"));
        }
        self.planning.too_small += u64::from(!(then < now && enough));
        then < now && enough
    }

    /// Whether the scenario or the program has defined it.
    fn is_own(&self) -> bool {
        Registry::new().get(self.name).is_none()
    }

    fn note(&mut self, proposal: &Proposal, accepted: bool) {
        if self.planning.search_progress.is_empty() || (accepted && !self.moved) {
            self.planning.search_progress = thinned(&proposal.progress);
        }
        self.moved |= accepted;
        proposal.warnings.iter().for_each(|warning| self.warn(warning));
    }

    fn warn(&mut self, warning: &str) {
        let (warnings, warning) = (&mut self.planning.warnings, Name::from(warning));
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

fn vetoed(why: &str) -> String {
    format!(
        "a plan was dropped because {why}; to carry out such plans, set `accept = \"always\"` in \
         `[reconfigure]`"
    )
}

fn left_out(whole: &Instance, rest: &Instance) -> String {
    let app = &whole.application;
    let lost = app.operators().iter().filter(|&&v| rest.application.pin(v).is_some());
    let names: Vec<_> = lost.map(|&operator| app.name(operator)).collect();
    let part = match names.is_empty() {
        true => "a stream straight from a source to a sink".into(),
        false => some_of(names.iter(), 3),
    };
    format!("no feasible plan was found for {part}, so the planner planned for the rest")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Trigger;
    use crate::model::samples::{Sketch, placed};
    use crate::model::{Role, Seconds};

    struct Answer(Result<Placement, PlaceError>);

    impl Placer for Answer {
        fn place(&self, _: &Problem<'_>) -> Result<Proposal, PlaceError> {
            self.0.clone().map(Proposal::from)
        }
    }

    /// One M/M/1 operator at 100/s takes 10 ms on `slow` and 8 ms on `fast`, and overloads `tiny`.
    fn ask(from: &str, to: &str, min_gain: f64) -> Result<(bool, Planning), String> {
        let mut sketch = Sketch::new();
        sketch.node("hub", 1.0);
        for (name, cpu) in [("slow", 200.0), ("fast", 225.0), ("tiny", 50.0)] {
            sketch.node(name, cpu);
            sketch.link("hub", name, 1e15, 0.0);
        }
        sketch.source("in", "hub", 100.0, 1.0);
        sketch.operator("work", 1.0);
        let instance = sketch.sink("out", "hub").streams("in work out").build();
        let placer = Answer(match to {
            "" => Err(PlaceError::Failed("it broke".into())),
            _ => Ok(placed(&instance, to)),
        });
        let rules = Reconfigure { budget: None, min_gain, accept_always: false };
        let mut planner = Planner::new("it", &placer, &rules);
        Ok((!planner.decide(&decision(instance, from))?.is_empty(), planner.planning))
    }

    fn decision(instance: Instance, on: &str) -> Decision {
        let (at, trigger, placement) = (Seconds(3.0), Trigger::At, placed(&instance, on));
        let (replication, number, load) = Default::default();
        Decision { at, trigger, instance, placement, replication, number, load }
    }

    #[test]
    fn a_plan_must_be_feasible_and_gain_enough() {
        let outcome = |from, to, min_gain| {
            let (moved, planning) = ask(from, to, min_gain).unwrap();
            (moved, planning.too_small, planning.infeasible)
        };
        assert_eq!(outcome("slow", "fast", 0.19), (true, 0, 0));
        assert_eq!(outcome("slow", "fast", 0.21), (false, 1, 0));
        assert_eq!(outcome("fast", "slow", 0.0), (false, 1, 0));
        assert_eq!(outcome("slow", "slow", 0.0), (false, 0, 0));
        assert_eq!(outcome("slow", "tiny", 0.0), (false, 0, 1));
        assert_eq!(outcome("tiny", "slow", 0.99), (true, 0, 0));
    }

    #[test]
    fn a_plan_that_meets_more_deadlines_is_carried_out_whatever_it_costs() {
        // M/M/1 on `near`: a mean of 20 ms and a p99 of 92 ms. `far` takes 50 ms every time.
        let mut sketch = Sketch::new();
        sketch.node("near", 100.0);
        sketch.node("far", 1e6);
        sketch.link("near", "far", 1e15, 0.025);
        sketch.source("in", "near", 50.0, 1.0);
        sketch.operator("work", 1.0);
        sketch.sink("out", "near").streams("in work out");
        if let Role::Sink(sink) = &mut sketch.vertices[2].role {
            sink.deadline = Some(Seconds(0.06));
        }
        let moves = |from, to| {
            let instance = sketch.build();
            let placer = Answer(Ok(placed(&instance, to)));
            let rules = Reconfigure { budget: None, min_gain: 0.5, accept_always: false };
            Planner::new("it", &placer, &rules).decide(&decision(instance, from)).unwrap().len()
        };
        assert_eq!([moves("near", "far"), moves("far", "near")], [1, 0]);
    }

    #[test]
    fn a_broken_planner_fails_the_run() {
        assert_eq!(ask("slow", "", 0.0), Err("the planner failed at 3 s: it broke".into()));
    }
}
