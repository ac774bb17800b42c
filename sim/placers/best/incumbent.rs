//! The best feasible placement so far.

use crate::estimate::Rank;
use crate::model::Placement;
use crate::placers::Score;
use crate::placers::greedy::TIE;

pub struct Incumbent<'a> {
    pub score: Score<'a>,
    pub best: Option<(Rank, Placement)>,
    /// The step and the cost of each improvement.
    progress: Vec<(u64, f64)>,
}

impl<'a> Incumbent<'a> {
    pub fn new(score: Score<'a>) -> Self {
        Self { score, best: None, progress: Vec::new() }
    }

    pub fn rank(&self) -> Rank {
        self.best.as_ref().map_or(Rank::LAST, |(rank, _)| *rank)
    }

    /// Estimates from scratch, so that no rounding error of a search reaches the answer.
    pub fn consider(&mut self, placement: &Placement, step: u64) {
        self.admit(placement, self.score.rank_of(placement).unwrap_or(Rank::LAST), step);
    }

    /// The same for a placement whose rank is known.
    pub fn admit(&mut self, placement: &Placement, rank: Rank, step: u64) {
        if rank.beats(self.rank(), TIE) {
            self.best = Some((rank, placement.clone()));
            self.progress.push((step, rank.cost));
        }
    }

    /// Costs as shares of the first.
    pub fn progress(&self, steps: u64) -> Vec<(u64, f64)> {
        let Some(&(_, first)) = self.progress.first() else { return Vec::new() };
        let points = self.progress.iter().copied().chain([(steps, self.rank().cost)]);
        points.map(|(step, cost)| (step, if first > 0.0 { cost / first } else { 1.0 })).collect()
    }
}
