//! Runs the suite's cases side by side.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::case::PreparedCase;
use super::entrants::Entrants;
use super::ranking::Leaderboard;
use super::suite::{SuiteCase, budgets};
use crate::placers::Registry;
use crate::study::{Folder, Progress, Results, Study, StudyError, lock, threads};

/// Placers on the fixed suite of `edgeplace leaderboard`.
///
/// ```
/// use edgeplace::{LeaderboardStudy, Registry};
///
/// let registry = Registry::new();
/// let study = LeaderboardStudy::new(&registry).compare(["cloud", "rtr"]).cases(["cameras"]);
/// study.run()?.write_json(std::io::stdout())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct LeaderboardStudy<'a> {
    registry: &'a Registry,
    compare: Vec<String>,
    cases: Vec<String>,
    commands: Vec<String>,
    jobs: usize,
    fresh: bool,
    stop: Option<&'a AtomicBool>,
    progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

fn texts(given: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    given.into_iter().map(Into::into).collect()
}

impl<'a> LeaderboardStudy<'a> {
    /// Each placer of `registry` that needs no option and is no autoscaler, on every case.
    pub fn new(registry: &'a Registry) -> Self {
        let (compare, cases, commands) = Default::default();
        Self {
            registry,
            compare,
            cases,
            commands,
            jobs: 0,
            fresh: false,
            stop: None,
            progress: None,
        }
    }

    /// Only these placers, beside the added ones. None means all.
    #[must_use]
    pub fn compare(self, placers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { compare: texts(placers), ..self }
    }

    /// Only these cases. None means all.
    #[must_use]
    pub fn cases(self, cases: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { cases: texts(cases), ..self }
    }

    /// Outside programs that take part too, each a `NAME=COMMAND` as `--add` takes it. They will
    /// be started, with all the rights of this process.
    #[must_use]
    pub fn commands(self, commands: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { commands: texts(commands), ..self }
    }

    /// Runs so many cases at a time; 0 is one for each core.
    #[must_use]
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// As [`Study::fresh`].
    #[must_use]
    pub fn fresh(self, fresh: bool) -> Self {
        Self { fresh, ..self }
    }

    /// As [`Study::stop_when`].
    #[must_use]
    pub fn stop_when(self, flag: &'a AtomicBool) -> Self {
        Self { stop: Some(flag), ..self }
    }

    /// As [`Study::on_progress`], for the runs of all cases.
    #[must_use]
    pub fn on_progress(self, listener: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress: Some(listener), ..self }
    }

    /// Runs it in memory, and writes nothing.
    ///
    /// # Errors
    /// When a placer or case is unknown, or a command is malformed or fails on its first problem.
    /// A later failure is part of the leaderboard.
    pub fn run(&self) -> Result<Leaderboard, StudyError> {
        self.run_in(None)
    }

    /// With a folder, each case has a journal below it.
    pub(crate) fn run_in(&self, root: Option<&Path>) -> Result<Leaderboard, StudyError> {
        let entrants = Entrants::new(self.registry, &self.compare, &self.commands)?;
        let chosen = SuiteCase::chosen(&self.cases)?;
        let cases = chosen.iter().map(|case| PreparedCase::new(case, &entrants, self.jobs));
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        if let Some(root) = root {
            cases.iter().try_for_each(|case| case.folder(root).map(drop))?;
        }
        cases.first().map_or(Ok(()), |case| case.try_programs(&entrants))?;
        let results = self.run_all(&cases, root)?;
        let outcomes = entrants.placers.iter().enumerate().map(|(position, (name, _))| {
            let own = cases.iter().zip(&results);
            (name.clone(), own.map(|(case, runs)| case.outcome(position, name, runs)).collect())
        });
        let names = Vec::from_iter(entrants.placers.iter().map(|(name, _)| name.as_str()));
        Ok(Leaderboard {
            budgets: budgets(&names, &entrants.registry),
            warnings: warnings(&entrants, &results),
            ..Leaderboard::new(chosen, outcomes)
        })
    }

    fn run_all(
        &self,
        cases: &[PreparedCase],
        root: Option<&Path>,
    ) -> Result<Vec<Results>, StudyError> {
        let (next, total) = (AtomicUsize::new(0), cases.iter().map(PreparedCase::runs).sum());
        let each = Mutex::new(vec![Progress::default(); cases.len()]);
        let tell = |at: usize, progress: Progress| {
            let mut each = lock(&each);
            each[at] = progress;
            self.progress.inspect(|tell| tell(sum(&each, total)));
        };
        // No parallel iterator: a thread that waits for its case would start another meanwhile.
        let finished = threads(self.jobs, "the leaderboard")?.broadcast(|_| {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::SeqCst));
            let finished = taken.map_while(|at| {
                let results = self.run_one(cases.get(at)?, root, &|progress| tell(at, progress));
                if results.is_err() {
                    next.store(cases.len(), Ordering::SeqCst);
                }
                Some((at, results))
            });
            Vec::from_iter(finished)
        });
        let mut finished = Vec::from_iter(finished.into_iter().flatten());
        finished.sort_by_key(|&(at, _)| at);
        let results = finished.into_iter().map(|(_, results)| results).collect();
        match results {
            Err(StudyError::Interrupted { .. }) => {
                Err(StudyError::Interrupted { done: sum(&lock(&each), total).done, total })
            }
            results => results,
        }
    }

    fn run_one(
        &self,
        case: &PreparedCase,
        root: Option<&Path>,
        tell: &(dyn Fn(Progress) + Sync),
    ) -> Result<Results, StudyError> {
        let Some(scenario) = &case.scenario else { return Ok(Results::default()) };
        // On one thread, a placer's time is its own work and all of that.
        let mut study = Study::new(scenario).jobs(1).fresh(self.fresh).on_progress(tell);
        study.timed = true;
        let study = study.command(format!("edgeplace leaderboard --cases {}", case.case.name));
        let study = self.stop.into_iter().fold(study, Study::stop_when);
        let Some(root) = root else { return study.run() };
        // Tables that `edgeplace report` has put there would no longer fit the runs.
        let tidy = |results, folder: &mut Folder| folder.tidy().map(|_| results);
        study.run_then(&mut case.folder(root)?, |_, _| Ok(()), tidy)
    }
}

fn sum(cases: &[Progress], total: u64) -> Progress {
    Progress {
        done: cases.iter().map(|case| case.done).sum(),
        total,
        reused: cases.iter().map(|case| case.reused).sum(),
        waiting: cases.iter().any(|case| case.waiting),
        writing: false,
    }
}

/// The first of each of the user's placers. The others' remedies are changes to a scenario.
fn warnings(entrants: &Entrants, results: &[Results]) -> Vec<String> {
    let own = entrants.placers.iter().filter(|(name, _)| entrants.registry.has_own(name));
    let first = own.filter_map(|(name, _)| {
        let runs = results.iter().flat_map(|case| case.runs.iter());
        let mut runs = runs.filter(|run| *run.placer == **name);
        Some(format!("{name}: {}", runs.find_map(|run| run.placed.warnings.first())?))
    });
    first.collect()
}
