//! One checkpoint: barriers go from the sources to the sinks, and never overtake a message.
//!
//! An operator holds back each input whose barrier has come until all have. It then serves what
//! came before them, takes its snapshot, sends barriers on, and uploads while it works.

use super::{Turn, UploadRoute};
use crate::engine::message::Message;
use crate::engine::network::Network;
use crate::model::{Application, Chunks, Time, VertexId};

impl Network {
    pub fn has_checkpoint_in_progress(&self, region: usize) -> bool {
        self.tasks.checkpoints.as_ref().is_some_and(|all| all.regions[region].pending > 0)
    }

    /// In a region that has none in progress, and of which no stream is held.
    pub fn begin_checkpoint(&mut self, app: &Application, region: usize, now: Time) {
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        let takes_part = |v: VertexId| app.logical().runs(v) && !app.logical().is_standby(v);
        let (region, mut sources) = (&mut all.regions[region], Vec::new());
        region.number += 1;
        for vertex in region.vertices.iter().map(|&vertex| VertexId::new(vertex)) {
            let own = &mut all.vertices[vertex.index()];
            for &stream in app.inputs(vertex) {
                let is_live = takes_part(vertex) && takes_part(app.stream(stream).from);
                all.streams[stream.index()].takes_part = is_live;
                own.awaited += usize::from(is_live);
            }
            region.pending += usize::from(takes_part(vertex));
            sources.extend(app.source(vertex).map(|_| vertex.index()));
        }
        sources.into_iter().for_each(|source| self.take_snapshot(source, now));
        self.take_turns_at_barrier(now);
    }

    /// Gives up the checkpoint in progress. Its barriers go on, and mean nothing when they arrive.
    pub fn abort_checkpoint(&mut self, region: usize, now: Time) {
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        all.regions[region].pending = 0;
        let vertices = all.regions[region].vertices.clone();
        for &vertex in &vertices {
            let own = &mut all.vertices[vertex];
            (own.awaited, own.ahead, own.logged, own.taken) = (0, 0, 0, None);
            own.upload.cancel();
        }
        vertices.into_iter().for_each(|vertex| self.release_parked(vertex, now));
        self.take_turns_at_barrier(now);
    }

    /// A calendar reads every time afresh when it starts, and would take another's alarms for its own.
    fn take_turns_at_barrier(&mut self, now: Time) {
        self.take_turns(now);
        self.tasks.alarms.clear();
    }

    /// [`Self::receive`] under checkpoints.
    #[inline(never)]
    pub(super) fn receive_aligned(
        &mut self,
        stream: usize,
        vertex: usize,
        message: Message,
    ) -> bool {
        // What joins no line frees room for its sender all the same.
        if !self.tasks.vertices[vertex].held_back.is_empty() {
            self.tasks.turns.push(Turn::Admit(vertex));
        }
        let is_sink = self.stations[vertex].queue().is_none();
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return false };
        let (own, input) = (&mut all.vertices[vertex], &mut all.streams[stream]);
        let number = all.regions[own.region].number;
        if message.is_barrier() {
            if own.awaited > 0 && message.is_barrier_of(number) {
                (input.barrier, own.awaited) = (number, own.awaited - 1);
                self.align(vertex, message.time);
            }
            false
        } else if !message.is_real() {
            self.enqueue(vertex, message)
        } else if own.awaited > 0 && input.barrier == number && !is_sink {
            input.parked += 1;
            own.parked.push((stream, message));
            false
        } else {
            self.admit_once(stream, vertex, message)
        }
    }

    /// Follows each barrier that comes.
    fn align(&mut self, vertex: usize, now: Time) {
        let ahead = self.stations[vertex].queue().map_or(0, |queue| queue.line.len());
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        if all.vertices[vertex].awaited > 0 {
            return;
        }
        all.vertices[vertex].ahead = ahead;
        if ahead == 0 {
            self.take_snapshot(vertex, now);
        }
        self.release_parked(vertex, now);
    }

    fn release_parked(&mut self, vertex: usize, now: Time) {
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        let (parked, mut buffers) = (std::mem::take(&mut all.vertices[vertex].parked), Vec::new());
        for &(stream, _) in &parked {
            all.streams[stream].parked = 0;
            buffers.extend((0..std::mem::take(&mut all.streams[stream].buffers)).map(|_| stream));
        }
        if !parked.is_empty() {
            self.tasks.turns.push(Turn::Proceed(vertex));
        }
        parked
            .into_iter()
            .for_each(|(stream, message)| _ = self.admit_once(stream, vertex, message));
        buffers.into_iter().for_each(|stream| self.keep_buffer(stream, now));
    }

    pub(super) fn take_snapshot(&mut self, vertex: usize, now: Time) {
        let state = self.state_of(vertex);
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        let (own, task) = (&mut all.vertices[vertex], &mut self.tasks.vertices[vertex]);
        (own.taken, own.logged) = (Some(state), own.log.len());
        let barrier = Message::barrier(now, all.regions[own.region].number);
        let outputs = task.outputs.iter().filter(|&&stream| all.streams[stream].takes_part);
        task.outbox.extend(outputs.map(|&stream| (stream, barrier)));
        self.tasks.turns.push(Turn::Proceed(vertex));
        own.upload.begin();
        self.upload(vertex, now);
    }

    /// A vertex's snapshots have this size from now on, and take this route.
    pub fn route_uploads(
        &mut self,
        vertex: usize,
        route: UploadRoute,
        size: Option<Chunks>,
        now: Time,
    ) {
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        all.vertices[vertex].upload.reroute(route, size);
        self.upload(vertex, now);
    }

    pub(super) fn chunk_stored(&mut self, vertex: usize, now: Time) {
        let Some(all) = self.tasks.checkpoints.as_deref_mut() else { return };
        all.vertices[vertex].upload.acknowledge();
        self.upload(vertex, now);
    }

    fn upload(&mut self, vertex: usize, now: Time) {
        while let Some(all) = self.tasks.checkpoints.as_deref_mut() {
            let upload = &mut all.vertices[vertex].upload;
            let Some((channel, leg)) = upload.next_chunk(self.recorder.measured.contains(&now))
            else {
                if upload.has_just_ended() {
                    all.acknowledge(vertex);
                }
                return;
            };
            // None counts as the last, since no barrier of the simulation waits for it.
            self.put(channel, Message::chunk(now + Time::TICK, leg, 1));
        }
    }
}
