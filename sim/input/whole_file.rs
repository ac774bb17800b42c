//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::NamedTempFile;

/// How the name of a file starts until it is whole.
pub(crate) const PARTIAL: &str = ".edgeplace-partial-";

/// Replaces a file in one step, and keeps its permissions. A link, a pipe or a device is written to.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let old = path.symlink_metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        let mut file = File::create(path)?;
        return fill(&mut file).and_then(|()| sync(&file));
    }
    let new = partial(path, fill)?;
    if let Some(old) = old {
        // A rename would pass over a file's protection.
        File::options().write(true).open(path)?;
        // Some file systems have no permissions to set.
        fs::set_permissions(new.path(), old.permissions()).ok();
    }
    replace(path, new)
}

/// A temporary file beside `path`, to take its place.
pub(crate) fn partial(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // A plain temporary file would be private to its owner.
    let create = |path: &Path| File::create_new(path);
    let mut partial = tempfile::Builder::new().prefix(PARTIAL).make_in(folder, create)?;
    fill(partial.as_file_mut()).map(|()| partial)
}

pub(crate) fn replace(path: &Path, partial: NamedTempFile) -> io::Result<()> {
    sync(partial.as_file())?;
    partial.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Waits until what was written is stored. NFS and quotas may report an error only now, or at the
/// closing of the file, where Rust drops it.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    match file.sync_data() {
        // Pipes, devices and some file systems have nothing to wait for.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn permissions_and_links_stay() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        fs::write(&file, "first").unwrap();
        fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        for (path, text) in [(&file, "second"), (&link, "third")] {
            write(path, |out| out.write_all(text.as_bytes())).unwrap();
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
            assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
        }
    }
}
