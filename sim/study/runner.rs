//! Runs a study, in memory or with the journal of a results folder.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use super::assemble::{assemble, outline};
use super::children::lock;
use super::description::Description;
use super::digest::Digest;
use super::execute::execute;
use super::folder::INDEX;
use super::folder::JOURNAL;
use super::index::{BuildId, RESOLVED};
use super::journal::{self, Journal, Store};
use super::outcome::RunOutcome;
use super::sharding::OwnRuns;
use super::timings::TIMINGS;
use super::{Folder, Progress, Results, Shard, Study, StudyError};
use crate::scenario::Diagnostic;

/// The finished runs of a study in memory that was interrupted.
#[derive(Default)]
pub struct KeptRuns(Mutex<HashMap<Digest, RunOutcome>>);

impl Study<'_> {
    /// Runs the study in memory, and writes nothing. A run that fails is part of the results.
    ///
    /// # Errors
    /// When a placer refuses its options or an instance cannot be drawn.
    pub fn run(&self) -> Result<Results, StudyError> {
        self.run_in_memory(None)
    }

    /// As [`Self::run`], but it reuses the runs that an interruption has left in `kept`. If it is
    /// interrupted too, it leaves its own there, and its results lack the others.
    #[doc(hidden)]
    pub fn resume(&self, kept: &KeptRuns) -> Result<Results, StudyError> {
        self.run_in_memory(Some(kept))
    }

    fn run_in_memory(&self, kept: Option<&KeptRuns>) -> Result<Results, StudyError> {
        self.prepared(true, |mut prepared| {
            prepared.add_map()?;
            let description = prepared.index.describe(self.scenario, &self.command, self.shard);
            let (part, mut store) = (OwnRuns::new(&prepared.index, self.shard), Store::default());
            if let Some(KeptRuns(runs)) = kept.filter(|_| !self.fresh) {
                store.runs = lock(runs).clone();
            }
            match (execute(self, &prepared, &part, &mut store, None), kept) {
                (Err(StudyError::Interrupted { .. }), Some(KeptRuns(runs))) => {
                    *lock(runs) = store.runs.clone();
                }
                (Ok(done), Some(KeptRuns(runs))) if done.progress.reused > 0 => {
                    *lock(runs) = HashMap::new();
                }
                (outcome, _) => drop(outcome?),
            }
            Ok(assemble(&prepared.index, description, store, &part, Vec::new()))
        })
    }

    /// Runs what the folder's journal lacks, and adds each run to it as it ends. Then does `report`
    /// on the study's threads, before it lets another process into the folder. Before the first
    /// run, `claim` sees the results' outline.
    pub(crate) fn run_then<T: Send>(
        &self,
        folder: &mut Folder,
        claim: impl FnOnce(&Results, &Folder) -> Result<(), Diagnostic> + Send,
        report: impl FnOnce(Results, &mut Folder) -> Result<T, StudyError> + Send,
    ) -> Result<T, StudyError> {
        let began = Instant::now();
        journal::refuse_future(self.since)?;
        let (stem, timings) = match self.shard.map(Shard::file_stem) {
            Some(stem) => (stem.clone(), format!("{JOURNAL}/timings-{stem}.json")),
            None => (journal::WHOLE_STUDY.into(), TIMINGS.into()),
        };
        folder.claim(&[INDEX, RESOLVED, &timings])?;
        Journal::claim(folder, &stem)?;
        journal::spare_saved(folder.root())?;
        self.prepared(true, |mut prepared| {
            prepared.add_map()?;
            claim(&outline(&prepared.index), folder)?;
            let build = BuildId::current(self.scheduler);
            let waiting = || self.tell(Progress { waiting: true, ..Progress::default() });
            let journal = Journal::open(folder, &stem, &build, self.since, waiting)?;
            prepared.index.builds.insert(build);
            let description = prepared.index.describe(self.scenario, &self.command, self.shard);
            write_description(&description, folder)?;
            let (index, part) = (&prepared.index, OwnRuns::new(&prepared.index, self.shard));
            let files = if self.fresh { Vec::new() } else { journal::files(folder.root()) };
            let mut store = Store::read(&files, &index.scopes().collect(), self.since)?;
            let done = execute(self, &prepared, &part, &mut store, Some(journal))?;
            folder.keep(TIMINGS);
            if done.progress.done > done.progress.reused {
                let json = done.timings.json(done.progress, began.elapsed());
                folder.add(&timings, json.as_bytes());
            }
            let results = assemble(index, description, store, &part, Vec::new());
            drop(prepared);
            self.tell(Progress { writing: true, ..done.progress });
            report(results, folder)
        })
    }
}

pub fn write_description(description: &Description, folder: &mut Folder) -> Result<(), StudyError> {
    folder.write(INDEX, &description.index)?;
    if let Some(text) = &description.resolved {
        folder.add(RESOLVED, text);
    }
    Ok(())
}
