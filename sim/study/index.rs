//! Which runs a study has, and the key of each. With the journal, it is all that a report needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::description::Description;
use super::digest::Digest;
use super::error::newer;
use super::folder::INDEX;
use super::line_ends::unmarked;
use super::manifest::hash_file;
use super::replications::Replications;
use super::{GraphNode, Name, Params, Redraws, Shard, StoredGraph, StoredMap, SweptKey, VERSION};
use crate::engine::Scheduler;
use crate::scenario::{Diagnostic, FigureSettings, NO_PLANNER, Scenario, Templates};

pub const RESOLVED: &str = "scenario.resolved.toml";
const FORMAT: u32 = 1;
/// More than any scenario may ask for, and few enough to walk through.
const MAX_RUNS: u64 = 100_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub version: String,
    /// Whose records count: one build, until folders are merged.
    pub builds: BTreeSet<BuildId>,
    pub name: String,
    pub command: String,
    pub figures: FigureSettings,
    /// Of the resolved scenario's text, to tell when the user has edited it.
    pub resolved: Digest,
    /// What was assumed while loading the scenario.
    pub notes: Vec<String>,
    /// What the scenario says but no run counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<String>,
    /// What `repeat` makes copies of. Only reports ask, so runs are those of the copies written out.
    #[serde(default, skip_serializing_if = "Templates::is_empty")]
    pub templates: Arc<Templates>,
    /// Whether no point sets `pricing`. An older index does not say.
    #[serde(default)]
    pub default_prices: bool,
    /// Into how many the study was last cut.
    pub shards: Option<u64>,
    pub params: Vec<SweptKey>,
    pub redrawn: Option<Redrawn>,
    pub points: Vec<PointPlan>,
    /// By the hash of their content, since most points have the same.
    pub graphs: BTreeMap<Digest, Arc<StoredGraph>>,
    pub nodes: BTreeMap<Digest, Arc<[GraphNode]>>,
    /// Of the first instance at the first point, which is the one that the figure shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<Arc<StoredMap>>,
}

/// The program that computes runs. Both schedulers give the same results, but whoever asks for
/// the other one wants to see that for themselves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BuildId {
    pub executable: Digest,
    pub engine: String,
}

static LIBRARY_FILE: OnceLock<PathBuf> = OnceLock::new();

/// Where edgeplace is loaded into another program, has this file stand for its build in journals.
pub fn set_library_file(file: PathBuf) {
    LIBRARY_FILE.get_or_init(|| file);
}

impl BuildId {
    pub fn current(scheduler: Scheduler) -> Self {
        // On Linux this is the running program even after a rebuild has replaced its file.
        let own = || {
            hash_file(Path::new("/proc/self/exe")).or_else(|_| hash_file(&std::env::current_exe()?))
        };
        let hash = LIBRARY_FILE.get().map_or_else(own, |file| hash_file(file));
        let engine = format!("{scheduler:?}").to_lowercase();
        Self { executable: Digest::of(&(VERSION, hash.ok())), engine }
    }

    /// Marks the records of results that were saved after the fact, by `computed_by` or else by
    /// this program. Other results have another `content`, and no study takes any for its own.
    pub fn saved(computed_by: Option<&Self>, content: Digest) -> Self {
        let build = computed_by.cloned().unwrap_or_else(|| Self::current(Scheduler::Fast));
        Self { engine: format!("saved {:016x}", content.short()), ..build }
    }

    /// Marks this build's journal records of a point, so that others are skipped unread.
    pub fn scope(&self, point: &PointPlan) -> u64 {
        self.scope_of(point.fingerprint)
    }

    fn scope_of(&self, fingerprint: Digest) -> u64 {
        Digest::of(self).and(fingerprint, [0; 2]).short()
    }
}

/// What `run.redraw_until_feasible` decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redrawn {
    pub placer: Name,
    pub draws: Vec<Draw>,
}

/// The draw that became an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// How many were rejected before it.
    pub attempt: u64,
    /// Whether it is infeasible too, and was kept only as the last one allowed.
    pub exhausted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PointPlan {
    pub params: Params,
    pub fingerprint: Digest,
    /// What other versions call the same point, so that their folders can be merged with this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Digest>,
    pub instances: u64,
    pub replications: Replications,
    /// Shared with the point before where they are the same, as in most large sweeps.
    pub placers: Arc<[Contender]>,
    pub planners: Arc<[Contender]>,
    pub graph: Digest,
    pub nodes: Digest,
}

/// A placer or planner. Its key covers its name, kind and options, and the files that they name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contender {
    pub name: Name,
    pub key: Digest,
    /// Its keys in other versions, like a point's aliases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Digest>,
}

impl Contender {
    pub fn new(name: Name, key: Digest) -> Self {
        Self { name, key, aliases: Vec::new() }
    }

    pub fn keys(&self) -> impl Iterator<Item = Digest> {
        [self.key].into_iter().chain(self.aliases.iter().copied())
    }
}

/// The replications of one placement under one planner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DesignCell {
    pub point: usize,
    pub instance: u64,
    pub placer: usize,
    pub planner: usize,
}

impl Index {
    /// With no runs yet.
    pub fn of(scenario: &Scenario) -> Self {
        Self {
            format: FORMAT,
            version: VERSION.into(),
            name: scenario.name().into(),
            figures: scenario.figures.clone(),
            notes: scenario.warnings.clone(),
            cautions: scenario.cautions(),
            templates: Arc::clone(&scenario.templates),
            default_prices: scenario.base.has_default_prices(),
            ..Self::default()
        }
    }

    /// The index of a results folder.
    pub fn read(folder: &Path) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = folder.join(INDEX);
        let bytes = std::fs::read(&path).map_err(|error| {
            Diagnostic::new(format!("{} holds no results of edgeplace", folder.display()))
                .note(format!("cannot read {}: {error}", path.display()))
                .help("name the folder that `edgeplace run` wrote, such as reports/traffic-lights")
        })?;
        let damaged = |why: String| {
            Diagnostic::new(format!("{} is damaged: {why}", path.display()))
                .help("run the study again with this folder as --out; its finished runs are kept")
        };
        let unreadable = |error: serde_json::Error| damaged(error.to_string());
        let bytes = unmarked(&bytes);
        let Versioned { format } = serde_json::from_slice(bytes).map_err(unreadable)?;
        if format > FORMAT {
            return Err(newer(&path, format.into(), FORMAT.into()));
        }
        let index: Self = serde_json::from_slice(bytes).map_err(unreadable)?;
        match index.is_sound() {
            true => Ok(index),
            false => Err(damaged("its parts do not fit together".into())),
        }
    }

    /// Notes how the study is run, and gives the files that describe it.
    pub fn describe(
        &mut self,
        scenario: &Scenario,
        command: &str,
        shard: Option<Shard>,
    ) -> Description {
        let resolved = format!("# Resolved by edgeplace {VERSION}.\n{}", scenario.resolved_toml());
        self.command = command.into();
        self.shards = shard.map(Shard::count);
        self.resolved = Digest::of(&resolved);
        Description { index: self.json(), resolved: Some(resolved.into()), shard: shard.is_some() }
    }

    pub fn json(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    fn is_sound(&self) -> bool {
        let fits = |point: &PointPlan| {
            point.params.len() == self.params.len()
                && point.runs(point.replications.first) > 0
                && point.replications.first <= point.replications.most
        };
        let closed = |graph: &StoredGraph| {
            graph.streams.iter().all(|s| s.0 < s.1 && s.1 < graph.vertices.len())
        };
        !self.points.is_empty()
            && self.points.iter().all(fits)
            && self.graphs.values().all(|graph| closed(graph))
            && self.map.as_ref().is_none_or(|map| map.is_sound())
            && self.runs(|r| r.first) <= MAX_RUNS
            && self.shards.is_none_or(|count| (1..=Shard::MAX_COUNT).contains(&count))
    }

    /// With the labels that `figures.names` gives them.
    pub fn swept_keys(&self) -> Vec<SweptKey> {
        let label = |own: &SweptKey| self.figures.names.get(&own.key).cloned();
        self.params.iter().map(|own| SweptKey { label: label(own), ..own.clone() }).collect()
    }

    /// The notes, and then the cautions.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.notes.iter().chain(&self.cautions).cloned()
    }

    pub fn has_replicas(&self) -> bool {
        self.graphs.values().any(|graph| graph.has_replicas())
    }

    pub fn has_planners(&self) -> bool {
        self.points.iter().flat_map(|point| point.planners.iter()).any(|p| &*p.name != NO_PLANNER)
    }

    /// That version gave each replica paths of its own, and sent state as one message.
    pub fn is_of_first_version(&self) -> bool {
        self.version == "0.1.0"
    }

    /// How many runs there are with so many replications.
    pub fn runs(&self, replications: impl Fn(&Replications) -> u64) -> u64 {
        let each = self.points.iter().map(|point| point.runs(replications(&point.replications)));
        each.fold(0, u64::saturating_add)
    }

    pub fn scopes(&self) -> impl Iterator<Item = u64> {
        let fingerprints = || self.points.iter().flat_map(PointPlan::fingerprints);
        self.builds.iter().flat_map(move |build| fingerprints().map(|own| build.scope_of(own)))
    }

    /// Every point and instance, in order.
    pub fn problems(&self) -> impl Iterator<Item = (usize, u64)> {
        let points = self.points.iter().enumerate();
        points.flat_map(|(point, plan)| (0..plan.instances).map(move |number| (point, number)))
    }

    /// The cells of one point and instance, by placer and then planner.
    pub fn cells(&self, point: usize, instance: u64) -> impl Iterator<Item = DesignCell> {
        let plan = &self.points[point];
        (0..plan.placers.len()).flat_map(move |placer| {
            (0..plan.planners.len()).map(move |planner| DesignCell {
                point,
                instance,
                placer,
                planner,
            })
        })
    }

    pub fn attempt(&self, instance: u64) -> u64 {
        let draw = self.redrawn.as_ref().and_then(|redrawn| redrawn.draws.get(instance as usize));
        draw.map_or(0, |draw| draw.attempt)
    }

    pub fn placement_key(&self, cell: DesignCell) -> Digest {
        self.placement_keys(cell).next().unwrap_or_default()
    }

    /// A placement's key, and then those under the aliases of its point and placer.
    pub fn placement_keys(&self, cell: DesignCell) -> impl Iterator<Item = Digest> {
        let (plan, draw) = (&self.points[cell.point], [cell.instance, self.attempt(cell.instance)]);
        let under = move |point: Digest| {
            plan.placers[cell.placer].keys().map(move |placer| point.and(placer, draw))
        };
        plan.fingerprints().flat_map(under)
    }

    pub fn run_key(&self, cell: DesignCell, replication: u64) -> Digest {
        self.run_keys(cell, replication).next().unwrap_or_default()
    }

    /// Likewise for a run.
    pub fn run_keys(&self, cell: DesignCell, replication: u64) -> impl Iterator<Item = Digest> {
        let planner = &self.points[cell.point].planners[cell.planner];
        self.placement_keys(cell).flat_map(move |placement| {
            planner.keys().map(move |planner| placement.and(planner, [replication, 0]))
        })
    }

    pub fn redraws(&self) -> Option<Redraws> {
        self.redrawn.as_ref().map(|Redrawn { placer, draws }| Redraws {
            placer: placer.clone(),
            accepted: draws.len() as u64,
            rejected: draws.iter().map(|draw| draw.attempt).fold(0, u64::saturating_add),
            exhausted: draws.iter().filter(|draw| draw.exhausted).count() as u64,
        })
    }
}

impl PointPlan {
    pub fn fingerprints(&self) -> impl Iterator<Item = Digest> {
        [self.fingerprint].into_iter().chain(self.aliases.iter().copied())
    }

    fn runs(&self, replications: u64) -> u64 {
        let factors = [self.instances, self.placers.len() as u64, self.planners.len() as u64];
        factors.into_iter().fold(replications, u64::saturating_mul)
    }
}
