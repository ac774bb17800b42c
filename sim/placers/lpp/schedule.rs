//! A placement, whole or partial, with the predicted time of every path so far.

use super::forecast::{Forecast, Forecaster, NoPredictor, Sojourn};
use crate::estimate::Estimator;
use crate::model::{NodeId, Placement, Seconds, VertexId};
use crate::placers::Proposal;

/// Vertices are placed in deployment order, so a new one has only sinks downstream.
pub struct Schedule<'a> {
    forecaster: &'a Forecaster<'a>,
    pub estimator: Estimator<'a>,
    residents: Vec<Vec<VertexId>>,
    sojourns: Vec<Sojourn>,
    /// The estimate of each stream, in seconds.
    delays: Vec<f64>,
    /// When the slowest path reaches each vertex, less the sojourns still to be charged on its node.
    arrivals: Vec<f64>,
    makespan: f64,
    /// The first time that the estimate stood in for a predictor.
    pub fallback: Option<NoPredictor>,
}

/// What would follow from putting an operator on a node.
#[derive(Debug)]
pub struct Prospect {
    pub forecast: Forecast,
    pub makespan: f64,
    /// The slowest path through the operator.
    pub own: f64,
    pub feasible: bool,
}

impl<'a> Schedule<'a> {
    pub fn new(forecaster: &'a Forecaster<'a>, estimator: Estimator<'a>) -> Self {
        let (app, topology) = (&estimator.instance().application, &estimator.instance().topology);
        let mut schedule = Self {
            forecaster,
            estimator,
            residents: vec![Vec::new(); topology.nodes().len()],
            sojourns: vec![Sojourn::default(); app.vertices().len()],
            delays: vec![0.0; app.streams().len()],
            arrivals: vec![0.0; app.vertices().len()],
            makespan: 0.0,
            fallback: None,
        };
        for &operator in app.operators() {
            if let Some(node) = schedule.estimator.node(operator) {
                schedule.residents[node.index()].push(operator);
            }
        }
        topology.hosts().iter().for_each(|&node| schedule.predict(node));
        schedule.settle();
        schedule
    }

    pub fn in_use(&self, node: NodeId) -> bool {
        !self.residents[node.index()].is_empty()
    }

    pub fn place(&mut self, operator: VertexId, node: NodeId) {
        self.estimator.place(operator, node);
        self.residents[node.index()].push(operator);
        self.predict(node);
        self.settle();
    }

    /// Predicts again every path that touches the node. Other streams keep their delays, though
    /// the operator's may lengthen a queue that they share.
    pub fn try_on(&mut self, operator: VertexId, node: NodeId) -> Prospect {
        let app = &self.estimator.instance().application;
        let residents = [&self.residents[node.index()][..], &[operator]].concat();
        let Self { forecaster, estimator, sojourns, delays, arrivals, .. } = self;
        estimator.trial(|estimator| {
            estimator.place(operator, node);
            let forecast = forecaster.node(estimator, node, &residents);
            let streams = app.inputs(operator).iter().chain(app.outputs(operator));
            streams.for_each(|&stream| delays[stream.index()] = estimator.stream_time(stream).0);
            let before: Vec<_> = residents.iter().map(|v| sojourns[v.index()]).collect();
            let set = |sojourns: &mut [Sojourn], new: &[Sojourn]| {
                residents.iter().zip(new).for_each(|(v, sojourn)| sojourns[v.index()] = *sojourn);
            };
            set(sojourns, &forecast.sojourns);
            let times = PathTimes { estimator, sojourns, delays };
            // On a fresh node it slows no path but its own.
            let (own, others) = if residents.len() == 1 {
                (times.finish(operator, times.arrival(operator, arrivals)), 0.0)
            } else {
                let (arrivals, makespan) = times.all();
                (times.finish(operator, arrivals[operator.index()]), makespan)
            };
            // One more operator shortens no path. A lower prediction is the networks' error, and
            // must not draw operators to the slowest path's node.
            let makespan = own.max(others).max(self.makespan);
            set(sojourns, &before);
            Prospect { forecast, makespan, own, feasible: estimator.is_feasible() }
        })
    }

    /// The proposal of a whole placement, with one warning at most.
    pub fn propose(&self, placement: Placement) -> Proposal {
        let mut proposal = Proposal::from(placement);
        proposal.predicted_makespan = Some(Seconds(self.makespan));
        proposal.warnings.extend(self.fallback.map(NoPredictor::warning));
        proposal
    }

    fn predict(&mut self, node: NodeId) {
        let residents = &self.residents[node.index()];
        if !residents.is_empty() {
            let forecast = self.forecaster.node(&self.estimator, node, residents);
            residents
                .iter()
                .zip(forecast.sojourns)
                .for_each(|(v, sojourn)| self.sojourns[v.index()] = sojourn);
            self.fallback = self.fallback.or(forecast.fallback);
        }
    }

    fn settle(&mut self) {
        let Self { estimator, sojourns, delays, .. } = self;
        let streams = estimator.instance().application.streams();
        *delays = streams.map(|stream| estimator.stream_time(stream).0).collect();
        (self.arrivals, self.makespan) = PathTimes { estimator, sojourns, delays }.all();
    }
}

/// Longest paths over what is placed.
struct PathTimes<'s, 'a> {
    estimator: &'s Estimator<'a>,
    sojourns: &'s [Sojourn],
    delays: &'s [f64],
}

impl PathTimes<'_, '_> {
    fn arrival(&self, operator: VertexId, arrivals: &[f64]) -> f64 {
        let app = &self.estimator.instance().application;
        let ways = app.inputs(operator).iter().map(|&stream| {
            let from = app.stream(stream).from;
            let (before, sojourn) = (arrivals[from.index()], self.sojourns[from.index()]);
            match self.estimator.node(from) == self.estimator.node(operator) {
                true => before + sojourn.passing,
                false => before + sojourn.leaving + self.delays[stream.index()],
            }
        });
        ways.fold(0.0, f64::max)
    }

    /// When the slowest path has left the vertex, and reached any sink that it feeds.
    fn finish(&self, vertex: VertexId, arrival: f64) -> f64 {
        let app = &self.estimator.instance().application;
        let to_sinks = app.outputs(vertex).iter().filter(|&&s| app.pin(app.stream(s).to).is_some());
        let last_hop = to_sinks.map(|stream| self.delays[stream.index()]).fold(0.0, f64::max);
        arrival + self.sojourns[vertex.index()].leaving + last_hop
    }

    /// Every arrival, and the makespan.
    fn all(&self) -> (Vec<f64>, f64) {
        let app = &self.estimator.instance().application;
        let mut arrivals = vec![0.0; app.vertices().len()];
        let mut makespan = app.sources().map(|v| self.finish(v, 0.0)).fold(0.0, f64::max);
        for &operator in app.operators().iter().filter(|&&v| self.estimator.node(v).is_some()) {
            arrivals[operator.index()] = self.arrival(operator, &arrivals);
            makespan = makespan.max(self.finish(operator, arrivals[operator.index()]));
        }
        (arrivals, makespan)
    }
}
