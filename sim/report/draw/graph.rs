//! A placement: each vertex as a box with its node's name, in its site's colour and its node's shade.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::canvas::{At, Canvas, Pen, Primitive, Rect, TextStyle, polar};
use super::font::{Font, LEADING};
use super::layers::Layers;
use super::legend::{self, Swatch};
use crate::report::chart::{Colour, Diagram, DiagramVertex};

const MOST_BENDS: usize = 400;
/// Beyond this many, streams would only blacken the figure.
const MOST_EDGES: usize = 2500;
const TALLEST: f64 = 600.0;
const BOX_HEIGHT: f64 = 2.0 * LEADING + 3.0;
/// When whole names do not fit, they are shortened to the first of these widths that does.
const LABEL_WIDTHS: [f64; 5] = [220.0, 160.0, 130.0, 105.0, 84.0];
const KINDS: [(&str, Pen); 3] = [
    ("on one node", Pen::solid(Colour::hex(0x999999), 0.5)),
    ("within a site", Pen::solid(Colour::INK, 0.8)),
    ("between sites", Pen { colour: Colour::INK, width: 0.8, dash: &[2.4, 1.3] }),
];

fn kind(from: &DiagramVertex, to: &DiagramVertex) -> usize {
    usize::from(from.node != to.node) + usize::from(from.site != to.site)
}

/// The graph to draw, and the kind of each edge. One that stands for many has that of the farthest.
fn drawn(graph: &Diagram) -> (Cow<'_, Diagram>, Vec<usize>) {
    let kinds = graph.edges.iter().map(|&(a, b)| kind(&graph.vertices[a], &graph.vertices[b]));
    let Some(grouping) = &graph.grouping else { return (Cow::Borrowed(graph), kinds.collect()) };
    let mut edges = IndexMap::<_, usize>::new();
    for (&(from, to), kind) in graph.edges.iter().zip(kinds) {
        let farthest = edges.entry((grouping.box_of[from], grouping.box_of[to])).or_default();
        *farthest = kind.max(*farthest);
    }
    let (edges, kinds) = edges.into_iter().unzip();
    (Cow::Owned(Diagram { vertices: grouping.boxes.clone(), edges, grouping: None }), kinds)
}

/// Boxes in layers that follow each other to the right or downwards.
struct Arrangement {
    downwards: bool,
    /// Longer names are shortened.
    label_width: f64,
    /// Each point's size along the flow, and across it with the gap to the next.
    lengths: Vec<f64>,
    breadths: Vec<f64>,
    layer_lengths: Vec<f64>,
    gap: f64,
}

impl Arrangement {
    /// The one with the most of each name that fits `width`.
    fn find(graph: &Diagram, layers: &Layers, width: f64) -> Option<Self> {
        let mut label_widths = [f64::INFINITY].into_iter().chain(LABEL_WIDTHS);
        label_widths.find_map(|label_width| Self::with(graph, layers, width, label_width))
    }

    /// The first direction in which the boxes fit `width`.
    fn with(graph: &Diagram, layers: &Layers, width: f64, label_width: f64) -> Option<Self> {
        let label = |text| Font::Regular.shorten(text, label_width);
        [false, true].into_iter().find_map(|downwards| {
            let size = |point: usize| match graph.vertices.get(point) {
                Some(vertex) => {
                    let wide =
                        Font::Regular.widest(&[label(&vertex.name), label(&vertex.node)]) + 6.0;
                    if downwards { (BOX_HEIGHT, wide + 4.0) } else { (wide, BOX_HEIGHT + 6.0) }
                }
                None => (0.0, 6.0),
            };
            let (lengths, breadths): (Vec<_>, Vec<_>) = (0..layers.depth.len()).map(size).unzip();
            let longest =
                |row: &Vec<usize>| row.iter().map(|&point| lengths[point]).fold(0.0, f64::max);
            let layer_lengths: Vec<_> = layers.rows.iter().map(longest).collect();
            let (boxes, gaps) =
                (layer_lengths.iter().sum::<f64>(), layers.rows.len().max(2) as f64 - 1.0);
            let gap = if downwards { 15.0 } else { ((width - 1.0 - boxes) / gaps).min(64.0) };
            let breadth = layers.breadth(&breadths);
            let fits = match downwards {
                true => breadth <= width && boxes + gaps * gap <= TALLEST,
                false => gap >= 10.0 && breadth <= TALLEST,
            };
            fits.then_some(Self { downwards, label_width, lengths, breadths, layer_lengths, gap })
        })
    }
}

/// Whether every vertex can be named in full at this width, and the figure stay below `height`.
pub fn fits(graph: &Diagram, width: f64, height: f64) -> bool {
    let graph = &*drawn(graph).0;
    let layers = Layers::new(graph.vertices.len(), &graph.edges, MOST_BENDS);
    Arrangement::with(graph, &layers, width - 2.0 * Canvas::MARGIN, f64::INFINITY).is_some_and(
        |plan| match plan.downwards {
            true => layers.rows.len() as f64 * (BOX_HEIGHT + plan.gap) <= height,
            false => layers.breadth(&plan.breadths) <= height,
        },
    )
}

/// The fill of each vertex. The nodes of a site take turns through four shades of its colour.
fn shades(graph: &Diagram) -> Vec<Colour> {
    let mut nodes: Vec<_> =
        graph.vertices.iter().map(|vertex| (&vertex.site, &vertex.node)).collect();
    nodes.sort();
    nodes.dedup();
    let shade = |vertex: &DiagramVertex| {
        let first = nodes.partition_point(|node| *node.0 < vertex.site);
        let rank = nodes.partition_point(|&node| node < (&vertex.site, &vertex.node)) - first;
        vertex.colour.towards(Colour::WHITE, [0.68, 0.88, 0.52, 0.78][rank % 4])
    };
    graph.vertices.iter().map(shade).collect()
}

fn rounded(rect: Rect, radius: f64) -> Vec<At> {
    let inner =
        Rect::around(rect.at((0.5, 0.5)), rect.width - 2.0 * radius, rect.height - 2.0 * radius);
    let corners = [(1.0, 1.0), (1.0, 0.0), (0.0, 0.0), (0.0, 1.0)].into_iter().zip(0..);
    let arc = |(corner, quarter): (At, i32)| {
        (0..=4)
            .map(move |step| polar(inner.at(corner), radius, f64::from(4 * quarter + step) / 16.0))
    };
    corners.flat_map(arc).collect()
}

pub fn draw(canvas: &mut Canvas, graph: &Diagram) {
    const MOST_SITES: usize = 12;
    let (graph, kinds) = drawn(graph);
    let graph = &*graph;
    let mut sites: Vec<_> =
        graph.vertices.iter().map(|vertex| (vertex.site.as_str(), vertex.colour)).collect();
    sites.sort_by_key(|site| site.0);
    sites.dedup();
    if sites.len() <= MOST_SITES {
        let patch = |colour: Colour| Swatch::Patch(colour.towards(Colour::WHITE, 0.6));
        legend::draw(canvas, sites.iter().map(|&(site, colour)| (site, patch(colour))));
    } else {
        canvas.notes.push(format!("Colours repeat over the {} sites.", sites.len()));
    }
    let layers = Layers::new(graph.vertices.len(), &graph.edges, MOST_BENDS);
    canvas.height += 2.0;
    match Arrangement::find(graph, &layers, canvas.inner_width()) {
        Some(plan) => boxes(canvas, graph, &layers, &plan, &kinds),
        None => dots(canvas, graph, &layers, &kinds),
    }
    canvas.height += 4.0;
    let used = KINDS.iter().enumerate().filter(|(kind, _)| kinds.contains(kind));
    legend::draw(canvas, used.map(|(_, &(label, pen))| (label, Swatch::Stroke(pen))));
}

fn boxes(
    canvas: &mut Canvas,
    graph: &Diagram,
    layers: &Layers,
    plan: &Arrangement,
    kinds: &[usize],
) {
    const HEAD: f64 = 3.6;
    let label = |text| Font::Regular.shorten(text, plan.label_width);
    let least = layers.breadth(&plan.breadths);
    let room =
        if plan.downwards { canvas.inner_width().min(least * 1.5) } else { least + BOX_HEIGHT };
    let across = layers.spread(&plan.breadths, room);
    let edges = across.iter().zip(&plan.breadths);
    let (first, last) = edges.fold((room, 0.0), |(first, last): (f64, f64), (middle, breadth)| {
        (first.min(middle - breadth / 2.0), last.max(middle + breadth / 2.0))
    });
    let mut length = -plan.gap;
    let middles = plan.layer_lengths.iter().map(|own| {
        length += plan.gap + own;
        length - own / 2.0
    });
    let middles: Vec<_> = middles.collect();
    let (width, height) =
        if plan.downwards { (last - first, length) } else { (length, last - first) };
    let (left, top) = ((canvas.width - width) / 2.0, canvas.height);
    let place = |along: f64, across: f64| match plan.downwards {
        true => (left + across - first, top + along),
        false => (left + along, top + across - first),
    };
    let middle = |point: usize| middles[layers.depth[point]];

    for (route, &kind) in layers.routes.iter().zip(kinds) {
        let (pen, mut line, mut tip) = (KINDS[kind].1, Vec::new(), (0.0, 0.0));
        for pair in route.windows(2) {
            // Streams leave and enter a box on the side of their other end, so they stay apart.
            let port = |own: usize, other: usize| {
                let most = if own < graph.vertices.len() { plan.breadths[own] * 0.24 } else { 0.0 };
                across[own] + ((across[other] - across[own]) * 0.2).clamp(-most, most)
            };
            let (from, to) = (pair[0], pair[1]);
            let (start, end) = (port(from, to), port(to, from));
            let head = if to < graph.vertices.len() { HEAD } else { 0.0 };
            let leaves = middle(from) + plan.layer_lengths[layers.depth[from]] / 2.0;
            let enters = middle(to) - plan.layer_lengths[layers.depth[to]] / 2.0 - head;
            line.push(place(middle(from) + plan.lengths[from] / 2.0, start));
            let steps = if (end - start).abs() < 0.1 { 1 } else { 10 };
            for t in (0..=steps).map(|step| f64::from(step) / f64::from(steps)) {
                // A cubic Bézier curve that leaves and arrives along the flow.
                let (forward, sideways) = (t * (1.5 - 1.5 * t + t * t), t * t * (3.0 - 2.0 * t));
                line.push(place(
                    leaves + (enters - leaves) * forward,
                    start + (end - start) * sideways,
                ));
            }
            tip = (middle(to) - plan.lengths[to] / 2.0, end);
            line.push(place(tip.0 - head, end));
        }
        canvas.line(line, pen);
        let head = [(0.0, 0.0), (-HEAD - 0.2, 1.6), (-HEAD - 0.2, -1.6)];
        canvas.fill(head.map(|(back, side)| place(tip.0 + back, tip.1 + side)).into(), pen.colour);
    }
    for (point, (vertex, shade)) in graph.vertices.iter().zip(shades(graph)).enumerate() {
        let (x, y) = place(middle(point), across[point]);
        let wide = if plan.downwards { plan.breadths[point] - 4.0 } else { plan.lengths[point] };
        let radius = if vertex.is_operator { 1.0 } else { 7.0 };
        let outline = rounded(Rect::around((x, y), wide, BOX_HEIGHT), radius);
        canvas.fill(outline.clone(), shade);
        canvas.outline(outline, Pen::solid(vertex.colour, 0.7));
        canvas.text((x, y - LEADING / 2.0), &label(&vertex.name), TextStyle::CENTRE);
        let colour = Colour::INK.towards(shade, 0.2);
        canvas.text(
            (x, y + LEADING / 2.0 - 0.4),
            &label(&vertex.node),
            TextStyle { colour, ..TextStyle::CENTRE },
        );
    }
    canvas.height += height;
}

/// For a graph too large to name: a dot per vertex.
fn dots(canvas: &mut Canvas, graph: &Diagram, layers: &Layers, kinds: &[usize]) {
    let breadths = vec![1.0; layers.depth.len()];
    let (room, columns) = (layers.breadth(&breadths), layers.rows.len() as f64);
    let across = layers.spread(&breadths, room);
    let height = (room * 9.0).clamp(24.0, 280.0);
    let plot =
        Rect { left: Canvas::MARGIN, top: canvas.height, width: canvas.inner_width(), height };
    let place = |point: usize| {
        plot.at(((layers.depth[point] as f64 + 0.5) / columns, 1.0 - across[point] / room))
    };
    if graph.edges.len() <= MOST_EDGES {
        for (route, &kind) in layers.routes.iter().zip(kinds) {
            let Pen { colour, width, dash } = KINDS[kind].1;
            let pen = Pen { colour: colour.towards(Colour::WHITE, 0.3), width: width / 2.0, dash };
            canvas.line(route.iter().map(|&point| place(point)).collect::<Vec<_>>(), pen);
        }
    } else {
        canvas.notes.push(format!("The {} streams are too many to draw.", graph.edges.len()));
    }
    let radius = ((plot.width / columns).min(height / room) * 0.4).clamp(0.8, 3.0);
    for (point, vertex) in graph.vertices.iter().enumerate() {
        canvas.items.push(Primitive::Disc(place(point), radius, vertex.colour));
    }
    canvas
        .notes
        .push(format!("The {} vertices are too many to name at this size.", graph.vertices.len()));
    canvas.height += height;
}
