//! A scenario, and how to run it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use rayon::ThreadPool;

use super::description::RERUN;
use super::error::cannot;
use super::prepare::Prepared;
use super::{Progress, Shard, StudyError};
use crate::engine::Scheduler;
use crate::model::interrupt;
use crate::scenario::Scenario;

/// A thread that waits for another takes on further runs meanwhile, on the same stack.
pub const STACK_BYTES: usize = 16 << 20;

/// Every run of a scenario: each sweep point, instance, placer, planner and replication.
#[derive(Clone)]
pub struct Study<'a> {
    pub(super) scenario: &'a Scenario,
    jobs: usize,
    pub(super) allow_commands: bool,
    pub(super) scheduler: Scheduler,
    pub(super) shard: Option<Shard>,
    pub(super) fresh: bool,
    /// The journal's older records are ignored.
    pub(crate) since: Option<SystemTime>,
    pub(super) messages: bool,
    /// Whether the journal and the results keep how long each placement took, which no rerun repeats.
    pub(super) timed: bool,
    pub(super) command: String,
    stop: Option<&'a AtomicBool>,
    progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    forewarn: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl<'a> Study<'a> {
    /// A study on all cores, which may start no outside program.
    pub fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            jobs: 0,
            allow_commands: false,
            scheduler: Scheduler::Fast,
            shard: None,
            fresh: false,
            since: None,
            messages: false,
            timed: false,
            command: RERUN.into(),
            stop: None,
            progress: None,
            forewarn: None,
        }
    }

    /// Uses so many threads; 0 is one for each core.
    #[must_use]
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Lets `command` placers start the programs that the scenario names.
    #[must_use]
    pub fn allow_commands(self, allow_commands: bool) -> Self {
        Self { allow_commands, ..self }
    }

    /// Simulates under this scheduler.
    #[must_use]
    pub fn scheduler(self, scheduler: Scheduler) -> Self {
        Self { scheduler, ..self }
    }

    /// Runs only this part. The results then hold only its runs.
    #[must_use]
    pub fn shard(self, shard: impl Into<Option<Shard>>) -> Self {
        Self { shard: shard.into(), ..self }
    }

    /// Computes again what a folder's journal has.
    #[must_use]
    pub fn fresh(self, fresh: bool) -> Self {
        Self { fresh, ..self }
    }

    /// Keeps a sample of each run's delivered messages. The journal has none, so its runs are
    /// simulated again.
    #[must_use]
    pub fn sample_messages(self, messages: bool) -> Self {
        Self { messages, ..self }
    }

    /// Sets the command that `report.html` gives to reproduce the results.
    #[must_use]
    pub fn command(self, command: impl Into<String>) -> Self {
        Self { command: command.into(), ..self }
    }

    /// Once `flag` is set, no more runs start and no more failures are recorded. Those under way
    /// finish, and the study ends with [`StudyError::Interrupted`].
    #[must_use]
    pub fn stop_when(self, flag: &'a AtomicBool) -> Self {
        Self { stop: Some(flag), ..self }
    }

    /// Calls `listener` as work finishes. The other threads wait for it to return.
    #[must_use]
    pub fn on_progress(self, listener: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress: Some(listener), ..self }
    }

    /// Calls `listener` before the work starts, with a sentence for each placer or planner that
    /// will be slow on a problem of this size. The results do not repeat these warnings.
    #[must_use]
    pub fn on_early_warning(self, listener: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self { forewarn: Some(listener), ..self }
    }

    pub(super) fn tell(&self, progress: Progress) {
        self.progress.inspect(|tell| tell(progress));
    }

    pub(super) fn interrupted(&self) -> bool {
        self.stop.is_some_and(|stop| stop.load(Ordering::SeqCst)) || interrupt::is_due()
    }

    /// Checks the study, then does `work` on its threads.
    pub(super) fn prepared<T: Send>(
        &self,
        simulates: bool,
        work: impl FnOnce(Prepared<'a>) -> Result<T, StudyError> + Send,
    ) -> Result<T, StudyError> {
        let pool = threads(self.jobs, self.scenario.name())?;
        pool.install(|| {
            let prepared = Prepared::new(self.scenario, self.allow_commands, simulates)?;
            self.forewarn.inspect(|warn| prepared.forewarnings().for_each(warn));
            work(prepared)
        })
    }
}

/// So many threads for the work called `name`; 0 is one for each core.
pub fn threads(jobs: usize, name: &str) -> Result<ThreadPool, StudyError> {
    let watcher = interrupt::watcher();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES);
    let pool = pool.start_handler(move |_| interrupt::set_watcher(watcher.clone())).build();
    pool.map_err(std::io::Error::other).map_err(cannot("start threads for", Path::new(name)))
}
