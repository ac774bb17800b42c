//! The ranking rule on a worked example, and who and what the suite holds.

use proptest::prelude::*;

use super::entrants::Entrants;
use super::marks::{CaseOutcome, InstanceOutcome, Marks};
use super::ranking::Leaderboard;
use super::suite::{INSTANCES, SUITE, SUITE_VERSION, SuiteCase, budgets};
use crate::metrics::Status;
use crate::model::Seconds;
use crate::placers::{Cloud, Registry, is_autoscaler};
use crate::study::digest::Digest;

/// Answers with these latencies, to instances with one bound.
fn case(bound: f64, latencies: &[Option<f64>]) -> CaseOutcome {
    let outcome = |latency: &Option<f64>| InstanceOutcome {
        status: if latency.is_some() { Status::Ok } else { Status::Infeasible },
        bound: Seconds(bound),
        latency: latency.map(Seconds),
        gap: latency.map(|latency| latency / bound - 1.0),
        ..InstanceOutcome::default()
    };
    Ok(latencies.iter().map(outcome).collect())
}

fn board(placers: Vec<(&str, [CaseOutcome; 2])>) -> Leaderboard {
    let outcomes = placers.into_iter().map(|(name, cases)| (name.into(), cases.into()));
    Leaderboard::new(SUITE[..2].iter().collect(), outcomes)
}

fn close(found: Option<f64>, expected: f64) {
    assert!(found.is_some_and(|own| (own - expected).abs() < 1e-3), "{found:?} is not {expected}");
}

#[test]
fn the_ranking_matches_a_worked_example() {
    let unsuited = || Err("it needs a chain".into());
    let steady = || [case(0.01, &[Some(0.01), Some(0.02)]), case(4.0, &[Some(5.0), Some(5.0)])];
    let mut late = [case(0.01, &[Some(0.01); 2]), case(4.0, &[Some(4.0); 2])];
    late.iter_mut().flatten().flatten().for_each(|own| own.deadlines_met = Some(0.25));
    let board = board(vec![
        ("absent", [unsuited(), unsuited()]),
        ("late", late),
        ("narrow", [case(0.01, &[Some(0.01); 2]), unsuited()]),
        ("picky", [case(0.01, &[Some(0.01), None]), case(4.0, &[Some(4.0), Some(5.0)])]),
        ("steady", steady()),
        ("twin", steady()),
    ]);
    let order = Vec::from_iter(board.placers.iter().map(|own| (own.name.as_str(), own.rank)));
    let ranked = [("steady", 1), ("twin", 1), ("picky", 3), ("narrow", 4), ("late", 5)];
    assert_eq!(order[..5], ranked.map(|(name, rank)| (name, Some(rank))));
    assert_eq!(order[5], ("absent", None));
    // (1 + 0.5 + 0.8 + 0.8) / 4, (1 + 0 + 1 + 0.8) / 4, (1 + 1 + 0 + 0) / 4, and a quarter of 1.
    for (placer, score) in board.placers.iter().zip([0.775, 0.775, 0.7, 0.5, 0.25]) {
        close(placer.marks.score.map(|own| own.mean), score);
    }
    let [steady, picky, narrow] = [0, 2, 3].map(|at| &board.placers[at].marks);
    // The rounds score 0.9 and 0.65, and t is 12.706 with one degree of freedom.
    close(steady.score.and_then(|own| own.half_width()), 12.706 * 0.125);
    // The fourth root of 1 × 2 × 1.25 × 1.25, and the third of 1.25.
    close(steady.latency_over_bound, 1.3296);
    close(picky.gap, 0.0772);
    assert_eq!([picky, narrow].map(Marks::feasible_share), [Some(0.75), Some(1.0)]);
    close(board.placers[2].marks_in(0).score.map(|own| own.mean), 0.5);
    assert_eq!(board.failure(), None);
}

#[test]
fn only_a_difference_that_the_rounds_agree_on_breaks_a_tie() {
    let both = |latencies: [f64; 4]| [0; 2].map(|_| case(1.0, &latencies.map(Some)));
    let board = board(vec![
        ("first", both([1.0, 2.0, 4.0, 5.0])),
        ("erratic", both([2.0, 1.0, 5.0, 5.0])),
        // A hundredth less in each round: far inside the first's interval, but paired.
        ("behind", both([0.99, 0.49, 0.24, 0.19].map(f64::recip))),
    ]);
    let ties = Vec::from_iter(board.placers.iter().map(|own| (own.name.as_str(), own.ties)));
    assert_eq!(ties, [("first", false), ("behind", false), ("erratic", true)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn giving_up_always_costs_and_a_scale_never_counts(
        latencies in proptest::collection::vec(1.0..1e4, 6),
        skipped in 0..6_usize,
        scale in 1e-3..1e3,
    ) {
        let score = |cases: &[CaseOutcome]| Marks::of(cases).score.unwrap().mean;
        let split = |all: &[Option<f64>]| [case(1.0, &all[..3]), case(1.0, &all[3..])];
        let mut answers = Vec::from_iter(latencies.into_iter().map(Some));
        let [first, second] = split(&answers);
        let whole = score(&split(&answers));
        let scaled = Vec::from_iter(answers[3..].iter().map(|own| own.map(|own| own * scale)));
        prop_assert!((score(&[first, case(scale, &scaled)]) - whole).abs() < 1e-12);
        prop_assert!(score(&[Err(String::new()), second]) < whole);
        answers[skipped] = None;
        prop_assert!(score(&split(&answers)) < whole);
    }
}

#[test]
fn every_placer_takes_part_that_needs_no_option_and_is_no_autoscaler() {
    let registry = Registry::new().with("own", Cloud);
    let entrants = Entrants::new(&registry, &[], &["mine=true".into()]).unwrap();
    let listed = registry.list().into_iter().map(|(name, ..)| name);
    let listed =
        listed.filter(|name| !(is_autoscaler(name) || ["fixed", "command"].contains(name)));
    let found = Vec::from_iter(entrants.placers.iter().map(|(name, _)| name.as_str()));
    assert_eq!(found, Vec::from_iter(listed.chain(["mine"])));
}

#[test]
fn only_the_budgets_that_the_results_name_differ_from_the_defaults() {
    let options = |registry: &Registry| {
        let placers = ["rtr", "best-sim"];
        // This scenario gives `rtr` an option.
        let compared = SUITE[0].load(&placers, registry).unwrap().base.compare;
        let set = compared.iter().flat_map(|own| own.options.0.values()).map(|own| own.as_u64());
        let named = budgets(&placers, registry).into_iter().map(|(_, budget)| Some(budget));
        (Vec::from_iter(set), Vec::from_iter(named))
    };
    assert_eq!(options(&Registry::new()), (vec![Some(300)], vec![Some(300)]));
    assert_eq!(options(&Registry::new().with("best-sim", Cloud)), (vec![], vec![]));
}

#[test]
fn the_suite_is_the_one_that_its_version_names() {
    let fingerprint = |case: &SuiteCase| {
        Digest::from(case.load(&["cloud"], &Registry::new()).unwrap().base.fingerprint_as_written())
    };
    let all = Digest::of(&(INSTANCES, Vec::from_iter(SUITE.iter().map(fingerprint))));
    assert_eq!(
        (SUITE_VERSION, format!("{:016x}", all.short()).as_str()),
        (1, "66ebf5d020e64a6c"),
        "a case has changed: raise SUITE_VERSION, and measure docs/leaderboard.md again"
    );
}
