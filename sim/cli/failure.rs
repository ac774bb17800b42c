//! Why a command stopped, and the exit code that says so.

use std::fmt::Display;

use edgeplace::{Diagnostic, StudyError};

/// Why a command did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// Exit 2. Nothing has been written.
    BadInput(Diagnostic),
    /// Exit 2: flags that do not go together.
    BadFlags(String),
    /// Exit 1: the input was sound, but the work could not be done.
    Failed(String),
    /// Exit 130, with what was kept and how to resume.
    Interrupted(String),
}

impl Failure {
    pub fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// For trouble after something has been written, which exit 2 would deny.
    pub fn late(error: impl Display) -> Self {
        Self::failed(error.to_string().trim_start_matches("error: "))
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::BadInput(_) | Self::BadFlags(_) => 2,
            Self::Interrupted(_) => 130,
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::BadInput(diagnostic)
    }
}

impl From<StudyError> for Failure {
    fn from(error: StudyError) -> Self {
        match error {
            StudyError::Input(diagnostic) => Self::BadInput(diagnostic),
            StudyError::Interrupted { .. } => Self::Interrupted(error.to_string()),
            _ => Self::failed(error),
        }
    }
}
