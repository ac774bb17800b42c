//! Ruling out most of a large network at once changes no choice.

use super::*;
use crate::estimate::bound::fleet::tests::drawn_shops;
use crate::model::samples::{random_instance, random_placement, with_goals, with_streams};
use crate::model::{Objective, Seed};
use crate::placers::draft::Draft;
use crate::placers::greedy::{Greedy, Horizon};

#[test]
fn the_cheapest_node_is_the_same_with_and_without_pruning() {
    let mut placed = 0;
    for seed in 0..150 {
        let mut instance = match seed % 5 {
            0 => with_goals(random_instance(seed, 60, 50), seed),
            1 if seed % 2 == 0 => with_streams(drawn_shops(4 * seed, 40, 1), seed),
            _ => drawn_shops(seed, 40, 1 + seed as usize / 100),
        };
        let other = f64::from(seed % 7 < 2);
        instance.objective = Objective { wan: other, downtime: other, ..instance.objective };
        let running = random_placement(&instance, &mut Seed::new(seed).random());
        let current = (seed % 7 == 0).then_some(&running);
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
        placed += pruned.iter().filter(|(node, _)| node.is_some()).count();
    }
    assert!(placed > 3000, "{placed}");
}
