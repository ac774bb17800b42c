//! The calls of `sbatch`: an array of shards, and a job that builds the report once they end.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use super::shell::shell_line;
use crate::scenario::Diagnostic;

/// The folder for the jobs' logs, inside the results folder.
pub const LOGS: &str = "slurm";

/// What to submit. Its paths are absolute, and must mean the same on the cluster's nodes.
#[derive(Clone, Debug)]
pub struct JobScripts {
    /// The name in `squeue`.
    pub name: String,
    /// Where the commands run.
    pub directory: String,
    /// The results folder.
    pub folder: String,
    /// The command that runs the whole study. Each task adds `--shard` and `--jobs`.
    pub run: Vec<String>,
    /// The command that builds the report.
    pub report: Vec<String>,
    pub shards: u64,
    /// The most shards that may run at a time.
    pub at_once: Option<u64>,
    /// The cores to ask for, per shard.
    pub cores: Option<usize>,
    /// The user's own arguments, for both jobs.
    pub sbatch: Vec<String>,
}

/// One call of `sbatch`.
#[derive(Clone, Debug)]
pub struct SbatchCall {
    arguments: Vec<String>,
    script: String,
}

/// A job that Slurm took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlurmJob {
    /// Its number, as `squeue` and `scancel` take it.
    pub id: String,
    /// False when the job was waited for and failed.
    pub succeeded: bool,
}

impl JobScripts {
    /// Refuses the `sbatch` arguments that would break the two jobs apart.
    pub fn check(&self) -> Result<(), Diagnostic> {
        for argument in &self.sbatch {
            let help = match argument.split('=').next().unwrap_or_default() {
                name if name == "--array" || name.starts_with("-a") => {
                    "before the `--`, give `--shards N`, and `--at-once N` to limit how many run"
                }
                "--wait" | "-W" => "give `--wait` before the `--`",
                "--test-only" => "give `--dry-run` before the `--`",
                "--wrap" => "leave it out: edgeplace writes the job script",
                _ => continue,
            };
            return Err(
                Diagnostic::new(format!("cannot pass `{argument}` on to sbatch")).help(help)
            );
        }
        Ok(())
    }

    pub fn array(&self) -> SbatchCall {
        let limit = self.at_once.map(|limit| format!("%{limit}")).unwrap_or_default();
        let mut required = vec![format!("--array=1-{}{limit}", self.shards)];
        required.extend(self.cores.map(|cores| format!("--cpus-per-task={cores}")));
        let command = format!(
            r#"{} --shard "$SLURM_ARRAY_TASK_ID/{}" --jobs "${{SLURM_CPUS_ON_NODE:-1}}""#,
            shell_line(&self.run),
            self.shards
        );
        self.job(&self.name, self.log("shard", "%A_%a"), required, &command)
    }

    /// It also starts when shards have failed, and then names them.
    pub fn report(&self, array: &str, wait: bool) -> SbatchCall {
        let mut required = vec![format!("--dependency=afterany:{array}")];
        required.extend(wait.then(|| "--wait".into()));
        let name = format!("{}-report", self.name);
        self.job(&name, self.log("report", "%j"), required, &shell_line(&self.report))
    }

    /// A shell script that submits both jobs.
    pub fn script(&self, wait: bool) -> String {
        // No path or argument can hold a NUL.
        const ARRAY: &str = "\0";
        let call = |job: SbatchCall| {
            let mut end = String::from("SCRIPT");
            while job.script.lines().any(|line| line == end) {
                end.push('_');
            }
            format!("sbatch {} <<'{end}'\n{}{end}\n", shell_line(&job.arguments), job.script)
        };
        let (array, report) = (call(self.array()), call(self.report(ARRAY, wait)));
        let logs = shell_line([format!("{}/{LOGS}", self.folder)]);
        let report = report.replace(&format!("{ARRAY}'"), r#"'"${array%%;*}""#);
        format!(
            "#!/bin/sh\nset -e\nmkdir -p {logs}\nshards() {{\n{array}}}\narray=$(shards)\n{report}"
        )
    }

    /// Of two equal options `sbatch` takes the later, so the user's come between our defaults and
    /// what is `required`.
    fn job(&self, name: &str, log: String, required: Vec<String>, command: &str) -> SbatchCall {
        let mut arguments = vec!["--parsable".into(), format!("--job-name={name}")];
        arguments.extend([format!("--output={log}"), "--open-mode=append".into()]);
        arguments.extend(self.sbatch.iter().cloned().chain(required));
        let directory = shell_line([&self.directory]);
        SbatchCall {
            arguments,
            script: format!("#!/bin/sh\ncd {directory} || exit 1\nexec {command}\n"),
        }
    }

    /// A file pattern in which the folder stays text. One backslash turns off every `%` of a
    /// pattern, so under such a folder all tasks append to one log.
    fn log(&self, stem: &str, job: &str) -> String {
        if self.folder.contains('\\') {
            format!("{}/{LOGS}/{stem}.log", self.folder.replace('\\', r"\\"))
        } else {
            format!("{}/{LOGS}/{stem}-{job}.log", self.folder.replace('%', "%%"))
        }
    }
}

/// Refuses a machine without `sbatch`.
pub fn find_sbatch() -> Result<(), Diagnostic> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if std::env::split_paths(&path).any(|folder| folder.join("sbatch").is_file()) {
        return Ok(());
    }
    Err(Diagnostic::new("`sbatch` is not on the PATH").help(
        "submit from a login node of a Slurm cluster; `--dry-run` shows the jobs, and \
         `edgeplace run` runs the study here",
    ))
}

impl SbatchCall {
    /// Hands the job to `sbatch`, whose own messages go to stderr.
    pub fn submit(&self) -> Result<SlurmJob, String> {
        let trouble = |error| format!("cannot run sbatch: {error}");
        let mut sbatch = Command::new("sbatch");
        sbatch.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut sbatch = sbatch.spawn().map_err(trouble)?;
        let sent = sbatch.stdin.take().map(|mut stdin| stdin.write_all(self.script.as_bytes()));
        let output = sbatch.wait_with_output().map_err(trouble)?;
        // An sbatch that rejects its arguments leaves without reading the script.
        if let Some(error) =
            sent.and_then(Result::err).filter(|e| e.kind() != ErrorKind::BrokenPipe)
        {
            return Err(trouble(error));
        }
        let answer = String::from_utf8_lossy(&output.stdout);
        match job_id(&answer) {
            Some(id) => Ok(SlurmJob { id: id.into(), succeeded: output.status.success() }),
            None if output.status.success() => {
                Err(format!("sbatch gave no job number, but `{}`", answer.trim()))
            }
            None => Err(format!("sbatch did not take the job ({})", output.status)),
        }
    }
}

/// The answer is `ID` or `ID;CLUSTER`, which some sites put below a banner.
fn job_id(answer: &str) -> Option<&str> {
    let mut ids = answer.lines().rev().filter_map(|line| line.trim().split(';').next());
    ids.find(|id| id.parse::<u64>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_number_is_found_below_a_banner_and_before_a_cluster() {
        assert_eq!(job_id("41\n"), Some("41"));
        assert_eq!(job_id("Your budget is low.\n42;north\n"), Some("42"));
        assert_eq!(job_id("Submitted\n"), None);
    }
}
