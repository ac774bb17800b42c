//! Estimates against what the engine then does, and the guard against limits small enough to meet.

use std::sync::Arc;

use super::*;
use crate::engine::settings::Allowance;
use crate::engine::{Simulation, Triggers, simulate};
use crate::model::samples::{Sketch, placed, random_instance, random_placement};
use crate::model::*;

/// in → a → b → out on `here`, each taking `service` seconds, beside an idle node `there`.
fn chain(rate: f64, service: f64, change: impl Fn(&str, &mut Operator)) -> Sketch {
    let mut sketch = Sketch::new();
    sketch.node("here", 1e12).cores = 2;
    sketch.node("there", 1e12);
    sketch.link("here", "there", 1e9, 0.001);
    sketch.source("in", "here", rate, 100.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    for name in ["a", "b"] {
        let operator = sketch.operator(name, service * 1e12);
        operator.service = Service::Constant;
        change(name, operator);
    }
    sketch.sink("out", "here").streams("in a b out");
    sketch
}

fn surging(sketch: &Sketch, at: f64, lasts: Option<f64>, rate: f64) -> Instance {
    let actions = vec![Action::SetRate(sketch.vertex_id("in"), Rate(rate))];
    let event = Event { name: "surge".into(), at: Seconds(at), lasts: lasts.map(Seconds), actions };
    Instance { timeline: Timeline { events: vec![event], ..Timeline::default() }, ..sketch.build() }
}

fn ten_seconds() -> Settings {
    Settings::new(Seconds(0.0), Seconds(10.0))
}

fn verdict(instance: &Instance, nodes: &str, settings: &Settings) -> Result<Scheduler, String> {
    let workload = Workload::of(instance, &placed(instance, nodes), settings, false);
    workload.scheduler(&instance.application, settings).map_err(|excess| excess.key)
}

fn guarded(
    instance: &Instance,
    settings: Settings,
    stored: f64,
    extra_work: f64,
) -> Option<Excess> {
    let settings = Settings { guard: Some(Allowance { stored, extra_work }), ..settings };
    let simulation = Simulation::new(instance.clone(), &placed(instance, "here here"), &settings);
    let excess = simulation.excess();
    drop(simulation.finish());
    excess.get().cloned()
}

#[test]
fn the_estimated_backlog_is_the_one_that_builds_up() {
    for (max_backlog, lasts) in [(100_000, 4.0), (100_000, 1.0), (500, 4.0)] {
        let instance = surging(&chain(10.0, 1e-3, |_, _| ()), 2.0, Some(lasts), 3000.0);
        let (placement, settings) =
            (placed(&instance, "here here"), Settings { max_backlog, ..ten_seconds() });
        let series = simulate(&instance, &placement, &settings).series;
        let found = series.iter().map(|interval| interval.backlog).max().unwrap() as f64;
        let expected = Workload::of(&instance, &placement, &settings, false).piles[0].messages;
        assert!((expected / found - 1.0).abs() < 0.02, "{expected} against {found}");
    }
}

#[test]
fn a_backlog_is_refused_only_if_it_outgrows_memory() {
    let sketch = chain(10.0, 1e-3, |_, _| ());
    let deep = Settings { max_backlog: 100_000_000, ..ten_seconds() };
    let (lasting, brief) =
        (surging(&sketch, 1.0, None, 1e7), surging(&sketch, 1.0, Some(1.0), 1e7));
    assert_eq!(verdict(&lasting, "here here", &deep), Err("run.max_backlog".into()));
    assert_eq!(verdict(&brief, "here here", &deep), Ok(Scheduler::Fast));
    assert_eq!(verdict(&lasting, "here here", &ten_seconds()), Ok(Scheduler::Fast));
    let raised = Settings { max_messages: 1e11, ..deep.clone() };
    assert_eq!(verdict(&lasting, "here here", &raised), Ok(Scheduler::Fast));
    let planned = Workload::of(&lasting, &placed(&lasting, "here here"), &deep, true);
    assert_eq!(planned.scheduler(&lasting.application, &deep), Ok(Scheduler::Fast));
}

#[test]
fn bursts_multiply_only_where_nothing_slow_breaks_them_up() {
    let multiply =
        |name: &str, o: &mut Operator| o.selectivity = if name == "a" { 1e3 } else { 1e6 };
    let quick = chain(0.2, 1e-11, multiply).build();
    assert_eq!(verdict(&quick, "here here", &ten_seconds()), Ok(Scheduler::Calendar));
    assert_eq!(verdict(&quick, "there here", &ten_seconds()), Ok(Scheduler::Fast));
    let slow = chain(0.2, 1e-3, multiply).build();
    assert_eq!(verdict(&slow, "here here", &ten_seconds()), Ok(Scheduler::Fast));
}

#[test]
fn forks_multiply_a_burst_and_separate_sources_do_not() {
    let mut forked =
        chain(1.0, 1e-9, |name, o| o.selectivity = if name == "b" { 1e6 } else { 1.0 });
    let mut merged = forked.clone();
    for name in (0..100).map(|i| format!("v{i}")) {
        forked.sink(&name, "here").stream("b", &name);
        merged.source(&name, "here", 0.1, 100.0);
        merged.stream(&name, "a");
    }
    let key = "application.operators.b.selectivity";
    assert_eq!(verdict(&forked.build(), "here here", &ten_seconds()), Err(key.into()));
    assert_eq!(verdict(&merged.build(), "here here", &ten_seconds()), Ok(Scheduler::Fast));
}

#[test]
fn windows_count_as_far_as_they_fill() {
    let windowed = |rate| {
        let sketch =
            chain(rate, 1e-9, |name, o| o.window = if name == "a" { 1_000_000 } else { 1 });
        let instance = crate::model::samples::replicated(sketch.build(), |v| {
            if v == sketch.vertex_id("a") { 50 } else { 1 }
        });
        verdict(&instance, &"here ".repeat(51), &ten_seconds())
    };
    assert_eq!(windowed(1e6), Ok(Scheduler::Fast));
    assert_eq!(windowed(1e7), Err("application.operators.a.window".into()));
}

#[test]
fn the_estimated_wait_is_the_one_that_the_run_takes() {
    for (window, max_wait) in [(1, 1e6), (250, 1e6), (1300, 1e6), (40_000, 1e6), (40_000, 30.0)] {
        let instance = chain(100.0, 1e-6, |_, operator| operator.window = window).build();
        let placement = placed(&instance, "here here");
        let settings = Settings { max_wait: Seconds(max_wait), ..ten_seconds() };
        let found = simulate(&instance, &placement, &settings).counts.born as f64 / 100.0 - 10.0;
        let expected = Workload::of(&instance, &placement, &settings, false).wait.0.0;
        assert!((expected - found).abs() < 0.05, "{window}: {expected} against {found}");
    }
}

#[test]
fn traces_and_events_add_up_to_the_messages_that_are_born() {
    let mut sketch = chain(100.0, 1e-6, |_, _| ());
    let steps = [(0.0, 100.0), (3.3, 2000.0), (6.1, 0.0), (8.0, 500.0)];
    let steps = steps.map(|(at, rate)| (Seconds(at), Rate(rate))).into();
    if let Role::Source(source) = &mut sketch.vertices[0].role {
        source.trace = Some(Arc::new(Trace { steps }));
    }
    let instance = surging(&sketch, 5.0, Some(2.0), 40.0);
    let settings = Settings::new(Seconds(2.0), Seconds(10.0));
    let born = simulate(&instance, &placed(&instance, "here here"), &settings).counts.born as f64;
    let (span, load) = LoadPlayer::new(&instance, -2.0).advance(10.0);
    assert!((span * load[0] - born).abs() < 7.0, "{} against {born}", span * load[0]);
}

#[test]
fn the_estimated_stretch_is_the_one_that_the_run_takes() {
    let instance = chain(100.0, 1e-6, |_, operator| operator.selectivity = 0.5).build();
    for (wanted, at) in [(2000, None), (2000, Some(5.0)), (10, Some(5.0)), (100_000, None)] {
        let triggers = Triggers {
            at: Vec::from_iter(at.map(Seconds)),
            min_delivered_per_path: Some(wanted),
            max_stretch: 20.0,
            ..Triggers::default()
        };
        let settings = Settings { triggers: Some(triggers), ..ten_seconds() };
        let found = simulate(&instance, &placed(&instance, "here here"), &settings).whole.end.0;
        let expected = stops::stretched_duration(&instance.application, &settings);
        assert!((expected / found - 1.0).abs() < 0.1, "{expected} against {found}");
    }
}

#[test]
fn the_guard_ends_a_run_that_outgrows_its_memory() {
    // The backlog reaches 8,000, and in the second case does so during the warm-up.
    let surge = surging(&chain(10.0, 1e-3, |_, _| ()), 2.0, Some(4.0), 3000.0);
    assert_eq!(guarded(&surge, ten_seconds(), 8100.0, 1e9), None);
    let excess = guarded(&surge, ten_seconds(), 7000.0, 1e9).unwrap();
    assert!(excess.key == "run.max_backlog" && excess.what.contains("`a`"), "{excess}");
    let early = Settings::new(Seconds(4.0), Seconds(1e6));
    assert!(guarded(&chain(3000.0, 1e-3, |_, _| ()).build(), early, 7000.0, 1e9).is_some());
}

#[test]
fn the_guard_ends_a_wait_that_would_go_on_and_on() {
    let instance = chain(100.0, 1e-6, |_, operator| operator.window = 1_000_000).build();
    let waiting = |seconds| Settings { max_wait: Seconds(seconds), ..ten_seconds() };
    assert_eq!(guarded(&instance, waiting(10.0), 1e9, 1e4), None);
    assert_eq!(guarded(&instance, waiting(4e6), 1e9, 1e4).unwrap().key, "run.max_wait");
}

#[test]
fn a_guard_that_does_not_step_in_changes_no_result() {
    for seed in 0..40 {
        let instance = random_instance(seed, 5, 4);
        let placement = random_placement(&instance, &mut Seed::new(seed).random());
        let settings = Settings { max_backlog: 20, ..Settings::new(Seconds(0.2), Seconds(2.0)) };
        let guard = Some(Allowance { stored: 2000.0, extra_work: 1e9 });
        let found = simulate(&instance, &placement, &Settings { guard, ..settings.clone() });
        assert!(found == simulate(&instance, &placement, &settings), "seed {seed}");
    }
}

#[test]
fn a_program_is_refused_what_would_not_fit() {
    let sketch = chain(100.0, 1e-11, |_, operator| operator.state = Bytes(1e10));
    let [source, a, b] = ["in", "a", "b"].map(|name| sketch.vertex_id(name));
    let (instance, there) = (sketch.build(), sketch.node_id("there"));
    let apply = |nodes, actions: &[Action]| {
        let settings = Settings { max_backlog: 100_000_000, ..ten_seconds() };
        let mut simulation =
            Simulation::new(instance.clone(), &placed(&instance, nodes), &settings);
        simulation.apply(actions).map_err(|error| error.to_string())
    };
    let refused = |nodes, actions: &[Action], words| {
        let error = apply(nodes, actions).unwrap_err();
        assert!(error.contains(words), "{error}");
    };
    let rare = Action::SetRate(source, Rate(0.2));
    let burst = [rare, Action::SetSelectivity(a, 1e3), Action::SetSelectivity(b, 1e6)];
    assert_eq!(apply("here here", &burst[..2]), Ok(()));
    refused("here here", &burst, "in bursts such as that from `b`");
    let flood = [Action::SetRate(source, Rate(1e7)), Action::Move(b, there)];
    assert_eq!(apply("here here", &flood[..1]), Ok(()));
    assert_eq!(apply("here here", &flood[1..]), Ok(()));
    refused("there there", &flood[..1], "in queues such as that for `a`");
    refused("here here", &flood, "while operators such as `b` migrate");
}

#[test]
fn a_source_that_falls_behind_is_counted_as_the_run_goes() {
    let blocking = chain(3000.0, 1e-3, |_, operator| operator.queue = Some(10)).build();
    let flink = Runtime::Flink(Flink::default());
    let buffered = Instance { runtime: flink, ..chain(3000.0, 1e-3, |_, _| ()).build() };
    let deep = Settings { max_backlog: 100_000_000, max_wait: Seconds(0.0), ..ten_seconds() };
    for instance in [blocking, buffered] {
        let workload = Workload::of(&instance, &placed(&instance, "here here"), &deep, false);
        assert!(workload.piles[0].messages < 100.0, "{workload:?}");
        let excess = guarded(&instance, deep.clone(), 10_000.0, 1e10).unwrap();
        assert!(excess.what.contains("at sources such as `in` that fall behind"), "{excess}");
        assert_eq!(guarded(&instance, deep.clone(), 30_000.0, 1e10), None);
    }
}

#[test]
fn the_estimate_follows_bursts_aggregates_and_waits() {
    let mut sketch = chain(1000.0, 1e-6, |_, _| ());
    let stay = Seconds(1e-3);
    let source = sketch.tune_source("in");
    source.arrivals = Arrivals::Poisson;
    source.burst = Some(Burst { rate: Rate(3000.0), mean_gap: stay, mean_length: stay });
    let hundreds = Aggregate::Count { over: 100, every: 100 };
    sketch.tune("a").combining = Some(Combining::Aggregate(hundreds));
    sketch.tune("b").wait = Seconds(0.1);
    // Of 2,000 messages a second come 20 results, of which `b` takes half.
    let instance = sketch.build();
    let workload = Workload::of(&instance, &placed(&instance, "here here"), &ten_seconds(), false);
    let expected = 10.0 * (10.0 + workload.wait.0.0);
    assert!((workload.piles[0].messages / expected - 1.0).abs() < 0.05, "{workload:?}");
}
