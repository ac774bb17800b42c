//! A study as Slurm jobs.

use std::path::{self, Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use super::error::cannot;
use super::folder::check_writable;
use super::index::RESOLVED;
use super::journal::spare_saved;
use super::line_ends::as_written;
use super::merge::merge;
use super::sbatch_options::SbatchOptions;
use super::shell::time_word;
use super::slurm::{self, JobScripts, SlurmJob};
use super::{Overview, Results, ScenarioSource, Shard, Study, StudyError};
use crate::engine::Scheduler;
use crate::placers::Registry;
use crate::scenario::{Diagnostic, Scenario};

/// Enough to spread a study out, and few enough for any cluster's limits.
const DEFAULT_SHARDS: u64 = 16;

/// A study to run on a Slurm cluster, whose nodes must see the program, the scenario and the
/// results folder at the same paths.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Submission {
    /// What the jobs run: `edgeplace`, or a program of yours that calls `command_line`.
    pub program: PathBuf,
    /// The study.
    pub scenario: ScenarioSource,
    /// In place of [`Scenario::results_folder`].
    pub folder: Option<PathBuf>,
    /// What drives the queues.
    pub scheduler: Scheduler,
    /// Whether to compute again what the folder's journal has at [`Self::prepare`].
    pub fresh: bool,
    /// Whether the report has figures and a page.
    pub figures: bool,
    /// The tasks of the job array, in place of 16, or fewer for fewer runs.
    pub shards: Option<u64>,
    /// The most tasks that may run at a time.
    pub at_once: Option<u64>,
    /// The cores to ask for, per task.
    pub cores: Option<usize>,
    /// More arguments for `sbatch`, given to both jobs.
    pub sbatch: Vec<String>,
}

/// A checked [`Submission`]: an array of shards, and a job that writes the report once they end.
#[derive(Clone, Debug)]
pub struct SlurmStudy {
    scenario: Scenario,
    overview: Overview,
    folder: PathBuf,
    pub(crate) figures: bool,
    /// Under [`Submission::fresh`], the time before which the jobs ignore the journal's records.
    pub(crate) since: Option<SystemTime>,
    scripts: JobScripts,
}

impl Submission {
    /// With the defaults of `edgeplace submit`.
    pub fn new(program: impl Into<PathBuf>, scenario: ScenarioSource) -> Self {
        Self {
            program: program.into(),
            scenario,
            folder: None,
            scheduler: Scheduler::Fast,
            fresh: false,
            figures: true,
            shards: None,
            at_once: None,
            cores: None,
            sbatch: Vec::new(),
        }
    }

    /// Checks the study here, so that no job is queued only to find bad input. Writes nothing.
    ///
    /// # Errors
    /// When the scenario, the folder, a number or an argument for `sbatch` will not do.
    pub fn prepare(&self, registry: &Registry) -> Result<SlurmStudy, StudyError> {
        let scenario = self.scenario.load(registry)?;
        let study = Study::new(&scenario).allow_commands(self.scenario.allow_commands);
        let overview = study.overview()?;
        let folder = self.folder.clone().unwrap_or_else(|| scenario.results_folder());
        check_writable(&folder)?;
        spare_saved(&folder)?;
        let shards = self.shards.unwrap_or(overview.runs.clamp(1, DEFAULT_SHARDS));
        let cores = self.cores.map(|cores| cores as u64);
        for (name, number) in
            [("shards", Some(shards)), ("at_once", self.at_once), ("cores", cores)]
        {
            if let Some(number) = number.filter(|n| !(1..=Shard::MAX_COUNT).contains(n)) {
                let help = format!("give a number from 1 to {}", Shard::MAX_COUNT);
                return Err(Diagnostic::new(format!("`{name}` cannot be {number}"))
                    .help(help)
                    .into());
            }
        }
        // With `--fresh` itself, a requeued task would start over, and the report would take old
        // records for those of a task that never ran.
        let since = self.fresh.then(SystemTime::now);
        let scripts = self.scripts(&scenario.stem, &folder, shards, since)?;
        Ok(SlurmStudy { scenario, overview, folder, figures: self.figures, since, scripts })
    }

    fn scripts(
        &self,
        name: &str,
        folder: &Path,
        shards: u64,
        since: Option<SystemTime>,
    ) -> Result<JobScripts, Diagnostic> {
        let program = text("the program", Ok(self.program.clone()))?;
        let folder = text("the results folder", path::absolute(folder))?;
        let mut run = [vec![program.clone(), "run".into()], self.scenario.words()].concat();
        run.extend(["--out".into(), folder.clone()]);
        run.extend((self.scheduler == Scheduler::Calendar).then(|| "--engine=calendar".into()));
        let mut report = vec![program, "report".into(), folder.clone()];
        if !self.figures {
            [&mut run, &mut report].into_iter().for_each(|words| words.push("--no-figures".into()));
        }
        Ok(JobScripts {
            name: format!("edgeplace-{name}"),
            directory: text("the working directory", env::current_dir())?,
            folder,
            run,
            report,
            shards,
            at_once: self.at_once,
            cores: self.cores,
            sbatch: SbatchOptions::new(&self.sbatch)?,
            since: since.and_then(time_word),
        })
    }
}

/// A path as the text of a job script.
fn text(what: &str, path: io::Result<PathBuf>) -> Result<String, Diagnostic> {
    let path =
        path.map_err(|error| Diagnostic::new(format!("cannot find the path of {what}: {error}")))?;
    path.into_os_string().into_string().map_err(|path| {
        Diagnostic::new(format!("the path of {what}, {}, is not UTF-8", path.display()))
            .help("rename it")
    })
}

impl SlurmStudy {
    /// The study's size and warnings.
    pub fn overview(&self) -> &Overview {
        &self.overview
    }

    /// The tasks of the job array.
    pub fn shards(&self) -> u64 {
        self.scripts.shards
    }

    /// The results folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder of the jobs' logs.
    pub fn logs(&self) -> PathBuf {
        self.folder.join(slurm::LOGS)
    }

    /// A shell script that submits both jobs, and with `wait` lasts until the report is written.
    pub fn script(&self, wait: bool) -> String {
        self.scripts.script(wait)
    }

    /// Submits the job array. What `sbatch` has to say goes to stderr.
    ///
    /// # Errors
    /// When there is no `sbatch`, or it refuses the job.
    pub fn submit_shards(&self) -> Result<SlurmJob, StudyError> {
        slurm::find_sbatch()?;
        let logs = self.logs();
        fs::create_dir_all(&logs).map_err(cannot("write to", &logs))?;
        self.scripts.array().submit().map_err(|reason| StudyError::Slurm { reason })
    }

    /// Submits the job that follows `shards`, and with `wait` returns once it has ended.
    ///
    /// # Errors
    /// When `sbatch` refuses the job.
    pub fn submit_report(&self, shards: &SlurmJob, wait: bool) -> Result<SlurmJob, StudyError> {
        let call = self.scripts.report(&shards.id, shards.cluster.as_deref(), wait);
        let mut job = call.submit().map_err(|reason| StudyError::Slurm { reason })?;
        job.succeeded &= !wait || fs::remove_file(self.scripts.receipt(&shards.id)).is_ok();
        Ok(job)
    }

    /// What the jobs have computed so far.
    ///
    /// # Errors
    /// As [`Results::read`], and when the folder's results belong to another study: no shard has
    /// started, or the scenario was edited while they were queued.
    pub fn results(&self) -> Result<Results, StudyError> {
        let resolved = fs::read(self.folder.join(RESOLVED)).map(|text| as_written(&text));
        if !resolved.is_ok_and(|text| text.ends_with(self.scenario.resolved_toml().as_bytes())) {
            let reason = "no shard ran the scenario as it was submitted".into();
            return Err(StudyError::Slurm { reason });
        }
        merge(&[&self.folder], None, &[], &self.scenario.registry, self.since)
    }
}
