//! When a source's messages are born.

use rand::RngExt;

use super::draws::{Distribution, Draws};
use super::fifo::Fifo;
use super::message::{Message, Tag};
use super::variate::bounded;
use crate::model::{Arrivals, Rate, Seconds, Seed, Service, Time};

#[derive(Debug)]
pub struct Emitter {
    pub born: u64,
    pub rate: Rate,
    /// The mean gap; `None` while it is silent.
    period: Option<Time>,
    /// While it is silent: how many periods of the current gap are left.
    left: f64,
    gaps: Draws,
    /// Has the number that its messages' paths start from.
    tag: Tag,
}

impl Emitter {
    /// A source that is silent until it is given a rate.
    pub fn new(arrivals: Arrivals, path: u32, seed: Seed) -> Self {
        let (gaps, left) = match arrivals {
            Arrivals::Poisson => {
                let mut gaps = Draws::new(Distribution::Service(Service::Exponential), seed);
                let first = gaps.next().value();
                (gaps, first)
            }
            Arrivals::Periodic { jitter } => (
                Draws::new(Distribution::Jitter(jitter), seed),
                seed.named("phase").random().random(),
            ),
        };
        Self { born: 0, rate: Rate(0.0), period: None, left, gaps, tag: Tag::start(path) }
    }

    /// Changes the rate, and stretches what is left of the current gap to match.
    pub fn set_rate(&mut self, rate: Rate, now: Time, due: &mut Time) {
        if rate == self.rate {
            return;
        }
        if let Some(period) = self.period {
            self.left = (*due - now).0 as f64 / period.0 as f64;
        }
        let period = Seconds(1.0 / rate.0);
        self.rate = rate;
        self.period =
            (rate.0 > 0.0 && period <= Time::LIMIT).then(|| bounded(period).max(Time::TICK));
        *due =
            self.period.map_or(Time::NEVER, |period| now + bounded(period.seconds() * self.left));
    }

    /// The message that is `due`. Moves `due` on to the next.
    #[inline]
    pub fn emit(&mut self, due: &mut Time) -> Message {
        let message = Message { time: *due, birth: *due, tag: self.tag };
        *due = self.period.map_or(Time::NEVER, |period| *due + self.gaps.next().times(period));
        self.born += 1;
        message
    }

    /// [`Self::emit`] in a loop, for every birth before `horizon`.
    pub fn emit_until(&mut self, due: &mut Time, horizon: Time, into: &mut Fifo) {
        let Some(period) = self.period else { return };
        let mut next = *due;
        while next < horizon {
            let gaps = self.gaps.peek();
            let count = into.fill(gaps.len(), self.tag, |times, births| {
                let mut count = 0;
                for ((time, birth), gap) in times.iter_mut().zip(births).zip(gaps) {
                    if next >= horizon {
                        break;
                    }
                    (*time, *birth) = (next.0, next.0);
                    next.0 += gap.times(period).0;
                    count += 1;
                }
                count
            });
            self.gaps.consume(count);
            self.born += count as u64;
        }
        *due = next;
    }
}
