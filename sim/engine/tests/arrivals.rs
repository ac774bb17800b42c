//! Applications that come and go, against worked cases and under both schedulers.

use rand::RngExt;

use super::random::{
    busy_triggers, random_case, random_streaming_case, random_timeline, with_devices, with_tenants,
};
use super::*;
use crate::model::samples::random_placement;
use crate::model::*;

/// Tenants `a`, `b`… of 10 messages a second, each with an operator that fills the `box`.
fn tenants(stays: &[(f64, f64)], has_cloud: bool) -> Instance {
    let mut sketch = Sketch::new();
    sketch.node("hub", 1.0).operators = false;
    let node = sketch.node("box", 1e6);
    (node.memory, node.idle_power, node.busy_power) = (Bytes(1e9), Watts(10.0), Watts(10.0));
    sketch.link("hub", "box", 1e15, 0.0);
    if has_cloud {
        sketch.node("cloud", 1e6);
        sketch.link("hub", "cloud", 1e15, 0.05);
    }
    let mut tenancies = Vec::new();
    for (name, &(from, until)) in ["a", "b", "c"].into_iter().zip(stays) {
        sketch.source(name, "hub", 10.0, 1.0).arrivals = Arrivals::Periodic { jitter: 0.0 };
        let operator = sketch.operator(&format!("f{name}"), 1e3);
        (operator.memory, operator.service) = (Bytes(6e8), Service::Constant);
        sketch.sink(&format!("o{name}"), "hub").streams(&format!("{name} f{name} o{name}"));
        let source = sketch.vertex_id(name);
        tenancies.push(Tenancy { source, from: Seconds(from), until: Seconds(until) });
    }
    let mut instance = sketch.build();
    instance.timeline.tenancies = tenancies;
    instance.leave_out_latecomers();
    instance
}

fn hundred_seconds(instance: &Instance) -> Measurements {
    agreed(0, &settings(100.0), |settings| simulate(instance, &placed(instance, "box"), settings))
}

fn deliveries(result: &Measurements) -> Vec<(u64, u64)> {
    let each = result.whole.paths.iter().map(|path| &path.latency);
    each.map(|all| (all.count(), (all.mean().unwrap_or_default().0 * 1e3).round() as u64)).collect()
}

#[test]
fn a_newcomer_gets_the_room_of_one_that_has_left_and_else_goes_round_it() {
    let result = hundred_seconds(&tenants(&[(0.0, 20.0), (20.0, 50.0), (40.0, 70.0)], true));
    assert_eq!(deliveries(&result), [(200, 1), (300, 1), (300, 101)]);
    let marks = result.marks.iter().map(|mark| format!("{} {}", mark.at, mark.name));
    let expected =
        ["20 s a leaves", "20 s b arrives", "40 s c arrives", "50 s b leaves", "70 s c leaves"];
    assert_eq!(Vec::from_iter(marks), expected);
    // The box is on for half of the run, and 80 of its 100 seconds have an operator.
    assert_near(result.whole.power.0, 5.0, 1e-9);
    assert_near(result.mean_replicas, 0.8, 1e-9);
    assert_eq!((result.rejected, result.whole.deliveries().delivery_ratio()), (0, Some(1.0)));
}

#[test]
fn one_that_fits_nowhere_is_rejected_and_owes_what_it_would_have_sent() {
    let result = hundred_seconds(&tenants(&[(0.0, 50.0), (20.0, 60.0), (55.0, 65.0)], false));
    assert_eq!((result.rejected, deliveries(&result)), (1, vec![(500, 1), (0, 0), (100, 1)]));
    assert_near(result.whole.deliveries().delivery_ratio().unwrap(), 0.6, 1e-9);
    assert_eq!(result.marks[0].reason.as_deref(), Some("no node can take operator fb"));
}

#[test]
fn what_is_under_way_at_a_departure_is_still_delivered() {
    let mut instance = tenants(&[(10.0, 20.0)], true);
    instance.topology = instance
        .topology
        .changed(|nodes, links| {
            nodes[1].operators = false;
            links[1].latency = Seconds(3.0);
        })
        .into();
    assert_eq!(deliveries(&hundred_seconds(&instance)), [(100, 6001)]);
}

#[test]
fn a_program_admits_or_rejects_each_arrival() {
    let instance = tenants(&[(0.0, 90.0), (20.0, 50.0), (20.0, 70.0)], true);
    let [node, cloud] = ["box", "cloud"].map(|name| instance.topology.find(name).unwrap());
    let [fa, fb] = ["fa", "fb"].map(|name| instance.application.find(name).unwrap());
    let mut simulation =
        Simulation::new(instance.clone(), &placed(&instance, "box"), &settings(100.0));
    let refusal =
        |simulation: &mut Simulation, action| simulation.apply(&[action]).unwrap_err().to_string();
    assert!(
        refusal(&mut simulation, Action::Admit(vec![(fb, cloud)])).contains("none is arriving")
    );
    assert!(refusal(&mut simulation, Action::Move(fb, cloud)).contains("no live source feeds it"));
    let decision = simulation.next_decision().unwrap();
    assert_eq!((decision.at.0, decision.trigger), (20.0, Trigger::Arrival));
    assert_eq!(decision.instance.application.operators(), [fa, fb]);
    assert!(decision.instance.candidates(fa).eq([node]) && !decision.placement.runs(fb));
    assert!(refusal(&mut simulation, Action::Admit(vec![(fb, node)])).contains("of memory"));
    assert!(refusal(&mut simulation, Action::Admit(vec![])).contains("1 new operator: fb"));
    simulation.apply(&decision.moves_to(&placed(&decision.instance, "box cloud"))).unwrap();
    assert_eq!(simulation.observe().operators.len(), 2);
    assert_eq!(simulation.next_decision().unwrap().at.0, 20.0);
    let result = simulation.finish();
    assert_eq!((result.rejected, deliveries(&result)), (1, vec![(900, 1), (300, 101), (0, 0)]));
}

#[test]
fn an_overload_or_a_failure_elsewhere_turns_nobody_away() {
    let steady = tenants(&[(0.0, 90.0), (20.0, 50.0)], true);
    let surge = Action::SetRate(steady.application.find("a").unwrap(), Rate(2000.0));
    for trouble in [event(10.0, Some(20.0), surge), outage(&steady, "box", 10.0, 20.0)] {
        let mut instance = steady.clone();
        instance.timeline.events = vec![trouble];
        let result = hundred_seconds(&instance);
        assert_eq!((result.rejected, deliveries(&result)[1]), (0, (300, 101)));
    }
}

#[test]
fn nor_does_a_link_that_cuts_another_tenant_off_from_its_operator() {
    let mut instance = tenants(&[(0.0, 90.0), (20.0, 50.0)], true);
    instance.timeline.events =
        vec![event(10.0, Some(20.0), Action::Fail(Element::Link(LinkId::new(0))))];
    let result = hundred_seconds(&instance);
    assert_eq!((result.rejected, deliveries(&result)[1]), (0, (300, 101)));
}

#[test]
fn a_newcomer_comes_last_in_the_order_of_deployment() {
    let instance = tenants(&[(20.0, 90.0), (0.0, 50.0)], true);
    let mut simulation =
        Simulation::new(instance.clone(), &placed(&instance, "box"), &settings(100.0));
    let app = simulation.next_decision().unwrap().instance.application;
    assert!(app.operators().iter().map(|&operator| app.name(operator)).eq(["fb", "fa"]));
}

#[test]
fn the_schedulers_agree_as_applications_come_and_go_and_pauses_change_nothing() {
    let (mut arrivals, mut rejected) = (0, 0);
    for seed in 0..400 {
        let (mut instance, _, mut settings) =
            if seed % 2 == 0 { random_streaming_case(seed) } else { random_case(seed) };
        if seed % 5 == 0 {
            instance = with_devices(instance, seed);
        }
        let (random, fails) = (&mut Seed::new(seed).random(), seed % 7 < 2);
        if fails {
            instance.timeline = random_timeline(&instance, random);
        }
        let instance = with_tenants(instance, seed);
        let placement = random_placement(&instance, random);
        settings.triggers = (seed % 3 == 0).then(|| busy_triggers(&instance));
        let result = agreed(seed, &settings, |settings| {
            let mut simulation = Simulation::new(instance.clone(), &placement, settings);
            let random = &mut Seed::new(seed).random();
            while let Some(decision) = (seed % 3 < 2).then(|| simulation.next_decision()).flatten()
            {
                if random.random_bool(0.8) {
                    let plan =
                        random_placement(&instance.scaled_for(&everyone_of(&decision)), random);
                    simulation.apply_unchecked(&decision.moves_to(&plan));
                }
            }
            while settings.scheduler == Scheduler::Fast
                && simulation.step_until(simulation.now() + Seconds(0.05))
            {}
            simulation.finish()
        });
        assert!(fails || result.counts.lost == 0, "seed {seed}: {:?}", result.counts);
        arrivals += result.marks.iter().filter(|mark| mark.kind == MarkKind::Arrival).count();
        rejected += result.rejected;
    }
    assert!(arrivals > 200 && rejected > 50, "{arrivals} arrivals, {rejected} rejected");
}

/// Any placement of all that a decision is about.
fn everyone_of(decision: &Decision) -> Placement {
    Placement::new(&decision.instance.application, |_| NodeId::new(0))
}
