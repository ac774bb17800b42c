//! How messages reach each vertex, as far as that decides which predictor holds.

use super::node_kind::{alike_arrivals, common};
use crate::model::{Application, Arrivals, Rate, VertexId};

#[derive(Clone, Copy, Debug, Default)]
pub struct Inflow {
    /// `None` for a mix, and for the bursts that windows and selectivity above 1 make.
    pub arrivals: Option<Arrivals>,
    /// The rate while nothing is dropped or routed elsewhere. Chance leaves of a periodic stream
    /// runs of messages at this rate, but of a Poisson stream a Poisson stream.
    pub peak: Rate,
}

/// One for each vertex.
pub fn inflows(app: &Application) -> Vec<Inflow> {
    let mut inflows = vec![Inflow::default(); app.vertices().len()];
    let bursts = |v| app.operator(v).is_some_and(|o| o.window > 1 || o.selectivity > 1.0);
    for &vertex in app.order() {
        let sent = |u: VertexId| inflows[u.index()].arrivals.filter(|_| !bursts(u));
        let arrivals = match app.source(vertex) {
            Some(source) => Some(source.arrivals),
            None => common(app.upstream(vertex).map(sent), alike_arrivals),
        };
        let peak = match (arrivals, app.inputs(vertex)) {
            (Some(Arrivals::Periodic { .. }), inputs @ [_, ..]) => {
                let flowing = inputs.iter().filter(|&&s| app.stream_flow(s).rate.0 > 0.0);
                Rate(flowing.map(|&s| inflows[app.stream(s).from.index()].peak.0).sum())
            }
            _ => app.flow(vertex).rate,
        };
        inflows[vertex.index()] = Inflow { arrivals, peak };
    }
    inflows
}
