//! Each rule's worked case, and what it remembers.

use super::ds2::Ds2;
use super::flink::FlinkAutoscaler;
use super::hpa::Hpa;
use super::rule::ScalingRule;
use super::strain::Strain;
use super::threshold::Threshold;
use crate::engine::{Decision, LoadSpan, ReplicaLoad, Trigger};
use crate::model::samples::{Sketch, placed};
use crate::model::{Instance, Seconds};
use crate::placers::{Autoscaler, Options};

/// Replicas that are all as busy, and that keep up.
fn busy(replicas: usize, busy: f64) -> Strain {
    let rate = 100.0 * replicas as f64 * busy;
    Strain {
        replicas,
        max_replicas: 1000,
        offered: rate,
        taken: rate,
        busy,
        busiest: busy,
        ..Strain::default()
    }
}

fn chain() -> Instance {
    let mut sketch = Sketch::new();
    sketch.node("a", 1.0);
    sketch.source("in", "a", 1.0, 1.0);
    ["A", "B"].into_iter().for_each(|name| sketch.operator(name, 1.0).max_replicas = Some(16));
    sketch.sink("out", "a").streams("in A B out").build()
}

/// After ten seconds in which each named vertex has served and made so many a second, flat out.
fn decision(at: f64, rates: &[(&str, f64, f64)]) -> Decision {
    let (instance, length) = (chain(), Seconds(10.0));
    let mut vertices = vec![ReplicaLoad::default(); instance.application.vertices().len()];
    for &(name, served, made) in rates {
        let (served, made) = (10.0 * served, 10.0 * made);
        vertices[instance.application.find(name).unwrap().index()] =
            ReplicaLoad { uptime: length, begun: served, busy: length, served, made, backlog: 0.0 };
    }
    let (placement, load) = (placed(&instance, "a a"), LoadSpan { length, vertices });
    Decision {
        at: Seconds(at),
        trigger: Trigger::Every,
        instance,
        placement,
        replication: 0,
        number: 0,
        load,
    }
}

const BEHIND: [(&str, f64, f64); 3] =
    [("in", 0.0, 100.0), ("A#1", 50.0, 200.0), ("B#1", 50.0, 50.0)];

#[test]
fn ds2_sizes_all_operators_from_the_offered_rate() {
    let rates = [("in", 0.0, 100.0), ("A#1", 50.0, 400.0), ("B#1", 100.0, 100.0)];
    assert_eq!(Ds2 { utilisation: 1.0 }.counts(&decision(10.0, &rates)), [1, 2, 8, 1]);
    assert_eq!(Ds2 { utilisation: 0.7 }.counts(&decision(10.0, &rates)), [1, 3, 12, 1]);
    assert_eq!(Ds2 { utilisation: 0.1 }.counts(&decision(10.0, &rates)), [1, 16, 16, 1]);
}

#[test]
fn the_flink_autoscaler_adds_room_to_catch_up() {
    let mut rule = FlinkAutoscaler::new(&Options::default());
    let behind = Strain { offered: 1000.0, taken: 800.0, ..busy(4, 1.0) };
    assert_eq!(rule.target_capacity(&behind).round(), 1595.0);
    assert_eq!(rule.wish(0.0, &[behind]), [8]);
    assert_eq!(rule.wish(0.0, &[Strain { lag: 360_000.0, ..behind }]), [9]);
    assert_eq!(rule.wish(0.0, &[busy(4, 0.95)]), [4]);
    // One operator outside the boundary lets the others change too.
    assert_eq!(rule.wish(0.0, &[behind, Strain { position: 1, ..busy(4, 0.95) }]), [8, 7]);
}

#[test]
fn the_flink_autoscaler_shrinks_after_an_hour_and_by_three_fifths_at_most() {
    let mut rule = FlinkAutoscaler::new(&Options::default());
    let wishes = [0.0, 3599.0, 3600.0].map(|now| rule.wish(now, &[busy(10, 0.01)])[0]);
    assert_eq!(wishes, [10, 10, 4]);
}

#[test]
fn the_flink_autoscaler_waits_for_stabilisation_and_a_whole_window() {
    let mut rule = FlinkAutoscaler::new(&Options::default());
    let acts = |&step: &u32| rule.counts(&decision(10.0 * f64::from(step), &BEHIND)) != [1; 4];
    assert_eq!((1..1000).find(acts), Some(120));
    assert!(
        rule.caveat().is_none() && FlinkAutoscaler::new(&Options::default()).caveat().is_some()
    );
}

#[test]
fn hpa_scales_in_proportion_within_its_limits() {
    let at_75 = || Hpa::new(&Options([("utilisation".into(), 0.75.into())].into_iter().collect()));
    assert_eq!(at_75().wish(15.0, &[busy(50, 0.9)]), [60]);
    assert_eq!(at_75().wish(15.0, &[busy(50, 0.82)]), [50]);
    let eager = || Hpa::new(&Options([("utilisation".into(), 0.1.into())].into_iter().collect()));
    assert_eq!([1, 6].map(|replicas| eager().wish(15.0, &[busy(replicas, 1.0)])[0]), [5, 12]);
    let mut rule = at_75();
    let wishes = [(15.0, 0.45), (200.0, 0.15), (310.0, 0.15), (320.0, 0.15)];
    assert_eq!(wishes.map(|(now, share)| rule.wish(now, &[busy(10, share)])[0]), [10, 10, 6, 2]);
}

#[test]
fn the_threshold_rule_goes_one_replica_at_a_time() {
    let cases =
        [busy(4, 0.76), busy(4, 0.75), busy(4, 0.43), busy(4, 0.42), busy(4, 0.0), busy(1, 0.0)];
    assert_eq!(Threshold { above: 0.75, margin: 0.75 }.wish(0.0, &cases), [5, 4, 4, 3, 3, 1]);
}
