//! The files that could not be written, named together once all others are.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::StudyError;

/// A full disk fails every file, and a few of them say enough.
const MOST_NAMED: usize = 8;

#[derive(Debug)]
pub struct Unwritten {
    /// `write` or `remove`.
    pub action: &'static str,
    pub path: PathBuf,
    pub error: io::Error,
}

impl Unwritten {
    fn why_and_fix(&self) -> String {
        let fix = match self.error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory => "move what is in the way",
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                "free some space"
            }
            _ => "close it in any program that has it open, or see to its permissions",
        };
        format!("{}; {fix}", self.error)
    }
}

/// One error for all of them, if there are any. It ends with `warnings`, which would else be lost.
pub fn refuse(files: &[Unwritten], warnings: &[String]) -> Result<(), StudyError> {
    let Some((first, others)) = files.split_first() else { return Ok(()) };
    let mut lines = vec![first.why_and_fix()];
    lines.extend(others.iter().take(MOST_NAMED - 1).map(|file| {
        format!("cannot {} {}: {}", file.action, file.path.display(), file.why_and_fix())
    }));
    if files.len() > MOST_NAMED {
        lines.push(format!("and {} more", files.len() - MOST_NAMED));
    }
    lines.extend_from_slice(warnings);
    lines.push("All other files are written.".into());
    let error = io::Error::new(first.error.kind(), lines.join("\n"));
    Err(StudyError::Io { action: first.action, path: first.path.clone(), error })
}
