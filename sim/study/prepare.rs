//! Builds every placer and draws every instance once, so that bad input is found before any work.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::cost::{self, Cost};
use super::digest::Digest;
use super::host::FileHost;
use super::index::{Contender, Draw, Index, PointPlan, Redrawn};
use super::placing::feasible;
use super::replications::Replications;
use super::{GraphNode, Name, StoredGraph, StoredMap, SweptKey};
use crate::placers::{Host, OptionError, Options, PlaceError, Placer, Problem};
use crate::scenario::{Diagnostic, NO_PLANNER, PlacerSpec, Point, Scenario};

/// A large sweep's points are resolved this many at a time, and not kept.
const BATCH: usize = 256;

/// A study that is ready to run.
pub struct Prepared<'a> {
    pub scenario: &'a Scenario,
    pub index: Index,
    /// Of all its runs; nothing unless it is to be simulated.
    pub cost: Cost,
    /// A warning for each placer and planner that will be slow, by whether it plans and its name.
    slow: BTreeMap<(bool, Name), String>,
    simulates: bool,
    host: Arc<FileHost>,
    /// The hash of each placer's files, and its revision, by the hash of its spec.
    built: BTreeMap<Digest, [u64; 2]>,
    placers: BTreeMap<Digest, Arc<dyn Placer>>,
    /// By a placer's name: whether it suits any instance so far, or else why not the first.
    suited: BTreeMap<Name, Result<(), Diagnostic>>,
}

/// What a point's instances are like.
struct Survey {
    graph: StoredGraph,
    nodes: Arc<[GraphNode]>,
    /// Of one replication of each instance.
    cost: Cost,
    /// On the first instance.
    slow: Vec<((bool, Name), String)>,
}

/// Like collecting into a `Result`, but the error is the first one, whatever the threads do.
fn in_order<T: Send>(
    results: impl IndexedParallelIterator<Item = Result<T, Diagnostic>>,
) -> Result<Vec<T>, Diagnostic> {
    results.collect::<Vec<_>>().into_iter().collect()
}

fn shared(own: Vec<Contender>, known: Option<&Arc<[Contender]>>) -> Arc<[Contender]> {
    known.filter(|known| ***known == own).map_or_else(|| own.into(), Arc::clone)
}

impl<'a> Prepared<'a> {
    /// Only a study that `simulates` is held to the limits on a run's memory and work.
    pub fn new(
        scenario: &'a Scenario,
        allow_commands: bool,
        simulates: bool,
    ) -> Result<Self, Diagnostic> {
        let params = scenario.params.iter().map(|param| SweptKey {
            key: param.key.clone(),
            unit: param.unit.map(String::from),
            log: param.log,
            axis: param.axis,
            label: None,
        });
        let index = Index { params: params.collect(), ..Index::of(scenario) };
        let host = Arc::new(FileHost::new(&scenario.folder, allow_commands));
        let (cost, slow, built, placers, suited) = Default::default();
        let mut study =
            Self { scenario, index, cost, slow, simulates, host, built, placers, suited };
        for start in (0..scenario.points()).step_by(BATCH) {
            let numbers = start..scenario.points().min(start + BATCH);
            study.add(&in_order(numbers.into_par_iter().map(|number| scenario.point(number)))?)?;
        }
        study.suited.values().try_for_each(Result::clone)?;
        Ok(study)
    }

    /// Only a study that is run needs its map.
    pub fn add_map(&mut self) -> Result<(), Diagnostic> {
        let first = self.scenario.point(0)?;
        if first.has_positions() {
            let instance = first.instance(0, self.index.attempt(0))?;
            self.index.map = StoredMap::of(&instance, first.run.settings.duration).map(Arc::new);
        }
        Ok(())
    }

    /// What the user should know before the work starts, each a sentence with its remedy.
    pub fn forewarnings(&self) -> impl Iterator<Item = &str> {
        self.slow.values().map(String::as_str)
    }

    /// `None` for the planner `none`.
    pub fn placer(&self, contender: &Contender) -> Option<&Arc<dyn Placer>> {
        self.placers.get(&contender.key)
    }

    fn add(&mut self, points: &[Point]) -> Result<(), Diagnostic> {
        let mut contenders = Vec::new();
        for point in points {
            let mut build = |specs: &[PlacerSpec]| -> Result<Vec<_>, _> {
                specs.iter().map(|spec| self.build(point, spec)).collect()
            };
            contenders.push((build(&point.compare)?, build(&point.planners)?));
        }
        self.redraw(points.iter().map(|point| point.run.instances).max().unwrap_or(0))?;
        let surveys = points.par_iter().zip(&contenders);
        let surveys = in_order(
            surveys.map(|(point, (placers, planners))| self.survey(point, placers, planners)),
        )?;
        for ((point, survey), contenders) in points.iter().zip(surveys).zip(contenders) {
            let (placers, planners) = contenders;
            let specs = point.compare.iter().chain(&point.planners);
            self.try_out(point, specs.zip(placers.iter().chain(&planners)).collect())?;
            for (who, warning) in survey.slow {
                self.slow.entry(who).or_insert(warning);
            }
            self.index.default_prices &= point.has_default_prices();
            let replications = Replications::new(&point.run);
            self.cost = self.cost.and(survey.cost.times(replications.first as f64));
            let (graph, nodes) = (Digest::of(&survey.graph), Digest::of(&survey.nodes));
            self.index.graphs.entry(graph).or_insert_with(|| survey.graph.into());
            self.index.nodes.entry(nodes).or_insert(survey.nodes);
            let params =
                point.params.iter().map(|(key, value)| (key.as_str().into(), value.clone()));
            let written = Some(point.fingerprint_as_written());
            let aliases = written.filter(|&written| written != point.fingerprint);
            let last = self.index.points.last();
            let placers = shared(placers, last.map(|last| &last.placers));
            let planners = shared(planners, last.map(|last| &last.planners));
            self.index.points.push(PointPlan {
                params: Arc::new(params.collect()),
                fingerprint: point.fingerprint.into(),
                aliases: aliases.into_iter().map(Digest::from).collect(),
                instances: point.run.instances,
                replications,
                placers,
                planners,
                graph,
                nodes,
            });
        }
        Ok(())
    }

    fn build(&mut self, point: &Point, spec: &PlacerSpec) -> Result<Contender, Diagnostic> {
        let PlacerSpec { name, kind, options, written, .. } = spec;
        let hash = |options: &Options| {
            // Sorted, since the order in which a table gives its options means nothing.
            let mut sorted = serde_json::Value::Object(options.0.clone());
            sorted.sort_all_objects();
            Digest::of(&(name, kind, sorted))
        };
        let (own, name) = (hash(options), name.as_str().into());
        if kind == NO_PLANNER {
            return Ok(Contender::new(name, own));
        }
        let key = |hash: Digest, rest| hash.and(Digest::default(), rest);
        let rest = match self.built.get(&own) {
            Some(&rest) => rest,
            None => {
                let (registry, host) =
                    (&self.scenario.registry, Arc::clone(&self.host) as Arc<dyn Host>);
                let placer = registry
                    .build(kind, options, &host)
                    .map_err(|e| point.option_error(spec, &e))?;
                let listed = registry.list().into_iter().find(|(listed, ..)| listed == kind);
                let files = self.host.fingerprint(listed.map_or(&[], |(.., specs)| specs), options);
                let rest = [files, placer.revision()];
                self.built.insert(own, rest);
                self.placers.insert(key(own, rest), placer);
                rest
            }
        };
        let aliases = Vec::from_iter((written != options).then(|| key(hash(written), rest)));
        Ok(Contender { name, key: key(own, rest), aliases })
    }

    /// Looks for an instance that each placer suits. Where one suits only some, the other runs
    /// fail one by one.
    fn try_out(
        &mut self,
        point: &Point,
        mut open: Vec<(&PlacerSpec, &Contender)>,
    ) -> Result<(), Diagnostic> {
        for number in 0..point.run.instances {
            open.retain(|(_, contender)| !matches!(self.suited.get(&contender.name), Some(Ok(()))));
            if open.is_empty() {
                break;
            }
            let instance = point.instance(number, self.index.attempt(number))?;
            let instance = instance.with_everyone();
            for &(spec, contender) in &open {
                let suits = self.placer(contender).map_or(Ok(()), |own| own.suits(&instance));
                if suits.is_ok() || !self.suited.contains_key(&contender.name) {
                    let refuse =
                        |message| point.option_error(spec, &OptionError { option: "", message });
                    self.suited.insert(contender.name.clone(), suits.map_err(refuse));
                }
            }
        }
        Ok(())
    }

    /// Decides the draws of the first `instances`, on the scenario without its sweep.
    fn redraw(&mut self, instances: u64) -> Result<(), Diagnostic> {
        let base = &self.scenario.base;
        let Some(spec) = &base.run.redraw_until_feasible else { return Ok(()) };
        let contender = self.build(base, spec)?;
        let Some(placer) = self.placers.get(&contender.key) else { return Ok(()) };
        let fresh = || Redrawn { placer: contender.name.clone(), draws: Vec::new() };
        let draws = &mut self.index.redrawn.get_or_insert_with(fresh).draws;
        let numbers = (draws.len()..instances as usize).into_par_iter().with_max_len(1);
        let decide = |number| first_feasible(base, number as u64, &spec.name, &**placer);
        draws.extend(in_order(numbers.map(decide))?);
        Ok(())
    }

    fn survey(
        &self,
        point: &Point,
        placers: &[Contender],
        planners: &[Contender],
    ) -> Result<Survey, Diagnostic> {
        let placing = point.compare.iter().zip(placers).map(|own| (own, false));
        let planning = point.planners.iter().zip(planners).map(|own| (own, true));
        let at_work = placing.chain(planning.filter(|_| self.simulates));
        let draw = |number: u64| point.instance(number, self.index.attempt(number));
        let placers: Vec<_> =
            placers.iter().filter_map(|placer| Some(&**self.placer(placer)?)).collect();
        let cost = |instance: &_| match self.simulates {
            true => cost::of_instance(point, instance, &placers),
            false => Ok(Cost::default()),
        };
        let first = draw(0)?;
        let of_first = cost(&first)?;
        let others = (1..point.run.instances as usize).into_par_iter();
        let others = in_order(others.map(|number| cost(&draw(number as u64)?)))?;
        let everyone = first.with_everyone();
        // Without a simulation, nobody arrives.
        let largest = if self.simulates { &*everyone } else { &first };
        let slow = at_work.filter_map(|((spec, contender), plans)| {
            let warning =
                cost::slowness(point, largest, (spec, &**self.placer(contender)?), plans)?;
            Some(((plans, contender.name.clone()), warning))
        });
        Ok(Survey {
            slow: slow.collect(),
            graph: StoredGraph::of(&everyone.application),
            nodes: GraphNode::all(&first.topology),
            cost: others.into_iter().fold(of_first, Cost::and),
        })
    }
}

pub fn first_feasible(
    base: &Point,
    number: u64,
    name: &str,
    placer: &dyn Placer,
) -> Result<Draw, Diagnostic> {
    for attempt in 0..base.run.max_redraws {
        let instance = base.instance(number, attempt)?;
        match feasible(placer, &Problem::new(&instance, name).under(&base.run.settings)) {
            Ok(_) => return Ok(Draw { attempt, exhausted: false }),
            Err(PlaceError::Infeasible(_)) => {}
            Err(PlaceError::Failed(reason)) => {
                return Err(Diagnostic::new(format!(
                    "`{name}` fails on instance {number}: {reason}"
                ))
                .key("run.redraw_until_feasible")
                .help("name a placer that can place every draw, such as `cloud`"));
            }
        }
    }
    Ok(Draw { attempt: base.run.max_redraws.saturating_sub(1), exhausted: true })
}
