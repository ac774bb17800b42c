//! A message's way through a task in a run with checkpoints or standbys.

use super::Tasks;
use crate::engine::fifo::Fifo;
use crate::engine::message::{Message, Parcel};
use crate::engine::network::{Network, StationKind};
use crate::model::{Seed, Time};

impl Network {
    /// [`Self::emit`], with copies for standbys and with what a replay needs.
    #[inline(never)]
    pub(super) fn emit_protected(&mut self, vertex: usize, mut parcel: Parcel) {
        let is_source = matches!(self.stations[vertex].kind, StationKind::Source { .. });
        let Tasks { vertices, streams, checkpoints, .. } = &mut self.tasks;
        let (task, counts) = (&mut vertices[vertex], &mut self.recorder.counts);
        let Some(outlet) = self.stations[vertex].outlet_mut().filter(|_| !task.is_standby) else {
            return;
        };
        let mut put = |stream: usize, message: Message| {
            task.outbox.push_back((stream, message));
            task.outbox.extend(streams[stream].mirror.map(|mirror| (mirror, message.copy())));
        };
        let Some(all) = checkpoints else { return outlet.send_one(parcel.message, counts, put) };
        if is_source {
            parcel.id = all.vertices[vertex].seed.child(parcel.message.birth.0);
            all.vertices[vertex].log.push_back(parcel.message);
        }
        outlet.send_repeatably(parcel, counts, |stream, Parcel { message, id }| {
            all.streams[stream].ids.push_back(id);
            put(stream, message);
        });
    }

    /// The rest of [`Self::complete`], for a message that has left the line.
    #[inline(never)]
    pub(super) fn complete_protected(&mut self, vertex: usize, message: Message) {
        let left = self.stations[vertex].queue().map_or(0, |queue| queue.line.len());
        self.catch_up.pass([vertex; 2], message.birth, left, message.time);
        let (mut id, mut is_last_before_barrier) = (Seed::default(), false);
        if let Some(own) = self.tasks.checkpoints.as_mut().map(|all| &mut all.vertices[vertex]) {
            (id, is_last_before_barrier) = (own.ids.pop_front().unwrap_or(id), own.ahead == 1);
            own.ahead = own.ahead.saturating_sub(1);
        }
        self.process(vertex, Parcel { message, id });
        if is_last_before_barrier {
            self.take_snapshot(vertex, message.time);
        }
    }

    /// [`Self::enqueue`] under checkpoints. A sink takes no message twice, and a queue that drops
    /// treats one as it did the first time.
    pub(super) fn admit_once(&mut self, stream: usize, vertex: usize, message: Message) -> bool {
        let Self { stations, tasks, recorder, .. } = self;
        let Some(all) = tasks.checkpoints.as_deref_mut() else { return false };
        let (own, input) = (&mut all.vertices[vertex], &mut all.streams[stream]);
        debug_assert!(!input.ids.is_empty(), "every message has an identity");
        let id = input.ids.pop_front().unwrap_or_default();
        let mut enter = |is_full| all.regions[own.region].ledger.enter(id, input.barrier, is_full);
        let Some(queue) = stations[vertex].queue_mut() else {
            match enter(false) {
                None => recorder.deliver_one(vertex, message),
                Some(_) => recorder.counts.discarded += 1,
            }
            return false;
        };
        let is_full = queue.room.is_some_and(|room| queue.line.len() >= room);
        match queue.room.and_then(|_| enter(is_full)) {
            Some(true) => recorder.counts.discarded += 1,
            None if is_full => {
                queue.totals.dropped += 1;
                recorder.drop(vertex, [message]);
            }
            _ => {
                queue.line.push(message);
                own.ids.push_back(id);
                return true;
            }
        }
        false
    }

    /// An operator goes on where its standby has got to. Of what it had `queued`, and of what has
    /// `arrived` at the standby since by each stream, that has served all but the last `unserved`.
    /// Windows get each message as of when it was sent, which is not before the `failure`.
    pub fn take_over(
        &mut self,
        vertex: usize,
        (queued, arrived): (Fifo, Vec<(usize, Message)>),
        unserved: usize,
        [failure, now]: [Time; 2],
    ) {
        let mut served = (queued.len() + arrived.len()).saturating_sub(unserved);
        let mut skip_service = |network: &mut Self, time| {
            while served > 0
                && network.stations[vertex].queue().is_some_and(|q| !q.line.is_empty())
                && let Some(message) = network.end_service(vertex, now)
            {
                network.complete_protected(vertex, Message { time, ..message });
                served -= 1;
            }
        };
        queued.all().messages().for_each(|m| self.restore(vertex, Message { time: now, ..m }));
        let mut sent = failure;
        skip_service(self, sent);
        for (stream, message) in arrived {
            self.receive(stream, vertex, Message { time: now, ..message });
            sent = sent.max(message.time).min(now);
            skip_service(self, sent);
        }
    }
}
