//! Writes a placement as a deployment on Flink.

use std::path::PathBuf;

use super::deployable::Deployable;
use super::{Folder, Occupant, Study, StudyError};
use crate::export::flink::Deployment;
use crate::model::wording::{count, one_line};

/// A placement that is ready to be deployed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// Where its files are.
    pub folder: PathBuf,
    /// What was written, in one line.
    pub summary: String,
    /// Where the deployment will differ from the scenario, each a sentence. Its README has them too.
    pub notes: Vec<String>,
}

impl Study<'_> {
    /// Does `edgeplace export --to flink`: writes the first placer's placement into a folder, as
    /// each TaskManager's settings, a Java class that pins a job's operators, and a README. In one
    /// that holds another command's results, they go to the subfolder `flink`.
    ///
    /// # Errors
    /// For a sweep, a placement that is infeasible or that Flink cannot express, and a file that
    /// edgeplace did not write in the way.
    pub fn export_to_flink(&self, folder: impl Into<PathBuf>) -> Result<Exported, StudyError> {
        let known = Occupant::Export.files();
        let folder = Folder::choose(folder.into(), Some(Occupant::Export), "flink", known)?;
        self.prepared(false, |prepared| {
            let deployable = Deployable::new(&prepared, "export")?;
            let (placer, placement) =
                deployable.placements().next().unwrap_or(("".into(), Err(String::new())));
            if self.interrupted() {
                return Err(StudyError::Interrupted { done: 0, total: 1 });
            }
            let placement = placement.map_err(|why| StudyError::Flink {
                reason: format!(
                    "{placer} has no feasible placement to export: {why}. Put another placer first \
                     with --compare"
                ),
            })?;
            let instance = deployable.instance.scaled_for(&placement);
            let deployment = Deployment::new(&instance, &placement)?;
            let mut notes = [deployable.notes.clone(), deployment.notes()].concat();
            if deployable.has_planners() {
                notes.push("This is the first placement. On Flink, no planner changes it.".into());
            }
            let title = one_line(&format!("{placer}'s placement of {}", self.scenario.name()));
            let files = deployment.files(&title, &notes);
            let mut out = Folder::new(&folder);
            out.claim(&Vec::from_iter(files.iter().map(|(file, _)| file)))?;
            files.iter().for_each(|(file, text)| out.add(file, text.as_bytes()));
            notes.extend(out.tidy()?);
            let nodes = count(deployment.task_managers.len(), "TaskManager");
            let summary = format!("{} holds {title}, for {nodes}", folder.display());
            Ok(Exported { folder, summary, notes })
        })
    }
}
