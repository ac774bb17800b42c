//! How a task's messages get onto each of its streams, and off them at the far end.

use super::{Activity, Alarm, Approach, Buffers, Coupling, Handover, Turn};
use crate::engine::message::Message;
use crate::engine::network::Network;
use crate::engine::size_factor::SizeFactor;
use crate::model::Time;

/// A source that replays keeps so many messages in its receiver's queue. The rest stays its lag, and
/// the next barrier does not have to wait for that.
const REPLAY_AHEAD: usize = 256;

impl Network {
    /// Whether a stream takes the first message of its sender's outbox.
    #[inline]
    pub(super) fn has_room(&self, stream: usize, now: Time) -> bool {
        let Handover { sender, receiver, coupling, .. } = &self.tasks.streams[stream];
        let (way, in_transit) = match coupling {
            Coupling::Free | Coupling::Chained => return true,
            Coupling::Buffered { buffers, .. } => return !buffers.are_full(),
            Coupling::Blocking { way, in_transit } => (*way, *in_transit),
        };
        let task = &self.tasks.vertices[*receiver];
        let mut room = task.room.unwrap_or(usize::MAX);
        // A message that is blocked after its service still has its place.
        let queue = self.stations[*receiver].queue();
        let mut present = queue.map_or(0, |queue| queue.line.len())
            + usize::from(task.activity == Activity::Idle && !task.outbox.is_empty())
            + task.incoming;
        if let Some(checkpoints) = &self.tasks.checkpoints {
            present += checkpoints.streams[stream].parked;
            if queue.is_some_and(|queue| queue.room.is_none()) && self.is_behind(*sender, now) {
                room = room.min(REPLAY_AHEAD);
            }
        }
        match way {
            Approach::Local => present < room,
            Approach::Held => in_transit < room,
            // A source that is behind has no service to pace it, and would send its whole backlog
            // before the first message arrived. It keeps just enough under way instead.
            Approach::Remote { under_way } if self.is_behind(*sender, now) => {
                present + in_transit < room.saturating_add(under_way)
            }
            // Links drop nothing of this stream, so a slow one has to hold the sender back too.
            Approach::Remote { .. } => present < room && in_transit < self.max_backlog,
        }
    }

    fn is_behind(&self, vertex: usize, now: Time) -> bool {
        self.stations[vertex].queue().is_none() && self.tasks.vertices[vertex].lag(now) > Time::ZERO
    }

    /// Puts a message on a stream that has room. Says whether the sender's thread goes with it.
    #[inline(always)]
    pub(super) fn hand_over(&mut self, stream: usize, message: Message, now: Time) -> bool {
        let Handover { sender, receiver, coupling, leg, size, .. } =
            &mut self.tasks.streams[stream];
        let (sender, receiver) = (*sender, *receiver);
        let message = Message { time: now, tag: message.tag.on_leg(*leg), ..message };
        match coupling {
            Coupling::Free => self.put(stream, message),
            Coupling::Blocking { way, in_transit } => {
                *in_transit += 1;
                self.tasks.vertices[receiver].incoming +=
                    usize::from(matches!(way, Approach::Local));
                self.put(stream, message);
            }
            Coupling::Chained => {
                if self.receive(stream, receiver, message) {
                    self.tasks.vertices[sender].callee = Some(receiver);
                    self.start(receiver, now);
                    return true;
                }
            }
            Coupling::Buffered { buffers, .. } => {
                if buffers.write(*size * message.tag.scale().factor(), now) {
                    self.tasks.alarms.push(Alarm::Flush(stream));
                }
                if message.is_barrier() {
                    buffers.flush();
                    self.tasks.alarms.push(Alarm::Flush(stream));
                }
                self.channels[stream].push(message);
                if buffers.is_ready() {
                    self.send_buffers(stream, now);
                }
            }
        }
        false
    }

    #[inline]
    pub fn put(&mut self, channel: usize, message: Message) {
        if self.channels[channel].is_empty() {
            self.tasks.alarms.push(Alarm::Channel(channel));
        }
        self.channels[channel].push(message);
    }

    /// Sends every buffer that is ready and has a credit.
    #[inline]
    pub(super) fn send_buffers(&mut self, stream: usize, now: Time) {
        while let Handover {
            coupling: Coupling::Buffered { buffers, channel: Some(channel), .. },
            leg,
            ..
        } = &mut self.tasks.streams[stream]
            && let Some(size) = buffers.send()
        {
            let (channel, time, leg) = (*channel, now + buffers.overhead, *leg);
            self.put(channel, Message::buffer(time, leg, SizeFactor::new(size)));
        }
    }

    /// A flush or a credit has come, which may also let a blocked sender go on.
    fn change_buffers(&mut self, stream: usize, now: Time, change: impl FnOnce(&mut Buffers)) {
        let Handover { coupling, sender, .. } = &mut self.tasks.streams[stream];
        let Coupling::Buffered { buffers, .. } = coupling else { return };
        if buffers.are_full() {
            self.tasks.turns.push(Turn::Proceed(*sender));
        }
        change(buffers);
        if buffers.is_ready() {
            self.send_buffers(stream, now);
        }
    }

    pub fn flush(&mut self, stream: usize, now: Time) {
        self.change_buffers(stream, now, Buffers::flush);
        self.take_turns(now);
    }

    fn grant_credit(&mut self, stream: usize, now: Time) {
        match self.tasks.streams[stream].coupling {
            Coupling::Buffered { back: Some((channel, leg)), .. } => {
                self.put(channel, Message::credit(now + Time::TICK, leg));
            }
            _ => self.change_buffers(stream, now, |buffers| buffers.credits += 1),
        }
    }

    /// The receiver has taken the last message of one of a stream's buffers.
    #[inline]
    pub(super) fn release_buffer(&mut self, stream: usize, now: Time) {
        if let Coupling::Buffered { buffers, .. } = &mut self.tasks.streams[stream].coupling
            && buffers.release()
        {
            self.grant_credit(stream, now);
        }
    }

    /// A message, a buffer or a credit reaches a task, or a chunk of its snapshot the store.
    pub fn arrive_at_task(&mut self, vertex: usize, message: Message) {
        let (stream, now) = (self.legs[message.tag.leg()].connection, message.time);
        if message.is_credit() {
            self.change_buffers(stream, now, |buffers| buffers.credits += 1);
        } else if message.is_buffer() {
            self.unpack(stream, now);
        } else if stream >= self.tasks.streams.len() {
            self.chunk_stored(vertex, now);
        } else {
            if let Coupling::Blocking { in_transit, .. } = &mut self.tasks.streams[stream].coupling
            {
                *in_transit = in_transit.saturating_sub(1);
                let task = &mut self.tasks.vertices[vertex];
                task.incoming = task.incoming.saturating_sub(1);
            }
            self.receive(stream, vertex, message);
            self.start(vertex, now);
        }
        self.take_turns(now);
    }

    fn unpack(&mut self, stream: usize, now: Time) {
        let Handover { coupling, receiver, .. } = &mut self.tasks.streams[stream];
        let (Coupling::Buffered { buffers, .. }, receiver) = (coupling, *receiver) else { return };
        let (messages, lent) = buffers.receive();
        for _ in 0..messages {
            let message = self.channels[stream].pop();
            self.tasks.streams[stream].carried.add(message.tag);
            self.receive(stream, receiver, Message { time: now, ..message });
        }
        (0..lent).for_each(|_| self.grant_credit(stream, now));
        match self.tasks.checkpoints.as_mut().map(|all| &mut all.streams[stream]) {
            Some(input) if input.parked > 0 => input.buffers += 1,
            _ => self.keep_buffer(stream, now),
        }
        self.start(receiver, now);
    }

    /// A buffer is free again once all that is now in the receiver's line has been taken.
    #[inline]
    pub(super) fn keep_buffer(&mut self, stream: usize, now: Time) {
        let receiver = self.tasks.streams[stream].receiver;
        let task = &mut self.tasks.vertices[receiver];
        // A queue that drops has a room of its own, and keeps no buffer.
        let queue = self.stations[receiver].queue().filter(|queue| queue.room.is_none());
        match queue.map_or(0, |q| q.line.len() - usize::from(task.activity != Activity::Idle)) {
            0 => self.release_buffer(stream, now),
            waiting => task.borrowed.push_back((task.taken + waiting as u64, stream)),
        }
    }

    /// Gives a task the next message of a stream, and says whether it has joined a line.
    #[inline]
    pub(super) fn receive(&mut self, stream: usize, vertex: usize, message: Message) -> bool {
        match self.tasks.checkpoints.is_some() {
            true => self.receive_aligned(stream, vertex, message),
            false => self.enqueue(vertex, message),
        }
    }

    #[inline]
    pub(super) fn enqueue(&mut self, vertex: usize, message: Message) -> bool {
        let Some(queue) = self.stations[vertex].queue_mut() else {
            self.recorder.deliver_one(vertex, message);
            return false;
        };
        let blocks = self.tasks.vertices[vertex].room.is_some() || self.tasks.has_buffers;
        let capacity = if blocks { usize::MAX } else { self.capacity };
        if queue.line.len() >= queue.bound(capacity) {
            queue.totals.dropped += 1;
            self.recorder.drop(vertex, [message]);
            return false;
        }
        queue.line.push(message);
        true
    }
}
