//! The autoscaler of Apache Flink's Kubernetes operator: as DS2, over a long window, and with room
//! to catch up after the restart that a change takes.

use std::collections::{BTreeMap, VecDeque};

use super::rule::{ScalingRule, UTILISATION, as_placer, replicas_for, utilisation};
use super::strain::Strain;
use crate::engine::{Decision, LoadSpan};
use crate::model::Seconds;
use crate::placers::{Entry, OptionKind, OptionSpec, Options};

/// One change leaves an operator this share of its replicas at least.
const LEAST_FACTOR: f64 = 0.4;
/// Times that differ by less are the same.
const ROUNDING: f64 = 1e-9;

const fn time(name: &'static str, default: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec { name, kind: OptionKind::Delay, default: Some(default), help }
}

pub const ENTRY: Entry = Entry {
    name: "flink-autoscaler",
    summary: "Autoscaler: the rule of Flink's Kubernetes operator, slow and with room to catch up",
    options: &[
        UTILISATION,
        OptionSpec {
            name: "boundary",
            kind: OptionKind::Number(0.0, 1.0),
            default: Some("0.3"),
            help: "It acts only when an operator's load is further than this from `utilisation`",
        },
        time("window", "15 min", "How long it measures before it decides"),
        time(
            "stabilisation",
            "5 min",
            "How long it measures nothing after the start and each change",
        ),
        time("restart", "5 min", "How long it expects a change to stop the application"),
        OptionSpec {
            name: "catch_up",
            kind: OptionKind::Duration,
            default: Some("30 min"),
            help: "The time in which it wants the lag, and that of a restart, to be gone",
        },
        time("scale_down_after", "1 h", "How long an operator must have had too many replicas"),
    ],
    build: |options, _| Ok(as_placer(FlinkAutoscaler::new(options))),
};

#[derive(Clone, Debug)]
pub struct FlinkAutoscaler {
    utilisation: f64,
    boundary: f64,
    window: f64,
    stabilisation: f64,
    restart: f64,
    catch_up: f64,
    scale_down_after: f64,
    /// The replicas by position as it last saw them, and since when they have run.
    counts: Vec<usize>,
    changed_at: f64,
    spans: VecDeque<LoadSpan>,
    has_measured: bool,
    /// By operator: since when it has wanted fewer replicas, and its recent wishes with their times.
    surplus: BTreeMap<usize, (f64, VecDeque<(f64, usize)>)>,
}

impl FlinkAutoscaler {
    pub fn new(options: &Options) -> Self {
        let number = |name| options.number_or_default(ENTRY.options, name);
        Self {
            utilisation: utilisation(options),
            boundary: number("boundary"),
            window: number("window"),
            stabilisation: number("stabilisation"),
            restart: number("restart"),
            catch_up: number("catch_up"),
            scale_down_after: number("scale_down_after"),
            counts: Vec::new(),
            changed_at: 0.0,
            spans: VecDeque::new(),
            has_measured: false,
            surplus: BTreeMap::new(),
        }
    }

    /// The rate that an operator should be able to serve.
    pub fn target_capacity(&self, &Strain { offered, lag, .. }: &Strain) -> f64 {
        offered / self.utilisation + (offered * self.restart + lag) / self.catch_up
    }

    /// Fewer replicas have to be wanted for long, and it then takes the highest wish of that time.
    fn delayed(&mut self, now: f64, own: &Strain, wish: usize) -> usize {
        if wish >= own.replicas {
            self.surplus.remove(&own.position);
            return wish;
        }
        let (since, recent) = self.surplus.entry(own.position).or_insert((now, VecDeque::new()));
        recent.retain(|&(time, earlier)| now - time <= self.scale_down_after && earlier > wish);
        recent.push_back((now, wish));
        if now - *since + ROUNDING >= self.scale_down_after { recent[0].1 } else { own.replicas }
    }
}

impl ScalingRule for FlinkAutoscaler {
    /// Nothing, until it has a whole window since the last change has settled.
    fn measure(&mut self, Decision { at, instance, load, .. }: &Decision) -> Vec<Strain> {
        let (counts, start) = (instance.application.logical().counts(), at.0 - load.length.0);
        if counts != self.counts {
            (self.counts, self.changed_at) = (counts, start);
            self.spans.clear();
        }
        if at.0 - self.changed_at > self.stabilisation + ROUNDING {
            self.spans.push_back(load.clone());
        }
        let mut length: f64 = self.spans.iter().map(|span| span.length.0).sum();
        while self.spans.len() > 1 && length - self.spans[0].length.0 + ROUNDING >= self.window {
            length -= self.spans.pop_front().map_or(0.0, |span| span.length.0);
        }
        if at.0 - self.changed_at + ROUNDING < self.stabilisation + self.window {
            return Vec::new();
        }
        self.has_measured = true;
        let mut window = LoadSpan::default();
        self.spans.iter().for_each(|span| window.extend(span));
        Strain::of_all(&instance.application, &window)
    }

    fn obstacle(&self) -> Option<String> {
        let wait = Seconds(self.stabilisation + self.window);
        (!self.has_measured).then(|| {
            format!(
                "it never acted, since it first waits and measures for {wait}; lengthen the run, or \
                 shorten its options `stabilisation` and `window`"
            )
        })
    }

    fn wish(&mut self, now: f64, operators: &[Strain]) -> Vec<usize> {
        let (mut wishes, mut is_needed) = (Vec::new(), false);
        for own in operators {
            // Without any input there is no telling, unless none is offered either.
            let capacity = if own.taken > 0.0 { own.taken / own.busiest } else { f64::INFINITY };
            let factor = match own.taken > 0.0 || own.offered <= 0.0 {
                true => (self.target_capacity(own) / capacity).max(LEAST_FACTOR),
                false => 1.0,
            };
            let wish =
                self.delayed(now, own, own.bounded(replicas_for(own.replicas as f64 * factor)));
            let is_outside = (own.offered / capacity - self.utilisation).abs() > self.boundary;
            is_needed |= is_outside && wish != own.replicas;
            wishes.push(wish);
        }
        if !is_needed {
            return operators.iter().map(|own| own.replicas).collect();
        }
        for (own, _) in operators.iter().zip(&wishes).filter(|&(own, &wish)| wish != own.replicas) {
            self.surplus.remove(&own.position);
        }
        wishes
    }
}
