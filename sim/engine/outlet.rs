//! What becomes of a vertex's messages after service: window, selectivity, then streams.
//!
//! Each stage has a coin of its own and treats the messages in turn, so sending them one by one
//! and in batches comes to the same.

use std::convert::identity;
use std::iter::repeat_n;

use super::MessageCounts;
use super::chance::Chance;
use super::choice::{Choice, Port};
use super::fifo::Fifo;
use super::keys::Keys;
use super::message::{Message, Parcel};
use super::picks::Picks;
use crate::model::{Application, PathNumbering, Random, Seed, Time, VertexId};

#[derive(Debug)]
pub struct Outlet {
    /// Served messages that wait for the window to fill.
    pub gathered: Fifo,
    /// Their identities, under checkpoints.
    gathered_ids: Vec<Seed>,
    /// Messages that selectivity was applied to, and those that it left.
    pub selected: [u64; 2],
    pub selectivity: f64,
    window: usize,
    /// Selectivity as whole copies, and the chance of one more.
    copies: usize,
    extra: Chance,
    coin: Random,
    choices: Vec<Choice>,
    /// A copy of the port, where every message goes on alone by that one.
    only_port: Option<Port>,
}

impl Outlet {
    pub fn new(
        app: &Application,
        vertex: VertexId,
        numbering: (&PathNumbering, Option<&Keys>),
        seed: Seed,
    ) -> Self {
        let operator = app.operator(vertex);
        let mut outlet = Self {
            gathered: Fifo::default(),
            gathered_ids: Vec::new(),
            selected: [0; 2],
            selectivity: 1.0,
            window: operator.map_or(1, |operator| operator.window as usize),
            copies: 1,
            extra: Chance::NONE,
            coin: seed.named("selectivity").named(app.seed_name(vertex)).random(),
            choices: Choice::all(app, vertex, numbering, seed),
            only_port: None,
        };
        outlet.set_selectivity(operator.map_or(1.0, |operator| operator.selectivity));
        outlet
    }

    pub fn set_selectivity(&mut self, selectivity: f64) {
        self.selectivity = selectivity;
        (self.copies, self.extra) = (selectivity as usize, Chance::new(selectivity.fract()));
        self.find_only_port();
    }

    /// Sends a stream's messages along the route that starts with `leg`.
    pub fn reroute(&mut self, stream: usize, leg: u32) {
        let ports = self.choices.iter_mut().flat_map(|choice| &mut choice.ports);
        ports.filter(|port| port.stream == stream).for_each(|port| port.leg = leg);
        self.find_only_port();
    }

    /// Has the replicas at these positions take turns. `first` is the stream to the first replica.
    pub fn confine(&mut self, first: usize, replicas: Vec<usize>) {
        self.choices.iter_mut().for_each(|choice| choice.confine(first, &replicas));
    }

    /// Takes on the choices that other numbers of replicas make.
    pub fn choose_among(&mut self, choices: Vec<Choice>) {
        let old = std::mem::replace(&mut self.choices, choices);
        self.choices.iter_mut().zip(old).for_each(|(choice, old)| choice.succeed(old));
        self.find_only_port();
    }

    /// What waits for the window to fill.
    pub fn window_contents(&self) -> Vec<Parcel> {
        let ids = self.gathered_ids.iter().copied().chain(std::iter::repeat(Seed::default()));
        self.gathered
            .all()
            .messages()
            .zip(ids)
            .map(|(message, id)| Parcel { message, id })
            .collect()
    }

    pub fn empty_window(&mut self) {
        (self.gathered, self.gathered_ids) = Default::default();
    }

    /// Whether each input makes exactly one output, without a toss.
    #[inline(always)]
    fn keeps_all(&self) -> bool {
        self.copies == 1 && self.extra == Chance::NONE
    }

    #[inline(always)]
    fn draw_outputs(&mut self) -> usize {
        self.copies + usize::from(Chance::toss(&mut self.coin) < self.extra)
    }

    #[inline(always)]
    fn count(&mut self, inputs: usize, outputs: usize, counts: &mut MessageCounts) {
        self.selected[0] += inputs as u64;
        self.selected[1] += outputs as u64;
        let forked = outputs * self.choices.len().saturating_sub(1);
        counts.copied += (outputs.saturating_sub(inputs) + forked) as u64;
        counts.filtered += inputs.saturating_sub(outputs) as u64;
    }

    /// [`Self::send_one`] where every message goes on alone by one stream, and else nothing.
    #[inline(always)]
    pub fn pass_on(&mut self, served: Message) -> Option<(usize, Message)> {
        let port = self.only_port?;
        self.selected = self.selected.map(|count| count + 1);
        Some((port.stream, Message { tag: port.stamp()(served.tag), ..served }))
    }

    fn find_only_port(&mut self) {
        self.only_port = match &self.choices[..] {
            [choice] if self.window == 1 && self.keeps_all() => choice.only_port(),
            _ => None,
        };
    }

    /// Gives `put` each message that comes of a served one, with its channel.
    #[inline(always)]
    pub fn send_one(
        &mut self,
        served: Message,
        counts: &mut MessageCounts,
        mut put: impl FnMut(usize, Message),
    ) {
        if let Some((channel, message)) = self.pass_on(served) {
            return put(channel, message);
        }
        if self.window > 1 {
            self.gathered.push(served);
            if self.gathered.len() < self.window {
                return;
            }
        }
        for _ in 0..self.window {
            let input = if self.window > 1 { self.gathered.pop() } else { served };
            let outputs = if self.keeps_all() { 1 } else { self.draw_outputs() };
            self.count(1, outputs, counts);
            for output in repeat_n(Message { time: served.time, ..input }, outputs) {
                for choice in &mut self.choices {
                    match choice.route(output) {
                        Some((channel, message)) => put(channel, message),
                        None => counts.filtered += 1,
                    }
                }
            }
        }
    }

    /// As [`Self::send_one`], but every toss follows from a message's identity, and so do the
    /// identities of its outputs. A replay then has the same outcome.
    pub fn send_repeatably(
        &mut self,
        served: Parcel,
        counts: &mut MessageCounts,
        mut put: impl FnMut(usize, Parcel),
    ) {
        let mut released = Vec::new();
        if self.window > 1 {
            self.gathered.push(served.message);
            self.gathered_ids.push(served.id);
            if self.gathered.len() < self.window {
                return;
            }
            released = self.window_contents();
            self.empty_window();
        }
        for Parcel { message, id } in
            released.into_iter().chain((self.window == 1).then_some(served))
        {
            let outputs = self.copies + usize::from(Chance::of(id) < self.extra);
            self.count(1, outputs, counts);
            let (output, mut number) = (Message { time: served.message.time, ..message }, 0);
            for _ in 0..outputs {
                for choice in &mut self.choices {
                    number += 1;
                    let id = id.child(number);
                    // The receiver's selectivity has the toss of the identity itself.
                    match choice.route_by(output, |_| Chance::of(id.child(u64::MAX))) {
                        Some((channel, message)) => put(channel, Parcel { message, id }),
                        None => counts.filtered += 1,
                    }
                }
            }
        }
    }

    /// Sends on the first `count` messages of `served`, which loses them.
    pub fn send(
        &mut self,
        (served, count): (&mut Fifo, usize),
        channels: &mut [Fifo],
        (selected, picks): (&mut Fifo, &mut Picks),
        counts: &mut MessageCounts,
    ) {
        if self.window == 1 {
            return self.release((served, count), channels, (selected, picks), counts);
        }
        let mut gathered = std::mem::take(&mut self.gathered);
        gathered.take_from(served, count, Time::ZERO, identity);
        for window in gathered.times_mut().0.chunks_exact_mut(self.window) {
            window.fill(window[self.window - 1]);
        }
        let count = gathered.len() - gathered.len() % self.window;
        self.release((&mut gathered, count), channels, (selected, picks), counts);
        self.gathered = gathered;
    }

    fn release(
        &mut self,
        (from, inputs): (&mut Fifo, usize),
        channels: &mut [Fifo],
        (selected, picks): (&mut Fifo, &mut Picks),
        counts: &mut MessageCounts,
    ) {
        let (from, outputs) = if self.keeps_all() || inputs == 0 {
            (from, inputs)
        } else {
            if self.copies == 0 && self.extra < Chance::CERTAIN {
                self.extra.toss_all(&mut self.coin, inputs, picks);
                picks.copy(from.padded(inputs), selected, Time::ZERO, identity);
            } else {
                for message in from.all().messages().take(inputs) {
                    (0..self.draw_outputs()).for_each(|_| selected.push(message));
                }
            }
            from.skip(inputs);
            let outputs = selected.len();
            (selected, outputs)
        };
        self.count(inputs, outputs, counts);
        if self.choices.is_empty() || outputs == 0 {
            return from.skip(outputs);
        }
        for (to_come, choice) in (0..self.choices.len()).rev().zip(&mut self.choices) {
            let sent = choice.send((from, outputs), to_come == 0, channels, picks);
            counts.filtered += (outputs - sent) as u64;
        }
    }
}
