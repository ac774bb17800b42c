//! What a task does next: hand over what it has made, and only then take its next input.
//!
//! A chain is one thread. A task that hands a message to its successor waits until that is idle
//! again, which serves the branches depth first.

use std::collections::VecDeque;

use super::joiner::Part;
use super::{Activity, Alarm, Combination, Coupling, Task, Turn};
use crate::engine::MessageCounts;
use crate::engine::message::{Message, Parcel};
use crate::engine::network::{Network, Station, StationKind};
use crate::engine::outlet::Outlet;
use crate::model::{Seed, Time};

impl Network {
    /// A source's birth is due, or the end of an operator's service.
    pub fn depart_from_task(&mut self, vertex: usize, now: Time) {
        let (Station { kind, due, .. }, task) =
            (&mut self.stations[vertex], &mut self.tasks.vertices[vertex]);
        if let StationKind::Source { source, .. } = kind {
            *due = now;
            let message = source.emit(due);
            if task.backlog.is_empty() && task.is_free() && !task.is_paused {
                self.emit(vertex, Parcel { message, id: Seed::default() });
            } else {
                task.backlog.push_back(message);
            }
        } else if task.wait > Time::ZERO {
            task.activity = Activity::Waiting { until: now + task.wait };
            return self.tasks.alarms.push(Alarm::Timer(vertex));
        } else {
            self.complete(vertex, now);
        }
        self.proceed(vertex, now);
        self.take_turns(now);
    }

    /// A task's [`Alarm::Timer`] is due.
    pub fn ring(&mut self, vertex: usize, now: Time) {
        let task = &mut self.tasks.vertices[vertex];
        let has_waited = task.activity == Activity::Waiting { until: now };
        match task.combiner.as_deref_mut().filter(|_| !task.is_paused) {
            Some(Combination::Aggregator(windows)) => {
                windows.close_until(now, &mut self.tasks.results)
            }
            Some(Combination::Joiner(joiner)) => joiner.expire(now, &mut self.recorder),
            None => {}
        }
        self.emit_results(vertex, now);
        if has_waited {
            self.complete(vertex, now);
        }
        self.proceed(vertex, now);
        self.take_turns(now);
    }

    /// Does all that follows at this instant. A list, since chains may be too long for recursion.
    #[inline]
    pub(super) fn take_turns(&mut self, now: Time) {
        while let Some(turn) = self.tasks.turns.pop() {
            match turn {
                Turn::Proceed(vertex) => self.proceed(vertex, now),
                Turn::Admit(vertex) => self.admit_sender(vertex, now),
            }
        }
    }

    /// The first message of the line is done with.
    #[inline]
    fn complete(&mut self, vertex: usize, now: Time) {
        let Some(message) = self.end_service(vertex, now) else { return };
        match self.tasks.is_protected {
            true => self.complete_protected(vertex, message),
            false => self.process(vertex, Parcel { message, id: Seed::default() }),
        }
    }

    #[inline(always)]
    pub(super) fn end_service(&mut self, vertex: usize, now: Time) -> Option<Message> {
        let queue = self.stations[vertex].queue_mut()?;
        let message = queue.line.pop();
        self.tasks.vertices[vertex].activity = Activity::Idle;
        Some(queue.finish(message, now))
    }

    /// Makes of a served message what the operator does.
    #[inline(always)]
    pub(super) fn process(&mut self, vertex: usize, served: Parcel) {
        let Self { stations, tasks, recorder, legs, max_backlog, .. } = self;
        let (Task { combiner, keys, .. }, Parcel { message, id }) =
            (&mut tasks.vertices[vertex], served);
        let key = || keys.as_ref().map_or(0, |keys| keys.of(vertex, message));
        match combiner.as_deref_mut() {
            None => return self.emit(vertex, served),
            Some(Combination::Aggregator(windows)) => {
                recorder.counts.combined += 1;
                windows.add(message, key(), &mut tasks.results);
            }
            Some(Combination::Joiner(joiner)) => {
                let stream = &tasks.streams[legs[message.tag.leg()].connection];
                let place = (if joiner.matches_keys() { key() } else { 0 }, stream.input);
                if joiner.waiting(place) < *max_backlog {
                    let part = Part { message, size: stream.size, id };
                    tasks.results.extend(joiner.add(part, place, recorder));
                } else if let Some(queue) = stations[vertex].queue_mut() {
                    queue.totals.dropped += 1;
                    recorder.drop(vertex, [message]);
                }
            }
        }
        tasks.alarms.push(Alarm::Timer(vertex));
        self.emit_results(vertex, message.time);
    }

    pub(super) fn emit_results(&mut self, vertex: usize, now: Time) {
        let mut results = std::mem::take(&mut self.tasks.results);
        self.recorder.counts.copied += results.len() as u64;
        let measured = results.iter().filter(|r| self.recorder.measured.contains(&r.message.birth));
        self.tasks.vertices[vertex].results += measured.count() as u64;
        for Parcel { message, id } in results.drain(..) {
            self.emit(vertex, Parcel { message: Message { time: now, ..message }, id });
        }
        self.tasks.results = results;
    }

    /// Puts what comes of a message in the outbox.
    #[inline(always)]
    pub(super) fn emit(&mut self, vertex: usize, parcel: Parcel) {
        if self.tasks.is_protected {
            return self.emit_protected(vertex, parcel);
        }
        let Some(outlet) = self.stations[vertex].outlet_mut() else { return };
        let outbox = &mut self.tasks.vertices[vertex].outbox;
        match outlet.pass_on(parcel.message) {
            Some(sent) => outbox.push_back(sent),
            None => fill(outbox, outlet, parcel.message, &mut self.recorder.counts),
        }
    }

    /// Takes a task as far as it can go at this instant, and then the callers that it frees. Doing
    /// so twice does no harm.
    pub(super) fn proceed(&mut self, mut vertex: usize, now: Time) {
        loop {
            let is_free = self.hand_over_all(vertex, now);
            let task = &self.tasks.vertices[vertex];
            if !task.held_back.is_empty() {
                self.tasks.turns.push(Turn::Admit(vertex));
            }
            if !is_free || task.activity != Activity::Idle {
                return;
            }
            if self.stations[vertex].queue().is_some_and(|queue| !queue.line.is_empty()) {
                return self.start(vertex, now);
            }
            let Some(caller) = task.caller else { return };
            vertex = caller;
        }
    }

    /// Says whether a task is then rid of all that it has made, and has its thread.
    #[inline(always)]
    fn hand_over_all(&mut self, vertex: usize, now: Time) -> bool {
        if self.is_in_call(vertex) {
            return false;
        }
        loop {
            let task = &mut self.tasks.vertices[vertex];
            let Some(&(stream, message)) = task.outbox.front() else {
                let Some(message) = task.backlog.pop_front_if(|_| !task.is_paused) else {
                    return true;
                };
                self.emit_from_backlog(vertex, message, now);
                continue;
            };
            if !self.has_room(stream, now) {
                self.block(vertex, stream, now);
                return false;
            }
            self.unblock(vertex, now);
            let task = &mut self.tasks.vertices[vertex];
            if message.time < now && self.stations[vertex].queue().is_none() {
                task.lag = task.lag.at(task.oldest_unsent(), now);
            }
            task.outbox.pop_front();
            if self.hand_over(stream, message, now) {
                return false;
            }
        }
    }

    #[inline(never)]
    fn emit_from_backlog(&mut self, source: usize, message: Message, now: Time) {
        // It may take no stream, and then this is when it stops being the oldest.
        let task = &mut self.tasks.vertices[source];
        task.lag = task.lag.at(Some(message.birth), now);
        self.catch_up.pass([source; 2], message.birth, task.backlog.len(), now);
        self.emit(source, Parcel { message, id: Seed::default() });
    }

    /// Begins to serve the first message of the line, if the task is free to.
    #[inline]
    pub(super) fn start(&mut self, vertex: usize, now: Time) {
        let task = &mut self.tasks.vertices[vertex];
        let StationKind::Operator { queue, mean, .. } = &mut self.stations[vertex].kind else {
            return;
        };
        if queue.line.is_empty() || !task.is_free() {
            return;
        }
        let work = queue.begin(*mean);
        (task.activity, task.taken) = (Activity::Serving, task.taken + 1);
        let taken = task.taken;
        self.schedule(vertex, work, now);
        self.tasks.alarms.push(Alarm::Clock(self.stations[vertex].clock));
        while let Some((_, stream)) =
            self.tasks.vertices[vertex].borrowed.pop_front_if(|(after, _)| *after <= taken)
        {
            self.release_buffer(stream, now);
        }
    }

    #[inline]
    fn is_idle(&self, vertex: usize) -> bool {
        self.tasks.vertices[vertex].is_free()
            && self.stations[vertex].queue().is_none_or(|queue| queue.line.is_empty())
    }

    /// Whether a successor still has the task's thread.
    #[inline]
    fn is_in_call(&mut self, vertex: usize) -> bool {
        let Some(callee) = self.tasks.vertices[vertex].callee else { return false };
        let is_busy = self.tasks.vertices[callee].caller == Some(vertex) && !self.is_idle(callee);
        self.tasks.vertices[vertex].callee = is_busy.then_some(callee);
        is_busy
    }

    #[inline(never)]
    fn block(&mut self, vertex: usize, stream: usize, now: Time) {
        if self.tasks.vertices[vertex].blocked_since.is_some() {
            return;
        }
        let stream_end = &self.tasks.streams[stream];
        if matches!(stream_end.coupling, Coupling::Blocking { .. }) {
            self.tasks.vertices[stream_end.receiver].held_back.push_back(stream);
        }
        self.for_thread(vertex, |task| _ = task.blocked_since.get_or_insert(now));
    }

    #[inline]
    fn unblock(&mut self, vertex: usize, now: Time) {
        if self.tasks.vertices[vertex].blocked_since.is_none() {
            return;
        }
        if let Some(&(stream, _)) = self.tasks.vertices[vertex].outbox.front() {
            let held_back = &mut self.tasks.vertices[self.tasks.streams[stream].receiver].held_back;
            held_back.iter().position(|&other| other == stream).map(|at| held_back.remove(at));
        }
        self.for_thread(vertex, |task| task.end_block(now));
    }

    /// Changes a task, and those of its chain that wait for it.
    fn for_thread(&mut self, vertex: usize, change: impl Fn(&mut Task)) {
        let (tasks, mut next) = (&mut self.tasks.vertices, Some(vertex));
        while let Some(vertex) = next {
            change(&mut tasks[vertex]);
            next = tasks[vertex].caller.filter(|&caller| tasks[caller].callee == Some(vertex));
        }
    }

    /// Lets the sender go on that has waited longest for room at a task.
    fn admit_sender(&mut self, vertex: usize, now: Time) {
        let mut waiting = self.tasks.vertices[vertex].held_back.iter();
        if let Some(&stream) = waiting.find(|&&stream| self.has_room(stream, now)) {
            let sender = self.tasks.streams[stream].sender;
            self.tasks.turns.extend([Turn::Admit(vertex), Turn::Proceed(sender)]);
        }
    }
}

#[inline(never)]
fn fill(
    outbox: &mut VecDeque<(usize, Message)>,
    outlet: &mut Outlet,
    message: Message,
    counts: &mut MessageCounts,
) {
    outlet.send_one(message, counts, |stream, sent| outbox.push_back((stream, sent)));
}

impl Task {
    /// Whether it may take its next input.
    #[inline]
    fn is_free(&self) -> bool {
        self.activity == Activity::Idle && self.outbox.is_empty() && self.callee.is_none()
    }

    pub(super) fn end_block(&mut self, now: Time) {
        (self.blocked, self.blocked_since) = (self.blocked(now), None);
    }
}
