//! Which of several streams, and which replica, an output goes to.

use std::collections::BTreeMap;

use super::chance::Chance;
use super::fifo::Fifo;
use super::keys::Keys;
use super::message::{Message, Tag};
use super::partitioner::Partitioner;
use super::picks::Picks;
use super::vectors::vectorised;
use crate::model::{Application, PathNumbering, Random, Seed, StreamId, Time, VertexId};

/// The start of a stream.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    /// The stream's index, which is also that of its first channel.
    pub stream: usize,
    offset: u32,
    /// The first leg of the stream's present route.
    pub leg: u32,
    /// The chance of this port or an earlier one of its choice.
    below: Chance,
}

impl Port {
    #[inline(always)]
    pub fn stamp(self) -> impl Fn(Tag) -> Tag {
        move |tag| tag.offset(self.offset).on_leg(self.leg as usize)
    }
}

/// Streams of which an output takes one at most.
#[derive(Debug)]
pub struct Choice {
    pub ports: Vec<Port>,
    coin: Random,
    /// For each port: the first port to the same operator as written, and there its partitioner.
    /// Empty while the coin picks all replicas.
    partitioners: Vec<(usize, Option<Partitioner>)>,
}

impl Choice {
    /// Those of a vertex, among its running receivers. Standbys get copies of what is chosen.
    pub fn all(
        app: &Application,
        vertex: VertexId,
        (paths, keys): (&PathNumbering, Option<&Keys>),
        seed: Seed,
    ) -> Vec<Self> {
        let (graph, mut groups) = (app.logical(), BTreeMap::<u32, Vec<StreamId>>::new());
        for &id in app.outputs(vertex) {
            let stream = app.stream(id);
            if graph.runs(stream.to) && !graph.is_standby(stream.to) {
                groups.entry(stream.choice).or_default().push(id);
            }
        }
        let choice = |streams: Vec<StreamId>| {
            let mut sum = 0.0;
            let port = |&stream: &StreamId| {
                sum += app.stream(stream).probability;
                let (offset, below) = (paths.offset(stream), Chance::new(sum));
                Port { stream: stream.index(), offset, leg: 0, below }
            };
            let [from, to] = [vertex, app.stream(streams[0]).to].map(|end| app.seed_name(end));
            let coin = seed.named("coin").named(&format!("{from} → {to}")).random();
            let partitioner = |(at, &stream): (usize, &StreamId)| {
                let to = app.stream(stream).to;
                let own = graph.is_first(to).then(|| Partitioner::new(app, [vertex, to], keys));
                (at.saturating_sub(graph.number(to)), own.flatten())
            };
            let mut partitioners = Vec::from_iter(streams.iter().enumerate().map(partitioner));
            if partitioners.iter().all(|(_, own)| own.is_none()) {
                partitioners = Vec::new();
            }
            Self { ports: streams.iter().map(port).collect(), coin, partitioners }
        };
        groups.into_values().map(choice).collect()
    }

    /// Goes on from the same choice among other replicas: with its coin, and along its routes.
    pub fn succeed(&mut self, old: Self) {
        for port in &mut self.ports {
            let found = old.ports.binary_search_by_key(&port.stream, |old| old.stream);
            port.leg = found.map_or(0, |at| old.ports[at].leg);
        }
        self.coin = old.coin;
    }

    /// Has the replicas at these positions take turns, if `first` is the stream to the first.
    pub fn confine(&mut self, first: usize, replicas: &[usize]) {
        let mut ports = self.ports.iter().zip(&mut self.partitioners);
        if let Some((_, (_, Some(Partitioner::InTurn { among, .. })))) =
            ports.find(|(port, _)| port.stream == first)
        {
            *among = replicas.into();
        }
    }

    /// The port that every message takes, if there is one.
    pub fn only_port(&self) -> Option<Port> {
        self.ports
            .first()
            .copied()
            .filter(|port| self.ports.len() == 1 && port.below == Chance::CERTAIN)
    }

    /// The stream that a message takes, if any, and the message as it does.
    #[inline(always)]
    pub fn route(&mut self, message: Message) -> Option<(usize, Message)> {
        self.route_by(message, Chance::toss)
    }

    #[inline(always)]
    pub fn route_by(
        &mut self,
        message: Message,
        toss: impl FnOnce(&mut Random) -> Chance,
    ) -> Option<(usize, Message)> {
        let port = match &self.ports[..] {
            [port] if port.below == Chance::CERTAIN => port,
            ports => {
                let toss = toss(&mut self.coin);
                let mut at = ports.partition_point(|port| port.below <= toss);
                if let Some(&(first, _)) = self.partitioners.get(at)
                    && let Some(partitioner) = &mut self.partitioners[first].1
                {
                    at = first + partitioner.pick(message);
                }
                ports.get(at)?
            }
        };
        Some((port.stream, Message { tag: port.stamp()(message.tag), ..message }))
    }

    /// Sends the first `count` messages of `from`, which loses them if this is the `last` choice.
    /// Gives the number that took a stream.
    pub fn send(
        &mut self,
        (from, count): (&mut Fifo, usize),
        last: bool,
        channels: &mut [Fifo],
        picks: &mut Picks,
    ) -> usize {
        let sent = match self.ports[..] {
            [port] if port.below == Chance::CERTAIN => {
                let channel = &mut channels[port.stream];
                if last {
                    channel.take_from(from, count, Time::ZERO, port.stamp());
                    return count;
                }
                vectorised(
                    #[inline(always)]
                    || channel.append(from.all().part(0..count), Time::ZERO, port.stamp()),
                );
                count
            }
            [port] => {
                port.below.toss_all(&mut self.coin, count, picks);
                picks.copy(from.padded(count), &mut channels[port.stream], Time::ZERO, port.stamp())
            }
            _ => {
                let routed = from.all().messages().take(count).filter_map(|m| self.route(m));
                routed.map(|(stream, message)| channels[stream].push(message)).count()
            }
        };
        if last {
            from.skip(count);
        }
        sent
    }
}
