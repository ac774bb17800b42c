//! DS2 (Kalavri et al., OSDI 2018): as many replicas as the offered rate needs, by what one could
//! serve if it never had to wait.

use super::rule::{ScalingRule, UTILISATION, as_placer, replicas_for, utilisation};
use super::strain::Strain;
use crate::placers::Entry;

pub const ENTRY: Entry = Entry {
    name: "ds2",
    summary: "Autoscaler: sizes every operator at once, from the sources' rates and true service rates",
    options: &[UTILISATION],
    build: |options, _| Ok(as_placer(Ds2 { utilisation: utilisation(options) })),
};

#[derive(Clone, Debug)]
pub struct Ds2 {
    pub utilisation: f64,
}

impl ScalingRule for Ds2 {
    fn wish(&mut self, _: f64, operators: &[Strain]) -> Vec<usize> {
        let wish = |own: &Strain| match own.taken / own.work {
            _ if own.offered <= 0.0 && own.lag <= 0.0 => 1,
            true_rate if true_rate > 0.0 => {
                replicas_for(own.offered / (true_rate * self.utilisation))
            }
            _ => own.replicas,
        };
        operators.iter().map(wish).collect()
    }
}
