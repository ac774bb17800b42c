//! A system of three nodes, small enough to work by hand.

use super::*;
use crate::model::samples::Sketch;
use crate::model::*;

/// in → first → second → out, at 100 periodic messages a second, from `a` to `c`. The short way
/// leads through `b`, and a long one straight there.
pub fn triangle(service: Service) -> Sketch {
    let mut sketch = Sketch::new();
    for name in ["a", "b", "c"] {
        sketch.node(name, 1e6).cores = 2;
    }
    for (from, to, latency) in [("a", "b", 0.02), ("b", "c", 0.03), ("a", "c", 0.2)] {
        sketch.link(from, to, 8e6, latency).service = service;
    }
    sketch.source("in", "a", 100.0, 100.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    for name in ["first", "second"] {
        let operator = sketch.operator(name, 2000.0);
        (operator.service, operator.memory, operator.state) = (service, Bytes(4e5), Bytes(1e5));
    }
    sketch.sink("out", "c").streams("in first second out");
    sketch
}

pub fn ten_seconds() -> Settings {
    Settings { sample: 100_000, ..Settings::new(Seconds(1.0), Seconds(10.0)) }
}

pub fn with_event(sketch: &Sketch, at: f64, lasts: Option<f64>, action: Action) -> Instance {
    let event = Event {
        name: "it".into(),
        at: Seconds(at),
        lasts: lasts.map(Seconds),
        actions: vec![action],
    };
    Instance { timeline: Timeline { events: vec![event], ..Timeline::default() }, ..sketch.build() }
}
