//! What becomes of tasks when the system changes at a barrier.

use super::{Activity, Combination, Coupling, Turn};
use crate::engine::message::{Carried, Message};
use crate::engine::network::Network;
use crate::model::Time;

impl Network {
    /// A stream starts anew, on a route that begins with `leg`. What it had in transit is back in
    /// its first channel, and no buffer or credit of it is under way.
    pub fn couple(&mut self, stream: usize, mut coupling: Coupling, leg: usize, now: Time) {
        let (handover, held) = (&mut self.tasks.streams[stream], self.channels[stream].all());
        match &mut coupling {
            Coupling::Blocking { in_transit, .. } => *in_transit = held.len(),
            Coupling::Buffered { buffers, .. } => held.messages().for_each(|message| {
                buffers.write(handover.size * message.tag.scale().factor(), now);
            }),
            Coupling::Free | Coupling::Chained => {}
        }
        self.tasks.checkpoints.iter_mut().for_each(|all| all.streams[stream].buffers = 0);
        let receiver = &mut self.tasks.vertices[handover.receiver];
        receiver.borrowed.retain(|&(_, other)| other != stream);
        receiver.caller = matches!(coupling, Coupling::Chained).then_some(handover.sender);
        (handover.coupling, handover.leg, handover.carried) = (coupling, leg, Carried::default());
    }

    /// The first message of a task's line has been taken away.
    pub fn interrupt(&mut self, vertex: usize) {
        self.tasks.vertices[vertex].activity = Activity::Idle;
    }

    /// Gives an operator a message that has come along with it.
    pub fn restore(&mut self, vertex: usize, message: Message) {
        match self.stations[vertex].is_task {
            true => _ = self.stations[vertex].queue_mut().map(|queue| queue.line.push(message)),
            false => self.arrive::<false>(vertex, message),
        }
    }

    /// A task loses all that it has outside its line.
    pub fn wipe_task(&mut self, vertex: usize, now: Time) {
        let Self { stations, tasks, recorder, .. } = self;
        let Some(task) = tasks.vertices.get_mut(vertex) else { return };
        if stations[vertex].queue().is_none() {
            task.lag = task.lag.at(task.oldest_unsent(), now);
        }
        recorder.lose(vertex, task.backlog.drain(..));
        for (stream, message) in task.outbox.drain(..) {
            recorder.lose(tasks.streams[stream].receiver, [message]);
        }
        match task.combiner.as_deref_mut() {
            Some(Combination::Aggregator(windows)) => {
                let before = recorder.counts.lost;
                recorder.lose(vertex, windows.wipe());
                recorder.counts.combined -= recorder.counts.lost - before;
            }
            Some(Combination::Joiner(joiner)) => recorder.lose(vertex, joiner.wipe()),
            None => {}
        }
    }

    /// Follows every rewiring: each task looks again at what holds it up. Those that are `paused`
    /// keep their windows open.
    pub fn resume_tasks(&mut self, paused: impl Fn(usize) -> bool, now: Time) {
        for (vertex, task) in self.tasks.vertices.iter_mut().enumerate() {
            task.end_block(now);
            task.held_back.clear();
            (task.incoming, task.is_paused) = (0, paused(vertex));
        }
        for stream in 0..self.tasks.streams.len() {
            let handover = &self.tasks.streams[stream];
            if let (Coupling::Chained, receiver) = (&handover.coupling, handover.receiver) {
                let held = std::mem::take(&mut self.channels[stream]);
                held.all()
                    .messages()
                    .for_each(|message| _ = self.receive(stream, receiver, message));
            }
            self.send_buffers(stream, now);
        }
        for vertex in 0..self.tasks.vertices.len() {
            if self.tasks.vertices[vertex].timer() < now {
                self.ring(vertex, now);
            } else if self.stations[vertex].is_task {
                self.tasks.turns.push(Turn::Proceed(vertex));
                self.take_turns(now);
            }
        }
        // A calendar reads every time afresh when it starts.
        self.tasks.alarms.clear();
    }
}
