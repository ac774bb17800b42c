//! The Horizontal Pod Autoscaler of Kubernetes: replicas in proportion to their busy share.

use std::collections::{BTreeMap, VecDeque};

use super::rule::{ScalingRule, UTILISATION, as_placer, replicas_for, utilisation};
use super::strain::Strain;
use crate::placers::{Entry, OptionKind, OptionSpec, Options};

pub const ENTRY: Entry = Entry {
    name: "hpa",
    summary: "Autoscaler: the rule of Kubernetes, by the replicas' busy share",
    options: &[
        UTILISATION,
        OptionSpec {
            name: "tolerance",
            kind: OptionKind::Number(0.0, 1.0),
            default: Some("0.1"),
            help: "It does nothing while the busy share is within this share of `utilisation`",
        },
        OptionSpec {
            name: "scale_down_after",
            kind: OptionKind::Delay,
            default: Some("300 s"),
            help: "It shrinks only to its highest wish of this long a time",
        },
    ],
    build: |options, _| Ok(as_placer(Hpa::new(options))),
};

#[derive(Clone, Debug)]
pub struct Hpa {
    utilisation: f64,
    tolerance: f64,
    scale_down_after: f64,
    /// By operator, its recent wishes with their times. The replicas at the start count as one.
    wishes: BTreeMap<usize, VecDeque<(f64, usize)>>,
}

impl Hpa {
    pub fn new(options: &Options) -> Self {
        let number = |name| options.number_or_default(ENTRY.options, name);
        Self {
            utilisation: utilisation(options),
            tolerance: number("tolerance"),
            scale_down_after: number("scale_down_after"),
            wishes: BTreeMap::new(),
        }
    }
}

impl ScalingRule for Hpa {
    fn wish(&mut self, now: f64, operators: &[Strain]) -> Vec<usize> {
        let wish = |&Strain { position, replicas, busy, .. }: &Strain| {
            let ratio = busy / self.utilisation;
            let wish = match (ratio - 1.0).abs() <= self.tolerance {
                true => replicas,
                false => replicas_for(replicas as f64 * ratio),
            };
            let recent = self.wishes.entry(position).or_insert_with(|| [(0.0, replicas)].into());
            // One that a later wish reaches can never be the highest again.
            recent.retain(|&(time, earlier)| now - time < self.scale_down_after && earlier > wish);
            recent.push_back((now, wish));
            match wish > replicas {
                true => wish.min((2 * replicas).max(replicas + 4)),
                false => recent[0].1.min(replicas),
            }
        };
        operators.iter().map(wish).collect()
    }
}
