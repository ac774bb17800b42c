//! The file of `--messages`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::input::whole_file;
use crate::scenario::Diagnostic;
use crate::study::{MESSAGE_COLUMNS, Results, StudyError, cannot, check_writable};

/// A CSV file for the messages that a study keeps under
/// [`Study::sample_messages`](crate::study::Study::sample_messages).
#[derive(Clone, Debug)]
pub struct MessageFile(PathBuf);

impl MessageFile {
    /// Checks the path before the long work, and writes nothing.
    ///
    /// # Errors
    /// When it cannot be written, or holds anything but an earlier sample.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self, Diagnostic> {
        let path = path.into();
        claim(&path).map(|()| Self(path))
    }

    /// Writes a row for each message. A pipe whose reader has gone is no error.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn write(&self, results: &Results) -> Result<(), StudyError> {
        claim(&self.0)?;
        let write = || {
            self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
            whole_file::write(&self.0, |out| results.message_table().write_csv(out))
        };
        match write() {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.map_err(cannot("write to", &self.0)),
        }
    }
}

/// Refuses a path that cannot be written, or that holds anything but an earlier sample.
fn claim(path: &Path) -> Result<(), Diagnostic> {
    let Ok(about) = fs::metadata(path) else {
        return check_writable(path.parent().unwrap_or(path));
    };
    // A pipe or a device is not overwritten, but written to.
    if !about.is_dir() && (about.len() == 0 || holds_sample(path).unwrap_or(false)) {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{} is in the way, and is no sample of messages", path.display()))
        .help("move it, or give --messages another file"))
}

fn holds_sample(path: &Path) -> io::Result<bool> {
    let mut header = String::new();
    let file = File::options().read(true).write(true).open(path)?;
    BufReader::new(file.take(1 << 16)).read_line(&mut header)?;
    Ok(header.trim_end().ends_with(&MESSAGE_COLUMNS.join(",")))
}
