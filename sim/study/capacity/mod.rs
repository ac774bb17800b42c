//! Finds the load, or the value of a key, at which a placement stops meeting its goal.

mod answers;
mod boundary;
mod effort;
mod json;
mod probe;
mod search;
mod subject;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::index::DesignCell;
use super::prepare::Prepared;
use super::{Progress, Study, StudyError, SweptKey, warnings};
use crate::scenario::{Scenario, VariedKey};
pub(crate) use answers::{Answer, CapacityStatus, Direction, Limit, LimitKind, Varied};
pub use answers::{Capacities, Capacity};
use subject::{Halt, Subject};

/// Each search counts as so many steps of progress, which is about how many values it tries.
const STEPS: u64 = 60;

/// What [`Study::capacity`] looks for.
#[derive(Clone, Debug, Default)]
pub struct CapacitySearch {
    replace: bool,
    vary: Option<String>,
}

impl CapacitySearch {
    /// The highest factor on all sources' rates that each placer's placement bears.
    pub fn load() -> Self {
        Self::default()
    }

    /// The value of a key at which the goal changes from met to missed. It takes `KEY=LOW..HIGH`, as
    /// `--vary` does, and places anew at each value.
    pub fn vary(range: impl Into<String>) -> Self {
        Self { replace: true, vary: Some(range.into()) }
    }

    /// Places anew at each load.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { replace: replace || self.vary.is_some(), ..self }
    }

    /// Where the command puts its files unless told otherwise: `reports/NAME-capacity`, followed by
    /// the last two parts of a varied key, so that each question keeps its own figure.
    pub fn folder(&self, scenario: &Scenario) -> PathBuf {
        let key = self.vary.as_deref().and_then(|range| range.split('=').next()).unwrap_or("");
        let parts: Vec<_> = key.rsplit('.').take(2).collect();
        let words =
            parts.into_iter().rev().flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
        let words = words.filter(|word| !word.is_empty());
        let end: String =
            words.flat_map(|word| ["-", word]).flat_map(str::chars).take(40).collect();
        let mut folder = scenario.results_folder().into_os_string();
        folder.push(format!("-capacity{end}"));
        folder.into()
    }
}

impl Study<'_> {
    /// Does `edgeplace capacity`, for each sweep point, placer and planner. It writes nothing. The
    /// goal is to meet every deadline or, without deadlines, not to be overloaded.
    ///
    /// # Errors
    /// As [`Self::run`], and when the range is not one of a key that takes numbers.
    pub fn capacity(&self, search: &CapacitySearch) -> Result<Capacities, StudyError> {
        let varied = search.vary.as_ref().map(|range| VariedKey::read(self.scenario, range));
        let varied = varied.transpose()?;
        self.prepared(false, |prepared| {
            let index = &prepared.index;
            let entries = self.capacities(&prepared, search.replace, varied.as_ref())?;
            let general = index.warnings().chain(warnings::exhausted(&index.redraws()));
            let own = entries.iter().flat_map(Capacity::warnings);
            let warnings: indexmap::IndexSet<_> = general.chain(own).collect();
            Ok(Capacities {
                name: index.name.clone(),
                figures: self.scenario.figures.clone(),
                params: index.swept_keys(),
                varied: varied.as_ref().map(|key| Varied {
                    key: SweptKey {
                        key: key.key.clone(),
                        unit: key.dimension.map(|dimension| dimension.unit().into()),
                        log: search::is_wide(key.range),
                        axis: 0,
                        label: index.figures.names.get(&key.key).cloned(),
                    },
                    whole: key.whole,
                    range: key.range,
                }),
                replace: search.replace,
                warnings: warnings.into_iter().collect(),
                entries,
            })
        })
    }

    fn capacities(
        &self,
        prepared: &Prepared<'_>,
        replace: bool,
        varied: Option<&VariedKey>,
    ) -> Result<Vec<Capacity>, StudyError> {
        let index = &prepared.index;
        let points = 0..index.points.len();
        let rows: Vec<_> = points.flat_map(|point| index.cells(point, 0)).collect();
        let searches: u64 = rows.iter().map(|cell| index.points[cell.point].instances).sum();
        let (total, done) = (searches * STEPS, AtomicU64::new(0));
        let advance = |steps| {
            let done = done.fetch_add(steps, Ordering::Relaxed) + steps;
            self.tell(Progress { done, total, ..Progress::default() });
        };
        advance(0);
        let answer = |cell| {
            let taken = AtomicU64::new(0);
            let step = || advance(u64::from(taken.fetch_add(1, Ordering::Relaxed) + 1 < STEPS));
            let subject = Subject::new(self, prepared, cell, replace, varied);
            let found = subject.and_then(|subject| search::run(subject, &step));
            if !matches!(found, Err(Halt::Interrupted)) {
                advance(STEPS - taken.into_inner().min(STEPS - 1));
            }
            match found {
                Ok(answer) => Ok(answer),
                Err(Halt::Failed(reason)) => Ok(Answer::failed(reason)),
                Err(Halt::Input(diagnostic)) => Err(StudyError::Input(diagnostic)),
                Err(Halt::Interrupted) => Err(StudyError::Interrupted { done: 0, total }),
            }
        };
        let entries = rows.par_iter().with_max_len(1).map(|&cell| {
            let plan = &index.points[cell.point];
            let instances = (0..plan.instances as usize).into_par_iter().with_max_len(1);
            let answers =
                instances.map(|number| answer(DesignCell { instance: number as u64, ..cell }));
            // In order, so that the error is the first one whatever the threads do.
            let answers = answers.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
            let names = [&plan.placers[cell.placer], &plan.planners[cell.planner]];
            let [placer, planner] = names.map(|contender| contender.name.to_string());
            Ok(Capacity::of(cell.point, plan.params.clone(), placer, planner, answers))
        });
        let entries: Vec<_> = entries.collect();
        match self.interrupted() {
            true => Err(StudyError::Interrupted { done: done.into_inner(), total }),
            false => entries.into_iter().collect(),
        }
    }
}
