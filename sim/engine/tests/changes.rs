//! Migrations, failures, surges and triggers, in cases small enough to work by hand.

use std::sync::Arc;

use super::triangle::{ten_seconds, triangle, with_event};
use super::*;
use crate::model::samples::{Sketch, placed};
use crate::model::*;

/// From `a` to `c`: half a second for 500 kB on the first link, the last of 334 chunks on the
/// second, and their latencies.
const MOVE: f64 = 0.5 + 0.5 / 334.0 + 0.05;

#[track_caller]
fn assert_in_order(result: &Measurements) {
    let arrivals: Vec<_> = result.sample.iter().map(|m| m.born.0 + m.latency.0).collect();
    assert!(arrivals.windows(2).all(|pair| pair[0] <= pair[1] + 1e-13));
}

#[test]
fn migrations_lose_repeat_and_reorder_nothing() {
    for (scheduler, window) in
        [(Scheduler::Fast, 1), (Scheduler::Fast, 7), (Scheduler::Calendar, 7)]
    {
        let mut sketch = triangle(Service::Exponential);
        sketch.nodes[1].scheduling = Scheduling::Shared;
        sketch.nodes[1].cores = 1;
        if let Role::Operator(second) = &mut sketch.vertices[2].role {
            second.window = window;
        }
        let (instance, settings) = (sketch.build(), Settings { scheduler, ..ten_seconds() });
        let start = placed(&instance, "a a");
        let triggers = Triggers { every: Some(Seconds(0.7)), ..Triggers::default() };
        let mut plans = ["c a", "b b", "a c", "c c", "b a"].into_iter().cycle();
        let plan = |_: &Decision| Some(placed(&instance, plans.next()?));
        let moved = simulate_planning(&instance, &start, &settings, &triggers, plan);
        assert!(moved.reconfigurations.len() >= 5);
        let births = |result: &Measurements| Vec::from_iter(result.sample.iter().map(|m| m.born));
        assert_eq!(births(&moved), births(&simulate(&instance, &start, &settings)));
        assert_eq!(moved.sample.len(), 1000);
        assert_in_order(&moved);
    }
}

#[test]
fn downtime_on_idle_links_is_the_transfer_time() {
    let mut sketch = triangle(Service::Constant);
    let sink = sketch.node_id("a");
    sketch.vertices[3].role = Role::Sink(Sink::new(sink));
    let instance = sketch.build();
    let triggers = Triggers { at: vec![Seconds(3.0)], ..Triggers::default() };
    let plan = |_: &Decision| Some(placed(&instance, "c a"));
    let result =
        simulate_planning(&instance, &placed(&instance, "a a"), &ten_seconds(), &triggers, plan);
    let [plan] = &result.reconfigurations[..] else { panic!("{:?}", result.reconfigurations) };
    assert_eq!(plan.at.0, 3.0);
    assert_near(plan.downtime.0, MOVE, 1e-9);
    let (operator, to) = plan.moved[0];
    assert_near(
        crate::estimate::migration_time(&instance, operator, sink, to).unwrap().0,
        MOVE,
        1e-12,
    );
    assert!(result.series.iter().any(|interval| interval.backlog >= 49));
    assert_near(result.phases[0].latency().quantile(0.5).unwrap().0, 0.004, 0.004);
    assert_near(result.phases[1].latency().quantile(0.5).unwrap().0, 0.1044, 0.004);
}

#[test]
fn downtime_on_an_exponential_link_is_a_sum_of_many_draws() {
    let mut sketch = triangle(Service::Exponential);
    sketch.vertices[3].role = Role::Sink(Sink::new(sketch.node_id("a")));
    let (instance, runs) = (sketch.build(), 200);
    let triggers = Triggers { at: vec![Seconds(0.1)], ..Triggers::default() };
    let transfers = Vec::from_iter((0..runs).map(|replication| {
        let plan = |_: &Decision| Some(placed(&instance, "a b"));
        let (start, settings) =
            (placed(&instance, "a a"), Settings { replication, ..settings(1.0) });
        let result = simulate_planning(&instance, &start, &settings, &triggers, plan);
        result.reconfigurations[0].downtime.0 - 0.02
    }));
    // Erlang's distribution, with 334 stages.
    let mean = transfers.iter().sum::<f64>() / runs as f64;
    let variance = transfers.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / runs as f64;
    assert_near(mean, 0.5, 0.015);
    assert_near(variance.sqrt(), 0.5 / 334_f64.sqrt(), 0.15);
}

#[test]
fn a_failed_node_loses_what_is_sent_to_it_until_it_returns() {
    let sketch = triangle(Service::Constant);
    let instance =
        with_event(&sketch, 4.0, Some(2.0), Action::Fail(Element::Node(sketch.node_id("b"))));
    let result = simulate(&instance, &placed(&instance, "b b"), &ten_seconds());
    // Two seconds' worth, and the two or three that were on their way to it or in it.
    assert!((202..=203).contains(&result.whole.lost), "{}", result.whole.lost);
    assert_eq!(result.whole.lost + result.latency().count(), 1000);
    let names: Vec<_> = result.phases.iter().map(|phase| phase.name.as_str()).collect();
    assert_eq!(names, ["start", "it", "it ends"]);
    assert_eq!((result.phases[1].lost, result.phases[2].lost), (200, 0));
    assert_eq!([result.marks[0].recovery, result.marks[1].recovery], [None, Some(Seconds(0.0))]);
}

#[test]
fn routes_go_around_a_failed_link_and_come_back_in_order() {
    let sketch = triangle(Service::Constant);
    let instance = with_event(&sketch, 4.0, Some(2.0), Action::Fail(Element::Link(LinkId::new(1))));
    let result = simulate(&instance, &placed(&instance, "a a"), &ten_seconds());
    assert!((3..=4).contains(&result.whole.lost), "30 ms of messages were on it");
    assert_near(result.phases[1].latency().quantile(0.5).unwrap().0, 0.2041, 0.004);
    assert_in_order(&result);
}

#[test]
fn a_plan_on_failure_sees_the_failure_and_ends_the_losses() {
    let sketch = triangle(Service::Constant);
    let failed = sketch.node_id("b");
    let instance = with_event(&sketch, 4.0, None, Action::Fail(Element::Node(failed)));
    let triggers = Triggers { on_failure: true, ..Triggers::default() };
    let result = simulate_planning(
        &instance,
        &placed(&instance, "b b"),
        &ten_seconds(),
        &triggers,
        |seen| {
            assert!(!seen.instance.topology.hosts().contains(&failed));
            Some(placed(&instance, "a c"))
        },
    );
    assert!(result.whole.lost <= 3);
    assert_eq!(result.reconfigurations[0].trigger, Some(Trigger::Failure));
    assert_eq!(result.marks[0].recovery, Some(Seconds(0.0)));
}

#[test]
fn a_surge_past_capacity_is_bounded_and_names_its_queue() {
    let sketch = triangle(Service::Constant);
    let instance =
        with_event(&sketch, 2.0, Some(3.0), Action::SetRate(sketch.vertex_id("in"), Rate(2000.0)));
    let settings = Settings { max_backlog: 400, ..ten_seconds() };
    let result = simulate(&instance, &placed(&instance, "a c"), &settings);
    // 6,000 come in three seconds; 1,500 are served and 400 wait.
    assert_near(result.whole.dropped as f64, 4100.0, 0.001);
    assert_eq!(resource(&result, "first").dropped, result.whole.dropped);
    assert!(result.series.iter().all(|interval| interval.backlog <= 400));
    // The 400 drain at 500 − 100 a second.
    assert_near(result.marks[1].recovery.unwrap().0, 1.0, 0.11);
}

#[test]
fn a_trace_sets_the_rate_and_planners_see_only_its_past() {
    let mut sketch = triangle(Service::Constant);
    let steps =
        [(0.0, 100.0), (4.0, 0.0), (5.0, 300.0)].map(|(at, rate)| (Seconds(at), Rate(rate)));
    if let Role::Source(source) = &mut sketch.vertices[0].role {
        source.trace = Some(Arc::new(Trace { steps: steps.into() }));
    }
    let (instance, source) = (sketch.build(), sketch.vertex_id("in"));
    let triggers = Triggers {
        at: [4.0, 6.0, 9.0].map(Seconds).into(),
        measure_over: Seconds(2.5),
        ..Triggers::default()
    };
    let mut rates = Vec::new();
    let result = simulate_planning(
        &instance,
        &placed(&instance, "a a"),
        &ten_seconds(),
        &triggers,
        |seen| {
            rates.push(seen.instance.application.flow(source).rate.0);
            None
        },
    );
    assert_near(result.latency().count() as f64, 1900.0, 0.001);
    assert_eq!(rates.len(), 3);
    rates.into_iter().zip([100.0, 140.0, 300.0]).for_each(|(a, b)| assert_near(a, b, 0.01));
}

#[test]
fn triggers_wait_for_deliveries_and_fire_on_latency() {
    let sketch = triangle(Service::Constant);
    let instance =
        with_event(&sketch, 6.0, None, Action::SetLatency(LinkId::new(0), Seconds(0.15)));
    let fired = |triggers: Triggers| {
        let mut fired = Vec::new();
        simulate_planning(
            &instance,
            &placed(&instance, "a a"),
            &ten_seconds(),
            &triggers,
            |seen| {
                fired.push(seen.at.0);
                None
            },
        );
        fired
    };
    let counted = Triggers { min_delivered_per_path: Some(250), ..Triggers::default() };
    assert_eq!(fired(counted.clone()), [3.0]);
    assert_eq!(fired(Triggers { at: vec![Seconds(1.0)], ..counted.clone() }), [3.0]);
    assert_eq!(fired(Triggers { at: vec![Seconds(4.5)], ..counted }), [4.5]);
    let slow = Triggers { latency_above: Some(Seconds(0.09)), ..Triggers::default() };
    assert_eq!(fired(slow), [8.0]);
}

#[test]
fn the_final_span_starts_at_the_last_event_or_else_at_the_last_plan() {
    let start = |instance: &Instance| {
        let triggers = Triggers { at: vec![Seconds(7.0)], ..Triggers::default() };
        let (first, plan) = (placed(instance, "a a"), placed(instance, "c c"));
        let plan = |_: &Decision| Some(plan.clone());
        let last = simulate_planning(instance, &first, &ten_seconds(), &triggers, plan).last;
        last.map(|last| (last.start.0, last.latency().count()))
    };
    let sketch = triangle(Service::Constant);
    assert_eq!(start(&sketch.build()), Some((7.0, 300)));
    let slower = Action::SetLatency(LinkId::new(0), Seconds(0.05));
    assert_eq!(start(&with_event(&sketch, 4.0, None, slower)), Some((4.0, 600)));
}

#[test]
fn a_run_stretches_by_the_time_that_its_trigger_waits() {
    let instance = triangle(Service::Constant).build();
    let outcome = |max_stretch| {
        let (at, min_delivered_per_path) = (vec![Seconds(8.0)], Some(2450));
        let triggers = Triggers { at, min_delivered_per_path, max_stretch, ..Triggers::default() };
        let plan = |_: &Decision| Some(placed(&instance, "c c"));
        let start = placed(&instance, "a a");
        let result = simulate_planning(&instance, &start, &ten_seconds(), &triggers, plan);
        let planned: Vec<_> = result.reconfigurations.iter().map(|plan| plan.at.0).collect();
        assert_eq!(result.series.last().unwrap().end, result.whole.end);
        (planned, result.whole.end.0, result.latency().count())
    };
    // At 100 messages a second the plan is 17 s late, and 2 s are still measured after it.
    assert_eq!(outcome(5.0), (vec![25.0], 27.0, 2700));
    assert_eq!(outcome(2.0), (vec![], 20.0, 2000));
    assert_eq!(outcome(1.0), (vec![], 10.0, 1000));
}

#[test]
fn random_failures_have_their_availability() {
    let sketch = triangle(Service::Constant);
    let failure = RandomFailure {
        name: "flaky".into(),
        elements: vec![Element::Node(sketch.node_id("a"))],
        mean_time_to_failure: Seconds(0.3),
        mean_time_to_repair: Seconds(0.1),
    };
    let timeline = Timeline { failures: vec![failure], ..Timeline::default() };
    let instance = Instance { timeline, ..sketch.build() };
    let result = simulate(&instance, &placed(&instance, "c c"), &settings(1000.0));
    assert_near(result.latency().count() as f64, 0.75 * 100.0 * 1000.0, 0.03);
    assert_eq!((result.phases.len(), result.marks.len()), (64, 1000));
}

#[test]
fn a_failure_that_touches_nothing_needs_no_recovery() {
    let mut sketch = triangle(Service::Exponential);
    sketch.vertices[3].role = Role::Sink(Sink::new(sketch.node_id("a")));
    let instance = with_event(&sketch, 5.0, None, Action::Fail(Element::Node(sketch.node_id("c"))));
    for replication in 0..10 {
        let settings = Settings { replication, ..ten_seconds() };
        let result = simulate(&instance, &placed(&instance, "a a"), &settings);
        assert_eq!(result.marks[0].recovery, Some(Seconds(0.0)));
    }
}

/// Moves `first` from `a` to `c` at 3 s, which takes [`MOVE`], while `action` happens.
fn move_during(sketch: &Sketch, at: f64, lasts: Option<f64>, action: Action) -> Measurements {
    let instance = with_event(sketch, at, lasts, action);
    let triggers = Triggers { at: vec![Seconds(3.0)], ..Triggers::default() };
    let plan = |_: &Decision| Some(placed(&instance, "c c"));
    simulate_planning(&instance, &placed(&instance, "a c"), &ten_seconds(), &triggers, plan)
}

#[test]
fn an_operator_whose_target_fails_stays_where_it_was() {
    let sketch = triangle(Service::Constant);
    let result =
        move_during(&sketch, 3.5, Some(0.001), Action::Fail(Element::Node(sketch.node_id("c"))));
    let plan = &result.reconfigurations[0];
    assert_eq!((plan.moved.len(), &plan.abandoned[..]), (0, &[sketch.vertex_id("first")][..]));
    assert_eq!(plan.downtime, Seconds(0.5));
    assert!(result.whole.lost <= 1, "{}", result.whole.lost);
}

#[test]
fn a_failed_sender_loses_what_it_holds_but_not_what_has_arrived() {
    let mut sketch = triangle(Service::Constant);
    let b = sketch.node_id("b");
    if let Role::Source(source) = &mut sketch.vertices[0].role {
        source.node = b;
    }
    let result = move_during(&sketch, 3.5, None, Action::Fail(Element::Node(b)));
    assert!((52..=53).contains(&result.whole.lost), "0.52 s of messages were held");
    // At 25 ms a message, `first` has a long queue by the time that its sender fails.
    sketch.nodes[0].cpu = CpuSpeed(8e4);
    let result = move_during(&sketch, 2.5, None, Action::Fail(Element::Node(b)));
    assert_eq!((result.whole.lost, result.latency().count()), (0, 250));
    assert_in_order(&result);
}

#[test]
fn a_change_of_bandwidth_reaches_the_transfer_under_way_and_its_bytes_count_as_they_go() {
    let mut sketch = triangle(Service::Constant);
    sketch.links[0].wan = true;
    // Half is across after 0.25 s, and the rest takes ten times as long.
    let result =
        move_during(&sketch, 3.25, None, Action::SetBandwidth(LinkId::new(0), Bandwidth(8e5)));
    assert_near(result.reconfigurations[0].downtime.0, MOVE + 2.25, 1e-3);
    // Bytes count chunk by chunk, of which a second has 67.
    let second = result.series[40..50].iter().map(|interval| interval.wan_bytes_per_s / 10.0);
    assert_near(second.sum(), 1e5, 1.0 / 66.0);
    assert_near(result.wan_bytes_per_s() * 10.0, 5e5 + 1000.0 * 100.0, 1e-3);
}

#[test]
fn held_messages_are_not_dropped_when_they_go() {
    let mut sketch = triangle(Service::Constant);
    sketch.source("more", "a", 100.0, 100.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    let instance = sketch.streams("more first").build();
    let triggers = Triggers { at: vec![Seconds(3.0)], ..Triggers::default() };
    let settings = Settings { max_backlog: 70, ..ten_seconds() };
    let plan = |_: &Decision| Some(placed(&instance, "c c"));
    let result =
        simulate_planning(&instance, &placed(&instance, "a c"), &settings, &triggers, plan);
    assert_eq!((result.whole.dropped, result.latency().count()), (0, 2000));
}

#[test]
fn an_operator_with_nowhere_to_go_does_not_block_a_plan() {
    let mut sketch = triangle(Service::Constant);
    let b = sketch.node_id("b");
    if let Role::Operator(first) = &mut sketch.vertices[1].role {
        first.allowed = Some([b].into());
    }
    let instance = with_event(&sketch, 4.0, None, Action::Fail(Element::Node(b)));
    let triggers = Triggers { on_failure: true, ..Triggers::default() };
    let result = simulate_planning(
        &instance,
        &placed(&instance, "b b"),
        &ten_seconds(),
        &triggers,
        |seen| {
            let plan = placed(&seen.instance, "c");
            crate::estimate::Estimate::of(&seen.instance, &plan).ok().map(|_| plan)
        },
    );
    assert_eq!(
        result.reconfigurations[0].moved,
        [(sketch.vertex_id("second"), sketch.node_id("c"))]
    );
}
