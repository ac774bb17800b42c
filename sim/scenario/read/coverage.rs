//! Positions, cells and the tracks of devices.

use std::sync::Arc;

use super::fields::Fields;
use crate::input::Diagnostic;
use crate::model::{
    Cell, Coordinates, Coverage, Device, LatLon, LinkId, Metres, NodeId, Position, RandomWaypoint,
    Seconds, Seed, Track, Velocity,
};
use crate::scenario::tree::{Data, Value};

/// Whether a topology differs among instances through its tracks.
pub fn has_random_tracks(topology: &Value) -> bool {
    let mut tracks = topology.entries_of("nodes").filter_map(|(_, node)| node.get("mobility"));
    tracks.any(|track| track.has("speed"))
}

/// A node or site as written, which may have `position`, `radio` and `mobility`.
pub struct Situated<'a> {
    pub name: &'a str,
    pub node: NodeId,
    pub table: &'a Value,
    /// With its keys, defaults included.
    pub radio: Option<(LinkId, Fields<'a>)>,
}

pub fn read(all: &[Situated<'_>], draws: Seed) -> Result<Coverage, Diagnostic> {
    let mut positions = Vec::new();
    for Situated { name, table, radio, .. } in all {
        let given = table.get("position").map(|own| Ok((coordinates(name, own, draws)?, own)));
        if let (Some(radio), None) = (table.get("radio").filter(|_| radio.is_some()), &given) {
            let error = radio.key_error(format!("`{name}` has a radio, but no `position`"));
            return Err(error.help("add one, as in position = { x = \"0 m\", y = \"0 m\" }"));
        }
        positions.push(given.transpose()?);
    }
    let has_cells = all.iter().any(|own| own.radio.is_some());
    let anchors = all.iter().zip(&positions).filter(|(own, _)| own.radio.is_some() || !has_cells);
    let plane = Plane::around(anchors.filter_map(|(_, position)| Some(position.as_ref()?.0)));
    let mut coverage = Coverage { origin: plane.0, ..Coverage::default() };
    let mut movers = Vec::new();
    for (own @ &Situated { node, table, .. }, position) in all.iter().zip(positions) {
        let position = position.map(|(given, place)| plane.project(given, place)).transpose()?;
        match (table.get("mobility"), &own.radio, position) {
            (Some(mobility), ..) => movers.push((own, mobility, position)),
            (_, Some((radio, fields)), Some(position)) => coverage.cells.push(Cell {
                node,
                radio: *radio,
                position,
                range: Metres(fields.number("range").unwrap_or(f64::INFINITY)),
                handover: Seconds(fields.number("handover").unwrap_or(0.0)),
            }),
            _ => coverage.landmarks.extend(position.map(|position| (node, position))),
        }
    }
    let area = Position::bounds(coverage.cells.iter().map(|cell| cell.position));
    for (&Situated { name, node, table, .. }, mobility, start) in movers {
        if let Some(key) = table.get("radio").or(table.get("gateway").filter(|is| is.flag())) {
            let error = key.key_error(format!("`{name}` moves, so it cannot forward for others"));
            return Err(error.help("remove this key, or `mobility`"));
        }
        let area = area.ok_or_else(|| {
            mobility.key_error(format!("`{name}` moves, but there is no cell to attach to")).help(
                "give a node or site a `position` and a `radio`, as in radio = { bandwidth = \"100 Mbps\" }",
            )
        })?;
        let track = match (mobility.table(), table.get("position")) {
            (Some(_), _) => waypoint(name, mobility, (area, start), draws)?,
            (None, None) => Track::Points(points(name, mobility, &plane, draws)?),
            (None, Some(position)) => {
                let error =
                    position.key_error(format!("`{name}` has a `position` and points to go to"));
                return Err(error.help("remove `position`; a device starts at its first point"));
            }
        };
        coverage.devices.push(Device { node, track });
    }
    Ok(coverage)
}

/// Where it touches the globe; `None` when places are given by `x` and `y`.
struct Plane(Option<LatLon>);

impl Plane {
    /// The first of the places decides which kind all have to be.
    fn around(places: impl Iterator<Item = Coordinates> + Clone) -> Self {
        let degrees = |place| match place {
            Coordinates::Globe(own) => Some(own),
            Coordinates::Plane(_) => None,
        };
        let first = places.clone().next().and_then(degrees);
        Self(first.map(|_| LatLon::centre(places.filter_map(degrees))))
    }

    fn project(&self, given: Coordinates, place: &Value) -> Result<Position, Diagnostic> {
        let mut kinds = ["`x` and `y`", "`lat` and `lon`"];
        match (given, self.0) {
            (Coordinates::Plane(position), None) => return Ok(position),
            (Coordinates::Globe(own), Some(origin)) => return Ok(own.seen_from(origin)),
            (Coordinates::Globe(_), None) => kinds.reverse(),
            (Coordinates::Plane(_), Some(_)) => {}
        }
        let [own, others] = kinds;
        Err(place
            .error(format!("this is given by {own}, but other positions by {others}"))
            .help("give all positions and points in one way"))
    }
}

fn coordinates(name: &str, table: &Value, draws: Seed) -> Result<Coordinates, Diagnostic> {
    let fields = Fields::new("position", name, table, draws).from([Some(table)]);
    match ["x", "y", "lat", "lon"].map(|key| fields.number(key)) {
        [Some(x), Some(y), None, None] => Ok(Coordinates::Plane(Position { x, y })),
        [None, None, Some(lat), Some(lon)] => Ok(Coordinates::Globe(LatLon { lat, lon })),
        _ => Err(table
            .error("a position has `x` and `y`, or `lat` and `lon`")
            .help("write { x = \"0 m\", y = \"50 m\" } or { lat = -37.81, lon = 144.96 }")),
    }
}

fn points(
    name: &str,
    list: &Value,
    plane: &Plane,
    draws: Seed,
) -> Result<Arc<[(Seconds, Position)]>, Diagnostic> {
    if let Data::Track(track) = &list.data {
        plane.project(track.start(), list)?;
        return Ok(track.seen_from(plane.0));
    }
    let mut points: Vec<(Seconds, Position)> = Vec::new();
    for (number, point) in (1..).zip(list.items()) {
        let draws = draws.numbered("point", number);
        let fields = Fields::new("a point of", name, point, draws).from([Some(point)]);
        let at = Seconds(match number {
            1 => fields.number("at").unwrap_or(0.0),
            _ => fields.need("at", "\"60 s\"")?,
        });
        if let Some((before, _)) = points.last().filter(|(before, _)| at <= *before) {
            return Err(point
                .error(format!("this point is at {at}, and the one before it at {before}"))
                .help("let the times rise"));
        }
        points.push((at, plane.project(coordinates(name, point, draws)?, point)?));
    }
    match points.is_empty() {
        true => Err(list.error("a track needs one point at least")),
        false => Ok(points.into()),
    }
}

fn waypoint(
    name: &str,
    table: &Value,
    (area, start): ([Position; 2], Option<Position>),
    draws: Seed,
) -> Result<Track, Diagnostic> {
    let fields = Fields::new("the mobility of", name, table, draws).from([Some(table)]);
    fields.get("model").ok_or_else(|| fields.missing("model", "\"waypoint\""))?;
    let speed = Velocity(fields.need("speed", "\"1.4 m/s\"")?);
    let (pause, seed) = (Seconds(fields.number("pause").unwrap_or(0.0)), fields.seed("model"));
    Ok(Track::Waypoint(RandomWaypoint { area, start, speed, pause, seed }))
}
