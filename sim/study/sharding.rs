//! Decides which shard computes which run.

use super::Shard;
use super::index::{DesignCell, Index, PointPlan};

/// Deals a study's work out to shards in turn.
pub(super) struct Sharding<'a> {
    index: &'a Index,
    shards: u64,
    /// How many of instance, placer, planner and replication tell pieces of work apart.
    depth: usize,
    /// The number of each point's first piece.
    starts: Vec<u64>,
}

/// Fewer pieces than this to a shard would leave the shards uneven.
const PIECES_PER_SHARD: u64 = 4;

/// Under `run.precision`, a cell's replications stay together: each decides on the next.
fn extents(plan: &PointPlan) -> [u64; 4] {
    let replications = plan.replications.precision.map_or(plan.replications.first, |_| 1);
    [plan.instances, plan.placers.len() as u64, plan.planners.len() as u64, replications]
}

impl<'a> Sharding<'a> {
    /// Takes the largest pieces of which there are enough, so that shards seldom draw the same
    /// instance or repeat a placement.
    pub fn new(index: &'a Index, shards: u64) -> Self {
        let pieces = |depth: usize| {
            index.points.iter().map(move |plan| extents(plan)[..depth].iter().product::<u64>())
        };
        let enough = |&depth: &usize| pieces(depth).sum::<u64>() >= PIECES_PER_SHARD * shards;
        let depth = (1..4).find(enough).unwrap_or(4);
        let starts =
            pieces(depth).scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
        Self { index, shards, depth, starts: starts.collect() }
    }

    pub fn shard(&self, cell: DesignCell, replication: u64) -> Shard {
        let extents = extents(&self.index.points[cell.point]);
        let digits = [cell.instance, cell.placer as u64, cell.planner as u64, replication];
        let places = digits.into_iter().zip(extents).take(self.depth);
        let piece = places.fold(0, |piece, (digit, extent)| piece * extent + digit % extent);
        Shard::of_piece(self.starts[cell.point] + piece, self.shards)
    }
}

/// The runs that one process is responsible for.
pub(super) struct OwnRuns<'a>(Option<(Shard, Sharding<'a>)>);

impl<'a> OwnRuns<'a> {
    pub fn new(index: &'a Index, shard: Option<Shard>) -> Self {
        Self(shard.map(|shard| (shard, Sharding::new(index, shard.count()))))
    }

    pub fn has(&self, cell: DesignCell, replication: u64) -> bool {
        self.0.as_ref().is_none_or(|(own, sharding)| sharding.shard(cell, replication) == *own)
    }
}
