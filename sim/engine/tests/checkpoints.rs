//! Checkpoints and restarts against closed forms and worked schedules.

use super::*;
use crate::model::*;

/// `in` → `work` → `out`, with `work` on a node of its own that serves 200 messages a second. The
/// store lies beyond a link of 1 MB/s.
fn pipeline(rate: f64) -> Sketch {
    let mut sketch = Sketch::new();
    ["edge", "box", "cloud"].into_iter().for_each(|name| _ = sketch.node(name, 200.0));
    sketch.link("edge", "box", 1e9, 1e-3).service = Service::Constant;
    sketch.link("box", "cloud", 8e6, 0.01).service = Service::Constant;
    sketch.source("in", "edge", rate, 100.0);
    sketch.operator("work", 1.0);
    sketch.sink("out", "edge").streams("in work out");
    sketch
}

fn protected(sketch: &Sketch, every: f64, detect_after: f64) -> Instance {
    let checkpoints = Some(Checkpointing { every: Seconds(every), store: sketch.node_id("cloud") });
    Instance {
        recovery: Recovery { detect_after: Seconds(detect_after), checkpoints },
        ..sketch.build()
    }
}

/// With every operator on `box`, which fails at a time for so long.
fn through_outage(
    mut instance: Instance,
    [at, lasts]: [f64; 2],
    settings: &Settings,
) -> Measurements {
    instance.timeline.events = vec![outage(&instance, "box", at, lasts)];
    simulate(&instance, &placed(&instance, "box box box"), settings)
}

fn regular(mut sketch: Sketch) -> Sketch {
    sketch.tune_source("in").arrivals = Arrivals::Periodic { jitter: 0.0 };
    sketch.tune("work").service = Service::Constant;
    sketch
}

#[test]
fn catching_up_takes_the_backlog_over_the_spare_capacity() {
    let flink = Runtime::Flink(Flink::default());
    for (rate, age, down, runtime) in [
        (100.0, 5.0, 10.0, Runtime::Ideal),
        (160.0, 15.0, 4.0, Runtime::Ideal),
        (50.0, 19.0, 30.0, Runtime::Ideal),
        (160.0, 15.0, 20.0, flink),
    ] {
        let instance = Instance { runtime, ..protected(&pipeline(rate), 20.0, 2.0) };
        let catch_up = |replication| {
            let settings = Settings { replication, ..settings(400.0) };
            let result = through_outage(instance.clone(), [40.0 + age, down], &settings);
            assert_eq!(
                (result.whole.lost, result.whole.deliveries().delivery_ratio()),
                (0, Some(1.0))
            );
            result.marks[0].catch_up.unwrap().0
        };
        let mean = (0..20).map(catch_up).sum::<f64>() / 20.0;
        assert_near(mean, rate * (age + down) / (200.0 - rate), 0.05);
    }
}

#[test]
fn the_slowest_of_several_queues_sets_the_time_to_catch_up() {
    let mut second = regular(pipeline(100.0));
    second.streams.pop();
    second.operator("slow", 1.6).service = Service::Constant;
    second.streams("work slow out");
    let mut link = regular(pipeline(100.0));
    link.links[0].bandwidth = Bandwidth(125.0 * 800.0);
    for sketch in [second, link] {
        let result = through_outage(protected(&sketch, 10.0, 0.0), [25.0, 5.0], &settings(200.0));
        assert_near(result.marks[0].catch_up.unwrap().0, 100.0 * 10.0 / 25.0, 0.01);
    }
}

#[test]
fn a_restart_waits_for_detection_the_download_and_the_restart_time() {
    let mut sketch = regular(pipeline(100.0));
    sketch.tune("work").state = Bytes(2e6);
    let settings = Settings { restart_time: Seconds(3.0), ..settings(100.0) };
    // The node is back before anyone has noticed.
    let result = through_outage(protected(&sketch, 10.0, 4.0), [25.0, 1.0], &settings);
    assert!((499..=501).contains(&(result.counts.replayed - 400)), "{:?}", result.counts);
    // The first message after the failure also waits for the replay of five seconds.
    assert_near(result.latency().max().unwrap().0, 4.0 + 2.01 + 3.0 + 2.5, 0.01);
    assert_near(result.marks[0].catch_up.unwrap().0, 5.0 + 4.0 + 2.01 + 3.0, 0.01);
}

#[test]
fn a_checkpoint_counts_only_once_its_upload_has_ended() {
    let mut sketch = regular(pipeline(100.0));
    sketch.tune("work").state = Bytes(2e6);
    for (at, since) in [(21.5, 10.0), (22.5, 20.0)] {
        let result = through_outage(protected(&sketch, 10.0, 0.0), [at, 1.0], &settings(100.0));
        assert_near(result.counts.replayed as f64, 100.0 * (at - since), 0.01);
    }
}

#[test]
fn uploads_cross_the_network_and_leave_room_for_messages() {
    let mut sketch = regular(pipeline(100.0));
    sketch.tune("work").state = Bytes(4e6);
    sketch.tune_sink("out").node = sketch.node_id("cloud");
    let instance = protected(&sketch, 10.0, 0.0);
    let result = simulate(&instance, &placed(&instance, "box"), &settings(100.0));
    assert_near(result.checkpoint_bytes, 4e7, 1e-9);
    assert_near(result.wan_bytes_per_s(), 4e5 + 1e4, 1e-3);
    // An upload takes four seconds.
    assert!(result.latency().max().unwrap() < Seconds(0.06), "{:?}", result.latency().max());
}

#[test]
fn an_operator_holds_an_input_until_the_barrier_of_the_other_has_come() {
    let mut sketch = regular(pipeline(50.0));
    sketch.links[1].latency = Seconds(0.5);
    sketch.source("far", "cloud", 0.0, 100.0);
    sketch.streams("far work");
    for runtime in
        [Runtime::Ideal, Runtime::Flink(Flink { flush: Seconds(0.0), ..Flink::default() })]
    {
        let instance = Instance { runtime, ..protected(&sketch, 10.0, 0.0) };
        let result = simulate(&instance, &placed(&instance, "box"), &settings(100.0));
        let longest = result.latency().max().unwrap().0;
        assert!((0.48..0.52).contains(&longest), "{longest}");
    }
}

#[test]
fn a_window_gives_its_result_once_and_what_it_held_is_restored() {
    let mut sketch = regular(pipeline(100.0));
    let by_time = Aggregate::Time { over: Seconds(3.0), every: Seconds(3.0) };
    // Of the 40 windows of time, that from 27 to 30 s passes while nothing runs.
    for (windows, results) in
        [(Aggregate::Count { over: 70, every: 70 }, 12_000 / 70), (by_time, 39)]
    {
        sketch.tune("work").combining = Some(Combining::Aggregate(windows));
        let settings = Settings::new(Seconds(0.0), Seconds(120.0));
        let result = through_outage(protected(&sketch, 10.0, 0.0), [25.0, 5.5], &settings);
        // What the window from 24 to 27 s held is replayed into a later one.
        let lacking = u64::from(windows == by_time);
        assert_eq!(result.latency().count(), results - lacking, "{windows:?}");
        assert_eq!(result.whole.deliveries().delivery_ratio(), Some(1.0));
    }
}

#[test]
fn a_fork_and_its_join_give_one_result_for_each_message() {
    let mut sketch = pipeline(40.0);
    sketch.streams.pop();
    sketch.operator("other", 1.0);
    sketch.operator("join", 0.5).combining = Some(Combining::Join(Join::All));
    sketch.streams("work join out, in other join");
    let (instance, settings) = (protected(&sketch, 3.0, 0.5), settings(60.0));
    let calm = simulate(&instance, &placed(&instance, "box box box"), &settings);
    let result = through_outage(instance, [25.0, 5.0], &settings);
    assert!(result.counts.replayed > 50);
    assert_eq!(result.latency().count(), calm.latency().count());
}

#[test]
fn a_replay_drops_what_was_dropped_and_nothing_that_was_delivered() {
    let mut sketch = pipeline(300.0);
    (sketch.tune("work").queue, sketch.tune("work").when_full) = (Some(5), WhenFull::Drop);
    let (instance, settings) =
        (protected(&sketch, 10.0, 0.0), Settings::new(Seconds(0.0), Seconds(60.0)));
    let calm = simulate(&instance, &placed(&instance, "box"), &settings);
    let result = through_outage(instance, [28.0, 0.001], &settings);
    let all = |run: &Measurements| run.latency().count() + run.whole.dropped;
    assert!(result.counts.replayed > 2000 && calm.whole.dropped > 5000);
    assert_eq!(all(&result), all(&calm));
}

#[test]
fn what_was_delivered_before_a_failure_that_never_ends_is_not_missing() {
    let instance = protected(&regular(pipeline(100.0)), 20.0, 1.0);
    let result = through_outage(instance, [75.0, 1e6], &settings(100.0));
    assert_near(result.unfinished as f64, 2500.0, 0.001);
    assert_near(result.whole.deliveries().delivery_ratio().unwrap(), 0.75, 0.001);
    assert_eq!((result.whole.lost, result.marks[0].catch_up), (0, None));
}

#[test]
fn only_the_connected_region_restarts() {
    let mut sketch = regular(pipeline(100.0));
    sketch.source("apart", "edge", 10.0, 100.0);
    sketch.sink("seen", "edge").streams("apart seen");
    let result = through_outage(protected(&sketch, 10.0, 0.0), [25.0, 5.0], &settings(100.0));
    assert!(result.whole.sink_latency(sketch.vertex_id("seen")).max() < Some(Seconds(1e-6)));
    assert_near(result.counts.replayed as f64, 500.0, 0.01);
}

#[test]
fn a_planner_hears_of_a_failure_once_it_is_detected_and_its_move_ends_the_outage() {
    let mut instance = protected(&regular(pipeline(100.0)), 10.0, 2.0);
    instance.timeline.events = vec![outage(&instance, "box", 25.0, 1e6)];
    let triggers = Triggers { on_failure: true, at: vec![Seconds(26.0)], ..Triggers::default() };
    let mut asked = Vec::new();
    let result = simulate_planning(
        &instance,
        &placed(&instance, "box"),
        &settings(100.0),
        &triggers,
        |seen| {
            asked.push(seen.at.0);
            Some(placed(&instance, "edge"))
        },
    );
    assert_eq!(asked, [27.0]);
    assert_eq!(result.whole.deliveries().delivery_ratio(), Some(1.0));
    assert_near(result.marks[0].catch_up.unwrap().0, 7.0, 0.01);
}

#[test]
fn an_operator_without_state_that_is_cut_off_restarts_once() {
    let mut sketch = regular(pipeline(100.0));
    sketch.link("edge", "cloud", 8e6, 0.02);
    let mut instance = protected(&sketch, 10.0, 2.0);
    let links = instance.topology.links().take(2);
    let actions = links.map(|link| Action::Fail(Element::Link(link))).collect();
    instance.timeline.events = vec![Event { actions, ..outage(&instance, "box", 25.0, 1e6) }];
    let triggers = Triggers { on_failure: true, ..Triggers::default() };
    let [first, next] = ["box", "edge"].map(|node| placed(&instance, node));
    let result =
        simulate_planning(&instance, &first, &settings(100.0), &triggers, |_| Some(next.clone()));
    assert_near(result.marks[0].catch_up.unwrap().0, 7.0, 0.01);
}

#[test]
fn a_failure_that_stops_nothing_has_no_time_to_catch_up() {
    let mut instance = protected(&regular(pipeline(100.0)), 10.0, 0.0);
    instance.timeline.events = vec![outage(&instance, "cloud", 25.0, 1.0)];
    let result = simulate(&instance, &placed(&instance, "box"), &settings(100.0));
    assert_eq!(result.marks[0].catch_up, None);
}

#[test]
fn a_snapshot_too_large_for_its_link_leaves_checkpoints_out_and_messages_flowing() {
    let mut sketch = regular(pipeline(10.0));
    sketch.tune("work").state = Bytes(1e9);
    sketch.tune_sink("out").node = sketch.node_id("cloud");
    let instance = protected(&sketch, 10.0, 0.0);
    let result = simulate(&instance, &placed(&instance, "box"), &settings(100.0));
    assert_near(result.checkpoint_bytes, 1e8, 0.02);
    assert!(result.skipped_checkpoints >= Some(0.9));
    // Three chunks of a quarter of a second each are under way.
    assert!(result.latency().max().unwrap() < Seconds(0.8), "{:?}", result.latency().max());
}
