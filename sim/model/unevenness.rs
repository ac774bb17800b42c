//! How traffic departs from a steady flow of equal messages, wherever its operators run.

use super::{Aggregate, Combining, Rate, Seconds, Source};

/// A rate that switches between two levels, by the moments of its ratio to its mean. A merge keeps
/// three moments and the time constant (Heffes, 1980). The default is a steady rate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Surges {
    pub variance: f64,
    third_moment: f64,
    /// The time in which the rate's correlation falls to 1/e.
    pub memory: Seconds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Unevenness {
    pub surges: Surges,
    /// The squared coefficient of variation of the sizes.
    pub size_variance: f64,
    /// Behind an aggregate by time, messages come in volleys with this period.
    pub tick: Option<Seconds>,
    /// The copies that come with each distinct message on average, and share its key.
    pub copies: f64,
}

impl Surges {
    /// The low and the high level as multiples of the mean, each with its share of the time.
    pub fn levels(self) -> Option<[(f64, f64); 2]> {
        (self.variance > 1e-12 && self.memory.0 > 0.0).then(|| {
            let lean = self.third_moment / self.variance;
            let far = (lean.abs() + (lean * lean + 4.0 * self.variance).sqrt()) / 2.0;
            let near = self.variance / far;
            let (below, above) = if lean > 0.0 { (near, far) } else { (far, near) };
            let span = below + above;
            [((1.0 - below).max(0.0), above / span), (1.0 + above, below / span)]
        })
    }

    /// At this mean rate, the time back to the last message is a mix of two exponential times:
    /// their rates and chances.
    pub fn recurrence(self, rate: f64) -> [(f64, f64); 2] {
        let Some([(low, _), (high, _)]) = self.levels() else { return [(rate, 1.0), (rate, 0.0)] };
        let (low, high, switching) = (rate * low, rate * high, 1.0 / self.memory.0);
        let (sum, product) = (low + high + switching, low * high + rate * switching);
        let fast = (sum + (sum * sum - 4.0 * product).max(0.0).sqrt()) / 2.0;
        let slow = product / fast;
        let chance =
            if fast > slow { ((rate - slow) / (fast - slow)).clamp(0.0, 1.0) } else { 0.0 };
        [(slow, 1.0 - chance), (fast, chance)]
    }
}

impl Unevenness {
    /// All that tells it from another.
    pub fn numbers(self) -> [f64; 6] {
        let Self { surges: Surges { variance, third_moment, memory }, size_variance, tick, copies } =
            self;
        [variance, third_moment, memory.0, size_variance, tick.map_or(-1.0, |own| own.0), copies]
    }

    pub(super) fn of(source: &Source) -> Self {
        let Rate(mean) = source.mean_rate(source.rate);
        let surges = source.burst.filter(|_| mean > 0.0).map(|burst| {
            let (step, share) = ((burst.rate.0 - source.rate.0) / mean, burst.share());
            let variance = step * step * share * (1.0 - share);
            let third_moment = variance * step * (1.0 - 2.0 * share);
            Surges { variance, third_moment, memory: burst.mean_gap * share }
        });
        let size_variance = source.size_cv * source.size_cv;
        Self { surges: surges.unwrap_or_default(), size_variance, ..Self::default() }
    }

    /// The merge of independent traffic at these rates.
    pub(super) fn merged(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let total: f64 = parts.clone().map(|(rate, _)| rate).sum();
        let mut flowing = parts.filter(|&(rate, _)| rate > 0.0).peekable();
        let mut merged = Self { tick: flowing.peek().and_then(|p| p.1.tick), ..Self::default() };
        let mut distinct = 0.0;
        for (rate, Self { surges, size_variance, tick, copies }) in flowing {
            let share = rate / total;
            distinct += share / (1.0 + copies);
            merged.surges.variance += share * share * surges.variance;
            merged.surges.third_moment += share * share * share * surges.third_moment;
            merged.surges.memory.0 += share * share * surges.variance * surges.memory.0;
            merged.size_variance += share * size_variance;
            merged.tick.take_if(|own| Some(*own) != tick);
        }
        if merged.surges.variance > 0.0 {
            merged.surges.memory.0 /= merged.surges.variance;
        }
        merged.copies = if distinct > 0.0 { (distinct.recip() - 1.0).max(0.0) } else { 0.0 };
        merged
    }

    /// What is left if each message makes so many on average, by a selectivity or a stream's chance.
    pub(super) fn times(self, factor: f64) -> Self {
        let group = 1.0 + self.copies;
        let copies = match factor {
            1.0.. => group * factor - 1.0,
            _ if self.copies == 0.0 || factor <= 0.0 => 0.0,
            _ => (group * factor / -libm::expm1(group * libm::log1p(-factor)) - 1.0).max(0.0),
        };
        Self { copies, ..self }
    }

    /// What an aggregate or a join makes of it, with so many messages in for each result.
    pub(super) fn combined(self, combining: Combining, inputs_each: f64) -> Self {
        let averaged = |parts: f64| self.size_variance / parts.max(1.0);
        match combining {
            Combining::Aggregate(Aggregate::Time { over, every }) => Self {
                surges: Surges::default(),
                size_variance: averaged(inputs_each * over.0 / every.0),
                tick: Some(every),
                copies: 0.0,
            },
            Combining::Aggregate(Aggregate::Count { over, .. }) => {
                Self { size_variance: averaged(over.into()), tick: None, copies: 0.0, ..self }
            }
            Combining::Join(_) => Self { size_variance: averaged(2.0), copies: 0.0, ..self },
        }
    }
}
