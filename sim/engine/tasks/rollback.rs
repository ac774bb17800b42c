//! Takes the tasks of a region back to its last complete checkpoint.

use crate::engine::network::Network;
use crate::model::{Application, Time, VertexId};

impl Network {
    /// Until its first checkpoint is complete, a region restarts from the beginning.
    pub fn save_beginning(&mut self, app: &Application) {
        for vertex in app.vertices() {
            let state = app.logical().runs(vertex).then(|| self.state_of(vertex.index()));
            let Some(all) = &mut self.tasks.checkpoints else { return };
            all.vertices[vertex.index()].saved = state;
            self.recorder.settled.regions.push(all.vertices[vertex.index()].region);
        }
    }

    /// Empties a region's tasks, whose lines and streams are empty already, and rewinds its sources.
    /// All that was `under_way` there, by its vertices and births, is gone but for their backlog.
    pub fn roll_back(&mut self, region: usize, under_way: &[(usize, Time)], now: Time) {
        let Some(mut all) = self.tasks.checkpoints.take() else { return };
        self.recorder.settled.roll_back(region, under_way, now);
        self.recorder.counts.discarded += under_way.len() as u64;
        all.regions[region].ledger.expect_replay();
        for &vertex in &all.regions[region].vertices {
            self.take_state(vertex, now);
            let (own, task) = (&mut all.vertices[vertex], &mut self.tasks.vertices[vertex]);
            if self.stations[vertex].queue().is_none() {
                task.lag = task.lag.at(task.oldest_unsent(), now);
            }
            self.recorder.counts.discarded -= task.backlog.len() as u64;
            self.recorder.counts.replayed += own.log.len() as u64;
            own.log.drain(..).rev().for_each(|message| task.backlog.push_front(message));
            task.outbox.clear();
            own.ids.clear();
            task.outputs.iter().for_each(|&stream| all.streams[stream].ids.clear());
        }
        self.tasks.checkpoints = Some(all);
    }

    /// Gives the operators that a region now has the state of its last complete checkpoint.
    pub fn load_checkpoint(&mut self, app: &Application, region: usize, now: Time) {
        let graph = app.logical();
        let is_first = |&&v: &&VertexId| graph.is_first(v) && !graph.is_standby(v);
        for &first in app.operators().iter().filter(is_first) {
            let Some(all) = &self.tasks.checkpoints else { return };
            if all.vertices[first.index()].region == region {
                let saved = graph.slots(first).filter_map(|slot| all.vertices[slot].saved.clone());
                let states = Vec::from_iter(saved);
                let messages = states.iter().map(|state| state.gathered.len() + state.parts.len());
                self.recorder.counts.copied += messages.sum::<usize>() as u64;
                self.deal_state(app, first, states, now);
            }
        }
    }
}
