//! Places, and runs each distinct placement on a cluster of its own.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::cluster::Cluster;
use super::emulator::{Emulator, WARMUP};
use super::home::{self, FlinkHome, MODELLED};
use super::outcome::{EmulatedPlacement, EmulatedSink, Emulation, SinkRun, Unmeasured};
use super::run::FlinkRun;
use super::{job, machine, refusals};
use crate::engine::Settings;
use crate::export::flink::Deployment;
use crate::model::wording::{listed, one_line};
use crate::model::{Instance, Placement, Seconds};
use crate::study::children::ScratchFolder;
use crate::study::deployable::Deployable;
use crate::study::{Progress, Study, StudyError, placing, simulate};

/// Simulated runs for each of Flink's.
const REPLICATIONS: u64 = 40;
/// Fewer deliveries than this say little of a mean, and nothing of a tail.
const FEW_MESSAGES: u64 = 100;

struct EmulationSession<'a> {
    study: &'a Study<'a>,
    home: FlinkHome,
    instance: Arc<Instance>,
    settings: Settings,
    runs: u32,
    /// In runs on Flink.
    progress: Progress,
}

impl Study<'_> {
    /// Does `edgeplace emulate`: runs each placer's placement of the first instance on a private
    /// Flink, in real time, and simulates the same runs. It needs Linux and a JDK.
    ///
    /// # Errors
    /// For a scenario that cannot be emulated, without Flink or Java, when no placer has a feasible
    /// placement, and when it is told to stop. A placement that Flink fails to run is a result.
    pub fn emulate(&self, emulator: &Emulator) -> Result<Emulation, StudyError> {
        self.prepared(false, |prepared| {
            let deployable = Deployable::new(&prepared, "emulate")?;
            refusals::check(&deployable)?;
            let home = FlinkHome::open(&emulator.flink_home)?;
            let (instance, changes) = refusals::as_emulated(&deployable.instance);
            let placements = Vec::from_iter(deployable.placements());
            let feasible = placements.iter().filter_map(|(_, own)| own.as_ref().ok());
            let feasible = Vec::from_iter(feasible.map(|own| (scaled(&instance, own), own)));
            let mut deployments = Vec::<Deployment<'_>>::new();
            for &(ref instance, placement) in &feasible {
                if deployments.iter().all(|other| other.placement != placement) {
                    refusals::check_replicas(&instance.application)?;
                    let deployment = Deployment::new(instance, placement)?;
                    machine::check(&deployment)?;
                    deployments.push(deployment);
                }
            }
            if let ([], Some((placer, Err(why)))) = (&deployments[..], placements.first()) {
                let reason = format!("no placer has a feasible placement; for {placer}, {why}");
                return Err(StudyError::Flink { reason });
            }
            home::check_java()?;

            let own = &deployable.point.run.settings;
            let settings = Settings {
                scheduler: self.scheduler,
                max_backlog: own.max_backlog,
                ..Settings::new(WARMUP, emulator.duration_for(own.duration))
            };
            let mut emulation = Emulation {
                name: self.scenario.name().into(),
                flink_version: home.version.clone(),
                duration: settings.duration,
                runs: emulator.runs,
                figures: self.scenario.figures.clone(),
                notes: [deployable.notes.clone(), changes].concat(),
                ..Emulation::default()
            };
            let (runs, instance) = (emulator.runs, Arc::clone(&instance));
            let total = deployments.len() as u64 * u64::from(runs);
            let progress = Progress { total, ..Progress::default() };
            let mut session =
                EmulationSession { study: self, home, instance, settings, runs, progress };
            let outcomes = deployments.iter().map(|deployment| session.emulate(deployment));
            let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
            for (placer, placement) in &placements {
                let at = deployments.iter().position(|own| Ok(own.placement) == placement.as_ref());
                let why = placement.as_ref().err().cloned().unwrap_or_default();
                let outcome =
                    at.map_or(Err(Unmeasured::Infeasible(why)), |at| outcomes[at].clone());
                emulation.placers.push((placer.clone(), outcome));
            }
            emulation.warnings = prepared.index.warnings().chain(warnings(&emulation)).collect();
            Ok(emulation)
        })
    }
}

impl EmulationSession<'_> {
    fn emulate(
        &mut self,
        deployment: &Deployment<'_>,
    ) -> Result<Result<EmulatedPlacement, Unmeasured>, StudyError> {
        self.study.tell(self.progress);
        let done = self.progress.done + u64::from(self.runs);
        let outcome = ScratchFolder::new("edgeplace-flink-").and_then(|mut scratch| {
            self.run_in(scratch.path(), deployment).map_err(|error| {
                if !self.study.interrupted() {
                    scratch.keep();
                }
                io::Error::other(format!("{error}; the logs are in {}", scratch.path().display()))
            })
        });
        if self.study.interrupted() {
            let Progress { done, total, .. } = self.progress;
            return Err(StudyError::Interrupted { done, total });
        }
        self.progress.done = done;
        Ok(outcome.map_err(|error| Unmeasured::Failed(one_line(&error.to_string()))))
    }

    fn run_in(
        &mut self,
        folder: &Path,
        deployment: &Deployment<'_>,
    ) -> io::Result<EmulatedPlacement> {
        let (instance, app) = (deployment.instance, &deployment.instance.application);
        self.home.compile(folder, &deployment.java(|vertex| job::label(app, vertex)))?;
        std::fs::write(folder.join("job.properties"), job::describe(deployment, self.runs))?;
        let mut cluster = Cluster::start(&self.home, deployment, folder)?;
        let sink = |sink| EmulatedSink { name: app.name(sink).into(), ..EmulatedSink::default() };
        let mut all =
            EmulatedPlacement { sinks: app.sinks().map(sink).collect(), ..Default::default() };
        for number in 0..self.runs {
            let mut run = FlinkRun { study: self.study, deployment, cluster: &mut cluster, number };
            let placement = run.locate()?;
            let mut longest = 0.0;
            for simulated in self.simulate(&placement, number)? {
                for (sink, run) in all.sinks.iter_mut().zip(&simulated) {
                    sink.simulated.add(run);
                    longest = run.latency.max().unwrap_or_default().0.max(longest);
                }
            }
            let (measured, load) = run.measure(&self.settings, Seconds(longest))?;
            all.sinks.iter_mut().zip(&measured).for_each(|(sink, run)| sink.measured.add(run));
            all.ran_on.push(placing::named_placement(instance, &placement));
            all.load =
                all.load.into_iter().chain(load).max_by(|a, b| a.total().total_cmp(&b.total()));
            self.progress.done += 1;
            self.study.tell(self.progress);
        }
        Ok(all)
    }

    /// What each sink gets in each replication, with the replicas where Flink put them.
    fn simulate(&self, placement: &Placement, run: u32) -> io::Result<Vec<Vec<SinkRun>>> {
        let replications = (0..REPLICATIONS).into_par_iter().map(|replication| {
            let replication = u64::from(run) * REPLICATIONS + replication;
            let settings = Settings { replication, ..self.settings.clone() };
            let (found, _) = simulate::measure(
                &self.instance,
                placement,
                &settings,
                simulate::Replanning::default(),
            )?;
            let run = |sink| SinkRun {
                latency: found.whole.sink_latency(sink),
                arrived: found.whole.deliveries_at(sink).arrived,
            };
            Ok(self.instance.application.sinks().map(run).collect())
        });
        replications.collect::<Result<_, String>>().map_err(io::Error::other)
    }
}

/// With the placement's own replicas, which share cores where they do in the simulation.
fn scaled<'a>(instance: &'a Instance, placement: &Placement) -> Cow<'a, Instance> {
    match instance.application.is_elastic() {
        true => instance.as_routed(placement),
        false => instance.scaled_for(placement),
    }
}

fn warnings(emulation: &Emulation) -> Vec<String> {
    let loads = emulation.measured().filter_map(|(placer, runs)| runs.load?.warning(placer));
    let mut warnings = Vec::from_iter(loads);
    let sinks = emulation.measured().flat_map(|(_, runs)| &runs.sinks);
    let starved = sinks.filter(|sink| sink.measured.latency.count() < FEW_MESSAGES);
    let starved =
        Vec::from_iter(indexmap::IndexSet::<_>::from_iter(starved.map(|sink| &sink.name)));
    if !starved.is_empty() {
        warnings.push(format!(
            "Fewer than {FEW_MESSAGES} messages reached {} on Flink, which is too few to judge by. \
             Raise --duration or --runs.",
            one_line(&listed(&starved, 3))
        ));
    }
    if !emulation.flink_version.starts_with(&format!("{MODELLED}.")) {
        warnings.push(format!(
            "This is Flink {}, and the simulation has the mechanisms of {MODELLED}.",
            emulation.flink_version
        ));
    }
    warnings
}
