//! Cuts a run into phases at its events and reconfigurations, and sums each up.

use std::ops::Range;

use super::accounts::Accounts;
use super::meter::Consumption;
use super::recorder::Recorder;
use super::{Mark, Measurements, Span};
use crate::model::{Pricing, Time};

/// These bound the memory of a run with very many events. The last phase takes in the rest.
const MAX_PHASES: usize = 64;
const MAX_MARKS: usize = 1000;

#[derive(Debug)]
pub struct Phases {
    /// One for each of the recorder's cohorts.
    phases: Vec<(String, Consumption)>,
    marks: Vec<Mark>,
    /// Whether load or network can change, and the phase that the final span starts with.
    dynamic: bool,
    final_from: usize,
}

impl Phases {
    pub fn new(dynamic: bool) -> Self {
        let phases = vec![("start".into(), Consumption::default())];
        Self { phases, marks: Vec::new(), dynamic, final_from: 0 }
    }

    /// Whether load or network has changed, or has a timeline by which it may.
    pub fn is_dynamic(&self) -> bool {
        self.dynamic
    }

    pub fn consume(&mut self, used: &Consumption) {
        if let Some((_, phase)) = self.phases.last_mut() {
            phase.add(used);
        }
    }

    pub fn mark(&mut self, mark: Mark, recorder: &mut Recorder, now: Time) {
        self.open_phase(&mark.name, recorder, now);
        (self.dynamic, self.final_from) = (true, self.phases.len() - 1);
        if self.marks.len() < MAX_MARKS {
            self.marks.push(mark);
        }
    }

    /// Under a changing load, planners that move at different times must be compared over one
    /// span, so only a steady run's final span starts at its last plan.
    pub fn reconfigure(&mut self, recorder: &mut Recorder, now: Time) {
        self.open_phase("reconfiguration", recorder, now);
        if !self.dynamic {
            self.final_from = self.phases.len() - 1;
        }
    }

    fn open_phase(&mut self, name: &str, recorder: &mut Recorder, now: Time) {
        let (count, began) =
            (self.phases.len(), recorder.cohorts.last().map(|cohort| cohort.start));
        match self.phases.last_mut() {
            Some((names, _)) if began == Some(now) => *names = format!("{names}, {name}"),
            _ if count < MAX_PHASES => {
                let name =
                    if count + 1 < MAX_PHASES { name.into() } else { format!("{name} and later") };
                self.phases.push((name, Consumption::default()));
                recorder.open_cohort(now);
            }
            _ => {}
        }
    }

    /// The spans and the marks; the other measurements are left at their defaults.
    pub fn finish(self, accounts: &Accounts<'_>, pricing: &Pricing) -> Measurements {
        let span = |name: &str, cohorts: Range<usize>, used: &Consumption| {
            used.fill(Span { name: name.into(), ..accounts.span(cohorts) }, pricing)
        };
        let since = |first: usize| {
            let mut total = Consumption::default();
            self.phases[first..].iter().for_each(|(_, used)| total.add(used));
            span(&self.phases[first].0, first..self.phases.len(), &total)
        };
        let (whole, last) = (since(0), (self.final_from > 0).then(|| since(self.final_from)));
        let phases =
            self.phases.iter().enumerate().map(|(at, (name, used))| span(name, at..at + 1, used));
        let phases = if self.phases.len() > 1 { phases.collect() } else { Vec::new() };
        Measurements { whole, last, phases, marks: self.marks, ..Measurements::default() }
    }
}
