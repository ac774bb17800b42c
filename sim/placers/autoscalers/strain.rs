//! What was measured of an operator, over all its replicas.

use crate::engine::{LoadSpan, ReplicaLoad};
use crate::model::{Application, VertexId};

/// Rates are per second. Time in which a replica was paused does not count, and time in which it
/// was blocked is not busy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strain {
    /// In the graph as written.
    pub position: usize,
    pub replicas: usize,
    pub max_replicas: usize,
    /// What it would get if nothing before it held messages back: the sources' births, times the
    /// selectivities on the way.
    pub offered: f64,
    /// The messages that wait for it or before it, as it will get them.
    pub lag: f64,
    /// What its replicas took in together.
    pub taken: f64,
    /// The busy shares of the replicas that ran: their sum, their mean and the highest.
    pub work: f64,
    pub busy: f64,
    pub busiest: f64,
}

impl Strain {
    /// Of the operators that can be scaled, and that have run in the span.
    pub fn of_all(app: &Application, span: &LoadSpan) -> Vec<Self> {
        let graph = app.logical();
        let replicas = |first| span.vertices.get(graph.siblings(first)).unwrap_or_default();
        // By position: the rate and the lag that a vertex gets, and those that it passes on.
        let mut gets = vec![[0.0; 2]; graph.names().count()];
        let mut passes = gets.clone();
        for &first in app.order().iter().filter(|&&vertex| graph.is_first(vertex)) {
            let sum = |of: fn(&ReplicaLoad) -> f64| replicas(first).iter().map(of).sum::<f64>();
            let (served, made) = (sum(|own| own.served), sum(|own| own.made));
            let mut own = [0.0, sum(|own| own.backlog)];
            for stream in app.written_inputs(first).map(|input| app.stream(input[0])) {
                let sent = passes[graph.position(stream.from)];
                own = [0, 1].map(|at| own[at] + sent[at] * stream.written_probability);
            }
            gets[graph.position(first)] = own;
            passes[graph.position(first)] = match app.source(first) {
                Some(_) => [made / span.length.0.max(f64::MIN_POSITIVE), own[1]],
                // A span may see the end of a window of time or not, and so tells nothing of its results.
                None if served > 0.0 && !app.closes_by_time(first) => {
                    own.map(|amount| amount * made / served)
                }
                None => own.map(|amount| amount * expected_gain(app, first)),
            };
        }
        let of = |first: VertexId| {
            let ran = replicas(first).iter().filter(|own| own.uptime.0 > 0.0);
            let shares = ran.clone().map(|own| own.busy.0 / own.uptime.0);
            let [offered, lag] = gets[graph.position(first)];
            Some(Self {
                position: graph.position(first),
                replicas: replicas(first).len(),
                max_replicas: app.max_replicas(first),
                offered,
                lag,
                taken: ran.clone().map(|own| own.begun / own.uptime.0).sum(),
                busiest: shares.clone().reduce(f64::max)?,
                work: shares.clone().sum(),
                busy: shares.sum::<f64>() / ran.count() as f64,
            })
        };
        app.scalable().filter_map(of).collect()
    }

    pub fn bounded(&self, replicas: usize) -> usize {
        replicas.clamp(1, self.max_replicas)
    }
}

/// An operator's outputs for each input, at the rates of the measured problem.
fn expected_gain(app: &Application, first: VertexId) -> f64 {
    let replicas = app.logical().at(app.logical().position(first));
    replicas.map(|own| app.share(own) * app.results_each(own) * app.load(own)).sum()
}
