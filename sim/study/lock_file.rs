//! Keeps other processes out by means of an empty file. On Windows and SMB mounts a lock bars
//! every other handle from the file's content, so no file that is read can serve.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::StudyError;
use super::error::cannot;

/// Held until it is dropped.
#[derive(Debug)]
pub struct LockFile {
    _open: File,
}

impl LockFile {
    /// Calls `waiting`, and waits, when another process has it. `None` on a file system without locks.
    pub fn take(path: &Path, waiting: impl FnOnce()) -> Result<Option<Self>, StudyError> {
        // Windows cannot lock a file that is open only for appending, nor NFS one only for reading.
        let file = File::options().create(true).truncate(false).read(true).write(true).open(path);
        let file = file.map_err(cannot("write", path))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                waiting();
                file.lock().map_err(cannot("lock", path))?;
            }
            Err(TryLockError::Error(_)) => return Ok(None),
        }
        Ok(Some(Self { _open: file }))
    }
}

/// Waits for a process of version 0.1.0, which locks the journal file itself. Keeps no lock.
pub fn wait_for_first_version(journal: &Path, waiting: impl FnOnce()) -> Result<(), StudyError> {
    let Ok(file) = File::open(journal) else { return Ok(()) };
    if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
        waiting();
        file.lock_shared().map_err(cannot("lock", journal))?;
    }
    // Windows may keep the lock of a closed file for a while.
    file.unlock().ok();
    Ok(())
}
