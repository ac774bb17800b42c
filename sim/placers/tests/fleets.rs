//! Ruling out most of a large network at once changes no choice, and proves nothing false.

use super::*;
use crate::estimate::bound::fleet::Fleet;
use crate::estimate::bound::fleet::tests::{drawn_shops, with_devices, without_shops};
use crate::estimate::bound::tests::brute_force;
use crate::estimate::bound::{Goal, Search, lower_bound};
use crate::estimate::{Estimator, Rank};
use crate::model::samples::{random_instance, random_placement, with_goals, with_streams};
use crate::model::{Objective, Seconds, Seed};
use crate::placers::draft::Draft;
use crate::placers::greedy::{Greedy, Horizon};

/// Places with and without pruning, and says how many operators found a node.
fn compare_pruning(mut instance: Instance, seed: u64) -> usize {
    let other = f64::from(seed % 7 < 2);
    instance.objective = Objective { wan: other, downtime: other, ..instance.objective };
    let running = random_placement(&instance, &mut Seed::new(seed).random());
    let current = seed.is_multiple_of(7).then_some(&running);
    let problem = Problem { current, ..Problem::new(&instance, "rtr") };
    let horizon = if seed % 11 < 2 { Horizon::Upstream } else { Horizon::Aggregate };
    let [pruned, full] = [true, false].map(|prunes| {
        let mut greedy = Greedy::new(&problem, Score::new(&problem), horizon);
        greedy.prunes = prunes;
        if seed % 3 == 1 {
            greedy.judge_in_full();
        }
        let (mut draft, mut choices) = (Draft::new(&problem), Vec::new());
        for &operator in instance.application.operators() {
            let within = |node| seed % 17 > 4 || !instance.topology.is_cloud(node);
            let before = draft.evaluations;
            let chosen = greedy.cheapest(&mut draft, operator, within).map(|own| own.node);
            chosen.inspect(|&node| draft.estimator.place(operator, node));
            let is_hub = instance.application.inputs(operator).len() > 30;
            choices.push((chosen, if is_hub { 0 } else { draft.evaluations - before }));
        }
        choices
    });
    assert_eq!(pruned, full, "seed {seed}");
    pruned.iter().filter(|(node, _)| node.is_some()).count()
}

#[test]
fn the_cheapest_node_is_the_same_with_and_without_pruning() {
    let instance = |seed: u64| match seed % 5 {
        0 => with_goals(random_instance(seed, 60, 50), seed),
        1 if seed.is_multiple_of(2) => with_streams(drawn_shops(4 * seed, 40, 1), seed),
        _ => drawn_shops(seed, 40, 1 + seed as usize / 100),
    };
    let placed: usize = (0..150).map(|seed| compare_pruning(instance(seed), seed)).sum();
    assert!(placed > 3000, "{placed}");
}

/// As at an arrival: every operator runs where `rtr` puts it and must stay, but for the last few.
fn at_arrival(mut instance: Instance, new: usize) -> Option<Instance> {
    let running = Rtr::PLAIN.place(&Problem::new(&instance, "rtr")).ok()?.placement;
    let app = &mut instance.application;
    let (shared, own): (Vec<_>, Vec<_>) =
        app.operators().iter().partition(|&&operator| app.name(operator) == "count");
    for operator in own.into_iter().rev().skip(new).chain(shared) {
        app.confine(operator, [running.node(operator)].into());
    }
    Some(instance)
}

#[test]
fn it_is_also_the_same_with_devices_and_at_an_arrival() {
    let instances = (0..24).filter_map(|seed| {
        let instance = without_shops(with_devices(drawn_shops(seed, 44, 1), seed), 4);
        Some((if seed % 4 == 2 { at_arrival(instance, 12)? } else { instance }, seed))
    });
    let placed: usize = instances.map(|(instance, seed)| compare_pruning(instance, seed)).sum();
    assert!(placed > 400, "{placed}");
}

fn best(problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
    let host: Arc<dyn Host> = Arc::new(crate::placers::options::NoHost);
    let short = options(serde_json::json!({ "budget": 20 }));
    (best::ENTRIES[0].build)(&short, &host).unwrap().place(problem)
}

#[test]
fn floors_and_proofs_at_an_arrival_hold_against_brute_force() {
    let (mut checked, mut proven) = (0, 0);
    for seed in 0..32 {
        let shops = drawn_shops(seed, 19, 1);
        let shops = if seed % 5 < 3 { with_devices(shops, seed) } else { shops };
        let Some(instance) = at_arrival(without_shops(shops, 3), 2) else { continue };
        let problem = Problem::new(&instance, "best");
        let (score, optimum) = (Score::new(&problem), std::cell::Cell::new(Rank::LAST));
        let least = brute_force(&instance, &|whole| {
            let rank = score.rank(whole, Seconds(0.0));
            optimum.set(if rank < optimum.get() { rank } else { optimum.get() });
            whole.amounts().latency.0
        });
        let Some(least) = least else { continue };
        let floor = Fleet::of(&instance).unwrap().solve(&Goal::latency()).floor().cost;
        let mut whole = Search::new(&instance, Goal::latency()).unwrap();
        while whole.steps() < 20 && !whole.is_finished() {
            whole.advance();
        }
        for floor in [floor, whole.floor().cost, lower_bound(&instance).unwrap().0] {
            assert!(floor <= least, "seed {seed}: {floor} > {least}");
        }
        let answer = best(&problem).unwrap();
        let rank = score.rank_of(&answer.placement).unwrap();
        assert!(!(answer.proven_optimal && optimum.get().beats(rank, 1e-9)), "seed {seed}");
        (checked, proven) = (checked + 1, proven + usize::from(answer.proven_optimal));
    }
    assert!(checked > 15 && proven > 5, "{checked} checked, {proven} proven");
}

#[test]
fn no_placer_gets_under_the_floor_of_a_fleet_of_devices() {
    let mut checked = 0;
    for seed in 0..12 {
        let instance = with_devices(drawn_shops(seed, 18, 1), seed);
        let Ok(answer) = best(&Problem::new(&instance, "best")) else { continue };
        let latency = Estimator::with(&instance, &answer.placement).amounts().latency.0;
        let floor = Fleet::of(&instance).unwrap().solve(&Goal::latency()).floor().cost;
        assert!(floor <= latency, "seed {seed}: {floor} > {latency}");
        checked += 1;
    }
    assert!(checked > 6, "{checked}");
}
