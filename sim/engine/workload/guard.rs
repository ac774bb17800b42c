//! Ends a run that passes its limits in a way that could not be foreseen.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::excess::Excess;
use super::pile::{Pile, PileKind};
use super::stops;
use crate::engine::network::Network;
use crate::engine::settings::Allowance;
use crate::model::{Application, Rate, Seconds, Time};

/// Between two counts, streams carry this share of the limit at most. Counting visits every
/// buffer, which then costs next to nothing.
const SHARE_PER_COUNT: f64 = 1.0 / 32.0;

#[derive(Debug)]
pub struct Guard {
    allowance: Allowance,
    /// Messages per second on all streams, and the messages that may pass before the next count.
    rate: f64,
    credit: f64,
    /// Since the measured span ended: the messages handled until then, and the work of stops.
    handled_at_end: Option<u64>,
    stops: f64,
    /// The work of following the devices.
    roaming: f64,
    /// Shared, so that it can be read once the simulation is gone.
    pub excess: Arc<OnceLock<Excess>>,
}

impl Guard {
    pub fn new(allowance: Allowance) -> Self {
        let (rate, credit, handled_at_end, stops, roaming, excess) = Default::default();
        Self { allowance, rate, credit, handled_at_end, stops, roaming, excess }
    }

    /// Takes in what all streams carry from now on.
    pub fn set_rate(&mut self, rate: Rate) {
        self.rate = rate.0;
    }

    /// How far the run may go before [`Self::look`].
    pub fn next_look(&self, now: Time) -> Time {
        match self.rate > 0.0 {
            true => now + Time::from(Seconds(self.credit / self.rate)).max(Time::TICK),
            false => Time::NEVER,
        }
    }

    /// Takes in what devices have done. Where they go is known only as the run goes on.
    pub fn count_roaming(&mut self, work: f64) {
        self.roaming += work;
        let limit = self.allowance.extra_work;
        if self.roaming > limit {
            self.excess.get_or_init(|| Excess::in_stops("mobility", self.roaming, limit));
        }
    }

    /// Takes in a span of time. A stop for a handover has been counted already.
    pub fn look(
        &mut self,
        app: &Application,
        network: &Network,
        span: Range<Time>,
        is_handover: bool,
    ) {
        let Range { start: since, end: now } = span;
        let end = network.recorder.measured.end;
        self.credit -= self.rate * (now - since).seconds().0;
        let is_due = self.credit < 1.0;
        if is_due {
            self.credit = self.allowance.stored * SHARE_PER_COUNT;
            let pile = stored(app, network);
            if pile.messages > self.allowance.stored {
                self.excess.get_or_init(|| Excess::in_memory(app, pile, self.allowance.stored));
            }
        }
        if now > end && (is_due || !is_handover) {
            let handled = handled(app, network);
            self.stops += stops::per_change(app);
            let work = (handled - *self.handled_at_end.get_or_insert(handled)) as f64 + self.stops;
            if work > self.allowance.extra_work {
                let wait = ((now - end).seconds(), None);
                self.excess
                    .get_or_init(|| Excess::in_wait(app, wait, work, self.allowance.extra_work));
            }
        }
    }
}

fn stored(app: &Application, network: &Network) -> Pile {
    let mut pile = Pile::default();
    for (vertex, station) in app.vertices().zip(&network.stations) {
        let waiting = station.queue().map_or(0, |queue| queue.line.len());
        let task = network.tasks.vertices.get(vertex.index());
        let (behind, in_task) = task.map_or((0, 0), |task| (task.backlog(), task.stored()));
        pile.add(waiting as f64, PileKind::Backlog, vertex);
        pile.add(behind as f64, PileKind::Unsent, vertex);
        let logged = network.tasks.checkpoints.as_ref().map_or(0, |all| all.stored(vertex.index()));
        pile.add(logged as f64, PileKind::Logged, vertex);
        let gathered = station.outlet().map_or(0, |outlet| outlet.gathered.len());
        pile.add(gathered as f64, PileKind::Window, vertex);
        let combines = app.operator(vertex).is_some_and(|operator| operator.combining.is_some());
        let kind = if combines { PileKind::Combining } else { PileKind::Burst };
        pile.add(in_task as f64, kind, vertex);
    }
    // A stream's first channel keeps messages while its receiver migrates, or in buffers.
    let (first, others) = network.channels.split_at(app.streams().len());
    for (stream, channel) in app.streams().zip(first) {
        pile.add(channel.len() as f64, PileKind::Held, app.stream(stream).to);
    }
    let links = network.stations[app.vertices().len()..].iter().filter_map(|link| link.queue());
    let on_links = others.iter().chain(links.map(|queue| &queue.line)).map(|buffer| buffer.len());
    let on_links = on_links.sum::<usize>() as f64;
    let named = pile.largest.filter(|_| pile.messages > on_links);
    Pile { messages: pile.messages + on_links, largest: named }
}

/// The messages that have left a source, been served by an operator or reached a sink.
fn handled(app: &Application, network: &Network) -> u64 {
    let vertices = network.stations[..app.vertices().len()].iter();
    let each = vertices.map(|at| at.born() + at.queue().map_or(0, |queue| queue.totals.served));
    each.sum::<u64>() + network.recorder.counts.delivered
}
