//! When the numbers of replicas are worth a reader's attention.

use crate::study::{Metric, Results, Summary};

/// Whether scaling or standbys make them differ among these summaries, or can change them in a run.
pub fn vary<'a>(results: &Results, summaries: impl Iterator<Item = &'a Summary> + Clone) -> bool {
    if summaries.clone().all(|own| own.mean(Metric::Replicas).is_none()) {
        return false;
    }
    let runs = summaries.flat_map(|own| results.runs_of(own));
    let mut counts = runs.clone().filter_map(|run| Metric::Replicas.of(run));
    counts.next().is_some_and(|first| counts.any(|other| other != first))
        || runs.filter_map(|run| run.measured.as_deref()).any(|run| run.is_elastic())
}

/// Under one replica-hour, the mean number of replicas reads better.
pub fn measure<'a>(mut summaries: impl Iterator<Item = &'a Summary>) -> Metric {
    match summaries.any(|own| own.mean(Metric::ReplicaHours) >= Some(1.0)) {
        true => Metric::ReplicaHours,
        false => Metric::Replicas,
    }
}
