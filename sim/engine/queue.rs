//! A first-come-first-served queue: an operator's, or that of one direction of a link.

use std::hint::select_unpredictable;

use super::draws::{Distribution, Draws, Variate};
use super::message::{Fifo, Message};
use crate::model::{Seed, Service, Time};

/// Running totals since the start of the run.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueTotals {
    pub served: u64,
    /// The work of every service begun, in picoseconds.
    pub work: u64,
    /// The time that messages spent here before they left, in picoseconds.
    pub sojourn: u128,
    pub dropped: u64,
}

#[derive(Debug)]
pub struct Queue {
    /// In order of arrival. The first is in service.
    pub line: Fifo,
    pub totals: QueueTotals,
    draws: Draws,
}

impl Queue {
    pub fn new(service: Service, seed: Seed) -> Self {
        let draws = Draws::new(Distribution::Service(service), seed);
        Self { line: Fifo::default(), totals: QueueTotals::default(), draws }
    }

    /// Begins to serve the first message, if there is one, and gives the work that it needs.
    #[inline]
    pub fn begin(&mut self, mean: impl Fn(&Message) -> Time) -> Option<Time> {
        let mean = mean(self.line.all().first()?);
        let work = self.draws.next().times(mean);
        self.totals.work += work.0;
        Some(work)
    }

    /// Ends the service of the first message.
    #[inline]
    pub fn finish(&mut self, now: Time) -> Message {
        let message = self.line.take(1)[0];
        self.totals.served += 1;
        self.totals.sojourn += u128::from(now.0 - message.time.0);
        Message { time: now, ..message }
    }

    /// [`Self::begin`] and [`Self::finish`] in a loop, by Lindley's recursion: each departure is
    /// max(arrival, previous departure) + service. Gives the messages that leave before `horizon`.
    /// `due` is the departure of the message in service, before and after, or `NEVER` for none.
    #[inline(always)]
    pub fn serve(
        &mut self,
        due: &mut Time,
        horizon: Time,
        mean: impl Fn(&Message) -> Time + Copy,
    ) -> &[Message] {
        let (line, mut count, mut free) = (self.line.all_mut(), 0, Time::ZERO);
        if *due < horizon {
            (free, count) = (std::mem::replace(due, Time::NEVER), 1);
            self.totals.sojourn += u128::from((free - line[0].time).0);
            line[0].time = free;
        }
        while *due == Time::NEVER && count < line.len() {
            let (variates, totals) = (self.draws.peek(), &mut self.totals);
            let left = lindley(&mut line[count..], variates, &mut free, horizon, totals, mean);
            if free >= horizon {
                *due = free;
            }
            self.draws.consume(left + usize::from(free >= horizon));
            count += left;
        }
        self.totals.served += count as u64;
        self.line.take(count)
    }

    /// How many messages wait behind the one in service.
    pub fn waiting(&self) -> usize {
        self.line.len().saturating_sub(1)
    }

    /// The time that the messages now here have spent here, in picoseconds.
    pub fn open_sojourn(&self, now: Time) -> u128 {
        self.line.all().iter().map(|message| u128::from((now - message.time).0)).sum()
    }
}

/// Stamps messages with their departures while variates last, and counts them. Stops at the
/// first that would leave at or after `horizon`, whose departure `free` then is.
#[inline(never)] // Alone, the loop keeps all that it needs in registers.
fn lindley(
    line: &mut [Message],
    variates: &[Variate],
    free: &mut Time,
    horizon: Time,
    totals: &mut QueueTotals,
    mean: impl Fn(&Message) -> Time,
) -> usize {
    let (mut leaves, mut work, mut sojourn, mut count) = (free.0, totals.work, totals.sojourn, 0);
    for (message, variate) in line.iter_mut().zip(variates) {
        let (arrival, service) = (message.time.0, variate.times(mean(message)).0);
        leaves = select_unpredictable(arrival > leaves, arrival, leaves) + service;
        work += service;
        if leaves >= horizon.0 {
            break;
        }
        sojourn += u128::from(leaves - arrival);
        message.time = Time(leaves);
        count += 1;
    }
    (free.0, totals.work, totals.sojourn) = (leaves, work, sojourn);
    count
}
