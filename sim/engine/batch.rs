//! Takes one station up to a horizon in a single sweep, without an event queue.

use super::message::Fifo;
use super::network::{Input, Network, Station, StationKind, onward, propagate};
use crate::model::Time;

/// With more inputs than this, sorting beats merging them one by one.
const FEW_INPUTS: usize = 8;

/// Moves the arrivals before `horizon` to the end of `line`: by time, then by input.
#[inline]
fn collect(inputs: &[Input], channels: &mut [Fifo], horizon: Time, line: &mut Fifo) {
    let before = line.len();
    for input in inputs {
        let channel = &mut channels[input.channel];
        match channel.take(channel.count_before(horizon)) {
            [] => {}
            arrivals if inputs.len() <= FEW_INPUTS => line.merge(arrivals),
            arrivals => line.extend(arrivals, std::convert::identity),
        }
    }
    if inputs.len() > FEW_INPUTS {
        line.all_mut()[before..].sort_by_key(|message| message.time);
    }
}

impl Network {
    /// Does all that happens before `horizon` at a station that shares no processor. Every
    /// arrival before then must be in its channel already.
    pub fn advance(&mut self, index: usize, horizon: Time) {
        let Self { channels, scratch, legs, batch, recorder, .. } = self;
        let Station { kind, inputs, outputs, due, .. } = &mut self.stations[index];
        match kind {
            StationKind::Source { source, outlet } => {
                source.emit_until(due, horizon, batch);
                return outlet.send(
                    batch.take(batch.len()),
                    channels,
                    scratch,
                    &mut recorder.counts,
                );
            }
            StationKind::Sink => {
                for input in inputs {
                    let channel = &mut channels[input.channel];
                    recorder.deliver(index, channel.take(channel.count_before(horizon)));
                }
                return;
            }
            StationKind::Operator { queue, .. } | StationKind::Link { queue, .. } => {
                let waiting = queue.line.len();
                collect(inputs, channels, horizon, &mut queue.line);
                if queue.line.len() > self.capacity {
                    let arrivals = queue.line.truncate(waiting).to_vec();
                    for message in arrivals {
                        self.depart_before(index, message.time + Time::TICK);
                        self.arrive(index, message);
                    }
                    return self.depart_before(index, horizon);
                }
                if queue.line.is_empty() {
                    return;
                }
            }
        }
        match kind {
            StationKind::Operator { queue, mean, outlet } => {
                let mean = *mean;
                outlet.send(
                    queue.serve(due, horizon, move |_| mean),
                    channels,
                    scratch,
                    &mut recorder.counts,
                );
            }
            StationKind::Link { queue, latency, only_leg: Some(leg), .. } => {
                let (leg, latency) = (&mut legs[*leg as usize], *latency);
                let mean = leg.mean;
                let served = queue.serve(due, horizon, move |_| mean);
                leg.sent += served.len() as u64;
                channels[leg.channel].extend(served, |message| onward(message, latency));
            }
            StationKind::Link { queue, latency, .. } => {
                let served = queue.serve(due, horizon, |message| legs[message.leg as usize].mean);
                if let ([shared], latency) = (&outputs[..], *latency) {
                    channels[*shared].extend(served, |message| {
                        legs[message.leg as usize].sent += 1;
                        onward(message, latency)
                    });
                } else {
                    propagate(served, *latency, legs, channels);
                }
            }
            _ => {}
        }
    }

    /// One at a time, for a queue that may be full: a drop depends on who is there at the time.
    #[cold]
    fn depart_before(&mut self, index: usize, horizon: Time) {
        while self.stations[index].due < horizon {
            self.depart(index);
        }
    }
}
