//! Prices for the cores that the parts of a fleet compete for: a Lagrangian relaxation.
//!
//! Let every operator pay for its load, and pay back the price of all cores. No feasible placement
//! loses by that, so any prices that are not negative give a floor.

use super::parts::Spot;
use crate::estimate::Proximity;
use crate::estimate::queueing::{Demand, FULL};
use crate::model::{Instance, VertexId};

/// A price rises by this factor until it is enough.
const RISE: f64 = 4.0;
/// The share of a sum of payments that covers its rounding.
const MARGIN: f64 = 1e-11;

/// The cores of one node, or of all hosts of a type.
#[derive(Clone)]
struct Cores {
    count: f64,
    price: f64,
    /// The highest price that has been too low, and the lowest that has been enough.
    bracket: (f64, f64),
}

#[derive(Clone)]
pub struct CorePrices<'a> {
    instance: &'a Instance,
    proximity: &'a Proximity,
    /// By node, and then by type.
    cores: Vec<Cores>,
}

impl<'a> CorePrices<'a> {
    /// All zero.
    pub fn new(instance: &'a Instance, proximity: &'a Proximity) -> Self {
        let count = |node| f64::from(instance.topology.node(node).cores);
        let types = proximity.types.iter().map(|own| own.hosts.iter().copied().map(count).sum());
        let counts = instance.topology.nodes().map(count).chain(types);
        let cores = counts.map(|count| Cores { count, price: 0.0, bracket: (0.0, f64::INFINITY) });
        Self { instance, proximity, cores: cores.collect() }
    }

    pub fn are_zero(&self) -> bool {
        self.cores.iter().all(|cores| cores.price == 0.0)
    }

    /// What an operator pays there.
    pub fn of(&self, operator: VertexId, spot: Spot) -> f64 {
        let price: f64 = self.used_by(spot).map(|at| self.cores[at].price).sum();
        if price > 0.0 { price * self.load(operator, spot) } else { 0.0 }
    }

    /// A cost that includes all payments, less the price of all cores.
    pub fn rebate(&self, cost: f64) -> f64 {
        let all: f64 = self.cores.iter().map(|cores| cores.price * cores.count).sum();
        cost - all * (1.0 + MARGIN)
    }

    /// Takes a step of bisection for each price, after an answer with these spots and this cost.
    /// Says whether that answer overloads no cores.
    pub fn adjust(&mut self, spots: &[(VertexId, Spot)], cost: f64) -> bool {
        let (mut loads, mut total) = (vec![0.0; self.cores.len()], 0.0);
        for &(operator, spot) in spots {
            let load = self.load(operator, spot);
            self.used_by(spot).for_each(|at| loads[at] += load);
            total += load;
        }
        let mut fits = true;
        for (Cores { count, price, bracket }, load) in self.cores.iter_mut().zip(loads) {
            if load < FULL * *count {
                bracket.1 = if *price > 0.0 { *price } else { bracket.1 };
            } else {
                (bracket.0, fits) = (*price, false);
            }
            *price = match bracket.1 {
                f64::INFINITY if load < FULL * *count => 0.0,
                f64::INFINITY => (*price * RISE).max(cost / total / RISE),
                enough => f64::midpoint(bracket.0, enough),
            };
        }
        fits
    }

    fn used_by(&self, spot: Spot) -> impl Iterator<Item = usize> + use<> {
        let (node, machine) = match spot {
            Spot::Host(host) => (Some(host.index()), self.proximity.type_of(host)),
            Spot::Far(machine) => (None, machine),
        };
        // The cores of a type with one host are those of that node.
        let is_pool = self.proximity.types[machine].hosts.len() > 1;
        node.into_iter().chain(is_pool.then_some(self.instance.topology.nodes().len() + machine))
    }

    fn load(&self, operator: VertexId, spot: Spot) -> f64 {
        let Instance { application: app, topology, .. } = self.instance;
        match spot {
            Spot::Host(host) => Demand::of_operator(app, operator, topology.node(host)).load,
            Spot::Far(machine) => {
                self.proximity.types[machine].least(app, operator).map_or(0.0, |(_, load)| load)
            }
        }
    }
}
