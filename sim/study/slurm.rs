//! The calls of `sbatch`: an array of shards, and a job that builds the report once they end.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use super::sbatch_options::SbatchOptions;
use super::shell::shell_line;
use crate::scenario::Diagnostic;

/// The folder for the jobs' logs, inside the results folder.
pub const LOGS: &str = "slurm";
/// Variables that `sbatch` takes for options. They would block the submission, and make an array
/// of the report job.
const UNSET: [&str; 2] = ["SBATCH_WAIT", "SBATCH_ARRAY_INX"];
/// These stand for what a script knows only when it runs. No path or argument can hold a NUL.
const ARRAY: &str = "\0{array}";
const SINCE: &str = "\0{since}";
const NO_NUMBER: &str = "sbatch gave no job number, though a job may be queued (see `squeue`)";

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
    pub sbatch: SbatchOptions,
    /// The time before which the journal's records do not count, as `--since` takes it.
    pub since: Option<String>,
}

/// One call of `sbatch`.
#[derive(Clone, Debug)]
pub struct SbatchCall {
    arguments: Vec<String>,
    script: String,
    waits: bool,
}

/// A job that Slurm took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlurmJob {
    /// Its number, as `squeue` and `scancel` take it.
    pub id: String,
    /// The cluster that took it, if `sbatch` was told to choose, as with `--clusters`.
    pub cluster: Option<String>,
    /// False when the job was waited for, and failed or was cancelled.
    pub succeeded: bool,
}

impl JobScripts {
    pub fn array(&self) -> SbatchCall {
        let limit = self.at_once.map(|limit| format!("%{limit}")).unwrap_or_default();
        let mut required = vec![format!("--array=1-{}{limit}", self.shards)];
        required.extend(self.cores.map(|cores| format!("--cpus-per-task={cores}")));
        let command = format!(
            r#"exec {} --shard "$SLURM_ARRAY_TASK_ID/{}" --jobs "${{SLURM_CPUS_ON_NODE:-1}}""#,
            self.line(&self.run),
            self.shards
        );
        self.job(&self.name, ("shard", "%A_%a"), required, &command)
    }

    /// It also starts when shards have failed, and then names them. A dependency holds only on the
    /// array's own `cluster`.
    pub fn report(&self, array: &str, cluster: Option<&str>, wait: bool) -> SbatchCall {
        let mut required = vec![format!("--dependency=afterany:{array}")];
        required.extend(wait.then(|| "--wait".into()));
        required.extend(cluster.map(|cluster| format!("--clusters={cluster}")));
        let command = match wait {
            true => format!("{} && : >{}", self.line(&self.report), self.receipt_word(array)),
            false => format!("exec {}", self.line(&self.report)),
        };
        let name = format!("{}-report", self.name);
        SbatchCall { waits: wait, ..self.job(&name, ("report", "%j"), required, &command) }
    }

    /// The file that a report job which is waited for leaves when it has done its work. `sbatch`
    /// cannot tell: it exits with 0 for a job that was cancelled before it started.
    pub fn receipt(&self, array: &str) -> String {
        format!("{}/{LOGS}/reported-{array}", self.folder)
    }

    fn receipt_word(&self, array: &str) -> String {
        shell_line([self.receipt("")]) + array
    }

    /// A shell script that submits both jobs.
    pub fn script(&self, wait: bool) -> String {
        let jobs = Self { since: self.since.as_ref().map(|_| SINCE.into()), ..self.clone() };
        let logs = shell_line([format!("{}/{LOGS}", self.folder)]);
        let mut script = format!("#!/bin/sh\nset -e\nunset {}\nmkdir -p {logs}\n", UNSET.join(" "));
        if self.since.is_some() {
            script += "since=$(date -u +%Y-%m-%dT%H:%M:%S.%NZ)\n";
        }
        let fail = |why: &str| format!("|| {{ echo {} >&2; exit 1; }}", shell_line([why]));
        script += &format!(
            r#"shards() {{
{}}}
answer=$(shards)
job=$(printf '%s\n' "$answer" | tr -d '\r' | awk 'NF == 1 && $1 ~ /^[0-9]+(;.*)?$/ {{ print $1 }}' | tail -n 1)
[ -n "$job" ] {}
array=${{job%%;*}}
cluster=$(printf '%s\n' "$job" | cut -s -d ';' -f 2)
{}"#,
            jobs.array().typed(""),
            fail(NO_NUMBER),
            jobs.report(ARRAY, None, wait).typed(r#" ${cluster:+"--clusters=$cluster"}"#),
        );
        if wait {
            let (receipt, otherwise) = (self.receipt_word("$array"), fail("no report was written"));
            script += &format!("rm {receipt} 2>/dev/null {otherwise}\n");
        }
        script
    }

    fn line(&self, command: &[String]) -> String {
        let since = self.since.as_ref().map(|time| format!(" --since {time}"));
        shell_line(command) + &since.unwrap_or_default()
    }

    /// Of two equal options `sbatch` takes the later, so the user's come between our defaults and
    /// what is `required`. The log has a stem, and a pattern for the job's number.
    fn job(
        &self,
        name: &str,
        (stem, number): (&str, &str),
        required: Vec<String>,
        command: &str,
    ) -> SbatchCall {
        let (mut script, logs) = (String::from("#!/bin/sh\n"), format!("{}/{LOGS}", self.folder));
        let mut log = format!("{}/{stem}-{number}.log", logs.replace('%', "%%"));
        // No pattern gives a backslash in every version of Slurm, so the shell opens such a log.
        if logs.contains('\\') {
            log = "/dev/null".into();
            if !self.sbatch.name_a_log {
                script += &format!("exec >>{} 2>&1\n", shell_line([format!("{logs}/{stem}.log")]));
            }
        }
        script += &format!("cd {} || exit 1\n{command}\n", shell_line([&self.directory]));
        let mut arguments = vec!["--parsable".into(), format!("--job-name={name}")];
        arguments.extend([format!("--output={log}"), "--open-mode=append".into()]);
        arguments.extend(self.sbatch.words.iter().cloned().chain(required));
        SbatchCall { arguments, script, waits: false }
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
    /// As a shell command, with `more` after its arguments.
    fn typed(&self, more: &str) -> String {
        let mut end = String::from("SCRIPT");
        while self.script.lines().any(|line| line == end) {
            end.push('_');
        }
        let arguments = shell_line(&self.arguments).replace(&format!("{ARRAY}'"), r#"'"$array""#);
        if !self.script.contains('\0') {
            return format!("sbatch {arguments}{more} <<'{end}'\n{}{end}\n", self.script);
        }
        // Without the quotes the shell fills in our variables, and must leave all else alone.
        let script = self.script.replace('\\', r"\\").replace('$', r"\$").replace('`', r"\`");
        let script = script.replace(ARRAY, "$array").replace(SINCE, "$since");
        format!("sbatch {arguments}{more} <<{end}\n{script}{end}\n")
    }

    /// Hands the job to `sbatch`, whose own messages go to stderr.
    pub fn submit(&self) -> Result<SlurmJob, String> {
        let trouble = |error| format!("cannot run sbatch: {error}");
        let mut sbatch = Command::new("sbatch");
        sbatch.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        for variable in UNSET {
            sbatch.env_remove(variable);
        }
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
        let succeeded = output.status.success();
        match job_of(&answer).filter(|_| succeeded || self.waits) {
            Some((id, cluster)) => {
                Ok(SlurmJob { id: id.into(), cluster: cluster.map(String::from), succeeded })
            }
            None if succeeded => Err(format!("{NO_NUMBER}; it said `{}`", answer.trim())),
            None => Err(format!("sbatch did not take the job ({})", output.status)),
        }
    }
}

/// The last line that is `ID` or `ID;CLUSTER`. Some sites print a banner too.
fn job_of(answer: &str) -> Option<(&str, Option<&str>)> {
    let words = answer.lines().map(str::trim).filter(|line| !line.contains(char::is_whitespace));
    let mut jobs = words.map(|word| word.split_once(';').unwrap_or((word, "")));
    let (id, cluster) =
        jobs.rfind(|(id, _)| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_digit()))?;
    Some((id, Some(cluster).filter(|cluster| !cluster.is_empty())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_and_its_cluster_are_found_beside_a_banner() {
        assert_eq!(job_of("41\n"), Some(("41", None)));
        assert_eq!(
            job_of("Hours left:\n7\n42;north\n3; see the wiki\n"),
            Some(("42", Some("north")))
        );
        assert_eq!(job_of("Submitted\n\n"), None);
    }
}
