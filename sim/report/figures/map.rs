//! Where the cells stand and the devices go, in the first instance.

use std::sync::Arc;

use super::keys;
use super::series::SeriesSet;
use crate::model::Seconds;
use crate::report::chart::{Axis, Figure, Plot, Scale, Unit};
use crate::study::StoredMap;

/// The sections in which a swept key may change the map.
const SHAPING: [&str; 5] = ["topology", "repeat", "application.repeat", "run.", "events"];

pub fn figure(set: &SeriesSet<'_>) -> Option<Figure> {
    let (results, map) = (set.results, set.results.map.as_ref()?);
    let axis = |label| Axis::new(label, Unit::Metres).scaled(Scale::Fitted);
    let mut figure = Figure::new("", axis("East"), axis("North"), Plot::Map(Arc::clone(map)));
    let shapes_it = |key: &str| SHAPING.iter().any(|section| key.starts_with(section));
    let varies = results.params.iter().any(|swept| shapes_it(&swept.key));
    let first = results.points.first().filter(|_| varies);
    let setting = first.map(|first| keys::setting(&results.params, &results.params, &first.params));
    figure.notes.extend(setting.map(|setting| format!("At {setting}.")));
    figure.notes.extend(notes(map));
    Some(figure)
}

fn notes(map: &StoredMap) -> impl Iterator<Item = String> {
    let origin = map.origin.map(|[lat, lon]| {
        let [north, east] = [if lat < 0.0 { 'S' } else { 'N' }, if lon < 0.0 { 'W' } else { 'E' }];
        format!("The origin is at {:.4}° {north}, {:.4}° {east}.", lat.abs(), lon.abs())
    });
    let (shown, all) = (map.tracks.len(), map.devices.len());
    let whose = if shown < all { format!(" of {shown} of the {all} devices") } else { "".into() };
    let span = match map.drawn < map.duration {
        true => format!("the first {} of {}", Seconds(map.drawn), Seconds(map.duration)),
        false => Seconds(map.duration).to_string(),
    };
    let failures = if map.cells_can_fail { ", as if no cell failed" } else { "" };
    let tracks = (all > 0).then(|| format!("Tracks and handovers{whose} over {span}{failures}."));
    let listed = (map.followed < map.duration)
        .then(|| format!("The CSV lists the handovers of the first {}.", Seconds(map.followed)));
    let unlimited = map.cells.iter().filter(|cell| cell.range.is_none()).count();
    let unlimited = (unlimited > 0).then(|| match unlimited == map.cells.len() {
        true => "Ranges are unlimited.".into(),
        false => "Cells without a circle have an unlimited range.".into(),
    });
    let elsewhere = map.elsewhere.as_ref().map(|names| format!("Without a position: {names}."));
    [tracks, listed, unlimited, origin, elsewhere].into_iter().flatten()
}
