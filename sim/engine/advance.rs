//! Takes one station up to a horizon in a single sweep, without an event queue.

use std::convert::identity;

use super::batch::pick;
use super::column::Values;
use super::fifo::Fifo;
use super::merge::Merger;
use super::message::Tag;
use super::network::{Input, Leg, Network, Scratch, Station, StationKind};
use crate::model::Time;

/// With more channels to share a link's batch than this, one message at a time is quicker.
const FEW_OUTPUTS: usize = 6;

impl Network {
    /// Does all that happens before `horizon` at a station that shares no processor. Every
    /// arrival before then must be in its channel already.
    pub fn advance(&mut self, index: usize, horizon: Time) {
        let Self { channels, scratch, recorder, .. } = self;
        let Station { kind, inputs, due, .. } = &mut self.stations[index];
        match kind {
            StationKind::Source { source, outlet } => {
                let Scratch { born, selected, positions, .. } = scratch;
                source.emit_until(due, horizon, born);
                let count = born.len();
                outlet.send((born, count), channels, (selected, positions), &mut recorder.counts);
            }
            StationKind::Sink => {
                for input in inputs {
                    let channel = &mut channels[input.channel];
                    recorder.deliver(index, channel.take(channel.count_before(horizon)));
                }
            }
            StationKind::Operator { queue, .. } | StationKind::Link { queue, .. } => {
                let waiting = queue.line.len();
                collect(inputs, channels, horizon, &mut scratch.merger, &mut queue.line);
                if queue.line.len() > (self.capacity + queue.chunks).max(waiting) {
                    let mut arrivals = std::mem::take(&mut scratch.arrivals);
                    arrivals.append(queue.line.truncate(waiting), Time::ZERO, identity);
                    self.admit(index, &mut arrivals, horizon);
                    self.scratch.arrivals = arrivals;
                } else if !queue.line.is_empty() {
                    let count = self.serve(index, Time::ZERO, horizon);
                    self.send(index, count);
                }
            }
        }
    }

    /// Gives the number of messages that leave before `horizon`, as [`Queue::serve`] does.
    ///
    /// [`Queue::serve`]: super::queue::Queue::serve
    pub(super) fn serve(&mut self, index: usize, free: Time, horizon: Time) -> usize {
        let (Station { kind, due, .. }, legs) = (&mut self.stations[index], &self.legs[..]);
        let (queue, same) = match kind {
            StationKind::Operator { queue, mean, .. } => (queue, Some(*mean)),
            StationKind::Link { queue, only_leg, .. } => {
                (queue, only_leg.map(|leg| legs[leg as usize].mean))
            }
            _ => return 0,
        };
        let mean = move |tag: Tag| legs[tag.leg()].mean;
        queue.serve((free, due), horizon, (same, mean), &mut self.scratch.services)
    }

    /// Sends on the first `count` messages of a station's line, which have been served.
    pub(super) fn send(&mut self, index: usize, count: usize) {
        let Self { channels, scratch: Scratch { selected, positions, .. }, legs, .. } = self;
        let Station { kind, outputs, .. } = &mut self.stations[index];
        match kind {
            _ if count == 0 => {}
            StationKind::Operator { queue, outlet, .. } => {
                let counts = &mut self.recorder.counts;
                outlet.send((&mut queue.line, count), channels, (selected, positions), counts);
            }
            StationKind::Link { queue, latency, only_leg, .. } => {
                let (line, latency) = (&mut queue.line, *latency);
                let tags = match (*only_leg, line.all().tags) {
                    (None, Values::Each(tags)) => &tags[..count],
                    (_, tags) => {
                        let leg = &mut legs[tags.get(0).leg()];
                        leg.sent += count as u64;
                        return channels[leg.channel].take_from(line, count, latency, Tag::onward);
                    }
                };
                count_sent(tags, legs);
                if let [channel] = outputs[..] {
                    channels[channel].take_from(line, count, latency, Tag::onward);
                } else if outputs.len() <= FEW_OUTPUTS && count >= 4 * outputs.len() {
                    for &channel in outputs.iter() {
                        let own = bound_for(channel, tags, legs, positions);
                        channels[channel].append_some(line.all(), own, latency, Tag::onward);
                    }
                    line.take(count);
                } else {
                    for message in line.take(count).messages() {
                        channels[legs[message.tag.leg()].channel].push(message.onward(latency));
                    }
                }
            }
            _ => {}
        }
    }
}

#[inline(never)]
fn count_sent(tags: &[Tag], legs: &mut [Leg]) {
    tags.iter().for_each(|tag| legs[tag.leg()].sent += 1);
}

#[inline(never)]
fn bound_for<'a>(channel: usize, tags: &[Tag], legs: &[Leg], into: &'a mut Vec<u32>) -> &'a [u32] {
    pick(into, tags.iter(), |tag| legs[tag.leg()].channel == channel)
}

/// Moves the arrivals before `horizon` to the end of `line`: by time, then by input.
#[inline]
fn collect(
    inputs: &[Input],
    channels: &mut [Fifo],
    horizon: Time,
    merger: &mut Merger,
    line: &mut Fifo,
) {
    let mut busy = inputs.iter().filter(|input| channels[input.channel].next_time() < horizon);
    match (busy.next(), busy.next()) {
        (None, _) => {}
        (Some(only), None) => {
            let channel = &mut channels[only.channel];
            line.take_from(channel, channel.count_before(horizon), Time::ZERO, identity);
        }
        _ => {
            for input in inputs {
                let channel = &mut channels[input.channel];
                if channel.next_time() < horizon {
                    merger.add(channel.take(channel.count_before(horizon)));
                }
            }
            merger.finish(line);
        }
    }
}
