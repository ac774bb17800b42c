use crate::model::samples::Sketch;
use crate::model::*;

#[test]
fn rates_sizes_and_paths_match_a_worked_diamond() {
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6);
    sketch.source("in", "n", 100.0, 1000.0);
    sketch.operator("z", 1.0).selectivity = 0.5;
    sketch.operator("b", 1.0).size_ratio = 0.1;
    sketch.operator("join", 1.0).window = 10;
    sketch.sink("out", "n").streams("in z join out, in b join");
    let app = sketch.build().application;
    let join = app.find("join").unwrap();
    let flow = app.flow(join);
    assert_eq!((flow.rate.0, flow.paths), (150.0, 2.0));
    assert!((flow.size.0 - 400.0).abs() < 1e-9);
    assert!((app.footprint(join).0 - 4000.0).abs() < 1e-9);
    let order: Vec<_> = app.operators().iter().map(|&v| app.name(v)).collect();
    assert_eq!(order, ["b", "z", "join"]);
}

#[test]
fn replicas_share_the_rate_and_the_weight_of_their_operator() {
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6);
    sketch.source("in", "n", 120.0, 1.0);
    sketch.operator("a", 1.0).replicas = 2;
    sketch.operator("b", 1.0).replicas = 4;
    sketch.sink("out", "n").sink("log", "n").streams("in a b out, b log, a log");
    let app = sketch.build().application;
    let flows = |name| {
        let flows = app.replicas(name).map(|v| app.flow(v));
        flows.map(|flow| (flow.rate.0, flow.paths)).collect::<Vec<_>>()
    };
    assert_eq!(app.path_count(), 3.0);
    assert_eq!((flows("a"), flows("b")), (vec![(60.0, 1.5); 2], vec![(30.0, 0.5); 4]));
    assert_eq!((flows("log"), flows("a#1")), (vec![(240.0, 2.0)], vec![]));
    let replica = app.find("b#3").unwrap();
    assert_eq!(app.logical_name(replica), "b");
    assert_eq!(app.stream_flow(app.inputs(replica)[0]).paths, 0.25);
}

fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected, "{found} for {expected}");
}

fn one_node() -> Sketch {
    let mut sketch = Sketch::new();
    sketch.node("n", 1e6);
    sketch.sink("out", "n");
    sketch
}

fn flow(app: &Application, name: &str) -> Flow {
    app.flow(app.find(name).unwrap())
}

fn tumbling(over: f64) -> Option<Combining> {
    Some(Combining::Aggregate(Aggregate::Time { over: Seconds(over), every: Seconds(over) }))
}

#[test]
fn bursts_count_in_the_mean_rate_and_scale_with_it() {
    let mut sketch = one_node();
    let burst = Burst { rate: Rate(120.0), mean_gap: Seconds(8.0), mean_length: Seconds(2.0) };
    sketch.source("in", "n", 20.0, 1.0).burst = Some(burst);
    let app = sketch.streams("in out").build().application;
    let source = app.find("in").unwrap();
    assert_eq!((flow(&app, "out").rate.0, app.load(source)), (40.0, 20.0));
    for doubled in [app.with_rates_times(2.0), app.with_load(|_| Some(80.0))] {
        let burst = doubled.source(source).unwrap().burst.unwrap();
        assert_eq!((doubled.load(source), burst.rate.0), (40.0, 240.0));
    }
}

#[test]
fn keyed_streams_carry_the_shares_of_their_keys() {
    let (mut sketch, keys) = (one_node(), KeySpace::new(1000, 1.0));
    sketch.source("in", "n", 100.0, 1.0).keys = Some(keys.clone());
    for (name, replicas) in [("a", 4), ("b", 2)] {
        let operator = sketch.operator(name, 1.0);
        (operator.replicas, operator.partition) = (replicas, Partition::Key);
    }
    sketch.stream("in", "a").probability = 0.5;
    let app = sketch.streams("a b out").build().application;
    for (number, replica) in app.replicas("a").enumerate() {
        let own = (0..1000).filter(|&key| KeyGroups::new(4, 4).replica_of_key(key) == number);
        let share: f64 = own.map(|key| keys.share_below(key + 1) - keys.share_below(key)).sum();
        assert_close(app.flow(replica).rate.0, 50.0 * share, 1e-12);
        assert_close(app.flow(replica).paths, share, 1e-12);
        let onward = app.outputs(replica).iter().map(|&s| app.stream(s).probability);
        assert_eq!(Vec::from_iter(onward), if number < 2 { [1.0, 0.0] } else { [0.0, 1.0] });
    }
    assert_eq!(app.path_count(), 1.0);
}

#[test]
fn a_keyed_aggregate_gives_a_result_for_each_key_in_a_window() {
    let (mut sketch, keys) = (one_node(), KeySpace::new(20_000, 1.0));
    sketch.source("in", "n", 500.0, 1.0).keys = Some(keys.clone());
    let count = sketch.operator("count", 1.0);
    (count.replicas, count.partition, count.combining) = (3, Partition::Key, tumbling(2.0));
    let app = sketch.streams("in count out").build().application;
    let results = |rate: f64| {
        let shares = (0..20_000).map(|key| keys.share_below(key + 1) - keys.share_below(key));
        shares.map(|share| -libm::expm1(-2.0 * rate * share) / 2.0).sum::<f64>()
    };
    assert_close(flow(&app, "out").rate.0, results(500.0), 1e-3);
    let under = |rate| app.rates_under(&[0.0, rate, 1.0, 1.0, 1.0]);
    assert_close(under(9000.0).arriving[0], results(9000.0), 1e-3);
    assert_eq!(under(0.0).gains[2], 1.0);
}

#[test]
fn windows_behind_regular_arrivals_are_never_empty() {
    let mut sketch = one_node();
    sketch.source("in", "n", 1.0, 1.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
    sketch.operator("a", 0.0).combining = tumbling(1.0);
    sketch.operator("b", 0.0).combining = tumbling(1.0);
    sketch.operator("c", 0.0).combining =
        Some(Combining::Aggregate(Aggregate::Count { over: 10, every: 4 }));
    let app = sketch.streams("in a b c out").build().application;
    assert_close(flow(&app, "out").rate.0, 0.25, 1e-12);
}

#[test]
fn a_join_pairs_its_inputs_and_adds_their_sizes() {
    let joined = |join, streams| {
        let mut sketch = one_node();
        sketch.source("x", "n", 10.0, 100.0);
        sketch.source("y", "n", 10.0, 300.0);
        sketch.operator("half", 1.0).selectivity = 0.5;
        sketch.operator("join", 1.0).combining = Some(Combining::Join(join));
        sketch.stream("join", "out").size = StreamSize::Ratio(0.5);
        let out = flow(&sketch.sink("log", "n").streams(streams).build().application, "out");
        (out.rate.0, out.size.0)
    };
    let within = Join::Within(Seconds(0.1));
    assert_eq!(joined(Join::All, "x join, y half join"), (5.0, 200.0));
    // With equal rates, 1 / (1 + 2λw) of the parts find no partner.
    assert_close(joined(within, "x join, y join, y half log").0, 20.0 / 3.0, 1e-12);
    // Copies of one message come together.
    assert_close(joined(within, "x join, x half join, y log").0, 5.0, 1e-12);
}

#[test]
fn sizes_follow_the_mix_of_inputs() {
    let mut sketch = one_node();
    sketch.source("early", "n", 1.0, 1000.0);
    sketch.source("late", "n", 0.0, 5000.0);
    sketch.operator("a", 1.0);
    let app = sketch.streams("early a out, late a").build().application;
    let size = |early, late| app.sizes_under(&app.rates_under(&[0.0, early, late, 1.0]).carried)[1];
    assert_eq!([size(1.0, 0.0), size(1.0, 3.0), size(0.0, 0.0)], [1e3, 4e3, 1e3].map(Bytes));
    let later = app.with_load(|v| (app.name(v) == "late").then_some(3.0));
    assert_eq!(flow(&later, "out").size, Bytes(4000.0));
}
