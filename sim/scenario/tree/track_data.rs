//! A device's points as the tree holds them: in one allocation, which all instances share.

use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::Xxh3;

use crate::input::quantity::tidy;
use crate::model::{Coordinates, LatLon, Position, Seconds};

type TimedPositions = Arc<[(Seconds, Position)]>;

#[derive(Debug)]
pub struct TrackData {
    /// In degrees, `x` is the longitude.
    points: TimedPositions,
    is_in_degrees: bool,
    pub hash: u64,
    /// Around the first origin that was asked for, which is mostly the only one.
    projected: OnceLock<(LatLon, TimedPositions)>,
}

impl TrackData {
    /// Times are in units of `step` seconds. `None` unless there is a point, the times rise, and all
    /// places are given in one way.
    pub fn new(points: &[(f64, Coordinates)], step: f64) -> Option<Self> {
        let is_in_degrees = matches!(points.first()?.1, Coordinates::Globe(_));
        let mut hash = Xxh3::new();
        hash.update(&[is_in_degrees.into()]);
        let point = |&(at, place): &(f64, Coordinates)| {
            let position = match place {
                Coordinates::Plane(position) if !is_in_degrees => position,
                Coordinates::Globe(own) if is_in_degrees => Position { x: own.lon, y: own.lat },
                _ => return None,
            };
            // As quantities are rounded, so that a track written out reads the same.
            let at = if step.fract() == 0.0 { at * step } else { tidy(at * step) };
            hash.update([at, position.x, position.y].map(f64::to_le_bytes).as_flattened());
            Some((Seconds(at), position))
        };
        let points: TimedPositions = points.iter().map(point).collect::<Option<_>>()?;
        let rises = points.is_sorted_by(|a, b| a.0 < b.0);
        rises.then(|| Self {
            points,
            is_in_degrees,
            hash: hash.digest(),
            projected: OnceLock::new(),
        })
    }

    pub fn point_count(&self) -> usize {
        self.points.len()
    }

    pub fn start(&self) -> Coordinates {
        match self.points[0].1 {
            Position { x, y } if self.is_in_degrees => {
                Coordinates::Globe(LatLon { lat: y, lon: x })
            }
            position => Coordinates::Plane(position),
        }
    }

    /// In metres. Points in degrees need an `origin`.
    pub fn seen_from(&self, origin: Option<LatLon>) -> TimedPositions {
        let Some(origin) = origin else { return Arc::clone(&self.points) };
        let flat = |&(at, Position { x, y }): &_| (at, LatLon { lat: y, lon: x }.seen_from(origin));
        let project = || self.points.iter().map(flat).collect();
        match self.projected.get_or_init(|| (origin, project())) {
            (known, points) if *known == origin => Arc::clone(points),
            _ => project(),
        }
    }

    /// Each point as TOML.
    pub fn written(&self) -> impl Iterator<Item = String> {
        self.points.iter().map(|&(Seconds(at), Position { x, y })| match self.is_in_degrees {
            true => format!("{{ at = \"{at} s\", lat = {y:?}, lon = {x:?} }}"),
            false => format!("{{ at = \"{at} s\", x = \"{x} m\", y = \"{y} m\" }}"),
        })
    }
}
