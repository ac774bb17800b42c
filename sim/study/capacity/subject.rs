//! One placer and planner on one instance, set up at any load or value of a key.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::estimate::Estimate;
use crate::model::{Bandwidth, Instance, Link, Placement, Rate};
use crate::placers::{Host, PlaceError, Placer, Problem};
use crate::scenario::{Diagnostic, NO_PLANNER, PlacerSpec, Point, VariedKey};
use crate::study::Study;
use crate::study::host::FileHost;
use crate::study::index::DesignCell;
use crate::study::placing::guarded;
use crate::study::prepare::Prepared;

/// Why a search ends without an answer.
pub enum Halt {
    Input(Diagnostic),
    /// A placer or a run broke.
    Failed(String),
    Interrupted,
}

impl From<Diagnostic> for Halt {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic)
    }
}

/// The system at one value.
pub struct Setup {
    pub point: Arc<Point>,
    pub instance: Arc<Instance>,
    /// Or the bottleneck that makes it infeasible.
    pub placement: Result<Placement, String>,
    pub placer: Arc<dyn Placer>,
    /// By name; `none` has no placer.
    pub planner: (String, Option<Arc<dyn Placer>>),
}

/// Beside a trace, `rate` is only what placers plan for. A source never sends above its trace's peak.
/// Likewise, a link never has less than its trace's lowest bandwidth.
pub fn as_offered(instance: &Instance) -> Instance {
    let app = &instance.application;
    let application = app.with_load(|vertex| {
        let source = app.source(vertex)?;
        let peak = source.trace.as_ref()?.steps.iter().map(|step| step.1.0).fold(0.0, f64::max);
        Some(source.mean_rate(Rate(source.rate.0.min(peak))).0)
    });
    let lowest = |link: &Link| {
        let steps = link.trace.iter().flat_map(|trace| &trace.steps);
        steps.map(|step| step.1.0).reduce(f64::min).filter(|&lowest| lowest > link.bandwidth.0)
    };
    let mut topology = Arc::clone(&instance.topology);
    if topology.traced().iter().any(|&link| lowest(topology.link(link)).is_some()) {
        topology = Arc::new(topology.changed(|_, links| {
            for link in links {
                link.bandwidth = lowest(link).map_or(link.bandwidth, Bandwidth);
            }
        }));
    }
    Instance { application, topology, ..instance.clone() }
}

pub struct Subject<'a> {
    pub study: &'a Study<'a>,
    pub varied: Option<&'a VariedKey>,
    /// As the scenario has them.
    pub point: Arc<Point>,
    pub instance: Arc<Instance>,
    pub warnings: Vec<String>,
    cell: DesignCell,
    attempt: u64,
    replace: bool,
    /// The placer's answers by the bits of their values. Without `replace`, one serves for all.
    placed: BTreeMap<u64, Result<Placement, String>>,
}

impl<'a> Subject<'a> {
    pub fn new(
        study: &'a Study<'a>,
        prepared: &Prepared<'_>,
        cell: DesignCell,
        replace: bool,
        varied: Option<&'a VariedKey>,
    ) -> Result<Self, Halt> {
        if study.interrupted() {
            return Err(Halt::Interrupted);
        }
        let point = Arc::new(study.scenario.point(cell.point)?);
        let attempt = prepared.index.attempt(cell.instance);
        let instance = Arc::new(point.instance(cell.instance, attempt)?);
        let (warnings, placed) = Default::default();
        Ok(Self { study, varied, point, instance, warnings, cell, attempt, replace, placed })
    }

    pub fn at(&mut self, value: f64) -> Result<Setup, Halt> {
        if self.study.interrupted() {
            return Err(Halt::Interrupted);
        }
        let (point, instance) = match self.varied {
            None => (Arc::clone(&self.point), self.instance.with_rates_times(value)),
            Some(key) => {
                let point = key.point(self.study.scenario, self.cell.point, value)?;
                let instance = point.instance(self.cell.instance, self.attempt)?;
                (Arc::new(point), instance)
            }
        };
        let kept = self.placed.values().find(|answer| answer.is_ok() && !self.replace);
        let answer = match kept.or(self.placed.get(&value.to_bits())) {
            Some(known) => known.clone(),
            None => self.place(&point, &instance, value)?,
        };
        let placement = answer.and_then(|placement| {
            Estimate::of(&as_offered(&instance), &placement)
                .map(|_| placement)
                .map_err(|why| why.to_string())
        });
        let spec = &point.planners[self.cell.planner];
        let planner = (spec.kind != NO_PLANNER).then(|| self.build(&point, spec)).transpose()?;
        let planner = (spec.name.clone(), planner);
        let placer = self.build(&point, &point.compare[self.cell.placer])?;
        Ok(Setup { point, instance: Arc::new(instance), placement, placer, planner })
    }

    fn place(
        &mut self,
        point: &Point,
        instance: &Instance,
        value: f64,
    ) -> Result<Result<Placement, String>, Halt> {
        let spec = &point.compare[self.cell.placer];
        let placer = self.build(point, spec)?;
        let problem = Problem::new(instance, &spec.name).under(&point.run.settings);
        let answer = match guarded("the placer", || placer.place(&problem)).map_err(Halt::Failed)? {
            Ok(proposal) => {
                // Those of the first answer stand for all.
                if self.placed.values().all(Result::is_err) {
                    self.warnings.extend(proposal.warnings);
                    if !self.replace && value != 1.0 {
                        self.warnings.push(format!(
                            "it has no placement for the load as written, so this is its \
                             placement for {value} times that; --replace places anew at each load"
                        ));
                    }
                }
                Ok(proposal.placement)
            }
            Err(PlaceError::Infeasible(bottleneck)) => Err(bottleneck),
            Err(PlaceError::Failed(reason)) => return Err(Halt::Failed(reason)),
        };
        self.placed.insert(value.to_bits(), answer.clone());
        Ok(answer)
    }

    /// The varied key may be one of its options.
    fn build(&self, point: &Point, spec: &PlacerSpec) -> Result<Arc<dyn Placer>, Diagnostic> {
        let Study { scenario, allow_commands, .. } = *self.study;
        let host: Arc<dyn Host> = Arc::new(FileHost::new(&scenario.folder, allow_commands));
        let placer = scenario.registry.build(&spec.kind, &spec.options, &host);
        placer.map_err(|error| point.option_error(spec, &error))
    }
}
