//! What each source and replica has done between two decisions, which is all that an autoscaler sees.

use super::system::System;
use crate::model::{Seconds, Time, VertexId};

/// Of one source or replica.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReplicaLoad {
    /// The time in which it ran: its node was up, and nothing had paused it.
    pub uptime: Seconds,
    /// The messages that it began to serve, and the time that they take with their `wait`.
    pub begun: f64,
    pub busy: Seconds,
    /// The messages that it served, and those that it made of them. A source has its births here.
    pub served: f64,
    pub made: f64,
    /// The messages that wait for it at the end, or that a source is behind by.
    pub backlog: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadSpan {
    pub length: Seconds,
    /// By vertex.
    pub vertices: Vec<ReplicaLoad>,
}

impl ReplicaLoad {
    /// Adds a later span to it or, with a sign of −1, takes an earlier one from it.
    fn combine(&mut self, other: &Self, sign: f64) {
        let add = |own: &mut f64, other: f64| *own = (*own + sign * other).max(0.0);
        add(&mut self.uptime.0, other.uptime.0);
        add(&mut self.begun, other.begun);
        add(&mut self.busy.0, other.busy.0);
        add(&mut self.served, other.served);
        add(&mut self.made, other.made);
        self.backlog = if sign > 0.0 { other.backlog } else { self.backlog };
    }
}

impl LoadSpan {
    /// The span since the start of the run. `uptime` is by vertex.
    pub(super) fn so_far(system: &System, uptime: &[Time]) -> Self {
        let System { instance, network, wiring, now, .. } = system;
        let of = |vertex: VertexId| {
            let (station, task) =
                (&network.stations[vertex.index()], network.tasks.vertices.get(vertex.index()));
            let uptime = uptime[vertex.index()].seconds();
            let Some((queue, operator)) =
                station.queue().zip(instance.application.operator(vertex))
            else {
                let (made, backlog) =
                    (station.born() as f64, task.map_or(0, |task| task.backlog()));
                return ReplicaLoad {
                    uptime,
                    made,
                    backlog: backlog as f64,
                    ..ReplicaLoad::default()
                };
            };
            let is_busy = task
                .filter(|_| station.is_task)
                .map_or(!queue.line.is_empty(), |task| task.is_busy());
            let begun = (queue.totals.served + u64::from(is_busy)) as f64;
            ReplicaLoad {
                uptime,
                begun,
                busy: Time(queue.totals.work).seconds() + operator.wait * begun,
                served: queue.totals.served as f64,
                made: station.outlet().map_or(0, |outlet| outlet.selected[1]) as f64,
                backlog: (queue.waiting() + wiring.held_for(network, vertex)) as f64,
            }
        };
        Self { length: now.seconds(), vertices: instance.application.vertices().map(of).collect() }
    }

    /// What is left of it without its beginning.
    pub fn since(mut self, earlier: &Self) -> Self {
        self.length = Seconds(self.length.0 - earlier.length.0);
        self.vertices
            .iter_mut()
            .zip(&earlier.vertices)
            .for_each(|(own, old)| own.combine(old, -1.0));
        self
    }

    /// Takes in the span that follows it.
    pub fn extend(&mut self, later: &Self) {
        self.length = self.length + later.length;
        self.vertices.resize(later.vertices.len(), ReplicaLoad::default());
        self.vertices.iter_mut().zip(&later.vertices).for_each(|(own, new)| own.combine(new, 1.0));
    }
}
