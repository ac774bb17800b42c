//! Holds a program's actions to the limits on a scenario's messages, which keep the time and memory
//! of the rest of the run within reach. What lightens the load is always allowed.

use std::collections::BTreeMap;

use super::Settings;
use super::system::System;
use super::workload::{Excess, Pile, PileKind, Speeds, piles_under};
use crate::model::{Action, Bandwidth, Hop, Link, LinkId, NodeId, VertexId};

pub fn check(system: &System, settings: &Settings, actions: &[Action]) -> Result<(), String> {
    if actions
        .iter()
        .all(|action| matches!(action, Action::Fail(_) | Action::Restore(_) | Action::Scale(..)))
    {
        return Ok(());
    }
    let left = (system.network.recorder.measured.end - system.now).seconds().0;
    let moves_only = actions.iter().all(Action::is_reconfiguration);
    if !moves_only {
        check_messages(system, settings, actions, left)?;
    }
    let limit = settings.allowance().stored;
    let stored = |actions| {
        let [lasting, sudden] = piles(system, settings, actions, left);
        // Moves answer a load that the program did not ask for, and that may soon pass.
        if moves_only { sudden } else { sudden.and(lasting) }
    };
    let new = stored(actions);
    if new.messages <= limit || new.messages <= stored(&[]).messages {
        return Ok(());
    }
    let Excess { what, remedy, .. } = Excess::in_memory(&system.instance.application, new, limit);
    Err(format!("{what}; {remedy}"))
}

fn check_messages(
    system: &System,
    settings: &Settings,
    actions: &[Action],
    left: f64,
) -> Result<(), String> {
    let longest = system.topology().longest_latency().0;
    let messages = |actions: &[Action]| {
        let rates = system.instance.application.rates_under(&system.conditions.load_after(actions));
        let latencies = actions.iter().filter_map(|action| match action {
            Action::SetLatency(_, latency) => Some(latency.0),
            _ => None,
        });
        let longest = latencies.fold(longest, f64::max);
        [rates.at_vertices.0 * left, rates.on_streams.0 * longest.min(left)]
    };
    let limits = [
        (settings.max_messages, "in the rest of the run"),
        (settings.max_in_flight(), "in flight"),
    ];
    for ((old, new), (limit, what)) in messages(&[]).into_iter().zip(messages(actions)).zip(limits)
    {
        if new > limit.max(old) {
            return Err(format!(
                "{new:.1e} messages {what} are more than the limit of {limit:.1e}; ask for less"
            ));
        }
    }
    Ok(())
}

/// What would pile up after the actions: in queues and windows, and in bursts and migrations.
fn piles(system: &System, settings: &Settings, actions: &[Action], left: f64) -> [Pile; 2] {
    let (app, topology) = (&system.instance.application, system.topology());
    let mut changed = BTreeMap::<LinkId, Link>::new();
    for action in actions {
        let (Action::SetBandwidth(id, new) | Action::SetBandwidthBack(id, new)) = *action else {
            continue;
        };
        let link = changed.entry(id).or_insert_with(|| topology.link(id).clone());
        match action {
            Action::SetBandwidth(..) => link.bandwidth = new,
            _ => link.bandwidth_back = Some(new),
        }
    }
    let bandwidth =
        |hop: Hop| changed.get(&hop.link()).unwrap_or(topology.link(hop.link())).bandwidth_of(hop);
    let (mut moving, mut placement) =
        (system.wiring.moving.clone(), system.wiring.placement.clone());
    moving.extend(actions.iter().filter_map(Action::as_move));
    moving.iter().for_each(|(&operator, &node)| placement.set(operator, node));

    let load = system.conditions.load_after(actions);
    let rates = app.rates_under(&load).arriving;
    let held = moving.into_iter().map(|(operator, to)| {
        let pause = pause(system, operator, to, bandwidth).min(left + settings.max_wait.0);
        let room = app.inputs(operator).len() as f64 * settings.max_backlog as f64;
        (operator, room.min(rates[operator.index()] * pause))
    });
    let held: Vec<_> = held.collect();
    let speeds = Speeds::of(app, topology, &placement, bandwidth);
    let [lasting, mut sudden] =
        piles_under(&system.instance, &speeds, settings, (&load, left), &held);
    // A guard counts them as they come, under whatever load there then is.
    for &(operator, messages) in held.iter().filter(|_| settings.guard.is_none()) {
        sudden.add(messages, PileKind::Held, operator);
    }
    [lasting, sudden]
}

/// How long an operator's code and state take to reach a node over idle links.
fn pause(
    system: &System,
    operator: VertexId,
    to: NodeId,
    bandwidth: impl Fn(Hop) -> Bandwidth,
) -> f64 {
    let (topology, mut route) = (system.topology(), Vec::new());
    if !topology.route(system.wiring.placement.node(operator), to, &mut route) {
        return 0.0;
    }
    let size = system.instance.application.footprint(operator);
    let slowest = route.iter().map(|&hop| bandwidth(hop).transfer(size).0).fold(0.0, f64::max);
    slowest + route.iter().map(|hop| topology.link(hop.link()).latency.0).sum::<f64>()
}
