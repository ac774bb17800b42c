//! What becomes of a vertex's messages after service: window, selectivity, then streams.

use std::collections::BTreeMap;
use std::convert::identity;

use super::MessageCounts;
use super::draws::Chance;
use super::message::{Fifo, Message};
use crate::model::{Application, PathNumbering, Random, Seed, StreamId, VertexId};

/// The start of a stream.
#[derive(Debug)]
struct Port {
    /// The stream's index, which is also that of its first channel.
    stream: usize,
    offset: u32,
    /// The first leg of the stream's present route.
    leg: u32,
    /// The chance of this port or an earlier one of its choice.
    below: Chance,
}

impl Port {
    #[inline]
    fn stamp(&self, message: Message) -> Message {
        Message { path: message.path + self.offset, leg: self.leg, ..message }
    }
}

/// Streams of which an output takes one at most.
#[derive(Debug)]
struct Choice {
    ports: Vec<Port>,
    coin: Random,
}

impl Choice {
    /// Gives the number of messages that took a stream.
    #[inline(always)]
    fn send(&mut self, batch: &[Message], channels: &mut [Fifo]) -> usize {
        let mut toss = || Chance::toss(&mut self.coin);
        match &self.ports[..] {
            [port] if port.below == Chance::CERTAIN => {
                channels[port.stream].extend(batch, |message| port.stamp(message));
                batch.len()
            }
            [port] => {
                channels[port.stream].extend_some(batch, |m| port.stamp(m), || toss() < port.below)
            }
            ports => {
                let mut sent = 0;
                for &message in batch {
                    let toss = toss();
                    if let Some(port) = ports.get(ports.partition_point(|port| port.below <= toss))
                    {
                        channels[port.stream].push(port.stamp(message));
                        sent += 1;
                    }
                }
                sent
            }
        }
    }
}

#[derive(Debug)]
pub struct Outlet {
    /// Served messages that wait for the window to fill.
    pub gathered: Fifo,
    /// Messages that selectivity was applied to, and those that it left.
    pub selected: [u64; 2],
    pub selectivity: f64,
    window: usize,
    /// Selectivity as whole copies, and the chance of one more.
    copies: usize,
    extra: Chance,
    coin: Random,
    choices: Vec<Choice>,
}

/// Buffers between an outlet's stages, shared by all so that they stay in the cache.
#[derive(Debug, Default)]
pub struct Scratch {
    released: Fifo,
    selected: Fifo,
}

impl Outlet {
    pub fn new(app: &Application, vertex: VertexId, paths: &PathNumbering, seed: Seed) -> Self {
        let mut groups = BTreeMap::<u32, Vec<StreamId>>::new();
        for &stream in app.outputs(vertex) {
            groups.entry(app.stream(stream).choice).or_default().push(stream);
        }
        let choice = |streams: Vec<StreamId>| {
            let mut sum = 0.0;
            let port = |&stream: &StreamId| {
                sum += app.stream(stream).probability;
                let (offset, below) = (paths.offset(stream), Chance::new(sum));
                Port { stream: stream.index(), offset, leg: 0, below }
            };
            let coin = seed.named("coin").named(&app.stream_name(streams[0])).random();
            Choice { ports: streams.iter().map(port).collect(), coin }
        };
        let operator = app.operator(vertex);
        let mut outlet = Self {
            gathered: Fifo::default(),
            selected: [0; 2],
            selectivity: 1.0,
            window: operator.map_or(1, |operator| operator.window as usize),
            copies: 1,
            extra: Chance::NONE,
            coin: seed.named("selectivity").named(app.name(vertex)).random(),
            choices: groups.into_values().map(choice).collect(),
        };
        outlet.set_selectivity(operator.map_or(1.0, |operator| operator.selectivity));
        outlet
    }

    pub fn set_selectivity(&mut self, selectivity: f64) {
        self.selectivity = selectivity;
        (self.copies, self.extra) = (selectivity as usize, Chance::new(selectivity.fract()));
    }

    /// Sends a stream's messages along the route that starts with `leg`.
    pub fn reroute(&mut self, stream: usize, leg: u32) {
        let ports = self.choices.iter_mut().flat_map(|choice| &mut choice.ports);
        ports.filter(|port| port.stream == stream).for_each(|port| port.leg = leg);
    }

    /// Every stage treats each message in turn, so the size of the batches changes nothing.
    #[inline(always)]
    pub fn send(
        &mut self,
        served: &[Message],
        channels: &mut [Fifo],
        scratch: &mut Scratch,
        counts: &mut MessageCounts,
    ) {
        let released =
            if self.window > 1 { self.gather(served, &mut scratch.released) } else { served };
        if self.copies == 1 && self.extra == Chance::NONE {
            self.fan_out(released.len(), released, channels, counts);
        } else {
            let outputs = self.select(released, &mut scratch.selected);
            counts.copied += outputs.len().saturating_sub(released.len()) as u64;
            counts.filtered += released.len().saturating_sub(outputs.len()) as u64;
            self.fan_out(released.len(), outputs, channels, counts);
        }
    }

    #[inline(always)]
    fn fan_out(
        &mut self,
        inputs: usize,
        outputs: &[Message],
        channels: &mut [Fifo],
        counts: &mut MessageCounts,
    ) {
        self.selected[0] += inputs as u64;
        self.selected[1] += outputs.len() as u64;
        counts.copied += (outputs.len() * self.choices.len().saturating_sub(1)) as u64;
        for choice in &mut self.choices {
            counts.filtered += (outputs.len() - choice.send(outputs, channels)) as u64;
        }
    }

    fn gather<'a>(&mut self, served: &[Message], released: &'a mut Fifo) -> &'a [Message] {
        self.gathered.extend(served, identity);
        while self.gathered.len() >= self.window {
            let full = self.gathered.take(self.window);
            let time = full[self.window - 1].time;
            released.extend(full, |message| Message { time, ..message });
        }
        released.take(released.len())
    }

    #[inline]
    fn select<'a>(&mut self, batch: &[Message], outputs: &'a mut Fifo) -> &'a [Message] {
        let mut one_more = || Chance::toss(&mut self.coin) < self.extra;
        if self.copies == 0 {
            outputs.extend_some(batch, identity, one_more);
        } else {
            for &message in batch {
                outputs.spare(self.copies + 1).fill(message);
                outputs.commit(self.copies + usize::from(one_more()));
            }
        }
        outputs.take(outputs.len())
    }
}
