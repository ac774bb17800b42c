//! A map: the cells' ranges, then tracks, then nodes and handovers, and names where they fit.

use std::collections::BTreeSet;

use super::MARKER;
use super::canvas::{At, Canvas, Pen, polar};
use super::clip;
use super::labels::LabelSpace;
use super::legend::{self, Swatch};
use super::map_view::MapView;
use super::ticks::quantity;
use crate::model::wording::listed;
use crate::report::chart::{Colour, Figure, Marker, Style, Unit};
use crate::report::thinning::evenly;
use crate::study::{MappedNode, StoredHandover, StoredMap, TrackPoint};

const COVERED: Colour = Colour::hex(0xedf1f5);
const RIM: Pen = Pen::solid(Colour::hex(0xaab4bf), 0.4);
const OTHERS: Colour = Colour::hex(0xa6a6a6);
const HANDOVER: Style =
    Style { colour: Colour::INK, dash: &[], marker: Marker::Circle, hollow: true };
const OUT_OF_RANGE: &[f64] = &[1.0, 1.6];
const TIERS: [(&str, &str, Marker); 3] = [
    ("edge", "Edge", Marker::Diamond),
    ("fog", "Fog", Marker::Up),
    ("cloud", "Cloud", Marker::Square),
];
/// The styles whose colours stand out from the nodes' black and grey.
const TRACK_STYLES: [usize; 8] = [0, 1, 2, 4, 6, 5, 7, 8];
/// Up to so many nodes each get a name, and a circle for their range.
const FEW: usize = 30;
/// Of each kind: cells, other nodes, and devices.
const MOST_MARKERS: usize = 2000;

pub fn is_crowded(map: &StoredMap) -> bool {
    map.cells.len() + map.landmarks.len() > FEW
}

pub fn draw(canvas: &mut Canvas, figure: &Figure, map: &StoredMap, stretch: f64) {
    let (bounds, far) = bounds(map);
    let [cells, landmarks, devices] = [&map.cells, &map.landmarks, &map.devices]
        .map(|all| evenly(&Vec::from_iter(all), MOST_MARKERS));
    if [&map.cells, &map.landmarks, &map.devices].iter().any(|all| all.len() > MOST_MARKERS) {
        canvas.note(format!("At most {MOST_MARKERS} nodes of a kind are shown."));
    }
    if !far.is_empty() {
        canvas.note(format!("Off the map: {}.", listed(&Vec::from_iter(far.values()), 3)));
    }
    let near = landmarks.into_iter().filter(|node| !far.contains_key(&*node.name));
    let nodes =
        Vec::from_iter(near.map(|own| (own, false)).chain(cells.iter().map(|&own| (own, true))));
    let is_marked = |own: &&StoredHandover| {
        own.0 < map.drawn && map.tracks.iter().any(|track| track.0 == own.1)
    };
    let handovers = Vec::from_iter(map.handovers.iter().filter(is_marked));
    key(canvas, map, &nodes, !handovers.is_empty());

    let view = MapView::draw(canvas, figure, bounds, stretch);
    ranges(canvas, &view, &cells, is_crowded(map));
    if map.tracks.len() < map.devices.len() {
        for at in devices.iter().filter_map(|device| view.place(device.at)) {
            canvas.marker(at, plain(OTHERS, Marker::Circle), 0.6);
        }
    }
    let mut space = LabelSpace::new(view.plot);
    let widths = tracks(canvas, &view, map, &mut space);
    let radius = if is_crowded(map) { 0.8 * MARKER } else { 1.2 * MARKER };
    let places = Vec::from_iter(nodes.iter().filter_map(|own| view.place(own.0.at)));
    ends(canvas, &view, map, &widths, (&places, 1.4 * radius));
    for &(node, is_cell) in &nodes {
        let Some(at) = view.place(node.at) else { continue };
        canvas.marker(at, plain(Colour::WHITE, style(node, is_cell).marker), radius + 0.5);
        canvas.marker(at, style(node, is_cell), radius);
        space.add_marker(at, 1.4 * radius);
    }
    let small = if is_crowded(map) || handovers.len() > FEW { 0.65 * MARKER } else { 0.9 * MARKER };
    for at in handovers.iter().filter_map(|own| view.place(own.3)) {
        canvas.marker(at, HANDOVER, small);
        space.block(at, small);
    }
    // Among many cells, only the few other nodes are named.
    let few_others = map.landmarks.len() <= FEW / 3;
    let mut named =
        Vec::from_iter(nodes.iter().filter(|own| !is_crowded(map) || few_others && !own.1));
    named.sort_by_key(|(_, is_cell)| !is_cell);
    for (node, _) in named {
        view.place(node.at).inspect(|&at| space.label(canvas, at, 1.4 * radius, &node.name));
    }
}

fn plain(colour: Colour, marker: Marker) -> Style {
    Style { colour, dash: &[], marker, hollow: false }
}

fn tier(node: &MappedNode) -> (&'static str, Marker) {
    let (_, word, marker) = TIERS.into_iter().find(|own| *own.0 == *node.tier).unwrap_or(TIERS[0]);
    (word, marker)
}

fn style(node: &MappedNode, is_cell: bool) -> Style {
    Style { hollow: !is_cell, ..plain(Colour::INK, tier(node).1) }
}

fn track_colour(number: usize) -> Colour {
    Style::nth(TRACK_STYLES[number % TRACK_STYLES.len()]).colour
}

/// The corners of what is shown, and the nodes so far away that they would shrink all else to a
/// dot, each with its distance.
fn bounds(map: &StoredMap) -> ([[f64; 2]; 2], indexmap::IndexMap<&str, String>) {
    let widen = |[low, high]: [[f64; 2]; 2], (at, reach): ([f64; 2], f64)| {
        [[0, 1].map(|i| low[i].min(at[i] - reach)), [0, 1].map(|i| high[i].max(at[i] + reach))]
    };
    let anchors = if map.cells.is_empty() { &map.landmarks } else { &map.cells };
    let tracks = map.tracks.iter().flat_map(|track| &track.1).map(|point| point.0);
    let places = anchors.iter().chain(&map.devices).map(|node| node.at).chain(tracks);
    let first = places.clone().next().unwrap_or_default();
    let core = places.map(|at| (at, 0.0)).fold([first; 2], widen);
    let diagonal = |[low, high]: [[f64; 2]; 2]| libm::hypot(high[0] - low[0], high[1] - low[1]);
    // A range much wider than the area tells nothing about it.
    let most = match diagonal(core) {
        0.0 => f64::MAX,
        length => length * if is_crowded(map) { 0.1 } else { 0.75 },
    };
    let ranges = map.cells.iter().filter_map(|cell| Some((cell.at, cell.range?.min(most))));
    let covered = ranges.fold(core, widen);
    let away = |node: &MappedNode| {
        let [x, y] = [0, 1].map(|i| node.at[i] - (covered[0][i] + covered[1][i]) / 2.0);
        libm::hypot(x, y)
    };
    let is_far =
        |node: &&MappedNode| diagonal(covered) > 0.0 && away(node) > 1.5 * diagonal(covered);
    let (far, near): (Vec<_>, Vec<_>) = map.landmarks.iter().partition(is_far);
    let told =
        |node: &MappedNode| format!("{} ({} away)", node.name, quantity(away(node), Unit::Metres));
    let far = far.into_iter().map(|node| (&*node.name, told(node)));
    (near.iter().map(|node| (node.at, 0.0)).fold(covered, widen), far.collect())
}

fn key(canvas: &mut Canvas, map: &StoredMap, nodes: &[(&MappedNode, bool)], has_handovers: bool) {
    let node = |&(node, is_cell): &(&MappedNode, bool)| {
        let label = format!("{} {}", tier(node).0, if is_cell { "cell" } else { "node" });
        (label, Swatch::Marker(style(node, is_cell)))
    };
    let kinds = Vec::from_iter(nodes.iter().rev().map(node));
    let points = || map.tracks.iter().flat_map(|track| &track.1);
    let dotted = Pen { colour: Colour::INK, width: 0.9, dash: OUT_OF_RANGE };
    let others = [
        (map.cells.iter().any(|cell| cell.range.is_some()), "Range", Swatch::Patch(COVERED)),
        (has_handovers, "Handover", Swatch::Marker(HANDOVER)),
        (points().any(|point| !point.1), "Out of range", Swatch::Stroke(dotted)),
        (map.tracks.len() < map.devices.len(), "Devices at the start", Swatch::Dot(OTHERS)),
    ];
    let others = others.into_iter().filter(|own| own.0).map(|own| (own.1, own.2));
    let tracks = map.tracks.iter().enumerate().map(|(number, (device, _))| {
        (&*map.devices[*device].name, Swatch::Stroke(Pen::solid(track_colour(number), 1.1)))
    });
    legend::draw(
        canvas,
        kinds.iter().map(|(label, swatch)| (label.as_str(), *swatch)).chain(others),
    );
    legend::draw(canvas, tracks);
}

/// Of many cells, only the rim of all that they cover shows.
fn ranges(canvas: &mut Canvas, view: &MapView, cells: &[&MappedNode], is_crowded: bool) {
    let circle = |cell: &&MappedNode| {
        let (centre, range) = ((cell.at[0], cell.at[1]), cell.range?);
        let corners = (12.0 * (range * view.scale).sqrt()).clamp(12.0, 720.0) as usize;
        let corner = |index: usize| polar(centre, range, index as f64 / corners as f64);
        Some(Vec::from_iter((0..=corners).map(corner).map(|(x, y)| view.share([x, y]))))
    };
    let circles = Vec::from_iter(cells.iter().filter_map(circle));
    let on_paper = |shares: Vec<At>| Vec::from_iter(shares.into_iter().map(|at| view.plot.at(at)));
    let rims = |canvas: &mut Canvas, pen| {
        let pieces = circles.iter().flat_map(|circle| clip::line(circle.clone()));
        pieces.for_each(|piece| canvas.line(on_paper(piece), pen));
    };
    if is_crowded {
        rims(canvas, Pen { width: 2.0 * RIM.width, ..RIM });
    }
    let areas = circles.iter().map(|circle| clip::area(circle.clone()));
    areas.filter(|area| area.len() > 2).for_each(|area| canvas.fill(on_paper(area), COVERED));
    if !is_crowded {
        rims(canvas, RIM);
    }
}

/// The parts of a track that are in view, each with whether it is in range.
fn pieces(view: &MapView, track: &[TrackPoint]) -> Vec<(Vec<At>, bool)> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for run in track.chunk_by(|a, b| a.1 == b.1) {
        let shares = track[start..].iter().take(run.len() + 1).map(|point| view.share(point.0));
        for piece in clip::line(shares.collect()).into_iter().filter(|piece| piece.len() > 1) {
            pieces.push((piece.into_iter().map(|at| view.plot.at(at)).collect(), run[0].1));
        }
        start += run.len();
    }
    pieces
}

/// A place at every point of a line's length.
fn samples(pieces: &[(Vec<At>, bool)]) -> impl Iterator<Item = At> {
    pieces.iter().flat_map(|piece| piece.0.windows(2)).flat_map(|leg| {
        let steps = libm::hypot(leg[1].0 - leg[0].0, leg[1].1 - leg[0].1).ceil().max(1.0);
        (0..steps as usize).map(move |step| clip::between(leg[0], leg[1], step as f64 / steps))
    })
}

/// Gives their widths. One that a later track would hide is drawn wider, as on a shared road.
fn tracks(
    canvas: &mut Canvas,
    view: &MapView,
    map: &StoredMap,
    space: &mut LabelSpace,
) -> Vec<f64> {
    let all = Vec::from_iter(map.tracks.iter().map(|track| pieces(view, &track.1)));
    let square = |(x, y): At| ((x / 1.5).round() as i64, (y / 1.5).round() as i64);
    let squares =
        Vec::from_iter(all.iter().map(|own| BTreeSet::from_iter(samples(own).map(square))));
    let mut layers = vec![0; all.len()];
    for own in (0..all.len()).rev() {
        let hides = |&later: &usize| {
            2 * squares[own].intersection(&squares[later]).count() > squares[own].len()
        };
        layers[own] =
            (own + 1..all.len()).filter(hides).map(|at| layers[at] + 1).max().unwrap_or(0);
    }
    if layers.iter().any(|&layer| layer > 0) {
        canvas.note("Tracks beneath others are drawn wider.".into());
    }
    let widths = Vec::from_iter(layers.iter().map(|&layer| 1.0 + 1.2 * f64::from(layer.min(5))));
    for (number, (pieces, &width)) in all.into_iter().zip(&widths).enumerate() {
        samples(&pieces).for_each(|at| space.block(at, width / 2.0));
        for (line, in_range) in pieces {
            let dash = if in_range { &[] } else { OUT_OF_RANGE };
            canvas.line(line, Pen { colour: track_colour(number), width, dash });
        }
    }
    widths
}

/// A dot where each track starts and an arrowhead where it ends. That stops short of a node's
/// marker, which has this radius and would hide it.
fn ends(
    canvas: &mut Canvas,
    view: &MapView,
    map: &StoredMap,
    widths: &[f64],
    (nodes, radius): (&[At], f64),
) {
    let apart = |a: At, b: At| libm::hypot(a.0 - b.0, a.1 - b.1);
    for (number, ((_, track), width)) in map.tracks.iter().zip(widths).enumerate() {
        let colour = track_colour(number);
        if let Some(start) = track.first().and_then(|first| view.place(first.0)) {
            canvas.marker(start, plain(colour, Marker::Circle), 1.2 + width / 2.0);
        }
        let Some(end) = track.last().and_then(|last| view.place(last.0)) else { continue };
        let mut earlier = track.iter().rev().map(|point| view.plot.at(view.share(point.0)));
        let Some(from) = earlier.find(|&at| apart(at, end) > 2.0) else { continue };
        let size = 1.8 + 0.9 * width;
        let is_hidden = nodes.iter().any(|&node| apart(node, end) < radius);
        let back = if is_hidden { ((radius + size) / apart(from, end)).min(1.0) } else { 0.0 };
        let centre = clip::between(end, from, back);
        let turn = libm::atan2(end.0 - from.0, from.1 - end.1) / std::f64::consts::TAU;
        let corner = |angle: f64| {
            let (x, y) = polar(centre, size, turn + angle);
            (x.clamp(0.0, canvas.width), y)
        };
        canvas.fill([0.0, 0.36, 0.64].map(corner).into(), colour);
    }
}
