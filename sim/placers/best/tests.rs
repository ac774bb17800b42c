use rand::RngExt;

use super::*;
use crate::estimate::bound::fleet::tests::{drawn_shops, shops};
use crate::estimate::bound::lower_bound;
use crate::estimate::bound::tests::{
    brute_force, gathering, small_instance, small_instance_with_goals,
};
use crate::estimate::{Estimate, Estimator};
use crate::model::samples::{Sketch, placed, random_instance, random_placement};
use crate::model::{
    Flink, Instance, Pricing, Role, Routing, Runtime, Seconds, Seed, Sink, Source, Vertex,
};
use crate::placers::{Cloud, Lb, Rtr};

const LATENCY: Objective = Objective {
    latency: 1.0,
    latency_of: crate::model::LatencyOf::Paths,
    wan: 0.0,
    cost: 0.0,
    downtime: 0.0,
    energy: 0.0,
};

const OBJECTIVES: [Objective; 5] = [
    LATENCY,
    Objective { latency: 0.4, wan: 0.2, cost: 0.2, downtime: 0.2, ..LATENCY },
    Objective { latency: 0.0, wan: 1.0, ..LATENCY },
    Objective { energy: 2.0, ..LATENCY },
    Objective { downtime: 0.3, ..LATENCY },
];

#[test]
fn one_operator_is_proven_optimal_without_local_search() {
    let mut sketch = gathering(1, 250, 250);
    sketch.nodes.last_mut().unwrap().operators = false;
    let instance = sketch.build();
    let answer = Best::default().place(&Problem::new(&instance, "best")).unwrap();
    let least = brute_force(&instance, &|all| all.totals().latency.0).unwrap();
    let reached = Estimate::of(&instance, &answer.placement).unwrap().aggregate_latency.0;
    assert!(answer.proven_optimal && reached <= least * (1.0 + 1e-9));
    assert!(answer.evaluations < 2 * 250, "{}", answer.evaluations);
}

#[test]
fn many_sources_do_not_stand_in_the_way_of_a_proof() {
    let instance = gathering(4, 50, 2000).build();
    let answer = Best::default().place(&Problem::new(&instance, "best")).unwrap();
    assert!(answer.proven_optimal && answer.evaluations < 1000, "{}", answer.evaluations);
}

#[test]
fn it_reaches_and_proves_the_optimum_of_brute_force_as_placer_and_planner() {
    let mut feasible = 0;
    for seed in 0..800 {
        let objective = OBJECTIVES[seed as usize % 5];
        let pricing = if seed % 7 < 3 { Pricing::aws() } else { Pricing::azure() };
        let instance = Instance { objective, pricing, ..small_instance(seed) };
        let running = random_placement(&mended_twin(&instance), &mut instance.seed.random());
        let current = (seed % 3 > 0).then_some(&running);
        let problem = Problem { current, ..Problem::new(&instance, "best") };
        let score = Score::new(&problem);
        let optimum = brute_force(&instance, &|all| score.cost(&all.totals(), score.downtime(all)));
        let answer = Best::default().place(&problem);
        let Some(optimum) = optimum else {
            let reason = answer.unwrap_err().to_string();
            assert!(reason.starts_with("no placement is feasible; for"), "seed {seed}: {reason}");
            continue;
        };
        let answer = answer.unwrap();
        let cost = score.of(&answer.placement).unwrap();
        assert!(cost <= optimum * (1.0 + 1e-8) + 1e-12, "seed {seed}: {cost} > {optimum}");
        assert!(answer.proven_optimal, "seed {seed}");
        if let Some(floor) = answer.lower_bound {
            let least = brute_force(&instance, &|all| all.totals().latency.0).unwrap();
            assert!(floor.0 <= least && floor.0 >= least * (1.0 - 1e-8), "seed {seed}");
        }
        assert!(answer.lower_bound.is_some() || objective != LATENCY, "seed {seed}");
        feasible += 1;
    }
    assert!(feasible > 300, "only {feasible} were feasible");
}

#[test]
fn with_deadlines_weights_and_prices_it_reaches_and_proves_the_rank_of_brute_force() {
    let (mut feasible, mut binding) = (0, 0);
    for seed in 0..1500 {
        let money = Objective { latency: 0.0, cost: 1.0, ..LATENCY };
        let objective =
            *OBJECTIVES.get(seed as usize % 7).unwrap_or(&[LATENCY, money][seed as usize % 7 / 6]);
        let instance = small_instance_with_goals(seed, objective);
        let running = random_placement(&mended_twin(&instance), &mut instance.seed.random());
        let current = (seed % 3 == 0).then_some(&running);
        let problem = Problem { current, ..Problem::new(&instance, "best") };
        let score = Score::new(&problem);
        let ranks = std::cell::RefCell::new(Vec::new());
        let quickest = brute_force(&instance, &|all| {
            ranks.borrow_mut().push(score.rank(all, score.downtime(all)));
            all.amounts().latency.0
        });
        let (answer, ranks) = (Best::default().place(&problem), ranks.into_inner());
        assert_eq!(answer.is_ok(), quickest.is_some(), "seed {seed}");
        let Some((answer, quickest)) = answer.ok().zip(quickest) else { continue };
        let optimum = *ranks.iter().min_by(|a, b| a.partial_cmp(b).unwrap()).unwrap();
        let rank = score.rank_of(&answer.placement).unwrap();
        assert_eq!(rank.missed, optimum.missed, "seed {seed}");
        assert!(
            rank.cost <= optimum.cost * (1.0 + 1e-8) + 1e-9,
            "seed {seed}: {rank:?} > {optimum:?}"
        );
        assert!(answer.proven_optimal, "seed {seed}");
        assert!(answer.lower_bound.is_none_or(|floor| floor.0 <= quickest + 1e-15), "seed {seed}");
        feasible += 1;
        binding += usize::from(ranks.iter().any(|other| other.cost < 0.999 * optimum.cost));
    }
    assert!(feasible > 400 && binding > 30, "{feasible} feasible, {binding} bound by a deadline");
}

#[test]
fn where_a_detour_beats_a_route_it_still_proves_the_rank_of_brute_force() {
    let (mut feasible, mut beaten) = (0, 0);
    for seed in 0..300 {
        let mut instance = small_instance_with_goals(seed, OBJECTIVES[seed as usize / 2 % 3]);
        let r = &mut instance.seed.named("slow links").random();
        let quickest = instance.topology.changed(|_, links| {
            links.iter_mut().filter(|_| r.random_bool(0.3)).for_each(|l| l.latency = Seconds(0.2));
        });
        instance.topology = quickest.clone().routed_by(Routing::FewestHops).into();
        let problem = Problem::new(&instance, "best");
        let score = Score::new(&problem);
        let ranks = std::cell::RefCell::new(Vec::new());
        let least = brute_force(&instance, &|all| {
            ranks.borrow_mut().push(score.rank(all, score.downtime(all)));
            all.amounts().latency.0
        });
        let Some(least) = least else { continue };
        let answer = Best::default().place(&problem).unwrap();
        let optimum = ranks.take().into_iter().min_by(|a, b| a.partial_cmp(b).unwrap()).unwrap();
        let rank = score.rank_of(&answer.placement).unwrap();
        assert!(answer.proven_optimal && rank.missed == optimum.missed, "seed {seed}");
        assert!(rank.cost <= optimum.cost * (1.0 + 1e-8) + 1e-9, "seed {seed}");
        assert!(lower_bound(&instance).unwrap().0 <= least + 1e-15, "seed {seed}");
        let differs = |a, b| quickest.latency(a, b) < instance.topology.latency(a, b);
        beaten += usize::from(quickest.nodes().any(|a| quickest.nodes().any(|b| differs(a, b))));
        feasible += 1;
    }
    assert!(feasible > 100 && beaten > 20, "{feasible} feasible, {beaten} with a detour");
}

#[test]
fn a_deadline_that_only_a_detour_meets_is_not_given_up_before_the_operator_is_placed() {
    let mut sketch = Sketch::new();
    for name in ["a", "b", "c"] {
        sketch.node(name, 1e9);
    }
    for (from, to, latency) in [("a", "b", 0.04), ("b", "c", 0.04), ("a", "c", 0.13)] {
        sketch.link(from, to, 1e9, latency);
    }
    sketch.source("in", "a", 1.0, 1.0);
    sketch.operator("work", 1.0);
    sketch.sink("out", "c").streams("in work out");
    sketch.tune_sink("out").deadline = Some(Seconds(0.1));
    let mut instance = sketch.build();
    instance.topology = (*instance.topology).clone().routed_by(Routing::FewestHops).into();
    let missed = |node| Estimator::with(&instance, &placed(&instance, node)).deadlines_missed();
    assert_eq!(["a", "b", "c"].map(missed), [1, 0, 1]);
    assert_eq!(Estimator::new(&instance).deadlines_missed(), 0);
}

#[test]
fn ties_go_to_the_lowest_latency_that_brute_force_finds() {
    let none = Objective { latency: 0.0, ..LATENCY };
    // A first placement has no downtime, so that objective is flat.
    let objectives = [Objective { downtime: 1.0, ..none }, Objective { wan: 1.0, ..none }];
    let mut feasible = 0;
    for seed in 0..120 {
        let objective = objectives[seed as usize % 2];
        let instance = Instance { objective, ..small_instance(seed) };
        let wan = |bytes_per_s: f64| objective.wan * bytes_per_s;
        let Some(least) = brute_force(&instance, &|all| wan(all.totals().wan_bytes_per_s)) else {
            continue;
        };
        let quickest = brute_force(&instance, &|all| match wan(all.totals().wan_bytes_per_s)
            <= least + 1e-6
        {
            true => all.totals().latency.0,
            false => f64::MAX,
        });
        let answer = Best::default().place(&Problem::new(&instance, "best")).unwrap();
        let estimate = Estimate::of(&instance, &answer.placement).unwrap();
        assert!(
            answer.proven_optimal && wan(estimate.wan_bytes_per_s) <= least + 1e-6,
            "seed {seed}"
        );
        assert!(estimate.aggregate_latency.0 <= quickest.unwrap() * 1.001, "seed {seed}");
        feasible += 1;
    }
    assert!(feasible > 60, "only {feasible} were feasible");
}

/// The instance before its nodes failed, so that a running placement may stand on a failed one.
fn mended_twin(instance: &Instance) -> Instance {
    let mended = instance.topology.changed(|nodes, _| nodes.iter_mut().for_each(|n| n.up = true));
    Instance { topology: Arc::new(mended), ..instance.clone() }
}

#[test]
fn on_any_budget_it_repeats_itself_and_is_no_worse_than_the_others_or_than_staying() {
    let mut compared = 0;
    for seed in 0..60 {
        let objective = OBJECTIVES[seed as usize % 5];
        let instance = Instance { objective, ..random_instance(seed, 9, 10) };
        let first = |placer: &dyn Placer, name| placer.place(&Problem::new(&instance, name)).ok();
        let others = [
            first(&Cloud, "cloud"),
            first(&Lb::Weakest, "lb"),
            first(&Rtr::PLAIN, "rtr"),
            first(&Rtr::REGION_PATTERNS, "rtr+rp"),
        ];
        let others: Vec<_> = others.into_iter().flatten().map(|other| other.placement).collect();
        let current = others.last().filter(|_| seed % 2 == 0);
        let budget = Some([1, 30, 300][seed as usize % 3]);
        let problem = Problem { current, budget, ..Problem::new(&instance, "best") };
        let score = Score::new(&problem);
        for other in others.iter().filter_map(|other| score.of(other)).reduce(f64::min).iter() {
            let [answer, again] = [(); 2].map(|()| Best::default().place(&problem).unwrap());
            assert!(score.of(&answer.placement).unwrap() <= other * (1.0 + 1e-11), "seed {seed}");
            assert!(answer.progress.is_sorted_by(|a, b| a.0 <= b.0 && a.1 >= b.1), "seed {seed}");
            assert_eq!((answer.placement, answer.progress), (again.placement, again.progress));
            compared += 1;
        }
    }
    assert!(compared > 30, "only {compared} were feasible");
}

#[test]
fn a_descent_moves_a_pipeline_that_no_single_move_would() {
    let mut sketch = Sketch::new();
    sketch.node("edge", 1e6);
    sketch.node("cloud", 1e7);
    sketch.link("edge", "cloud", 1e8, 0.05);
    sketch.source("in", "edge", 10.0, 100.0);
    for name in ["a", "b", "c"] {
        sketch.operator(name, 1000.0);
    }
    let instance = sketch.sink("out", "edge").streams("in a b c out").build();
    let (problem, groups) = (Problem::new(&instance, "best"), NodeGroups::new(&instance));
    let (score, start) = (Score::new(&problem), placed(&instance, "cloud cloud cloud"));
    for single in ["edge cloud cloud", "cloud edge cloud", "cloud cloud edge"] {
        assert!(score.of(&placed(&instance, single)) > score.of(&start));
    }
    let mut descent = Descent::new(&problem, score, &groups);
    descent.start_from(&start);
    while descent.advance() {}
    assert_eq!(descent.placement(), Some(placed(&instance, "edge edge edge")));
}

/// Too large for brute force, and with sites, so that classes of nodes  matter.
fn sites_instance(seed: u64) -> Instance {
    let (app, mut sketch) = (random_instance(seed, 10, 6).application, Sketch::new());
    let random = &mut Seed::new(seed).random();
    for site in ["north", "south", "cloud"] {
        sketch.site(site, 6, if site == "cloud" { 2e7 } else { 1e6 }, 2e7, 0.0);
    }
    sketch.links.iter_mut().for_each(|l| l.latency = Seconds(random.random_range(0.0..1e-3)));
    sketch.link("north", "south", 1e8, 0.01);
    sketch.link("north", "cloud", 1e8, 0.02);
    let mut node = || sketch.sites[random.random_range(0..2)].nodes[random.random_range(0..6)];
    let vertices = app.vertices().map(|vertex| {
        let mut role = app.role(vertex).clone();
        match &mut role {
            Role::Source(Source { node: pin, .. }) | Role::Sink(Sink { node: pin, .. }) => {
                *pin = node()
            }
            Role::Operator(operator) => operator.allowed = None,
        }
        Vertex { name: app.name(vertex).into(), role }
    });
    sketch.vertices = vertices.collect();
    sketch.streams = app.streams().map(|stream| app.stream(stream).clone()).collect();
    sketch.build()
}

#[test]
fn local_search_alone_comes_close_to_a_proven_floor_and_never_goes_below_it() {
    let (mut tried, mut close) = (0, 0);
    for seed in 0..20 {
        let instance = sites_instance(seed);
        let Ok(floor) = lower_bound(&instance) else { continue };
        let (problem, groups) = (Problem::new(&instance, "best"), NodeGroups::new(&instance));
        let mut descent = Descent::new(&problem, Score::new(&problem), &groups);
        let mut best: Option<(f64, Placement)> = None;
        while descent.steps() < 500 {
            descent.kick(best.as_ref().map(|(_, placement)| placement));
            while descent.advance() {}
            let placement = descent.placement().unwrap();
            let Ok(estimate) = Estimate::of(&instance, &placement) else { continue };
            let latency = estimate.aggregate_latency.0;
            assert!(latency >= floor.0, "seed {seed}: {latency} < {floor}");
            best = best.filter(|best| best.0 <= latency).or(Some((latency, placement)));
        }
        tried += 1;
        close += usize::from(best.is_some_and(|best| best.0 <= 1.01 * floor.0));
    }
    assert!(tried >= 15 && close >= 12, "{close} of {tried}");
}

#[test]
fn a_fleet_gets_no_worse_an_answer_than_from_a_search_of_the_whole() {
    let (mut proven, mut better) = (0, 0);
    for seed in 0..40 {
        let objective = OBJECTIVES[[0, 0, 0, 1, 3][seed as usize % 5]];
        let instance = Instance { objective, ..drawn_shops(seed, 17, 1 + seed as usize / 30) };
        let problem = Problem { budget: Some(100), ..Problem::new(&instance, "best") };
        let score = Score::new(&problem);
        let Ok((whole, _)) = Best::default().solve(&problem, score, &Starts::of(&instance), 100)
        else {
            continue;
        };
        let answer = Best::default().place(&problem).unwrap();
        let [own, other] = [&answer, &whole].map(|own| score.rank_of(&own.placement).unwrap());
        assert!(!other.beats(own, 1e-9), "seed {seed}: {own:?} > {other:?}");
        assert!(!(whole.proven_optimal && own.beats(other, 1e-8)), "seed {seed}");
        assert!(answer.proven_optimal || !whole.proven_optimal, "seed {seed}");
        let latency = Estimate::of(&instance, &answer.placement).unwrap().objective_latency;
        assert!(answer.lower_bound.is_none_or(|floor| floor <= latency), "seed {seed}");
        proven += usize::from(answer.proven_optimal);
        better += usize::from(own.beats(other, 1e-6));
    }
    assert!(proven >= 3 && better >= 3, "{proven} proven, {better} better");
}

#[test]
fn hundreds_of_shops_are_proven_optimal_even_where_deadlines_are_out_of_reach() {
    let mut sketch = shops(300, 1, true);
    sketch.tune_sink("alert7").deadline = Some(Seconds(0.001));
    let instance = sketch.build();
    let problem = Problem::new(&instance, "best");
    let answer = Best::default().place(&problem).unwrap();
    assert_eq!(Score::new(&problem).rank_of(&answer.placement).unwrap().missed, 1);
    assert!(answer.proven_optimal && answer.evaluations < 300 * 40, "{}", answer.evaluations);
}

#[test]
fn a_descent_takes_the_same_moves_whether_it_prunes_or_not() {
    for seed in [1, 2, 4, 5, 8, 10] {
        let mut instance = drawn_shops(seed, 70, 1 + seed as usize / 8);
        if seed % 4 == 2 || seed == 5 {
            instance.runtime = Runtime::Flink(Flink::default());
        }
        let (problem, groups) = (Problem::new(&instance, "best"), NodeGroups::new(&instance));
        let (mut score, start) =
            (Score::new(&problem), Rtr::PLAIN.place(&problem).or_else(|_| Cloud.place(&problem)));
        score.deadlines = false;
        let [pruned, full] = [true, false].map(|prunes| {
            let mut descent = Descent::new(&problem, score, &groups);
            descent.prunes = prunes;
            let mut visited = Vec::new();
            while descent.steps() < 150 {
                if !descent.advance() {
                    descent.kick(start.as_ref().ok().map(|start| &start.placement));
                }
                visited.push(descent.placement());
            }
            visited
        });
        assert!(pruned == full, "seed {seed}");
    }
}
