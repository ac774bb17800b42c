//! The files of tracks that have been read. Each is parsed once, however many devices it moves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::{IndexMap, IndexSet};

use super::track_data::TrackData;
use super::value::{Document, Value, at_most};
use crate::import::track::{self, TrackFile, TrackOptions};
use crate::input::Diagnostic;
use crate::input::limits::MAX_TRACK_POINTS;
use crate::input::quantity::Dimension;
use crate::model::Time;
use crate::model::wording::{count, shorten, some_of};

/// A thousand files may each have a note of their own.
const MOST_NOTES: usize = 8;

#[derive(Debug, Default)]
pub struct TrackFiles(Mutex<TrackCache>);

#[derive(Debug, Default)]
struct TrackCache {
    /// By path, and the options that bear on parsing.
    files: BTreeMap<(PathBuf, String), Arc<TrackFile>>,
    /// By path and all options.
    tracks: BTreeMap<(PathBuf, String), Arc<TrackData>>,
    /// The points in `files`, and those in `tracks`.
    held: [usize; 2],
    /// Each with the files that it is about.
    notes: IndexMap<String, IndexSet<String>>,
}

impl TrackFiles {
    fn cache(&self) -> MutexGuard<'_, TrackCache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn notes(&self) -> Vec<String> {
        let notes = &self.cache().notes;
        let line =
            |(note, files): (_, &IndexSet<_>)| format!("{}: {note}", some_of(files.iter(), 1));
        let more = notes.len().checked_sub(MOST_NOTES).filter(|&more| more > 0);
        let more =
            more.map(|more| format!("the files of tracks have {}", count(more, "more note")));
        notes.iter().take(MOST_NOTES).map(line).chain(more).collect()
    }

    /// The track in the file at `path`, which `value` names and `load` reads.
    pub fn track(
        &self,
        value: &Value,
        path: &Path,
        options: &TrackOptions,
        load: impl FnOnce() -> Result<Arc<Document>, Diagnostic>,
    ) -> Result<Arc<TrackData>, Diagnostic> {
        // Held throughout, so that the threads of a sweep do not all parse the same file.
        let TrackCache { files, tracks, held, notes } = &mut *self.cache();
        let key = (path.to_owned(), format!("{options:?}"));
        if let Some(known) = tracks.get(&key) {
            return Ok(Arc::clone(known));
        }
        let reading = (path.to_owned(), options.reading());
        if !files.contains_key(&reading) {
            let Document { name, text, .. } = &*load()?;
            let (file, found) = track::read(name, text, options).map_err(|e| value.locate(e))?;
            for note in found {
                notes.entry(note).or_default().insert(name.clone());
            }
            held[0] += file.tracks.values().map(Vec::len).sum::<usize>();
            files.insert(reading.clone(), file.into());
        }
        let track = Arc::new(choose(value, path, &files[&reading], options)?);
        held[1] += track.point_count();
        at_most(held[0].max(held[1]) as f64, MAX_TRACK_POINTS as f64, "points of tracks", value)?;
        tracks.insert(key, Arc::clone(&track));
        Ok(track)
    }
}

/// The points of one device, with their times.
fn choose(
    value: &Value,
    path: &Path,
    file: &TrackFile,
    options: &TrackOptions,
) -> Result<TrackData, Diagnostic> {
    let (name, at) = (path.display(), |key| value.get(key).unwrap_or(value));
    let id = options.id.clone().map(String::from).unwrap_or_default();
    let points = file.tracks.get(id.trim()).ok_or_else(|| {
        let ids = file.tracks.keys().map(|id| shorten(id, 60));
        let error = at("id").error(format!("no row of `{name}` has the id `{id}`"));
        error.help(format!("its ids are {}", some_of(ids, 8)))
    })?;
    let step = match (&options.every, file.has_times) {
        (None, true) => 1.0,
        (Some(every), false) => Dimension::Time.parse(every).map_err(|e| at("every").locate(e))?,
        (None, false) => {
            return Err(value.error(format!("`{name}` has no column of times")).help(
                "give the time between its rows, as in mobility = { file = \"user.csv\", every = \"1 s\" }, or name the `time_column`",
            ));
        }
        (Some(_), true) => {
            return Err(at("every")
                .key_error(format!("`every` is for points without times, but `{name}` has times"))
                .help("remove `every`, or skip the column of times with `-` in `columns`"));
        }
    };
    let last = points.last().map_or(0.0, |last| last.0 * step);
    let track = (step >= 1e-6 && last <= Time::LIMIT.0).then(|| TrackData::new(points, step));
    track.flatten().ok_or_else(|| {
        let limit = Dimension::Time.show(Time::LIMIT.0);
        at("every").error(format!("`every` must be 1 µs or more, and end the track within {limit}"))
    })
}
