//! Gives finished results a journal in a folder that they were not computed in.

use std::path::Path;

use super::description::Description;
use super::digest::Digest;
use super::folder::INDEX;
use super::index::{BuildId, Contender, DesignCell, Index, RESOLVED};
use super::journal::{self, Journal, JournalLine};
use super::outcome::RunOutcome;
use super::runner::write_description;
use super::{Folder, Name, Results, RunRecord, StudyError};
use crate::scenario::Diagnostic;

/// Writes all that `edgeplace report` needs. With `replace`, the results take the place of others
/// that were saved there.
pub fn save_journal(
    results: &Results,
    folder: &mut Folder,
    replace: bool,
) -> Result<(), StudyError> {
    let mut index = index_of(results)?;
    let build = BuildId::saved(index.builds.first(), content(results, &index));
    let vacant = |folder: &Folder| check_vacant(folder, (!replace).then_some(&build));
    folder.claim(&[INDEX, RESOLVED])?;
    Journal::claim(folder, journal::SAVED)?;
    vacant(folder)?;
    let mut journal = Journal::open(folder, journal::SAVED, &build, None, || ())?;
    // Another process may have had the lock first.
    vacant(folder)?;
    let mut last_placement = None;
    for (run, cell) in results.runs.iter().filter_map(|run| Some((run, cell(&index, run)?))) {
        let scope = build.scope(&index.points[cell.point]);
        let (line, id) =
            JournalLine::placement(scope, index.placement_key(cell), &run.placed, None);
        if last_placement.replace(id) != Some(id) {
            journal.append(&line)?;
        }
        let RunRecord { status, reason, placed, measured, .. } = run.clone();
        let outcome = RunOutcome { status, reason, placed, measured };
        let key = index.run_key(cell, run.replication);
        journal.append(&JournalLine::run(scope, key, id, &outcome))?;
    }
    journal.close()?;
    index.builds = [build].into();
    let resolved = results.description.resolved.clone();
    write_description(&Description { index: index.json(), resolved, shard: false }, folder)
}

fn index_of(results: &Results) -> Result<Index, Diagnostic> {
    if results.description.shard {
        return Err(Diagnostic::new("these results are those of one shard")
            .help("run each shard in a results folder, and merge the folders"));
    }
    serde_json::from_slice(&results.description.index)
        .map_err(|_| Diagnostic::new("these results are of no study, so there is nothing to save"))
}

/// Equal only for equal results.
fn content(results: &Results, index: &Index) -> Digest {
    results.runs.iter().fold(Digest::of(&(&index.name, &index.points)), |all, run| {
        all.and(Digest::of(&(run.status, &run.placed, &run.measured)), [0; 2])
    })
}

/// Refuses a folder that a command wrote and, given a build, one with other saved results.
fn check_vacant(folder: &Folder, only: Option<&BuildId>) -> Result<(), Diagnostic> {
    let root = folder.root();
    let occupied = || Diagnostic::new(format!("{} holds other results", root.display()));
    let saved = journal::is_saved(root);
    if journal::files(root).len() > usize::from(saved) || !saved && folder.has_own_files() {
        return Err(occupied().help("choose another folder"));
    }
    match only {
        Some(build) if root.join(INDEX).exists() && !holds(root, build) => {
            Err(occupied().help("choose another folder, or allow it with `ResultsFolder::replace`"))
        }
        _ => Ok(()),
    }
}

fn holds(folder: &Path, build: &BuildId) -> bool {
    Index::read(folder).is_ok_and(|old| old.builds.iter().all(|old| old.engine == build.engine))
}

fn cell(index: &Index, run: &RunRecord) -> Option<DesignCell> {
    let plan = index.points.get(run.point)?;
    let find = |all: &[Contender], name: &Name| all.iter().position(|known| known.name == *name);
    Some(DesignCell {
        point: run.point,
        instance: run.instance,
        placer: find(&plan.placers, &run.placer)?,
        planner: find(&plan.planners, &run.planner)?,
    })
}
