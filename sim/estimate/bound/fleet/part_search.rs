//! Depth-first branch and bound over the operators of one part.
//!
//! An operator goes to a near host, where the estimate is exact, or to any other host of a type,
//! where it takes its least time, and its streams what no route to such a host can avoid.
//!
//! Whatever a search reads of a part has to be in the key of `equal_parts`.

use super::core_prices::CorePrices;
use super::far_streams::FarStreams;
use super::parts::{FleetPart, Spot};
use crate::estimate::deadlines::Ways;
use crate::estimate::proximity::MachineType;
use crate::estimate::queueing::window_wait;
use crate::estimate::{Estimator, Proximity, Rank, Subtrees};
use crate::model::{NodeId, Objective, VertexId};

/// After this many estimates a search ends, with the lowest floor of what it has left.
const MAX_ESTIMATES: u64 = 1000;

/// What is known of the operator that a part shares with others.
#[derive(Clone, Copy)]
pub enum HubAt {
    /// Nothing, so its streams are free.
    Anywhere,
    /// This operator is on a host that is not near the part.
    Far(VertexId),
    /// It is placed there.
    Host(NodeId),
}

impl HubAt {
    pub fn host(self) -> Option<NodeId> {
        if let Self::Host(host) = self { Some(host) } else { None }
    }
}

pub struct PartSolver<'a> {
    pub proximity: &'a Proximity,
    pub subtrees: &'a Subtrees,
    pub unit: Objective,
    pub deadlines: bool,
    pub prices: CorePrices<'a>,
    pub ways: Ways,
    pub evaluations: u64,
    pub searches: u64,
}

impl PartSolver<'_> {
    pub fn cost(&self, placed: &Estimator<'_>) -> f64 {
        let totals = placed.totals();
        self.unit.latency * totals.latency.0 + self.unit.wan * totals.wan_bytes_per_s
    }

    /// The least that an operator's own time costs on a type of machine, if it can keep up there.
    pub fn least(&self, placed: &Estimator<'_>, vertex: VertexId, on: &MachineType) -> Option<f64> {
        let app = &placed.instance().application;
        let (time, _) = on.least(app, vertex)?;
        Some(self.unit.latency * placed.weight(vertex) * (time + window_wait(app, vertex)))
    }

    /// A floor under what a part adds to `placed`, which is feasible and holds no other part, and
    /// the best spots that were found.
    pub fn alone(
        &mut self,
        placed: &mut Estimator<'_>,
        part: &FleetPart,
        hub: HubAt,
    ) -> (Rank, Vec<Spot>) {
        let mut search = PartSearch::new(self, placed, part, hub.host().as_slice());
        search.far_hub = if let HubAt::Far(hub) = hub { Some(hub) } else { None };
        search.open_far_types();
        search.descend(placed, 0.0);
        let PartSearch { best: (best, spots), unexplored, .. } = search;
        (if unexplored < best { unexplored } else { best }, spots)
    }

    /// The best nodes found for a part around all that is placed, among the near ones and `more`.
    pub fn among_others(
        &mut self,
        placed: &mut Estimator<'_>,
        part: &FleetPart,
        more: &[NodeId],
    ) -> Option<Vec<(VertexId, Option<NodeId>)>> {
        let mut search = PartSearch::new(self, placed, part, more);
        search.descend(placed, 0.0);
        let (rank, spots) = search.best;
        let nodes = part.operators.iter().copied().zip(spots.into_iter().map(Spot::host));
        rank.cost.is_finite().then(|| nodes.collect())
    }
}

struct PartSearch<'s, 'a> {
    solver: &'s mut PartSolver<'a>,
    part: &'s FleetPart,
    hosts: Vec<NodeId>,
    /// The types that have other hosts than those.
    far_types: Vec<usize>,
    far_hub: Option<VertexId>,
    /// The cost before the part, and for each operator the least of those after it.
    before: f64,
    rest: Vec<f64>,
    /// Of the first operators.
    spots: Vec<Spot>,
    best: (Rank, Vec<Spot>),
    /// The lowest floor of what was left for lack of time.
    unexplored: Rank,
    last_estimate: u64,
}

impl<'s, 'a> PartSearch<'s, 'a> {
    fn new(
        solver: &'s mut PartSolver<'a>,
        placed: &Estimator<'_>,
        part: &'s FleetPart,
        more: &[NodeId],
    ) -> Self {
        solver.searches += 1;
        let mut rest = vec![0.0; part.operators.len()];
        for (at, &operator) in part.operators.iter().enumerate().skip(1).rev() {
            let types = solver.proximity.types.iter();
            let least = types.filter_map(|machine| solver.least(placed, operator, machine));
            rest[at - 1] = rest[at] + least.fold(f64::INFINITY, f64::min);
        }
        Self {
            before: solver.cost(placed),
            last_estimate: solver.evaluations + MAX_ESTIMATES,
            solver,
            part,
            hosts: part.hosts(more),
            far_types: Vec::new(),
            far_hub: None,
            rest,
            spots: Vec::new(),
            best: (Rank::LAST, Vec::new()),
            unexplored: Rank::LAST,
        }
    }

    fn open_far_types(&mut self) {
        let proximity = self.solver.proximity;
        let near =
            |machine| self.hosts.iter().filter(|&&n| proximity.type_of(n) == machine).count();
        let types = 0..proximity.types.len();
        self.far_types = types.filter(|&at| near(at) < proximity.types[at].hosts.len()).collect();
    }

    /// Tries the next operator on each spot, best first. `unseen` is what the operators so far
    /// cost beyond the estimate.
    fn descend(&mut self, placed: &mut Estimator<'_>, unseen: f64) {
        let depth = self.spots.len();
        let (operator, open) = (self.part.operators[depth], self.part.far_types[depth]);
        let far = self.far_types.iter().filter(|&&machine| open >> machine & 1 == 1);
        let near = self.hosts.iter().filter(|&&host| {
            placed.instance().permits(operator, host) && placed.has_room(host, &[operator])
        });
        let spots: Vec<_> =
            near.map(|&n| Spot::Host(n)).chain(far.map(|&t| Spot::Far(t))).collect();
        let mut branches = Vec::new();
        for spot in spots {
            self.solver.evaluations += 1;
            let floor = self.with(placed, spot, |search, placed| {
                placed.is_feasible().then_some(())?;
                let unseen = unseen + search.unseen_cost(placed, operator, spot)?;
                let far = search.far_streams(placed);
                let cost = search.solver.cost(placed) - search.before
                    + unseen
                    + search.rest[depth]
                    + far.cost(placed, search.solver.unit)?;
                let is_open = cost.is_finite() && Rank { missed: 0, cost } < search.best.0;
                is_open.then(|| (Rank { missed: search.missed(placed, &far), cost }, unseen, spot))
            });
            branches.extend(floor);
        }
        branches.sort_by(|a, b| a.0.missed.cmp(&b.0.missed).then(a.0.cost.total_cmp(&b.0.cost)));
        for (floor, unseen, spot) in branches {
            if floor >= self.best.0 {
                break;
            } else if depth + 1 == self.part.operators.len() {
                self.best = (floor, [&self.spots[..], &[spot]].concat());
            } else if self.solver.evaluations < self.last_estimate {
                self.with(placed, spot, |search, placed| search.descend(placed, unseen));
            } else if floor < self.unexplored {
                self.unexplored = floor;
            }
        }
    }

    /// Runs `work` with the next operator on a spot.
    fn with<T>(
        &mut self,
        placed: &mut Estimator<'_>,
        spot: Spot,
        work: impl FnOnce(&mut Self, &mut Estimator<'_>) -> T,
    ) -> T {
        let operator = self.part.operators[self.spots.len()];
        self.spots.push(spot);
        let outcome = placed.trial(|placed| {
            if let Spot::Host(host) = spot {
                placed.place(operator, host);
            }
            work(self, placed)
        });
        self.spots.pop();
        outcome
    }

    /// What an operator on its spot pays for cores, and its least time if it is far. `None` if it
    /// cannot be there.
    fn unseen_cost(&self, placed: &Estimator<'_>, operator: VertexId, spot: Spot) -> Option<f64> {
        let solver = &*self.solver;
        let mut cost = solver.prices.of(operator, spot);
        if let Spot::Far(machine) = spot {
            cost += solver.least(placed, operator, &solver.proximity.types[machine])?;
        }
        Some(cost)
    }

    /// The streams between a placed vertex and a far one.
    fn far_streams(&self, placed: &Estimator<'_>) -> FarStreams {
        let (app, topology) = (&placed.instance().application, &placed.instance().topology);
        let mut far = FarStreams::default();
        let outside =
            |node, machine: usize| self.solver.proximity.types[machine].outside(node, &self.hosts);
        for (&operator, &spot) in self.part.operators.iter().zip(&self.spots) {
            for (stream, other) in placed.neighbours(operator) {
                let (near, node, latency) = match (spot, placed.node(other)) {
                    // As in the estimate, a stream of a failed source or sink does not count.
                    (Spot::Far(machine), Some(node)) if topology.node(node).up => {
                        (other, node, outside(node, machine))
                    }
                    (Spot::Host(node), None) if self.far_hub == Some(other) => {
                        let latencies =
                            self.far_types.iter().map(|&machine| outside(node, machine));
                        (operator, node, latencies.fold(f64::INFINITY, f64::min))
                    }
                    _ => continue,
                };
                let leaves = app.stream(stream).from == near;
                let hops = self.solver.subtrees.way_out(node, &self.hosts);
                far.add(
                    placed,
                    stream,
                    latency,
                    hops.map(|up| if leaves { up } else { up.reverse() }),
                );
            }
        }
        far
    }

    fn far_type(&self, vertex: VertexId) -> Option<usize> {
        match self.part.operators.iter().zip(&self.spots).find(|(v, _)| **v == vertex)? {
            (_, Spot::Far(machine)) => Some(*machine),
            (_, Spot::Host(_)) => None,
        }
    }

    /// How many of the part's own deadlines are missed whatever is placed next.
    fn missed(&mut self, placed: &Estimator<'_>, far: &FarStreams) -> u32 {
        if !self.solver.deadlines || self.part.timed.is_empty() {
            return 0;
        }
        let (app, mut ways) =
            (&placed.instance().application, std::mem::take(&mut self.solver.ways));
        let types = &self.solver.proximity.types;
        let least =
            |v| self.far_type(v).map(|at| types[at].least_delay(app, v)).unwrap_or_default();
        placed.follow_ways(&mut ways, &self.part.own, least, |s| Some(far.delay(placed, s)));
        let late = self.part.timed.iter().filter(|&&sink| ways.is_late(app, sink)).count();
        self.solver.ways = ways;
        late as u32
    }
}
