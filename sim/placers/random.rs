//! Any feasible node: the baseline that shows what a strategy is worth.

use std::sync::Arc;

use rand::RngExt;

use super::by_limit::ByLimit;
use super::draft::{Draft, in_order};
use super::{Entry, PlaceError, Placer, Problem, Proposal};
use crate::model::{Random, VertexId};

pub(super) const ENTRIES: &[Entry] = &[Entry {
    name: "random",
    summary: "Each operator on a uniformly drawn node that keeps the placement feasible",
    options: &[],
    build: |_, _| Ok(Arc::new(Uniform)),
}];

/// How often it starts again when its early draws leave a later operator no node.
const RESTARTS: usize = 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Uniform;

impl Placer for Uniform {
    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let (instance, mut random) = (problem.instance, problem.random());
        let operators = instance.application.operators();
        let mut attempt =
            || in_order(instance, operators, |order| draw(problem, order, &mut random));
        (0..RESTARTS).fold(attempt(), |outcome, _| outcome.or_else(|_| attempt()))
    }
}

fn draw(
    problem: &Problem<'_>,
    order: &[VertexId],
    random: &mut Random,
) -> Result<Proposal, PlaceError> {
    let (instance, mut draft) = (problem.instance, Draft::for_feasibility(problem));
    let (mut candidates, mut swaps) = (ByLimit::default(), Vec::new());
    for &operator in order {
        let nodes =
            candidates.nodes(instance, operator, || instance.candidates(operator).collect());
        // Drawn nodes are swapped to the end, and back afterwards, which spares a copy of them all.
        let draws = (0..nodes.len()).rev().map(|last| {
            let drawn = random.random_range(0..=last);
            swaps.push((drawn, last));
            nodes.swap(drawn, last);
            nodes[last]
        });
        let node = draft.first_fit(operator, draws).ok_or_else(|| draft.dead_end(operator))?;
        swaps.drain(..).rev().for_each(|(drawn, last)| nodes.swap(drawn, last));
        draft.settle(operator, node, "drawn uniformly from the feasible nodes");
    }
    draft.finish()
}
