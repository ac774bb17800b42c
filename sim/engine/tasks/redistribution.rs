//! Takes messages and state from some replicas, and deals them to others.

use std::ops::Range;

use super::aggregator::Aggregator;
use super::checkpoints::TaskState;
use super::{Combination, Tasks};
use crate::engine::fifo::Fifo;
use crate::engine::message::{Message, Parcel};
use crate::engine::network::Network;
use crate::model::{Application, Seed, Time, VertexId};

fn parcels(
    messages: impl Iterator<Item = Message>,
    ids: impl Iterator<Item = Seed>,
) -> Vec<Parcel> {
    let ids = ids.chain(std::iter::repeat(Seed::default()));
    messages.zip(ids).map(|(message, id)| Parcel { message, id }).collect()
}

impl Network {
    /// Takes all that a held stream has, and what its sender still has for it, oldest first.
    pub fn unload_stream(&mut self, stream: usize, now: Time) -> Vec<Parcel> {
        let held = std::mem::take(&mut self.channels[stream]);
        let mut messages = Vec::from_iter(held.all().messages());
        if let Some(sender) = self.tasks.streams.get(stream).map(|stream| stream.sender) {
            let task = &mut self.tasks.vertices[sender];
            if self.stations[sender].queue().is_none() {
                task.lag = task.lag.at(task.oldest_unsent(), now);
            }
            messages.extend(task.outbox.iter().filter(|own| own.0 == stream).map(|own| own.1));
            task.outbox.retain(|own| own.0 != stream);
        }
        messages.retain(|message| !message.is_barrier());
        let ids =
            self.tasks.checkpoints.iter_mut().flat_map(|all| all.streams[stream].ids.drain(..));
        parcels(messages.into_iter(), ids)
    }

    /// Adds to what a stream holds. Its sender has nothing else for it.
    pub fn load_stream(&mut self, stream: usize, Parcel { message, id }: Parcel) {
        self.channels[stream].push(message);
        if let Some(all) = self.tasks.checkpoints.as_mut().filter(|_| message.is_real()) {
            all.streams[stream].ids.push_back(id);
        }
    }

    /// Takes an operator's line, and what it carries along in a channel.
    pub fn unload_line(&mut self, vertex: usize, carried: usize, now: Time) -> Vec<Parcel> {
        let mut queued: Fifo = std::mem::take(&mut self.channels[carried]);
        self.withdraw(vertex, None, now, &mut queued);
        let own = self.tasks.checkpoints.as_mut().map(|all| &mut all.vertices[vertex]);
        parcels(queued.all().messages(), own.into_iter().flat_map(|own| own.ids.drain(..)))
    }

    pub fn load_line(&mut self, vertex: usize, carried: usize, Parcel { message, id }: Parcel) {
        self.channels[carried].push(message);
        self.tasks.checkpoints.iter_mut().for_each(|all| all.vertices[vertex].ids.push_back(id));
    }

    pub(super) fn state_of(&self, vertex: usize) -> TaskState {
        let outlet = self.stations[vertex].outlet();
        let gathered = outlet.map_or(Vec::new(), |outlet| outlet.window_contents());
        let mut state = TaskState { gathered, ..TaskState::default() };
        match self.tasks.vertices.get(vertex).and_then(|task| task.combiner.as_deref()) {
            Some(Combination::Aggregator(windows)) => state.windows = Some(windows.clone()),
            Some(Combination::Joiner(joiner)) => state.parts = joiner.contents(),
            None => {}
        }
        state
    }

    /// Leaves the replica without any.
    pub(super) fn take_state(&mut self, vertex: usize, now: Time) -> TaskState {
        let state = self.state_of(vertex);
        self.stations[vertex].outlet_mut().into_iter().for_each(|outlet| outlet.empty_window());
        if let Some(task) = self.tasks.vertices.get_mut(vertex) {
            match task.combiner.as_deref_mut() {
                Some(Combination::Aggregator(own)) => {
                    *own = own.successor(task.keys.is_some(), now)
                }
                Some(Combination::Joiner(joiner)) => joiner.wipe().for_each(drop),
                None => {}
            }
        }
        state
    }

    /// Deals what so many replicas of an operator have to those that it has in `app`.
    pub fn redeal_state(&mut self, app: &Application, first: VertexId, before: usize, now: Time) {
        let states = (first.index()..).take(before).map(|old| self.take_state(old, now)).collect();
        self.deal_state(app, first, states, now);
    }

    /// Gives the states of some replicas to those that their operator now has, which have none.
    /// What has a key goes to its owner. The rest stays, or goes to an heir if its replica is gone.
    pub(super) fn deal_state(
        &mut self,
        app: &Application,
        first: VertexId,
        states: Vec<TaskState>,
        now: Time,
    ) {
        let (replicas, groups) = (app.logical().siblings(first), app.logical().key_groups(first));
        let (mut heirs, mut parts) = (self.take_windows(replicas.clone(), now), Vec::new());
        for (number, state) in states.into_iter().enumerate() {
            let heir = replicas.start + number % replicas.len();
            state.gathered.into_iter().for_each(|parcel| self.gather(heir, parcel, now));
            parts.extend(state.parts);
            let Some(mut windows) = state.windows else { continue };
            windows.close_until(now, &mut self.tasks.results);
            match heirs.get_mut(number) {
                _ if app.is_keyed(first) => {
                    windows.bequeath(&mut heirs, |key| groups.replica_of_key(key))
                }
                Some(own) => *own = windows,
                None => windows.close_early(&mut self.tasks.results),
            }
            self.emit_results(heir, now);
        }
        for (replica, windows) in replicas.clone().zip(heirs) {
            self.tasks.vertices[replica].combiner =
                Some(Box::new(Combination::Aggregator(windows)));
        }
        // Parts that were apart may match, so they come in one by one.
        parts.sort_by_key(|(part, _)| part.message.time);
        for (part, place) in parts {
            let Tasks { vertices, results, .. } = &mut self.tasks;
            let key =
                vertices[replicas.start].keys.as_ref().map(|k| k.of(replicas.start, part.message));
            let owner = replicas.start + key.map_or(0, |key| groups.replica_of_key(key));
            if let Some(Combination::Joiner(joiner)) = vertices[owner].combiner.as_deref_mut() {
                results.extend(joiner.add(part, place, &mut self.recorder));
            }
            self.emit_results(owner, now);
        }
    }

    fn take_windows(&mut self, replicas: Range<usize>, now: Time) -> Vec<Aggregator> {
        replicas.filter_map(|replica| self.take_state(replica, now).windows).collect()
    }

    /// Puts a served message in a replica's `window`, which that may fill.
    fn gather(&mut self, vertex: usize, Parcel { message, id }: Parcel, now: Time) {
        let message = Message { time: now, ..message };
        if self.stations[vertex].is_task {
            return self.emit(vertex, Parcel { message, id });
        }
        let Self { stations, channels, recorder, .. } = self;
        if let Some(outlet) = stations[vertex].outlet_mut() {
            outlet.send_one(message, &mut recorder.counts, |to, sent| channels[to].push(sent));
        }
    }
}
