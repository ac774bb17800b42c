//! One search: a scan of the whole range, then rounds of bisection with ever more simulation.
//!
//! All values meet the same random numbers. The interval holds the values at which a test at the
//! 95% level can tell neither that the goal is met nor that it is missed.

use std::collections::BTreeMap;

use super::answers::{Answer, CapacityStatus, Direction, Limit};
use super::boundary::{Bisection, Bracket, Crossing};
use super::effort::{Sampling, deadlines};
use super::probe::{Finding, Probe};
use super::subject::{Halt, Subject, as_offered};
use crate::model::Seconds;
use crate::study::DELIVERY_TOLERANCE;

/// The half-width of the interval to reach, as a share of the value, without `run.precision`.
const PRECISION: f64 = 0.01;
/// The visits that the searches of all instances may take at that precision.
const EFFORT: f64 = 1.5e9;
/// About how many values a round tries.
const ROUND: usize = 14;
/// How finely a value is found that chance has no part in.
const EXACT: f64 = 1e-6;
/// The factors on the load that are tried, as powers of two.
const DOUBLINGS: i32 = 20;
/// The shares of the highest feasible load that are scanned.
const SHARES: [f64; 13] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1.0];
/// The lowest load, as a share of the lesser of that and the load as written.
const LIGHTEST: f64 = 1e-3;
/// A range is scanned in this many steps.
const STEPS: u32 = 16;

/// Whether a range is better seen on a logarithmic scale.
pub fn is_wide([low, high]: [f64; 2]) -> bool {
    low > 0.0 && high >= 20.0 * low
}

struct Searcher<'a> {
    subject: Subject<'a>,
    step: &'a dyn Fn(),
    sampling: Sampling,
    /// This round's, by the bits of their values.
    probes: BTreeMap<u64, Probe>,
    /// In visits: what is left to spend, and what the last run took.
    left: f64,
    run: f64,
    precision: f64,
    /// Of the system at the last value that was tried.
    fewest: u64,
    steady: bool,
    by_lag: bool,
    deadlines: Vec<(Seconds, f64)>,
}

/// `step` is called for each value that is tried.
pub fn run<'a>(subject: Subject<'a>, step: &'a dyn Fn()) -> Result<Answer, Halt> {
    let run = &subject.point.run;
    let (precision, instances) = (run.precision.unwrap_or(PRECISION), run.instances as f64);
    let finer = PRECISION / precision;
    let mut searcher = Searcher {
        left: EFFORT * (finer * finer).clamp(1.0, 100.0) / instances.min(20.0),
        // The errors of many instances average out.
        precision: precision * instances.sqrt().min(3.0),
        sampling: Sampling { replications: 4, stretch: 1.0 },
        probes: BTreeMap::new(),
        run: 0.0,
        fewest: 1,
        steady: true,
        by_lag: false,
        deadlines: Vec::new(),
        subject,
        step,
    };
    let mut answer = searcher.answer()?;
    let Subject { instance, varied, warnings, .. } = searcher.subject;
    answer.deadlines = searcher.deadlines;
    answer.warnings.splice(0..0, warnings);
    if varied.is_none() {
        if answer.status == CapacityStatus::Never {
            (answer.value, answer.ci95) = (Some(0.0), Some([0.0; 2]));
        }
        let app = &as_offered(&instance.with_everyone()).application;
        let rate = |v| Some((app.name(v).into(), app.flow(v).rate * answer.value?));
        answer.rates = app.sources().filter_map(rate).collect();
    }
    Ok(answer)
}

impl Searcher<'_> {
    fn answer(&mut self) -> Result<Answer, Halt> {
        let values = match self.subject.varied {
            Some(key) => grid(key.range, key.whole),
            None => match self.loads()? {
                Ok(loads) => loads,
                Err(bottleneck) => {
                    let limit = Some(Limit::of_bottleneck(bottleneck));
                    return Ok(Answer {
                        status: CapacityStatus::Infeasible,
                        limit,
                        ..Answer::default()
                    });
                }
            },
        };
        let mut scan = Vec::new();
        for &value in &values {
            scan.push((value, self.probe(value, true)?.clone()));
            // Most of the effort is left to the rounds.
            let affordable = self.affordable(1.0, 12 * values.len());
            self.sampling.replications = affordable.clamp(2, self.scan_replications());
        }
        let mut curve: Vec<_> = scan.iter().map(|(value, probe)| (*value, probe.tail)).collect();
        let direction = self.direction(&scan);
        if direction == Direction::Least {
            scan.reverse();
        }
        // From here on, the good end comes first.
        let (last, is_met) =
            (scan.len() - 1, |(_, probe): &(f64, Probe)| probe.finding >= Finding::Met);
        let good = match is_met(&scan[last]) {
            true => {
                scan.iter().position(|one| !is_met(one)).map_or(last, |bad| bad.saturating_sub(1))
            }
            false => scan.iter().rposition(is_met).unwrap_or(0),
        };
        let guess = Bracket { good: scan[good].0, bad: scan[last.min(good + 1)].0 };
        // The search stays within the stretch that this crossing has to itself.
        let before = scan[..good].iter().rposition(|(_, one)| one.finding == Finding::SurelyMissed);
        let after = (good + 2..=last).find(|&at| scan[at].1.finding == Finding::SurelyMet);
        let after = after.filter(|_| is_met(&scan[good]));
        let range = Bracket {
            good: scan[before.map_or(0, |at| at + 1)].0,
            bad: scan[after.map_or(last, |at| at - 1)].0,
        };
        let mut answer = self.refine(range, guess)?;
        if let Some(value) = answer.value.filter(|&value| curve.iter().all(|(x, _)| *x != value)) {
            curve.push((value, self.probe(value, false)?.tail));
        }
        curve.retain(|&(value, tail)| tail.is_some() || Some(value) != answer.value);
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        answer.exception = after.map(|at| scan[at].0);
        // The goal may be missed on the other side too, as when a light load is slow to fill a window.
        if let Some(missed) = before.filter(|_| answer.status == CapacityStatus::Found) {
            let bad = scan[missed].0;
            let (range, guess) =
                (Bracket { good: scan[good].0, bad }, Bracket { good: scan[missed + 1].0, bad });
            answer.other_end = self.refine(range, guess)?.value;
        }
        Ok(Answer { direction, curve, ..answer })
    }

    /// The figure shows the scan, and a smooth tail takes more runs than a smooth mean.
    fn scan_replications(&self) -> u64 {
        let is_fine = !self.deadlines.is_empty() && self.precision <= PRECISION;
        if is_fine { 48 } else { 8 }
    }

    /// The factors to scan, up to the first that is infeasible; or why all are.
    fn loads(&mut self) -> Result<Result<Vec<f64>, String>, Halt> {
        let (mut factor, most) = (1.0, f64::from(1 << DOUBLINGS));
        while let Err(bottleneck) = self.subject.at(factor)?.placement {
            if factor <= 1.0 / most {
                return Ok(Err(bottleneck));
            }
            factor /= 2.0;
        }
        let range = Bracket { good: factor, bad: most };
        let bisection = Bisection { range, whole: false, tolerance: EXACT };
        let guess = Bracket { good: factor, bad: 2.0 * factor };
        let feasible = |factor| Ok::<_, Halt>(self.subject.at(factor)?.placement.is_ok());
        let (highest, beyond) = match bisection.find(guess, feasible)? {
            Crossing::Within(Bracket { good, bad }) => (good, Some(bad)),
            _ => (most, None),
        };
        // Below the shares, steps of a factor of four lead down to the lightest load.
        let lower = std::iter::successors(Some(highest * SHARES[0] / 4.0), |load| Some(load / 4.0));
        let mut loads: Vec<_> =
            lower.take_while(|&load| load > LIGHTEST * highest.min(1.0)).collect();
        loads.reverse();
        Ok(Ok(loads.into_iter().chain(SHARES.map(|share| share * highest)).chain(beyond).collect()))
    }

    /// Where the ends agree, the one under more strain is the bad one.
    fn direction(&self, scan: &[(f64, Probe)]) -> Direction {
        let is_met = |probe: &Probe| probe.finding >= Finding::Met;
        let (low, high) = (&scan[0].1, &scan[scan.len() - 1].1);
        let is_mixed = scan.iter().any(|(_, probe)| is_met(probe) != is_met(low));
        let least = match (is_met(low), is_met(high)) {
            (false, true) => true,
            (true, false) => false,
            (false, false) if is_mixed => {
                self.subject.varied.is_some_and(|key| is_bought(&key.key))
            }
            _ => low.strain > high.strain,
        };
        if least && self.subject.varied.is_some() { Direction::Least } else { Direction::Highest }
    }

    fn refine(&mut self, range: Bracket, mut guess: Bracket) -> Result<Answer, Halt> {
        let whole = self.subject.varied.is_some_and(|key| key.whole);
        let by_chance = !self.deadlines.is_empty() || self.by_lag || self.fewest > 1;
        let tolerance = if by_chance { self.precision / 8.0 } else { EXACT };
        let bisection = Bisection { range, whole, tolerance };
        let written = self.subject.point.run.replications;
        let replications = written.max(16).min(self.affordable(1.0, 2 * ROUND)).max(4);
        let mut sampling = Sampling { replications, stretch: 1.0 };
        loop {
            (self.sampling, self.probes) = (sampling, BTreeMap::new());
            let mut find = |least| {
                bisection
                    .find(guess, |value| Ok::<_, Halt>(self.probe(value, false)?.finding >= least))
            };
            let crossing = find(Finding::Met)?;
            let end = |crossing, outer: bool| match crossing {
                Crossing::Within(Bracket { good, bad }) => {
                    if outer {
                        bad
                    } else {
                        good
                    }
                }
                Crossing::Before => range.good,
                Crossing::Beyond => range.bad,
            };
            let (sure, possible) = (find(Finding::SurelyMet)?, find(Finding::Missed)?);
            let value = end(crossing, false);
            guess = Bracket { good: end(sure, false), bad: end(possible, true) };
            let ends = [guess.good, value, end(possible, !whole)];
            let ci95 =
                [ends.into_iter().fold(value, f64::min), ends.into_iter().fold(value, f64::max)];
            let width = (ci95[1] - ci95[0]) / 2.0 / (self.precision * value.abs());
            let is_sharp = ci95[1] - ci95[0] <= 1e-9 * (range.bad - range.good).abs();
            let excess = if is_sharp { 0.0 } else { width };

            // Where the goal is missed for sure, more runs cannot save it.
            let fewest = if possible == Crossing::Before { 0 } else { self.fewest };
            let done = excess <= 1.0 && sampling.replications >= fewest;
            match self.next_sampling(excess).filter(|_| !done) {
                Some(next) => sampling = next,
                None => {
                    let mut answer = self.conclude(crossing, range, ci95)?;
                    answer.warnings.extend(self.shortcoming(excess, fewest));
                    return Ok(answer);
                }
            }
        }
    }

    /// For a round that may narrow the interval by `excess`, unless too little effort is left.
    fn next_sampling(&self, excess: f64) -> Option<Sampling> {
        let Sampling { replications, stretch } = self.sampling;
        let more = if excess > 1.0 { (1.5 * excess * excess).clamp(4.0, 16.0) } else { 1.0 };
        // Longer runs also have longer warm-ups. Replications that are due anyway come first.
        let due = (self.fewest as f64 / replications as f64).max(more.sqrt());
        let longer = if self.steady { (more / due).max(1.0) } else { 1.0 };
        let wanted = ((replications as f64 * more / longer) as u64).max(self.fewest);
        let simulated = self.probes.values().filter(|probe| probe.replications > 0).count();
        let next = wanted.min(self.affordable(longer, simulated.clamp(2, ROUND)));
        let gains = next >= replications && next as f64 * longer >= 1.5 * replications as f64;
        (gains || next == wanted && next > replications)
            .then_some(Sampling { replications: next, stretch: stretch * longer })
    }

    /// The most replications at each of so many values, of runs that are so many times as long.
    fn affordable(&self, longer: f64, values: usize) -> u64 {
        // Even an empty run takes time to set up.
        (self.left / values as f64 / (self.run * longer).max(5000.0)) as u64
    }

    fn shortcoming(&self, excess: f64, fewest: u64) -> Option<String> {
        let remedy = "a lower `run.precision` allows more";
        let replications = self.sampling.replications;
        if replications < fewest - fewest / 10 {
            return Some(format!(
                "the effort allowed paid for {replications} replications, which may miss a rare \
                 bad run, so the answer may be too hopeful; {remedy}"
            ));
        }
        (excess > 2.0).then(|| format!("the effort allowed leaves the answer uncertain; {remedy}"))
    }

    fn conclude(
        &mut self,
        crossing: Crossing,
        range: Bracket,
        ci95: [f64; 2],
    ) -> Result<Answer, Halt> {
        let (status, good, bad) = match crossing {
            Crossing::Within(Bracket { good, bad }) => {
                (CapacityStatus::Found, Some(good), Some(bad))
            }
            Crossing::Before => (CapacityStatus::Never, None, Some(range.good)),
            Crossing::Beyond => (CapacityStatus::Always, None, None),
        };
        let mut probe =
            |value: Option<f64>| value.map(|v| self.probe(v, false).cloned()).transpose();
        let (at, beyond) = (probe(good)?, probe(bad)?);
        let unseen = at.as_ref().or(beyond.as_ref()).and_then(|probe| probe.unseen.as_ref());
        let warning = unseen.map(|sink| {
            format!("too few messages reach sink {sink} to test its deadline, so the estimate stands in for them")
        });
        Ok(Answer {
            warnings: warning.into_iter().collect(),
            status,
            value: good,
            ci95: good.map(|_| ci95),
            delivery_ratio: (at.as_ref().and_then(|probe| probe.delivery_ratio))
                .filter(|&ratio| ratio < 1.0 - DELIVERY_TOLERANCE),
            busiest: at.and_then(|probe| probe.busiest),
            limit: beyond.and_then(|probe| probe.limit),
            replications: self.probes.values().map(|probe| probe.replications).max().unwrap_or(0),
            ..Answer::default()
        })
    }

    fn probe(&mut self, value: f64, measure: bool) -> Result<&Probe, Halt> {
        if !self.probes.contains_key(&value.to_bits()) {
            let setup = self.subject.at(value)?;
            let probe = Probe::of(self.subject.study, &setup, self.sampling, measure)?;
            (self.fewest, self.steady) = (setup.fewest_replications(), setup.is_steady());
            self.by_lag |= probe.replications > 0 && setup.goes_by_lag();
            let timed = deadlines(&setup.instance).into_iter();
            self.deadlines = timed.map(|(_, deadline, on_time)| (deadline, on_time)).collect();
            self.left -= probe.work * probe.replications as f64;
            self.run = if probe.work > 0.0 { probe.work } else { self.run };
            self.probes.insert(value.to_bits(), probe);
            (self.step)();
        }
        Ok(&self.probes[&value.to_bits()])
    }
}

/// Whether more of it costs more, so that the least is wanted where both too little and too much fail.
fn is_bought(key: &str) -> bool {
    key.ends_with(".replicas") || key.starts_with("topology.") && !key.ends_with(".latency")
}

/// Both ends, and values between them at even steps or ratios.
fn grid([low, high]: [f64; 2], whole: bool) -> Vec<f64> {
    let between = (1..STEPS).map(|step| f64::from(step) / f64::from(STEPS)).map(|share| {
        let even = low + (high - low) * share;
        let value = if is_wide([low, high]) { low * libm::pow(high / low, share) } else { even };
        if whole { value.round() } else { value }
    });
    let mut values: Vec<_> = [low].into_iter().chain(between).chain([high]).collect();
    values.dedup();
    values
}
