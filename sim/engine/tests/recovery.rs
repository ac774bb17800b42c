//! Times to recover, against chance and against a worked backlog.

use super::*;
use crate::model::samples::{Sketch, placed};
use crate::model::*;

/// M/M/1 with μ = 100/s behind link 0. Link 1 carries nothing.
fn queue(rate: f64, events: Vec<Event>) -> Instance {
    let mut sketch = Sketch::new();
    ["a", "b", "c"].into_iter().for_each(|name| _ = sketch.node(name, 100.0));
    sketch.link("a", "b", 1e9, 0.001);
    sketch.link("b", "c", 1e9, 0.05);
    sketch.source("in", "a", rate, 1.0);
    sketch.operator("work", 1.0);
    let instance = sketch.sink("out", "b").streams("in work out").build();
    Instance { timeline: Timeline { events, ..Timeline::default() }, ..instance }
}

fn recoveries(instance: &Instance, replication: u64) -> Vec<Option<f64>> {
    let settings = Settings { replication, ..Settings::new(Seconds(5.0), Seconds(60.0)) };
    let marks = simulate(instance, &placed(instance, "b"), &settings).marks;
    marks.iter().map(|mark| mark.recovery.map(|time| time.0)).collect()
}

#[test]
fn events_that_touch_nothing_in_use_need_no_recovery() {
    let idle = [
        Action::SetLatency(LinkId::new(1), Seconds(0.051)),
        Action::SetBandwidth(LinkId::new(1), Bandwidth(1.0)),
        Action::Fail(Element::Link(LinkId::new(1))),
        Action::Fail(Element::Node(NodeId::new(2))),
    ];
    let action = |number: u64| idle[number as usize % 4].clone();
    for replication in 0..100 {
        let instance =
            queue(50.0 + 0.4 * replication as f64, vec![event(5.0, None, action(replication))]);
        assert_eq!(recoveries(&instance, replication), [Some(0.0)]);
    }
    let all = (0..100).map(|number| event(0.5 * number as f64, None, action(number))).collect();
    assert_eq!(recoveries(&queue(80.0, all), 0), [Some(0.0); 100]);
}

#[test]
fn noise_is_seldom_taken_for_trouble_after_a_change_to_a_link_in_use() {
    let instance =
        queue(50.0, vec![event(5.0, None, Action::SetLatency(LinkId::new(0), Seconds(0.0011)))]);
    let times: Vec<_> =
        (0..200).map(|replication| recoveries(&instance, replication)[0].unwrap()).collect();
    let troubled = times.iter().filter(|&&time| time > 0.0).count();
    assert!(troubled <= 10 && times.iter().all(|&time| time < 4.0), "{troubled} of 200: {times:?}");
}

#[test]
fn a_backlog_takes_its_time_to_drain_whatever_idle_event_comes_between() {
    // 10 s at 150/s leave 500 messages, which drain at 50/s.
    let surge = event(10.0, Some(10.0), Action::SetRate(VertexId::new(0), Rate(150.0)));
    let idle = event(23.0, None, Action::Fail(Element::Node(NodeId::new(2))));
    let instance = queue(50.0, vec![surge, idle]);
    let drains = (0..20).map(|replication| match recoveries(&instance, replication)[..] {
        [None, Some(drain), Some(0.0)] => drain,
        ref other => panic!("{other:?}"),
    });
    assert_near(drains.sum::<f64>() / 20.0, 10.0, 0.1);
}

#[test]
fn a_peak_of_a_trace_is_not_held_against_an_earlier_event() {
    let after = |action, peak_ends| {
        let mut sketch = Sketch::new();
        ["a", "b"].into_iter().for_each(|name| _ = sketch.node(name, 100.0));
        sketch.link("a", "b", 1e9, 0.001);
        let steps = [(0.0, 50.0), (40.0, 150.0), (peak_ends, 50.0)];
        let source = sketch.source("in", "a", 50.0, 1.0);
        source.arrivals = Arrivals::Periodic { jitter: 0.0 };
        source.trace =
            Some(Trace { steps: steps.map(|s| (Seconds(s.0), Rate(s.1))).into() }.into());
        sketch.operator("work", 1.0).service = Service::Constant;
        let instance = sketch.sink("out", "b").streams("in work out").build();
        let timeline = Timeline { events: vec![event(20.0, None, action)], ..Timeline::default() };
        let instance = Instance { timeline, ..instance };
        let settings = Settings::new(Seconds(5.0), Seconds(60.0));
        simulate(&instance, &placed(&instance, "b"), &settings).marks[0].recovery
    };
    let harmless = || Action::SetLatency(LinkId::new(0), Seconds(0.0011));
    assert_eq!(after(harmless(), 42.0), Some(Seconds(0.0)));
    // An overload that lasts may be the event's doing.
    assert_eq!(after(harmless(), 99.0), None);
}

#[test]
fn less_load_is_nothing_to_recover_from() {
    for rate in [0.0, 0.01, 10.0] {
        let instance =
            queue(50.0, vec![event(20.0, None, Action::SetRate(VertexId::new(0), Rate(rate)))]);
        assert_eq!(recoveries(&instance, 0), [Some(0.0)]);
    }
}
