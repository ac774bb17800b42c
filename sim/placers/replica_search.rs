//! Finds the fewest replicas that meet every deadline, for the placers that search.
//!
//! From the fewest that could serve the load, it adds replicas where they save most waiting until
//! the deadlines are met. It then takes some away, or trades them among operators, while that helps.

use std::collections::BTreeMap;

use super::{PlaceError, Problem, Score, place_around};
use crate::estimate::Rank;
use crate::estimate::queueing::{Demand, FULL};
use crate::model::{Application, Instance, Placement, VertexId};

/// So many different counts are tried at most.
const MAX_TRIES: usize = 300;
/// While a deadline is missed, more replicas have to save this share of the objective.
const WORTH_A_REPLICA: f64 = 0.001;
/// Once replicas are as little busy as this, more would save next to no waiting.
const LEAST_BUSY: f64 = 0.02;
/// With more elastic operators than this, no trade is tried among three.
const FEW_OPERATORS: usize = 4;

/// Whether a placer has numbers of replicas to choose.
pub fn is_open(problem: &Problem<'_>) -> bool {
    let app = &problem.instance.application;
    problem.scales && app.is_elastic() && app.is_whole()
}

/// What a placer should say of its choice, if anything.
pub fn warning(instance: &Instance) -> Option<String> {
    (!instance.has_deadlines()).then(|| {
        "No sink has a `deadline`, so it took the fewest replicas that are not overloaded, however \
         slow they are. Give a sink one."
            .into()
    })
}

/// Does `work` on the problem with these numbers of replicas, which it may not change.
pub fn with_counts<T>(
    problem: &Problem<'_>,
    counts: &[usize],
    work: impl FnOnce(&Problem<'_>) -> Result<T, PlaceError>,
) -> Result<T, PlaceError> {
    let mut instance = problem.instance.with_counts(counts);
    instance.share_cores_of_replicas();
    let current = problem.current.map(|current| resized(problem, current, counts));
    work(&Problem { instance: &instance, current: current.as_ref(), scales: false, ..*problem })
}

/// The running placement with these numbers of replicas.
fn resized(problem: &Problem<'_>, current: &Placement, counts: &[usize]) -> Placement {
    let kept = |operator| current.runs(operator).then(|| current.node(operator));
    place_around(&Problem { first_placer: None, ..*problem }, counts, kept)
}

#[derive(Clone, Copy)]
struct CountsRank {
    rank: Rank,
    replicas: usize,
}

impl CountsRank {
    /// By deadlines missed; then, if none is, by replicas; then by the objective.
    fn beats(self, other: Self) -> bool {
        let (own, rival) = (self.rank, other.rank);
        let is_close = !own.beats(rival, WORTH_A_REPLICA) && !rival.beats(own, WORTH_A_REPLICA);
        match own.missed == rival.missed && (own.missed == 0 || is_close) {
            true => (self.replicas, own.cost) < (other.replicas, rival.cost),
            false => own < rival,
        }
    }
}

/// An elastic operator.
struct OpenCount {
    position: usize,
    least: usize,
    most: usize,
    /// On its fastest node: its time for a message, and its work in replicas.
    each: f64,
    work: f64,
    has_deadline: bool,
}

impl OpenCount {
    fn of(instance: &Instance, first: VertexId, has_deadline: bool) -> Self {
        let Instance { application: app, topology, .. } = instance;
        let demands =
            instance.candidates(first).map(|id| Demand::of_operator(app, first, topology.node(id)));
        let each = demands.map(|own| own.service + own.pause).reduce(f64::min).unwrap_or(0.0);
        let position = app.logical().position(first);
        let work = each * app.logical().at(position).map(|v| app.flow(v).rate.0).sum::<f64>();
        let most = app.max_replicas(first).min(((work / LEAST_BUSY) as usize).saturating_add(1));
        let least = ((work / FULL) as usize).saturating_add(1).min(most);
        Self { position, least, most, each, work, has_deadline }
    }

    /// The time that one more replica would save a message, were each an M/M/1 queue.
    fn saving(&self, replicas: usize) -> f64 {
        let time = |replicas: usize| self.each / (1.0 - self.work / replicas as f64).max(1e-9);
        time(replicas) - time(replicas + 1)
    }
}

/// Places a problem with fixed counts, and ranks that by a score.
pub type Judge<'a> =
    dyn FnMut(&Problem<'_>, Score<'_>) -> Result<(Placement, Rank), PlaceError> + 'a;

/// The best placement that `judge` gives for any counts.
///
/// A planner keeps the running counts while they meet the deadlines, unless fewer would under the
/// problem's headroom. Without that margin, the noise in measured rates takes a replica away and
/// brings it back.
pub fn fewest_replicas(
    problem: &Problem<'_>,
    judge: &mut Judge<'_>,
) -> Result<Placement, PlaceError> {
    let (app, score) = (&problem.instance.application, Score::new(problem));
    let mut search = ReplicaSearch::new(problem, score);
    if problem.current.is_some() {
        search.standing(&app.logical().counts(), judge);
    }
    if problem.headroom > 0.0 {
        let instance = &problem.instance.with_rates_times(1.0 + problem.headroom);
        let heavier = Problem { instance, ..*problem };
        let mut roomy = ReplicaSearch::new(&heavier, score.on(instance));
        roomy.run(judge);
        let found = [&search.best, &roomy.best].into_iter().flatten();
        let on_time = found.filter(|(own, ..)| own.rank.missed == 0);
        if let Some((.., placement)) = on_time.min_by_key(|(own, ..)| own.replicas) {
            return Ok(placement.clone());
        }
    }
    search.run(judge);
    if let Some((.., placement)) = search.best {
        return Ok(placement);
    }
    // Where no counts can carry the load, a planner still adds what it may.
    let mut counts = app.logical().counts();
    search
        .operators
        .iter()
        .for_each(|own| counts[own.position] = own.least.max(counts[own.position]));
    let more = problem.current.filter(|_| counts != app.logical().counts());
    let none = || PlaceError::Infeasible("no number of replicas is feasible".into());
    more.map(|current| resized(problem, current, &counts))
        .ok_or_else(|| search.obstacle.unwrap_or_else(none))
}

struct ReplicaSearch<'a> {
    problem: &'a Problem<'a>,
    score: Score<'a>,
    operators: Vec<OpenCount>,
    /// `None` for counts without a feasible placement.
    tried: BTreeMap<Vec<usize>, Option<CountsRank>>,
    /// Of equals, the first.
    best: Option<(CountsRank, Vec<usize>, Placement)>,
    obstacle: Option<PlaceError>,
}

impl<'a> ReplicaSearch<'a> {
    fn new(problem: &'a Problem<'a>, score: Score<'a>) -> Self {
        let (instance, app) = (problem.instance, &problem.instance.application);
        let (elastic, timed) =
            (app.scalable().filter(|&v| app.logical().is_elastic(v)), before_deadlines(app));
        let operators = elastic.map(|first| OpenCount::of(instance, first, timed[first.index()]));
        let (tried, best, obstacle) = Default::default();
        Self { problem, score, operators: operators.collect(), tried, best, obstacle }
    }

    fn run(&mut self, judge: &mut Judge<'_>) {
        let mut counts = self.problem.instance.application.logical().counts();
        self.operators.iter().for_each(|own| counts[own.position] = own.least);
        self.grow(counts, judge);
        while self.improve(judge) {}
    }

    fn may_try(&self) -> bool {
        self.tried.len() < MAX_TRIES
    }

    fn standing(&mut self, counts: &[usize], judge: &mut Judge<'_>) -> Option<CountsRank> {
        if !self.may_try() || self.tried.contains_key(counts) {
            return *self.tried.get(counts)?;
        }
        let answer = with_counts(self.problem, counts, |counted| judge(counted, self.score));
        let answer = answer.map_err(|error| self.obstacle = Some(error)).ok();
        let standing = answer.map(|(placement, rank)| {
            let standing = CountsRank { rank, replicas: counts.iter().sum() };
            if self.best.as_ref().is_none_or(|&(best, ..)| standing.beats(best)) {
                self.best = Some((standing, counts.into(), placement));
            }
            standing
        });
        self.tried.insert(counts.into(), standing);
        standing
    }

    fn grow(&mut self, mut counts: Vec<usize>, judge: &mut Judge<'_>) {
        while self.may_try() {
            let standing = self.standing(&counts, judge);
            if standing.is_some_and(|own| own.rank.missed == 0) {
                return;
            }
            let may_help = |own: &&OpenCount| own.has_deadline || standing.is_none();
            let open = self
                .operators
                .iter()
                .filter(|own| counts[own.position] < own.most)
                .filter(may_help);
            let savings = Vec::from_iter(open.map(|own| (own.saving(counts[own.position]), own)));
            let Some(largest) = savings.iter().map(|(saving, _)| *saving).reduce(f64::max) else {
                return;
            };
            // Those that are about as slow grow together, and by more when they are many.
            for (_, own) in savings.into_iter().filter(|(saving, _)| *saving >= largest / 2.0) {
                let count = &mut counts[own.position];
                *count = own.most.min(*count + 1 + *count / 8);
            }
        }
    }

    /// Says whether some counts next to the best are better.
    fn improve(&mut self, judge: &mut Judge<'_>) -> bool {
        let Some((_, counts, _)) = self.best.clone() else { return false };
        let all = 0..self.operators.len();
        // Each change takes a replica from some operators, and may give one to another.
        let pairs =
            all.clone().flat_map(|a| all.clone().filter(move |&b| b != a).map(move |b| (a, b)));
        let thirds = || 0..if all.len() <= FEW_OPERATORS { all.len() } else { 0 };
        let triples = pairs.clone().flat_map(|(a, b)| {
            thirds().filter(move |&c| c >= a && c != b).map(move |c| (vec![a, c], Some(b)))
        });
        let changes = all
            .clone()
            .map(|a| (vec![a], None))
            .chain(triples)
            .chain(pairs.clone().map(|(a, b)| (vec![a], Some(b))));
        for (from, to) in changes {
            let mut next = counts.clone();
            from.iter()
                .map(|&a| self.operators[a].position)
                .for_each(|at| next[at] = next[at].saturating_sub(1));
            to.into_iter().for_each(|b| next[self.operators[b].position] += 1);
            let fits = |own: &OpenCount| {
                let count = next[own.position];
                count == counts[own.position] || (own.least..=own.most).contains(&count)
            };
            if self.operators.iter().all(fits) {
                self.standing(&next, judge);
            }
            if self.best.as_ref().is_some_and(|(_, best, _)| *best != counts) {
                return true;
            }
            if !self.may_try() {
                break;
            }
        }
        false
    }
}

/// By vertex: whether a sink with a deadline lies behind it.
fn before_deadlines(app: &Application) -> Vec<bool> {
    let mut timed = vec![false; app.vertices().len()];
    for &vertex in app.order().iter().rev() {
        timed[vertex.index()] = app.sink(vertex).is_some_and(|sink| sink.deadline.is_some())
            || app.downstream(vertex).any(|next| timed[next.index()]);
    }
    timed
}
