//! The placements of the other placers, which every search starts from.

use super::incumbent::Incumbent;
use crate::estimate::{Estimate, Rank};
use crate::model::{Instance, Placement};
use crate::placers::{Cloud, Lb, PlaceError, Placer, Problem, Rtr};

pub struct Starts([Result<Placement, PlaceError>; 4]);

impl Starts {
    /// The placers run under their own names, and so give their usual answers.
    pub fn of(instance: &Instance) -> Self {
        let others: [(_, &dyn Placer); 4] = [
            ("cloud", &Cloud),
            ("lb", &Lb::Weakest),
            ("rtr+rp", &Rtr::REGION_PATTERNS),
            ("rtr", &Rtr::PLAIN),
        ];
        Self(others.map(|(name, placer)| {
            placer.place(&Problem::new(instance, name)).map(|proposal| proposal.placement)
        }))
    }

    /// Shows these and the running placement to the incumbent. Gives them with the cheapest last,
    /// and what made the last infeasible one so.
    pub fn ranked(
        &self,
        problem: &Problem<'_>,
        running: Option<Result<Placement, PlaceError>>,
        incumbent: &mut Incumbent<'_>,
    ) -> (Vec<Placement>, Option<String>) {
        let (mut starts, mut obstacle) = (Vec::new(), None);
        for start in running.into_iter().chain(self.0.iter().cloned()) {
            match start {
                Err(dead_end) => obstacle = Some(dead_end.to_string()),
                Ok(start) => {
                    if let Err(bottleneck) = Estimate::of(problem.instance, &start) {
                        obstacle = Some(bottleneck.to_string());
                    }
                    let rank = incumbent.score.rank_of(&start).unwrap_or(Rank::LAST);
                    incumbent.admit(&start, rank, 0);
                    starts.push((rank, start));
                }
            }
        }
        starts.sort_by(|a, b| b.0.missed.cmp(&a.0.missed).then(b.0.cost.total_cmp(&a.0.cost)));
        starts.dedup();
        (starts.into_iter().map(|(_, start)| start).collect(), obstacle)
    }

    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.0.iter().flatten()
    }
}
