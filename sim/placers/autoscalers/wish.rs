//! Turns the numbers of replicas that an autoscaler wants into a placement.

use std::collections::BTreeMap;

use crate::model::{Bytes, NodeId, Placement, VertexId};
use crate::placers::{Problem, place_around};

/// The placement that comes closest to these `counts`, and why it has others if it does.
pub fn grant(
    problem: &Problem<'_>,
    running: &Placement,
    counts: &[usize],
) -> (Placement, Option<String>) {
    let (app, before) =
        (&problem.instance.application, running.counts(&problem.instance.application));
    let around = |problem: &Problem<'_>, counts: &[usize]| {
        let kept = |operator: VertexId| {
            // A rescaling starts all replicas of its operator anew, so none stays on a failed node.
            let position = app.logical().position(operator);
            let works = problem.instance.topology.node(running.node(operator)).up;
            let stays = running.runs(operator) && (works || counts[position] == before[position]);
            stays.then(|| running.node(operator))
        };
        let plan = place_around(problem, counts, kept);
        obstacle(problem, &plan, kept).map_or(Ok(plan), Err)
    };
    let (mut counts, mut reason) = (counts.to_vec(), None);
    while counts != before {
        // The placer is asked only once there is room.
        match around(&Problem { first_placer: None, ..*problem }, &counts) {
            Ok(plan) => return (around(problem, &counts).unwrap_or(plan), reason),
            Err((position, why)) => {
                reason.get_or_insert(why);
                counts[position] =
                    before[position].clamp(counts[position] - 1, counts[position] + 1);
            }
        }
    }
    (running.clone(), reason)
}

/// The position of an operator that a plan has no place for, and why.
fn obstacle(
    problem: &Problem<'_>,
    plan: &Placement,
    kept: impl Fn(VertexId) -> Option<NodeId>,
) -> Option<(usize, String)> {
    let (instance, mut memory) =
        (problem.instance.scaled_for(plan), BTreeMap::<NodeId, Bytes>::new());
    let app = &instance.application;
    for &operator in app.operators() {
        memory.entry(plan.node(operator)).or_default().0 += app.footprint(operator).0;
    }
    let has_changed = |&&v: &&VertexId| {
        app.logical().siblings(v) != problem.instance.application.logical().siblings(v)
    };
    app.operators().iter().filter(has_changed).find_map(|&replica| {
        let (id, name) = (plan.node(replica), app.name(replica));
        let why = if kept(replica).is_none() && !instance.permits(replica, id) {
            format!("no working node may run replica {name}")
        } else if !instance.topology.node(id).holds(memory[&id]) {
            format!("no node has the memory for replica {name}")
        } else {
            return None;
        };
        Some((app.logical().position(replica), why))
    })
}
