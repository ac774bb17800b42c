//! Keeps the path of a trace leading to its file when the TOML is written to another folder.

use std::path::{Component, Path, PathBuf};

use super::keys::TomlKeys;
use crate::input::quote::quoted;

/// Rewrites a `trace` whose path starts in the folder `from` to start in `to`.
pub fn rebase(keys: &mut TomlKeys, from: &Path, to: &Path) {
    for (_, text) in keys.iter_mut().filter(|(key, _)| *key == "trace") {
        let Ok(mut trace) = text.parse::<toml::Value>() else { continue };
        let Some(file) = relative_file(&trace) else { continue };
        let Some(way) = way(to, from).filter(|way| *way != Path::new("")) else { continue };
        let path = way.join(file).to_string_lossy().into_owned();
        *text = match trace.get_mut("file") {
            Some(file) => {
                *file = path.into();
                trace.to_string()
            }
            None => quoted(&path),
        };
    }
}

pub fn has_relative_trace(keys: &TomlKeys) -> bool {
    let traces = keys.iter().filter(|(key, _)| *key == "trace");
    traces.filter_map(|(_, text)| text.parse().ok()).any(|trace| relative_file(&trace).is_some())
}

fn relative_file(trace: &toml::Value) -> Option<&Path> {
    let file = trace.get("file").unwrap_or(trace).as_str()?;
    Some(Path::new(file.trim())).filter(|path| path.is_relative())
}

/// The relative path from one folder to another.
fn way(from: &Path, to: &Path) -> Option<PathBuf> {
    let (from, to) = (real(from)?, real(to)?);
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    Some(up.chain(to.components().skip(shared)).collect())
}

/// `folder` from the root and without links, though its last parts may not exist yet.
fn real(folder: &Path) -> Option<PathBuf> {
    let mut real = std::env::current_dir().ok()?;
    for part in folder.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Some(real)
}
