//! Computes the runs that the journal lacks, in parallel, and records each as it ends.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rayon::prelude::*;

use super::digest::Digest;
use super::first_placement::first_placement;
use super::index::{DesignCell, PointPlan};
use super::journal::{Journal, JournalLine, Store};
use super::outcome::RunOutcome;
use super::placing::{self, Bound};
use super::prepare::Prepared;
use super::sharding::OwnRuns;
use super::simulate::Replanning;
use super::timings::Timings;
use super::{Placed, Progress, Status, Study, StudyError, simulate};
use crate::engine::Settings;
use crate::metrics::{Measured, Metric};
use crate::model::{Instance, Placement, Seconds, interrupt};
use crate::scenario::Point;

/// The `--messages` sample has at most this many messages of a run, and about this many in all.
const SAMPLE_PER_RUN: u64 = 10_000;
const SAMPLE_PER_STUDY: u64 = 1_000_000;
/// So many runs of each placer and planner at a point keep their resources' use over time, which
/// takes more room than all else in a record.
const FOLLOWED_RUNS: u64 = 10;

/// What the threads share. They lock it once for each placement and run.
#[derive(Default)]
struct ExecutionState {
    journal: Option<Journal>,
    computed: HashMap<Digest, RunOutcome>,
    placing_times: HashMap<Digest, Seconds>,
    progress: Progress,
    timings: Timings,
    /// The first error ends the study.
    error: Option<StudyError>,
}

impl ExecutionState {
    fn append(&mut self, line: Option<JournalLine>) {
        if let (Some(journal), Some(line), None) = (&mut self.journal, line, &self.error) {
            self.error = journal.append(&line).err();
        }
    }
}

struct Execution<'a> {
    study: &'a Study<'a>,
    prepared: &'a Prepared<'a>,
    part: &'a OwnRuns<'a>,
    known: &'a Store,
    sample: usize,
    state: Mutex<ExecutionState>,
}

/// One instance at one point.
struct InstanceTask<'a> {
    point: &'a Point,
    plan: &'a PointPlan,
    instance: Arc<Instance>,
    /// `None` when there is no journal.
    scope: Option<u64>,
}

/// A placement whose runs are under way.
struct StartedPlacement {
    placed: Arc<Placed>,
    /// Its id in the journal.
    id: Digest,
    /// Present when it is feasible.
    placement: Option<Placement>,
}

/// The finished work of a process.
pub struct Executed {
    pub progress: Progress,
    pub timings: Timings,
}

/// Adds to `store` all runs of `part` that it lacks, or that failed before.
pub fn execute(
    study: &Study<'_>,
    prepared: &Prepared<'_>,
    part: &OwnRuns<'_>,
    store: &mut Store,
    journal: Option<Journal>,
) -> Result<Executed, StudyError> {
    let runs = prepared.index.runs(|replications| replications.first).max(1);
    let sample =
        if study.messages { (SAMPLE_PER_STUDY / runs).clamp(1, SAMPLE_PER_RUN) } else { 0 };
    let state = Mutex::new(ExecutionState { journal, ..ExecutionState::default() });
    let execution =
        Execution { study, prepared, part, known: store, sample: sample as usize, state };
    let pending = execution.pending();
    let points: Vec<_> = pending.chunk_by(|a, b| a.0 == b.0).collect();
    let points = points.into_par_iter().with_max_len(1);
    let cut_short = interrupt::catch(|| points.for_each(|problems| execution.point(problems)));
    let ExecutionState { journal, computed, placing_times, progress, timings, error } =
        std::mem::take(&mut *execution.state());
    store.runs.extend(computed);
    store.placing_times.extend(placing_times);
    let closed = journal.map_or(Ok(()), Journal::close);
    error.map_or(closed, Err)?;
    if cut_short.is_err() || study.interrupted() {
        return Err(StudyError::Interrupted { done: progress.done, total: progress.total });
    }
    Ok(Executed { progress, timings })
}

impl Execution<'_> {
    fn state(&self) -> MutexGuard<'_, ExecutionState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stopped(&self) -> bool {
        self.study.interrupted() || self.state().error.is_some()
    }

    /// Ctrl-C reaches outside programs too, and their death is not the run's fault.
    fn worth_recording(&self, status: Status) -> bool {
        status != Status::Failed || !self.study.interrupted()
    }

    fn report(&self, change: impl FnOnce(&mut ExecutionState)) {
        let mut state = self.state();
        change(&mut state);
        self.study.tell(state.progress);
    }

    fn journalled(&self, cell: DesignCell, replication: u64) -> Option<&RunOutcome> {
        let outcome = self.known.runs.get(&self.prepared.index.run_key(cell, replication));
        outcome.filter(|outcome| outcome.status != Status::Failed)
    }

    /// The journal keeps no messages, so a sample of them takes the same simulation again.
    fn reusable(&self, cell: DesignCell, replication: u64) -> Option<RunOutcome> {
        let outcome = self.journalled(cell, replication)?;
        (self.sample == 0 || outcome.measured.is_none()).then(|| outcome.clone())
    }

    /// How far the journal takes a cell, and how many replications it is known to have.
    fn progress(&self, cell: DesignCell) -> (Progress, u64) {
        let own = |replication: u64| self.part.has(cell, replication);
        let reuse = |replication| own(replication).then(|| self.reusable(cell, replication))?;
        let replications = self.prepared.index.points[cell.point].replications;
        let outcomes = replications.gather(|batch| batch.map(reuse).collect());
        let (done, known) = (outcomes.iter().flatten().count() as u64, outcomes.len() as u64);
        let total = (0..known).filter(|&replication| own(replication)).count() as u64;
        (Progress { done, total, reused: done, ..Progress::default() }, known)
    }

    fn unfinished(&self, cell: DesignCell) -> bool {
        let (progress, _) = self.progress(cell);
        progress.done < progress.total
    }

    /// The points and instances that have work left.
    fn pending(&self) -> Vec<(usize, u64)> {
        let (index, mut sum) = (&self.prepared.index, Progress::default());
        let pending = index.problems().filter(|&(point, instance)| {
            let left = sum.total - sum.done;
            for (progress, _) in index.cells(point, instance).map(|cell| self.progress(cell)) {
                sum.total += progress.total;
                sum.done += progress.done;
            }
            sum.total - sum.done > left
        });
        let pending = pending.collect();
        self.report(|state| state.progress = Progress { reused: sum.done, ..sum });
        pending
    }

    fn point(&self, problems: &[(usize, u64)]) {
        let Some(&(position, _)) = problems.first().filter(|_| !self.stopped()) else { return };
        let (index, plan) = (&self.prepared.index, &self.prepared.index.points[position]);
        let scope = index.builds.first().map(|build| build.scope(plan));
        let done = self.prepared.scenario.point(position).and_then(|point| {
            problems.par_iter().with_max_len(1).try_for_each(|&(_, number)| {
                if !self.stopped() {
                    let instance = Arc::new(point.instance(number, index.attempt(number))?);
                    let cells = index.cells(position, number).filter(|&cell| self.unfinished(cell));
                    let task = InstanceTask { point: &point, plan, instance, scope };
                    self.task(&task, &cells.collect::<Vec<_>>());
                }
                Ok(())
            })
        });
        if let Err(diagnostic) = done {
            self.state().error.get_or_insert(diagnostic.into());
        }
    }

    fn task(&self, task: &InstanceTask<'_>, cells: &[DesignCell]) {
        let key = |cell| self.prepared.index.placement_key(cell);
        let bound = match cells.iter().all(|&cell| self.known.placements.contains_key(&key(cell))) {
            true => Err("it is not needed again".into()),
            false => placing::bound(&task.instance),
        };
        let placers: Vec<_> = cells.chunk_by(|a, b| a.placer == b.placer).collect();
        placers.into_par_iter().with_max_len(1).for_each(|cells| {
            if let Some(start) = self.start(task, cells[0], &bound) {
                cells.par_iter().with_max_len(1).for_each(|&cell| self.cell(task, &start, cell));
            }
        });
    }

    fn start(
        &self,
        task: &InstanceTask<'_>,
        cell: DesignCell,
        bound: &Bound,
    ) -> Option<StartedPlacement> {
        let (key, contender) =
            (self.prepared.index.placement_key(cell), &task.plan.placers[cell.placer]);
        let placer = &**self.prepared.placer(contender).filter(|_| !self.stopped())?;
        let mut time = self.known.placing_times.get(&key).copied();
        let placed = self.known.placements.get(&key).cloned().unwrap_or_else(|| {
            let began = Instant::now();
            let placed =
                first_placement(&task.point.run, &task.instance, (&contender.name, placer), bound);
            let (took, mut state) = (began.elapsed(), self.state());
            let work = state.timings.of(&contender.name);
            work.placements += 1;
            work.placing_s += took.as_secs_f64();
            time = self.study.timed.then_some(Seconds(took.as_secs_f64()));
            state.placing_times.extend(time.map(|time| (key, time)));
            Arc::new(placed)
        });
        // A reused placement is written again, so that each journal file stands on its own.
        let (line, id) =
            task.scope.map(|scope| JournalLine::placement(scope, key, &placed, time)).unzip();
        self.worth_recording(placed.status).then(|| self.state().append(line))?;
        let feasible = placed.status == Status::Ok;
        let placement = feasible.then(|| placing::restore(&task.instance, &placed)).flatten();
        Some(StartedPlacement { placed, id: id.unwrap_or_default(), placement })
    }

    fn cell(&self, task: &InstanceTask<'_>, start: &StartedPlacement, cell: DesignCell) {
        let (_, counted) = self.progress(cell);
        let replicate = |replication: u64| {
            let reused =
                self.part.has(cell, replication).then(|| self.reusable(cell, replication))?;
            if replication >= counted {
                self.report(|ExecutionState { progress, .. }| {
                    progress.total += 1;
                    progress.done += u64::from(reused.is_some());
                    progress.reused += u64::from(reused.is_some());
                });
            }
            reused.or_else(|| self.run(task, start, cell, replication))
        };
        task.plan.replications.gather(|batch| {
            let batch = (batch.start as usize..batch.end as usize).into_par_iter().with_max_len(1);
            batch.map(|replication| replicate(replication as u64)).collect()
        });
    }

    fn run(
        &self,
        task: &InstanceTask<'_>,
        start: &StartedPlacement,
        cell: DesignCell,
        replication: u64,
    ) -> Option<RunOutcome> {
        let began = (!self.stopped()).then(Instant::now)?;
        let outcome = self.outcome(task, start, cell, replication);
        let (took, key) = (began.elapsed(), self.prepared.index.run_key(cell, replication));
        self.worth_recording(outcome.status).then_some(())?;
        let scope = task.scope.filter(|_| self.journalled(cell, replication).is_none());
        let line = scope.map(|scope| JournalLine::run(scope, key, start.id, &outcome));
        self.report(|state| {
            state.append(line);
            state.progress.done += 1;
            if let Some(measured) = &outcome.measured {
                let work = state.timings.of(&task.plan.placers[cell.placer].name);
                work.simulations += 1;
                work.simulating_s += took.as_secs_f64();
                work.visits += measured.fields.get(Metric::Visits).unwrap_or(0.0) as u64;
            }
            state.computed.insert(key, outcome.clone());
        });
        Some(outcome)
    }

    fn outcome(
        &self,
        task: &InstanceTask<'_>,
        start: &StartedPlacement,
        cell: DesignCell,
        replication: u64,
    ) -> RunOutcome {
        let (placed, planner) = (Arc::clone(&start.placed), &task.plan.planners[cell.planner]);
        if placed.status != Status::Ok {
            return RunOutcome {
                status: placed.status,
                reason: placed.reason.clone(),
                placed,
                measured: None,
            };
        }
        let settings = Settings {
            replication,
            scheduler: self.study.scheduler,
            sample: self.sample,
            ..task.point.run.settings.clone()
        };
        let unfit = || String::from("the journal's placement does not fit; run again with --fresh");
        let measured = start.placement.as_ref().ok_or_else(unfit).and_then(|placement| {
            let replanning = Replanning {
                rules: task.point.reconfigure.as_ref(),
                name: &planner.name,
                planner: self.prepared.placer(planner).map(|planner| &**planner),
                first_placer: self.prepared.placer(&task.plan.placers[cell.placer]),
            };
            simulate::run(&task.instance, placement, &settings, replanning)
        });
        let is_followed =
            cell.instance * task.plan.replications.first + replication < FOLLOWED_RUNS;
        let trimmed = |mut measured: Measured| {
            let resources = measured.resources.iter_mut().filter(|_| !is_followed);
            resources.for_each(|resource| resource.details.forget_over_time());
            Arc::new(measured)
        };
        match measured.map(trimmed) {
            Ok(measured) => {
                RunOutcome { status: Status::Ok, reason: None, placed, measured: Some(measured) }
            }
            Err(why) => RunOutcome {
                status: Status::Failed,
                reason: Some(why.into()),
                placed,
                measured: None,
            },
        }
    }
}
