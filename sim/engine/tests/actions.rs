//! What a program may do to a running simulation, and what it is refused.

use super::random::{random_case, random_timeline};
use super::triangle::{ten_seconds, triangle};
use super::*;
use crate::model::samples::placed;
use crate::model::*;

fn without_names(mut result: Measurements) -> Measurements {
    result.marks.iter_mut().for_each(|mark| mark.name.clear());
    result.phases.iter_mut().chain(&mut result.last).for_each(|span| span.name.clear());
    result.whole.name.clear();
    result
}

#[test]
fn a_programs_actions_do_what_the_same_events_do() {
    for seed in 5000..5150 {
        let (instance, placement, settings) = random_case(seed);
        let mut events = random_timeline(&instance, &mut Seed::new(seed).random()).events;
        let operator = instance.application.operators()[0];
        let node = instance.candidates(operator).last().unwrap();
        events[1].actions.push(Action::Move(operator, node));
        events.iter_mut().for_each(|event| event.lasts = None);
        events.sort_by(|a, b| a.at.0.total_cmp(&b.at.0));
        events.dedup_by_key(|event| event.at);

        let mut simulation = Simulation::new(instance.clone(), &placement, &settings);
        for event in &events {
            simulation.step_until(event.at);
            simulation.apply_unchecked(&event.actions);
        }
        let scripted =
            Instance { timeline: Timeline { events, ..Timeline::default() }, ..instance };
        let expected = without_names(simulate(&scripted, &placement, &settings));
        assert!(without_names(simulation.finish()) == expected, "seed {seed}");
    }
}

#[test]
fn moves_that_overlap_are_reconfigurations_of_their_own() {
    let mut sketch = triangle(Service::Constant);
    if let Role::Operator(second) = &mut sketch.vertices[2].role {
        (second.memory, second.state) = (Bytes(0.0), Bytes(0.0));
    }
    let [first, second] = ["first", "second"].map(|name| sketch.vertex_id(name));
    let [b, c] = ["b", "c"].map(|name| sketch.node_id(name));
    let instance = sketch.build();
    let mut simulation =
        Simulation::new(instance.clone(), &placed(&instance, "a c"), &ten_seconds());
    simulation.step_until(Seconds(3.0));
    simulation.apply(&[Action::Move(first, b)]).unwrap();
    simulation.step_until(Seconds(3.25));
    simulation.apply(&[Action::Move(first, b), Action::Move(second, b)]).unwrap();
    simulation.step_until(Seconds(3.375));
    simulation.apply(&[Action::Move(second, c)]).unwrap();
    let result = simulation.finish();
    // 500 kB take half a second, and no bytes take the latency alone.
    let expected = [(3.0, (first, b), 0.52), (3.25, (second, b), 0.03), (3.375, (second, c), 0.03)];
    assert_eq!(result.reconfigurations.len(), 3);
    for (plan, (at, moved, downtime)) in result.reconfigurations.iter().zip(expected) {
        assert_eq!((plan.at.0, &plan.moved[..], plan.trigger), (at, &[moved][..], None));
        assert_near(plan.downtime.0, downtime, 1e-3);
    }
    assert_eq!((result.latency().count(), result.series.len()), (1000, 100));
}

#[test]
fn actions_that_cannot_be_done_say_why_and_change_nothing() {
    let mut sketch = triangle(Service::Constant);
    let [source, first, second] = ["in", "first", "second"].map(|name| sketch.vertex_id(name));
    let [a, b, c] = ["a", "b", "c"].map(|name| sketch.node_id(name));
    sketch.nodes[1].memory = Bytes(6e5);
    if let Role::Operator(second) = &mut sketch.vertices[2].role {
        (second.allowed, second.window) = (Some([a, b].into()), 10);
    }
    let (instance, link, settings) = (sketch.build(), LinkId::new(0), ten_seconds());
    let start = placed(&instance, "a a");
    let mut simulation = Simulation::new(instance.clone(), &start, &settings);
    let slower = Action::SetRate(source, Rate(1.0));
    for (actions, reason) in [
        (vec![Action::Move(source, b)], "cannot move in to b: sources and sinks stay"),
        (vec![Action::Move(second, c)], "it may run only on a, b"),
        (vec![Action::Move(first, b), Action::Move(second, b)], "need 1 MB of its 600 kB"),
        (vec![Action::Move(first, c), Action::Fail(Element::Node(c))], "that node is down"),
        (vec![Action::Move(first, NodeId::new(3))], "action 2 names a vertex, node or link of"),
        (vec![Action::Fail(Element::Link(LinkId::new(3)))], "another instance"),
        (vec![Action::SetRate(first, Rate(1.0))], "only a source has a rate"),
        (vec![Action::SetRate(source, Rate(f64::NAN))], "give 0 to 1e12 a second"),
        (vec![Action::SetSelectivity(source, 1.0)], "only an operator has a selectivity"),
        (vec![Action::SetSelectivity(second, 2e5)], "give 0 to 1e5"),
        (vec![Action::SetRate(source, Rate(1e12))], "4.0e13 messages in the rest of the run"),
        (
            vec![Action::SetRate(source, Rate(1e7)), Action::SetLatency(link, Seconds(5.0))],
            "1.5e8 messages in flight are more than the limit of 2.0e7",
        ),
        (vec![Action::SetLatency(link, Seconds(-1.0))], "give 0 to 4.32e6 s"),
        (vec![Action::SetBandwidth(link, Bandwidth(0.0))], "give 1 to 1e21 bps"),
    ] {
        let error =
            simulation.apply(&[vec![slower.clone()], actions].concat()).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    simulation.apply(&[Action::Move(first, a)]).unwrap();
    simulation.step_until(Seconds(10.0));
    assert!(simulation.apply(&[slower]).unwrap_err().to_string().contains("has ended"));
    assert_eq!(simulation.finish(), simulate(&instance, &start, &settings));

    let mut simulation = Simulation::new(instance, &start, &settings);
    simulation.apply(&[Action::Fail(Element::Node(b))]).unwrap();
    simulation.apply(&[Action::Restore(Element::Node(b)), Action::Move(first, b)]).unwrap();
    let error = simulation.apply(&[Action::Move(first, c)]).unwrap_err().to_string();
    assert!(error.contains("it is on its way to b"), "{error}");
    let marks = Vec::from_iter(simulation.finish().marks.into_iter().map(|mark| mark.name));
    assert_eq!(marks, ["fail b", "restore b"]);
}
