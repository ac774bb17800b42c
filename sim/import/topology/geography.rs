//! Where nodes are, and so how long links are.

use std::collections::VecDeque;

use super::conversion::Conversion;
use crate::import::graph::{Attributes, GraphFormat};
use crate::import::notes::{Note, note};
use crate::import::options::Positions;
use crate::model::wording::count;

const EARTH_RADIUS_KM: f64 = 6371.0088;
/// Enough for a chain of ten nodes without coordinates to settle within a percent.
const SMOOTHING_ROUNDS: usize = 100;

/// On the unit sphere, or in kilometres on a plane.
type SpacePoint = [f64; 3];

pub struct Geography {
    points: Vec<Option<SpacePoint>>,
    /// Whether the file gives the node's point.
    pub stated: Vec<bool>,
    pub flat: bool,
    /// How `pos` was read, if that was a guess.
    guessed: bool,
}

fn number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok().filter(|value: &f64| value.abs() < 1e9)
}

fn on_sphere([longitude, latitude]: [f64; 2]) -> Option<SpacePoint> {
    let (east, north) = (longitude.to_radians(), latitude.to_radians());
    let point =
        [libm::cos(north) * libm::cos(east), libm::cos(north) * libm::sin(east), libm::sin(north)];
    (latitude.abs() <= 90.0 && longitude.abs() <= 360.0).then_some(point)
}

fn degrees(node: &Attributes) -> Option<[f64; 2]> {
    Some([
        number(node.get(&["longitude", "lon", "lng", "long"])?)?,
        number(node.get(&["latitude", "lat"])?)?,
    ])
}

fn pos(node: &Attributes) -> Option<[f64; 2]> {
    let mut parts =
        node.get(&["pos"])?.split(|c| ", ()[]!".contains(c)).filter(|part| !part.is_empty());
    Some([number(parts.next()?)?, number(parts.next()?)?])
}

fn pos_or_xy(node: &Attributes) -> Option<[f64; 2]> {
    pos(node).or_else(|| Some([number(node.get(&["x"])?)?, number(node.get(&["y"])?)?]))
}

impl Geography {
    /// Reads the nodes' points, and puts each node that has none amid its neighbours.
    pub fn new(conversion: &Conversion, neighbours: &[Vec<usize>]) -> Self {
        let nodes = || conversion.graph.nodes.iter().map(|node| &node.attributes);
        let given = conversion.options.positions;
        // Layouts fill the unit square or go beyond what degrees can be; Graphviz's are in points.
        let could_be_degrees = conversion.graph.format != GraphFormat::Dot
            && nodes()
                .filter_map(pos)
                .all(|pair| pair[0].abs() <= 180.0 && on_sphere(pair).is_some())
            && nodes().filter_map(pos).any(|[x, y]| x.abs().max(y.abs()) > 1.5);
        let point = |node: &Attributes| match (given, degrees(node)) {
            (Some(Positions::Km), _) => pos_or_xy(node).map(|[x, y]| [x, y, 0.0]),
            (_, Some(pair)) => on_sphere(pair),
            (Some(Positions::LonLat), _) => on_sphere(pos_or_xy(node)?),
            (Some(Positions::LatLon), _) => {
                pos_or_xy(node).and_then(|[north, east]| on_sphere([east, north]))
            }
            (None, _) if could_be_degrees => on_sphere(pos(node)?),
            _ => None,
        };
        let points: Vec<_> = nodes().map(point).collect();
        let mut geography = Self {
            stated: points.iter().map(Option::is_some).collect(),
            points,
            flat: given == Some(Positions::Km),
            guessed: given.is_none()
                && could_be_degrees
                && nodes().any(|node| degrees(node).is_none()),
        };
        geography.interpolate(neighbours);
        geography
    }

    fn interpolate(&mut self, neighbours: &[Vec<usize>]) {
        let mut queue: VecDeque<usize> =
            (0..self.points.len()).filter(|&node| self.stated[node]).collect();
        let mut estimated = Vec::new();
        while let Some(node) = queue.pop_front() {
            for &next in &neighbours[node] {
                if self.points[next].is_none() {
                    self.points[next] = self.points[node];
                    estimated.push(next);
                    queue.push_back(next);
                }
            }
        }
        for &node in std::iter::repeat_n(&estimated, SMOOTHING_ROUNDS).flatten() {
            let around = neighbours[node].iter().filter_map(|&next| self.points[next]);
            let sum =
                around.fold([0.0; 3], |sum, point| [0, 1, 2].map(|axis| sum[axis] + point[axis]));
            let scale =
                if self.flat { neighbours[node].len() as f64 } else { chord(sum, [0.0; 3]) };
            // Opposite points of the globe have no middle.
            if scale > 1e-9 {
                self.points[node] = Some(sum.map(|part| part / scale));
            }
        }
    }

    /// Along the great circle, or the straight line on a plane.
    pub fn kilometres(&self, ends: [usize; 2]) -> Option<f64> {
        let chord = chord(self.points[ends[0]]?, self.points[ends[1]]?);
        Some(if self.flat {
            chord
        } else {
            2.0 * EARTH_RADIUS_KM * libm::asin((chord / 2.0).min(1.0))
        })
    }

    /// Reports what was assumed about positions.
    pub fn notes(&self, conversion: &Conversion) -> Vec<Note> {
        let lacking: Vec<usize> =
            (0..self.stated.len()).filter(|&node| !self.stated[node]).collect();
        let mut notes = Vec::new();
        if self.guessed {
            notes.push(note("read `pos` as longitude and latitude", &["positions"]));
        }
        if lacking.len() == self.stated.len() {
            let drawn =
                conversion.graph.nodes.iter().any(|node| pos_or_xy(&node.attributes).is_some());
            notes.push(match drawn {
                true => note(
                    "took the nodes' positions for a drawing's, not coordinates",
                    &["positions"],
                ),
                false => "no node has coordinates".into(),
            });
        } else if !lacking.is_empty() {
            let (number, names) = (count(lacking.len(), "node"), conversion.naming.list(lacking));
            let found = format!("{number} without coordinates: {names}");
            notes.push(match conversion.options.latency {
                Some(_) => format!("{found}; their links are of unknown length").into(),
                None => note(
                    format!("{found}; those between other nodes are put amid their neighbours"),
                    &["latency"],
                ),
            });
        }
        notes
    }
}

fn chord(from: SpacePoint, to: SpacePoint) -> f64 {
    (0..3).map(|axis| (from[axis] - to[axis]) * (from[axis] - to[axis])).sum::<f64>().sqrt()
}
