//! Deadlines, delivery, throughput, overload and the use of resources.

use super::random::{busy_triggers, random_case, random_plan, random_timeline};
use super::*;
use crate::model::samples::{Sketch, placed};
use crate::model::*;

fn deadline(sketch: &mut Sketch, name: &str, deadline: f64) {
    let position = sketch.vertex_id(name).index();
    if let Role::Sink(sink) = &mut sketch.vertices[position].role {
        sink.deadline = Some(Seconds(deadline));
    }
}

/// M/M/1 with μ = 1000/s.
fn queue(rate: f64) -> Sketch {
    let mut sketch = Sketch::new();
    sketch.node("n", 1000.0);
    sketch.source("in", "n", rate, 1.0);
    sketch.operator("work", 1.0);
    sketch.sink("out", "n").streams("in work out");
    sketch
}

#[test]
fn the_share_on_time_is_that_of_m_m_1() {
    for (rate, limit) in [(500.0, 0.004), (800.0, 0.01), (200.0, 0.001)] {
        let mut sketch = queue(rate);
        deadline(&mut sketch, "out", limit);
        let instance = sketch.build();
        let got =
            simulate(&instance, &placed(&instance, "n"), &settings(2000.0)).whole.deliveries();
        assert_near(got.on_time_ratio().unwrap(), 1.0 - libm::exp(-(1000.0 - rate) * limit), 0.01);
        assert_near(got.throughput(Seconds(2000.0)).unwrap(), rate, 0.01);
        assert_eq!(got.delivery_ratio(), Some(1.0));
    }
}

#[test]
fn a_saturated_queue_delivers_at_its_service_rate_and_is_named() {
    let instance = queue(1500.0).build();
    for max_backlog in [50, 100_000] {
        let settings = Settings { max_backlog, ..settings(100.0) };
        let result = simulate(&instance, &placed(&instance, "n"), &settings);
        let got = result.whole.deliveries();
        assert_near(got.throughput(Seconds(100.0)).unwrap(), 1000.0, 0.02);
        // With room for the backlog, the wait after the end delivers it.
        assert_near(
            got.delivery_ratio().unwrap(),
            if max_backlog == 50 { 2.0 / 3.0 } else { 1.0 },
            0.02,
        );
        let named = "operator work on n gets 1500/s but can serve 1000/s";
        assert_eq!(
            [result.overloads.first, result.overloads.lasting],
            [0, 1].map(|_| Some(named.into()))
        );
    }
}

#[test]
fn an_overload_lasts_from_the_event_that_brings_it_to_the_one_that_ends_it() {
    let mut instance = queue(500.0).build();
    let source = instance.application.find("in").unwrap();
    let surges = [(2.0, 999.0), (5.0, 1001.0)]
        .map(|(at, rate)| event(at, Some(1.0), Action::SetRate(source, Rate(rate))));
    instance.timeline.events = surges.into();
    let found = simulate(&instance, &placed(&instance, "n"), &settings(10.0)).overloads;
    assert_eq!((found.spells, found.lasting), (vec![Seconds(5.0)..Seconds(6.0)], None));
    assert!(found.first.unwrap().starts_with("at 5 s, operator work"));
}

/// Ten messages a second from `a`. `triple` on `b` feeds `all`, and through `half` also `some`.
fn fork() -> Sketch {
    let mut sketch = Sketch::new();
    ["a", "b", "c"].into_iter().for_each(|name| _ = sketch.node(name, 1e6));
    sketch.link("a", "b", 1e9, 0.0).service = Service::Constant;
    sketch.link("b", "c", 1e9, 0.0).service = Service::Constant;
    sketch.source("in", "a", 10.0, 1.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    sketch.operator("triple", 1.0).selectivity = 3.0;
    sketch.operator("half", 1.0).selectivity = 0.5;
    sketch.sink("all", "b").sink("some", "c").streams("in triple all, triple half some");
    deadline(&mut sketch, "all", 1.0);
    sketch
}

#[test]
fn a_missing_message_counts_as_the_deliveries_that_it_would_have_caused() {
    let sketch = fork();
    let failed = |name| Action::Fail(Element::Node(sketch.node_id(name)));
    let choked = Action::SetBandwidth(LinkId::new(0), Bandwidth(1e-3));
    // The source is down, an operator is, only the last branch is, and a link delivers nothing more.
    for (action, lasts, missing) in [
        (failed("a"), Some(2.0), [60.0, 30.0]),
        (failed("b"), Some(2.0), [60.0, 30.0]),
        (failed("c"), Some(2.0), [0.0, 30.0]),
        (choked, None, [180.0, 90.0]),
    ] {
        let mut instance = sketch.build();
        instance.timeline.events = vec![event(4.0, lasts, action.clone())];
        let result = simulate(&instance, &placed(&instance, "b c"), &settings(10.0));
        let [all, some] =
            ["all", "some"].map(|sink| result.whole.deliveries_at(sketch.vertex_id(sink)));
        assert_near(all.missing, missing[0], 1e-9);
        assert_near(some.missing, missing[1], 1e-9);
        // What never arrives is late.
        assert_near(all.on_time_ratio().unwrap(), 1.0 - missing[0] / 300.0, 1e-9);
        assert_eq!(some.on_time_ratio(), None, "{action:?}");
        let during = result.phases[1].deliveries_at(sketch.vertex_id("some"));
        assert_eq!((during.delivery_ratio(), during.arrived), (Some(0.0), 0), "{action:?}");
    }
}

#[test]
fn missing_messages_meet_the_selectivity_of_their_time() {
    let sketch = fork();
    let mut instance = sketch.build();
    instance.timeline.events = vec![
        event(2.0, None, Action::SetSelectivity(sketch.vertex_id("triple"), 1.0)),
        event(4.0, Some(2.0), Action::Fail(Element::Node(sketch.node_id("a")))),
    ];
    let result = simulate(&instance, &placed(&instance, "b c"), &settings(10.0));
    assert_near(result.whole.deliveries_at(sketch.vertex_id("all")).missing, 20.0, 1e-9);
}

#[test]
fn what_was_due_is_what_an_unharmed_run_delivers_and_the_parts_add_up() {
    let (mut due, mut unharmed, mut missing, mut late) = (0.0, 0.0, 0.0, 0.0);
    for seed in 7000..7300 {
        let (mut instance, placement, settings) = random_case(seed);
        let patient =
            Settings { max_backlog: 1 << 20, max_wait: Seconds(1000.0), ..settings.clone() };
        let whole = simulate(&instance, &placement, &patient).whole.deliveries();
        instance.timeline = random_timeline(&instance, &mut Seed::new(seed).random());
        let keeps_load = |event: &Event| {
            !matches!(event.actions[0], Action::SetRate(..) | Action::SetSelectivity(..))
        };
        instance.timeline.events.retain(keeps_load);
        let triggers = Triggers { max_stretch: 1.0, ..busy_triggers(&instance) };
        let plan = |seen: &Decision| Some(random_plan(&instance, seen)).filter(|_| seed % 2 == 0);
        let result = simulate_planning(&instance, &placement, &settings, &triggers, plan);
        let got = result.whole.deliveries();
        let (own, expected) =
            (got.delivered as f64 + got.missing, whole.delivered as f64 + whole.missing);
        assert!(
            (own - expected).abs() <= 30.0 + 0.2 * expected,
            "seed {seed}: {own} for {expected}"
        );
        (due, unharmed, missing) = (due + own, unharmed + expected, missing + got.missing);
        late += got.timed - got.on_time;

        let by_phase = result.phases.iter().map(Span::deliveries).sum();
        let by_interval = result.series.iter().map(|interval| interval.deliveries).sum();
        for sum in [by_interval].into_iter().chain((!result.phases.is_empty()).then_some(by_phase))
        {
            let Deliveries { arrived, delivered, on_time, missing, timed, .. } = sum;
            assert_eq!(
                (arrived, delivered, on_time),
                (got.arrived, got.delivered, got.on_time),
                "seed {seed}"
            );
            assert_near(missing, got.missing, 1e-9);
            assert_near(timed, got.timed, 1e-9);
        }
    }
    assert_near(due, unharmed, 0.005);
    assert!(missing > 0.2 * due && late > 0.1 * due, "{missing} missing and {late} late of {due}");
}

#[test]
fn the_objectives_latency_matches_a_worked_case() {
    // Three paths of 1, 2 and 5 ms, with 10, 30 and 20 messages a second.
    let mut sketch = Sketch::new();
    sketch.node("n", 1000.0).cores = 4;
    for (name, rate, time) in [("a", 10.0, 1.0), ("b", 30.0, 2.0), ("c", 20.0, 5.0)] {
        sketch.source(&format!("in-{name}"), "n", rate, 1.0).arrivals =
            Arrivals::Periodic { jitter: 0.0 };
        sketch.operator(name, time).service = Service::Constant;
    }
    sketch
        .sink("first", "n")
        .sink("second", "n")
        .streams("in-a a first, in-b b first, in-c c second");
    if let Some(Vertex { role: Role::Sink(sink), .. }) = sketch.vertices.last_mut() {
        sink.weight = 0.25;
    }
    let mut instance = sketch.build();
    let result = simulate(&instance, &placed(&instance, "n n n"), &settings(10.0));
    let expected = [1.0 + 2.0 + 1.25, (10.0 + 60.0 + 25.0) / 45.0, (1.75 + 1.25) / 1.25, 2.0];
    for (latency_of, milliseconds) in LatencyOf::ALL.into_iter().zip(expected) {
        instance.objective.latency_of = latency_of;
        assert_near(result.whole.objective_latency(&instance).unwrap().0, milliseconds / 1e3, 1e-6);
    }
}

#[test]
fn resources_account_for_the_runs_energy_cost_and_latency() {
    let mut sketch = Sketch::new();
    let near = sketch.node("near", 1e3);
    (near.idle_power, near.busy_power, near.usd_per_month) = (Watts(2.0), Watts(10.0), 15.0);
    let spare = sketch.node("spare", 1e3);
    (spare.idle_power, spare.busy_power, spare.always_on) = (Watts(1.0), Watts(1.0), true);
    sketch.node("unused", 1e3).usd_per_month = 100.0;
    sketch.node("cloud", 1e3);
    let up = sketch.link("cloud", "near", 1e9, 0.0);
    (up.bandwidth_back, up.usd_per_gb, up.energy) =
        (Some(Bandwidth(8e6)), 0.1, EnergyPerByte(1e-6));
    sketch.source("in", "near", 500.0, 1e3);
    sketch.operator("work", 1.0);
    let mut instance = sketch.sink("out", "cloud").streams("in work out").build();
    instance.timeline.events =
        vec![event(500.0, None, Action::SetLatency(LinkId::new(0), Seconds(0.0)))];
    let result = simulate(&instance, &placed(&instance, "near"), &settings(1000.0));
    let [work, link, node] = ["work", "near → cloud", "near"].map(|name| resource(&result, name));
    // Two M/M/1 queues at half load, since the way back has 8 Mbps.
    for queue in [work, link, node] {
        assert_near(queue.mean_time.unwrap().0, 0.002, 0.02);
        let [busy, present] =
            [0, 1].map(|at| queue.over_time.iter().map(|own| f64::from(own[at])).sum::<f64>());
        assert_near(busy / 100.0, queue.utilisation, 1e-5);
        assert_near(present / 100.0, queue.mean_queue, 1e-5);
    }
    let watts = [work, link, node, resource(&result, "spare")].map(|own| own.joules / 1000.0);
    watts
        .into_iter()
        .zip([4.0, 0.5, 6.0, 1.0])
        .for_each(|(found, expected)| assert_near(found, expected, 0.01));
    assert_near(result.whole.power.0, watts[1..].iter().sum(), 1e-9);
    // 1,296 GB a month, and 43 million messages a day in eight units of the middle size.
    assert_near(link.cost_usd_per_month, 129.6 + 2000.0, 0.001);
    assert_near(result.whole.cost_usd_per_month, link.cost_usd_per_month + 15.0, 1e-9);
    let estimate = crate::estimate::Estimate::of(&instance, &placed(&instance, "near")).unwrap();
    assert_near(estimate.cost_usd_per_month, result.whole.cost_usd_per_month, 0.001);
    assert_near(estimate.power.0, result.whole.power.0, 0.01);
}
