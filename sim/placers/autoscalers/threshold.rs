//! The threshold rule (Russo Russo et al.): one replica more or fewer at a time.

use super::rule::{ScalingRule, as_placer};
use super::strain::Strain;
use crate::placers::{Entry, OptionKind, OptionSpec, Options};

pub const ENTRY: Entry = Entry {
    name: "threshold",
    summary: "Autoscaler: adds or removes one replica when their busy share passes a threshold",
    options: &[
        OptionSpec {
            name: "above",
            kind: OptionKind::Number(0.01, 1.0),
            default: Some("0.75"),
            help: "It adds a replica when the mean one is busier than this",
        },
        OptionSpec {
            name: "margin",
            kind: OptionKind::Number(0.0, 1.0),
            default: Some("0.75"),
            help: "It removes one when the others would stay below this share of `above`",
        },
    ],
    build: |options, _| Ok(as_placer(Threshold::new(options))),
};

#[derive(Clone, Debug)]
pub struct Threshold {
    pub above: f64,
    pub margin: f64,
}

impl Threshold {
    fn new(options: &Options) -> Self {
        let number = |name| options.number_or_default(ENTRY.options, name);
        Self { above: number("above"), margin: number("margin") }
    }
}

impl ScalingRule for Threshold {
    fn wish(&mut self, _: f64, operators: &[Strain]) -> Vec<usize> {
        let wish = |&Strain { replicas, busy, .. }: &Strain| {
            let would_do =
                busy * (replicas as f64) < self.margin * self.above * (replicas - 1) as f64;
            replicas + usize::from(busy > self.above) - usize::from(would_do)
        };
        operators.iter().map(wish).collect()
    }
}
