//! How regular the arrivals are throughout an application, wherever its operators run.

use super::{Aggregate, Arrivals, Combining, Node, Operator, Partition, Rate, Seconds, Work};

/// Traffic as a merge of independent streams. The default is Poisson.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cadence {
    /// 1 − c² of those streams' gaps: 1 for periodic ones, and 0 for Poisson.
    regularity: f64,
    /// One over their number. Regular streams delay each other, but not themselves.
    pub concentration: f64,
    /// The instructions per second of the busiest operator upstream whose service is random.
    random_work: f64,
    /// While all of it is periodic and nothing random has bunched it.
    pub arrival_curve: Option<ArrivalCurve>,
}

/// In any span, at most `burst` + `peak_rate` × its length arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ArrivalCurve {
    pub burst: f64,
    pub peak_rate: f64,
}

impl Cadence {
    pub fn of(arrivals: Arrivals, Rate(rate): Rate) -> Self {
        match arrivals {
            Arrivals::Poisson => Self::default(),
            Arrivals::Periodic { jitter } => {
                let regularity = 1.0 - jitter * jitter / 3.0;
                let arrival_curve = ArrivalCurve { burst: 1.0, peak_rate: rate / (1.0 - jitter) };
                let arrival_curve = (jitter < 1.0).then_some(arrival_curve);
                Self { regularity, concentration: 1.0, random_work: 0.0, arrival_curve }
            }
        }
    }

    /// All that tells it from another.
    pub fn numbers(self) -> [f64; 5] {
        let Self { regularity, concentration, random_work, arrival_curve } = self;
        let ArrivalCurve { burst, peak_rate } =
            arrival_curve.unwrap_or(ArrivalCurve { burst: -1.0, peak_rate: -1.0 });
        [regularity, concentration, random_work, burst, peak_rate]
    }

    /// At a link.
    pub fn regularity(self) -> f64 {
        self.regularity
    }

    /// At an operator on this node. Random service at a load ρ leaves 1 − ρ² of the regularity
    /// (Whitt, 1983). To keep this term local, the operator upstream is taken to run on a node like
    /// this one. If that could not keep up, it runs on a faster one, and is taken to do no harm.
    pub fn regularity_on(self, node: &Node) -> f64 {
        if self.random_work == 0.0 || self.random_work >= node.cpu.0 {
            return self.regularity;
        }
        let load = self.random_work / node.cpu.0;
        self.regularity * (1.0 - load * load)
    }

    /// What is left when each message is kept with this chance.
    pub(super) fn thinned(self, chance: f64) -> Self {
        Self { regularity: self.regularity * chance.clamp(0.0, 1.0), ..self }
    }

    /// What is left when so many senders each keep every `turns`-th message.
    pub(super) fn dealt(self, turns: f64, senders: f64) -> Self {
        let regularity = 1.0 - (1.0 - self.regularity) / turns;
        let alike = if self.regularity > 0.0 { self.concentration } else { 1.0 };
        Self { regularity, concentration: alike.min(1.0 / senders), ..self }
    }

    /// What leaves an operator that gets this at `rate` per second, and makes so many `results`.
    pub(super) fn after(mut self, operator: &Operator, rate: f64, results: f64) -> Self {
        let randomness = (operator.service.second_moment() - 1.0).sqrt().min(1.0) * rate;
        let quickest = operator.time_on.values().map(|time| time.0).reduce(f64::min);
        match quickest.map_or(operator.work, |time| Work::Time(Seconds(time))) {
            Work::Instructions(count) => {
                self.random_work = self.random_work.max(randomness * count)
            }
            Work::Time(Seconds(time)) => {
                self = self.thinned(1.0 - (randomness * time) * (randomness * time));
            }
        }
        self = match operator.combining {
            None => self,
            Some(Combining::Aggregate(Aggregate::Time { every, .. })) => {
                let regularity = (results * every.0).min(1.0);
                Self { regularity, concentration: 1.0, ..Self::default() }
            }
            Some(Combining::Aggregate(Aggregate::Count { every, .. }))
                if operator.partition != Partition::Key =>
            {
                self.dealt(every.into(), operator.replicas as f64)
            }
            Some(_) => Self::default(),
        };
        let bunches = randomness > 0.0 || operator.window > 1 || operator.selectivity > 1.0;
        self.arrival_curve.take_if(|_| bunches || operator.combining.is_some());
        // Messages that leave together count as Poisson, as they do behind a Poisson source.
        let single = operator.selectivity.min(2.0 - operator.selectivity);
        self.thinned(if operator.window > 1 { 0.0 } else { single })
    }

    /// The merge of traffic at these rates.
    pub(super) fn merged(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let total: f64 = parts.clone().map(|(rate, _)| rate).sum();
        let mut flowing = parts.clone().filter(|&(rate, _)| rate > 0.0);
        let arrival_curve = flowing.try_fold(ArrivalCurve::default(), |sum, (_, part)| {
            let ArrivalCurve { burst, peak_rate } = part.arrival_curve?;
            Some(ArrivalCurve { burst: sum.burst + burst, peak_rate: sum.peak_rate + peak_rate })
        });
        let mut merged = Self { arrival_curve, ..Self::default() };
        for (rate, part) in parts.filter(|(rate, part)| rate * part.regularity > 0.0) {
            let share = rate / total;
            merged.regularity += share * part.regularity;
            merged.concentration += share * share * part.regularity * part.concentration;
            merged.random_work = merged.random_work.max(part.random_work);
        }
        if merged.regularity > 0.0 {
            let concentration = (merged.concentration / merged.regularity).min(1.0);
            return Self { regularity: merged.regularity.min(1.0), concentration, ..merged };
        }
        Self::default()
    }
}
