//! The whole `edgeplace` command, with one more placer:
//!
//! ```sh
//! cargo run --release --example own_placer -- run traffic-lights --compare cloud,heaviest-first,best
//! ```

use std::process::ExitCode;

use edgeplace::{Estimator, PlaceError, Placer, Problem, Proposal, Registry};

/// Takes the operators that receive the most bytes first, and gives each the node that keeps the
/// estimated latency lowest.
struct HeaviestFirst;

impl Placer for HeaviestFirst {
    fn place(&self, problem: &Problem<'_>) -> Result<Proposal, PlaceError> {
        let (instance, app) = (problem.instance, &problem.instance.application);
        let bytes_per_s = |operator| app.flow(operator).rate.0 * app.flow(operator).size.0;
        let mut operators = app.operators().to_vec();
        operators.sort_by(|&a, &b| bytes_per_s(b).total_cmp(&bytes_per_s(a)));

        let mut estimator = Estimator::new(instance);
        for operator in operators {
            let (node, _) = instance
                .candidates(operator)
                .filter_map(|node| Some((node, estimator.try_on(operator, node)?)))
                .min_by(|(_, a), (_, b)| a.aggregate_latency.0.total_cmp(&b.aggregate_latency.0))
                .ok_or_else(|| {
                    PlaceError::Infeasible(format!("no node can take {}", app.name(operator)))
                })?;
            estimator.place(operator, node);
        }
        let placement = estimator.placement().map(Proposal::from);
        placement.ok_or_else(|| PlaceError::Failed("an operator has no node".into()))
    }
}

fn main() -> ExitCode {
    edgeplace::command_line(Registry::new().with("heaviest-first", HeaviestFirst))
}
