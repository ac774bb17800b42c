//! A floor and placements for a fleet: many small parts, of which some may share an operator.
//!
//! Parts only ever slow each other down, so the sum of their optima, each with the network to
//! itself, is a floor (`part_search`). A shared operator is tried on the few hosts that could be
//! best. Where the optima together overload a node, its cores get a price, which raises the floor
//! and says which parts should give way (`core_prices`). Equal parts are searched once (`equal_parts`).
//!
//! Nothing here takes parts to be independent. They are put together in one estimate, and only a
//! placement that then meets the floor is proven optimal.

mod core_prices;
mod equal_parts;
mod far_streams;
mod key;
mod part_search;
mod parts;
mod shapes;
#[cfg(test)]
pub(crate) mod tests;

use super::Goal;
use super::search::MAX_PATHS;
use super::solver::{ROUNDING, beats};
use crate::estimate::deadlines::Ways;
use crate::estimate::{Estimator, Proximity, Rank, Subtrees};
use crate::model::{Instance, NodeId, Placement, VertexId};
use core_prices::CorePrices;
use part_search::{HubAt, PartSolver};
use parts::{FleetPart, HubParts, Spot, Thresholds};

/// On how many hosts a shared operator is tried.
const HUB_HOSTS: usize = 8;
/// How often prices are tried, and after how many estimates for each part no more are.
const PRICE_ROUNDS: usize = 12;
const ESTIMATES_PER_PART: u64 = 2000;

pub struct Fleet<'a> {
    instance: &'a Instance,
    proximity: Proximity,
    subtrees: Subtrees,
    by_hub: Vec<HubParts>,
}

/// What the parts of a fleet give.
pub struct ByParts {
    floor: Rank,
    /// Feasible, and often optimal. There may be none.
    pub placements: Vec<Placement>,
    pub evaluations: u64,
}

impl ByParts {
    /// No feasible placement ranks before it. Its cost is infinite when none is feasible.
    pub fn floor(&self) -> Rank {
        Rank { cost: self.floor.cost * (1.0 - ROUNDING), ..self.floor }
    }

    /// Whether no placement beats one of this rank.
    pub fn proves(&self, rank: Rank) -> bool {
        rank.cost.is_finite() && !beats(self.floor, rank)
    }
}

/// The optima of parts that do not see each other.
#[derive(Default)]
struct Apart {
    missed: u32,
    cost: f64,
    hubs: Vec<(VertexId, NodeId)>,
    spots: Vec<(VertexId, Spot)>,
}

impl Apart {
    fn rank(&self) -> Rank {
        if self.cost.is_finite() {
            Rank { missed: self.missed, cost: self.cost }
        } else {
            Rank::LAST
        }
    }

    fn add(&mut self, rank: Rank) {
        self.missed = self.missed.saturating_add(rank.missed);
        self.cost += rank.cost;
    }
}

impl<'a> Fleet<'a> {
    /// `None` for an instance that is no fleet.
    pub fn of(instance: &'a Instance) -> Option<Self> {
        Self::with(instance, Thresholds::USUAL)
    }

    fn with(instance: &'a Instance, thresholds: Thresholds) -> Option<Self> {
        // A chain's time is no sum over its operators, and `nearest` changes the flows.
        let is_plain = instance.runtime.flink().is_none() && !instance.has_nearest();
        (is_plain && instance.application.path_count() <= MAX_PATHS).then_some(())?;
        let mut by_hub = parts::split(&instance.application, thresholds)?;
        let proximity = Proximity::new(&instance.topology, thresholds.depth);
        parts::locate(instance, &proximity, thresholds, &mut by_hub);
        shapes::compare(instance, &mut by_hub);
        Some(Self { instance, proximity, subtrees: Subtrees::new(&instance.topology), by_hub })
    }

    /// It weighs latency and WAN traffic. The goal's other prices could only add to the floor.
    pub fn solve(&self, goal: &Goal<'_>) -> ByParts {
        self.solve_with(&mut self.solver(goal))
    }

    fn solver(&self, goal: &Goal<'_>) -> PartSolver<'_> {
        PartSolver {
            proximity: &self.proximity,
            subtrees: &self.subtrees,
            unit: goal.prices,
            deadlines: goal.deadlines,
            prices: CorePrices::new(self.instance, &self.proximity),
            ways: Ways::new(&self.instance.application),
            evaluations: 0,
            searches: 0,
        }
    }

    fn solve_with<'s>(&'s self, solver: &mut PartSolver<'s>) -> ByParts {
        let mut empty = Estimator::new(self.instance);
        if !empty.is_feasible() {
            return ByParts { floor: Rank::LAST, placements: Vec::new(), evaluations: 0 };
        }
        let (mut floor, mut guide) = (Rank { missed: 0, cost: 0.0 }, None);
        let most = ESTIMATES_PER_PART * self.parts().count() as u64;
        for _ in 0..PRICE_ROUNDS {
            let Apart { missed, cost, hubs, spots } = self.apart(solver, &mut empty);
            if !cost.is_finite() {
                let evaluations = solver.evaluations;
                return ByParts { floor: Rank::LAST, placements: Vec::new(), evaluations };
            }
            let rank = Rank { missed, cost: solver.prices.rebate(cost) };
            floor = if rank > floor { rank } else { floor };
            let tried = solver.prices.clone();
            let fits = solver.prices.adjust(&spots, cost);
            let is_settled = fits && tried.are_zero();
            if is_settled && let Some(placement) = side_by_side(solver, &empty, &spots, rank) {
                return ByParts {
                    floor,
                    placements: vec![placement],
                    evaluations: solver.evaluations,
                };
            }
            // The last prices at which all fitted, or else the last of all.
            if fits || guide.as_ref().is_none_or(|(fitted, ..): &(bool, _, _)| !fitted) {
                guide = Some((fits, tried, hubs));
            }
            if is_settled || solver.evaluations > most {
                break;
            }
        }
        let mut placements = Vec::new();
        if let Some((_, prices, hubs)) = guide {
            solver.prices = prices;
            empty.assign_all(hubs.into_iter().map(|(hub, node)| (hub, Some(node))));
            placements = self.together(solver, empty);
        }
        ByParts { floor, placements, evaluations: solver.evaluations }
    }

    fn parts(&self) -> impl Iterator<Item = &FleetPart> {
        self.by_hub.iter().flat_map(|own| &own.parts)
    }

    fn apart(&self, solver: &mut PartSolver<'_>, empty: &mut Estimator<'_>) -> Apart {
        let mut all = Apart { cost: solver.cost(empty), ..Apart::default() };
        for HubParts { hub, parts } in &self.by_hub {
            let own = match *hub {
                None => sum_alone(solver, empty, parts, HubAt::Anywhere),
                Some(hub) => self.around_hub(solver, empty, hub, parts),
            };
            all.add(own.rank());
            all.hubs.extend(own.hubs);
            all.spots.extend(own.spots);
        }
        all
    }

    /// Tries the hub on its hosts, lowest floor first, until that floor is no better than the best.
    fn around_hub(
        &self,
        solver: &mut PartSolver<'_>,
        empty: &mut Estimator<'_>,
        hub: VertexId,
        parts: &[FleetPart],
    ) -> Apart {
        let mut best = Apart { cost: f64::INFINITY, ..Apart::default() };
        let floors = self.hub_floors(solver, empty, hub, parts);
        for (tried, (floor, host)) in floors.into_iter().enumerate() {
            if floor >= best.rank() {
                break;
            }
            if tried == HUB_HOSTS {
                return Apart { missed: floor.missed, cost: floor.cost, ..best };
            }
            let before = solver.cost(empty);
            let own = empty.trial(|placed| {
                placed.place(hub, host);
                placed.is_feasible().then(|| {
                    let mut own = sum_alone(solver, placed, parts, HubAt::Host(host));
                    own.cost += solver.cost(placed) - before;
                    own.cost += solver.prices.of(hub, Spot::Host(host));
                    own.hubs.push((hub, host));
                    own.spots.push((hub, Spot::Host(host)));
                    own
                })
            });
            best = own.filter(|own| own.rank() < best.rank()).unwrap_or(best);
        }
        best
    }

    /// The hosts of a hub, each with a floor, the lowest first. A host is near few of the parts,
    /// and all others must send their streams out of their own neighbourhood.
    fn hub_floors(
        &self,
        solver: &mut PartSolver<'_>,
        empty: &mut Estimator<'_>,
        hub: VertexId,
        parts: &[FleetPart],
    ) -> Vec<(Rank, NodeId)> {
        let (mut all, mut spared) =
            (Apart::default(), vec![0.0; self.instance.topology.nodes().len()]);
        let [anywhere, far] =
            [HubAt::Anywhere, HubAt::Far(hub)].map(|hub| solver.each_alone(empty, parts, hub));
        for (part, ((anywhere, _), (far, _))) in parts.iter().zip(anywhere.into_iter().zip(far)) {
            let is_comparable = far.missed == anywhere.missed && far.cost.is_finite();
            let trip = if is_comparable { (far.cost - anywhere.cost).max(0.0) } else { 0.0 };
            all.add(Rank { cost: anywhere.cost + trip, ..anywhere });
            part.near.iter().for_each(|host| spared[host.index()] += trip);
        }
        let types = self.proximity.types.iter();
        let least: Vec<_> = types.map(|machine| solver.least(empty, hub, machine)).collect();
        let hosts = self.instance.candidates(hub).filter_map(|host| {
            let cost = all.cost - spared[host.index()] + least[self.proximity.type_of(host)]?;
            cost.is_finite().then_some((Rank { missed: all.missed, cost }, host))
        });
        let mut hosts: Vec<_> = hosts.collect();
        hosts.sort_by(|a, b| a.0.cost.total_cmp(&b.0.cost));
        hosts
    }

    /// Places each part around those before it. Where cores had a price, a second pass without it
    /// hands out those that are left.
    fn together<'s>(
        &'s self,
        solver: &mut PartSolver<'s>,
        mut placed: Estimator<'_>,
    ) -> Vec<Placement> {
        let mut placements = Vec::new();
        for _ in 0..if solver.prices.are_zero() { 1 } else { 2 } {
            // For each type, the first host that has had room so far.
            let mut roomy = vec![0; self.proximity.types.len()];
            for HubParts { hub, parts } in &self.by_hub {
                for part in parts {
                    let nodes = part.operators.iter().chain(hub).filter_map(|&v| placed.node(v));
                    let mut more: Vec<_> = nodes.collect();
                    let old: Vec<_> = part.operators.iter().map(|&v| (v, placed.node(v))).collect();
                    part.operators.iter().for_each(|&operator| placed.remove(operator));
                    more.extend(self.with_room(&placed, part, &mut roomy));
                    match solver.among_others(&mut placed, part, &more) {
                        Some(nodes) => placed.assign_all(nodes.into_iter()),
                        None => placed.assign_all(old.into_iter()),
                    }
                }
            }
            placements.extend(placed.placement().filter(|_| placed.is_feasible()));
            solver.prices = CorePrices::new(self.instance, &self.proximity);
        }
        placements
    }

    /// A host of each type that can take any one of a part's operators, for when the near are full.
    fn with_room(
        &self,
        placed: &Estimator<'_>,
        part: &FleetPart,
        first: &mut [usize],
    ) -> Vec<NodeId> {
        let app = &self.instance.application;
        let types = self.proximity.types.iter().zip(first).filter_map(|(machine, first)| {
            let able = part.operators.iter().filter(|&&v| machine.least(app, v).is_some());
            let has_room = |&host: &NodeId| able.clone().all(|&v| placed.has_room(host, &[v]));
            *first += machine.hosts[*first..].iter().take_while(|host| !has_room(host)).count();
            machine.hosts.get(*first).copied()
        });
        types.collect()
    }
}

/// The parts' own optima all at once, if they meet the floor. No part then needs another search.
fn side_by_side(
    solver: &PartSolver<'_>,
    empty: &Estimator<'_>,
    spots: &[(VertexId, Spot)],
    floor: Rank,
) -> Option<Placement> {
    let nodes = spots.iter().map(|&(operator, spot)| Some((operator, Some(spot.host()?))));
    let (nodes, mut whole) = (nodes.collect::<Option<Vec<_>>>()?, empty.clone());
    whole.assign_all(nodes.into_iter());
    let placement = whole.placement().filter(|_| whole.is_feasible())?;
    let missed = if solver.deadlines { whole.deadlines_missed() } else { 0 };
    (!beats(floor, Rank { missed, cost: solver.cost(&whole) })).then_some(placement)
}

fn sum_alone(
    solver: &mut PartSolver<'_>,
    placed: &mut Estimator<'_>,
    parts: &[FleetPart],
    hub: HubAt,
) -> Apart {
    let mut all = Apart::default();
    for (part, (floor, spots)) in parts.iter().zip(solver.each_alone(placed, parts, hub)) {
        all.add(floor);
        all.spots.extend(part.operators.iter().copied().zip(spots));
    }
    all
}
