//! Puts names beside markers, where they cover nothing.

use super::canvas::{At, Canvas, Rect, TextStyle};
use super::font::{Font, SIZE};

/// Where a name may stand from its marker, the best first.
const SIDES: [At; 8] = [
    (0.0, -1.0),
    (0.0, 1.0),
    (1.0, 0.0),
    (-1.0, 0.0),
    (1.0, -1.0),
    (-1.0, -1.0),
    (1.0, 1.0),
    (-1.0, 1.0),
];
/// From the marker's edge. A wide line may pass beneath it.
const GAPS: [f64; 2] = [1.2, 3.5];

/// A plot, and what is taken in it.
pub struct LabelSpace {
    plot: Rect,
    taken: Vec<Rect>,
    /// Those that could have a name.
    markers: Vec<At>,
}

impl LabelSpace {
    pub fn new(plot: Rect) -> Self {
        Self { plot, taken: Vec::new(), markers: Vec::new() }
    }

    pub fn block(&mut self, at: At, radius: f64) {
        self.taken.push(Rect::around(at, 2.0 * radius, 2.0 * radius));
    }

    pub fn add_marker(&mut self, at: At, radius: f64) {
        self.markers.push(at);
        self.block(at, radius);
    }

    /// Names the marker of this radius, if there is room where no other is as near.
    pub fn label(&mut self, canvas: &mut Canvas, at: At, radius: f64, name: &str) {
        let width = Font::Regular.width(name);
        let beside = |gap: f64, (x, y): At| {
            let clear = if x * y == 0.0 { radius + gap } else { 0.7 * radius + gap };
            (at.0 + x * (clear + width / 2.0), at.1 + y * (clear + SIZE / 2.0))
        };
        let area = |centre: At| Rect::around(centre, width + 1.0, SIZE + 0.5);
        let is_free = |&centre: &At| {
            let (own, plot) = (area(centre), self.plot);
            let meets = |other: &Rect| {
                own.left < other.right()
                    && other.left < own.right()
                    && own.top < other.bottom()
                    && other.top < own.bottom()
            };
            let is_inside = own.left >= plot.left
                && own.right() <= plot.right()
                && own.top >= plot.top
                && own.bottom() <= plot.bottom();
            let distance = |(x, y): At| {
                let (across, down) = ((x - centre.0).abs(), (y - centre.1).abs());
                libm::hypot((across - width / 2.0).max(0.0), (down - SIZE / 2.0).max(0.0))
            };
            let rivals = |&other: &At| other != at && distance(other) < distance(at) + 1.0;
            is_inside && !self.markers.iter().any(rivals) && !self.taken.iter().any(meets)
        };
        let mut places = GAPS.into_iter().flat_map(|gap| SIDES.map(|side| beside(gap, side)));
        if let Some(centre) = places.find(is_free) {
            canvas.text(centre, name, TextStyle::CENTRE);
            self.taken.push(area(centre));
        }
    }
}
