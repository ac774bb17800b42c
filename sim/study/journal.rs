//! The append-only record of finished work: JSON lines, each with a checksum.
//!
//! A record is written in one call as soon as it is known, so a killed process loses only what it
//! was working on. A line that is torn or damaged is skipped, and its run is computed again.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::digest::Digest;
use super::error::{cannot, newer};
use super::folder::JOURNAL;
use super::index::BuildId;
use super::line_ends::unmarked;
use super::lock_file::{LockFile, wait_for_first_version};
use super::outcome::RunOutcome;
use super::{Folder, Measured, Placed, Status, StudyError, VERSION};
use crate::input::whole_file;
use crate::model::Seconds;
use crate::scenario::Diagnostic;

const FORMAT: u64 = 1;
/// The stem of the file of a study that is not cut into shards.
pub const WHOLE_STUDY: &str = "runs";
/// The stem of the file of results that were computed elsewhere.
pub const SAVED: &str = "saved";
/// Each process starts its records with a line that starts so.
const HEADER: &str = r#"{"edgeplace_journal":"#;
/// A record starts `{"sum":"16 digits","scope":"16 digits",`. The sum covers all that follows it.
const SUM: &str = r#"{"sum":""#;
const SCOPE: &str = r#"","scope":""#;
/// A power cut loses at most this much work.
const SYNC_EVERY: Duration = Duration::from_secs(10);

/// Finished work by key. Only ever looked up, so its order decides nothing.
#[derive(Default)]
pub struct Store {
    pub placements: HashMap<Digest, Arc<Placed>>,
    pub runs: HashMap<Digest, RunOutcome>,
    /// By a placement's key. Only a timed study has any.
    pub placing_times: HashMap<Digest, Seconds>,
}

/// A placement's `id` hashes its content too. Runs refer to that, since an outside program may
/// answer the same problem differently another time.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum JournalRecord {
    Placement {
        key: Digest,
        id: Digest,
        placed: Arc<Placed>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        placing_s: Option<f64>,
    },
    Run {
        key: Digest,
        placement: Digest,
        status: Status,
        reason: Option<Arc<str>>,
        measured: Option<Arc<Measured>>,
        /// Base64.
        histogram: String,
        /// Likewise for the sinks that have one, by their position.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        sink_histograms: Vec<(usize, String)>,
    },
}

/// A record, ready to be appended.
pub struct JournalLine(String);

impl JournalLine {
    fn new(scope: u64, record: &JournalRecord) -> Self {
        let json = serde_json::to_string(record).unwrap_or_default();
        let rest = format!("{SCOPE}{scope:016x}\",\"record\":{json}}}");
        Self(format!("{SUM}{:016x}{rest}\n", xxh3_64(rest.as_bytes())))
    }

    /// The line, and the id for the runs of this placement.
    pub fn placement(
        scope: u64,
        key: Digest,
        placed: &Arc<Placed>,
        took: Option<Seconds>,
    ) -> (Self, Digest) {
        let id = key.and(Digest::of(placed), [0; 2]);
        let (placed, placing_s) = (Arc::clone(placed), took.map(|took| took.0));
        (Self::new(scope, &JournalRecord::Placement { key, id, placed, placing_s }), id)
    }

    pub fn run(scope: u64, key: Digest, placement: Digest, outcome: &RunOutcome) -> Self {
        let RunOutcome { status, reason, measured, .. } = outcome.clone();
        let packed = measured.as_ref().map_or(&[][..], |measured| &measured.packed_histogram);
        let histogram = BASE64_STANDARD.encode(packed);
        let sinks = measured.iter().flat_map(|measured| measured.sinks.iter()).enumerate();
        let sinks =
            sinks.map(|(at, (_, sink))| (at, BASE64_STANDARD.encode(&sink.packed_histogram)));
        let sink_histograms = sinks.filter(|(_, packed)| !packed.is_empty()).collect();
        Self::new(
            scope,
            &JournalRecord::Run {
                key,
                placement,
                status,
                reason,
                measured,
                histogram,
                sink_histograms,
            },
        )
    }
}

/// The record of an intact line in one of `scopes`.
fn parse(line: &[u8], scopes: &HashSet<u64>) -> Option<JournalRecord> {
    #[derive(Deserialize)]
    struct Envelope {
        record: JournalRecord,
    }
    let line = str::from_utf8(line).ok()?.trim_end();
    let number = |digits| u64::from_str_radix(digits, 16).ok();
    let (sum, rest) = line.strip_prefix(SUM)?.split_at_checked(16)?;
    let scope = number(rest.strip_prefix(SCOPE)?.get(..16)?)?;
    let wanted = scopes.contains(&scope) && number(sum)? == xxh3_64(rest.as_bytes());
    wanted.then(|| serde_json::from_str::<Envelope>(line).ok())?.map(|envelope| envelope.record)
}

/// The journal files of a results folder.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join(JOURNAL)).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| path.is_file() && path.extension().is_some_and(|end| end == "jsonl"));
    files.sort();
    files
}

/// Whether a program saved its results in the folder.
pub fn is_saved(folder: &Path) -> bool {
    folder.join(JOURNAL).join(format!("{SAVED}.jsonl")).exists()
}

/// Refuses to put another study in the place of saved results, which no command could compute again.
pub fn spare_saved(folder: &Path) -> Result<(), Diagnostic> {
    if !is_saved(folder) {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{} holds results that a program saved", folder.display()))
        .help("move it, or choose another folder with --out"))
}

fn check_format(line: &[u8], path: &Path) -> Result<(), StudyError> {
    let format = line.strip_prefix(HEADER.as_bytes()).and_then(|rest| {
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        str::from_utf8(&rest[..digits]).ok()?.parse().ok()
    });
    match format {
        Some(format) if format > FORMAT => Err(newer(path, format, FORMAT).into()),
        _ => Ok(()),
    }
}

/// When the process that wrote a header started, in microseconds since 1970.
fn started(line: &[u8]) -> Option<u64> {
    let header: serde_json::Value =
        line.starts_with(HEADER.as_bytes()).then(|| serde_json::from_slice(line).ok())??;
    header["started_us"].as_u64()
}

/// Such a time would hide every record, and a report would replace its tables with empty ones.
pub fn refuse_future(since: Option<SystemTime>) -> Result<(), Diagnostic> {
    /// Twice what Slurm's authentication allows between the clocks of two nodes.
    const CLOCK_SKEW: Duration = Duration::from_secs(600);
    if since <= SystemTime::now().checked_add(CLOCK_SKEW) {
        return Ok(());
    }
    Err(Diagnostic::new("the time of --since lies in the future").help("see to its time zone"))
}

fn microseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
}

impl Store {
    /// Reads the records in `scopes`. Of two with one key, that of the process which started later
    /// counts, in whichever file it is, unless it is a failure. None counts whose process started
    /// before `since`.
    pub fn read(
        files: &[PathBuf],
        scopes: &HashSet<u64>,
        since: Option<SystemTime>,
    ) -> Result<Self, StudyError> {
        let since = since.map_or(0, microseconds);
        let (mut reading, mut line) = (JournalScan::default(), Vec::new());
        for path in files {
            let file = File::open(path).map_err(cannot("read", path))?;
            let (mut reader, mut start) = (BufReader::with_capacity(1 << 16, file), 0);
            while reader.read_until(b'\n', &mut line).map_err(cannot("read", path))? > 0 {
                check_format(unmarked(&line), path)?;
                start = started(unmarked(&line)).unwrap_or(start);
                if start >= since
                    && let Some(record) = parse(&line, scopes)
                {
                    reading.add(record, start);
                }
                line.clear();
            }
        }
        Ok(reading.store)
    }
}

#[derive(Default)]
struct JournalScan {
    store: Store,
    by_id: HashMap<Digest, Arc<Placed>>,
    /// Of each record in the store: whether it is no failure, and when its process started.
    ranks: HashMap<Digest, (bool, u64)>,
}

impl JournalScan {
    fn prevails(&mut self, key: Digest, status: Status, started: u64) -> bool {
        let (own, best) = ((status != Status::Failed, started), self.ranks.entry(key).or_default());
        *best = own.max(*best);
        *best == own
    }

    fn add(&mut self, record: JournalRecord, started: u64) {
        match record {
            JournalRecord::Placement { key, id, placed, placing_s } => {
                let placed = Arc::clone(self.by_id.entry(id).or_insert(placed));
                if placed.status != Status::Failed && self.prevails(key, placed.status, started) {
                    self.store.placements.insert(key, placed);
                    self.store.placing_times.extend(placing_s.map(|took| (key, Seconds(took))));
                }
            }
            JournalRecord::Run {
                key,
                placement,
                status,
                reason,
                mut measured,
                histogram,
                sink_histograms,
            } => {
                let Some(placed) = self.by_id.get(&placement).cloned() else { return };
                if let Some(measured) = measured.as_mut().and_then(Arc::get_mut) {
                    let packed = BASE64_STANDARD.decode(histogram).unwrap_or_default();
                    measured.packed_histogram = packed.into();
                    for (position, packed) in sink_histograms {
                        if let Some(sink) = measured.sinks.nth_mut(position) {
                            sink.packed_histogram =
                                BASE64_STANDARD.decode(packed).unwrap_or_default().into();
                        }
                    }
                    measured.resources.shrink_to_fit();
                    measured.series.shrink_to_fit();
                }
                if self.prevails(key, status, started) {
                    self.store.runs.insert(key, RunOutcome { status, reason, placed, measured });
                }
            }
        }
    }
}

/// One journal file, open for appending.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// Goes before this process's first record.
    header: Option<String>,
    synced: Instant,
}

impl Journal {
    /// Refuses a folder whose journal is newer or not ours. Writes nothing.
    pub fn claim(folder: &Folder, stem: &str) -> Result<(), StudyError> {
        let own = format!("{JOURNAL}/{stem}.jsonl");
        for path in files(folder.root()) {
            let mut start = Vec::new();
            let read = File::open(&path).and_then(|file| file.take(64).read_to_end(&mut start));
            read.map_err(cannot("read", &path))?;
            let start = unmarked(&start);
            check_format(start, &path)?;
            let ours = start.iter().zip(HEADER.as_bytes()).all(|(found, ours)| found == ours);
            if !ours && path.ends_with(&own) && !folder.has_manifest() {
                return Err(folder.foreign(&own).into());
            }
        }
        Ok(())
    }

    /// Calls `waiting`, and waits, when another process has the file. The lock lasts as long as
    /// `folder`, so that the tables and figures there are all of one study. The records count as
    /// no older than `since`, whatever this machine's clock says.
    pub fn open(
        folder: &mut Folder,
        stem: &str,
        build: &BuildId,
        since: Option<SystemTime>,
        waiting: impl Fn(),
    ) -> Result<Self, StudyError> {
        let parent = folder.root().join(JOURNAL);
        fs::create_dir_all(&parent).map_err(cannot("create", &parent))?;
        let path = parent.join(format!("{stem}.jsonl"));
        // Without locks, as on some cluster file systems, whole lines are still appended whole.
        folder.hold(LockFile::take(&parent.join(format!("{stem}.lock")), &waiting)?);
        wait_for_first_version(&path, waiting)?;
        let options = File::options().create(true).read(true).append(true).open(&path);
        let mut file = options.map_err(cannot("write", &path))?;
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).is_ok() {
            file.read_exact(&mut last).map_err(cannot("read", &path))?;
        }
        let header = serde_json::json!({
            "edgeplace_journal": FORMAT,
            "version": VERSION,
            "build": build,
            "platform": format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
            "started_us": microseconds(SystemTime::now()).max(since.map_or(0, microseconds)),
        });
        let end_torn_line = if last == [b'\n'] { "" } else { "\n" };
        let header = Some(format!("{end_torn_line}{header}\n"));
        Ok(Self { file, path, header, synced: Instant::now() })
    }

    /// After an error the last line may be torn: append no more.
    pub fn append(&mut self, line: &JournalLine) -> Result<(), StudyError> {
        self.write(line).map_err(cannot("write", &self.path))
    }

    /// Finds out whether all records are stored.
    pub fn close(self) -> Result<(), StudyError> {
        match self.header {
            Some(_) => Ok(()),
            None => whole_file::sync(&self.file).map_err(cannot("write", &self.path)),
        }
    }

    fn write(&mut self, line: &JournalLine) -> io::Result<()> {
        if let Some(header) = self.header.take() {
            self.file.write_all(header.as_bytes())?;
        }
        self.file.write_all(line.0.as_bytes())?;
        if self.synced.elapsed() > SYNC_EVERY {
            whole_file::sync(&self.file)?;
            self.synced = Instant::now();
        }
        Ok(())
    }
}
