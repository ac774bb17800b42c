//! The rate and the pattern of the traffic at every vertex and on every stream.

use std::collections::BTreeMap;

use super::key_shares::KeyShares;
use super::{Application, Detail};
use crate::model::combiner::{Combined, Combiner};
use crate::model::{
    Arrivals, Cadence, Combining, Join, Partition, Rate, Role, Seconds, StreamId, Unevenness,
    VertexId,
};

pub struct TotalRates {
    /// What leaves the sources or reaches the other vertices.
    pub at_vertices: Rate,
    pub on_streams: Rate,
    /// Per second, by vertex.
    pub arriving: Vec<f64>,
    /// Per second, by stream.
    pub carried: Vec<f64>,
    /// By vertex: its outputs for each input. That is 1 for a source.
    pub gains: Vec<f64>,
}

impl Application {
    /// The messages per second in all, under this [load](Self::load) for each vertex.
    pub(crate) fn rates_under(&self, load: &[f64]) -> TotalRates {
        let mean = |v: VertexId| {
            self.source(v).map_or(load[v.index()], |s| s.mean_rate(Rate(load[v.index()])).0)
        };
        self.rates_where(mean, |stream| self.stream(stream).probability)
    }

    /// The same for these mean rates of sources and selectivities, and these chances of streams.
    pub(crate) fn rates_where(
        &self,
        load: impl Fn(VertexId) -> f64,
        probability: impl Fn(StreamId) -> f64,
    ) -> TotalRates {
        let (mut arriving, mut born) = (vec![0.0; self.vertices.len()], 0.0);
        let (mut carried, mut gains) = (vec![0.0; self.streams.len()], arriving.clone());
        for &vertex in &self.order {
            let (v, is_source) = (vertex.index(), self.source(vertex).is_some());
            born += if is_source { load(vertex) } else { 0.0 };
            let results = self.results_per_input(vertex, |s| carried[s.index()]);
            gains[v] = if is_source { 1.0 } else { results * load(vertex) };
            let sent = if is_source { load(vertex) } else { arriving[v] * gains[v] };
            for &id in self.outputs(vertex) {
                carried[id.index()] = sent * probability(id);
                arriving[self.stream(id).to.index()] += carried[id.index()];
            }
        }
        let all: f64 = arriving.iter().sum();
        let (at_vertices, on_streams) = (Rate(born + all), Rate(all));
        TotalRates { at_vertices, on_streams, arriving, carried, gains }
    }

    /// What a vertex's aggregate or join makes of each message that it serves; 1 without either.
    pub(crate) fn results_each(&self, vertex: VertexId) -> f64 {
        self.results_per_input(vertex, |stream| self.stream_flow(stream).rate.0)
    }

    /// The mean time for which an aggregate or a join holds the part that gives a result its birth.
    /// It leaves out that the branches before a join take different times.
    pub(crate) fn combining_wait(&self, vertex: VertexId) -> Seconds {
        Seconds(self.details.get(vertex.index()).map_or(0.0, |detail| detail.combining_wait))
    }

    /// Of what a vertex gets.
    pub(crate) fn unevenness(&self, vertex: VertexId) -> Unevenness {
        self.details.get(vertex.index()).map(|detail| detail.arriving).unwrap_or_default()
    }

    pub(crate) fn stream_unevenness(&self, stream: StreamId) -> Unevenness {
        let sender = self.details.get(self.stream(stream).from.index());
        sender.map(|detail| detail.sent).unwrap_or_default()
    }

    /// Whether it has none of bursts, sizes that vary, partitions, aggregates and joins.
    pub(crate) fn is_plain(&self) -> bool {
        self.details.is_empty()
    }

    fn results_per_input(&self, vertex: VertexId, carried: impl Fn(StreamId) -> f64) -> f64 {
        let combiner = self.details.get(vertex.index()).and_then(|d| d.combiner.as_ref());
        combiner.map_or(1.0, |combiner| combiner.gain(&self.input_rates(vertex, carried)))
    }

    /// By input as written.
    fn input_rates(&self, vertex: VertexId, carried: impl Fn(StreamId) -> f64) -> Vec<f64> {
        self.written_inputs(vertex).map(|input| input.iter().map(|&s| carried(s)).sum()).collect()
    }

    pub(super) fn derive_rates(&mut self) {
        let is_plain = self.vertices.iter().all(|vertex| match &vertex.role {
            Role::Source(source) => source.burst.is_none() && source.size_cv == 0.0,
            Role::Operator(op) => op.combining.is_none() && op.partition == Partition::Random,
            Role::Sink(_) => true,
        });
        let count = self.vertices.len();
        self.details = vec![Detail::default(); if is_plain { 0 } else { count }];
        let is_poisson = |v| self.source(v).is_none_or(|s| s.arrivals == Arrivals::Poisson);
        let is_poisson = is_plain && self.vertices().all(is_poisson);
        let mut keys = (!is_plain).then(|| KeyShares::new(self)).flatten();
        let dominators = if is_plain { Vec::new() } else { self.logical.dominators() };
        // For each vertex: its outputs per second, and the cadence of all its fellow replicas'.
        let (mut sent, mut cadences) = (vec![0.0; count], vec![Cadence::default(); count]);
        for position in 0..self.order.len() {
            let vertex = self.order[position];
            if let Some(keys) = &mut keys {
                keys.divide(self, vertex, &sent);
            }
            let v = vertex.index();
            let inputs = self.inputs[v].iter();
            let arriving: f64 = inputs.map(|s| self.stream_flows[s.index()].rate.0).sum();
            let (rate, mut gain) = match &self.vertices[v].role {
                Role::Source(source) => (source.mean_rate(source.rate), 1.0),
                Role::Operator(operator) => (Rate(arriving), operator.selectivity),
                Role::Sink(_) => (Rate(arriving), 0.0),
            };
            self.vertex_flows[v].rate = rate;
            if self.is_routed && self.goes_to_nearest(vertex) {
                let replicas = self.logical.at(self.logical.position(vertex));
                let inputs = replicas.flat_map(|replica| self.inputs(replica));
                let all: f64 = inputs.map(|&stream| self.stream_flow(stream).rate.0).sum();
                let even = self.logical.share(vertex);
                self.details[v].routed = Some(if all > 0.0 { arriving / all } else { even });
            }
            let whole = (!is_poisson).then(|| self.derive_arriving_cadence(vertex, &cadences));
            if !is_plain {
                let fork = dominators[self.logical.position(vertex)];
                self.derive_detail(vertex, fork, &sent, keys.as_mut());
                gain *= self.results_each(vertex);
            }
            sent[v] = rate.0 * gain;
            for s in self.outputs[v].iter().map(|s| s.index()) {
                self.stream_flows[s].rate = rate * (gain * self.streams[s].probability);
            }
            if let Some(whole) = whole {
                cadences[v] = self.sent_cadence(vertex, whole);
            }
        }
        if !is_plain {
            self.pool_combining_waits();
        }
    }

    /// Follows the graph as written, since what replicas share out is as regular as before once it
    /// comes together again. Gives the cadence of all that the vertex and its fellow replicas get.
    fn derive_arriving_cadence(&mut self, vertex: VertexId, sent: &[Cadence]) -> Cadence {
        let (v, share) = (vertex.index(), self.share(vertex));
        let turns = self.logical.siblings(vertex).len() as f64;
        let in_turn = self.operator(vertex).is_some_and(|operator| {
            matches!(operator.partition, Partition::RoundRobin | Partition::Nearest) && turns > 1.0
        });
        let (mut senders, is_uneven) = (BTreeMap::new(), self.uneven_share(vertex).is_some());
        for &id in &self.inputs[v] {
            let stream = &self.streams[id.index()];
            let (all, part) = (sent[stream.from.index()], self.share(stream.from));
            let written = match is_uneven || self.is_keyed(vertex) {
                true => stream.written_probability,
                false => stream.probability / share,
            };
            let is_chosen = is_uneven && stream.probability > 0.0;
            let turns = if is_chosen { written / stream.probability } else { turns };
            let flow = &mut self.stream_flows[id.index()];
            flow.cadence = match in_turn {
                true => all.thinned(part * written).dealt(turns, 1.0),
                false => all.thinned(part * stream.probability),
            };
            let sender = senders.entry(self.logical.position(stream.from));
            sender.or_insert((0.0, all.thinned(written))).0 += flow.rate.0;
        }
        let whole = Cadence::merged(senders.values().copied());
        let streams = self.inputs[v].iter().map(|s| self.stream_flows[s.index()]);
        self.vertex_flows[v].cadence = match in_turn {
            true => Cadence::merged(streams.map(|flow| (flow.rate.0, flow.cadence))),
            false => whole.thinned(share),
        };
        whole
    }

    fn sent_cadence(&self, vertex: VertexId, arriving: Cadence) -> Cadence {
        let rate = self.flow(vertex).rate.0;
        match self.role(vertex) {
            Role::Source(source) => Cadence::of(source.arrivals, source.rate),
            Role::Operator(op) => arriving.after(op, rate, rate * self.results_each(vertex)),
            Role::Sink(_) => Cadence::default(),
        }
    }

    /// `fork` is the position of the last vertex that all its input has passed.
    fn derive_detail(
        &mut self,
        vertex: VertexId,
        fork: Option<usize>,
        sent: &[f64],
        keys: Option<&mut KeyShares>,
    ) {
        let rates = self.input_rates(vertex, |stream| self.stream_flow(stream).rate.0);
        // Copies go to one replica only if their key sends them there.
        let part = if self.is_keyed(vertex) { 1.0 } else { self.share(vertex) };
        let parts = self.written_inputs(vertex).map(|input| {
            self.stream_unevenness(input[0]).times(self.stream(input[0]).written_probability * part)
        });
        let merged = || Unevenness::merged(rates.iter().copied().zip(parts));
        let mut arriving = self.source(vertex).map_or_else(merged, Unevenness::of);
        if let Some(fork) = fork.filter(|_| rates.len() > 1) {
            // Branches that meet again bring no more distinct messages than their fork sent.
            let distinct =
                |v: VertexId| sent[v.index()] / (1.0 + self.details[v.index()].sent.copies);
            let distinct = self.logical.at(fork).map(distinct).sum::<f64>() * self.share(vertex);
            let group = rates.iter().sum::<f64>() * part / distinct;
            arriving.copies =
                arriving.copies.max(if group.is_finite() { group - 1.0 } else { 0.0 });
        }
        let cadence = self.flow(vertex).cadence;
        let mut combiner = self.operator(vertex).and_then(|o| o.combining).map(|combining| {
            let together = match combining {
                Combining::Join(Join::Within(_)) => self.together(vertex, arriving, fork, sent),
                _ => 0.0,
            };
            let regularity = cadence.regularity() * cadence.concentration;
            Combiner { combining, arriving, regularity, together, bins: Vec::new() }
        });
        if let Some(keys) = keys {
            keys.pass(self, vertex, combiner.as_mut());
        }
        let selectivity = self.operator(vertex).map_or(1.0, |operator| operator.selectivity);
        let detail = &mut self.details[vertex.index()];
        (detail.arriving, detail.sent) = (arriving, arriving);
        if let Some(combiner) = &combiner {
            detail.sent = arriving.combined(combiner.combining, 1.0 / combiner.gain(&rates));
        }
        (detail.sent, detail.combiner) = (detail.sent.times(selectivity), combiner);
    }

    /// [`Combiner::together`]. Copies of one output come together, and so do volleys.
    fn together(
        &self,
        join: VertexId,
        arriving: Unevenness,
        fork: Option<usize>,
        sent: &[f64],
    ) -> f64 {
        if arriving.tick.is_some() {
            return 1.0;
        }
        let Some(fork) = fork.map(|position| self.logical.at(position)) else { return 0.0 };
        let outputs = fork.clone().flat_map(|v| self.outputs(v)).map(|&s| self.stream(s));
        let mut outputs = outputs.filter(|s| !self.logical.is_standby(s.to)).map(|s| s.choice);
        let first = outputs.next();
        if outputs.all(|choice| Some(choice) == first) {
            return 0.0;
        }
        let forked: f64 = fork.map(|v| sent[v.index()]).sum();
        let written = |s| sent[self.stream(s).from.index()] * self.stream(s).written_probability;
        let mut rates = self.input_rates(join, written);
        rates.sort_by(f64::total_cmp);
        rates.iter().skip(1).map(|rate| (rate / forked).min(1.0)).product()
    }

    /// Paths weigh replicas by their input, but a latency is a mean over results. So all replicas
    /// get the mean over all their results.
    fn pool_combining_waits(&mut self) {
        for position in 0..self.logical.names().count() {
            let replicas = self.logical.at(position);
            let results = replicas.clone().filter_map(|v| {
                let rates = || self.input_rates(v, |stream| self.stream_flow(stream).rate.0);
                Some((1.0, self.details[v.index()].combiner.as_ref()?.results(&rates())))
            });
            let wait = Combined::pooled(results).wait;
            replicas.for_each(|v| self.details[v.index()].combining_wait = wait);
        }
    }
}
