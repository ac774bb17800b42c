//! Everything that tables and figures are made from.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::description::Description;
use super::summary::Samples;
use super::{
    GraphNode, Mean, Name, Params, Placed, RunRecord, Status, StoredGraph, StoredMap, Summary,
};
use crate::model::Seconds;
use crate::scenario::{FigureSettings, NO_PLANNER, Templates};

/// The runs of a study, with their statistics.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The scenario's name.
    pub(crate) name: String,
    /// Of the program that computed the runs.
    pub(crate) version: String,
    /// The command that reproduces them.
    pub(crate) command: String,
    pub(crate) figures: FigureSettings,
    pub(crate) templates: Arc<Templates>,
    /// Whether the scenario leaves `pricing` out.
    pub(crate) default_prices: bool,
    /// The swept keys; empty without a sweep.
    pub(crate) params: Vec<SweptKey>,
    /// One without a sweep.
    pub(crate) points: Vec<PointRecord>,
    /// Of the first instance at the first point, if it has positions.
    pub(crate) map: Option<Arc<StoredMap>>,
    /// In the order of `compare`.
    pub(crate) placers: Vec<Name>,
    /// Only `none` without `[reconfigure]`.
    pub(crate) planners: Vec<Name>,
    /// By point, placer, planner, instance and replication. Views of the results share them.
    pub(crate) runs: Arc<Vec<RunRecord>>,
    /// By point, placer and planner.
    pub(crate) summary: Vec<Summary>,
    /// By point, instance and placer; empty unless the study was timed.
    pub(crate) placing_times: BTreeMap<(usize, u64, Name), Seconds>,
    pub(crate) redraws: Option<Redraws>,
    /// A few sentences, each with its remedy.
    pub(crate) warnings: Vec<String>,
    /// How many of the first warnings are about the input files, and so no part of `--json`.
    pub(crate) notes: usize,
    /// What merged folders lack. A warning says so too.
    pub(crate) missing: Missing,
    pub(crate) description: Arc<Description>,
}

/// A swept key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweptKey {
    pub key: String,
    /// The SI unit of its numbers, such as `s`, `B` or `/s`; `None` for bare numbers and text.
    pub unit: Option<String>,
    /// Whether its values are a logarithmic range.
    pub log: bool,
    /// Keys that move together have the same axis. The last axis changes fastest.
    pub axis: usize,
    /// From `figures.names`, which is where it is stored.
    #[serde(skip)]
    pub label: Option<String>,
}

/// One point of the sweep.
#[derive(Clone, Debug, Default)]
pub struct PointRecord {
    /// In the order of `Results::params`.
    pub params: Params,
    pub instances: u64,
    /// Of instance 0.
    pub graph: Arc<StoredGraph>,
    pub nodes: Arc<[GraphNode]>,
}

/// What `run.redraw_until_feasible` did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Redraws {
    pub placer: Name,
    /// One for each instance.
    pub accepted: u64,
    pub rejected: u64,
    /// Instances that are infeasible all the same: `run.max_redraws` ended the search.
    pub exhausted: u64,
}

/// Runs that the study has and the journals have not.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Missing {
    pub runs: u64,
    /// Those with missing runs, such as `3/8`.
    pub shards: Vec<String>,
}

impl Results {
    /// What a reader of the results should know, each a sentence with its remedy.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn runs_of(&self, summary: &Summary) -> &[RunRecord] {
        &self.runs[summary.span.clone()]
    }

    /// The mean and interval of any number of a summary's runs, sampled as its metrics are.
    pub(crate) fn mean_of(
        &self,
        summary: &Summary,
        value: impl Fn(&RunRecord) -> Option<f64>,
    ) -> Option<Mean> {
        Samples::new(self.runs_of(summary), self.points[summary.point].instances, value).mean()
    }

    pub(crate) fn has_planners(&self) -> bool {
        self.planners.iter().any(|planner| &**planner != NO_PLANNER)
    }

    /// A placer's or planner's name for readers.
    pub(crate) fn shown<'a>(&'a self, name: &'a str) -> &'a str {
        self.figures.shown(name)
    }

    pub(crate) fn count(&self, status: Status) -> usize {
        self.runs.iter().filter(|run| run.status == status).count()
    }
}

/// What `edgeplace place` finds.
#[derive(Clone, Debug, Default)]
pub struct Placements {
    pub(crate) name: String,
    pub(crate) templates: Arc<Templates>,
    pub(crate) params: Vec<SweptKey>,
    /// By point, instance and placer.
    pub(crate) entries: Vec<PlacementRecord>,
    /// The first one of the first point.
    pub(crate) instance: Option<crate::model::Instance>,
    pub(crate) redraws: Option<Redraws>,
    pub(crate) warnings: Vec<String>,
    /// As in `Results`.
    pub(crate) notes: usize,
}

#[derive(Clone, Debug)]
pub struct PlacementRecord {
    pub point: usize,
    pub params: Params,
    pub instance: u64,
    pub placer: Name,
    pub placed: Placed,
    /// In deployment order; empty unless asked for.
    pub explanations: Vec<ExplanationRecord>,
}

/// Why an operator went where it did.
#[derive(Clone, Debug, Serialize)]
pub struct ExplanationRecord {
    pub operator: Name,
    pub node: Name,
    pub reason: String,
    /// The runners-up, each with the cost or the constraint that turned it down.
    pub turned_down: super::ByName<String>,
}
